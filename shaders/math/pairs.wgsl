// Twice the ring's precision, as the unevaluated sum of two floats. Every product that must be exact has
// factors of half a mantissa, so it is the same whether the adapter fuses it or not, unless that is known to be `fused`.
alias Pair = vec2<Elem>;

// The magnitude of a finite number that is not zero: mantissa·2^exponent, with the mantissa in [1, 2).
struct Parts {
    mantissa: Elem,
    exponent: i32,
}

fn with_unit_exponent(x: Elem) -> Elem {
    return with_head(x, (head(x) & ((1u << MANTISSA_BITS) - 1u)) | (u32(EXPONENT_BIAS) << MANTISSA_BITS));
}

// No arithmetic touches a subnormal, which an adapter might take for zero.
fn parts_of(x: Elem) -> Parts {
    let tiny = exponent_field(x) == 0;
    let normal = select(x, with_unit_exponent(x) - ONE, tiny);
    return Parts(with_unit_exponent(normal), exponent_field(normal) - select(EXPONENT_BIAS, 2 * EXPONENT_BIAS - 1, tiny));
}

// The mantissa of a normal number as an integer.
fn significand(x: Elem) -> Bits {
    let unit = Bits(1) << FRACTION_BITS;
    return (bitcast<Bits>(x) & (unit - Bits(1))) | unit;
}

fn halves(x: Elem) -> Pair {
    let high = bitcast<Elem>(bitcast<Bits>(x) & ~((Bits(1) << (FRACTION_BITS / 2u + 1u)) - Bits(1)));
    return Pair(high, x - high);
}

// near - a·b, where `near` is within a few roundings of the product.
fn shortfall(near: Elem, a: Elem, b: Elem) -> Elem {
{% if fused is defined and fused %}
    return fma(-a, b, near);
{% else %}
    let u = halves(a);
    let v = halves(b);
    return rounded(rounded(rounded(near - u.x * v.x) - u.x * v.y) - u.y * v.x) - u.y * v.y;
{% endif %}
}

fn pair_product(a: Elem, b: Elem) -> Pair {
    let high = rounded(a * b);
    return Pair(high, -shortfall(high, a, b));
}

// Exact if `large` is zero or at least as large as `small`.
fn pair_sum(large: Elem, small: Elem) -> Pair {
    let a = rounded(large);
    let b = rounded(small);
    let high = rounded(a + b);
    return Pair(high, rounded(b - rounded(high - a)));
}
