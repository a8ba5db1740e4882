// Ends a round of a loop: it counts the round, and sets the loop's gate if no member is `running`. It is one workgroup,
// which has read the gate before it sets it. It also hands a few small values on to their slots, which saves their copies a
// dispatch each.
//
// The status words of the body gather what all rounds report. So that the host can tell which round failed, each of
// them has two more in the history: one plus the round in which it was first set, and its value after that round.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    // For each small value: where it starts, where its slot starts, and its length, in words.
    value_at: vec4<u32>, slot_at: vec4<u32>, lengths: vec4<u32>,
    // Status words: the count of rounds, the first of the body's, and the first of their history.
    round: u32, words: u32, history: u32,
    count: u32, running: u32,
}

const THREADS = 64u;

{% for index in range(handed) %}
@group(0) @binding({{ 2 + index }}) var<storage, {{ read }}> value{{ index }}: array<u32>;
@group(0) @binding({{ 2 + handed + (1 if stops else 0) + index }}) var<storage, read_write> slot{{ index }}: array<u32>;
{% endfor %}
{% if stops %}
@group(0) @binding({{ 2 + handed }}) var<storage, {{ read }}> running: array<u32>;
{% endif %}

@compute @workgroup_size(THREADS)
fn main(@builtin(local_invocation_index) thread: u32) {
    if idle(0u, thread) { return; }
{% for index in range(handed) %}
    for (var word = thread; word < p.lengths[{{ index }}]; word += THREADS) {
        slot{{ index }}[p.slot_at[{{ index }}] + word] = value{{ index }}[p.value_at[{{ index }}] + word];
    }
{% endfor %}
    let finished = atomicLoad(&status[p.round]) + 1u;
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
{% if stops %}
        if running[p.running] == 0u { atomicStore(&status[p.step.gate], 1u); }
{% endif %}
    }
}
