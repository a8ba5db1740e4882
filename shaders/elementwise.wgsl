// A fused formula over a box of up to four dimensions, with strided and broadcast operands. It also
// serves as copy, fill and conversion. A thread owns `items` entries, or aligned vec4s if `wide`,
// a workgroup's width apart.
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

{% macro address(view, at) -%}
    (p.offsets[{{ view // 4 }}][{{ view % 4 }}] + dot({{ at }}, p.strides[{{ view }}]))
{%- endmacro %}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let count = p.extent.x * p.extent.y * p.extent.z * p.extent.w / PER_ITEM;
    let start = group * THREADS * {{ items }}u + thread;
{% for item in range(items) %}
    let at{{ item }} = position(min(start + {{ item }}u * THREADS, count - 1u));
{% for vector in vectors %}
    let x{{ loop.index0 }}_{{ item }} = operand{{ loop.index0 }}[{{ address(loop.index0, "at" ~ item) }}{% if vector %} / 4u{% endif %}];
{% endfor %}
{% endfor %}

    var worst = 0u;
{% for item in range(items) %}
    if start + {{ item }}u * THREADS < count {
        let value = {{ stored }}(
{% for part in range(4 if wide else 1) %}
            formula({% for vector in vectors %}x{{ loop.index0 }}_{{ item }}{% if vector %}[{{ part }}]{% endif %}, {% endfor %}),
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
                counts &= {{ excuse }}(Elem(x{{ loop.index0 }}_{{ item }}{% if vector %}[{{ part }}]{% endif %}));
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
