//! The number systems that a plan computes in, and their host arithmetic.

mod float;
mod modular;

use std::fmt::{Debug, Display};

pub use float::{F32, F64, Float};
pub use modular::Modular;

/// A number system: [`F32`], [`F64`] or [`Modular`]. A plan computes in one ring.
///
/// No other type can implement it. As a bound, it lets one function serve every ring:
///
/// ```
/// use kronwave::ndarray::{Array2, array};
/// use kronwave::{F32, Gpu, Modular, Result, Ring};
///
/// fn trace<R: Ring>(gpu: &Gpu, ring: R, a: &Array2<R::Elem>) -> Result<R::Elem> {
///     let mut plan = gpu.plan(ring);
///     let a = plan.input(a)?;
///     let trace = plan.trace(a)?;
///     Ok(plan.run([trace])?[0][[]])
/// }
///
/// let gpu = Gpu::new()?;
/// assert_eq!(trace(&gpu, F32, &array![[3.0, 0.0], [0.0, 5.0]])?, 8.0);
/// assert_eq!(trace(&gpu, Modular::new(7)?, &array![[3, 0], [0, 5]])?, 1);
/// # Ok::<(), kronwave::Error>(())
/// ```
#[expect(private_bounds, reason = "it seals the trait, and keeps the crate's own methods private")]
pub trait Ring: Copy + Debug + PartialEq + Send + Sync + 'static + Sealed<<Self as Ring>::Elem> {
    /// The type of an entry in host arrays.
    type Elem: Element;
}

/// The type of an entry in host arrays: `f32`, `f64`, or `u32` for residues. No other type can implement it.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Element:
    Copy + Debug + Display + Default + PartialOrd + Into<f64> + Send + Sync + 'static + Primitive
{
}

impl Element for f32 {}
impl Element for f64 {}
impl Element for u32 {}

/// Keeps [`Element`] to the types that the shaders know.
pub(crate) trait Primitive: bytemuck::Pod {}

impl Primitive for f32 {}
impl Primitive for f64 {}
impl Primitive for u32 {}

/// What the crate needs of a ring. A conversion's error completes the sentence "the value ...".
pub(crate) trait Sealed<E> {
    /// The ring as plain data.
    fn arith(&self) -> Arith;
    /// The element nearest to, or congruent to, `value`.
    fn of_integer(&self, value: i128) -> E;
    /// The element for a float, which mod m must be a whole number.
    fn of_float(&self, value: f64) -> Result<E, &'static str>;
    /// The element for decimal text with a decimal point, such as `-12`, `3.0` or `1e-7`.
    fn of_text(&self, text: &str) -> Result<E, &'static str>;
}

/// A ring as plain data: what a buffer holds and a step computes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Arith {
    /// Single precision.
    F32,
    /// Double precision.
    F64,
    /// Residues.
    Mod(Modular),
}

impl Arith {
    /// Plain 32-bit words: indices, exponents and magnitudes.
    pub(crate) const WORDS: Self = Self::Mod(Modular::WORDS);

    /// The size of an element.
    pub(crate) fn bytes(self) -> u64 {
        if self == Self::F64 { 8 } else { 4 }
    }

    pub(crate) fn is_float(self) -> bool {
        !matches!(self, Self::Mod(_))
    }

    /// The element type's name, in Rust and in WGSL.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::Mod(_) => "u32",
        }
    }

    /// The largest relative error of one rounding.
    pub(crate) fn roundoff(self) -> f64 {
        match self {
            Self::F32 => f64::from(f32::EPSILON) / 2.0,
            Self::F64 => f64::EPSILON / 2.0,
            Self::Mod(_) => 0.0,
        }
    }

    /// The bits of the element for a small integer.
    pub(crate) fn bits_of(self, value: i64) -> u64 {
        match self {
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 => (value as f64).to_bits(),
            Self::Mod(ring) => ring.reduce(value).into(),
        }
    }
}
