//! Γ = Σ_{k<K} Aᵏ ⊗ Bᵏ.
//!
//! Γ[(i,p),(j,q)] = Σₖ Aᵏ[i,j]·Bᵏ[p,q] is one product of depth K, whose factors are the powers, laid flat.
//! The powers come by doubling: those up to 2h are those up to h, times the h-th. For a very large K
//! it is cheaper to double the sum itself, which `kron_apply` does to each row.

use std::ops::Range;

use num_bigint::BigUint;

use super::{common_batch, flattened, kron_apply};
use crate::Result;
use crate::kernels::{Mode, Recorder, Tensor, copy, fill, folded_product, product, rebalance};
use crate::ring::Arith;

/// The `rows` of Γ, for each pair of matrices.
pub(crate) fn kron_sum(
    recorder: &mut Recorder,
    a: &Tensor,
    b: &Tensor,
    terms: &BigUint,
    rows: Range<u64>,
) -> Result<Tensor> {
    let batch = common_batch(&[a, b]);
    let (n, m, height) = (a.matrices().1, b.matrices().1, rows.end - rows.start);
    let result = recorder.alloc(a.arith, &[&batch[..], &[height, n * m]].concat())?;
    if result.len() == 0 || terms.bits() == 0 {
        fill(recorder, &result, 0)?;
        return Ok(result);
    }
    let (a, b) = (flattened(recorder, a, &batch)?, flattened(recorder, b, &batch)?);
    let pairs = a.shape[0];
    let gamma = result.reshape(&[pairs, height, n, m]);

    let Some(terms) = u64::try_from(terms).ok().filter(|&terms| is_direct(recorder, &gamma, terms)) else {
        // Row r of Γ, as an n×m matrix, is Σ (Aᵀ)ᵏ·E·Bᵏ, where E has its only 1 at flat position r.
        let units = recorder.zeros(a.arith, &[height, n * m])?;
        fill(recorder, &units.slice(1, rows).diagonal(), a.arith.bits_of(1))?;
        let [a, b] = [a, b].map(|factor| factor.transposed().repeat(1, 1));
        return Ok(kron_apply(recorder, &a, &b, terms, &units.reshape(&[height, n, m]))?.reshape(&result.shape));
    };

    let [a_powers, b_powers] = powers(recorder, &a, &b, terms)?;
    // Whole blocks of m rows are one product; a band may start or end inside a block.
    let mut row = rows.start;
    while row < rows.end {
        let (i, p, left) = (row / m, row % m, rows.end - row);
        let (blocks, lines) = if p == 0 && left >= m { (left / m, m) } else { (1, left.min(m - p)) };
        let left_factor = a_powers.slice(2, i..i + blocks).swap(1, 2).swap(2, 3);
        let band = gamma.slice(1, row - rows.start..row - rows.start + blocks * lines).split(1, blocks, lines);
        folded_product(recorder, &left_factor, &b_powers.slice(2, p..p + lines), &band.swap(2, 3), Mode::Assign)?;
        row += blocks * lines;
    }
    Ok(result)
}

/// Whether keeping every power costs less than doubling the sum, and fits beside the result.
fn is_direct(recorder: &Recorder, gamma: &Tensor, terms: u64) -> bool {
    let [pairs, height, n, m] = [0, 1, 2, 3].map(|axis| gamma.shape[axis] as f64);
    let (terms, entries) = (terms as f64, height * n * m);
    let direct = terms * (entries + n.powi(3) + m.powi(3));
    // Each round of doubling also moves the whole sum through memory a few times.
    let doubling = 1.5 * terms.log2().max(1.0) * (entries * (n + m + 256.0) + n.powi(3) + m.powi(3));
    let bytes = pairs * terms * (n * n + m * m) * gamma.arith.bytes() as f64;
    terms <= 2.0 || (direct <= doubling && bytes <= recorder.target.adapter.max_memory as f64 / 2.0)
}

/// The first `terms` powers of each factor, as [pairs, terms, n, n]. For floats, the k-th powers are
/// scaled by opposite powers of two.
fn powers(recorder: &mut Recorder, a: &Tensor, b: &Tensor, terms: u64) -> Result<[Tensor; 2]> {
    let (pairs, arith) = (a.shape[0], a.arith);
    // Factors of one order share a tensor, and so each round's dispatches.
    let orders = if a.shape == b.shape { vec![(a.shape[1], 2)] } else { vec![(a.shape[1], 1), (b.shape[1], 1)] };
    let mut families = Vec::new();
    for (order, sides) in orders {
        let family = recorder.alloc(arith, &[pairs, sides, terms, order, order])?;
        fill(recorder, &family.at(2, 0), 0)?;
        fill(recorder, &family.at(2, 0).diagonal(), arith.bits_of(1))?;
        families.push(family);
    }
    let last = &families[families.len() - 1];
    let sides = [families[0].at(1, 0), last.at(1, last.shape[1] - 1)];
    if terms > 1 {
        copy(recorder, a, &sides[0].at(1, 1))?;
        copy(recorder, b, &sides[1].at(1, 1))?;
    }

    let rounds = u64::from((terms - 1).next_power_of_two().ilog2());
    let levels = recorder.zeros(Arith::WORDS, &[if arith.is_float() { rounds } else { 0 }, pairs, 2])?;
    for round in 0..rounds {
        let known = 1 << round;
        let new = known.min(terms - 1 - known);
        let jumps: Vec<Tensor> = families.iter().map(|family| family.at(2, known)).collect();
        rebalance(recorder, &jumps, &levels.at(0, round))?;
        for (family, jump) in families.iter().zip(&jumps) {
            let stacked = |first: u64| family.slice(2, first..first + new).merge(2);
            product(recorder, &stacked(1), jump, &stacked(known + 1), Mode::Assign)?;
        }
    }
    Ok(sides)
}
