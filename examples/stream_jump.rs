//! The random number generator MRG32k3a starts its streams 2¹²⁷ steps apart, and their substreams 2⁷⁶.
//! This computes the jump matrices of its first component in one submission, and compares them with the
//! constants in Pierre L'Ecuyer's RngStreams (github.com/umontreal-simul/RngStreams, `src/RngStream.cpp`).
//!
//! `cargo run --release --example stream_jump`

use kronwave::ndarray::{arr2, array};
use kronwave::{Gpu, Modular, Result};

const MODULUS: u64 = 4_294_967_087;
const STEP: [[i64; 3]; 3] = [[0, 1, 0], [0, 0, 1], [-810728, 1403580, 0]];

const BACK: [[u32; 3]; 3] = [[184888585, 0, 1945170933], [1, 0, 0], [0, 1, 0]];
const SUBSTREAM: [[u32; 3]; 3] =
    [[82758667, 1871391091, 4127413238], [3672831523, 69195019, 1871391091], [3672091415, 3528743235, 69195019]];
const STREAM: [[u32; 3]; 3] =
    [[2427906178, 3580155704, 949770784], [226153695, 1230515664, 3580155704], [1988835001, 986791581, 1230515664]];

fn main() -> Result<()> {
    let ring = Modular::new(MODULUS)?;
    let (step, seed) = (arr2(&STEP).mapv(|entry| ring.reduce(entry)), array![12345, 12345, 12345]);

    let mut plan = Gpu::new()?.plan(ring);
    let (step, seed) = (plan.input(&step)?, plan.input(&seed)?);
    let (back, substream) = (plan.power(step, -1)?, plan.power(step, 1u128 << 76)?);
    let stream = plan.power(step, 1u128 << 127)?;
    let seeds = plan.iterate(stream, seed, 4, 0)?;
    let [back, substream, stream, seeds] = plan.run([back, substream, stream, seeds])?;

    for (exponent, got, published) in [("-1", back, BACK), ("2^76", substream, SUBSTREAM), ("2^127", stream, STREAM)] {
        assert_eq!(got, arr2(&published).into_dyn());
        println!("A to the power {exponent}, mod {MODULUS}, is as published:\n{got}\n");
    }
    println!("The seeds of the four streams after the default one:\n{seeds}");
    Ok(())
}
