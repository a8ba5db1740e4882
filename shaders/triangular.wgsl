// X with T X = B for small triangular matrices, by substitution. A team owns `width` columns of one system, and a thread some
// entries of those. An upper matrix is held with its rows and columns reversed, which makes it a lower one.
//
// With `checked`, a zero on the diagonal is refused, and the system is solved a second time for a multiple of B. That makes other
// rounding errors, so the gap between the two solutions estimates the error of either.
{% include "common/prelude.wgsl" %}
{% include "common/team.wgsl" %}
{% include "common/verdict.wgsl" %}
{% from "common/team_loops.wgsl" import each_entry, each_step, own_cols, own_rows, team_barrier %}

struct Params {
    step: Step,
    teams: vec4<u32>, t: vec4<u32>, b: vec4<u32>, out: vec4<u32>,
    batch: u32, order: u32, cols: u32, width: u32,
    is_upper: u32, has_unit_diagonal: u32, is_conjugated: u32,
    // The status word for the log magnitude of the largest relative gap.
    estimate: u32,
    verdict: u32, refused: u32, first_bit: u32,
}

const MULTIPLE = Elem({{ multiple }});

@group(0) @binding(2) var<storage, {{ read }}> t: array<Scalar>;
@group(0) @binding(3) var<storage, {{ read }}> b: array<Scalar>;
@group(0) @binding(4) var<storage, read_write> out: array<Scalar>;

// T is packed by rows, and B follows it.
fn start_of(row: u32) -> u32 { return row * (row + 1u) / 2u; }
fn side_of(row: u32) -> u32 { return start_of(p.order) + row * (({{ 2 if checked else 1 }}u * p.width) | 1u); }
fn original(index: u32) -> u32 { return select(index, p.order - 1u - index, p.is_upper != 0u); }

// An unknown whose pivot is zero is taken for zero.
fn unknown(base: u32, row: u32, col: u32) -> Scalar {
    let pivot = held[base + start_of(row) + row];
    return select(divided(held[base + side_of(row) + col], pivot), Scalar(), is_negligible(pivot));
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let me = place_of(group, thread);
    let order = p.order;
    let runs = ceil_div(p.cols, p.width);
{% call each_entry("order", "order", padded=true) %}
        if col <= row {
            let given = t[address(p.t, matrix / runs, original(row), original(col))];
            let entry = select(select(given, conj(given), p.is_conjugated != 0u), of_real(ONE), (row == col) & (p.has_unit_diagonal != 0u));
            held[base + start_of(row) + col] = entry;
            report_entry(entry);
            if (row == col) & is_negligible(entry) & (p.verdict != 0u) { refuse_as(SINGULAR, matrix / runs); }
        }
{% endcall %}
{% call each_entry("order", "p.width", padded=true) %}
        let entry = b[address(p.b, matrix / runs, original(row), min(matrix % runs * p.width + col, p.cols - 1u))];
        held[base + side_of(row) + col] = entry;
{% if checked %}
        held[base + side_of(row) + p.width + col] = entry * MULTIPLE;
{% endif %}
{% endcall %}
    workgroupBarrier();

{% call each_step("order") %}
{% call own_cols("col", "0u", "2u * p.width" if checked else "p.width") %}
            let solved = unknown(me.base, k, col);
{% call own_rows("row", "k + 1u", "order") %}
                held[me.base + side_of(row) + col] -= times(held[me.base + start_of(row) + k], solved);
{% endcall %}
{% endcall %}
{{ team_barrier(alone) }}
{% endcall %}

    workgroupBarrier();
{% call each_entry("order", "p.width") %}
        let solved = unknown(base, row, col);
        let own = matrix % runs * p.width + col;
        if own < p.cols { out[address(p.out, matrix / runs, original(row), own)] = solved; }
        report_entry(solved);
{% if checked %}
        // Both solutions lose the same terms to underflow, and a small pivot magnifies that.
        let lost = power_of_two(1 - EXPONENT_BIAS - exponent_of_score(top_score(held[base + start_of(row) + row])));
        let gap = rough_size(solved * MULTIPLE - unknown(base, row, p.width + col)) + lost;
        atomicMax(&team_words[team * TEAM_WORDS], log_magnitude(rough_size(solved)));
        // Underflow explains a gap near the end of the range.
        atomicMax(&team_words[team * TEAM_WORDS + 1u], select(log_magnitude(gap), 0u, exponent_field(gap) < 12));
{% endif %}
{% endcall %}
{% if checked %}
    workgroupBarrier();
    let gap = atomicLoad(&team_words[me.words + 1u]);
    let size = atomicLoad(&team_words[me.words]);
    let relative = u32(max(i32(gap + LOG_MAGNITUDE_OF_ONE) - i32(size), 0));
    // Only a gap of a thousandth is worth an atomic operation.
    if (me.lane == 0u) & (gap != 0u) & (size != 0u) & (relative > LOG_MAGNITUDE_OF_ONE - (10u << 16u)) { atomicMax(&status[p.estimate], relative); }
{% endif %}
}
