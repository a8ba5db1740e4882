//! `bit_gemm.wgsl`: products of matrices of bits.

use super::bit_layout::{in_vectors, placed};
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, Tensor, params};

params!(Params { a: [u32; 4], b: [u32; 4], c: [u32; 4], rows, vectors, first, depth, shares });

const THREADS: u32 = 256;
/// The cost of a bit of A against a vec4 of B, in f32 multiply-adds.
const WEIGHT: u64 = 8;
/// It keeps a thread's rounds within what every adapter runs.
const MOST_DEPTH: u64 = 1 << 18;
/// A shorter share of the depth costs more in stores than it gains.
const LEAST_SHARE: u32 = 1024;

/// C += A·B, for batches of one length. The depth is the number of B's rows.
pub(crate) fn add_bit_product(recorder: &mut Recorder, a: &Tensor, b: &Tensor, c: &Tensor) -> Result<()> {
    let extent = [c.shape[0], c.shape[1], b.shape[1], c.shape[2] / 4];
    let tensors = [
        a.repeat(2, extent[2]).repeat(3, extent[3]),
        in_vectors(b).repeat(1, extent[1]),
        in_vectors(c).repeat(2, extent[2]),
    ];
    let (adapter, knobs) = (&recorder.target.adapter, recorder.target.knobs.product);
    let lanes = if extent[3] <= 2 { 1 } else { 8 };
    // A software adapter compiles each read of a table into dozens of loads.
    let own = if lanes == 8 && extent[1] > 128 { 8 >> (2 * u32::from(adapter.software)) } else { 1 };
    // Eight tables of 2 KiB leave no room for a gate in WebGPU's default memory.
    let tables = if recorder.gate != 0 && adapter.workgroup_memory <= 16 << 10 { 4 } else { 8 };
    let most_depth = MOST_DEPTH.min(32 * u64::from(knobs.max_depth_per_dispatch));
    for piece in Space::new(&extent, &tensors.each_ref(), WEIGHT).at_most(2, most_depth).pieces(recorder.target)? {
        let [batch, rows, depth, vectors] = [0, 1, 2, 3].map(|axis| piece.extent[axis]);
        let [a, b, c] = [(0, 1), (1, 2), (2, 1)].map(|(index, axis)| placed(&piece.operands[index], axis));
        let tiles = batch * rows.div_ceil(THREADS / lanes * own) * vectors.div_ceil(lanes);
        let shares = (2 * knobs.tiles_to_fill_device / tiles).min(depth / LEAST_SHARE).max(1);
        let params = Params { a, b, c, rows, vectors, first: piece.start[2] as u32, depth, shares };
        let launch =
            Launch::new("bit_gemm", DType::WORDS).define("lanes", lanes).define("own", own).define("tables", tables);
        recorder.dispatch(launch.bind(&piece.operands, 1), &params, (tiles * shares).into(), piece.work)?;
    }
    Ok(())
}
