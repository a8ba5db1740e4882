{# A matrix product. A thread owns a tile of `down` by `across` entries, over every `parts`-th position of the depth. Each
   array has three further axes: those of a tile, and the depth or the parts. #}
{% from "resident/access.wgsl" import each, each_of_part, read, write %}
{% macro within(array, row, col, last) %} + {{ row * array.strides[0] + col * array.strides[1] }}u + {{ last }} * {{ array.strides[2] }}u{% endmacro %}
{% macro accumulate(step, k) %}
{% set prepared = {"absolute": "abs", "subtracted": "neg"} %}
{% for row in range(step.down) %}
                let a{{ row }} = {{ prepared[step.form] | default("") }}({{ read(step.a, within(step.a, row, 0, k)) }});
{% endfor %}
{% for col in range(step.across) %}
                let b{{ col }} = {{ "abs" if step.form == "absolute" else "" }}({{ read(step.b, within(step.b, 0, col, k)) }});
{% for row in range(step.down) %}
                sum{{ row }}_{{ col }} = mul_add(a{{ row }}, b{{ col }}, sum{{ row }}_{{ col }});
{% endfor %}
{% endfor %}
{% endmacro %}
{% call each(step, threads, step.items, step.parts, step.parts_first) %}
{% for row in range(step.down) %}{% for col in range(step.across) %}
            var sum{{ row }}_{{ col }} = ZERO;
{% endfor %}{% endfor %}
{% if step.unrolled %}
{% for k in range(step.depth) %}
            {
{{ accumulate(step, k ~ "u") }}
            }
{% endfor %}
{% else %}
{% call each_of_part(step.depth, step.parts) %}
{{ accumulate(step, "k") }}
{% endcall %}
{% endif %}
            var worst = 0u;
{% for row in range(step.down) %}{% for col in range(step.across) %}
{% set sum = "sum" ~ row ~ "_" ~ col %}
{% if step.addend is defined %}
            {{ sum }} = add({{ sum }}, {{ read(step.addend, within(step.addend, row, col, "0u")) }});
{% endif %}
            {{ write(step.result, sum, within(step.result, row, col, "part")) }}
            worst = max(worst, non_finite_bits({{ sum }}));
{% endfor %}{% endfor %}
            report_overflow(worst);
{% endcall %}
