// Jacobi's method on small square matrices: A = U D Uᴴ from the lower triangle if they are `hermitian`, and else A = U D Vᴴ by
// Kogbetliantz's rotations from both sides. U and V are products of rotations, so they stay unitary whatever the values are.
// In a round, a thread first owns a pair of indices and then some 2×2 blocks. It computes so many `factors`: none, U, or U and V.
//
// With `blocked`, a team's matrix is the rows and columns of two blocks of a large one. It takes one sweep, and stores that part in
// place. For `jacobi_update.wgsl` it stores its factors less the identity, and after all of those whether it has rotated at all.
{% include "common/prelude.wgsl" %}
{% include "common/team.wgsl" %}
{% include "common/verdict.wgsl" %}
{% include "common/round_robin.wgsl" %}
{% include "common/rotation.wgsl" %}
{% include "common/spectrum.wgsl" %}
{% from "common/team_loops.wgsl" import each_entry, each_step, own_cols, own_items, own_rows, team_barrier %}

struct Params {
    step: Step,
    // With `blocked`, `values` is a word for each large matrix that is set if it was changed, and `left` has all factors.
    teams: vec4<u32>, a: vec4<u32>, values: vec4<u32>, left: vec4<u32>, right: vec4<u32>,
    order: u32, sweeps: u32,
    // Of the large matrix.
    blocks: u32, round: u32,
    verdict: u32, refused: u32, first_bit: u32,
}

@group(0) @binding(2) var<storage, {{ "read_write" if blocked else read }}> a: array<Scalar>;
@group(0) @binding(3) var<storage, read_write> values: array<{{ "atomic<u32>" if blocked else "Elem" }}>;
{% if factors > 0 %}
@group(0) @binding(4) var<storage, read_write> left: array<Scalar>;
{% endif %}
{% if factors > 1 and not blocked %}
@group(0) @binding(5) var<storage, read_write> right: array<Scalar>;
{% endif %}

// One plus the last sweep before which a matrix of this workgroup was not diagonal.
var<workgroup> unfinished: atomic<u32>;
// In `team_words`: the largest score of an entry, and the same as `unfinished` for one matrix.
const TOP = 0u;
const UNFINISHED = 1u;

// An odd order is padded with zeros, which no rotation touches. `held` has the rotations of a round, and then A and its factors.
fn even_order() -> u32 { return p.order + p.order % 2u; }
fn at(base: u32, layer: u32, row: u32, col: u32) -> u32 {
    return base + 2u * even_order() + (layer * even_order() + row) * (even_order() | 1u) + col;
}

fn row_at(base: u32, layer: u32, row: u32, cols: vec2<u32>) -> Row {
    return Row(held[at(base, layer, row, cols.x)], held[at(base, layer, row, cols.y)]);
}

fn set_row(base: u32, layer: u32, row: u32, cols: vec2<u32>, entries: Row) {
    held[at(base, layer, row, cols.x)] = entries.left;
    held[at(base, layer, row, cols.y)] = entries.right;
}

fn rotation_at(base: u32, side: u32, pair: u32) -> Rotation {
    let start = base + side * even_order() + pair;
    return Rotation(real_part(held[start]), held[start + even_order() / 2u]);
}

fn set_rotation(base: u32, side: u32, pair: u32, rotation: Rotation) {
    let start = base + side * even_order() + pair;
    held[start] = of_real(rotation.shortfall);
    held[start + even_order() / 2u] = rotation.s;
}

// Chooses the rotations of a pair, and applies them to its own block.
fn choose(base: u32, position: u32, pair: vec2<u32>) {
    let top = row_at(base, 0u, pair.x, pair);
    let bottom = row_at(base, 0u, pair.y, pair);
    var made = Diagonalised();
    if is_significant(top.right, top.left, bottom.right) | is_significant(bottom.left, top.left, bottom.right) {
        made = diagonalised(top, bottom);
        set_row(base, 0u, pair.x, pair, Row(made.diagonal.left, Scalar()));
        set_row(base, 0u, pair.y, pair, Row(Scalar(), made.diagonal.right));
    }
    set_rotation(base, 0u, position, made.left);
{% if not hermitian %}
    set_rotation(base, 1u, position, made.right);
{% endif %}
}

// Rotates the block in the rows of one pair and the columns of another.
fn rotate_block(base: u32, positions: vec2<u32>, round: u32) {
    let rows = pair_at(positions.x, round, even_order());
    let cols = pair_at(positions.y, round, even_order());
    let of_rows = conjugated(rotation_at(base, 0u, positions.x));
    let of_cols = rotation_at(base, {{ 0 if hermitian else 1 }}u, positions.y);
    let top = rotated(row_at(base, 0u, rows.x, cols), of_cols);
    let bottom = rotated(row_at(base, 0u, rows.y, cols), of_cols);
    let first = rotated(Row(top.left, bottom.left), of_rows);
    let second = rotated(Row(top.right, bottom.right), of_rows);
    set_row(base, 0u, rows.x, cols, Row(first.left, second.left));
    set_row(base, 0u, rows.y, cols, Row(first.right, second.right));
{% if hermitian %}
    set_row(base, 0u, cols.x, rows, Row(conj(first.left), conj(first.right)));
    set_row(base, 0u, cols.y, rows, Row(conj(second.left), conj(second.right)));
{% endif %}
}

{% if blocked %}
fn in_matrix(part: u32, row: u32, col: u32) -> u32 {
    let pairs = p.blocks / 2u;
    let pair = pair_at(part % pairs, p.round, p.blocks);
    return address(p.a, part / pairs, in_blocks(pair, row, p.order / 2u), in_blocks(pair, col, p.order / 2u));
}
{% endif %}

{# Marks the team and the workgroup if an entry off the diagonal is significant. #}
{% macro test_convergence(mark) %}
        var is_unfinished = false;
{% call own_cols("col", "0u", "order") %}
{% call own_rows("row", "0u", "order") %}
            let diagonal = Row(held[at(me.base, 0u, row, row)], held[at(me.base, 0u, col, col)]);
            is_unfinished |= (row != col) & is_significant(held[at(me.base, 0u, row, col)], diagonal.left, diagonal.right);
{% endcall %}
{% endcall %}
        if is_unfinished {
            atomicStore(&team_words[me.words + UNFINISHED], {{ mark }});
            atomicMax(&unfinished, {{ mark }});
        }
{% endmacro %}

{% macro sweep() %}
{% call each_step("rounds") %}
{% call own_items("position", "0u", "pairs") %}
            choose(me.base, position, pair_at(position, k, order));
{% endcall %}
{{ team_barrier(alone) }}
{% call own_rows("position", "0u", "pairs") %}
{% if hermitian %}
            // Of a block and its mirror image, this thread takes the one that lies less far around the circle of pairs.
{% call own_cols("distance", "1u", "(pairs + u32(2u * position < pairs) + 1u) / 2u") %}
                rotate_block(me.base, vec2(position, position + distance - select(0u, pairs, position + distance >= pairs)), k);
{% endcall %}
{% else %}
{% call own_cols("other", "0u", "pairs") %}
                if other != position { rotate_block(me.base, vec2(position, other), k); }
{% endcall %}
{% endif %}
            let pair = pair_at(position, k, order);
{% for side in range(factors) %}
            let rotation{{ side }} = rotation_at(me.base, {{ side }}u, position);
{% endfor %}
{% call own_cols("row", "0u", "order" if factors else "0u") %}
{% for side in range(factors) %}
                set_row(me.base, {{ side + 1 }}u, row, pair, rotated(row_at(me.base, {{ side + 1 }}u, row, pair), rotation{{ side }}));
{% endfor %}
{% endcall %}
{% endcall %}
{{ team_barrier(alone) }}
{% endcall %}
{% endmacro %}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let me = place_of(group, thread);
    let order = even_order();
    let pairs = order / 2u;
    let rounds = order - 1u;
    let sweeps = p.sweeps;
    if thread == 0u { atomicStore(&unfinished, 0u); }
{% call each_entry("order", "order", padded=true) %}
{% if blocked %}
        let entry = a[in_matrix(matrix, row, col)];
{% else %}
        let given = a[address(p.a, matrix, min({{ "max(row, col)" if hermitian else "row" }}, p.order - 1u), min({{ "min(row, col)" if hermitian else "col" }}, p.order - 1u))];
        let entry = select({{ "select(select(given, conj(given), row < col), of_real(real_part(given)), row == col)" if hermitian else "given" }}, Scalar(), max(row, col) >= p.order);
{% endif %}
        held[at(base, 0u, row, col)] = entry;
{% for side in range(factors) %}
        held[at(base, {{ side + 1 }}u, row, col)] = of_real(select(ZERO, ONE, row == col));
{% endfor %}
{% endcall %}
    workgroupBarrier();

{% if not blocked %}
    var top = 0u;
{% call own_cols("col", "0u", "order") %}{% call own_rows("row", "0u", "order") %}
        top = max(top, top_score(held[at(me.base, 0u, row, col)]));
{% endcall %}{% endcall %}
    report_overflow(top << 1u);
    atomicMax(&team_words[me.words + TOP], top);
{{ team_barrier(alone) }}
    let exponent = exponent_of_score(atomicLoad(&team_words[me.words + TOP]));
{% call own_cols("col", "0u", "order") %}{% call own_rows("row", "0u", "order") %}
        held[at(me.base, 0u, row, col)] *= power_of_two(-exponent);
{% endcall %}{% endcall %}
{{ team_barrier(alone) }}
{% endif %}

    for (var done = 0u; done <= sweeps; done++) {
{{ test_convergence("done + 1u") }}
        if {% if alone %}!is_unfinished{% else %}workgroupUniformLoad(&unfinished) <= done{% endif %} || done == sweeps { break; }
{{ sweep() }}
    }
    workgroupBarrier();
    let mark = atomicLoad(&team_words[me.words + UNFINISHED]);

{% if blocked %}
    if me.lane == 0u {
        let whole = me.matrix / (p.blocks / 2u);
        if mark != 0u { atomicStore(&values[address(p.values, whole, 0u, 0u)], 1u); }
        left[address(p.left, whole, 0u, p.blocks / 2u * order * order + me.matrix % (p.blocks / 2u))] = of_real(Elem(mark));
    }
{% call each_entry("order", "order") %}
        a[in_matrix(matrix, row, col)] = held[at(base, 0u, row, col)];
{% for side in range(factors) %}
        left[address(p.left, matrix / (p.blocks / 2u), {{ side }}u, (matrix % (p.blocks / 2u) * order + row) * order + col)] = held[at(base, {{ side + 1 }}u, row, col)] - of_real(select(ZERO, ONE, row == col));
{% endfor %}
{% endcall %}
{% else %}
    if (mark > sweeps) & (me.lane == 0u) & me.is_real { refuse_as(NOT_CONVERGED, me.matrix); }
    // The place of the rotations now takes each value, and then for each rank the index that has it.
{% call own_items("index", "0u", "p.order") %}
        held[me.base + index] = of_real(value_of(held[at(me.base, 0u, index, index)]));
        held[me.base + order + index] = Scalar();
{% endcall %}
{{ team_barrier(alone) }}
{% call own_items("index", "0u", "p.order") %}
        var rank = 0u;
        for (var other = 0u; other < p.order; other++) {
            rank += u32(precedes(real_part(held[me.base + other]), other, real_part(held[me.base + index]), index));
        }
        held[me.base + order + rank] = of_real(Elem(index));
        let value = real_part(held[me.base + index]) * power_of_two(exponent);
        if me.is_real { values[address(p.values, me.matrix, rank, 0u)] = value; }
        report_overflow(non_finite_bits(value));
{% endcall %}
{% if factors %}
    workgroupBarrier();
{% call each_entry("p.order", "p.order") %}
        let source = u32(real_part(held[base + order + col]));
{% if hermitian %}
        left[address(p.left, matrix, row, col)] = held[at(base, 1u, row, source)];
{% else %}
        left[address(p.left, matrix, row, col)] = times(held[at(base, 1u, row, source)], phase_of(held[at(base, 0u, source, source)]));
        right[address(p.right, matrix, row, col)] = conj(held[at(base, 2u, col, u32(real_part(held[base + order + row])))]);
{% endif %}
{% endcall %}
{% endif %}
{% endif %}
}
