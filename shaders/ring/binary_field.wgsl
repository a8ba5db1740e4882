// GF(2^k) for k <= 16, where the bits of a word are the coefficients of a polynomial. The field's polynomial P and
// barrett = x^(2k) / P are run-time values, without their leading terms. Only whether k <= 8, `small`, is compiled in.
//
// No adapter has a product without carries. An integer product serves if the bits of both factors lie three apart, since a
// column then sums to less than 8 and its carries stay in the gap. Sums of such products are masked only at their end.
alias Elem = u32;

{% include "ring/exact.wgsl" %}

const THIRDS = 0x49249249u;

fn from_words(low: u32, high: u32) -> Elem { return low; }
fn add(a: Elem, b: Elem) -> Elem { return a ^ b; }
fn sub(a: Elem, b: Elem) -> Elem { return a ^ b; }

{% macro carryless(suffix, type, sum) %}
{% if small %}
// The eight bits of a factor are spread out, and the second is taken in two halves so that a product fits a word.
struct {{ sum }} { low: {{ type }}, high: {{ type }} }

fn spread{{ suffix }}(x: {{ type }}) -> {{ type }} {
    let fours = (x | (x << {{ type }}(8u))) & {{ type }}(0xf00fu);
    let twos = (fours | (fours << {{ type }}(4u))) & {{ type }}(0xc30c3u);
    return (twos | (twos << {{ type }}(2u))) & {{ type }}(THIRDS);
}

fn gathered{{ suffix }}(x: {{ type }}) -> {{ type }} {
    var bits = x & {{ type }}(THIRDS);
{% for shift, mask in [(2, "0xc30c30c3u"), (4, "0x0f00f00fu"), (8, "0xff0000ffu"), (16, "0x7ffu")] %}
    bits = (bits | (bits >> {{ type }}({{ shift }}u))) & {{ type }}({{ mask }});
{% endfor %}
    return bits;
}

fn mac{{ suffix }}(sum: {{ sum }}, a: {{ type }}, b: {{ type }}) -> {{ sum }} {
    let left = spread{{ suffix }}(a);
    let right = spread{{ suffix }}(b);
    return {{ sum }}(sum.low ^ (left * (right & {{ type }}(0xfffu))), sum.high ^ (left * (right >> {{ type }}(12u))));
}

fn polynomial_of{{ suffix }}(sum: {{ sum }}) -> {{ type }} { return gathered{{ suffix }}(sum.low) ^ (gathered{{ suffix }}(sum.high) << {{ type }}(4u)); }
{% else %}
// Each factor is cut into three combs. Part r of a sum has the coefficients whose degree is r mod 3.
struct {{ sum }} { part0: {{ type }}, part1: {{ type }}, part2: {{ type }} }

fn mac{{ suffix }}(sum: {{ sum }}, a: {{ type }}, b: {{ type }}) -> {{ sum }} {
{% for r in range(3) %}
    let a{{ r }} = a & {{ type }}(0x{{ ["9249", "2492", "4924"][r] }}u);
    let b{{ r }} = b & {{ type }}(0x{{ ["9249", "2492", "4924"][r] }}u);
{% endfor %}
    return {{ sum }}({% for r in range(3) %}sum.part{{ r }}{% for s in range(3) %} ^ (a{{ s }} * b{{ (r + 3 - s) % 3 }}){% endfor %}, {% endfor %});
}

fn polynomial_of{{ suffix }}(sum: {{ sum }}) -> {{ type }} {
    return (sum.part0 & {{ type }}(THIRDS)) | (sum.part1 & {{ type }}(0x92492492u)) | (sum.part2 & {{ type }}(0x24924924u));
}
{% endif %}
{% endmacro %}
{{ carryless("", "Elem4", "Acc4") }}
{{ carryless("_one", "u32", "Sum") }}

fn carryless_product(a: u32, b: u32) -> u32 { return polynomial_of_one(mac_one(Sum(), a, b)); }

// A polynomial of a degree below 2k - 1, mod P. Without carries, Barrett's quotient is exact.
fn reduce_word(x: u32) -> Elem {
    let high = x >> p.step.degree;
    let times = high ^ (carryless_product(high, p.step.barrett) >> p.step.degree);
    return (x ^ carryless_product(times, p.step.polynomial)) & ((1u << p.step.degree) - 1u);
}

fn mul_add(a: Elem, b: Elem, c: Elem) -> Elem { return reduce_word(carryless_product(a, b)) ^ c; }

fn reduce(sum: Acc4) -> Elem4 {
    let polynomials = polynomial_of(sum);
    return Elem4({% for c in "xyzw" %}reduce_word(polynomials.{{ c }}), {% endfor %});
}

// The element that has the bits of an integer. One that is outside the field sets the watching word.
fn element(low: u32, high: u32) -> Elem {
    report_overflow(select(0u, NON_FINITE, ((low >> p.step.degree) | high) != 0u));
    return low & ((1u << p.step.degree) - 1u);
}

fn score(x: Elem) -> u32 { return select(32u << 24u, 0u, x == 0u); }
fn log_magnitude(x: Elem) -> u32 { return select(LOG_MAGNITUDE_OF_ONE, 0u, x == 0u); }

// The pivot to the power 2^k - 2.
fn recip(pivot: Elem) -> Elem {
    var square = pivot;
    var power = ONE;
    for (var bit = 1u; bit < p.step.degree; bit++) {
        square = mul(square, square);
        power = mul(power, square);
    }
    return power;
}

fn quotient(x: Elem, pivot: Elem, reciprocal: Elem) -> Elem { return mul(x, reciprocal); }
