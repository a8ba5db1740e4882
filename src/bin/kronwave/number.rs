//! What the command needs to know about an element type.

use kronwave::{DType, Element};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    F32,
    F64,
    Residue,
}

pub trait Number: Element + bytemuck::Pod {
    const KIND: Kind;
    /// The spacing of the numbers next to 1; zero for residues.
    const EPSILON: f64;

    /// The nearest float, or a residue that the host held in an `f64`.
    fn nearest(value: f64) -> Self;
}

impl Number for f32 {
    const KIND: Kind = Kind::F32;
    const EPSILON: f64 = f32::EPSILON as f64;

    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Number for f64 {
    const KIND: Kind = Kind::F64;
    const EPSILON: f64 = f64::EPSILON;

    fn nearest(value: f64) -> Self {
        value
    }
}

impl Number for u32 {
    const KIND: Kind = Kind::Residue;
    const EPSILON: f64 = 0.0;

    fn nearest(value: f64) -> Self {
        value as u32
    }
}

/// A number for the eye: all of a residue, or a float to some significant digits.
pub fn brief(value: f64, dtype: DType, digits: usize) -> String {
    if dtype.is_exact() || value == 0.0 || !value.is_finite() {
        return value.to_string().to_lowercase();
    }
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    if (1e-4..1e6).contains(&rounded.abs()) { rounded.to_string() } else { format!("{rounded:e}") }
}
