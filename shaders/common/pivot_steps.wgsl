{# The loop of Gauss-Jordan steps on rows held in registers, as part of a function body. #}
    // Thread `lane` holds the rows lane + r·LANES as xr_0, xr_1, ... Rows never move: stepr becomes
    // 1 + the step at which row r was the pivot, and that row is not divided by pivotr until the end.
    // The eliminated column's place takes the new column of the transform. Each update writes one
    // register to the left, so the next pivot column is always the first and the loop stays rolled;
    // in the end, column c is in register WIDTH - steps + c.
    for (var step = 0u; step < steps; step++) {
        var key = 0u;
{% for r in range(held) %}
        key = max(key, select(0u, key_of(x{{ r }}_0, row{{ r }}), step{{ r }} == 0u));
{% endfor %}
        vote(first_ballot + step, max(key, lane));
        workgroupBarrier();
        let winner = atomicLoad(&ballots[first_ballot + step]);
        let found = winner > ROW_MASK;
{% for r in range(held) %}
        let leads{{ r }} = found && (winner & ROW_MASK) == row{{ r }};
        if leads{{ r }} {
{% for c in range(0, width, 4) %}
            pivot_row[first_slot + {{ c // 4 }}u] = Elem4({% for q in range(4) %}x{{ r }}_{{ c + q }}, {% endfor %});
{% endfor %}
            step{{ r }} = first_step + step + 1u;
            pivot{{ r }} = x{{ r }}_0;
        }
{% endfor %}
        // The next step's first barrier keeps this row until all have read it.
        workgroupBarrier();
        let lead0 = pivot_row[first_slot];
        let reciprocal = neg(recip(lead0.x));
{% for r in range(held) %}
        let factor{{ r }} = select(ZERO, quotient(x{{ r }}_0, lead0.x, reciprocal), found && !leads{{ r }});
        // A column with no pivot stays as it is.
        let last{{ r }} = select(select(x{{ r }}_0, factor{{ r }}, found), ONE, leads{{ r }});
{% endfor %}
{% for c in range(1, width) %}
{% if c % 4 == 0 %}
        let lead{{ c // 4 }} = pivot_row[first_slot + {{ c // 4 }}u];
{% endif %}
{% for r in range(held) %}
        x{{ r }}_{{ c - 1 }} = mul_add(factor{{ r }}, lead{{ c // 4 }}[{{ c % 4 }}], x{{ r }}_{{ c }});
{% endfor %}
{% endfor %}
{% for r in range(held) %}
        x{{ r }}_{{ width - 1 }} = last{{ r }};
{% endfor %}
    }
