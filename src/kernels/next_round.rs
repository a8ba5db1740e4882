//! `next_round.wgsl`: the end of a loop's round, and the history from which the host tells the rounds apart.

use std::ops::Range;

use super::reduce::{Entries, Reducer, reduce};
use crate::Result;
use crate::dtype::DType;
use crate::program::STATUS;
use crate::record::{Formula, Launch, Recorder, Space, Tensor, params};

params!(Params { value_at: [u32; 4], slot_at: [u32; 4], lengths: [u32; 4], round, words, history, count, running });

/// With the status and the test, their values and slots take the eight bindings that every adapter has.
const MOST_HANDED: usize = 3;
const MOST_HANDED_BYTES: u64 = 1024;

/// Small values that `next_round` copies to their slots.
#[derive(Default)]
pub(crate) struct Handover(Vec<[Tensor; 2]>);

impl Handover {
    /// Takes on a copy if it can, and returns whether it did.
    pub fn takes(&mut self, value: &Tensor, slot: &Tensor) -> bool {
        let is_plain =
            |tensor: &Tensor| tensor.is_dense() && tensor.buffers.len() == 1 && tensor.buffers.start != STATUS;
        let is_small = (1..=MOST_HANDED_BYTES).contains(&(slot.len() * slot.dtype.bytes()));
        let is_taken =
            self.0.len() < MOST_HANDED && is_small && value.shape == slot.shape && is_plain(value) && is_plain(slot);
        self.0.extend(is_taken.then(|| [value.clone(), slot.clone()]));
        is_taken
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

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

/// Adds 1 to the status word `round`, and sets the gate in force unless a member is `running`.
pub(crate) fn next_round(
    recorder: &mut Recorder,
    round: u32,
    history: &History,
    running: Option<&Tensor>,
    Handover(handed): &Handover,
) -> Result<()> {
    let running = running.map(|running| any(recorder, running)).transpose()?;
    let [values, slots] = [0, 1].map(|side| handed.iter().map(move |pair| &pair[side]));
    let tensors: Vec<&Tensor> = values.chain(&running).chain(slots).collect();
    let bound = Space::new(&[], &tensors, 0).pieces(recorder.target)?.swap_remove(0).operands;
    let (count, words) = (history.words.len() as u32, history.words.start);
    let mut params = Params { round, words, history: history.first, count, ..Params::default() };
    params.running = running.as_ref().map_or(0, |_| bound[handed.len()].offset);
    for (index, [value, _]) in handed.iter().enumerate() {
        let width = value.dtype.bytes() as u32 / 4;
        params.value_at[index] = width * bound[index].offset;
        params.slot_at[index] = width * bound[bound.len() - handed.len() + index].offset;
        params.lengths[index] = width * value.len() as u32;
    }
    let launch = Launch::new("next_round", DType::WORDS).define("stops", running.is_some());
    recorder.dispatch(launch.define("handed", handed.len() as u32).bind(&bound, handed.len()), &params, 1, 0)
}

fn any(recorder: &mut Recorder, truths: &Tensor) -> Result<Tensor> {
    if truths.len() == 1 {
        return Ok(truths.view(&[], &[]));
    }
    let (formula, result) = (Formula::new(DType::WORDS), recorder.alloc(DType::Bool, &[])?);
    let entries = Entries { formula: &formula, value: formula.load(truths), shape: &truths.shape, new_nan: 0 };
    reduce(recorder, Reducer::Any, &entries, &Vec::from_iter(0..truths.rank()), &result).map(|()| result)
}
