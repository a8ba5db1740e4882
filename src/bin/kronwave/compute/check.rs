//! `--verify`: picks the host's check for a command, and reports its verdict.

use kronwave::ndarray::ArrayD;
use kronwave::{Error, Result, Ring};

use super::Operation;
use super::job::Job;
use crate::messages::say;
use crate::number::{Kind, Number};
use crate::verify::{self, Finding, IterateCheck, KronSumCheck, Verdict};

type Whole<'a, E> = Box<dyn FnOnce(&ArrayD<E>) -> Result<Finding> + 'a>;

pub enum Check<'a, E> {
    KronSum(KronSumCheck),
    Iterate(IterateCheck),
    /// The other checks need the whole result.
    Held {
        entries: Vec<E>,
        shape: Vec<usize>,
        check: Whole<'a, E>,
    },
}

impl<'a, E: Number> Check<'a, E> {
    pub fn new<R: Ring<Elem = E>>(job: &'a Job<R>, shape: &[usize]) -> Result<Self> {
        let (ring, x) = (job.ring, |operand: usize| &job.operands[operand].array);
        let check: Whole<E> = match job.operation {
            Operation::KronSum { apply: None, .. } => {
                return Ok(Self::KronSum(KronSumCheck::new(ring, x(0), x(1), &job.terms(), Some(job.rows()))));
            }
            Operation::Iterate { steps, skip, .. } => {
                return Ok(Self::Iterate(IterateCheck::new(ring, x(0), x(1), *steps, skip)));
            }
            Operation::KronSum { .. } => {
                Box::new(move |y| Ok(verify::kron_sum_apply(ring, x(0), x(1), &job.terms(), x(2), y)))
            }
            Operation::Kron { .. } => Box::new(move |y| Ok(verify::kron(ring, x(0), x(1), y))),
            Operation::Matmul { .. } => Box::new(move |y| Ok(verify::matmul(ring, x(0), x(1), y))),
            Operation::Power { e, .. } => Box::new(move |y| Ok(verify::power(ring, x(0), e, y))),
            Operation::Inverse { .. } => Box::new(move |y| Ok(verify::inverse(ring, x(0), y))),
            Operation::Solve { .. } => Box::new(move |y| Ok(verify::solve(ring, x(0), x(1), y))),
            Operation::Det { log: false, .. } => Box::new(move |y| Ok(verify::det(ring, x(0), y))),
            Operation::Det { log: true, .. } => Box::new(move |y| Ok(verify::log_det(ring, x(0), y))),
            Operation::Rank { .. } => Box::new(move |y| Ok(verify::rank(ring, x(0), y))),
            Operation::Rref { .. } => Box::new(move |y| Ok(verify::rref(ring, x(0), y))),
            Operation::Nullspace { .. } => Box::new(move |y| Ok(verify::nullspace(ring, x(0), y))),
            Operation::Stein { .. } => Box::new(move |y| Ok(verify::stein(ring, x(0), x(1), x(2), y))),
            Operation::Lyapunov { .. } => Box::new(move |y| Ok(verify::lyapunov(ring, x(0), x(1), y))),
            Operation::Eval { formula, inputs, .. } => {
                let names: Vec<_> = inputs.iter().enumerate().map(|(at, input)| (input.name.as_str(), x(at))).collect();
                Box::new(move |y| verify::formula(job.gpu, ring, formula, &names, y))
            }
        };
        let mut entries = Vec::new();
        let no_room = |_| Error::Limit("the host has no room for the whole result; leave out --verify".into());
        entries.try_reserve_exact(shape.iter().product()).map_err(no_room)?;
        Ok(Self::Held { entries, shape: shape.to_vec(), check })
    }

    pub fn take(&mut self, part: &[E]) {
        match self {
            Self::KronSum(check) => check.take(part),
            Self::Iterate(check) => check.take(part),
            Self::Held { entries, .. } => entries.extend_from_slice(part),
        }
    }

    /// Says what the check found, and fails if the result is wrong, unless `--force` is given.
    pub fn finish(self, operation: &Operation) -> Result<()> {
        let finding = match self {
            Self::KronSum(check) => check.finish(),
            Self::Iterate(check) => check.finish(),
            Self::Held { entries, shape, check } => {
                let incomplete = |_| Error::Device("it gave a result of the wrong length".into());
                check(&ArrayD::from_shape_vec(shape, entries).map_err(incomplete)?)?
            }
        };
        let force = operation.parts().1.force;
        match verify::judge::<E>(finding, matches!(operation, Operation::Eval { .. }), force) {
            Verdict::Verified(found) => say(format_args!("verified: {found}")),
            Verdict::Unconfirmed(found) => log::warn!("the host's check does not confirm the result: {found}"),
            Verdict::Wrong(found) if force => log::warn!("the host's check failed: {found}"),
            Verdict::Wrong(found) => {
                let remedy = match E::KIND {
                    Kind::Residue => "try --portable or another adapter",
                    _ => "unless the problem is too ill-conditioned for the type, try --portable or another adapter",
                };
                // This has the status of a device's failure, but not its words: rounding may be the cause.
                let message = format!("the host's check failed: {found}; {remedy}. --force keeps the result");
                return Err(Error::Io { path: "--verify".into(), source: std::io::Error::other(message) });
            }
        }
        Ok(())
    }
}
