//! Solves the Riccati equation of optimal control for a batch of plants, each of which stops when it has converged.
//! The loop is ordinary Rust with operators, and all its rounds run on the device.
//!
//! `cargo run --release --example riccati`

use kronwave::ndarray::Array3;
use kronwave::{F32, Gpu, Result};

const PLANTS: usize = 1000;

fn main() -> Result<()> {
    // Each plant is a mass that is pushed, and sampled with a time step of its own.
    let step = |plant: usize| 0.1 + 0.9 * (plant + 1) as f32 / PLANTS as f32;
    let a = Array3::from_shape_fn((PLANTS, 2, 2), |(plant, row, col)| [[1.0, step(plant)], [0.0, 1.0]][row][col]);
    let b = Array3::from_shape_fn((PLANTS, 2, 1), |(plant, row, _)| [step(plant).powi(2) / 2.0, step(plant)][row]);

    let mut plan = Gpu::new()?.plan(F32);
    let inputs = [plan.input(&a)?, plan.input(&b)?];
    let results = plan.build(inputs, |builder, [a, b]| {
        let (q, r) = (builder.eye(2), builder.eye(1));
        let [x] = builder.for_range(0..500, [q], |round, [x]| {
            let gain = (r + b.t().matmul(x).matmul(b)).solve(b.t().matmul(x).matmul(a));
            let next = q + a.t().matmul(x).matmul(a - b.matmul(gain));
            round.break_if((next - x).norm_along((-2, -1)).less(1e-5 * next.norm_along((-2, -1))), [next]);
            [next]
        });
        [x.at(-1)]
    })?;
    print!("{}", plan.explain(&results)?);

    let outcome = plan.prepare(&results)?.run()?;
    let (x, stats) = (&outcome.arrays[0], &outcome.report.stats);
    println!(
        "\n{PLANTS} equations took {} submission and {:.3} ms. The last has the solution\n{x}",
        stats.submissions, stats.device_ms
    );
    assert!(outcome.report.warnings.is_empty() && (x[[0, 1]] - 1.25f32.sqrt()).abs() < 1e-4);
    Ok(())
}
