// Fills the result of each matrix that a verdict has refused with NaN. A thread owns an entry.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    batch: u32, length: u32, out: u32, out_batch: u32, refused: u32, first_bit: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, read_write> out: array<Elem>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let item = group * THREADS + thread;
    let matrix = item / p.length;
    if matrix >= p.batch { return; }
    let bit = p.first_bit + matrix;
    if ((atomicLoad(&status[p.refused + bit / 32u * 2u]) >> (bit % 32u)) & 1u) == 1u {
        out[p.out + matrix * p.out_batch + item % p.length] = undefined();
    }
}
