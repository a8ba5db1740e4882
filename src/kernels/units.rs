//! `unit_pack.wgsl` and `unit_gemm.wgsl`: products on the matrix units.

use super::max_abs::max_abs;
use super::product::Params;
use super::product::{COL, COL_RUN, DEPTH, ROW_RUN};
use crate::Result;
use crate::dtype::DType;
use crate::record::{Bound, Launch, Piece, Recorder, Space, TRAFFIC, Tensor, params};
use crate::settings::{MatrixUnits, Target, Units};

params!(Pack { lines, depth, x, x_line, x_step, left, base });

/// A subgroup owns so many accumulators down, and as many across unless the workgroup's memory holds only half of that.
const BLOCKS: u32 = 4;

/// The digits of a residue; 1 for floats.
fn limbs(dtype: DType) -> u32 {
    dtype.modulus().map_or(1, |modulus| (modulus - 1).ilog2() / 8 + 1)
}

/// The least even base in which a residue has so many digits. They are balanced, and so at most half of it in size.
fn base(dtype: DType) -> u32 {
    let is_enough = |&base: &u32| dtype.modulus().is_none_or(|modulus| u128::from(base).pow(limbs(dtype)) >= modulus);
    (2..256).step_by(2).find(is_enough).unwrap_or(256)
}

/// The depths that fill one slice (`common/slices.wgsl`) for each limb.
fn run(dtype: DType, units: Units) -> u64 {
    u64::from(units.order) * if dtype.rounds() { 1 } else { 2 }
}

/// The slices of a packed operand; each has `order`² words.
fn slices(dtype: DType, units: Units, lines: u64, depth: u64, left: bool) -> u64 {
    let limbs = u64::from(limbs(dtype));
    lines.div_ceil(units.order.into()) * depth.div_ceil(run(dtype, units)) * limbs * if left { limbs } else { 1 }
}

/// Whether the adapter has room for a workgroup whose subgroups own so many accumulators across. `unit_gemm.wgsl` declares a slice and
/// two words for each of its lines, a block for each subgroup, and a gate.
fn has_room(target: &Target, units: Units, across: u32) -> bool {
    let (knobs, order) = (target.knobs.units, units.order);
    let (lines, subgroups) = (
        (BLOCKS * knobs.subgroups_down + across * knobs.subgroups_across) * order,
        knobs.subgroups_down * knobs.subgroups_across,
    );
    lines * (4 * order + 24) + subgroups * order * (order + 8) * 4 + 16 <= target.adapter.workgroup_memory
        && subgroups * units.lanes <= target.adapter.workgroup_threads
}

fn blocks_across(target: &Target, units: Units) -> u32 {
    if has_room(target, units, BLOCKS) { BLOCKS } else { BLOCKS / 2 }
}

/// The matrix units and the depth of one pass, if this product should run on them.
pub(super) fn suitable(recorder: &Recorder, dtype: DType, rows: u64, cols: u64, depth: u64) -> Option<(Units, u64)> {
    let target = recorder.target;
    let units = target.adapter.units?;
    let most = match dtype {
        DType::F32 if recorder.fast => 4096,
        // Wrapping words are faster than three or four limbs.
        DType::Mod(ring) if ring.modulus().is_power_of_two() && limbs(dtype) > 2 => return None,
        // No sum of products of digits may pass 2^24. A longer pass than the second bound would save little, and pack much.
        DType::Mod(_) => {
            let (limbs, run) = (u64::from(limbs(dtype)), run(dtype, units));
            ((1 << 24) / (limbs * u64::from(base(dtype) / 2).pow(2))).min(2048 / limbs) / run * run
        }
        DType::Mod64(_)
        | DType::Field(_)
        | DType::F32
        | DType::F64
        | DType::C64
        | DType::C128
        | DType::Bool
        | DType::I32 => return None,
    };
    let order = u64::from(units.order);
    let [left, right] =
        [(rows, true), (cols, false)].map(|(lines, left)| slices(dtype, units, lines, depth.min(most), left));
    let fits = left.max(right) * order * order * 4 <= target.adapter.max_binding.min(target.adapter.max_memory / 8)
        && has_room(target, units, BLOCKS / 2);
    let pays = rows.min(cols) >= 4 * order
        && depth >= 2 * order
        && (rows * cols).saturating_mul(depth) >= 1 << target.knobs.units.log2_min_work;
    (fits && pays).then_some((units, most))
}

/// One matrix of a product. `operands` are its factors and its result over the whole index space.
pub(super) fn record(
    recorder: &mut Recorder,
    units: Units,
    operands: &[Tensor; 3],
    piece: &Piece,
    params: Params,
) -> Result<()> {
    let dtype = operands[2].dtype;
    let lines_of = |operand: &Tensor, runs: usize| {
        let start = piece.start.iter().zip(&operand.strides).map(|(index, stride)| index * stride).sum::<u64>();
        let line_stride = operand.strides[if piece.extent[runs + 1] > 1 { runs + 1 } else { runs }];
        let shape = [1, u64::from(piece.extent[runs] * piece.extent[runs + 1]), params.depth.into()];
        Tensor { offset: operand.offset + start, ..operand.view(&shape, &[0, line_stride, operand.strides[DEPTH]]) }
    };
    let (a, a_magnitudes) = pack(recorder, units, &lines_of(&operands[0], ROW_RUN), true)?;
    let (b, b_magnitudes) = pack(recorder, units, &lines_of(&operands[1], COL_RUN), false)?;

    let MatrixUnits { subgroups_down: down, subgroups_across: across, .. } = recorder.target.knobs.units;
    let block_cols = blocks_across(recorder.target, units);
    let block_rows = BLOCKS / limbs(dtype);
    let result = &piece.operands[2];
    let bound: Vec<Bound> =
        [Some(a), Some(b), a_magnitudes, b_magnitudes, Some(result.clone())].into_iter().flatten().collect();
    let launch = Launch::new("unit_gemm", dtype)
        .define("unit", units.order)
        .define("lanes", units.lanes)
        .define("limbs", limbs(dtype))
        .define("block_rows", block_rows)
        .define("block_cols", block_cols)
        .define("teams_down", down)
        .define("teams_across", across)
        .define("wide_store", result.is_wide(COL, piece.extent[COL]))
        .define("accumulate", params.accumulates())
        .bind(&bound, 1);
    let tiles_down = params.rows.div_ceil(down * block_rows * units.order);
    let tiles_across = params.cols.div_ceil(across * block_cols * units.order);
    recorder.dispatch(
        launch,
        &Params { lanes: base(dtype), ..params },
        u64::from(tiles_down) * u64::from(tiles_across),
        piece.work,
    )
}

/// Packs a [1, lines, depth] operand that fits a binding. For floats it also gives each line's log magnitude.
fn pack(recorder: &mut Recorder, units: Units, operand: &Tensor, left: bool) -> Result<(Bound, Option<Bound>)> {
    let (_, lines, depth) = operand.matrices();
    let (dtype, order) = (operand.dtype, u64::from(units.order));
    let packed = recorder.alloc(DType::WORDS, &[slices(dtype, units, lines, depth, left) * order * order])?;
    let magnitudes = operand.dtype.rounds().then(|| recorder.zeros(DType::WORDS, &[1, lines])).transpose()?;
    if let Some(magnitudes) = &magnitudes {
        max_abs(recorder, operand, &[], magnitudes)?;
    }

    let tensors: Vec<&Tensor> = [Some(operand), magnitudes.as_ref(), Some(&packed)].into_iter().flatten().collect();
    let bound = Space::new(&[], &tensors, 0).pieces(recorder.target)?.swap_remove(0).operands;
    let [x_line, x_step] = [1, 2].map(|axis| operand.strides[axis] as u32);
    let params = Pack {
        lines: lines as u32,
        depth: depth as u32,
        x: bound[0].offset,
        x_line,
        x_step,
        left: left.into(),
        base: base(dtype),
    };
    let launch = Launch::new("unit_pack", dtype).define("unit", units.order).define("limbs", limbs(dtype));
    let entries = lines.next_multiple_of(order) * depth.next_multiple_of(run(dtype, units));
    recorder.dispatch(launch.bind(&bound, 1), &params, entries.div_ceil(4 * 256), entries * TRAFFIC)?;
    Ok((bound[bound.len() - 1].clone(), magnitudes.map(|_| bound[1].clone())))
}
