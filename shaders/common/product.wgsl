// What the product kernels share: C = A·B, C += A·B or C -= A·B for a batch of strided matrices.
// C's rows and columns each have two levels, so that a Kronecker product's permutation is part of
// the store: row r lies at (r / row_period)·row_jump + (r % row_period)·c_row, and columns likewise.
struct Params {
    step: Step,
    rows: u32, cols: u32, depth: u32, batch: u32,
    a: u32, a_batch: u32, a_line: u32, a_step: u32,
    b: u32, b_batch: u32, b_line: u32, b_step: u32,
    c: u32, c_batch: u32,
    row_period: u32, row_jump: u32, c_row: u32,
    col_period: u32, col_jump: u32, c_col: u32,
    mode: u32,
    // A long sum is cut into `shares` of the length `share`. The batch then has a member for each of those, and so has C.
    shares: u32, share: u32,
    // The threads that share a sum, where that is not compiled in. The matrix units have the base of their digits here.
    lanes: u32,
}

// Where the factors of a member of the batch start, and the length of its sums.
struct Factors { a: u32, b: u32, depth: u32 }

fn factors_of(member: u32) -> Factors {
    let matrix = member / p.shares;
    let first = (member - matrix * p.shares) * p.share;
    return Factors(p.a + matrix * p.a_batch + first * p.a_step, p.b + matrix * p.b_batch + first * p.b_step, min(p.share, p.depth - first));
}

const ASSIGN = 0u;
const SUBTRACT = 2u;

fn row_offset(row: u32) -> u32 {
    let outer = row / p.row_period;
    return outer * p.row_jump + (row - outer * p.row_period) * p.c_row;
}

fn col_offset(col: u32) -> u32 {
    let outer = col / p.col_period;
    return outer * p.col_jump + (col - outer * p.col_period) * p.c_col;
}

fn combine(old: Elem, product: Elem) -> Elem {
    return add(old, select(product, neg(product), p.mode == SUBTRACT));
}

fn combine4(old: Elem4, product: Elem4) -> Elem4 {
    return add4(old, select4(product, neg4(product), p.mode == SUBTRACT));
}
