// Gauss-Jordan on a panel too tall for registers, in place in storage. A thread owns every LANES-th
// row, and no other thread touches those, so only the pivot row needs a barrier.
{% include "common/prelude.wgsl" %}
{% set per = 1 %}
{% include "common/panel.wgsl" %}

@compute @workgroup_size(LANES)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let matrix = group;
    let lane = thread;
    // FXC takes a loop's bound to differ between threads once it is also read in a branch that does.
    let steps = p.steps;
    let row_steps = state_of(matrix) + p.state.row_steps;
    let panel = p.lines + matrix * p.lines_batch;
    var rank = atomicLoad(&pivot_state[state_of(matrix) + p.state.ranks + p.first]);
{% for c in range(width) %}
    let line{{ c }} = panel + min({{ c }}u, steps - 1u) * pitch();
{% endfor %}
    if lane < WIDTH { atomicStore(&pivot_keys[lane], 0u); }
    workgroupBarrier();

    for (var step = 0u; step < steps; step++) {
        let column = panel + step * pitch();
        var key = lane;
        for (var row = lane; row < p.state.rows; row += LANES) {
            key = max(key, select(0u, (score(lines[column + row]) & ~ROW_MASK) | row, atomicLoad(&pivot_state[row_steps + row]) == 0u));
        }
        atomicMax(&pivot_keys[step], key);
        workgroupBarrier();
        let winner = atomicLoad(&pivot_keys[step]);
        let leader = min(winner & ROW_MASK, p.state.rows - 1u);
        rank += u32(winner > ROW_MASK);
        if leader % LANES == lane {
{% for c in range(0, width, 4) %}
            pivot_row[{{ c // 4 }}] = Elem4({% for q in range(4) %}lines[line{{ c + q }} + leader], {% endfor %});
{% endfor %}
            record_step(matrix, step, winner > ROW_MASK, leader, lines[column + leader], rank);
        }
        workgroupBarrier();
        let pivot = pivot_row[step / 4u][step % 4u];
        let reciprocal = neg(recip(pivot));
        for (var row = lane; row < p.state.rows && winner > ROW_MASK; row += LANES) {
            let factor = select(quotient(lines[column + row], pivot, reciprocal), ZERO, row == leader);
{% for c in range(width) %}
            let x{{ c }} = mul_add(factor, pivot_row[{{ c // 4 }}][{{ c % 4 }}], lines[line{{ c }} + row]);
{% endfor %}
{% for c in range(width) %}
            if {{ c }}u < steps { lines[line{{ c }} + row] = select(x{{ c }}, factor, step == {{ c }}u); }
{% endfor %}
        }
    }
}
