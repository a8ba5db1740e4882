//! Products mod a modulus of two words on the matrix units, by the Chinese remainder theorem.
//!
//! The integer product x is computed mod some coprime q up to 256, whose product Q is above 2x. With t = x·(Q/q)⁻¹ mod q for
//! each, x = Σ t·(Q/q) − k·Q, where k is the whole part of Σ t/q. The fraction of that sum is x/Q, which is below a half, so 24
//! bits after the point settle k. The first sum is then needed only mod m.

use num_bigint::BigUint;

use super::elementwise::assign;
use super::product::{Mode, product};
use super::units;
use crate::Result;
use crate::dtype::{DType, Modulus};
use crate::record::{Recorder, Tensor};

/// They are coprime in pairs, and their product is above 2¹⁹⁰, which is enough for any depth.
const MODULI: [u8; 25] = [
    255, 253, 251, 247, 241, 239, 233, 229, 227, 223, 217, 211, 199, 197, 193, 191, 181, 179, 173, 167, 163, 157, 151,
    149, 139,
];

/// The modulus, if this way is the faster for a product of this depth into `c`.
pub(super) fn suitable(recorder: &Recorder, c: &Tensor, depth: u64) -> Option<Modulus> {
    let ((_, rows, cols), target) = (c.matrices(), recorder.target);
    // Words that wrap are cheap as they are.
    let ring = c.dtype.residues().filter(|ring| c.dtype.bytes() == 8 && !ring.value().is_power_of_two())?;
    // Each q takes passes over the operands and the result, which only a product that is long on every side repays.
    let side = 2 * rows.min(cols).min(depth);
    units::suitable(recorder, Modulus::of_prime(251).dtype(), side, side, side)?;
    let entries = c.len() / rows / cols * (4 * rows * cols + (rows + cols) * depth);
    (4 * entries <= target.adapter.max_memory / 4).then_some(ring)
}

/// As [`product`], for operands that broadcast to the batch of `c`.
pub(super) fn record(recorder: &mut Recorder, ring: Modulus, [a, b, c]: [&Tensor; 3], mode: Mode) -> Result<()> {
    let bound = BigUint::from(ring.value() - 1).pow(2) * a.matrices().2 * 2u8;
    let (mut whole, mut moduli) = (BigUint::from(1u8), Vec::new());
    for modulus in MODULI {
        if whole <= bound {
            whole *= modulus;
            moduli.extend(Modulus::new(modulus.into()));
        }
    }

    let (sum, fractions) = (recorder.zeros(c.dtype, &c.shape)?, recorder.zeros(DType::WORDS, &c.shape)?);
    for small in moduli {
        let others = &whole / small.value();
        let inverse = small.pow(small.reduce_big(&others), small.units() - 1);
        let left = recorder.computed(small.dtype(), &a.shape, |f| f.mul(f.read(a), f.constant(inverse)))?;
        let (right, part) = (recorder.converted(b, small.dtype())?, recorder.alloc(small.dtype(), &c.shape)?);
        product(recorder, &left, &right, &part, Mode::Assign)?;
        assign(recorder, &sum, |f| f.mul_add(f.read(&part), f.constant(ring.reduce_big(&others)), f.read(&sum)))?;
        // Rounding up keeps the sum from falling short of k.
        let reciprocal = (1u64 << 24).div_ceil(small.value() as u64);
        assign(recorder, &fractions, |f| f.mul_add(f.read(&part), f.constant(reciprocal), f.read(&fractions)))?;
    }
    assign(recorder, c, |f| {
        let times = f.cast(f.call("top_byte", &[f.load(&fractions)], DType::WORDS), f.ring);
        let x = f.sub(f.read(&sum), f.mul(times, f.constant(ring.reduce_big(&whole))));
        match mode {
            Mode::Assign => x,
            Mode::Add => f.add(f.read(c), x),
            Mode::Subtract => f.sub(f.read(c), x),
        }
    })
}
