// X with A X = B for small matrices of floats, in one dispatch. A team owns a system and a thread some of its rows. It inverts the
// matrix, and then refines and judges one column after another, as src/algorithms/refinement.rs does for larger systems.
{% include "common/prelude.wgsl" %}
{% from "common/register_inverse.wgsl" import declarations, doubt_if_swamped, equilibrate_rows_first, invert, unscale %}

struct Params {
    step: Step,
    order: u32, batch: u32, cols: u32, a: u32, b: u32, out: u32, verdict: u32, refused: u32, first_bit: u32,
    // The status word for the largest relative residual.
    residual: u32,
    // As log magnitudes: the error that is in doubt, over the root of the order, and the residual that needs no more refinement.
    doubtful: u32, floor: u32,
}

@group(0) @binding(2) var<storage, {{ read }}> a: array<Elem>;
@group(0) @binding(3) var<storage, {{ read }}> b: array<Elem>;
@group(0) @binding(4) var<storage, read_write> out: array<Elem>;

// A team's last keys hold the log magnitudes of its matrix, and for one column those of x, of its error, and of its residual
// after and before the last step of refinement.
const SIZE_OF_A = KEYS - 5u;
const SIZE_OF_X = KEYS - 4u;
const ERROR = KEYS - 3u;
const RESIDUAL = KEYS - 2u;
const EARLIER_RESIDUAL = KEYS - 1u;
{{ declarations(more_keys=5) }}

// The log magnitude of x·2^e, which need not be in the range of floats.
fn magnitude_times(x: Elem, e: i32) -> u32 {
    let own = log_magnitude(x);
    return select(u32(i32(own) + e * 65536), own, (own == 0u) | (own >= INFINITE_LOG_MAGNITUDE));
}

fn ratio_of(top: u32, bottom: u32) -> u32 {
    let finite = u32(clamp(i32(top + LOG_MAGNITUDE_OF_ONE) - i32(bottom), 1, i32(INFINITE_LOG_MAGNITUDE)));
    return select(select(finite, INFINITE_LOG_MAGNITUDE, (bottom == 0u) | (top >= INFINITE_LOG_MAGNITUDE)), 0u, top == 0u);
}

// Doubts a column whose error is large or whose residual was still falling, and reports that residual.
fn judge_column(matrix: u32, first_key: u32) {
    let size = atomicLoad(&pivot_keys[first_key + SIZE_OF_X]);
    let residual = atomicLoad(&pivot_keys[first_key + RESIDUAL]);
    let relative = ratio_of(ratio_of(residual, size), atomicLoad(&pivot_keys[first_key + SIZE_OF_A]));
    let was_falling = ratio_of(atomicLoad(&pivot_keys[first_key + EARLIER_RESIDUAL]), residual) > log_magnitude(Elem(3));
    let is_inaccurate = ratio_of(atomicLoad(&pivot_keys[first_key + ERROR]), size) > p.doubtful;
    // Zeros solve zeros exactly.
    if (is_inaccurate & ((size | residual) != 0u)) | (was_falling & (relative > p.floor)) { doubt(matrix); }
    if relative > atomicLoad(&status[p.residual]) { atomicMax(&status[p.residual], relative); }
}

@compute @workgroup_size(LANES * TEAMS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
{{ invert(equilibrate_rows_first) }}
    var column_factor = ZERO;
{{ unscale("matrix", "wanted", "steps", "spare", "mine", stored=false) }}
    let sizes = first_key + WIDTH + 3u;
{{ doubt_if_swamped("matrix", "wanted", "sizes", "doubted | (worst >= NON_FINITE)", "norm", "scaled_norm", "column_factor", "worst") }}
{% for r in range(held) %}
    atomicMax(&pivot_keys[first_key + SIZE_OF_A], log_magnitude(max_abs{{ r }}));
{% endfor %}

    let cols = p.cols;
    for (var remaining = cols; remaining > 0u; remaining--) {
        let first = matrix * steps * cols + cols - remaining;
{% for r in range(held) %}
        let given{{ r }} = select(ZERO, b[p.b + first + min(row{{ r }}, steps - 1u) * cols], real{{ r }});
        let side{{ r }} = given{{ r }} * cross_factor{{ r }};
        var y{{ r }} = ZERO;
        var residual{{ r }} = side{{ r }};
        var earlier{{ r }} = ZERO;
{% endfor %}
        for (var refinement = 0u; refinement <= {{ refinements }}u; refinement++) {
{% for r in range(held) %}
            vector[slot{{ r }}] = residual{{ r }};
{% endfor %}
            workgroupBarrier();
{% for r in range(held) %}
            var change{{ r }} = ZERO;
{% for c in range(width) %}
            change{{ r }} = fma(x{{ r }}_{{ c }}, vector[mine + {{ c }}u], change{{ r }});
{% endfor %}
            y{{ r }} += select(ZERO, change{{ r }}, real{{ r }});
            second_vector[mine + line{{ r }}] = y{{ r }};
{% endfor %}
            workgroupBarrier();
{% for r in range(held) %}
            earlier{{ r }} = residual{{ r }};
            var left{{ r }} = side{{ r }};
{% for c in range(width) %}
            left{{ r }} = fma(-input{{ r }}_{{ c }}, second_vector[mine + {{ c }}u], left{{ r }});
{% endfor %}
            residual{{ r }} = select(ZERO, left{{ r }}, real{{ r }});
{% endfor %}
        }

        // What each equation may be off by: its residual, a rounding of its largest term, or whatever has underflowed.
{% for r in range(held) %}
        var term{{ r }} = ZERO;
{% for c in range(width) %}
        term{{ r }} = max(term{{ r }}, abs(input{{ r }}_{{ c }} * second_vector[mine + {{ c }}u]));
{% endfor %}
        let noise{{ r }} = max(max(term{{ r }} * ROUNDOFF, abs(residual{{ r }})), power_of_two(8 - EXPONENT_BIAS));
        vector[slot{{ r }}] = select(ZERO, noise{{ r }}, real{{ r }});
{% endfor %}
        if lane == 0u {
            for (var key = SIZE_OF_X; key < KEYS; key++) { atomicStore(&pivot_keys[first_key + key], 0u); }
        }
        workgroupBarrier();
{% for r in range(held) %}
        var error{{ r }} = ZERO;
{% for c in range(width) %}
        error{{ r }} = max(error{{ r }}, abs(x{{ r }}_{{ c }} * vector[mine + {{ c }}u]));
{% endfor %}
        if real{{ r }} & (wanted == matrix) {
            let of_unknown = exponent_field(line_factor{{ r }}) - EXPONENT_BIAS;
            let of_equation = EXPONENT_BIAS - exponent_field(cross_factor{{ r }});
            let lost = select(0u, log_magnitude(given{{ r }}), exponent_field(side{{ r }}) == 0);
            atomicMax(&pivot_keys[first_key + SIZE_OF_X], magnitude_times(y{{ r }}, of_unknown));
            atomicMax(&pivot_keys[first_key + ERROR], magnitude_times(error{{ r }}, of_unknown));
            atomicMax(&pivot_keys[first_key + RESIDUAL], max(magnitude_times(residual{{ r }}, of_equation), lost));
            atomicMax(&pivot_keys[first_key + EARLIER_RESIDUAL], magnitude_times(earlier{{ r }}, of_equation));
            let value = y{{ r }} * line_factor{{ r }};
            out[p.out + first + line{{ r }} * cols] = value;
            report_overflow(select(non_finite_bits(value), 0u, missing));
        }
{% endfor %}
        workgroupBarrier();
        if (lane == 0u) & (wanted == matrix) & !missing { judge_column(matrix, first_key); }
    }
}
