//! Reads the text that Octave's `save` writes, in which lines like `# type: matrix` say what the numbers mean.

use super::conversion::Conversion;
use super::entries::Entries;
use super::input::{Input, Line, Name};
use super::listing::{dense_count, index, value, words};
use super::quoted;
use crate::Result;
use crate::text::counted;

/// Whether the comments at the start of a text are Octave's, and not a person's notes that have a `type` among them.
pub(super) fn has_header(start: &[u8]) -> bool {
    let start = String::from_utf8_lossy(start);
    let lines = start.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let comments: Vec<&str> = lines.take_while(|line| is_comment(line) || is_title(line)).collect();
    let find = |wanted| comments.iter().find_map(|line| keyword(line).filter(|&(key, _)| key == wanted));
    let Some((_, kind)) = find("type") else { return false };
    let named = find("name").is_some();
    let sized = ["rows", "ndims", "nnz", "elements", "size", "length"].into_iter().any(|key| find(key).is_some());
    comments.iter().any(|line| line.contains("Created by Octave"))
        || sized
            && (kind.ends_with("matrix") || named && ["string", "cell", "struct"].iter().any(|end| kind.ends_with(end)))
        || named && ["scalar", "range"].iter().any(|end| kind.ends_with(end))
}

fn is_comment(line: &str) -> bool {
    line.starts_with(['#', '%']) || line.starts_with("```")
}

fn is_title(line: &str) -> bool {
    line.starts_with(char::is_alphabetic)
}

/// The two sides of a line like `# rows: 2`.
fn keyword(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.strip_prefix(['#', '%'])?.split_once(':')?;
    Some((key.trim(), value.trim()))
}

/// What the lines below the header hold.
#[derive(Clone, Copy, PartialEq)]
enum Storage {
    /// A number.
    Scalar,
    /// A row each.
    Full,
    /// An entry of the diagonal each.
    Diagonal,
    /// A row, a column and a value each.
    Sparse,
}

impl Storage {
    fn of(kind: &str) -> Option<Self> {
        match kind.replace("complex ", "").trim_start_matches("global ").trim_start_matches("float ") {
            "matrix" => Some(Self::Full),
            "diagonal matrix" => Some(Self::Diagonal),
            "sparse matrix" | "sparse bool matrix" => Some(Self::Sparse),
            "scalar" | "bool" => Some(Self::Scalar),
            integer => {
                let bits = integer.trim_start_matches('u').strip_prefix("int")?.strip_suffix(" scalar")?;
                bits.parse::<u8>().ok().map(|_| Self::Scalar)
            }
        }
    }
}

/// What the comments have said so far.
#[derive(Default)]
struct Header {
    variable: Option<String>,
    storage: Option<Storage>,
    /// The line that gives a complex type.
    complex: Option<usize>,
    rows: Option<usize>,
    columns: Option<usize>,
    nonzeros: Option<usize>,
    /// A note for each title above the header.
    titles: Vec<String>,
}

impl Header {
    /// Reads on to a line of numbers; false at the end of the input.
    fn next_numbers(&mut self, input: &mut Input, line: &mut Line) -> Result<bool> {
        while input.next_line(line)? {
            let text = line.text.trim();
            if let Some((key, value)) = keyword(text) {
                self.see(key, value, line.number).map_err(|problem| input.name.line_error(line.number, problem))?;
            } else if self.storage.is_none() && is_title(text) {
                self.titles.push(format!("skipped line {}, a title: {}", line.number, quoted(text)));
            } else if !text.is_empty() && !is_comment(text) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn see(&mut self, key: &str, value: &str, line: usize) -> std::result::Result<(), String> {
        const REMEDY: &str = "save a matrix with two axes, as full(double(A)) is";
        let size = || value.parse().map(Some).map_err(|_| format!("{} is not a size; correct it", quoted(value)));
        match key {
            "name" | "type" if self.storage.is_some() => {
                let first = self.variable.as_deref().map_or("the first".into(), quoted);
                let second = if key == "name" { quoted(value) } else { "a second".into() };
                return Err(format!("the file has several variables, {first} and {second}; save each in its own file"));
            }
            "name" => self.variable = Some(value.into()),
            "type" => {
                let unread = || format!("Octave's type {} is not read; {REMEDY}", quoted(value));
                self.storage = Some(Storage::of(value).ok_or_else(unread)?);
                self.complex = value.contains("complex").then_some(line);
            }
            "ndims" => return Err(format!("Octave's arrays with an 'ndims' line are not read; {REMEDY}")),
            "rows" => self.rows = size()?,
            "columns" => self.columns = size()?,
            "nnz" => self.nonzeros = size()?,
            _ => {}
        }
        Ok(())
    }

    /// The storage, with the numbers of rows, of columns and of lines of numbers.
    fn layout(&self) -> Option<(Storage, [usize; 3])> {
        let storage = self.storage?;
        let sizes = match (storage, self.rows.zip(self.columns)) {
            (Storage::Scalar, _) => [1; 3],
            (_, None) => return None,
            (Storage::Full, Some((rows, columns))) => [rows, columns, if columns == 0 { 0 } else { rows }],
            (Storage::Diagonal, Some((rows, columns))) => [rows, columns, rows.min(columns)],
            (Storage::Sparse, Some((rows, columns))) => [rows, columns, self.nonzeros?],
        };
        Some((storage, sizes))
    }
}

/// The shape, and the entries in row-major order.
pub(super) fn read<R: Conversion>(
    input: &mut Input,
    entries: &mut Entries<R>,
    notes: &mut Vec<String>,
) -> Result<(Vec<usize>, Vec<R::Elem>)> {
    let (name, mut line, mut header) = (input.name.clone(), Line::default(), Header::default());
    let mut more = header.next_numbers(input, &mut line)?;
    let incomplete = || name.error("Octave's header lacks a line for the rows, the columns or nnz; save it again");
    let (storage, [rows, columns, lines]) = header.layout().ok_or_else(incomplete)?;
    if let Some(line) = header.complex {
        entries.declare_complex().map_err(|problem| name.line_error(line, problem))?;
    }
    let parts = entries.parts();
    let mut data = name.zeros(dense_count(input, &line, [rows, columns], false)? * parts)?;
    let span = |row: usize, column: usize, length: usize| {
        let first = row * columns + column;
        first * parts..(first + length) * parts
    };
    for done in 0..lines {
        if !more {
            let problem = format!("the file ends after {done} of its {lines} lines of numbers; copy or save it again");
            return Err(name.error(problem));
        }
        match storage {
            Storage::Scalar | Storage::Full => read_row(&name, &line, &mut data[span(done, 0, columns)], entries)?,
            Storage::Diagonal => read_row(&name, &line, &mut data[span(done, done, 1)], entries)?,
            Storage::Sparse => {
                let [i, j, word] = words(&name, &line, "a row, a column and a value")?;
                let place = &mut data[span(index(&name, &line, i, 1, rows)?, index(&name, &line, j, 2, columns)?, 1)];
                if place.iter().any(|&part| part != R::Elem::default()) {
                    return Err(name.line_error(line.number, "this position has an entry already; delete one of them"));
                }
                read_entry(&name, &line, word, 3, place, entries)?;
            }
        }
        more = header.next_numbers(input, &mut line)?;
    }
    if more {
        let problem = format!("there are more lines of numbers than the {lines} that the header gives; correct it");
        return Err(name.line_error(line.number, problem));
    }
    notes.append(&mut header.titles);
    Ok((vec![rows, columns], data))
}

fn read_row<R: Conversion>(name: &Name, line: &Line, row: &mut [R::Elem], entries: &mut Entries<R>) -> Result<()> {
    let places = row.chunks_exact_mut(entries.parts());
    let words = || line.text.split_ascii_whitespace();
    if words().count() != places.len() {
        let (text, numbers) = (quoted(line.text.trim()), counted(places.len(), "number"));
        return Err(name.line_error(line.number, format_args!("{text} should be {numbers}, by Octave's header")));
    }
    for (column, (place, word)) in places.zip(words()).enumerate() {
        read_entry(name, line, word, column + 1, place, entries)?;
    }
    Ok(())
}

/// Reads a word into the parts of an entry. Octave writes a complex one as `(1,2)`.
fn read_entry<R: Conversion>(
    name: &Name,
    line: &Line,
    word: &str,
    position: usize,
    place: &mut [R::Elem],
    entries: &mut Entries<R>,
) -> Result<()> {
    let pair = || word.strip_prefix('(')?.strip_suffix(')')?.split_once(',');
    let (real, imaginary) = entries.is_complex.then(pair).flatten().unwrap_or((word, "0"));
    for (part, text) in place.iter_mut().zip([real, imaginary]) {
        *part = value(name, line, text, position, entries)?;
    }
    Ok(())
}
