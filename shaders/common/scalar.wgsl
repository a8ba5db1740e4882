// The entries of a factorisation: the ring's floats, or with `complex` pairs of them. Sums, differences and products with a
// real number are WGSL's own operators in both cases.
{% if complex is defined %}
// Name this type only through this alias, as for `Elem4`.
alias Scalar = vec2<Elem>;

fn of_real(x: Elem) -> Scalar { return Scalar(x, ZERO); }
fn real_part(z: Scalar) -> Elem { return z.x; }
fn imaginary_part(z: Scalar) -> Elem { return z.y; }
fn conj(z: Scalar) -> Scalar { return Scalar(z.x, -z.y); }
fn times(a: Scalar, b: Scalar) -> Scalar { return a.x * b + a.y * Scalar(-b.y, b.x); }
fn squared_size(z: Scalar) -> Elem { return fma(z.x, z.x, z.y * z.y); }
// As in LAPACK, pivots are compared by this.
fn rough_size(z: Scalar) -> Elem { return abs(z.x) + abs(z.y); }
// The score of the larger part, which is highest for NaN.
fn top_score(z: Scalar) -> u32 { return max(score(z.x), score(z.y)); }
fn reciprocal_of(z: Scalar) -> Scalar { return conj(z) * recip(squared_size(z)); }
{% else %}
alias Scalar = Elem;

fn of_real(x: Elem) -> Scalar { return x; }
fn real_part(z: Scalar) -> Elem { return z; }
fn imaginary_part(z: Scalar) -> Elem { return ZERO; }
fn conj(z: Scalar) -> Scalar { return z; }
fn times(a: Scalar, b: Scalar) -> Scalar { return a * b; }
fn squared_size(z: Scalar) -> Elem { return z * z; }
fn rough_size(z: Scalar) -> Elem { return abs(z); }
fn top_score(z: Scalar) -> u32 { return score(z); }
fn reciprocal_of(z: Scalar) -> Scalar { return recip(z); }
{% endif %}

// Some adapters take a subnormal number for zero, so all of these kernels do.
fn is_negligible(z: Scalar) -> bool { return (top_score(z) >> MANTISSA_BITS) == 0u; }

// The e for which 2^-e brings a number of this score near 1. Both 2^e and 2^-e are normal.
fn exponent_of_score(top: u32) -> i32 { return clamp(i32(top >> MANTISSA_BITS), 1, TOP_FIELD - 2) - EXPONENT_BIAS; }

// x / divisor, at any scale. The correction makes a quotient exact if the type holds it.
fn divided(x: Scalar, divisor: Scalar) -> Scalar {
    let factor = power_of_two(-exponent_of_score(top_score(divisor)));
    let top = x * factor;
    let bottom = divisor * factor;
    let reciprocal = reciprocal_of(bottom);
    let rough = times(top, reciprocal);
    return rough + times(top - times(rough, bottom), reciprocal);
}

// For a normal number above zero, or zero. One Newton step brings the hardware's root to within a rounding.
fn root(x: Elem) -> Elem {
    let rough = sqrt(x);
    return select(fma(fma(-rough, rough, x), 0.5 / rough, rough), ZERO, exponent_field(x) == 0);
}

// A view of a batch is an offset and then the strides between matrices, rows and columns.
fn address(view: vec4<u32>, matrix: u32, row: u32, col: u32) -> u32 { return dot(view, vec4(1u, matrix, row, col)); }

fn report_entry(z: Scalar) { report_overflow(top_score(z) << 1u); }
