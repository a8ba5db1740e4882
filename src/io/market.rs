//! Reads Matrix Market files into dense matrices.

use super::entries::Entries;
use super::input::{Input, Line};
use super::listing::{dense_count, index, value, words};
use super::quoted;
use crate::{Result, Ring};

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
}

struct Banner {
    coordinate: bool,
    pattern: bool,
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
            "real" | "double" | "integer" | "unsigned-integer" => false,
            "pattern" if coordinate => true,
            "complex" => {
                return Err("complex entries are not supported; save the real and imaginary parts apart".into());
            }
            _ => return unknown(field, "real, integer or (with coordinate) pattern"),
        };
        let symmetry = match symmetry {
            "general" => Symmetry::General,
            "symmetric" | "hermitian" => Symmetry::Symmetric,
            "skew-symmetric" => Symmetry::Skew,
            _ => return unknown(symmetry, "general, symmetric or skew-symmetric"),
        };
        Ok(Self { coordinate, pattern, symmetry })
    }

    /// In an array file, the first row that is stored of a column.
    fn first_row(&self, column: usize) -> usize {
        match self.symmetry {
            Symmetry::General => 0,
            Symmetry::Symmetric => column,
            Symmetry::Skew => column + 1,
        }
    }
}

/// The shape, and the entries in row-major order.
pub(super) fn read<R: Ring>(
    input: &mut Input,
    entries: &mut Entries<R>,
    notes: &mut Vec<String>,
) -> Result<(Vec<usize>, Vec<R::Elem>)> {
    let (name, mut line) = (input.name.clone(), Line::default());
    while input.next_line(&mut line)? && line.text.trim().is_empty() {}
    let banner = Banner::parse(&line.text).map_err(|problem| name.line_error(line.number, problem))?;
    let [rows, columns, stored] = read_size(input, &banner, &mut line)?;
    let data = name.zeros(rows * columns)?;
    let mut matrix = Matrix { data, columns, symmetry: banner.symmetry, sides: [false; 2], repeats: 0 };

    let (mut row, mut column) = (banner.first_row(0), 0);
    for done in 0..stored {
        if !next_content(input, &mut line)? {
            let problem = format!("the file ends after {done} of its {stored} entries; copy or save it again");
            return Err(name.error(problem));
        }
        let index = |word, position, length| index(&name, &line, word, position, length);
        let (text, position);
        if banner.pattern {
            let [i, j] = words(&name, &line, "a row and a column")?;
            (row, column, text, position) = (index(i, 1, rows)?, index(j, 2, columns)?, "1", 1);
        } else if banner.coordinate {
            let [i, j, value] = words(&name, &line, "a row, a column and a value")?;
            (row, column, text, position) = (index(i, 1, rows)?, index(j, 2, columns)?, value, 3);
        } else {
            ([text], position) = (words(&name, &line, "one value, as an array is listed column by column")?, 1);
        }
        let value = value(&name, &line, text, position, entries)?;
        matrix.add(row, column, value, entries).map_err(|problem| name.line_error(line.number, problem))?;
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
fn read_size(input: &mut Input, banner: &Banner, line: &mut Line) -> Result<[usize; 3]> {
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
        let problem = format!("a {rows}×{columns} matrix cannot be symmetric or skew; correct the size or the banner");
        return Err(name.line_error(line.number, problem));
    }
    let count = dense_count(input, line, rows, columns)?;
    let stored = match banner.symmetry {
        _ if banner.coordinate => listed,
        Symmetry::General => count,
        Symmetry::Symmetric => (count + rows) / 2,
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

impl<E: crate::Element> Matrix<E> {
    fn add<R: Ring<Elem = E>>(
        &mut self,
        row: usize,
        column: usize,
        mut value: E,
        entries: &mut Entries<R>,
    ) -> std::result::Result<(), String> {
        let mirrored = self.symmetry != Symmetry::General && row != column;
        if mirrored {
            self.sides[usize::from(row < column)] = true;
        } else if self.symmetry == Symmetry::Skew && value != E::default() {
            return Err("a skew-symmetric matrix has zeros on its diagonal; correct the entry or the banner".into());
        }
        let place = &mut self.data[row * self.columns + column];
        if *place != E::default() {
            if mirrored && self.sides == [true; 2] {
                return Err("both triangles are stored, but the banner promises one; change it to 'general'".into());
            }
            value = entries.sum(*place, value).map_err(|problem| format!("the sum at this position {problem}"))?;
            self.repeats += 1;
        }
        *place = value;
        if mirrored {
            let image = if self.symmetry == Symmetry::Skew { entries.negative(value)? } else { value };
            self.data[column * self.columns + row] = image;
        }
        Ok(())
    }
}
