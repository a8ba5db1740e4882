// Integers mod m, for 2^32 < m <= 2^64, as a low and a high word. The modulus (0 for 2^64) is a run-time value, and only
// `masked` and `prime_power` are compiled in, as in modular.wgsl.
alias Elem = vec2<u32>;

{% include "ring/exact.wgsl" %}

fn from_words(low: u32, high: u32) -> Elem { return Elem(low, high); }
fn modulus() -> Elem { return Elem(p.step.modulus_low, p.step.modulus_high); }

// These work mod 2^64. A shift is below 32.
{% if int64 %}
fn joined(x: Elem) -> u64 { return (u64(x.y) << 32u) | u64(x.x); }
fn words_of(x: u64) -> Elem { return Elem(u32(x), u32(x >> 32u)); }
fn plus(a: Elem, b: Elem) -> Elem { return words_of(joined(a) + joined(b)); }
fn minus(a: Elem, b: Elem) -> Elem { return words_of(joined(a) - joined(b)); }
fn is_below(a: Elem, b: Elem) -> bool { return joined(a) < joined(b); }
{% else %}
fn plus(a: Elem, b: Elem) -> Elem { return a + b + Elem(0u, u32(a.x + b.x < b.x)); }
fn minus(a: Elem, b: Elem) -> Elem { return a - b - Elem(0u, u32(a.x < b.x)); }
fn is_below(a: Elem, b: Elem) -> bool { return select(a.y < b.y, a.x < b.x, a.y == b.y); }
{% endif %}
fn low_product(a: Elem, b: Elem) -> Elem { return mul_wide(a.x, b.x) + Elem(0u, a.x * b.y + a.y * b.x); }
fn carried_out(word: u32, shift: u32) -> u32 { return (word >> 1u) >> (31u - shift); }
fn shifted_up(x: Elem, shift: u32) -> Elem { return Elem(x.x << shift, (x.y << shift) | carried_out(x.x, shift)); }
fn shifted_down(x: Elem, shift: u32) -> Elem { return Elem((x.x >> shift) | ((x.y << 1u) << (31u - shift)), x.y >> shift); }

fn sub(a: Elem, b: Elem) -> Elem { return plus(minus(a, b), select(ZERO, modulus(), is_below(a, b))); }

{% if masked %}
fn reduce_words(x: Elem) -> Elem { return Elem(x.x, x.y & (p.step.modulus_high - 1u)); }
fn add(a: Elem, b: Elem) -> Elem { return reduce_words(plus(a, b)); }
fn mul_add(a: Elem, b: Elem, c: Elem) -> Elem { return add(low_product(a, b), c); }

alias Sum = Elem;

fn with_product(sum: Sum, a: Elem, b: Elem) -> Sum { return plus(sum, low_product(a, b)); }
fn reduced(sum: Sum) -> Elem { return reduce_words(sum); }
{% else %}
fn add(a: Elem, b: Elem) -> Elem { return sub(a, minus(modulus(), b)); }

// (high·2^32 + low) mod m for high < m: Möller and Granlund's division of three words by two, with
// reciprocal = floor((2^96 - 1) / divisor) - 2^32.
fn reduce_triple(high: Elem, low: u32) -> Elem {
    let shift = countLeadingZeros(p.step.modulus_high);
    let divisor = shifted_up(modulus(), shift);
    let top = shifted_up(high, shift) | Elem(carried_out(low, shift), 0u);
    let estimate = plus(mul_wide(top.y, p.step.reciprocal), top);
    var rest = minus(minus(Elem(low << shift, top.x - estimate.y * divisor.y), mul_wide(divisor.x, estimate.y)), divisor);
    rest = plus(rest, select(ZERO, divisor, rest.y >= estimate.x));
    return shifted_down(minus(rest, select(divisor, ZERO, is_below(rest, divisor))), shift);
}

fn reduce_words(x: Elem) -> Elem { return reduce_triple(Elem(x.y, 0u), x.x); }

// A sum of products is low + 2^64·high + 2^128·top. `top` counts carries, so it is below m.
struct Sum { low: Elem, high: Elem, top: u32 }

fn with_product(sum: Sum, a: Elem, b: Elem) -> Sum {
    // No step overflows: (2^32 - 1)^2 + 2·(2^32 - 1) < 2^64.
    let lowest = plus(mul_wide(a.x, b.x), Elem(sum.low.x, 0u));
    let across = plus(plus(mul_wide(a.y, b.x), Elem(lowest.y, 0u)), Elem(sum.low.y, 0u));
    let middle = plus(mul_wide(a.x, b.y), Elem(across.x, 0u));
    let high = plus(plus(plus(mul_wide(a.y, b.y), Elem(across.y, 0u)), Elem(middle.y, 0u)), sum.high);
    return Sum(Elem(lowest.x, middle.x), high, sum.top + u32(is_below(high, sum.high)));
}

fn reduce_halves(high: Elem, low: Elem) -> Elem { return reduce_triple(reduce_triple(high, low.y), low.x); }
fn reduced(sum: Sum) -> Elem {
    var high = sum.high;
    if (sum.top != 0u) | !is_below(high, modulus()) { high = reduce_halves(Elem(sum.top, 0u), high); }
    return reduce_halves(high, sum.low);
}

fn mul_add(a: Elem, b: Elem, c: Elem) -> Elem {
    let sum = with_product(Sum(c, ZERO, 0u), a, b);
    return reduce_halves(sum.high, sum.low);
}
{% endif %}

struct Acc4 { x: Sum, y: Sum, z: Sum, w: Sum }

fn mac(sum: Acc4, a: Elem4, b: Elem4) -> Acc4 {
    return Acc4({% for c in "xyzw" %}with_product(sum.{{ c }}, a[{{ loop.index0 }}], b[{{ loop.index0 }}]), {% endfor %});
}

fn reduce(sum: Acc4) -> Elem4 { return Elem4({% for c in "xyzw" %}reduced(sum.{{ c }}), {% endfor %}); }

// x without at most `most` of its factors of the prime, and as a third word how many those were.
fn stripped(x: Elem, most: u32) -> vec3<u32> {
{% if prime_power is undefined or not prime_power %}
    return vec3(x, 0u);
{% elif masked %}
    let count = min(select(countTrailingZeros(x.x), 32u + countTrailingZeros(x.y), x.x == 0u), most);
    return vec3(shifted_down(select(x, Elem(x.y, 0u), count >= 32u), count % 32u), count);
{% else %}
    // Hensel's division by the prime, whose inverse mod 2^32 is given. It leaves a remainder unless the prime divides.
    var found = vec3(x, 0u);
    while found.z < most && (found.x | found.y) != 0u {
        let low = found.x * p.step.prime_inverse;
        let carry = mul_wide(low, p.step.prime).y;
        let high = (found.y - carry) * p.step.prime_inverse;
        if found.y < carry || mul_wide(high, p.step.prime).y != 0u { break; }
        found = vec3(low, high, found.z + 1u);
    }
    return found;
{% endif %}
}

fn valuation(x: Elem) -> u32 { return stripped(x, 63u).z; }

// The entry with the fewest factors of the prime divides all others, so it is the best pivot.
fn score(x: Elem) -> u32 { return select((64u - valuation(x)) << 24u, 0u, same(x, ZERO)); }

// As for floats, 0 stands for a pivot that has no inverse.
fn log_magnitude(x: Elem) -> u32 { return select(0u, LOG_MAGNITUDE_OF_ONE, score(x) == 64u << 24u); }

// The inverse of the pivot without its factors of the prime.
fn recip(pivot: Elem) -> Elem {
    let unit = stripped(pivot, 63u).xy;
{% if masked %}
    // An odd number is its own inverse mod 8, and each of Newton's steps doubles the bits.
    var inverse = unit;
    for (var bits = 3u; bits < 64u; bits *= 2u) {
        inverse = low_product(inverse, minus(Elem(2u, 0u), low_product(unit, inverse)));
    }
    return reduce_words(inverse);
{% else %}
    // Kaliski's binary Euclidean algorithm. With b odd, it keeps a·v + b·u = m, and mod m, u·unit = ±a·2^k and v·unit = ∓b·2^k.
    var a = unit;
    var b = modulus();
    var u = ONE;
    var v = ZERO;
    var k = 0u;
    var is_negated = false;
    while !(same(a, b) | same(a, ZERO)) {
        let is_odd = (a.x & 1u) == 1u;
        let swaps = is_odd & is_below(a, b);
        let larger = select(a, b, swaps);
        let factor = select(u, v, swaps);
        b = select(b, a, swaps);
        v = select(v, u, swaps);
        is_negated = is_negated != swaps;
        a = minus(larger, select(ZERO, b, is_odd));
        u = plus(factor, select(ZERO, v, is_odd));
        let zeros = countTrailingZeros(a.x | 0x80000000u);
        a = shifted_down(a, zeros);
        v = shifted_up(v, zeros);
        k += zeros;
    }
    // Montgomery's reduction divides by 2^k. The inverse of m mod 2^32 comes from Newton's steps.
    var m_inverse = modulus().x;
{% for _ in range(4) %}
    m_inverse *= 2u - modulus().x * m_inverse;
{% endfor %}
    while k > 0u {
        let shift = min(k, 31u);
        let times = (0u - u.x * m_inverse) & ((1u << shift) - 1u);
        let low = plus(mul_wide(times, modulus().x), Elem(u.x, 0u));
        let high = plus(plus(mul_wide(times, modulus().y), Elem(u.y, 0u)), Elem(low.y, 0u));
        u = Elem(shifted_down(Elem(low.x, high.x), shift).x, shifted_down(high, shift).x);
        k -= shift;
    }
    return select(u, neg(u), is_negated);
{% endif %}
}

// x / pivot, given `recip(pivot)`, for an x that the pivot divides.
fn quotient(x: Elem, pivot: Elem, reciprocal: Elem) -> Elem { return mul(stripped(x, valuation(pivot)).xy, reciprocal); }
