// The reflections of a panel that is too tall for the registers of `householder.wgsl`, with the same results. A workgroup works on it
// where the vectors are to be stored, and a thread owns the same entries throughout.
{% include "common/prelude.wgsl" %}
{% include "common/team.wgsl" %}
{% include "common/reflection.wgsl" %}
{% from "common/team_loops.wgsl" import each_entry, each_step, own_cols, own_rows, team_barrier %}

struct Params {
    step: Step,
    teams: vec4<u32>, a: vec4<u32>, r: vec4<u32>, q: vec4<u32>, scalars: vec4<u32>,
    rows: u32, cols: u32, width: u32,
}

@group(0) @binding(2) var<storage, {{ read }}> a: array<Scalar>;
@group(0) @binding(3) var<storage, read_write> r: array<Scalar>;
@group(0) @binding(4) var<storage, read_write> q: array<Scalar>;
@group(0) @binding(5) var<storage, read_write> scalars: array<Scalar>;

// `held` has vectors with an entry for each column, and then one of partial sums for each row of threads.
const SCALES = 0u;
const TAUS = 1u;
const FACTORS = 2u;
const PIVOT_ROW = 3u;
const PARTIALS = 4u;

fn vector(base: u32, name: u32, col: u32) -> u32 { return base + name * p.cols + col; }

{% macro entry(row, col) %}q[address(p.q, me.matrix, {{ row }}, {{ col }})]{% endmacro %}

fn whole_product(base: u32, col: u32) -> Scalar {
    var sum = Scalar();
    for (var part = 0u; part < p.teams.x; part++) { sum += held[vector(base, PARTIALS + part, col)]; }
    return sum;
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let me = place_of(group, thread);
    let steps = min(p.rows, p.cols);
{% call each_entry("p.rows", "p.cols", in_storage=true, padded=true) %}
        {{ entry("row", "col") }} = a[address(p.a, matrix, row, col)];
{% endcall %}
{{ team_barrier(false, in_storage=true) }}

{% call own_cols("col", "0u", "p.cols") %}
        var top = 0u;
{% call own_rows("row", "0u", "p.rows") %}
            top = max(top, top_score({{ entry("row", "col") }}));
{% endcall %}
        report_overflow(top << 1u);
        held[vector(me.base, PARTIALS + me.down, col)] = of_real(power_of_two(exponent_of_score(top)));
{% endcall %}
{{ team_barrier(false) }}
{% call own_cols("col", "0u", "p.cols") %}
        var top = 0u;
        for (var part = 0u; part < p.teams.x; part++) { top = max(top, top_score(held[vector(me.base, PARTIALS + part, col)])); }
        if me.down == 0u { held[vector(me.base, SCALES, col)] = of_real(power_of_two(exponent_of_score(top))); }
{% call own_rows("row", "0u", "p.rows") %}
            {{ entry("row", "col") }} *= power_of_two(-exponent_of_score(top));
{% endcall %}
{% endcall %}
{{ team_barrier(false, in_storage=true) }}

{% call each_step("steps") %}
        let owns_pivot_row = k % p.teams.x == me.down;
{% call own_cols("col", "k", "p.cols") %}
            var sum = Scalar();
{% call own_rows("row", "k + 1u", "p.rows") %}
                sum += times(conj({{ entry("row", "k") }}), {{ entry("row", "col") }});
{% endcall %}
            held[vector(me.base, PARTIALS + me.down, col)] = sum;
{% endcall %}
{% call own_cols("col", "k", "select(0u, p.cols, owns_pivot_row)") %}
            held[vector(me.base, PIVOT_ROW, col)] = {{ entry("k", "col") }};
{% endcall %}
{{ team_barrier(false, in_storage=true) }}
        let made = reflection(held[vector(me.base, PIVOT_ROW, k)], real_part(whole_product(me.base, k)));
{% call own_cols("col", "k + 1u", "p.cols") %}
            let leading = held[vector(me.base, PIVOT_ROW, col)];
            let change = times(conj(made.tau), leading + times(conj(made.factor), whole_product(me.base, col)));
            if owns_pivot_row { {{ entry("k", "col") }} = leading - change; }
            let multiple = times(made.factor, change);
{% call own_rows("row", "k + 1u", "p.rows") %}
                {{ entry("row", "col") }} -= times({{ entry("row", "k") }}, multiple);
{% endcall %}
{% endcall %}
        if me.lane == 0u {
            {{ entry("k", "k") }} = of_real(made.beta);
            held[vector(me.base, TAUS, k)] = made.tau;
            held[vector(me.base, FACTORS, k)] = made.factor;
        }
{{ team_barrier(false, in_storage=true) }}
{% endcall %}

    workgroupBarrier();
{% call each_entry("steps", "p.cols", in_storage=true) %}
        let value = select({{ entry("row", "col") }} * real_part(held[vector(base, SCALES, col)]), Scalar(), row > col);
        r[address(p.r, matrix, row, col)] = value;
        report_entry(value);
{% endcall %}
{{ team_barrier(false, in_storage=true) }}

{% call each_entry("p.rows", "steps", in_storage=true) %}
        let tau = held[vector(base, TAUS, col)];
        let below = times({{ entry("row", "col") }}, held[vector(base, FACTORS, col)]);
        q[address(p.q, matrix, row, col)] = select(of_real(select(ZERO, ONE, (row == col) & !is_negligible(tau))), below, row > col);
        if row == col { scalars[address(p.scalars, matrix, col, 0u)] = select(reciprocal_of(tau), of_real(ONE), is_negligible(tau)); }
{% endcall %}
}
