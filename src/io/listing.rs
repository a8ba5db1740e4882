//! What Matrix Market and Octave's text have in common: a stated size, and entries that are listed below it.

use super::conversion::Conversion;
use super::entries::Entries;
use super::input::{Input, Line, Name};
use super::spelling::is_real;
use super::{entry_count, quoted};
use crate::error::Bytes;
use crate::{Error, Result};

/// The most entries that a stated size may claim on its word alone: 32768 × 32768.
const MAX_CLAIM: usize = 1 << 30;

/// The number of entries in a matrix of the size that `line` states, if that is within the limit. Bits count for
/// the memory that they take.
pub(super) fn dense_count(input: &Input, line: &Line, [rows, columns]: [usize; 2], packs: bool) -> Result<usize> {
    let per_entry = if packs && columns >= 128 { 64 } else { 1 };
    let credible =
        |&count: &usize| count / per_entry <= MAX_CLAIM || input.size.is_some_and(|size| count as u64 <= size);
    entry_count(&[rows, columns]).filter(credible).ok_or_else(|| {
        let dense = Bytes((rows as u128 * columns as u128).saturating_mul(8));
        Error::Limit(input.name.note(format_args!(
            "line {}: a dense {rows}×{columns} matrix takes {dense} in f64, and the limit for this format is \
             2^30 entries, or 2^36 mod 2; check the size, or use a sparse solver",
            line.number
        )))
    })
}

/// The `N` words of a line, up to a comment.
pub(super) fn words<'a, const N: usize>(name: &Name, line: &'a Line, expected: &str) -> Result<[&'a str; N]> {
    let mut rest = line.text.split_ascii_whitespace().take_while(|word| !word.starts_with('%')).fuse();
    let words = std::array::from_fn(|_| rest.next().unwrap_or(""));
    if words.contains(&"") || rest.next().is_some() {
        return Err(name.line_error(line.number, format_args!("{} should be {expected}", quoted(line.text.trim()))));
    }
    Ok(words)
}

/// An index from 0, for a word that counts from 1.
pub(super) fn index(name: &Name, line: &Line, word: &str, position: usize, length: usize) -> Result<usize> {
    word.parse::<usize>().ok().filter(|index| (1..=length).contains(index)).map(|index| index - 1).ok_or_else(|| {
        let problem = format!("{} is not an index from 1 to {length}; correct it or the size", quoted(word));
        name.cell_error(line.number, position, problem)
    })
}

/// The real number for a word of a line.
pub(super) fn value<R: Conversion>(
    name: &Name,
    line: &Line,
    word: &str,
    position: usize,
    entries: &mut Entries<R>,
) -> Result<R::Elem> {
    entries.text(word).map_err(|problem| {
        let remedy = if is_real(word) { entries.remedy(problem) } else { "write it like -1234.5 or 1e-3".into() };
        name.cell_error(line.number, position, format_args!("{} {problem}; {remedy}", quoted(word)))
    })
}
