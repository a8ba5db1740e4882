// The order that brings the pivot rows of an eliminated block of columns to the top, and keeps the other rows as they
// are: order[position] = row. The parity of that permutation is added to a word. A thread owns one row. If a column
// has no pivot, some positions stay as they were.
{% include "common/prelude.wgsl" %}
{% include "common/pivot_state.wgsl" %}

struct Params {
    step: Step,
    state: PivotLayout,
    batch: u32, order: u32, parity: u32, parity_batch: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> pivot_state: array<u32>;
@group(0) @binding(3) var<storage, read_write> order: array<u32>;
@group(0) @binding(4) var<storage, read_write> parity: array<atomic<u32>>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    let row = index % p.state.rows;
    let matrix = index / p.state.rows;
    if matrix >= p.batch { return; }
    let state = state_of(matrix);
    let step = pivot_state[state + p.state.row_steps + row];
    let earlier_steps = select(step - 1u, p.state.cols, step == 0u);
    // The rows above this one that no earlier step took.
    var left_above = row;
    for (var column = 0u; column < earlier_steps; column++) {
        left_above -= u32(pivot_state[state + PIVOT_ROWS + column] - 1u < row);
    }
    let position = select(earlier_steps, earlier_steps + left_above, step == 0u);
    if position < p.state.rows { order[p.order + matrix * p.state.rows + position] = row; }
    if step != 0u { atomicXor(&parity[p.parity + matrix * p.parity_batch], left_above & 1u); }
}
