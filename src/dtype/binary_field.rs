//! The fields GF(2ᵏ).

use std::fmt;

use super::{DType, Modulus, NumberSystem, Sealed};
use crate::{Error, Result};

/// The Conway polynomial of each degree from 1.
const CONWAY: [u32; 16] =
    [0x3, 0x7, 0xb, 0x13, 0x25, 0x5b, 0x83, 0x11d, 0x211, 0x46f, 0x805, 0x10eb, 0x201b, 0x40a9, 0x8035, 0x1002d];

const OUTSIDE: &str = "is not an element of the field";

/// The field GF(2ᵏ), for k from 1 to 16. An entry is the `u32` below 2ᵏ whose bits are the coefficients of a polynomial, and
/// products are reduced by the field's own polynomial.
///
/// ```
/// use kronwave::{BinaryField, Gpu, ndarray::array};
///
/// let (a, b) = (array![[0x57]], array![[0x83]]);
/// let mut plan = Gpu::new()?.plan(BinaryField::with_polynomial(256, 0x11b)?);
/// let (a, b) = (plan.input(&a)?, plan.input(&b)?);
/// let product = plan.matmul(a, b)?;
/// assert_eq!(plan.run([product])?[0][[0, 0]], 0xc1);
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BinaryField {
    polynomial: u32,
}

impl BinaryField {
    /// The field of `order` elements, with Conway's polynomial.
    ///
    /// # Errors
    /// [`Error::Input`] unless `order` is a power of two from 2 to 2¹⁶.
    pub fn new(order: u64) -> Result<Self> {
        if !order.is_power_of_two() || !(2..=1 << 16).contains(&order) {
            return Err(Error::Input(format!(
                "the order of the field must be 2**K for K from 1 to 16, but is {order}"
            )));
        }
        Ok(Self { polynomial: CONWAY[order.ilog2() as usize - 1] })
    }

    /// The same with another polynomial, whose bits are its coefficients, the leading one included.
    ///
    /// # Errors
    /// [`Error::Input`] for such an order, or a polynomial that has the wrong degree or is reducible.
    pub fn with_polynomial(order: u64, polynomial: u64) -> Result<Self> {
        let usual = Self::new(order)?;
        let (degree, example) = (usual.degree(), usual.polynomial);
        if polynomial >> degree != 1 {
            return Err(Error::Input(format!(
                "GF(2**{degree}) needs a polynomial of degree {degree} with its leading bit, such as {example:#x}, and not {polynomial:#x}"
            )));
        }
        match (2..2 << (degree / 2)).find(|&factor| divided(polynomial, factor).1 == 0) {
            Some(factor) => Err(Error::Input(format!(
                "the polynomial {polynomial:#x} is reducible: {factor:#x} divides it; a field needs an irreducible one, such as {example:#x}"
            ))),
            None => Ok(Self { polynomial: polynomial as u32 }),
        }
    }

    /// The number of elements, 2ᵏ.
    pub fn order(&self) -> u32 {
        1 << self.degree()
    }

    /// The polynomial by which products are reduced.
    pub fn polynomial(&self) -> u32 {
        self.polynomial
    }

    pub(crate) fn degree(self) -> u32 {
        self.polynomial.ilog2()
    }

    /// x²ᵏ over the polynomial, for Barrett's reduction.
    pub(crate) fn reciprocal(self) -> u32 {
        divided(1 << (2 * self.degree()), self.polynomial.into()).0 as u32
    }

    pub(crate) fn mul(self, a: u32, b: u32) -> u32 {
        let product = (0..self.degree()).filter(|bit| b >> bit & 1 == 1).fold(0, |sum, bit| sum ^ u64::from(a) << bit);
        divided(product, self.polynomial.into()).1 as u32
    }

    /// The reciprocal of an element that is not zero, which is its power 2ᵏ − 2.
    pub(crate) fn recip(self, x: u32) -> u32 {
        let squares = std::iter::successors(Some(x), |&square| Some(self.mul(square, square)));
        squares.take(self.degree() as usize).skip(1).fold(1, |power, square| self.mul(power, square))
    }
}

/// The quotient and the remainder of two polynomials mod 2.
fn divided(mut rest: u64, divisor: u64) -> (u64, u64) {
    let mut quotient = 0;
    while let Some(shift) = divisor.leading_zeros().checked_sub(rest.leading_zeros()) {
        (quotient, rest) = (quotient | 1 << shift, rest ^ divisor << shift);
    }
    (quotient, rest)
}

/// As in `GF(2**8, 0x11d)`. Shards are matched by this text.
impl fmt::Display for BinaryField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GF(2**{}, {:#x})", self.degree(), self.polynomial)
    }
}

impl NumberSystem for BinaryField {
    type Scalar = u32;

    fn dtype(&self) -> DType {
        DType::Field(*self)
    }
}

impl Sealed<u32> for BinaryField {
    fn of_integer(&self, value: i128) -> std::result::Result<u32, &'static str> {
        u32::try_from(value).ok().filter(|&element| element < self.order()).ok_or(OUTSIDE)
    }

    fn of_float(&self, value: f64) -> std::result::Result<u32, &'static str> {
        Modulus::WORDS.of_float(value).and_then(|_| self.of_integer(value as i128))
    }

    fn of_text(&self, text: &str) -> std::result::Result<u32, &'static str> {
        // Once it is known to be whole, a float holds any element exactly.
        Modulus::WORDS.of_text(text)?;
        self.of_integer(text.parse::<f64>().map_or(-1, |value| value as i128))
    }
}
