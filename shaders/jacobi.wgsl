// Jacobi's method on small square matrices: A = U D Uᴴ from the lower triangle if they are `hermitian`, and else A = U D Vᴴ by
// Kogbetliantz's rotations from both sides. U and V are products of rotations, so they stay unitary whatever the values are. It
// computes so many `factors`: none, U, or U and V.
//
// A team of LANES threads owns a matrix, which is padded to the order WIDTH with zeros that no rotation touches. From `first_holder` on, a
// thread has `held` rows of each factor in registers. In a round each of the first threads owns a pair of A's rows, which are in workgroup memory. The columns that form a
// pair always lie side by side: each round moves them on as the tournament does, and after a sweep they are back in their places.
//
// With `blocked`, a team's matrix is the rows and columns of two blocks of a large one. It takes one sweep, and stores that part in
// place. For `jacobi_update.wgsl` it stores its factors less the identity, and after all of those whether it has rotated at all.
{% include "common/prelude.wgsl" %}
{% include "common/scalar.wgsl" %}
{% include "common/verdict.wgsl" %}
{% include "common/round_robin.wgsl" %}
{% include "common/rotation.wgsl" %}
{% include "common/spectrum.wgsl" %}
{% from "common/quads.wgsl" import access_by_index, part_of, per_quad %}
{% set sides = 1 if hermitian else 2 %}

struct Params {
    step: Step,
    // With `blocked`, `values` is a word for each large matrix that is set if it was changed, and `left` has all factors.
    a: vec4<u32>, values: vec4<u32>, left: vec4<u32>, right: vec4<u32>,
    batch: u32, order: u32, sweeps: u32,
    // Of the large matrix.
    blocks: u32, round: u32,
    verdict: u32, refused: u32, first_bit: u32,
}

const WIDTH = {{ width }}u;
const PAIRS = WIDTH / 2u;
const HOLDERS = {{ width // held }}u;
const LANES = {{ first_holder }}u + HOLDERS;
const TEAMS = {{ teams }}u;
// The vec4s of a row. An odd number spreads the rows over the memory's banks.
const PITCH = {{ width // per_quad }}u | 1u;

@group(0) @binding(2) var<storage, {{ "read_write" if blocked else read }}> a: array<Scalar>;
@group(0) @binding(3) var<storage, read_write> values: array<{{ "atomic<u32>" if blocked else "Elem" }}>;
{% if factors > 0 %}
@group(0) @binding(4) var<storage, read_write> left: array<Scalar>;
{% endif %}
{% if factors > 1 and not blocked %}
@group(0) @binding(5) var<storage, read_write> right: array<Scalar>;
{% endif %}

var<workgroup> rows: array<Elem4, TEAMS * WIDTH * PITCH>;
{{ access_by_index("rows") }}
// Those of a round, from the left and then from the right. As a vector, one takes a single load.
var<workgroup> rotations: array<{{ "Elem4" if complex is defined else "vec2<Elem>" }}, TEAMS * {{ sides }}u * (PAIRS | 1u)>;
// For each team: the largest score of an entry, and one plus the last sweep before which its matrix was not diagonal.
var<workgroup> tops: array<atomic<u32>, TEAMS>;
var<workgroup> marks: array<atomic<u32>, TEAMS>;
// The highest of those marks.
var<workgroup> unfinished: atomic<u32>;
{% if blocked %}
// What the sweep adds to each player's diagonal entry. A late rotation adds less than a rounding, and to the largest entry always
// with the same sign, so as in Rutishauser's method these are summed up apart.
var<workgroup> changes: array<Scalar, TEAMS * WIDTH>;
{% else %}
var<workgroup> diagonals: array<Scalar, TEAMS * WIDTH>;
var<workgroup> ranks: array<u32, TEAMS * WIDTH>;
{% endif %}

// Where a player of the tournament starts in `rows`. In the first round, those of the rows 2i and 2i + 1 meet.
fn start_of(team: u32, player: u32) -> u32 { return (team * WIDTH + player) * PITCH; }
fn player_of(row: u32) -> u32 { return select(row / 2u, WIDTH - 1u - row / 2u, row % 2u == 1u); }
fn row_start(team: u32, row: u32) -> u32 { return start_of(team, player_of(row)); }

// A row's entries in the columns of a pair. `entry_at` would not do: FXC can take (2 * pair + 1) % 4 for the constant 1.
fn entries_of_pair(start: u32, pair: u32) -> Row {
    let quad = rows[start + 2u * pair / PER_QUAD];
{% if complex is defined %}
    return Row(quad.xy, quad.zw);
{% else %}
    let both = select(quad.xy, quad.zw, pair % 2u == 1u);
    return Row(both.x, both.y);
{% endif %}
}

// Where the columns of a pair lie in the next round.
fn moved(pair: u32) -> vec2<u32> {
    return select(vec2(2u * pair - 2u, select(2u * pair + 3u, 2u * pair, pair + 1u == PAIRS)), vec2(3u, 1u), pair == 0u);
}
{# The column that comes to lie in each place, which is the inverse of `moved`. #}
{% macro source(col) %}{{ col if col == 1 else 0 if col == 3 else col - 2 if col % 2 else col + 1 if col == width - 2 else col + 2 }}{% endmacro %}

fn rotation_at(team: u32, side: u32, pair: u32) -> Rotation {
    let both = rotations[(side * TEAMS + team) * (PAIRS | 1u) + pair];
    return Rotation({{ "both.xy, both.zw" if complex is defined else "both.x, both.y" }});
}

fn set_rotation(team: u32, side: u32, pair: u32, rotation: Rotation) {
    rotations[(side * TEAMS + team) * (PAIRS | 1u) + pair] = {{ "vec4" if complex is defined else "vec2" }}(rotation.s, rotation.tau);
}

{% if blocked %}
fn in_matrix(part: u32, row: u32, col: u32) -> u32 {
    let pairs = p.blocks / 2u;
    let pair = pair_at(part % pairs, p.round, p.blocks);
    return address(p.a, part / pairs, in_blocks(pair, row, PAIRS), in_blocks(pair, col, PAIRS));
}

fn given_entry(matrix: u32, row: u32, col: u32) -> Scalar { return a[in_matrix(matrix, row, col)]; }
{% else %}
fn given_entry(matrix: u32, row: u32, col: u32) -> Scalar {
    let at = min(vec2({{ "max(row, col), min(row, col)" if hermitian else "row, col" }}), vec2(p.order - 1u));
    let given = a[address(p.a, matrix, at.x, at.y)];
    return select({{ "select(select(given, conj(given), row < col), of_real(real_part(given)), row == col)" if hermitian else "given" }}, Scalar(), max(row, col) >= p.order);
}
{% endif %}

// Whether an entry off the diagonal is significant in the rows that this thread tests.
fn is_unfinished(team: u32, lane: u32) -> bool {
    var found = false;
    for (var row = lane; row < WIDTH; row += LANES) {
        let diagonal = entry_at(row_start(team, row), row);
        for (var col = 0u; col < WIDTH; col++) {
            found |= (row != col) & is_significant(entry_at(row_start(team, row), col), diagonal, entry_at(row_start(team, col), col));
        }
    }
    return found;
}

// Rotates two rows against each other, and each pair of their columns, and moves the columns on.
fn rotate_rows(team: u32, starts: vec2<u32>, of_rows: Rotation) {
{% for run in range(width) | batch(per_quad) %}
    let top{{ loop.index0 }} = rows[starts.x + {{ loop.index0 }}u];
    let bottom{{ loop.index0 }} = rows[starts.y + {{ loop.index0 }}u];
{% for col in run if col % 2 == 0 %}
{% set quad = col // per_quad %}
    let rotation{{ col }} = rotation_at(team, {{ sides - 1 }}u, {{ col // 2 }}u);
    let upper{{ col }} = rotated(Row({{ part_of("top" ~ quad, col) }}, {{ part_of("top" ~ quad, col + 1) }}), rotation{{ col }});
    let lower{{ col }} = rotated(Row({{ part_of("bottom" ~ quad, col) }}, {{ part_of("bottom" ~ quad, col + 1) }}), rotation{{ col }});
    let column{{ col }} = rotated(Row(upper{{ col }}.left, lower{{ col }}.left), of_rows);
    let column{{ col + 1 }} = rotated(Row(upper{{ col }}.right, lower{{ col }}.right), of_rows);
{% endfor %}
{% for quad in ([] if loop.first else [loop.index0 - 1]) + ([loop.index0] if loop.last else []) %}
{% for row, part in [("x", "left"), ("y", "right")] %}
    rows[starts.{{ row }} + {{ quad }}u] = Elem4({% for col in range(quad * per_quad, (quad + 1) * per_quad) %}column{{ source(col) }}.{{ part }}, {% endfor %});
{% endfor %}
{% endfor %}
{% endfor %}
}

@compute @workgroup_size(LANES * TEAMS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let team = thread / LANES;
    let lane = thread % LANES;
    let holder = lane - {{ first_holder }}u;
    // A team past the end of the batch repeats the last matrix, and stores nothing.
    let is_real = group * TEAMS + team < p.batch;
    let matrix = min(group * TEAMS + team, p.batch - 1u);
    let sweeps = p.sweeps;
    if thread == 0u { atomicStore(&unfinished, 0u); }
    if lane == 0u {
        atomicStore(&tops[team], 0u);
        atomicStore(&marks[team], 0u);
    }
{% if blocked %}
    for (var player = lane; player < WIDTH; player += LANES) { changes[team * WIDTH + player] = Scalar(); }
{% endif %}
    var top = 0u;
    for (var item = lane; item < WIDTH * WIDTH / PER_QUAD; item += LANES) {
        let row = item * PER_QUAD / WIDTH;
        let col = item * PER_QUAD % WIDTH;
        let quad = Elem4({% for part in range(per_quad) %}given_entry(matrix, row, col + {{ part }}u), {% endfor %});
        rows[row_start(team, row) + col / PER_QUAD] = quad;
        top = max(top, non_finite_bits4(quad) >> 1u);
    }
{% for side in range(factors) %}{% for h in range(held) %}{% for col in range(width) %}
    var x{{ side }}_{{ h }}_{{ col }} = of_real(select(ZERO, ONE, holder + {{ h }}u * HOLDERS == {{ col }}u));
{% endfor %}{% endfor %}{% endfor %}
    workgroupBarrier();

{% if not blocked %}
    report_overflow(top << 1u);
    atomicMax(&tops[team], top);
    workgroupBarrier();
    let exponent = exponent_of_score(atomicLoad(&tops[team]));
    for (var item = lane; item < WIDTH * WIDTH / PER_QUAD; item += LANES) {
        rows[start_of(team, item * PER_QUAD / WIDTH) + item % (WIDTH / PER_QUAD)] *= power_of_two(-exponent);
    }
    workgroupBarrier();
{% endif %}

    for (var done = 0u; done <= sweeps; done++) {
        if {{ "done == 0u && " if blocked }}is_unfinished(team, lane) {
            atomicStore(&marks[team], done + 1u);
            atomicMax(&unfinished, done + 1u);
        }
        if workgroupUniformLoad(&unfinished) <= done || done == sweeps { break; }
        for (var k = 0u; k < WIDTH - 1u; k++) {
            let players = pair_at(min(lane, PAIRS - 1u), k, WIDTH);
            let starts = vec2(start_of(team, players.x), start_of(team, players.y));
            var made = Diagonalised();
            var rotates = false;
            if lane < PAIRS {
                let top = entries_of_pair(starts.x, lane);
                let bottom = entries_of_pair(starts.y, lane);
                rotates = is_significant(top.right, top.left, bottom.right) | is_significant(bottom.left, top.left, bottom.right);
                if rotates { made = diagonalised(top, bottom); }
{% for side in range(sides) %}
                set_rotation(team, {{ side }}u, lane, made.{{ ["left", "right"][side] }});
{% endfor %}
            }
            workgroupBarrier();
            if lane < PAIRS {
                rotate_rows(team, starts, conjugated(made.left));
                if rotates {
                    set_entry(starts.x, moved(lane).x, made.diagonal.left);
                    set_entry(starts.x, moved(lane).y, Scalar());
                    set_entry(starts.y, moved(lane).x, Scalar());
                    set_entry(starts.y, moved(lane).y, made.diagonal.right);
{% if blocked %}
                    changes[team * WIDTH + players.x] += made.change.left;
                    changes[team * WIDTH + players.y] += made.change.right;
{% endif %}
                }
            }
{% for side in range(factors) %}
            if holder < HOLDERS {
{% for col in range(0, width, 2) %}
                let rotation{{ col }} = rotation_at(team, {{ side }}u, {{ col // 2 }}u);
{% for h in range(held) %}
                let pair{{ h }}_{{ col }} = rotated(Row(x{{ side }}_{{ h }}_{{ col }}, x{{ side }}_{{ h }}_{{ col + 1 }}), rotation{{ col }});
{% endfor %}
{% endfor %}
{% for h in range(held) %}{% for col in range(width) %}
{% set from = source(col) | int %}
                x{{ side }}_{{ h }}_{{ col }} = pair{{ h }}_{{ from - from % 2 }}.{{ ["left", "right"][from % 2] }};
{% endfor %}{% endfor %}
            }
{% endfor %}
            workgroupBarrier();
        }
    }
    let mark = atomicLoad(&marks[team]);

{% if blocked %}
    if !is_real { return; }
    let pairs = p.blocks / 2u;
    if lane == 0u {
        if mark != 0u { atomicStore(&values[address(p.values, matrix / pairs, 0u, 0u)], 1u); }
        left[address(p.left, matrix / pairs, 0u, pairs * WIDTH * WIDTH + matrix % pairs)] = of_real(Elem(mark));
    }
    for (var item = lane; item < WIDTH * WIDTH; item += LANES) {
        let row = item / WIDTH;
        if row != item % WIDTH { a[in_matrix(matrix, row, item % WIDTH)] = entry_at(row_start(team, row), item % WIDTH); }
    }
    for (var row = lane; row < WIDTH; row += LANES) { a[in_matrix(matrix, row, row)] += changes[team * WIDTH + player_of(row)]; }
    if holder >= HOLDERS { return; }
{% for side in range(factors) %}{% for h in range(held) %}
    let first{{ side }}_{{ h }} = address(p.left, matrix / pairs, {{ side }}u, (matrix % pairs * WIDTH + holder + {{ h }}u * HOLDERS) * WIDTH);
{% for col in range(width) %}
    left[first{{ side }}_{{ h }} + {{ col }}u] = x{{ side }}_{{ h }}_{{ col }} - of_real(select(ZERO, ONE, holder + {{ h }}u * HOLDERS == {{ col }}u));
{% endfor %}
{% endfor %}{% endfor %}
{% else %}
    if (mark > sweeps) & (lane == 0u) & is_real { refuse_as(NOT_CONVERGED, matrix); }
    let own = team * WIDTH;
    for (var index = lane; index < WIDTH; index += LANES) { diagonals[own + index] = entry_at(row_start(team, index), index); }
    workgroupBarrier();
    // The first entry of each row now takes its value.
    for (var index = lane; index < WIDTH; index += LANES) {
        rows[start_of(team, index)].x = value_of(diagonals[own + index]);
{% if not hermitian %}
        diagonals[own + index] = phase_of(diagonals[own + index]);
{% endif %}
    }
    workgroupBarrier();
    for (var index = lane; index < WIDTH; index += LANES) {
        let value = rows[start_of(team, index)].x;
        var rank = 0u;
        for (var other = 0u; other < p.order; other++) { rank += u32(precedes(rows[start_of(team, other)].x, other, value, index)); }
        ranks[own + index] = select(index, rank, index < p.order);
        if is_real & (index < p.order) { values[address(p.values, matrix, rank, 0u)] = value * power_of_two(exponent); }
        report_overflow(non_finite_bits(value * power_of_two(exponent)));
    }
{% if factors %}
    workgroupBarrier();
    // U leaves through workgroup memory, so that its stores are coalesced. Those of Vᴴ are so already.
    if holder < HOLDERS {
{% for col in range(width) %}
        let rank{{ col }} = ranks[own + {{ col }}u];
{% for h in range(held) %}
{% set row = "holder + " ~ h ~ "u * HOLDERS" %}
        set_entry(start_of(team, {{ row }}), rank{{ col }}, {% if hermitian %}x0_{{ h }}_{{ col }}{% else %}times(x0_{{ h }}_{{ col }}, diagonals[own + {{ col }}u]){% endif %});
{% if not hermitian %}
        if is_real & (max({{ row }}, rank{{ col }}) < p.order) { right[address(p.right, matrix, rank{{ col }}, {{ row }})] = conj(x1_{{ h }}_{{ col }}); }
{% endif %}
{% endfor %}
{% endfor %}
    }
    workgroupBarrier();
    for (var item = lane; item < select(0u, p.order * WIDTH, is_real); item += LANES) {
        if item % WIDTH < p.order { left[address(p.left, matrix, item / WIDTH, item % WIDTH)] = entry_at(start_of(team, item / WIDTH), item % WIDTH); }
    }
{% endif %}
{% endif %}
}
