// The parity of the permutation in the pivot rows, from its inversions. A thread owns one column and
// counts the earlier ones whose pivot row lies below its own.
{% include "common/prelude.wgsl" %}
{% include "common/pivot_state.wgsl" %}

struct Params {
    step: Step,
    state: PivotLayout,
    batch: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, read_write> pivot_state: array<atomic<u32>>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    let column = index % p.state.cols;
    let matrix = index / p.state.cols;
    if matrix >= p.batch { return; }
    let leaders = state_of(matrix) + PIVOT_ROWS;
    let own = atomicLoad(&pivot_state[leaders + column]);
    var inversions = 0u;
    for (var earlier = 0u; earlier < column; earlier += 8u) {
{% for ahead in range(8) %}
        inversions += u32(atomicLoad(&pivot_state[leaders + min(earlier + {{ ahead }}u, column)]) > own);
{% endfor %}
    }
    atomicXor(&pivot_state[state_of(matrix) + PARITY], inversions & 1u);
}
