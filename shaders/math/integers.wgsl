// Indices and truth values in a formula of any ring. An index wraps, as in NumPy. A truth value is a word, 0 or 1.
fn add_i32(a: i32, b: i32) -> i32 { return a + b; }
fn difference_i32(a: i32, b: i32) -> i32 { return a - b; }
fn mul_i32(a: i32, b: i32) -> i32 { return a * b; }
fn negated_i32(a: i32) -> i32 { return 0 - a; }
fn absolute_i32(a: i32) -> i32 { return select(a, 0 - a, a < 0); }
fn minimum_i32(a: i32, b: i32) -> i32 { return min(a, b); }
fn maximum_i32(a: i32, b: i32) -> i32 { return max(a, b); }
// As in NumPy, these two give 0 for a divisor of 0.
fn floored_quotient_i32(a: i32, b: i32) -> i32 {
    let size = bitcast<u32>(absolute_i32(a));
    let divisor = max(bitcast<u32>(absolute_i32(b)), 1u);
    let quotient = select(size / divisor, 0u - (size + divisor - 1u) / divisor, (a < 0) != (b < 0));
    return select(bitcast<i32>(quotient), 0, b == 0);
}
fn floored_remainder_i32(a: i32, b: i32) -> i32 { return select(a - floored_quotient_i32(a, b) * b, 0, b == 0); }
fn fitting_i32(a: i32, has_wrapped: u32) -> i32 {
    report_overflow(select(0u, NON_FINITE, has_wrapped != 0u));
    return a;
}
fn equal_i32(a: i32, b: i32) -> u32 { return u32(a == b); }
fn less_i32(a: i32, b: i32) -> u32 { return u32(a < b); }
fn if_set_i32(word: u32, a: i32, b: i32) -> i32 { return select(b, a, word != 0u); }

fn both(a: u32, b: u32) -> u32 { return a & b; }
fn either(a: u32, b: u32) -> u32 { return a | b; }
fn opposite(a: u32) -> u32 { return a ^ 1u; }
fn if_set_bool(word: u32, a: u32, b: u32) -> u32 { return select(b, a, word != 0u); }

{% if arithmetic in ["modular", "modular64"] %}
fn residue_of_i32(x: i32) -> Elem {
    let word = bitcast<u32>(absolute_i32(x));
    let size = {{ "from_words(word, 0u)" if arithmetic == "modular64" else "reduce_word(word)" }};
    return select(size, neg(size), x < 0);
}
{% elif ring != "exact" %}
// Rounds towards zero. What is out of range becomes the nearest end, and NaN becomes 0.
fn truncated(x: Elem) -> i32 {
    let in_range = exponent_field(x) < EXPONENT_BIAS + 31;
    let end = select(2147483647, -2147483647 - 1, is_negative(x));
    return select(select(end, 0, is_nan(x)), i32(select(ZERO, x, in_range)), in_range);
}
{% endif %}
