// The register-tiled product. A workgroup owns a tile of C and a thread owns thread_rows × thread_cols
// of it, in named accumulators. Slices of A and B pass through workgroup memory, depth-major and
// double-buffered, while the next slices are on their way into registers.
//
// A line is a row of A or a column of B; a slot is one vec4 of four lines at one depth. An operand
// is loaded "wide" (aligned vec4s), "across" (neighbouring threads on neighbouring lines) or "along"
// (on neighbouring depths). Lines past the edge are read from a clamped address and never stored.
{% include "common/prelude.wgsl" %}
{% include "common/product.wgsl" %}

{% set threads_across = tile_cols // thread_cols %}
{% set threads_down = tile_rows // thread_rows %}
{% set threads = threads_across * threads_down %}
{# Unless four lines move as one vec4, a slot's lines lie far apart, which keeps each access coalesced. #}
{% set operands = [
    {"name": "a", "load": a_load, "slots": tile_rows // 4, "packed": a_load == "wide", "first": "first_row", "count": "p.rows"},
    {"name": "b", "load": b_load, "slots": tile_cols // 4, "packed": wide_store, "first": "first_col", "count": "p.cols"},
] %}
{% macro line(o, slot, part) -%}
    {{ o.first }} + ({{ slot }}) * {{ 4 if o.packed else 1 }}u + {{ part * (1 if o.packed else o.slots) }}u
{%- endmacro %}

const DEPTH = {{ tile_depth }}u;

{% for o in operands %}
@group(0) @binding({{ loop.index + 1 }}) var<storage, {{ read }}> {{ o.name }}: array<{{ "Elem4" if o.load == "wide" else "Elem" }}>;
// The spare slot spreads the stores of an operand loaded along the depth over the memory banks.
const PITCH_{{ o.name }} = {{ o.slots + (1 if o.load == "along" else 0) }}u;
var<workgroup> tile_{{ o.name }}: array<Elem4, 2u * DEPTH * PITCH_{{ o.name }}>;
{% endfor %}
@group(0) @binding(4) var<storage, read_write> c: array<{{ "Elem4" if wide_store else "Elem" }}>;

{% macro fetch(from) %}
{% for o in operands %}
{% for u in range((o.slots * tile_depth + threads - 1) // threads) %}
{% set n = o.name %}
{% if o.load == "wide" %}
        next_{{ n }}{{ u }} = {{ n }}[min(start_{{ n }}{{ u }} + {{ from }} * (p.{{ n }}_step / 4u), last_{{ n }})];
{% else %}
        next_{{ n }}{{ u }} = Elem4(
{% for part in range(4) %}
            {{ n }}[min(start_{{ n }}{{ u }} + {{ from }} * p.{{ n }}_step + {{ part * (1 if o.packed else o.slots) }}u * p.{{ n }}_line, last_{{ n }})],
{% endfor %}
        );
{% endif %}
{% endfor %}
{% endfor %}
{% endmacro %}

{% macro stash(ragged) %}
{% for o in operands %}
{% for u in range((o.slots * tile_depth + threads - 1) // threads) %}
{% set n = o.name %}
        {% if (u + 1) * threads > o.slots * tile_depth %}if place.thread < {{ o.slots * tile_depth - u * threads }}u {% endif %}{
            tile_{{ n }}[(half + k_{{ n }}{{ u }}) * PITCH_{{ n }} + slot_{{ n }}{{ u }}] =
                {% if ragged %}select(Elem4(), next_{{ n }}{{ u }}, k_{{ n }}{{ u }} < done){% else %}next_{{ n }}{{ u }}{% endif %};
        }
{% endfor %}
{% endfor %}
{% endmacro %}

@compute @workgroup_size({{ threads }})
fn main(place: Place) {
    if idle(place) { return; }
    let group = group_of(place);
    let tiles_across = ceil_div(p.cols, {{ tile_cols }}u);
    let tiles_down = ceil_div(p.rows, {{ tile_rows }}u);
    let band = group / tiles_across;
    let matrix = band / tiles_down;
    let first_row = (band - matrix * tiles_down) * {{ tile_rows }}u;
    let first_col = (group - band * tiles_across) * {{ tile_cols }}u;
    let across = place.thread % {{ threads_across }}u;
    let down = place.thread / {{ threads_across }}u;

{% for o in operands %}
{% set n = o.name %}
{% set per = 4 if o.load == "wide" else 1 %}
    let base_{{ n }} = p.{{ n }} + matrix * p.{{ n }}_batch;
    let last_{{ n }} = (base_{{ n }} + ({{ o.count }} - 1u) * p.{{ n }}_line + (p.depth - 1u) * p.{{ n }}_step) / {{ per }}u;
{% for u in range((o.slots * tile_depth + threads - 1) // threads) %}
{% set unit = "(place.thread + " ~ u * threads ~ "u)" %}
    let k_{{ n }}{{ u }} = {{ unit }} {% if o.load == "along" %}% DEPTH{% else %}/ {{ o.slots }}u{% endif %};
    let slot_{{ n }}{{ u }} = {{ unit }} {% if o.load == "along" %}/ DEPTH{% else %}% {{ o.slots }}u{% endif %};
    let start_{{ n }}{{ u }} = (base_{{ n }} + ({{ line(o, "slot_" ~ n ~ u, 0) }}) * p.{{ n }}_line + k_{{ n }}{{ u }} * p.{{ n }}_step) / {{ per }}u;
    var next_{{ n }}{{ u }}: Elem4;
{% endfor %}
{% endfor %}

{% for i in range(thread_rows) %}
   {% for j in range(thread_cols // 4) %} var sum{{ i }}_{{ j }} = Acc4();{% endfor +%}
{% endfor %}

    // The ragged slice goes first, so that the loop has no edge to test.
    var done = (p.depth - 1u) % DEPTH + 1u;
    var half = 0u;
{{ fetch("0u") }}
{{ stash(true) }}
    loop {
        // The slices just stashed are complete, and nobody reads the other half any more.
        workgroupBarrier();
        let more = done < p.depth;
        if more {
{{ fetch("done") }}
        }
        let from_a = half * PITCH_a + down;
        let from_b = half * PITCH_b + across;
{% for k in range(tile_depth) %}
        {
{% for i in range(thread_rows // 4) %}
            let a{{ i }} = tile_a[from_a + {{ k }}u * PITCH_a + {{ i * threads_down }}u];
{% endfor %}
{% for j in range(thread_cols // 4) %}
            let b{{ j }} = tile_b[from_b + {{ k }}u * PITCH_b + {{ j * threads_across }}u];
{% endfor %}
{% for i in range(thread_rows) %}
{% for j in range(thread_cols // 4) %}
            sum{{ i }}_{{ j }} = mac(sum{{ i }}_{{ j }}, Elem4(a{{ i // 4 }}[{{ i % 4 }}]), b{{ j }});
{% endfor %}
{% endfor %}
        }
{% endfor %}
        if !more { break; }
        done += DEPTH;
        half = DEPTH - half;
{{ stash(false) }}
    }

{% set parts = [0] if wide_store else range(4) %}
{% set per = 4 if wide_store else 1 %}
{% for j in range(thread_cols // 4) %}
{% for part in parts %}
    let col{{ j }}_{{ part }} = {{ line(operands[1], "across + " ~ j * threads_across ~ "u", part) }};
    let right{{ j }}_{{ part }} = col_offset(min(col{{ j }}_{{ part }}, p.cols - {{ per }}u)) / {{ per }}u;
{% endfor %}
{% endfor %}
{% for i in range(thread_rows) %}
    let row{{ i }} = {{ line(operands[0], "down + " ~ i // 4 * threads_down ~ "u", i % 4) }};
    let left{{ i }} = (p.c + matrix * p.c_batch + row_offset(min(row{{ i }}, p.rows - 1u))) / {{ per }}u;
{% for j in range(thread_cols // 4) %}
    var out{{ i }}_{{ j }} = reduce(sum{{ i }}_{{ j }});
{% endfor %}
{% endfor %}

    // All loads come before any store, so that they overlap.
    if p.mode != ASSIGN {
{% for i in range(thread_rows) %}
{% for j in range(thread_cols // 4) %}
        out{{ i }}_{{ j }} = combine4(Elem4({% for part in parts %}c[left{{ i }} + right{{ j }}_{{ part }}], {% endfor %}), out{{ i }}_{{ j }});
{% endfor %}
{% endfor %}
    }

    var loudest = 0u;
{% for i in range(thread_rows) %}
{% for j in range(thread_cols // 4) %}
{% for part in parts %}
{% set value = "out" ~ i ~ "_" ~ j ~ ("" if wide_store else "[" ~ part ~ "]") %}
    if row{{ i }} < p.rows && col{{ j }}_{{ part }} < p.cols {
        c[left{{ i }} + right{{ j }}_{{ part }}] = {{ value }};
        loudest = max(loudest, alarm{{ "4" if wide_store else "" }}({{ value }}));
    }
{% endfor %}
{% endfor %}
{% endfor %}
    report_overflow(loudest);
}
