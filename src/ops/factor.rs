//! What squaring and doubling need of matrices, so that one algorithm serves three ways of holding them: as they are,
//! as [`Twins`], and in extended numbers.

use super::matmul;
use crate::Result;
use crate::kernels::{Formula, Mode, Recorder, Tensor, Term, elementwise, peak, product, rebalance};
use crate::ring::Arith;

/// A batch of matrices.
pub(super) trait Factor: Clone {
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
        recorder.converted(self, self.arith)
    }

    fn balanced(recorder: &mut Recorder, pair: [Self; 2]) -> Result<[Self; 2]> {
        if pair[0].arith.is_float() {
            let count = pair[0].matrices().0.iter().product();
            let levels = recorder.zeros(Arith::WORDS, &[count, 2])?;
            let sides = pair.each_ref().map(|side| side.reshape(&[count, 1, side.matrices().1, side.matrices().2]));
            rebalance(recorder, &sides, &levels)?;
        }
        Ok(pair)
    }
}

/// Floats, and along a first axis of 2 a second copy that is moved by a rounding at every squaring. The two make
/// different rounding errors, so the distance between their results estimates the error of either.
#[derive(Clone)]
pub(super) struct Twins(Tensor);

impl Twins {
    /// The twins of `tensor` in `arith`. All that meet in a product must have one rank.
    pub fn of(recorder: &mut Recorder, tensor: &Tensor, arith: Arith) -> Result<Self> {
        Self(recorder.converted(&tensor.repeat(0, 2), arith)?).jittered(recorder)
    }

    fn jittered(self, recorder: &mut Recorder) -> Result<Self> {
        let second = self.0.at(0, 1);
        elementwise(recorder, &Formula::call("jittered", &[Term::Operand(0)]), &[&second], &second)?;
        Ok(self)
    }

    /// The first twin, and a status word with the level of the largest relative distance in any of its `members`.
    pub fn compared(&self, recorder: &mut Recorder, members: u64) -> Result<(Tensor, u32)> {
        let [first, second] = [0, 1].map(|twin| self.0.at(0, twin));
        let lines = |tensor: &Tensor| tensor.reshape(&[members, 1, tensor.len() / members]);
        let sizes = recorder.zeros(Arith::WORDS, &[members, 1])?;
        peak(recorder, &lines(&first), &[], &sizes)?;
        elementwise(
            recorder,
            &Formula::call("normal_gap", &[Term::Operand(0), Term::Operand(1)]),
            &[&first, &second],
            &second,
        )?;
        let word = recorder.status(1)?;
        peak(recorder, &lines(&second), &[&sizes.repeat(2, 1)], &recorder.status_tensor(word))?;
        Ok((first, word))
    }
}

impl Factor for Twins {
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
        Ok(Tensor::balanced(recorder, pair.map(|twins| twins.0))?.map(Self))
    }

    fn squared(&self, recorder: &mut Recorder) -> Result<Self> {
        self.times(recorder, self)?.jittered(recorder)
    }
}

/// The relative error that is still taken for a few roundings, after products of this depth that lie `chain` deep.
pub(super) fn few_roundings(recorder: &Recorder, arith: Arith, depth: u64, chain: u64) -> f64 {
    let on_units = if arith == Arith::F32 && recorder.target.options.fast { 64.0 } else { 1.0 };
    // Errors add up as a random walk, and in full where a matrix has two eigenvalues that squaring makes one.
    let (depth, chain) = (depth as f64, chain as f64);
    let roundings = 128.0 + 2.0 * (2.0 + depth.sqrt()) * (2.0 + chain).sqrt() + 0.75 * chain.min(1024.0);
    roundings * on_units * arith.roundoff()
}
