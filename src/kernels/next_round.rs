//! `next_round.wgsl`: the end of a loop's round, and the history from which the host tells the rounds apart.

use std::collections::BTreeSet;
use std::ops::Range;

use super::elementwise::with_functions;
use super::reduce::{Entries, Reducer, reduce};
use crate::Result;
use crate::dtype::DType;
use crate::program::{Define, STATUS, Window};
use crate::record::{Formula, Launch, Recorder, SmallStep, Space, Tensor, Vector, params};

params!(Params { entries0: [u32; 4], entries1: [u32; 4], round, words, history, count });

const MOST_SMALL_STEPS: usize = 8;
/// With the status, the eight bindings that every adapter has.
const MOST_WINDOWS: usize = 7;

/// For each status word of a loop's body, the round in which it was first set and its value then.
#[derive(Clone, Debug)]
pub(crate) struct History {
    words: Range<u32>,
    first: u32,
}

impl History {
    pub fn new(recorder: &mut Recorder, words: Range<u32>) -> Result<Self> {
        Ok(Self { first: recorder.status(2 * words.len() as u64)?, words })
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    fn entries<'a>(&self, status: &'a [u32]) -> impl Iterator<Item = (u32, &'a [u32])> {
        self.words.clone().zip(status[self.first as usize..].chunks(2))
    }

    /// The rounds in which a word was first set, in ascending order.
    pub fn eventful_rounds(&self, status: &[u32]) -> Vec<u32> {
        let mut rounds: Vec<u32> = self.entries(status).filter_map(|(_, entry)| entry[0].checked_sub(1)).collect();
        rounds.sort_unstable();
        rounds.dedup();
        rounds
    }

    /// The status as it was after a round, except that words which were set before it keep their last values.
    pub fn rewound(&self, status: &[u32], round: u32) -> Vec<u32> {
        let mut earlier = status.to_vec();
        for (word, entry) in self.entries(status).filter(|(_, entry)| entry[0] > round) {
            earlier[word as usize] = if entry[0] == round + 1 { entry[1] } else { 0 };
        }
        earlier
    }
}

/// Adds 1 to the status word `round`, and sets the gate in force unless a member is `running`. It takes the place of the
/// small steps before it.
pub(crate) fn next_round(
    recorder: &mut Recorder,
    round: u32,
    history: &History,
    running: Option<&Tensor>,
) -> Result<()> {
    let running = running.map(|running| any(recorder, running)).transpose()?;
    let test = Space::new(&[], &Vec::from_iter(&running), 0).pieces(recorder.target)?.swap_remove(0).operands.pop();
    let mut tail = Tail::default();
    tail.windows.extend(test.iter().map(|test| test.window));
    let max_binding = recorder.target.adapter.max_binding;
    while let Some((windows, work)) =
        recorder.take_small_step(|windows, work| tail.makes_room(windows, work, max_binding))
    {
        tail.steps.splice(..0, work.into_iter().map(|small| (small, windows.clone())));
    }

    let (count, words) = (history.words.len() as u32, history.words.start);
    let entries =
        |first: usize| std::array::from_fn(|at| tail.steps.get(first + at).map_or(0, |(small, _)| small.entries));
    let [entries0, entries1] = [0, 4].map(entries);
    let test = test.map(|test| {
        tail.described(Vector { window: 0, dtype: DType::Bool, offset: test.offset, stride: 0 }, &[test.window])
    });
    let libraries = tail.steps.iter().flat_map(|(small, _)| small.libraries.iter().copied()).collect();
    let launch = Launch::new("next_round", tail.ring.unwrap_or(DType::WORDS));
    let mut launch = with_functions(launch, recorder.target, libraries, true).define("running", test);
    launch.defines.extend(tail.defines());
    launch.writes = tail.windows;
    recorder.dispatch(launch, &Params { entries0, entries1, round, words, history: history.first, count }, 1, 0)
}

/// The small steps at the end of a round.
#[derive(Default)]
struct Tail {
    ring: Option<DType>,
    /// One for each buffer, so that a step reads through the binding by which an earlier one wrote.
    windows: Vec<Window>,
    /// Each with the windows that it had.
    steps: Vec<(SmallStep, Vec<Window>)>,
}

impl Tail {
    /// Takes on the ring and the windows of one more step, if they suit, and returns whether they did.
    fn makes_room(&mut self, windows: &[Window], work: &[(usize, SmallStep)], max_binding: u64) -> bool {
        let mut joined = self.windows.clone();
        for window in windows.iter().filter(|window| window.buffer != STATUS) {
            let Some(known) = joined.iter_mut().find(|known| known.buffer == window.buffer) else {
                joined.push(*window);
                continue;
            };
            let end = (known.offset + known.bytes).max(window.offset + window.bytes);
            known.offset = known.offset.min(window.offset);
            known.bytes = end - known.offset;
        }
        let mut ring = self.ring;
        let writes_status =
            |small: &SmallStep| small.vectors.last().is_some_and(|result| windows[result.window].buffer == STATUS);
        let suits = work
            .iter()
            .all(|(_, small)| small.ring.is_none_or(|own| *ring.get_or_insert(own) == own) && !writes_status(small))
            && self.steps.len() + work.len() <= MOST_SMALL_STEPS
            && joined.len() <= MOST_WINDOWS
            && joined.iter().all(|window| window.bytes <= max_binding);
        if suits {
            (self.ring, self.windows) = (ring, joined);
        }
        suits
    }

    /// Its binding, which is none for the status, and its offset and stride in words.
    fn described(&self, vector: Vector, windows: &[Window]) -> Define {
        let (own, width) = (windows[vector.window], vector.dtype.bytes() / 4);
        let binding = self.windows.iter().position(|window| window.buffer == own.buffer);
        let lead = own.offset - binding.map_or(0, |binding| self.windows[binding].offset);
        Define::from_pairs([
            ("binding", Define::from(binding)),
            ("offset", (lead / 4 + u64::from(vector.offset) * width).into()),
            ("stride", (u64::from(vector.stride) * width).into()),
            ("type", vector.dtype.wgsl().into()),
        ])
    }

    fn defines(&self) -> [(&'static str, Define); 3] {
        let step = |(small, windows): &(SmallStep, Vec<Window>)| {
            let mut operands: Vec<Define> =
                small.vectors.iter().map(|&vector| self.described(vector, windows)).collect();
            let vectors = [("result", operands.pop().into()), ("operands", operands.into())];
            Define::from_pairs(small.fields.iter().cloned().chain(vectors))
        };
        let fields = self.steps.iter().flat_map(|(small, _)| &small.fields);
        let reducers: BTreeSet<Define> =
            fields.filter(|(name, _)| *name == "reducer").map(|(_, kind)| kind.clone()).collect();
        [
            ("bindings", self.windows.len().into()),
            ("small_steps", self.steps.iter().map(step).collect::<Vec<_>>().into()),
            ("reducers", Vec::from_iter(reducers).into()),
        ]
    }
}

fn any(recorder: &mut Recorder, truths: &Tensor) -> Result<Tensor> {
    if truths.len() == 1 {
        return Ok(truths.view(&[], &[]));
    }
    let (formula, result) = (Formula::new(DType::WORDS), recorder.alloc(DType::Bool, &[])?);
    let entries = Entries { formula: &formula, value: formula.load(truths), shape: &truths.shape, new_nan: 0 };
    reduce(recorder, Reducer::Any, &entries, &Vec::from_iter(0..truths.rank()), &result).map(|()| result)
}
