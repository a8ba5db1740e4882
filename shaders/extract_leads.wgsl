// Gathers a slab's pivot rows, with zeros for its columns that have none. Applying the slab's transform
// to other lines is then one accumulating product. A thread owns one entry, and its neighbours the same
// row in other lines.
{% include "common/prelude.wgsl" %}
{% include "common/elimination_scalar.wgsl" %}
{% include "common/pivot_state.wgsl" %}

struct Params {
    step: Step,
    state: PivotLayout,
    batch: u32, count: u32, first: u32, steps: u32,
    lines: u32, lines_batch: u32, leads: u32, leads_batch: u32, leads_step: u32,
}

const THREADS = 256u;
const RUN = 8u;

@group(0) @binding(2) var<storage, {{ read }}> pivot_state: array<u32>;
@group(0) @binding(3) var<storage, {{ read }}> lines: array<Scalar>;
@group(0) @binding(4) var<storage, read_write> leads: array<Scalar>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    let runs = ceil_div(p.count, RUN);
    let step = index / RUN % p.steps;
    let line = index / RUN / p.steps % runs * RUN + index % RUN;
    let matrix = index / RUN / p.steps / runs;
    if matrix >= p.batch || line >= p.count { return; }
    let leader = pivot_state[state_of(matrix) + PIVOT_ROWS + p.first + step];
    var lead = Scalar();
    if leader != 0u { lead = lines[p.lines + matrix * p.lines_batch + line * pitch() + leader - 1u]; }
    leads[p.leads + matrix * p.leads_batch + step * p.leads_step + line] = lead;
}
