//! Magnitudes as the shaders compare them.

/// A magnitude as one word, the same for f32 and f64: its exponent plus 4096, above 16 bits of its mantissa. It is 0
/// for zero. It is near enough to a logarithm that the difference of two stands for a ratio, and `atomicMax` finds the
/// larger of two. `log_magnitude` in `shaders/ring/float.wgsl` makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LogMagnitude(pub u32);

impl LogMagnitude {
    pub const ONE: Self = Self(4096 << 16);

    /// That of a positive, normal number.
    pub fn of(value: f64) -> Self {
        Self((value.to_bits() >> 36) as u32 + Self::ONE.0 - (1023 << 16))
    }

    /// The magnitude that it stands for.
    pub fn value(self) -> f64 {
        let mantissa = if self.0 == 0 { 0.0 } else { 1.0 + f64::from(self.0 & 0xffff) / 65536.0 };
        mantissa * 2f64.powi((self.0 >> 16) as i32 - 4096)
    }
}
