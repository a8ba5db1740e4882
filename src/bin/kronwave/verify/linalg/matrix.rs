//! Complex matrices on the host, and distances between them. A distance is infinite if it meets NaN.

use kronwave::ndarray::{Array1, Array2, Axis};
use kronwave::num_complex::Complex64;

use crate::verify::Host;
use crate::verify::host::times_power_of_two;

pub type Matrix = Array2<Complex64>;

/// The rows of a product that are compared entry by entry.
const SUSPECTS: usize = 8;

/// The largest of some errors or sizes.
pub fn worst(errors: impl IntoIterator<Item = f64>) -> f64 {
    errors.into_iter().fold(0.0, |worst, error| if error.is_nan() { f64::INFINITY } else { error.max(worst) })
}

/// The error of a property that is exact, such as a shape or an order.
pub fn unless(holds: bool) -> f64 {
    if holds { 0.0 } else { f64::INFINITY }
}

/// A difference relative to a scale, which may be zero with it.
pub fn relative(difference: f64, scale: f64) -> f64 {
    if difference <= 0.0 { 0.0 } else { difference / scale }
}

/// The largest magnitude of a real or an imaginary part.
pub fn largest<'a>(entries: impl IntoIterator<Item = &'a Complex64>) -> f64 {
    worst(entries.into_iter().flat_map(|entry| [entry.re.abs(), entry.im.abs()]))
}

/// The Euclidean length.
pub fn length<'a>(entries: impl IntoIterator<Item = &'a Complex64>) -> f64 {
    entries.into_iter().fold(0.0, |length, entry| entry.norm().hypot(length))
}

pub fn adjoint(a: &Matrix) -> Matrix {
    a.t().mapv(|entry| entry.conj())
}

/// A·2^exponent.
pub fn shifted(a: &Matrix, exponent: i64) -> Matrix {
    a.mapv(|entry| Complex64::new(times_power_of_two(entry.re, exponent), times_power_of_two(entry.im, exponent)))
}

/// The matrix M, whose largest entry is about 1, and the exponent e with A = M·2^e.
pub fn normalised(a: &Matrix) -> (Matrix, i64) {
    let exponent = Some(largest(a).log2()).filter(|size| size.is_finite()).map_or(0, |size| size as i64);
    (shifted(a, -exponent), exponent)
}

/// The real matrix with a block [[Re, −Im], [Im, Re]] for each entry. It has the sums, products and inverses of A, and
/// its transpose is that of the adjoint.
pub fn real_form(a: &Matrix) -> Array2<f64> {
    Array2::from_shape_fn((2 * a.nrows(), 2 * a.ncols()), |(row, col)| {
        let Complex64 { re, im } = a[[row / 2, col / 2]];
        [[re, -im], [im, re]][row % 2][col % 2]
    })
}

fn probe(length: usize) -> Array1<Complex64> {
    Host::F64.probes(length)[0].iter().map(Complex64::from).collect()
}

/// How far left·right is from A, relative to the largest entry of A, in O(n²). The image of a random vector finds the
/// worst rows, and those are worked out.
pub fn product_error(host: Host, [left, right]: [&Matrix; 2], a: &Matrix) -> f64 {
    if a.is_empty() {
        return 0.0;
    }
    let [(left, left_exponent), (right, right_exponent), (a, exponent)] = [left, right, a].map(normalised);
    let (left, x) = (shifted(&left, left_exponent + right_exponent - exponent), probe(a.ncols()));
    let misses = (left.dot(&right.dot(&x)) - a.dot(&x)).map(|miss| largest([miss]));
    let mut rows = Vec::from_iter(0..a.nrows());
    rows.sort_by(|&first, &second| misses[second].total_cmp(&misses[first]));
    rows.truncate(SUSPECTS);
    let difference = largest(&(left.select(Axis(0), &rows).dot(&right) - a.select(Axis(0), &rows)));
    let underflow = times_power_of_two(host.least_normal * left.ncols() as f64, -exponent);
    relative(difference - underflow, largest(&a))
}

/// How far QᴴQ moves a random vector whose entries are about 1.
pub fn orthogonality_error(q: &Matrix) -> f64 {
    if q.is_empty() {
        return 0.0;
    }
    let x = probe(q.ncols());
    // The probe is real, so it is its own conjugate.
    largest(&(q.dot(&x).mapv(|entry| entry.conj()).dot(q) - x))
}
