//! Gaussian elimination in floats. It recurses on halves of the columns, so nearly all of its work is in products.

use std::ops::Range;

use kronwave::ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, Zip, s};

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
}

impl<'a, A: Arithmetic> Lu<'a, A> {
    pub fn new(arithmetic: &'a A, factors: Array2<A::Number>) -> Self {
        let order = factors.nrows();
        let row_sizes = factors.rows().into_iter().map(|row| A::Number::log_max_abs(row).max(f64::MIN)).collect();
        let mut lu = Self { arithmetic, factors, origins: (0..order).collect(), row_sizes, odd: false };
        lu.factor(0..order);
        lu
    }

    fn factor(&mut self, columns: Range<usize>) {
        let Range { start, end } = columns;
        if columns.len() <= 1 {
            return columns.for_each(|col| self.pivot(col));
        }
        let middle = start.midpoint(end);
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
        if row != col {
            let (upper, lower) = self.factors.multi_slice_mut((s![col, ..], s![row, ..]));
            Zip::from(upper).and(lower).for_each(std::mem::swap);
            self.origins.swap(col, row);
            self.odd = !self.odd;
        }
        let divisor = -self.factors[[col, col]].clone();
        self.factors
            .slice_mut(s![col + 1.., col])
            .map_inplace(|entry| *entry = self.arithmetic.quotient(entry, &divisor));
    }

    /// A⁻¹·B, which is not finite if a pivot is zero.
    pub fn solve(&self, b: ArrayView2<A::Number>) -> Array2<A::Number> {
        let mut x = Array2::from_shape_fn(b.dim(), |(row, col)| b[[self.origins[row], col]].clone());
        substitute_forward(self.arithmetic, self.factors.view(), x.view_mut());
        substitute_back(self.arithmetic, self.factors.view(), x.view_mut());
        x
    }

    /// The determinant as a mantissa of about 1, or zero, and a power of two.
    pub fn det(&self) -> (f64, i64) {
        let split = |x: &A::Number| {
            let exponent = Some(x.log_size()).filter(|size| size.is_finite()).map_or(0, |size| size as i64);
            (x.scaled(-exponent).nearest(), exponent)
        };
        self.factors.diag().iter().map(split).fold((if self.odd { -1.0 } else { 1.0 }, 0), |product, pivot| {
            let (mantissa, carried) = split(&(product.0 * pivot.0).into());
            (mantissa, product.1 + pivot.1 + carried)
        })
    }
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
