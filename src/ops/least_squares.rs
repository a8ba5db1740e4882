//! What follows from singular values: least squares, the pseudoinverse, the rank and the condition number.
//!
//! A singular value is right to a few roundings of the largest. So one that is kept, though it is little more than that, earns a warning.
//! A large problem in least squares is first solved by substitution, which stands if bounds show that no value is near that.

use super::estimated::{estimated, quick_or_sure};
use super::reshape::check_rows;
use super::row_reduction::RANK;
use super::solve_triangular::unchecked_upper_solution;
use super::spectrum::singular_factors;
use super::{Expr, qr};
use crate::algorithms::estimate::FEW_DIGITS;
use crate::dtype::DType;
use crate::graph::{Argument, Arguments, Domain, Function, Graph, Growth, OnComplex, Parameter, Value};
use crate::{Error, Result};

pub(crate) const LSTSQ: Function = Function {
    name: "lstsq",
    parameters: &[Parameter::Array("A"), Parameter::Array("B"), Parameter::OptionalArray("rcond")],
    help: "X, residuals, rank, S, where X is the shortest of those that bring A X nearest to B",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Taken,
    results: &["X", "residuals", "rank", "S"],
    body: add_lstsq,
};

pub(crate) const PINV: Function = Function {
    name: "pinv",
    parameters: &[Parameter::Array("A"), Parameter::OptionalArray("rcond")],
    help: "the pseudoinverse, which takes singular values of at most rcond times the largest for zero",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Taken,
    results: &[],
    body: add_pinv,
};

pub(crate) const MATRIX_RANK: Function = Function {
    name: "matrix_rank",
    parameters: &[Parameter::Array("A"), Parameter::OptionalArray("tol")],
    help: "the number of singular values above tol, or the rank mod a prime",
    domain: Domain::Numbers,
    growth: Growth::NoIntegers,
    complex: OnComplex::Taken,
    results: &[],
    body: add_matrix_rank,
};

pub(crate) const COND: Function = Function {
    name: "cond",
    parameters: &[Parameter::Array("A")],
    help: "the largest singular value over the smallest",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Taken,
    results: &[],
    body: add_cond,
};

/// With norms within this factor of 1, substitution neither overflows nor underflows.
const SAFE_RANGE: f64 = 1e12;
/// A size that fails each test of substitution. Larger ones are cut to it, so that no norm overflows.
const HOPELESS: f64 = 1e16;

/// `x` with a new last axis.
fn column(x: Expr) -> Expr {
    x.at((Argument::Ellipsis, Argument::None))
}

/// The optional array at a position, which has a value for each matrix or one for all.
fn bound<'b>(arguments: &Arguments, position: usize, like: Expr<'b>) -> Option<Expr<'b>> {
    arguments.arrays.get(position).map(|&bound| column(like.builder.expr(bound).real()))
}

/// The singular values of some matrices, and which of them count.
struct Truncated<'b> {
    values: Expr<'b>,
    is_kept: Expr<'b>,
    /// The cutoff over the largest value.
    rcond: Expr<'b>,
}

impl<'b> Truncated<'b> {
    /// NumPy's default is max(m, n) spacings of f64. So many of f32 would drop sound values of a tall matrix, and fewer are enough.
    fn of(a: Expr<'b>, values: Expr<'b>, rcond: Option<Expr<'b>>) -> Self {
        let ([rows, cols], dtype) = (a.sides().map(|side| side as f64), values.dtype());
        let spacings =
            if dtype == DType::F32 { rows.max(cols).min(4.0 + rows.min(cols).sqrt()) } else { rows.max(cols) };
        let largest = values.at((Argument::Ellipsis, ..1));
        let rcond = rcond.unwrap_or_else(|| a.builder.expr(2.0 * dtype.roundoff() * spacings).in_precision_of(a));
        Self { values, is_kept: values.greater((largest * rcond).max(0)), rcond }
    }

    /// Each row of `x` over its singular value, or zero.
    fn divide(&self, x: Expr<'b>) -> Expr<'b> {
        x / column(self.is_kept.select(self.values, f64::INFINITY))
    }

    /// The largest value, and its ratio to the smallest that counts. Both are 0 if none does.
    fn largest_and_condition(&self) -> [Expr<'b>; 2] {
        let largest = self.values.at((Argument::Ellipsis, ..1));
        let ratios = largest / self.is_kept.select(self.values, f64::INFINITY);
        [
            largest.sum_along(-1),
            if self.values.shape().last() == Some(&0) { ratios.sum_along(-1) } else { ratios.max_along(-1) },
        ]
    }
}

/// How many of each matrix's singular `values` are kept, as indices. It is −1 for a matrix that force has spoiled.
fn count<'b>(is_kept: Expr<'b>, values: Expr<'b>) -> Expr<'b> {
    let most = values.shape().last().copied().unwrap_or(0);
    let is_spoiled = values.at((Argument::Ellipsis, ..1)).is_nan();
    let [kept, spoiled] = [is_kept, is_spoiled].map(|truths| truths.in_precision_of(values).sum_along(-1));
    (kept - spoiled).then(|graph, sum| {
        let count = graph.converted(sum, DType::I32)?;
        graph.bound_indices(count, most as f64);
        Ok(count)
    })
}

fn add_lstsq(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let ([a, b], is_vector) = (arguments.arrays(), graph.extents(arguments.arrays[1])?.len() == 1);
    let (own, rows, cols) = graph.matrices("lstsq", a)?;
    check_rows(graph, "lstsq", [a, b], (&own, rows))?;
    let tries_substitution = rows > cols && graph.repays_shortcut(&own, cols) && !graph.extents(b)?.contains(&0);
    graph.compose(arguments, |[a, b]| {
        let b = if is_vector { column(b) } else { b };
        let (small, sides, lost) = reduced(a, b);
        let [u, s, vh] = singular_factors(small, false);
        // By LAPACK's rule, and so NumPy's, an rcond that is not between 0 and 1 stands for one epsilon.
        let epsilon = 2.0 * s.dtype().roundoff();
        let rcond =
            bound(arguments, 2, a).map(|given| given.greater(0).select(given.less(1).select(given, epsilon), epsilon));
        let kept = Truncated::of(a, s, rcond);
        let solved = |sides| vh.adjoint().matmul(kept.divide(u.adjoint().matmul(sides)));
        // A step of refinement takes out the errors of the rotations, which are more than those of QR.
        let rough = solved(sides);
        let x = rough + solved(sides - small.matmul(rough));
        let misfit = (sides - small.matmul(x)).norm_along(-2).complex(lost).abs();

        let ([largest, condition], size) = (kept.largest_and_condition(), x.norm_along((-2, -1)));
        let error = wedin_bound(condition, misfit.norm_along(-1), largest * size);
        let (mut x, mut residuals) = (estimated(x, error, "least-squares solution"), misfit * misfit);
        if tries_substitution {
            let (is_sound, quick) = substituted(small, sides, lost, kept.rcond);
            let is_alike = quick.shape() == x.shape() && lost.shape() == residuals.shape();
            if is_alike {
                (x, residuals) = (quick_or_sure(is_sound, quick, x), quick_or_sure(is_sound, lost * lost, residuals));
            }
        }
        match arguments.result {
            0 if is_vector => x.at((Argument::Ellipsis, 0)),
            0 => x,
            1 => residuals,
            2 => count(kept.is_kept, s),
            _ => s,
        }
    })
}

/// The relative error of a solution X, where `fitted` is at most ‖A‖·‖X‖. The bound's second term is left out where the matrix is
/// orthogonal, since that is cancellation in a plain sum.
fn wedin_bound<'b>(condition: Expr<'b>, misfit: Expr<'b>, fitted: Expr<'b>) -> Expr<'b> {
    let angle = misfit / fitted.equal(0).select(f64::INFINITY, fitted);
    condition.dtype().roundoff() * condition * (1 + (condition - 1) * angle)
}

/// Whether the singular values of each triangle R would neither be truncated nor earn a warning, and R⁻¹ times the `sides`.
/// The condition number in Frobenius norms is at least the true one.
fn substituted<'b>(r: Expr<'b>, sides: Expr<'b>, lost: Expr<'b>, rcond: Expr<'b>) -> (Expr<'b>, Expr<'b>) {
    let identity = r.builder.eye(r.sides()[0] as usize).in_precision_of(r);
    let [size, fitted] = [r, sides].map(|matrices| matrices.abs().min(HOPELESS).norm_along((-2, -1)));
    let pivots = r.builder.call("diagonal", &[r.into(), 0.into(), (-2).into(), (-1).into()], &[]).abs();
    let scaled_inverse = unchecked_upper_solution(r, identity).abs() * column(column(size));
    let condition = scaled_inverse.min(HOPELESS).norm_along((-2, -1));
    let is_in_range = |size: Expr<'b>| size.greater(1.0 / SAFE_RANGE) & size.less(SAFE_RANGE);
    let is_sound = is_in_range(pivots.min_along(-1))
        & is_in_range(size)
        & (is_in_range(fitted) | fitted.equal(0))
        & (column(condition) * rcond).at((Argument::Ellipsis, 0)).less(0.5)
        & wedin_bound(condition, lost.norm_along(-1), fitted).less(FEW_DIGITS);
    (is_sound, unchecked_upper_solution(r, sides))
}

/// A problem with the same solutions whose matrix is not tall, and for each column of B the length of the part that it leaves out.
fn reduced<'b>(a: Expr<'b>, b: Expr<'b>) -> (Expr<'b>, Expr<'b>, Expr<'b>) {
    let ([rows, cols], [a_shape, b_shape]) = (a.sides(), [a, b].map(Expr::shape));
    if rows <= cols {
        return (a, b, a.builder.expr(0).in_precision_of(a));
    } else if b.sides()[1] <= cols
        && a_shape.split_last().map(|(_, rest)| rest) == b_shape.split_last().map(|(_, rest)| rest)
    {
        // Beside A, a few columns are reflected with it, and Q is never formed.
        let [_, r] = qr::factors(a.builder.concat([a, b], -1), false);
        let lost = r.at((Argument::Ellipsis, cols.., cols..)).norm_along(-2);
        return (r.at((Argument::Ellipsis, ..cols, ..cols)), r.at((Argument::Ellipsis, ..cols, cols..)), lost);
    }
    let [q, r] = qr::factors(a, false);
    let sides = q.adjoint().matmul(b);
    (r, sides, (b - q.matmul(sides)).norm_along(-2))
}

fn add_pinv(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    graph.matrices("pinv", arguments.arrays[0])?;
    graph.compose(arguments, |[a]| {
        let [u, s, vh] = singular_factors(a, false);
        let kept = Truncated::of(a, s, bound(arguments, 1, a));
        let error = s.dtype().roundoff() * kept.largest_and_condition()[1];
        estimated(vh.adjoint().matmul(kept.divide(u.adjoint())), error, "pseudoinverse")
    })
}

fn add_matrix_rank(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let (_, rows, cols) = graph.matrices("matrix_rank", arguments.arrays[0])?;
    if !arguments.dtype.rounds() {
        return match arguments.arrays[..] {
            [a] => graph.call(RANK.name, &[a.into()], &[]),
            _ => Err(Error::Unsupported("a rank mod m is exact, and takes no tol".into())),
        };
    }
    graph.compose(arguments, |[a]| {
        let [_, s, _] = singular_factors(a, false);
        let default = s.at((Argument::Ellipsis, ..1)) * (2.0 * s.dtype().roundoff() * rows.max(cols) as f64);
        count(s.greater(bound(arguments, 1, a).unwrap_or(default)), s)
    })
}

fn add_cond(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [a] = arguments.arrays();
    let (_, rows, cols) = graph.matrices("cond", a)?;
    if rows.min(cols) == 0 {
        return Err(Error::Shape(format!("cond needs a matrix with entries, not {}", graph.describe(a))));
    }
    graph.compose(arguments, |[a]| {
        let [_, s, _] = singular_factors(a, false);
        let [largest, smallest] = [0, -1].map(|end| s.at((Argument::Ellipsis, end)));
        let condition = smallest.equal(0).select(1, largest) / smallest;
        estimated(condition, smallest.equal(0).select(0, condition) * s.dtype().roundoff(), "condition number")
    })
}
