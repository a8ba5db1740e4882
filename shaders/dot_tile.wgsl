// The product straight from storage, for large batches of small matrices and for long sums with a few rows or columns. A team of
// p.lanes threads owns `tile_rows` rows and four columns of C, and strides over the depth. Neighbouring threads own neighbouring
// tiles, so the cache serves what they have in common.
//
// Aligned vec4s are loaded whole: with `wide_a` along the rows of A, and with `across_a` down its columns; with `wide_b` along the rows of
// B, and with `deep_b` down its columns. With `wide_b` a tile's columns lie side by side, and `wide_store` stores them whole. Otherwise
// they lie a quarter of a row apart, which keeps the accesses coalesced.
{% include "common/prelude.wgsl" %}
{% include "common/product.wgsl" %}
{% if epilogue is defined %}
{% include "common/formula_functions.wgsl" %}
{% include "common/epilogue.wgsl" %}
{% endif %}
{% set rows = range(tile_rows) %}

const THREADS = {{ threads }}u;

@group(0) @binding(2) var<storage, {{ read }}> a: array<{{ "Elem4" if wide_a or across_a else "Elem" }}>;
@group(0) @binding(3) var<storage, {{ read }}> b: array<{{ "Elem4" if wide_b or deep_b else "Elem" }}>;
@group(0) @binding(4) var<storage, read_write> c: array<{{ "Elem4" if wide_store else "Elem" }}>;

{% if not alone %}
var<workgroup> partial: array<Elem4, {{ tile_rows }}u * THREADS>;
{% endif %}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let lanes = {{ "1u" if alone else "p.lanes" }};
    let teams = THREADS / lanes;
    let lane = thread / teams;
    let tiles_across = ceil_div(p.cols, 4u);
    let tiles_down = ceil_div(p.rows, {{ tile_rows }}u);
    let wanted = group * teams + thread % teams;
    let tile = min(wanted, p.batch * tiles_down * tiles_across - 1u);
    let band = tile / tiles_across;
    let across = tile - band * tiles_across;
    let matrix = band / tiles_down;
    let first_row = (band - matrix * tiles_down) * {{ tile_rows }}u;
    let cols = {% if wide_b %}4u * across + vec4(0u, 1u, 2u, 3u){% else %}across + vec4(0u, 1u, 2u, 3u) * tiles_across{% endif %};
    let factors = factors_of(matrix);
    let from_b = factors.b + min(cols, vec4(p.cols - 1u)) * p.b_line;
{% for i in rows %}
    let from_a{{ i }} = factors.a + min(first_row + {{ i }}u, p.rows - 1u) * p.a_line;
    var sum{{ i }} = Acc4();
{% endfor %}

    // Four depths are in flight at a time. Past the end they repeat the last one, with zeros for A.
    for (var first = {{ "4u * " if wide_a }}lane; first < factors.depth; first += 4u * lanes) {
        let wanted_k = first + vec4(0u, 1u, 2u, 3u){{ " * lanes" if not wide_a }};
        let k = min(wanted_k, vec4(factors.depth - 1u));
{% for col in "xyzw" if deep_b %}
        let column_{{ col }} = b[(from_b.{{ col }} + first) / 4u];
{% endfor %}
{% for q in "xyzw" %}
{% if wide_b %}
        let b{{ q }} = b[(from_b.x + k.{{ q }} * p.b_step) / 4u];
{% elif deep_b %}
        let b{{ q }} = Elem4({% for col in "xyzw" %}column_{{ col }}.{{ q }}, {% endfor %});
{% else %}
        let b{{ q }} = Elem4({% for col in "xyzw" %}b[from_b.{{ col }} + k.{{ q }} * p.b_step], {% endfor %});
{% endif %}
{% endfor %}
{% for q in "xyzw" if across_a %}
        let rows_{{ q }} = a[(from_a0 + k.{{ q }} * p.a_step) / 4u];
{% endfor %}
{% for i in rows %}
{% if across_a %}
        let a{{ i }} = select_each(Elem4(), Elem4({% for q in "xyzw" %}rows_{{ q }}[{{ i }}], {% endfor %}), wanted_k == k);
{% elif wide_a %}
        let a{{ i }} = a[(from_a{{ i }} + first) / 4u];
{% else %}
        let a{{ i }} = select_each(Elem4(), Elem4({% for q in "xyzw" %}a[from_a{{ i }} + k.{{ q }} * p.a_step], {% endfor %}), wanted_k == k);
{% endif %}
{% endfor %}
{% for q in "xyzw" %}{% for i in rows %}
        sum{{ i }} = mac(sum{{ i }}, splat4(a{{ i }}.{{ q }}), b{{ q }});
{% endfor %}{% endfor %}
    }
{% for i in rows %}
    var total{{ i }} = reduce(sum{{ i }});
{% endfor %}

{% if not alone %}
    // A tree of fan-in 4, or 2 at its root. A thread writes its slots only once, so one barrier a round is enough.
    for (var count = lanes; count > 1u; count /= 4u) {
        let kept = max(count / 4u, 1u);
        if (lane >= kept) & (lane < count) {
{% for i in rows %}
            partial[{{ i }}u * THREADS + thread] = total{{ i }};
{% endfor %}
        }
        workgroupBarrier();
        if lane < kept {
{% for i in rows %}
            let slot{{ i }} = {{ i }}u * THREADS + thread + vec3(1u, 2u, 3u) * kept * teams;
            total{{ i }} = add4(total{{ i }}, partial[slot{{ i }}.x]);
            if count > 2u { total{{ i }} = add4(total{{ i }}, add4(partial[slot{{ i }}.y], partial[slot{{ i }}.z])); }
{% endfor %}
        }
    }
{% endif %}
    if (lane != 0u) | (wanted != tile) { return; }

    var worst = 0u;
    let right = vec4({% for q in "xyzw" %}col_offset(cols.{{ q }}), {% endfor %});
{% for i in rows %}
    if first_row + {{ i }}u < p.rows {
        let at = p.c + matrix * p.c_batch + row_offset(first_row + {{ i }}u) + right;
{% if wide_store %}
        if p.mode != ASSIGN { total{{ i }} = combine4(c[at.x / 4u], total{{ i }}); }
        c[at.x / 4u] = total{{ i }};
{% endif %}
{% for q in "xyzw" %}
        if cols.{{ q }} < p.cols {
{% if not wide_store %}
            if p.mode != ASSIGN { total{{ i }}.{{ q }} = combine(c[at.{{ q }}], total{{ i }}.{{ q }}); }
            c[at.{{ q }}] = total{{ i }}.{{ q }};
{% endif %}
            worst = max(worst, non_finite_bits(total{{ i }}.{{ q }}));
{% if epilogue is defined %}
            finish_entry(at.{{ q }}, total{{ i }}.{{ q }});
{% endif %}
        }
{% endfor %}
    }
{% endfor %}
    report_overflow(worst);
}
