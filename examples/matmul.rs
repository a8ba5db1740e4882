//! Many 4096×48 matrices, each times the same 48 vectors, as one tall product, beside faer.
//!
//! `cargo run --release --example matmul`

mod support;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use kronwave::{F32, Result};
use rayon::prelude::*;

const ROWS: usize = 4096;
const WIDTH: usize = 48;

fn main() -> Result<()> {
    let (gpu, batch) = support::open(10, 200)?;
    println!("{batch} matrices of {ROWS}×{WIDTH}, each times {WIDTH} vectors:");
    let (a, b) = (support::random(batch * ROWS, WIDTH), support::random(WIDTH, WIDTH));

    let mut plan = gpu.plan(F32);
    let (a_in, b_in) = (plan.input(&a)?, plan.input(&b)?);
    let matrices = plan.reshape(a_in, &[batch, ROWS, WIDTH])?;
    let products = plan.matmul(matrices, b_in)?;
    let (products, stats) = support::second_run(&mut plan.prepare(&[products])?, &[(a_in, &a), (b_in, &b)])?;

    // faer reads these in column-major order, so it computes Cᵀ = Bᵀ·Aᵀ.
    let (a, b) = (support::entries(&a), MatRef::from_column_major_slice(support::entries(&b), WIDTH, WIDTH));
    let mut wanted = vec![0.0; products.len()];
    let ((), cpu_ms) = support::second_call(|| {
        wanted.par_chunks_mut(ROWS * WIDTH).zip(a.par_chunks(ROWS * WIDTH)).for_each(|(c, a)| {
            let a = MatRef::from_column_major_slice(a, WIDTH, ROWS);
            matmul(MatMut::from_column_major_slice_mut(c, WIDTH, ROWS), Accum::Replace, b, a, 1.0, Par::Seq);
        });
    });
    support::report(&stats, "faer and rayon", cpu_ms);
    support::check(&products, &wanted)
}
