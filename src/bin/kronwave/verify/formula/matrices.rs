//! The matrix operations of a formula: each runs alone on the device, and the host checks it.

use kronwave::ndarray::ArrayD;
use kronwave::{Integer, Result, Ring};

use super::{Replay, Term, unknown};
use crate::number::Number;
use crate::verify::stack::{Batch, Stack};
use crate::verify::{self, Finding, IterateCheck, KronSumCheck};

impl<R: Ring<Elem: Number>> Replay<'_, R> {
    /// `name` is a function's, or `@`.
    pub(super) fn on_device(&mut self, name: &str, arguments: Vec<Term>) -> Result<Term> {
        let word = |(index, term): (usize, &Term)| match term {
            Term::Whole(whole) => whole.to_string(),
            Term::Real(_) | Term::Array(_) => format!("x{index}"),
        };
        let words: Vec<String> = arguments.iter().enumerate().map(word).collect();
        let mut arrays: Vec<_> = arguments.into_iter().map(|term| self.array(term)).collect();
        // `--force` lets NaN reach an operation, but the library takes none as an input.
        let has_nan = arrays.iter().flatten().any(|entry| !entry.is_finite());
        if let ("kron", true, [a, b]) = (name, has_nan, &arrays[..]) {
            return Self::kron(a, b);
        }
        let undefined = if has_nan { replace_undefined_members(name, &mut arrays) } else { Vec::new() };
        let arrays: Vec<_> = arrays.into_iter().map(|array| array.mapv(R::Elem::nearest)).collect();

        let (mut plan, mut names) = (self.gpu.plan(self.ring), Vec::new());
        for (word, array) in words.iter().zip(&arrays).filter(|(word, _)| word.starts_with('x')) {
            names.push((word.as_str(), plan.input(array)?));
        }
        let call = if name == "@" { words.join("@") } else { format!("{name}({})", words.join(",")) };
        let value = plan.eval(&call, &names)?;
        let [result] = plan.run([value])?;

        let finding = self.check(name, &arrays, |index| words.get(index)?.parse().ok(), &result);
        self.steps = self.steps.followed_by(finding.ok_or_else(|| unknown(name))?);
        let mut result = result.mapv(Into::into);
        let length = result.len().checked_div(undefined.len()).unwrap_or(0);
        let is_undefined = undefined.iter().flat_map(|&undefined| std::iter::repeat_n(undefined, length));
        result
            .iter_mut()
            .zip(is_undefined)
            .filter(|(_, undefined)| *undefined)
            .for_each(|(entry, _)| *entry = f64::NAN);
        Ok(Term::Array(result))
    }

    /// NumPy's `kron` on the host: the product of the factors with their axes interleaved.
    fn kron(a: &ArrayD<f64>, b: &ArrayD<f64>) -> Result<Term> {
        let rank = a.ndim().max(b.ndim());
        let [a_shape, b_shape] = [a, b].map(|factor| [&vec![1; rank - factor.ndim()][..], factor.shape()].concat());
        let reshaped = |x: ArrayD<f64>, shape: Vec<usize>| x.into_shape_clone(shape).map_err(|_| unknown("kron"));
        let a = reshaped(a.clone(), a_shape.iter().flat_map(|&extent| [extent, 1]).collect())?;
        let b = reshaped(b.clone(), b_shape.iter().flat_map(|&extent| [1, extent]).collect())?;
        let shape = a_shape.iter().zip(&b_shape).map(|(a, b)| a * b).collect();
        reshaped(Self::zip(&a, &b, |x, y| x * y)?, shape).map(Term::Array)
    }

    fn check(
        &self,
        name: &str,
        arrays: &[ArrayD<R::Elem>],
        whole: impl Fn(usize) -> Option<Integer>,
        y: &ArrayD<R::Elem>,
    ) -> Option<Finding> {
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
                check.finish()
            }
            ("iterate", [m, v, ..]) => {
                let steps = whole(2)?.to_u64()?.try_into().ok()?;
                let mut check = IterateCheck::new(ring, m, v, steps, &whole(3).unwrap_or_default());
                check.take(y.as_slice()?);
                check.finish()
            }
            _ => return None,
        })
    }
}

/// Puts a harmless matrix in the place of each one that is not finite, and tells for each member of the result whether
/// it depends on such a matrix.
fn replace_undefined_members(operation: &str, operands: &mut [ArrayD<f64>]) -> Vec<bool> {
    let stacks: Vec<_> = operands.iter().map(|operand| Stack::new(operand)).collect();
    let batch = Batch::of(&stacks.iter().collect::<Vec<_>>());
    let is_undefined =
        |index| stacks.iter().any(|stack| stack.at(&batch, index).iter().any(|entry| !entry.is_finite()));
    let members = if operands.iter().any(|operand| operand.is_empty()) { 0 } else { batch.count() };
    let undefined = (0..members).map(is_undefined).collect();

    let diagonal = f64::from(matches!(operation, "inv" | "solve" | "matrix_power"));
    for operand in operands {
        let Stack { rows, cols, .. } = Stack::new(operand);
        *operand = operand.as_standard_layout().into_owned();
        let members = operand.as_slice_mut().unwrap_or_default().chunks_mut((rows * cols).max(1));
        for member in members.filter(|member| member.iter().any(|entry| !entry.is_finite())) {
            member.fill(0.0);
            member.iter_mut().step_by(cols + 1).for_each(|entry| *entry = diagonal);
        }
    }
    undefined
}
