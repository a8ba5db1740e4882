//! What a run tells besides its results.

use std::fmt;

use super::error::listed;
use crate::Singular;

/// The statistics and findings of one run.
///
/// ```
/// # use kronwave::{F32, Gpu, Options, ndarray::array};
/// let mut options = Options::default();
/// options.force = true;
/// let batch = array![[[2.0]], [[0.0]]];
/// let mut plan = Gpu::with_options(&options)?.plan(F32);
/// let batch = plan.input(&batch)?;
/// let inverses = plan.inverse(batch)?;
/// let outcome = plan.prepare(&[inverses])?.run()?;
/// assert_eq!(outcome.arrays[0][[0, 0, 0]], 0.5);
/// assert_eq!(outcome.report.singular[0].matrices, [1]);
/// assert_eq!(outcome.report.stats.submissions, 2); // The second proves that the matrix is singular.
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// Counts and times.
    pub stats: Stats,
    /// Doubts about a result that was handed over. Each is also logged as a warning.
    pub warnings: Vec<Warning>,
    /// For each of those, the line of a script that it comes from. Fused operations have the line of the last.
    pub warning_lines: Vec<Option<usize>>,
    /// The refusals that [`Options::force`](crate::Options::force) overrode.
    pub singular: Vec<Singular>,
    /// The largest relative residual of the plan's solutions in floats. For A x = b it is
    /// max|b − A x| / (max|A|·max|x|), and for the series of X = A X B + C it is
    /// max|A X B + C − X| / (max(1, max|A|·max|B|)·max|X|).
    pub residual: Option<f64>,
}

/// Counts and times of a run. Times are in milliseconds.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// Submissions with dispatches in them.
    pub submissions: u64,
    /// Submissions that only copy, which transfers of more than 64 MiB stream through.
    pub transfer_submissions: u64,
    /// Dispatches.
    pub dispatches: u64,
    /// The host's time to stage the inputs that changed since the last run.
    pub upload_ms: f64,
    /// From the first dispatch to the last, by the device's clock; without one, from the submission
    /// to its completion.
    pub device_ms: f64,
    /// The host's time to take the results.
    pub download_ms: f64,
    /// All of the above, with the planning and compiling that this run needed.
    pub total_ms: f64,
    /// The device memory that the plan holds, in bytes, without staging buffers.
    pub device_bytes: u64,
    /// The share of each kernel, with [`Options::profile`](crate::Options::profile).
    pub kernels: Vec<KernelStats>,
}

/// One kernel's share of a run.
///
/// ```
/// # use kronwave::{F32, Gpu, Options};
/// let mut options = Options::default();
/// options.profile = true;
/// let mut plan = Gpu::with_options(&options)?.plan(F32);
/// let identity = plan.eye(2)?;
/// let stats = plan.prepare(&[identity])?.run_on_device()?.stats;
/// assert_eq!(stats.kernels.iter().map(|share| share.dispatches).sum::<u64>(), stats.dispatches);
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct KernelStats {
    /// The name of its shader. These names may change between releases.
    pub kernel: &'static str,
    /// Its dispatches.
    pub dispatches: u64,
    /// Their time in milliseconds, if the adapter has a clock that can be read between dispatches. A kernel
    /// that a replayed loop runs, or that comes right after one, has none.
    pub device_ms: Option<f64>,
}

/// A doubt about a result.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// An inverse, a solution or a determinant may have fewer than two right digits; this is the estimate of its
    /// relative error.
    IllConditioned(f64),
    /// Refinement left this relative residual, far above the type's rounding.
    LargeResidual(f64),
    /// Another reason why the result may be inaccurate, in words.
    Accuracy(String),
    /// An elementwise formula gave NaN at an entry where no operand is NaN.
    InvalidOperation,
    /// A loop that has a stopping test used up its rounds before all of its members stopped.
    #[non_exhaustive]
    NotStopped {
        /// The line of the script that the loop starts on.
        line: Option<usize>,
        /// How many rounds the loop has.
        rounds: u64,
        /// The positions of those members, counted from 0 in row-major order.
        members: Vec<usize>,
        /// How many members there are; 1 if the test is a scalar.
        batch: usize,
    },
    /// The series of a Lyapunov equation did not converge, and the direct method solved it. If A is not stable, that X is no
    /// covariance.
    #[non_exhaustive]
    SeriesDiverged {
        /// The positions of those A in their batch, counted from 0 in row-major order.
        members: Vec<usize>,
        /// How many matrices that batch has.
        batch: usize,
    },
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::IllConditioned(error) => {
                write!(f, "the matrix is nearly singular: expect a relative error of about {error:.0e}")
            }
            Self::LargeResidual(residual) => write!(f, "the relative residual stayed large, at {residual:.1e}"),
            Self::Accuracy(reason) => f.write_str(reason),
            Self::NotStopped { line, rounds, members, batch } => {
                let place = line.map_or_else(String::new, |line| format!(" on line {line}"));
                write!(f, "the loop{place} used up its {rounds} rounds without a break")?;
                if *batch > 1 {
                    write!(f, " for {} of {batch} members ({})", members.len(), listed(members))
                } else {
                    Ok(())
                }
            }
            Self::SeriesDiverged { members, batch } => {
                let which = if *batch > 1 {
                    format!(" for {} of {batch} matrices ({})", members.len(), listed(members))
                } else {
                    String::new()
                };
                write!(
                    f,
                    "the Lyapunov series did not converge{which}, so X was solved for directly; unless A is stable, it is no covariance"
                )
            }
            Self::InvalidOperation => f.write_str(
                "an elementwise formula made NaN; look for 0/0, a difference of infinities, 0 times infinity, or a \
                 function outside its domain",
            ),
        }
    }
}

impl Stats {
    pub(crate) fn count_kernel(&mut self, share: KernelStats) {
        match self.kernels.iter_mut().find(|known| known.kernel == share.kernel) {
            Some(known) => {
                known.dispatches += share.dispatches;
                known.device_ms = known.device_ms.zip(share.device_ms).map(|(before, more)| before + more);
            }
            None => self.kernels.push(share),
        }
    }
}

impl Report {
    /// Adds the report of a later band of the same job.
    pub(crate) fn absorb(&mut self, later: Self) {
        let (own, other) = (&mut self.stats, later.stats);
        own.submissions += other.submissions;
        own.transfer_submissions += other.transfer_submissions;
        own.dispatches += other.dispatches;
        own.upload_ms += other.upload_ms;
        own.device_ms += other.device_ms;
        own.download_ms += other.download_ms;
        own.total_ms += other.total_ms;
        own.device_bytes = own.device_bytes.max(other.device_bytes);
        other.kernels.into_iter().for_each(|share| own.count_kernel(share));
        for (warning, line) in later.warnings.into_iter().zip(later.warning_lines) {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
                self.warning_lines.push(line);
            }
        }
    }
}

/// The milliseconds since `start`.
pub(crate) fn elapsed_ms(start: std::time::Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}
