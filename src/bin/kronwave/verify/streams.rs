//! Checks that take a result in consecutive row-major parts, so that it is never held whole.

use std::ops::Range;

use kronwave::ndarray::{Array2, ArrayView2};
use kronwave::{Element, Integer, Ring};

use super::gap::Gap;
use super::stack::{Batch, Stack};
use super::{Array, Host};

/// Γ·x against Σ Aᵏ X (Bᵏ)ᵀ, for random x.
pub struct KronSumCheck {
    host: Host,
    width: usize,
    probes: Vec<Probe>,
    /// The entries taken so far.
    position: usize,
}

struct Probe {
    x: Vec<f64>,
    /// A number for each row of the band, through the whole batch.
    got: Vec<f64>,
    wanted: Vec<f64>,
}

impl KronSumCheck {
    /// A check of these rows of Γ, or of all of them.
    pub fn new<R: Ring>(ring: R, a: &Array<R>, b: &Array<R>, terms: &Integer, rows: Option<Range<usize>>) -> Self {
        let (host, a, b) = (Host::of(ring), Stack::new(a), Stack::new(b));
        let (batch, width) = (Batch::of(&[&a, &b]), a.rows * b.rows);
        let rows = rows.unwrap_or(0..width);
        let probe = |x: Vec<f64>| {
            let matrix = Array2::from_shape_fn((a.rows, b.rows), |(row, col)| x[row * b.rows + col]);
            let image = |index| host.series([&a, &b].map(|stack| stack.widened(&batch, index)), terms, matrix.view());
            let band = |index| image(index).into_iter().take(rows.end).skip(rows.start);
            let wanted: Vec<f64> = (0..batch.count()).flat_map(band).collect();
            Probe { x, got: vec![0.0; wanted.len()], wanted }
        };
        Self { host, width, probes: host.probes(width).into_iter().map(probe).collect(), position: 0 }
    }

    /// Takes the next entries. A part may begin and end anywhere in a row.
    pub fn take<E: Element>(&mut self, mut part: &[E]) {
        while !part.is_empty() && self.width > 0 {
            let (row, col) = (self.position / self.width, self.position % self.width);
            let cols = part.len().min(self.width - col);
            let rows = if col == 0 { part.len() / cols } else { 1 };
            let Ok(block) = ArrayView2::from_shape((rows, cols), part) else { return };
            for Probe { x, got, .. } in &mut self.probes {
                for (sum, more) in got.iter_mut().skip(row).zip(self.host.apply(block, &x[col..col + cols])) {
                    *sum = if more.is_nan() || sum.is_nan() { f64::NAN } else { self.host.mul_add(1.0, more, *sum) };
                }
            }
            (part, self.position) = (&part[block.len()..], self.position + block.len());
        }
    }

    /// The error, which is infinite unless exactly the band's entries came.
    pub fn error(self) -> f64 {
        if self.probes.iter().any(|probe| probe.wanted.len() * self.width != self.position) {
            return f64::INFINITY;
        }
        self.probes.into_iter().map(|probe| Gap::between(probe.got, probe.wanted)).sum::<Gap>().error(self.host)
    }
}

/// Every state against the plain loop v ← M v.
pub struct IterateCheck {
    host: Host,
    /// M and the latest state, for each member of the batch. A state's starts are in its rows.
    recurrences: Vec<(Array2<f64>, Array2<f64>)>,
    steps: usize,
    /// The states begun so far.
    states: usize,
    /// The entries of the latest state that have not come yet, last first.
    pending: Vec<f64>,
    gap: Gap,
}

impl IterateCheck {
    /// A check of the `steps` states after the first `skip`.
    pub fn new<R: Ring>(ring: R, m: &Array<R>, v: &Array<R>, steps: usize, skip: &Integer) -> Self {
        let (host, m, v) = (Host::of(ring), Stack::new(m), Stack::new(v));
        let batch = Batch::of(&[&m, &v]);
        let recurrence = |index: usize| {
            let m = m.widened(&batch, index);
            let start = host.advance(m.view(), skip, v.widened(&batch, index));
            (m, start.t().as_standard_layout().into_owned())
        };
        let count = if steps == 0 || v.rows * v.cols == 0 { 0 } else { batch.count() };
        let recurrences = (0..count).map(recurrence).collect();
        Self { host, recurrences, steps, states: 0, pending: Vec::new(), gap: Gap::default() }
    }

    /// Takes the next entries. A part may begin and end anywhere in a state.
    pub fn take<E: Element>(&mut self, part: &[E]) {
        for &entry in part {
            if self.pending.is_empty() {
                self.step();
            }
            self.gap.note(entry.into(), self.pending.pop().unwrap_or(f64::NAN));
        }
    }

    fn step(&mut self) {
        let Some((m, state)) = self.recurrences.get_mut(self.states / self.steps.max(1)) else { return };
        let (starts, order) = state.dim();
        let (Some(m), Some(state)) = (m.as_slice(), state.as_slice_mut()) else { return };
        for row in m.chunks(order).rev() {
            self.pending.extend(state.chunks(order).rev().map(|start| self.host.dot(row, start)));
        }
        for (index, &entry) in self.pending.iter().rev().enumerate() {
            state[index % starts * order + index / starts] = entry;
        }
        self.states += 1;
    }

    /// The error, which is infinite if some states did not come.
    pub fn error(self) -> f64 {
        let complete = self.pending.is_empty() && self.states == self.recurrences.len() * self.steps;
        if complete { self.gap.error(self.host) } else { f64::INFINITY }
    }
}
