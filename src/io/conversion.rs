//! What the readers turn a file's numbers into: floats, residues, the elements of a binary field, or fractions.

use super::exact;
use crate::dtype::{BinaryField, DType, F32, F64, Modular, Modular64, NumberSystem, Scalar, Sealed};

/// A conversion's result. The error completes the sentence "the value ...".
pub(super) type Converted<R> = Result<<R as Conversion>::Elem, &'static str>;

/// Runs of digits have no sign. The default element is zero.
pub(super) trait Conversion {
    type Elem: Scalar;

    /// None for fractions.
    fn dtype(&self) -> Option<DType>;
    fn integer(&mut self, value: i128) -> Converted<Self>;
    /// A float from a type with this many binary digits.
    fn float(&mut self, value: f64, digits: u32) -> Converted<Self>;
    /// Text such as `-12`, `3.0` or `1e-7`.
    fn decimal(&mut self, text: &str) -> Converted<Self>;
    /// An integer that is past the range of every float.
    fn long_hexadecimal(&mut self, negative: bool, digits: &str) -> Converted<Self>;
    /// The denominator is not zero.
    fn fraction(&mut self, negative: bool, numerator: &str, denominator: &str) -> Converted<Self>;
    fn sum(&mut self, a: Self::Elem, b: Self::Elem) -> Converted<Self>;
    fn negative(&mut self, a: Self::Elem) -> Converted<Self>;
    /// About the number that an element stands for.
    fn nearest(&self, a: Self::Elem) -> f64;
}

/// Implements the trait for a number system, given the methods that it does not have already.
macro_rules! conversions {
    (@one $system:ty; {$($methods:item)*}) => {
        impl Conversion for $system {
            type Elem = <Self as NumberSystem>::Scalar;

            fn dtype(&self) -> Option<DType> {
                Some(NumberSystem::dtype(self))
            }

            fn integer(&mut self, value: i128) -> Converted<Self> {
                self.of_integer(value)
            }

            fn float(&mut self, value: f64, _: u32) -> Converted<Self> {
                self.of_float(value)
            }

            fn decimal(&mut self, text: &str) -> Converted<Self> {
                self.of_text(text)
            }

            fn nearest(&self, a: Self::Elem) -> f64 {
                a as f64
            }

            $($methods)*
        }
    };
    ($($system:ty),*; $methods:tt) => {$(conversions!(@one $system; $methods);)*};
}

conversions!(F32, F64; {
    fn long_hexadecimal(&mut self, _: bool, _: &str) -> Converted<Self> {
        Err("is too large for a float")
    }

    fn fraction(&mut self, negative: bool, numerator: &str, denominator: &str) -> Converted<Self> {
        exact::rounded_fraction(*self, negative, numerator, denominator)
    }

    fn sum(&mut self, a: Self::Elem, b: Self::Elem) -> Converted<Self> {
        self.of_float(self.nearest(a) + self.nearest(b))
    }

    fn negative(&mut self, a: Self::Elem) -> Converted<Self> {
        Ok(0.0 - a)
    }
});

conversions!(Modular, Modular64; {
    fn long_hexadecimal(&mut self, negative: bool, digits: &str) -> Converted<Self> {
        let digits = digits.chars().filter_map(|digit| digit.to_digit(16));
        self.of_integer(signed(negative, digits.fold(0, |sum, digit| self.0.mul_add(sum, 16, digit.into()))))
    }

    fn fraction(&mut self, negative: bool, numerator: &str, denominator: &str) -> Converted<Self> {
        let inverse = exact::inverse(self.0.of_text(denominator)?, self.0)?;
        self.of_integer(signed(negative, self.0.mul(self.0.of_text(numerator)?, inverse)))
    }

    fn sum(&mut self, a: Self::Elem, b: Self::Elem) -> Converted<Self> {
        self.of_integer(i128::from(a) + i128::from(b))
    }

    fn negative(&mut self, a: Self::Elem) -> Converted<Self> {
        self.of_integer(-i128::from(a))
    }
});

conversions!(BinaryField; {
    fn long_hexadecimal(&mut self, _: bool, _: &str) -> Converted<Self> {
        self.of_integer(i128::MAX)
    }

    fn fraction(&mut self, negative: bool, numerator: &str, denominator: &str) -> Converted<Self> {
        let above = self.of_integer(signed(negative, self.of_text(numerator)?.into()))?;
        Ok(self.mul(above, self.recip(self.of_text(denominator)?)))
    }

    fn sum(&mut self, a: u32, b: u32) -> Converted<Self> {
        Ok(a ^ b)
    }

    fn negative(&mut self, a: u32) -> Converted<Self> {
        Ok(a)
    }
});

fn signed(negative: bool, magnitude: u64) -> i128 {
    if negative { -i128::from(magnitude) } else { magnitude.into() }
}
