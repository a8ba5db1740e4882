// The Cholesky factor L of small matrices, from their lower triangles. A team of LANES threads owns a matrix, and a thread `held` of
// its columns in registers. A step shares one column, which takes one barrier, and stores one row of L. Each update writes one register
// further up, so the row in hand is always the first, and after every 8 steps the loop goes on with 8 registers fewer.
//
// With `rows_below`, the matrix is the top of a panel. Each of several workgroups then factors it, and has as many further threads,
// which take one of the panel's other rows through the same steps.
//
// A matrix with a pivot that is not above zero is refused. A pivot that is what cancellation left of its entry raises the `estimate`
// of the relative error.
{% include "common/prelude.wgsl" %}
{% include "common/scalar.wgsl" %}
{% include "common/verdict.wgsl" %}
{% from "common/quads.wgsl" import access_by_index, part_of, per_quad %}

struct Params {
    step: Step,
    a: vec4<u32>, out: vec4<u32>,
    batch: u32, order: u32, rows: u32, estimate: u32, verdict: u32, refused: u32, first_bit: u32,
}

const LANES = {{ width // held }}u;
const TEAMS = {{ teams }}u;
// The vec4s of a column. An odd number spreads the teams over the memory's banks.
const PITCH = {{ width // per_quad }}u | 1u;

@group(0) @binding(2) var<storage, {{ read }}> a: array<Scalar>;
@group(0) @binding(3) var<storage, read_write> out: array<Scalar>;

// The column in hand, from the diagonal down, where it has the reciprocal of its entry. Even and odd steps have their own.
var<workgroup> columns: array<Elem4, 2u * TEAMS * PITCH>;
{{ access_by_index("columns") }}

// An overflow in a row makes its own pivot fail this too.
fn is_positive(pivot: Elem) -> bool { return head(pivot) - (1u << MANTISSA_BITS) < INFINITE - (1u << MANTISSA_BITS); }

// One Newton step brings the hardware's to within a rounding.
fn reciprocal_root(x: Elem) -> Elem {
    let rough = inverseSqrt(x);
    return fma(fma(-x * rough, rough, ONE), 0.5 * rough, rough);
}

@compute @workgroup_size(LANES * TEAMS + {{ rows_below }}u)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let order = p.order;
{% if rows_below %}
    let runs = ceil_div(p.rows - order, {{ rows_below }}u);
    let team = 0u;
    let matrix = group / runs;
    let is_below = thread >= LANES;
    let row = order + group % runs * {{ rows_below }}u + thread - LANES;
{% else %}
    let team = thread / LANES;
    let matrix = min(group * TEAMS + team, p.batch - 1u);
{% endif %}
{% for h in range(held) %}
    // Entries outside the lower triangle repeat others, and never reach those inside.
    let col{{ h }} = {{ "thread" if rows_below else "thread % LANES + " ~ h ~ "u * LANES" }};
    let is_real{{ h }} = (col{{ h }} < order) & ({{ "group % runs == 0u" if rows_below else "group * TEAMS + team < p.batch" }});
    let diagonal{{ h }} = real_part(a[address(p.a, matrix, min(col{{ h }}, order - 1u), min(col{{ h }}, order - 1u))]);
    let result{{ h }} = address(p.out, matrix, 0u, col{{ h }});
    var pivot{{ h }} = ONE;
{% for r in range(width) %}
{% set inside = "min(" ~ r ~ "u, order - 1u)" %}
{% if rows_below %}
    let given{{ r }} = a[address(p.a, matrix, select({{ inside }}, min(row, p.rows - 1u), is_below), min(col0, {{ inside }}))];
    var x0_{{ r }} = select(given{{ r }}, conj(given{{ r }}), is_below);
{% else %}
    var x{{ h }}_{{ r }} = a[address(p.a, matrix, {{ inside }}, min(col{{ h }}, {{ inside }}))];
{% endif %}
{% endfor %}
{% endfor %}

{% for first in range(0, width, 8) %}
{% set rest = width - first %}
    let end{{ first }} = min(order, {{ first + 8 }}u);
    for (var k = {{ first }}u; k < end{{ first }}; k++) {
        let column = (k % 2u * TEAMS + team) * PITCH;
{% for h in range(held) if (h + 1) * (width // held) > first %}
        if col{{ h }} == k {
            pivot{{ h }} = real_part(x{{ h }}_0);
            let pivot = select(ONE, pivot{{ h }}, is_positive(pivot{{ h }}));
            let scale = reciprocal_root(pivot);
            let rough = pivot * scale;
            x{{ h }}_0 = of_real(fma(fma(-rough, rough, pivot), 0.5 * scale, rough));
{% for r in range(1, rest) %}
            x{{ h }}_{{ r }} *= scale;
{% endfor %}
{% for run in range(rest) | batch(per_quad) %}
            columns[column + {{ loop.index0 }}u] = Elem4({% for r in run %}{{ "x" ~ h ~ "_" ~ r if r else "of_real(scale)" }}, {% endfor %});
{% endfor %}
        }
{% endfor %}
        workgroupBarrier();
        let quad0 = columns[column];
{% for h in range(held) %}
        if is_real{{ h }} { out[result{{ h }} + k * p.out.z] = select(x{{ h }}_0, Scalar(), col{{ h }} > k); }
        var entry{{ h }} = entry_at(column, min(col{{ h }} - k, {{ rest - 1 }}u));
{% if rows_below %}
        if is_below { entry0 = conj(x0_0) * quad0.x; }
        if is_below & (row < p.rows) { out[address(p.out, matrix, row, k)] = entry0; }
{% endif %}
        let factor{{ h }} = select(Scalar(), conj(entry{{ h }}), col{{ h }} > k);
{% endfor %}
{% for r in range(1, rest) %}
{% if r % per_quad == 0 %}
        let quad{{ r // per_quad }} = columns[column + {{ r // per_quad }}u];
{% endif %}
{% for h in range(held) %}
        x{{ h }}_{{ r - 1 }} = x{{ h }}_{{ r }} - times({{ part_of("quad" ~ r // per_quad, r) }}, factor{{ h }});
{% endfor %}
{% endfor %}
    }
{% endfor %}

{% for h in range(held) %}
    if is_real{{ h }} {
        let noise = 2.0 * ROUNDOFF * diagonal{{ h }};
        if !is_positive(pivot{{ h }}) {
            refuse_as(NOT_POSITIVE_DEFINITE, matrix);
        } else if (noise > 0.001 * pivot{{ h }}) & (p.estimate != 0u) {
            atomicMax(&status[p.estimate], log_magnitude(noise / pivot{{ h }}));
        }
    }
{% endfor %}
}
