//! The reductions of a script, on the host.

use kronwave::Result;
use kronwave::ndarray::{ArrayD, Axis};
use kronwave::untyped::Call;

use super::entries::OnHost;
use super::indexing::axes;
use super::parts::Known;
use crate::verify::TWO_DIGITS;
use crate::verify::check::cannot_follow;
use crate::verify::host::max_abs;
use crate::verify::stack::{Batch, Stack};

impl OnHost<'_> {
    /// The result of a call, which has this shape; none if the call is of another kind.
    pub fn reduced(&mut self, call: &Call, known: &Known, shape: &[usize]) -> Result<Option<ArrayD<f64>>> {
        let has_second = call.arguments.get(1).is_some_and(|second| *second != kronwave::Argument::None);
        let axis_at = match call.function {
            "max" | "min" if has_second => return Ok(None),
            "max" | "min" | "norm" => 2,
            "sum" | "prod" | "mean" | "argmax" | "argmin" | "any" | "all" | "cumsum" | "trace" => 1,
            _ => return Ok(None),
        };
        let x = match call.function {
            "any" | "all" => self.condition(&call.arguments[0], known)?,
            _ => self.array(&call.arguments[0], call.dtype, known)?.into_owned(),
        };
        let given = axes(call.arguments.get(axis_at), x.ndim());
        let entries: Vec<f64> = match call.function {
            "trace" => {
                let stack = Stack::new(&x);
                let batch = Batch::of(&[&stack]);
                (0..batch.count()).map(|index| self.sum(&stack.at(&batch, index).diag().to_vec())).collect()
            }
            "cumsum" => {
                let (mut sums, host) =
                    (if given.is_some() { x } else { x.flatten().into_owned().into_dyn() }, self.host);
                let axis = Axis(given.map_or(0, |axes| axes[0]));
                sums.accumulate_axis_inplace(axis, |&before, own| *own = host.mul_add(1.0, before, *own));
                sums.into_iter().collect()
            }
            function => {
                let (terms, length) = gathered(x, given);
                (0..shape.iter().product())
                    .map(|at: usize| self.of_terms(function, &terms[at * length..][..length]))
                    .collect()
            }
        };
        let result = ArrayD::from_shape_vec(shape, entries).map_err(|_| cannot_follow(call.function))?;
        Ok(Some(if call.function.starts_with("arg") { result } else { result.mapv(self.rounded) }))
    }

    fn of_terms(&mut self, function: &str, terms: &[f64]) -> f64 {
        // As in NumPy, NaN beats every number and the first of equals wins.
        let extreme = |sign: f64| {
            let beats = |a: f64, b: f64| sign * a > sign * b || (a.is_nan() && !b.is_nan());
            (0..terms.len()).fold(0, |best, at| if beats(terms[at], terms[best]) { at } else { best })
        };
        match function {
            "sum" => self.sum(terms),
            "mean" => self.host.quotient_of(self.sum(terms), self.host.mul_add(1.0, terms.len() as f64, 0.0)),
            "prod" if self.host.modulus.is_none() => product(terms),
            "prod" => terms.iter().fold(1.0, |product, &term| self.host.mul_add(product, term, -0.0)),
            "norm" => {
                let scale = max_abs(terms).clamp(f64::MIN_POSITIVE, f64::MAX);
                scale * terms.iter().map(|term| (term / scale).powi(2)).sum::<f64>().sqrt()
            }
            "max" => terms[extreme(1.0)],
            "min" => terms[extreme(-1.0)],
            "argmax" => extreme(1.0) as f64,
            "argmin" => extreme(-1.0) as f64,
            "any" => terms.contains(&1.0).into(),
            _ => (!terms.contains(&0.0)).into(),
        }
    }

    /// Floats are added with Neumaier's compensation, and scaled down if a partial sum could overflow.
    fn sum(&mut self, terms: &[f64]) -> f64 {
        if self.host.modulus.is_some() || terms.iter().any(|term| !term.is_finite()) {
            return terms.iter().fold(0.0, |sum, &term| self.host.mul_add(1.0, term, sum));
        }
        let unit = if max_abs(terms) > 1e280 { 2f64.powi(64) } else { 1.0 };
        let (mut sum, mut lost, mut magnitude) = (0.0_f64, 0.0, 0.0);
        for term in terms.iter().map(|term| term / unit) {
            let (large, small) = if sum.abs() >= term.abs() { (sum, term) } else { (term, sum) };
            sum = large + small;
            lost += large - sum + small;
            magnitude += term.abs();
        }
        self.has_cancelled |= TWO_DIGITS * (sum + lost).abs() < 4.0 * self.host.epsilon * magnitude;
        (sum + lost) * unit
    }
}

/// The entries in an order in which those of each result follow one another, and how many each has.
pub(super) fn gathered<T>(x: ArrayD<T>, axes: Option<Vec<usize>>) -> (Vec<T>, usize) {
    let reduced = axes.unwrap_or_else(|| (0..x.ndim()).collect());
    let length = reduced.iter().map(|&axis| x.len_of(Axis(axis))).product();
    let order = Vec::from_iter((0..x.ndim()).filter(|axis| !reduced.contains(axis)).chain(reduced.clone()));
    (Vec::from_iter(x.permuted_axes(order)), length)
}

/// Large and small factors take turns, so that the product leaves the range of the floats only if the last one does.
pub(super) fn product(terms: &[f64]) -> f64 {
    let (mut small, mut large): (Vec<f64>, Vec<f64>) = terms.iter().partition(|term| term.abs() < 1.0);
    let mut product = 1.0_f64;
    while let Some(term) =
        if product.abs() < 1.0 { large.pop().or_else(|| small.pop()) } else { small.pop().or_else(|| large.pop()) }
    {
        product *= term;
    }
    product
}
