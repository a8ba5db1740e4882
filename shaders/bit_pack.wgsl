// Packs residues mod 2 into rows of bits, or with `unpacks` does the reverse. The columns from `first` on are bound of the
// entries, and whole rows of the words. A thread owns one word and adds its bits to those that are there, or owns one entry.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    // Each is an offset and then the strides between matrices, rows and columns.
    entries: vec4<u32>, words: vec4<u32>,
    batch: u32, rows: u32, first: u32, count: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> source: array<u32>;
@group(0) @binding(3) var<storage, read_write> out: array<u32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    let across = {{ "p.count" if unpacks else "ceil_div(p.first % 32u + p.count, 32u)" }};
    let row = vec3(1u, index / across / p.rows, index / across % p.rows);
    if row.y >= p.batch { return; }
    let entries = dot(row, p.entries.xyz);
    let words = dot(row, p.words.xyz);
{% if unpacks %}
    let col = p.first + index % across;
    out[entries + index % across * p.entries.w] = (source[words + col / 32u] >> (col % 32u)) & 1u;
{% else %}
    let word = p.first / 32u + index % across;
    var bits = 0u;
    for (var bit = 0u; bit < 32u; bit++) {
        let col = 32u * word + bit - p.first;
        if col < p.count { bits |= (source[entries + col * p.entries.w] & 1u) << bit; }
    }
    out[words + word] |= bits;
{% endif %}
}
