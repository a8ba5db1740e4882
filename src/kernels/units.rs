//! `unit_pack.wgsl` and `unit_gemm.wgsl`: products on the matrix units.

use super::launch::{Launch, TRAFFIC};
use super::pieces::{Bound, Piece, Space};
use super::product::{COL, COL_RUN, DEPTH, Params, ROW_RUN};
use super::{Recorder, Tensor, params, peak};
use crate::Result;
use crate::ring::Arith;
use crate::settings::Units;

params!(Pack { lines, depth, x, x_line, x_step, multiples });

/// The balanced base-256 digits of a residue; 1 for floats.
fn limbs(arith: Arith) -> u32 {
    if let Arith::Mod(ring) = arith { (ring.modulus() - 1).ilog2() / 8 + 1 } else { 1 }
}

/// The planes of each multiple of an entry, and the multiples of the left operand.
fn planes(arith: Arith) -> (u32, u32) {
    if arith.is_float() { (2, 1) } else { (limbs(arith), limbs(arith)) }
}

/// The depth of one pass, if this product should run on the matrix units.
pub(super) fn max_depth(recorder: &Recorder, arith: Arith, rows: u64, cols: u64, depth: u64) -> Option<u64> {
    let target = recorder.target;
    let units = target.adapter.units.filter(|_| recorder.gate == 0)?;
    let [least, down, across] = target.knobs.units;
    let most = match arith {
        Arith::F32 if recorder.fast => 4096,
        // Wrapping words are faster than three or four limbs.
        Arith::Mod(ring) if ring.modulus().is_power_of_two() && limbs(arith) > 2 => return None,
        // Digits are at most 2^7, so limbs·depth·2^14 must not pass 2^24.
        Arith::Mod(_) => 1024 / u64::from(limbs(arith).next_power_of_two()),
        _ => return None,
    };
    let order = u64::from(units.order);
    let (planes, multiples) = planes(arith);
    let packed =
        (rows * u64::from(multiples)).max(cols).next_multiple_of(4 * order) * depth.min(most).next_multiple_of(order);
    let fits = packed * u64::from(planes) * 2 <= target.adapter.max_binding.min(target.adapter.max_memory / 8)
        && down * across * units.lanes <= target.adapter.workgroup_threads
        && down * across * units.order * (units.order + 8) * 16 <= target.adapter.workgroup_memory;
    let pays = rows.min(cols) >= 4 * order && depth >= 2 * order && (rows * cols).saturating_mul(depth) >= 1 << least;
    (fits && pays).then_some(most)
}

/// One matrix of a product. `operands` are its factors and its result over the whole index space.
pub(super) fn record(recorder: &mut Recorder, operands: &[Tensor; 3], piece: &Piece, params: Params) -> Result<()> {
    let arith = operands[2].arith;
    let Some(units) = recorder.target.adapter.units else { return Ok(()) };
    let lines_of = |operand: &Tensor, runs: usize| {
        let start = piece.start.iter().zip(&operand.strides).map(|(index, stride)| index * stride).sum::<u64>();
        let line_stride = operand.strides[if piece.extent[runs + 1] > 1 { runs + 1 } else { runs }];
        let shape = [1, u64::from(piece.extent[runs] * piece.extent[runs + 1]), params.depth.into()];
        Tensor { offset: operand.offset + start, ..operand.view(&shape, &[0, line_stride, operand.strides[DEPTH]]) }
    };
    let (a, a_levels) = pack(recorder, units, &lines_of(&operands[0], ROW_RUN), planes(arith).1)?;
    let (b, b_levels) = pack(recorder, units, &lines_of(&operands[1], COL_RUN), 1)?;

    let [_, down, across] = recorder.target.knobs.units;
    let (block_rows, block_cols) = (4 / limbs(arith), 4);
    let result = &piece.operands[2];
    let bound: Vec<Bound> =
        [Some(a), Some(b), a_levels, b_levels, Some(result.clone())].into_iter().flatten().collect();
    let launch = Launch::new("unit_gemm", arith)
        .define("unit", units.order)
        .define("lanes", units.lanes)
        .define("limbs", limbs(arith))
        .define("block_rows", block_rows)
        .define("block_cols", block_cols)
        .define("teams_down", down)
        .define("teams_across", across)
        .define("wide_store", result.is_wide(COL, piece.extent[COL]))
        .bind(&bound, 1);
    let tiles_down = params.rows.div_ceil(down * block_rows * units.order);
    let tiles_across = params.cols.div_ceil(across * block_cols * units.order);
    recorder.dispatch(launch, &params, u64::from(tiles_down) * u64::from(tiles_across), piece.work)
}

/// Packs a [1, lines, depth] operand that fits a binding. For floats it also gives each line's level.
fn pack(recorder: &mut Recorder, units: Units, operand: &Tensor, multiples: u32) -> Result<(Bound, Option<Bound>)> {
    let (_, lines, depth) = operand.matrices();
    let (order, planes) = (u64::from(units.order), planes(operand.arith).0);
    let blocks = lines.div_ceil(order) * depth.div_ceil(order);
    let packed = recorder.alloc(Arith::WORDS, &[blocks * order * order * u64::from(planes * multiples) / 2])?;
    let levels = operand.arith.is_float().then(|| recorder.zeros(Arith::WORDS, &[1, lines])).transpose()?;
    if let Some(levels) = &levels {
        peak(recorder, operand, &[], levels)?;
    }

    let tensors: Vec<&Tensor> = [Some(operand), levels.as_ref(), Some(&packed)].into_iter().flatten().collect();
    let bound = Space::new(&[], &tensors, 0).pieces(recorder)?.swap_remove(0).operands;
    let [x_line, x_step] = [1, 2].map(|axis| operand.strides[axis] as u32);
    let params = Pack { lines: lines as u32, depth: depth as u32, x: bound[0].offset, x_line, x_step, multiples };
    let launch = Launch::new("unit_pack", operand.arith).define("unit", units.order).define("planes", planes);
    recorder.dispatch(launch.bind(&bound, 1), &params, blocks, lines * depth * TRAFFIC)?;
    Ok((bound[bound.len() - 1].clone(), levels.map(|_| bound[1].clone())))
}
