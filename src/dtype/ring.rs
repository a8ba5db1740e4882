//! The traits by which the typed API names a type at compile time.

use std::fmt::{Debug, Display};

use ndarray::ArrayViewD;

use super::{DType, HostType, HostView, Literal};

/// A type that a [`Plan`](crate::Plan) can compute in. Every [`Ring`] is one, and no other crate can add one.
///
/// It asks less of its entries than `Ring` does, which leaves room for types that have no order or do not fit an `f64`.
#[expect(private_bounds, reason = "it seals the trait, and keeps the crate's own methods private")]
pub trait NumberSystem:
    Copy + Debug + PartialEq + Send + Sync + 'static + Sealed<<Self as NumberSystem>::Scalar>
{
    /// The type of an entry in host arrays.
    type Scalar: Scalar;

    /// The same type as data.
    fn dtype(&self) -> DType;
}

/// A number system whose entries are real: [`F32`](crate::F32), [`F64`](crate::F64) or [`Modular`](crate::Modular).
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
pub trait Ring: NumberSystem<Scalar = <Self as Ring>::Elem> {
    /// The type of an entry in host arrays.
    type Elem: Element;
}

/// The type of an entry in the host arrays of a [`NumberSystem`]. No other crate can add one.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Scalar: Copy + Debug + Display + Default + PartialEq + Send + Sync + 'static + Primitive {}

/// A [`Scalar`] that is real and fits an `f64`: `f32`, `f64`, or `u32` for residues.
pub trait Element: Scalar + PartialOrd + Into<f64> {}

/// Keeps [`Scalar`] to the types whose bytes are the same on the host and on the device.
pub(crate) trait Primitive: bytemuck::Pod {
    const HOST_TYPE: HostType;

    fn untyped(view: ArrayViewD<'_, Self>) -> HostView<'_>;

    fn literal(self) -> Literal;

    fn bits(self) -> u64 {
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(&[self]);
        words.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
    }
}

macro_rules! scalars {
    ($($type:ty: $variant:ident, $literal:ident);*) => {$(
        impl Primitive for $type {
            const HOST_TYPE: HostType = HostType::$variant;

            fn untyped(view: ArrayViewD<'_, Self>) -> HostView<'_> {
                HostView::$variant(view)
            }

            fn literal(self) -> Literal {
                Literal::$literal(self.into())
            }
        }
        impl Scalar for $type {}
    )*};
}
scalars!(f32: F32, Real; f64: F64, Real; u32: U32, Real; u64: U64, Whole; i32: I32, Whole);

impl Element for f32 {}
impl Element for f64 {}
impl Element for u32 {}

/// What the crate needs of a number system. A conversion's error completes the sentence "the value ...".
pub(crate) trait Sealed<E> {
    /// The entry nearest to, or congruent to, `value`.
    fn of_integer(&self, value: i128) -> Result<E, &'static str>;
    /// The entry for a float, which mod m must be a whole number.
    fn of_float(&self, value: f64) -> Result<E, &'static str>;
    /// The entry for decimal text with a decimal point, such as `-12`, `3.0` or `1e-7`.
    fn of_text(&self, text: &str) -> Result<E, &'static str>;
}
