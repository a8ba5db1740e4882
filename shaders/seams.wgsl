// Checks states that were reached by jumps against single true steps: for samples of k, it raises the log sizes of
// x[k + 1] and of x[k + 1] - M·x[k]. The samples are the last step of each window of `stride` steps, since the routes
// to its two ends differ most; an irregular step in each window; and steps in a geometric sequence, for states that
// decay early. A thread owns one entry of one sample.
//
// With `rebalanced`, the states are powers that were scaled in rounds, as rebalance.wgsl describes. Going from power k
// to the next then scales by the exponents of all rounds that the carry in k + 1 runs through.
{% include "common/prelude.wgsl" %}
{% include "common/log_size.wgsl" %}
{% from "common/raise.wgsl" import raise %}

struct Params {
    step: Step,
    // The batch, steps, rows and columns, and the operands' strides along those.
    extent: vec4<u32>, m_strides: vec4<u32>, before_strides: vec4<u32>, after_strides: vec4<u32>,
    m: u32, m_col: u32, before: u32, before_row: u32, after: u32, order: u32,
    sizes: u32, sizes_batch: u32, sizes_step: u32,
    // The first step, mod 2^32.
    first: u32,
    stride: u32, windows: u32, samples: u32,
    // Nonzero if neighbouring threads take neighbouring rows, rather than neighbouring columns.
    by_columns: u32,
    magnitudes: u32, magnitudes_batch: u32, magnitudes_round: u32, rounds: u32, side: u32,
}

const THREADS = 128u;

@group(0) @binding(2) var<storage, {{ read }}> m: array<Elem>;
@group(0) @binding(3) var<storage, {{ read }}> before: array<Elem>;
@group(0) @binding(4) var<storage, {{ read }}> after: array<Elem>;
{% if rebalanced %}
@group(0) @binding(5) var<storage, {{ read }}> magnitudes: array<u32>;
{% endif %}
@group(0) @binding({{ 6 if rebalanced else 5 }}) var<storage, read_write> sizes: array<atomic<u32>>;

// It may lie outside this dispatch's steps.
fn sampled_step(sample: u32) -> u32 {
    if sample >= 2u * p.windows {
        let rank = sample - 2u * p.windows;
        return (((2u + (rank & 1u)) << (rank / 2u)) >> 1u) - 1u - p.first;
    }
    let within = select(((sample * 2654435769u) >> 2u) % p.stride, p.stride - 1u, sample < p.windows);
    return sample % p.windows * p.stride + within - p.first % p.stride;
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    let sample = index / (p.extent.z * p.extent.w);
    let entry = index % (p.extent.z * p.extent.w);
    let cell = select(vec2(entry / p.extent.w, entry % p.extent.w), vec2(entry % p.extent.z, entry / p.extent.z), p.by_columns != 0u);
    let at = vec4(sample / p.samples, sampled_step(sample % p.samples), cell);
    if at.x >= p.extent.x || at.y >= p.extent.y { return; }

    let row = p.m + dot(at, p.m_strides);
    let column = p.before + dot(at, p.before_strides);
    var stepped = ZERO;
    var largest = vec2(ZERO);
    // Eight loads of each operand are in flight at a time. Past the end they repeat the last one.
    for (var first = 0u; first < p.order; first += 8u) {
{% for ahead in range(8) %}
        let k{{ ahead }} = min(first + {{ ahead }}u, p.order - 1u);
        let factors{{ ahead }} = vec2(m[row + k{{ ahead }} * p.m_col], before[column + k{{ ahead }} * p.before_row]);
{% endfor %}
{% for ahead in range(8) %}
        stepped += select(ZERO, factors{{ ahead }}.x * factors{{ ahead }}.y, first + {{ ahead }}u < p.order);
        largest = max(largest, abs(factors{{ ahead }}));
{% endfor %}
    }
    let jumped = after[p.after + dot(at, p.after_strides)];

{% if rebalanced %}
    var shift = 0;
    for (var round = 1u; round < min(countTrailingZeros(p.first + at.y + 1u) + 1u, p.rounds); round++) {
        let pair = p.magnitudes + at.x * p.magnitudes_batch + round * p.magnitudes_round;
        shift += (normalizing(magnitudes[pair + p.side]) - normalizing(magnitudes[pair + 1u - p.side])) / 2;
    }
    // What underflows here may be large beside the other side's power.
    let error = log_size(max(log_magnitude(jumped - scale(stepped, shift)), log_magnitude(power_of_two(-EXPONENT_BIAS))), 0);
{% else %}
    // A state far below the largest must still be roughly right, or a jump has underflowed where the state has not.
    let gap = abs(jumped - stepped);
    let lost = gap * 64.0 > max(largest.x * largest.y, abs(jumped));
    let error = select(select(log_size(log_magnitude(gap), 0), INFINITE_LOG_SIZE, lost), 0u, exponent_field(gap) < 8);
{% endif %}
    let size = log_size(log_magnitude(jumped), 0);
    let word = p.sizes + at.x * p.sizes_batch + at.y * p.sizes_step;
{{ raise("sizes", "word", "size") }}
{{ raise("sizes", "word + 1u", "error") }}
}
