//! Checks of Kronecker sums, by Γ·x = Σ Aᵏ X (Bᵏ)ᵀ, where x is X flattened by rows.

use std::ops::Range;

use kronwave::ndarray::{Array2, ArrayView2, Axis, s};
use kronwave::{Element, Integer, Ring};

use super::gap::Gap;
use super::probing::{Operator, Probing, unit_columns};
use super::reference::{Arithmetic, Computation, Real, reference, series};
use super::stack::{Batch, Stack};
use super::{Array, Finding, Host};

/// Some entries of Γ·x for each column x.
struct Image<'a> {
    factors: [ArrayView2<'a, f64>; 2],
    terms: &'a Integer,
    x: Array2<f64>,
    entries: Range<usize>,
}

impl Computation for Image<'_> {
    fn run(&self, arithmetic: &impl Arithmetic) -> Array2<f64> {
        let [rows, cols] = self.factors.map(|factor| factor.nrows());
        let mut images = Array2::zeros((self.entries.len(), self.x.ncols()));
        for (mut image, x) in images.axis_iter_mut(Axis(1)).zip(self.x.columns()) {
            let x = Array2::from_shape_fn((rows, cols), |(row, col)| x[row * cols + col]);
            let sum = series(arithmetic, self.factors, self.terms, x.view()).sum;
            image.assign(&sum.map(Real::nearest).flatten().slice(s![self.entries.clone()]));
        }
        images
    }
}

/// Every entry of Σ_{k<terms} Aᵏ X (Bᵏ)ᵀ, in O(n³ log terms).
pub fn kron_sum_apply<R: Ring>(
    ring: R,
    a: &Array<R>,
    b: &Array<R>,
    terms: &Integer,
    x: &Array<R>,
    result: &Array<R>,
) -> Finding {
    let (host, [a, b, x]) = (Host::of(ring), [a, b, x].map(Stack::new));
    let batch = Batch::of(&[&a, &b, &x]);
    Finding::of_members(&batch, &Stack::shaped(result, &batch.0, x.rows, x.cols), |index, got| {
        let [a, b, x] = [&a, &b, &x].map(|stack| stack.widened(&batch, index));
        let x = x.into_flat().insert_axis(Axis(1));
        let wanted = reference(host, &Image { factors: [a.view(), b.view()], terms, x, entries: 0..got.len() });
        let gap = wanted.map(|wanted| Gap::of_entries(host, got.iter().map(|&entry| entry.into()), wanted));
        Finding::of_gap(host, gap)
    })
}

/// Some rows of one Γ.
pub(super) struct Band<'a> {
    pub host: Host,
    pub factors: [ArrayView2<'a, f64>; 2],
    pub terms: &'a Integer,
    pub rows: Range<usize>,
}

impl Operator for Band<'_> {
    fn times(&self, x: Array2<f64>) -> Option<Array2<f64>> {
        reference(self.host, &Image { factors: self.factors, terms: self.terms, x, entries: self.rows.clone() })
    }

    /// Γᵀ is the Kronecker sum of Aᵀ and Bᵀ.
    fn rows(&self, indices: &[usize]) -> Option<Array2<f64>> {
        let (factors, terms) = (self.factors.map(ArrayView2::reversed_axes), self.terms);
        let order = factors[0].nrows() * factors[1].nrows();
        let x = unit_columns(order, &indices.iter().map(|index| self.rows.start + index).collect::<Vec<_>>());
        reference(self.host, &Image { factors, terms, x, entries: 0..order }).map(Array2::reversed_axes)
    }
}

/// A check that takes Γ in consecutive row-major parts, so that it is never held whole.
pub struct KronSumCheck {
    host: Host,
    factors: [Stack<'static, f64>; 2],
    batch: Batch,
    terms: Integer,
    rows: Range<usize>,
    width: usize,
    /// The start of a row that has not come whole yet.
    row_start: Vec<f64>,
    /// The rows of the current member that have come, and their comparison, unless that is beyond the host.
    rows_taken: usize,
    probing: Option<Probing>,
    /// Of the members that are complete.
    finding: Finding,
}

impl KronSumCheck {
    /// A check of these rows of Γ, or of all of them.
    pub fn new<R: Ring>(ring: R, a: &Array<R>, b: &Array<R>, terms: &Integer, rows: Option<Range<usize>>) -> Self {
        let [a, b] = [a, b].map(|factor| Stack::new(factor).to_host());
        let (batch, width) = (Batch::of(&[&a, &b]), a.rows * b.rows);
        Self {
            host: Host::of(ring),
            factors: [a, b],
            batch,
            terms: terms.clone(),
            rows: rows.unwrap_or(0..width),
            width,
            row_start: Vec::new(),
            rows_taken: 0,
            probing: None,
            finding: Finding::default(),
        }
    }

    fn members(&self) -> usize {
        if self.rows.is_empty() || self.width == 0 { 0 } else { self.batch.count() }
    }

    /// Takes the next entries. A part may begin and end anywhere in a row.
    pub fn take<E: Element>(&mut self, mut part: &[E]) {
        while !part.is_empty() && self.finding.members < self.members() {
            let whole_rows = (part.len() / self.width).min(self.rows.len() - self.rows_taken);
            let taken;
            if whole_rows > 0 && self.row_start.is_empty() {
                (taken, part) = part.split_at(whole_rows * self.width);
                self.take_rows(taken);
            } else {
                (taken, part) = part.split_at(part.len().min(self.width - self.row_start.len()));
                self.row_start.extend(taken.iter().map(|&entry| entry.into()));
                if self.row_start.len() == self.width {
                    let row = std::mem::take(&mut self.row_start);
                    self.take_rows(&row);
                }
            }
        }
        if !part.is_empty() {
            self.finding.error = f64::INFINITY;
        }
    }

    /// Takes whole rows of the current member.
    fn take_rows<E: Element>(&mut self, rows: &[E]) {
        let factors = self.factors.each_ref().map(|factor| factor.at(&self.batch, self.finding.members));
        let band = Band { host: self.host, factors, terms: &self.terms, rows: self.rows.clone() };
        if self.rows_taken == 0 {
            self.probing = Probing::new(self.host, self.width, &band);
        }
        self.probing.iter_mut().for_each(|probing| probing.take(rows));
        self.rows_taken = (self.rows_taken + rows.len() / self.width) % self.rows.len();
        if self.rows_taken == 0 {
            let gap = self.probing.take().and_then(|probing| probing.finish(&band));
            self.finding = self.finding.followed_by(Finding::of_gap(self.host, gap));
        }
    }

    /// The error is infinite unless exactly the band's entries came.
    pub fn finish(self) -> Finding {
        if self.finding.members == self.members() { self.finding } else { Finding::of(f64::INFINITY) }
    }
}
