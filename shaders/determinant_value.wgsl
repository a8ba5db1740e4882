// A determinant, or with `logarithm` its sign and ln|det|, from its mantissa and its exponent. A thread owns a matrix.
{% include "common/prelude.wgsl" %}
{% include "common/determinant.wgsl" %}

struct Params {
    step: Step,
    batch: u32, parts: u32, out: u32, logarithm: u32, out_of_range: u32,
}

const THREADS = 64u;

@group(0) @binding(2) var<storage, {{ read }}> parts: array<Elem>;
@group(0) @binding(3) var<storage, read_write> out: array<Elem>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let matrix = group * THREADS + thread;
    if matrix >= p.batch { return; }
    store_determinant(matrix, parts[p.parts + 2u * matrix], i32(parts[p.parts + 2u * matrix + 1u]));
}
