//! Cuts a kernel's index space into dispatches, so that each operand's part fits one binding and no
//! dispatch runs too long. Every kernel reaches large arrays this way.

use super::small_step::Vector;
use super::tensor::Tensor;
use crate::dtype::DType;
use crate::error::Bytes;
use crate::program::{ALIGNMENT, MAX_STEPS, Window, too_many_steps};
use crate::settings::Target;
use crate::{Error, Result};

/// A box of indices to cover. An operand's first axes are the box's, with stride 0 where it does not
/// depend on one; its further axes are never cut.
pub(crate) struct Space<'a> {
    extent: Vec<u64>,
    operands: Vec<&'a Tensor>,
    most: Vec<u64>,
    inner: Vec<bool>,
    work: u64,
}

/// The part of a [`Space`] for one dispatch.
pub(crate) struct Piece {
    pub start: Vec<u64>,
    pub extent: Vec<u32>,
    pub operands: Vec<Bound>,
    pub work: u64,
}

/// An operand within a piece.
#[derive(Clone)]
pub(crate) struct Bound {
    pub window: Window,
    /// Of the piece's first element in the window.
    pub offset: u32,
    /// Along the box's axes; 0 where the piece has extent 1.
    pub strides: Vec<u32>,
}

impl Bound {
    /// Whether the operand is contiguous along `axis`, in aligned groups of four.
    pub fn is_wide(&self, axis: usize, extent: u32) -> bool {
        let aligned =
            |(other, stride): (usize, &u32)| if other == axis { *stride == 1 } else { stride.is_multiple_of(4) };
        extent.is_multiple_of(4) && self.offset.is_multiple_of(4) && self.strides.iter().enumerate().all(aligned)
    }
}

impl Piece {
    pub fn volume(&self) -> u64 {
        self.extent.iter().map(|&extent| u64::from(extent)).product()
    }

    /// The operands, which have these types, if the piece has at most one axis.
    pub fn vectors(&self, dtypes: impl Iterator<Item = DType>) -> Option<Vec<Vector>> {
        let vector = |(window, (bound, dtype)): (usize, (&Bound, DType))| Vector {
            window,
            dtype,
            offset: bound.offset,
            stride: bound.strides.iter().sum(),
        };
        let axes = self.extent.iter().filter(|&&extent| extent > 1).count();
        (axes <= 1).then(|| self.operands.iter().zip(dtypes).enumerate().map(vector).collect())
    }

    /// The number of entries of the last operand, if they are the first ones of its window.
    pub fn leading_entries_of_last(&self) -> Option<u64> {
        let Bound { offset, strides, .. } = self.operands.last()?;
        let axes = self.extent.iter().zip(strides).filter(|(_, stride)| **stride > 0);
        let (entries, last) = axes.fold((1, 0), |(entries, last), (&extent, &stride)| {
            (entries * u64::from(extent), last + u64::from(extent - 1) * u64::from(stride))
        });
        (*offset == 0 && last + 1 == entries).then_some(entries)
    }
}

impl<'a> Space<'a> {
    /// `work` is the cost of one index, in f32 multiply-adds.
    pub fn new(extent: &[u64], operands: &[&'a Tensor], work: u64) -> Self {
        let rank = extent.len();
        Self {
            extent: extent.to_vec(),
            operands: operands.to_vec(),
            most: vec![1 << 30; rank],
            inner: vec![false; rank],
            work,
        }
    }

    /// Bounds a piece's extent along an axis.
    pub fn at_most(mut self, axis: usize, extent: u64) -> Self {
        self.most[axis] = extent;
        self
    }

    /// Lets an axis be cut only where the one before it has extent 1, so that the two stay one run.
    pub fn nested(mut self, axis: usize) -> Self {
        self.inner[axis] = true;
        self
    }

    /// The pieces. Those that differ only along one axis come in its order.
    pub fn pieces(&self, target: &Target) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        let mut pending = vec![(vec![0; self.extent.len()], self.extent.clone())];
        pending.retain(|(_, extent)| !extent.contains(&0));
        while let Some((start, mut extent)) = pending.pop() {
            match self.cut(target, &start, &extent)? {
                Some((axis, count)) => {
                    let mut rest = (start.clone(), extent.clone());
                    rest.0[axis] += count;
                    rest.1[axis] -= count;
                    extent[axis] = count;
                    pending.extend([rest, (start, extent)]);
                }
                None if pieces.len() == MAX_STEPS => return Err(too_many_steps()),
                None => pieces.push(Piece {
                    operands: self.operands.iter().map(|operand| bind(operand, &start, &extent)).collect(),
                    work: extent.iter().product::<u64>() * self.work,
                    extent: extent.iter().map(|&extent| extent as u32).collect(),
                    start,
                }),
            }
        }
        Ok(pieces)
    }

    /// The axis along which this box must be cut, and the extent of the first part.
    fn cut(&self, target: &Target, start: &[u64], extent: &[u64]) -> Result<Option<(usize, u64)>> {
        let axes = || (0..extent.len()).filter(|&axis| extent[axis] > 1);
        let keep = |axis: usize, count: u64| match count {
            _ if self.inner[axis] && extent[axis - 1] > 1 => Some((axis - 1, extent[axis - 1] / 2)),
            // Round parts keep tiles full and vec4s aligned.
            256.. => Some((axis, count & !127)),
            8.. => Some((axis, count & !3)),
            _ => Some((axis, count.max(1))),
        };
        if let Some(axis) = axes().find(|&axis| extent[axis] > self.most[axis]) {
            let is_round = self.most[axis].is_multiple_of(32) && !self.inner[axis];
            return Ok(if is_round { Some((axis, self.most[axis])) } else { keep(axis, self.most[axis]) });
        }
        let max_binding = target.adapter.max_binding;
        for operand in &self.operands {
            let (first, span) = reach(operand, start, extent);
            let within = first % operand.segment;
            let lead = within * operand.dtype.bytes() % ALIGNMENT;
            let room = (operand.segment - within).min((max_binding - lead) / operand.dtype.bytes());
            if span <= room {
                continue;
            }
            let widest = axes().filter(|&axis| operand.strides[axis] > 0).max_by_key(|&axis| operand.strides[axis]);
            let Some(axis) = widest else {
                let (needed, limit) = (Bytes((span * operand.dtype.bytes()).into()), Bytes(max_binding.into()));
                return Err(Error::Limit(format!(
                    "this needs {needed} in one binding, and the adapter's limit is {limit}"
                )));
            };
            let slice = span - (extent[axis] - 1) * operand.strides[axis];
            return Ok(keep(axis, room.saturating_sub(slice) / operand.strides[axis] + 1));
        }
        let work = extent.iter().fold(self.work, |work, &extent| work.saturating_mul(extent));
        let longest = axes().rev().max_by_key(|&axis| extent[axis]);
        Ok(longest.filter(|_| work > target.dispatch_work()).and_then(|axis| keep(axis, extent[axis].div_ceil(2))))
    }
}

/// The first element of an operand within a box, and the distance to one past its last.
fn reach(operand: &Tensor, start: &[u64], extent: &[u64]) -> (u64, u64) {
    let first = operand.offset + start.iter().zip(&operand.strides).map(|(index, stride)| index * stride).sum::<u64>();
    let extents = extent.iter().chain(&operand.shape[extent.len()..]);
    (first, 1 + extents.zip(&operand.strides).map(|(extent, stride)| extent.saturating_sub(1) * stride).sum::<u64>())
}

fn bind(operand: &Tensor, start: &[u64], extent: &[u64]) -> Bound {
    let (first, span) = reach(operand, start, extent);
    let size = operand.dtype.bytes();
    let byte = first % operand.segment * size;
    let lead = byte % ALIGNMENT;
    let buffer = operand.buffers.start + (first / operand.segment) as usize;
    Bound {
        window: Window { buffer, offset: byte - lead, bytes: (lead + span * size).next_multiple_of(ALIGNMENT) },
        offset: (lead / size) as u32,
        strides: extent
            .iter()
            .zip(&operand.strides)
            .map(|(&extent, &stride)| if extent > 1 { stride as u32 } else { 0 })
            .collect(),
    }
}
