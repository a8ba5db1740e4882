// Enters in a matrix's pivot state the steps of a block of its columns, which were taken on its open rows alone. `order` has the
// row of the matrix for each of the block's. A thread owns one column.
{% include "common/prelude.wgsl" %}
{% include "common/elimination_scalar.wgsl" %}
{% include "common/pivot_state.wgsl" %}
{% include "common/panel.wgsl" %}

struct Params {
    step: Step,
    state: PivotLayout,
    block: PivotLayout,
    batch: u32, first: u32, pivots: u32, block_pivots: u32, order: u32, order_batch: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> order: array<u32>;
@group(0) @binding(5) var<storage, read_write> block_pivots: array<Scalar>;
@group(0) @binding(6) var<storage, read_write> block_state: array<u32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    let matrix = index / p.block.cols;
    let step = index % p.block.cols;
    if matrix >= p.batch { return; }
    let block = p.block.at + matrix * p.block.size;
    let leader = block_state[block + PIVOT_ROWS + step];
    let row = order[p.order + matrix * p.order_batch + max(leader, 1u) - 1u];
    let rank = atomicLoad(&pivot_state[state_of(matrix) + p.state.ranks + p.first]) + block_state[block + p.block.ranks + step + 1u];
    record_step(matrix, step, leader != 0u, row, block_pivots[p.block_pivots + index], rank);
}
