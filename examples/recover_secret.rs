//! A message x is hidden as c = Γ x mod p, with Γ = Σ Aᵏ ⊗ Bᵏ. The sender never forms Γ. Whoever has A and
//! B builds Γ and solves for x in one submission. The map is linear, so this is an exercise, not a safe cipher.
//!
//! `cargo run --release --example recover_secret`

use kronwave::ndarray::Array2;
use kronwave::{Gpu, Modular, Result};

const PRIME: u32 = 65521;
const ORDER: usize = 16;
const TERMS: u32 = 16;
const SECRET: &str = "Every iteration of every loop goes to the device in one submission.";

fn main() -> Result<()> {
    let (gpu, ring) = (Gpu::new()?, Modular::new(PRIME.into())?);
    // About one key in p makes Γ singular; this one does not.
    let mut rng = fastrand::Rng::with_seed(1);
    let [a, b] = [(); 2].map(|()| Array2::from_shape_fn((ORDER, ORDER), |_| rng.u32(..PRIME)));
    let mut message: Vec<u32> = SECRET.bytes().map(u32::from).collect();
    message.resize(ORDER * ORDER, b' '.into());

    let mut sender = gpu.plan(ring);
    let (a_in, b_in, x) = (sender.input(&a)?, sender.input(&b)?, sender.input_slice(&message, &[ORDER, ORDER])?);
    let c = sender.kron_sum_apply(a_in, b_in, TERMS, x)?;
    let c = sender.reshape(c, &[ORDER * ORDER])?;
    let [c] = sender.run([c])?;
    println!("sent:      {:?} and so on", c.iter().take(8).collect::<Vec<_>>());

    let mut receiver = gpu.plan(ring);
    let (a_in, b_in, c) = (receiver.input(&a)?, receiver.input(&b)?, receiver.input(&c)?);
    let gamma = receiver.kron_sum(a_in, b_in, TERMS)?;
    let x = receiver.solve(gamma, c)?;
    let outcome = receiver.prepare(&[x])?.run()?;

    let (recovered, stats) = (&outcome.arrays[0], outcome.report.stats);
    assert!(recovered.iter().eq(&message));
    let text: String = recovered.iter().filter_map(|&code| char::from_u32(code)).collect();
    println!("recovered: {}", text.trim_end());
    println!("submissions: {}, dispatches: {}", stats.submissions, stats.dispatches);
    Ok(())
}
