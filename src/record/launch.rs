//! One dispatch in the making: a kernel's compile-time choices, and its ring's.

use super::pieces::Bound;
use crate::dtype::{DType, Modular, Modulus};
use crate::program::{Define, Fields, Window};
use crate::settings::Adapter;

/// A struct that the `params!` macro declared.
pub(crate) trait Parameters: bytemuck::Pod {
    const FIELDS: Fields;
}

/// What `Recorder::dispatch` needs besides parameters and a grid.
#[derive(Clone)]
pub(crate) struct Launch {
    pub kernel: &'static str,
    pub dtype: DType,
    pub defines: Vec<(&'static str, Define)>,
    pub reads: Vec<Window>,
    pub writes: Vec<Window>,
    depth: u64,
}

impl Launch {
    pub fn new(kernel: &'static str, dtype: DType) -> Self {
        Self { kernel, dtype, defines: Vec::new(), reads: Vec::new(), writes: Vec::new(), depth: 0 }
    }

    pub fn define(mut self, name: &'static str, value: impl Into<Define>) -> Self {
        self.defines.push((name, value.into()));
        self
    }

    /// The most products that the kernel adds up before it reduces.
    pub fn depth(mut self, depth: u64) -> Self {
        self.depth = depth;
        self
    }

    /// For kernels that choose or divide by pivots.
    pub fn pivoting(self) -> Self {
        let prime_power = self.dtype.is_exact() && !self.dtype.is_finite_field();
        self.define("prime_power", prime_power)
    }

    /// The operands in the order of the shader's bindings; the last `written` are `read_write`.
    pub fn bind(mut self, operands: &[Bound], written: usize) -> Self {
        let (reads, writes) = operands.split_at(operands.len() - written);
        self.reads.extend(reads.iter().map(|operand| operand.window));
        self.writes.extend(writes.iter().map(|operand| operand.window));
        self
    }

    /// What the ring's prelude needs at compile time.
    pub fn ring_defines(&self, adapter: &Adapter) -> Vec<(&'static str, Define)> {
        let (arithmetic, modulus) = match self.dtype {
            DType::F32 | DType::F64 | DType::C64 | DType::C128 => {
                let names = ["ring", "arithmetic"].map(|name| (name, self.dtype.real().wgsl().into()));
                return names.into_iter().chain(self.dtype.is_complex().then(|| ("complex", true.into()))).collect();
            }
            DType::Field(field) => {
                let small = ("small", (field.degree() <= 8).into());
                return vec![("ring", "exact".into()), ("arithmetic", "binary_field".into()), small];
            }
            DType::Mod(ring) => ("modular", ring.0.value()),
            DType::Mod64(ring) => ("modular64", ring.modulus()),
            DType::Bool | DType::I32 => ("modular", Modulus::WORDS.value()),
        };
        let masked = modulus.is_power_of_two();
        vec![
            ("ring", "exact".into()),
            ("arithmetic", arithmetic.into()),
            ("masked", masked.into()),
            ("small", (!masked && modulus <= 1 << 16).into()),
            ("words", sum_words(self.dtype, self.depth).into()),
            ("int64", adapter.int64.into()),
        ]
    }
}

/// The last five words of the shaders' `Step`, as the ring's file describes them.
pub(crate) fn ring_words(dtype: DType) -> [u32; 5] {
    match dtype {
        DType::Mod(Modular(ring)) => {
            let modulus = ring.value() as u64;
            let divisor = modulus << (modulus as u32).leading_zeros().min(31);
            [modulus, (1 << 32) / modulus, u64::MAX / divisor, ring.prime(), ring.inverting_exponent()]
                .map(|word| word as u32)
        }
        DType::Mod64(ring) => {
            let (modulus, prime) = (ring.modulus() as u64, ring.0.prime());
            let divisor = (modulus << modulus.leading_zeros().min(63)).max(1);
            let reciprocal = (((1 << 96) - 1) / u128::from(divisor)) as u64;
            let inverse = Modulus::WORDS.pow(prime, Modulus::WORDS.inverting_exponent());
            [modulus, modulus >> 32, reciprocal, prime, inverse].map(|word| word as u32)
        }
        DType::Field(field) => {
            [field.polynomial() - field.order(), field.reciprocal() - field.order(), field.degree(), 0, 0]
        }
        DType::F32 | DType::F64 | DType::C64 | DType::C128 | DType::Bool | DType::I32 => [0; 5],
    }
}

/// The 32-bit words that hold any sum of `depth` products without a reduction.
pub(crate) fn sum_words(dtype: DType, depth: u64) -> u32 {
    match dtype {
        DType::Mod(ring) if !ring.modulus().is_power_of_two() => {
            (u128::from(ring.modulus() - 1).pow(2) * u128::from(depth)).max(1).ilog2() / 32 + 1
        }
        DType::Mod64(ring) if !ring.modulus().is_power_of_two() => 5,
        DType::Field(field) => 2 + u32::from(field.degree() > 8),
        DType::Mod(_)
        | DType::Mod64(_)
        | DType::F32
        | DType::F64
        | DType::C64
        | DType::C128
        | DType::Bool
        | DType::I32 => dtype.bytes() as u32 / 4,
    }
}

/// The cost of a multiply-add, in f32 ones, on the slower kind of adapter.
pub(crate) fn weight(dtype: DType) -> u64 {
    match dtype {
        DType::F32 | DType::Bool | DType::I32 => 1,
        DType::C64 => 4,
        DType::F64 | DType::Mod(_) => 8,
        DType::Field(_) => 16,
        DType::C128 | DType::Mod64(_) => 32,
    }
}

/// The cost of moving an entry through memory, in f32 multiply-adds.
pub(crate) const TRAFFIC: u64 = 128;

/// Declares a kernel's parameters: its shader's `Params` after the leading `step`. The names and
/// offsets are compared with the shader's whenever that is compiled.
macro_rules! params {
    ($name:ident { $($field:ident $(: $type:ty)?),* $(,)? }) => {
        #[repr(C)]
        #[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
        pub(super) struct $name {
            $(pub $field: params!(@type $($type)?),)*
        }

        impl $crate::record::Parameters for $name {
            const FIELDS: $crate::program::Fields = &[$((stringify!($field), std::mem::offset_of!($name, $field))),*];
        }
    };
    (@type) => { u32 };
    (@type $type:ty) => { $type };
}
pub(crate) use params;
