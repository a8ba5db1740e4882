// Fills an array with numbers in [-1, 1) that follow no pattern, and are the same in every run. A thread owns one.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    first: u32, count: u32, out: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, read_write> out: array<Elem>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    if index >= p.count { return; }
    let spread = (p.first + index + 1u) * 2654435769u;
    out[p.out + index] = Elem(i32((spread ^ (spread >> 15u)) * 2246822519u) >> 8u) / 8388608.0;
}
