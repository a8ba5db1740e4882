// Takes multiples of the pivot row of `column` from the other rows from `first_row` on, in the later columns, mod many primes.
// A thread owns one column of a few rows.
{% include "common/prelude.wgsl" %}
{% include "common/prime_step.wgsl" %}
{% include "common/primes.wgsl" %}

const OWN_ROWS = {{ own_rows }}u;

@group(0) @binding(3) var<storage, read_write> matrices: array<Elem>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    let across = p.cols - p.column - 1u;
    let down = ceil_div(p.rows - p.first_row, OWN_ROWS);
    let member = index / across / down;
    if member >= p.count { return; }
    use_prime(member / p.batch);
    let start = p.matrices + member * p.rows * p.cols;
    let col = p.column + 1u + index % across;
    let top = p.first_row + index / across % down * OWN_ROWS;
    let lead = neg(matrices[start + p.column * p.cols + col]);
    // All loads come first, since a compiler cannot move one past a store to the same buffer.
{% for i in range(own_rows) %}
    let at{{ i }} = start + min(top + {{ i }}u, p.rows - 1u) * p.cols;
    let new{{ i }} = mul_add(matrices[at{{ i }} + p.column], lead, matrices[at{{ i }} + col]);
{% endfor %}
{% for i in range(own_rows) %}
    if (top + {{ i }}u < p.rows) & (top + {{ i }}u != p.column) { matrices[at{{ i }} + col] = new{{ i }}; }
{% endfor %}
}
