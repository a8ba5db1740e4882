//! `next_round.wgsl`: the end of a loop's round, and the history from which the host tells the rounds apart.

use std::ops::Range;

use super::reduce::{Entries, Reducer, reduce};
use crate::Result;
use crate::dtype::DType;
use crate::record::{Formula, Launch, Recorder, Space, Tensor, params};

params!(Params { round, words, history, count, running });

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
) -> Result<()> {
    let running = running.map(|running| any(recorder, running)).transpose()?;
    let bound = Space::new(&[], &Vec::from_iter(&running), 0).pieces(recorder.target)?.swap_remove(0).operands;
    let (count, running) = (history.words.len() as u32, bound.first().map_or(0, |running| running.offset));
    let params = Params { round, words: history.words.start, history: history.first, count, running };
    let launch = Launch::new("next_round", DType::WORDS).define("stops", !bound.is_empty()).bind(&bound, 0);
    recorder.dispatch(launch, &params, 1, 0)
}

fn any(recorder: &mut Recorder, truths: &Tensor) -> Result<Tensor> {
    if truths.len() == 1 {
        return Ok(truths.view(&[], &[]));
    }
    let (formula, result) = (Formula::new(DType::WORDS), recorder.alloc(DType::Bool, &[])?);
    let entries = Entries { formula: &formula, value: formula.load(truths), shape: &truths.shape, new_nan: 0 };
    reduce(recorder, Reducer::Any, &entries, &Vec::from_iter(0..truths.rank()), &result).map(|()| result)
}
