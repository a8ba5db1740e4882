// X with T X = B for triangular matrices of an order up to SIZE. A thread owns a column of B in registers, and reads T straight from
// storage. An upper T is reversed, and `checked` solves twice, as in `triangular.wgsl`.
{% include "common/prelude.wgsl" %}
{% include "common/scalar.wgsl" %}
{% include "common/verdict.wgsl" %}

struct Params {
    step: Step,
    teams: vec4<u32>, t: vec4<u32>, b: vec4<u32>, out: vec4<u32>,
    batch: u32, order: u32, cols: u32, width: u32,
    is_upper: u32, has_unit_diagonal: u32, is_conjugated: u32,
    estimate: u32, verdict: u32, refused: u32, first_bit: u32,
}

const THREADS = 64u;
const MULTIPLE = Elem({{ multiple }});

@group(0) @binding(2) var<storage, {{ read }}> t: array<Scalar>;
@group(0) @binding(3) var<storage, {{ read }}> b: array<Scalar>;
@group(0) @binding(4) var<storage, read_write> out: array<Scalar>;

fn original(index: u32) -> u32 { return select(index, p.order - 1u - index, p.is_upper != 0u); }

fn entry(matrix: u32, row: u32, col: u32) -> Scalar {
    let given = t[address(p.t, matrix, original(row), original(col))];
    return select(given, conj(given), p.is_conjugated != 0u);
}

// An unknown whose pivot is zero is taken for zero.
fn unknown(rest: Scalar, pivot: Scalar) -> Scalar { return select(divided(rest, pivot), Scalar(), is_negligible(pivot)); }

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let matrix = (group * THREADS + thread) / p.cols;
    let col = (group * THREADS + thread) % p.cols;
    if matrix >= p.batch { return; }

    var worst = 0u;
    // The log magnitudes of the solution, and of its gap to the second one.
    var sizes = vec2(0u);
{% for row in range(size) %}
    var x{{ row }} = Scalar();
    var other{{ row }} = Scalar();
    if {{ row }}u < p.order {
        x{{ row }} = b[address(p.b, matrix, original({{ row }}u), col)];
        other{{ row }} = x{{ row }} * MULTIPLE;
{% for k in range(row) %}
        let t{{ k }} = entry(matrix, {{ row }}u, {{ k }}u);
        worst = max(worst, top_score(t{{ k }}));
        x{{ row }} -= times(t{{ k }}, x{{ k }});
{% if checked %}
        other{{ row }} -= times(t{{ k }}, other{{ k }});
{% endif %}
{% endfor %}
        let pivot = select(entry(matrix, {{ row }}u, {{ row }}u), of_real(ONE), p.has_unit_diagonal != 0u);
        if is_negligible(pivot) & (p.verdict != 0u) { refuse_as(SINGULAR, matrix); }
        x{{ row }} = unknown(x{{ row }}, pivot);
        worst = max(worst, max(top_score(pivot), top_score(x{{ row }})));
{% if checked %}
        other{{ row }} = unknown(other{{ row }}, pivot);
        let lost = power_of_two(1 - EXPONENT_BIAS - exponent_of_score(top_score(pivot)));
        let gap = rough_size(x{{ row }} * MULTIPLE - other{{ row }}) + lost;
        sizes = max(sizes, vec2(log_magnitude(rough_size(x{{ row }})), select(log_magnitude(gap), 0u, exponent_field(gap) < 12)));
{% endif %}
    }
{% endfor %}
{% for row in range(size) %}
    if {{ row }}u < p.order { out[address(p.out, matrix, original({{ row }}u), col)] = x{{ row }}; }
{% endfor %}
    report_overflow(worst << 1u);
{% if checked %}
    let relative = u32(max(i32(sizes.y + LOG_MAGNITUDE_OF_ONE) - i32(sizes.x), 0));
    if all(sizes != vec2(0u)) & (relative > LOG_MAGNITUDE_OF_ONE - (10u << 16u)) { atomicMax(&status[p.estimate], relative); }
{% endif %}
}
