// out[matrix, line, i] = lines[matrix, line, order[matrix, i]]. Lines are contiguous, and a thread owns one entry.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    // Each is an offset and then the strides between matrices and between lines.
    order: vec4<u32>, lines: vec4<u32>, out: vec4<u32>,
    batch: u32, count: u32, length: u32, source_length: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> order: array<u32>;
@group(0) @binding(3) var<storage, {{ read }}> lines: array<Elem>;
@group(0) @binding(4) var<storage, read_write> out: array<Elem>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    let entry = index % p.length;
    let line = vec3(1u, index / p.length / p.count, index / p.length % p.count);
    if line.y >= p.batch { return; }
    let source = min(order[dot(line, p.order.xyz) + entry], p.source_length - 1u);
    out[dot(line, p.out.xyz) + entry] = lines[dot(line, p.lines.xyz) + source];
}
