//! The series Σ Aᵏ C Bᵏ in plain floats, by doubling.
//!
//! A round of doubling is X ← X + A X B, A ← A², B ← B². What the sum lacks after it is exactly A X B, for the
//! true X and the squared A and B, so a bound on their norms ends the rounds and no increment is looked at. The
//! norm is the order times the largest entry, which is submultiplicative.
//!
//! Rounding can make powers vanish that truly do not. So the series is summed again for the residual: that
//! refines X, and the size of the correction tells how many digits were right. If too few were, the series is
//! summed by `extended`. In f64 the second sum is gated off if it could show nothing: the powers have vanished early, none of the
//! squares has swelled, and the residual is a few roundings. Only that last test sees a swell of the powers in between.
//!
//! Every round is recorded, and those after the last that is needed are gated off. So that these are few, the first method has
//! only the rounds that nearly all series need. A large batch of small equations is a resident loop, which truly stops.

use super::resident::ResidentSum;
use super::verdict::Series;
use crate::Result;
use crate::algorithms::batches::{as_lines, common_batch};
use crate::algorithms::estimate::retry_if_set;
use crate::algorithms::products::matmul;
use crate::dtype::DType;
use crate::kernels::{GainTest, Mode, StoppingTest, assign, copy, max_abs, product, rebalance, test_convergence};
use crate::record::{LogMagnitude, Method, Recorder, Tensor};

/// The relative error at which the sum for a correction ends.
const CORRECTION_TOLERANCE: f64 = 1e-4;

/// The rounds of the first method, which leave half the digits of f64.
const FIRST_ROUNDS: u32 = 26;
/// A large batch has many workgroups to gate off in each round. It starts with the rounds for a spectral radius of 0.999.
const FIRST_ROUNDS_OF_MANY: u32 = 16;
const MANY: u64 = 256;
/// Most series end within so many rounds. The second sum reuses their powers, and later ones are tested less often.
const USUAL_ROUNDS: u32 = 12;

/// Squared powers whose largest entries have at most this product count as not having swelled.
const HARMLESS_GAIN: f64 = 4.0;

/// Dense batches of A and B, of one shape; no B where it is Aᵀ, so that one squaring serves both. It is then Aᵀ that is
/// dense, since products are fastest with a right factor that is not transposed.
#[derive(Clone)]
pub(super) struct Pair {
    pub a: Tensor,
    pub b: Option<Tensor>,
}

/// The sum after one step of refinement. It sets the words of `series`.
pub(super) fn refined_sum(
    recorder: &mut Recorder,
    pair: &Pair,
    c: &Tensor,
    series: &Series,
    method: Method,
) -> Result<Tensor> {
    let mut doubling = Doubling::new(recorder, pair, series.failed, method)?;
    // The largest entry times the order bounds a norm.
    let entries = (c.matrices().1 * c.matrices().2) as f64;
    let resident = |recorder: &mut Recorder, start: &Tensor, tolerance: f64| {
        let sum = (method == Method::First).then(|| ResidentSum::of(recorder, pair, start, tolerance)).transpose()?;
        sum.flatten().map(|sum| sum.record(recorder)).transpose()
    };
    let tolerance = c.dtype.roundoff() / entries;
    let rough = match resident(recorder, c, tolerance)? {
        Some(sum) => sum,
        None => {
            let (x, done) = (recorder.converted(c, c.dtype)?, recorder.gate_word()?);
            doubling.sum_in_place(recorder, &x, tolerance, done).map(|()| x)?
        }
    };

    let (residual, tolerance) = (residual(recorder, pair, &rough, c)?, CORRECTION_TOLERANCE / entries);
    let mut refinement_gate = recorder.gate;
    let correction = match resident(recorder, &residual, tolerance)? {
        Some(sum) => sum,
        None => {
            let done = recorder.gate_word()?;
            if c.dtype == DType::F64 && doubling.magnitudes.is_some() {
                refinement_gate = doubling.gate_if_sound(recorder, [&rough, &residual], series.residual, done)?;
            }
            doubling.sum_in_place(recorder, &residual, tolerance, done).map(|()| residual)?
        }
    };
    let x = recorder.computed(c.dtype, &c.shape, |f| f.add(f.read(&rough), f.read(&correction)))?;
    recorder.gated(refinement_gate, |recorder| {
        let x_magnitudes = max_abs_of_each(recorder, &x)?;
        max_abs(recorder, &as_lines(&correction), &[&x_magnitudes], &recorder.status_tensor(series.error))?;
        measure_residual(recorder, pair, &x, c, series.residual)
    })?;
    Ok(x)
}

/// Leaves the log magnitude of the largest relative residual in the status word `word`.
pub(super) fn measure_residual(recorder: &mut Recorder, pair: &Pair, x: &Tensor, c: &Tensor, word: u32) -> Result<()> {
    let x_magnitudes = max_abs_of_each(recorder, x)?;
    let gains = pair.gains(recorder, c.matrices().0)?.reshape(&x_magnitudes.shape);
    let residual = residual(recorder, pair, x, c)?;
    max_abs(recorder, &as_lines(&residual), &[&x_magnitudes, &gains], &recorder.status_tensor(word))
}

/// The log magnitude of each matrix of a dense batch, as [matrices, 1, 1].
fn max_abs_of_each(recorder: &mut Recorder, matrices: &Tensor) -> Result<Tensor> {
    let lines = as_lines(matrices);
    let magnitudes = recorder.zeros(DType::WORDS, &lines.shape[..2])?;
    max_abs(recorder, &lines, &[], &magnitudes).map(|()| magnitudes.repeat(2, 1))
}

/// The rounds of doubling that a series may take. One that needs more terms magnifies one rounding of A to over 1%,
/// which the residual may be too coarse to show.
pub(super) fn most_rounds(dtype: DType) -> u32 {
    (0.25 / dtype.roundoff()).log2().round() as u32
}

/// The rounds of doubling for one pair, which several sums share.
struct Doubling {
    rounds: u32,
    /// The powers of the first rounds.
    kept: Vec<Pair>,
    most_kept: usize,
    /// [rounds + 1, pairs, sides]: the log magnitudes of each round's powers, from the first sum on.
    magnitudes: Option<Tensor>,
    /// The status words for a series that overflows, and for one that the rounds do not end.
    failed: u32,
    unsettled: u32,
    /// The status word for a series that is long, or whose powers swell.
    magnifies: u32,
}

impl Doubling {
    fn new(recorder: &mut Recorder, pair: &Pair, failed: u32, method: Method) -> Result<Self> {
        let most = most_rounds(pair.a.dtype);
        let first = if pair.count() >= MANY { FIRST_ROUNDS_OF_MANY } else { FIRST_ROUNDS };
        let rounds = if method == Method::First && recorder.target.can_run_again() { most.min(first) } else { most };
        let unsettled = if rounds < most { recorder.status(1)? } else { failed };
        if rounds < most {
            retry_if_set(recorder, unsettled, Method::AllRounds);
        }
        let bytes = (pair.a.len() + pair.b.as_ref().map_or(0, Tensor::len)) * pair.a.dtype.bytes();
        let most_kept =
            ((recorder.target.adapter.max_memory / 64).min(1 << 28) / bytes).min(USUAL_ROUNDS.into()) as usize;
        let magnifies = recorder.status(1)?;
        Ok(Self { rounds, kept: vec![pair.clone()], most_kept, magnitudes: None, failed, unsettled, magnifies })
    }

    /// Returns a new gate, which is set if the first sum `x` needs no refinement. Then `done` is set too, and the word
    /// `reported` gets the relative `residual`.
    fn gate_if_sound(
        &self,
        recorder: &mut Recorder,
        [x, residual]: [&Tensor; 2],
        reported: u32,
        done: u32,
    ) -> Result<u32> {
        let (refinement_gate, relative, x_magnitudes) =
            (recorder.gate_word()?, recorder.status(1)?, max_abs_of_each(recorder, x)?);
        let [relative, magnifies, sound, reported, done] =
            [relative, self.magnifies, refinement_gate, reported, done].map(|word| recorder.status_tensor(word));
        max_abs(recorder, &as_lines(residual), &[&x_magnitudes], &relative)?;
        let roundings = 8.0 + 4.0 * ((x.matrices().1 + x.matrices().2) as f64).sqrt();
        assign(recorder, &sound, |f| {
            let (bound, [no, yes]) =
                (f.magnitude(LogMagnitude::of(roundings * x.dtype.roundoff())), [0, 1].map(|bit| f.constant(bit)));
            f.if_set(f.load(&magnifies), no, f.if_less(f.load(&relative), bound, yes, no))
        })?;
        assign(recorder, &reported, |f| {
            f.max(f.load(&reported), f.if_set(f.load(&sound), f.load(&relative), f.constant(0)))
        })?;
        copy(recorder, &sound, &done).map(|()| refinement_gate)
    }

    /// Replaces X with Σ Aᵏ X Bᵏ, up to the powers whose largest entries have a product within the `tolerance`. A later sum must
    /// have a larger one, since it finds only the powers that the first has needed. `done` is the gate of its rounds.
    fn sum_in_place(&mut self, recorder: &mut Recorder, x: &Tensor, tolerance: f64, done: u32) -> Result<()> {
        let (mut powers, is_first) = (self.kept[0].clone(), self.magnitudes.is_none());
        let shape = [u64::from(self.rounds) + 1, powers.count(), 1 + u64::from(powers.b.is_some())];
        let all = self.magnitudes.take().map_or_else(|| recorder.zeros(DType::WORDS, &shape), Ok)?;
        for round in 0..=self.rounds {
            let (magnitudes, is_last) = (all.at(0, round.into()), round == self.rounds);
            let is_tested = round < USUAL_ROUNDS || round % 4 == 2 || is_last;
            let harmless = if round + 1 < USUAL_ROUNDS { HARMLESS_GAIN } else { f64::MIN_POSITIVE };
            let test = StoppingTest {
                tolerance,
                done,
                failed: self.failed,
                gain: Some(GainTest { word: self.magnifies, most: harmless }),
            };
            let kept = self.kept.get(round as usize).cloned();
            powers = recorder.gated(test.done, |recorder| -> Result<Pair> {
                let is_new = is_first || kept.is_none();
                let powers = kept.map_or_else(|| powers.squared(recorder), Ok)?;
                if (is_first && is_tested) || (is_new && powers.b.is_some()) {
                    powers.measure(recorder, &magnitudes)?;
                }
                Ok(powers)
            })?;
            if is_first && (1..self.most_kept).contains(&(round as usize)) {
                self.kept.push(powers.clone());
            }
            if is_tested {
                test_convergence(recorder, &magnitudes, test, is_last.then_some(self.unsettled))?;
            }
            if !is_last {
                recorder.gated(test.done, |recorder| {
                    let left = matmul(recorder, &powers.a, x)?;
                    product(recorder, &left, &powers.right(), x, Mode::Add)
                })?;
            }
        }
        self.magnitudes = Some(all);
        Ok(())
    }
}

/// (A X B − X) + C. In this order C survives even where it is below the rounding of X.
fn residual(recorder: &mut Recorder, pair: &Pair, x: &Tensor, c: &Tensor) -> Result<Tensor> {
    let left = matmul(recorder, &pair.a, x)?;
    let image = matmul(recorder, &left, &pair.right())?;
    recorder.computed(x.dtype, &x.shape, |f| f.add(f.sub(f.read(&image), f.read(x)), f.read(c)))
}

impl Pair {
    /// Copies of the factors, since they are rebalanced in place.
    pub fn new(recorder: &mut Recorder, a: &Tensor, b: Option<&Tensor>) -> Result<Self> {
        let pairs = common_batch(&[a, b.unwrap_or(a)]);
        let mut own = |factor: &Tensor| {
            recorder.converted(&factor.broadcast(&[&pairs[..], &[factor.matrices().1; 2]].concat()), factor.dtype)
        };
        Ok(match b {
            Some(b) => Self { a: own(a)?, b: Some(own(b)?) },
            None => Self { a: own(&a.transposed())?.transposed(), b: None },
        })
    }

    /// A word for each pair, which is set if its powers have not decayed after all the rounds that a series may take.
    pub fn diverges(mut self, recorder: &mut Recorder) -> Result<Tensor> {
        for _ in 1..most_rounds(self.a.dtype) {
            if self.b.is_some() {
                let magnitudes = self.zero_magnitudes(recorder)?;
                self.measure(recorder, &magnitudes)?;
            }
            self = recorder.exactly(|recorder| self.squared(recorder))?;
        }
        let [a, b] = self.magnitudes(recorder)?;
        let entries = self.a.matrices().1 * self.right().matrices().1;
        let decayed = LogMagnitude::ONE.0 + LogMagnitude::of(0.25 / entries as f64).0;
        recorder.computed(DType::WORDS, &a.shape, |f| {
            f.if_less(f.add(f.read(&a), f.read(&b)), f.constant(decayed.into()), f.constant(0), f.constant(1))
        })
    }

    /// The log magnitudes of each A and each B.
    fn magnitudes(&self, recorder: &mut Recorder) -> Result<[Tensor; 2]> {
        let magnitudes = self.zero_magnitudes(recorder)?;
        self.measure(recorder, &magnitudes)?;
        let (batch, sides) = (self.a.matrices().0, magnitudes.shape[1]);
        let magnitudes = magnitudes.reshape(&[batch, &[sides]].concat());
        Ok([0, sides - 1].map(|side| magnitudes.at(batch.len(), side)))
    }

    pub fn count(&self) -> u64 {
        self.a.matrices().0.iter().product()
    }

    fn right(&self) -> Tensor {
        self.b.clone().unwrap_or_else(|| self.a.transposed())
    }

    fn squared(&self, recorder: &mut Recorder) -> Result<Self> {
        let mut square = |factor: &Tensor| matmul(recorder, factor, factor);
        Ok(match &self.b {
            Some(b) => Self { a: square(&self.a)?, b: Some(square(b)?) },
            None => Self { a: square(&self.right())?.transposed(), b: None },
        })
    }

    fn zero_magnitudes(&self, recorder: &mut Recorder) -> Result<Tensor> {
        recorder.zeros(DType::WORDS, &[self.count(), 1 + u64::from(self.b.is_some())])
    }

    /// Leaves the factors' largest magnitudes in `magnitudes`, and then scales them against each other.
    fn measure(&self, recorder: &mut Recorder, magnitudes: &Tensor) -> Result<()> {
        let Some(b) = &self.b else { return max_abs(recorder, &as_lines(&self.right()), &[], magnitudes) };
        let side = |factor: &Tensor| factor.reshape(&[self.count(), 1, factor.matrices().1, factor.matrices().2]);
        rebalance(recorder, &[side(&self.a), side(b)], magnitudes)
    }

    /// The log magnitude of max(1, max|A|·max|B|) for each matrix of `batch`.
    fn gains(&self, recorder: &mut Recorder, batch: &[u64]) -> Result<Tensor> {
        let [a, b] = self.magnitudes(recorder)?;
        let LogMagnitude(one) = LogMagnitude::ONE;
        recorder.computed(DType::WORDS, batch, |f| {
            let product = f.add(f.read(&a), f.read(&b));
            f.sub(f.max(product, f.constant((2 * one).into())), f.constant(one.into()))
        })
    }
}
