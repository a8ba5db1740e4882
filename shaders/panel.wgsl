// Gauss-Jordan on a panel that fits one workgroup's registers. A thread owns `held` rows, which it
// loads and stores in vec4s if there are that many.
//
// One workgroup takes longer to store a tall, narrow panel than all take to repeat its steps. So with
// `replayed` the lines stay as they are, and the step log gets each step's pivot row and then its
// negated reciprocal, for panel_update.wgsl.
{% include "common/prelude.wgsl" %}
{% include "common/elimination_scalar.wgsl" %}
{% set per = 4 if held >= 4 else 1 %}
{% include "common/pivot_state.wgsl" %}
{% include "common/panel.wgsl" %}
{% from "common/pivot_steps.wgsl" import pivot_steps %}
{% macro nothing(r, step) %}{% endmacro %}
{% macro note_step(step, found, pivot, negated_reciprocal) %}
        rank += u32({{ found }} && {{ step }} <= lane);
        pivot = select(pivot, {{ pivot }}, {{ step }} == lane);
{% if replayed %}
        if lane <= WIDTH / 4u {
            let repeated = Scalar4({% for q in range(4) %}{{ negated_reciprocal }}, {% endfor %});
            step_log[p.step_log / 4u + (matrix * WIDTH + {{ step }}) * (WIDTH / 4u + 1u) + lane] =
                either4(pivot_row[lane % (WIDTH / 4u)], repeated, lane == WIDTH / 4u);
        }
{% endif %}
{% endmacro %}

struct Params {
    step: Step,
    state: PivotLayout,
    first: u32, steps: u32, lines: u32, lines_batch: u32, pivots: u32, step_log: u32,
}

const WIDTH = {{ width }}u;
const LANES = {{ lanes }}u;
const PER = {{ per }}u;

@group(0) @binding(2) var<storage, read_write> lines: array<{{ "Scalar4" if per == 4 else "Scalar" }}>;
{% if replayed %}
@group(0) @binding(5) var<storage, read_write> step_log: array<Scalar4>;
{% endif %}
{% if tabled %}
@group(0) @binding({{ 6 if replayed else 5 }}) var<storage, read_write> reciprocals: array<Elem>;
{% endif %}

// The highest key of each step, and a spare one.
var<workgroup> pivot_keys: array<atomic<u32>, WIDTH + 1u>;
var<workgroup> pivot_row: array<Scalar4, WIDTH / 4u>;
var<workgroup> pivot_reciprocals: array<Scalar, 1>;

fn row_of(lane: u32, r: u32) -> u32 {
    return (r / PER * LANES + lane) * PER + r % PER;
}

@compute @workgroup_size(LANES)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let matrix = group;
    let lane = thread;
    let steps = p.steps;
    let panel = (p.lines + matrix * p.lines_batch) / PER;
    let height = pitch() / PER;
    // Thread `step` keeps the rank after that step, and its pivot.
    var rank = atomicLoad(&pivot_state[state_of(matrix) + p.state.ranks + p.first]);
    var pivot = Scalar();
    if lane < WIDTH { atomicStore(&pivot_keys[lane], 0u); }

    // Rows and columns past the edge repeat the last one, and such rows never lead.
{% for c in range(width) %}
    let line{{ c }} = panel + min({{ c }}u, steps - 1u) * height;
{% for run in range(held // per) %}
    let loaded{{ run }}_{{ c }} = lines[line{{ c }} + min(lane + {{ run }}u * LANES, height - 1u)];
    {% for q in range(per) %}var x{{ run * per + q }}_{{ c }} = loaded{{ run }}_{{ c }}{% if per == 4 %}[{{ q }}]{% endif %}; {% endfor +%}
{% endfor %}
{% endfor %}
{% for r in range(held) %}
    let used{{ r }} = atomicLoad(&pivot_state[state_of(matrix) + p.state.row_steps + min(row_of(lane, {{ r }}u), p.state.rows - 1u)]);
{% endfor %}
{% for r in range(held) %}
    var open{{ r }} = select(0u, ~ROW_MASK, (used{{ r }} == 0u) & (row_of(lane, {{ r }}u) < p.state.rows));
{% endfor %}
    workgroupBarrier();

{{ pivot_steps(ring, width, held, lane="lane", steps="steps", first_key="0u", first_slot="0u", with_identity=false,
    on_lead=nothing, on_step=note_step, is_tabled=tabled) }}

{% for run in range(held // per) if not replayed %}
    if lane + {{ run }}u * LANES < height {
        let first = panel + lane + {{ run }}u * LANES + (steps - WIDTH) * height;
{% for c in range(width) %}
        if {{ c }}u + steps >= WIDTH { lines[first + {{ c }}u * height] = Scalar{{ "4" if per == 4 else "" }}({% for q in range(per) %}x{{ run * per + q }}_{{ c }}, {% endfor %}); }
{% endfor %}
    }
{% endfor %}
    if lane < steps {
        let winner = atomicLoad(&pivot_keys[lane]);
        record_step(matrix, lane, winner > ROW_MASK, row_of((winner & ROW_MASK) / {{ held }}u, winner % {{ held }}u), pivot, rank);
    }
}
