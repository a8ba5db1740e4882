// A fused formula and its operands, which are bound from 2 up. The kernel's parameters hold its `constants`, so a new
// value costs no compile. `formula` gives an element of the ring, unless `term` names another type.
{% include "common/formula_functions.wgsl" %}

{% for type in types %}
@group(0) @binding({{ loop.index + 1 }}) var<storage, {{ read }}> operand{{ loop.index0 }}: array<{% if vectors[loop.index0] %}vec4<{{ type }}>{% else %}{{ type }}{% endif %}>;
{% endfor %}

fn constant_words(index: u32) -> vec2<u32> {
    let pair = p.constants[index / 2u];
    return vec2(pair[index % 2u * 2u], pair[index % 2u * 2u + 1u]);
}

fn formula({% for type in types %}x{{ loop.index0 }}: {{ type }}, {% endfor %}) -> {{ term or "Elem" }} {
{{ formula }}
}
