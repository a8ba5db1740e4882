//! The primes of one run, the residues that the device finds, and the integers that have those.

use ndarray::{ArrayD, aview1, aview2};
use num_bigint::{BigInt, BigUint, Sign};
use rayon::prelude::*;

use super::system::System;
use crate::dtype::{DType, HostArray, Modulus, zeroed};
use crate::graph::Graph;
use crate::ops::many_primes::add_many_primes;
use crate::record::ring_words;
use crate::untyped::Input;
use crate::{Error, Gpu, Report, Result};

pub(super) struct Primes {
    primes: Vec<Modulus>,
    /// The primes, then the products of each two, and so on up to the product of all.
    tree: Vec<Vec<BigUint>>,
    /// For each, the inverse of the product of the others.
    weights: Vec<u64>,
}

impl Primes {
    /// The largest primes below 2³² whose product is above twice each system's bound, leaving out those that divide a nonzero
    /// number of `avoided`.
    pub fn covering(systems: &[System], avoided: &[BigInt]) -> Result<Self> {
        let bits = systems.iter().map(|system| system.bits).max().unwrap_or(0) + 1;
        let divides =
            |prime: u64| avoided.iter().any(|number| *number != BigInt::ZERO && number % prime == BigInt::ZERO);
        let mut candidates =
            (1 << 31..1 << 32).rev().filter(|&number| machine_prime::is_prime(number) && !divides(number));
        let (mut primes, mut product) = (Vec::new(), BigUint::from(1u8));
        while product.bits() <= bits {
            let prime =
                candidates.next().ok_or_else(|| Error::Limit("every prime of 32 bits divides a determinant".into()))?;
            product *= prime;
            primes.push(Modulus::of_prime(prime));
        }
        let weight = |&ring: &Modulus| ring.pow(ring.reduce_big(&(&product / ring.prime())), ring.inverting_exponent());
        let pairs = |level: &Vec<BigUint>| {
            (level.len() > 1).then(|| level.chunks(2).map(|pair| pair.iter().product()).collect())
        };
        let tree =
            std::iter::successors(Some(primes.iter().map(|ring| ring.prime().into()).collect()), pairs).collect();
        Ok(Self { weights: primes.par_iter().map(weight).collect(), primes, tree })
    }

    pub fn determinants(&self, residues: &Residues) -> Vec<BigInt> {
        let determinant = |member| {
            self.integer(|prime| self.primes[prime].mul(residues.determinant(prime, member), self.weights[prime]))
        };
        (0..residues.determinants.shape()[1]).into_par_iter().map(determinant).collect()
    }

    /// The entries of adj(A)·B, which are those of X times the determinant.
    pub fn numerators(&self, residues: &Residues, member: usize) -> Vec<BigInt> {
        let weight =
            |(prime, ring): (usize, &Modulus)| ring.mul(residues.determinant(prime, member), self.weights[prime]);
        let (weights, shape) = (Vec::from_iter(self.primes.iter().enumerate().map(weight)), residues.solutions.shape());
        let numerator = |at: usize| {
            self.integer(|prime| {
                let entry = residues.solutions[[prime, member, at / shape[3], at % shape[3]]];
                self.primes[prime].mul(entry.into(), weights[prime])
            })
        };
        (0..shape[2] * shape[3]).into_par_iter().map(numerator).collect()
    }

    /// The integer nearest to zero that has these residues, each of which comes times its weight.
    fn integer(&self, weighted: impl Fn(usize) -> u64) -> BigInt {
        let mut sums: Vec<BigUint> = (0..self.primes.len()).map(|prime| weighted(prime).into()).collect();
        for products in &self.tree[..self.tree.len() - 1] {
            let join = |(sums, products): (&[BigUint], &[BigUint])| match (sums, products) {
                ([left, right], [left_product, right_product]) => left * right_product + right * left_product,
                _ => sums[0].clone(),
            };
            sums = sums.chunks(2).zip(products.chunks(2)).map(join).collect();
        }
        let product = &self.tree[self.tree.len() - 1][0];
        let above = &sums[0] % product;
        let below = product - &above;
        if above <= below { above.into() } else { -BigInt::from(below) }
    }
}

/// What the device finds mod each prime.
pub(super) struct Residues {
    /// [primes, batch]
    determinants: ArrayD<u32>,
    /// [primes, batch, n, k]
    solutions: ArrayD<u32>,
}

impl Residues {
    pub fn of(gpu: &Gpu, primes: &Primes, systems: &[System], report: &mut Report) -> Result<Self> {
        let (count, batch) = (primes.primes.len(), systems.len());
        let Some(&System { order, sides, .. }) = systems.first().filter(|system| system.order > 0) else {
            return Ok(Self {
                determinants: ArrayD::ones(vec![count, batch]),
                solutions: zeroed(&[count, batch, 0, 0])?,
            });
        };
        let (mut runs, mut limbs) = (zeroed(&[batch, order, order + sides, 2])?, Vec::new());
        let entries = systems.iter().flat_map(|system| &system.entries);
        for (run, entry) in runs.as_slice_mut().unwrap_or_default().chunks_mut(2).zip(entries) {
            // Limbs that a word cannot count do not fit a binding either, and are refused for that.
            run[0] = limbs.len() as u32;
            push_limbs(&mut limbs, entry);
            run[1] = limbs.len() as u32;
        }
        let constants = Vec::from_iter(primes.primes.iter().map(|ring| ring_words(ring.dtype())));
        let inputs = [aview2(&constants).into_dyn(), runs.view(), aview1(&limbs).into_dyn()];

        let mut graph = Graph::of_numbers(DType::WORDS);
        let [constants, runs, limbs] = inputs.each_ref().map(|input| graph.placeholder(DType::WORDS, input.shape()));
        let results = add_many_primes(&mut graph, [constants?, runs?, limbs?])?;
        let results = gpu.compile(&graph, &results)?.call_to_host(&inputs.map(|input| Input::Host(input.into())))?;
        report.absorb(results.report);
        match <[HostArray; 2]>::try_from(results.arrays) {
            Ok([HostArray::U32(determinants), HostArray::U32(solutions)]) => Ok(Self { determinants, solutions }),
            _ => Err(Error::Device(format!("residues are not words, {}", crate::Reason::Bug))),
        }
    }

    fn determinant(&self, prime: usize, member: usize) -> u64 {
        self.determinants[[prime, member]].into()
    }

    /// Whether a determinant that is not 0 has the residue 0.
    pub fn has_unlucky_prime(&self, determinants: &[BigInt]) -> bool {
        self.determinants.indexed_iter().any(|(at, &residue)| residue == 0 && determinants[at[1]] != BigInt::ZERO)
    }
}

/// Appends an integer in two's complement.
fn push_limbs(all: &mut Vec<u32>, integer: &BigInt) {
    let start = all.len();
    all.extend(integer.iter_u32_digits());
    all.resize(start + integer.bits() as usize / 32 + 1, 0);
    let limbs = &mut all[start..];
    if integer.sign() == Sign::Minus {
        let mut carry = true;
        limbs.iter_mut().for_each(|limb| (*limb, carry) = (!*limb).overflowing_add(carry.into()));
    }
}
