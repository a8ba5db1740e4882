// Carries out the exchanges of rows that LU has chosen. A thread follows one row through all of them, and copies a run of its
// columns to where it ends. With `positions`, it stores only where that is.
{% include "common/prelude.wgsl" %}
{% include "common/scalar.wgsl" %}

struct Params {
    step: Step,
    // Each is an offset, and then the strides between matrices, columns and rows.
    swaps: vec4<u32>, source: vec4<u32>, out: vec4<u32>,
    // The swaps count rows from `first` rows before the source.
    batch: u32, rows: u32, cols: u32, count: u32, first: u32,
}

const THREADS = 256u;
const RUN = {{ run }}u;

@group(0) @binding(2) var<storage, {{ read }}> swaps: array<u32>;
{% if positions %}
@group(0) @binding(3) var<storage, read_write> out: array<u32>;
{% else %}
@group(0) @binding(3) var<storage, {{ read }}> source: array<Scalar>;
@group(0) @binding(4) var<storage, read_write> out: array<Scalar>;
{% endif %}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let item = group * THREADS + thread;
    let runs = ceil_div(p.cols, RUN);
    let row = item % p.rows;
    let matrix = item / p.rows / runs;
    if matrix >= p.batch { return; }
    var position = row;
    for (var k = 0u; k < p.count; k++) {
        let lead = min(swaps[dot(p.swaps, vec4(1u, matrix, 0u, k))] - p.first, p.rows - 1u);
        position = select(select(position, k, position == lead), lead, position == k);
    }
{% if positions %}
    out[dot(p.out, vec4(1u, matrix, 0u, row))] = position;
{% else %}
    let start = item / p.rows % runs * RUN;
    for (var col = start; col < min(start + RUN, p.cols); col++) {
        out[dot(p.out, vec4(1u, matrix, col, position))] = source[dot(p.source, vec4(1u, matrix, col, row))];
    }
{% endif %}
}
