// Single precision: the bit layout. The arithmetic is in float.wgsl.
alias Elem = f32;

const MANTISSA_BITS = 23u;
const EXPONENT_BIAS = 127;
const ROUNDOFF = 5.9604645e-8f;

// The word that holds the sign, the exponent and the leading mantissa bits.
fn head(x: Elem) -> u32 {
    return bitcast<u32>(x);
}

fn with_head(x: Elem, word: u32) -> Elem {
    return bitcast<f32>(word);
}

fn from_words(low: u32, high: u32) -> Elem {
    return bitcast<f32>(low);
}

{% include "ring/float.wgsl" %}
