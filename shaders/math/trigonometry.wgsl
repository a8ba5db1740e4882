// sin and cos of any argument. A moderate one is reduced by the method of Cody and Waite. Any other is reduced in integers, by that
// of Payne and Hanek: of the binary digits of 2/π, only a window of three words matters for x·2/π mod 4.
{% set digits = [
    "a2f9836e", "4e441529", "fc2757d1", "f534ddc0", "db629599", "3c439041", "fe5163ab", "debbc561",
    "b7246e3a", "424dd2e0", "06492eea", "09d1921c", "fe1deb1c", "b129a73e", "e88235f5", "2ebb4484",
    "e99c7026", "b45f7e41", "3991d639", "835339f4", "9c845f8b", "bdf9283b", "1ff897ff", "de05980f",
    "ef2f118b", "5a0a6d1f", "6d367ecf", "27cb09b7", "4f463f66", "9e5fea2d", "7527bac7", "ebe5f17b",
    "3d0739f7", "8a5292ea", "6bfb5fb1", "1f8d5d08", "56033046", "fc7b6bab"
] %}

// The digits of 2/π after a word of zeros, and π/2. Then π/2 in four parts, of which the first three are so short that their
// products with a count of quadrants below 2^MODERATE are exact.
{% if ring == "f64" %}
const DIGITS = array(0lu{% for word in digits | batch(2) %}, 0x{{ word | join }}lu{% endfor %});
const HALF_PI = Pair(1.5707963267948966, 6.123233995736766e-17);
const HALF_PI_PARTS = Elem4(1.5707963267341256, 6.077100506303966e-11, 2.0222662487111665e-21, 8.4784276603689e-32);
const MODERATE = 20;
{% else %}
const DIGITS = array(0u{% for word in digits[:7] %}, 0x{{ word }}u{% endfor %});
const HALF_PI = Pair(1.5707963267948966, -4.371139000186243e-8);
const HALF_PI_PARTS = Elem4(1.57080078125, -4.454515874385834e-6, 6.077272018956137e-11, -1.7151244994428829e-15);
const MODERATE = 10;
{% endif %}

// quadrant·π/2 + rest, with |rest| at most π/4.
struct Angle {
    quadrant: u32,
    rest: Pair,
}

fn high_product(a: Bits, b: Bits) -> Bits {
    const HALF = WIDTH / 2u;
    let mask = ~Bits(0) >> HALF;
    let inner = (a >> HALF) * (b & mask) + (((a & mask) * (b & mask)) >> HALF);
    let outer = (a & mask) * (b >> HALF) + (inner & mask);
    return (a >> HALF) * (b >> HALF) + (inner >> HALF) + (outer >> HALF);
}

struct Words {
    word0: Bits,
    word1: Bits,
    word2: Bits,
    word3: Bits,
}

// Four words of DIGITS, from `start` on. Each binary digit of `start` moves the table by selections, because
// lavapipe turns an index into a branch for each entry, and is slow to compile those.
{% set start_bits = 5 if ring == "f64" else 3 %}
fn digits_from(start: u32) -> Words {
{% for word in range(2 ** start_bits + 3) %}
    let moved{{ start_bits }}_{{ word }} = DIGITS[{{ [word, 19 if ring == "f64" else 7] | min }}];
{% endfor %}
{% for bit in range(start_bits - 1, -1, -1) %}
{% for word in range(2 ** bit + 3) %}
    let moved{{ bit }}_{{ word }} = select(moved{{ bit + 1 }}_{{ word }}, moved{{ bit + 1 }}_{{ word + 2 ** bit }}, (start & {{ 2 ** bit }}u) != 0u);
{% endfor %}
{% endfor %}
    return Words(moved0_0, moved0_1, moved0_2, moved0_3);
}

// |x| as an angle.
fn angle_of(x: Elem) -> Angle {
    if exponent_field(x) < EXPONENT_BIAS + MODERATE {
        let quadrant = u32(absolute(x) * 0.6366197723675814 + 0.5);
        let parts = Elem(quadrant) * HALF_PI_PARTS;
        // Each sum is exact, since its first term is a multiple of the last digit of its second.
        let second = pair_sum(absolute(x) - parts.x, -parts.y);
        let third = pair_sum(second.x, -parts.z);
        return Angle(quadrant, Pair(third.x, rounded(second.y + third.y - parts.w)));
    }
    let first = u32(exponent_field(x) - EXPONENT_BIAS + i32(WIDTH - FRACTION_BITS) - 2);
    let shift = first % WIDTH;
    let words = digits_from(first / WIDTH);
{% for word in range(3) %}
    let window{{ word }} = (words.word{{ word }} << shift) | ((words.word{{ word + 1 }} >> 1u) >> (WIDTH - 1u - shift));
{% endfor %}
    let factor = significand(x);
    let carried = high_product(factor, window2);
    let second = factor * window1 + carried;
    let top = factor * window0 + high_product(factor, window1) + select(Bits(0), Bits(1), second < carried);

    // The two top bits count quadrants. From half a quadrant on, the rest is measured back from the next.
    let back = ((top >> (WIDTH - 3u)) & Bits(1)) != Bits(0);
    let flip = select(Bits(0), ~Bits(0), back);
    let high = ((top << 2u) | (second >> (WIDTH - 2u))) ^ flip;
    let low = (second << 2u) ^ flip;
    // Three runs of bits, each short enough to convert exactly.
    const RUN = WIDTH / 16u * 11u;
    const SHORT = 2u * (WIDTH - RUN);
    let run0 = Elem(high >> (WIDTH - RUN)) * power_of_two(-i32(RUN));
    let run1 = Elem(((high << RUN) >> (WIDTH - RUN)) | (low >> SHORT)) * power_of_two(-2 * i32(RUN));
    let run2 = Elem((low << (WIDTH - SHORT)) >> (WIDTH - SHORT)) * power_of_two(-2 * i32(WIDTH));
    let leading = pair_sum(run0, run1);
    let fraction = pair_sum(leading.x, leading.y + run2);
    let rest = pair_product(fraction.x, rounded(HALF_PI.x));
    let rest_low = rounded(rest.y) + fraction.x * HALF_PI.y + fraction.y * HALF_PI.x;
    return Angle(u32(top >> (WIDTH - 2u)) + u32(back), Pair(negated_if(rest.x, back), negated_if(rest_low, back)));
}

// sin(|x| + turns·π/2).
fn turned_sine(x: Elem, turns: u32) -> Elem {
    let angle = angle_of(x);
    let quadrant = angle.quadrant + turns;
    let r = angle.rest;
    let square = rounded(r.x * r.x);
    var odd = ZERO;
    var even = ZERO;
{% for power in range(17 if ring == "f64" else 9, 1, -2) %}
    odd = 1.0 / ({{ range(1, power + 1) | join(".0 * ") }}.0) - odd * square;
    even = 1.0 / ({{ range(1, power + 2) | join(".0 * ") }}.0) - even * square;
{% endfor %}
    let near_one = pair_sum(ONE, -0.5 * square);
    let sin_r = r.x + rounded(r.y * near_one.x - r.x * square * odd);
    let cos_r = near_one.x + rounded(near_one.y + square * square * even - r.x * r.y);
    return select(undefined(), negated_if(select(sin_r, cos_r, (quadrant & 1u) != 0u), (quadrant & 2u) != 0u), is_finite(x));
}

fn sine(x: Elem) -> Elem {
    return select(negated_if(turned_sine(x, 0u), is_negative(x)), x, exponent_field(x) < EXPONENT_BIAS - 27);
}

fn cosine(x: Elem) -> Elem { return turned_sine(x, 1u); }
