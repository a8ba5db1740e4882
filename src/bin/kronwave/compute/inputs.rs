//! Chooses the ring from the options and the files, and reads the operands.

use std::path::Path;

use kronwave::advice::{self, FloatChoice, Origin};
use kronwave::io::Source;
use kronwave::ndarray::ArrayD;
use kronwave::{DType, Element, Error, F32, F64, Modular, Result, Ring};

use super::flags::Flags;
use crate::messages::shown;

/// An input file's array.
pub struct Operand<E> {
    /// The file, for messages.
    pub name: String,
    pub array: ArrayD<E>,
    /// The largest magnitude in the file, if it has only integers.
    pub integer_bound: Option<f64>,
    /// Whether this is a matrix from text, where a row or a column may stand for a vector.
    pub is_text: bool,
    /// Whether the file holds binary floats, which were rounded before they came here.
    pub is_float: bool,
}

impl<E: Element> Operand<E> {
    pub fn origin(&self) -> Origin<'_> {
        let mut origin = Origin::new(&self.name, self.array.view().into());
        (origin.integer_bound, origin.was_float) = (self.integer_bound, self.is_float);
        origin
    }
}

pub type Operands<E> = Vec<Operand<E>>;

/// The operands, in the ring that they will be computed in if the adapter has it.
pub enum Typed {
    F32(Operands<f32>),
    F64(FloatChoice, Operands<f64>),
    Mod(Modular, Operands<u32>),
}

impl Typed {
    pub fn read(paths: &[&Path], flags: &Flags) -> Result<Self> {
        if paths.iter().filter(|path| is_stdin(path)).count() > 1 {
            return Err(Error::Input("standard input can be read only once; give the other operands as files".into()));
        }
        let sources: Vec<Source> = paths.iter().map(Source::open).collect::<Result<_>>()?;
        let floats = FloatChoice::new(flags.dtype.map(DType::from), sources.iter().map(Source::is_single_precision));
        Ok(match (flags.modulus, floats.wanted()) {
            (Some(ring), _) => Self::Mod(ring, read_all(paths, sources, ring)?),
            (None, DType::F32) => Self::F32(read_all(paths, sources, F32)?),
            (None, DType::F64) => Self::F64(floats, read_all(paths, sources, F64)?),
            (None, other) => return Err(Error::Unsupported(format!("the command does not compute in {other}"))),
        })
    }
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

fn read_all<R: Ring>(paths: &[&Path], sources: Vec<Source>, ring: R) -> Result<Operands<R::Elem>> {
    let read = |(path, source): (&&Path, Source)| {
        let name = if is_stdin(path) { "standard input".into() } else { shown(path) };
        let (is_text, is_float) = (source.is_text(), source.dtype().is_some_and(|dtype| dtype.starts_with("float")));
        let loaded = source.read(ring)?;
        loaded.notes.iter().for_each(|note| log::warn!("{note}"));
        log::info!("read {name}: shape {:?}", loaded.array.shape());
        let is_text = is_text && loaded.array.ndim() == 2;
        Ok(Operand { name, array: loaded.array, integer_bound: loaded.integer_bound, is_text, is_float })
    };
    paths.iter().zip(sources).map(read).collect()
}

/// An operand in f32, for an adapter that turned out to have no f64.
pub fn narrowed(operand: Operand<f64>) -> Result<Operand<f32>> {
    let Operand { name, array, integer_bound, is_text, is_float } = operand;
    Ok(Operand { array: advice::narrowed(&name, &array)?, name, integer_bound, is_text, is_float })
}
