//! `jump.wgsl`: evenly spaced powers of a small matrix, times a few vectors.

use super::extended::EXTENDED_WEIGHT;
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Piece, Recorder, Space, Tensor, params, weight};

params!(Sequence { starts, shift, first, count, phase, identity, out, out_batch });
params!(Params { own: Sequence, other: Sequence, own_groups, order, run, m, m_batch, v, v_batch });

/// Evenly spaced powers of `m`, computed in `dtype`.
pub(crate) struct Jump<'a> {
    pub dtype: DType,
    /// Whether to use extended numbers over `dtype`.
    pub extended: bool,
    /// [batch, order, order], dense in each matrix, of order at most 16.
    pub m: &'a Tensor,
}

/// A piece of one sequence, and its bindings.
struct Part {
    sequence: Sequence,
    piece: Piece,
    groups: u64,
}

impl Jump<'_> {
    /// Fills `powers`, [batch, count, order, order], with M, M², ..., and `firsts`, [batch, any, order, starts], with
    /// V, Mᵇ·V, M²ᵇ·V, ..., where b = 2^`shift`. Each takes a chain of products, so they share a dispatch if they can.
    pub fn record(
        &self,
        recorder: &mut Recorder,
        powers: &Tensor,
        v: &Tensor,
        shift: u32,
        firsts: &Tensor,
    ) -> Result<()> {
        let size = v.shape[1].max(v.shape[2]).next_power_of_two().max(4);
        let of_powers =
            self.parts(recorder, v, powers, size, Sequence { first: 1, identity: 1, ..Sequence::default() })?;
        let of_firsts = self.parts(recorder, v, firsts, size, Sequence { shift, ..Sequence::default() })?;
        let pairs: Vec<(&Part, Option<&Part>)> = match (&of_powers[..], &of_firsts[..]) {
            ([powers], [firsts]) => vec![(firsts, Some(powers))],
            _ => of_powers.iter().chain(&of_firsts).map(|part| (part, None)).collect(),
        };
        for (own, other) in pairs {
            let [m, v] = [0, 1].map(|index| &own.piece.operands[index]);
            let params = Params {
                own: own.sequence,
                other: other.unwrap_or(own).sequence,
                own_groups: own.groups as u32,
                order: powers.shape[2] as u32,
                run: run(recorder),
                m: m.offset,
                m_batch: m.strides[0],
                v: v.offset,
                v_batch: v.strides[0],
            };
            let launch = Launch::new("jump", self.dtype)
                .depth(size)
                .define("size", size)
                .define("extended", self.extended)
                .define("source", self.m.dtype.wgsl())
                .define("result", firsts.dtype.wgsl())
                .bind(&own.piece.operands, 1)
                .define("paired", other.is_some());
            let launch = other.into_iter().fold(launch, |launch, other| launch.bind(&other.piece.operands[2..], 1));
            let (groups, work) = other.map_or((0, 0), |other| (other.groups, other.piece.work));
            recorder.dispatch(launch, &params, own.groups + groups, own.piece.work + work)?;
        }
        Ok(())
    }

    fn parts(&self, recorder: &Recorder, v: &Tensor, out: &Tensor, size: u64, whole: Sequence) -> Result<Vec<Part>> {
        let (axes, _, starts) = out.matrices();
        let operands = [self.m, v].map(|operand| operand.repeat(1, axes[1]));
        let work = 64 * size.pow(3) * weight(self.dtype) * if self.extended { EXTENDED_WEIGHT } else { 1 };
        let part = |piece: Piece| {
            let (start, count, run) = (piece.start[1] as u32, piece.extent[1], run(recorder));
            let (out, out_batch) = (piece.operands[2].offset, piece.operands[2].strides[0]);
            let sequence = Sequence {
                starts: starts as u32,
                first: whole.first + start,
                count,
                phase: start % run,
                out,
                out_batch,
                ..whole
            };
            Part {
                sequence,
                groups: u64::from(piece.extent[0]) * u64::from((count + sequence.phase).div_ceil(run)),
                piece,
            }
        };
        Ok(Space::new(axes, &[&operands[0], &operands[1], out], work)
            .pieces(recorder.target)?
            .into_iter()
            .map(part)
            .collect())
    }
}

/// The states of a workgroup. Errors show where two runs meet, and `seams` looks for them at the multiples of a power of two.
fn run(recorder: &Recorder) -> u32 {
    recorder.target.knobs.jump.states_per_workgroup.next_power_of_two()
}
