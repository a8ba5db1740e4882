// Scales a pair of matrices by 2^e and 2^-e so that their largest magnitudes meet. Their Kronecker product stays
// the same, and neither overflows before it does. If one is zero, both become zero. A thread owns
// one entry; `magnitudes` holds the two largest magnitudes of each pair.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    batch: u32, first_side: u32, sides: u32, length: u32,
    x: u32, x_batch: u32, x_side: u32, magnitudes: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> magnitudes: array<u32>;
@group(0) @binding(3) var<storage, read_write> x: array<Elem>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    let matrix = index / p.length;
    let pair = matrix / p.sides;
    if pair >= p.batch { return; }
    let side = matrix % p.sides;
    let own = magnitudes[p.magnitudes + 2u * pair + p.first_side + side];
    let other = magnitudes[p.magnitudes + 2u * pair + 1u - p.first_side - side];
    // Division rounds towards zero, so the two sides get opposite exponents.
    let e = (normalizing(own) - normalizing(other)) / 2;
    let at = p.x + pair * p.x_batch + side * p.x_side + index % p.length;
    if other == 0u {
        x[at] = ZERO;
    } else if e != 0 {
        x[at] = scale(x[at], e);
    }
}
