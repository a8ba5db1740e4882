// A fused formula over a box of up to four dimensions, with strided and broadcast operands. It also
// serves as copy, fill and conversion. A thread owns `items` entries, or aligned vec4s if `wide`,
// a workgroup's width apart. It takes four entries of a `gathered` operand one by one. If `tiled`, a workgroup owns a tile of the
// last two axes, so that an operand that is contiguous along the other one is read in whole sectors too.
// If it is `selective`, a value that is not finite is reported only where each `excusing` operand passes `excuse`,
// and with `nan_only` an infinity never is.
{% include "common/prelude.wgsl" %}
{% include "common/formula.wgsl" %}
{# The type of an entry of the result, and of what one store writes. #}
{% set entry = term or "Elem" %}
{% set stored = entry if not wide else "vec4<" ~ term ~ ">" if term else "Elem4" %}

struct Params {
    step: Step,
    extent: vec4<u32>,
    // Of the operands, then of the result.
    offsets: array<vec4<u32>, 2>,
    strides: array<vec4<u32>, 7>,
    constants: array<vec4<u32>, 8>,
}

const THREADS = {{ threads }}u;
const PER_ITEM = {{ 4 if wide else 1 }}u;

@group(0) @binding({{ types | length + 2 }}) var<storage, read_write> result: array<{{ stored }}>;

fn position(item: u32) -> vec4<u32> {
    var at = vec4(0u);
    var rest = item * PER_ITEM;
{% for axis in range(3, 4 - rank, -1) %}
    at[{{ axis }}] = rest % p.extent[{{ axis }}];
    rest /= p.extent[{{ axis }}];
{% endfor %}
    at[{{ 4 - rank }}] = rest;
    return at;
}

{% if tiled %}
const TILE_ROWS = 32u;
const TILE_COLS = 8u * {{ items }}u * PER_ITEM;

// That of a thread's first item. A run of 32 threads is 8 rows of 4 vec4s, or 4 rows of 8 entries.
fn position_in_tile(group: u32, thread: u32) -> vec4<u32> {
    let across = ceil_div(p.extent.w, TILE_COLS);
    let down = ceil_div(p.extent.z, TILE_ROWS);
    let plane = group / across / down;
{% if wide %}
    let within = vec2(thread / 4u % 32u, 4u * (thread % 4u + thread / 128u * 4u));
{% else %}
    let within = vec2(thread / 8u, thread % 8u);
{% endif %}
    return vec4(plane / p.extent.y, plane % p.extent.y, within + vec2(group / across % down * TILE_ROWS, group % across * TILE_COLS));
}
{% endif %}

{% macro address(view, at) -%}
    (p.offsets[{{ view // 4 }}][{{ view % 4 }}] + dot({{ at }}, p.strides[{{ view }}]))
{%- endmacro %}
{% macro argument(operand, item, part) -%}
    x{{ operand }}_{{ item }}{% if vectors[operand] or gathered[operand] %}[{{ part }}]{% endif %}
{%- endmacro %}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
{% if tiled %}
    let start = position_in_tile(group, thread);
{% else %}
    let count = p.extent.x * p.extent.y * p.extent.z * p.extent.w / PER_ITEM;
    let start = group * THREADS * {{ items }}u + thread;
{% endif %}
{% for item in range(items) %}
{% if tiled %}
    let wanted{{ item }} = start + vec4(0u, 0u, 0u, {{ 8 * item }}u * PER_ITEM);
    let at{{ item }} = min(wanted{{ item }}, p.extent - vec4(1u, 1u, 1u, PER_ITEM));
    let is_inside{{ item }} = all(wanted{{ item }} == at{{ item }});
{% else %}
    let at{{ item }} = position(min(start + {{ item }}u * THREADS, count - 1u));
    let is_inside{{ item }} = start + {{ item }}u * THREADS < count;
{% endif %}
{% for vector in vectors %}
{% set operand = loop.index0 %}
{% if gathered[operand] %}
    let x{{ operand }}_{{ item }} = vec4({% for part in range(4) %}operand{{ operand }}[{{ address(operand, "at" ~ item) }} + {{ part }}u * p.strides[{{ operand }}].w], {% endfor %});
{% else %}
    let x{{ operand }}_{{ item }} = operand{{ operand }}[{{ address(operand, "at" ~ item) }}{% if vector %} / 4u{% endif %}];
{% endif %}
{% endfor %}
{% endfor %}

    var worst = 0u;
{% for item in range(items) %}
    if is_inside{{ item }} {
        let value = {{ stored }}(
{% for part in range(4 if wide else 1) %}
            formula({% for vector in vectors %}{{ argument(loop.index0, item, part) }}, {% endfor %}),
{% endfor %}
        );
        result[{{ address(types | length, "at" ~ item) }} / PER_ITEM] = value;
{% if selective %}
        if non_finite_bits{{ "4" if wide else "" }}(value) >= NON_FINITE {
{% for part in range(4 if wide else 1) %}
            {
                let entry = value{% if wide %}[{{ part }}]{% endif %};
                var counts = {{ "is_nan(entry)" if nan_only else "!is_finite(entry)" }};
{% for vector in vectors %}
{% if excusing[loop.index0] %}
                counts &= {{ excuse }}(Elem({{ argument(loop.index0, item, part) }}));
{% endif %}
{% endfor %}
                worst = select(worst, NON_FINITE, counts);
            }
{% endfor %}
        }
{% elif not term %}
        worst = max(worst, non_finite_bits{{ "4" if wide else "" }}(value));
{% endif %}
    }
{% endfor %}
    report_overflow(worst);
}
