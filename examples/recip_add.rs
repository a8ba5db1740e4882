//! C = 1/A + 1/B as one fused pass, beside rayon. The transfers take far longer than the pass, so such
//! work pays on a GPU only as a part of a longer plan. `kronwave tune elementwise` sweeps its workgroup.
//!
//! `cargo run --release --example recip_add`

mod support;

use kronwave::{F32, Result};
use rayon::prelude::*;

fn main() -> Result<()> {
    let (gpu, order) = support::open(1600, 6400)?;
    println!("1/A + 1/B for {order}×{order} matrices:");
    let (a, b) = (support::random(order, order), support::random(order, order));

    let mut plan = gpu.plan(F32);
    let (one, a_in, b_in) = (plan.constant(1.0)?, plan.input(&a)?, plan.input(&b)?);
    let (left, right) = (plan.div(one, a_in)?, plan.div(one, b_in)?);
    let c = plan.add(left, right)?;
    let (c, stats) = support::second_run(&mut plan.prepare(&[c])?, &[(a_in, &a), (b_in, &b)])?;

    let (a, b, mut wanted) = (support::entries(&a), support::entries(&b), vec![0.0; c.len()]);
    let ((), cpu_ms) = support::second_call(|| {
        wanted.par_iter_mut().zip(a).zip(b).for_each(|((c, a), b)| *c = 1.0 / a + 1.0 / b);
    });
    support::report(&stats, "rayon", cpu_ms);
    support::check(&c, &wanted)
}
