// Reduces a fused formula along some axes. The box has up to four kept axes and four reduced ones, and the entries for
// one output are cut into `chunks`. A team of `lanes` threads owns a chunk: each thread takes every lanes-th entry,
// four at a time, and the team then combines what its threads have in a tree. So a sum is a blocked one. If
// `wide`, the operands that are `vectors` are aligned vec4s along the last axis, the others do not vary along it, and it counts vec4s.
//
// With `partial`, a chunk's state is stored, and combined with the stored one if `accumulate` is set. A later step
// with `merging` has those states as its two operands.
{% include "common/prelude.wgsl" %}
{% include "common/formula.wgsl" %}
{% with tag = "", is_first_kind = true %}{% include "common/reductions.wgsl" %}{% endwith %}
{% if epilogue is defined %}
{% include "common/epilogue.wgsl" %}
{% endif %}

struct Params {
    step: Step,
    kept: vec4<u32>,
    reduced: vec4<u32>,
    // How an entry's index among all that are reduced grows along each axis.
    index_strides: vec4<u32>,
    // Of the operands, then of what is written.
    offsets: array<vec4<u32>, 2>,
    kept_strides: array<vec4<u32>, 7>,
    reduced_strides: array<vec4<u32>, 5>,
    constants: array<vec4<u32>, 8>,
    lanes: u32, chunks: u32,
    // Whether neighbouring threads take neighbouring outputs, rather than neighbouring entries for one.
    across: u32,
    accumulate: u32, first_index: u32,
    // The status word for a NaN that the formula makes at an entry where no operand is NaN.
    new_nan: u32,
}

const THREADS = 256u;

{% set count = types | length %}
{% if partial %}
@group(0) @binding({{ count + 2 }}) var<storage, read_write> values: array<Elem>;
@group(0) @binding({{ count + 3 }}) var<storage, read_write> words: array<u32>;
{% else %}
@group(0) @binding({{ count + 2 }}) var<storage, read_write> result: array<Outcome>;
{% endif %}

var<workgroup> shared_values: array<Elem, THREADS>;
var<workgroup> shared_words: array<u32, THREADS>;

fn position(index: u32, extent: vec4<u32>) -> vec4<u32> {
    let rows = index / extent.w;
    let planes = rows / extent.z;
    return vec4(planes / extent.y, planes % extent.y, rows % extent.z, index % extent.w);
}

{% macro first_of(view) -%}
    (p.offsets[{{ view // 4 }}][{{ view % 4 }}] + dot(place, p.kept_strides[{{ view }}]))
{%- endmacro %}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let lanes = p.lanes;
    let teams = THREADS / lanes;
    let lane = select(thread % lanes, thread / teams, p.across != 0u);
    let team = select(thread / lanes, thread % teams, p.across != 0u);
    let outputs = p.kept.x * p.kept.y * p.kept.z * p.kept.w;
    let groups_per_chunk = ceil_div(outputs, teams);
    let output = group % groups_per_chunk * teams + team;
    let chunk = group / groups_per_chunk;
    let place = position(min(output, outputs - 1u), p.kept);
{% for type in types %}
    let first{{ loop.index0 }} = {{ first_of(loop.index0) }};
{% endfor %}

    let length = p.reduced.x * p.reduced.y * p.reduced.z * p.reduced.w;
    let chunk_length = ceil_div(ceil_div(length, p.chunks), lanes) * lanes;
    let end = select(0u, min(length, (chunk + 1u) * chunk_length), output < outputs);
    var state = identity();
    for (var start = chunk * chunk_length + lane; start < end; start += 4u * lanes) {
{% for item in range(4) %}
        let index{{ item }} = min(start + {{ item }}u * lanes, end - 1u);
        let at{{ item }} = {% if rank == 1 %}vec4(0u, 0u, 0u, index{{ item }}){% else %}position(index{{ item }}, p.reduced){% endif %};
{% for type in types %}
        let x{{ loop.index0 }}_{{ item }} = operand{{ loop.index0 }}[(first{{ loop.index0 }} + dot(at{{ item }}, p.reduced_strides[{{ loop.index0 }}])){{ " / 4u" if vectors[loop.index0] }}];
{% endfor %}
{% endfor %}
{% for item in range(4) %}
        var state{{ item }} = identity();
        if start + {{ item }}u * lanes < end {
{% if merging %}
            state{{ item }} = State(x0_{{ item }}, x1_{{ item }});
{% else %}
{% for part in range(4 if wide else 1) %}
            let entry{{ part }} = formula({% for vector in vectors %}x{{ loop.index0 }}_{{ item }}{% if vector %}[{{ part }}]{% endif %}, {% endfor %});
{% if reports_nan %}
            if is_nan(entry{{ part }}){% for vector in vectors %}{% if excusing[loop.index0] %} && !is_nan(Elem(x{{ loop.index0 }}_{{ item }}{% if vector %}[{{ part }}]{% endif %})){% endif %}{% endfor %} {
                atomicStore(&status[p.new_nan], 1u);
            }
{% endif %}
{% endfor %}
{% if wide and kind == "norm" %}
            state{{ item }} = state_of_four(Elem4(entry0, entry1, entry2, entry3));
{% elif wide %}
            state{{ item }} = combined(combined(state_of(entry0, 0u), state_of(entry1, 0u)), combined(state_of(entry2, 0u), state_of(entry3, 0u)));
{% else %}
            state{{ item }} = state_of(entry0, p.first_index + dot(at{{ item }}, p.index_strides));
{% endif %}
{% endif %}
        }
{% endfor %}
        state = combined(state, combined(combined(state0, state1), combined(state2, state3)));
    }

    let spacing = select(1u, teams, p.across != 0u);
    for (var half = lanes / 2u; half > 0u; half /= 2u) {
        if lane >= half && lane < 2u * half {
            shared_values[thread] = state.value;
            shared_words[thread] = state.word;
        }
        // A thread writes its slot only once, so one barrier a round is enough.
        workgroupBarrier();
        if lane < half {
            let other = thread + half * spacing;
            state = combined(state, State(shared_values[other], shared_words[other]));
        }
    }
    if lane != 0u || output >= outputs { return; }
{% if partial %}
    let value_at = {{ first_of(count) }} + chunk;
    let word_at = {{ first_of(count + 1) }} + chunk;
    if p.accumulate != 0u { state = combined(State(values[value_at], words[word_at]), state); }
    values[value_at] = state.value;
    words[word_at] = state.word;
{% else %}
    let outcome = finished(state);
    result[{{ first_of(count) }}] = outcome;
{% if epilogue is defined %}
    finish_entry({{ first_of(count) }}, outcome);
{% endif %}
{% endif %}
}
