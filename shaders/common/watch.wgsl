{# Sets the status word of a formula if its `value` is not finite, or is NaN, and none of x0, x1, … excuses that. #}
{% macro watch(formula, word) %}
{% if formula.checked %}
    if {{ "is_nan" if formula.nan_only else "!is_finite" }}(value){% for excuses in formula.excusing %}{% if excuses %} && {{ formula.excuse }}(x{{ loop.index0 }}){% endif %}{% endfor %} {
        atomicStore(&status[{{ word }}u], 1u);
    }
{% endif %}
{% endmacro %}
