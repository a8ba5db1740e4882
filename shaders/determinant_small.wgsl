// The determinants of small matrices of floats, with their verdict, in one dispatch. A team owns a matrix and a thread some of
// its rows, so pivots are sought down the columns. With `as_parts` it stores mantissas and exponents, as `determinant.wgsl` does.
{% include "common/prelude.wgsl" %}
{% include "common/determinant.wgsl" %}
{% from "common/register_inverse.wgsl" import declarations, equilibrate, invert %}

struct Params {
    step: Step,
    order: u32, batch: u32, a: u32, out: u32, verdict: u32, refused: u32, first_bit: u32,
    as_parts: u32, logarithm: u32, out_of_range: u32,
}

@group(0) @binding(2) var<storage, {{ read }}> a: array<Elem>;
@group(0) @binding(3) var<storage, read_write> out: array<Elem>;

{{ declarations() }}

@compute @workgroup_size(LANES * TEAMS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
{{ invert(equilibrate, weight="DETERMINANT_WEIGHT") }}
    if doubted & real0 & (wanted == matrix) { doubt(matrix); }
    workgroupBarrier();

    // Each pivot changes its sign for each later one that lies in an earlier row.
{% for r in range(held) %}
    var is_odd{{ r }} = false;
{% for c in range(1, width) %}
    is_odd{{ r }} = is_odd{{ r }} != ((mine + {{ c }}u > slot{{ r }}) & ((targets[mine + {{ c }}u] & TARGET_MASK) < row{{ r }} * steps));
{% endfor %}
    let shift{{ r }} = normalizing(log_magnitude(pivot{{ r }}));
    vector[mine + line{{ r }}] = scale(select(pivot{{ r }}, -pivot{{ r }}, is_odd{{ r }}), shift{{ r }});
    second_vector[mine + line{{ r }}] = Elem(2 * EXPONENT_BIAS - exponent_field(cross_factor{{ r }}) - exponent_field(line_factor{{ r }}) - shift{{ r }});
{% endfor %}
    workgroupBarrier();
    if (lane != 0u) | (wanted != matrix) { return; }

    // So few numbers from [1, 2) have a product that is in range.
    var product = ONE;
    var power = ZERO;
    for (var k = 0u; k < steps; k++) {
        product *= vector[mine + k];
        power += second_vector[mine + k];
    }
    product = select(product, ZERO, missing);
    if p.as_parts != 0u {
        out[p.out + 2u * matrix] = product;
        out[p.out + 2u * matrix + 1u] = power;
    } else {
        store_determinant(matrix, product, i32(power));
    }
}
