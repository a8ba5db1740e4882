// The verdict on a factor or an inverse. From p.verdict on, the status holds the largest error estimate that
// deserves a warning (as f32 bits), the causes of all refusals, whether a matrix is too widely scaled
// for the method, and whether one is in doubt; from p.refused on, for every 32 matrices, a word
// of bits for those that are refused and one for those in doubt.
// docs/numerics.md explains the estimates.
const SINGULAR = 1u;
const ILL_CONDITIONED = 2u;
const GROWTH = 4u;
const UNEXAMINED = 8u;
const NOT_POSITIVE_DEFINITE = 16u;
const NOT_CONVERGED = 32u;

fn refuse_as(cause: u32, matrix: u32) {
    let bit = p.first_bit + matrix;
    atomicOr(&status[p.verdict + 1u], cause);
    atomicOr(&status[p.refused + bit / 32u * 2u], 1u << (bit % 32u));
}

{% if ring == "exact" %}
fn refuse(matrix: u32) { refuse_as(SINGULAR, matrix); }
{% else %}
// The ring's rounding, in the type in which estimates are compared.
const ROUNDING = {{ "1.110223e-16f" if ring == "f64" else "5.9604645e-8f" }};

fn doubt(matrix: u32) {
    let bit = p.first_bit + matrix;
    atomicStore(&status[p.verdict + 3u], 1u);
    atomicOr(&status[p.refused + bit / 32u * 2u + 1u], 1u << (bit % 32u));
}

fn refuse(matrix: u32) {
    refuse_as(UNEXAMINED, matrix);
    doubt(matrix);
}

// An entry of the probe's right-hand side: 1 at the weakest pivot, which is where a singular matrix
// shows, and a small irregular value elsewhere.
fn probe_entry(weakest: u32, index: u32) -> Elem {
    let size = power_of_two(min(4095 - i32(weakest >> 18u), 0) - 2);
    let irregular = Elem(i32((index + 1u) * 2654435769u) >> 20u) / 2048.0;
    return select(irregular * size, ONE, index == (weakest & 0x3ffffu));
}

// A correction below this, 4096 roundings, is never held against an elimination.
const NEGLIGIBLE_CORRECTION = {{ "4.547473508864641e-13lf" if ring == "f64" else "2.4414062e-4f" }};

// Judges one entry of the probe's solution, whose largest entry has the log magnitude `max_abs` and was brought
// into [1, 2). `correction` is what a step of refinement adds to it, and `variance` how far it moves,
// squared, for relative errors of size 1 in the matrix. Returns whether the inverse is in doubt.
fn judge(matrix: u32, order: u32, max_abs: u32, correction: Elem, variance: Elem) -> bool {
    // Nearly every entry passes this, which takes no division and no root.
    let squared_expected = variance * (ROUNDOFF * ROUNDOFF) * Elem(order);
    if score(correction) < score(NEGLIGIBLE_CORRECTION) && score(squared_expected) < score(power_of_two(-14)) && max_abs - 1u < INFINITE_LOG_MAGNITUDE - 1u { return false; }
    let size = 1.0 + f32(max_abs & 0xffffu) / 65536.0;
    let measured = abs(f32(correction) / size);
    let expected = sqrt(f32(variance * ROUNDOFF * ROUNDOFF) * sqrt(f32(order))) / size;
    let error = max(bitcast<u32>(measured) & ~SIGN, bitcast<u32>(expected) & ~SIGN);
    let few_digits = error >= bitcast<u32>(0.01f);
    if error >= bitcast<u32>(0.25f) || max_abs == 0u || max_abs >= INFINITE_LOG_MAGNITUDE {
        refuse(matrix);
        return true;
    } else if few_digits {
        atomicMax(&status[p.verdict], error);
    }
    // An error far above what the entries' own rounding explains is the elimination's, and another may not make it.
    return few_digits || measured > max(expected * (64.0 + 0.25 * f32(order)), 4096.0 * ROUNDING);
}

// Whether a row of the equilibrated inverse is as long as one is for every singular matrix. Elimination makes errors
// where the matrix has zeros too, so this counts on no structure. `weight` is 1 where only singularity matters.
fn may_be_singular(squared_norm: Elem, order: u32, growth: f32, weight: f32) -> bool {
    let factor = Elem(f32(order) * (16.0 + growth) * ROUNDING * weight);
    return score(squared_norm * factor * factor) >= score(ONE);
}

// The errors of equal blocks add up in a determinant. And another order of pivots may give it exactly, so in
// f64 it gets a second look once half its digits are at stake.
const DETERMINANT_WEIGHT = max(7.0, 1e-8 / ROUNDING);

// The bits of a float are near enough to its logarithm, above a bias. A few of these add up within a word.
const ROUGH_LOG_OF_TWO = 1u << (MANTISSA_BITS - 4u);
const ROUGH_LOG_OF_ONE = u32(EXPONENT_BIAS) * ROUGH_LOG_OF_TWO;
fn rough_log(x: Elem) -> u32 { return score(x) >> 4u; }

// What bounds the error of an inverse X whose equilibrated form is Y: half the rough log of the largest squared norm of
// a row of Y; the same plus the rough log of the row's factor from Y to X; and the rough logs of the largest factor of
// a column, and of the largest entry of X.
struct InverseSizes {
    row_norm: u32,
    scaled_row_norm: u32,
    column_factor: u32,
    largest_entry: u32,
}

// Whether errors of a rounding in every entry of the equilibrated matrix could reach a hundredth of X's largest entry.
fn may_be_swamped(sizes: InverseSizes) -> bool {
    let bound = sizes.row_norm + sizes.scaled_row_norm + sizes.column_factor + rough_log(power_of_two(7) * ROUNDOFF);
    return bound >= sizes.largest_entry + 3u * ROUGH_LOG_OF_ONE;
}

fn log2_of(magnitude: u32) -> f32 { return f32(i32(magnitude) - i32(LOG_MAGNITUDE_OF_ONE)) / 65536.0; }
{% endif %}
