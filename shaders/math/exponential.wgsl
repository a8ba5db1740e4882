// exp, log, powers and tanh, from Taylor series. WGSL's own have no f64 form, lose digits as the argument
// grows, and leave a negative base and an overflow undefined.

// ln 2 in two parts; any exponent times the first is exact. Then what 2/3 loses when it is rounded.
{% if ring == "f64" %}
const LN_2 = Pair(0.6931471803691238, 1.9082149292705877e-10);
const TWO_THIRDS = Pair(2.0 / 3.0, 3.700743415417188e-17);
{% else %}
const LN_2 = Pair(0.693145751953125, 1.4286068203094173e-6);
const TWO_THIRDS = Pair(2.0 / 3.0, -1.9868214925130208e-8);
{% endif %}

// e^x is zero or infinite well before this.
const EXP_RANGE = Elem(EXPONENT_BIAS);

// e^x = (1 + excess)·2^exponent.
struct Growth {
    excess: Pair,
    exponent: i32,
}

// x, or `bound` with its sign if x is larger or NaN.
fn limited(x: Elem, bound: Elem) -> Elem {
    return negated_if(bitcast<Elem>(min(magnitude(x), magnitude(rounded(bound)))), is_negative(x));
}

fn growth_of(x: Pair) -> Growth {
    let exponent = i32(x.x * 1.4426950408889634 + 2048.5) - 2048;
    let r = pair_sum(x.x - Elem(exponent) * LN_2.x, x.y - Elem(exponent) * LN_2.y);
    // |r| < 0.35.
    var series = ZERO;
{% for power in range(14 if ring == "f64" else 8, 1, -1) %}
    series = series * r.x + 1.0 / ({{ range(1, power + 1) | join(".0 * ") }}.0);
{% endfor %}
    return Growth(Pair(r.x, rounded(r.y + r.x * (r.y + r.x * series))), exponent);
}

fn one_plus(excess: Pair) -> Elem {
    let sum = pair_sum(ONE, excess.x);
    return rounded(sum.x + rounded(sum.y + excess.y));
}

fn exp_of_pair(x: Pair) -> Elem {
    let high = limited(x.x, EXP_RANGE);
    let growth = growth_of(Pair(high, select(ZERO, x.y, magnitude(high) == magnitude(x.x))));
    return scale(one_plus(growth.excess), growth.exponent);
}

fn exponential(x: Elem) -> Elem { return select(exp_of_pair(Pair(x, ZERO)), x, is_nan(x)); }

fn exponential_minus_one(x: Elem) -> Elem {
    // From 40 on the 1 is lost in rounding, and from -40 down all else is.
    let growth = growth_of(Pair(limited(x, 40.0), ZERO));
    let unit = power_of_two(growth.exponent);
    let near = rounded(rounded(rounded(unit - ONE) + unit * growth.excess.x) + unit * growth.excess.y);
    let ordinary = select(near, exponential(x), less(40.0, x) == 1u);
    return select(ordinary, x, is_nan(x) || exponent_field(x) < EXPONENT_BIAS - 54);
}

fn hyperbolic_tangent(x: Elem) -> Elem {
    // tanh x = t / (t + 2) for t = e^2x - 1. From 20 on it rounds to 1, and below 2^-27 to x.
    let growth = growth_of(Pair(2.0 * limited(absolute(x), 20.0), ZERO));
    let unit = power_of_two(growth.exponent);
    let t = rounded(rounded(rounded(unit - ONE) + unit * growth.excess.x) + unit * growth.excess.y);
    let bottom = pair_sum(max(t, 2.0), min(t, 2.0));
    let reciprocal = ONE / bottom.x;
    let rough = rounded(t * reciprocal);
    let size = rough + rounded(rounded(shortfall(t, rough, bottom.x)) - rough * bottom.y) * reciprocal;
    return select(negated_if(size, is_negative(x)), x, is_nan(x) || exponent_field(x) < EXPONENT_BIAS - 27);
}

// ln|x| with a dozen bits to spare, which a power needs: it multiplies this by up to EXP_RANGE.
fn log_as_pair(x: Elem) -> Pair {
    let parts = parts_of(x);
    let high = parts.mantissa > 1.4142135623730951;
    let exponent = Elem(parts.exponent + i32(high));
    // ln(1 + f) = 2s + 2s³/3 + 2s⁵/5 + ... with s = f / (2 + f), and s² < 0.03.
    let f = rounded(select(parts.mantissa, parts.mantissa * 0.5, high) - ONE);
    let bottom = pair_sum(2.0, f);
    let reciprocal = ONE / bottom.x;
    let s = rounded(f * reciprocal);
    let s_low = (rounded(shortfall(f, s, bottom.x)) - s * bottom.y) * reciprocal;
    let square = pair_product(s, s);
    let cube = pair_product(square.x, s);
    let cubic = pair_product(cube.x, rounded(TWO_THIRDS.x));
    var series = ZERO;
{% for term in range(12 if ring == "f64" else 6, 1, -1) %}
    series = (series + 2.0 / {{ 2 * term + 1 }}.0) * square.x;
{% endfor %}
    let leading = pair_sum(s + s, cubic.x);
    let total = pair_sum(exponent * LN_2.x, leading.x);
    var low = rounded(cubic.y) + (rounded(cube.y) + rounded(square.y) * s) * TWO_THIRDS.x + cube.x * TWO_THIRDS.y;
    low += 2.0 * s_low * (ONE + square.x * (ONE + square.x)) + leading.y + total.y;
    return pair_sum(total.x, low + cube.x * series + exponent * LN_2.y);
}

fn logarithm(x: Elem) -> Elem {
    let ordinary = select(log_as_pair(x).x, x, !is_finite(x));
    return select(select(ordinary, undefined(), is_negative(x)), negated(infinity()), is_zero(x));
}

// The logarithm of the rounded 1 + x, corrected to first order by what that rounding lost.
fn logarithm_of_one_plus(x: Elem) -> Elem {
    let sum = rounded(ONE + x);
    let lost = rounded(x - rounded(sum - ONE));
    let has_logarithm = is_finite(sum) && !is_negative(sum) && !is_zero(sum);
    let moderate = exponent_field(sum) < EXPONENT_BIAS + i32(FRACTION_BITS);
    let parts = log_as_pair(sum);
    let corrected = parts.x + rounded(parts.y + select(ZERO, lost / sum, moderate));
    return select(select(logarithm(sum), corrected, has_logarithm), x, exponent_field(x) < EXPONENT_BIAS - 54);
}

// |x|^y.
fn even_power(x: Elem, y: Elem) -> Elem {
    // Beyond 2^70, the power of every base but 1 is zero or infinite.
    let times = limited(y, power_of_two(70));
    let ln = log_as_pair(x);
    let product = pair_product(times, ln.x);
    let exponent = Pair(product.x, rounded(product.y) + times * ln.y);
    // Nearly always the base and the result are normal numbers.
    if (u32(exponent_field(x) - 1) < u32(TOP_FIELD - 1)) & is_finite(y) & (score(exponent.x) < score(0.625 * EXP_RANGE)) {
        let growth = growth_of(exponent);
        return one_plus(growth.excess) * with_head(ZERO, u32(growth.exponent + EXPONENT_BIAS) << MANTISSA_BITS);
    }
    var size = exp_of_pair(exponent);
    size = select(size, select(ZERO, infinity(), is_zero(x) == is_negative(y)), is_zero(x) || !is_finite(x));
    size = select(size, undefined(), is_nan(x) || is_nan(y));
    return select(size, ONE, is_zero(y));
}

fn odd_power(x: Elem, y: Elem) -> Elem { return negated_if(even_power(x, y), is_negative(x)); }

fn power(x: Elem, y: Elem) -> Elem {
    let size = even_power(x, y);
    if !is_negative(x) & is_finite(y) { return size; }
    // The binary digits of y from its units on.
    let exponent = exponent_field(y) - EXPONENT_BIAS;
    let shift = u32(clamp(exponent, 0, i32(FRACTION_BITS))) + WIDTH - FRACTION_BITS - 1u;
    let digits = select(significand(y) << shift, Bits(0), exponent > i32(FRACTION_BITS));
    let whole = is_zero(y) || (exponent >= 0 && (digits << 1u) == Bits(0));
    let odd = whole && !is_zero(y) && digits != Bits(0);
    let value = negated_if(size, is_negative(x) && odd);
    let imaginary = is_negative(x) && is_finite(x) && !is_zero(x) && !whole;
    return select(select(value, undefined(), imaginary), ONE, !is_negative(x) && magnitude(x) == magnitude(rounded(ONE)));
}
