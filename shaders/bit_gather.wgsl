// out[matrix, i] = source[matrix, order[matrix, i] - 1] for rows of bits, where 0 in `order` stands for a row of zeros. The
// `source_rows` rows from `first` on are bound. A thread owns one vec4.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    // Each is an offset and then the strides between matrices and between rows, in words.
    order: vec4<u32>, source: vec4<u32>, out: vec4<u32>,
    batch: u32, rows: u32, vectors: u32, first: u32, source_rows: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> order: array<u32>;
@group(0) @binding(3) var<storage, {{ read }}> source: array<Elem4>;
@group(0) @binding(4) var<storage, read_write> out: array<Elem4>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    let row = vec3(1u, index / p.vectors / p.rows, index / p.vectors % p.rows);
    if row.y >= p.batch { return; }
    let wanted = order[dot(row, p.order.xyz)];
    let at = dot(row, p.out.xyz) / 4u + index % p.vectors;
    if wanted == 0u {
        out[at] = Elem4();
    } else if wanted - 1u - p.first < p.source_rows {
        out[at] = source[dot(vec3(row.xy, wanted - 1u - p.first), p.source.xyz) / 4u + index % p.vectors];
    }
}
