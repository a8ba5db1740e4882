// Decides whether a series Σ Aᵏ C Bᵏ needs another round of doubling. `magnitudes` holds the log magnitudes of the powers that
// this round would use, A's and B's, or A's alone if B is its transpose. They are zero once the rounds have ended. A thread owns one pair.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    // The pairs of this dispatch, and those from its first to the end of the batch.
    count: u32, remaining: u32,
    batch: u32, sides: u32, magnitudes: u32,
    // A pair is settled once its two log magnitudes add up to no more than this.
    threshold: u32,
    // Status words: the pairs settled in this round, and the gate of the later rounds.
    settled: u32, done: u32,
    // These two get the distance from a pair to the end of the batch: if it overflows, and if it is not settled. The second is 0
    // before the last round.
    failed: u32, unsettled: u32,
    // The word `magnifies` is set if the two log magnitudes of a pair that is not settled add up to more than `harmless`.
    magnifies: u32, harmless: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> magnitudes: array<u32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let pair = group * THREADS + thread;
    if pair >= p.count { return; }
    let at = p.magnitudes + pair * p.sides + vec2(0u, p.sides - 1u);
    let a = magnitudes[at.x];
    let b = magnitudes[at.y];

    let finite = max(a, b) < INFINITE_LOG_MAGNITUDE;
    var done = atomicLoad(&status[p.failed]) != 0u;
    let is_settled = finite && (min(a, b) == 0u || a + b <= p.threshold);
    if !is_settled && a + b > p.harmless { atomicStore(&status[p.magnifies], 1u); }
    if is_settled {
        let before = atomicAdd(&status[p.settled], 1u);
        done = done || before + 1u == p.batch;
    } else if !finite || p.unsettled != 0u {
        atomicMax(&status[select(p.failed, p.unsettled, finite)], p.remaining - pair);
        done = true;
    }
    if done { atomicStore(&status[p.done], 1u); }
}
