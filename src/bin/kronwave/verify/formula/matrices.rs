//! The matrix operations of a formula: each runs alone on the device, and the host checks it.

use kronwave::ndarray::ArrayD;
use kronwave::{Integer, Result, Ring};

use super::{Replay, Term, unknown};
use crate::number::Number;
use crate::verify::{self, IterateCheck, KronSumCheck};

impl<R: Ring<Elem: Number>> Replay<'_, R> {
    /// `name` is a function's, or `@`.
    pub(super) fn on_device(&mut self, name: &str, arguments: Vec<Term>) -> Result<Term> {
        let word = |(index, term): (usize, &Term)| match term {
            Term::Whole(whole) => whole.to_string(),
            Term::Array(_) => format!("x{index}"),
        };
        let words: Vec<String> = arguments.iter().enumerate().map(word).collect();
        let arrays: Vec<_> = arguments.into_iter().map(|term| self.array(term).mapv(R::Elem::nearest)).collect();

        let (mut plan, mut names) = (self.gpu.plan(self.ring), Vec::new());
        for (word, array) in words.iter().zip(&arrays).filter(|(word, _)| word.starts_with('x')) {
            names.push((word.as_str(), plan.input(array)?));
        }
        let call = if name == "@" { words.join("@") } else { format!("{name}({})", words.join(",")) };
        let value = plan.eval(&call, &names)?;
        let [result] = plan.run([value])?;

        let error = self.error_of(name, &arrays, |index| words.get(index)?.parse().ok(), &result);
        self.worst = self.worst.max(error.ok_or_else(|| unknown(name))?);
        Ok(Term::Array(result.mapv(Into::into)))
    }

    fn error_of(
        &self,
        name: &str,
        arrays: &[ArrayD<R::Elem>],
        whole: impl Fn(usize) -> Option<Integer>,
        y: &ArrayD<R::Elem>,
    ) -> Option<f64> {
        let ring = self.ring;
        Some(match (name, arrays) {
            ("@", [a, b]) => verify::matmul(ring, a, b, y),
            ("det", [a]) => verify::det(ring, a, y),
            ("inv", [a]) => verify::inverse(ring, a, y),
            ("kron", [a, b]) => verify::kron(ring, a, b, y),
            ("kron_sum_apply", [a, b, _, x]) => verify::kron_sum_apply(ring, a, b, &whole(2)?, x, y),
            ("lyapunov", [a, q]) => verify::lyapunov(ring, a, q, y),
            ("matrix_power", [a, _]) => verify::power(ring, a, &whole(1)?, y),
            ("nullspace", [a]) => verify::nullspace(ring, a, y),
            ("rank", [a]) => verify::rank(ring, a, y),
            ("rref", [a]) => verify::rref(ring, a, y),
            ("slogdet", [a]) => verify::log_det(ring, a, y),
            ("solve", [a, b]) => verify::solve(ring, a, b, y),
            ("stein", [a, b, c]) => verify::stein(ring, a, b, c, y),
            ("kron_sum", [a, b, ..]) => {
                let terms = whole(2).or_else(|| a.shape().last().map(|&order| order.into()))?;
                let mut check = KronSumCheck::new(ring, a, b, &terms, None);
                check.take(y.as_slice()?);
                check.error()
            }
            ("iterate", [m, v, ..]) => {
                let steps = whole(2)?.to_u64()?.try_into().ok()?;
                let mut check = IterateCheck::new(ring, m, v, steps, &whole(3).unwrap_or_default());
                check.take(y.as_slice()?);
                check.error()
            }
            _ => return None,
        })
    }
}
