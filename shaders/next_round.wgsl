// Ends a round of a loop: it counts the round, and sets the loop's gate if no member is `running`. It is one workgroup,
// which has read the gate before it sets it. First it does the round's last `small_steps`, such as a stopping test and the
// copies of small values to their slots, which saves a dispatch for each. There a thread owns every THREADS-th entry.
//
// The status words of the body gather what all rounds report. So that the host can tell which round failed, each of
// them has two more in the history: one plus the round in which it was first set, and its value after that round.
{% set watch_word = "watch_of_step" %}
{% include "common/prelude.wgsl" %}
{% from "common/watch.wgsl" import watch %}
{% if small_steps %}
{% include "common/formula_functions.wgsl" %}
{% endif %}
{% for kind in reducers %}
{% with tag = "_" ~ kind, is_first_kind = loop.first %}{% include "common/reductions.wgsl" %}{% endwith %}
{% endfor %}

struct Params {
    step: Step,
    // Of each small step.
    entries0: vec4<u32>, entries1: vec4<u32>,
    // Status words: the count of rounds, the first of the body's, and the first of their history.
    round: u32, words: u32, history: u32,
    count: u32,
}

const THREADS = {{ 256 if small_steps else 64 }}u;

{% for binding in range(bindings) %}
@group(0) @binding({{ 2 + binding }}) var<storage, read_write> words{{ binding }}: array<u32>;
{% endfor %}
{% if reducers %}
var<workgroup> states: array<State, THREADS>;
{% endif %}
var<private> watch_of_step: u32;

{% macro word(vector, index, high=0) -%}
{% set at = (vector.offset + high) ~ "u + " ~ index ~ " * " ~ vector.stride ~ "u" %}
{% if vector.binding is none %}atomicLoad(&status[{{ at }}]){% else %}words{{ vector.binding }}[{{ at }}]{% endif %}
{%- endmacro %}

{% macro store(vector, index, value) %}
{% if vector.type == "f64" %}
    {{ word(vector, index) }} = u32(bitcast<u64>({{ value }}));
    {{ word(vector, index, 1) }} = head({{ value }});
{% elif vector.type == "vec2<u32>" %}
    {{ word(vector, index) }} = {{ value }}.x;
    {{ word(vector, index, 1) }} = {{ value }}.y;
{% else %}
    {{ word(vector, index) }} = bitcast<u32>({{ value }});
{% endif %}
{% endmacro %}

{% for step in small_steps %}
fn formula{{ loop.index0 }}({% for operand in step.operands %}x{{ loop.index0 }}: {{ operand.type }}, {% endfor %}) -> {{ step.term }} {
{{ step.formula }}
}

fn small_step{{ loop.index0 }}(thread: u32) {
{% set reduces = step.reducer is defined %}
    watch_of_step = {{ step.overflow if reduces else step.watch }}u;
{% if reduces %}
    var state = identity_{{ step.reducer }}();
{% endif %}
    for (var index = thread; index < p.entries{{ loop.index0 // 4 }}[{{ loop.index0 % 4 }}]; index += THREADS) {
{% for operand in step.operands %}
        let x{{ loop.index0 }} = {% if operand.type == "f64" %}from_words({{ word(operand, "index") }}, {{ word(operand, "index", 1) }}){% elif operand.type == "vec2<u32>" %}vec2({{ word(operand, "index") }}, {{ word(operand, "index", 1) }}){% else %}bitcast<{{ operand.type }}>({{ word(operand, "index") }}){% endif %};
{% endfor %}
        let value = formula{{ loop.index0 }}({% for operand in step.operands %}x{{ loop.index0 }}, {% endfor %});
{{ watch(step, step.watch) }}
{% if reduces %}
        state = combined_{{ step.reducer }}(state, state_of_{{ step.reducer }}(value, index));
{% else %}
{{ store(step.result, "index", "value") }}
{% endif %}
    }
{% if reduces %}
    // A tree of fan-in 4. Each level's writers were the last level's only readers of their states.
{% for stride in [64, 16, 4, 1] %}
    if thread < {{ 4 * stride }}u { states[thread] = state; }
    workgroupBarrier();
    if thread < {{ stride }}u {
        let near = combined_{{ step.reducer }}(state, states[thread + {{ stride }}u]);
        let far = combined_{{ step.reducer }}(states[thread + {{ 2 * stride }}u], states[thread + {{ 3 * stride }}u]);
        state = combined_{{ step.reducer }}(near, far);
    }
{% endfor %}
    if thread == 0u {
        let outcome = finished_{{ step.reducer }}(state);
{{ store(step.result, "0u", "outcome") }}
    }
    workgroupBarrier();
{% endif %}
    storageBarrier();
}

{% endfor %}
@compute @workgroup_size(THREADS)
fn main(@builtin(local_invocation_index) thread: u32) {
    if idle(0u, thread) { return; }
    let finished = atomicLoad(&status[p.round]) + 1u;
{% for step in small_steps %}
    small_step{{ loop.index0 }}(thread);
{% endfor %}
    for (var index = thread; index < p.count; index += THREADS) {
        let value = atomicLoad(&status[p.words + index]);
        let entry = p.history + 2u * index;
        if value != 0u && atomicLoad(&status[entry]) == 0u {
            atomicStore(&status[entry], finished);
            atomicStore(&status[entry + 1u], value);
        }
    }
    storageBarrier();
    if thread == 0u {
        atomicStore(&status[p.round], finished);
{% if running is not none %}
        if {{ word(running, "0u") }} == 0u { atomicStore(&status[p.step.gate], 1u); }
{% endif %}
    }
}
