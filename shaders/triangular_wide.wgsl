// X with T X = B for small triangular matrices and many right-hand sides. A workgroup holds one T, and a thread owns a column of B in
// registers, so no step needs a barrier. The registers move up as in `cholesky.wgsl`, and an upper T is reversed as in `triangular.wgsl`.
{% include "common/prelude.wgsl" %}
{% include "common/scalar.wgsl" %}
{% include "common/verdict.wgsl" %}
{% from "common/quads.wgsl" import part_of, per_quad %}

struct Params {
    step: Step,
    teams: vec4<u32>, t: vec4<u32>, b: vec4<u32>, out: vec4<u32>,
    batch: u32, order: u32, cols: u32, width: u32,
    is_upper: u32, has_unit_diagonal: u32, is_conjugated: u32,
    estimate: u32, verdict: u32, refused: u32, first_bit: u32,
}

const THREADS = 64u;
const SIZE = {{ size }}u;
const PER_QUAD = {{ per_quad }}u;

@group(0) @binding(2) var<storage, {{ read }}> t: array<Scalar>;
@group(0) @binding(3) var<storage, {{ read }}> b: array<Scalar>;
@group(0) @binding(4) var<storage, read_write> out: array<Scalar>;

// The columns of T from the diagonal down. Each run of 8 columns has 8 entries fewer than the one before.
var<workgroup> columns: array<Elem4, SIZE * (SIZE + 8u) / 2u / PER_QUAD>;
// For each pivot: the power of two that brings it near 1, and then its reciprocal. These are zero for a pivot that is.
var<workgroup> factors: array<Elem, SIZE>;
var<workgroup> reciprocals: array<Scalar, SIZE>;

fn start_of(col: u32) -> u32 {
    let first = col / 8u * 8u;
    return (first * (2u * SIZE + 8u - first) / 2u + (col - first) * (SIZE - first)) / PER_QUAD;
}

// Indices past the order repeat the last one.
fn original(index: u32) -> u32 {
    let inside = min(index, p.order - 1u);
    return select(inside, p.order - 1u - inside, p.is_upper != 0u);
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let matrix = group / ceil_div(p.cols, THREADS);
    let col = group % ceil_div(p.cols, THREADS) * THREADS + thread;
{% for r in range(size) %}
    var x{{ r }} = b[address(p.b, matrix, original({{ r }}u), min(col, p.cols - 1u))];
{% endfor %}

    var worst = 0u;
    if thread < SIZE {
        let first = address(p.t, matrix, 0u, original(thread));
{% for r in range(size) %}
        let given{{ r }} = t[first + original(thread + {{ r }}u) * p.t.z];
{% endfor %}
{% for r in range(size) %}
        {{ "var" if r == 0 else "let" }} t{{ r }} = select(select(given{{ r }}, conj(given{{ r }}), p.is_conjugated != 0u), Scalar(), thread + {{ r }}u >= p.order);
{% endfor %}
        if p.has_unit_diagonal != 0u { t0 = of_real(ONE); }
        if (thread < p.order) & is_negligible(t0) & (p.verdict != 0u) { refuse_as(SINGULAR, matrix); }
        worst = top_score(t0);
        let factor = select(power_of_two(-exponent_of_score(top_score(t0))), ZERO, is_negligible(t0));
        t0 = select(t0 * factor, of_real(ONE), is_negligible(t0));
        factors[thread] = factor;
        reciprocals[thread] = reciprocal_of(t0);
{% for run in range(size) | batch(per_quad) %}
        if {{ run[0] }}u + thread / 8u * 8u < SIZE { columns[start_of(thread) + {{ loop.index0 }}u] = Elem4({% for r in run %}t{{ r }}, {% endfor %}); }
{% for r in run %}
        worst = max(worst, top_score(t{{ r }}));
{% endfor %}
{% endfor %}
    }
    workgroupBarrier();

    let result = address(p.out, matrix, 0u, col);
{% for first in range(0, size, 8) %}
    for (var k = {{ first }}u; k < min(p.order, {{ first + 8 }}u); k++) {
        let column = start_of({{ first }}u) + (k - {{ first }}u) * {{ (size - first) // per_quad }}u;
{% for quad in range((size - first) // per_quad) %}
        let quad{{ quad }} = columns[column + {{ quad }}u];
{% endfor %}
        // This is `divided`, with all that does not wait for the step before done already.
        let top = x0 * factors[k];
        let rough = times(top, reciprocals[k]);
        let solved = rough + times(top - times(rough, {{ part_of("quad0", 0) }}), reciprocals[k]);
        if col < p.cols { out[result + original(k) * p.out.z] = solved; }
        worst = max(worst, top_score(solved));
{% for r in range(1, size - first) %}
        x{{ r - 1 }} = x{{ r }} - times({{ part_of("quad" ~ r // per_quad, r) }}, solved);
{% endfor %}
    }
{% endfor %}
    report_overflow(worst << 1u);
}
