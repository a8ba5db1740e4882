// Packs an operand for the matrix units (common/slices.wgsl), padded with zeros. A thread owns four
// neighbouring depths of one line.
//   f32      the line is scaled so that its largest magnitude is near 2^14; a slice is the high and then the low
//            halves of UNIT depths
//   mod m    a slice is one balanced digit, in the base `base`, of 2·UNIT depths. The right operand has a slice
//            for each digit j. In its place the left one has entry·base^j mod m, with a block of lines
//            for each digit of that
{% include "common/prelude.wgsl" %}
{% include "common/slices.wgsl" %}

struct Params {
    step: Step,
    lines: u32, depth: u32, x: u32, x_line: u32, x_step: u32,
    // Nonzero for the left operand.
    left: u32,
    base: u32,
}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> x: array<Elem>;
{% if float %}
@group(0) @binding(3) var<storage, {{ read }}> magnitudes: array<u32>;
{% endif %}
@group(0) @binding({{ 4 if float else 3 }}) var<storage, read_write> packed: array<vec4<f16>>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    let runs = ceil_div(p.depth, RUN);
    let inner = index % (UNIT * RUN / 4u);
    let block = index / (UNIT * RUN / 4u) / runs;
    let run = index / (UNIT * RUN / 4u) % runs;
    if block * UNIT >= p.lines { return; }
    let line = block * UNIT + inner / 2u % UNIT;
    let k = run * RUN + inner / (2u * UNIT) * 8u + inner % 2u * 4u + vec4(0u, 1u, 2u, 3u);
    let near = min(line, p.lines - 1u);
    let at = p.x + near * p.x_line + min(k, vec4(p.depth - 1u)) * p.x_step;
    var entries = select(Elem4(), Elem4(x[at.x], x[at.y], x[at.z], x[at.w]), k < vec4(select(0u, p.depth, line == near)));
{% if float %}
    let exponent = normalizing(magnitudes[near]) + 14;
    let scaled = Elem4({% for q in "xyzw" %}scale(entries.{{ q }}, exponent), {% endfor %});
    // Rounding on bits, since a compiler may take f32(f16(x)) for x.
    let high = bitcast<vec4<f32>>((bitcast<vec4<u32>>(scaled) + 0x1000u) & vec4(0xffffe000u));
    let first = (block * runs + run) * 2u * CHUNKS + inner;
    packed[first] = vec4<f16>(high);
    packed[first + CHUNKS] = vec4<f16>(scaled - high);
{% else %}
    let multiples = select(1u, LIMBS, p.left != 0u);
    let digit_stride = select(1u, runs * LIMBS, p.left != 0u);
    for (var multiple = 0u; multiple < multiples; multiple++) {
        // The residue nearest to zero is at most half of base^LIMBS in size, so each digit is at most half the base.
        let negative = entries > neg4(entries);
        var rest = min(entries, neg4(entries));
        let slice = (block * multiples * runs + run) * LIMBS + multiple;
{% for limb in range(limbs) %}
        {
            let higher = {{ "vec4(0u)" if loop.last else "(rest + p.base / 2u) / p.base" }};
            let digits = vec4<i32>(rest - higher * p.base);
            packed[(slice + {{ limb }}u * digit_stride) * 2u * CHUNKS + inner] = vec4<f16>(vec4<f32>(select(digits, -digits, negative)));
            rest = higher;
        }
{% endfor %}
        entries = Elem4({% for q in "xyzw" %}mul(entries.{{ q }}, reduce_word(p.base)), {% endfor %});
    }
{% endif %}
}
