//! Reads Matrix Market files into dense matrices.

use super::conversion::Conversion;
use super::entries::Entries;
use super::input::{Input, Line, Name};
use super::listing::{dense_count, index, value, words};
use super::quoted;
use crate::Result;
use crate::dtype::BitArray;

pub(super) fn has_banner(start: &[u8]) -> bool {
    let start = String::from_utf8_lossy(start).to_lowercase();
    let comment = start.trim_start_matches('\u{feff}').trim_start().strip_prefix('%');
    comment.is_some_and(|comment| comment.trim_start_matches(['%', ' ']).starts_with("matrixmarket"))
}

#[derive(Clone, Copy, PartialEq)]
enum Symmetry {
    General,
    Symmetric,
    Skew,
    Hermitian,
}

struct Banner {
    coordinate: bool,
    pattern: bool,
    complex: bool,
    symmetry: Symmetry,
}

impl Banner {
    fn parse(text: &str) -> std::result::Result<Self, String> {
        let text = text.to_lowercase();
        let words: Vec<&str> = text.trim_start().trim_start_matches('%').split_whitespace().take(6).collect();
        let unknown = |word, known| Err(format!("the banner has {} where {known} belongs", quoted(word)));
        let [_, "matrix", layout, field, symmetry] = words[..] else {
            return Err("the banner must be like '%%MatrixMarket matrix coordinate real general'".into());
        };
        let coordinate = match layout {
            "coordinate" => true,
            "array" => false,
            _ => return unknown(layout, "array or coordinate"),
        };
        let pattern = match field {
            "real" | "double" | "integer" | "unsigned-integer" | "complex" => false,
            "pattern" if coordinate => true,
            _ => return unknown(field, "real, complex, integer or (with coordinate) pattern"),
        };
        let symmetry = match symmetry {
            "general" => Symmetry::General,
            "symmetric" => Symmetry::Symmetric,
            "hermitian" => Symmetry::Hermitian,
            "skew-symmetric" => Symmetry::Skew,
            _ => return unknown(symmetry, "general, symmetric, skew-symmetric or hermitian"),
        };
        Ok(Self { coordinate, pattern, complex: field == "complex", symmetry })
    }

    /// The words of an entry's line: its row and column if those are listed, and its real and imaginary part.
    fn words<'a>(&self, name: &Name, line: &'a Line) -> Result<(Option<[&'a str; 2]>, [&'a str; 2])> {
        match (self.coordinate, self.complex) {
            _ if self.pattern => words(name, line, "a row and a column").map(|indices| (Some(indices), ["1", "0"])),
            (true, false) => words(name, line, "a row, a column and a value").map(|[i, j, x]| (Some([i, j]), [x, "0"])),
            (true, true) => words(name, line, "a row, a column, a real part and an imaginary part")
                .map(|[i, j, x, y]| (Some([i, j]), [x, y])),
            (false, false) => {
                words(name, line, "one value, as an array is listed column by column").map(|[x]| (None, [x, "0"]))
            }
            (false, true) => words(name, line, "a real part and an imaginary part").map(|parts| (None, parts)),
        }
    }

    /// In an array file, the first row that is stored of a column.
    fn first_row(&self, column: usize) -> usize {
        match self.symmetry {
            Symmetry::General => 0,
            Symmetry::Symmetric | Symmetry::Hermitian => column,
            Symmetry::Skew => column + 1,
        }
    }
}

/// The shape, and the entries in row-major order.
pub(super) fn read<R: Conversion>(
    input: &mut Input,
    entries: &mut Entries<R>,
    notes: &mut Vec<String>,
) -> Result<(Vec<usize>, Vec<R::Elem>)> {
    let (name, mut line) = (input.name.clone(), Line::default());
    while input.next_line(&mut line)? && line.text.trim().is_empty() {}
    let banner = Banner::parse(&line.text).map_err(|problem| name.line_error(line.number, problem))?;
    if banner.complex {
        entries.declare_complex().map_err(|problem| name.line_error(line.number, problem))?;
    }
    let [rows, columns, stored] = read_size(input, &banner, &mut line, entries.packs)?;
    entries.bits = entries.bits_for(&[rows, columns])?;
    let data = name.zeros(if entries.bits.is_some() { 0 } else { rows * columns * entries.parts() })?;
    let mut matrix = Matrix { data, columns, symmetry: banner.symmetry, sides: [false; 2], repeats: 0 };

    let (mut row, mut column) = (banner.first_row(0), 0);
    for done in 0..stored {
        if !next_content(input, &mut line)? {
            let problem = format!("the file ends after {done} of its {stored} entries; copy or save it again");
            return Err(name.error(problem));
        }
        let (indices, [real, imaginary]) = banner.words(&name, &line)?;
        if let Some([i, j]) = indices {
            (row, column) = (index(&name, &line, i, 1, rows)?, index(&name, &line, j, 2, columns)?);
        }
        let position = if banner.coordinate { 3 } else { 1 };
        let mut entry = [value(&name, &line, real, position, entries)?, R::Elem::default()];
        if banner.complex {
            entry[1] = value(&name, &line, imaginary, position + 1, entries)?;
        }
        let entry = &mut entry[..entries.parts()];
        matrix.add(row, column, entry, entries).map_err(|problem| name.line_error(line.number, problem))?;
        row += 1;
        if row == rows {
            column += 1;
            row = banner.first_row(column);
        }
    }
    if next_content(input, &mut line)? {
        let problem = format!("there are more entries than the {stored} that the size line gives; correct it");
        return Err(name.line_error(line.number, problem));
    }
    if matrix.repeats > 0 {
        notes.push(format!("added up the entries that repeat a position ({} of them)", matrix.repeats));
    }
    Ok((vec![rows, columns], matrix.data))
}

/// The numbers of rows, of columns and of lines with an entry.
fn read_size(input: &mut Input, banner: &Banner, line: &mut Line, packs: bool) -> Result<[usize; 3]> {
    if !next_content(input, line)? {
        return Err(input.name.error("the file ends before its size line; copy or save it again"));
    }
    let name = &input.name;
    let [rows, columns, listed] = if banner.coordinate {
        words(name, line, "the numbers of rows, columns and entries")?
    } else {
        let [rows, columns] = words(name, line, "the numbers of rows and columns")?;
        [rows, columns, "0"]
    };
    let size = |word: &str, position| {
        let problem = || format!("{} is not a size; write a whole number from 0", quoted(word));
        word.parse::<usize>().map_err(|_| name.cell_error(line.number, position, problem()))
    };
    let (rows, columns, listed) = (size(rows, 1)?, size(columns, 2)?, size(listed, 3)?);
    if banner.symmetry != Symmetry::General && rows != columns {
        let problem =
            format!("a {rows}×{columns} matrix cannot be symmetric, skew or hermitian; correct the size or the banner");
        return Err(name.line_error(line.number, problem));
    }
    let count = dense_count(input, line, [rows, columns], packs)?;
    let stored = match banner.symmetry {
        _ if banner.coordinate => listed,
        Symmetry::General => count,
        Symmetry::Symmetric | Symmetry::Hermitian => (count + rows) / 2,
        Symmetry::Skew => (count - rows) / 2,
    };
    Ok([rows, columns, stored])
}

/// Reads on to a line that is neither empty nor a comment.
fn next_content(input: &mut Input, line: &mut Line) -> Result<bool> {
    while input.next_line(line)? {
        if line.text.trim_start().chars().next().is_some_and(|first| first != '%') {
            return Ok(true);
        }
    }
    Ok(false)
}

struct Matrix<E> {
    data: Vec<E>,
    columns: usize,
    symmetry: Symmetry,
    /// Whether the file has had an entry below, and above, the diagonal.
    sides: [bool; 2],
    repeats: usize,
}

impl<E: crate::Scalar> Matrix<E> {
    /// Adds an entry, which is its real part and in a complex matrix then its imaginary one.
    fn add<R: Conversion<Elem = E>>(
        &mut self,
        row: usize,
        column: usize,
        entry: &mut [E],
        entries: &mut Entries<R>,
    ) -> std::result::Result<(), String> {
        let is_zero = |parts: &[E]| parts.iter().all(|&part| part == E::default());
        let mirrored = self.symmetry != Symmetry::General && row != column;
        if mirrored {
            self.sides[usize::from(row < column)] = true;
        } else if self.symmetry == Symmetry::Skew && !is_zero(entry) {
            return Err("a skew-symmetric matrix has zeros on its diagonal; correct the entry or the banner".into());
        } else if self.symmetry == Symmetry::Hermitian && !is_zero(&entry[1..]) {
            return Err("a hermitian matrix has a real diagonal; correct the entry or the banner".into());
        }
        let parts = entry.len();
        let mut earlier = [E::default(); 2];
        let place = &mut earlier[..parts];
        match &entries.bits {
            Some(bits) => place[0] = entries.ring.integer(bits.get(row, column).into())?,
            None => place.copy_from_slice(&self.data[(row * self.columns + column) * parts..][..parts]),
        }
        if !is_zero(place) {
            if mirrored && self.sides == [true; 2] {
                return Err("both triangles are stored, but the banner promises one; change it to 'general'".into());
            }
            for (part, &earlier) in entry.iter_mut().zip(&*place) {
                *part = entries.sum(earlier, *part).map_err(|problem| format!("the sum at this position {problem}"))?;
            }
            self.repeats += 1;
        }
        self.set(row, column, entry, &mut entries.bits);
        if mirrored {
            let first_negated = match self.symmetry {
                Symmetry::Skew => 0,
                Symmetry::Hermitian => 1,
                Symmetry::General | Symmetry::Symmetric => parts,
            };
            for part in &mut entry[first_negated..] {
                *part = entries.ring.negative(*part)?;
            }
            self.set(column, row, entry, &mut entries.bits);
        }
        Ok(())
    }

    fn set(&mut self, row: usize, column: usize, entry: &[E], bits: &mut Option<BitArray>) {
        match bits {
            Some(bits) => bits.set(row, column, (entry[0] != E::default()).into()),
            None => self.data[(row * self.columns + column) * entry.len()..][..entry.len()].copy_from_slice(entry),
        }
    }
}
