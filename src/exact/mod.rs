//! Determinants, solutions and inverses over the integers and fractions, with no rounding and no modulus.
//!
//! ```
//! use kronwave::{Gpu, exact, ndarray::array};
//!
//! let (gpu, a) = (Gpu::new()?, exact::fractions(&array![[2, 1], [1, 4]]));
//! assert_eq!(exact::det(&gpu, &a)?.array[[]].to_string(), "7");
//! assert_eq!(exact::solve(&gpu, &a, &exact::fractions(&array![0, 3]))?.array[0].to_string(), "-3/7");
//! # Ok::<(), kronwave::Error>(())
//! ```
//!
//! The device eliminates mod many primes in one submission, and the host joins the residues by the Chinese remainder theorem.
//! The primes are enough for Hadamard's bound, so a result is certain. Leading axes are a batch, as in NumPy.

mod primes;
mod system;

use ndarray::{Array2, ArrayD, ArrayRef, ArrayViewD, Axis, Dimension};
/// The crate of the numerators and denominators.
pub use num_bigint;
use num_bigint::BigInt;
/// The crate of the fractions.
pub use num_rational;
use rayon::prelude::*;

use crate::graph::shape_text;
use crate::record::broadcast;
use crate::{Cause, Error, Gpu, Report, Result, Singular};
use primes::{Primes, Residues};
use system::System;

/// Each member takes some hundreds of bytes on the host, even if it is empty.
const MOST_MEMBERS: usize = 1 << 24;

/// A fraction of two integers of any size. It displays as `-3/7`, or as `5` if it is whole.
pub type Fraction = num_rational::Ratio<BigInt>;

/// The result of an exact computation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fractions {
    /// In lowest terms, and in standard layout.
    pub array: ArrayD<Fraction>,
    /// The statistics, and the matrices that [`Options::force`](crate::Options::force) gave zeros for.
    pub report: Report,
}

/// An array of integers as fractions.
pub fn fractions<E: Clone + Into<BigInt>, D: Dimension>(integers: &ArrayRef<E, D>) -> ndarray::Array<Fraction, D> {
    integers.mapv(|integer| Fraction::from_integer(integer.into()))
}

/// The determinant of each matrix.
///
/// # Errors
/// - [`Error::Shape`] unless the matrices are square.
/// - [`Error::Limit`] if the bound on a result has more than 2¹⁹ bits; [`Error::TooLarge`] past the memory budget.
/// - [`Error::OutOfMemory`] or [`Error::Device`] if the device fails.
pub fn det<D: Dimension>(gpu: &Gpu, a: &ArrayRef<Fraction, D>) -> Result<Fractions> {
    let (a, mut report) = (a.view().into_dyn(), Report::default());
    let (batch, order) = square("det", &a)?;
    let systems = &systems_of(batch, [a.view(), ArrayD::default(vec![order, 0]).view()])?;
    let primes = Primes::covering(systems, &[])?;
    let determinants = primes.determinants(&Residues::of(gpu, &primes, systems, &mut report)?);
    let entries = determinants.into_iter().zip(systems).map(|(det, system)| Fraction::new(det, system.row_scale()));
    shaped(batch.to_vec(), entries.collect(), report)
}

/// X with A X = B. B is a vector only if it has one axis.
///
/// # Errors
/// As for [`det`], and [`Error::Shape`] unless B has as many rows as A and their batches broadcast. [`Error::Singular`] if a
/// determinant is 0.
pub fn solve<D: Dimension, E: Dimension>(
    gpu: &Gpu,
    a: &ArrayRef<Fraction, D>,
    b: &ArrayRef<Fraction, E>,
) -> Result<Fractions> {
    let (a, given) = (a.view().into_dyn(), b.view().into_dyn());
    let b = if given.ndim() == 1 { given.view().insert_axis(Axis(1)) } else { given.view() };
    let (a_batch, order) = square("solve", &a)?;
    let batch = match b.shape() {
        [b_batch @ .., rows, _] if *rows == order => broadcast(&extents(a_batch), &extents(b_batch)),
        _ => None,
    };
    let mismatch = || {
        let [a, b] = [a.shape(), given.shape()].map(|shape| shape_text(&extents(shape)));
        Error::Shape(format!(
            "solve cannot take {a} and {b}: the second needs {order} rows, and a batch that broadcasts"
        ))
    };
    let batch: Vec<usize> = batch.ok_or_else(mismatch)?.into_iter().map(|extent| extent as usize).collect();
    let (systems, mut report) = (&systems_of(&batch, [a.view(), b.view()])?, Report::default());

    let mut primes = Primes::covering(systems, &[])?;
    let mut residues = Residues::of(gpu, &primes, systems, &mut report)?;
    let determinants = primes.determinants(&residues);
    let matrices = Vec::from_iter((0..systems.len()).filter(|&member| determinants[member] == BigInt::ZERO));
    if !matrices.is_empty() {
        let singular = Singular { matrices, batch: systems.len(), factor: None, cause: Cause::Singular, place: None };
        if !gpu.options().force {
            return Err(Error::Singular(singular));
        }
        log::warn!("{singular}");
        report.singular.push(singular);
    }
    // A prime that divides a determinant gives no solution. Now that those are known, a second run avoids all such.
    if residues.has_unlucky_prime(&determinants) {
        primes = Primes::covering(systems, &determinants)?;
        residues = Residues::of(gpu, &primes, systems, &mut report)?;
    }
    let solution = |(member, (system, det)): (usize, (&System, &BigInt))| {
        system.solution(primes.numerators(&residues, member), det)
    };
    let entries = systems.par_iter().zip(&determinants).enumerate().flat_map_iter(solution).collect();
    shaped([&batch, &given.shape()[given.ndim().saturating_sub(2)..]].concat(), entries, report)
}

/// The inverse of each matrix.
///
/// # Errors
/// As for [`solve`].
pub fn inverse<D: Dimension>(gpu: &Gpu, a: &ArrayRef<Fraction, D>) -> Result<Fractions> {
    let (_, order) = square("inverse", &a.view().into_dyn())?;
    solve(gpu, a, &fractions(&Array2::<u8>::eye(order)))
}

fn extents(shape: &[usize]) -> Vec<u64> {
    shape.iter().map(|&extent| extent as u64).collect()
}

/// The batch and the order.
fn square<'a>(function: &str, a: &'a ArrayViewD<Fraction>) -> Result<(&'a [usize], usize)> {
    match a.shape() {
        [batch @ .., rows, cols] if rows == cols => Ok((batch, *rows)),
        shape => Err(Error::Shape(format!("{function} needs a square matrix, not {}", shape_text(&extents(shape))))),
    }
}

/// One for each member of a batch that the operands broadcast to.
fn systems_of(batch: &[usize], operands: [ArrayViewD<Fraction>; 2]) -> Result<Vec<System>> {
    let count = batch.iter().fold(1usize, |count, &extent| count.saturating_mul(extent));
    if count > MOST_MEMBERS {
        return Err(Error::Limit("a batch of exact problems has at most 2^24 members".into()));
    }
    let system = |member: usize| {
        let [a, b] = operands.each_ref().map(|operand| {
            let (mut matrix, mut rest) = (operand.view(), member);
            for (axis, extent) in (0..operand.ndim() - 2).rev().zip(batch.iter().rev()) {
                matrix.index_axis_inplace(Axis(axis), rest % extent % operand.shape()[axis]);
                rest /= extent;
            }
            matrix
        });
        System::new(a, b)
    };
    (0..count).into_par_iter().map(system).collect()
}

fn shaped(shape: Vec<usize>, entries: Vec<Fraction>, report: Report) -> Result<Fractions> {
    let array = ArrayD::from_shape_vec(shape, entries).map_err(|error| Error::Shape(error.to_string()))?;
    Ok(Fractions { array, report })
}
