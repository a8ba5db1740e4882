// Double precision: the bit layout. The arithmetic is in float.wgsl.
alias Elem = f64;

// Those that are in the head word.
const MANTISSA_BITS = 20u;
const EXPONENT_BIAS = 1023;
const ROUNDOFF = 1.1102230246251565e-16lf;

// The word that holds the sign, the exponent and the leading mantissa bits.
fn head(x: Elem) -> u32 {
    return u32(bitcast<u64>(x) >> 32u);
}

fn with_head(x: Elem, word: u32) -> Elem {
    return from_words(u32(bitcast<u64>(x)), word);
}

fn from_words(low: u32, high: u32) -> Elem {
    return bitcast<f64>((u64(high) << 32u) | u64(low));
}

{% include "ring/float.wgsl" %}
