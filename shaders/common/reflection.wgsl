// Householder reflections H = I − τ v vᴴ, with LAPACK's signs. Each column is first scaled by a power of two, so that no square
// overflows, and one that underflows counts for nothing. Below the diagonal, a column stays as it was when its reflection was made,
// and `factor` turns it into v.
struct Reflection { beta: Elem, tau: Scalar, factor: Scalar }

// The one whose adjoint takes (alpha, tail) to (beta, 0), given the squared length of the tail.
fn reflection(alpha: Scalar, tail: Elem) -> Reflection {
    let squared = squared_size(alpha) + tail;
    let is_identity = (exponent_field(tail) == 0 && imaginary_part(alpha) == ZERO) || exponent_field(squared) < 40;
    if is_identity { return Reflection(real_part(alpha), Scalar(), Scalar()); }
    let beta = select(-root(squared), root(squared), head(real_part(alpha)) >= SIGN);
    let gap = alpha - of_real(beta);
    return Reflection(beta, divided(-gap, of_real(beta)), reciprocal_of(gap));
}
