//! The operations of a formula that the host does itself.

use std::convert::identity;

use kronwave::ndarray::{Array2, ArrayD, Zip, arr0};
use kronwave::{Result, Ring};
use num_bigint::{BigInt, Sign};

use super::{Replay, Term, unknown};
use crate::number::Number;
use crate::verify::host::peak;
use crate::verify::stack::{Batch, Stack};
use crate::verify::{Host, TWO_DIGITS};

impl<R: Ring<Elem: Number>> Replay<'_, R> {
    /// The term in the ring.
    pub(super) fn array(&self, term: Term) -> ArrayD<f64> {
        let number = match (term, self.host.modulus) {
            (Term::Array(array), _) => return array,
            (Term::Real(real), _) => real,
            (Term::Whole(whole), None) => float(&whole),
            (Term::Whole(whole), Some(modulus)) => float(&((whole % modulus + modulus) % modulus)),
        };
        arr0(Self::rounded(number)).into_dyn()
    }

    pub(super) fn binary(&self, operator: &str, left: Term, right: Term) -> Result<Term> {
        if let (Term::Whole(a), Term::Whole(b)) = (&left, &right)
            && let Some(whole) = exactly(operator, a, b)
        {
            return Ok(Term::Whole(whole));
        }
        let function: fn(Host, f64, f64) -> f64 = match operator {
            "+" => |host, x, y| host.mul_add(1.0, x, y),
            "-" => |host, x, y| host.mul_add(host.minus_one(), y, x),
            // Adding −0 keeps the sign of a zero.
            "*" => |host, x, y| host.mul_add(x, y, -0.0),
            "/" => |_, x, y| x / y,
            "**" => |_, x, y| x.powf(y),
            "min" => |_, x, y| if x.is_nan() || x < y { x } else { y },
            "max" => |_, x, y| if x.is_nan() || x > y { x } else { y },
            _ => return Err(unknown(operator)),
        };
        match (own_number(&left).zip(own_number(&right)), operator, right) {
            (Some((x, y)), ..) if self.host.modulus.is_none() => Ok(Term::Real(function(self.host, x, y))),
            (_, "**", Term::Whole(exponent)) => Ok(Self::map(self.array(left), self.to_the(&exponent))),
            (_, "**", Term::Real(0.5)) => Ok(Self::map(self.array(left), f64::sqrt)),
            (_, _, right) => {
                Self::zip(&self.array(left), &self.array(right), |x, y| function(self.host, x, y)).map(Term::Array)
            }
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
            (_, Some(function)) => Ok(Self::map(self.array(first), function)),
            ("min" | "max", _) => {
                self.binary(name, Term::Array(self.array(first)), arguments.next().ok_or_else(|| unknown(name))?)
            }
            ("eye", _) => Ok(Term::Array(Array2::eye(size(first)?).into_dyn())),
            ("reshape", _) => {
                let shape = arguments.map(size).collect::<Result<Vec<_>>>()?;
                self.array(first).into_shape_clone(shape).map(Term::Array).map_err(|_| unknown(name))
            }
            _ => Ok(Self::map(self.total(name, &self.array(first))?, identity)),
        }
    }

    fn total(&mut self, name: &str, x: &ArrayD<f64>) -> Result<ArrayD<f64>> {
        match name {
            "sum" => Ok(arr0(self.sum(x.iter())).into_dyn()),
            "norm" => {
                let scale = peak(x).clamp(f64::MIN_POSITIVE, f64::MAX);
                Ok(arr0(scale * x.iter().map(|entry| (entry / scale).powi(2)).sum::<f64>().sqrt()).into_dyn())
            }
            _ => {
                let stack = Stack::new(x);
                let batch = Batch::of(&[&stack]);
                let traces = (0..batch.count()).map(|index| self.sum(stack.at(&batch, index).diag().iter()));
                ArrayD::from_shape_vec(batch.0.clone(), traces.collect()).map_err(|_| unknown(name))
            }
        }
    }

    /// Floats are added with Neumaier's compensation, and scaled down if a partial sum could overflow.
    fn sum<'a>(&mut self, terms: impl Iterator<Item = &'a f64> + Clone) -> f64 {
        if self.host.modulus.is_some() || terms.clone().any(|term| !term.is_finite()) {
            return terms.fold(0.0, |sum, &term| self.host.mul_add(1.0, term, sum));
        }
        let unit = if peak(terms.clone()) > 1e280 { 2f64.powi(64) } else { 1.0 };
        let (mut sum, mut lost, mut magnitude) = (0.0_f64, 0.0, 0.0);
        for term in terms.map(|term| term / unit) {
            let (large, small) = if sum.abs() >= term.abs() { (sum, term) } else { (term, sum) };
            sum = large + small;
            lost += large - sum + small;
            magnitude += term.abs();
        }
        self.has_cancelled |= TWO_DIGITS * (sum + lost).abs() < 4.0 * self.host.epsilon * magnitude;
        (sum + lost) * unit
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

    fn map(x: ArrayD<f64>, function: impl Fn(f64) -> f64) -> Term {
        Term::Array(x.mapv_into(|x| Self::rounded(function(x))))
    }

    pub(super) fn zip(x: &ArrayD<f64>, y: &ArrayD<f64>, function: impl Fn(f64, f64) -> f64) -> Result<ArrayD<f64>> {
        let (long, short) = if x.ndim() >= y.ndim() { (x, y) } else { (y, x) };
        let mut shape = long.shape().to_vec();
        for (extent, &other) in shape.iter_mut().rev().zip(short.shape().iter().rev()) {
            *extent = if *extent == 1 { other } else { *extent };
        }
        let (x, y) = x.broadcast(&shape[..]).zip(y.broadcast(&shape[..])).ok_or_else(|| unknown("broadcasting"))?;
        // `Zip` would walk the other axes of an empty array, however long they are.
        if x.is_empty() {
            return Ok(ArrayD::zeros(shape));
        }
        Ok(Zip::from(x).and(y).map_collect(|&x, &y| Self::rounded(function(x, y))))
    }

    /// An array is rounded to the type after each operation, as in NumPy, and so overflows where the device's does.
    fn rounded(value: f64) -> f64 {
        R::Elem::nearest(value).into()
    }
}

fn own_number(term: &Term) -> Option<f64> {
    match term {
        Term::Whole(whole) => Some(float(whole)),
        Term::Real(real) => Some(*real),
        Term::Array(_) => None,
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
        Term::Real(_) | Term::Array(_) => Err(unknown("a size that is no whole number")),
    }
}
