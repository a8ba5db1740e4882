//! Integers mod m, in one word or in two.

use super::{DType, Modulus, NumberSystem, Ring, Sealed};
use crate::{Error, Result};

/// Exact integers mod m, for any 2 ≤ m ≤ 2³², prime or not. Entries are `u32` in `0..m`. [`Modular64`] has larger moduli.
///
/// ```
/// let ring = kronwave::Modular::new(26)?;
/// assert_eq!(ring.reduce(-3), 23);
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Modular(pub(crate) Modulus);

/// Exact integers mod m, for any 2³² < m ≤ 2⁶⁴, prime or not. Entries are `u64` in `0..m`, on every adapter.
///
/// ```
/// use kronwave::{Gpu, Modular64, ndarray::array};
///
/// let a = array![[1 << 60]];
/// let mut plan = Gpu::new()?.plan(Modular64::new((1 << 61) - 1)?);
/// let a = plan.input(&a)?;
/// let inverse = plan.inverse(a)?;
/// assert_eq!(plan.run([inverse])?[0][[0, 0]], 2);
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Modular64(pub(crate) Modulus);

impl Modular {
    pub(crate) const WORDS: Self = Self(Modulus::WORDS);

    /// The integers mod `modulus`.
    ///
    /// # Errors
    /// [`Error::Input`] unless 2 ≤ `modulus` ≤ 2³².
    pub fn new(modulus: u64) -> Result<Self> {
        let refused = || Error::Input(format!("the modulus must be from 2 to 2**32, but is {modulus}"));
        Modulus::new(modulus.into()).filter(|_| modulus <= 1 << 32).map(Self).ok_or_else(refused)
    }

    /// The modulus m.
    pub fn modulus(&self) -> u64 {
        self.0.value() as u64
    }

    /// The residue of `value` in `0..m`.
    pub fn reduce(&self, value: impl Into<i128>) -> u32 {
        self.0.reduce(value) as u32
    }
}

impl Modular64 {
    /// The integers mod `modulus`.
    ///
    /// # Errors
    /// [`Error::Input`] unless 2³² < `modulus` ≤ 2⁶⁴.
    pub fn new(modulus: u128) -> Result<Self> {
        let refused = || Error::Input(format!("the modulus must be above 2**32 and at most 2**64, but is {modulus}"));
        Modulus::new(modulus).filter(|_| modulus > 1 << 32).map(Self).ok_or_else(refused)
    }

    /// The modulus m.
    pub fn modulus(&self) -> u128 {
        self.0.value()
    }

    /// The residue of `value` in `0..m`.
    pub fn reduce(&self, value: impl Into<i128>) -> u64 {
        self.0.reduce(value)
    }
}

impl Ring for Modular {
    type Elem = u32;
}

macro_rules! residues {
    ($ring:ident, $entry:ty) => {
        impl NumberSystem for $ring {
            type Scalar = $entry;

            fn dtype(&self) -> DType {
                self.0.dtype()
            }
        }

        impl Sealed<$entry> for $ring {
            fn of_integer(&self, value: i128) -> std::result::Result<$entry, &'static str> {
                Ok(self.reduce(value))
            }

            fn of_float(&self, value: f64) -> std::result::Result<$entry, &'static str> {
                self.0.of_float(value).map(|residue| residue as $entry)
            }

            fn of_text(&self, text: &str) -> std::result::Result<$entry, &'static str> {
                self.0.of_text(text).map(|residue| residue as $entry)
            }
        }
    };
}
residues!(Modular, u32);
residues!(Modular64, u64);
