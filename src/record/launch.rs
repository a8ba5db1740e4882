//! One dispatch in the making: a kernel's compile-time choices, and its ring's.

use super::pieces::Bound;
use crate::dtype::{DType, Modular};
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
        let prime_power = self.dtype.modulus().is_some_and(|ring| !ring.is_prime());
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
        let ring = match self.dtype {
            DType::F32 | DType::F64 => return vec![("ring", self.dtype.wgsl().into())],
            DType::C64 | DType::C128 => {
                return vec![("ring", self.dtype.real().wgsl().into()), ("complex", true.into())];
            }
            DType::Mod(ring) => ring,
            DType::Bool | DType::I32 => Modular::WORDS,
        };
        let masked = ring.modulus().is_power_of_two();
        vec![
            ("ring", "modular".into()),
            ("masked", masked.into()),
            ("small", (!masked && ring.modulus() <= 1 << 16).into()),
            ("words", sum_words(self.dtype, self.depth).into()),
            ("int64", adapter.int64.into()),
        ]
    }

    /// The last five words of the shaders' `Step`.
    pub fn ring_words(&self) -> [u32; 5] {
        let Some(ring) = self.dtype.modulus() else { return [0; 5] };
        let modulus = ring.modulus();
        let divisor = modulus << (modulus as u32).leading_zeros().min(31);
        [
            modulus as u32,
            ((1 << 32) / modulus) as u32,
            (u64::MAX / divisor) as u32,
            ring.prime(),
            ring.inverting_exponent(),
        ]
    }
}

/// The 32-bit words that hold any sum of `depth` products without a reduction.
pub(crate) fn sum_words(dtype: DType, depth: u64) -> u32 {
    match dtype.modulus().map(|ring| ring.modulus()).filter(|modulus| !modulus.is_power_of_two()) {
        Some(modulus) => (u128::from(modulus - 1).pow(2) * u128::from(depth)).max(1).ilog2() / 32 + 1,
        None => dtype.bytes() as u32 / 4,
    }
}

/// The cost of a multiply-add, in f32 ones, on the slower kind of adapter.
pub(crate) fn weight(dtype: DType) -> u64 {
    match dtype {
        DType::F32 | DType::Bool | DType::I32 => 1,
        DType::C64 => 4,
        DType::F64 | DType::Mod(_) => 8,
        DType::C128 => 32,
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
