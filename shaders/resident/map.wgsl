{# A fused formula. A thread owns an entry of the result. #}
{% from "resident/access.wgsl" import each, formula, write %}
{% call each(step, threads, step.items) %}
            {{ write(step.result, formula(step)) }}
{% endcall %}
