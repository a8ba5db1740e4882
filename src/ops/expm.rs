//! The exponential of each matrix, as T(A / 2ˢ) squared s times, where T is a Taylor polynomial.
//!
//! After Al-Mohy and Higham, s comes from the norms of powers of A, which for a matrix that is far from normal are far below the
//! powers of its norm. Every even power from the fourth on is a product of fourth and sixth ones. So with η the larger of ‖A⁴‖^¼ and
//! ‖A⁶‖^⅙, ‖Aᵏ‖ ≤ ‖A‖·ηᵏ⁻¹, and once η ≤ 1 the first term that T leaves out is below a rounding of A.
//!
//! As in `power`, a second copy of each matrix is moved by a rounding, and its distance from the first estimates their error.
//! A large batch of small matrices first goes without that copy, and stands if a bound on its errors is low enough.

use super::Expr;
use super::estimated::{estimated, quick_or_sure};
use crate::Result;
use crate::algorithms::estimate::{FEW_DIGITS, NO_DIGIT};
use crate::dtype::DType;
use crate::graph::{Argument, Arguments, Domain, Function, Graph, Growth, OnComplex, Parameter, Value};

pub(crate) const EXPM: Function = Function {
    name: "expm",
    parameters: &[Parameter::Array("A")],
    help: "the matrix exponential",
    domain: Domain::Floats,
    growth: Growth::NoIntegers,
    complex: OnComplex::Taken,
    results: &[],
    body: add_expm,
};

/// Each squaring doubles the error, so after these no digit is left of an exponential that has not vanished.
const MOST_SQUARINGS: i64 = 64;

/// A copy that has no digit left is not squared beyond this norm.
const EXPLODED: f64 = 1e9;

/// The bound on errors is in Frobenius norms, which make it useless above this order or norm, or after more squarings.
const MOST_BOUNDED_ORDER: u64 = 32;
const MOST_BOUNDED_NORM: f64 = 1024.0;
const MOST_BOUNDED_SQUARINGS: i64 = 12;

/// The two copies lie along the axis before those of the matrices.
const MEMBER: (i32, i32, i32) = (-3, -2, -1);

fn add_expm(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let (batch, order) = graph.square("expm", arguments.arrays[0])?;
    if order == 0 || batch.contains(&0) {
        return Ok(arguments.arrays[0]);
    }
    let tries_bound = order <= MOST_BOUNDED_ORDER && graph.repays_shortcut(&batch, order);
    graph.compose(arguments, |[a]| {
        if !tries_bound {
            return with_estimate(a);
        }
        let (result, error) = with_bound(a);
        quick_or_sure(error.less(FEW_DIGITS), result, with_estimate(a))
    })
}

fn with_estimate(a: Expr) -> Expr {
    let (scaled, squarings) = scaled_powers(a.builder.stack([a, jittered(a)], -3));
    let [first, second] = copies(taylor(scaled, one_like(a)));
    let (lost, finished) = (squarings.less(0), squarings.min(MOST_SQUARINGS));
    let start = [first, jittered(second), lost];
    let [result, other, lost] = a.builder.for_range(0..MOST_SQUARINGS + 1, start, |round, [x, other, lost]| {
        // Copies that have parted may both vanish later, or overflow though the exponential does not.
        let (size, gap) = size_and_gap(x, other);
        let lost = lost | gap.greater(size * NO_DIGIT);
        round.break_if(round.counter.greater_equal(finished) | (lost & size.greater(EXPLODED)), [x, other, lost]);
        let other = each_entry(lost).select(x, other);
        [x.matmul(x), other.matmul(other), lost]
    });

    let (size, gap) = size_and_gap(result, other);
    let error = squarings.greater(MOST_SQUARINGS).select(size, gap) / size.equal(0).select(1, size);
    estimated(result, lost.select(1, error), "matrix exponential")
}

/// The exponentials, and a bound on the relative error of each. The rounding errors of T are within those of the series of the
/// absolute values. A squaring of X doubles an error, adds its own, and magnifies both by ‖X‖²/‖X²‖.
fn with_bound(a: Expr) -> (Expr, Expr) {
    let norm = a.norm_along((-2, -1));
    let is_moderate = norm.less(MOST_BOUNDED_NORM);
    let powers @ [_, _, fourth, sixth] = even_powers(each_entry(is_moderate).select(a, 0));
    let [of_fourth, of_sixth] =
        [(fourth, 4), (sixth, 6)].map(|(power, degree)| root_exponent(power.norm_along((-2, -1)), degree));
    let squarings = of_fourth.max(of_sixth).max(0);
    let scale = a.builder.elementwise("times_power_of_two", &[one_like(a), -squarings]);
    let x = taylor(powers, each_entry(scale));

    let rounding = 2.0 * (a.sides()[0] as f64).sqrt() * norm.dtype().roundoff();
    let error = is_moderate.select((norm * scale).min(60).exp() * rounding, 1);
    let [result, _, error] = a.builder.for_range(
        0..MOST_BOUNDED_SQUARINGS + 1,
        [x, x.norm_along((-2, -1)), error],
        |round, [x, size, error]| {
            round.break_if(round.counter.greater_equal(squarings) | !error.less(FEW_DIGITS), [x, size, error]);
            let square = x.matmul(x);
            let next = square.norm_along((-2, -1));
            [square, next, next.greater(1e-30).select((2 * error + rounding) * (size / next.max(1e-30)) * size, 1)]
        },
    );
    (result, error)
}

/// The real number 1 in the precision of `x`.
fn one_like(x: Expr) -> Expr {
    x.builder.expr(1).in_precision_of(x)
}

/// A value for each matrix, which broadcasts to its entries.
fn each_entry(x: Expr) -> Expr {
    x.at((Argument::Ellipsis, Argument::None, Argument::None))
}

/// The norm of each matrix, and its distance from the other copy.
fn size_and_gap<'b>(x: Expr<'b>, other: Expr<'b>) -> (Expr<'b>, Expr<'b>) {
    let gap = (x - other).norm_along((-2, -1));
    (x.norm_along((-2, -1)), x.builder.elementwise("normal_gap", &[gap, gap.zeros_like()]))
}

fn copies(pair: Expr) -> [Expr; 2] {
    [0, 1].map(|copy| pair.at((Argument::Ellipsis, copy, .., ..)))
}

/// A real function of each part.
fn on_parts<'b>(x: Expr<'b>, function: impl Fn(Expr<'b>) -> Expr<'b>) -> Expr<'b> {
    if x.dtype().is_complex() { function(x.real()).complex(function(x.imag())) } else { function(x) }
}

fn jittered(x: Expr) -> Expr {
    on_parts(x, |part| x.builder.elementwise("jittered", &[part]))
}

/// Each member times 2 to its own exponent.
fn shifted<'b>(pair: Expr<'b>, exponents: Expr<'b>) -> Expr<'b> {
    let exponents = exponents.at((Argument::Ellipsis, Argument::None, Argument::None, Argument::None));
    on_parts(pair, |part| pair.builder.elementwise("times_power_of_two", &[part, exponents]))
}

/// An exponent whose power of two is above a root of the norm. What has underflowed in a power counts as the least norm.
fn root_exponent(norm: Expr, degree: i32) -> Expr {
    let least = if norm.dtype() == DType::F32 { -100 } else { -960 };
    -(norm.builder.elementwise("binary_exponent", &[norm]).max(least) / -degree).floor()
}

/// A and its second, fourth and sixth powers.
fn even_powers(a: Expr) -> [Expr; 4] {
    let square = a.matmul(a);
    let fourth = square.matmul(square);
    [a, square, fourth, fourth.matmul(square)]
}

/// The even powers of A / 2ˢ, and s.
fn scaled_powers(a: Expr) -> ([Expr; 4], Expr) {
    // A matrix is first scaled only so far that its sixth power cannot overflow.
    let most = if a.dtype().real() == DType::F32 { 20 } else { 160 };
    let first_shift = (root_exponent(a.norm_along(MEMBER), 1) - most).max(0);
    let [a, square, fourth, sixth] = even_powers(shifted(a, -first_shift));
    let [of_fourth, of_sixth] =
        [(fourth, 4), (sixth, 6)].map(|(power, degree)| root_exponent(power.norm_along(MEMBER), degree));
    let squarings = (of_fourth.max(of_sixth) + first_shift).max(0);
    let powers = [(a, 1), (square, 2), (fourth, 4), (sixth, 6)];
    (powers.map(|(power, degree)| shifted(power, (first_shift - squarings) * degree)), squarings)
}

/// T of A times a power of two, its `scale`. That is E(A²) + A·O(A²), where each of the two polynomials is taken by Horner's rule in A⁶.
fn taylor<'b>([a, square, fourth, sixth]: [Expr<'b>; 4], scale: Expr<'b>) -> Expr<'b> {
    let (identity, step) = (a.builder.eye(a.sides()[0] as usize).in_precision_of(a), scale * scale);
    // The degree is 13 in single precision, and 19 in double.
    let runs = if a.dtype().real() == DType::F32 { 2 } else { 3 };
    let coefficient = |degree: u32| 1.0 / (1..=degree).map(f64::from).product::<f64>();
    let half = |lowest: u32| {
        let run = |first: u32, rest: Expr<'b>| {
            ((rest * step + fourth * coefficient(first + 4)) * step + square * coefficient(first + 2)) * step
                + identity * coefficient(first)
        };
        let highest = run(lowest + 6 * (runs - 1), sixth * coefficient(lowest + 6 * runs));
        (0..runs - 1).rev().fold(highest, |sum, position| run(lowest + 6 * position, sixth.matmul(sum)))
    };
    half(0) + a.matmul(half(1)) * scale
}
