{# A reduction of a fused formula. A thread owns every `parts`-th entry for one result. If there are several parts, it stores
   its state in `values` and `words`, and a step with no formula merges those. #}
{% from "resident/access.wgsl" import each, each_of_part, formula, read, write %}
{% set tag = "_" ~ step.reducer %}
{% call each(step, threads, step.items, step.parts) %}
            var state = identity{{ tag }}();
{% call each_of_part(step.length, step.parts) %}
{% if step.formula is defined %}
                state = combined{{ tag }}(state, state_of{{ tag }}({{ formula(step) }}, k));
{% else %}
                state = combined{{ tag }}(state, State({{ read(step.values, " + k") if step.values is defined else "ZERO" }}, {{ read(step.words, " + k") }}));
{% endif %}
{% endcall %}
{% if step.result is defined %}
            {{ write(step.result, "finished" ~ tag ~ "(state)") }}
{% else %}
            {{ write(step.values, "state.value", " + part") if step.values is defined else "" }}
            {{ write(step.words, "state.word", " + part") }}
{% endif %}
{% endcall %}
