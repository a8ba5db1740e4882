// Puts in doubt each matrix whose error, a log magnitude, is above a bound, and refuses it above a second one.
// A thread owns a matrix.
{% include "common/prelude.wgsl" %}
{% include "common/verdict.wgsl" %}

struct Params {
    step: Step,
    batch: u32, errors: u32, bound: u32, refusal: u32, verdict: u32, refused: u32, first_bit: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> errors: array<u32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let matrix = group * THREADS + thread;
    if matrix >= p.batch { return; }
    let error = errors[p.errors + matrix];
    if error > p.refusal { refuse(matrix); } else if error > p.bound { doubt(matrix); }
}
