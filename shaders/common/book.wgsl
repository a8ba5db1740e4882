// Blocked elimination keeps a matrix by columns, called lines, `pitch` apart, and beside it a book of
// words that start at 0:
//   WEAKEST, PARITY, PROBE_PEAK   single words
//   PIVOT_ROWS + c    1 + the pivot row of column c, or 0 if it has none
//   ranks + c         the number of pivots in the columns before c, for c up to `cols`
//   row_steps + i     1 + the column of which row i is the pivot, or 0
//   line_levels + c, cross_levels + i    floats: the levels that equilibration divided by
struct Book {
    rows: u32, cols: u32, at: u32, size: u32,
    ranks: u32, row_steps: u32, line_levels: u32, cross_levels: u32,
}

const WEAKEST = 0u;
const PARITY = 1u;
const PROBE_PEAK = 2u;
const PIVOT_ROWS = 3u;

fn page_of(matrix: u32) -> u32 { return p.book.at + matrix * p.book.size; }
fn pitch() -> u32 { return ceil_div(p.book.rows, 4u) * 4u; }

{% include "common/weakness.wgsl" %}
