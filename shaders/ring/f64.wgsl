// Double precision: the bit layout. The arithmetic is in float.wgsl.
alias Elem = f64;

// Those that are in the head word.
const MANTISSA_BITS = 20u;
const EXPONENT_BIAS = 1023;
const ROUNDOFF = 1.1102230246251565e-16lf;

// The word that holds the sign, the exponent and the leading mantissa bits.
fn head(x: Elem) -> u32 {
    return bitcast<vec2<u32>>(x).y;
}

fn with_head(x: Elem, word: u32) -> Elem {
    return from_words(bitcast<vec2<u32>>(x).x, word);
}

fn from_words(low: u32, high: u32) -> Elem {
    return bitcast<f64>(vec2(low, high));
}

{% include "ring/float.wgsl" %}
