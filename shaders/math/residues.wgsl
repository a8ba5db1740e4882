// The functions that a formula of an exact ring may call, beyond the ring's own.
fn difference(a: Elem, b: Elem) -> Elem { return sub(a, b); }
fn negated(x: Elem) -> Elem { return neg(x); }
fn equal(a: Elem, b: Elem) -> u32 { return u32(same(a, b)); }

// These take plain words.
fn bitwise_xor(a: u32, b: u32) -> u32 { return a ^ b; }
fn bitwise_and(a: u32, b: u32) -> u32 { return a & b; }
fn single_bit(index: u32) -> u32 { return 1u << (index % 32u); }
fn top_byte(word: u32) -> u32 { return word >> 24u; }

// x to one less than the number of units, which comes in two words. By Euler's theorem that is the inverse of a unit. Any
// other x sets the watching word.
fn unit_inverse(x: Elem, low: u32, high: u32) -> Elem {
    var square = x;
    var power = ONE;
    for (var bits = vec2(low, high); (bits.x | bits.y) != 0u; bits = vec2((bits.x >> 1u) | (bits.y << 31u), bits.y >> 1u)) {
        power = mul(power, select(ONE, square, (bits.x & 1u) == 1u));
        square = mul(square, square);
    }
    report_overflow(select(NON_FINITE, 0u, same(mul(power, x), ONE)));
    return power;
}

{% if arithmetic == "modular" %}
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
{% endif %}
