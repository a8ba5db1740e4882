{# What the fragments of a resident loop share. A fragment has its fields in `step`, and reaches an array through the
   WGSL for its `memory` and for the address `at` which an item's entries start; src/resident/access.rs writes those. #}

{# Runs its body for each `member` of the workgroup, each `index` of that member's part of the step, and each `part` of
   the work for one index. With `parts_first`, neighbouring threads take neighbouring parts. #}
{% macro each(step, threads, total, parts=1, parts_first=true) %}
    {
        let first_item = (thread + {{ threads - step.first_thread }}u) % THREADS;
        {% if total <= threads %}if first_item < {{ total }}u { let item = first_item;{% else %}for (var item = first_item; item < {{ total }}u; item += THREADS) {{ "{" }}{% endif +%}
            let member = item / {{ step.count * parts }}u;
            let index = item {% if parts_first %}/ {{ parts }}u {% endif %}% {{ step.count }}u;
            let part = item {% if not parts_first %}/ {{ step.count }}u {% endif %}% {{ parts }}u;
{{ caller() }}
        }
    }
{% endmacro %}

{% macro read(array, further="") -%}
    {% if array.type == "i32" %}bitcast<i32>{% endif %}({{ array.memory }}[{{ array.at }}{{ further }}])
{%- endmacro %}

{% macro write(array, value, further="") -%}
    {{ array.memory }}[{{ array.at }}{{ further }}] = {% if array.type == "i32" %}bitcast<u32>{% endif %}({{ value }});
{%- endmacro %}

{# A step's formula of the entries at the index, and at `k` along any further axes. #}
{% macro formula(step) -%}
    formula{{ step.number }}({% for operand in step.operands %}{{ read(operand, operand.along) }}, {% endfor %})
{%- endmacro %}

{# Runs its body for each `k` below `length` that belongs to this `part`. The loop has the same bounds in every thread, so
   that compilers unroll it and have its loads in flight together. #}
{% macro each_of_part(length, parts) %}
    for (var turn = 0u; turn < {{ length // parts }}u; turn++) {
        let k = turn * {{ parts }}u + part;
{{ caller() }}
    }
{% if length % parts %}
    if part < {{ length % parts }}u {
        let k = {{ length // parts * parts }}u + part;
{{ caller() }}
    }
{% endif %}
{% endmacro %}
