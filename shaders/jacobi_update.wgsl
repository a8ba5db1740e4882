// Applies the rotations that `jacobi.wgsl` found for each pair of blocks to the rest of a large matrix, and to its factors, in place.
// A workgroup owns the tile in the rows of one pair and the columns of another, and a thread four entries of one column.
{% include "common/prelude.wgsl" %}
{% include "common/scalar.wgsl" %}
{% include "common/round_robin.wgsl" %}

struct Params {
    step: Step,
    // Each is an offset, the stride between matrices, and that between layers. The layers of the work are A and its factors, and
    // those of the rotations are the left and the right ones.
    work: vec4<u32>, rotations: vec4<u32>,
    blocks: u32, layers: u32, round: u32,
}

const SIDE = {{ side }}u;
const THREADS = SIDE * SIDE / 4u;

@group(0) @binding(2) var<storage, {{ read }}> rotations: array<Scalar>;
@group(0) @binding(3) var<storage, read_write> work: array<Scalar>;

var<workgroup> tile: array<Scalar, SIDE * SIDE>;
var<workgroup> rotation: array<Scalar, SIDE * SIDE>;

fn has_rotated(matrix: u32, pair: u32) -> bool {
    return !is_negligible(rotations[dot(p.rotations.xy, vec2(1u, matrix)) + p.blocks / 2u * SIDE * SIDE + pair]);
}

{% macro load_rotation(side, pair) %}
{% for part in range(4) %}
    rotation[thread + {{ part }}u * THREADS] = rotations[dot(p.rotations.xyz, vec3(1u, matrix, {{ side }})) + {{ pair }} * SIDE * SIDE + thread + {{ part }}u * THREADS];
{% endfor %}
{% endmacro %}

{# The rotations come less the identity, so a small change is summed up before it meets its entry. #}
{% macro add_identity() %}
{% for part in range(4) %}
    sum{{ part }} += tile[row{{ part }} * SIDE + col];
{% endfor %}
{% endmacro %}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let pairs = p.blocks / 2u;
    let across = group % pairs;
    let down = group / pairs % pairs;
    let layer = group / pairs / pairs % p.layers;
    let matrix = group / pairs / pairs / p.layers;
    if layer == 0u && down {{ ">=" if hermitian else "==" }} across { return; }
    if !(has_rotated(matrix, across) | ((layer == 0u) & has_rotated(matrix, down))) { return; }

    let order = p.blocks * SIDE / 2u;
    let start = dot(p.work.xyz, vec3(1u, matrix, layer));
    let col = thread % SIDE;
    let whole_col = in_blocks(pair_at(across, p.round, p.blocks), col, SIDE / 2u);
{% for part in range(4) %}
    let row{{ part }} = thread / SIDE + {{ part }}u * SIDE / 4u;
    let whole_row{{ part }} = in_blocks(pair_at(down, p.round, p.blocks), row{{ part }}, SIDE / 2u);
    tile[row{{ part }} * SIDE + col] = work[start + whole_row{{ part }} * order + whole_col];
    var sum{{ part }} = Scalar();
{% endfor %}
{{ load_rotation("0u" if hermitian else "u32(layer != 1u)", "across") }}
    workgroupBarrier();
    for (var k = 0u; k < SIDE; k++) {
        let factor = rotation[k * SIDE + col];
{% for part in range(4) %}
        sum{{ part }} += times(tile[row{{ part }} * SIDE + k], factor);
{% endfor %}
    }
{{ add_identity() }}

    if layer == 0u {
        workgroupBarrier();
{% for part in range(4) %}
        tile[row{{ part }} * SIDE + col] = sum{{ part }};
        sum{{ part }} = Scalar();
{% endfor %}
{{ load_rotation("0u", "down") }}
        workgroupBarrier();
        for (var k = 0u; k < SIDE; k++) {
            let entry = tile[k * SIDE + col];
{% for part in range(4) %}
            sum{{ part }} += times(conj(rotation[k * SIDE + row{{ part }}]), entry);
{% endfor %}
        }
{{ add_identity() }}
    }
{% for part in range(4) %}
    work[start + whole_row{{ part }} * order + whole_col] = sum{{ part }};
{% if hermitian %}
    if layer == 0u { work[start + whole_col * order + whole_row{{ part }}] = conj(sum{{ part }}); }
{% endif %}
{% endfor %}
}
