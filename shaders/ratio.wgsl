// Raises log magnitudes to the ratios of two arrays of log sizes. A thread owns one ratio.
{% include "common/prelude.wgsl" %}
{% include "common/log_size.wgsl" %}
{% from "common/raise.wgsl" import raise %}

struct Params {
    step: Step,
    // The offset, then the strides along the batch and the matrices.
    above: vec4<u32>, below: vec4<u32>, out: vec4<u32>,
    batch: u32, matrices: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> above: array<u32>;
@group(0) @binding(3) var<storage, {{ read }}> below: array<u32>;
@group(0) @binding(4) var<storage, read_write> out: array<atomic<u32>>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    let at = vec4(1u, index / p.matrices, index % p.matrices, 0u);
    if at.y >= p.batch { return; }
    let numerator = above[dot(at, p.above)];
    let denominator = below[dot(at, p.below)];
    let reach = i32(INFINITE_LOG_MAGNITUDE - LOG_MAGNITUDE_OF_ONE) >> 12u;
    let finite = LOG_MAGNITUDE_OF_ONE + (u32(clamp(i32(numerator - denominator), -reach, reach)) << 12u);
    let ratio = select(select(finite, 0u, numerator == 0u), INFINITE_LOG_MAGNITUDE, max(numerator, denominator) >= INFINITE_LOG_SIZE);
{{ raise("out", "dot(at, p.out)", "ratio") }}
}
