//! Γ = Σ_{k<K} Aᵏ ⊗ Bᵏ.
//!
//! Γ[(i,p),(j,q)] = Σₖ Aᵏ[i,j]·Bᵏ[p,q] is one product of depth K, whose factors are the powers, laid flat.
//! The powers come by doubling: those up to 2h are those up to h, times the h-th. For a very large K
//! it is cheaper to double the sum itself, which `doubling` does to each row.
//!
//! In floats, samples of the powers are compared with single true steps. If they differ, or there are so many that
//! squaring would drift, the powers are made in extended numbers, and only the product stays in the floats.

use std::ops::Range;

use num_bigint::BigUint;

use crate::algorithms::batches::{common_batch, flattened};
use crate::algorithms::doubling::{check_end, on_to_terms, steps_for, sum_of_images};
use crate::algorithms::estimate::Estimate;
use crate::algorithms::extended::{extended, extended_identity};
use crate::algorithms::factor::{DRIFTLESS_STEPS, few_roundings};
use crate::algorithms::forced::Role;
use crate::algorithms::krylov::{Krylov, most_steps};
use crate::dtype::DType;
use crate::graph::{Arguments, Domain, Function, Graph, Growth, Lowering, OnComplex, Operation, Parameter, Value};
use crate::kernels::{
    Conversion, LogSizes, Mode, Rebalanced, copy, fill, folded_product, product, rebalance, seams, term_sizes,
};
use crate::ops::complex;
use crate::record::{Method, Recorder, Tensor};
use crate::{Error, Result};

pub(crate) const KRON_SUM: Function = Function {
    name: "kron_sum",
    parameters: &[Parameter::Array("A"), Parameter::Array("B"), Parameter::OptionalInteger("terms")],
    help: "the sum of A^k ⊗ B^k over k < terms, which is A's order if not given",
    domain: Domain::Numbers,
    growth: Growth::Bounded(|_| Some(f64::INFINITY)),
    complex: OnComplex::Rule(complex::kron_sum),
    results: &[],
    body: add_kron_sum,
};

pub(crate) const KRON_SUM_ROWS: Function = Function {
    name: "kron_sum_rows",
    parameters: &[
        Parameter::Array("A"),
        Parameter::Array("B"),
        Parameter::Integer("terms"),
        Parameter::Size("first"),
        Parameter::Size("end"),
    ],
    help: "the rows of kron_sum from first up to, but not including, end",
    domain: Domain::Numbers,
    growth: Growth::Bounded(|_| Some(f64::INFINITY)),
    complex: OnComplex::Rule(complex::kron_sum),
    results: &[],
    body: add_kron_sum,
};

fn add_kron_sum(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [a, b] = arguments.arrays();
    let (batch, n, m) = graph.square_pair("kron_sum", a, b)?;
    let (rows, terms) = rows_and_terms(graph, arguments)?;
    let shape = [&batch[..], &[rows.end - rows.start, n * m]].concat();
    graph.add(KronSum { terms, rows }, &[a, b], shape)
}

pub(super) fn rows_and_terms(graph: &Graph, arguments: &Arguments) -> Result<(Range<u64>, BigUint)> {
    let [a, b] = arguments.arrays();
    let (_, n, m) = graph.square_pair("kron_sum", a, b)?;
    let rows = if let [first, end] = arguments.sizes[..] { first..end } else { 0..n * m };
    if rows.start > rows.end || rows.end > n * m {
        return Err(Error::Input(format!("the rows {rows:?} are not within the sum's 0..{}", n * m)));
    }
    Ok((rows, arguments.integers.first().map_or(Ok(n.into()), |terms| terms.count("the number of terms"))?))
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct KronSum {
    terms: BigUint,
    rows: Range<u64>,
}

impl Operation for KronSum {
    fn name(&self) -> &'static str {
        "Kronecker sum"
    }

    fn roles(&self) -> &'static [Role] {
        &[Role::Matrix; 2]
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let [a, b] = node.operands();
        Ok(vec![kron_sum(recorder, a, b, &self.terms, self.rows.clone(), node.attempt.method)?])
    }
}

/// The `rows` of Γ, for each pair of matrices.
fn kron_sum(
    recorder: &mut Recorder,
    a: &Tensor,
    b: &Tensor,
    terms: &BigUint,
    rows: Range<u64>,
    method: Method,
) -> Result<Tensor> {
    let batch = common_batch(&[a, b]);
    let (n, m, height) = (a.matrices().1, b.matrices().1, rows.end - rows.start);
    let result = recorder.alloc(a.dtype, &[&batch[..], &[height, n * m]].concat())?;
    if result.len() == 0 || terms.bits() == 0 {
        fill(recorder, &result, 0)?;
        return Ok(result);
    }
    let (a, b) = (flattened(recorder, a, &batch)?, flattened(recorder, b, &batch)?);
    let pairs = a.shape[0];
    let gamma = result.reshape(&[pairs, height, n, m]);

    let band = Band { gamma, rows: rows.clone() };

    let direct = u64::try_from(terms).ok().filter(|&terms| is_direct(recorder, &band.gamma, terms));
    match (direct, method) {
        (Some(terms), Method::First) if terms <= DRIFTLESS_STEPS || !a.dtype.rounds() => {
            let (sides, magnitudes) = powers(recorder, &a, &b, terms)?;
            if a.dtype.rounds() && terms > 2 {
                check_powers(recorder, &band.blocks(), &sides, &magnitudes)?;
            }
            band.blocks()
                .iter()
                .try_for_each(|block| block.add_terms(recorder, &block.rows_of(&sides), Mode::Assign))?;
        }
        (Some(_), _) | (None, Method::Stepped) => {
            band.sum_extended_powers(recorder, [&a, &b], terms, direct, method)?
        }
        (None, _) => {
            // Row r of Γ, as an n×m matrix, is Σ (Aᵀ)ᵏ·E·Bᵏ, where E has its only 1 at flat position r.
            let units = recorder.zeros(a.dtype, &[height, n * m])?;
            fill(recorder, &units.slice(1, rows).diagonal(), a.dtype.bits_of(1))?;
            let [a, b] = [a, b].map(|factor| factor.transposed().repeat(1, 1));
            let images = sum_of_images(recorder, [&a, &b, &units.reshape(&[height, n, m])], terms, pairs, method)?;
            return Ok(images.reshape(&result.shape));
        }
    }
    Ok(result)
}

/// Some rows of Γ.
struct Band {
    /// [pairs, rows, n, m]
    gamma: Tensor,
    rows: Range<u64>,
}

/// The rows of Γ that some rows of A's powers make with some rows of B's.
struct Block {
    factor_rows: [Range<u64>; 2],
    /// [pairs, rows of A, n, rows of B, m]
    gamma: Tensor,
}

impl Block {
    /// The block's rows of two sides' powers, whose third axis is the rows.
    fn rows_of(&self, sides: &[Tensor; 2]) -> [Tensor; 2] {
        [0, 1].map(|side| sides[side].slice(2, self.factor_rows[side].clone()))
    }

    /// Sums the Kronecker products of those rows, which are [pairs, terms, rows, order] on each side.
    fn add_terms(&self, recorder: &mut Recorder, [a, b]: &[Tensor; 2], mode: Mode) -> Result<()> {
        folded_product(recorder, &a.swap(1, 2).swap(2, 3), b, &self.gamma, mode)
    }
}

impl Band {
    /// Whole runs of m rows are one block, and a band may start or end inside a run.
    fn blocks(&self) -> Vec<Block> {
        let (rows, m) = (&self.rows, self.gamma.shape[3]);
        let (mut blocks, mut row) = (Vec::new(), rows.start);
        while row < rows.end {
            let (i, p, left) = (row / m, row % m, rows.end - row);
            let (runs, lines) = if p == 0 && left >= m { (left / m, m) } else { (1, left.min(m - p)) };
            let gamma = self.gamma.slice(1, row - rows.start..row - rows.start + runs * lines).split(1, runs, lines);
            blocks.push(Block { factor_rows: [i..i + runs, p..p + lines], gamma: gamma.swap(2, 3) });
            row += runs * lines;
        }
        blocks
    }

    /// The whole sum, from powers that are made in extended numbers, balanced term by term, and rounded. `direct` is
    /// the number of terms if the product over all of them is affordable.
    fn sum_extended_powers(
        &self,
        recorder: &mut Recorder,
        factors: [&Tensor; 2],
        terms: &BigUint,
        direct: Option<u64>,
        method: Method,
    ) -> Result<()> {
        let (dtype, [pairs, height, n, m]) = (self.gamma.dtype, [0, 1, 2, 3].map(|axis| self.gamma.shape[axis]));
        // This is the bound of `sum_of_images`, whose fallback this is for a sum of very many terms.
        let most = direct.unwrap_or_else(|| most_steps(recorder, [pairs * height, n.max(m), m]));
        let mut sequence = |factor: &Tensor| -> Result<Krylov> {
            let unit = extended_identity(recorder, dtype, factor.shape[1])?;
            Ok(Krylov::new(&extended(recorder, factor)?, &unit, method))
        };
        let mut sides = [sequence(factors[0])?, sequence(factors[1])?];
        let (steps, part) = (steps_for(terms, most), sides[0].part(recorder).min(sides[1].part(recorder)));
        let [last, largest] = [LogSizes::zeros(recorder, pairs, 1)?, LogSizes::zeros(recorder, pairs, 1)?];

        for first in (0..steps).step_by(part as usize) {
            let count = part.min(steps - first);
            let tables = [sides[0].next(recorder, count)?.swap(1, 2), sides[1].next(recorder, count)?.swap(1, 2)];
            for block in self.blocks() {
                let [a, b] = block.rows_of(&tables);
                let [a_sizes, b_sizes] =
                    [LogSizes::zeros(recorder, pairs, count)?, LogSizes::zeros(recorder, pairs, count)?];
                Conversion::of(&a).measure(recorder, None, &a_sizes)?;
                Conversion::of(&b).measure(recorder, None, &b_sizes)?;
                term_sizes(recorder, [&a_sizes, &b_sizes], true, &largest)?;
                if first + count == steps {
                    let [a, b] = [&a_sizes, &b_sizes].map(|sizes| LogSizes(sizes.0.slice(1, count - 1..count)));
                    term_sizes(recorder, [&a, &b], false, &last)?;
                }
                let powers = [recorder.alloc(dtype, &a.shape[..4])?, recorder.alloc(dtype, &b.shape[..4])?];
                Conversion::of(&a).balanced(&a_sizes, &b_sizes).store(recorder, &powers[0])?;
                Conversion::of(&b).balanced(&b_sizes, &a_sizes).store(recorder, &powers[1])?;
                block.add_terms(recorder, &powers, if first == 0 { Mode::Assign } else { Mode::Add })?;
            }
        }
        let word = largest.worst_error(recorder)?;
        check_end(recorder, dtype, terms, most, &[last, largest])?;
        let fallback = on_to_terms(dtype, terms, most, method);
        recorder.check(Estimate { word, what: "Kronecker sum", fallback });
        Ok(())
    }
}

/// Asks for extended numbers if a term of the blocks is further from one true step than a few roundings of their
/// largest.
fn check_powers(recorder: &mut Recorder, blocks: &[Block], sides: &[Tensor; 2], magnitudes: &Tensor) -> Result<()> {
    let (dtype, pairs, terms) = (sides[0].dtype, sides[0].shape[0], sides[0].shape[1]);
    // All sizes share one array, so that one dispatch clears them.
    let words = recorder.zeros(DType::WORDS, &[pairs, 1 + 2 * blocks.len() as u64 * (terms - 1), 2])?;
    let largest = LogSizes(words.slice(1, 0..1));
    for (index, block) in (0..).zip(blocks) {
        let sizes = [2 * index, 2 * index + 1]
            .map(|at| LogSizes(words.slice(1, 1 + at * (terms - 1)..1 + (at + 1) * (terms - 1))));
        // Each row of the powers is a recurrence of its own, in which A multiplies from the right.
        for (side, rows) in block.rows_of(sides).iter().enumerate() {
            let (step, how) = (sides[side].at(1, 1).transposed(), Rebalanced { magnitudes, side: side as u32 });
            seams(recorder, &step, &rows.transposed(), Some(how), &sizes[side])?;
        }
        term_sizes(recorder, sizes.each_ref(), true, &largest)?;
    }
    let tolerance = few_roundings(recorder, dtype, sides[0].shape[2].max(sides[1].shape[2]), terms);
    let (word, fallback) = (largest.worst_error(recorder)?, Some((tolerance, Method::Extended)));
    recorder.check(Estimate { word, what: "Kronecker sum", fallback });
    Ok(())
}

/// Whether keeping every power costs less than doubling the sum, and fits beside the result.
fn is_direct(recorder: &Recorder, gamma: &Tensor, terms: u64) -> bool {
    let [pairs, height, n, m] = [0, 1, 2, 3].map(|axis| gamma.shape[axis] as f64);
    let (terms, entries) = (terms as f64, height * n * m);
    let direct = terms * (entries + n.powi(3) + m.powi(3));
    // Each round of doubling also moves the whole sum through memory a few times.
    let doubling = 1.5 * terms.log2().max(1.0) * (entries * (n + m + 256.0) + n.powi(3) + m.powi(3));
    let bytes = pairs * terms * (n * n + m * m) * gamma.dtype.bytes() as f64;
    terms <= 2.0 || (direct <= doubling && bytes <= recorder.target.adapter.max_memory as f64 / 2.0)
}

/// The first `terms` powers of each factor, as [pairs, terms, n, n]. For floats, the k-th powers are
/// scaled by opposite powers of two, which follow from the log magnitudes that come with them.
fn powers(recorder: &mut Recorder, a: &Tensor, b: &Tensor, terms: u64) -> Result<([Tensor; 2], Tensor)> {
    let (pairs, dtype) = (a.shape[0], a.dtype);
    // Factors of one order share a tensor, and so each round's dispatches.
    let orders = if a.shape == b.shape { vec![(a.shape[1], 2)] } else { vec![(a.shape[1], 1), (b.shape[1], 1)] };
    let mut families = Vec::new();
    for (order, sides) in orders {
        let family = recorder.alloc(dtype, &[pairs, sides, terms, order, order])?;
        fill(recorder, &family.at(2, 0), 0)?;
        fill(recorder, &family.at(2, 0).diagonal(), dtype.bits_of(1))?;
        families.push(family);
    }
    let last = &families[families.len() - 1];
    let sides = [families[0].at(1, 0), last.at(1, last.shape[1] - 1)];
    if terms > 1 {
        copy(recorder, a, &sides[0].at(1, 1))?;
        copy(recorder, b, &sides[1].at(1, 1))?;
    }

    let rounds = u64::from((terms - 1).next_power_of_two().ilog2());
    let magnitudes = recorder.zeros(DType::WORDS, &[if dtype.rounds() { rounds } else { 0 }, pairs, 2])?;
    for round in 0..rounds {
        let known = 1 << round;
        let new = known.min(terms - 1 - known);
        let jumps: Vec<Tensor> = families.iter().map(|family| family.at(2, known)).collect();
        rebalance(recorder, &jumps, &magnitudes.at(0, round))?;
        for (family, jump) in families.iter().zip(&jumps) {
            let stacked = |first: u64| family.slice(2, first..first + new).merge(2);
            product(recorder, &stacked(1), jump, &stacked(known + 1), Mode::Assign)?;
        }
    }
    Ok((sides, magnitudes))
}
