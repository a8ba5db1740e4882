//! Picks the host's check for a call of a function, and feeds it the result a part at a time.

use std::ops::Range;

use kronwave::ndarray::ArrayD;
use kronwave::untyped::Call;
use kronwave::{Error, Integer, Result, Ring};

use super::{Finding, IterateCheck, KronSumCheck};
use crate::number::Number;
use crate::verify;

type OfWhole<'a, E> = Box<dyn FnOnce(&ArrayD<E>) -> Result<Finding> + 'a>;

pub enum Check<'a, E> {
    KronSum(KronSumCheck),
    Iterate(IterateCheck),
    /// The other checks need the whole result.
    Held {
        entries: Vec<E>,
        shape: Vec<usize>,
        check: OfWhole<'a, E>,
    },
}

impl<'a, E: Number> Check<'a, E> {
    /// The check of a matrix operation whose arrays are `x`, and whose result has this shape.
    pub fn of_call<R: Ring<Elem = E>>(ring: R, call: &Call, x: Vec<&'a ArrayD<E>>, shape: &[usize]) -> Result<Self> {
        let whole = |position: usize| call.arguments.get(position)?.whole().cloned();
        let check: OfWhole<E> = match (call.function, &x[..]) {
            ("kron_sum" | "kron_sum_rows", &[a, b]) => {
                let (terms, rows) = terms_and_rows(call, a.shape().last().copied().unwrap_or(0));
                return Ok(Self::KronSum(KronSumCheck::new(ring, a, b, &terms, rows)));
            }
            ("iterate", &[m, v]) => {
                let (steps, skip) = (size(call, 2).unwrap_or_default(), whole(3).unwrap_or_default());
                return Ok(Self::Iterate(IterateCheck::new(ring, m, v, steps, &skip)));
            }
            ("kron_sum_apply", &[a, b, x]) => {
                let terms = whole(2).unwrap_or_default();
                Box::new(move |y| Ok(verify::kron_sum_apply(ring, a, b, &terms, x, y)))
            }
            ("matrix_power", &[a]) => {
                let exponent = whole(1).unwrap_or_default();
                Box::new(move |y| Ok(verify::power(ring, a, &exponent, y)))
            }
            ("kron", &[a, b]) => Box::new(move |y| Ok(verify::kron(ring, a, b, y))),
            ("matmul", &[a, b]) => Box::new(move |y| Ok(verify::matmul(ring, a, b, y))),
            ("inv", &[a]) => Box::new(move |y| Ok(verify::inverse(ring, a, y))),
            ("solve", &[a, b]) => Box::new(move |y| Ok(verify::solve(ring, a, b, y))),
            ("solve_any", &[a, b]) => Box::new(move |y| Ok(verify::solve_any(ring, a, b, y))),
            ("det", &[a]) => Box::new(move |y| Ok(verify::det(ring, a, y))),
            ("slogdet", &[a]) => Box::new(move |y| Ok(verify::log_det(ring, a, y))),
            ("rank" | "matrix_rank", &[a]) => Box::new(move |y| Ok(verify::rank(ring, a, y))),
            ("rref", &[a]) => Box::new(move |y| Ok(verify::rref(ring, a, y))),
            ("nullspace", &[a]) => Box::new(move |y| Ok(verify::nullspace(ring, a, y))),
            ("stein", &[a, b, c]) => Box::new(move |y| Ok(verify::stein(ring, a, b, c, y))),
            ("lyapunov", &[a, q]) => Box::new(move |y| Ok(verify::lyapunov(ring, a, q, y))),
            (function, _) => return Err(cannot_follow(function)),
        };
        Self::of_whole(shape, check)
    }

    pub(super) fn of_whole(shape: &[usize], check: OfWhole<'a, E>) -> Result<Self> {
        Ok(Self::Held { entries: room_for(shape)?, shape: shape.to_vec(), check })
    }

    pub fn take(&mut self, part: &[E]) {
        match self {
            Self::KronSum(check) => check.take(part),
            Self::Iterate(check) => check.take(part),
            Self::Held { entries, .. } => entries.extend_from_slice(part),
        }
    }

    pub fn finish(self) -> Result<Finding> {
        match self {
            Self::KronSum(check) => Ok(check.finish()),
            Self::Iterate(check) => Ok(check.finish()),
            Self::Held { entries, shape, check } => {
                let incomplete = |_| Error::Device("it gave a result of the wrong length".into());
                check(&ArrayD::from_shape_vec(shape, entries).map_err(incomplete)?)
            }
        }
    }
}

pub(super) fn size(call: &Call, position: usize) -> Option<usize> {
    usize::try_from(call.arguments.get(position)?.whole()?.to_u64()?).ok()
}

/// The terms of a Kronecker sum whose A has this order, and its rows unless the call is for all.
pub(super) fn terms_and_rows(call: &Call, order: usize) -> (Integer, Option<Range<usize>>) {
    let terms = call.arguments.get(2).and_then(|terms| terms.whole().cloned()).unwrap_or_else(|| order.into());
    (terms, size(call, 3).zip(size(call, 4)).map(|(first, end)| first..end))
}

/// The error for a function of the library that the host has no check for.
pub(super) fn cannot_follow(function: &str) -> Error {
    Error::Unsupported(format!("the host's check cannot follow {function}; leave out --verify"))
}

/// An empty list with room for an array.
pub(super) fn room_for<T>(shape: &[usize]) -> Result<Vec<T>> {
    let mut entries = Vec::new();
    let no_room = |_| Error::Limit("the host has no room for the whole result; leave out --verify".into());
    entries.try_reserve_exact(shape.iter().product()).map_err(no_room)?;
    Ok(entries)
}
