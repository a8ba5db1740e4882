// LU with LAPACK's row pivoting, of small matrices or of a panel. L and U are stored together, and `swaps` gets the row that each
// step exchanged its own for. In turn a thread owns rows, columns, and some entries. A column with no pivot is left as it is.
{% include "common/prelude.wgsl" %}
{% include "common/team.wgsl" %}
{% from "common/team_loops.wgsl" import each_entry, each_step, own_cols, own_items, own_rows, team_barrier %}

struct Params {
    step: Step,
    teams: vec4<u32>, a: vec4<u32>, out: vec4<u32>, swaps: vec4<u32>,
    // `first` is the place of a panel's first row in its matrix.
    rows: u32, cols: u32, first: u32,
}

{% if not in_storage %}
@group(0) @binding(2) var<storage, {{ read }}> a: array<Scalar>;
{% endif %}
@group(0) @binding({{ 2 if in_storage else 3 }}) var<storage, read_write> out: array<Scalar>;
@group(0) @binding({{ 3 if in_storage else 4 }}) var<storage, read_write> swaps: array<u32>;

{% macro entry(row, col) -%}
{% if in_storage %}out[address(p.out, me.matrix, {{ row }}, {{ col }})]{% else %}held[me.base + {{ row }} * (p.cols | 1u) + {{ col }}]{% endif %}
{%- endmacro %}

// The words of a size from the highest, and then one that is higher for an earlier row. The pivot has the largest key.
{% set key_words = 3 if ring == "f64" else 2 %}
fn key_of(size: Elem, row: u32) -> vec3<u32> {
    return vec3(score(size), {{ "u32(bitcast<u64>(size)), ~row" if ring == "f64" else "~row, 0u" }});
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let me = place_of(group, thread);
    let steps = min(p.rows, p.cols);
{% if not in_storage %}
{% call each_entry("p.rows", "p.cols", padded=true) %}
        held[base + row * (p.cols | 1u) + col] = a[address(p.a, matrix, row, col)];
{% endcall %}
{% endif %}
    workgroupBarrier();

{% call each_step("steps") %}
        var key = vec3(0u);
{% call own_items("row", "k", "p.rows") %}
            let own = key_of(rough_size({{ entry("row", "k") }}), row);
            key = select(key, own, (own.x > key.x) | ((own.x == key.x) & ((own.y > key.y) | ((own.y == key.y) & (own.z > key.z)))));
{% endcall %}
        var leads = true;
{% for word in range(key_words) %}
        if leads { atomicMax(&team_words[me.words + {{ word }}u], key[{{ word }}]); }
{{ team_barrier(alone, in_storage) }}
        leads &= atomicLoad(&team_words[me.words + {{ word }}u]) == key[{{ word }}];
{% endfor %}
        let lead = min(~atomicLoad(&team_words[me.words + {{ key_words - 1 }}u]), p.rows - 1u);
{% call own_items("col", "0u", "p.cols") %}
            let moved = {{ entry("k", "col") }};
            {{ entry("k", "col") }} = {{ entry("lead", "col") }};
            {{ entry("lead", "col") }} = moved;
{% endcall %}
{{ team_barrier(alone, in_storage) }}

        if me.lane == 0u {
{% for word in range(key_words) %}
            atomicStore(&team_words[me.words + {{ word }}u], 0u);
{% endfor %}
            if me.is_real { swaps[address(p.swaps, me.matrix, k, 0u)] = p.first + lead; }
        }
        let pivot = {{ entry("k", "k") }};
{% call own_items("row", "k + 1u", "p.rows") %}
            {{ entry("row", "k") }} = select(divided({{ entry("row", "k") }}, pivot), Scalar(), is_negligible(pivot));
{% endcall %}
{{ team_barrier(alone, in_storage) }}

{% call own_cols("col", "k + 1u", "p.cols") %}
            let leading = {{ entry("k", "col") }};
{% call own_rows("row", "k + 1u", "p.rows") %}
                {{ entry("row", "col") }} -= times({{ entry("row", "k") }}, leading);
{% endcall %}
{% endcall %}
{{ team_barrier(alone, in_storage) }}
{% endcall %}

    workgroupBarrier();
{% call each_entry("p.rows", "p.cols", in_storage) %}
{% if in_storage %}
        report_entry(out[address(p.out, matrix, row, col)]);
{% else %}
        out[address(p.out, matrix, row, col)] = held[base + row * (p.cols | 1u) + col];
        report_entry(held[base + row * (p.cols | 1u) + col]);
{% endif %}
{% endcall %}
}
