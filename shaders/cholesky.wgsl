// The Cholesky factor L of small matrices, from their lower triangles, column by column. A thread owns a row. It works out the
// pivot for itself, from entries that it reads anyway, so a column takes one barrier. A matrix with a pivot that is not above
// zero is refused. A pivot that is what cancellation left of its entry raises the `estimate` of the relative error.
{% include "common/prelude.wgsl" %}
{% include "common/team.wgsl" %}
{% include "common/verdict.wgsl" %}
{% from "common/team_loops.wgsl" import each_entry, each_step, own_items, team_barrier %}

struct Params {
    step: Step,
    teams: vec4<u32>, a: vec4<u32>, out: vec4<u32>,
    order: u32, estimate: u32, verdict: u32, refused: u32, first_bit: u32,
}

@group(0) @binding(2) var<storage, {{ read }}> a: array<Scalar>;
@group(0) @binding(3) var<storage, read_write> out: array<Scalar>;

// The lower triangle is packed by rows. The diagonal of L follows it, since that of A must stay.
fn start_of(row: u32) -> u32 { return row * (row + 1u) / 2u; }

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let me = place_of(group, thread);
    let order = p.order;
{% call each_entry("order", "order", padded=true) %}
        if col <= row { held[base + start_of(row) + col] = a[address(p.a, matrix, row, col)]; }
{% endcall %}
    workgroupBarrier();

{% call each_step("order") %}
        let pivot_row = me.base + start_of(k);
{% call own_items("row", "k", "order") %}
            let own_row = me.base + start_of(row);
            var entry = held[own_row + k];
            var pivot = real_part(held[pivot_row + k]);
            for (var col = 0u; col < k; col++) {
                let factor = held[pivot_row + col];
                entry -= times(held[own_row + col], conj(factor));
                pivot -= squared_size(factor);
            }
            // An overflow in a row makes its own pivot fail this too.
            let is_positive = head(pivot) - (1u << MANTISSA_BITS) < INFINITE - (1u << MANTISSA_BITS);
            let diagonal = root(select(ONE, pivot, is_positive));
            if row > k {
                held[own_row + k] = entry * recip(diagonal);
            } else {
                held[me.base + start_of(order) + k] = of_real(diagonal);
                if !is_positive & me.is_real { refuse_as(NOT_POSITIVE_DEFINITE, me.matrix); }
                let noise = 2.0 * ROUNDOFF * real_part(held[pivot_row + k]);
                if is_positive & (noise > 0.001 * pivot) & (p.estimate != 0u) { atomicMax(&status[p.estimate], log_magnitude(noise / pivot)); }
            }
{% endcall %}
{{ team_barrier(alone) }}
{% endcall %}

    workgroupBarrier();
{% call each_entry("order", "order") %}
        let at = select(start_of(order) + row, start_of(row) + col, col < row);
        out[address(p.out, matrix, row, col)] = select(held[base + at], Scalar(), col > row);
{% endcall %}
}
