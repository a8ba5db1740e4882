// The product of many short rows with one small matrix, which is bound by memory. B stays in workgroup
// memory while a workgroup streams `run` tiles of A past it, each read whole and in order while the last
// is multiplied. A thread owns four columns of thread_rows rows of a tile. The rows of A and of C must
// be aligned vec4s.
{% include "common/prelude.wgsl" %}
{% include "common/product.wgsl" %}

{% set threads_across = tile_cols // 4 %}
{% set threads_down = tile_rows // thread_rows %}
{% set threads = threads_across * threads_down %}
{# The threads load this many rows at a time. #}
{% set stride = threads // (tile_depth // 4) %}
{% set loads = range((tile_rows + stride - 1) // stride) %}

const ROWS = {{ tile_rows }}u;
const ACROSS = {{ threads_across }}u;
const QUADS = {{ tile_depth // 4 }}u;
// The spare slot spreads the rows over the memory banks.
const PITCH = QUADS + 1u;

@group(0) @binding(2) var<storage, {{ read }}> a: array<Elem4>;
@group(0) @binding(3) var<storage, {{ read }}> b: array<Elem>;
@group(0) @binding(4) var<storage, read_write> c: array<Elem4>;

var<workgroup> tile_a: array<Elem4, ROWS * PITCH>;
var<workgroup> tile_b: array<Elem4, 4u * QUADS * ACROSS>;

{# Rows and depths past the edge repeat the last ones; B has zeros at those depths. #}
{% macro fetch(first) %}
{% for u in loads %}
        next{{ u }} = a[source + min({{ first }} + load_row + {{ u * stride }}u, p.rows - 1u) * (p.a_line / 4u)];
{% endfor %}
{% endmacro %}

@compute @workgroup_size({{ threads }})
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let runs = ceil_div(p.rows, {{ run }}u * ROWS);
    let matrix = group / runs;
    let start = group % runs * {{ run }}u * ROWS;
    let end = min(start + {{ run }}u * ROWS, p.rows);
    let load_row = thread / QUADS;
    let source = (p.a + matrix * p.a_batch) / 4u + min(thread % QUADS, p.depth / 4u - 1u);
{% for u in loads %}
    var next{{ u }}: Elem4;
{% endfor %}
{{ fetch("start") }}

    for (var slot = thread; slot < 4u * QUADS * ACROSS; slot += {{ threads }}u) {
        let k = slot / ACROSS;
        let cols = min(slot % ACROSS * 4u, p.cols - 4u) + vec4(0u, 1u, 2u, 3u);
        let at = p.b + matrix * p.b_batch + min(k, p.depth - 1u) * p.b_step + cols * p.b_line;
        tile_b[slot] = select(Elem4(), Elem4(b[at.x], b[at.y], b[at.z], b[at.w]), k < p.depth);
    }

    // Neighbouring threads form squares, so that they read fewer distinct slots at a time.
    let square = thread / 4u;
    let across = square % (ACROSS / 2u) * 2u + thread % 2u;
    let down = square / (ACROSS / 2u) * 2u + thread / 2u % 2u;
    let result = (p.c + matrix * p.c_batch) / 4u + across;
    var worst = 0u;
    for (var first = start; first < end; first += ROWS) {
        workgroupBarrier();
{% for u in loads %}
        if load_row < {{ [stride, tile_rows - u * stride] | min }}u { tile_a[(load_row + {{ u * stride }}u) * PITCH + thread % QUADS] = next{{ u }}; }
{% endfor %}
        if first + ROWS < end {
{{ fetch("first + ROWS") }}
        }
        workgroupBarrier();

{% for i in range(thread_rows) %}
        var sum{{ i }} = Acc4();
{% endfor %}
        for (var quad = 0u; quad < p.depth / 4u; quad += 4u) {
            let from_a = down * PITCH + quad;
            let from_b = 4u * quad * ACROSS + across;
{% for q in range(4) %}
{% for k in range(4 * q, 4 * q + 4) %}
            let b{{ k }} = tile_b[from_b + {{ k }}u * ACROSS];
{% endfor %}
{% for i in range(thread_rows) %}
            let a{{ q }}_{{ i }} = tile_a[from_a + {{ i * threads_down }}u * PITCH + {{ q }}u];
{% for k in range(4) %}
            sum{{ i }} = mac(sum{{ i }}, Elem4(a{{ q }}_{{ i }}[{{ k }}]), b{{ 4 * q + k }});
{% endfor %}
{% endfor %}
{% endfor %}
        }

{% for i in range(thread_rows) %}
        let row{{ i }} = first + down + {{ i * threads_down }}u;
        if (row{{ i }} < p.rows) & (4u * across < p.cols) {
            let value = reduce(sum{{ i }});
            c[result + row{{ i }} * (p.c_row / 4u)] = value;
            worst = max(worst, non_finite_bits4(value));
        }
{% endfor %}
    }
    report_overflow(worst);
}
