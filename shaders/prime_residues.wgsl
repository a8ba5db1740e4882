// Reduces integers mod many primes. An integer is `limbs` words in two's complement, with the lowest first. A thread owns
// one integer and one prime.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    primes: u32, integers: u32, out: u32, out_prime: u32,
    count: u32, entries: u32, limbs: u32,
}

{% include "common/primes.wgsl" %}

@group(0) @binding(3) var<storage, {{ read }}> integers: array<u32>;
@group(0) @binding(4) var<storage, read_write> out: array<Elem>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    if index / p.entries >= p.count { return; }
    use_prime(index / p.entries);
    let start = p.integers + index % p.entries * p.limbs;
    var residue = neg(integers[start + p.limbs - 1u] >> 31u);
    for (var limb = p.limbs; limb > 0u; limb--) {
        residue = reduce_pair(residue, integers[start + limb - 1u]);
    }
    out[p.out + index / p.entries * p.out_prime + index % p.entries] = residue;
}
