// The whole inverse of small matrices in one dispatch: equilibration, Gauss-Jordan with partial
// pivoting, and the verdict. A team of LANES threads owns a matrix, and a thread `held` of its
// columns, which makes loads and stores coalesced; "row" below means a row of the transpose.
{% include "common/prelude.wgsl" %}
{% set float = ring != "modular" %}
{% set row_bits = 8 %}
{# After a team's ballots for the steps come two for the probe, then one for each column's peak. #}
{% set per_team = 2 * width + 2 %}
{% set ballots = teams * per_team %}
{% include "common/pivot_search.wgsl" %}
{% include "common/weakness.wgsl" %}
{% include "common/verdict.wgsl" %}

struct Params {
    step: Step,
    order: u32, batch: u32, a: u32, out: u32, verdict: u32, refused: u32, first_bit: u32,
}

const WIDTH = {{ width }}u;
const LANES = {{ lanes }}u;
const TEAMS = {{ teams }}u;

@group(0) @binding(2) var<storage, {{ read }}> a: array<Elem>;
@group(0) @binding(3) var<storage, read_write> out: array<Elem>;

var<workgroup> pivot_row: array<Elem4, TEAMS * WIDTH / 4u>;
// For each register at the end: where its row of the result starts.
var<workgroup> targets: array<u32, TEAMS * WIDTH>;
{% if float %}
var<workgroup> line_factors: array<Elem, TEAMS * WIDTH>;
var<workgroup> vector: array<Elem, TEAMS * WIDTH>;
var<workgroup> second_vector: array<Elem, TEAMS * WIDTH>;

fn factor_for(peak_score: u32) -> Elem {
    return power_of_two(EXPONENT_BIAS - i32(peak_score >> MANTISSA_BITS));
}
{% endif %}

@compute @workgroup_size(LANES * TEAMS)
fn main(place: Place) {
    if idle(place) { return; }
    let team = {% if teams > 1 %}place.thread / LANES{% else %}0u{% endif %};
    let lane = place.thread - team * LANES;
    let wanted = group_of(place) * TEAMS + team;
    let matrix = min(wanted, p.batch - 1u);
    let steps = p.order;
    let first_step = 0u;
    let first_ballot = team * {{ per_team }}u;
    let first_slot = team * WIDTH / 4u;
    let mine = team * WIDTH;
    let spare = WIDTH - steps;
    for (var ballot = lane; ballot < {{ per_team }}u; ballot += LANES) {
        atomicStore(&ballots[first_ballot + ballot], 0u);
    }

{# An entry of the input. Only the last columns of a size class can lie outside the matrix. #}
{% macro entry(r, c) -%}
{% if c < surely %}a[source{{ r }} + {{ c }}u * steps]{% else %}select(ZERO, a[source{{ r }} + min({{ c }}u, steps - 1u) * steps], {{ c }}u < steps){% endif %}
{%- endmacro %}
{% for r in range(held) %}
    // Rows past the order repeat the last one, and count as used so that they never lead.
    let row{{ r }} = lane + {{ r }}u * LANES;
    let real{{ r }} = row{{ r }} < steps;
    let source{{ r }} = p.a + matrix * steps * steps + min(row{{ r }}, steps - 1u);
    var step{{ r }} = select(row{{ r }} + 1u, 0u, real{{ r }});
    var pivot{{ r }} = select(ONE, ZERO, real{{ r }});
{% for c in range(width) %}
    var x{{ r }}_{{ c }} = {{ entry(r, c) }};
{% endfor %}
{% endfor %}
    workgroupBarrier();

{% if float %}
    let peaks = first_ballot + WIDTH + 2u;
{% for c in range(width) %}
    {
        var peak = 0u;
{% for r in range(held) %}
        peak = max(peak, score(x{{ r }}_{{ c }}));
{% endfor %}
        vote(peaks + {{ c }}u, (peak & ~ROW_MASK) | lane);
    }
{% endfor %}
    workgroupBarrier();
{% for r in range(held) %}
    if row{{ r }} < WIDTH { line_factors[mine + row{{ r }}] = factor_for(atomicLoad(&ballots[peaks + row{{ r }}])); }
{% endfor %}
    workgroupBarrier();
{% for r in range(held) %}
    var peak{{ r }} = ZERO;
    var unscaled_peak{{ r }} = ZERO;
{% for c in range(width) %}
    unscaled_peak{{ r }} = max(unscaled_peak{{ r }}, abs(x{{ r }}_{{ c }}));
    x{{ r }}_{{ c }} *= line_factors[mine + {{ c }}u];
    peak{{ r }} = max(peak{{ r }}, abs(x{{ r }}_{{ c }}));
{% endfor %}
    // A row this faint may have lost entries to underflow just now. The host then falls back on the
    // blocked method, which scales in exponents.
    if exponent_field(peak{{ r }}) < 54 && unscaled_peak{{ r }} > ZERO { atomicStore(&status[p.verdict + 2u], 1u); }
    let cross_factor{{ r }} = factor_for(score(peak{{ r }}));
{% for c in range(width) %}
    x{{ r }}_{{ c }} *= cross_factor{{ r }};
{% endfor %}
{% endfor %}
{% endif %}

{% include "common/pivot_steps.wgsl" %}

    var weak = 0u;
{% for r in range(held) %}
    weak = max(weak, weakness(pivot{{ r }}, row{{ r }}));
{% endfor %}
    vote(first_ballot + WIDTH, weak);
    workgroupBarrier();
    let weakest = atomicLoad(&ballots[first_ballot + WIDTH]);
    let missing = weakest >= NO_PIVOT;
    if missing && lane == 0u { refuse(matrix); }
{% for r in range(held) %}
    // Row r of the transposed inverse is row `line`, and its right-hand side meets register `slot`.
    let line{{ r }} = select(step{{ r }} - 1u, row{{ r }}, missing);
    let slot{{ r }} = mine + select(row{{ r }} - steps, spare + line{{ r }}, real{{ r }});
    let reciprocal{{ r }} = select(recip(pivot{{ r }}), undefined(), missing);
    if row{{ r }} < WIDTH { targets[slot{{ r }}] = row{{ r }} * steps; }
{% endfor %}

{% if float %}
    // The probe: z = Y·w, then one step of refinement, with the variances beside it.
{% for r in range(held) %}
    let w{{ r }} = select(ZERO, probe_entry(weakest, row{{ r }}), real{{ r }});
    if row{{ r }} < WIDTH { vector[slot{{ r }}] = w{{ r }}; }
{% endfor %}
    workgroupBarrier();
    var z_level = 0u;
{% for r in range(held) %}
    var z{{ r }} = ZERO;
{% for c in range(width) %}
    x{{ r }}_{{ c }} *= reciprocal{{ r }};
    z{{ r }} = fma(x{{ r }}_{{ c }}, vector[mine + {{ c }}u], z{{ r }});
{% endfor %}
    z{{ r }} = select(ZERO, z{{ r }}, real{{ r }});
    z_level = max(z_level, level(z{{ r }}));
{% endfor %}
    vote(first_ballot + WIDTH + 1u, z_level);
    workgroupBarrier();
    let z_peak = atomicLoad(&ballots[first_ballot + WIDTH + 1u]);
    let z_factor = power_of_two(normalizing(z_peak));
{% for r in range(held) %}
    if row{{ r }} < WIDTH { second_vector[mine + line{{ r }}] = z{{ r }} * z_factor; }
{% endfor %}
    workgroupBarrier();
{% for r in range(held) %}
    // Four partial sums keep the residual's own rounding small.
    var sums{{ r }} = Elem4();
    var squares{{ r }} = ZERO;
{% for c in range(width) %}
    {
        let term = {{ entry(r, c) }} * line_factors[mine + {{ c }}u] * second_vector[mine + {{ c }}u] * cross_factor{{ r }};
        sums{{ r }}[{{ c % 4 }}] += term;
        squares{{ r }} = fma(term, term, squares{{ r }});
    }
{% endfor %}
{% endfor %}
    workgroupBarrier();
{% for r in range(held) %}
    if row{{ r }} < WIDTH {
        let residual = w{{ r }} * z_factor - ((sums{{ r }}.x + sums{{ r }}.y) + (sums{{ r }}.z + sums{{ r }}.w));
        vector[slot{{ r }}] = select(ZERO, residual, real{{ r }});
        second_vector[slot{{ r }}] = select(ZERO, squares{{ r }}, real{{ r }});
    }
{% endfor %}
    workgroupBarrier();
{% for r in range(held) %}
    var correction{{ r }} = ZERO;
    var variance{{ r }} = ZERO;
{% for c in range(width) %}
    correction{{ r }} = fma(x{{ r }}_{{ c }}, vector[mine + {{ c }}u], correction{{ r }});
    variance{{ r }} = fma(x{{ r }}_{{ c }} * x{{ r }}_{{ c }}, second_vector[mine + {{ c }}u], variance{{ r }});
{% endfor %}
    if real{{ r }} { judge(matrix, steps, z_peak, correction{{ r }}, variance{{ r }}); }
{% endfor %}
    workgroupBarrier();
{% for r in range(held) %}
    if row{{ r }} < WIDTH { vector[slot{{ r }}] = cross_factor{{ r }}; }
{% endfor %}
{% endif %}
    workgroupBarrier();

    var loudest = 0u;
{% for r in range(held) %}
    if real{{ r }} && wanted == matrix {
        let first = p.out + matrix * steps * steps + line{{ r }};
{% if float %}
        let line_factor = line_factors[mine + line{{ r }}];
{% endif %}
{% for c in range(width) %}
        {% if c < width - surely %}if {{ c }}u >= spare {% endif %}{
{% if float %}
            let value = x{{ r }}_{{ c }} * vector[mine + {{ c }}u] * line_factor;
{% else %}
            let value = mul(x{{ r }}_{{ c }}, reciprocal{{ r }});
{% endif %}
            out[first + targets[mine + {{ c }}u]] = value;
            loudest = max(loudest, alarm(value));
        }
{% endfor %}
    }
{% endfor %}
    report_overflow(select(loudest, 0u, missing));
}
