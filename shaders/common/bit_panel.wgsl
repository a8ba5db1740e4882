// Elimination in bits works on a slab, which is a dense copy of up to 16 words of each row. A panel is one of those words.
// Once a column has a pivot, it holds its column of the slab's transform, minus the identity.
//
// The state of a matrix starts as zeros. In its lists, a row or a column is 1 + its index, and 0 is none.
//   RANK, MASK        the pivots so far, and the columns of the latest panel that have one
//   pivot_rows + c    the pivot row of column c
//   row_pivots + i    the column of which row i is the pivot
//   order + k         the row of the k-th pivot
//   columns + k       the column of the k-th pivot
//   free + k          the k-th column that has no pivot
//
// Reducer j is what a row gains if column j of the panel has a pivot and the row has a 1 there.
struct Params {
    step: Step,
    slab: u32, reducers: u32, state: u32, size: u32,
    pivot_rows: u32, row_pivots: u32, order: u32, columns: u32, free: u32,
    rows: u32, width: u32,
    // The panel's word in the slab, its first column in the matrix, and its number of columns.
    word: u32, first: u32, count: u32,
}

const THREADS = 256u;
const RANK = 0u;
const MASK = 1u;
const MOST_WIDTH = 16u;
