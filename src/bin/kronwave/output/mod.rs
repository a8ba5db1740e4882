//! Where a result goes: a file that appears whole or not at all, a pipe, or a terminal.

mod corners;
mod heat_map;
mod interrupt;
mod picture;

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use indicatif::{BinaryBytes, ProgressBar, ProgressFinish, ProgressStyle};
use kronwave::io::{AtomicFile, Format, Writer};
use kronwave::{Error, Result};

use crate::messages::{STDOUT, print, shown};
use crate::number::{Kind, Number};
use corners::Corners;
use heat_map::HeatMap;
pub use interrupt::create;

/// A result of fewer entries is written before a progress bar could be read.
const PROGRESS_FROM: u64 = 1 << 23;

/// Takes the next entries of a result, in row-major order.
pub type Push<'a, E> = dyn FnMut(&[E]) -> Result<()> + 'a;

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
                let remedy = "end the name in .npy, .csv, .tsv, .txt, .mtx or .png";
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
    pub fn write<E: Number, T, F: From<Error>>(
        &mut self,
        shape: &[usize],
        produce: impl FnOnce(&mut Push<E>) -> std::result::Result<T, F>,
    ) -> std::result::Result<T, F> {
        let count = shape.iter().fold(1u64, |count, &extent| count.saturating_mul(extent as u64));
        let bar = progress_bar(count);
        let produce = |push: &mut Push<E>| {
            let outcome = produce(&mut |part| push(part).map(|()| bar.inc(part.len() as u64)));
            bar.finish_and_clear();
            outcome
        };
        match (&mut self.file, self.form) {
            (Some((path, file)), Form::Data(format)) => {
                format.check(shape)?;
                check_space::<E>(path, file, format, count)?;
                write_data(Writer::new(file, format, shape)?.labelled(path), produce)
            }
            (Some((path, file)), Form::HeatMap) => {
                let mut map = HeatMap::new(shape)?;
                let outcome = produce(&mut |part| {
                    map.push(part);
                    Ok(())
                })?;
                let written = picture::png::<E>(&map).and_then(|png| file.write_all(&png));
                Ok(written.map(|()| outcome).map_err(|source| Error::Io { path: path.to_path_buf(), source })?)
            }
            (None, Form::Data(Format::Npy)) => {
                write_data(Writer::new(io::stdout(), Format::Npy, shape)?.labelled(STDOUT), produce)
            }
            (None, _) if (count > corners::THRESHOLD || shape.len() > 2) && io::stdout().is_terminal() => {
                let mut corners = Corners::new(shape);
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
            (None, _) => write_data(Writer::new(io::stdout(), Format::Csv, shape)?.labelled(STDOUT), produce),
        }
    }

    /// Puts the file in its place.
    pub fn commit(self) -> Result<()> {
        self.file.map_or(Ok(()), |(_, file)| file.commit())
    }
}

fn write_data<E: Number, T, F: From<Error>>(
    mut writer: Writer<E>,
    produce: impl FnOnce(&mut Push<E>) -> std::result::Result<T, F>,
) -> std::result::Result<T, F> {
    let outcome = produce(&mut |part| writer.push(part))?;
    Ok(writer.finish().map(|()| outcome)?)
}

/// Refuses a result that cannot fit, counting text at its shortest: `0,` or `0.0,` for each entry.
fn check_space<E: Number>(path: &Path, file: &AtomicFile, format: Format, count: u64) -> Result<()> {
    // A device has no such figure, and some file systems report nothing but zeros.
    let space = file.temporary_path().and_then(|temporary| fs4::statvfs(temporary.parent()?).ok());
    let Some(free) = space.filter(|space| space.total_space() > 0).map(|space| space.available_space()) else {
        return Ok(());
    };
    let (entry_bytes, hedge) = match (format, E::KIND) {
        (Format::Npy, _) => (size_of::<E>() as u64, ""),
        (_, Kind::Residue) => (2, "at least "),
        _ => (4, "at least "),
    };
    let needed = count.saturating_mul(entry_bytes);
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
