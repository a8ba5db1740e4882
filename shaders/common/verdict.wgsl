// The verdict on an inverse. From p.verdict on, the status holds the largest error estimate that
// deserves a warning (as f32 bits), whether any matrix was refused, and whether one needs the
// blocked method; from p.refused on, a bit for each matrix. docs/numerics.md explains the estimate.

fn refuse(matrix: u32) {
    let bit = p.first_bit + matrix;
    atomicStore(&status[p.verdict + 1u], 1u);
    atomicOr(&status[p.refused + bit / 32u], 1u << (bit % 32u));
}

{% if ring != "modular" %}
// An entry of the probe's right-hand side: 1 at the weakest pivot, which is where a singular matrix
// shows, and a small irregular value elsewhere.
fn probe_entry(weakest: u32, index: u32) -> Elem {
    let size = power_of_two(min(4095 - i32(weakest >> 18u), 0) - 2);
    let irregular = Elem(i32((index + 1u) * 2654435769u) >> 20u) / 2048.0;
    return select(irregular * size, ONE, index == (weakest & 0x3ffffu));
}

// Judges one entry of the probe's solution, whose largest entry has the level `peak` and was brought
// into [1, 2). `correction` is what a step of refinement adds to it, and `variance` how far it moves,
// squared, for relative errors of size 1 in the matrix.
fn judge(matrix: u32, order: u32, peak: u32, correction: Elem, variance: Elem) {
    let size = 1.0 + f32(peak & 0xffffu) / 65536.0;
    let measured = f32(correction) / size;
    let expected = sqrt(f32(variance * ROUNDOFF * ROUNDOFF) * sqrt(f32(order))) / size;
    let error = max(bitcast<u32>(measured) & ~SIGN, bitcast<u32>(expected) & ~SIGN);
    if error >= bitcast<u32>(0.25f) || peak == 0u || peak >= TOP_LEVEL {
        refuse(matrix);
    } else if error >= bitcast<u32>(0.01f) {
        atomicMax(&status[p.verdict], error);
    }
}
{% endif %}
