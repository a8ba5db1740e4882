//! Walks through a program's steps and loops, and cuts them into stretches, each of which is one submission.
//!
//! A program is one stretch, unless the caller bounds the work in a submission or a loop is long. A long loop that can
//! stop starts with a short stretch and doubles it, so that the time follows the rounds that are taken.

use std::cmp::Reverse;

use super::{MAX_STEPS, Repeat};

/// A loop of up to this many dispatches is never cut.
pub(crate) const LONGEST_UNCUT: u64 = 4096;
/// The device waits while the first stretch is encoded, and on average half of the last one comes after the stop.
const FIRST_STRETCH: u64 = 128;
const LONGEST_STRETCH: u64 = 256;

/// The order in which a program's steps run, without its last one, the completion step.
#[derive(Debug)]
pub(crate) struct Flow {
    instructions: Vec<Instruction>,
    /// The most that run, with the completion step.
    pub dispatches: u64,
}

#[derive(Debug)]
enum Instruction {
    Step { index: usize, work: u64 },
    Begin { repeat: Repeat, is_cut: bool, end: usize },
    End,
}

impl Flow {
    /// `works` has the work of each step, the last one too.
    pub fn new(works: &[u64], repeats: &[Repeat]) -> Self {
        let mut pending: Vec<&Repeat> = repeats.iter().collect();
        // The next to begin is the last: of two with the same steps, that is the outer one.
        pending.sort_by_key(|repeat| (Reverse(repeat.steps.start), repeat.steps.end));
        let mut flow = Self { instructions: Vec::new(), dispatches: 0 };
        flow.dispatches = flow.add(works, 0..works.len() - 1, &mut pending).dispatches.saturating_add(1);
        flow
    }

    fn add(&mut self, works: &[u64], steps: std::ops::Range<usize>, pending: &mut Vec<&Repeat>) -> Totals {
        let (mut totals, mut index) = (Totals::default(), steps.start);
        while index < steps.end {
            let Some(repeat) = pending.pop_if(|repeat| repeat.steps.start == index) else {
                self.instructions.push(Instruction::Step { index, work: works[index] });
                totals.add(Totals { dispatches: 1, length: 1, can_stop: false }, 1);
                index += 1;
                continue;
            };
            let begin = self.instructions.len();
            self.instructions.push(Instruction::End);
            let (round, mut whole) = (self.add(works, repeat.steps.clone(), pending), Totals::default());
            let (length, can_stop) =
                (round.length.saturating_add(repeat.extra_length), round.can_stop || repeat.gate != 0);
            whole.add(Totals { length, can_stop, ..round }, repeat.rounds);
            let is_cut = if can_stop { whole.length > LONGEST_UNCUT } else { whole.dispatches > MAX_STEPS as u64 };
            self.instructions[begin] =
                Instruction::Begin { repeat: repeat.clone(), is_cut, end: self.instructions.len() };
            self.instructions.push(Instruction::End);
            totals.add(whole, 1);
            index = repeat.steps.end;
        }
        totals
    }

    /// Every dispatch, as if no loop stopped; none if they are too many for one submission.
    #[cfg(feature = "wgpu-31")]
    pub fn whole(&self) -> Option<Vec<usize>> {
        let (mut cursor, mut steps) = (Cursor::new(self, None), Vec::new());
        (self.dispatches <= MAX_STEPS as u64).then(|| {
            while !cursor.is_at_end() {
                steps.extend(cursor.next_stretch());
            }
            steps
        })
    }
}

#[derive(Clone, Copy, Default)]
struct Totals {
    dispatches: u64,
    length: u64,
    can_stop: bool,
}

impl Totals {
    fn add(&mut self, part: Self, times: u64) {
        self.dispatches = self.dispatches.saturating_add(part.dispatches.saturating_mul(times));
        self.length = self.length.saturating_add(part.length.saturating_mul(times));
        self.can_stop |= part.can_stop;
    }
}

/// How far a run has come.
#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    flow: &'a Flow,
    most_work: Option<u64>,
    at: usize,
    /// The loops that it is in, from the outermost.
    open: Vec<Open<'a>>,
    /// The length of the next stretch of a long loop.
    stretch: u64,
}

#[derive(Clone)]
struct Open<'a> {
    repeat: &'a Repeat,
    /// The positions of its first instruction and of its `End`.
    first: usize,
    end: usize,
    is_cut: bool,
    finished_rounds: u64,
}

impl<'a> Cursor<'a> {
    pub fn new(flow: &'a Flow, most_work: Option<u64>) -> Self {
        Self { flow, most_work, at: 0, open: Vec::new(), stretch: FIRST_STRETCH }
    }

    pub fn is_at_end(&self) -> bool {
        self.at == self.flow.instructions.len()
    }

    /// Whether it stands in a loop.
    pub fn is_in_loop(&self) -> bool {
        !self.open.is_empty()
    }

    /// The steps of the next submission.
    pub fn next_stretch(&mut self) -> Vec<usize> {
        let (mut steps, mut work, mut length) = (Vec::new(), 0u64, 0);
        while let Some(instruction) = self.flow.instructions.get(self.at) {
            let is_in_long_loop = self.open.first().is_some_and(|outermost| outermost.is_cut);
            match instruction {
                &Instruction::Step { index, work: own } => {
                    let is_too_much =
                        self.most_work.is_some_and(|most| work > 0 && own > 0 && work.saturating_add(own) > most);
                    if is_too_much || steps.len() + 1 == MAX_STEPS {
                        break;
                    }
                    steps.push(index);
                    (work, length) = (work.saturating_add(own), length + u64::from(is_in_long_loop));
                }
                Instruction::Begin { repeat, is_cut, end } => {
                    self.open.push(Open { repeat, first: self.at + 1, end: *end, is_cut: *is_cut, finished_rounds: 0 })
                }
                Instruction::End => {
                    let Some(mut innermost) = self.open.pop() else { break };
                    innermost.finished_rounds += 1;
                    if innermost.finished_rounds < innermost.repeat.rounds {
                        length += innermost.repeat.extra_length;
                        self.at = innermost.first;
                        self.open.push(innermost);
                        if is_in_long_loop && length >= self.stretch {
                            self.stretch = (2 * self.stretch).min(LONGEST_STRETCH);
                            break;
                        }
                        continue;
                    }
                }
            }
            self.at += 1;
        }
        steps
    }

    /// Leaves the loops that have stopped, by the status after a stretch. Returns whether any has.
    pub fn leave_stopped_loops(&mut self, status: &[u32]) -> bool {
        let has_stopped = |open: &Open| open.repeat.gate != 0 && status[open.repeat.gate as usize] != 0;
        let Some(depth) = self.open.iter().position(has_stopped) else { return false };
        (self.at, self.stretch) = (self.open[depth].end + 1, FIRST_STRETCH);
        self.open.truncate(depth);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repeat(steps: std::ops::Range<usize>, rounds: u64, gate: u32) -> Repeat {
        Repeat { steps, rounds, gate, extra_length: 0 }
    }

    #[test]
    fn nested_loops_with_the_same_steps_are_one_stretch() {
        let flow = Flow::new(&[1; 5], &[repeat(1..2, 2, 0), repeat(1..2, 3, 1), repeat(2..3, 2, 0)]);
        let mut cursor = Cursor::new(&flow, None);
        assert_eq!(cursor.next_stretch(), [0, 1, 1, 1, 1, 1, 1, 2, 2, 3]);
        assert!(cursor.is_at_end() && flow.dispatches == 11);
    }

    #[test]
    fn a_long_loop_that_can_stop_doubles_its_stretches_up_to_a_cap() {
        let flow = Flow::new(&[1; 4], &[repeat(0..2, 1_000_000_000, 1)]);
        let mut cursor = Cursor::new(&flow, None);
        assert_eq!([(); 4].map(|()| cursor.next_stretch().len()), [128, 256, 256, 256]);
        cursor.leave_stopped_loops(&[0, 1]);
        assert_eq!(cursor.next_stretch(), [2]);
    }

    #[test]
    fn a_loop_is_cut_only_past_its_limit() {
        let first_stretch =
            |rounds, gate| Cursor::new(&Flow::new(&[1; 2], &[repeat(0..1, rounds, gate)]), None).next_stretch().len();
        assert_eq!([first_stretch(4096, 1), first_stretch(4097, 1)], [4096, 128]);
        assert_eq!([first_stretch(500_000, 0), first_stretch(600_000, 0)], [500_000, 128]);
    }
}
