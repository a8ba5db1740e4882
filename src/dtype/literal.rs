//! Numbers that have no type yet.

use num_complex::Complex64;

use super::{DType, F32, F64, Primitive, Sealed};
use crate::text::excerpt;
use crate::{Error, Integer, Result};

/// A number as a script or a binding writes it. As a Python number does in NumPy, it takes the type of the arrays that
/// it meets.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Literal {
    /// An exact integer, which can also be an exponent or a size.
    Whole(Integer),
    /// Any other real number.
    Real(f64),
    /// A complex number, which makes the floats that it meets complex.
    Complex(Complex64),
}

impl Literal {
    /// The nearest `f64`, or an infinity. Of a complex number it is the real part.
    pub fn to_f64(&self) -> f64 {
        match self {
            Self::Whole(whole) => whole.to_string().parse().unwrap_or(f64::NAN),
            Self::Real(real) => *real,
            Self::Complex(complex) => complex.re,
        }
    }

    /// The nearest complex number.
    pub fn to_complex(&self) -> Complex64 {
        if let Self::Complex(complex) = self { *complex } else { self.to_f64().into() }
    }

    pub(crate) fn is_complex(&self) -> bool {
        matches!(self, Self::Complex(_))
    }

    /// The index that it is, if it is a whole number in their range.
    pub(crate) fn to_i32(&self) -> Option<i32> {
        if let Self::Whole(whole) = self { i32::try_from(&whole.0).ok() } else { None }
    }

    /// The nearest float, or the residue.
    pub(crate) fn entry<E>(&self, system: &impl Sealed<E>) -> Result<E> {
        match self {
            Self::Whole(whole) => system.of_text(&whole.to_string()),
            Self::Real(real) => system.of_float(*real),
            Self::Complex(_) => Err("is complex, and a real number is needed here"),
        }
        .map_err(|reason| self.refused(reason))
    }

    /// The bits of its entry in a type. It must be real.
    pub(crate) fn bits(&self, dtype: DType) -> Result<u64> {
        match dtype {
            DType::F32 | DType::C64 => self.entry(&F32).map(Primitive::bits),
            DType::F64 | DType::C128 => self.entry(&F64).map(Primitive::bits),
            DType::Mod(ring) => self.entry(&ring).map(Primitive::bits),
            DType::Mod64(ring) => self.entry(&ring),
            // Every element is its own negative.
            DType::Field(field) => match self {
                Self::Whole(whole) => Self::Whole(Integer(whole.0.magnitude().clone().into())).entry(&field),
                _ => self.entry(&field),
            }
            .map(Primitive::bits),
            DType::Bool => Ok((self.to_complex() != 0.0.into()).into()),
            DType::I32 => self.to_i32().map(|index| dtype.bits_of(index)).ok_or_else(|| self.refused("is no i32")),
        }
    }

    fn refused(&self, reason: &str) -> Error {
        let text = match self {
            Self::Whole(whole) => whole.to_string(),
            Self::Real(real) => format!("{real:?}"),
            Self::Complex(Complex64 { re, im }) => format!("{re:?}{im:+?}j"),
        };
        Error::Input(format!("{} {reason}", excerpt(&text)))
    }
}
