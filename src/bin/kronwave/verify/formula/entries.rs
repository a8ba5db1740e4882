//! The operations of a formula that the host does itself.

use std::collections::HashMap;

use kronwave::ndarray::{Array2, ArrayD, CowArray, IxDyn, Zip, arr0};
use kronwave::untyped::{Argument, Call, Literal};
use kronwave::{Integer, Result, Value};

use crate::verify::check::cannot_follow;
use crate::verify::host::max_abs;
use crate::verify::stack::{Batch, Stack};
use crate::verify::{Host, TWO_DIGITS};

/// The values that have been worked out, and are still needed.
pub(super) type Known = HashMap<Value, ArrayD<f64>>;
type Array = kronwave::ndarray::ArrayRef<f64, IxDyn>;

pub(super) struct OnHost {
    pub host: Host,
    /// An array is rounded to the type after each operation, as in NumPy, and so overflows where the device's does.
    pub rounded: fn(f64) -> f64,
    /// Whether the terms of a sum have cancelled so far that the device's roundings leave it fewer than two digits.
    pub has_cancelled: bool,
}

impl OnHost {
    /// An argument in the ring.
    pub fn array<'a>(&self, argument: &Argument, known: &'a Known) -> Result<CowArray<'a, f64, IxDyn>> {
        let number = match (argument, argument.whole().filter(|_| self.host.modulus.is_some())) {
            (_, Some(whole)) => self.residue(whole),
            (Argument::Literal(literal), _) => (self.rounded)(literal.to_f64()),
            _ => {
                let array = argument.array().and_then(|value| known.get(&value));
                return array.map(|array| array.view().into()).ok_or_else(|| cannot_follow("this argument"));
            }
        };
        Ok(arr0(number).into_dyn().into())
    }

    fn residue(&self, whole: &Integer) -> f64 {
        let size = whole.bits().rev().fold(0.0, |size, bit| self.host.mul_add(size, 2.0, bit.into()));
        self.host.mul_add(size, if whole.is_negative() { self.host.minus_one() } else { 1.0 }, 0.0)
    }

    /// The result of a call, which has this shape; none if the call is a matrix operation.
    pub fn call(&mut self, call: &Call, known: &Known, shape: &[usize]) -> Result<Option<ArrayD<f64>>> {
        let (host, x) = (self.host, self.array(&call.arguments[0], known)?);
        let with_second = |function: &dyn Fn(f64, f64) -> f64| {
            let y = self.array(&call.arguments[1], known)?;
            self.zip(&x, &y, function)
        };
        let result = match (call.function, call.arguments.get(1)) {
            ("constant", _) => x.into_owned(),
            ("add", _) => with_second(&|x, y| host.mul_add(1.0, x, y))?,
            ("subtract", _) => with_second(&|x, y| host.mul_add(host.minus_one(), y, x))?,
            // Adding −0 keeps the sign of a zero.
            ("multiply", _) => with_second(&|x, y| host.mul_add(x, y, -0.0))?,
            ("negative", _) => self.map(&x, &|x| host.mul_add(x, host.minus_one(), -0.0)),
            ("divide", _) => with_second(&|x, y| x / y)?,
            ("power", Some(Argument::Literal(Literal::Whole(exponent)))) => self.map(&x, &self.to_the(exponent)),
            ("power", Some(Argument::Literal(Literal::Real(0.5)))) | ("sqrt", _) => self.map(&x, &f64::sqrt),
            ("power", _) => with_second(&f64::powf)?,
            ("min", _) => with_second(&|x, y| if x.is_nan() || x < y { x } else { y })?,
            ("max", _) => with_second(&|x, y| if x.is_nan() || x > y { x } else { y })?,
            ("abs", _) => self.map(&x, &f64::abs),
            ("exp", _) => self.map(&x, &f64::exp),
            ("log", _) => self.map(&x, &f64::ln),
            ("sin", _) => self.map(&x, &f64::sin),
            ("cos", _) => self.map(&x, &f64::cos),
            ("tanh", _) => self.map(&x, &f64::tanh),
            ("eye", _) => Array2::eye(shape[0]).into_dyn(),
            ("reshape", _) => x.into_owned().into_shape_clone(shape).map_err(|_| cannot_follow("reshape"))?,
            ("matrix_transpose", _) => {
                let mut array = x.into_owned();
                if let Some(rows) = array.ndim().checked_sub(2) {
                    array.swap_axes(rows, rows + 1);
                }
                array
            }
            ("sum", _) => arr0((self.rounded)(self.sum(x.iter()))).into_dyn(),
            ("norm", _) => {
                let scale = max_abs(x.iter()).clamp(f64::MIN_POSITIVE, f64::MAX);
                arr0((self.rounded)(scale * x.iter().map(|entry| (entry / scale).powi(2)).sum::<f64>().sqrt()))
                    .into_dyn()
            }
            ("trace", _) => {
                let stack = Stack::new(&x);
                let batch = Batch::of(&[&stack]);
                let traces =
                    (0..batch.count()).map(|index| (self.rounded)(self.sum(stack.at(&batch, index).diag().iter())));
                ArrayD::from_shape_vec(shape, traces.collect()).map_err(|_| cannot_follow("trace"))?
            }
            _ => return Ok(None),
        };
        Ok(Some(result))
    }

    /// Floats are added with Neumaier's compensation, and scaled down if a partial sum could overflow.
    fn sum<'a>(&mut self, terms: impl Iterator<Item = &'a f64> + Clone) -> f64 {
        if self.host.modulus.is_some() || terms.clone().any(|term| !term.is_finite()) {
            return terms.fold(0.0, |sum, &term| self.host.mul_add(1.0, term, sum));
        }
        let unit = if max_abs(terms.clone()) > 1e280 { 2f64.powi(64) } else { 1.0 };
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

    fn to_the(&self, exponent: &Integer) -> impl Fn(f64) -> f64 {
        let (host, rounded) = (self.host, Literal::Whole(exponent.clone()).to_f64());
        let is_odd = exponent.bits().next() == Some(true);
        move |x| match host.modulus {
            // A large exponent loses its parity as a float.
            None => x.abs().powf(rounded).copysign(if is_odd { x } else { 1.0 }),
            Some(_) => exponent
                .bits()
                .rev()
                .fold(1.0, |power, bit| host.mul_add(host.mul_add(power, power, 0.0), if bit { x } else { 1.0 }, 0.0)),
        }
    }

    fn map(&self, x: &Array, function: &dyn Fn(f64) -> f64) -> ArrayD<f64> {
        x.mapv(|x| (self.rounded)(function(x)))
    }

    pub fn zip(&self, x: &Array, y: &Array, function: &dyn Fn(f64, f64) -> f64) -> Result<ArrayD<f64>> {
        let (long, short) = if x.ndim() >= y.ndim() { (x, y) } else { (y, x) };
        let mut shape = long.shape().to_vec();
        for (extent, &other) in shape.iter_mut().rev().zip(short.shape().iter().rev()) {
            *extent = if *extent == 1 { other } else { *extent };
        }
        let (x, y) =
            x.broadcast(&shape[..]).zip(y.broadcast(&shape[..])).ok_or_else(|| cannot_follow("broadcasting"))?;
        // `Zip` would walk the other axes of an empty array, however long they are.
        if x.is_empty() {
            return Ok(ArrayD::zeros(shape));
        }
        Ok(Zip::from(x).and(y).map_collect(|&x, &y| (self.rounded)(function(x, y))))
    }
}
