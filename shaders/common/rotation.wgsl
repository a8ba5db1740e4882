// The plane rotations of Jacobi's method, for matrices whose largest entry was scaled into [1, 2).

// The unitary matrix [[c, −conj s], [s, conj c]].
struct Rotation { c: Scalar, s: Scalar }

// A row times a rotation.
struct Row { left: Scalar, right: Scalar }
fn rotated(row: Row, by: Rotation) -> Row {
    return Row(times(row.left, by.c) + times(row.right, by.s), times(row.right, conj(by.c)) - times(row.left, conj(by.s)));
}

// Applied to a column as a row, this multiplies it by the adjoint of the rotation.
fn conjugated(rotation: Rotation) -> Rotation { return Rotation(conj(rotation.c), conj(rotation.s)); }

// Whether an entry off the diagonal is more than a rounding of the matrix, and of the diagonal in its row and its column.
fn is_significant(entry: Scalar, first: Scalar, second: Scalar) -> bool {
    return rough_size(entry) > ROUNDOFF * max(0.25, max(rough_size(first), rough_size(second)));
}

// s / c of the smaller rotation that diagonalises [[a, b], [conj b, d]].
fn tangent_for(a: Elem, b: Scalar, d: Elem) -> Scalar {
    let half_gap = 0.5 * (a - d);
    let size = abs(half_gap) + root(half_gap * half_gap + squared_size(b));
    return select(conj(b) * recip(select(size, -size, half_gap < ZERO)), Scalar(), exponent_field(size) < EXPONENT_BIAS / 2 + 8);
}

// The rotation whose first column points this way.
fn along(c: Scalar, s: Scalar) -> Rotation {
    let squared = squared_size(c) + squared_size(s);
    let rough = ONE / sqrt(squared);
    let factor = fma(0.5 * rough, fma(-squared * rough, rough, ONE), rough);
    return Rotation(c * factor, s * factor);
}

// Rotations for which leftᴴ·M·right is diagonal, and that diagonal.
struct Diagonalised { left: Rotation, right: Rotation, diagonal: Row }

fn diagonalised(top: Row, bottom: Row) -> Diagonalised {
{% if hermitian %}
    let tangent = tangent_for(real_part(top.left), top.right, real_part(bottom.right));
    let rotation = along(of_real(ONE), tangent);
    let shift = of_real(real_part(times(top.right, tangent)));
    return Diagonalised(rotation, rotation, Row(top.left + shift, bottom.right - shift));
{% else %}
    // The right rotation makes the columns orthogonal. The longer one then has its direction to full accuracy.
    let inner = times(conj(top.left), top.right) + times(conj(bottom.left), bottom.right);
    let tangent = tangent_for(squared_size(top.left) + squared_size(bottom.left), inner, squared_size(top.right) + squared_size(bottom.right));
    let right = along(of_real(ONE), tangent);
    let upper = rotated(top, right);
    let lower = rotated(bottom, right);
    let first_leads = squared_size(upper.left) + squared_size(lower.left) >= squared_size(upper.right) + squared_size(lower.right);
    let left = along(select(conj(lower.right), upper.left, first_leads), select(-conj(upper.right), lower.left, first_leads));
    let first = rotated(Row(upper.left, lower.left), conjugated(left));
    let second = rotated(Row(upper.right, lower.right), conjugated(left));
    return Diagonalised(left, right, Row(first.left, second.right));
{% endif %}
}
