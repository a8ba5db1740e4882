//! Puts each node's checks to the status of a run, and gathers the methods that they ask for.
//!
//! A node that asks for another method has no result yet, and nor has any node that depends on it, so their checks are
//! passed over. All other nodes are still judged, and the next run takes all the methods that were asked for.
//!
//! In a loop, what goes wrong in one round spoils the later ones. So it is judged as it stood after the first round in
//! which anything did.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::members::Members;
use crate::kernels::History;
use crate::record::{Attempt, ByMember, Check, Method, Remarks, Review, Ruling, Suspects};
use crate::{Error, Place, Result, Warning};

/// The nodes that are not to be done by their first methods.
pub(crate) type Attempts = BTreeMap<usize, Attempt>;

pub(super) struct NodeChecks {
    pub node: usize,
    /// The line of a script that it comes from.
    pub line: Option<usize>,
    /// The stored nodes whose results it reads.
    pub reads: Vec<usize>,
    pub checks: Vec<Box<dyn Check>>,
    pub operation: &'static str,
    /// Those of which a second run can tell which ones fail.
    pub members: Option<Members>,
    /// Of a loop that is replayed.
    pub body: Option<Body>,
}

pub(super) struct Body {
    pub history: History,
    pub nodes: Vec<NodeChecks>,
}

/// The checks of each stored node, in the order of the nodes.
#[derive(Clone)]
pub(crate) struct Checks {
    nodes: Arc<[NodeChecks]>,
    /// Whether a member that overflows becomes NaN.
    spares: bool,
}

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
    pub(super) fn new(nodes: Vec<NodeChecks>, spares: bool) -> Self {
        Self { nodes: nodes.into(), spares }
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
        let mut judge = Judge {
            force,
            spares: self.spares,
            attempts,
            can_run,
            found: Found::default(),
            passed_on: HashMap::new(),
            rounds: Vec::new(),
        };
        judge.scope(&self.nodes, status)?;
        let Found { mut remarks, retry } = judge.found;
        if let Some(position) = remarks.warnings.iter().position(|warning| *warning == Warning::InvalidOperation) {
            remarks.warnings[position..].rotate_left(1);
            remarks.warning_lines[position..].rotate_left(1);
        }
        Ok(retry.map_or(Judgement::Accepted(remarks), Judgement::Retry))
    }
}

#[derive(Clone, Default)]
struct Found {
    remarks: Remarks,
    retry: Option<Attempts>,
}

struct Judge<'a> {
    force: bool,
    spares: bool,
    attempts: &'a Attempts,
    can_run: &'a dyn Fn(&Attempts) -> bool,
    found: Found,
    passed_on: HashMap<usize, Inherited>,
    /// For each loop around the node in hand, the round that is being judged; none for all rounds together.
    rounds: Vec<Option<u32>>,
}

impl Judge<'_> {
    /// Returns all that the nodes pass on.
    fn scope(&mut self, nodes: &[NodeChecks], status: &[u32]) -> Result<Inherited> {
        let mut all = Inherited::default();
        for node in nodes {
            let inherited = node.reads.iter().filter_map(|read| self.passed_on.get(read).copied());
            let mut state = inherited.fold(Inherited::default(), Inherited::and);
            if let (Some(body), false) = (&node.body, state.is_void) {
                state = state.and(self.body(body, status)?);
            }
            if !state.is_void {
                state = self.node(node, state, status)?;
            }
            self.passed_on.insert(node.node, state);
            all = all.and(state);
        }
        Ok(all)
    }

    fn round(&mut self, body: &Body, status: &[u32], round: Option<u32>) -> Result<Inherited> {
        self.rounds.push(round);
        let outcome = self.scope(&body.nodes, status);
        self.rounds.pop();
        outcome
    }

    fn body(&mut self, body: &Body, status: &[u32]) -> Result<Inherited> {
        let is_objected = |outcome: &Result<Inherited>| !matches!(outcome, Ok(Inherited { is_void: false, .. }));
        let before = self.found.clone();
        let outcome = self.round(body, status, None);
        let (mut last, earlier) = (std::mem::take(&mut self.found), before.remarks.overridden.len());
        let mut undated: Vec<&mut Place> = last.remarks.overridden[earlier..]
            .iter_mut()
            .filter_map(|singular| singular.place.as_deref_mut())
            .collect();
        for round in body.history.eventful_rounds(status) {
            if !is_objected(&outcome) && undated.is_empty() {
                break;
            }
            self.found = before.clone();
            let then = self.round(body, &body.history.rewound(status, round), Some(round));
            if is_objected(&outcome) && is_objected(&then) {
                return then;
            }
            for dated in
                self.found.remarks.overridden[earlier..].iter().filter_map(|singular| singular.place.as_deref())
            {
                let same =
                    undated.iter().position(|place| (place.line, place.operation) == (dated.line, dated.operation));
                same.into_iter().for_each(|position| *undated.remove(position) = dated.clone());
            }
        }
        self.found = last;
        outcome
    }

    fn node(&mut self, checks: &NodeChecks, mut state: Inherited, status: &[u32]) -> Result<Inherited> {
        let (Found { remarks, retry }, attempts, can_run) = (&mut self.found, self.attempts, self.can_run);
        let earlier_refusals = remarks.overridden.len();
        let with = |node: usize, method: Method| {
            // In a loop, any member may need the method in a later round.
            let is_own = node == checks.node && self.rounds.is_empty();
            let mut next = retry.as_ref().unwrap_or(attempts).clone();
            let attempt = next.entry(node).or_default();
            (attempt.method, attempt.suspects) =
                (method, if is_own { checks.suspects(attempts, status) } else { Vec::new() });
            next
        };
        let (can_retry, is_swamped) = (&|method| can_run(&with(checks.node, method)), state.is_swamped);
        let mut review =
            Review { status, force: self.force, can_retry, remarks, is_swamped, without_refused: None, failed: None };
        let mut rulings = checks.checks.iter().map(|check| check.judge(&mut review));
        let objection = rulings.find(|ruling| !matches!(ruling, Ok(Ruling::Accept)));

        let place = || {
            let (line, operation) = (checks.line, checks.operation);
            (line.is_some() || !self.rounds.is_empty()).then(|| Place {
                line,
                rounds: self.rounds.iter().flatten().copied().collect(),
                operation,
            })
        };
        review.remarks.overridden[earlier_refusals..]
            .iter_mut()
            .for_each(|singular| singular.place = place().map(Box::new));
        review.remarks.warning_lines.resize(review.remarks.warnings.len(), checks.line);
        state.is_void = objection.is_some();
        state.is_swamped = review.is_swamped;
        state.without_refused = state.without_refused.or(review.without_refused.map(|method| (checks.node, method)));
        let next = match objection {
            None | Some(Ok(Ruling::Accept)) => None,
            // If this cannot run, the verdict on an earlier node still comes first.
            Some(Ok(Ruling::Retry(method))) => {
                Some(with(checks.node, method)).filter(|next| retry.is_none() || can_run(next))
            }
            Some(Err(error)) => {
                let is_overflow = matches!(error, Error::Overflow(_) | Error::DeterminantRange(_));
                let forced = state.without_refused.filter(|_| is_overflow);
                let by_member = || {
                    let by_member = Some(match (checks.members?, &error) {
                        (_, Error::Overflow(_)) if self.spares => ByMember::Sparing,
                        (_, Error::Overflow(_)) | (Members::Entries, _) => ByMember::Naming,
                        (Members::Matrices, Error::NoSolution(_)) if self.force => ByMember::Sparing,
                        (Members::Matrices, _) => return None,
                    });
                    let mut next = retry.as_ref().unwrap_or(attempts).clone();
                    let earlier = next.insert(checks.node, Attempt { by_member, ..Attempt::default() });
                    earlier.is_none_or(|earlier| earlier.by_member.is_none()).then_some(next)
                };
                let excuse = forced.map(|(node, method)| with(node, method)).filter(|next| can_run(next));
                let excuse = excuse.or_else(|| by_member().filter(|next| can_run(next)));
                // An earlier node that runs again may have an error of its own, which would come first.
                if excuse.is_none() && retry.is_none() {
                    return Err(error.of_members(review.failed).at(place()));
                }
                excuse
            }
        };
        *retry = next.or(retry.take());
        Ok(state)
    }
}

impl NodeChecks {
    /// The members that the node's next attempt is for, if they are so few that it pays to take them out of their batch.
    fn suspects(&self, attempts: &Attempts, status: &[u32]) -> Vec<u64> {
        match attempts.get(&self.node) {
            Some(earlier) if earlier.method == Method::Exact => earlier.suspects.clone(),
            Some(_) => Vec::new(),
            None => {
                let (mut all, mut most) = (BTreeSet::new(), 0);
                for check in &self.checks {
                    let Suspects { members, batch } = check.suspects(status);
                    most = most.max(Suspects::MOST.min(batch / 16));
                    all.extend(members);
                }
                if all.len() as u64 <= most { all.into_iter().collect() } else { Vec::new() }
            }
        }
    }
}
