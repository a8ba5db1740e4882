//! An input file, from the choice of its format to its array.

use std::any::Any;
use std::fmt;
use std::path::Path;

use bytemuck::Pod;
use ndarray::ArrayD;

use super::conversion::Conversion;
use super::entries::{Entries, make_complex};
use super::fractions::FractionList;
use super::input::Input;
use super::npy_header::{self, Header, Scalar};
use super::{Format, market, npy, octave, pbm, text};
use crate::dtype::{BitArray, HostArray};
use crate::exact::Fraction;
use crate::{DType, Error, F32, F64, Modular, NumberSystem, Result};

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
    Pbm(pbm::Header),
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
    /// The largest magnitude, if every entry is a real integer. It describes the numbers in the file, before any
    /// rounding or reduction, and is itself rounded up: 2⁵³ + 1 gives a bound above 2⁵³.
    pub integer_bound: Option<f64>,
}

/// As [`Loaded`], for an array whose type the file had a say in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoadedArray {
    /// As [`Loaded::array`].
    pub array: HostArray,
    /// As [`Loaded::notes`].
    pub notes: Vec<String>,
    /// As [`Loaded::integer_bound`].
    pub integer_bound: Option<f64>,
}

/// A shape, the elements in row-major order, and the notes.
type Elements<E> = (Vec<usize>, Vec<E>, Vec<String>);

/// Takes the bytes of the next entries.
type Take<'a> = dyn FnMut(&[u8]) -> Result<()> + 'a;

impl Source {
    /// Opens a file, or standard input if `path` is `-`. The content decides the format, not the name.
    ///
    /// A gzip file is unpacked. An `.npz` archive stands for its only array, and `data.npz:gain` for the one named
    /// `gain`; the other methods describe either as the `.npy` file that it is.
    ///
    /// # Errors
    /// - [`Error::Input`] if the file is missing, unreadable or a folder, or is an `.npy` file that is damaged,
    ///   cut short or not of numbers, or an archive that is damaged or leaves the choice of an array open.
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
        } else if let Some(header) = pbm::Header::of(&start, path) {
            Content::Pbm(header)
        } else if is_named_mtx(path) {
            // As delimited text, a list of coordinates would pass for a matrix of three columns.
            let remedy = "add it as the first line, or rename a plain table to .txt";
            return Err(input.name.error(format_args!("the %%MatrixMarket banner is missing; {remedy}")));
        } else {
            Content::Text
        };
        Ok(Self { input, content })
    }

    /// Whether this is an `.npy` file of `float32`, `float16` or `complex64`, which loses nothing in single precision.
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
        self.header().map(|header| header.type_name())
    }

    /// Reads the whole array as elements of `ring`. Mod m, integers of any size are reduced exactly. The complex number
    /// systems read real files too.
    ///
    /// # Errors
    /// - [`Error::Input`], with the line and column or the index, if the file is malformed or ambiguous, or an
    ///   entry is not in the ring: `1.5` mod m, a complex number in a real ring, or a number past the float type's
    ///   range.
    /// - [`Error::Limit`] if the array is past a limit of the format's reader or does not fit in memory.
    /// - [`Error::Io`] if the system fails to read.
    pub fn read<R: NumberSystem>(self, ring: R) -> Result<Loaded<R::Scalar>> {
        let LoadedArray { array, notes, integer_bound } = self.read_as(ring.dtype())?;
        let array = match array {
            HostArray::F32(array) => same_type(array),
            HostArray::F64(array) => same_type(array),
            HostArray::U32(array) => same_type(array),
            HostArray::C64(array) => same_type(array),
            HostArray::C128(array) => same_type(array),
            HostArray::U64(array) => same_type(array),
            HostArray::I32(_) | HostArray::Bool(_) | HostArray::Bits(_) => None,
        };
        Ok(Loaded { array: array.ok_or_else(|| not_for_files(ring.dtype()))?, notes, integer_bound })
    }

    /// As [`read`](Self::read), for a type that is known only when the program runs.
    ///
    /// # Errors
    /// Those of [`Source::read`], and [`Error::Unsupported`] for truth values and indices.
    pub fn read_as(self, dtype: DType) -> Result<LoadedArray> {
        self.read_either(dtype, dtype.is_complex())
    }

    /// As [`read_as`](Self::read_as), but if the file is complex and `dtype` is a real float, the array has the complex type
    /// of that precision. Text is complex if any entry is written so, and is still read only once.
    ///
    /// ```
    /// use kronwave::{DType, io::Source, untyped::HostArray};
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("z.csv");
    /// std::fs::write(&path, "1,2\n3,4-5i\n")?;
    /// let loaded = Source::open(&path)?.read_real_or_complex(DType::F32)?;
    /// assert!(matches!(loaded.array, HostArray::C64(_)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for [`read_as`](Self::read_as).
    pub fn read_real_or_complex(self, dtype: DType) -> Result<LoadedArray> {
        self.read_either(dtype, dtype.complex().is_some())
    }

    fn read_either(self, dtype: DType, takes_complex: bool) -> Result<LoadedArray> {
        let wants_complex = dtype.is_complex();
        match dtype {
            DType::F32 | DType::C64 => {
                self.read_parts(Entries::new(F32, takes_complex), wants_complex, HostArray::F32, HostArray::C64)
            }
            DType::F64 | DType::C128 => {
                self.read_parts(Entries::new(F64, takes_complex), wants_complex, HostArray::F64, HostArray::C128)
            }
            DType::Mod(ring) => self.read_parts(Entries::new(ring, false), false, HostArray::U32, HostArray::U32),
            DType::Mod64(ring) => self.read_parts(Entries::new(ring, false), false, HostArray::U64, HostArray::U64),
            DType::Field(field) => self.read_parts(Entries::new(field, false), false, HostArray::U32, HostArray::U32),
            DType::Bool | DType::I32 => Err(not_for_files(dtype)),
        }
    }

    /// Reads residues mod 2. Matrices of 64 columns or more come as [`HostArray::Bits`], and any other array as
    /// [`HostArray::U32`]. Bitmaps, `.npy` files, Matrix Market and delimited text are packed as they are read.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    pub fn read_bits(mut self) -> Result<LoadedArray> {
        let mut entries = Entries::new(Modular::new(2)?, false);
        entries.packs = true;
        let (shape, data, notes) = self.elements(&mut entries)?;
        let array = match entries.bits.take() {
            Some(bits) => HostArray::Bits(bits),
            None => match self.shaped(shape, data)? {
                long if entries.packs_shape(long.shape()) => HostArray::Bits(BitArray::pack(&long.view())?),
                short => HostArray::U32(short),
            },
        };
        Ok(LoadedArray { array, notes, integer_bound: entries.integer_bound })
    }

    /// Reads exact fractions. Text is taken as it is written, so `0.1` is a tenth.
    ///
    /// # Errors
    /// As for [`read`](Self::read). A binary float is refused unless it is an integer that no other rounds to, or is exactly
    /// a short decimal number, as 0.25 is and 0.1 is not.
    pub fn read_fractions(mut self) -> Result<Loaded<Fraction>> {
        let mut entries = Entries::new(FractionList::new(), false);
        let (shape, positions, notes) = self.elements(&mut entries)?;
        let mut data = Vec::new();
        self.input.name.reserve(&mut data, positions.len())?;
        data.extend(positions.into_iter().map(|position| entries.ring.0[position as usize].clone()));
        Ok(Loaded { array: self.shaped(shape, data)?, notes, integer_bound: entries.integer_bound })
    }

    fn elements<R: Conversion>(&mut self, entries: &mut Entries<R>) -> Result<Elements<R::Elem>> {
        let (input, mut notes) = (&mut self.input, Vec::new());
        let (shape, data) = match &self.content {
            Content::Npy(header) => (header.shape.clone(), npy::read(input, header, entries, &mut notes)?),
            Content::MatrixMarket => market::read(input, entries, &mut notes)?,
            Content::Octave => octave::read(input, entries, &mut notes)?,
            Content::Pbm(header) => pbm::read(input, header, entries)?,
            Content::Text => text::read(input, entries, &mut notes)?,
        };
        Ok((shape, data, notes.into_iter().chain(entries.note()).map(|note| input.name.note(note)).collect()))
    }

    fn shaped<E>(&self, shape: Vec<usize>, data: Vec<E>) -> Result<ArrayD<E>> {
        ArrayD::from_shape_vec(shape, data).map_err(|error| Error::Shape(self.input.name.note(error)))
    }

    /// Reads real elements, and makes them a `real` array, or in pairs a `complex` one.
    fn read_parts<R: Conversion, C: Pod>(
        mut self,
        mut entries: Entries<R>,
        wants_complex: bool,
        real: fn(ArrayD<R::Elem>) -> HostArray,
        complex: fn(ArrayD<C>) -> HostArray,
    ) -> Result<LoadedArray> {
        let (shape, mut data, notes) = self.elements(&mut entries)?;
        if wants_complex && !entries.is_complex {
            make_complex(&mut data, &self.input.name)?;
        }
        let array = if wants_complex || entries.is_complex {
            complex(self.shaped(shape, bytemuck::cast_slice_box(data.into_boxed_slice()).into_vec())?)
        } else {
            real(self.shaped(shape, data)?)
        };
        Ok(LoadedArray { array, notes, integer_bound: entries.integer_bound })
    }

    /// Hands the entries to `take` in row-major order, in chunks that need not be whole rows.
    ///
    /// An `.npy` file in C order takes about 1 MiB of memory, whatever its size; a packed one or any other
    /// file is read whole first. The ring mod 2³² passes `uint32` entries through unchanged.
    ///
    /// # Errors
    /// Those of [`Source::read`], and the first that `take` returns.
    pub fn stream<R: NumberSystem>(mut self, ring: R, mut take: impl FnMut(&[R::Scalar]) -> Result<()>) -> Result<()> {
        match &self.content {
            Content::Npy(header) if !header.column_major => {
                stream_bytes(&mut self.input, header, ring.dtype(), &mut |bytes| take(bytemuck::cast_slice(bytes)))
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

fn stream_bytes(input: &mut Input, header: &Header, dtype: DType, take: &mut Take) -> Result<()> {
    fn in_ring<R: Conversion>(
        input: &mut Input,
        header: &Header,
        ring: R,
        complex: bool,
        take: &mut Take,
    ) -> Result<()> {
        let (name, mut entries) = (input.name.clone(), Entries::new(ring, complex));
        entries.integer_bound = None;
        npy::stream(input, header, &mut entries, |chunk| {
            if complex == header.is_complex {
                return take(bytemuck::cast_slice(chunk));
            }
            let mut chunk = chunk.to_vec();
            make_complex(&mut chunk, &name)?;
            take(bytemuck::cast_slice(&chunk))
        })
    }
    match dtype {
        DType::F32 | DType::C64 => in_ring(input, header, F32, dtype.is_complex(), take),
        DType::F64 | DType::C128 => in_ring(input, header, F64, dtype.is_complex(), take),
        DType::Mod(ring) => in_ring(input, header, ring, false, take),
        DType::Mod64(ring) => in_ring(input, header, ring, false, take),
        DType::Field(field) => in_ring(input, header, field, false, take),
        DType::Bool | DType::I32 => Err(not_for_files(dtype)),
    }
}

/// The array, if `A` and `B` are one type.
fn same_type<A: 'static, B: 'static>(array: ArrayD<A>) -> Option<ArrayD<B>> {
    (Box::new(array) as Box<dyn Any>).downcast().ok().map(|array| *array)
}

fn not_for_files(dtype: DType) -> Error {
    Error::Unsupported(format!("a file is read as floats or residues, not as {dtype}"))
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
