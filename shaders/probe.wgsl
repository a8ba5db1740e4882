// The error estimate of a blocked inverse X of A, in three matrix-vector products on their
// equilibrated forms: phase 0 is z = X·w, phase 1 is r = w - A·z, and phase 2 judges X·r. Phases 1
// and 2 carry variances along. A team of LANES threads owns a row. `vectors` holds z, r and the
// variances of r for each matrix. Phase 0 also gathers the sizes of X, which phase 2 screens.
{% include "common/prelude.wgsl" %}
{% include "common/elimination_scalar.wgsl" %}
{% include "common/pivot_state.wgsl" %}
{% include "common/verdict.wgsl" %}

struct Params {
    step: Step,
    state: PivotLayout,
    phase: u32, batch: u32, first_row: u32, count: u32, rows: u32, rows_batch: u32, vectors: u32,
    verdict: u32, refused: u32, first_bit: u32,
    // Nonzero if only the determinant is wanted, which the scales of the inverse do not touch.
    determinant: u32,
}

const LANES = {{ lanes }}u;
const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> rows: array<Scalar>;
// The pivot state again, for plain loads, which are cached where atomic ones are not.
@group(0) @binding(3) var<storage, {{ read }}> magnitudes: array<u32>;
@group(0) @binding(4) var<storage, read_write> vectors: array<Scalar>;
@group(0) @binding(5) var<storage, read_write> pivot_state: array<atomic<u32>>;

var<workgroup> partial_sums: array<Scalar, THREADS>;
var<workgroup> partial_squares: array<Elem, THREADS>;
var<workgroup> partial_max: array<u32, THREADS>;

fn word(at: u32) -> u32 { return atomicLoad(&pivot_state[at]); }

// Whether X was reported as out of range, and no pivot was weak enough to explain that.
fn merely_overflowed(weakest: u32) -> bool {
    let sound = power_of_two(4095 - i32(weakest >> 18u)) > 256.0 * ROUNDOFF;
    return sound && p.step.watch != 0u && atomicLoad(&status[p.step.watch]) != 0u;
}

// The rough log of 2^e, for any factor of equilibration.
fn rough_log_of_power(e: i32) -> u32 { return u32(max(e + EXPONENT_BIAS, 0)) * ROUGH_LOG_OF_TWO; }

fn swamped(state: u32) -> bool {
    return may_be_swamped(InverseSizes(word(state + ROW_NORM), word(state + SCALED_ROW_NORM), word(state + COLUMN_FACTOR), word(state + LARGEST_ENTRY)));
}

fn enter_doubt(matrix: u32) {
    atomicStore(&pivot_state[state_of(matrix) + DOUBT], 0xffffffffu);
    doubt(matrix);
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let n = p.state.rows;
    let lane = thread % LANES;
    let wanted = group * (THREADS / LANES) + thread / LANES;
    let index = min(wanted, p.batch * p.count - 1u);
    let matrix = index / p.count;
    let row = p.first_row + index % p.count;
    let state = state_of(matrix);
    let z = p.vectors + matrix * 3u * n;
    let weakest = word(state + WEAKEST);
    let z_max = select(word(state + PROBE_MAX), 0u, p.phase == 0u);
    let z_factor = power_of_two(normalizing(z_max));
    // A's rows were scaled by `line_magnitudes` and its columns by `cross_magnitudes`; X is the reverse.
    let forward = p.phase == 1u;
    let row_exponent = normalizing(word(state + select(p.state.cross_magnitudes, p.state.line_magnitudes, forward) + row));
    let col_magnitudes = state + select(p.state.line_magnitudes, p.state.cross_magnitudes, forward);
    let source = p.rows + matrix * p.rows_batch + index % p.count * n;

    var sum = Scalar();
    var squares = ZERO;
    var largest = 0u;
    // Four loads are in flight at a time. Past the end they repeat the last one.
    for (var first = lane; first < n; first += 4u * LANES) {
        let cols = min(first + vec4(0u, 1u, 2u, 3u) * LANES, vec4(n - 1u));
        let entries = Scalar4({% for q in "xyzw" %}rows[source + cols.{{ q }}], {% endfor %});
{% for q in range(4) %}
        if first + {{ q }}u * LANES < n {
            let col = cols[{{ q }}];
            let entry = rescaled_by(entries[{{ q }}], select(-1, 1, forward) * (row_exponent + normalizing(magnitudes[col_magnitudes + col])));
            if p.phase == 0u {
                sum += entry * probe_entry(weakest, col);
                squares += squared_size(entry);
                largest = max(largest, rough_log(larger_part(entries[{{ q }}])));
            } else if forward {
                let term = times(entry, vectors[z + col] * z_factor);
                sum += term;
                squares += squared_size(term);
            } else {
                sum += times(entry, vectors[z + n + col]);
                squares += squared_size(entry) * real_part(vectors[z + 2u * n + col]);
            }
        }
{% endfor %}
    }
    for (var stride = LANES / 2u; stride > 0u; stride /= 2u) {
        if lane >= stride && lane < 2u * stride {
            partial_sums[thread] = sum;
            partial_squares[thread] = squares;
            partial_max[thread] = largest;
        }
        workgroupBarrier();
        if lane < stride {
            sum += partial_sums[thread + stride];
            squares += partial_squares[thread + stride];
            largest = max(largest, partial_max[thread + stride]);
        }
    }

    if lane != 0u || wanted != index { return; }
    if p.phase == 0u {
        vectors[z + row] = sum;
        atomicMax(&pivot_state[state + PROBE_MAX], log_magnitude(larger_part(sum)));
        atomicMax(&pivot_state[state + ROW_NORM], rough_log(squares) / 2u);
        atomicMax(&pivot_state[state + SCALED_ROW_NORM], rough_log(squares) / 2u + rough_log_of_power(row_exponent));
        atomicMax(&pivot_state[state + COLUMN_FACTOR], rough_log_of_power(normalizing(magnitudes[col_magnitudes + row])));
        atomicMax(&pivot_state[state + LARGEST_ENTRY], largest);
        let weight = select(1.0, DETERMINANT_WEIGHT, p.determinant != 0u);
        let growth = exp2(min(log2_of(word(state + STRONGEST)), 30.0));
        if may_be_singular(squares, PARTS * n, growth, weight) { enter_doubt(matrix); }
    } else if forward {
        vectors[z + n + row] = of_real(probe_entry(weakest, row) * z_factor) - sum;
        vectors[z + 2u * n + row] = of_real(squares);
    } else if !(z_max >= INFINITE_LOG_MAGNITUDE && merely_overflowed(weakest)) {
        if judge(matrix, PARTS * n, z_max, larger_part(sum), squares) || (row == 0u && p.determinant == 0u && swamped(state)) { enter_doubt(matrix); }
    }
}
