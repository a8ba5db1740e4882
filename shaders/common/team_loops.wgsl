{# The loops of the kernels that include common/team.wgsl. Each has its `Place` in `me`. #}

{# Runs its body for each `row` and `col` of each `matrix` of the workgroup, whose part of `held` starts at `base`. All threads
   share the entries out, so that loads and stores are coalesced. Only with `padded` does it run for teams past the batch. #}
{% macro each_entry(rows, cols, in_storage=false, padded=false) %}
    for (var item = thread; item < {% if padded %}me.teams{% else %}min(me.teams, p.teams.w - me.first){% endif %} * {{ rows }} * {{ cols }}; item += THREADS) {
{% if in_storage %}
        let team = 0u;
        let col = item / {{ rows }};
        let row = item - col * {{ rows }};
{% else %}
        let line = small_quotient(item, {{ cols }});
        let col = item - line * {{ cols }};
        let team = small_quotient(line, {{ rows }});
        let row = line - team * {{ rows }};
{% endif %}
        let matrix = min(me.first + team, p.teams.w - 1u);
        let base = team * p.teams.z;
{{ caller() }}
    }
{% endmacro %}

{# Runs its body, which has barriers, for each `k` below `count`. #}
{% macro each_step(count) %}
    for (var remaining = {{ count }}; remaining > 0u; remaining--) {
        // FXC refuses the barriers if a thread's own loop reads this loop's counter, or a plain copy of it.
        let k = {{ count }} - remaining;
{{ caller() }}
    }
{% endmacro %}

{# Each runs its body for the rows, or the columns, in a range that belong to this thread. #}
{% macro own_rows(name, start, end) %}
    for (var {{ name }} = first_from({{ start }}, me.down, p.teams.x); {{ name }} < {{ end }}; {{ name }} += p.teams.x) {
{{ caller() }}
    }
{% endmacro %}

{% macro own_cols(name, start, end) %}
    for (var {{ name }} = first_from({{ start }}, me.across, p.teams.y); {{ name }} < {{ end }}; {{ name }} += p.teams.y) {
{{ caller() }}
    }
{% endmacro %}

{# The same for indices that all threads of a team share out. #}
{% macro own_items(name, start, end) %}
    for (var {{ name }} = {{ start }} + me.lane; {{ name }} < {{ end }}; {{ name }} += me.lanes) {
{{ caller() }}
    }
{% endmacro %}

{% macro team_barrier(alone, in_storage=false) %}
{% if in_storage %}
    storageBarrier();
{% endif %}
{% if not alone %}
    workgroupBarrier();
{% endif %}
{% endmacro %}
