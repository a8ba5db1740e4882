// Turns an eliminated matrix into a result: divides rows by their pivots, undoes the equilibration
// and puts rows and columns in their places. `form` is "inverse" (of the transpose of what was
// eliminated), "echelon", "null_space" or "basis", which only gathers the lines that have a pivot; the
// last three write into zeros. A thread owns one entry, and writes it if its place is among the
// `out_rows` rows that are bound.
{% include "common/prelude.wgsl" %}
{% include "common/elimination_scalar.wgsl" %}
{% include "common/pivot_state.wgsl" %}
{% include "common/verdict.wgsl" %}

struct Params {
    step: Step,
    state: PivotLayout,
    batch: u32, first_line: u32, count: u32, lines: u32, lines_batch: u32, pivots: u32,
    first_row: u32, out_rows: u32, out: u32, out_batch: u32,
    verdict: u32, refused: u32, first_bit: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> lines: array<Scalar>;
@group(0) @binding(3) var<storage, {{ read }}> pivots: array<Scalar>;
@group(0) @binding(4) var<storage, {{ read }}> pivot_state: array<u32>;
@group(0) @binding(5) var<storage, read_write> out: array<Scalar>;

fn put(matrix: u32, row: u32, col: u32, value: Scalar) {
    if row - p.first_row < p.out_rows {
        out[p.out + matrix * p.out_batch + (row - p.first_row) * p.state.cols + col] = value;
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    let place_in_line = index % p.state.rows;
    let local_line = index / p.state.rows % p.count;
    let matrix = index / p.state.rows / p.count;
    if matrix >= p.batch { return; }
    let line = p.first_line + local_line;
    let state = state_of(matrix);
    let leader = pivot_state[state + PIVOT_ROWS + line];
{% if form == "inverse" %}
    // Scattered loads cost less than scattered stores.
    let column = place_in_line;
    let row = max(pivot_state[state + PIVOT_ROWS + column], 1u) - 1u;
{% else %}
    let row = place_in_line;
    let step = pivot_state[state + p.state.row_steps + row];
    let column = max(step, 1u) - 1u;
{% endif %}
    let entry = lines[p.lines + matrix * p.lines_batch + local_line * pitch() + row];
    // A pivot's line holds its column of the transform, minus the identity.
    let value = times(select(entry, scalar_sum(entry, of_real(ONE)), row + 1u == leader), reciprocal_of(pivots[p.pivots + matrix * p.state.cols + column]));

{% if form == "inverse" %}
    if pivot_state[state + WEAKEST] >= NO_PIVOT {
        put(matrix, line, column, undefined_scalar());
        if line == 0u && column == 0u { refuse(matrix); }
        return;
    }
{% if ring == "exact" %}
    put(matrix, leader - 1u, column, value);
{% else %}
    let unscaled = rescaled_by(value, normalizing(pivot_state[state + p.state.line_magnitudes + column]) + normalizing(pivot_state[state + p.state.cross_magnitudes + leader - 1u]));
    put(matrix, leader - 1u, column, unscaled);
    // A value that was not finite before is for the probe to refuse.
    report_overflow(select(non_finite_bits(larger_part(unscaled)), 0u, non_finite_bits(larger_part(value)) >= NON_FINITE));
{% endif %}
{% elif form == "basis" %}
    if leader != 0u { put(matrix, row, pivot_state[state + p.state.ranks + line], entry); }
{% elif form == "echelon" %}
    if step != 0u {
        put(matrix, pivot_state[state + p.state.ranks + column], line, select(value, select(ZERO, ONE, line == column), leader != 0u));
    }
{% else %}
    if leader == 0u {
        let vector = line - pivot_state[state + p.state.ranks + line];
        if step != 0u { put(matrix, column, vector, neg(value)); }
        if row == 0u { put(matrix, line, vector, ONE); }
    }
{% endif %}
}
