// The parity of the permutation in the pivot rows, from its inversions. A thread owns one column and
// counts the earlier ones whose pivot row lies below its own.
{% include "common/prelude.wgsl" %}
{% include "common/book.wgsl" %}

struct Params {
    step: Step,
    book: Book,
    batch: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, read_write> book: array<atomic<u32>>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    let column = index % p.book.cols;
    let matrix = index / p.book.cols;
    if matrix >= p.batch { return; }
    let leaders = page_of(matrix) + PIVOT_ROWS;
    let own = atomicLoad(&book[leaders + column]);
    var inversions = 0u;
    for (var earlier = 0u; earlier < column; earlier += 8u) {
{% for ahead in range(8) %}
        inversions += u32(atomicLoad(&book[leaders + min(earlier + {{ ahead }}u, column)]) > own);
{% endfor %}
    }
    atomicXor(&book[page_of(matrix) + PARITY], inversions & 1u);
}
