// Extended precision: a number is (high + low)·2^exponent, which has twice the ring's digits and no limit on its
// range that matters. Beside it goes `error`, the first-order error that the same steps would have made in the
// ring's own precision. It is fed by the low parts of the sums, so it stays 0 while everything is exact, and a few
// roundings of it estimate the error of the extended number. In memory the four parts are one vec4.
{% set libraries = [] %}
{% include "math/functions.wgsl" %}
{% include "math/pairs.wgsl" %}

struct Extended {
    high: Elem,
    low: Elem,
    error: Elem,
    exponent: i32,
}

// A number past the largest exponent stays infinite under any factor but zero. All of these are exact in f32.
const LARGEST_EXPONENT = 1i << 22u;
const SMALLEST_EXPONENT = -(1i << 23u);
const INFINITE_EXPONENT = 1i << 24u;
const ZERO_EXPONENT = -(1i << 26u);

fn extended_zero() -> Extended { return Extended(ZERO, ZERO, ZERO, ZERO_EXPONENT); }

// Memory that was cleared holds zeros.
fn unpacked(parts: Elem4) -> Extended {
    return Extended(parts.x, parts.y, parts.z, select(i32(parts.w), ZERO_EXPONENT, (score(parts.x) | score(parts.z)) == 0u));
}

fn packed(x: Extended) -> Elem4 { return Elem4(x.high, x.low, x.error, Elem(x.exponent)); }

fn extended(x: Elem) -> Extended {
    let parts = parts_of(x);
    let high = select(select(x, negated_if(parts.mantissa, is_negative(x)), is_finite(x)), ZERO, is_zero(x));
    return Extended(high, ZERO, ZERO, select(parts.exponent, ZERO_EXPONENT, is_zero(x)));
}

fn narrowed(x: Extended) -> Elem { return scale(x.high, x.exponent); }

fn opposite(x: Extended) -> Extended { return Extended(-x.high, -x.low, -x.error, x.exponent); }

// Knuth's two-sum.
fn exact_sum(first: Elem, second: Elem) -> Pair {
    let a = rounded(first);
    let b = rounded(second);
    let high = rounded(a + b);
    let share = rounded(high - a);
    return Pair(high, rounded(a - rounded(high - share)) + rounded(b - share));
}

// 2^e for e <= 0.
fn shrinking(e: i32) -> Elem { return select(power_of_two(e), ZERO, e <= -EXPONENT_BIAS); }

// sum + a·b. The result is fit only for more of these until it is `renormalized`.
fn accumulated(sum: Extended, a: Extended, b: Extended) -> Extended {
    let exponent = max(sum.exponent, a.exponent + b.exponent);
    let kept = shrinking(sum.exponent - exponent);
    let taken = shrinking(a.exponent + b.exponent - exponent);
    let product = pair_product(a.high, b.high);
    let total = exact_sum(sum.high * kept, product.x * taken);
    let low = (product.y + (a.high * b.low + a.low * b.high)) * taken + total.y;
    let error = (a.high + a.error * ROUNDOFF) * b.error + a.error * b.high;
    return Extended(total.x, sum.low * kept + low, sum.error * kept + error * taken, exponent);
}

// Brings the larger of the number and its own error into [1, 2).
fn renormalized(sum: Extended) -> Extended {
    let total = exact_sum(sum.high, sum.low);
    let error = sum.error + sum.low;
    let size = max(log_magnitude(total.x), log_magnitude(error * ROUNDOFF));
    let factor = power_of_two(normalizing(size));
    let exponent = sum.exponent - normalizing(size);
    // A number with no digit left must not vanish, or it would pass for an exact zero.
    let vanishes = size == 0u || (exponent < SMALLEST_EXPONENT && abs(error * ROUNDOFF) * 16.0 < abs(total.x));
    if vanishes { return extended_zero(); }
    let bounded = select(max(exponent, SMALLEST_EXPONENT), INFINITE_EXPONENT, exponent > LARGEST_EXPONENT);
    return Extended(total.x * factor, total.y * factor, error * factor, bounded);
}

// a / b, which is exact if the quotient fits one float.
fn divided(a: Extended, b: Extended) -> Extended {
    let reciprocal = recip(b.high);
    let rough = rounded(a.high * reciprocal);
    let high = rounded(rough + shortfall(a.high, rough, b.high) * reciprocal);
    let low = (shortfall(a.high, high, b.high) + (a.low - high * b.low)) * reciprocal;
    return renormalized(Extended(high, low, (a.error - high * b.error) * reciprocal, a.exponent - b.exponent));
}
