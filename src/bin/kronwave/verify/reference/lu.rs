//! Gaussian elimination in floats. It recurses on halves of the columns, so nearly all of its work is in products.

use std::ops::Range;

use kronwave::ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, Zip, array, s};
use kronwave::num_complex::Complex64;

use super::{Arithmetic, Real};

/// P A = L U.
pub struct Lu<'a, A: Arithmetic> {
    arithmetic: &'a A,
    /// U on and above the diagonal, and −L below it.
    factors: Array2<A::Number>,
    /// The row of A that each row of the factors came from.
    origins: Vec<usize>,
    /// log₂ of the largest entry in each row of A. Pivots are compared relative to it, so a row's scale does not
    /// matter.
    row_sizes: Vec<f64>,
    /// Whether the number of exchanges was odd.
    odd: bool,
    /// The side of the block that stands for an entry: 2 in the real form of a complex matrix, and else 1.
    block: usize,
}

impl<'a, A: Arithmetic> Lu<'a, A> {
    pub fn new(arithmetic: &'a A, factors: Array2<A::Number>) -> Self {
        Self::in_blocks(arithmetic, factors, 1)
    }

    /// The determinant of the complex matrix that has this real form, with a block [[Re, −Im], [Im, Re]] for each entry.
    pub fn complex_det(arithmetic: &'a A, form: Array2<A::Number>) -> (Complex64, i64) {
        Self::in_blocks(arithmetic, form, 2).det()
    }

    fn in_blocks(arithmetic: &'a A, factors: Array2<A::Number>, block: usize) -> Self {
        let order = factors.nrows();
        let row_sizes = factors.rows().into_iter().map(|row| A::Number::log_max_abs(row).max(f64::MIN)).collect();
        let mut lu = Self { arithmetic, factors, origins: (0..order).collect(), row_sizes, odd: false, block };
        lu.factor(0..order);
        lu
    }

    fn factor(&mut self, columns: Range<usize>) {
        let Range { start, end } = columns;
        if columns.len() <= self.block {
            return columns.take(1).for_each(|col| self.pivot(col));
        }
        let middle = start.midpoint(end) / self.block * self.block;
        self.factor(start..middle);
        let (left, right) = self.factors.slice_mut(s![start.., start..end]).split_at(Axis(1), middle - start);
        let (triangle, multipliers) = left.view().split_at(Axis(0), middle - start);
        let (mut top, bottom) = right.split_at(Axis(0), middle - start);
        substitute_forward(self.arithmetic, triangle, top.view_mut());
        self.arithmetic.add_product(bottom, multipliers, top.view());
        self.factor(middle..end);
    }

    /// Brings the column's best pivot to the diagonal, and turns the entries below it into multipliers.
    fn pivot(&mut self, col: usize) {
        let merit = |row: usize| (self.factors[[row, col]].log_size() - self.row_sizes[self.origins[row]], row);
        let best = (col..self.factors.nrows()).map(merit).reduce(|best, own| if own.0 > best.0 { own } else { best });
        // A column of zeros needs no elimination.
        let Some((_, row)) = best.filter(|(merit, _)| *merit != f64::NEG_INFINITY) else { return };
        let row = row / self.block * self.block;
        if row != col {
            for (col, row) in (col..col + self.block).zip(row..) {
                let (upper, lower) = self.factors.multi_slice_mut((s![col, ..], s![row, ..]));
                Zip::from(upper).and(lower).for_each(std::mem::swap);
                self.origins.swap(col, row);
            }
            self.odd = !self.odd;
        }
        if self.block == 2 {
            return self.divide_by_block(col);
        }
        let divisor = -self.factors[[col, col]].clone();
        self.factors
            .slice_mut(s![col + 1.., col])
            .map_inplace(|entry| *entry = self.arithmetic.quotient(entry, &divisor));
    }

    /// Turns the blocks below a complex pivot into multipliers. The pivot is left in its first row alone.
    fn divide_by_block(&mut self, col: usize) {
        let exponent = self.entry(col).1;
        let [re, im] = [0, 1].map(|part| self.factors[[col + part, col]].scaled(-exponent));
        let row = [re.clone(), im.clone()];
        let divisor = -self.arithmetic.dot(&row, &row);
        let inverse = array![[re.clone(), im.clone()], [-im, re]].map(|part| self.arithmetic.quotient(part, &divisor));
        let mut below = self.factors.slice_mut(s![col + 2.., col..col + 2]);
        let scaled = below.map(|entry| entry.scaled(-exponent));
        below.assign(&self.arithmetic.product(scaled.view(), inverse.view()));
        self.factors[[col + 1, col]] = A::Number::default();
    }

    /// The entry of U on the diagonal in this row, as a mantissa of about 1, or zero, and a power of two.
    fn entry(&self, row: usize) -> (Complex64, i64) {
        let parts = self.factors.slice(s![row, row..row + self.block]);
        let exponent = exponent_of(A::Number::log_max_abs(parts));
        let part = |at: usize| parts.get(at).map_or(0.0, |part| part.scaled(-exponent).nearest());
        (Complex64::new(part(0), -part(1)), exponent)
    }

    /// A⁻¹·B, which is not finite if a pivot is zero.
    pub fn solve(&self, b: ArrayView2<A::Number>) -> Array2<A::Number> {
        let mut x = Array2::from_shape_fn(b.dim(), |(row, col)| b[[self.origins[row], col]].clone());
        substitute_forward(self.arithmetic, self.factors.view(), x.view_mut());
        substitute_back(self.arithmetic, self.factors.view(), x.view_mut());
        x
    }

    /// The determinant as a mantissa of about 1, or zero, and a power of two.
    pub fn det(&self) -> (Complex64, i64) {
        let pivots = (0..self.factors.nrows()).step_by(self.block).map(|row| self.entry(row));
        pivots.fold((Complex64::from(if self.odd { -1.0 } else { 1.0 }), 0), |product, pivot| {
            let mantissa = product.0 * pivot.0;
            let carried = exponent_of(mantissa.norm().log2());
            (mantissa * 1f64.scaled(-carried), product.1 + pivot.1 + carried)
        })
    }
}

/// The whole part of a logarithm, or 0 if that is not finite.
fn exponent_of(log_size: f64) -> i64 {
    if log_size.is_finite() { log_size as i64 } else { 0 }
}

/// X ← L⁻¹·X, where `lower` holds −L below its diagonal.
fn substitute_forward<A: Arithmetic>(arithmetic: &A, lower: ArrayView2<A::Number>, x: ArrayViewMut2<A::Number>) {
    let half = x.nrows() / 2;
    if half > 0 {
        let (mut top, mut bottom) = x.split_at(Axis(0), half);
        substitute_forward(arithmetic, lower.slice(s![..half, ..half]), top.view_mut());
        arithmetic.add_product(bottom.view_mut(), lower.slice(s![half.., ..half]), top.view());
        substitute_forward(arithmetic, lower.slice(s![half.., half..]), bottom);
    }
}

/// X ← U⁻¹·X.
fn substitute_back<A: Arithmetic>(arithmetic: &A, upper: ArrayView2<A::Number>, mut x: ArrayViewMut2<A::Number>) {
    let half = x.nrows() / 2;
    if half == 0 {
        return x.map_inplace(|entry| *entry = arithmetic.quotient(entry, &upper[[0, 0]]));
    }
    let (mut top, mut bottom) = x.split_at(Axis(0), half);
    substitute_back(arithmetic, upper.slice(s![half.., half..]), bottom.view_mut());
    arithmetic.add_product(top.view_mut(), upper.slice(s![..half, half..]), bottom.mapv(|entry| -entry).view());
    substitute_back(arithmetic, upper.slice(s![..half, ..half]), top);
}
