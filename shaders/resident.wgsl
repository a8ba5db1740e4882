// Some rounds of a whole loop. A workgroup owns MEMBERS members of the batch, and keeps their values in workgroup memory.
// A round is a list of `levels` with a barrier after each. A level is a list of independent steps, each of which is a
// fragment in resident/. Whatever might deserve a warning or an error sets the watching word, and nothing else.
{% include "common/prelude.wgsl" %}
{% include "common/formula_functions.wgsl" %}
{% for kind in reducers %}
{% with tag = "_" ~ kind, is_first_kind = loop.first %}{% include "common/reductions.wgsl" %}{% endwith %}
{% endfor %}

struct Params {
    step: Step,
    rounds: u32, rounds_per_dispatch: u32,
    // The status word that counts the loop's dispatches, or 0 if it has only one.
    finished_dispatches: u32,
}

const THREADS = {{ threads }}u;
const MEMBERS = {{ members }}u;
{% for offset in offsets %}
const AT_{{ loop.index0 }} = {{ offset }}u;
{% endfor %}

@group(0) @binding(2) var<storage, read_write> stored_words: array<u32>;
@group(0) @binding(3) var<storage, read_write> stored_numbers: array<Elem>;

var<workgroup> words: array<u32, {{ lengths[0] }}>;
var<workgroup> numbers: array<Elem, {{ lengths[1] }}>;
var<workgroup> first_round: u32;
// One plus the last round after which a member of this workgroup was running.
var<workgroup> running_until: atomic<u32>;

var<private> first_member: u32;
// An array, so that steps read it as they read any other value.
var<private> counter: array<u32, 1>;

// Places past the end of the batch repeat its last member, and store the same values.
fn member_id(member: u32) -> u32 { return min(first_member + member, {{ batch - 1 }}u); }

{% include "resident/functions.wgsl" %}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    first_member = group * MEMBERS;
    if thread == 0u {
        first_round = select(atomicLoad(&status[p.finished_dispatches]), 0u, p.finished_dispatches == 0u) * p.rounds_per_dispatch;
        atomicStore(&running_until, 0u);
    }
{% for step in loads.steps %}
{% include "resident/transfer.wgsl" %}
{% endfor %}
    let first = workgroupUniformLoad(&first_round);
    let rounds = p.rounds_per_dispatch;
    for (var done = 0u; done < rounds; done++) {
        counter[0] = first + done;
        if first + done >= p.rounds { break; }
{% for level in levels %}
{% for step in level.steps %}
{% include "resident/" ~ step.kind ~ ".wgsl" %}
{% endfor %}
{% if level.uses_storage %}
        storageBarrier();
{% endif %}
{% if not (loop.last and stops) %}
        workgroupBarrier();
{% endif %}
{% endfor %}
{% if stops %}
        if workgroupUniformLoad(&running_until) <= first + done { break; }
{% endif %}
    }
    // The places that repeat the last member have all read it by now.
    storageBarrier();
{% for step in stores.steps %}
{% include "resident/transfer.wgsl" %}
{% endfor %}
}
