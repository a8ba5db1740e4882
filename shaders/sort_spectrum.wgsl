// The results of Jacobi's method on large matrices. A workgroup owns an entry of the diagonal: it counts the values that come before
// that one, and stores it and its vectors at that rank. A matrix that the last sweep still `changed` is refused.
{% include "common/prelude.wgsl" %}
{% include "common/scalar.wgsl" %}
{% include "common/spectrum.wgsl" %}
{% include "common/verdict.wgsl" %}

struct Params {
    step: Step,
    // Each is an offset, the stride between matrices, and two more: those between layers and rows for the work, and else those
    // between rows and columns. `scales` has the log magnitude by which each matrix was normalised.
    work: vec4<u32>, scales: vec4<u32>, changed: vec4<u32>, values: vec4<u32>, left: vec4<u32>, right: vec4<u32>,
    order: u32, verdict: u32, refused: u32, first_bit: u32,
}

const THREADS = 64u;

@group(0) @binding(2) var<storage, {{ read }}> work: array<Scalar>;
@group(0) @binding(3) var<storage, {{ read }}> scales: array<u32>;
@group(0) @binding(4) var<storage, {{ read }}> changed: array<u32>;
@group(0) @binding(5) var<storage, read_write> values: array<Elem>;
{% if factors > 0 %}
@group(0) @binding(6) var<storage, read_write> left: array<Scalar>;
{% endif %}
{% if factors > 1 %}
@group(0) @binding(7) var<storage, read_write> right: array<Scalar>;
{% endif %}

var<workgroup> earlier: atomic<u32>;

fn entry(matrix: u32, layer: u32, row: u32, col: u32) -> Scalar { return work[dot(p.work, vec4(1u, matrix, layer, row)) + col]; }

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let matrix = group / p.order;
    let index = group % p.order;
    if thread == 0u { atomicStore(&earlier, 0u); }
    workgroupBarrier();
    let diagonal = entry(matrix, 0u, index, index);
    var count = 0u;
    for (var other = thread; other < p.order; other += THREADS) {
        count += u32(other != index && precedes(value_of(entry(matrix, 0u, other, other)), other, value_of(diagonal), index));
    }
    atomicAdd(&earlier, count);
    workgroupBarrier();
    let rank = atomicLoad(&earlier);

    if thread == 0u {
        let value = scale(value_of(diagonal), -normalizing(scales[dot(p.scales.xy, vec2(1u, matrix))]));
        values[dot(p.values.xyz, vec3(1u, matrix, rank))] = value;
        report_overflow(non_finite_bits(value));
        if index == 0u && changed[dot(p.changed.xy, vec2(1u, matrix))] != 0u { refuse_as(NOT_CONVERGED, matrix); }
    }
{% if factors %}
    for (var row = thread; row < p.order; row += THREADS) {
{% if hermitian %}
        left[dot(p.left, vec4(1u, matrix, row, rank))] = entry(matrix, 1u, row, index);
{% else %}
        left[dot(p.left, vec4(1u, matrix, row, rank))] = times(entry(matrix, 1u, row, index), phase_of(diagonal));
        right[dot(p.right, vec4(1u, matrix, rank, row))] = conj(entry(matrix, 2u, row, index));
{% endif %}
    }
{% endif %}
}
