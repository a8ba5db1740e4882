// Packs an operand for the matrix units: f16 blocks of UNIT lines by UNIT depths, each in several
// planes, padded with zeros. A thread owns one entry in all planes.
//   f32      the line is scaled so that its peak is near 2^14, and split into a high and a low half
//   mod m    plane j·limbs + i is digit i of entry·256^j mod m, in balanced base 256; the right
//            operand has j = 0 only
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    lines: u32, depth: u32, x: u32, x_line: u32, x_step: u32, multiples: u32,
}

const UNIT = {{ unit }}u;
const AREA = UNIT * UNIT;

@group(0) @binding(2) var<storage, {{ read }}> x: array<Elem>;
{% if ring == "f32" %}
@group(0) @binding(3) var<storage, {{ read }}> levels: array<u32>;
{% endif %}
@group(0) @binding({{ 4 if ring == "f32" else 3 }}) var<storage, read_write> packed: array<f16>;

@compute @workgroup_size(AREA)
fn main(place: Place) {
    if idle(place) { return; }
    let blocks_deep = ceil_div(p.depth, UNIT);
    let line = group_of(place) / blocks_deep * UNIT + place.thread / UNIT;
    let k = group_of(place) % blocks_deep * UNIT + place.thread % UNIT;
    var entry = ZERO;
    if line < p.lines && k < p.depth { entry = x[p.x + line * p.x_line + k * p.x_step]; }
    var at = group_of(place) * p.multiples * {{ planes }}u * AREA + place.thread;
{% if ring == "f32" %}
    let scaled = scale(entry, normalizing(levels[min(line, p.lines - 1u)]) + 14);
    // Rounding on bits, since a compiler may take f32(f16(x)) for x.
    let high = bitcast<f32>((bitcast<u32>(scaled) + 0x1000u) & 0xffffe000u);
    packed[at] = f16(high);
    packed[at + AREA] = f16(scaled - high);
{% else %}
    for (var multiple = 0u; multiple < p.multiples; multiple++) {
        // The residue nearest to zero is at most 128·256^(limbs - 1) in size, so each digit is at most 128.
        let negative = entry > neg(entry);
        var rest = min(entry, neg(entry));
{% for limb in range(planes) %}
        {
            let digit = {% if loop.last %}i32(rest){% else %}i32((rest + 128u) & 255u) - 128{% endif %};
            packed[at] = f16(f32(select(digit, -digit, negative)));
            rest = (rest + 128u) >> 8u;
            at += AREA;
        }
{% endfor %}
        entry = mul(entry, reduce_word(256u));
    }
{% endif %}
}
