// Decides whether a series Σ Aᵏ C Bᵏ needs another round of doubling. `magnitudes` holds the log magnitudes of the
// powers that the last round used, A's and B's, or A's alone if B is its transpose. A thread owns one pair, and clears
// its two words for the next round; a round that is skipped thus finds every pair settled.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    // The pairs of this dispatch, and those from its first to the end of the batch.
    count: u32, remaining: u32,
    batch: u32, sides: u32, magnitudes: u32,
    // A pair is settled once its two log magnitudes add up to no more than this.
    threshold: u32,
    // Whether this is the last round, so that a pair which is not settled has failed.
    last: u32,
    // Status words: the pairs settled in this round, the gate of the later rounds, and the failure, which
    // is the distance from a pair that failed to the end of the batch.
    settled: u32, done: u32, failed: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, read_write> magnitudes: array<u32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let pair = group * THREADS + thread;
    if pair >= p.count { return; }
    let at = p.magnitudes + pair * p.sides + vec2(0u, p.sides - 1u);
    let a = magnitudes[at.x];
    let b = magnitudes[at.y];
    magnitudes[at.x] = 0u;
    magnitudes[at.y] = 0u;

    let finite = max(a, b) < INFINITE_LOG_MAGNITUDE;
    var done = atomicLoad(&status[p.failed]) != 0u;
    if finite && (min(a, b) == 0u || a + b <= p.threshold) {
        let before = atomicAdd(&status[p.settled], 1u);
        done = done || before + 1u == p.batch;
    } else if !finite || p.last != 0u {
        atomicMax(&status[p.failed], p.remaining - pair);
        done = true;
    }
    if done { atomicStore(&status[p.done], 1u); }
}
