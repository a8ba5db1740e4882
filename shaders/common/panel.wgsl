// What the two panel kernels share. A workgroup owns the `steps` lines from `first` on of one matrix,
// and replaces them by the columns of the transform that eliminates them.
{% set teams = 1 %}
{% set ballots = width %}
{% include "common/pivot_search.wgsl" %}
{% include "common/book.wgsl" %}

struct Params {
    step: Step,
    book: Book,
    first: u32, steps: u32, lines: u32, lines_batch: u32, pivots: u32,
}

const WIDTH = {{ width }}u;
const LANES = {{ lanes }}u;

@group(0) @binding(2) var<storage, read_write> lines: array<Elem>;
@group(0) @binding(3) var<storage, read_write> pivots: array<Elem>;
@group(0) @binding(4) var<storage, read_write> book: array<atomic<u32>>;

var<workgroup> pivot_row: array<Elem4, WIDTH / 4u>;

fn record_pivot(matrix: u32, row: u32, column: u32, pivot: Elem) {
    let page = page_of(matrix);
    pivots[p.pivots + matrix * p.book.cols + column] = pivot;
    atomicStore(&book[page + PIVOT_ROWS + column], row + 1u);
    atomicStore(&book[page + p.book.row_steps + row], column + 1u);
    atomicMax(&book[page + WEAKEST], weakness(pivot, column));
}

// After the last step, thread `step` counts the pivots up to its column.
fn record_rank(matrix: u32, step: u32, rank_before: u32) {
    if step >= p.steps { return; }
    var rank = rank_before;
{% for earlier in range(width) %}
    rank += u32({{ earlier }}u <= step && atomicLoad(&ballots[{{ earlier }}]) > ROW_MASK);
{% endfor %}
    atomicStore(&book[page_of(matrix) + p.book.ranks + p.first + step + 1u], rank);
    if atomicLoad(&ballots[step]) <= ROW_MASK { atomicMax(&book[page_of(matrix) + WEAKEST], NO_PIVOT); }
}
