//! Checks over complex entries, which serve real ones too: those of the factorisations and of what follows from them,
//! and those that hand a complex operation to the check of a real one.

mod exponential;
mod factors;
mod least_squares;
mod matrix;
mod real_form;
#[cfg(test)]
mod tests;
mod values;

use kronwave::Argument;
use kronwave::ndarray::{Array2, ArrayD};
use kronwave::num_complex::Complex64;
use kronwave::untyped::Call;

use super::stack::{Batch, Stack};
use super::{Finding, Host};
use matrix::Matrix;

/// One member of a call's batch. A vector is a column, and a number is a matrix of one entry.
struct Member<'a> {
    host: Host,
    call: &'a Call,
    operands: Vec<Matrix>,
    results: Vec<Matrix>,
    /// The results of [`LinalgCheck::witness`].
    witness: Vec<Matrix>,
}

impl Member<'_> {
    fn real_form(&self, matrix: &Matrix) -> Array2<f64> {
        if self.call.dtype.is_complex() { matrix::real_form(matrix) } else { matrix.mapv(|entry| entry.re) }
    }

    fn flag(&self, position: usize) -> bool {
        self.call.arguments.get(position) == Some(&Argument::Truth(true))
    }

    /// About the most that roundings add to the factors of the first operand, relative to its norm.
    fn usual_rounding(&self) -> f64 {
        let (rows, cols) = self.operands[0].dim();
        (16.0 + (rows.min(cols) as f64).sqrt()) * self.host.epsilon
    }
}

/// The first few of some matrices.
fn first<const N: usize>(matrices: &[Matrix]) -> [&Matrix; N] {
    std::array::from_fn(|position| &matrices[position])
}

pub(super) struct LinalgCheck<'a> {
    call: &'a Call,
    of_member: fn(&Member) -> Finding,
}

impl<'a> LinalgCheck<'a> {
    /// The check of a call, if it is one of these.
    pub fn of(call: &'a Call) -> Option<Self> {
        let of_member = match call.function {
            _ if call.dtype.modulus().is_some() => return None,
            "cholesky" => factors::cholesky,
            "lu" => factors::lu,
            "qr" => factors::qr,
            "eigh" => factors::eigh,
            "svd" => factors::svd,
            "eigvalsh" => values::eigvalsh,
            "svdvals" => values::svdvals,
            "matrix_rank" => values::matrix_rank,
            "cond" => values::cond,
            "pinv" => least_squares::pinv,
            "lstsq" => least_squares::lstsq,
            "expm" => exponential::expm,
            "solve_triangular" => real_form::solve_triangular,
            _ if !call.dtype.is_complex() => return None,
            "det" | "slogdet" => real_form::determinant,
            "kron_sum" | "kron_sum_rows" => real_form::kron_sum,
            "matmul" | "inv" | "solve" | "matrix_power" | "iterate" | "stein" | "lyapunov" | "kron_sum_apply" => {
                real_form::as_real_call
            }
            _ => return None,
        };
        Some(Self { call, of_member })
    }

    /// The factorisation of the first operand through which the call is checked, if it needs one: a function and its
    /// further arguments. The check takes none of its results on trust.
    pub fn witness(&self) -> Option<(&'static str, &'static [Argument])> {
        match self.call.function {
            "eigvalsh" => Some(("eigh", &[])),
            "svdvals" | "matrix_rank" | "cond" | "pinv" | "lstsq" => Some(("svd", &[Argument::Truth(false)])),
            _ => None,
        }
    }

    /// The position of the argument that bounds the singular values, if the function takes one.
    pub fn bound_position(&self) -> Option<usize> {
        match self.call.function {
            "matrix_rank" | "pinv" => Some(1),
            "lstsq" => Some(2),
            _ => None,
        }
    }

    /// Checks all results of the call together.
    pub fn run(&self, host: Host, [operands, results, witness]: [&[ArrayD<Complex64>]; 3]) -> Finding {
        if results.iter().all(|result| result.is_empty()) {
            return Finding::default();
        }
        let (call, batch_rank_of_a) = (self.call, operands[0].ndim().saturating_sub(2));
        let operands = Vec::from_iter(operands.iter().enumerate().map(|(position, operand)| match position {
            _ if Some(position) == self.bound_position() => members(operand, operand.ndim()),
            0 if operand.ndim() == 1 => Stack::shaped(operand, &[], 1, operand.len()),
            _ => Stack::new(operand),
        }));
        let batch = Batch::of(&Vec::from_iter(&operands));
        let results = Vec::from_iter(results.iter().enumerate().map(|(position, result)| {
            // The rank and the singular values of `lstsq` do not have the batch of B.
            match (call.function, position) {
                ("lstsq", 2) => members(result, result.ndim()),
                ("lstsq", 3) => members(result, batch_rank_of_a),
                _ => members(result, batch.0.len()),
            }
        }));
        let witness = Vec::from_iter(witness.iter().map(|factor| members(factor, batch_rank_of_a)));

        Finding::over(batch.count(), |index| {
            let [operands, results, witness] = [&operands, &results, &witness]
                .map(|stacks| Vec::from_iter(stacks.iter().map(|stack| stack.at(&batch, index).to_owned())));
            let matrices = operands.iter().take(self.bound_position().unwrap_or(usize::MAX));
            let is_nan = |result: &Matrix| !result.is_empty() && result.iter().all(|entry| entry.is_nan());
            if matrices.flatten().any(|entry| !entry.is_finite()) || results.iter().any(is_nan) {
                return Finding::undefined();
            }
            (self.of_member)(&Member { host, call, operands, results, witness })
        })
    }
}

/// An array whose first axes are a batch. The last of several other axes has the columns.
fn members(array: &ArrayD<Complex64>, batch_rank: usize) -> Stack<'_, Complex64> {
    match array.shape().split_at(batch_rank) {
        (batch, [rows @ .., cols]) if !rows.is_empty() => Stack::shaped(array, batch, rows.iter().product(), *cols),
        (batch, rows) => Stack::shaped(array, batch, rows.iter().product(), 1),
    }
}
