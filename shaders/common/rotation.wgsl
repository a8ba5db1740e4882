// The plane rotations of Jacobi's method, for matrices whose largest entry was scaled into [1, 2).

// The unitary matrix [[c, −conj s], [s, c]], in Rutishauser's form with τ = conj s / (1 + c), which applies it as a small change. A c
// that was rounded near 1 would stretch every vector a little, always the same way, and that adds up over thousands of rotations.
struct Rotation { s: Scalar, tau: Scalar }

// A row times a rotation.
struct Row { left: Scalar, right: Scalar }
fn change_of(row: Row, by: Rotation) -> Row {
    return Row(times(by.s, row.right - times(by.tau, row.left)), -times(conj(by.s), row.left + times(conj(by.tau), row.right)));
}
fn rotated(row: Row, by: Rotation) -> Row {
    let change = change_of(row, by);
    return Row(row.left + change.left, row.right + change.right);
}

// Applied to a column as a row, this multiplies it by the adjoint of the rotation.
fn conjugated(rotation: Rotation) -> Rotation { return Rotation(conj(rotation.s), conj(rotation.tau)); }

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

// The rotation whose first column is a multiple of (c, s), where c is not negative.
fn along(c: Elem, s: Scalar) -> Rotation {
    let length = root(c * c + squared_size(s));
    return Rotation(s * recip(length), conj(s) * recip(length + c));
}

// The same for any c, so that the multiple may be negative or complex.
fn along_any(c: Scalar, s: Scalar) -> Rotation {
    let size = root(squared_size(c));
    return along(size, select(times(s, conj(c) * recip(size)), s, exponent_field(size) < EXPONENT_BIAS / 2 + 8));
}

// Rotations for which leftᴴ·M·right is diagonal, that diagonal, and what they add to the old one.
struct Diagonalised { left: Rotation, right: Rotation, diagonal: Row, change: Row }

fn diagonalised(top: Row, bottom: Row) -> Diagonalised {
{% if hermitian %}
    let tangent = tangent_for(real_part(top.left), top.right, real_part(bottom.right));
    let rotation = along(ONE, tangent);
    let shift = of_real(real_part(times(top.right, tangent)));
    return Diagonalised(rotation, rotation, Row(top.left + shift, bottom.right - shift), Row(shift, -shift));
{% else %}
    // The right rotation makes the columns orthogonal. The longer one then has its direction to full accuracy.
    let inner = times(conj(top.left), top.right) + times(conj(bottom.left), bottom.right);
    let tangent = tangent_for(squared_size(top.left) + squared_size(bottom.left), inner, squared_size(top.right) + squared_size(bottom.right));
    let right = along(ONE, tangent);
    let upper = rotated(top, right);
    let lower = rotated(bottom, right);
    let first_leads = squared_size(upper.left) + squared_size(lower.left) >= squared_size(upper.right) + squared_size(lower.right);
    let left = along_any(select(conj(lower.right), upper.left, first_leads), select(-conj(upper.right), lower.left, first_leads));
    let first = rotated(Row(upper.left, lower.left), conjugated(left));
    let second = rotated(Row(upper.right, lower.right), conjugated(left));
    let of_first = change_of(top, right).left + change_of(Row(upper.left, lower.left), conjugated(left)).left;
    let of_second = change_of(bottom, right).right + change_of(Row(upper.right, lower.right), conjugated(left)).right;
    return Diagonalised(left, right, Row(first.left, second.right), Row(of_first, of_second));
{% endif %}
}
