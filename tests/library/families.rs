//! Seeded families of structured matrices.

use fastrand::Rng;
use kronwave::ndarray::{ArrayD, IxDyn, s};

use crate::oracle::{Host, eye};

const EXACT: Host = Host::Float(f64::EPSILON);

pub fn square(order: usize, mut entry: impl FnMut(usize, usize) -> f64) -> ArrayD<f64> {
    ArrayD::from_shape_fn(IxDyn(&[order, order]), |at| entry(at[0], at[1]))
}

/// The companion matrix of the polynomial with these roots.
pub fn companion(roots: &[f64]) -> ArrayD<f64> {
    let times_root = |before: Vec<f64>, root: &f64| {
        (0..=before.len())
            .map(|at| before.get(at).unwrap_or(&0.0) - at.checked_sub(1).map_or(0.0, |at| root * before[at]))
            .collect()
    };
    let coefficients = roots.iter().fold(vec![1.0], times_root);
    square(roots.len(), |row, col| if row == 0 { -coefficients[col + 1] } else { f64::from(row == col + 1) })
}

pub fn block_diagonal(first: &ArrayD<f64>, second: &ArrayD<f64>) -> ArrayD<f64> {
    let split = first.shape()[0];
    let mut whole = square(split + second.shape()[0], |_, _| 0.0);
    whole.slice_mut(s![..split, ..split]).assign(first);
    whole.slice_mut(s![split.., split..]).assign(second);
    whole
}

/// Ones on the diagonal, and `above` just over it.
pub fn bidiagonal(order: usize, above: f64) -> ArrayD<f64> {
    square(order, |row, col| if col == row + 1 { above } else { f64::from(row == col) })
}

pub fn vandermonde(order: usize) -> ArrayD<f64> {
    square(order, |row, col| (row as f64 + 1.0).powi(col as i32))
}

/// Well conditioned, but pivots sought down the columns nearly double the last one at every step.
pub fn growth(order: usize) -> ArrayD<f64> {
    square(order, |row, col| if col == order - 1 || row == col { 1.0 } else { -0.9 * f64::from(row > col) })
}

/// Small integers, fewer than half of them not zero.
pub fn sparse(rng: &mut Rng, order: usize) -> ArrayD<f64> {
    square(order, |_, _| if rng.f64() < 0.45 { f64::from(rng.i32(-9..=9)) } else { 0.0 })
}

/// Sparse, with a first row that is made of the next two.
pub fn sparse_and_singular(rng: &mut Rng, order: usize) -> ArrayD<f64> {
    let a = sparse(rng, order);
    square(order, |row, col| if row == 0 { a[[1, col]] + 3.0 * a[[2, col]] } else { a[[row, col]] })
}

/// Each matrix and its transpose, under their family's name.
fn with_transposes(family: Vec<(&'static str, ArrayD<f64>)>) -> Vec<(&'static str, ArrayD<f64>)> {
    family.into_iter().flat_map(|(name, a)| [(name, a.t().as_standard_layout().into_owned()), (name, a)]).collect()
}

fn scales(rng: &mut Rng, order: usize, most: i32) -> Vec<f64> {
    (0..order).map(|_| 10f64.powi(rng.i32(-most..=most))).collect()
}

/// Matrices whose powers neither overflow nor vanish at once, and are mostly far from normal.
pub fn to_iterate(rng: &mut Rng) -> Vec<(&'static str, ArrayD<f64>)> {
    let (order, root) = (rng.usize(2..=4), 1.0 - 10f64.powf(-1.0 - 2.0 * rng.f64()));
    let (rotation, grades) = (EXACT.regular(rng, order), scales(rng, order, 6));
    let jordan = bidiagonal(order, 0.3) - eye(order) * (1.0 - root);
    with_transposes(vec![
        ("polynomial", companion(&vec![1.0; order])),
        ("companion", companion(&vec![root; order])),
        ("Jordan-like", EXACT.matmul(&EXACT.matmul(&rotation, &jordan), &rotation.t().to_owned())),
        (
            "triangular",
            square(order, |row, col| if row < col { 4.0 * rng.f64() - 2.0 } else { root * f64::from(row == col) }),
        ),
        ("block diagonal", block_diagonal(&rotation, &companion(&[-root; 2]))),
        ("graded", square(order, |row, col| grades[row] * rotation[[row, col]] / grades[col])),
    ])
}

/// Matrices from well conditioned to singular.
pub fn to_eliminate(rng: &mut Rng) -> Vec<(&'static str, ArrayD<f64>)> {
    let order = rng.usize(3..=14);
    let (rows, cols, pattern) = (scales(rng, order, 7), scales(rng, order, 7), sparse(rng, order) + eye(order));
    let (left, right, decades) = (EXACT.regular(rng, order), EXACT.regular(rng, order), 18.0 * rng.f64());
    let singular_values =
        square(order, |row, col| f64::from(row == col) * 10f64.powf(-decades * row as f64 / (order - 1) as f64));
    let above = [2.0, 30.0, 1000.0][rng.usize(..3)];
    with_transposes(vec![
        ("companion", companion(&(0..order).map(|_| 3.0 * rng.f64()).collect::<Vec<_>>())),
        ("Jordan-like", bidiagonal(order, -10.0)),
        ("triangular", square(order.min(10), |row, col| if row < col { above } else { f64::from(row == col) })),
        ("Vandermonde", vandermonde(order)),
        ("dependent rows", sparse_and_singular(rng, order)),
        ("block diagonal", block_diagonal(&sparse_and_singular(rng, 3), &bidiagonal(order, -10.0))),
        ("widely scaled", square(order, |row, col| rows[row] * pattern[[row, col]] * cols[col])),
        ("graded", EXACT.matmul(&EXACT.matmul(&left, &singular_values), &right)),
        ("growth", growth(2 * order)),
    ])
}
