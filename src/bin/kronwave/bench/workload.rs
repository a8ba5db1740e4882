//! What each benchmark computes: its operands, its plan and its check.

use kronwave::ndarray::ArrayD;
use kronwave::{Error, Integer, Plan, Result, Ring, Value};
use rayon::prelude::*;

use super::inputs::Draw;
use super::loops;
use crate::number::Number;
use crate::verify::{self, Host, IterateCheck, KronSumCheck};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workload {
    KronSum {
        order: usize,
        terms: usize,
    },
    Iterate {
        steps: usize,
        order: usize,
    },
    /// A batch of matrices, each times the same one.
    Matmul {
        batch: usize,
        rows: usize,
        cols: usize,
        depth: usize,
    },
    Inverse {
        batch: usize,
        order: usize,
    },
    RecipAdd {
        order: usize,
    },
    Lyapunov {
        order: usize,
    },
    Kalman {
        filters: usize,
        steps: usize,
    },
    Sinkhorn {
        order: usize,
    },
}

/// A check that takes a result in parts.
pub enum Stream {
    KronSum(KronSumCheck),
    Iterate(IterateCheck),
}

impl Stream {
    pub fn take(&mut self, part: &[impl Number]) {
        match self {
            Self::KronSum(check) => check.take(part),
            Self::Iterate(check) => check.take(part),
        }
    }

    pub fn error(self) -> f64 {
        match self {
            Self::KronSum(check) => check.finish().overall_error(),
            Self::Iterate(check) => check.finish().overall_error(),
        }
    }
}

impl Workload {
    /// The kind and shape of each operand.
    pub fn operands(self) -> Vec<(Draw, Vec<usize>)> {
        match self {
            Self::KronSum { order, .. } => vec![(Draw::Orthogonal(1.0), vec![order; 2]); 2],
            Self::Iterate { order, .. } => vec![(Draw::Orthogonal(1.0), vec![order; 2]), (Draw::Any, vec![order])],
            Self::Matmul { batch, rows, cols, depth } => {
                vec![(Draw::Any, vec![batch, rows, depth]), (Draw::Any, vec![depth, cols])]
            }
            Self::Inverse { batch, order } => vec![(Draw::Invertible, vec![batch, order, order])],
            Self::RecipAdd { order } => vec![(Draw::Positive, vec![order; 2]); 2],
            Self::Kalman { filters, steps } => {
                let [states, seen] = loops::FILTER;
                [vec![filters, states, states], vec![filters, seen, states], vec![steps, seen]]
                    .map(|shape| (Draw::Small, shape))
                    .into()
            }
            Self::Sinkhorn { order } => vec![(Draw::Positive, vec![order; 2])],
            Self::Lyapunov { order } => vec![(Draw::Orthogonal(0.9), vec![order; 2]), (Draw::Any, vec![order; 2])],
        }
    }

    /// Fresh random operands.
    pub fn draw<E: Number>(self, host: Host) -> Result<Vec<ArrayD<E>>> {
        self.operands().iter().map(|(draw, shape)| draw.array(host, shape)).collect()
    }

    /// Adds the work to a plan that has the operands.
    pub fn build<R: Ring<Elem: Number>>(self, plan: &mut Plan<R>, operands: &[Value]) -> Result<Value> {
        let script = |plan: &mut Plan<R>, text: &str, names: &[&'static str], steps: usize| {
            let arrays = names.iter().zip(operands).map(|(&name, &operand)| (name, operand.into()));
            let script = plan.script(text, &Vec::from_iter(arrays.chain([("steps", steps.into())])))?;
            script.result().ok_or_else(|| Error::Input("the script has no result".into()))
        };
        match self {
            Self::Kalman { steps, .. } => script(plan, loops::KALMAN, &["A", "C", "Y"], steps),
            Self::Sinkhorn { .. } => script(plan, loops::SINKHORN, &["K"], loops::SINKHORN_ROUNDS),
            Self::KronSum { terms, .. } => plan.kron_sum(operands[0], operands[1], terms),
            Self::Iterate { steps, .. } => plan.iterate(operands[0], operands[1], steps, 0),
            Self::Matmul { .. } => plan.matmul(operands[0], operands[1]),
            Self::Inverse { .. } => plan.inverse(operands[0]),
            Self::Lyapunov { .. } => plan.lyapunov(operands[0], operands[1]),
            Self::RecipAdd { .. } if plan.ring().dtype().modulus().is_some() => {
                Err(Error::Unsupported("recip-add needs floats".into()))
            }
            Self::RecipAdd { .. } => {
                let one = plan.constant(Number::nearest(1.0))?;
                let (left, right) = (plan.div(one, operands[0])?, plan.div(one, operands[1])?);
                plan.add(left, right)
            }
        }
    }

    /// The check in parts, for the workloads whose result is far larger than their operands.
    pub fn stream<R: Ring>(self, ring: R, operands: &[ArrayD<R::Elem>]) -> Option<Stream> {
        match (self, operands) {
            (Self::KronSum { terms, .. }, [a, b]) => {
                Some(Stream::KronSum(KronSumCheck::new(ring, a, b, &terms.into(), None)))
            }
            (Self::Iterate { steps, .. }, [m, v]) => {
                Some(Stream::Iterate(IterateCheck::new(ring, m, v, steps, &Integer::default())))
            }
            _ => None,
        }
    }

    /// The error of a whole result.
    pub fn error<R: Ring<Elem: Number>>(self, ring: R, operands: &[ArrayD<R::Elem>], result: &ArrayD<R::Elem>) -> f64 {
        match self {
            Self::Matmul { .. } => verify::matmul(ring, &operands[0], &operands[1], result).overall_error(),
            Self::Inverse { .. } => verify::inverse(ring, &operands[0], result).overall_error(),
            Self::Kalman { .. } => loops::kalman_error(operands, result),
            Self::Sinkhorn { .. } => loops::sinkhorn_error(&operands[0], result),
            Self::Lyapunov { .. } => verify::lyapunov_residual(ring, &operands[0], &operands[1], result),
            Self::RecipAdd { .. } => {
                let [a, b, c] = [&operands[0], &operands[1], result].map(|array| array.as_slice().unwrap_or_default());
                let error = |((&a, &b), &c): ((&R::Elem, &R::Elem), &R::Elem)| {
                    let error = (c.into() / (1.0 / a.into() + 1.0 / b.into()) - 1.0).abs();
                    if error.is_nan() { f64::INFINITY } else { error }
                };
                a.par_iter().zip(b).zip(c).map(error).reduce(|| 0.0, f64::max)
            }
            Self::KronSum { .. } | Self::Iterate { .. } => {
                self.stream(ring, operands).map_or(f64::INFINITY, |mut check| {
                    check.take(result.as_slice().unwrap_or_default());
                    check.error()
                })
            }
        }
    }

    /// The largest error of a right result, in units of the type's epsilon. `wider` tells whether the
    /// adapter has a wider type, in which it makes a recurrence's jumps.
    pub fn allowance(self, wider: bool) -> f64 {
        let roundings = match self {
            Self::KronSum { terms, .. } => terms.saturating_mul(10).max(1000),
            Self::Iterate { .. } if wider => 10_000,
            Self::Iterate { steps, .. } => steps.saturating_mul(2).max(10_000),
            Self::Matmul { .. } | Self::Lyapunov { .. } => 1000,
            Self::Kalman { steps, .. } => 1000 + steps,
            // Nothing pulls the common scale of the two vectors back, so its roundings add up.
            Self::Sinkhorn { .. } => 4 * loops::SINKHORN_ROUNDS,
            Self::Inverse { order, .. } => 1000 + order,
            Self::RecipAdd { .. } => 8,
        };
        roundings as f64
    }
}

#[cfg(test)]
mod tests {
    use kronwave::{F32, Gpu, Modular};

    use super::*;
    use crate::bench::shared_gpu;

    fn assert_one_wrong_entry_shows<R: Ring<Elem: Number>>(gpu: &Gpu, ring: R, workload: Workload) {
        let operands = workload.draw(Host::of(ring)).unwrap();
        let mut plan = gpu.plan(ring);
        let inputs: Vec<Value> = operands.iter().map(|operand| plan.input(operand).unwrap()).collect();
        let result = workload.build(&mut plan, &inputs).unwrap();
        let [mut result] = plan.run([result]).unwrap();
        let tolerance = R::Elem::EPSILON * workload.allowance(false);
        assert!(workload.error(ring, &operands, &result) <= tolerance, "{workload:?}");

        let last = result.last_mut().unwrap();
        *last = Number::nearest((*last).into() + 1.0);
        assert!(workload.error(ring, &operands, &result) > tolerance, "{workload:?}");
    }

    #[test]
    fn every_check_sees_one_wrong_entry() {
        let gpu = shared_gpu();
        for workload in [
            Workload::KronSum { order: 3, terms: 4 },
            Workload::Iterate { steps: 20, order: 3 },
            Workload::Matmul { batch: 2, rows: 3, cols: 4, depth: 5 },
            Workload::Inverse { batch: 2, order: 4 },
        ] {
            assert_one_wrong_entry_shows(gpu, F32, workload);
            assert_one_wrong_entry_shows(gpu, Modular::new(4_294_967_291).unwrap(), workload);
        }
        assert_one_wrong_entry_shows(gpu, F32, Workload::RecipAdd { order: 3 });
        assert_one_wrong_entry_shows(gpu, F32, Workload::Kalman { filters: 3, steps: 5 });
        assert_one_wrong_entry_shows(gpu, F32, Workload::Sinkhorn { order: 3 });
        assert_one_wrong_entry_shows(gpu, F32, Workload::Lyapunov { order: 3 });
    }
}
