//! Follows the brackets of a printed array, and finds its shape.

use super::flat::Flat;
use crate::io::input::Name;
use crate::io::npy_header::MAX_RANK;
use crate::{Error, Result};

const EVEN: &str = "give all rows the same length";
const BLOCKS: &str = "these are several matrices or blocks, not the rows of one; write out one whole array";

/// A bracket that is open.
struct Group {
    closer: char,
    line: usize,
    /// The entries or the groups in it so far.
    items: usize,
    commas: usize,
    semicolons: usize,
}

pub(super) struct Nesting<'a> {
    name: &'a Name,
    open: Vec<Group>,
    /// The length of the groups at each depth from 2 on, once one of them has closed.
    lengths: [Option<usize>; MAX_RANK],
    /// The depth of the entries.
    rank: Option<usize>,
    /// The rows of an outermost group that holds entries.
    flat: Flat,
    /// The closing bracket and the shape of the first outermost group.
    first: Option<(char, Vec<usize>)>,
    /// The outermost groups that have closed. Sage and FLINT print one for each row.
    outermost: usize,
    /// The line on which the last of them closed.
    last_line: usize,
    /// Whether they follow each other on one line.
    side_by_side: Option<bool>,
    note: Option<String>,
}

impl<'a> Nesting<'a> {
    pub fn new(name: &'a Name) -> Self {
        let (open, lengths, flat) = (Vec::new(), [None; MAX_RANK], Flat::default());
        Self {
            name,
            open,
            lengths,
            rank: None,
            flat,
            first: None,
            outermost: 0,
            last_line: 0,
            side_by_side: None,
            note: None,
        }
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// The rows of the open group, if it is the only one and holds entries.
    pub fn flat(&mut self) -> Option<&mut Flat> {
        (self.depth() == 1 && self.rank == Some(1)).then_some(&mut self.flat)
    }

    /// Whether the innermost open group holds entries, and not groups.
    fn is_at_entries(&self) -> bool {
        self.rank == Some(self.depth())
    }

    pub fn open(&mut self, closer: char, line: usize) -> Result<()> {
        if self.depth() == MAX_RANK {
            let problem = format!("line {line}: the brackets nest more than {MAX_RANK} deep, which is the limit");
            return Err(Error::Limit(self.name.note(problem)));
        }
        if self.is_at_entries() {
            return Err(self.uneven(line));
        }
        if let Some(outer) = self.open.last_mut() {
            outer.items += 1;
        }
        self.open.push(Group { closer, line, items: 0, commas: 0, semicolons: 0 });
        Ok(())
    }

    pub fn comma(&mut self) {
        if let Some(group) = self.open.last_mut() {
            group.commas += 1;
        }
    }

    pub fn semicolon(&mut self, line: usize) -> Result<()> {
        if let Some(flat) = self.flat() {
            flat.semicolon(line);
        } else if self.is_at_entries() {
            return Err(self.name.line_error(line, BLOCKS));
        } else if let Some(group) = self.open.last_mut() {
            group.semicolons += 1;
        }
        Ok(())
    }

    /// Counts an entry.
    pub fn entry(&mut self, word: &str, line: usize) -> Result<()> {
        let depth = self.depth();
        let rank = *self.rank.get_or_insert(depth);
        match self.open.last_mut() {
            Some(group) if depth == rank => group.items += 1,
            _ => return Err(self.uneven(line)),
        }
        if let Some(flat) = self.flat() {
            flat.entry(word);
        }
        Ok(())
    }

    pub fn close(&mut self, closer: char, line: usize) -> Result<()> {
        let error = |problem: &str| Err(self.name.line_error(line, problem));
        let Some(group) = self.open.pop().filter(|group| group.closer == closer) else {
            return error(&format!("this '{closer}' matches no opening bracket; copy the whole array again"));
        };
        if group.items == 0 {
            return error("there are no numbers between the brackets; save an empty array as .npy");
        }
        if closer == ')' && group.items == 1 && group.commas == 0 {
            return error("one item alone in round brackets may be a negative amount; write it without them");
        }
        // Sage prints a list of matrices side by side, with commas only between their last rows.
        let is_partial = |marks: usize| (1..group.items - 1).contains(&marks);
        if self.rank != Some(self.depth() + 1) && (is_partial(group.commas) || is_partial(group.semicolons)) {
            return error(BLOCKS);
        }
        if self.open.is_empty() {
            return self.close_outermost(&group, line);
        }
        match *self.lengths[self.open.len()].get_or_insert(group.items) {
            length if length == group.items => Ok(()),
            length => error(&format!("these brackets hold {} items, and earlier ones {length}; {EVEN}", group.items)),
        }
    }

    fn close_outermost(&mut self, group: &Group, line: usize) -> Result<()> {
        let shape = if self.rank == Some(1) {
            let ragged = |line| self.name.line_error(line, format_args!("the row is not as long as the first; {EVEN}"));
            let (shape, note) =
                std::mem::take(&mut self.flat).close(line, group.items, group.commas > 0).map_err(ragged)?;
            self.note = self.note.take().or(note);
            shape
        } else {
            std::iter::once(group.items).chain(self.lengths.into_iter().flatten()).collect()
        };
        self.outermost += 1;
        let beside = std::mem::replace(&mut self.last_line, line) == group.line;
        let (closer, first) = self.first.get_or_insert_with(|| (group.closer, shape.clone()));
        let problem = match (&first[..], &shape[..]) {
            _ if self.outermost == 1 => return Ok(()),
            _ if *self.side_by_side.get_or_insert(beside) != beside => BLOCKS.into(),
            ([first], [length]) if first != length => {
                format!("the row has {length} entries, and the first {first}; {EVEN}")
            }
            ([_], [_]) if *closer == group.closer => return Ok(()),
            _ => "a second array starts here; put each in its own file".into(),
        };
        Err(self.name.line_error(group.line, problem))
    }

    fn uneven(&self, line: usize) -> Error {
        self.name.line_error(line, "the numbers are not all equally deep in brackets; write out one whole array")
    }

    /// Whether each row is an outermost group, so that an empty line may stand between two matrices.
    pub fn has_loose_rows(&self) -> bool {
        self.outermost > 1
    }

    pub fn finish(self, notes: &mut Vec<String>) -> Result<Vec<usize>> {
        if let Some(group) = self.open.last() {
            return Err(self.name.line_error(group.line, "a bracket is never closed; copy the whole array again"));
        }
        let (_, shape) = self.first.ok_or_else(|| self.name.error("there are no numbers in it"))?;
        notes.extend(self.note);
        Ok(if self.outermost == 1 { shape } else { vec![self.outermost, shape[0]] })
    }
}
