//! Host arrays whose type is known only when the program runs.

use ndarray::{ArrayD, ArrayViewD};
use num_complex::{Complex32, Complex64};

use super::{BitArray, HostType, Scalar};

/// Declares the two enums, which have a variant for each [`HostType`].
macro_rules! host_arrays {
    ($($variant:ident($entry:ty): $doc:literal,)*) => {
        /// A borrowed array on the host, with any strides.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum HostView<'a> {
            $(#[doc = $doc] $variant(ArrayViewD<'a, $entry>),)*
            /// Residues mod 2, packed.
            Bits(&'a BitArray),
        }

        /// An owned array on the host.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum HostArray {
            $(#[doc = $doc] $variant(ArrayD<$entry>),)*
            /// Residues mod 2, packed. Only a file gives these.
            Bits(BitArray),
        }

        impl HostView<'_> {
            /// Its shape.
            pub fn shape(&self) -> &[usize] {
                match self {
                    $(Self::$variant(view) => view.shape(),)*
                    Self::Bits(bits) => bits.shape(),
                }
            }

            pub(crate) fn host_type(&self) -> HostType {
                match self {
                    $(Self::$variant(_) => HostType::$variant,)*
                    Self::Bits(_) => HostType::U32,
                }
            }
        }

        impl HostArray {
            pub(super) fn is_standard_layout(&self) -> bool {
                match self {
                    $(Self::$variant(array) => array.is_standard_layout(),)*
                    Self::Bits(_) => false,
                }
            }

            /// A view of it.
            pub fn view(&self) -> HostView<'_> {
                match self {
                    $(Self::$variant(array) => HostView::$variant(array.view()),)*
                    Self::Bits(bits) => HostView::Bits(bits),
                }
            }
        }
    };
}

host_arrays! {
    F32(f32): "Single precision.",
    F64(f64): "Double precision.",
    U32(u32): "Residues, or the elements of a binary field.",
    U64(u64): "Residues of a modulus above 2³².",
    I32(i32): "Indices and counts.",
    Bool(bool): "Truth values.",
    C64(Complex32): "Complex numbers in single precision.",
    C128(Complex64): "Complex numbers in double precision.",
}

impl HostView<'_> {
    /// Its entries in row-major order, each as the nearest `f64`. A complex one gives its two parts in turn.
    pub fn reals(&self) -> Box<dyn Iterator<Item = f64> + '_> {
        match self {
            Self::F32(view) => Box::new(view.iter().map(|&entry| entry.into())),
            Self::F64(view) => Box::new(view.iter().copied()),
            Self::U32(view) => Box::new(view.iter().map(|&entry| entry.into())),
            Self::U64(view) => Box::new(view.iter().map(|&entry| entry as f64)),
            Self::Bits(bits) => Box::new(bits.entries().map(f64::from)),
            Self::I32(view) => Box::new(view.iter().map(|&entry| entry.into())),
            Self::Bool(view) => Box::new(view.iter().map(|&entry| entry.into())),
            Self::C64(view) => Box::new(view.iter().flat_map(|entry| [entry.re.into(), entry.im.into()])),
            Self::C128(view) => Box::new(view.iter().flat_map(|entry| [entry.re, entry.im])),
        }
    }
}

impl<'a, S: Scalar> From<ArrayViewD<'a, S>> for HostView<'a> {
    fn from(view: ArrayViewD<'a, S>) -> Self {
        S::untyped(view)
    }
}
