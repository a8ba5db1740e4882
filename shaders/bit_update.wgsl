// Applies the reducers of a panel to its slab. A workgroup owns some rows of one matrix, and a thread one row.
{% include "common/prelude.wgsl" %}
{% include "common/bit_panel.wgsl" %}

@group(0) @binding(2) var<storage, {{ read }}> reducers: array<Elem4>;
@group(0) @binding(3) var<storage, {{ read }}> state: array<u32>;
@group(0) @binding(4) var<storage, read_write> slab: array<Elem4>;

var<workgroup> staged: array<Elem4, 8u * MOST_WIDTH>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let vectors = p.width / 4u;
    let matrix = group / ceil_div(p.rows, THREADS);
    let row = group % ceil_div(p.rows, THREADS) * THREADS + thread;
    if thread < 32u * vectors { staged[thread] = reducers[p.reducers / 4u + matrix * 32u * vectors + thread]; }
    workgroupBarrier();
    if row >= p.rows { return; }

    let mask = state[p.state + matrix * p.size + MASK];
    let start = p.slab / 4u + (matrix * p.rows + row) * vectors;
    let ones = slab[start + p.word / 4u][p.word % 4u] & mask;
    if ones == 0u { return; }
    // The reducers of its ones add up to a pivot row itself, and it must be left as its own.
    let column = state[p.state + matrix * p.size + p.row_pivots + row] - 1u - p.first;
    let chosen = ones ^ select(0u, 1u << (column % 32u), column < 32u);
    for (var vector = 0u; vector < vectors; vector++) {
        let is_panel = Elem4(0u, 1u, 2u, 3u) + 4u * vector == Elem4(p.word);
        var sum = slab[start + vector] & ~select(Elem4(), Elem4(mask), is_panel);
{% for bit in range(32) %}
        sum ^= staged[{{ bit }}u * vectors + vector] & Elem4(0u - ((chosen >> {{ bit }}u) & 1u));
{% endfor %}
        slab[start + vector] = sum;
    }
}
