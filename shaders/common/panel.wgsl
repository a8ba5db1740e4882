// What the two panel kernels share. They replace the `steps` lines from `first` on of each matrix
// by the columns of T - I, where T is the transform that eliminates them.

// A key holds an entry's score above its row, so that one maximum finds a pivot and its place.
const ROW_MASK = {{ 2 ** row_bits - 1 }}u;

@group(0) @binding(3) var<storage, read_write> pivots: array<Scalar>;
@group(0) @binding(4) var<storage, read_write> pivot_state: array<atomic<u32>>;

// Enters a step in the pivot state: whether it found a pivot, in which row, and the rank after it.
fn record_step(matrix: u32, step: u32, found: bool, row: u32, pivot: Scalar, rank: u32) {
    let state = state_of(matrix);
    let column = p.first + step;
    if found {
        pivots[p.pivots + matrix * p.state.cols + column] = pivot;
        atomicStore(&pivot_state[state + PIVOT_ROWS + column], row + 1u);
        atomicStore(&pivot_state[state + p.state.row_steps + row], column + 1u);
{% if ring != "exact" %}
        atomicMax(&pivot_state[state + STRONGEST], log_magnitude(larger_part(pivot)));
{% endif %}
    }
    atomicStore(&pivot_state[state + p.state.ranks + column + 1u], rank);
    atomicMax(&pivot_state[state + WEAKEST], select(NO_PIVOT, weakness(larger_part(pivot), column), found));
}
