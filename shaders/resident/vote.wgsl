{# Keeps the workgroup in the loop if one of its members is running. #}
{% from "resident/access.wgsl" import each, read %}
{% call each(step, threads, step.items) %}
            if {{ read(step.running) }} != 0u { atomicStore(&running_until, counter[0] + 1u); }
{% endcall %}
