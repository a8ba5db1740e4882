// The product on matrix units, from operands that unit_pack.wgsl made. A subgroup owns block_rows ×
// block_cols blocks of C, with an f32 accumulator for each limb. One slice of the workgroup's lines is
// in workgroup memory, while the next is on its way into registers.
//   f32      high·high + high·low + low·high, then the lines' scales are undone
//   mod m    Σ_j (A·base^j mod m)·(digit j of B), by digits of the left factor. The depth is bounded
//            so that every partial sum is an integer of at most 2^24, which f32 holds exactly
{% include "common/prelude.wgsl" %}
{% include "common/product.wgsl" %}
{% include "common/slices.wgsl" %}
{% set threads = teams_down * teams_across * lanes %}
{% set chunks = unit * unit // 4 %}
{% set operands = [
    {"name": "a", "blocks": teams_down * block_rows * limbs, "first": "first_row * LIMBS", "count": "ceil_div(p.rows, UNIT) * LIMBS"},
    {"name": "b", "blocks": teams_across * block_cols, "first": "first_col", "count": "ceil_div(p.cols, UNIT)"},
] %}
{% set per = 4 if wide_store else 1 %}
{% set four = "4" if wide_store else "" %}

const THREADS = {{ threads }}u;
const ROWS = {{ teams_down * block_rows }}u * UNIT;
const COLS = {{ teams_across * block_cols }}u * UNIT;
// Both pitches have spare room, which spreads a block's rows over the memory banks.
const TILE_PITCH = UNIT / 2u + 2u;
const PITCH = (UNIT + 8u) / {{ per }}u;

alias Left = coop_mat{{ unit }}x{{ unit }}<f16, A>;
alias Right = coop_mat{{ unit }}x{{ unit }}<f16, B>;
alias Sum = coop_mat{{ unit }}x{{ unit }}<f32, C>;

{% for o in operands %}
@group(0) @binding({{ loop.index + 1 }}) var<storage, {{ read }}> {{ o.name }}: array<vec4<u32>>;
var<workgroup> tile_{{ o.name }}: array<vec4<f16>, {{ o.blocks }}u * UNIT * TILE_PITCH>;
{% endfor %}
{% if float %}
@group(0) @binding(4) var<storage, {{ read }}> row_magnitudes: array<u32>;
@group(0) @binding(5) var<storage, {{ read }}> col_magnitudes: array<u32>;
{% endif %}
@group(0) @binding({{ 6 if float else 4 }}) var<storage, read_write> c: array<Elem{{ four }}>;

// Results leave through a block of workgroup memory for each subgroup.
var<workgroup> scratch: array<{{ "vec4<f32>" if wide_store else "f32" }}, THREADS / {{ lanes }}u * UNIT * PITCH>;
// For the tile's rows and then its columns: where they lie in C, and the exponents that undo their scales.
var<workgroup> offsets: array<u32, ROWS + COLS>;
{% if float %}
var<workgroup> exponents: array<i32, ROWS + COLS>;
{% endif %}

// The limbs' sums, each with its weight.
alias Total = {{ "f32" if float else "i32" if limbs == 1 else "i64" }};

fn finish(total: Total, exponent: i32) -> Elem {
{% if float %}
    // In two halves, since the whole exponent may be out of range where the result is not.
    let whole = max(exponent, -252) + 254;
    return total * bitcast<f32>((whole >> 1u) << 23u) * bitcast<f32>(((whole + 1) >> 1u) << 23u);
{% elif limbs == 1 %}
    // A multiple of m above 2^24 makes the sum positive.
    return reduce_word(u32(total) + (p.step.modulus << (25u - firstLeadingBit(p.step.modulus))));
{% else %}
    // A multiple of m above 2^49 makes the sum positive; 2^32 needs none.
    let positive = bitcast<u64>(total) + (u64(p.step.modulus) << (19u + countLeadingZeros(p.step.modulus)));
    return reduce_pair(reduce_word(u32(positive >> 32u)), u32(positive));
{% endif %}
}

{% macro fetch(slice) %}
{% for o in operands %}
{% for u in range((o.blocks * chunks + threads - 1) // threads) %}
        next_{{ o.name }}{{ u }} = {{ o.name }}[start_{{ o.name }}{{ u }} + {{ slice }} * CHUNKS];
{% endfor %}
{% endfor %}
{% endmacro %}

{% macro stash() %}
{% for o in operands %}
{% for u in range((o.blocks * chunks + threads - 1) // threads) %}
        {% if (u + 1) * threads > o.blocks * chunks %}if thread < {{ o.blocks * chunks - u * threads }}u {% endif %}{
            let chunk = thread + {{ u * threads }}u;
            let at = (chunk / CHUNKS * UNIT + chunk % UNIT) * TILE_PITCH + chunk % CHUNKS / UNIT * 2u;
            tile_{{ o.name }}[at] = bitcast<vec4<f16>>(next_{{ o.name }}{{ u }}.xy);
            tile_{{ o.name }}[at + 1u] = bitcast<vec4<f16>>(next_{{ o.name }}{{ u }}.zw);
        }
{% endfor %}
{% endfor %}
{% endmacro %}

@compute @workgroup_size(THREADS)
fn main(
    grid: Grid,
    @builtin(local_invocation_index) thread: u32,
    @builtin(subgroup_id) team: u32,
    @builtin(subgroup_invocation_id) lane: u32,
) {
    let group = group_of(grid.id, grid.size);
    // Before matrix operations, naga allows no early return that depends on `grid`, as `idle` does.
{% if gated %}
    if thread == 0u { gate_word = atomicLoad(&status[p.step.gate]); }
    if workgroupUniformLoad(&gate_word) != 0u { return; }
{% endif %}
    // Spare workgroups lie below the last row and store nothing. Rows and columns are counted in blocks here.
    let tiles_across = ceil_div(p.cols, COLS);
    let first_row = group / tiles_across * (ROWS / UNIT);
    let first_col = group % tiles_across * (COLS / UNIT);
    let down = team / {{ teams_across }}u * {{ block_rows }}u;
    let across = team % {{ teams_across }}u * {{ block_cols }}u;
    let slices = ceil_div(p.depth, RUN) * LIMBS;

{% for o in operands %}
{% for u in range((o.blocks * chunks + threads - 1) // threads) %}
{% set chunk = "(thread + " ~ u * threads ~ "u)" %}
    let start_{{ o.name }}{{ u }} = min({{ o.first }} + {{ chunk }} / CHUNKS, {{ o.count }} - 1u) * slices * CHUNKS + {{ chunk }} % CHUNKS;
    var next_{{ o.name }}{{ u }}: vec4<u32>;
{% endfor %}
{% endfor %}
{% for i in range(block_rows * limbs) %}
   {% for j in range(block_cols) %} var sum{{ i }}_{{ j }} = Sum();{% endfor +%}
{% endfor %}

{{ fetch("0u") }}
    for (var line = thread; line < ROWS + COLS; line += THREADS) {
        if line < ROWS {
            let row = min(first_row * UNIT + line, p.rows - 1u);
            offsets[line] = (p.c + row_offset(row)) / {{ per }}u;
{% if float %}
            exponents[line] = -14 - normalizing(row_magnitudes[row]);
{% endif %}
        } else {
            let col = min(first_col * UNIT + line - ROWS, p.cols - 1u);
            offsets[line] = col_offset(col) / {{ per }}u;
{% if float %}
            exponents[line] = -14 - normalizing(col_magnitudes[col]);
{% endif %}
        }
    }
    {{ stash() }}
    for (var next = 1u; next <= slices; next++) {
{{ fetch("min(next, slices - 1u)") }}
        workgroupBarrier();
{# The halves of A's and of B's slice that meet, in an order that keeps few blocks in registers. #}
{% set pairs = [(1, 0), (0, 0), (0, 1)] if float else [(0, 0), (1, 1)] %}
{% for (left, right) in pairs %}
{% set earlier = pairs[loop.index0 - 1] if not loop.first else (none, none) %}
{% for j in range(block_cols) if right != earlier[1] %}
        let b{{ j }}_{{ right }} = coopLoad<Right>(&tile_b[(across + {{ j }}u) * UNIT * TILE_PITCH + {{ right * unit // 4 }}u], TILE_PITCH);
{% endfor %}
{% for i in range(block_rows * limbs) if left != earlier[0] %}
        let a{{ i }}_{{ left }} = coopLoadT<Left>(&tile_a[(down * LIMBS + {{ i }}u) * UNIT * TILE_PITCH + {{ left * unit // 4 }}u], TILE_PITCH);
{% endfor %}
{% if loop.last and not float %}
        // The next slice is stored while the units multiply the last blocks of this one. Floats have no registers for that.
        workgroupBarrier();
{{ stash() }}
{% endif %}
{% for i in range(block_rows * limbs) %}{% for j in range(block_cols) %}
        sum{{ i }}_{{ j }} = coopMultiplyAdd(a{{ i }}_{{ left }}, b{{ j }}_{{ right }}, sum{{ i }}_{{ j }});
{% endfor %}{% endfor %}
{% endfor %}
{% if float %}
        workgroupBarrier();
{{ stash() }}
{% endif %}
    }

{% set lanes_across = unit // per %}
{% set rounds = range(unit * lanes_across // lanes) %}
    let mine = team * UNIT * PITCH;
    let base = i32(p.lanes);
    let weights = vec4(1, base, base * base, base * base * base);
    var worst = 0u;
{% for i in range(block_rows) %}
{# Old values are loaded a row of blocks at a time, so that the loads overlap. #}
{% for j in range(block_cols) if accumulate %}{% for round in rounds %}
    let old{{ i }}_{{ j }}_{{ round }} = c[offsets[(down + {{ i }}u) * UNIT + (lane + {{ round * lanes }}u) / {{ lanes_across }}u] + offsets[ROWS + (across + {{ j }}u) * UNIT + lane % {{ lanes_across }}u * {{ per }}u]];
{% endfor %}{% endfor %}
{% for j in range(block_cols) %}
    {
        let col = (across + {{ j }}u) * UNIT + lane % {{ lanes_across }}u * {{ per }}u;
{% for limb in range(limbs) %}
        subgroupBarrier();
        coopStoreT(sum{{ i * limbs + limb }}_{{ j }}, &scratch[mine], PITCH);
        subgroupBarrier();
{% for round in rounds %}
        let limb{{ limb }}_{{ round }} = scratch[mine + (lane + {{ round * lanes }}u) / {{ lanes_across }}u * PITCH + lane % {{ lanes_across }}u];
{% endfor %}
{% endfor %}
{% for round in rounds %}
        {
            let row = (down + {{ i }}u) * UNIT + (lane + {{ round * lanes }}u) / {{ lanes_across }}u;
            let at = offsets[row] + offsets[ROWS + col];
{% for part in range(per) %}
{% set pick = "[" ~ part ~ "]" if wide_store else "" %}
            let total{{ part }} = {% if float %}limb0_{{ round }}{{ pick }}{% else %}{% for limb in range(limbs) %}{{ " + " if limb }}Total(i32(limb{{ limb }}_{{ round }}{{ pick }})) * Total(weights[{{ limb }}]){% endfor %}{% endif %};
{% endfor %}
            var value = Elem{{ four }}({% for part in range(per) %}finish(total{{ part }}, {% if float %}exponents[row] + exponents[ROWS + col + {{ part }}u]{% else %}0{% endif %}), {% endfor %});
            if (first_row * UNIT + row < p.rows) & (first_col * UNIT + col < p.cols) {
{% if accumulate %}
                value = combine{{ four }}(old{{ i }}_{{ j }}_{{ round }}, value);
{% endif %}
                c[at] = value;
                worst = max(worst, non_finite_bits{{ four }}(value));
            }
        }
{% endfor %}
    }
{% endfor %}
{% endfor %}
    report_overflow(worst);
}
