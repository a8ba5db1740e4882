//! The exponential of each matrix, as T(A / 2ˢ) squared s times, where T is a Taylor polynomial.
//!
//! After Al-Mohy and Higham, s comes from the norms of powers of A, which for a matrix that is far from normal are far below the
//! powers of its norm. Every even power from the fourth on is a product of fourth and sixth ones. So with η the larger of ‖A⁴‖^¼ and
//! ‖A⁶‖^⅙, ‖Aᵏ‖ ≤ ‖A‖·ηᵏ⁻¹, and once η ≤ 1 the first term that T leaves out is below a rounding of A.
//!
//! As in `power`, a second copy of each matrix is moved by a rounding, and its distance from the first estimates their error.

use super::Expr;
use super::estimated::estimated;
use crate::Result;
use crate::algorithms::estimate::NO_DIGIT;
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

/// The two copies lie along the axis before those of the matrices.
const MEMBER: (i32, i32, i32) = (-3, -2, -1);

fn add_expm(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let (batch, order) = graph.square("expm", arguments.arrays[0])?;
    if order == 0 || batch.contains(&0) {
        return Ok(arguments.arrays[0]);
    }
    graph.compose(arguments, |[a]| {
        let (scaled, squarings) = scaled_powers(a.builder.stack([a, jittered(a)], -3));
        let [first, second] = copies(taylor(scaled));
        let (lost, finished) = (squarings.less(0), squarings.min(MOST_SQUARINGS));
        let start = [first, jittered(second), lost];
        let [result, other, lost] = a.builder.for_range(0..MOST_SQUARINGS + 1, start, |round, [x, other, lost]| {
            // Copies that have parted may both vanish later, or overflow though the exponential does not.
            let (size, gap) = size_and_gap(x, other);
            let lost = lost | gap.greater(size * NO_DIGIT);
            round.break_if(round.counter.greater_equal(finished) | (lost & size.greater(EXPLODED)), [x, other, lost]);
            let other = lost.at((Argument::Ellipsis, Argument::None, Argument::None)).select(x, other);
            [x.matmul(x), other.matmul(other), lost]
        });

        let (size, gap) = size_and_gap(result, other);
        let error = squarings.greater(MOST_SQUARINGS).select(size, gap) / size.equal(0).select(1, size);
        estimated(result, lost.select(1, error), "matrix exponential")
    })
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

/// For each member, an exponent whose power of two is above its norm.
fn norm_exponents(pair: Expr) -> Expr {
    pair.builder.elementwise("binary_exponent", &[pair.norm_along(MEMBER)])
}

/// A / 2ˢ and its second, fourth and sixth powers, and s.
fn scaled_powers(a: Expr) -> ([Expr; 4], Expr) {
    // A matrix is first scaled only so far that its sixth power cannot overflow. What underflows in a power counts as the least norm.
    let (most, least) = if a.dtype().real() == DType::F32 { (20, -100) } else { (160, -960) };
    let first_shift = (norm_exponents(a) - most).max(0);
    let a = shifted(a, -first_shift);
    let square = a.matmul(a);
    let fourth = square.matmul(square);
    let sixth = fourth.matmul(square);
    let root = |power, degree: i32| -(norm_exponents(power).max(least) / -degree).floor();
    let squarings = (root(fourth, 4).max(root(sixth, 6)) + first_shift).max(0);
    let powers = [(a, 1), (square, 2), (fourth, 4), (sixth, 6)];
    (powers.map(|(power, degree)| shifted(power, (first_shift - squarings) * degree)), squarings)
}

/// E(A²) + A·O(A²), where each of the two polynomials is taken by Horner's rule in A⁶.
fn taylor([a, square, fourth, sixth]: [Expr; 4]) -> Expr {
    let identity = a.builder.eye(a.sides()[0] as usize).in_precision_of(a);
    // The degree is 13 in single precision, and 19 in double.
    let runs = if a.dtype().real() == DType::F32 { 2 } else { 3 };
    let coefficient = |degree: u32| 1.0 / (1..=degree).map(f64::from).product::<f64>();
    let half = |lowest: u32| {
        let run = |first: u32| {
            fourth * coefficient(first + 4) + square * coefficient(first + 2) + identity * coefficient(first)
        };
        let highest = sixth * coefficient(lowest + 6 * runs) + run(lowest + 6 * (runs - 1));
        (0..runs - 1).rev().fold(highest, |sum, position| sixth.matmul(sum) + run(lowest + 6 * position))
    };
    half(0) + a.matmul(half(1))
}
