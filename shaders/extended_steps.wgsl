// The plain loop x <- M·x in extended numbers, from the state in `before`, with each new state stored in `after`.
// A workgroup owns one column of one matrix's states, and a thread one of its rows.
{% include "common/prelude.wgsl" %}
{% include "common/extended.wgsl" %}

struct Params {
    step: Step,
    // The operands' strides along the batch, the columns, the steps and the rows.
    m_strides: vec4<u32>, state_strides: vec4<u32>,
    m: u32, m_col: u32, before: u32, after: u32,
    cols: u32, steps: u32, order: u32,
}

const THREADS = {{ threads }}u;

@group(0) @binding(2) var<storage, {{ read }}> m: array<Elem4>;
@group(0) @binding(3) var<storage, {{ read }}> before: array<Elem4>;
@group(0) @binding(4) var<storage, read_write> after: array<Elem4>;

var<workgroup> state: array<Elem4, THREADS>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let steps = p.steps;
    let order = p.order;
    let at = vec4(group / p.cols, group % p.cols, 0u, min(thread, order - 1u));
    let row = p.m + dot(at, p.m_strides);
    let entry = dot(at, p.state_strides);

    var value = before[(p.before + entry) / 4u];
    for (var step = 0u; step < steps; step++) {
        state[thread] = value;
        workgroupBarrier();
        var sum = extended_zero();
        for (var col = 0u; col < order; col++) {
            sum = accumulated(sum, unpacked(m[(row + col * p.m_col) / 4u]), unpacked(state[col]));
        }
        value = packed(renormalized(sum));
        if thread < order { after[(p.after + entry + step * p.state_strides.z) / 4u] = value; }
        workgroupBarrier();
    }
}
