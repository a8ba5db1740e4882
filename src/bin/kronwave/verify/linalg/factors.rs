//! Checks of factorisations. Factors are not unique, so they are checked together, as in LAPACK's tests: their product
//! must be the matrix, and each must have its form. The error is the largest of those distances.

use std::f64::consts::SQRT_2;

use kronwave::ndarray::{Axis, s};
use kronwave::num_complex::Complex64;

use super::matrix::{Matrix, adjoint, orthogonality_error, product_error, unless, worst};
use super::{Member, first};
use crate::verify::{Finding, Host};

fn is_zero_where(a: &Matrix, is_outside: fn(&usize, &usize) -> bool) -> bool {
    a.is_empty() || a.indexed_iter().all(|((row, col), &entry)| !is_outside(&row, &col) || entry == Complex64::ZERO)
}

fn is_lower(a: &Matrix) -> bool {
    is_zero_where(a, usize::lt)
}

fn is_upper(a: &Matrix) -> bool {
    is_zero_where(a, usize::gt)
}

/// The Hermitian matrix that a lower triangle stands for.
fn hermitian(a: &Matrix) -> Matrix {
    Matrix::from_shape_fn(a.dim(), |(row, col)| match row.cmp(&col) {
        std::cmp::Ordering::Less => a[[col, row]].conj(),
        std::cmp::Ordering::Equal => a[[row, col]].re.into(),
        std::cmp::Ordering::Greater => a[[row, col]],
    })
}

/// Cholesky's method does not depend on the scales of the rows, so A is scaled to a diagonal of ones.
pub fn cholesky(member: &Member) -> Finding {
    let (host, a, l) = (member.host, hermitian(&member.operands[0]), &member.results[0]);
    let scales = a.diag().mapv(|entry| entry.re.max(host.least_normal / host.epsilon).sqrt().recip());
    let row_scales = scales.view().insert_axis(Axis(1)).mapv(Complex64::from);
    let (a, scaled) = (a * &row_scales * row_scales.t(), l * &row_scales);
    let has_form = is_lower(l) && l.diag().iter().all(|entry| entry.re > 0.0 && entry.im == 0.0);
    Finding::of(worst([unless(has_form), product_error(host, [&scaled, &adjoint(&scaled)], &a)]))
}

pub fn lu(member: &Member) -> Finding {
    let (a, [p, l, u]) = (&member.operands[0], first(&member.results));
    let Some(rows) = permutation(p, member.flag(1)) else { return Finding::of(f64::INFINITY) };
    let has_form = is_lower(l) && is_upper(u) && l.diag().iter().all(|&entry| entry == Complex64::ONE);
    // A complex pivot is the largest by the sum of its parts, and so not always by its magnitude.
    let most = if member.call.dtype.is_complex() { SQRT_2 } else { 1.0 };
    let excess = worst(l.iter().map(|multiplier| multiplier.norm() - most));
    Finding::of(worst([unless(has_form), excess, product_error(member.host, [&l.select(Axis(0), &rows), u], a)]))
}

/// The row of L that goes with each row of A; none if P is no permutation.
fn permutation(p: &Matrix, has_indices: bool) -> Option<Vec<usize>> {
    let rows = p.rows().into_iter().map(|row| match has_indices {
        true => (row[0].re >= 0.0).then_some(row[0].re as usize),
        false if row.iter().filter(|&&entry| entry != Complex64::ZERO).count() > 1 => None,
        false => row.iter().position(|&entry| entry == Complex64::ONE),
    });
    let rows: Vec<usize> = rows.collect::<Option<_>>()?;
    let mut sorted = rows.clone();
    sorted.sort_unstable();
    sorted.into_iter().eq(0..rows.len()).then_some(rows)
}

pub fn qr(member: &Member) -> Finding {
    let (a, [q, r]) = (&member.operands[0], first(&member.results));
    Finding::of(worst([unless(is_upper(r)), orthogonality_error(q), product_error(member.host, [q, r], a)]))
}

pub fn eigh(member: &Member) -> Finding {
    Finding::of(eigh_error(member.host, &member.operands[0], first(&member.results)))
}

pub fn svd(member: &Member) -> Finding {
    Finding::of(svd_error(member.host, &member.operands[0], first(&member.results)))
}

pub fn is_ascending(values: &Matrix) -> bool {
    values.iter().map(|value| value.re).is_sorted()
}

/// Whether they descend, and none is negative.
pub fn are_singular_values(values: &Matrix) -> bool {
    values.iter().map(|value| -value.re).chain([0.0]).is_sorted()
}

pub fn eigh_error(host: Host, a: &Matrix, [w, v]: [&Matrix; 2]) -> f64 {
    let residual = product_error(host, [v, &(adjoint(v) * w)], &hermitian(a));
    worst([unless(is_ascending(w)), orthogonality_error(v), residual])
}

pub fn svd_error(host: Host, a: &Matrix, [u, values, vh]: [&Matrix; 3]) -> f64 {
    let forms = [unless(are_singular_values(values)), orthogonality_error(u), orthogonality_error(&adjoint(vh))];
    let (left, right) = (u.slice(s![.., ..values.len()]), vh.slice(s![..values.len(), ..]));
    let residual = if a.is_empty() { 0.0 } else { product_error(host, [&left.to_owned(), &(&right * values)], a) };
    worst(forms).max(residual)
}
