// Gauss-Jordan on a panel that fits one workgroup's registers. A thread owns `held` rows.
{% include "common/prelude.wgsl" %}
{% include "common/panel.wgsl" %}

@compute @workgroup_size(LANES)
fn main(place: Place) {
    if idle(place) { return; }
    let matrix = group_of(place);
    let lane = place.thread;
    let steps = p.steps;
    let first_step = p.first;
    let first_ballot = 0u;
    let first_slot = 0u;
    let panel = p.lines + matrix * p.lines_batch;
    let rank_before = atomicLoad(&book[page_of(matrix) + p.book.ranks + p.first]);
    if lane < WIDTH { atomicStore(&ballots[lane], 0u); }

    // Rows and columns past the edge repeat the last one. Such rows count as used, so they never lead.
{% for r in range(held) %}
    let row{{ r }} = lane + {{ r }}u * LANES;
    let near{{ r }} = min(row{{ r }}, p.book.rows - 1u);
    var step{{ r }} = atomicLoad(&book[page_of(matrix) + p.book.row_steps + near{{ r }}]) | select(0x80000000u, 0u, row{{ r }} == near{{ r }});
    var pivot{{ r }} = ZERO;
{% endfor %}
{% for c in range(width) %}
    let line{{ c }} = panel + min({{ c }}u, steps - 1u) * pitch();
{% for r in range(held) %}
    var x{{ r }}_{{ c }} = lines[line{{ c }} + near{{ r }}];
{% endfor %}
{% endfor %}
    workgroupBarrier();

{% include "common/pivot_steps.wgsl" %}

{% for r in range(held) %}
    if row{{ r }} < p.book.rows {
{% for c in range(width) %}
        if {{ c }}u + steps >= WIDTH { lines[panel + ({{ c }}u + steps - WIDTH) * pitch() + row{{ r }}] = x{{ r }}_{{ c }}; }
{% endfor %}
        if step{{ r }} > first_step { record_pivot(matrix, row{{ r }}, step{{ r }} - 1u, pivot{{ r }}); }
    }
{% endfor %}
    record_rank(matrix, lane, rank_before);
}
