// The functions that a formula of residues may call, beyond the ring's own.
fn difference(a: Elem, b: Elem) -> Elem { return sub(a, b); }
fn negated(x: Elem) -> Elem { return neg(x); }
fn equal(a: Elem, b: Elem) -> u32 { return u32(a == b); }

// x to the power φ(m) - 1, which by Euler's theorem is the inverse of a unit. Any other x sets the watching word.
fn unit_inverse(x: Elem, exponent: u32) -> Elem {
    var square = x;
    var power = ONE;
    for (var bits = exponent; bits != 0u; bits >>= 1u) {
        power = mul(power, select(ONE, square, (bits & 1u) == 1u));
        square = mul(square, square);
    }
    report_overflow(select(NON_FINITE, 0u, mul(power, x) == ONE));
    return power;
}

// A finite float is a fraction whose denominator is a power of two, so it has a residue mod an odd m. `unit` is the
// residue of half the least subnormal number.
fn residue_of_parts(negative: bool, field: u32, significand: Elem, unit: Elem) -> Elem {
    var power = ONE;
    for (var bit = 1u << 10u; bit != 0u; bit >>= 1u) {
        power = mul(power, power);
        power = select(power, add(power, power), (max(field, 1u) & bit) != 0u);
    }
    let magnitude = mul(mul(significand, power), unit);
    return select(magnitude, neg(magnitude), negative);
}

fn residue_of_f32(bits: u32, unit: Elem) -> Elem {
    let field = (bits >> 23u) & 0xffu;
    return residue_of_parts((bits >> 31u) == 1u, field, reduce_word((bits & 0x7fffffu) | (min(field, 1u) << 23u)), unit);
}

fn residue_of_f64(low: u32, high: u32, unit: Elem) -> Elem {
    let field = (high >> 20u) & 0x7ffu;
    let significand = reduce_pair(reduce_word((high & 0xfffffu) | (min(field, 1u) << 20u)), low);
    return residue_of_parts((high >> 31u) == 1u, field, significand, unit);
}
