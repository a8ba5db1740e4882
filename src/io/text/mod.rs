//! Reads text that does not name its format: a delimited table, or an array that is printed with brackets.

mod bits;
mod brackets;
mod cells;
mod content;
mod doubts;
mod layout;
mod numbers;
mod spaced;
mod table;

use content::Content;

use super::entries::Entries;
use super::input::Input;
use crate::Result;
use crate::io::conversion::Conversion;

/// The shape, and the entries in row-major order.
pub(super) fn read<R: Conversion>(
    input: &mut Input,
    entries: &mut Entries<R>,
    notes: &mut Vec<String>,
) -> Result<(Vec<usize>, Vec<R::Elem>)> {
    let name = input.name.clone();
    let mut content = Content::new(input);
    let head = content.head()?;
    let (shape, mut data) = match brackets::Opening::find(&head) {
        Some(opening) => brackets::read(opening, head, &mut content, &name, entries, notes)?,
        None => table::read(head, &mut content, &name, entries, notes)?,
    };
    data.shrink_to_fit();
    Ok((shape, data))
}
