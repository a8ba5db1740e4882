// Elimination mod many primes works on members, each of which is one dense matrix mod one prime. The matrices of one prime
// follow each other. A prime has five words in `primes`, which are those of `Step`.
@group(0) @binding(2) var<storage, {{ read }}> primes: array<u32>;

fn use_prime(index: u32) {
    let at = p.primes + 5u * index;
    own_ring = Step(0u, 0u, 0u, primes[at], primes[at + 1u], primes[at + 2u], primes[at + 3u], primes[at + 4u]);
}

const THREADS = 256u;
