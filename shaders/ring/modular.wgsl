// Integers mod m. The modulus (0 for 2^32) is a run-time value; only its class is compiled in:
//   masked       m is a power of two: everything wraps, and a mask reduces
//   small        m <= 2^16: a product and a residue fit one word
//   words        the words that a sum of products needs at this step's depth, so that it is reduced once
//   prime_power  elimination only: a pivot may be a multiple of the prime
//   per_member   each member of the batch has a modulus of its own, and the kernel sets `own_ring` to it
alias Elem = u32;

{% include "ring/exact.wgsl" %}
{% set ring_at = "own_ring" if per_member is defined else "p.step" %}
{% if per_member is defined %}
var<private> own_ring: Step;
{% endif %}

fn from_words(low: u32, high: u32) -> Elem { return low; }

{% if masked %}
fn reduce_word(x: u32) -> Elem { return x & ({{ ring_at }}.modulus - 1u); }
fn reduce_pair(high: Elem, low: u32) -> Elem { return reduce_word(low); }
fn add(a: Elem, b: Elem) -> Elem { return reduce_word(a + b); }
{% else %}
// barrett = floor(2^32 / m), so the quotient is short by one at most.
fn reduce_word(x: u32) -> Elem {
    let rest = x - mul_wide(x, {{ ring_at }}.barrett).y * {{ ring_at }}.modulus;
    return min(rest, rest - {{ ring_at }}.modulus);
}

{% if small %}
// (high·2^32 + low) mod m for high < m. What barrett·m lacks to 2^32 is 2^32 mod m.
fn reduce_pair(high: Elem, low: u32) -> Elem {
    return reduce_word(high * (0u - {{ ring_at }}.barrett * {{ ring_at }}.modulus) + reduce_word(low));
}
{% else %}
// (high·2^32 + low) mod m for high < m: Möller and Granlund's division by an invariant word, with
// reciprocal = floor((2^64 - 1) / divisor) - 2^32.
fn reduce_pair(high: Elem, low: u32) -> Elem {
    let shift = countLeadingZeros({{ ring_at }}.modulus);
    let divisor = {{ ring_at }}.modulus << shift;
    let top = (high << shift) | ((low >> 1u) >> (31u - shift));
    let bottom = low << shift;
    let estimate = mul_wide(top, {{ ring_at }}.reciprocal);
    let fraction = estimate.x + bottom;
    var rest = bottom - (estimate.y + top + u32(fraction < bottom) + 1u) * divisor;
    rest += select(0u, divisor, rest > fraction);
    return min(rest, rest - divisor) >> shift;
}
{% endif %}

fn add(a: Elem, b: Elem) -> Elem {
    let gap = {{ ring_at }}.modulus - b;
    return select(a + b, a - gap, a >= gap);
}
{% endif %}

fn sub(a: Elem, b: Elem) -> Elem { return a - b + select(0u, {{ ring_at }}.modulus, a < b); }

fn mul_add(a: Elem, b: Elem, c: Elem) -> Elem {
{% if masked or small %}
    return reduce_word(a * b + c);
{% else %}
    let product = mul_wide(a, b);
    let low = product.x + c;
    return reduce_pair(product.y + u32(low < c), low);
{% endif %}
}

{% if words == 1 %}
alias Acc4 = Elem4;

fn mac(sum: Acc4, a: Elem4, b: Elem4) -> Acc4 { return sum + a * b; }

fn reduce(sum: Acc4) -> Elem4 {
    return Elem4({% for c in "xyzw" %}reduce_word(sum.{{ c }}), {% endfor %});
}
{% else %}
{% if int64 %}
struct Acc4 { low: vec4<u64>, top: vec4<u32> }

fn mac(sum: Acc4, a: Elem4, b: Elem4) -> Acc4 {
    let low = sum.low + vec4<u64>(a) * vec4<u64>(b);
    return Acc4(low, sum.top{% if words == 3 %} + vec4<u32>(low < sum.low){% endif %});
}
{% else %}
struct Acc4 { low: vec4<u32>, middle: vec4<u32>, top: vec4<u32> }

fn mac(sum: Acc4, a: Elem4, b: Elem4) -> Acc4 {
    let low = sum.low + a * b;
    // A product's high word is at most 2^32 - 2, so it can take the carry.
    var high = vec4<u32>(low < sum.low);
{% if not small %}
    high += vec4({% for c in "xyzw" %}mul_wide(a.{{ c }}, b.{{ c }}).y, {% endfor %});
{% endif %}
    let middle = sum.middle + high;
    return Acc4(low, middle, sum.top{% if words == 3 %} + vec4<u32>(middle < high){% endif %});
}
{% endif %}

// `top` counts carries, at most depth·m²/2^64 of them, which is below m.
fn reduce(sum: Acc4) -> Elem4 {
    let low = vec4<u32>(sum.low);
    let middle = {% if int64 %}vec4<u32>(sum.low >> vec4(32u)){% else %}sum.middle{% endif %};
    return Elem4(
{% for c in "xyzw" %}
        reduce_pair({% if words == 3 %}reduce_pair(sum.top.{{ c }}, {% else %}reduce_word({% endif %}middle.{{ c }}), low.{{ c }}),
{% endfor %}
    );
}
{% endif %}

// How often the prime divides x, and that power of it; x is not 0.
fn valuation(x: Elem) -> vec2<u32> {
{% if prime_power is undefined or not prime_power %}
    return vec2(0u, 1u);
{% elif masked %}
    return vec2(countTrailingZeros(x), x & (0u - x));
{% else %}
    var found = vec2(0u, 1u);
    for (var rest = x; rest != 0u && rest % {{ ring_at }}.prime == 0u; rest /= {{ ring_at }}.prime) {
        found = vec2(found.x + 1u, found.y * {{ ring_at }}.prime);
    }
    return found;
{% endif %}
}

// The entry with the fewest factors of the prime divides all others, so it is the best pivot.
fn score(x: Elem) -> u32 { return select((32u - valuation(x).x) << 24u, 0u, x == 0u); }

// As for floats, 0 stands for a pivot that has no inverse.
fn log_magnitude(x: Elem) -> u32 { return select(0u, LOG_MAGNITUDE_OF_ONE, score(x) == 32u << 24u); }

// The inverse of the pivot without its factors of the prime, by Euler's theorem.
fn recip(pivot: Elem) -> Elem {
    var square = pivot / max(valuation(pivot).y, 1u);
    var power = 1u;
    for (var bits = {{ ring_at }}.inverting_exponent; bits != 0u; bits >>= 1u) {
        power = mul(power, select(1u, square, (bits & 1u) == 1u));
        square = mul(square, square);
    }
    return power;
}

// x / pivot, given `recip(pivot)`, for an x that the pivot divides.
fn quotient(x: Elem, pivot: Elem, reciprocal: Elem) -> Elem {
    return mul(x / max(valuation(pivot).y, 1u), reciprocal);
}
