//! Matrix operations on complex arrays. Products are four real ones, and an inverse is eliminated in complex numbers. The others work on the real form
//! [[Re A, −Im A], [Im A, Re A]], which has the sums, products and inverses of A, so they keep their checks and fallbacks.

use super::entries::{bilinear, parts, rules};
use crate::algorithms::batches::as_matrices;
use crate::algorithms::forced::Role;
use crate::graph::{Argument, Arguments, Graph, Lowering, NonFinite, Operation, Value};
use crate::ops::Expr;
use crate::ops::estimated::{estimated, if_determinant_fits};
use crate::ops::factorisation::{add_factorisation, batch_of};
use crate::ops::inverse::ComplexInverse;
use crate::ops::kron_sum::rows_and_terms;
use crate::ops::lu::diagonal_and_sign;
use crate::ops::reshape::check_columns;
use crate::record::{Recorder, Tensor};
use crate::resident::{Fit, MOST_RESIDENT_ORDER, Team};
use crate::{Integer, Result};

fn real_form(z: Expr) -> Expr {
    let [a, b] = parts(z);
    z.builder.block([[a, -b], [b, a]])
}

/// The complex matrices whose real form this is.
fn of_real_form(form: Expr) -> Expr {
    unstacked(form.at((Argument::Ellipsis, ..form.sides()[1] / 2)), false)
}

/// The real parts of a vector or of columns, and below them the imaginary ones.
fn stacked(z: Expr) -> Expr {
    z.builder.concat(parts(z), if z.shape().len() == 1 { -1 } else { -2 })
}

fn unstacked(stack: Expr, is_vector: bool) -> Expr {
    let after = (!is_vector).then(|| Argument::from(..));
    let rows = stack.shape().into_iter().rev().nth(after.iter().len()).unwrap_or(0) as i64;
    let half = |range| {
        stack.at([Argument::Ellipsis, Argument::from(range)].into_iter().chain(after.clone()).collect::<Argument>())
    };
    half(0..rows / 2).complex(half(rows / 2..rows))
}

/// Calls the function on real arrays, with the caller's other arguments.
fn with_arrays<'b>(function: &str, arguments: &Arguments, arrays: &[(usize, Expr<'b>)]) -> Expr<'b> {
    let mut given = arguments.given.to_vec();
    arrays.iter().for_each(|&(position, array)| given[position] = array.into());
    arrays[0].1.builder.call(function, &given, &[])
}

rules! {
    kron(a, b) { bilinear(a, b, Expr::kron) }
    matmul(a, b) { bilinear(a, b, |left, right| whole(left).matmul(whole(right))) }
}

/// A loop can be one kernel only with real forms, which are then small.
pub(in crate::ops) fn inv(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let (batch, order) = graph.square("inverse", arguments.arrays[0])?;
    if graph.loop_depth() > 0 && 2 * order <= MOST_RESIDENT_ORDER {
        return graph.compose(arguments, |[a]| of_real_form(real_form(a).inverse()));
    }
    let result = batch_of(arguments.dtype, &batch, &[order; 2]);
    add_factorisation(graph, ComplexInverse, (&arguments.arrays, arguments.dtype), &[result], 0)
}

pub(in crate::ops) fn matrix_power(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    graph.square("power", arguments.arrays[0])?;
    graph.compose(arguments, |[a]| of_real_form(with_arrays("matrix_power", arguments, &[(0, real_form(a))])))
}

pub(in crate::ops) fn solve(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    on_columns(graph, "solve", arguments)
}

pub(in crate::ops) fn iterate(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    on_columns(graph, "iterate", arguments)
}

fn on_columns(graph: &mut Graph, function: &str, arguments: &Arguments) -> Result<Value> {
    check_columns(graph, function, arguments.arrays())?;
    graph.compose(arguments, |[a, b]| {
        unstacked(with_arrays(function, arguments, &[(0, real_form(a)), (1, stacked(b))]), b.shape().len() == 1)
    })
}

pub(in crate::ops) fn stein(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [a, b, c] = arguments.arrays();
    graph.between("stein", a, b, c)?;
    graph.compose(arguments, |[a, b, c]| of_real_form(real_form(a).stein(real_form(b), real_form(c))))
}

/// The transpose of a real form is the real form of the adjoint.
pub(in crate::ops) fn lyapunov(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [a, q] = arguments.arrays();
    graph.between("lyapunov", a, a, q)?;
    graph.compose(arguments, |[a, q]| of_real_form(real_form(a).lyapunov(real_form(q))))
}

pub(in crate::ops) fn kron_sum_apply(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [a, b, x] = arguments.arrays();
    graph.between("kron_sum", a, b, x)?;
    graph.compose(arguments, |[a, b, x]| {
        let forms = [(0, real_form(a)), (1, real_form(b.conj())), (3, real_form(x))];
        of_real_form(with_arrays("kron_sum_apply", arguments, &forms))
    })
}

/// The sum of the real forms has Σ Re Aᵏ ⊗ Re Bᵏ and its three like among its blocks. Only the rows of A's form that hold
/// Re Aᵏ and −Im Aᵏ are computed.
pub(in crate::ops) fn kron_sum(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let ([a, b], (rows, terms)) = (arguments.arrays(), rows_and_terms(graph, arguments)?);
    let (batch, n, m) = graph.square_pair("kron_sum", a, b)?;
    let [n, m, first, end] = [n, m, rows.start, rows.end].map(|count| count as i64);
    let bands = first / m.max(1)..(end + m - 1).max(0) / m.max(1);
    let shape =
        |sides: &[i64]| batch.iter().map(|&extent| extent as i64).chain(sides.iter().copied()).collect::<Argument>();
    graph.compose(arguments, |[a, b]| {
        let (count, terms) = (bands.end - bands.start, Integer(terms.into()).into());
        let given =
            [real_form(a).into(), real_form(b).into(), terms, (2 * m * bands.start).into(), (2 * m * bands.end).into()];
        let blocks = a.builder.call("kron_sum_rows", &given, &[]).reshape(shape(&[count, 2, m, 2, n, 2, m]));
        let block = |of_a: i32, of_b: i32| {
            let all = || Argument::from(..);
            blocks.at([Argument::Ellipsis, of_b.into(), all(), of_a.into(), all(), 0.into(), all()])
        };
        let sum = (block(0, 0) + block(1, 1)).complex(block(0, 1) - block(1, 0)).reshape(shape(&[count * m, n * m]));
        sum.at((Argument::Ellipsis, first - m * bands.start..end - m * bands.start, ..))
    })
}

pub(in crate::ops) fn det(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    graph.square("det", arguments.arrays[0])?;
    graph.compose(arguments, |[a]| {
        let (pivots, sign, logarithm) = judged_pivots(a);
        let sign = if_determinant_fits(sign, logarithm);
        let determinant = pivots.prod_along(-1) * sign;
        against_real_form(determinant, determinant.abs().log(), logarithm)
    })
}

pub(in crate::ops) fn slogdet(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    graph.square("det", arguments.arrays[0])?;
    graph.compose(arguments, |[a]| {
        let (pivots, sign, logarithm) = judged_pivots(a);
        let direction = (pivots.sign().prod_along(-1) * sign).sign();
        let direction = against_real_form(direction, pivots.abs().log().sum_along(-1), logarithm);
        a.builder.stack([direction, logarithm.complex(0)], -1)
    })
}

/// The pivots of LU, the sign of its permutation, and ln|det A|. The real form has the determinant |det A|², and gives the
/// last of these with its verdict. The sign is 0 for a matrix that it finds singular.
fn judged_pivots(a: Expr) -> (Expr, Expr, Expr) {
    let ((pivots, sign), squared) = (diagonal_and_sign(a), real_form(a).log_det());
    (pivots, sign * squared.at((Argument::Ellipsis, 0)).abs(), squared.at((Argument::Ellipsis, 1)) * 0.5)
}

/// A result of LU, with a warning if the logarithm of its size differs from the `judged` one.
fn against_real_form<'b>(result: Expr<'b>, own: Expr<'b>, judged: Expr<'b>) -> Expr<'b> {
    let is_regular = judged.is_finite();
    let (own, judged) = (is_regular.select(own, 0), is_regular.select(judged, 0));
    let rounding = judged.abs() * (4.0 * judged.dtype().roundoff());
    estimated(result, ((own - judged).abs() - rounding).clip(0, 1), "determinant")
}

/// A part of an input is a strided view, which each of its products would otherwise copy for itself.
fn whole(part: Expr) -> Expr {
    part.then(|graph, value| graph.add(Whole, &[value], graph.extents(value)?))
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Whole;

impl Operation for Whole {
    fn name(&self) -> &'static str {
        "part of a factor"
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn non_finite(&self) -> NonFinite {
        NonFinite::Shown
    }

    fn independent_axes(&self, operands: &[&[u64]], _: usize) -> usize {
        operands[0].len()
    }

    fn resident(&self, _: &mut Team, node: &Lowering) -> Fit<Tensor> {
        Ok(node.operands[0].clone())
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        Ok(vec![as_matrices(recorder, &node.operands[0])?])
    }
}
