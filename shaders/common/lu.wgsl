// What the two kernels of elimination in extended numbers share. Each matrix has a dense table [A | I | B] of `order`
// rows and `width` columns, with one more column for a step's multipliers. A forward step eliminates a pivot's column
// from the rows that have had no pivot, and the backward steps then substitute. Nothing moves. Its words start at 0:
//   k                   the key of step k's pivot, or 0 if there is none
//   order + i           1 + the step in which row i has its pivot, or 0
//   2·order + j         the same for column j
//   3·order             the parity of the pivots' places
{% include "common/extended.wgsl" %}

struct Params {
    step: Step,
    batch: u32, order: u32, width: u32,
    // Step k takes its pivot from column k, or with this set from row k.
    along_row: u32,
    k: u32, phase: u32,
    // A matrix is passed over if the log magnitude of its error so far is at most this.
    enough: u32,
    errors: u32, errors_batch: u32, words: u32, table: u32,
    // The pivot kernel's A, solution and weighted inverse; the update's column log magnitudes are `a`.
    a: u32, solution: u32, weighted: u32,
}

const START = 0u;
const FORWARD = 1u;
const BACKWARD = 2u;
const THREADS = 64u;
// A key holds a magnitude above an index that counts down, so that one maximum finds the first of the largest.
const INDEX_MASK = 4095u;

@group(0) @binding(2) var<storage, {{ read }}> errors: array<u32>;
@group(0) @binding(4) var<storage, read_write> words: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> table: array<Elem4>;

fn word_at(matrix: u32, index: u32) -> u32 { return p.words + matrix * (3u * p.order + 1u) + index; }
fn row_step(matrix: u32, row: u32) -> u32 { return atomicLoad(&words[word_at(matrix, p.order + row)]); }
fn col_step(matrix: u32, col: u32) -> u32 { return atomicLoad(&words[word_at(matrix, 2u * p.order + col)]); }
fn cell(matrix: u32, row: u32, col: u32) -> u32 { return p.table / 4u + (matrix * p.order + row) * (p.width + 1u) + col; }

// Whether the matrix is wanted and has had a pivot in every step so far.
fn proceeds(matrix: u32) -> bool {
    let last = select(p.k, p.order - 1u, p.phase == BACKWARD);
    return errors[p.errors + matrix * p.errors_batch] > p.enough && (p.phase == START || atomicLoad(&words[word_at(matrix, last)]) != 0u);
}

// The row and the column.
fn pivot_place(matrix: u32) -> vec2<u32> {
    let found = INDEX_MASK - (atomicLoad(&words[word_at(matrix, p.k)]) & INDEX_MASK);
    return select(vec2(found, p.k), vec2(p.k, found), p.along_row != 0u);
}
