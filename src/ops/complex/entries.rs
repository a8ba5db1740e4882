//! Elementwise functions and reductions of complex arrays. Branch cuts and signed zeros are C's, and so NumPy's. A value
//! that a choice discards is never NaN, since that would earn a warning.

use crate::graph::{Argument, Arguments, Graph, Value};
use crate::ops::Expr;
use crate::{Integer, Result};

/// Declares the rule of each function as an expression of its arrays.
macro_rules! rules {
    ($($(#[$doc:meta])* $name:ident($($array:ident),*) $body:block)*) => {$(
        $(#[$doc])*
        pub(in crate::ops) fn $name(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
            graph.compose(arguments, |[$($array),*]| $body)
        }
    )*};
}
pub(super) use rules;

type RealFunction<'b> = fn(Expr<'b>) -> Expr<'b>;

/// At half of this, sinh and cosh are half the exponential to all digits.
const FAR: f64 = 40.0;
/// NumPy multiplies out a whole power up to this one.
const MOST_MULTIPLIED: u8 = 100;

pub(super) fn parts(z: Expr) -> [Expr; 2] {
    [z.real(), z.imag()]
}

/// A product that is linear in each factor, from that of real ones. A real factor halves the work.
pub(super) fn bilinear<'b>(x: Expr<'b>, y: Expr<'b>, product: impl Fn(Expr<'b>, Expr<'b>) -> Expr<'b>) -> Expr<'b> {
    let ([a, b], [c, d]) = (parts(x), parts(y));
    match (x.dtype().is_complex(), y.dtype().is_complex()) {
        (false, _) => product(a, c).complex(product(a, d)),
        (_, false) => product(a, c).complex(product(b, c)),
        _ => (product(a, c) - product(b, d)).complex(product(a, d) + product(b, c)),
    }
}

fn hypot<'b>(a: Expr<'b>, b: Expr<'b>) -> Expr<'b> {
    a.builder.elementwise("hypotenuse", &[a, b])
}

fn with_sign_of<'b>(size: Expr<'b>, sign: Expr<'b>) -> Expr<'b> {
    size.builder.elementwise("with_sign_of", &[size, sign])
}

fn sinh(x: Expr) -> Expr {
    (x.expm1() - (-x).expm1()) * 0.5
}

fn cosh(x: Expr) -> Expr {
    (x.exp() + (-x).exp()) * 0.5
}

/// `size · factor`, which is zero with the factor even if the size has overflowed.
fn scaled<'b>(size: Expr<'b>, factor: Expr<'b>) -> Expr<'b> {
    factor.equal(0).select(size.sign(), size) * factor
}

/// The complex number whose parts are each a function of `x` times a factor. The functions grow as the exponential of |x| where
/// that `is_far`, and there they are applied to half of it, since the products may be in range though they are not.
fn growing<'b>(x: Expr<'b>, is_far: Expr<'b>, terms: [(RealFunction<'b>, Expr<'b>); 2]) -> Expr<'b> {
    let (own, rest) = (is_far.select(x * 0.5, x), is_far.select(x.abs() * 0.5, 0).exp());
    let [real, imaginary] = terms.map(|(function, factor)| scaled(rest, scaled(function(own), factor)));
    real.complex(imaginary)
}

/// ln|z|, which keeps its digits near the unit circle, and is finite where |z| is not.
fn log_of_size(z: Expr) -> Expr {
    let [a, b] = parts(z).map(Expr::abs);
    let (large, small) = (a.max(b), a.min(b));
    let (is_near, is_vast) = (large.greater(0.5) & large.less(1.5), large.greater(1e30));
    let (near, factor) = (is_near.select(large, 1), is_vast.select(0.5, large.ones_like()));
    let excess = (near - 1) * (near + 1) + is_near.select(small, 0).pow(2);
    let plain = hypot(a * factor, b * factor).log();
    is_near.select(excess.log1p() * 0.5, is_vast.select(plain + std::f64::consts::LN_2, plain))
}

/// 1 in place of 0, for a divisor whose dividend is 0 with it.
fn nonzero(x: Expr) -> Expr {
    x.equal(0).select(1, x)
}

/// Smith's method, which squares nothing.
fn quotient<'b>(x: Expr<'b>, y: Expr<'b>) -> Expr<'b> {
    let ([a, b], [c, d]) = (parts(x), parts(y));
    if !y.dtype().is_complex() {
        return (a / c).complex(b / c);
    }
    let is_flat = c.abs().greater_equal(d.abs());
    let ordered = |first: Expr<'b>, second: Expr<'b>| [is_flat.select(first, second), is_flat.select(second, first)];
    let ([large, small], [leading, other]) = (ordered(c, d), ordered(a, b));
    let ratio = small / nonzero(large);
    let (divisor, imaginary) = (large + small * ratio, is_flat.select(b - a * ratio, b * ratio - a));
    ((leading + other * ratio) / divisor).complex(imaginary / divisor)
}

rules! {
    multiply(x, y) { bilinear(x, y, |a, b| a * b) }
    outer(x, y) { bilinear(x, y, Expr::outer) }
    divide(x, y) { quotient(x, y) }
    abs(z) { hypot(z.real(), z.imag()) }
    sign(z) { z / nonzero(z.abs()) }
    equal(x, y) { x.real().equal(y.real()) & x.imag().equal(y.imag()) }
    not_equal(x, y) { !x.equal(y) }
    isnan(z) { z.real().is_nan() | z.imag().is_nan() }
    isfinite(z) { z.real().is_finite() & z.imag().is_finite() }
    ones_like(z) { z.real().ones_like().complex(0) }
    exp(z) { growing(z.real(), z.real().greater(FAR), [(Expr::exp, z.imag().cos()), (Expr::exp, z.imag().sin())]) }
    log(z) { log_of_size(z).complex(z.angle()) }
    sin(z) { growing(z.imag(), z.imag().abs().greater(FAR), [(cosh, z.real().sin()), (sinh, z.real().cos())]) }
    cos(z) { growing(z.imag(), z.imag().abs().greater(FAR), [(cosh, z.real().cos()), (sinh, -z.real().sin())]) }
    sqrt(z) {
        let [a, b] = parts(z);
        let larger = (a.abs() * 0.5 + hypot(a * 0.5, b * 0.5)).sqrt();
        let (smaller, is_left) = (b.abs() * 0.5 / nonzero(larger), a.less(0));
        is_left.select(smaller, larger).complex(with_sign_of(is_left.select(larger, smaller), b))
    }
    expm1(z) {
        let [a, b] = parts(z);
        (a.expm1() * b.cos() - 2 * (b * 0.5).sin().pow(2)).complex(scaled(a.exp(), b.sin()))
    }
    log1p(z) {
        let is_small = z.abs().less(0.5);
        let [a, b] = parts(is_small.select(z, 0));
        let shifted = (z.real() + 1).complex(z.imag());
        is_small.select((a * (2 + a) + b * b).log1p() * 0.5, log_of_size(shifted)).complex(shifted.angle())
    }
    tanh(z) {
        let (tanh, sine, cosine) = (z.real().tanh(), z.imag().sin(), z.imag().cos());
        tanh.complex(sine * cosine / cosh(z.real()).pow(2)) / (cosine.pow(2) + (tanh * sine).pow(2))
    }
    /// Kahan's formula.
    arccos(z) {
        let [a, b] = parts(z);
        let (below, above) = ((1 - a).complex(-b).sqrt(), (1 + a).complex(b).sqrt());
        let sinh = (above.conj() * below).imag();
        let asinh = (sinh.abs() + sinh * (sinh / (1 + hypot(sinh.ones_like(), sinh)))).log1p();
        (2 * below.real().arctan2(above.real())).complex(with_sign_of(asinh, sinh))
    }
}

pub(in crate::ops) fn power(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let is_small = |exponent: &&Integer| *exponent.0.magnitude() <= MOST_MULTIPLIED.into();
    if let Some(exponent) = arguments.integers.first().filter(is_small) {
        return graph.compose(arguments, |[z]| {
            let power =
                exponent.bits().rev().skip(1).fold(z, |power, bit| if bit { power * power * z } else { power * power });
            match exponent.bits().next() {
                None => z.ones_like(),
                Some(_) if exponent.is_negative() => 1 / power,
                Some(_) => power,
            }
        });
    }
    let exponent = arguments.given[1].clone();
    graph.compose(arguments, |[x]| {
        let z = x.real().complex(x.imag());
        if exponent == 0.5.into() {
            return z.sqrt();
        }
        let (y, is_zero) = (x.real().ones_like() * exponent, z.equal(0));
        let vanishes = is_zero & y.real().greater(0);
        vanishes.select(0, (y * (vanishes | (is_zero & y.equal(0))).select(1, z).log()).exp())
    })
}

pub(in crate::ops) fn norm(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    graph.compose(arguments, |[z]| {
        let of_part = |part: Expr| z.builder.call("norm", &[&[part.into()], &arguments.given[1..]].concat(), &[]);
        hypot(of_part(z.real()), of_part(z.imag()))
    })
}

/// The product of the sizes cannot overflow on its way. That of the directions is taken in a tree.
pub(in crate::ops) fn prod(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let shape = graph.extents(arguments.arrays[0])?;
    let axes = arguments.axes(1, shape.len())?.unwrap_or_else(|| (0..shape.len()).collect());
    graph.compose(arguments, |[z]| {
        let size = z.builder.call("prod", &[&[z.abs().into()], &arguments.given[1..]].concat(), &[]);
        if shape.contains(&0) {
            return size.complex(0);
        }
        let direction = axes.iter().fold(z.sign(), |factors, &axis| halved(factors, axis));
        size * direction.reshape(Argument::from_iter(size.shape()))
    })
}

/// The products along an axis, which is kept.
fn halved(factors: Expr, axis: usize) -> Expr {
    let length = factors.shape().get(axis).map_or(0, |&length| length as i64);
    if length <= 1 {
        return factors;
    }
    let run =
        |range| factors.at((0..axis).map(|_| Argument::from(..)).chain([Argument::from(range)]).collect::<Argument>());
    let (half, builder) = (length / 2, factors.builder);
    let pairs = run(0..half) * run(half..2 * half);
    halved(if length % 2 == 0 { pairs } else { builder.concat([pairs, run(2 * half..length)], axis) }, axis)
}
