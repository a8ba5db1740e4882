//! Lets a function that is composed of others try a quick way to its result first, as an operation tries its first method.
//!
//! The graph has both ways, and a lowering keeps one of them. A run in which the quick way doubts a member is followed by one
//! that takes the sure way.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

use super::judge::Attempts;
use super::operation::{Lowering, NonFinite, Operation};
use super::{Graph, Node, Op, Value};
use crate::Result;
use crate::algorithms::estimate::retry_if_set;
use crate::algorithms::forced::Role;
use crate::kernels::max_abs;
use crate::record::{Method, Recorder, Tensor};
use crate::settings::Target;

/// With fewer multiply-adds a quick way saves less than the second run may cost.
const LEAST_WORK: u64 = 1 << 22;

impl Graph {
    /// Whether a batch of matrices of this order deserves a quick way. In a loop, a second run would repeat every round.
    pub(crate) fn repays_shortcut(&self, batch: &[u64], order: u64) -> bool {
        self.loop_depth() == 0
            && batch.iter().chain(&[order; 3]).fold(1u64, |work, &by| work.saturating_mul(by)) >= LEAST_WORK
    }

    /// `quick` if all the `doubts`, which are floats, are zero, and otherwise `sure`. Both have one type and shape.
    pub(crate) fn shortcut(&mut self, doubts: Value, quick: Value, sure: Value) -> Result<Value> {
        if self.dtype(sure)?.is_complex() {
            let (quick, sure) = (self.parts(quick)?, self.parts(sure)?);
            let parts = [self.shortcut(doubts, quick[0], sure[0])?, self.shortcut(doubts, quick[1], sure[1])?];
            return self.complex(parts);
        }
        self.add_node(Op::Array(Arc::new(Shortcut)), &[sure, quick, doubts], self.array_type(sure)?)
    }

    /// A copy for a lowering, in which each shortcut reads only the way that it takes; none if there is no shortcut. Force must
    /// spoil members, which only the sure way does.
    pub(super) fn with_chosen_ways(&self, target: &Target, attempts: &Attempts) -> Option<Self> {
        let is_shortcut =
            |node: &Node| matches!(&node.op, Op::Array(operation) if (operation.as_ref() as &dyn Any).is::<Shortcut>());
        let mut nodes = self.nodes.iter().any(is_shortcut).then(|| self.nodes.clone())?;
        for (index, node) in nodes.iter_mut().enumerate().filter(|(_, node)| is_shortcut(node)) {
            let is_quick = target.can_run_again() && !target.options.force && !attempts.contains_key(&index);
            node.operands.drain(if is_quick { 0..1 } else { 1..3 });
        }
        Some(Self {
            nodes,
            // Nothing is added to the copy.
            known: HashMap::new(),
            calls: Vec::new(),
            placeholders: self.placeholders.clone(),
            labels: self.labels.clone(),
            results_only: self.results_only.clone(),
            kept_indices: self.kept_indices.clone(),
            computed_indices: self.computed_indices.clone(),
            index_bounds: self.index_bounds.clone(),
            index_ranges: self.index_ranges.clone(),
            lines: self.lines.clone(),
            scopes: self.scopes.clone(),
            loops: self.loops.clone(),
            ..*self
        })
    }
}

/// It hands on its first operand. When it is lowered, a second one is the doubts.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Shortcut;

impl Operation for Shortcut {
    fn name(&self) -> &'static str {
        "chosen method"
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn non_finite(&self) -> NonFinite {
        NonFinite::Passed
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        if let Some(doubts) = node.operands.get(1) {
            let (doubts, word) = (recorder.dense(doubts)?, recorder.status(1)?);
            max_abs(recorder, &doubts.reshape(&[1, 1, doubts.len()]), &[], &recorder.status_tensor(word))?;
            retry_if_set(recorder, word, Method::Careful);
        }
        Ok(vec![node.operands[0].clone()])
    }
}
