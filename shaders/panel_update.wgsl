// Applies a panel's transform T to the other lines of its slab, from one buffer into another:
// x[i] becomes Σ_s T[i, s]·x[pivot row s], plus x[i] itself unless i is one of those pivot rows.
// The panel's own lines are copied. A workgroup owns 4·LANES rows of TEAMS·HELD lines, and a thread
// four rows of HELD lines.
{% include "common/prelude.wgsl" %}
{% include "common/book.wgsl" %}

struct Params {
    step: Step,
    book: Book,
    // The panel starts at column `first` of the matrix, which is line `panel` of the slab.
    first: u32, steps: u32, panel: u32, count: u32,
    before: u32, before_batch: u32, after: u32, after_batch: u32,
}

const WIDTH = {{ width }}u;
const LANES = {{ lanes }}u;
const TEAMS = {{ teams }}u;
const HELD = {{ held }}u;
const QUADS = TEAMS * HELD / 4u;

@group(0) @binding(2) var<storage, {{ read }}> before: array<Elem4>;
@group(0) @binding(3) var<storage, {{ read }}> entries_before: array<Elem>;
@group(0) @binding(4) var<storage, {{ read }}> book: array<u32>;
@group(0) @binding(5) var<storage, read_write> after: array<Elem4>;

var<workgroup> transform: array<Elem4, WIDTH * LANES>;
// For each step, the pivot row's entries in this workgroup's lines.
var<workgroup> leads: array<Elem4, WIDTH * QUADS>;

@compute @workgroup_size(LANES * TEAMS)
fn main(place: Place) {
    if idle(place) { return; }
    let quads_down = pitch() / 4u;
    let tiles_down = ceil_div(quads_down, LANES);
    let tiles_across = ceil_div(p.count, TEAMS * HELD);
    let band = group_of(place) / tiles_down;
    let matrix = band / tiles_across;
    let first_line = (band - matrix * tiles_across) * TEAMS * HELD;
    let lane = place.thread % LANES;
    let team = place.thread / LANES;
    let wanted = (group_of(place) - band * tiles_down) * LANES + lane;
    let quad = min(wanted, quads_down - 1u);
    let source = p.before + matrix * p.before_batch;
    let page = page_of(matrix);

{% set gathers = (width * held // 4 + lanes - 1) // lanes %}
{% for round in range(gathers) %}
    let slot{{ round }} = min(place.thread + {{ round }}u * LANES * TEAMS, WIDTH * QUADS - 1u);
    let step{{ round }} = slot{{ round }} / QUADS;
    let leader{{ round }} = select(0u, book[page + PIVOT_ROWS + p.first + min(step{{ round }}, p.steps - 1u)], step{{ round }} < p.steps);
{% endfor %}
    let rows = page + p.book.row_steps + min(4u * quad + vec4(0u, 1u, 2u, 3u), vec4(p.book.rows - 1u));
    let replaced = vec4(book[rows.x], book[rows.y], book[rows.z], book[rows.w]) > vec4(p.first);
{% for h in range(held) %}
    let line{{ h }} = first_line + team * HELD + {{ h }}u;
    let old{{ h }} = before[source / 4u + min(line{{ h }}, p.count - 1u) * quads_down + quad];
{% endfor %}
{% for round in range((width + teams - 1) // teams) %}
    {
        // Steps past the last repeat it; their leads are zero.
        let step = team + {{ round }}u * TEAMS;
        let column = before[source / 4u + (p.panel + min(step, p.steps - 1u)) * quads_down + quad];
        if step < WIDTH { transform[step * LANES + lane] = column; }
    }
{% endfor %}
{% for round in range(gathers) %}
    {
        let lines = min(first_line + slot{{ round }} % QUADS * 4u + vec4(0u, 1u, 2u, 3u), vec4(p.count - 1u));
        let at = source + lines * pitch() + max(leader{{ round }}, 1u) - 1u;
        let lead = Elem4({% for q in "xyzw" %}entries_before[at.{{ q }}], {% endfor %});
        if place.thread + {{ round }}u * LANES * TEAMS < WIDTH * QUADS { leads[slot{{ round }}] = select(Elem4(), lead, leader{{ round }} != 0u); }
    }
{% endfor %}
    workgroupBarrier();

{% for h in range(held) %}
    var sum{{ h }} = Acc4();
{% endfor %}
{% for step in range(width) %}
    {
        let column = transform[{{ step }}u * LANES + lane];
{% for h in range(held) %}
{% if h % 4 == 0 %}
        let lead{{ h // 4 }} = leads[{{ step }}u * QUADS + team * (HELD / 4u) + {{ h // 4 }}u];
{% endif %}
        sum{{ h }} = mac(sum{{ h }}, Elem4(lead{{ h // 4 }}[{{ h % 4 }}]), column);
{% endfor %}
    }
{% endfor %}

{% for h in range(held) %}
    if wanted == quad && line{{ h }} < p.count {
        let updated = add4(select(old{{ h }}, Elem4(), replaced), reduce(sum{{ h }}));
        after[(p.after + matrix * p.after_batch) / 4u + line{{ h }} * quads_down + quad] = select(updated, old{{ h }}, line{{ h }} - p.panel < p.steps);
    }
{% endfor %}
}
