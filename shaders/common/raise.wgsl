{# An atomic maximum that very many threads take part in. Most find a larger word there, and a load is far cheaper. #}
{% macro raise(buffer, index, value) %}
    if {{ value }} > atomicLoad(&{{ buffer }}[{{ index }}]) { atomicMax(&{{ buffer }}[{{ index }}], {{ value }}); }
{% endmacro %}
