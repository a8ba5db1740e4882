//! Puts each node's checks to the status of a run, and gathers the methods that they ask for.
//!
//! A node that asks for another method has no result yet, and nor has any node that depends on it, so their checks are
//! passed over. All other nodes are still judged, and the next run takes all the methods that were asked for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::record::{Attempt, Check, Method, Remarks, Review, Ruling, Suspects};
use crate::{Error, Result, Warning};

/// The nodes that are not to be done by their first methods.
pub(crate) type Attempts = BTreeMap<usize, Attempt>;

pub(super) struct NodeChecks {
    pub node: usize,
    /// The stored nodes whose results it reads.
    pub reads: Vec<usize>,
    pub checks: Vec<Box<dyn Check>>,
}

/// The checks of each stored node, in the order of the nodes.
#[derive(Clone)]
pub(crate) struct Checks(Arc<[NodeChecks]>);

pub(crate) enum Judgement {
    Accepted(Remarks),
    /// The plan must run again, with these attempts.
    Retry(Attempts),
}

/// What a node passes on to those that read it.
#[derive(Clone, Copy, Default)]
struct Inherited {
    /// Its results do not count in this run.
    is_void: bool,
    is_swamped: bool,
    /// The first node before it that has a [`Review::without_refused`], and that method.
    without_refused: Option<(usize, Method)>,
}

impl Inherited {
    fn and(self, other: Self) -> Self {
        Self {
            is_void: self.is_void || other.is_void,
            is_swamped: self.is_swamped || other.is_swamped,
            without_refused: self.without_refused.or(other.without_refused),
        }
    }
}

impl Checks {
    pub(super) fn new(nodes: Vec<NodeChecks>) -> Self {
        Self(nodes.into())
    }

    /// Judges a run that was made with `attempts`. Attempts that `can_run` denies are asked for only if there is no
    /// result without them.
    pub fn judge(
        &self,
        status: &[u32],
        force: bool,
        attempts: &Attempts,
        can_run: &dyn Fn(&Attempts) -> bool,
    ) -> Result<Judgement> {
        let (mut remarks, mut retry) = (Remarks::default(), None::<Attempts>);
        let mut passed_on: Vec<Inherited> = Vec::with_capacity(self.0.len());
        for NodeChecks { node, reads, checks } in self.0.iter() {
            let inherited = reads.iter().map(|&read| passed_on[self.position(read)]);
            let mut state = inherited.fold(Inherited::default(), Inherited::and);
            if !state.is_void {
                let with = |node: usize, method: Method| {
                    let mut next = retry.as_ref().unwrap_or(attempts).clone();
                    next.insert(node, Attempt { method, suspects: self.suspects(node, attempts, status) });
                    next
                };
                let (can_retry, is_swamped) = (&|method| can_run(&with(*node, method)), state.is_swamped);
                let mut review =
                    Review { status, force, can_retry, remarks: &mut remarks, is_swamped, without_refused: None };
                let mut rulings = checks.iter().map(|check| check.judge(&mut review));
                let objection = rulings.find(|ruling| !matches!(ruling, Ok(Ruling::Accept)));

                state.is_void = objection.is_some();
                state.is_swamped = review.is_swamped;
                state.without_refused = state.without_refused.or(review.without_refused.map(|method| (*node, method)));
                retry = match objection {
                    None | Some(Ok(Ruling::Accept)) => retry,
                    Some(Ok(Ruling::Retry(method))) => {
                        // If this cannot run, the verdict on an earlier node still comes first.
                        let next = with(*node, method);
                        if retry.is_some() && !can_run(&next) { retry } else { Some(next) }
                    }
                    Some(Err(error)) => {
                        let is_overflow = matches!(error, Error::Overflow(_) | Error::DeterminantRange(_));
                        let forced = state.without_refused.filter(|_| is_overflow);
                        let excuse = forced.map(|(node, method)| with(node, method)).filter(|next| can_run(next));
                        // An earlier node that runs again may have an error of its own, which would come first.
                        Some(excuse.or(retry).ok_or(error)?)
                    }
                };
            }
            passed_on.push(state);
        }
        remarks.warnings.sort_by_key(|warning| *warning == Warning::InvalidOperation);
        Ok(retry.map_or(Judgement::Accepted(remarks), Judgement::Retry))
    }

    fn position(&self, node: usize) -> usize {
        self.0.partition_point(|checks| checks.node < node)
    }

    /// The members that a node's next attempt is for, if they are so few that it pays to take them out of their batch.
    fn suspects(&self, node: usize, attempts: &Attempts, status: &[u32]) -> Vec<u64> {
        match attempts.get(&node) {
            Some(earlier) if earlier.method == Method::Exact => earlier.suspects.clone(),
            Some(_) => Vec::new(),
            None => {
                let (mut all, mut most) = (BTreeSet::new(), 0);
                for check in &self.0[self.position(node)].checks {
                    let Suspects { members, batch } = check.suspects(status);
                    most = most.max(Suspects::MOST.min(batch / 16));
                    all.extend(members);
                }
                if all.len() as u64 <= most { all.into_iter().collect() } else { Vec::new() }
            }
        }
    }
}
