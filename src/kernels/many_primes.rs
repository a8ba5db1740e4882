//! `prime_residues.wgsl`, `prime_pivot.wgsl` and `prime_update.wgsl`: elimination mod many primes at once.
//!
//! A tensor of `primes` is dense and [count, 5], with the words that [`ring_words`](crate::record::ring_words) gives for each.

use crate::Result;
use crate::dtype::{DType, Modulus};
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params};

params!(Residues { primes, runs, limbs, out, out_prime, count, entries });
params!(Step { primes, determinants, matrices, count, batch, rows, cols, column, first_row });

const THREADS: u64 = 256;
const OWN_ROWS: u64 = 8;

/// The shaders are compiled for the class of this prime, which has all that are above 2¹⁶.
const CLASS: Modulus = Modulus::of_prime((1 << 31) - 1);

fn launch(kernel: &'static str) -> Launch {
    Launch::new(kernel, CLASS.dtype()).define("per_member", true)
}

/// The residues, [primes, entries], of the integers whose `runs`, dense and [entries, 2], lie in a vector of `limbs`.
pub(crate) fn prime_residues(
    recorder: &mut Recorder,
    primes: &Tensor,
    [runs, limbs]: [&Tensor; 2],
    out: &Tensor,
) -> Result<()> {
    let [count, entries] = [out.shape[0], out.shape[1]];
    let tensors = [&primes.repeat(1, entries), &runs.repeat(0, count), &limbs.repeat(0, count).repeat(1, entries), out];
    for piece in Space::new(&out.shape, &tensors, TRAFFIC + 32 * limbs.len() / entries).pieces(recorder.target)? {
        let [primes, runs, limbs, out] = [0, 1, 2, 3].map(|index| piece.operands[index].offset);
        let (out_prime, count, entries) = (piece.operands[3].strides[0], piece.extent[0], piece.extent[1]);
        let params = Residues { primes, runs, limbs, out, out_prime, count, entries };
        let groups = piece.volume().div_ceil(THREADS);
        recorder.dispatch(launch("prime_residues").bind(&piece.operands, 1), &params, groups, piece.work)?;
    }
    Ok(())
}

/// Eliminates dense [A | B], [primes, batch, rows, cols], and returns the determinants of A, [primes, batch]. Where one is
/// not 0, B becomes the solution.
pub(crate) fn eliminate_mod_primes(recorder: &mut Recorder, primes: &Tensor, matrices: &Tensor) -> Result<Tensor> {
    let (members, rows, cols) = matrices.matrices();
    let determinants = recorder.alloc(DType::WORDS, members)?;
    let tensors = [&primes.repeat(1, members[1]), &determinants, matrices];
    for piece in Space::new(members, &tensors, rows * cols * TRAFFIC).nested(1).pieces(recorder.target)? {
        let [primes, determinants, matrices] = [0, 1, 2].map(|index| &piece.operands[index]);
        for column in 0..rows {
            // A determinant needs only a triangle.
            let first_row = if cols == rows { column + 1 } else { 0 };
            let params = Step {
                primes: primes.offset,
                determinants: determinants.offset,
                matrices: matrices.offset,
                count: piece.volume() as u32,
                batch: piece.extent[1],
                rows: rows as u32,
                cols: cols as u32,
                column: column as u32,
                first_row: first_row as u32,
            };
            let pivot = launch("prime_pivot").bind(&piece.operands, 2);
            recorder.dispatch(pivot, &params, piece.volume(), piece.work / rows)?;
            let threads = piece.volume() * (cols - column - 1) * (rows - first_row).div_ceil(OWN_ROWS);
            if threads > 0 {
                let update =
                    launch("prime_update").define("own_rows", OWN_ROWS).bind(&[primes.clone(), matrices.clone()], 1);
                recorder.dispatch(update, &params, threads.div_ceil(THREADS), threads * OWN_ROWS * TRAFFIC)?;
            }
        }
    }
    Ok(determinants)
}
