// The functions that a float formula may call, beyond the ring's own. Drivers may fuse and regroup
// operations and assume that every value is finite, so special values are told and made on bits.
{% set wide_float = ring == "f64" %}
alias Bits = {{ "u64" if wide_float else "u32" }};
const WIDTH = {{ 64 if wide_float else 32 }}u;
const FRACTION_BITS = {{ 52 if wide_float else 23 }}u;

// x, as a value that the compiler knows nothing about: the operation that made it is rounded on its own,
// and merges with none that follows.
fn rounded(x: Elem) -> Elem { return with_head(x, head(x) + opaque_zero()); }

// The bits of |x|, which are ordered as the magnitudes are, with NaN above infinity.
fn magnitude(x: Elem) -> Bits { return (bitcast<Bits>(x) << 1u) >> 1u; }

fn is_zero(x: Elem) -> bool { return magnitude(x) == Bits(0); }
fn is_finite(x: Elem) -> bool { return score(x) < INFINITE; }
fn is_nan(x: Elem) -> bool { return magnitude(x) > (Bits(TOP_FIELD) << FRACTION_BITS); }
fn is_negative(x: Elem) -> bool { return head(x) >= SIGN; }

fn negated_if(x: Elem, condition: bool) -> Elem { return with_head(x, head(x) ^ select(0u, SIGN, condition)); }
fn negated(x: Elem) -> Elem { return negated_if(x, true); }
fn with_sign_of(x: Elem, other: Elem) -> Elem { return with_head(x, score(x) | (head(other) & SIGN)); }
fn absolute(x: Elem) -> Elem { return with_head(x, score(x)); }

// A compiler would take x - x for 0, which it is not for an infinity.
fn difference(a: Elem, b: Elem) -> Elem { return a - rounded(b); }

// An integer that grows with x, from minus to plus infinity.
fn ordinal(x: Elem) -> Bits {
    return select(bitcast<Bits>(negated(x)), ~bitcast<Bits>(x), is_negative(x));
}

fn minimum(a: Elem, b: Elem) -> Elem { return select(b, a, is_nan(a) || (!is_nan(b) && ordinal(a) < ordinal(b))); }
fn maximum(a: Elem, b: Elem) -> Elem { return select(b, a, is_nan(a) || (!is_nan(b) && ordinal(a) > ordinal(b))); }

fn equal(a: Elem, b: Elem) -> u32 {
    return u32((!is_nan(a) && bitcast<Bits>(a) == bitcast<Bits>(b)) || (is_zero(a) && is_zero(b)));
}
fn less(a: Elem, b: Elem) -> u32 { return u32(!is_nan(a) && !is_nan(b) && ordinal(a) < ordinal(b)) & (1u - equal(a, b)); }
fn nan_test(x: Elem) -> u32 { return u32(is_nan(x)); }
fn finite_test(x: Elem) -> u32 { return u32(is_finite(x)); }

fn signum(x: Elem) -> Elem { return select(select(negated_if(ONE, is_negative(x)), ZERO, is_zero(x)), x, is_nan(x)); }
fn rounded_down(x: Elem) -> Elem { return select(floor(x), x, is_zero(x) || !is_finite(x)); }

// A whole e with |x| < 2^e, which is the least one for a normal x.
fn binary_exponent(x: Elem) -> Elem { return Elem(exponent_field(x) - EXPONENT_BIAS + 1); }
fn times_power_of_two(x: Elem, exponent: Elem) -> Elem { return scale(x, i32(exponent)); }

// x over the power of two of a log magnitude.
fn normalized(x: Elem, max_abs: u32) -> Elem { return scale(x, normalizing(max_abs)); }

// x over the power of two of one log magnitude, and times that of another.
fn rescaled(x: Elem, over: u32, times: u32) -> Elem { return scale(x, normalizing(over) - normalizing(times)); }

// x, moved by a rounding and by the least normal number, in directions that are irregular in its bits.
fn jittered(x: Elem) -> Elem {
    let mixed = (u32(bitcast<Bits>(x)) ^ (head(x) >> 7u)) * 2654435769u;
    return x + negated_if(x * (2.0 * ROUNDOFF) + power_of_two(-EXPONENT_BIAS), mixed >= SIGN);
}

// a - b, or zero if that is so near the end of the range that underflow explains it.
fn normal_gap(a: Elem, b: Elem) -> Elem { return select(difference(a, b), ZERO, exponent_field(difference(a, b)) < 12); }

{% if libraries %}
{% include "math/pairs.wgsl" %}
{% endif %}
{% for library in libraries %}
{% include "math/" ~ library ~ ".wgsl" %}
{% endfor %}
