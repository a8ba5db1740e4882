//! The check of a recurrence: every state against the plain loop v ← M v.

use kronwave::ndarray::{Array2, ArrayView2};
use kronwave::{Element, Integer, Ring};

use super::gap::Gap;
use super::reference::{Arithmetic, Computation, Precision, Real, advance, precision};
use super::stack::{Batch, Stack};
use super::{Array, Finding, Host};

/// One member of the batch.
struct Recurrence<'a> {
    m: ArrayView2<'a, f64>,
    v: ArrayView2<'a, f64>,
    steps: usize,
    skip: &'a Integer,
}

/// The plain loop, from the last state that is skipped.
struct PlainLoop<N> {
    order: usize,
    m: Vec<N>,
    /// Each start's state in turn.
    state: Vec<N>,
    next: Vec<N>,
}

impl<N: Real> PlainLoop<N> {
    fn new(arithmetic: &impl Arithmetic<Number = N>, recurrence: &Recurrence) -> Self {
        let m = N::matrix(recurrence.m);
        let start = advance(arithmetic, m.view(), recurrence.skip, N::matrix(recurrence.v));
        let state = start.reversed_axes().into_iter().collect();
        Self { order: m.nrows(), m: m.into_iter().collect(), state, next: Vec::new() }
    }

    fn step(&mut self, arithmetic: &impl Arithmetic<Number = N>) {
        self.next.clear();
        for start in self.state.chunks(self.order) {
            self.next.extend(self.m.chunks(self.order).map(|row| arithmetic.dot(row, start)));
        }
        std::mem::swap(&mut self.state, &mut self.next);
    }

    /// The latest state by rows, as a result has it.
    fn entries(&self) -> impl DoubleEndedIterator<Item = f64> {
        (0..self.order).flat_map(|row| self.state[row..].iter().step_by(self.order).map(N::nearest))
    }
}

impl Computation for Recurrence<'_> {
    /// The first state, the last, and those at powers of two: enough to tell whether the arithmetic will do.
    fn run(&self, arithmetic: &impl Arithmetic) -> Array2<f64> {
        let (mut plain_loop, mut samples) = (PlainLoop::new(arithmetic, self), Vec::new());
        for step in 1..=self.steps {
            plain_loop.step(arithmetic);
            if step.is_power_of_two() || step == self.steps {
                samples.extend(plain_loop.entries());
            }
        }
        Array2::from_shape_fn((1, samples.len()), |(_, index)| samples[index])
    }
}

/// Puts the entries of the next true state in a list, the last one first.
type States = Box<dyn FnMut(&mut Vec<f64>)>;

impl Recurrence<'_> {
    fn states(&self, host: Host) -> Option<States> {
        Some(match precision(host, self)? {
            Precision::Host => self.states_in(host),
            Precision::Big(arithmetic) => self.states_in(arithmetic),
        })
    }

    fn states_in(&self, arithmetic: impl Arithmetic + 'static) -> States {
        let mut plain_loop = PlainLoop::new(&arithmetic, self);
        Box::new(move |entries| {
            plain_loop.step(&arithmetic);
            entries.extend(plain_loop.entries().rev());
        })
    }
}

/// A check that takes the states in consecutive row-major parts, so that they are never held whole.
pub struct IterateCheck {
    host: Host,
    m: Stack<'static, f64>,
    v: Stack<'static, f64>,
    batch: Batch,
    steps: usize,
    skip: Integer,
    /// The entries of the current member that have come, and its true states, unless they are beyond the host.
    taken: usize,
    states: Option<States>,
    /// The entries of the latest true state that have not come yet, the last one first.
    pending: Vec<f64>,
    gap: Gap,
    /// Of the members that are complete.
    finding: Finding,
}

impl IterateCheck {
    /// A check of the `steps` states after the first `skip`.
    pub fn new<R: Ring>(ring: R, m: &Array<R>, v: &Array<R>, steps: usize, skip: &Integer) -> Self {
        let [m, v] = [m, v].map(|operand| Stack::new(operand).to_host());
        Self {
            host: Host::of(ring),
            batch: Batch::of(&[&m, &v]),
            m,
            v,
            steps,
            skip: skip.clone(),
            taken: 0,
            states: None,
            pending: Vec::new(),
            gap: Gap::default(),
            finding: Finding::default(),
        }
    }

    fn member_length(&self) -> usize {
        self.steps.saturating_mul(self.v.rows * self.v.cols)
    }

    fn members(&self) -> usize {
        if self.member_length() == 0 { 0 } else { self.batch.count() }
    }

    /// Takes the next entries. A part may begin and end anywhere in a state.
    pub fn take<E: Element>(&mut self, mut part: &[E]) {
        while !part.is_empty() && self.finding.members < self.members() {
            let own;
            (own, part) = part.split_at(part.len().min(self.member_length() - self.taken));
            self.take_of_member(own);
        }
        if !part.is_empty() {
            self.finding.error = f64::INFINITY;
        }
    }

    fn take_of_member<E: Element>(&mut self, entries: &[E]) {
        if self.taken == 0 {
            let [m, v] = [&self.m, &self.v].map(|operand| operand.at(&self.batch, self.finding.members));
            self.states = Recurrence { m, v, steps: self.steps, skip: &self.skip }.states(self.host);
        }
        if let Some(next_state) = &mut self.states {
            for &entry in entries {
                if self.pending.is_empty() {
                    next_state(&mut self.pending);
                }
                self.gap.note_entry(self.host, entry.into(), self.pending.pop().unwrap_or(f64::NAN));
            }
        }
        self.taken = (self.taken + entries.len()) % self.member_length();
        if self.taken == 0 {
            let gap = self.states.take().map(|_| std::mem::take(&mut self.gap));
            self.finding = self.finding.followed_by(Finding::of_gap(self.host, gap));
        }
    }

    /// The error is infinite unless exactly the states that were asked for came.
    pub fn finish(self) -> Finding {
        if self.finding.members == self.members() { self.finding } else { Finding::of(f64::INFINITY) }
    }
}
