//! Element types as data, the typed faces that the public API puts on them, and their entries on the host.
//!
//! Every match on a [`DType`] in this crate names each variant, so a new type does not compile until each place that
//! depends on the type has been told what to do with it.

mod binary_field;
mod bits;
mod complex;
mod download;
mod float;
mod host;
mod literal;
mod modular;
mod modulus;
mod ring;
mod spare;

use std::fmt;

use crate::{Error, Result};

pub use binary_field::BinaryField;
pub use bits::BitArray;
pub(crate) use bits::{Unpacking, pitch};
pub use complex::{C64, C128};
pub(crate) use download::{Download, bytes_of, mapped_entries, mapped_view, zeroed};
pub use float::{F32, F64, Float};
pub use host::{HostArray, HostView};
pub use literal::Literal;
pub use modular::{Modular, Modular64};
pub(crate) use modulus::{Modulus, decimal_parts};
pub use ring::{Element, NumberSystem, Ring, Scalar};
pub(crate) use ring::{Primitive, Sealed};
pub(crate) use spare::free_spare_arrays;

/// The type of an array's entries.
///
/// ```
/// use kronwave::{DType, F32, Modular, NumberSystem};
/// assert_eq!(F32.dtype(), DType::F32);
/// assert_eq!(Modular::new(7)?.dtype().to_string(), "mod 7");
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DType {
    /// Single precision.
    F32,
    /// Double precision.
    F64,
    /// Residues, which are `u32` on the host.
    Mod(Modular),
    /// Truth values.
    Bool,
    /// Indices and counts: 32-bit integers with a sign, whose arithmetic wraps as NumPy's does.
    I32,
    /// Complex numbers whose parts are in single precision.
    C64,
    /// Complex numbers whose parts are in double precision.
    C128,
    /// Residues of a modulus above 2³², which are `u64` on the host.
    Mod64(Modular64),
    /// The elements of GF(2ᵏ), which are `u32` on the host.
    Field(BinaryField),
}

/// The Rust type of an entry on the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HostType {
    F32,
    F64,
    U32,
    U64,
    I32,
    Bool,
    C64,
    C128,
}

/// What a type is made of.
struct Properties {
    /// Its name in WGSL.
    wgsl: &'static str,
    /// The size of an entry on the device.
    bytes: u64,
    host: HostType,
    /// The binary digits that it keeps, if its arithmetic rounds.
    digits: Option<u32>,
    /// Whether it has a file in `shaders/ring/`, so that the matrix kernels can compute in it.
    is_number: bool,
}

impl DType {
    /// Plain 32-bit words, such as row numbers and log magnitudes. Their arithmetic is that mod 2³².
    pub(crate) const WORDS: Self = Self::Mod(Modular::WORDS);

    const fn properties(self) -> Properties {
        match self {
            Self::F32 => Properties { wgsl: "f32", bytes: 4, host: HostType::F32, digits: Some(24), is_number: true },
            Self::F64 => Properties { wgsl: "f64", bytes: 8, host: HostType::F64, digits: Some(53), is_number: true },
            Self::Mod64(_) => {
                Properties { wgsl: "vec2<u32>", bytes: 8, host: HostType::U64, digits: None, is_number: true }
            }
            Self::Mod(_) | Self::Field(_) => {
                Properties { wgsl: "u32", bytes: 4, host: HostType::U32, digits: None, is_number: true }
            }
            Self::Bool => Properties { wgsl: "u32", bytes: 4, host: HostType::Bool, digits: None, is_number: false },
            Self::I32 => Properties { wgsl: "i32", bytes: 4, host: HostType::I32, digits: None, is_number: false },
            Self::C64 => {
                Properties { wgsl: "vec2<f32>", bytes: 8, host: HostType::C64, digits: Some(24), is_number: true }
            }
            Self::C128 => {
                Properties { wgsl: "vec2<f64>", bytes: 16, host: HostType::C128, digits: Some(53), is_number: true }
            }
        }
    }

    /// The type of the real part of an entry, which is itself unless it is complex.
    #[must_use]
    pub fn real(self) -> Self {
        match self {
            Self::C64 => Self::F32,
            Self::C128 => Self::F64,
            Self::F32 | Self::F64 | Self::Mod(_) | Self::Mod64(_) | Self::Field(_) | Self::Bool | Self::I32 => self,
        }
    }

    /// The complex type of the same precision, if these are real or complex floats.
    pub fn complex(self) -> Option<Self> {
        match self {
            Self::F32 | Self::C64 => Some(Self::C64),
            Self::F64 | Self::C128 => Some(Self::C128),
            Self::Mod(_) | Self::Mod64(_) | Self::Field(_) | Self::Bool | Self::I32 => None,
        }
    }

    /// Whether its entries are complex numbers.
    pub fn is_complex(self) -> bool {
        self.real() != self
    }

    /// The residues of any modulus from 2 to 2⁶⁴, in the type that holds them.
    ///
    /// # Errors
    /// [`Error::Input`] outside that range.
    pub fn modular(modulus: u128) -> Result<Self> {
        let refused = || Error::Input(format!("the modulus must be from 2 to 2**64, but is {modulus}"));
        Modulus::new(modulus).map(Modulus::dtype).ok_or_else(refused)
    }

    /// The modulus, if these are residues.
    pub fn modulus(self) -> Option<u128> {
        self.residues().map(Modulus::value)
    }

    pub(crate) fn residues(self) -> Option<Modulus> {
        match self {
            Self::Mod(Modular(modulus)) | Self::Mod64(Modular64(modulus)) => Some(modulus),
            Self::F32 | Self::F64 | Self::C64 | Self::C128 | Self::Field(_) | Self::Bool | Self::I32 => None,
        }
    }

    /// Whether these are numbers whose arithmetic is exact: residues, or the elements of a binary field.
    pub fn is_exact(self) -> bool {
        self.is_number() && !self.rounds()
    }

    /// Whether arithmetic is exact, and every entry but zero has an inverse.
    pub fn is_finite_field(self) -> bool {
        self.residues().map_or(self.is_exact(), Modulus::is_prime)
    }

    /// For messages: a noun for the entries of an exact type.
    pub(crate) fn plural(self) -> String {
        format!("{} {self}", if self.residues().is_some() { "residues" } else { "elements of" })
    }

    /// For messages: where something holds, as in "mod 7" or "in GF(2**8, 0x11d)".
    pub(crate) fn within(self) -> String {
        format!("{}{self}", if self.residues().is_some() { "" } else { "in " })
    }

    /// The number of entries that have an inverse, if arithmetic is exact.
    pub(crate) fn units(self) -> Option<u64> {
        if let Self::Field(field) = self {
            Some(u64::from(field.order()) - 1)
        } else {
            self.residues().map(Modulus::units)
        }
    }

    /// The binary digits that it keeps, if its arithmetic rounds. It holds every integer up to 2 to that power.
    pub fn digits(self) -> Option<u32> {
        self.properties().digits
    }

    /// NumPy's name for the type of its entries on the host.
    pub fn numpy_name(self) -> &'static str {
        self.host().numpy_name()
    }

    /// Whether its arithmetic rounds and can overflow, so that results in it need estimates of their errors.
    pub(crate) fn rounds(self) -> bool {
        self.digits().is_some()
    }

    /// Whether the matrix kernels can compute in it. Truth values and indices must become numbers first.
    pub(crate) fn is_number(self) -> bool {
        self.properties().is_number
    }

    /// The type in which two types meet in arithmetic, unless one of them has to be cast.
    pub(crate) fn promoted(self, other: Self) -> Option<Self> {
        use DType::{Bool, C64, C128, F32, F64, Field, I32, Mod, Mod64};
        match (self, other) {
            (Bool, wider) | (wider, Bool) => Some(wider),
            (I32, wider) | (wider, I32) => Some(wider),
            (F32, F32) => Some(F32),
            (F32 | F64, F32 | F64) => Some(F64),
            (F32 | C64, F32 | C64) => Some(C64),
            (F32 | F64 | C64 | C128, F32 | F64 | C64 | C128) => Some(C128),
            (Mod(_) | Mod64(_) | Field(_), _) | (_, Mod(_) | Mod64(_) | Field(_)) => (self == other).then_some(self),
        }
    }

    /// The size of an entry on the device.
    pub(crate) fn bytes(self) -> u64 {
        self.properties().bytes
    }

    pub(crate) fn wgsl(self) -> &'static str {
        self.properties().wgsl
    }

    pub(crate) fn host(self) -> HostType {
        self.properties().host
    }

    /// The largest relative error of one rounding.
    pub(crate) fn roundoff(self) -> f64 {
        self.digits().map_or(0.0, |digits| 0.5f64.powi(digits as i32))
    }

    /// The least normal number of a float type.
    pub(crate) fn least_normal(self) -> f64 {
        if self.real() == Self::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE }
    }

    /// The bits of the entry for a small integer, or of its real part.
    pub(crate) fn bits_of(self, value: i32) -> u64 {
        match self {
            Self::F32 | Self::C64 => (value as f32).to_bits().into(),
            Self::F64 | Self::C128 => f64::from(value).to_bits(),
            Self::Mod(ring) => ring.reduce(value).into(),
            Self::Mod64(ring) => ring.reduce(value),
            Self::Field(_) => (value & 1).unsigned_abs().into(),
            Self::Bool => (value != 0).into(),
            Self::I32 => value.cast_unsigned().into(),
        }
    }

    /// The bits of an entry that stands for no value: NaN, or zero in a type that has none.
    pub(crate) fn undefined_bits(self) -> u64 {
        match self {
            Self::F32 | Self::C64 => f32::NAN.to_bits().into(),
            Self::F64 | Self::C128 => f64::NAN.to_bits(),
            Self::Mod(_) | Self::Mod64(_) | Self::Field(_) | Self::Bool | Self::I32 => 0,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::F32 | Self::F64 | Self::I32 => f.write_str(self.wgsl()),
            Self::Mod(ring) => write!(f, "mod {}", ring.modulus()),
            Self::Mod64(ring) => write!(f, "mod {}", ring.modulus()),
            Self::Field(field) => field.fmt(f),
            Self::Bool => f.write_str("bool"),
            Self::C64 => f.write_str("c64"),
            Self::C128 => f.write_str("c128"),
        }
    }
}

impl HostType {
    pub fn numpy_name(self) -> &'static str {
        match self {
            Self::F32 => "float32",
            Self::F64 => "float64",
            Self::U32 => "uint32",
            Self::U64 => "uint64",
            Self::I32 => "int32",
            Self::Bool => "bool",
            Self::C64 => "complex64",
            Self::C128 => "complex128",
        }
    }
}
