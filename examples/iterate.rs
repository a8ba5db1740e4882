//! Every state of v ← M v for a 7×7 matrix, by jumping ahead, beside the same method on the CPU.
//!
//! `cargo run --release --example iterate`

mod support;

use std::array::from_fn;

use kronwave::ndarray::Array2;
use kronwave::{F32, Result};
use rayon::prelude::*;

const ORDER: usize = 7;
/// The CPU's blocks have 2 to this power of states.
const DOUBLINGS: u32 = 10;

type State = [f64; ORDER];

fn main() -> Result<()> {
    let (gpu, steps) = support::open(100_000, 1_000_000)?;
    println!("{steps} keys from a {ORDER}×{ORDER} matrix:");
    let (m, v) = (support::orthogonal(ORDER), support::random(ORDER, 1));

    let mut plan = gpu.plan(F32);
    let (m_in, v_in) = (plan.input(&m)?, plan.input(&v)?);
    let keys = plan.iterate(m_in, v_in, steps, 0)?;
    let (keys, stats) = support::second_run(&mut plan.prepare(&[keys])?, &[(m_in, &m), (v_in, &v)])?;

    let mut wanted = vec![[0.0; ORDER]; steps];
    let ((), cpu_ms) = support::second_call(|| on_cpu(&m, from_fn(|row| v[[row, 0]].into()), &mut wanted));
    support::report(&stats, "rayon, also jumping ahead", cpu_ms);
    support::check(&keys, wanted.as_flattened())
}

/// A power of M gives the start of each block, and then the blocks run in parallel, in f64.
fn on_cpu(m: &Array2<f32>, start: State, keys: &mut [[f32; ORDER]]) {
    let m = m.mapv(f64::from);
    let jump = (0..DOUBLINGS).fold(m.clone(), |power, _| power.dot(&power));
    let [m, jump]: [[State; ORDER]; 2] = [m, jump].map(|matrix| from_fn(|row| from_fn(|col| matrix[[row, col]])));
    let times = |m: &[State; ORDER], v: &State| m.map(|row| row.iter().zip(v).map(|(m, v)| m * v).sum());

    let starts = std::iter::successors(Some(start), |v| Some(times(&jump, v)));
    let blocks: Vec<_> = keys.chunks_mut(1 << DOUBLINGS).zip(starts).collect();
    blocks.into_par_iter().for_each(|(block, mut v)| {
        for key in block {
            v = times(&m, &v);
            *key = v.map(|entry| entry as f32);
        }
    });
}
