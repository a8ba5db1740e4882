// Quotients and square roots. WGSL's own may be some roundings off, and promise nothing at the ends of
// the range; one correction by the exact remainder gives the nearest float, unless the true value is
// within a millionth of a unit of a tie.

// For operands so moderate that the remainder cannot underflow.
fn moderate_quotient(a: Elem, b: Elem) -> Elem {
    let reciprocal = ONE / b;
    let rough = rounded(a * reciprocal);
    return rough + rounded(shortfall(a, rough, b)) * reciprocal;
}

{% if ieee_division %}
fn div(a: Elem, b: Elem) -> Elem { return a / rounded(b); }
{% else %}
fn div(a: Elem, b: Elem) -> Elem {
    // Nearly all operands lie within 2^±32, and need no more than this test.
    const LEAST = u32(EXPONENT_BIAS - 32) << (MANTISSA_BITS + 1u);
    if ((non_finite_bits(a) - LEAST) | (non_finite_bits(b) - LEAST)) < (64u << (MANTISSA_BITS + 1u)) {
        return moderate_quotient(a, b);
    }
    let top = parts_of(a);
    let bottom = parts_of(b);
    let infinite = !is_finite(a) || is_zero(b);
    let zero = is_zero(a) || !is_finite(b);
    var size = scale(moderate_quotient(top.mantissa, bottom.mantissa), top.exponent - bottom.exponent);
    size = select(select(size, ZERO, zero), infinity(), infinite);
    size = select(size, undefined(), is_nan(a) || is_nan(b) || (zero && infinite));
    return negated_if(size, is_negative(a) != is_negative(b));
}
{% endif %}

fn square_root(x: Elem) -> Elem {
    let parts = parts_of(x);
    let square = parts.mantissa * Elem(1 + (parts.exponent & 1));
    var inverse = Elem(inverseSqrt(f32(square)));
{% for _ in range(2 if ring == "f64" else 0) %}
    inverse *= 1.5 - 0.5 * square * inverse * inverse;
{% endfor %}
    let rough = rounded(square * inverse);
    let root = rounded(rough + rounded(shortfall(square, rough, rough)) * (0.5 * inverse));
    let ordinary = select(root * power_of_two(parts.exponent >> 1u), x, !is_finite(x));
    return select(select(ordinary, undefined(), is_negative(x)), x, is_zero(x));
}

// The length of (a, b), with no overflow or underflow on the way. As in C, an infinity beats NaN.
fn hypotenuse(a: Elem, b: Elem) -> Elem {
    let exponent = clamp(max(exponent_field(a), exponent_field(b)), 1, TOP_FIELD - 2) - EXPONENT_BIAS;
    let x = rounded(a * power_of_two(-exponent));
    let y = rounded(b * power_of_two(-exponent));
    let is_infinite = (!is_finite(a) & !is_nan(a)) | (!is_finite(b) & !is_nan(b));
    return select(square_root(x * x + y * y) * power_of_two(exponent), infinity(), is_infinite);
}
