//! Γ = Σ Aᵏ ⊗ Bᵏ in one submission, beside faer and beside a submission for each term.
//!
//! `cargo run --release --example kron_sum`

mod support;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use kronwave::ndarray::{Array2, Array3, ArrayD, Axis};
use kronwave::{F32, Gpu, Result};
use rayon::prelude::*;

fn main() -> Result<()> {
    let (gpu, order) = support::open(32, 128)?;
    println!("The sum of {order} Kronecker products of {order}×{order} matrices:");
    let (a, b) = (support::orthogonal(order), support::orthogonal(order));

    let mut plan = gpu.plan(F32);
    let (a_in, b_in) = (plan.input(&a)?, plan.input(&b)?);
    let gamma = plan.kron_sum(a_in, b_in, order)?;
    let (gamma, stats) = support::second_run(&mut plan.prepare(&[gamma])?, &[(a_in, &a), (b_in, &b)])?;

    let mut wanted = vec![0.0; gamma.len()];
    let ((), cpu_ms) = support::second_call(|| on_cpu(&a, &b, &mut wanted));
    support::report(&stats, "faer and rayon, also writing the result once", cpu_ms);
    support::check(&gamma, &wanted)?;

    let (gamma, naive_ms) = support::second_call(|| term_by_term(&gpu, &a, &b));
    support::report_naive("term", naive_ms, &stats);
    support::check(&gamma?, &wanted)
}

/// Row (i, p) of Γ, as a matrix over (j, q), is the product Σₖ Aᵏ[i, j]·Bᵏ[p, q].
fn on_cpu(a: &Array2<f32>, b: &Array2<f32>, gamma: &mut [f32]) {
    let order = a.nrows();
    // The powers, indexed by row, exponent and column.
    let powers = |matrix: &Array2<f32>| {
        let (mut powers, mut power) = (Array3::zeros((order, order, order)), Array2::eye(order));
        for mut place in powers.axis_iter_mut(Axis(1)) {
            place.assign(&power);
            power = power.dot(matrix);
        }
        powers.into_raw_vec_and_offset().0
    };
    let ((a, b), size) = (rayon::join(|| powers(a), || powers(b)), order * order);
    gamma.par_chunks_mut(size).enumerate().for_each(|(index, row)| {
        // Read in column-major order, each of these is its transpose.
        let a = MatRef::from_column_major_slice(&a[index / order * size..][..size], order, order);
        let b = MatRef::from_column_major_slice(&b[index % order * size..][..size], order, order);
        matmul(MatMut::from_column_major_slice_mut(row, order, order), Accum::Replace, b, a.transpose(), 1.0, Par::Seq);
    });
}

/// The loop as it is first written. Everything stays on the device, but each term is a pass over all of Γ.
fn term_by_term(gpu: &Gpu, a: &Array2<f32>, b: &Array2<f32>) -> Result<ArrayD<f32>> {
    let order = a.nrows();
    let mut state = Vec::new();
    for _ in 0..order {
        let mut plan = gpu.plan(F32);
        let (a, b) = (plan.input(a)?, plan.input(b)?);
        let [sum, a_power, b_power] = match &state[..] {
            [sum, a, b] => [plan.input_device(sum)?, plan.input_device(a)?, plan.input_device(b)?],
            _ => [plan.constant(0.0)?, plan.eye(order)?, plan.eye(order)?],
        };
        let (left, right) = (plan.reshape(a_power, &[order, 1, order, 1])?, plan.reshape(b_power, &[order, 1, order])?);
        let term = plan.mul(left, right)?;
        let results = [plan.add(sum, term)?, plan.matmul(a_power, a)?, plan.matmul(b_power, b)?];
        let mut prepared = plan.prepare(&results)?;
        prepared.run_on_device()?;
        state = results.iter().map(|&result| prepared.result(result)).collect::<Result<_>>()?;
    }
    state[0].read()
}
