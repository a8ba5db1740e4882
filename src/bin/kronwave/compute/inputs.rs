//! Chooses the number system from the options and the files, and reads the operands.

use std::path::Path;

use kronwave::advice::{self, FloatChoice, Origin};
use kronwave::io::Source;
use kronwave::ndarray::Axis;
use kronwave::untyped::HostArray;
use kronwave::{DType, Error, Gpu, Result};

use super::Operation;
use crate::messages::shown;

/// An input file's array.
pub struct Operand {
    /// The file, for messages.
    pub name: String,
    pub array: HostArray,
    pub shape: Vec<usize>,
    /// The largest magnitude in the file, if it has only integers.
    pub integer_bound: Option<f64>,
    /// Whether this is a matrix from text, where a row or a column may stand for a vector.
    pub is_text: bool,
    /// Whether the file holds binary floats, which were rounded before they came here.
    pub is_float: bool,
}

impl Operand {
    /// Unless a type was asked for, a complex file gives a complex array. With `packs`, residues mod 2 may be bits.
    fn read(path: &Path, source: Source, dtype: DType, was_asked: bool, packs: bool) -> Result<Self> {
        let name = name_of(path);
        let (is_text, is_float) = (source.is_text(), source.dtype().is_some_and(|dtype| dtype.starts_with("float")));
        let loaded = match dtype.modulus() {
            Some(2) if packs => source.read_bits(),
            _ if was_asked => source.read_as(dtype),
            _ => source.read_real_or_complex(dtype),
        }?;
        loaded.notes.iter().for_each(|note| log::warn!("{note}"));
        let shape = loaded.array.view().shape().to_vec();
        log::info!("read {name}: shape {shape:?}");
        let is_text = is_text && shape.len() == 2;
        Ok(Self { name, array: loaded.array, shape, integer_bound: loaded.integer_bound, is_text, is_float })
    }

    pub fn origin(&self) -> Origin<'_> {
        let mut origin = Origin::new(&self.name, self.array.view());
        (origin.integer_bound, origin.was_float) = (self.integer_bound, self.is_float);
        origin
    }

    pub fn is_complex(&self) -> bool {
        matches!(self.array, HostArray::C64(_) | HostArray::C128(_))
    }

    /// Makes an array of real floats complex.
    pub fn make_complex(&mut self) {
        match &self.array {
            HostArray::F32(array) => self.array = HostArray::C64(array.mapv(Into::into)),
            HostArray::F64(array) => self.array = HostArray::C128(array.mapv(Into::into)),
            _ => {}
        }
    }

    /// Text has no vectors, so there one row or one column can stand for one.
    pub fn make_vector(&mut self) {
        let Some(axis) = self.shape.iter().position(|&extent| extent == 1 && self.is_text) else { return };
        match &mut self.array {
            HostArray::F32(array) => array.index_axis_inplace(Axis(axis), 0),
            HostArray::F64(array) => array.index_axis_inplace(Axis(axis), 0),
            HostArray::U32(array) => array.index_axis_inplace(Axis(axis), 0),
            HostArray::U64(array) => array.index_axis_inplace(Axis(axis), 0),
            HostArray::C64(array) => array.index_axis_inplace(Axis(axis), 0),
            HostArray::C128(array) => array.index_axis_inplace(Axis(axis), 0),
            _ => return,
        }
        self.shape.remove(axis);
    }
}

/// The operands, in the precision that they will be computed in if the adapter has it.
pub struct Inputs {
    pub operands: Vec<Operand>,
    /// The type of the real operands, and of the parts of the complex ones.
    pub number_type: DType,
    floats: FloatChoice,
}

impl Inputs {
    pub fn read(operation: &Operation) -> Result<Self> {
        let (paths, flags) = operation.parts();
        let (ring, sources) = (flags.exact_ring()?, open_all(&paths)?);
        // Bands and the host's check take a word for each entry.
        let packs = !flags.verify && !operation.runs_in_bands();
        let floats = FloatChoice::new(flags.dtype.map(DType::from), sources.iter().map(Source::is_single_precision));
        let dtype = ring.unwrap_or(floats.wanted());
        let read = |(path, source): (&&Path, Source)| Operand::read(path, source, dtype, flags.dtype.is_some(), packs);
        let operands = paths.iter().zip(sources).map(read).collect::<Result<_>>()?;
        Ok(Self { operands, number_type: dtype.real(), floats })
    }

    /// The number type, or its complex type if an operand is complex or such were asked for.
    pub fn widest_type(&self) -> DType {
        let is_complex = self.floats.wanted().is_complex() || self.operands.iter().any(Operand::is_complex);
        self.number_type.complex().filter(|_| is_complex).unwrap_or(self.number_type)
    }

    /// Falls back to single precision if the adapter has no other, unless the user asked for double.
    pub fn fitted_to(self, gpu: &Gpu) -> Result<Self> {
        if gpu.adapter().offers(self.number_type) {
            return Ok(self);
        }
        let (who, remedy) = match gpu.options().portable {
            true => ("--portable", "leave out --portable"),
            false => (gpu.adapter().name.as_str(), "choose another adapter from 'kronwave devices'"),
        };
        let single = if self.widest_type().is_complex() { DType::C64 } else { DType::F32 };
        if self.floats.on(gpu.adapter()).is_none() {
            return Err(Error::Unsupported(format!("{who} has no f64; use --dtype {single}, or {remedy}")));
        }
        log::warn!("{who} has no f64, so this runs in {single}");
        let narrowed =
            |operand: Operand| Ok(Operand { array: advice::narrowed(&operand.name, operand.array)?, ..operand });
        let operands = self.operands.into_iter().map(narrowed).collect::<Result<_>>()?;
        Ok(Self { operands, number_type: DType::F32, floats: self.floats })
    }
}

pub fn open_all(paths: &[&Path]) -> Result<Vec<Source>> {
    if paths.iter().filter(|path| is_stdin(path)).count() > 1 {
        return Err(Error::Input("standard input can be read only once; give the other operands as files".into()));
    }
    paths.iter().map(Source::open).collect()
}

/// An input's name in messages.
pub fn name_of(path: &Path) -> String {
    if is_stdin(path) { "standard input".into() } else { shown(path) }
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}
