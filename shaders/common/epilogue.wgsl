// A formula that a kernel applies to each of its results as it stores them, in place of a dispatch of its own. Its other
// operands are dense or scalars, and are bound after the kernel's own. The kernel includes the formulas' functions.
{% from "common/watch.wgsl" import watch %}
{% for operand in epilogue.operands if operand.binding is defined %}
@group(0) @binding({{ operand.binding }}) var<storage, {{ read }}> epilogue_operand{{ operand.binding }}: array<{{ operand.type }}>;
{% endfor %}
@group(0) @binding({{ epilogue.binding }}) var<storage, read_write> epilogue_result: array<{{ epilogue.type }}>;

fn epilogue_formula({% for operand in epilogue.operands %}x{{ loop.index0 }}: {{ operand.type }}, {% endfor %}) -> {{ epilogue.type }} {
{{ epilogue.formula }}
}

fn finish_entry(index: u32, own: {{ epilogue.own_type }}) {
{% for operand in epilogue.operands %}
    let x{{ loop.index0 }} = {% if operand.binding is defined %}epilogue_operand{{ operand.binding }}[{{ operand.offset }}u + index * {{ operand.stride }}u]{% else %}own{% endif %};
{% endfor %}
    let value = epilogue_formula({% for operand in epilogue.operands %}x{{ loop.index0 }}, {% endfor %});
    epilogue_result[index] = value;
{{ watch(epilogue, epilogue.watch) }}
}
