//! An open input: its bytes, its lines, and errors that carry its name.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{packed, shown};
use crate::error::Bytes;
use crate::{Error, Result};

/// Bounds the memory that a file with no line ends can take.
const MAX_LINE: usize = 1 << 28;
/// The format is told from this many bytes.
const START: u64 = 4096;

pub(super) type Stream = Box<dyn Read + Send>;

/// An input's name, which starts every message about it.
#[derive(Clone, Debug)]
pub(super) struct Name(PathBuf);

impl Name {
    pub fn note(&self, message: impl Display) -> String {
        format!("{}: {message}", shown(&self.0))
    }

    pub fn error(&self, message: impl Display) -> Error {
        Error::Input(self.note(message))
    }

    pub fn line_error(&self, line: usize, message: impl Display) -> Error {
        self.error(format_args!("line {line}: {message}"))
    }

    /// An error at a cell. Lines and columns count from 1.
    pub fn cell_error(&self, line: usize, column: usize, message: impl Display) -> Error {
        self.error(format_args!("line {line}, column {column}: {message}"))
    }

    pub fn system(&self, source: io::Error) -> Error {
        Error::Io { path: self.0.clone(), source }
    }

    fn open(&self, path: &Path) -> Result<File> {
        if path.is_dir() {
            return Err(self.error("this is a folder; name a file in it"));
        }
        File::open(path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => self.error("no such file; check the name and the working directory"),
            _ => self.error(format_args!("cannot open it: {error}; check the name and the permissions")),
        })
    }

    /// Up to `length` of a stream's first bytes, and the whole stream.
    fn peek(&self, mut stream: Stream, length: u64) -> Result<(Vec<u8>, Stream)> {
        let mut start = Vec::new();
        stream.by_ref().take(length).read_to_end(&mut start).map_err(|error| self.system(error))?;
        Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
    }

    /// Makes room for `more` entries, or says that the system has none.
    pub fn reserve<E>(&self, entries: &mut Vec<E>, more: usize) -> Result<()> {
        entries.try_reserve(more).map_err(|_| self.no_memory::<E>(entries.len() + more))
    }

    /// `count` zeros, which take no memory until they are written.
    pub fn zeros<E: bytemuck::Zeroable>(&self, count: usize) -> Result<Vec<E>> {
        bytemuck::try_zeroed_vec(count).map_err(|()| self.no_memory::<E>(count))
    }

    fn no_memory<E>(&self, count: usize) -> Error {
        let bytes = Bytes(count as u128 * size_of::<E>() as u128);
        Error::Limit(self.note(format_args!("the array needs {bytes} of memory, which is more than the system gives")))
    }
}

/// A line of text without its end, and its number from 1.
#[derive(Clone, Debug, Default)]
pub(super) struct Line {
    pub number: usize,
    pub text: String,
}

pub(super) struct Input {
    pub name: Name,
    /// The size in bytes once unpacked, which a pipe does not have.
    pub size: Option<u64>,
    bytes: BufReader<Stream>,
    lines_read: usize,
    after_return: bool,
}

impl Input {
    /// Opens `path`, unpacked and decoded, and gives a copy of its first bytes, which are still to be read.
    pub fn open(path: &Path) -> Result<(Self, Vec<u8>)> {
        let (name, size, stream) = if path == Path::new("-") {
            (Name("standard input".into()), None, Box::new(io::stdin()) as Stream)
        } else if let Some((archive, array)) = packed::named_array(path) {
            let name = Name(path.into());
            let bytes = packed::npz_array(name.open(archive)?, Some(array), &name)?;
            (name, Some(bytes.len() as u64), Box::new(Cursor::new(bytes)) as Stream)
        } else {
            let name = Name(path.into());
            let file = name.open(path)?;
            let size = file.metadata().ok().filter(|about| about.is_file()).map(|about| about.len());
            (name, size, Box::new(file) as Stream)
        };
        let (magic, stream) = name.peek(stream, packed::MAGIC_LENGTH)?;
        let (size, stream) = packed::unpack(&magic, size, stream, &name)?;
        // Without a byte-order mark, this hands the bytes on as they are.
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(stream);
        let (start, stream) = name.peek(Box::new(decoded), START)?;
        let bytes = BufReader::with_capacity(1 << 16, stream);
        Ok((Self { name, size, bytes, lines_read: 0, after_return: false }, start))
    }

    /// Fills `buffer`; false if the input ends first.
    pub fn fill(&mut self, buffer: &mut [u8]) -> Result<bool> {
        match self.bytes.read_exact(buffer) {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(false),
            Err(error) => Err(self.name.system(error)),
        }
    }

    /// Reads the next line, ended by LF, CRLF or CR, into `line`; false at the end of the input.
    pub fn next_line(&mut self, line: &mut Line) -> Result<bool> {
        let mut bytes = std::mem::take(&mut line.text).into_bytes();
        bytes.clear();
        self.lines_read += 1;
        line.number = self.lines_read;
        loop {
            let available = match self.bytes.fill_buf() {
                Ok([]) if bytes.is_empty() => return Ok(false),
                Ok([]) => break,
                Ok(available) => available,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => return Err(self.name.system(error)),
            };
            if std::mem::take(&mut self.after_return) && available[0] == b'\n' {
                self.bytes.consume(1);
                continue;
            }
            let length = available.iter().position(|byte| matches!(byte, b'\n' | b'\r' | 0)).unwrap_or(available.len());
            let end = available.get(length).copied();
            bytes.extend_from_slice(&available[..length]);
            self.bytes.consume(length + usize::from(end.is_some()));
            if end == Some(0) {
                let remedy = "save it as CSV in UTF-8 or in UTF-16 with a byte-order mark, or as .npy";
                return Err(self.name.error(format_args!("this is binary data in an unknown format; {remedy}")));
            }
            if bytes.len() > MAX_LINE {
                let (number, limit) = (line.number, Bytes(MAX_LINE as u128));
                return Err(Error::Limit(self.name.note(format_args!("line {number} is over {limit} long; use .npy"))));
            }
            if end.is_some() {
                self.after_return = end == Some(b'\r');
                break;
            }
        }
        // Numbers are ASCII, so a stray byte can only be in a label or in a cell that is refused anyway.
        line.text = String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
        if line.text.starts_with('\u{feff}') {
            line.text.remove(0);
        }
        Ok(true)
    }
}
