// Reduces integers mod many primes. An integer is a run of `limbs` in two's complement, with the lowest first, and `runs` has
// the start and the end of each. A thread owns one integer and one prime.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    primes: u32, runs: u32, limbs: u32, out: u32, out_prime: u32,
    count: u32, entries: u32,
}

{% include "common/primes.wgsl" %}

@group(0) @binding(3) var<storage, {{ read }}> runs: array<u32>;
@group(0) @binding(4) var<storage, {{ read }}> limbs: array<u32>;
@group(0) @binding(5) var<storage, read_write> out: array<Elem>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    if index / p.entries >= p.count { return; }
    use_prime(index / p.entries);
    let run = p.runs + index % p.entries * 2u;
    let start = p.limbs + runs[run];
    let end = p.limbs + runs[run + 1u];
    var residue = neg(limbs[end - 1u] >> 31u);
    for (var limb = end; limb > start; limb--) {
        residue = reduce_pair(residue, limbs[limb - 1u]);
    }
    out[p.out + index / p.entries * p.out_prime + index % p.entries] = residue;
}
