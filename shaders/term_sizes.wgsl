// From the log sizes of the powers of two matrices and of their errors, those of the largest term of their Kronecker
// sum and of the largest error of a term. A thread owns one term.
{% include "common/prelude.wgsl" %}
{% include "common/log_size.wgsl" %}
{% from "common/raise.wgsl" import raise %}

struct Params {
    step: Step,
    pairs: u32, terms: u32, a: u32, b: u32, factor_batch: u32, factor_term: u32, out: u32, out_batch: u32,
    // The size of a term that is not among these.
    least: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> a: array<u32>;
@group(0) @binding(3) var<storage, {{ read }}> b: array<u32>;
@group(0) @binding(4) var<storage, read_write> out: array<atomic<u32>>;

fn times(x: u32, y: u32) -> u32 {
    return select(select(x + y - LOG_SIZE_OF_ONE, 0u, min(x, y) == 0u), INFINITE_LOG_SIZE, max(x, y) >= INFINITE_LOG_SIZE);
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    let pair = index / p.terms;
    if pair >= p.pairs { return; }
    let at = pair * p.factor_batch + index % p.terms * p.factor_term;
    let left = vec2(a[p.a + at], a[p.a + at + 1u]);
    let right = vec2(b[p.b + at], b[p.b + at + 1u]);
    let size = max(times(left.x, right.x), p.least);
    let error = max(times(left.y, max(right.x, right.y)), times(left.x, right.y));
    let word = p.out + pair * p.out_batch;
{{ raise("out", "word", "size") }}
{{ raise("out", "word + 1u", "error") }}
}
