// Sets the gate of an elimination's remaining columns once every matrix of the batch has a pivot in
// each row. A thread owns one matrix, and reads its rank after the columns so far.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    // The matrices of this dispatch and of the whole batch, and the rows of each.
    count: u32, batch: u32, rows: u32,
    ranks: u32, ranks_batch: u32,
    // Status words: the matrices that were found to have full rank, and the gate.
    full: u32, done: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> ranks: array<u32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let matrix = group * THREADS + thread;
    if matrix >= p.count { return; }
    if ranks[p.ranks + matrix * p.ranks_batch] == p.rows {
        let before = atomicAdd(&status[p.full], 1u);
        if before + 1u == p.batch { atomicStore(&status[p.done], 1u); }
    }
}
