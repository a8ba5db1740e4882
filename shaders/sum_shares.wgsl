// Adds up the products over the shares of a long sum, which are dense and follow each other, into C. A team of p.lanes threads owns
// an entry. With `upper`, the entries below the diagonal are left out.
{% include "common/prelude.wgsl" %}
{% include "common/product.wgsl" %}

const THREADS = 256u;

@group(0) @binding(2) var<storage, {{ read }}> products: array<Elem>;
@group(0) @binding(3) var<storage, read_write> c: array<Elem>;

var<workgroup> partial: array<Elem, THREADS>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let teams = THREADS / p.lanes;
    let entries = p.rows * p.cols;
    let wanted = group * teams + thread % teams;
    let matrix = wanted / entries;
    let entry = wanted - matrix * entries;
    let row = entry / p.cols;
    let col = entry - row * p.cols;
    let is_wanted = (matrix < p.batch){{ " & (row <= col)" if upper }};

    var total = ZERO;
    for (var first = thread / teams; first < select(0u, p.shares, is_wanted); first += 4u * p.lanes) {
        let shares = first + vec4(0u, 1u, 2u, 3u) * p.lanes;
        let at = (matrix * p.shares + min(shares, vec4(p.shares - 1u))) * entries + entry;
        let parts = select_each(Elem4(), Elem4({% for q in "xyzw" %}products[at.{{ q }}], {% endfor %}), shares < vec4(p.shares));
        total = add(total, add(add(parts[0], parts[1]), add(parts[2], parts[3])));
    }
    partial[thread] = total;
    workgroupBarrier();
    if (thread >= teams) | !is_wanted { return; }
    for (var other = thread + teams; other < THREADS; other += teams) { total = add(total, partial[other]); }
    let at = p.c + matrix * p.c_batch + row_offset(row) + col_offset(col);
    if p.mode != ASSIGN { total = combine(c[at], total); }
    c[at] = total;
    report_overflow(non_finite_bits(total));
}
