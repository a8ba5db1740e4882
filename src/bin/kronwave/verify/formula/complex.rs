//! The functions of complex arrays that the host carries out. A linear one is its real version on each part.

use kronwave::Argument;
use kronwave::Result;
use kronwave::ndarray::ArrayD;
use kronwave::num_complex::Complex64;
use kronwave::untyped::Call;

use super::entries::{OnHost, broadcast};
use super::indexing::axes;
use super::matrices::kron;
use super::parts::{Known, Parts, shaped};
use super::reductions::{gathered, product};
use crate::verify::check::cannot_follow;

type Bilinear<'a> = &'a dyn Fn(&ArrayD<f64>, &ArrayD<f64>) -> Result<ArrayD<f64>>;

impl OnHost<'_> {
    /// The result of a call whose type is complex, which has this shape; none if the call is a matrix operation.
    pub fn complex_call(&mut self, call: &Call, known: &Known, shape: &[usize]) -> Result<Option<Parts>> {
        let this = *self;
        let parts = |position: usize| this.parts(&call.arguments[position], known);
        let split =
            |z: ArrayD<Complex64>| Parts::complex(z.mapv(|z| (this.rounded)(z.re)), z.mapv(|z| (this.rounded)(z.im)));
        let map = |function: &dyn Fn(Complex64) -> Complex64| Result::Ok(split(parts(0)?.joined().mapv(function)));
        let zip = |function: &dyn Fn(Complex64, Complex64) -> Complex64| {
            broadcast(&parts(0)?.joined(), &parts(1)?.joined(), function).map(split)
        };
        let to_real = |function: fn(Complex64) -> f64| Result::Ok(map(&|z| function(z).into())?.real.into());
        let times = |x: &ArrayD<f64>, y: &ArrayD<f64>| this.zip(x, y, &|x, y| x * y);
        let products = |product: Bilinear| this.bilinear(&parts(0)?, &parts(1)?, product);
        Ok(Some(match call.function {
            "constant" | "cast" | "add" | "subtract" | "negative" | "where" | "sum" | "mean" | "cumsum" | "trace"
            | "zeros_like" | "reshape" | "broadcast_to" | "matrix_transpose" | "permute_dims" | "tril" | "triu"
            | "diag" | "diagonal" | "concat" | "stack" | "block" | "getitem" | "setitem" | "take" => {
                let [real, imaginary] = self.on_each_part(call, known, shape)?;
                Parts::complex(real, imaginary)
            }
            "norm" => {
                let [real, imaginary] = self.on_each_part(call, known, shape)?;
                self.zip(&real, &imaginary, &f64::hypot)?.into()
            }
            "prod" => {
                let z = parts(0)?.joined();
                let given = axes(call.arguments.get(1), z.ndim());
                let (terms, length) = gathered(z, given);
                let products = (0..shape.iter().product()).map(|at: usize| product_of(&terms[at * length..][..length]));
                split(shaped(shape, products))
            }
            "multiply" => products(&times)?,
            "outer" => products(&|x, y| {
                times(&shaped(&[x.len(), 1], x.iter().copied()), &shaped(&[y.len()], y.iter().copied()))
            })?,
            "kron" => products(&|a, b| kron(&this, a, b))?,
            "divide" if parts(1)?.imaginary.is_none() => zip(&|x, y| x / y.re)?,
            "divide" => zip(&quotient)?,
            "power" => match call.arguments[1].whole().and_then(|whole| whole.to_string().parse::<i32>().ok()) {
                Some(exponent) => {
                    map(&|z| if exponent < 0 { quotient(Complex64::ONE, z) } else { z }.powu(exponent.unsigned_abs()))?
                }
                None => zip(&power)?,
            },
            "equal" => zip(&|x, y| f64::from(x == y).into())?.real.into(),
            "not_equal" => zip(&|x, y| f64::from(x != y).into())?.real.into(),
            "real" => to_real(|z| z.re)?,
            "imag" => to_real(|z| z.im)?,
            "abs" => to_real(Complex64::norm)?,
            "angle" => to_real(Complex64::arg)?,
            "isnan" => to_real(|z| z.is_nan().into())?,
            "isfinite" => to_real(|z| z.is_finite().into())?,
            "ones_like" => map(&|_| Complex64::ONE)?,
            "conj" => map(&|z| z.conj())?,
            "sign" => map(&sign)?,
            "sqrt" => map(&Complex64::sqrt)?,
            "exp" => map(&Complex64::exp)?,
            "log" => map(&Complex64::ln)?,
            "sin" => map(&Complex64::sin)?,
            "cos" => map(&Complex64::cos)?,
            "tanh" => map(&tanh)?,
            "expm1" => map(&|z| if z.norm() < 1.0 { 2.0 * (z / 2.0).exp() * (z / 2.0).sinh() } else { z.exp() - 1.0 })?,
            "log1p" => map(&log1p)?,
            "arccos" => map(&arccos)?,
            _ => return Ok(None),
        }))
    }

    /// An argument as numbers.
    pub fn parts(&self, argument: &Argument, known: &Known) -> Result<Parts> {
        let part = |is_imaginary| {
            Self { is_imaginary, ..*self }
                .array(argument, self.graph.number_type(), known)
                .map(|part| part.into_owned())
        };
        Ok(Parts { real: part(false)?, imaginary: self.is_complex(argument).then(|| part(true)).transpose()? })
    }

    fn on_each_part(&mut self, call: &Call, known: &Known, shape: &[usize]) -> Result<[ArrayD<f64>; 2]> {
        let mut part = |is_imaginary| {
            let mut on_part = Self { is_imaginary, ..*self };
            let result = on_part.real_call(call, known, shape)?;
            self.has_cancelled = on_part.has_cancelled;
            result.ok_or_else(|| cannot_follow(call.function))
        };
        Ok([part(false)?, part(true)?])
    }

    /// A real factor adds no terms of zero, which would change the sign of a zero and so the side of a branch cut.
    fn bilinear(&self, x: &Parts, y: &Parts, product: Bilinear) -> Result<Parts> {
        let real = product(&x.real, &y.real)?;
        Ok(match (&x.imaginary, &y.imaginary) {
            (None, None) => real.into(),
            (Some(x_imaginary), None) => Parts::complex(real, product(x_imaginary, &y.real)?),
            (None, Some(y_imaginary)) => Parts::complex(real, product(&x.real, y_imaginary)?),
            (Some(x_imaginary), Some(y_imaginary)) => Parts::complex(
                self.zip(&real, &product(x_imaginary, y_imaginary)?, &|x, y| x - y)?,
                self.zip(&product(&x.real, y_imaginary)?, &product(x_imaginary, &y.real)?, &|x, y| x + y)?,
            ),
        })
    }
}

fn sign(z: Complex64) -> Complex64 {
    if z == Complex64::ZERO { z } else { z / z.norm() }
}

fn product_of(terms: &[Complex64]) -> Complex64 {
    let size = product(&Vec::from_iter(terms.iter().map(|term| term.norm())));
    terms.iter().copied().map(sign).product::<Complex64>() * size
}

/// The divisor is scaled first, since its square may be out of range.
fn quotient(x: Complex64, y: Complex64) -> Complex64 {
    let scale = y.re.abs().max(y.im.abs());
    if scale == 0.0 { x / scale } else { x / (y / scale) / scale }
}

fn power(z: Complex64, exponent: Complex64) -> Complex64 {
    match exponent {
        Complex64 { re: 0.0, im: 0.0 } => Complex64::ONE,
        Complex64 { re: 0.5, im: 0.0 } => z.sqrt(),
        _ if z == Complex64::ZERO && exponent.re > 0.0 => Complex64::ZERO,
        _ => (exponent * z.ln()).exp(),
    }
}

/// Far from the imaginary axis it is ±1 to the last place, and the sine and cosine would overflow.
fn tanh(z: Complex64) -> Complex64 {
    let z = Complex64::new(z.re.clamp(-300.0, 300.0), z.im);
    quotient(z.sinh(), z.cosh())
}

/// Near zero, the second factor makes up for the rounding of 1 + z.
fn log1p(z: Complex64) -> Complex64 {
    match z + 1.0 {
        _ if z.norm() < f64::EPSILON => z,
        sum if z.norm() < 0.5 && sum != Complex64::ONE => sum.ln() * (z / (sum - 1.0)),
        sum => sum.ln(),
    }
}

/// The definition by two roots, which cancels nothing and keeps the side of a cut that a signed zero names.
fn arccos(z: Complex64) -> Complex64 {
    let [above, below] = [z, -z].map(|z| ((z + 1.0) / 2.0).sqrt());
    let sum = if z.im.is_sign_negative() { above - Complex64::I * below } else { above + Complex64::I * below };
    let log = sum.ln() * 2.0;
    Complex64::new(log.im.abs(), -log.re.abs().copysign(z.im))
}
