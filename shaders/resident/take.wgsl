{# Reads entries at indices, or writes them if it `puts`. A thread owns a picked entry. #}
{% from "resident/access.wgsl" import each, read, write %}
{% call each(step, threads, step.items) %}
            let written = {{ read(step.indices) }};
            let wanted = bitcast<u32>(select(written, written + {{ step.length }}, written < 0));
            report_trouble(wanted >= {{ step.length }}u);
            let k = min(wanted, {{ step.length - 1 }}u);
{% if step.puts %}
            {{ write(step.whole, read(step.picked), step.whole.along) }}
{% else %}
            {{ write(step.picked, read(step.whole, step.whole.along)) }}
{% endif %}
{% endcall %}
