// A log size is a magnitude of any range as one word: 16 times its exponent plus four mantissa bits, above a bias.
// It is 0 for zero. Log sizes are kept in twos, of some numbers and of their errors, and meet by atomicMax.
const LOG_SIZE_OF_ONE = 1u << 30u;
const INFINITE_LOG_SIZE = 1u << 31u;

// Of a number with this log magnitude, times 2^exponent.
fn log_size(of_magnitude: u32, exponent: i32) -> u32 {
    let finite = u32(i32(LOG_SIZE_OF_ONE + (of_magnitude >> 12u) - (LOG_MAGNITUDE_OF_ONE >> 12u)) + 16 * exponent);
    return select(select(finite, INFINITE_LOG_SIZE, of_magnitude >= INFINITE_LOG_MAGNITUDE), 0u, of_magnitude == 0u);
}
