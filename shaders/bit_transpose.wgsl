// Transposes matrices of bits into zeros. Some whole rows are bound of the source and of the result. A thread owns a block
// of 32×32 bits, in which it exchanges the off-diagonal quarters of ever smaller squares.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    // Each is an offset and then the strides between matrices and between rows.
    source: vec4<u32>, out: vec4<u32>,
    // Rows and columns are those of the source.
    batch: u32, first_row: u32, rows: u32, first_col: u32, cols: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> source: array<u32>;
@group(0) @binding(3) var<storage, read_write> out: array<u32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    let across = ceil_div(p.first_col % 32u + p.cols, 32u);
    let down = ceil_div(p.first_row % 32u + p.rows, 32u);
    let matrix = index / across / down;
    if matrix >= p.batch { return; }
    let block = vec2(p.first_row / 32u + index / across % down, p.first_col / 32u + index % across);
    // Before the first row or column that is bound, these wrap and count as outside.
    let row = 32u * block.x - p.first_row;
    let col = 32u * block.y - p.first_col;
    let from_at = p.source.x + matrix * p.source.y + block.y;
{% for k in range(32) %}
    var w{{ k }} = select(0u, source[from_at + min(row + {{ k }}u, p.rows - 1u) * p.source.z], row + {{ k }}u < p.rows);
{% endfor %}
    var change: u32;
{% for size, mask in [(16, "0x0000ffffu"), (8, "0x00ff00ffu"), (4, "0x0f0f0f0fu"), (2, "0x33333333u"), (1, "0x55555555u")] %}
{% for k in range(32) if k // size % 2 == 0 %}
    change = ((w{{ k }} >> {{ size }}u) ^ w{{ k + size }}) & {{ mask }}; w{{ k + size }} ^= change; w{{ k }} ^= change << {{ size }}u;
{% endfor %}
{% endfor %}
    let to_at = p.out.x + matrix * p.out.y + block.x;
{% for k in range(32) %}
    if col + {{ k }}u < p.cols { out[to_at + (col + {{ k }}u) * p.out.z] |= w{{ k }}; }
{% endfor %}
}
