// Applies a panel's transform T to the other lines of its slab, from one buffer into another:
// the panel holds E = T - I, and x[i] gains Σ_s E[i, s]·x[pivot row s].
// With `replayed`, E is first made from the panel's step log (panel.wgsl).
// A workgroup owns 4·LANES rows of TEAMS·HELD lines, and a thread four rows of HELD lines.
{% include "common/prelude.wgsl" %}
{% include "common/elimination_scalar.wgsl" %}
{% include "common/pivot_state.wgsl" %}

struct Params {
    step: Step,
    state: PivotLayout,
    // The panel starts at column `first` of the matrix, which is line `panel` of the slab.
    first: u32, steps: u32, panel: u32, count: u32,
    before: u32, before_batch: u32, after: u32, after_batch: u32, step_log: u32,
}

const WIDTH = {{ width }}u;
const LANES = {{ lanes }}u;
const TEAMS = {{ teams }}u;
const HELD = {{ held }}u;
const QUADS = TEAMS * HELD / 4u;

@group(0) @binding(2) var<storage, {{ read }}> before: array<Scalar4>;
@group(0) @binding(3) var<storage, {{ read }}> entries_before: array<Scalar>;
@group(0) @binding(4) var<storage, {{ read }}> pivot_state: array<u32>;
{% if replayed %}
@group(0) @binding(5) var<storage, {{ read }}> step_log: array<Scalar4>;
{% endif %}
@group(0) @binding({{ 6 if replayed else 5 }}) var<storage, read_write> after: array<Scalar4>;

var<workgroup> transform: array<{{ "Scalar, 4u *" if replayed else "Scalar4," }} WIDTH * LANES>;
// For each step, the pivot row's entries in this workgroup's lines.
var<workgroup> leads: array<Scalar4, WIDTH * QUADS>;

fn column_of(step: u32, lane: u32) -> Scalar4 {
    let at = step * LANES + lane;
    return {% if replayed %}Scalar4({% for q in range(4) %}transform[4u * at + {{ q }}u], {% endfor %}){% else %}transform[at]{% endif %};
}

@compute @workgroup_size(LANES * TEAMS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let quads_down = pitch() / 4u;
    let tiles_down = ceil_div(quads_down, LANES);
    let tiles_across = ceil_div(p.count, TEAMS * HELD);
    let band = group / tiles_down;
    let matrix = band / tiles_across;
    let first_line = (band - matrix * tiles_across) * TEAMS * HELD;
    let lane = thread % LANES;
    let team = thread / LANES;
    let wanted = (group - band * tiles_down) * LANES + lane;
    let quad = min(wanted, quads_down - 1u);
    let source = p.before + matrix * p.before_batch;
    let state = state_of(matrix);

    // The last threads gather the pivot rows, as the first ones may be busy with the replay.
    let gatherer = LANES * TEAMS - 1u - thread;
{% set gathers = (width * held // 4 + lanes - 1) // lanes %}
{% for round in range(gathers) %}
    let slot{{ round }} = min(gatherer + {{ round }}u * LANES * TEAMS, WIDTH * QUADS - 1u);
    let step{{ round }} = slot{{ round }} / QUADS;
    let leader{{ round }} = select(0u, pivot_state[state + PIVOT_ROWS + p.first + min(step{{ round }}, p.steps - 1u)], step{{ round }} < p.steps);
{% endfor %}
{% for h in range(held) %}
    let line{{ h }} = first_line + team * HELD + {{ h }}u;
    let old{{ h }} = before[source / 4u + min(line{{ h }}, p.count - 1u) * quads_down + quad];
{% endfor %}
{% for round in range(gathers) %}
    let lines{{ round }} = min(first_line + slot{{ round }} % QUADS * 4u + vec4(0u, 1u, 2u, 3u), vec4(p.count - 1u));
    let at{{ round }} = source + lines{{ round }} * pitch() + max(leader{{ round }}, 1u) - 1u;
{% endfor %}
{% if replayed %}
    // A thread takes one row through the panel's steps.
    if thread < 4u * LANES {
        let row = min(4u * (wanted - lane) + thread, p.state.rows - 1u);
        let led_at = pivot_state[state + p.state.row_steps + row] - (p.first + 1u);
{% for step in range(width) %}
        var x{{ step }} = entries_before[source + (p.panel + min({{ step }}u, p.steps - 1u)) * pitch() + row];
{% for quad in range(width // 4 + 1) %}
        let mark{{ step }}_{{ quad }} = step_log[p.step_log / 4u + (matrix * WIDTH + min({{ step }}u, p.steps - 1u)) * (WIDTH / 4u + 1u) + {{ quad }}u];
{% endfor %}
{% endfor %}
{% for step in range(width) %}
        {
            let reciprocal = select(Scalar(), mark{{ step }}_{{ width // 4 }}[0], {{ step }}u < p.steps);
            let factor = multiplier(select(x{{ step }}, Scalar(), led_at == {{ step }}u), mark{{ step }}_0[0], reciprocal);
            x{{ step }} = select(factor, x{{ step }}, same(larger_part(reciprocal), ZERO));
{% for c in range(1, width) %}
            x{{ (step + c) % width }} = times_plus(factor, mark{{ step }}_{{ c // 4 }}[{{ c % 4 }}], x{{ (step + c) % width }});
{% endfor %}
        }
{% endfor %}
{% for step in range(width) %}
        transform[{{ step }}u * 4u * LANES + thread] = x{{ step }};
{% endfor %}
    }
{% endif %}
{% for round in range((width + teams - 1) // teams) if not replayed %}
    {
        // Steps past the last repeat it; their leads are zero.
        let step = team + {{ round }}u * TEAMS;
        let column = before[source / 4u + (p.panel + min(step, p.steps - 1u)) * quads_down + quad];
        if step < WIDTH { transform[step * LANES + lane] = column; }
    }
{% endfor %}
{% for round in range(gathers) %}
    if gatherer + {{ round }}u * LANES * TEAMS < WIDTH * QUADS {
        let gathered = Scalar4({% for q in "xyzw" %}entries_before[at{{ round }}.{{ q }}], {% endfor %});
        leads[slot{{ round }}] = either4(Scalar4(), gathered, leader{{ round }} != 0u);
    }
{% endfor %}
    workgroupBarrier();

{% for h in range(held) %}
    var sum{{ h }} = Sums4();
{% endfor %}
{% for step in (["step"] if rolled else range(width)) %}
{% set step = step if rolled else step ~ "u" %}
    {% if rolled %}for (var step = 0u; step < p.steps; step++) {% endif %}{
        let column = column_of({{ step }}, lane);
{% for h in range(held) %}
{% if h % 4 == 0 %}
        let lead{{ h // 4 }} = leads[{{ step }} * QUADS + team * (HELD / 4u) + {{ h // 4 }}u];
{% endif %}
        sum{{ h }} = plus_multiple(sum{{ h }}, lead{{ h // 4 }}[{{ h % 4 }}], column);
{% endfor %}
    }
{% endfor %}

{% for h in range(held) %}
    if wanted == quad && line{{ h }} < p.count {
        var updated = plus_sums(old{{ h }}, sum{{ h }});
        if line{{ h }} - p.panel < p.steps { updated = column_of(line{{ h }} - p.panel, lane); }
        after[(p.after + matrix * p.after_batch) / 4u + line{{ h }} * quads_down + quad] = updated;
    }
{% endfor %}
}
