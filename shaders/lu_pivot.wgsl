// The first half of a step of elimination in extended numbers: the multipliers of the rows that the step changes.
// Going forward it also enters the pivot in the determinant. Going backward it divides the pivot's row, which gives
// a row of the solution [A⁻¹ | A⁻¹B], and of the weighted inverse A⁻¹[i, j]·A[j, i]. The determinant is kept in the
// solution's first row, in one more column. Thread i owns row i and column i of the table.
{% include "common/prelude.wgsl" %}
{% include "common/lu.wgsl" %}

@group(0) @binding(3) var<storage, {{ read }}> a: array<Elem>;
@group(0) @binding(6) var<storage, read_write> solution: array<Elem4>;
@group(0) @binding(7) var<storage, read_write> weighted: array<Elem>;

fn solution_at(matrix: u32, row: u32, table_col: u32) -> u32 {
    return p.solution / 4u + (matrix * p.order + row) * (p.width + 1u - p.order) + table_col - p.order;
}

fn times(x: Extended, y: Extended) -> Extended { return renormalized(accumulated(extended_zero(), x, y)); }

fn forward(matrix: u32, index: u32, at: vec2<u32>, pivot: Extended) {
    if index >= p.order { return; }
    if index != at.x && row_step(matrix, index) == 0u {
        table[cell(matrix, index, p.width)] = packed(opposite(divided(unpacked(table[cell(matrix, index, at.y)]), pivot)));
    }
    // Each open row or column before the pivot's is one exchange.
    if (index < at.x && row_step(matrix, index) == 0u) || (index < at.y && col_step(matrix, index) == 0u) {
        atomicXor(&words[word_at(matrix, 3u * p.order)], 1u);
    }
    if index == 0u {
        atomicStore(&words[word_at(matrix, p.order + at.x)], p.k + 1u);
        atomicStore(&words[word_at(matrix, 2u * p.order + at.y)], p.k + 1u);
        let determinant = solution_at(matrix, 0u, p.width);
        solution[determinant] = select(packed(times(unpacked(solution[determinant]), pivot)), packed(pivot), p.k == 0u);
    }
}

fn backward(matrix: u32, index: u32, at: vec2<u32>, pivot: Extended) {
    if index < p.order {
        if index != at.x { table[cell(matrix, index, p.width)] = packed(opposite(unpacked(table[cell(matrix, index, at.y)]))); }
        if index == 0u && p.k == 0u && atomicLoad(&words[word_at(matrix, 3u * p.order)]) == 1u {
            let determinant = solution_at(matrix, 0u, p.width);
            solution[determinant] = packed(opposite(unpacked(solution[determinant])));
        }
        return;
    }
    let value = divided(unpacked(table[cell(matrix, at.x, index)]), pivot);
    table[cell(matrix, at.x, index)] = packed(value);
    solution[solution_at(matrix, at.y, index)] = packed(value);
    let col = index - p.order;
    if col < p.order {
        let entry = extended(a[p.a + (matrix * p.order + col) * p.order + at.y]);
        weighted[p.weighted + (matrix * p.order + at.y) * p.order + col] = narrowed(times(value, entry));
    }
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let position = group * THREADS + thread;
    let matrix = position / p.width;
    let index = position % p.width;
    if matrix >= p.batch { return; }
    if !proceeds(matrix) {
        if p.phase == BACKWARD && index >= p.order {
            solution[solution_at(matrix, p.k, index)] = Elem4(undefined(), ZERO, ZERO, ZERO);
            if index == p.order { solution[solution_at(matrix, p.k, p.width)] = Elem4(undefined(), ZERO, ZERO, ZERO); }
        }
        return;
    }
    let at = pivot_place(matrix);
    let pivot = unpacked(table[cell(matrix, at.x, at.y)]);
    if p.phase == FORWARD { forward(matrix, index, at, pivot); } else { backward(matrix, index, at, pivot); }
}
