// Orders pivots from strong to weak, above an index. A pivot with no inverse gives NO_PIVOT or more.
const NO_PIVOT = 8191u << 18u;

fn weakness(pivot: Elem, index: u32) -> u32 {
    return ((8191u - (log_magnitude(pivot) >> 16u)) << 18u) | index;
}
