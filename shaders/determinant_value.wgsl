// A determinant, or with `logarithm` its sign and ln|det|, from its mantissa and its exponent. A thread owns a matrix.
{% include "common/prelude.wgsl" %}
{% include "math/logarithm.wgsl" %}

struct Params {
    step: Step,
    batch: u32, parts: u32, out: u32, logarithm: u32,
    // The status word that reports a determinant outside the type's range.
    out_of_range: u32,
}

const THREADS = 64u;

@group(0) @binding(2) var<storage, {{ read }}> parts: array<Elem>;
@group(0) @binding(3) var<storage, read_write> out: array<Elem>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let matrix = group * THREADS + thread;
    if matrix >= p.batch { return; }
    let given = parts[p.parts + 2u * matrix];
    let regular = log_magnitude(given) != 0u;
    let mantissa = scale(given, normalizing(log_magnitude(given)));
    let exponent = i32(parts[p.parts + 2u * matrix + 1u]) - normalizing(log_magnitude(given));

    report_overflow(non_finite_bits(mantissa));
    if p.logarithm != 0u {
        out[p.out + 2u * matrix] = select(ZERO, select(ONE, -ONE, mantissa < ZERO), regular);
        out[p.out + 2u * matrix + 1u] = select(-infinity(), log_scaled(abs(mantissa), exponent), regular);
    } else {
        out[p.out + matrix] = select(ZERO, scale(mantissa, exponent), regular);
        if regular && (exponent > EXPONENT_BIAS || exponent <= -EXPONENT_BIAS) { atomicStore(&status[p.out_of_range], 1u); }
    }
}
