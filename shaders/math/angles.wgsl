// Inverse trigonometry, from the Taylor series of the arc tangent. It needs math/division.wgsl.
const HALF_PI = Elem(1.5707963267948966);

// The angle in [0, π/4] of a ratio in [0, 1].
fn arc_tangent(ratio: Elem) -> Elem {
    // tan(a - π/4) = (t - 1) / (t + 1) brings the argument within tan(π/8).
    let turned = ratio > 0.4142135623730951;
    let t = select(ratio, moderate_quotient(rounded(ratio - ONE), rounded(ratio + ONE)), turned);
    let square = t * t;
    var series = ZERO;
{% for term in range(20 if ring == "f64" else 9, 0, -1) %}
    series = (series + {{ "-" if term % 2 else "" }}1.0 / {{ 2 * term + 1 }}.0) * square;
{% endfor %}
    return rounded(t + rounded(t * series)) + select(ZERO, 0.5 * HALF_PI, turned);
}

// The angle of the point (x, y), in [-π, π].
fn angle(y: Elem, x: Elem) -> Elem {
    let steep = magnitude(y) > magnitude(x);
    let small = absolute(select(y, x, steep));
    let large = absolute(select(x, y, steep));
    // Two zeros lie on an axis, and two infinities on a diagonal.
    let ratio = select(select(div(small, large), ONE, !is_finite(small)), ZERO, is_zero(large));
    let near_axis = rounded(arc_tangent(ratio));
    let quarters = select(select(ZERO, 2.0, is_negative(x)), ONE, steep);
    let size = quarters * HALF_PI + negated_if(near_axis, steep != is_negative(x));
    return select(negated_if(size, is_negative(y)), undefined(), is_nan(x) || is_nan(y));
}

fn arc_cosine(x: Elem) -> Elem {
    return angle(square_root(rounded(rounded(ONE - x) * rounded(ONE + x))), x);
}
