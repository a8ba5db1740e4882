//! An input file, from the choice of its format to its array.

use std::fmt;
use std::path::Path;

use ndarray::ArrayD;

use super::entries::Entries;
use super::input::Input;
use super::npy_header::{self, Header, Scalar};
use super::{Format, market, npy, octave, text};
use crate::{Error, Result, Ring};

/// An open input whose format is known, and whose entries are not read yet.
///
/// ```
/// use kronwave::{Modular, io::Source, ndarray::array};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("key.csv");
/// std::fs::write(&path, "x,y\n-1,2\n3,30\n")?;
/// let loaded = Source::open(&path)?.read(Modular::new(26)?)?;
/// assert_eq!(loaded.array, array![[25, 2], [3, 4]].into_dyn());
/// assert_eq!(loaded.integer_bound, Some(30.0));
/// assert!(loaded.notes[0].contains("header"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Source {
    input: Input,
    content: Content,
}

#[derive(Debug)]
enum Content {
    Npy(Header),
    MatrixMarket,
    Octave,
    Text,
}

/// An array from a file, and what the reader learned on the way.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded<E> {
    /// The entries, in standard layout. An `.npy` file has its own rank, 0 included, and so has an array that is
    /// printed with brackets; other text has rank 2.
    pub array: ArrayD<E>,
    /// What was skipped or assumed, for the user to see. Each note is one line that starts with the file's name.
    pub notes: Vec<String>,
    /// The largest magnitude, if every entry is an integer. It describes the numbers in the file, before any
    /// rounding or reduction, and is itself rounded up: 2⁵³ + 1 gives a bound above 2⁵³.
    pub integer_bound: Option<f64>,
}

impl Source {
    /// Opens a file, or standard input if `path` is `-`. The content decides the format, not the name.
    ///
    /// A gzip file is unpacked. An `.npz` archive stands for its only array, and `data.npz:gain` for the one named
    /// `gain`; the other methods describe either as the `.npy` file that it is.
    ///
    /// # Errors
    /// - [`Error::Input`] if the file is missing, unreadable or a folder, or is an `.npy` file that is damaged,
    ///   cut short or not of real numbers, or an archive that is damaged or leaves the choice of an array open.
    /// - [`Error::Limit`] if a packed file expands past the limit.
    /// - [`Error::Io`] if the system fails to read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (mut input, start) = Input::open(path)?;
        let content = if start.starts_with(npy_header::MAGIC) {
            Content::Npy(Header::read(&mut input)?)
        } else if market::has_banner(&start) {
            Content::MatrixMarket
        } else if octave::has_header(&start) {
            Content::Octave
        } else if is_named_mtx(path) {
            // As delimited text, a list of coordinates would pass for a matrix of three columns.
            let remedy = "add it as the first line, or rename a plain table to .txt";
            return Err(input.name.error(format_args!("the %%MatrixMarket banner is missing; {remedy}")));
        } else {
            Content::Text
        };
        Ok(Self { input, content })
    }

    /// Whether this is an `.npy` file of `float32` or `float16`, which loses nothing in [`F32`](crate::F32).
    pub fn is_single_precision(&self) -> bool {
        self.header().is_some_and(|header| matches!(header.scalar, Scalar::F16 | Scalar::F32))
    }

    /// Whether this is text in any format. Most text holds only matrices, so one row or one column may stand for
    /// a vector.
    pub fn is_text(&self) -> bool {
        self.header().is_none()
    }

    /// The shape of an `.npy` file.
    pub fn shape(&self) -> Option<&[usize]> {
        self.header().map(|header| header.shape.as_slice())
    }

    /// NumPy's name for the element type of an `.npy` file, such as `float64`, `uint32` or `bool`.
    pub fn dtype(&self) -> Option<&'static str> {
        self.header().map(|header| header.scalar.name())
    }

    /// Reads the whole array as elements of `ring`. Mod m, integers of any size are reduced exactly.
    ///
    /// # Errors
    /// - [`Error::Input`], with the line and column or the index, if the file is malformed or ambiguous, or an
    ///   entry is not in the ring: `1.5` mod m, or a number past the float type's range.
    /// - [`Error::Limit`] if the array is past a limit of the format's reader or does not fit in memory.
    /// - [`Error::Io`] if the system fails to read.
    pub fn read<R: Ring>(mut self, ring: R) -> Result<Loaded<R::Elem>> {
        let (input, entries, mut notes) = (&mut self.input, &mut Entries::new(ring), Vec::new());
        let (shape, data) = match &self.content {
            Content::Npy(header) => (header.shape.clone(), npy::read(input, header, entries, &mut notes)?),
            Content::MatrixMarket => market::read(input, entries, &mut notes)?,
            Content::Octave => octave::read(input, entries, &mut notes)?,
            Content::Text => text::read(input, entries, &mut notes)?,
        };
        notes.extend(entries.note());
        Ok(Loaded {
            array: ArrayD::from_shape_vec(shape, data).map_err(|error| Error::Shape(input.name.note(error)))?,
            notes: notes.iter().map(|note| input.name.note(note)).collect(),
            integer_bound: entries.integer_bound,
        })
    }

    /// Hands the entries to `take` in row-major order, in chunks that need not be whole rows.
    ///
    /// An `.npy` file in C order takes about 1 MiB of memory, whatever its size; a packed one or any other
    /// file is read whole first. The ring mod 2³² passes `uint32` entries through unchanged.
    ///
    /// # Errors
    /// Those of [`Source::read`], and the first that `take` returns.
    pub fn stream<R: Ring>(mut self, ring: R, mut take: impl FnMut(&[R::Elem]) -> Result<()>) -> Result<()> {
        match &self.content {
            Content::Npy(header) if !header.column_major => {
                let mut entries = Entries::new(ring);
                entries.integer_bound = None;
                npy::stream(&mut self.input, header, &mut entries, take)
            }
            _ => take(&self.read(ring)?.array.into_raw_vec_and_offset().0),
        }
    }

    fn header(&self) -> Option<&Header> {
        match &self.content {
            Content::Npy(header) => Some(header),
            _ => None,
        }
    }
}

fn is_named_mtx(path: &Path) -> bool {
    let is_gzip = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    matches!(Format::of(if is_gzip { path.with_extension("") } else { path.into() }), Ok(Format::MatrixMarket))
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("name", &self.input.name).field("content", &self.content).finish()
    }
}
