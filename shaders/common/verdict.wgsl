// The verdict on an inverse. From p.verdict on, the status holds the largest error estimate that
// deserves a warning (as f32 bits), the causes of all refusals, whether a matrix is too widely scaled
// for the method, and whether one is in doubt; from p.refused on, a bit for each matrix.
// docs/numerics.md explains the estimates.
const SINGULAR = 1u;
const ILL_CONDITIONED = 2u;
const GROWTH = 4u;
const UNEXAMINED = 8u;

fn refuse_as(cause: u32, matrix: u32) {
    let bit = p.first_bit + matrix;
    atomicOr(&status[p.verdict + 1u], cause);
    atomicOr(&status[p.refused + bit / 32u], 1u << (bit % 32u));
}

{% if ring == "modular" %}
fn refuse(matrix: u32) { refuse_as(SINGULAR, matrix); }
{% else %}
// The ring's rounding, in the type in which estimates are compared.
const ROUNDING = {{ "1.110223e-16f" if ring == "f64" else "5.9604645e-8f" }};

fn doubt() { atomicStore(&status[p.verdict + 3u], 1u); }

fn refuse(matrix: u32) {
    refuse_as(UNEXAMINED, matrix);
    doubt();
}

// An entry of the probe's right-hand side: 1 at the weakest pivot, which is where a singular matrix
// shows, and a small irregular value elsewhere.
fn probe_entry(weakest: u32, index: u32) -> Elem {
    let size = power_of_two(min(4095 - i32(weakest >> 18u), 0) - 2);
    let irregular = Elem(i32((index + 1u) * 2654435769u) >> 20u) / 2048.0;
    return select(irregular * size, ONE, index == (weakest & 0x3ffffu));
}

// Judges one entry of the probe's solution, whose largest entry has the level `peak` and was brought
// into [1, 2). `correction` is what a step of refinement adds to it, and `variance` how far it moves,
// squared, for relative errors of size 1 in the matrix. Returns whether the inverse is in doubt.
fn judge(matrix: u32, order: u32, peak: u32, correction: Elem, variance: Elem) -> bool {
    let size = 1.0 + f32(peak & 0xffffu) / 65536.0;
    let measured = abs(f32(correction) / size);
    let expected = sqrt(f32(variance * ROUNDOFF * ROUNDOFF) * sqrt(f32(order))) / size;
    let error = max(bitcast<u32>(measured) & ~SIGN, bitcast<u32>(expected) & ~SIGN);
    let few_digits = error >= bitcast<u32>(0.01f);
    if error >= bitcast<u32>(0.25f) || peak == 0u || peak >= TOP_LEVEL {
        refuse(matrix);
        return true;
    } else if few_digits {
        atomicMax(&status[p.verdict], error);
    }
    // An error far above what the entries' own rounding explains is the elimination's, and another may not make it.
    return few_digits || measured > max(expected * (64.0 + 2.0 * sqrt(f32(order))), 4096.0 * ROUNDING);
}

// What bounds the error of an inverse X whose equilibrated form is Y, as levels: the largest 2-norm of a row of Y; the
// same with each row scaled as in X; the largest factor of a column from Y to X; and the largest entry of X.
struct InverseSizes {
    row_norm: u32,
    scaled_row_norm: u32,
    column_factor: u32,
    largest_entry: u32,
}

fn square_root_level(square: Elem) -> u32 { return select((level(square) + LEVEL_OF_ONE) / 2u, TOP_LEVEL, level(square) >= TOP_LEVEL); }

fn shifted_level(magnitude: u32, exponent: i32) -> u32 { return u32(clamp(i32(magnitude) + exponent * 65536, 1, i32(TOP_LEVEL))); }

fn log2_of_level(magnitude: u32) -> f32 { return f32(i32(magnitude) - i32(LEVEL_OF_ONE)) / 65536.0; }

// The base-2 logarithm of a number that is above 1 for every singular matrix. Elimination makes errors where the matrix
// has zeros too, so this counts on no structure, and takes in every row of the inverse.
fn nearness_to_singular(sizes: InverseSizes, order: u32, growth: f32) -> f32 {
    return log2_of_level(sizes.row_norm) + log2(f32(order) * (16.0 + growth) * ROUNDING);
}

// Whether such errors, once the equilibration is undone, could reach a hundredth of the largest entry.
fn may_be_swamped(sizes: InverseSizes) -> bool {
    let bound = log2_of_level(sizes.row_norm) + log2_of_level(sizes.scaled_row_norm) + log2_of_level(sizes.column_factor);
    return bound + log2(100.0 * ROUNDING) >= log2_of_level(sizes.largest_entry);
}
{% endif %}
