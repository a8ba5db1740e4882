// The product for shapes that a tile would waste: matrix-vector, dot products, batches of tiny
// matrices. A team of `lanes` threads owns one entry of C and strides over the depth. With `wide`,
// both operands are contiguous and aligned along the depth. With `across`, neighbouring threads
// are in different teams, since neighbouring entries of C read neighbouring memory.
{% include "common/prelude.wgsl" %}
{% include "common/product.wgsl" %}
{% if epilogue is defined %}
{% include "common/formula_functions.wgsl" %}
{% include "common/epilogue.wgsl" %}
{% endif %}

const THREADS = 256u;
const LANES = {{ lanes }}u;
const TEAMS = THREADS / LANES;
// From one thread of a team to the next.
const SPACING = {{ "TEAMS" if across else "1u" }};

@group(0) @binding(2) var<storage, {{ read }}> a: array<{{ "Elem4" if wide else "Elem" }}>;
@group(0) @binding(3) var<storage, {{ read }}> b: array<{{ "Elem4" if wide else "Elem" }}>;
@group(0) @binding(4) var<storage, read_write> c: array<Elem>;

var<workgroup> partial: array<Elem, THREADS>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let lane = thread / SPACING % LANES;
    let entries = p.batch * p.rows * p.cols;
    let wanted = group * TEAMS + thread {{ "% TEAMS" if across else "/ LANES" }};
    let entry = min(wanted, entries - 1u);
    let line = entry / p.cols;
    let col = entry - line * p.cols;
    let matrix = line / p.rows;
    let row = line - matrix * p.rows;
    let factors = factors_of(matrix);
    let from_a = factors.a + row * p.a_line;
    let from_b = factors.b + col * p.b_line;

    // Four loads of each operand are in flight at a time. Past the end they repeat the last one.
    var sum = Acc4();
    let end = factors.depth / {{ 4 if wide else 1 }}u;
    for (var first = lane; first < end; first += 4u * LANES) {
        let wanted_k = first + vec4(0u, 1u, 2u, 3u) * LANES;
        let k = min(wanted_k, vec4(end - 1u));
{% if wide %}
{% for q in "xyzw" %}
        let a{{ q }} = a[from_a / 4u + k.{{ q }}];
        let b{{ q }} = b[from_b / 4u + k.{{ q }}];
{% endfor %}
{% for q in "xyzw" %}
        sum = mac(sum, a{{ q }}, select4(Elem4(), b{{ q }}, wanted_k.{{ q }} < end));
{% endfor %}
{% else %}
        let left = Elem4({% for q in "xyzw" %}a[from_a + k.{{ q }} * p.a_step], {% endfor %});
        let right = Elem4({% for q in "xyzw" %}b[from_b + k.{{ q }} * p.b_step], {% endfor %});
        sum = mac(sum, left, select_each(Elem4(), right, wanted_k < vec4(end)));
{% endif %}
    }
    let parts = reduce(sum);
    var total = add(add(parts[0], parts[1]), add(parts[2], parts[3]));

    // A tree of fan-in 4. Each round's writers were the last round's only readers of their words.
{% for stride in [64, 16, 4, 1] if stride < lanes %}
    if lane < {{ 4 * stride }}u { partial[thread] = total; }
    workgroupBarrier();
    if lane < {{ stride }}u {
        total = add(add(total, partial[thread + {{ stride }}u * SPACING]), add(partial[thread + {{ 2 * stride }}u * SPACING], partial[thread + {{ 3 * stride }}u * SPACING]));
    }
{% endfor %}

    if lane == 0u && wanted < entries {
        let at = p.c + matrix * p.c_batch + row_offset(row) + col_offset(col);
        if p.mode != ASSIGN { total = combine(c[at], total); }
        c[at] = total;
        report_overflow(non_finite_bits(total));
{% if epilogue is defined %}
        finish_entry(at, total);
{% endif %}
    }
}
