//! What the end of a loop's round needs to know of a step, in order to do its work in place of a dispatch.

use std::collections::BTreeSet;

use super::formula::{Formula, Term};
use crate::dtype::DType;
use crate::program::Define;

/// A formula over few entries, which are stored or reduced to one.
pub(crate) struct SmallStep {
    /// The number type that it needs, unless it has only truth values and indices.
    pub ring: Option<DType>,
    pub libraries: BTreeSet<&'static str>,
    pub entries: u32,
    /// The operands, and then the result.
    pub vectors: Vec<Vector>,
    /// The rest of what `next_round.wgsl` reads of it.
    pub fields: Vec<(&'static str, Define)>,
}

/// Entries in one of a step's windows.
#[derive(Clone, Copy)]
pub(crate) struct Vector {
    /// The window's position, since its buffer may still be redirected.
    pub window: usize,
    pub dtype: DType,
    pub offset: u32,
    pub stride: u32,
}

impl SmallStep {
    /// One workgroup takes less time over so many entries than a dispatch costs.
    const MOST_ENTRIES: u64 = 4096;

    /// There is none if the entries are too many or not consecutive, or of two number types.
    pub fn new(formula: &Formula, value: Term, entries: u64, vectors: Vec<Vector>) -> Option<Self> {
        let suits = |vector: &Vector| vector.stride <= 1 && (vector.dtype == formula.ring || !vector.dtype.is_number());
        (entries <= Self::MOST_ENTRIES && vectors.iter().all(suits)).then(|| Self {
            ring: formula.has_numbers().then_some(formula.ring),
            libraries: formula.libraries(),
            entries: entries as u32,
            vectors,
            fields: vec![("formula", formula.closed_body(value).into()), ("term", value.dtype.wgsl().into())],
        })
    }

    pub fn with(mut self, fields: impl IntoIterator<Item = (&'static str, Define)>) -> Self {
        self.fields.extend(fields);
        self
    }
}
