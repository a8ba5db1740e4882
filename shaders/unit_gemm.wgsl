// The product on matrix units, from operands that unit_pack.wgsl made. A subgroup owns block_rows ×
// block_cols blocks of C, with one f32 accumulator for each of `limbs`, and loads its operands
// straight from storage.
//   f32      high·high + high·low + low·high, then the lines' scales are undone
//   mod m    Σ_j (A·256^j mod m)·(digit j of B), by digits i of the left factor. The depth is bounded
//            so that every partial sum is an integer of at most 2^24, which f32 holds exactly
{% include "common/prelude.wgsl" %}
{% include "common/product.wgsl" %}
{% set float = ring == "f32" %}
{% set a_planes = 2 if float else limbs * limbs %}
{% set b_planes = 2 if float else limbs %}
{# Results leave through workgroup memory in strips of this many blocks across. #}
{% set strip = [block_cols // 2 ** (limbs - 1), 1] | max %}

const UNIT = {{ unit }}u;
const AREA = UNIT * UNIT;
const LANES = {{ lanes }}u;
const STRIP = {{ strip }}u * UNIT;
// The spare words spread a block's rows over the memory banks.
const PITCH = STRIP + 8u;
const SCRATCH = {{ limbs }}u * UNIT * PITCH;

alias Left = coop_mat{{ unit }}x{{ unit }}<f16, A>;
alias Right = coop_mat{{ unit }}x{{ unit }}<f16, B>;
alias Sum = coop_mat{{ unit }}x{{ unit }}<f32, C>;

@group(0) @binding(2) var<storage, {{ read }}> a: array<f16>;
@group(0) @binding(3) var<storage, {{ read }}> b: array<f16>;
{% if float %}
@group(0) @binding(4) var<storage, {{ read }}> row_levels: array<u32>;
@group(0) @binding(5) var<storage, {{ read }}> col_levels: array<u32>;
{% endif %}
@group(0) @binding({{ 6 if float else 4 }}) var<storage, read_write> c: array<{{ "Elem4" if wide_store else "Elem" }}>;

var<workgroup> scratch: array<f32, {{ teams_down * teams_across }}u * SCRATCH>;

fn finish(at: u32, exponent: i32) -> Elem {
{% if float %}
    return scale(scratch[at], exponent);
{% elif limbs == 1 %}
    // A multiple of m above 2^24 makes the sum positive.
    return reduce_word(u32(i32(scratch[at])) + (p.step.modulus << (25u - firstLeadingBit(p.step.modulus))));
{% else %}
    // A multiple of m above 2^49 makes the sum positive; 2^32 needs none.
    var total = u64(p.step.modulus) << (19u + countLeadingZeros(p.step.modulus));
{% for limb in range(limbs) %}
    total += bitcast<u64>(i64(i32(scratch[at + {{ limb }}u * UNIT * PITCH]))) << {{ 8 * limb }}u;
{% endfor %}
    return reduce_pair(reduce_word(u32(total >> 32u)), u32(total));
{% endif %}
}

@compute @workgroup_size({{ teams_down * teams_across }}u * LANES)
fn main(place: Place, @builtin(subgroup_id) team: u32, @builtin(subgroup_invocation_id) lane: u32) {
    // naga allows no early return before matrix operations. Spare workgroups lie below the last row
    // and store nothing, and this kernel is never gated.
    let tiles_across = ceil_div(p.cols, {{ teams_across * block_cols }}u * UNIT);
    let down = (group_of(place) / tiles_across * {{ teams_down }}u + team / {{ teams_across }}u) * {{ block_rows }}u;
    let across = (group_of(place) % tiles_across * {{ teams_across }}u + team % {{ teams_across }}u) * {{ block_cols }}u;
    let blocks_deep = ceil_div(p.depth, UNIT);

{% for i in range(block_rows) %}
    let from_a{{ i }} = min(down + {{ i }}u, (p.rows - 1u) / UNIT) * blocks_deep * {{ a_planes }}u * AREA;
{% for j in range(block_cols) %}
   {% for limb in range(limbs) %} var sum{{ i }}_{{ j }}_{{ limb }} = Sum();{% endfor +%}
{% endfor %}
{% endfor %}
{% for j in range(block_cols) %}
    let from_b{{ j }} = min(across + {{ j }}u, (p.cols - 1u) / UNIT) * blocks_deep * {{ b_planes }}u * AREA;
{% endfor %}

    for (var k = 0u; k < blocks_deep; k++) {
{% for plane in range(b_planes) %}
{% for j in range(block_cols) %}
        let b{{ j }}_{{ plane }} = coopLoad<Right>(&b[from_b{{ j }} + (k * {{ b_planes }}u + {{ plane }}u) * AREA], UNIT);
{% endfor %}
{% endfor %}
{% for plane in range(a_planes) %}
{% for i in range(block_rows) %}
        let a{{ i }}_{{ plane }} = coopLoadT<Left>(&a[from_a{{ i }} + (k * {{ a_planes }}u + {{ plane }}u) * AREA], UNIT);
{% for partner in (range(2 - plane) if float else [plane // limbs]) %}
{% for j in range(block_cols) %}
{% set sum = "sum" ~ i ~ "_" ~ j ~ "_" ~ plane % limbs %}
        {{ sum }} = coopMultiplyAdd(a{{ i }}_{{ plane }}, b{{ j }}_{{ partner }}, {{ sum }});
{% endfor %}
{% endfor %}
{% endfor %}
{% endfor %}
    }

{% set per = 4 if wide_store else 1 %}
{% set per_row = strip * unit // per %}
{% set lanes_across = [per_row, lanes] | min %}
    let mine = team * SCRATCH;
    var loudest = 0u;
{% for first in range(0, block_cols, strip) %}
{% for round in range(per_row // lanes_across) %}
{% set name = first ~ "_" ~ round %}
    let inner{{ name }} = (lane % {{ lanes_across }}u + {{ round * lanes_across }}u) * {{ per }}u;
    let col{{ name }} = (across + {{ first }}u) * UNIT + inner{{ name }};
    let right{{ name }} = col_offset(col{{ name }});
{% for part in range(per) %}
    let shift{{ name }}_{{ part }} = {% if float %}-28 - normalizing(col_levels[min(col{{ name }} + {{ part }}u, p.cols - 1u)]){% else %}0{% endif %};
{% endfor %}
{% endfor %}
{% for i in range(block_rows) %}
    workgroupBarrier();
{% for j in range(strip) %}
{% for limb in range(limbs) %}
    coopStoreT(sum{{ i }}_{{ first + j }}_{{ limb }}, &scratch[mine + {{ limb }}u * UNIT * PITCH + {{ j }}u * UNIT], PITCH);
{% endfor %}
{% endfor %}
    workgroupBarrier();
    for (var inner = lane / {{ lanes_across }}u; inner < UNIT; inner += {{ lanes // lanes_across }}u) {
        let row = (down + {{ i }}u) * UNIT + inner;
        if row >= p.rows { break; }
        let left = p.c + row_offset(row);
        let shift = {% if float %}normalizing(row_levels[row]){% else %}0{% endif %};
{% for round in range(per_row // lanes_across) %}
{% set name = first ~ "_" ~ round %}
{% set four = "4" if wide_store else "" %}
        if col{{ name }} < p.cols {
            let at = (left + right{{ name }}) / {{ per }}u;
            var value = Elem{{ four }}({% for part in range(per) %}finish(mine + inner * PITCH + inner{{ name }} + {{ part }}u, shift{{ name }}_{{ part }} - shift), {% endfor %});
            if p.mode != ASSIGN { value = combine{{ four }}(c[at], value); }
            c[at] = value;
            loudest = max(loudest, alarm{{ four }}(value));
        }
{% endfor %}
    }
{% endfor %}
{% endfor %}
    report_overflow(loudest);
}
