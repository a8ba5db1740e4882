// The whole inverse of small matrices in one dispatch. A team owns a matrix, and a thread some of its columns.
{% include "common/prelude.wgsl" %}
{% from "common/register_inverse.wgsl" import declarations, doubt_if_swamped, equilibrate, invert, unscale %}

struct Params {
    step: Step,
    order: u32, batch: u32, a: u32, out: u32, verdict: u32, refused: u32, first_bit: u32,
}

@group(0) @binding(2) var<storage, {{ read }}> a: array<Scalar>;
@group(0) @binding(3) var<storage, read_write> out: array<Scalar>;

{{ declarations() }}

@compute @workgroup_size(LANES * TEAMS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
{{ invert(equilibrate) }}
{% if ring == "exact" %}
    workgroupBarrier();
{% else %}
    var column_factor = ZERO;
{% endif %}
{{ unscale("matrix", "wanted", "steps", "spare", "mine", stored=true) }}
    report_overflow(select(worst, 0u, missing));
{% if ring != "exact" %}
    let sizes = first_key + WIDTH + 3u;
{{ doubt_if_swamped("matrix", "wanted", "sizes", "doubted", "norm", "scaled_norm", "column_factor", "worst") }}
{% endif %}
}
