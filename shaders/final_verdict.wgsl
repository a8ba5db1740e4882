// The verdict on matrices that careful elimination has examined. `findings` has these words for each, the first four
// as log magnitudes: the relative error of its result; the sum of the squares of A⁻¹[i, j]·A[j, i]; the result's
// largest entry; the largest pivot of the equilibrated matrix; and whether it is exactly singular. That last word is
// left set if the result means nothing. A thread owns a matrix.
{% include "common/prelude.wgsl" %}
{% include "common/verdict.wgsl" %}

struct Params {
    step: Step,
    batch: u32, order: u32, findings: u32,
    // The log magnitude of an error so small that the same steps in the ring's own precision keep three digits.
    tolerated_error: u32,
    // Nonzero if the result of every refused matrix is to mean nothing.
    strict: u32,
    verdict: u32, refused: u32, first_bit: u32,
}

const THREADS = 64u;

@group(0) @binding(2) var<storage, read_write> findings: array<u32>;

fn value_of(magnitude: u32) -> f32 { return exp2(clamp(log2_of(magnitude), -120.0, 120.0)); }

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let matrix = group * THREADS + thread;
    if matrix >= p.batch { return; }
    let at = p.findings + 5u * matrix;
    let error = value_of(findings[at]);
    let overflowed = findings[at + 2u] >= INFINITE_LOG_MAGNITUDE;
    // How far rounding the matrix's entries moves its determinant, and near a singular matrix its inverse too.
    let sensitivity = sqrt(value_of(findings[at + 1u])) * ROUNDING * sqrt(sqrt(f32(p.order)));

    if findings[at + 4u] != 0u {
        refuse_as(SINGULAR, matrix);
    } else if findings[at] > INFINITE_LOG_MAGNITUDE {
        // No candidate was tried, so all that is known is that the matrix is regular.
        doubt(matrix);
        if overflowed { refuse(matrix); }
        findings[at + 4u] = u32(overflowed);
    } else if error >= 0.25 || (sensitivity >= 0.25 && findings[at] >= p.tolerated_error) {
        refuse_as(select(ILL_CONDITIONED, GROWTH, error >= 0.25 && value_of(findings[at + 3u]) * ROUNDING > 1e-3), matrix);
        findings[at + 4u] = u32(overflowed) | p.strict;
        // Mere nearness to a singular matrix neither leaves an error this large nor makes the inverse overflow. Both
        // come of structure, which LU may get through.
        if error > 1e6 || findings[at + 1u] >= INFINITE_LOG_MAGNITUDE { doubt(matrix); }
    } else {
        if max(error, sensitivity) >= 0.01 { atomicMax(&status[p.verdict], bitcast<u32>(max(error, min(sensitivity, 0.24)))); }
        report_overflow(select(0u, NON_FINITE, overflowed));
    }
}
