// One pivot of an elimination mod many primes. A workgroup owns a member. It brings a row with a nonzero entry in `column`
// onto the diagonal, divides the rest of that row by the pivot, and takes the pivot into the determinant.
// If there is none, the determinant becomes 0 and the matrix means nothing.
{% include "common/prelude.wgsl" %}
{% include "common/prime_step.wgsl" %}
{% include "common/primes.wgsl" %}

@group(0) @binding(3) var<storage, read_write> determinants: array<Elem>;
@group(0) @binding(4) var<storage, read_write> matrices: array<Elem>;

var<workgroup> first_nonzero: atomic<u32>;
var<workgroup> reciprocal: Elem;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    use_prime(group / p.batch);
    let start = p.matrices + group * p.rows * p.cols;
    if thread == 0u { atomicStore(&first_nonzero, p.rows - 1u); }
    workgroupBarrier();
    for (var row = p.column + thread; row < p.rows; row += THREADS) {
        if matrices[start + row * p.cols + p.column] != ZERO {
            atomicMin(&first_nonzero, row);
            break;
        }
    }
    storageBarrier();
    workgroupBarrier();
    let diagonal = start + p.column * p.cols;
    let chosen = start + atomicLoad(&first_nonzero) * p.cols;
    if thread == 0u {
        let pivot = matrices[chosen + p.column];
        matrices[chosen + p.column] = matrices[diagonal + p.column];
        reciprocal = recip(pivot);
        let earlier = select(determinants[p.determinants + group], ONE, p.column == 0u);
        determinants[p.determinants + group] = mul(earlier, select(neg(pivot), pivot, chosen == diagonal));
    }
    workgroupBarrier();
    for (var col = p.column + 1u + thread; col < p.cols; col += THREADS) {
        let entry = matrices[chosen + col];
        matrices[chosen + col] = matrices[diagonal + col];
        matrices[diagonal + col] = mul(entry, reciprocal);
    }
}
