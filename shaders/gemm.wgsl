// The register-tiled product. A workgroup owns a tile of C and a thread owns thread_rows × thread_cols
// of it, in named accumulators. Slices of A and B pass through workgroup memory, depth-major and
// double-buffered, while the next slices are on their way into registers.
//
// A line is a row of A or a column of B; a slot is one vec4 of four lines at one depth. An operand
// is loaded "wide" (aligned vec4s), "across" (neighbouring threads on neighbouring lines) or "along"
// (on neighbouring depths). Lines past the edge are read from a clamped address and never stored.
// With `shared` the sums are cut into shares, and with `upper` the tiles below the diagonal are left out.
//
// NVIDIA's compiler is touchy here: forms that differ only in the order of declarations have run 25%
// slower. Time `kron-sum` and `matmul-4096` after any edit.
{% include "common/prelude.wgsl" %}
{% include "common/product.wgsl" %}

{% set threads_across = tile_cols // thread_cols %}
{% set threads_down = tile_rows // thread_rows %}
{% set threads = threads_across * threads_down %}
{# Unless four lines move as one vec4, a slot's lines lie far apart, which keeps each access coalesced.
   The spare slot in a pitch spreads the stores of an operand loaded along the depth over the memory banks. #}
{% set operands = [
    {"name": "a", "load": a_load, "slots": tile_rows // 4, "pitch": tile_rows // 4 + (a_load == "along") | int,
     "packed": a_load == "wide", "first": "first_row", "count": "p.rows"},
    {"name": "b", "load": b_load, "slots": tile_cols // 4, "pitch": tile_cols // 4 + (b_load == "along") | int,
     "packed": wide_store, "first": "first_col", "count": "p.cols"},
] %}
{% macro line(o, slot, part) -%}
    {{ o.first }} + ({{ slot }}) * {{ 4 if o.packed else 1 }}u + {{ part * (1 if o.packed else o.slots) }}u
{%- endmacro %}
{% set depth = "factors.depth" if shared else "p.depth" %}

const DEPTH = {{ tile_depth }}u;

{% for o in operands %}
@group(0) @binding({{ loop.index + 1 }}) var<storage, {{ read }}> {{ o.name }}: array<{{ "Elem4" if o.load == "wide" else "Elem" }}>;
const SLICE_{{ o.name }} = DEPTH * {{ o.pitch }}u;
var<workgroup> tile_{{ o.name }}: array<Elem4, 2u * SLICE_{{ o.name }}>;
{% endfor %}
@group(0) @binding(4) var<storage, read_write> c: array<{{ "Elem4" if wide_store else "Elem" }}>;

{# Calls its body for each slot of a slice that this thread loads. #}
{% macro each_load(o) %}
{% set loads = o.slots * tile_depth %}
{% for u in range((loads + threads - 1) // threads) %}
        {% if (u + 1) * threads > loads %}if thread < {{ loads - u * threads }}u {% endif %}{
{{ caller(o.name ~ u) }}
        }
{% endfor %}
{% endmacro %}

{# Only the first slice can reach past the depth. #}
{% macro fetch(from, ragged) %}
{% for o in operands %}
{% set n = o.name %}
{% call(load) each_load(o) %}
{% for part in range(1 if o.load == "wide" else 4) %}
{% set at = "start_" ~ load ~ "_" ~ part ~ " + " ~ from ~ " * (p." ~ n ~ "_step" ~ (" / 4u)" if o.load == "wide" else ")") %}
            next_{{ load }}{{ "" if o.load == "wide" else "[" ~ part ~ "]" }} = {{ n }}[{{ "min(" ~ at ~ ", last_" ~ n ~ ")" if ragged else at }}];
{% endfor %}
{% endcall %}
{% endfor %}
{% endmacro %}

{% macro stash(ragged) %}
{% for o in operands %}
{% call(load) each_load(o) %}
            tile_{{ o.name }}[half * SLICE_{{ o.name }} + home_{{ load }}] = {% if ragged %}select4(Elem4(), next_{{ load }}, k_{{ load }} < done){% else %}next_{{ load }}{% endif %};
{% endcall %}
{% endfor %}
{% endmacro %}

{% macro read_slots(k, declare) %}
{% for i in range(thread_rows // 4) %}
        {{ declare }} a{{ k }}_{{ i }} = tile_a[from_a + {{ k * operands[0].pitch }}u + {{ i * threads_down }}u];
{% endfor %}
{% for j in range(thread_cols // 4) %}
        {{ declare }} b{{ k }}_{{ j }} = tile_b[from_b + {{ k * operands[1].pitch }}u + {{ j * threads_across }}u];
{% endfor %}
{% endmacro %}

{# With `zigzag`, each multiply-add of floats shares a factor with the one before, which spares a read of a register. #}
{% macro multiply(k) %}
{% for i in range(thread_rows) %}
{% for j in (range(thread_cols) | reverse if i % 2 else range(thread_cols)) if zigzag %}
        sum{{ i }}_{{ j // 4 }}[{{ j % 4 }}] = fma(a{{ k }}_{{ i // 4 }}[{{ i % 4 }}], b{{ k }}_{{ j // 4 }}[{{ j % 4 }}], sum{{ i }}_{{ j // 4 }}[{{ j % 4 }}]);
{% endfor %}
{% for j in range(thread_cols // 4) if not zigzag %}
        sum{{ i }}_{{ j }} = mac(sum{{ i }}_{{ j }}, splat4(a{{ k }}_{{ i // 4 }}[{{ i % 4 }}]), b{{ k }}_{{ j }});
{% endfor %}
{% endfor %}
{% endmacro %}

@compute @workgroup_size({{ threads }})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let tiles_across = ceil_div(p.cols, {{ tile_cols }}u);
    let tiles_down = ceil_div(p.rows, {{ tile_rows }}u);
    let band = group / tiles_across;
    let matrix = band / tiles_down;
    let first_row = (band - matrix * tiles_down) * {{ tile_rows }}u;
    let first_col = (group - band * tiles_across) * {{ tile_cols }}u;
{% if upper %}
    if first_row >= first_col + {{ tile_cols }}u { return; }
{% endif %}
{% if shared %}
    let factors = factors_of(matrix);
{% endif %}
    // Neighbouring threads form squares, so that they read fewer distinct slots at a time. Stores of
    // single words need longer runs across.
{% set wanted = 4 if wide_store or ring == "f64" else 2 %}
{% set side = wanted if threads_across % wanted == 0 and threads_down % wanted == 0 else 1 %}
    let square = thread / {{ side * side }}u;
    let corner = thread % {{ side * side }}u;
    let across = square % {{ threads_across // side }}u * {{ side }}u + ((corner & 1u) | ((corner >> 1u) & 2u));
    let down = square / {{ threads_across // side }}u * {{ side }}u + (((corner >> 1u) & 1u) | ((corner >> 2u) & 2u));

{% for o in operands %}
{% set n = o.name %}
{% set per = 4 if o.load == "wide" else 1 %}
    let base_{{ n }} = {% if shared %}factors.{{ n }}{% else %}p.{{ n }} + matrix * p.{{ n }}_batch{% endif %};
    let last_{{ n }} = (base_{{ n }} + ({{ o.count }} - 1u) * p.{{ n }}_line + ({{ depth }} - 1u) * p.{{ n }}_step) / {{ per }}u;
{% for u in range((o.slots * tile_depth + threads - 1) // threads) %}
{% set load = n ~ u %}
{% set index = "(thread + " ~ u * threads ~ "u)" %}
    let k_{{ load }} = {{ index }} {% if o.load == "along" %}% DEPTH{% else %}/ {{ o.slots }}u{% endif %};
    let slot_{{ load }} = {{ index }} {% if o.load == "along" %}/ DEPTH{% else %}% {{ o.slots }}u{% endif %};
{% for part in range(4 // per) %}
    let start_{{ load }}_{{ part }} = (base_{{ n }} + min({{ line(o, "slot_" ~ load, part) }}, {{ o.count }} - {{ per }}u) * p.{{ n }}_line + k_{{ load }} * p.{{ n }}_step) / {{ per }}u;
{% endfor %}
    let home_{{ load }} = k_{{ load }} * {{ o.pitch }}u + slot_{{ load }};
    var next_{{ load }}: Elem4;
{% endfor %}
{% endfor %}

{% for i in range(thread_rows) %}
   {% for j in range(thread_cols // 4) %} var sum{{ i }}_{{ j }} = Acc4();{% endfor +%}
{% endfor %}

    // The ragged slice goes first, so that the loop has no edge to test.
    var done = ({{ depth }} - 1u) % DEPTH + 1u;
    var half = 0u;
{{ fetch("0u", true) }}
{{ stash(true) }}
    workgroupBarrier();
    var from_a = down;
    var from_b = across;
{{ read_slots(0, "var") }}
    loop {
        let more = done < {{ depth }};
        if more {
{{ fetch("done", false) }}
        }
{% for k in range(1, tile_depth) %}
{{ read_slots(k, "let") }}
{{ multiply(k - 1) }}
{% endfor %}
        done += DEPTH;
        half = 1u - half;
        if more {
{{ stash(false) }}
        }
        // The slices just stashed are complete, and nobody reads the other half any more. The last depth
        // is multiplied while the next slice's first is read.
        workgroupBarrier();
        from_a = half * SLICE_a + down;
        from_b = half * SLICE_b + across;
{{ read_slots(0, "") }}
{{ multiply(tile_depth - 1) }}
        if !more { break; }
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

    var worst = 0u;
{# Old values are loaded two rows at a time: loads overlap, and the registers still suffice. #}
{% for pair in range(thread_rows) | batch(2) %}
{% for i in pair if accumulate %}
{% for j in range(thread_cols // 4) %}
    out{{ i }}_{{ j }} = combine4(Elem4({% for part in parts %}c[left{{ i }} + right{{ j }}_{{ part }}], {% endfor %}), out{{ i }}_{{ j }});
{% endfor %}
{% endfor %}
{% for i in pair %}
{% for j in range(thread_cols // 4) %}
{% for part in parts %}
{% set value = "out" ~ i ~ "_" ~ j ~ ("" if wide_store else "[" ~ part ~ "]") %}
    if (row{{ i }} < p.rows) & (col{{ j }}_{{ part }} < p.cols) {
        c[left{{ i }} + right{{ j }}_{{ part }}] = {{ value }};
        worst = max(worst, non_finite_bits{{ "4" if wide_store else "" }}({{ value }}));
    }
{% endfor %}
{% endfor %}
{% endfor %}
{% endfor %}
    report_overflow(worst);
}
