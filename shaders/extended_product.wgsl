// C = A·B or C += A·B for a batch of strided matrices of extended numbers. A term takes some forty operations, which
// hide its loads, so there are no tiles: a thread owns one entry of C.
{% include "common/prelude.wgsl" %}
{% include "common/extended.wgsl" %}

struct Params {
    step: Step,
    // The batch, rows, columns and depth, and the operands' strides along those.
    extent: vec4<u32>, a_strides: vec4<u32>, b_strides: vec4<u32>, c_strides: vec4<u32>,
    a: u32, b: u32, c: u32, accumulates: u32,
}

const THREADS = 64u;

@group(0) @binding(2) var<storage, {{ read }}> a: array<Elem4>;
@group(0) @binding(3) var<storage, {{ read }}> b: array<Elem4>;
@group(0) @binding(4) var<storage, read_write> c: array<Elem4>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    let line = index / p.extent.z;
    var at = vec4(line / p.extent.y, line % p.extent.y, index % p.extent.z, 0u);
    if at.x >= p.extent.x { return; }

    let entry = (p.c + dot(at, p.c_strides)) / 4u;
    var sum = extended_zero();
    if p.accumulates != 0u { sum = unpacked(c[entry]); }
    for (; at.w < p.extent.w; at.w++) {
        sum = accumulated(sum, unpacked(a[(p.a + dot(at, p.a_strides)) / 4u]), unpacked(b[(p.b + dot(at, p.b_strides)) / 4u]));
    }
    c[entry] = packed(renormalized(sum));
}
