// Fills a vector with indices in equal steps. A thread owns one.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    count: u32, out: u32,
    // Indices with a sign, as words.
    first: u32, increment: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, read_write> out: array<u32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    if index < p.count { out[p.out + index] = p.first + index * p.increment; }
}
