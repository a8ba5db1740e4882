//! Writes an array that arrives in pieces.

use std::fmt;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use bytemuck::cast_slice;
use rayon::prelude::*;
use serde_json::ser::{CompactFormatter, Formatter};

use super::{Format, npy_header, shown};
use crate::dtype::HostType;
use crate::{Element, Error, Result, Scalar};

/// Entries that one thread turns into text at a time.
const PIECE: usize = 1 << 13;
/// Entries that are turned into text between two writes.
const BATCH: usize = 64 * PIECE;
/// A Matrix Market array is listed by columns, so it is held until its last row has come. A matrix of more
/// entries than this is listed as coordinates, which go in any order.
const MAX_HELD: usize = 1 << 24;

/// Writes an array from consecutive row-major chunks, in memory that does not grow with the array.
///
/// Text has the shortest digits that read back to the same bits in the same type, and a vector is one number a line.
/// A complex entry is written like `1.5-2.0j`.
///
/// ```
/// use kronwave::io::{Format, Writer};
/// let mut text = Vec::new();
/// let mut writer = Writer::<f64>::new(&mut text, Format::Csv, &[2, 2])?;
/// writer.push(&[0.1, 2.0, -3.5])?;
/// writer.push(&[1e-300])?;
/// writer.finish()?;
/// assert_eq!(text, b"0.1,2.0\n-3.5,1e-300\n");
/// # Ok::<(), kronwave::Error>(())
/// ```
pub struct Writer<'a, E> {
    out: BufWriter<Box<dyn Write + 'a>>,
    path: PathBuf,
    layout: Layout,
    /// Whether a complex entry is two words, as in Matrix Market.
    splits_parts: bool,
    /// What precedes the entries, until it is written.
    header: Vec<u8>,
    columns: usize,
    count: usize,
    pushed: usize,
    /// The last entries pushed, which are not text yet.
    pending: Vec<E>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Binary,
    /// With the pixels so far of the byte in hand.
    Bitmap {
        byte: u8,
    },
    Rows {
        separator: u8,
    },
    Columns,
    Coordinates,
}

impl<'a, E: Scalar> Writer<'a, E> {
    /// Starts an array of this shape. Nothing is written yet, and `out` needs no buffer of its own.
    ///
    /// # Errors
    /// Those of [`Format::check`].
    pub fn new(out: impl Write + 'a, format: Format, shape: &[usize]) -> Result<Self> {
        format.check(shape)?;
        let count = shape.iter().product();
        let (rows, mut columns) = (*shape.first().unwrap_or(&1), *shape.get(1).unwrap_or(&1));
        let field = match E::HOST_TYPE {
            HostType::F32 | HostType::F64 => "real",
            HostType::C64 | HostType::C128 => "complex",
            HostType::U32 | HostType::U64 | HostType::I32 | HostType::Bool => "integer",
        };
        let (layout, header) = match format {
            Format::Npy => (Layout::Binary, npy_header::encode::<E>(shape)),
            Format::Pbm => (Layout::Bitmap { byte: 0 }, format!("P4\n{columns} {rows}\n").into()),
            Format::Csv => (Layout::Rows { separator: b',' }, Vec::new()),
            Format::Tsv => (Layout::Rows { separator: b'\t' }, Vec::new()),
            Format::Txt => (Layout::Rows { separator: b' ' }, Vec::new()),
            Format::MatrixMarket if count > MAX_HELD && rows > 1 && columns > 1 => {
                let header = format!("%%MatrixMarket matrix coordinate {field} general\n{rows} {columns} {count}\n");
                (Layout::Coordinates, header.into())
            }
            Format::MatrixMarket => {
                let header = format!("%%MatrixMarket matrix array {field} general\n{rows} {columns}\n");
                if rows > 1 && columns > 1 {
                    (Layout::Columns, header.into())
                } else {
                    columns = 1;
                    (Layout::Rows { separator: b'\n' }, header.into())
                }
            }
        };
        let out = BufWriter::new(Box::new(out) as Box<dyn Write + 'a>);
        let splits_parts = format == Format::MatrixMarket;
        Ok(Self {
            out,
            path: "output".into(),
            layout,
            splits_parts,
            header,
            columns,
            count,
            pushed: 0,
            pending: Vec::new(),
        })
    }

    /// Names the output in error messages, as the path of an [`Error::Io`].
    #[must_use]
    pub fn labelled(mut self, path: impl AsRef<Path>) -> Self {
        self.path = path.as_ref().into();
        self
    }

    /// Takes the next entries in row-major order. A chunk may have any length and need not end with a row.
    ///
    /// # Errors
    /// - [`Error::Shape`] if the shape has no room for them.
    /// - [`Error::Input`] for an entry of a bitmap that is neither 0 nor 1.
    /// - [`Error::Io`] if writing fails; for a closed pipe its source has the kind [`io::ErrorKind::BrokenPipe`].
    pub fn push(&mut self, entries: &[E]) -> Result<()> {
        if entries.len() > self.count - self.pushed {
            return Err(self.miscount(self.pushed + entries.len()));
        }
        if matches!(self.layout, Layout::Bitmap { .. }) {
            let view = E::untyped(ndarray::aview1(entries).into_dyn());
            let is_complex = matches!(E::HOST_TYPE, HostType::C64 | HostType::C128);
            if is_complex || view.reals().any(|entry| entry != 0.0 && entry != 1.0) {
                return Err(Error::Input(format!(
                    "{}: a bitmap holds only 0 and 1; write another format",
                    shown(&self.path)
                )));
            }
        }
        self.write(entries).map_err(|source| Error::Io { path: self.path.clone(), source })
    }

    /// Writes what is left and flushes. Without this call the output is incomplete.
    ///
    /// # Errors
    /// [`Error::Shape`] if entries are missing, and [`Error::Io`] as for [`Writer::push`].
    pub fn finish(mut self) -> Result<()> {
        if self.pushed != self.count {
            return Err(self.miscount(self.pushed));
        }
        self.write_rest().map_err(|source| Error::Io { path: self.path.clone(), source })
    }

    fn miscount(&self, given: usize) -> Error {
        Error::Shape(format!("the writer's shape has {} entries, but it was given {given}", self.count))
    }

    fn write(&mut self, entries: &[E]) -> io::Result<()> {
        self.out.write_all(&std::mem::take(&mut self.header))?;
        if self.layout == Layout::Binary {
            self.pushed += entries.len();
            return self.out.write_all(cast_slice(entries));
        }
        if let Layout::Bitmap { byte } = &mut self.layout {
            let mut col = self.pushed % self.columns.max(1);
            self.pushed += entries.len();
            for &entry in entries {
                *byte |= u8::from(entry != E::default()) << (7 - col % 8);
                col = if col + 1 == self.columns { 0 } else { col + 1 };
                if col.is_multiple_of(8) {
                    self.out.write_all(&[std::mem::take(byte)])?;
                }
            }
            return Ok(());
        }
        for batch in entries.chunks(BATCH) {
            self.pending.extend_from_slice(batch);
            self.pushed += batch.len();
            if self.pending.len() >= BATCH && self.layout != Layout::Columns {
                self.write_pending()?;
            }
        }
        Ok(())
    }

    fn write_rest(&mut self) -> io::Result<()> {
        self.write(&[])?;
        self.write_pending()?;
        self.out.flush()
    }

    fn write_pending(&mut self) -> io::Result<()> {
        let (layout, splits_parts, columns, pending) = (self.layout, self.splits_parts, self.columns, &self.pending);
        let first = self.pushed - pending.len();
        for start in (0..pending.len()).step_by(BATCH) {
            let end = pending.len().min(start + BATCH);
            let pieces = (start..end).into_par_iter().step_by(PIECE).map(|start| {
                let mut text = Vec::with_capacity(PIECE * 24);
                for at in start..end.min(start + PIECE) {
                    write_entry(&mut text, layout, splits_parts, columns, pending, first, at)?;
                }
                Ok(text)
            });
            for text in pieces.collect::<io::Result<Vec<Vec<u8>>>>()? {
                self.out.write_all(&text)?;
            }
        }
        self.pending.clear();
        Ok(())
    }
}

/// Writes entry `at` of `entries`, which start at position `first` of the array, and what follows it.
fn write_entry<E: Scalar>(
    text: &mut Vec<u8>,
    layout: Layout,
    splits_parts: bool,
    columns: usize,
    entries: &[E],
    first: usize,
    mut at: usize,
) -> io::Result<()> {
    let (position, mut end) = (first + at, b'\n');
    match layout {
        Layout::Rows { separator } if !(position + 1).is_multiple_of(columns) => end = separator,
        Layout::Columns => {
            let rows = entries.len() / columns;
            at = at % rows * columns + at / rows;
        }
        Layout::Coordinates => write!(text, "{} {} ", position / columns + 1, position % columns + 1)?,
        _ => {}
    }
    let entry = &entries[at..=at];
    match E::HOST_TYPE {
        HostType::F32 | HostType::C64 => write_floats::<f32>(text, cast_slice(entry), splits_parts)?,
        HostType::F64 | HostType::C128 => write_floats::<f64>(text, cast_slice(entry), splits_parts)?,
        HostType::U64 => CompactFormatter.write_u64(text, cast_slice(entry)[0])?,
        HostType::I32 => CompactFormatter.write_i32(text, cast_slice(entry)[0])?,
        HostType::U32 | HostType::Bool => CompactFormatter.write_u32(text, cast_slice(entry)[0])?,
    }
    text.push(end);
    Ok(())
}

/// Writes a real number, or the two parts of a complex one.
fn write_floats<F: Element>(text: &mut Vec<u8>, parts: &[F], splits_parts: bool) -> io::Result<()> {
    write_float(text, parts[0])?;
    let Some(&imaginary) = parts.get(1) else { return Ok(()) };
    let value: f64 = imaginary.into();
    if splits_parts {
        text.push(b' ');
    } else if value.is_nan() || value.is_sign_positive() {
        text.push(b'+');
    }
    write_float(text, imaginary)?;
    text.extend((!splits_parts).then_some(b'j'));
    Ok(())
}

fn write_float<F: Element>(text: &mut Vec<u8>, value: F) -> io::Result<()> {
    // JSON's numbers are the shortest that read back, and its formatter is several times faster than `Debug`.
    match value.into() {
        value if value.is_nan() => text.write_all(b"nan"),
        f64::INFINITY => text.write_all(b"inf"),
        f64::NEG_INFINITY => text.write_all(b"-inf"),
        value if F::HOST_TYPE == HostType::F32 => CompactFormatter.write_f32(text, value as f32),
        value => CompactFormatter.write_f64(text, value),
    }
}

impl<E> fmt::Debug for Writer<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").field("path", &self.path).field("pushed", &self.pushed).finish_non_exhaustive()
    }
}
