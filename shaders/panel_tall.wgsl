// One Gauss-Jordan step on a panel too tall for registers, in place in storage. A thread owns a row. A panel of n lines takes n + 2
// dispatches, since each finds the pivot for the next. No thread may change what others read of the pivot row, so the pivot
// itself gives way to its zero only in the dispatch after.
{% include "common/prelude.wgsl" %}
{% include "common/elimination_scalar.wgsl" %}
{% include "common/pivot_state.wgsl" %}
{% include "common/panel.wgsl" %}

struct Params {
    step: Step,
    state: PivotLayout,
    first: u32, steps: u32, lines: u32, lines_batch: u32, pivots: u32, keys: u32,
    // The dispatches of this panel so far, which is one more than the line to eliminate.
    done: u32,
}

const THREADS = 128u;

@group(0) @binding(2) var<storage, read_write> lines: array<Scalar>;
// For each column of the matrix, its highest key so far.
@group(0) @binding(5) var<storage, read_write> keys: array<atomic<u32>>;

var<workgroup> best: atomic<u32>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let matrix = group / ceil_div(p.state.rows, THREADS);
    let row = group % ceil_div(p.state.rows, THREADS) * THREADS + thread;
    let panel = p.lines + matrix * p.lines_batch;
    let own_keys = p.keys + matrix * p.state.cols + p.first;
    let step = p.done - 1u;
    if thread == 0u { atomicStore(&best, 0u); }
    workgroupBarrier();

    if row < p.state.rows {
        let led = atomicLoad(&pivot_state[state_of(matrix) + p.state.row_steps + row]);
        var is_open = led == 0u;
        if (p.done >= 2u) & (led == p.first + step) { lines[panel + (step - 1u) * pitch() + row] = Scalar(); }
        if step < p.steps {
            let winner = atomicLoad(&keys[own_keys + step]);
            let found = winner > ROW_MASK;
            let leader = winner & ROW_MASK;
            let pivot = lines[panel + step * pitch() + leader];
            if row == leader {
                let rank = atomicLoad(&pivot_state[state_of(matrix) + p.state.ranks + p.first + step]);
                record_step(matrix, step, found, leader, pivot, rank + u32(found));
                is_open &= !found;
            } else if found {
                let factor = multiplier(lines[panel + step * pitch() + row], pivot, negated(reciprocal_of(pivot)));
                for (var first = 0u; first < p.steps; first += {{ run }}u) {
{% for c in range(run) %}
                    let line{{ c }} = panel + min(first + {{ c }}u, p.steps - 1u) * pitch();
                    let x{{ c }} = times_plus(factor, lines[line{{ c }} + leader], lines[line{{ c }} + row]);
{% endfor %}
{% for c in range(run) %}
                    if first + {{ c }}u < p.steps { lines[line{{ c }} + row] = select(x{{ c }}, factor, first + {{ c }}u == step); }
{% endfor %}
                }
            }
        }
        if is_open & (p.done < p.steps) { atomicMax(&best, (pivot_score(lines[panel + p.done * pitch() + row]) & ~ROW_MASK) | row); }
    }
    workgroupBarrier();
    if (thread == 0u) & (p.done < p.steps) { atomicMax(&keys[own_keys + p.done], atomicLoad(&best)); }
}
