//! What squaring and doubling need of matrices, so that one algorithm serves three ways of holding them: as they are,
//! as [`PerturbedPair`], and in extended numbers.

use num_bigint::BigUint;

use super::products::matmul;
use crate::Result;
use crate::dtype::DType;
use crate::kernels::{Mode, assign, max_abs, product, rebalance};
use crate::record::{Recorder, Tensor};

/// Over this many steps, squaring in the states' own type stays near the plain loop.
pub(crate) const DRIFTLESS_STEPS: u64 = 1024;

/// A batch of matrices.
pub(crate) trait Factor: Clone {
    fn times(&self, recorder: &mut Recorder, right: &Self) -> Result<Self>;

    /// Adds a product in place.
    fn add_product(&self, recorder: &mut Recorder, left: &Self, right: &Self) -> Result<()>;

    fn copied(&self, recorder: &mut Recorder) -> Result<Self>;

    /// Two batches of one shape, with each pair scaled so that its Kronecker product stays and neither side leaves
    /// the range before that does. They must be the caller's own dense copies.
    fn balanced(recorder: &mut Recorder, pair: [Self; 2]) -> Result<[Self; 2]>;

    fn squared(&self, recorder: &mut Recorder) -> Result<Self> {
        self.times(recorder, self)
    }
}

impl Factor for Tensor {
    fn times(&self, recorder: &mut Recorder, right: &Self) -> Result<Self> {
        matmul(recorder, self, right)
    }

    fn add_product(&self, recorder: &mut Recorder, left: &Self, right: &Self) -> Result<()> {
        product(recorder, left, right, self, Mode::Add)
    }

    fn copied(&self, recorder: &mut Recorder) -> Result<Self> {
        recorder.converted(self, self.dtype)
    }

    fn balanced(recorder: &mut Recorder, pair: [Self; 2]) -> Result<[Self; 2]> {
        if pair[0].dtype.rounds() {
            let count = pair[0].matrices().0.iter().product();
            let magnitudes = recorder.zeros(DType::WORDS, &[count, 2])?;
            let sides = pair.each_ref().map(|side| side.reshape(&[count, 1, side.matrices().1, side.matrices().2]));
            rebalance(recorder, &sides, &magnitudes)?;
        }
        Ok(pair)
    }
}

/// Floats, and along a first axis of 2 a second copy that is moved by a rounding at every squaring. The two make
/// different rounding errors, so the distance between their results estimates the error of either.
#[derive(Clone)]
pub(crate) struct PerturbedPair(Tensor);

impl PerturbedPair {
    /// The perturbed pair of `tensor` in `dtype`. All that meet in a product must have one rank.
    pub fn of(recorder: &mut Recorder, tensor: &Tensor, dtype: DType) -> Result<Self> {
        Self(recorder.converted(&tensor.repeat(0, 2), dtype)?).jittered(recorder)
    }

    fn jittered(self, recorder: &mut Recorder) -> Result<Self> {
        let second = self.0.at(0, 1);
        assign(recorder, &second, |f| f.jittered(f.read(&second)))?;
        Ok(self)
    }

    /// The first copy, and a status word with the log magnitude of the largest relative distance in any of its
    /// `members`.
    pub fn compared(&self, recorder: &mut Recorder, members: u64) -> Result<(Tensor, u32)> {
        let [first, second] = [0, 1].map(|copy| self.0.at(0, copy));
        relative_gap(recorder, &first, &second, members).map(|word| (first, word))
    }
}

/// A status word with the log magnitude of the largest relative distance between two dense tensors in any of their `members`. The
/// second is used up.
pub(crate) fn relative_gap(recorder: &mut Recorder, first: &Tensor, second: &Tensor, members: u64) -> Result<u32> {
    let lines = |tensor: &Tensor| tensor.reshape(&[members, 1, tensor.len() / members]);
    let sizes = recorder.zeros(DType::WORDS, &[members, 1])?;
    max_abs(recorder, &lines(first), &[], &sizes)?;
    assign(recorder, second, |f| f.normal_gap(f.read(first), f.read(second)))?;
    let word = recorder.status(1)?;
    max_abs(recorder, &lines(second), &[&sizes.repeat(2, 1)], &recorder.status_tensor(word)).map(|()| word)
}

impl Factor for PerturbedPair {
    fn times(&self, recorder: &mut Recorder, right: &Self) -> Result<Self> {
        self.0.times(recorder, &right.0).map(Self)
    }

    fn add_product(&self, recorder: &mut Recorder, left: &Self, right: &Self) -> Result<()> {
        self.0.add_product(recorder, &left.0, &right.0)
    }

    fn copied(&self, recorder: &mut Recorder) -> Result<Self> {
        self.0.copied(recorder).map(Self)
    }

    fn balanced(recorder: &mut Recorder, pair: [Self; 2]) -> Result<[Self; 2]> {
        Ok(Tensor::balanced(recorder, pair.map(|pair| pair.0))?.map(Self))
    }

    fn squared(&self, recorder: &mut Recorder) -> Result<Self> {
        self.times(recorder, self)?.jittered(recorder)
    }
}

/// The relative error that is still taken for a few roundings, after products of this depth that lie `chain` deep.
pub(crate) fn few_roundings(recorder: &Recorder, dtype: DType, depth: u64, chain: u64) -> f64 {
    let on_units = if dtype == DType::F32 && recorder.target.options.fast { 64.0 } else { 1.0 };
    // Errors add up as a random walk, and in full where a matrix has two eigenvalues that squaring makes one.
    let (depth, chain) = (depth as f64, chain as f64);
    let roundings = 128.0 + 2.0 * (2.0 + depth.sqrt()) * (2.0 + chain).sqrt() + 0.75 * chain.min(1024.0);
    roundings * on_units * dtype.roundoff()
}

/// M^exponent·V, where no V is the identity. The result is none if it is that identity.
pub(crate) fn power_times<T: Factor>(
    recorder: &mut Recorder,
    m: &T,
    exponent: &BigUint,
    v: Option<&T>,
) -> Result<Option<T>> {
    let (mut square, mut result) = (m.clone(), v.cloned());
    for bit in 0..exponent.bits() {
        if bit > 0 {
            square = square.squared(recorder)?;
        }
        if exponent.bit(bit) {
            result = Some(result.map_or_else(|| Ok(square.clone()), |result| square.times(recorder, &result))?);
        }
    }
    Ok(result)
}
