//! Fresh random operands, made in parallel and in O(n²).

use fastrand::Rng;
use kronwave::ndarray::{Array1, Array2, ArrayD};
use kronwave::{Error, Result};
use rayon::prelude::*;

use crate::number::Number;
use crate::verify::Host;

/// The entries that one generator makes.
const PART: usize = 1 << 16;
/// The reflections in an orthogonal matrix, which are enough to make it dense.
const REFLECTIONS: usize = 32;

/// A kind of random operand. Mod m, both kinds of square matrix are dense with determinant ±1.
#[derive(Clone, Copy, Debug)]
pub enum Draw {
    /// Entries in [−1, 1), or any residues.
    Any,
    /// Entries that are evenly spread about 0, with a standard deviation of 0.2.
    Small,
    /// Entries in [½, 1½).
    Positive,
    /// Dense and diagonally dominant, with the rows shuffled so that elimination must pivot.
    Invertible,
    /// An orthogonal matrix times this, so that its powers keep their size or shrink at a known rate.
    Orthogonal(f64),
}

impl Draw {
    pub fn array<E: Number>(self, host: Host, shape: &[usize]) -> Result<ArrayD<E>> {
        let (mut array, order) = (zeros(shape)?, shape.last().copied().unwrap_or(1));
        let entries = array.as_slice_mut().unwrap_or_default();
        match (self, host.modulus) {
            (Self::Any, _) => fill(entries, |rng| host.random(rng)),
            (Self::Small, _) => fill(entries, |rng| host.random(rng) * 0.2 * 3f64.sqrt()),
            (Self::Positive, _) => fill(entries, |rng| rng.f64() + 0.5),
            (_, Some(_)) => for_each_matrix(entries, order, |matrix, rng| unimodular(host, matrix, order, rng)),
            (Self::Invertible, None) => {
                fill(entries, |rng| host.random(rng));
                for_each_matrix(entries, order, |matrix, rng| {
                    for (col, row) in shuffled(order, rng).into_iter().enumerate() {
                        matrix[row * order + col] = E::nearest(sign(rng) * (order + 1) as f64);
                    }
                });
            }
            (Self::Orthogonal(scale), None) => for_each_matrix(entries, order, |matrix, rng| {
                matrix.iter_mut().zip(orthogonal(order, rng)).for_each(|(to, entry)| *to = E::nearest(scale * entry));
            }),
        }
        Ok(array)
    }
}

/// An array of zeros, or an error if the host has no room for it.
pub fn zeros<E: Number>(shape: &[usize]) -> Result<ArrayD<E>> {
    let no_room = || Error::Limit(format!("the host has no room for an array of shape {shape:?}"));
    let entries = bytemuck::allocation::try_zeroed_vec(shape.iter().product()).map_err(|()| no_room())?;
    ArrayD::from_shape_vec(shape, entries).map_err(|_| no_room())
}

fn fill<E: Number>(entries: &mut [E], draw: impl Fn(&mut Rng) -> f64 + Sync) {
    entries.par_chunks_mut(PART).for_each_init(Rng::new, |rng, part| part.fill_with(|| E::nearest(draw(rng))));
}

fn for_each_matrix<E: Number>(entries: &mut [E], order: usize, make: impl Fn(&mut [E], &mut Rng) + Sync) {
    entries.par_chunks_mut(order * order).for_each_init(Rng::new, |rng, matrix| make(matrix, rng));
}

fn shuffled(order: usize, rng: &mut Rng) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..order).collect();
    rng.shuffle(&mut indices);
    indices
}

fn sign(rng: &mut Rng) -> f64 {
    if rng.bool() { 1.0 } else { -1.0 }
}

/// Reflections of a signed permutation.
fn orthogonal(order: usize, rng: &mut Rng) -> Array2<f64> {
    let mut matrix = Array2::zeros((order, order));
    for (col, row) in shuffled(order, rng).into_iter().enumerate() {
        matrix[[row, col]] = sign(rng);
    }
    for _ in 0..REFLECTIONS.min(order) {
        let normal = Array1::from_shape_fn(order, |_| sign(rng) * (rng.f64() + 0.1));
        let factor = -2.0 / normal.dot(&normal);
        for mut row in matrix.rows_mut() {
            let along = row.dot(&normal);
            row.scaled_add(factor * along, &normal);
        }
    }
    matrix
}

/// The shuffled rows of L·U, with ones on both diagonals. U is random, and L has rank one below its
/// diagonal, so a row of the product is a row of U plus a multiple of a running sum of the earlier ones.
fn unimodular<E: Number>(host: Host, matrix: &mut [E], order: usize, rng: &mut Rng) {
    let mut earlier = vec![0.0; order];
    for (index, row) in shuffled(order, rng).into_iter().enumerate() {
        let (taken, given) = (host.random(rng), host.random(rng));
        for (col, (entry, sum)) in matrix[row * order..][..order].iter_mut().zip(&mut earlier).enumerate() {
            let upper = if col > index { host.random(rng) } else { f64::from(col == index) };
            *entry = E::nearest(host.mul_add(taken, *sum, upper));
            *sum = host.mul_add(given, upper, *sum);
        }
    }
}
