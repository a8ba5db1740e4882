//! Where a result goes: a file that appears whole or not at all, a pipe, or a terminal.

mod corners;
mod heat_map;
mod interrupt;
mod picture;

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use indicatif::{BinaryBytes, ProgressBar, ProgressFinish, ProgressStyle};
use kronwave::exact::Fraction;
use kronwave::io::{AtomicFile, Format, Writer};
use kronwave::ndarray::ArrayD;
use kronwave::untyped::HostView;
use kronwave::{DType, Error, NumberSystem, Result, Scalar};
use rayon::prelude::*;

use crate::arrays::{entries, with_system};
use crate::messages::{STDOUT, print, shown};
use corners::Corners;
use heat_map::HeatMap;
pub use interrupt::create;

/// A result of fewer entries is written before a progress bar could be read.
const PROGRESS_FROM: u64 = 1 << 23;

/// Takes the next entries of a result, in row-major order.
pub type Push<'a> = dyn FnMut(&HostView) -> Result<()> + 'a;

/// Writes all entries of a result, and is then called once more with none.
type Encoder<'a> = Box<dyn FnMut(Option<&HostView>) -> Result<()> + 'a>;

pub struct Output<'a> {
    /// None for standard output.
    file: Option<(&'a Path, AtomicFile)>,
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Data(Format),
    HeatMap,
}

impl<'a> Output<'a> {
    /// Checks the extension and the folder, so that a mistake in them costs no computation. Standard output takes
    /// the format `piped`.
    pub fn open(path: Option<&'a Path>, piped: Format) -> Result<Self> {
        let Some(path) = path.filter(|&path| path != Path::new("-")) else {
            if piped == Format::Npy && io::stdout().is_terminal() {
                return Err(Error::Input(
                    "--npy is for a pipe, and standard output is a terminal; add -o FILE.npy in its place".into(),
                ));
            }
            return Ok(Self { file: None, form: Form::Data(piped) });
        };
        let form = match Format::of(path) {
            Ok(format) => Form::Data(format),
            Err(_) if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) => Form::HeatMap,
            Err(_) => {
                let remedy = "end the name in .npy, .csv, .tsv, .txt, .mtx, .pbm or .png";
                return Err(Error::Input(format!("{}: the extension picks the format; {remedy}", shown(path))));
            }
        };
        Ok(Self { file: Some((path, create(path)?)), form })
    }

    pub fn is_standard_output(&self) -> bool {
        self.file.is_none()
    }

    /// The path, if this is an `.npy` file on a disk.
    pub fn npy_path(&self) -> Option<&'a Path> {
        let (path, file) = self.file.as_ref()?;
        (self.form == Form::Data(Format::Npy) && file.temporary_path().is_some()).then_some(path)
    }

    /// Writes what `produce` pushes. It is not called for a result that the format or the disk cannot hold.
    pub fn write<T, F: From<Error>>(
        &mut self,
        dtype: DType,
        shape: &[usize],
        produce: impl FnOnce(&mut Push) -> std::result::Result<T, F>,
    ) -> std::result::Result<T, F> {
        let count = shape.iter().fold(1u64, |count, &extent| count.saturating_mul(extent as u64));
        let bar = progress_bar(count);
        let produce = |push: &mut Push| {
            let outcome = produce(&mut |part| push(part).map(|()| bar.inc(part.shape()[0] as u64)));
            bar.finish_and_clear();
            outcome
        };
        match (&mut self.file, self.form) {
            (Some((path, file)), Form::Data(format)) => {
                format.check(shape)?;
                check_space(path, file, format, dtype, count)?;
                write_data(encoder(file, path, format, dtype, shape)?, produce)
            }
            (Some((path, file)), Form::HeatMap) => {
                let mut map = HeatMap::new(shape, dtype)?;
                let outcome = produce(&mut |part| map.push(part))?;
                if dtype.is_complex() {
                    log::warn!("{} shows the magnitudes of the complex entries", shown(path));
                }
                let written = picture::png(&map).and_then(|png| file.write_all(&png));
                Ok(written.map(|()| outcome).map_err(|source| Error::Io { path: path.to_path_buf(), source })?)
            }
            (None, Form::Data(Format::Npy)) => {
                write_data(encoder(io::stdout(), STDOUT.as_ref(), Format::Npy, dtype, shape)?, produce)
            }
            (None, _) if (count > corners::THRESHOLD || shape.len() > 2) && io::stdout().is_terminal() => {
                let mut corners = Corners::new(shape, dtype);
                let outcome = produce(&mut |part| {
                    corners.push(part);
                    Ok(())
                })?;
                Ok(print(corners).map(|()| outcome)?)
            }
            (None, _) if shape.len() > 2 => Err(Error::Shape(format!(
                "text holds two axes, but the shape is {shape:?}; add -o FILE.npy, or --npy for a pipe"
            ))
            .into()),
            (None, _) => write_data(encoder(io::stdout(), STDOUT.as_ref(), Format::Csv, dtype, shape)?, produce),
        }
    }

    /// Refuses an output that cannot take fractions of this shape, and gives the separator of any other.
    pub fn check_fractions(&self, shape: &[usize]) -> Result<&'static str> {
        let separator = match self.form {
            Form::Data(Format::Csv) => ",",
            Form::Data(Format::Tsv) => "\t",
            Form::Data(Format::Txt) => " ",
            _ => {
                return Err(Error::Input(
                    "exact numbers have any size, so they are written as .csv, .tsv or .txt".into(),
                ));
            }
        };
        if shape.len() > 2 {
            return Err(Error::Shape(format!(
                "text holds two axes, but the shape is {shape:?}; give one matrix at a time"
            )));
        }
        Ok(separator)
    }

    /// Writes exact numbers as text, with all their digits.
    pub fn write_fractions(&mut self, fractions: &ArrayD<Fraction>) -> Result<()> {
        let (separator, [_, cols]) = (self.check_fractions(fractions.shape())?, as_matrix(fractions.shape()));
        let (path, out): (&Path, Box<dyn Write>) = match &mut self.file {
            Some((path, file)) => (path, Box::new(file)),
            None => (STDOUT.as_ref(), Box::new(io::stdout())),
        };
        let mut out = io::BufWriter::new(out);
        let written = fractions.as_slice().unwrap_or_default().chunks(cols.max(1)).try_for_each(|row| {
            let cells: Vec<String> = row.par_iter().map(Fraction::to_string).collect();
            writeln!(out, "{}", cells.join(separator))
        });
        written.and_then(|()| out.flush()).map_err(|source| Error::Io { path: path.into(), source })
    }

    /// Puts the file in its place.
    pub fn commit(self) -> Result<()> {
        self.file.map_or(Ok(()), |(_, file)| file.commit())
    }
}

fn encoder<'a>(
    out: impl Write + 'a,
    name: &Path,
    format: Format,
    dtype: DType,
    shape: &[usize],
) -> Result<Encoder<'a>> {
    fn of_writer<'a, E: Scalar>(writer: Writer<'a, E>) -> Encoder<'a> {
        let mut writer = Some(writer);
        Box::new(move |part| match (part, &mut writer) {
            (Some(part), Some(writer)) => writer.push(entries(part)?),
            _ => writer.take().map_or(Ok(()), Writer::finish),
        })
    }
    fn typed<'a, R: NumberSystem>(
        _: R,
        out: impl Write + 'a,
        format: Format,
        shape: &[usize],
    ) -> Result<Writer<'a, R::Scalar>> {
        Writer::new(out, format, shape)
    }
    match dtype {
        DType::I32 => Ok(of_writer::<i32>(Writer::new(out, format, shape)?.labelled(name))),
        _ => with_system!(dtype, |system| Ok(of_writer(typed(system, out, format, shape)?.labelled(name)))),
    }
}

fn write_data<T, F: From<Error>>(
    mut encoder: Encoder,
    produce: impl FnOnce(&mut Push) -> std::result::Result<T, F>,
) -> std::result::Result<T, F> {
    let outcome = produce(&mut |part| encoder(Some(part)))?;
    Ok(encoder(None).map(|()| outcome)?)
}

/// Refuses a result that cannot fit, counting text at its shortest: `0,` or `0.0,` for each entry or part of one.
fn check_space(path: &Path, file: &AtomicFile, format: Format, dtype: DType, count: u64) -> Result<()> {
    // A device has no such figure, and some file systems report nothing but zeros.
    let space = file.temporary_path().and_then(|temporary| fs4::statvfs(temporary.parent()?).ok());
    let Some(free) = space.filter(|space| space.total_space() > 0).map(|space| space.available_space()) else {
        return Ok(());
    };
    let (part_bits, hedge) = match (format, dtype.real()) {
        (Format::Pbm, _) => (1, "at least "),
        (Format::Npy, DType::F64 | DType::Mod64(_)) => (64, ""),
        (Format::Npy, _) => (32, ""),
        _ if dtype.digits().is_none() => (16, "at least "),
        _ => (32, "at least "),
    };
    let needed = count.saturating_mul(part_bits << u8::from(dtype.is_complex())) / 8;
    if needed <= free {
        return Ok(());
    }
    Err(Error::Limit(format!(
        "{}: the result needs {hedge}{}, and the disk has {} free; write elsewhere, or ask for a part of it",
        shown(path),
        BinaryBytes(needed),
        BinaryBytes(free)
    )))
}

/// It draws only if standard error is a terminal.
fn progress_bar(entries: u64) -> ProgressBar {
    match ProgressStyle::with_template("{wide_bar} {percent:>3}%, {eta} left") {
        Ok(style) if entries >= PROGRESS_FROM => {
            ProgressBar::new(entries).with_style(style).with_finish(ProgressFinish::AndClear)
        }
        _ => ProgressBar::hidden(),
    }
}

/// The rows and columns of a result of rank 2 or less; a vector is a column.
fn as_matrix(shape: &[usize]) -> [usize; 2] {
    [0, 1].map(|axis| shape.get(axis).copied().unwrap_or(1))
}
