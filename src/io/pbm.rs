//! Netpbm's bitmaps, in which a black pixel is a 1: `P1` has a digit for each, and `P4` a bit.

use std::path::Path;

use super::conversion::Conversion;
use super::entries::Entries;
use super::input::Input;
use super::{Format, entry_count};
use crate::Result;
use crate::dtype::BitArray;

#[derive(Debug)]
pub(super) struct Header {
    is_binary: bool,
    shape: [usize; 2],
    /// Its bytes, with the one space that ends it.
    length: usize,
}

impl Header {
    /// The header that a file starts with. A table may have the title P1, so a file that is named as one is no bitmap. In one
    /// that is named as neither, the width and the height must share a line.
    pub fn of(start: &[u8], path: &Path) -> Option<Self> {
        let is_binary = start.strip_prefix(b"P4").is_some();
        let mut rest = start.strip_prefix(if is_binary { b"P4" } else { b"P1" })?;
        let (mut sizes, mut has_line_end) = ([0; 2], false);
        for size in &mut sizes {
            let mut in_comment = false;
            let gap = rest.iter().position(|&byte| {
                in_comment = byte == b'#' || (in_comment && !matches!(byte, b'\n' | b'\r'));
                !in_comment && !byte.is_ascii_whitespace()
            });
            let gap = gap.filter(|&gap| gap > 0)?;
            let digits = rest[gap..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            *size = std::str::from_utf8(&rest[gap..gap + digits]).ok()?.parse().ok()?;
            (has_line_end, rest) =
                (rest[..gap].iter().any(|byte| matches!(byte, b'\n' | b'\r')), &rest[gap + digits..]);
        }
        let may_be_bitmap = Format::of(path).map_or(!has_line_end, |format| format == Format::Pbm);
        (rest.first()?.is_ascii_whitespace() && may_be_bitmap).then_some(Self {
            is_binary,
            shape: [sizes[1], sizes[0]],
            length: start.len() - rest.len() + 1,
        })
    }
}

/// The shape, and the entries in row-major order.
pub(super) fn read<R: Conversion>(
    input: &mut Input,
    &Header { is_binary, shape: [rows, cols], length }: &Header,
    entries: &mut Entries<R>,
) -> Result<(Vec<usize>, Vec<R::Elem>)> {
    let name = input.name.clone();
    let cut_short =
        || name.error(format_args!("the file ends before its {rows} rows of {cols} pixels do; copy or save it again"));
    let row_bytes = if is_binary { cols.div_ceil(8) } else { cols };
    let count = entry_count(&[rows, cols]).filter(|_| input.size.is_none_or(|size| (rows * row_bytes) as u64 <= size));
    let count = count.ok_or_else(cut_short)?;
    input.fill(&mut vec![0; length])?;

    let mut bits = BitArray::zeros(&[rows, cols])?;
    let mut bytes = name.zeros(if is_binary { row_bytes.min(count) } else { 1 })?;
    for row in 0..rows.min(count) {
        if is_binary {
            input.fill(&mut bytes)?.then(|| bits.set_row(row, &bytes)).ok_or_else(cut_short)?;
            continue;
        }
        for col in 0..cols {
            match next_symbol(input)?.ok_or_else(cut_short)? {
                digit @ (b'0' | b'1') => bits.set(row, col, (digit - b'0').into()),
                _ => {
                    return Err(name.error(format_args!(
                        "row {}, column {}: a pixel must be 0 or 1",
                        row + 1,
                        col + 1
                    )));
                }
            }
        }
    }
    if next_symbol(input)?.is_some() {
        let problem = format!("there are more than the {rows} rows of {cols} pixels that the bitmap's header gives");
        return Err(name.error(format_args!("{problem}; save one image, or end the name of a table in .txt")));
    }
    Ok((vec![rows, cols], entries.of_bits(bits, &name)?))
}

/// The next byte that is neither a space nor in a comment.
fn next_symbol(input: &mut Input) -> Result<Option<u8>> {
    let (mut byte, mut in_comment) = ([0], false);
    while input.fill(&mut byte)? {
        in_comment = byte == *b"#" || (in_comment && !matches!(&byte, b"\n" | b"\r"));
        if !in_comment && !byte[0].is_ascii_whitespace() {
            return Ok(Some(byte[0]));
        }
    }
    Ok(None)
}
