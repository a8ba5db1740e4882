// ln(mantissa·2^exponent) for a mantissa in [1, 2), to the precision of the ring. WGSL's own `log`
// has no f64 form, and promises only an absolute error near 1.
fn log_scaled(mantissa: Elem, exponent: i32) -> Elem {
    let high = mantissa > 1.4142135623730951;
    let near_one = select(mantissa, mantissa * 0.5, high);
    // ln x = 2·atanh(s) with s = (x - 1) / (x + 1), and s² < 0.03.
    let s = (near_one - ONE) * recip(near_one + ONE);
    let square = s * s;
    var series = ZERO;
{% for term in range(10 if ring == "f64" else 4, 0, -1) %}
    series = (series + 2.0 / {{ 2 * term + 1 }}.0) * square;
{% endfor %}
    return fma(Elem(exponent + i32(high)), Elem(0.6931471805599453), fma(s, series, s + s));
}
