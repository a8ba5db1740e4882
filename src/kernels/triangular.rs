//! `triangular.wgsl`, `triangular_tiny.wgsl` and `triangular_wide.wgsl`: substitution with small triangular matrices.

use super::teams::{Demand, views};
use super::verdict::Verdict;
use crate::Result;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params, weight};
use crate::settings::Target;

params!(Params {
    teams: [u32; 4],
    t: [u32; 4],
    b: [u32; 4],
    out: [u32; 4],
    batch,
    order,
    cols,
    width,
    is_upper,
    has_unit_diagonal,
    is_conjugated,
    estimate,
    verdict,
    refused,
    first_bit,
});

const MOST_WIDTH: u64 = 32;
/// The most words in a column of B for `triangular_tiny.wgsl`, which unrolls all steps.
const TINY_WORDS: u64 = 16;
/// The columns of B that a workgroup of that kernel or of `triangular_wide.wgsl` owns.
const WIDE: u64 = 64;

/// Triangular matrices, [batch, n, n]. Their other entries are never used.
#[derive(Clone)]
pub(crate) struct Triangle {
    pub matrices: Tensor,
    pub is_upper: bool,
    pub has_unit_diagonal: bool,
    /// Whether they stand for their complex conjugates.
    pub is_conjugated: bool,
    /// It refuses those that have a zero on their diagonal.
    pub verdict: Option<Verdict>,
}

impl Triangle {
    /// What a right-hand side is multiplied by, so that its solution has other rounding errors. Every type holds it.
    pub const MULTIPLE: f64 = 0.723_144_531_25;

    pub fn lower(matrices: Tensor) -> Self {
        Self { matrices, is_upper: false, has_unit_diagonal: false, is_conjugated: false, verdict: None }
    }

    pub fn order(&self) -> u64 {
        self.matrices.shape[1]
    }

    fn demand(&self, width: u64, copies: u64) -> Demand {
        let (order, held) = (self.order(), copies * width);
        let entries = order * (order + 1) / 2 + order * (held | 1);
        let iterations = order * (order + 8) * (held + 1);
        Demand { dtype: self.matrices.dtype, entries, entries_per_thread: 0, sides: [order, held], iterations }
    }

    /// Whether [`substitute`](Self::substitute) takes them.
    pub fn is_small(&self, target: &Target) -> bool {
        self.order() <= target.knobs.factor.triangle.into() && self.demand(4, 2).is_met(target)
    }

    /// The registers for a column of B, if there are enough columns that a thread should own one.
    fn registers(&self, target: &Target, cols: u64) -> Option<u64> {
        let (size, bytes) = (self.order().next_power_of_two().max(8), self.matrices.dtype.bytes());
        let fits =
            size * bytes <= 512 && (size * (size + 12) / 2) * bytes + 64 <= target.adapter.workgroup_memory.into();
        (cols > MOST_WIDTH && fits && self.order() <= target.knobs.registers.max_order.into()).then_some(size)
    }

    /// Solves for `b`, [batch, n, cols], into `out`, which may be `b`. The status word `estimate`, unless it is 0, is raised to
    /// the log magnitude of an estimate of the relative error.
    pub fn substitute(&self, recorder: &mut Recorder, b: &Tensor, out: &Tensor, estimate: u32) -> Result<()> {
        let ([batch, order, cols], copies) = ([0, 1, 2].map(|axis| b.shape[axis]), 1 + u64::from(estimate != 0));
        let mut width = cols.min(MOST_WIDTH / copies);
        while !self.demand(width, copies).is_met(recorder.target) {
            width = width.div_ceil(2);
        }
        let teams = self.demand(width, copies).teams(recorder.target, batch * cols.div_ceil(width));
        let registers = self.registers(recorder.target, cols).filter(|_| estimate == 0);
        let (dtype, most_order) = (b.dtype, recorder.target.knobs.registers.max_order.into());
        // A thread's estimate is relative to its own column, and must be so to the largest.
        let is_tiny = order * dtype.bytes() <= 4 * TINY_WORDS && order <= most_order && (estimate == 0 || cols == 1);
        let tensors = [&self.matrices.repeat(1, cols), &b.transposed(), &out.transposed()];
        let work = order * (4 * order * weight(b.dtype) + TRAFFIC);
        for piece in Space::new(&[batch, cols], &tensors, work).pieces(recorder.target)? {
            let [t, b, out] = views(&piece, &tensors);
            let t = [t[0], t[1], t[3], self.matrices.strides[2] as u32];
            let [b, out] = [b, out].map(|[offset, matrix, col, row]| [offset, matrix, row, col]);
            let (verdict, refused, first_bit) = self.verdict.map_or((0, 0, 0), |verdict| verdict.words(piece.start[0]));
            let (layout, groups) = teams.cover(u64::from(piece.extent[0]) * u64::from(piece.extent[1]).div_ceil(width));
            let params = Params {
                teams: layout,
                t,
                b,
                out,
                batch: piece.extent[0],
                order: order as u32,
                cols: piece.extent[1],
                width: width as u32,
                is_upper: self.is_upper.into(),
                has_unit_diagonal: self.has_unit_diagonal.into(),
                is_conjugated: self.is_conjugated.into(),
                estimate,
                verdict,
                refused,
                first_bit,
            };
            let checked =
                |launch: Launch| launch.define("checked", estimate != 0).define("multiple", Self::MULTIPLE.to_string());
            let (launch, groups) = match registers {
                Some(size) => {
                    let groups = u64::from(piece.extent[0]) * u64::from(piece.extent[1]).div_ceil(WIDE);
                    (Launch::new("triangular_wide", dtype).define("size", size), groups)
                }
                None if is_tiny => {
                    let launch = Launch::new("triangular_tiny", dtype).define("size", order.next_multiple_of(4));
                    (checked(launch), piece.volume().div_ceil(WIDE))
                }
                None => (checked(teams.launch("triangular")), groups),
            };
            recorder.dispatch(launch.bind(&piece.operands, 1), &params, groups, piece.work)?;
        }
        Ok(())
    }
}
