// picked[i, k, j] = whole[i, indices[k], j], or if it `puts`, the other way round. A negative index counts from the
// end. A thread owns one picked entry. The whole array may span several bindings, so a step moves only the entries
// that lie in its own window of it.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    // Each is an offset and then a stride for each axis.
    whole: vec4<u32>,
    picked: vec4<u32>,
    outer: u32, count: u32, inner: u32, indices: u32,
    // The whole axis, and the part of it that this step sees.
    length: u32, window_start: u32, window_length: u32,
    // The status word for an index that is out of range.
    out_of_range: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> indices: array<u32>;
@group(0) @binding(3) var<storage, {{ read }}> source: array<Elem>;
@group(0) @binding(4) var<storage, read_write> out: array<Elem>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let item = group * THREADS + thread;
    if item >= p.outer * p.count * p.inner { return; }
    let at = vec4(1u, item / p.inner / p.count, item / p.inner % p.count, item % p.inner);
    let written = indices[p.indices + at.z];
    let index = select(written, written + p.length, written >= 0x80000000u);
    if index >= p.length { atomicStore(&status[p.out_of_range], 1u); }
    // An index that is out of range means the last entry, so that nothing undefined goes on to later steps.
    let within = min(index, p.length - 1u) - p.window_start;
    if within < p.window_length {
        let in_whole = dot(vec4(at.xy, within, at.w), p.whole);
        let in_picked = dot(at, p.picked);
        {{ "out[in_whole] = source[in_picked];" if puts else "out[in_picked] = source[in_whole];" }}
    }
}
