{# Gauss-Jordan steps on rows that are held in registers, as a macro for a function body. #}

{# A key holds an entry's score above its row. Compilers turn the atomic maximum into a subgroup's
   reduction by themselves, and that is faster than asking for `subgroupMax`. #}
{% macro propose_pivot(held, lane, key_index) %}
    {
        var key = 0u;
{% for r in range(held) %}
        key = max(key, (pivot_score(x{{ r }}_0) & open{{ r }}) | {{ r }}u);
{% endfor %}
        atomicMax(&pivot_keys[{{ key_index }}], key | ({{ lane }} * {{ held }}u));
    }
{% endmacro %}

{# A thread has `held` rows of `width` registers, which it has declared as x0_0, x0_1, ... and open0, open1, ...
   The kernel declares ROW_MASK and the workgroup arrays `pivot_keys` and `pivot_row`, and for an exact ring
   `pivot_reciprocals`, with an entry at each team's `first_slot`.

   lane, steps            WGSL for the thread's place in its team, and for the number of steps
   first_key, first_slot  WGSL for where the team's parts of the two arrays start; its keys must be zero
   with_identity          whether the result is the transform, and not the transform minus the identity
   on_lead(r, step)       a macro for the thread whose row r becomes the pivot row
   on_step(step, found, pivot, negated_reciprocal)   a macro for every thread, once the pivot is known
   is_tabled              whether the kernel binds the `reciprocals` of all residues #}
{% macro pivot_steps(ring, width, held, lane, steps, first_key, first_slot, with_identity, on_lead, on_step, is_tabled=false) %}
    // Thread `lane` holds its row r as xr_0, xr_1, ..., and openr is ~ROW_MASK until that row has been a
    // pivot, then 0. Rows never move, and are not divided by their pivots. The eliminated column's place
    // takes the new column of the transform. Each update writes one register to the left, so the next
    // pivot column is always the first and the loop stays rolled; in the end, column c is in register
    // WIDTH - steps + c.
{{ propose_pivot(held, lane, first_key) }}
    for (var step = 0u; step < {{ steps }}; step++) {
        workgroupBarrier();
        let winner = atomicLoad(&pivot_keys[{{ first_key }} + step]);
        let found = winner > ROW_MASK;
        // Which of this thread's rows won, if it is below `held`. With no pivot, some row still wins.
        let which = (winner & ROW_MASK) - {{ lane }} * {{ held }}u;
        if which < {{ held }}u {
            switch which {
{% for r in range(held) %}
                {{ "default" if loop.last else "case " ~ r ~ "u" }} {
{% for c in range(0, width, 4) %}
                    pivot_row[{{ first_slot }} + {{ c // 4 }}u] = Scalar4({% for q in range(4) %}x{{ r }}_{{ c + q }}, {% endfor %});
{% endfor %}
                    if found {
{{ on_lead(r, "step") }}
                        open{{ r }} = 0u;
                        x{{ r }}_0 = Scalar();
                    }
                }
{% endfor %}
            }
{% if ring == "exact" %}
            // This takes so long that the other threads had better wait than repeat it.
            let own_pivot = pivot_row[{{ first_slot }}][0];
            pivot_reciprocals[{{ first_slot }}] = {{ "reciprocals[select(0u, own_pivot, found)]" if is_tabled else "recip(own_pivot)" }};
{% endif %}
        }
        // The next step's first barrier keeps this row until all have read it.
        workgroupBarrier();
        let lead0 = pivot_row[{{ first_slot }}];
        let reciprocal = select(Scalar(), negated({% if ring == "exact" %}pivot_reciprocals[{{ first_slot }}]{% else %}reciprocal_of(lead0[0]){% endif %}), found);
{{ on_step("step", "found", "lead0[0]", "reciprocal") }}
{% for r in range(held) %}
        let factor{{ r }} = multiplier(x{{ r }}_0, lead0[0], reciprocal);
{% if with_identity %}
        let last{{ r }} = select(factor{{ r }}, of_real(ONE), which == {{ r }}u);
{% elif ring == "exact" %}
        // An echelon form needs a column with no pivot to stay as it is.
        let last{{ r }} = select(x{{ r }}_0, factor{{ r }}, found);
{% else %}
        let last{{ r }} = factor{{ r }};
{% endif %}
{% endfor %}
{% for c in range(1, width) %}
{% if c % 4 == 0 %}
        let lead{{ c // 4 }} = pivot_row[{{ first_slot }} + {{ c // 4 }}u];
{% endif %}
{% for r in range(held) %}
        x{{ r }}_{{ c - 1 }} = times_plus(factor{{ r }}, lead{{ c // 4 }}[{{ c % 4 }}], x{{ r }}_{{ c }});
{% endfor %}
{% endfor %}
{% for r in range(held) %}
        x{{ r }}_{{ width - 1 }} = last{{ r }};
{% endfor %}
{{ propose_pivot(held, lane, first_key ~ " + step + 1u") }}
    }
{% endmacro %}
