// Puts the rows that have not been a pivot before those that have, and keeps the order of each kind: order[position] = row, and
// positions[row] = position. A workgroup owns a matrix, and a thread a run of its rows.
{% include "common/prelude.wgsl" %}
{% include "common/pivot_state.wgsl" %}

struct Params {
    step: Step,
    state: PivotLayout,
    // Each matrix has `order` and then `positions`, a pitch long each.
    out: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> pivot_state: array<u32>;
@group(0) @binding(3) var<storage, read_write> out: array<u32>;

var<workgroup> counts: array<u32, THREADS>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let steps = state_of(group) + p.state.row_steps;
    let run = ceil_div(p.state.rows, THREADS);
    let own = min(vec2(thread, thread + 1u) * run, vec2(p.state.rows));
    var open = 0u;
    for (var row = own.x; row < own.y; row++) { open += u32(pivot_state[steps + row] == 0u); }
    counts[thread] = open;
    workgroupBarrier();

    var before = 0u;
    var all_open = 0u;
    for (var other = 0u; other < THREADS; other++) {
        before += select(0u, counts[other], other < thread);
        all_open += counts[other];
    }
    let order = p.out + 2u * group * pitch();
    for (var row = own.x; row < own.y; row++) {
        let is_open = pivot_state[steps + row] == 0u;
        let position = select(all_open + row - before, before, is_open);
        out[order + position] = row;
        out[order + pitch() + row] = position;
        before += u32(is_open);
    }
}
