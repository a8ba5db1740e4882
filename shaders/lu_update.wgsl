// The second half of a step of elimination in extended numbers: adds multiples of the pivot's row to the others.
// Going forward, the entries among which the next pivot is sought then propose themselves; at the start that is all.
// Along a row they are compared as if the columns were equilibrated. A thread owns one entry of the table.
{% include "common/prelude.wgsl" %}
{% include "common/lu.wgsl" %}

@group(0) @binding(3) var<storage, {{ read }}> column_magnitudes: array<u32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let position = group * THREADS + thread;
    let col = position % p.width;
    let row = position / p.width % p.order;
    let matrix = position / p.width / p.order;
    if matrix >= p.batch { return; }
    if !proceeds(matrix) { return; }
    if p.phase == BACKWARD {
        if col < p.order || row_step(matrix, row) > p.k { return; }
    } else if row_step(matrix, row) != 0u || (col < p.order && col_step(matrix, min(col, p.order - 1u)) != 0u) {
        return;
    }

    var value = unpacked(table[cell(matrix, row, col)]);
    if p.phase != START {
        let multiplier = unpacked(table[cell(matrix, row, p.width)]);
        let lead = unpacked(table[cell(matrix, pivot_place(matrix).x, col)]);
        if min(multiplier.exponent, lead.exponent) != ZERO_EXPONENT {
            value = renormalized(accumulated(value, multiplier, lead));
            table[cell(matrix, row, col)] = packed(value);
        }
    }

    let next = select(p.k + 1u, 0u, p.phase == START);
    let along_row = p.along_row != 0u;
    if p.phase != BACKWARD && col < p.order && select(col, row, along_row) == next && log_magnitude(value.high) != 0u {
        let exponent = value.exponent + select(0, normalizing(column_magnitudes[p.a + matrix * p.order + col]), along_row);
        let magnitude = clamp(i32(log_magnitude(value.high) >> 9u) + 128 * exponent, 1, (1i << 20u) - 1);
        atomicMax(&words[word_at(matrix, next)], (u32(magnitude) << 12u) | (INDEX_MASK - select(row, col, along_row)));
    }
}
