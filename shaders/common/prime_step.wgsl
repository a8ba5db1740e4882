// The parameters of one step of an elimination mod many primes.
struct Params {
    step: Step,
    primes: u32, determinants: u32, matrices: u32,
    // The members that are bound, and how many of those each prime has.
    count: u32, batch: u32,
    rows: u32, cols: u32, column: u32, first_row: u32,
}
