// The kernel declares the array `out`, and the parameters `out`, `logarithm` and `out_of_range`. The last is the status word
// that reports a determinant outside the type's range.
{% include "math/logarithm.wgsl" %}

// Stores `given` times 2^`power`, or with `logarithm` its sign and the logarithm of its size.
fn store_determinant(matrix: u32, given: Elem, power: i32) {
    let regular = log_magnitude(given) != 0u;
    let mantissa = scale(given, normalizing(log_magnitude(given)));
    let exponent = power - normalizing(log_magnitude(given));

    report_overflow(non_finite_bits(mantissa));
    if p.logarithm != 0u {
        out[p.out + 2u * matrix] = select(ZERO, select(ONE, -ONE, mantissa < ZERO), regular);
        out[p.out + 2u * matrix + 1u] = select(-infinity(), log_scaled(abs(mantissa), exponent), regular);
    } else {
        out[p.out + matrix] = select(ZERO, scale(mantissa, exponent), regular);
        if regular && (exponent > EXPONENT_BIAS || exponent <= -EXPONENT_BIAS) { atomicStore(&status[p.out_of_range], 1u); }
    }
}
