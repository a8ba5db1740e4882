{# Entries of a factorisation in workgroup memory, where they are packed into vec4s so that one load brings several. A thread must be
   the only writer of a whole vec4. #}
{% set per_quad = 2 if complex is defined else 4 %}

{# An entry of a vec4, by a number that is known here. #}
{% macro part_of(quad, index) %}{{ quad }}.{{ (["xy", "zw"] if complex is defined else "xyzw")[index % per_quad] }}{% endmacro %}

{# Declares `entry_at` and `set_entry`, for the entry at an index from the vec4 `first` of an array on. #}
{% macro access_by_index(array) %}
const PER_QUAD = {{ per_quad }}u;

{% if complex is defined %}
fn entry_at(first: u32, index: u32) -> Scalar {
    let quad = {{ array }}[first + index / 2u];
    return select(quad.xy, quad.zw, index % 2u == 1u);
}

fn set_entry(first: u32, index: u32, z: Scalar) {
    {{ array }}[first + index / 2u] = select({{ array }}[first + index / 2u], Elem4(z, z), vec4(0u, 0u, 1u, 1u) == vec4(index % 2u));
}
{% else %}
fn entry_at(first: u32, index: u32) -> Scalar { return {{ array }}[first + index / 4u][index % 4u]; }
fn set_entry(first: u32, index: u32, z: Scalar) { {{ array }}[first + index / 4u][index % 4u] = z; }
{% endif %}
{% endmacro %}
