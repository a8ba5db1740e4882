//! The header of an `.npy` file.
//!
//! The dictionary is parsed here, as a general parser of Python literals recurses on nested brackets and
//! does not know Python 2's `3L`.

use super::input::Input;
use super::{entry_count, quoted};
use crate::Result;
use crate::dtype::HostType;
use crate::error::Bytes;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit.
pub(super) const MAX_RANK: usize = 64;
const MAX_HEADER: usize = 1 << 20;
/// How a `descr` spells the host's byte order.
const HOST_ORDER: &str = if cfg!(target_endian = "little") { "<" } else { ">" };
const DAMAGED: &str = "the .npy header is damaged; save the array again";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
}

impl Scalar {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I8 => "int8",
            Self::I16 => "int16",
            Self::I32 => "int32",
            Self::I64 => "int64",
            Self::U8 => "uint8",
            Self::U16 => "uint16",
            Self::U32 => "uint32",
            Self::U64 => "uint64",
            Self::F16 => "float16",
            Self::F32 => "float32",
            Self::F64 => "float64",
        }
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The type that a `descr` such as `<f8` names, or that of the parts of a complex one, and whether its byte order is the opposite of the host's.
    fn parse(descr: &str) -> std::result::Result<(Self, bool), String> {
        let other = || format!("the entries have the type {}, not numbers; save a numeric array", quoted(descr));
        let (order, code) = descr.split_at_checked(1).ok_or_else(other)?;
        let scalar = match code {
            "b1" => Self::Bool,
            "i1" => Self::I8,
            "i2" => Self::I16,
            "i4" => Self::I32,
            "i8" => Self::I64,
            "u1" => Self::U8,
            "u2" => Self::U16,
            "u4" => Self::U32,
            "u8" => Self::U64,
            "f2" => Self::F16,
            "f4" | "c8" => Self::F32,
            "f8" | "c16" => Self::F64,
            "f12" | "f16" => {
                return Err("long doubles differ between machines; save the array as a.astype('float64')".into());
            }
            "c24" | "c32" => {
                return Err("long doubles differ between machines; save the array as a.astype('complex128')".into());
            }
            _ => return Err(other()),
        };
        match (order, scalar.bytes()) {
            ("<" | ">" | "|", 1) => Ok((scalar, false)),
            ("<" | ">", _) => Ok((scalar, order != HOST_ORDER)),
            _ => Err(other()),
        }
    }
}

#[derive(Debug)]
pub(super) struct Header {
    pub scalar: Scalar,
    /// Whether an entry is two of those, its real and its imaginary part.
    pub is_complex: bool,
    pub swapped: bool,
    pub column_major: bool,
    pub shape: Vec<usize>,
    pub count: usize,
}

impl Header {
    /// Reads up to the first entry, and checks that the file is long enough for all of them.
    pub fn read(input: &mut Input) -> Result<Self> {
        let (mut start, mut length) = ([0; 8], [0; 4]);
        let whole = input.fill(&mut start)?;
        let length_bytes = match start[6] {
            _ if !whole => return Err(input.name.error(DAMAGED)),
            1 => 2,
            2 | 3 => 4,
            other => return Err(input.name.error(format_args!(".npy version {other} is unknown; use 1, 2 or 3"))),
        };
        let whole = input.fill(&mut length[..length_bytes])?;
        let length = u32::from_le_bytes(length) as usize;
        let mut text = vec![0; length.min(MAX_HEADER)];
        if !whole || length > MAX_HEADER || !input.fill(&mut text)? {
            return Err(input.name.error(DAMAGED));
        }
        let header = Self::parse(&String::from_utf8_lossy(&text)).map_err(|problem| input.name.error(problem))?;
        let needed = (start.len() + length_bytes + length) as u128 + header.data_bytes();
        match input.size {
            Some(size) if u128::from(size) < needed => Err(input.name.error(header.cut_short())),
            _ => Ok(header),
        }
    }

    fn parse(text: &str) -> std::result::Result<Self, String> {
        let text: String = text.replace('"', "'").split_whitespace().collect();
        let value = |key: &str| text.split_once(&format!("'{key}':")).map(|(_, rest)| rest).ok_or(DAMAGED);
        let between = |text: &'_ str, open, close| Some(text.strip_prefix(open)?.split_once(close)?.0.to_owned());

        let descr = value("descr")?;
        if descr.starts_with('[') {
            return Err("the entries are records (a structured array); save one field as a plain array".into());
        }
        let descr = between(descr, '\'', '\'').ok_or(DAMAGED)?;
        let ((scalar, swapped), is_complex) = (Scalar::parse(&descr)?, descr.contains('c'));
        let column_major = match value("fortran_order")?.split([',', '}']).next() {
            Some("True") => true,
            Some("False") => false,
            _ => return Err(DAMAGED.into()),
        };
        let lengths = between(value("shape")?, '(', ')').ok_or(DAMAGED)?;
        let lengths = lengths.split_terminator(',').map(|length| length.trim_end_matches('L').parse().ok());
        let shape: Vec<usize> =
            lengths.collect::<Option<_>>().filter(|s: &Vec<_>| s.len() <= MAX_RANK).ok_or(DAMAGED)?;
        let count = entry_count(&shape).ok_or_else(|| format!("no array has the shape {shape:?}: {DAMAGED}"))?;
        Ok(Self { scalar, is_complex, swapped, column_major: column_major && shape.len() > 1, shape, count })
    }

    /// The scalars in an entry.
    pub fn parts(&self) -> usize {
        1 + usize::from(self.is_complex)
    }

    fn data_bytes(&self) -> u128 {
        self.count as u128 * (self.parts() * self.scalar.bytes()) as u128
    }

    /// NumPy's name for the type of the entries.
    pub fn type_name(&self) -> &'static str {
        match (self.is_complex, self.scalar) {
            (false, real) => real.name(),
            (true, Scalar::F32) => "complex64",
            (true, _) => "complex128",
        }
    }

    pub fn cut_short(&self) -> String {
        let (shape, name, bytes) = (&self.shape, self.type_name(), Bytes(self.data_bytes()));
        format!("the file is cut short: the shape {shape:?} of {name} needs {bytes} of data; copy or save it again")
    }

    /// The index of the entry at `position` in the file.
    pub fn index(&self, mut position: usize) -> Vec<usize> {
        let rank = self.shape.len();
        let mut index = vec![0; rank];
        for step in 0..rank {
            let axis = if self.column_major { step } else { rank - 1 - step };
            index[axis] = position % self.shape[axis];
            position /= self.shape[axis];
        }
        index
    }
}

/// A version 1 header for a C-order array in the host's byte order, padded so that the data is aligned.
pub(super) fn encode<E: crate::Scalar>(shape: &[usize]) -> Vec<u8> {
    const BEFORE_TEXT: usize = MAGIC.len() + 4;
    let kind = match E::HOST_TYPE {
        HostType::F32 | HostType::F64 => 'f',
        HostType::C64 | HostType::C128 => 'c',
        HostType::U32 | HostType::U64 => 'u',
        HostType::I32 => 'i',
        HostType::Bool => 'b',
    };
    let lengths = shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
    let (bytes, comma) = (size_of::<E>(), if shape.len() == 1 { "," } else { "" });
    let text =
        format!("{{'descr': '{HOST_ORDER}{kind}{bytes}', 'fortran_order': False, 'shape': ({lengths}{comma}), }}");
    let length = (BEFORE_TEXT + text.len() + 1).next_multiple_of(64) - BEFORE_TEXT;
    let text = format!("{text:0$}\n", length - 1);
    [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), text.as_bytes()].concat()
}
