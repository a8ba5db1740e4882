// The formula of each step of a resident loop, and the functions that only such formulas call.
fn report_trouble(is_in_trouble: bool) { report_overflow(select(0u, NON_FINITE, is_in_trouble)); }

fn finite(x: Elem) -> Elem {
    report_overflow(non_finite_bits(x));
    return x;
}

{% if ring == "exact" %}
fn unit(x: Elem) -> Elem {
    report_trouble(log_magnitude(x) == 0u);
    return x;
}
{% else %}
{% include "math/logarithm.wgsl" %}

// These take a mantissa whose absolute value is in [1, 2).
fn determinant_of(mantissa: Elem, exponent: Elem) -> Elem {
    report_trouble(abs(i32(exponent)) >= EXPONENT_BIAS);
    return scale(mantissa, i32(exponent));
}
fn log_determinant_of(mantissa: Elem, exponent: Elem) -> Elem { return log_scaled(abs(mantissa), i32(exponent)); }

// A pivot of Cholesky's method, which is what is left of the `entry` of the matrix.
fn positive(x: Elem, entry: Elem) -> Elem {
    report_trouble(is_negative(x) | (exponent_field(x) == 0) | !is_finite(x) | (2.0 * ROUNDOFF * entry > 0.004 * x));
    return x;
}

// Whether a series needs another round, which it must not after the last.
fn goes_on(is_unsettled: u32, is_last: u32) -> u32 {
    report_trouble((is_unsettled & is_last) != 0u);
    return is_unsettled;
}

// An entry of one of two factors, as `rebalance.wgsl` leaves it, given the largest entries of both.
fn balanced(x: Elem, own: Elem, other: Elem) -> Elem {
    return select(scale(x, (normalizing(log_magnitude(own)) - normalizing(log_magnitude(other))) / 2), ZERO, is_zero(other));
}

// An entry of a solution. Its error is about the last correction, and a few roundings of `spread`, which is the entry of
// |A⁻¹|·|A|·|x|. That must be far below the `largest` entry of its column.
fn accurate(x: Elem, previous: Elem, spread: Elem, largest: Elem) -> Elem {
    report_trouble(score(abs(x - previous) + 4.0 * ROUNDOFF * spread) > score(0.004 * largest));
    return x;
}
{% endif %}

{% for level in levels %}
{% for step in level.steps if step.formula is defined %}
{% set parameters %}{% for operand in step.operands %}x{{ loop.index0 }}: {{ operand.type }}, {% endfor %}{% endset %}
fn {{ "unwatched" if step.watched else "formula" }}{{ step.number }}({{ parameters }}) -> {{ step.term }} {
{{ step.formula }}
}
{% if step.watched %}

fn formula{{ step.number }}({{ parameters }}) -> Elem {
    let value = unwatched{{ step.number }}({% for operand in step.operands %}x{{ loop.index0 }}, {% endfor %});
    if is_nan(value) {
        report_trouble(true{% for operand in step.operands %}{% if operand.type == ring %} && !is_nan(x{{ loop.index0 }}){% endif %}{% endfor %});
    }
    return value;
}
{% endif %}

{% endfor %}
{% endfor %}
