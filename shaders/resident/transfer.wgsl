{# Copies between storage and workgroup memory. A thread owns an entry. #}
{% from "resident/access.wgsl" import each, read, write %}
{% call each(step, threads, step.items) %}
            {{ write(step.to, read(step.from)) }}
{% endcall %}
