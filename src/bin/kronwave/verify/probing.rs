//! Compares a matrix with the true one, which the host never forms.
//!
//! The image of a random vector shows in O(n²) whether any entry is far off. It is a poor measure of how far: it adds
//! up the errors of a row, and knows nothing of underflow. So where it raises a doubt, the rows with the worst images
//! are worked out and compared entry by entry.

use kronwave::Element;
use kronwave::ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::gap::Gap;
use super::host::{GRAIN, max_abs};
use super::{Host, TWO_DIGITS};

/// An image that is off by less than this, relative to the matrix's largest entry, raises no doubt.
pub(super) const CLEAR: f64 = TWO_DIGITS / 10.0;
/// The most rows that are compared entry by entry, and the most entries in them if there are several.
const MOST_SUSPECTS: usize = 8;
const MOST_SUSPECT_ENTRIES: usize = 1 << 22;

/// The true matrix. Each method gives none if the host cannot work it out.
pub(super) trait Operator {
    /// Its product with these columns.
    fn times(&self, x: Array2<f64>) -> Option<Array2<f64>>;
    /// Some of its rows.
    fn rows(&self, indices: &[usize]) -> Option<Array2<f64>>;
}

/// A comparison that is given the rows in order.
pub(super) struct Probing {
    host: Host,
    probes: Vec<Vec<f64>>,
    /// The power of two by which float probes were shrunk, so that no image overflows.
    probe_size: f64,
    /// The true image of each probe, as a column.
    images: Array2<f64>,
    gap: Gap,
    /// The largest entry so far.
    max_abs: f64,
    rows_taken: usize,
    /// The rows whose images are furthest off, the worst first.
    suspects: Vec<Suspect>,
}

struct Suspect {
    difference: f64,
    index: usize,
    entries: Vec<f64>,
}

impl Probing {
    pub fn new(host: Host, cols: usize, operator: &impl Operator) -> Option<Self> {
        let probe_size = if host.modulus.is_some() { 1.0 } else { 1.0 / cols.next_power_of_two() as f64 };
        let mut probes = host.probes(cols);
        probes.iter_mut().flatten().for_each(|entry| *entry *= probe_size);
        let images = operator.times(as_columns(&probes))?;
        let (gap, suspects) = (Gap::default(), Vec::new());
        Some(Self { host, probes, probe_size, images, gap, max_abs: 0.0, rows_taken: 0, suspects })
    }

    /// Compares a whole matrix.
    pub fn whole<E: Element>(host: Host, got: ArrayView2<E>, operator: &impl Operator) -> Option<Gap> {
        let mut probing = Self::new(host, got.ncols(), operator)?;
        probing.take(got.as_standard_layout().as_slice()?);
        probing.finish(operator)
    }

    /// Takes the next whole rows, which must not be empty.
    pub fn take<E: Element>(&mut self, rows: &[E]) {
        let (host, cols) = (self.host, self.probes[0].len());
        let compare = |(offset, row): (usize, &[E])| {
            let got = self.probes.iter().map(|probe| host.dot(row, probe));
            let gap = Gap::between(got, self.images.row(self.rows_taken + offset).iter().copied());
            (gap, if host.modulus.is_none() { max_abs(row) } else { 0.0 })
        };
        let compared: Vec<_> =
            rows.par_chunks(cols).enumerate().with_min_len(GRAIN.div_ceil(cols)).map(compare).collect();
        let most = if host.modulus.is_none() { (MOST_SUSPECT_ENTRIES / cols).clamp(1, MOST_SUSPECTS) } else { 0 };
        for (row, (gap, max_abs)) in rows.chunks(cols).zip(compared) {
            let place = self.suspects.partition_point(|suspect| suspect.difference >= gap.difference);
            if place < most {
                let entries = row.iter().map(|&entry| entry.into()).collect();
                self.suspects.truncate(most - 1);
                self.suspects.insert(place, Suspect { difference: gap.difference, index: self.rows_taken, entries });
            }
            (self.gap, self.max_abs, self.rows_taken) =
                (self.gap.and(gap), self.max_abs.max(max_abs), self.rows_taken + 1);
        }
    }

    /// The gap of all the rows.
    pub fn finish(self, operator: &impl Operator) -> Option<Gap> {
        let max_abs = self.max_abs * self.probe_size;
        if self.host.modulus.is_some() || (max_abs.is_finite() && self.gap.difference <= CLEAR * max_abs) {
            return Some(self.gap.with_scale(max_abs));
        }
        let indices: Vec<usize> = self.suspects.iter().map(|suspect| suspect.index).collect();
        let got = self.suspects.into_iter().flat_map(|suspect| suspect.entries);
        let gap = Gap::of_entries(self.host, got, operator.rows(&indices)?);
        // The largest entry may be in another row, where it is no further off.
        Some(gap.with_scale(self.max_abs - gap.difference))
    }
}

/// The matrix with these columns, of which there is at least one.
pub(super) fn as_columns(vectors: &[Vec<f64>]) -> Array2<f64> {
    Array2::from_shape_fn((vectors[0].len(), vectors.len()), |(row, col)| vectors[col][row])
}

/// These columns of the identity.
pub(super) fn unit_columns(order: usize, indices: &[usize]) -> Array2<f64> {
    Array2::from_shape_fn((order, indices.len()), |(row, col)| f64::from(row == indices[col]))
}
