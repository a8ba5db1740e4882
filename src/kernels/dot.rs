//! `dot.wgsl`: products that are too thin or too small for a tile.

use std::collections::BTreeSet;

use super::product::DEPTH;
use super::product::Params;
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Piece, Recorder};

const THREADS: u64 = 256;

pub(super) fn record(recorder: &mut Recorder, dtype: DType, piece: &Piece, params: Params) -> Result<()> {
    let wide = piece.operands[..2].iter().all(|operand| operand.is_wide(DEPTH, params.depth));
    let entries = piece.volume() / u64::from(params.depth);
    // Threads share a sum where that makes the larger operand's loads coalesced, or where sums are few.
    let larger_step = if params.rows >= params.cols { params.a_step } else { params.b_step };
    let fill = u64::from(recorder.target.knobs.product.tiles_to_fill_device) * THREADS;
    let crowded = entries >= fill;
    let lanes: u64 = match params.depth {
        _ if crowded && (larger_step != 1 || recorder.target.adapter.software) => 1,
        ..32 => 1,
        32..256 => 4,
        256..4096 if entries * 32 <= fill => 64,
        256..4096 => 16,
        _ => 256,
    };
    let launch = Launch::new("dot", dtype).depth(params.depth.into()).define("lanes", lanes).define("wide", wide);
    let launch = launch.define("across", larger_step != 1 && lanes > 1 && entries >= THREADS / lanes);
    recorder.dispatch(launch.bind(&piece.operands, 1), &params, entries.div_ceil(THREADS / lanes), piece.work)?;
    recorder.offer_epilogue(piece, BTreeSet::new(), dtype);
    Ok(())
}
