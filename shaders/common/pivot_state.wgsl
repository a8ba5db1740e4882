// Blocked elimination keeps a matrix by columns, called lines, `pitch` apart, and beside it the pivot state,
// whose words start at 0:
//   WEAKEST, PARITY   the weakest pivot, and the parity of the pivot rows
//   STRONGEST         the log magnitude of the largest pivot
//   PROBE_MAX to DOUBT   what probe.wgsl gathers; DOUBT has every bit set if the inverse is in doubt
//   PIVOT_ROWS + c    1 + the pivot row of column c, or 0 if it has none
//   ranks + c         the number of pivots in the columns before c, for c up to `cols`
//   row_steps + i     1 + the column of which row i is the pivot, or 0
//   line_magnitudes + c, cross_magnitudes + i    floats: the log magnitudes that equilibration divided by
struct PivotLayout {
    rows: u32, cols: u32, at: u32, size: u32,
    ranks: u32, row_steps: u32, line_magnitudes: u32, cross_magnitudes: u32,
}

const WEAKEST = 0u;
const PARITY = 1u;
const STRONGEST = 2u;
const PROBE_MAX = 3u;
const ROW_NORM = 4u;
const SCALED_ROW_NORM = 5u;
const COLUMN_FACTOR = 6u;
const LARGEST_ENTRY = 7u;
const DOUBT = 8u;
const PIVOT_ROWS = 9u;

fn state_of(matrix: u32) -> u32 { return p.state.at + matrix * p.state.size; }
fn pitch() -> u32 { return ceil_div(p.state.rows, 4u) * 4u; }

{% include "common/weakness.wgsl" %}
