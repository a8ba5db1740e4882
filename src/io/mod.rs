//! Arrays in files: NumPy's `.npy` and `.npz`, delimited or bracketed text, Matrix Market, Octave's text and PBM bitmaps.
//!
//! [`read`] and [`write()`] do the whole job. [`Source`] looks at a file before the ring is chosen, and
//! [`Writer`] and [`AtomicFile`] take a result in pieces. `docs/formats.md` has the rules of each format.
//!
//! ```
//! use kronwave::{F64, io, ndarray::array};
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("a.csv");
//! let a = array![[0.1, 2.0], [3.0, 1e-300]];
//! io::write(&path, &a)?;
//! assert_eq!(io::read(&path, F64)?, a.into_dyn());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod atomic;
mod complex;
mod conversion;
mod entries;
mod exact;
mod format;
mod fractions;
mod input;
mod listing;
mod market;
mod npy;
mod npy_header;
mod octave;
mod packed;
mod pbm;
mod results;
mod source;
mod spelling;
mod text;
mod writer;

use std::path::Path;

use ndarray::{ArrayD, ArrayRef, Dimension};

pub use atomic::AtomicFile;
pub use format::Format;
pub use results::{result_type, stream_results};
pub use source::{Loaded, LoadedArray, Source};
pub use writer::Writer;

use crate::text::excerpt;
use crate::{NumberSystem, Result, Scalar, printable};

/// Reads the array in a file, or on standard input if `path` is `-`, as elements of `ring`. The complex number
/// systems read real files too.
///
/// What the reader skipped or assumed goes to the `log` crate as warnings; [`Source::read`] returns it instead.
///
/// # Errors
/// Those of [`Source::open`] and [`Source::read`].
pub fn read<R: NumberSystem>(path: impl AsRef<Path>, ring: R) -> Result<ArrayD<R::Scalar>> {
    let loaded = Source::open(path)?.read(ring)?;
    for note in &loaded.notes {
        log::warn!("{note}");
    }
    Ok(loaded.array)
}

/// Writes an array of any strides in the format that the extension names. The file appears whole or not at all.
///
/// # Errors
/// Those of [`Format::of`], [`Format::check`] and [`AtomicFile::create`], and [`Error::Io`](crate::Error::Io) if
/// the system fails to write.
pub fn write<E: Scalar, D: Dimension>(path: impl AsRef<Path>, array: &ArrayRef<E, D>) -> Result<()> {
    let path = path.as_ref();
    let format = Format::of(path)?;
    format.check(array.shape())?;
    let mut file = AtomicFile::create(path)?;
    let mut writer = Writer::new(&mut file, format, array.shape())?.labelled(path);
    match array.as_slice() {
        Some(entries) => writer.push(entries)?,
        None => array.iter().try_for_each(|&entry| writer.push(&[entry]))?,
    }
    writer.finish()?;
    file.commit()
}

/// A user's text, in quotes and cut short, for a message.
fn quoted(text: &str) -> String {
    format!("'{}'", excerpt(text))
}

/// A path for a message.
fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// The number of entries in an array of this shape, if such an array can be addressed.
fn entry_count(shape: &[usize]) -> Option<usize> {
    let span = shape.iter().try_fold(size_of::<f64>(), |bytes, &length| bytes.checked_mul(length.max(1)))?;
    isize::try_from(span).ok().map(|_| shape.iter().product())
}
