// Joins two arrays along a short last axis. A copy of each would write every sector of memory in part, and so have to read it too.
// A thread owns four entries of the result, a workgroup's width apart.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    // Of the result; the others are strides.
    extent: vec4<u32>, first: vec4<u32>, second: vec4<u32>, result: vec4<u32>,
    first_offset: u32, second_offset: u32, result_offset: u32,
    // The entries of the first array along the last axis.
    split: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> first: array<Elem>;
@group(0) @binding(3) var<storage, {{ read }}> second: array<Elem>;
@group(0) @binding(4) var<storage, read_write> result: array<Elem>;

fn position(index: u32) -> vec4<u32> {
    let run = index / p.extent.w;
    let last = index - run * p.extent.w;
    if p.extent.x * p.extent.y == 1u { return vec4(0u, 0u, run, last); }
    return vec4(run / p.extent.z / p.extent.y, run / p.extent.z % p.extent.y, run % p.extent.z, last);
}

fn entry(at: vec4<u32>) -> Elem {
    // Both are read, so that all loads are in flight together.
    let left = first[p.first_offset + dot(vec4(at.xyz, min(at.w, p.split - 1u)), p.first)];
    let right = second[p.second_offset + dot(vec4(at.xyz, max(at.w, p.split) - p.split), p.second)];
    return select(right, left, at.w < p.split);
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let count = p.extent.x * p.extent.y * p.extent.z * p.extent.w;
    let wanted = 4u * THREADS * group + thread + vec4(0u, 1u, 2u, 3u) * THREADS;
{% for q in "xyzw" %}
    let at_{{ q }} = position(min(wanted.{{ q }}, count - 1u));
{% endfor %}
    let entries = Elem4({% for q in "xyzw" %}entry(at_{{ q }}), {% endfor %});
{% for q in "xyzw" %}
    if wanted.{{ q }} < count { result[p.result_offset + dot(at_{{ q }}, p.result)] = entries[{{ loop.index0 }}]; }
{% endfor %}
    report_overflow(non_finite_bits4(entries));
}
