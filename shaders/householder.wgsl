// QR by Householder reflections H = I − τ v vᴴ, with LAPACK's signs, of small matrices or of a panel. A thread owns the same entries
// throughout. Each column is first scaled by a power of two, so that no square overflows, and one that underflows counts for nothing.
//
// Beside R it stores one `factor`: "none"; "q", which is `width` columns of Q; or "reflectors", which is the vectors v and, in
// `scalars`, each 1/τ. A reflection that is the identity has v = 0 and 1/τ = 1.
{% include "common/prelude.wgsl" %}
{% include "common/team.wgsl" %}
{% from "common/team_loops.wgsl" import each_entry, each_step, own_cols, own_rows, team_barrier %}

struct Params {
    step: Step,
    teams: vec4<u32>, a: vec4<u32>, r: vec4<u32>, q: vec4<u32>, scalars: vec4<u32>,
    rows: u32, cols: u32, width: u32,
}

@group(0) @binding(2) var<storage, {{ read }}> a: array<Scalar>;
@group(0) @binding(3) var<storage, read_write> r: array<Scalar>;
{% if factor != "none" %}
@group(0) @binding(4) var<storage, read_write> q: array<Scalar>;
{% endif %}
{% if factor == "reflectors" %}
@group(0) @binding(5) var<storage, read_write> scalars: array<Scalar>;
{% endif %}

// `held` has vectors with an entry for each column, then one of partial sums for each row of threads, and then the matrix.
const SCALES = 0u;
const TAUS = 1u;
// Below the diagonal, a column stays as it was when its reflection was made. This factor turns it into v.
const FACTORS = 2u;
const PIVOT_ROW = 3u;
const PARTIALS = 4u;

fn span() -> u32 { return max(p.cols, p.width); }
fn vector(base: u32, name: u32, col: u32) -> u32 { return base + name * span() + col; }

{% macro entry(row, col, base="me.base", matrix="me.matrix") -%}
{% if in_storage %}q[address(p.q, {{ matrix }}, {{ row }}, {{ col }})]{% else %}held[vector({{ base }}, PARTIALS + p.teams.x, {{ row }} * (span() | 1u) + {{ col }})]{% endif %}
{%- endmacro %}

{# Shares this thread's part of the product of column k, below the diagonal, with each of its columns in a range. #}
{% macro share_products(start, end) %}
{% call own_cols("col", start, end) %}
            var sum = Scalar();
{% call own_rows("row", "k + 1u", "p.rows") %}
                sum += times(conj({{ entry("row", "k") }}), {{ entry("row", "col") }});
{% endcall %}
            held[vector(me.base, PARTIALS + me.down, col)] = sum;
{% endcall %}
{% endmacro %}

{# Subtracts a multiple of column k from this thread's rows of a column, below the diagonal. #}
{% macro subtract(multiple) %}
            let multiple = {{ multiple }};
{% call own_rows("row", "k + 1u", "p.rows") %}
                {{ entry("row", "col") }} -= times({{ entry("row", "k") }}, multiple);
{% endcall %}
{% endmacro %}

fn whole_product(base: u32, col: u32) -> Scalar {
    var sum = Scalar();
    for (var part = 0u; part < p.teams.x; part++) { sum += held[vector(base, PARTIALS + part, col)]; }
    return sum;
}

struct Reflection { beta: Elem, tau: Scalar, factor: Scalar }

// The one whose adjoint takes (alpha, tail) to (beta, 0), given the squared length of the tail.
fn reflection(alpha: Scalar, tail: Elem) -> Reflection {
    let squared = squared_size(alpha) + tail;
    let is_identity = (exponent_field(tail) == 0 && imaginary_part(alpha) == ZERO) || exponent_field(squared) < 40;
    if is_identity { return Reflection(real_part(alpha), Scalar(), Scalar()); }
    let beta = select(-root(squared), root(squared), head(real_part(alpha)) >= SIGN);
    let gap = alpha - of_real(beta);
    return Reflection(beta, divided(-gap, of_real(beta)), reciprocal_of(gap));
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let me = place_of(group, thread);
    let steps = min(p.rows, p.cols);
{% call each_entry("p.rows", "p.cols", in_storage, padded=true) %}
        {{ entry("row", "col", "base", "matrix") }} = a[address(p.a, matrix, row, col)];
{% endcall %}
{{ team_barrier(false, in_storage) }}

{% call own_cols("col", "0u", "p.cols") %}
        var top = 0u;
{% call own_rows("row", "0u", "p.rows") %}
            top = max(top, top_score({{ entry("row", "col") }}));
{% endcall %}
        report_overflow(top << 1u);
        held[vector(me.base, PARTIALS + me.down, col)] = of_real(power_of_two(exponent_of_score(top)));
{% endcall %}
{{ team_barrier(alone) }}
{% call own_cols("col", "0u", "p.cols") %}
        var top = 0u;
        for (var part = 0u; part < p.teams.x; part++) { top = max(top, top_score(held[vector(me.base, PARTIALS + part, col)])); }
        if me.down == 0u { held[vector(me.base, SCALES, col)] = of_real(power_of_two(exponent_of_score(top))); }
{% call own_rows("row", "0u", "p.rows") %}
            {{ entry("row", "col") }} *= power_of_two(-exponent_of_score(top));
{% endcall %}
{% endcall %}
{{ team_barrier(alone, in_storage) }}

{% call each_step("steps") %}
        let owns_pivot_row = k % p.teams.x == me.down;
{{ share_products("k", "p.cols") }}
{% call own_cols("col", "k", "select(0u, p.cols, owns_pivot_row)") %}
            held[vector(me.base, PIVOT_ROW, col)] = {{ entry("k", "col") }};
{% endcall %}
{{ team_barrier(alone, in_storage) }}
        let made = reflection(held[vector(me.base, PIVOT_ROW, k)], real_part(whole_product(me.base, k)));
{% call own_cols("col", "k + 1u", "p.cols") %}
            let leading = held[vector(me.base, PIVOT_ROW, col)];
            let change = times(conj(made.tau), leading + times(conj(made.factor), whole_product(me.base, col)));
            if owns_pivot_row { {{ entry("k", "col") }} = leading - change; }
{{ subtract("times(made.factor, change)") }}
{% endcall %}
        if me.lane == 0u {
            {{ entry("k", "k") }} = of_real(made.beta);
            held[vector(me.base, TAUS, k)] = made.tau;
            held[vector(me.base, FACTORS, k)] = made.factor;
        }
{{ team_barrier(alone, in_storage) }}
{% endcall %}

    workgroupBarrier();
{% call each_entry("steps", "p.cols", in_storage) %}
        let value = select({{ entry("row", "col", "base", "matrix") }} * real_part(held[vector(base, SCALES, col)]), Scalar(), row > col);
        r[address(p.r, matrix, row, col)] = value;
        report_entry(value);
{% endcall %}
{{ team_barrier(false, in_storage) }}

{% if factor == "reflectors" %}
{% call each_entry("p.rows", "steps", in_storage) %}
        let tau = held[vector(base, TAUS, col)];
        let below = times({{ entry("row", "col", "base", "matrix") }}, held[vector(base, FACTORS, col)]);
        q[address(p.q, matrix, row, col)] = select(of_real(select(ZERO, ONE, (row == col) & !is_negligible(tau))), below, row > col);
        if row == col { scalars[address(p.scalars, matrix, col, 0u)] = select(reciprocal_of(tau), of_real(ONE), is_negligible(tau)); }
{% endcall %}
{% elif factor == "q" %}
    // The reflections are applied to the identity from the last, and each column of Q takes the place of its v.
{% call own_cols("col", "0u", "p.width") %}
{% call own_rows("row", "0u", "select(p.rows, col + 1u, col < steps)") %}
            {{ entry("row", "col") }} = of_real(select(ZERO, ONE, row == col));
{% endcall %}
{% endcall %}
{{ team_barrier(alone) }}
{% call each_step("steps", backwards=true) %}
        let tau = held[vector(me.base, TAUS, k)];
        let factor = held[vector(me.base, FACTORS, k)];
{{ share_products("k + 1u", "p.width") }}
{{ team_barrier(alone) }}
{% call own_cols("col", "k + 1u", "p.width") %}
            let change = times(tau, times(conj(factor), whole_product(me.base, col)));
            if k % p.teams.x == me.down { {{ entry("k", "col") }} = -change; }
{{ subtract("times(factor, change)") }}
{% endcall %}
{{ team_barrier(alone) }}
        // Only their owners read these entries before the next barrier.
{% call own_rows("row", "k", "select(0u, p.rows, k % p.teams.y == me.across)") %}
            {{ entry("row", "k") }} = select(-times(times(tau, factor), {{ entry("row", "k") }}), of_real(ONE) - tau, row == k);
{% endcall %}
{% endcall %}
    workgroupBarrier();
{% call each_entry("p.rows", "p.width") %}
        q[address(p.q, matrix, row, col)] = {{ entry("row", "col", "base", "matrix") }};
{% endcall %}
{% endif %}
}
