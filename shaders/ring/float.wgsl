// What f32 and f64 share. Drivers may fuse operations and assume that no NaN exists, so every
// test for a special value is made on bits.
alias Acc4 = Elem4;

const SIGN = 0x80000000u;
const TOP_FIELD = 2 * EXPONENT_BIAS + 1;
const INFINITE = u32(TOP_FIELD) << MANTISSA_BITS;
const NON_FINITE = INFINITE << 1u;

fn add(a: Elem, b: Elem) -> Elem { return a + b; }
fn sub(a: Elem, b: Elem) -> Elem { return a - b; }
fn neg(a: Elem) -> Elem { return -a; }
fn mul(a: Elem, b: Elem) -> Elem { return a * b; }
fn mul_add(a: Elem, b: Elem, c: Elem) -> Elem { return fma(a, b, c); }
fn mac(sum: Acc4, a: Elem4, b: Elem4) -> Acc4 { return fma(a, b, sum); }
fn reduce(sum: Acc4) -> Elem4 { return sum; }

// At least NON_FINITE for an infinity or a NaN.
fn non_finite_bits(x: Elem) -> u32 { return head(x) << 1u; }

// Grows with the magnitude: the best pivot has the highest score.
fn score(x: Elem) -> u32 { return head(x) & ~SIGN; }

// One Newton step brings a hardware reciprocal to within a rounding.
fn recip(pivot: Elem) -> Elem {
    let rough = ONE / pivot;
    return fma(rough, fma(-pivot, rough, ONE), rough);
}

// x / pivot, given `recip(pivot)`.
fn quotient(x: Elem, pivot: Elem, reciprocal: Elem) -> Elem { return x * reciprocal; }

// `groups` is never 0 in a running step; it keeps the compiler from rejecting these as constants.
fn infinity() -> Elem { return with_head(ZERO, INFINITE * min(p.step.groups, 1u)); }
fn undefined() -> Elem { return with_head(ZERO, head(infinity()) | (1u << (MANTISSA_BITS - 1u))); }

fn exponent_field(x: Elem) -> i32 { return i32(score(x) >> MANTISSA_BITS); }

// 2^e, with e clamped to the normal range.
fn power_of_two(e: i32) -> Elem {
    return with_head(ZERO, u32(clamp(e + EXPONENT_BIAS, 1, TOP_FIELD - 1)) << MANTISSA_BITS);
}

// x·2^e for any e. It rounds only if the result is out of the normal range.
fn scale(x: Elem, e: i32) -> Elem {
    let tiny = exponent_field(x) == 0;
    let normal = select(x, x * power_of_two(64), tiny);
    let field = exponent_field(normal);
    let wanted = field + e - select(0, 64, tiny);
    let reached = clamp(wanted, 1, TOP_FIELD - 1);
    let moved = with_head(normal, head(normal) + (u32(reached - field) << MANTISSA_BITS));
    return select(moved * power_of_two(wanted - reached), x, field == 0 || field == TOP_FIELD);
}

// A log magnitude is an absolute value as one word, the same for both types: the exponent plus 4096, above 16
// mantissa bits. It is 0 for zero, and close enough to a logarithm that a difference stands for a ratio.
const LOG_MAGNITUDE_OF_ONE = 4096u << 16u;
const INFINITE_LOG_MAGNITUDE = 8191u << 16u;

fn log_magnitude(x: Elem) -> u32 {
    let finite = (score(x) >> (MANTISSA_BITS - 16u)) + (u32(4096 - EXPONENT_BIAS) << 16u);
    return select(select(finite, INFINITE_LOG_MAGNITUDE, score(x) >= INFINITE), 0u, x == ZERO && score(x) == 0u);
}

// The e for which 2^e brings a number of this log magnitude into [1, 2).
fn normalizing(magnitude: u32) -> i32 {
    return select(4096 - i32(magnitude >> 16u), 0, magnitude == 0u || magnitude >= INFINITE_LOG_MAGNITUDE);
}

fn equilibrated(x: Elem, line_magnitude: u32, cross_magnitude: u32) -> Elem {
    return scale(x, normalizing(line_magnitude) + normalizing(cross_magnitude));
}
