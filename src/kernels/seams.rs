//! `seams.wgsl`: compares jumps with true steps.

use super::extended::four_strides;
use super::log_sizes::LogSizes;
use crate::Result;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params};

params!(Params {
    extent: [u32; 4],
    m_strides: [u32; 4],
    before_strides: [u32; 4],
    after_strides: [u32; 4],
    m,
    m_col,
    before,
    before_row,
    after,
    order,
    sizes,
    sizes_batch,
    sizes_step,
    first,
    stride,
    windows,
    samples,
    by_columns,
    magnitudes,
    magnitudes_batch,
    magnitudes_round,
    rounds,
    side,
});

/// How the powers of one side of a Kronecker sum were scaled.
#[derive(Clone, Copy)]
pub(crate) struct Rebalanced<'a> {
    /// [rounds, batch, 2], as `rebalance` left them.
    pub magnitudes: &'a Tensor,
    pub side: u32,
}

/// Raises `sizes`, which has one matrix for each of the batch or one for each step, to the sizes of samples of
/// `states`, [batch, count, order, cols], and of their distances from `m` times the state before.
pub(crate) fn seams(
    recorder: &mut Recorder,
    m: &Tensor,
    states: &Tensor,
    rebalanced: Option<Rebalanced>,
    sizes: &LogSizes,
) -> Result<()> {
    let [batch, count, order, cols] = [0, 1, 2, 3].map(|axis| states.shape[axis]);
    let extent = [batch, count - 1, order, cols];
    let most_windows = ((1 << 21) / (batch * order * cols) / order).clamp(2, 1024);
    let stride = extent[1].div_ceil(most_windows).next_power_of_two().min(1 << 30);

    let spread = |tensor: Tensor| tensor.broadcast(&[&extent, &tensor.shape[4..]].concat());
    let mut tensors = vec![
        spread(m.repeat(1, 1).repeat(3, 1)),
        spread(states.slice(1, 0..count - 1).transposed().repeat(2, 1)),
        states.slice(1, 1..count),
    ];
    tensors.extend(rebalanced.map(|how| spread(how.magnitudes.swap(0, 1).repeat(1, 1).repeat(1, 1).repeat(1, 1))));
    tensors.push(spread(sizes.over_box()));
    let work = (order * TRAFFIC).div_ceil(stride);
    for piece in Space::new(&extent, &tensors.iter().collect::<Vec<_>>(), work).pieces(recorder.target)? {
        let [matrix, before, after, magnitudes, sizes] = [0, 1, 2, 3, tensors.len() - 1].map(|at| &piece.operands[at]);
        let windows = (piece.start[1] % stride + u64::from(piece.extent[1])).div_ceil(stride) as u32;
        let params = Params {
            extent: [0, 1, 2, 3].map(|axis| piece.extent[axis]),
            m_strides: four_strides(matrix),
            before_strides: four_strides(before),
            after_strides: four_strides(after),
            m: matrix.offset,
            m_col: m.strides[2] as u32,
            before: before.offset,
            before_row: states.strides[2] as u32,
            after: after.offset,
            order: order as u32,
            sizes: sizes.offset,
            sizes_batch: sizes.strides[0],
            sizes_step: sizes.strides[1],
            first: piece.start[1] as u32,
            stride: stride as u32,
            windows,
            samples: if stride == 1 {
                windows
            } else {
                2 * (windows + (piece.start[1] + u64::from(piece.extent[1])).ilog2().min(29) + 1)
            },
            by_columns: (cols > 1 && states.strides[2] == 1).into(),
            magnitudes: magnitudes.offset,
            magnitudes_batch: magnitudes.strides[0],
            magnitudes_round: rebalanced.map_or(0, |how| how.magnitudes.strides[0] as u32),
            rounds: rebalanced.map_or(0, |how| how.magnitudes.shape[0] as u32),
            side: rebalanced.map_or(0, |how| how.side),
        };
        let launch = Launch::new("seams", states.dtype).define("rebalanced", rebalanced.is_some());
        let threads = piece.volume() / u64::from(piece.extent[1]) * u64::from(params.samples);
        recorder.dispatch(launch.bind(&piece.operands, 1), &params, threads.div_ceil(128), piece.work)?;
    }
    Ok(())
}
