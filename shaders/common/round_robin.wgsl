// The pair at a position in a round of a tournament among an even `count`. In count − 1 rounds, each two meet once.
fn pair_at(position: u32, round: u32, count: u32) -> vec2<u32> {
    let circle = count - 1u;
    let pair = vec2(round + position, round + circle - position);
    let wrapped = select(pair, pair - circle, pair >= vec2(circle));
    return vec2(wrapped.x, select(wrapped.y, circle, position == 0u));
}

// An index within a pair of blocks, as one of the whole matrix.
fn in_blocks(pair: vec2<u32>, index: u32, block: u32) -> u32 {
    return select(pair.x * block + index, pair.y * block + index - block, index >= block);
}
