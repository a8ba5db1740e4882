//! The elementwise functions of a script, on the host.

use kronwave::Argument;
use kronwave::ndarray::{ArrayD, ArrayRefD, Axis, CowArray, IxDyn, Zip, arr0};
use kronwave::untyped::{Call, Graph, Literal};
use kronwave::{DType, Integer, Result};

use super::parts::{Known, Parts};
use crate::verify::Host;
use crate::verify::check::cannot_follow;

type Array = kronwave::ndarray::ArrayRef<f64, IxDyn>;

#[derive(Clone, Copy)]
pub(super) struct OnHost<'g> {
    pub graph: &'g Graph,
    pub host: Host,
    /// An array is rounded to the type after each operation, as in NumPy, and so overflows where the device's does.
    pub rounded: fn(f64) -> f64,
    /// Whether the terms of a sum have cancelled so far that the device's roundings leave it fewer than two digits.
    pub has_cancelled: bool,
    /// Whether a number among the arguments stands for its imaginary part, and not for its real one.
    pub is_imaginary: bool,
}

impl OnHost<'_> {
    /// An argument in a type, which is the ring unless it is that of indices or of truth values.
    pub fn array<'a>(&self, argument: &Argument, dtype: DType, known: &'a Known) -> Result<CowArray<'a, f64, IxDyn>> {
        let is_number = dtype.real() == self.graph.number_type();
        if is_number && self.is_imaginary {
            return Ok(self.imaginary_part(argument, known));
        }
        let number = match (argument, argument.whole().filter(|_| dtype.modulus().is_some())) {
            (_, Some(whole)) => self.residue(whole),
            (Argument::Literal(literal), _) if is_number => (self.rounded)(literal.to_f64()),
            (Argument::Literal(literal), _) => literal.to_f64(),
            (Argument::Truth(truth), _) => f64::from(*truth),
            _ => {
                let found = argument.array().and_then(|value| known.get_key_value(&value));
                let (&value, Parts { real: array, .. }) = found.ok_or_else(|| cannot_follow("this argument"))?;
                return Ok(match (is_number && self.graph.dtype(value)? == DType::I32, self.host.modulus) {
                    (true, Some(modulus)) => array.mapv(|index| index.rem_euclid(modulus as f64)).into(),
                    // An index is never −0.
                    (true, None) => array.mapv(|index| (self.rounded)(index + 0.0)).into(),
                    (false, _) => array.view().into(),
                });
            }
        };
        Ok(arr0(number).into_dyn().into())
    }

    fn imaginary_part<'a>(&self, argument: &Argument, known: &'a Known) -> CowArray<'a, f64, IxDyn> {
        match (argument, argument.array().and_then(|value| known.get(&value))) {
            (_, Some(Parts { imaginary: Some(imaginary), .. })) => imaginary.view().into(),
            (_, Some(Parts { real, .. })) => ArrayD::zeros(real.shape()).into(),
            (Argument::Literal(literal), _) => arr0((self.rounded)(literal.to_complex().im)).into_dyn().into(),
            _ => arr0(0.0).into_dyn().into(),
        }
    }

    pub fn is_complex(&self, argument: &Argument) -> bool {
        matches!(argument, Argument::Literal(Literal::Complex(_)))
            || argument.array().is_some_and(|value| self.graph.dtype(value).is_ok_and(DType::is_complex))
    }

    /// 1 where an argument is not zero, and else 0.
    pub fn condition(&self, argument: &Argument, known: &Known) -> Result<ArrayD<f64>> {
        let real = self.array(argument, DType::Bool, known)?;
        if self.is_complex(argument) {
            return self.zip(&real, &self.imaginary_part(argument, known), &|re, im| f64::from(re != 0.0 || im != 0.0));
        }
        Ok(real.mapv(|entry| f64::from(entry != 0.0)))
    }

    fn residue(&self, whole: &Integer) -> f64 {
        let size = whole.bits().rev().fold(0.0, |size, bit| self.host.mul_add(size, 2.0, bit.into()));
        self.host.mul_add(size, if whole.is_negative() { self.host.minus_one() } else { 1.0 }, 0.0)
    }

    /// The result of a call, which has this shape; none if the call is a matrix operation.
    pub fn call(&mut self, call: &Call, known: &Known, shape: &[usize]) -> Result<Option<Parts>> {
        if call.dtype.is_complex() {
            return self.complex_call(call, known, shape);
        } else if call.function == "complex" {
            let [real, imaginary] = [0, 1].map(|position| self.array(&call.arguments[position], call.dtype, known));
            let (real, imaginary) = (real?, imaginary?);
            return Ok(Some(Parts::complex(
                self.zip(&real, &imaginary, &|re, _| re)?,
                self.zip(&real, &imaginary, &|_, im| im)?,
            )));
        }
        Ok(self.real_call(call, known, shape)?.map(Parts::from))
    }

    /// The same for real arrays, or for one part of complex ones.
    pub fn real_call(&mut self, call: &Call, known: &Known, shape: &[usize]) -> Result<Option<ArrayD<f64>>> {
        if let Some(result) = self.moved(call, known, shape)? {
            return Ok(Some(result));
        } else if let Some(result) = self.reduced(call, known, shape)? {
            return Ok(Some(result));
        }
        let on_indices = Self { host: Host::F64, rounded: std::convert::identity, ..*self };
        if call.dtype.real() == self.graph.number_type() { *self } else { on_indices }.elementwise(call, known)
    }

    fn elementwise(&self, call: &Call, known: &Known) -> Result<Option<ArrayD<f64>>> {
        let array = |position: usize| self.array(&call.arguments[position], call.dtype, known);
        let (host, x) = (self.host, array(0)?);
        let with_second = |function: &dyn Fn(f64, f64) -> f64| self.zip(&x, &array(1)?, function);
        let compared = |test: fn(&f64, &f64) -> bool| with_second(&|x, y| test(&x, &y).into());
        let smaller = |x: f64, y: f64| if x.is_nan() || x < y { x } else { y };
        let larger = |x: f64, y: f64| if x.is_nan() || x > y { x } else { y };
        let result = match (call.function, call.arguments.get(1)) {
            ("constant" | "cast" | "real" | "conj", _) => x.into_owned(),
            ("imag", _) => ArrayD::zeros(x.shape()),
            ("angle", _) => self.map(&x, &|x| 0f64.atan2(x)),
            ("add", _) => with_second(&|x, y| host.mul_add(1.0, x, y))?,
            ("subtract", _) => with_second(&|x, y| host.mul_add(host.minus_one(), y, x))?,
            // Adding −0 keeps the sign of a zero.
            ("multiply", _) => with_second(&|x, y| host.mul_add(x, y, -0.0))?,
            ("outer", _) => {
                let (column, y) = (x.flatten().insert_axis(Axis(1)).into_dyn(), array(1)?);
                self.zip(&column, &y.flatten().into_dyn(), &|x, y| host.mul_add(x, y, -0.0))?
            }
            ("negative", _) => self.map(&x, &|x| host.mul_add(x, host.minus_one(), -0.0)),
            ("divide", _) => with_second(&|x, y| host.quotient_of(x, y))?,
            ("floor_divide" | "remainder", _) => with_second(&|x, y| match y {
                0.0 if call.dtype == DType::I32 => 0.0,
                _ => floored_division(x, y)[usize::from(call.function == "remainder")],
            })?,
            ("power", Some(Argument::Literal(Literal::Whole(exponent)))) => self.map(&x, &self.raising_to(exponent)),
            ("power", Some(Argument::Literal(Literal::Real(0.5)))) | ("sqrt", _) => self.map(&x, &f64::sqrt),
            ("power", _) => with_second(&f64::powf)?,
            ("min" | "minimum", _) => with_second(&smaller)?,
            ("max" | "maximum", _) => with_second(&larger)?,
            ("clip", _) => {
                let bounds = [(1, larger as fn(f64, f64) -> f64), (2, smaller)];
                let mut given = bounds
                    .into_iter()
                    .filter(|(at, _)| call.arguments.get(*at).is_some_and(|bound| *bound != Argument::None));
                given.try_fold(x.into_owned(), |x, (at, function)| self.zip(&x, &array(at)?, &function))?
            }
            ("where", _) => {
                // What is not chosen becomes −0, which a sum does not see.
                let condition = self.condition(&call.arguments[0], known)?;
                let part =
                    |at, wanted| self.zip(&condition, &array(at)?, &|holds, x| if holds == wanted { x } else { -0.0 });
                self.zip(&part(1, 1.0)?, &part(2, 0.0)?, &|x, y| x + y)?
            }
            ("equal", _) => compared(f64::eq)?,
            ("not_equal", _) => compared(f64::ne)?,
            ("less", _) => compared(f64::lt)?,
            ("less_equal", _) => compared(f64::le)?,
            ("greater", _) => compared(f64::gt)?,
            ("greater_equal", _) => compared(f64::ge)?,
            ("logical_and", _) => with_second(&f64::min)?,
            ("logical_or", _) => with_second(&f64::max)?,
            ("logical_not", _) => self.map(&x, &|x| 1.0 - x),
            ("isnan", _) => self.map(&x, &|x| x.is_nan().into()),
            ("isfinite", _) => self.map(&x, &|x| x.is_finite().into()),
            ("sign", _) => self.map(&x, &|x| if x == 0.0 { 0.0 } else { x.signum() }),
            ("floor", _) => self.map(&x, &f64::floor),
            ("abs", _) => self.map(&x, &f64::abs),
            ("exp", _) => self.map(&x, &f64::exp),
            ("expm1", _) => self.map(&x, &f64::exp_m1),
            ("log", _) => self.map(&x, &f64::ln),
            ("log1p", _) => self.map(&x, &f64::ln_1p),
            ("sin", _) => self.map(&x, &f64::sin),
            ("cos", _) => self.map(&x, &f64::cos),
            ("tanh", _) => self.map(&x, &f64::tanh),
            ("arccos", _) => self.map(&x, &f64::acos),
            ("arctan2", _) => with_second(&f64::atan2)?,
            _ => return Ok(None),
        };
        Ok(Some(result))
    }

    fn raising_to(&self, exponent: &Integer) -> impl Fn(f64) -> f64 {
        let (host, rounded) = (self.host, Literal::Whole(exponent.clone()).to_f64());
        let is_odd = exponent.bits().next() == Some(true);
        move |x| match host.modulus {
            // A large exponent loses its parity as a float.
            None => x.abs().powf(rounded).copysign(if is_odd { x } else { 1.0 }),
            Some(_) => {
                let x = if exponent.is_negative() { host.quotient_of(1.0, x) } else { x };
                exponent.bits().rev().fold(1.0, |power, bit| {
                    host.mul_add(host.mul_add(power, power, 0.0), if bit { x } else { 1.0 }, 0.0)
                })
            }
        }
    }

    fn map(&self, x: &Array, function: &dyn Fn(f64) -> f64) -> ArrayD<f64> {
        x.mapv(|x| (self.rounded)(function(x)))
    }

    pub fn zip(&self, x: &Array, y: &Array, function: &dyn Fn(f64, f64) -> f64) -> Result<ArrayD<f64>> {
        broadcast(x, y, |x, y| (self.rounded)(function(x, y)))
    }
}

/// A function of the entries of two arrays, which broadcast.
pub(super) fn broadcast<T: Copy + Default>(
    x: &ArrayRefD<T>,
    y: &ArrayRefD<T>,
    function: impl Fn(T, T) -> T,
) -> Result<ArrayD<T>> {
    let (long, short) = if x.ndim() >= y.ndim() { (x, y) } else { (y, x) };
    let mut shape = long.shape().to_vec();
    for (extent, &other) in shape.iter_mut().rev().zip(short.shape().iter().rev()) {
        *extent = if *extent == 1 { other } else { *extent };
    }
    let (x, y) = x.broadcast(&shape[..]).zip(y.broadcast(&shape[..])).ok_or_else(|| cannot_follow("broadcasting"))?;
    // `Zip` would walk the other axes of an empty array, however long they are.
    if x.is_empty() {
        return Ok(ArrayD::default(shape));
    }
    Ok(Zip::from(x).and(y).map_collect(|&x, &y| function(x, y)))
}

/// Python's `divmod`, but with NumPy's results for a divisor of 0.
fn floored_division(x: f64, y: f64) -> [f64; 2] {
    let rest = x % y;
    let borrows = rest != 0.0 && (rest < 0.0) != (y < 0.0);
    let quotient = if y == 0.0 { x / y } else { ((x - rest) / y).round() - f64::from(borrows) };
    [quotient, if borrows { rest + y } else { rest }]
}
