// From the diagonal that Jacobi's method leaves to eigenvalues in ascending order, or to singular values in descending order.
{% if hermitian %}
fn value_of(diagonal: Scalar) -> Elem { return real_part(diagonal); }
{% else %}
fn value_of(diagonal: Scalar) -> Elem {
    let exponent = exponent_of_score(top_score(diagonal));
    return root(squared_size(diagonal * power_of_two(-exponent))) * power_of_two(exponent);
}

// The factor of a left vector that leaves its singular value real and not negative.
fn phase_of(diagonal: Scalar) -> Scalar {
    return select(divided(diagonal, of_real(value_of(diagonal))), of_real(ONE), is_negligible(diagonal));
}
{% endif %}

// Whether one value comes before another. Equal ones keep the order of their indices.
fn precedes(value: Elem, index: u32, other: Elem, other_index: u32) -> bool {
    return select((index < other_index), (value {{ "<" if hermitian else ">" }} other), (value < other) | (value > other));
}
