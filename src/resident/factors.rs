//! Cholesky factors and triangular solutions of small real matrices in a resident loop. Each column is a few formulas.

use super::obstacle::{Fit, Obstacle};
use super::team::Team;
use crate::dtype::DType;
use crate::kernels::{Entries, Reducer, Triangle};
use crate::record::{Formula, Tensor, Term};

const MOST_ORDER: u64 = 16;

/// The rows from `first` up to `end` of each matrix.
fn rows(matrices: &Tensor, first: u64, end: u64) -> Tensor {
    matrices.slice(matrices.rank() - 2, first..end)
}

fn cols(matrices: &Tensor, first: u64, end: u64) -> Tensor {
    matrices.slice(matrices.rank() - 1, first..end)
}

fn quotient(f: &Formula, top: Term, bottom: Term) -> Term {
    f.call("div", &[top, bottom], f.ring)
}

fn order_of(matrices: &Tensor) -> Fit<u64> {
    Some(matrices.matrices().1).filter(|&order| order <= MOST_ORDER).ok_or(Obstacle::LargeOrder(MOST_ORDER))
}

impl Team {
    pub fn cholesky(&mut self, a: &Tensor) -> Fit<Tensor> {
        let (order, mut rest) = (order_of(a)?, a.clone());
        let result = self.computed(a.dtype, &a.shape, |f| f.constant(0))?;
        for k in 0..order {
            let (size, column) = (order - k, cols(&rest, 0, 1));
            let (pivot, below) = (rows(&column, 0, 1), rows(&column, 1, size));
            let entry = cols(&rows(a, k, k + 1), k, k + 1);
            self.assign(&cols(&rows(&result, k, order), k, k + 1), |f| {
                let root =
                    f.call("square_root", &[f.call("positive", &[f.read(&pivot), f.read(&entry)], f.ring)], f.ring);
                quotient(f, f.read(&column), root)
            })?;
            if size > 1 {
                let last = cols(&rows(&rest, 1, size), 1, size);
                rest = self.computed(a.dtype, &last.shape, |f| {
                    f.sub(
                        f.read(&last),
                        f.mul(f.read(&below), quotient(f, f.read(&below.transposed()), f.read(&pivot))),
                    )
                })?;
            }
        }
        Ok(result)
    }

    /// The solutions, of this shape. As in `triangular.wgsl`, those for a multiple of `b` estimate their error.
    pub fn solve_triangular(&mut self, triangle: &Triangle, b: &Tensor, shape: &[u64]) -> Fit<Tensor> {
        let multiple = self.computed(b.dtype, &b.shape, |f| f.mul(f.read(b), f.float(Triangle::MULTIPLE)))?;
        let [x, other] =
            [self.substitute(triangle, &b.broadcast(shape))?, self.substitute(triangle, &multiple.broadcast(shape))?];
        let (formula, axis) = (Formula::new(b.dtype), shape.len() - 2);
        let value = formula.call("absolute", &[formula.load(&x)], b.dtype);
        let largest = self
            .reduce(Reducer::Max, &Entries { formula: &formula, value, shape, new_nan: 0 }, &[axis])?
            .repeat(axis, 1);
        let pivots = triangle.matrices.diagonal().repeat(triangle.matrices.rank() - 1, 1);
        self.computed(b.dtype, shape, |f| {
            let other = f.mul(f.read(&other), f.float(1.0 / Triangle::MULTIPLE));
            let (largest, underflow) = (f.read(&largest), f.float(b.dtype.least_normal() / b.dtype.roundoff()));
            let spread = match triangle.has_unit_diagonal {
                true => f.constant(0),
                false => quotient(f, underflow, f.call("absolute", &[f.read(&pivots)], f.ring)),
            };
            f.call(
                "accurate",
                &[f.read(&x), other, f.if_set(f.cast(largest, DType::Bool), spread, f.constant(0)), largest],
                f.ring,
            )
        })
    }

    fn substitute(&mut self, triangle: &Triangle, b: &Tensor) -> Fit<Tensor> {
        let (t, order) = (&triangle.matrices, order_of(b)?);
        let (result, mut rest) = (self.array(b.dtype, &b.shape)?, b.clone());
        for size in (1..=order).rev() {
            // The pivot's row in the matrix and among those that are left, and where the others start in each.
            let ([k, own], [first, kept]) =
                if triangle.is_upper { ([size - 1; 2], [0; 2]) } else { ([order - size, 0], [order - size + 1, 1]) };
            let (column, side) = (cols(t, k, k + 1), rows(&rest, own, own + 1));
            let unknown = |f: &Formula| match triangle.has_unit_diagonal {
                true => f.read(&side),
                false => quotient(f, f.read(&side), f.call("finite", &[f.read(&rows(&column, k, k + 1))], f.ring)),
            };
            self.assign(&rows(&result, k, k + 1), |f| f.call("finite", &[unknown(f)], f.ring))?;
            if size > 1 {
                let (others, factors) = (rows(&rest, kept, kept + size - 1), rows(&column, first, first + size - 1));
                rest = self.computed(b.dtype, &others.shape, |f| {
                    f.sub(f.read(&others), f.mul(f.read(&factors), unknown(f)))
                })?;
            }
        }
        Ok(result)
    }
}
