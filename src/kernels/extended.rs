//! Matrices of the extended numbers of `common/extended.wgsl`, with `extended_product.wgsl` and `extended_steps.wgsl`.

use std::ops::Range;

use crate::Result;
use crate::dtype::DType;
use crate::program::ALIGNMENT;
use crate::record::{Bound, Launch, Recorder, Space, Tensor, params, weight};

/// The cost of a multiply-add, in those of the float underneath.
pub(crate) const EXTENDED_WEIGHT: u64 = 32;

/// The most iterations of a thread's loops in one dispatch.
const ITERATIONS: u64 = 24_000;

params!(Product {
    extent: [u32; 4],
    a_strides: [u32; 4],
    b_strides: [u32; 4],
    c_strides: [u32; 4],
    a,
    b,
    c,
    accumulates
});
params!(Steps { m_strides: [u32; 4], state_strides: [u32; 4], m, m_col, before, after, cols, steps, order });

/// A batch of matrices of extended numbers. The tensor is [batch, rows, cols, 4], and a batch of 1 broadcasts.
#[derive(Clone, Debug)]
pub(crate) struct Extended(pub Tensor);

impl Extended {
    /// Matrices over the float type `base`, with undefined contents.
    pub fn alloc(recorder: &mut Recorder, base: DType, [batch, rows, cols]: [u64; 3]) -> Result<Self> {
        recorder.alloc(base, &[batch, rows, cols, 4]).map(Self)
    }

    /// The batch, rows and columns.
    pub fn shape(&self) -> [u64; 3] {
        [0, 1, 2].map(|axis| self.0.shape[axis])
    }

    pub fn base(&self) -> DType {
        self.0.dtype
    }

    pub fn transposed(&self) -> Self {
        Self(self.0.swap(1, 2))
    }

    pub fn columns(&self, range: Range<u64>) -> Self {
        Self(self.0.slice(2, range))
    }

    /// How many numbers over `base` one binding is sure to hold.
    pub fn in_binding(recorder: &Recorder, base: DType) -> u64 {
        (recorder.target.adapter.max_binding - ALIGNMENT) / (4 * base.bytes())
    }

    /// How many numbers over `base` to keep at a time, where the work can be done in parts.
    pub fn in_part(recorder: &Recorder, base: DType) -> u64 {
        (recorder.target.adapter.max_memory / 32 / (4 * base.bytes())).min(1 << 22)
    }

    fn over(&self, batch: u64) -> Tensor {
        self.0.broadcast(&[&[batch], &self.0.shape[1..]].concat())
    }
}

/// The strides of an operand of a space with four axes.
pub(super) fn four_strides(bound: &Bound) -> [u32; 4] {
    [0, 1, 2, 3].map(|axis| bound.strides[axis])
}

/// C = A·B, or with `accumulate` C += A·B. The depth is not 0.
pub(crate) fn extended_product(
    recorder: &mut Recorder,
    a: &Extended,
    b: &Extended,
    c: &Extended,
    accumulate: bool,
) -> Result<()> {
    let ([batch, rows, cols], depth) = (c.shape(), a.shape()[2]);
    let tensors = [a.over(batch).repeat(2, cols), b.over(batch).swap(1, 2).repeat(1, rows), c.0.repeat(3, depth)];
    let space = Space::new(&[batch, rows, cols, depth], &tensors.each_ref(), EXTENDED_WEIGHT * weight(c.base()));
    for piece in space.at_most(3, ITERATIONS).pieces(recorder.target)? {
        let [a_strides, b_strides, c_strides] = [0, 1, 2].map(|index| four_strides(&piece.operands[index]));
        let [a, b, result] = [0, 1, 2].map(|index| piece.operands[index].offset);
        let extent = [0, 1, 2, 3].map(|axis| piece.extent[axis]);
        let accumulates = (accumulate || piece.start[3] > 0).into();
        let params = Product { extent, a_strides, b_strides, c_strides, a, b, c: result, accumulates };
        let launch = Launch::new("extended_product", c.base()).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, (piece.volume() / u64::from(extent[3])).div_ceil(64), piece.work)?;
    }
    Ok(())
}

/// Whether one workgroup can step with `m`, so that a dispatch takes many steps.
pub(crate) fn steps_in_workgroup(recorder: &Recorder, m: &Extended) -> bool {
    let order = m.shape()[1];
    order <= 256 && order * order <= Extended::in_binding(recorder, m.base())
}

/// Sets each state of `states`, [batch, order, count, cols, 4], but the first to M times the one before it. With a
/// stride of 0 along `count`, only the last is kept. [`steps_in_workgroup`] must allow it, and one matrix's states
/// must fit a binding.
pub(crate) fn extended_steps(recorder: &mut Recorder, m: &Extended, states: &Tensor) -> Result<()> {
    let [batch, order, count, cols] = [0, 1, 2, 3].map(|axis| states.shape[axis]);
    let states = states.swap(1, 3);
    let tensors =
        [m.over(batch).repeat(1, cols).repeat(2, count - 1), states.slice(2, 0..count - 1), states.slice(2, 1..count)];
    let work = order * order * EXTENDED_WEIGHT * weight(m.base());
    let space = Space::new(&[batch, cols, count - 1], &tensors.each_ref(), work).at_most(2, ITERATIONS / (order + 2));
    for piece in space.pieces(recorder.target)? {
        let [matrix, before, after] = [0, 1, 2].map(|index| &piece.operands[index]);
        let with_rows = |bound: &Bound, row: u64| [bound.strides[0], bound.strides[1], bound.strides[2], row as u32];
        let params = Steps {
            m_strides: with_rows(matrix, m.0.strides[1]),
            state_strides: with_rows(after, states.strides[3]),
            m: matrix.offset,
            m_col: m.0.strides[2] as u32,
            before: before.offset,
            after: after.offset,
            cols: piece.extent[1],
            steps: piece.extent[2],
            order: order as u32,
        };
        let launch = Launch::new("extended_steps", m.base()).define("threads", order.next_power_of_two().max(8));
        let groups = u64::from(piece.extent[0]) * u64::from(piece.extent[1]);
        recorder.dispatch(launch.bind(&piece.operands, 1), &params, groups, piece.work)?;
    }
    Ok(())
}
