// What the two panel kernels share. A workgroup owns the `steps` lines from `first` on of one matrix,
// and replaces them by the columns of T - I, where T is the transform that eliminates them.
{% include "common/pivot_state.wgsl" %}

struct Params {
    step: Step,
    state: PivotLayout,
    first: u32, steps: u32, lines: u32, lines_batch: u32, pivots: u32, step_log: u32,
}

const WIDTH = {{ width }}u;
const LANES = {{ lanes }}u;
// A key holds an entry's score above its row, so that one maximum finds a pivot and its place.
const ROW_MASK = {{ 2 ** row_bits - 1 }}u;

@group(0) @binding(2) var<storage, read_write> lines: array<{{ "Elem4" if per == 4 else "Elem" }}>;
@group(0) @binding(3) var<storage, read_write> pivots: array<Elem>;
@group(0) @binding(4) var<storage, read_write> pivot_state: array<atomic<u32>>;
{% if replayed %}
@group(0) @binding(5) var<storage, read_write> step_log: array<Elem4>;
{% endif %}

// The highest key of each step, and a spare one.
var<workgroup> pivot_keys: array<atomic<u32>, WIDTH + 1u>;
var<workgroup> pivot_row: array<Elem4, WIDTH / 4u>;
var<workgroup> pivot_reciprocals: array<Elem, 1>;

// Enters a step in the pivot state: whether it found a pivot, in which row, and the rank after it.
fn record_step(matrix: u32, step: u32, found: bool, row: u32, pivot: Elem, rank: u32) {
    let state = state_of(matrix);
    let column = p.first + step;
    if found {
        pivots[p.pivots + matrix * p.state.cols + column] = pivot;
        atomicStore(&pivot_state[state + PIVOT_ROWS + column], row + 1u);
        atomicStore(&pivot_state[state + p.state.row_steps + row], column + 1u);
{% if ring != "exact" %}
        atomicMax(&pivot_state[state + STRONGEST], log_magnitude(pivot));
{% endif %}
    }
    atomicStore(&pivot_state[state + p.state.ranks + column + 1u], rank);
    atomicMax(&pivot_state[state + WEAKEST], select(NO_PIVOT, weakness(pivot, column), found));
}
