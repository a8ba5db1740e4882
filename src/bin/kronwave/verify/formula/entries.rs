//! The operations of a formula that the host does itself.

use kronwave::ndarray::{Array2, ArrayD, Zip, arr0};
use kronwave::{Result, Ring};
use num_bigint::{BigInt, Sign};

use super::{Replay, Term, unknown};
use crate::number::Number;
use crate::verify::host::peak;
use crate::verify::stack::{Batch, Stack};

impl<R: Ring<Elem: Number>> Replay<'_, R> {
    pub(super) fn array(&self, term: Term) -> ArrayD<f64> {
        match (term, self.host.modulus) {
            (Term::Array(array), _) => array,
            (Term::Whole(whole), None) => arr0(float(&whole)).into_dyn(),
            (Term::Whole(whole), Some(modulus)) => arr0(float(&((whole % modulus + modulus) % modulus))).into_dyn(),
        }
    }

    pub(super) fn binary(&self, operator: &str, left: Term, right: Term) -> Result<Term> {
        if let (Term::Whole(a), Term::Whole(b)) = (&left, &right)
            && let Some(whole) = exactly(operator, a, b)
        {
            return Ok(Term::Whole(whole));
        }
        let (host, left) = (self.host, self.array(left));
        if let ("**", Term::Whole(exponent)) = (operator, &right) {
            return Ok(self.map(left, self.to_the(exponent)));
        }
        let (right, minus_one) = (self.array(right), host.modulus.map_or(-1.0, |modulus| (modulus - 1) as f64));
        match operator {
            "+" => Self::zip(&left, &right, |x, y| host.mul_add(1.0, x, y)),
            "-" => Self::zip(&left, &right, |x, y| host.mul_add(minus_one, y, x)),
            // Adding −0 keeps the sign of a zero.
            "*" => Self::zip(&left, &right, |x, y| host.mul_add(x, y, -0.0)),
            "/" => Self::zip(&left, &right, |x, y| x / y),
            "**" if right == arr0(0.5).into_dyn() => Ok(self.map(left, f64::sqrt)),
            "**" => Self::zip(&left, &right, f64::powf),
            "min" => Self::zip(&left, &right, |x, y| if x.is_nan() || x < y { x } else { y }),
            "max" => Self::zip(&left, &right, |x, y| if x.is_nan() || x > y { x } else { y }),
            _ => Err(unknown(operator)),
        }
    }

    pub(super) fn call(&mut self, name: &str, arguments: Vec<Term>) -> Result<Term> {
        let function = match name {
            "abs" => Some(f64::abs as fn(f64) -> f64),
            "sqrt" => Some(f64::sqrt as _),
            "exp" => Some(f64::exp as _),
            "log" => Some(f64::ln as _),
            "sin" => Some(f64::sin as _),
            "cos" => Some(f64::cos as _),
            "tanh" => Some(f64::tanh as _),
            "min" | "max" | "eye" | "reshape" | "sum" | "norm" | "trace" => None,
            _ => return self.on_device(name, arguments),
        };
        let mut arguments = arguments.into_iter();
        let first = arguments.next().ok_or_else(|| unknown(name))?;
        match (name, function) {
            (_, Some(function)) => Ok(self.map(self.array(first), function)),
            ("min" | "max", _) => self.binary(name, first, arguments.next().ok_or_else(|| unknown(name))?),
            ("eye", _) => Ok(Term::Array(Array2::eye(size(first)?).into_dyn())),
            ("reshape", _) => {
                let shape = arguments.map(size).collect::<Result<Vec<_>>>()?;
                self.array(first).into_shape_clone(shape).map(Term::Array).map_err(|_| unknown(name))
            }
            _ => self.total(name, &self.array(first)).map(Term::Array),
        }
    }

    fn total(&self, name: &str, x: &ArrayD<f64>) -> Result<ArrayD<f64>> {
        let add = |sum: f64, &entry: &f64| self.host.mul_add(1.0, entry, sum);
        match name {
            "sum" => Ok(arr0(x.iter().fold(0.0, add)).into_dyn()),
            "norm" => {
                let scale = peak(x).clamp(f64::MIN_POSITIVE, f64::MAX);
                Ok(arr0(scale * x.iter().map(|entry| (entry / scale).powi(2)).sum::<f64>().sqrt()).into_dyn())
            }
            _ => {
                let stack = Stack::new(x);
                let batch = Batch::of(&[&stack]);
                let traces = (0..batch.count()).map(|index| stack.at(&batch, index).diag().iter().fold(0.0, add));
                ArrayD::from_shape_vec(batch.0.clone(), traces.collect()).map_err(|_| unknown(name))
            }
        }
    }

    fn to_the(&self, exponent: &BigInt) -> impl Fn(f64) -> f64 {
        let (host, rounded) = (self.host, float(exponent));
        move |x| match host.modulus {
            // A large exponent loses its parity as a float.
            None => x.abs().powf(rounded).copysign(if exponent.bit(0) { x } else { 1.0 }),
            Some(_) => (0..exponent.bits()).rev().fold(1.0, |power, bit| {
                host.mul_add(host.mul_add(power, power, 0.0), if exponent.bit(bit) { x } else { 1.0 }, 0.0)
            }),
        }
    }

    fn map(&self, x: ArrayD<f64>, function: impl Fn(f64) -> f64) -> Term {
        let round = Self::rounding(x.ndim());
        Term::Array(x.mapv_into(|x| round(function(x))))
    }

    fn zip(x: &ArrayD<f64>, y: &ArrayD<f64>, function: impl Fn(f64, f64) -> f64) -> Result<Term> {
        let (long, short) = if x.ndim() >= y.ndim() { (x, y) } else { (y, x) };
        let mut shape = long.shape().to_vec();
        for (extent, &other) in shape.iter_mut().rev().zip(short.shape().iter().rev()) {
            *extent = if *extent == 1 { other } else { *extent };
        }
        let round = Self::rounding(shape.len());
        let (x, y) = x.broadcast(&shape[..]).zip(y.broadcast(&shape[..])).ok_or_else(|| unknown("broadcasting"))?;
        Ok(Term::Array(Zip::from(x).and(y).map_collect(|&x, &y| round(function(round(x), round(y))))))
    }

    /// An array is rounded to the type after each operation, as in NumPy, and so overflows where the device's does.
    /// The formula's own numbers stay in f64 until they meet one.
    fn rounding(rank: usize) -> impl Fn(f64) -> f64 {
        move |value| if rank == 0 { value } else { R::Elem::nearest(value).into() }
    }
}

/// The outcome of an operator, if that is a whole number.
fn exactly(operator: &str, a: &BigInt, b: &BigInt) -> Option<BigInt> {
    match operator {
        "+" => Some(a + b),
        "-" => Some(a - b),
        "*" => Some(a * b),
        // Only 0 and ±1 can have an exponent past u32, and for them its parity is enough.
        "**" if b.sign() != Sign::Minus => Some(a.pow(b.try_into().unwrap_or(2 + u32::from(b.bit(0))))),
        _ => None,
    }
}

fn float(whole: &BigInt) -> f64 {
    whole.to_string().parse().unwrap_or(f64::NAN)
}

fn size(term: Term) -> Result<usize> {
    match term {
        Term::Whole(whole) => usize::try_from(&whole).map_err(|_| unknown(&whole.to_string())),
        Term::Array(_) => Err(unknown("an array as a size")),
    }
}
