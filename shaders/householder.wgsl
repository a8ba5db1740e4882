// QR of small matrices, or of a panel, by Householder reflections in registers. A team of `down` by `across` threads owns a matrix, and a
// thread every down-th entry of one column, which are at most `held`. Only the first `top` of those can lie in a row of R.
//
// Beside R it stores one `factor`: "none"; "q", which is `width` columns of Q; or "reflectors", which is the vectors v and, in
// `scalars`, each 1/τ. A reflection that is the identity has v = 0 and 1/τ = 1.
{% include "common/prelude.wgsl" %}
{% include "common/scalar.wgsl" %}
{% include "common/reflection.wgsl" %}
{% from "common/quads.wgsl" import part_of, per_quad %}

struct Params {
    step: Step,
    // `down` and `across`, the teams of a workgroup, and the matrices.
    teams: vec4<u32>,
    a: vec4<u32>, r: vec4<u32>, q: vec4<u32>, scalars: vec4<u32>,
    rows: u32, cols: u32, width: u32,
}

const THREADS = {{ threads }}u;
// The vec4s of a thread's part of a column. An odd number spreads the parts over the memory's banks.
const PITCH = {{ held // per_quad }}u | 1u;
const PARTS = {{ parts }}u;

@group(0) @binding(2) var<storage, {{ read }}> a: array<Scalar>;
@group(0) @binding(3) var<storage, read_write> r: array<Scalar>;
{% if factor != "none" %}
@group(0) @binding(4) var<storage, read_write> q: array<Scalar>;
{% endif %}
{% if factor == "reflectors" %}
@group(0) @binding(5) var<storage, read_write> scalars: array<Scalar>;
{% endif %}

// The column in hand, with zeros down to its diagonal. Even and odd steps have their own.
var<workgroup> columns: array<Elem4, 2u * PARTS * PITCH>;
// Each thread's part of a sum over its column, and for each column its entry in the row in hand.
var<workgroup> partials: array<Scalar, THREADS>;
var<workgroup> pivot_row: array<Scalar, THREADS>;

// The sum over the column whose first thread this is.
fn whole_sum(first: u32) -> Scalar {
    var sum = Scalar();
    var at = first;
    for (var fours = p.teams.x / 4u; fours > 0u; fours--) {
        sum += (partials[at] + partials[at + p.teams.y]) + (partials[at + 2u * p.teams.y] + partials[at + 3u * p.teams.y]);
        at += 4u * p.teams.y;
    }
    for (var rest = p.teams.x % 4u; rest > 0u; rest--) {
        sum += partials[at];
        at += p.teams.y;
    }
    return sum;
}

{% macro row(i) %}(part + {{ i }}u * down){% endmacro %}

{# Shares column k, and then this thread's part of the product of its own column with that one. #}
{% macro share_products() %}
        let column = (k % 2u * PARTS + own_part) * PITCH;
        if (col == k) & has_team {
{% for run in range(held) | batch(per_quad) %}
            columns[column + {{ loop.index0 }}u] = Elem4({% for i in run %}{% if i < top %}select(Scalar(), x{{ i }}, {{ row(i) }} > k){% else %}x{{ i }}{% endif %}, {% endfor %});
{% endfor %}
        }
        workgroupBarrier();
{% for i in range(held) %}
{% if i % per_quad == 0 %}
        let quad{{ i // per_quad }} = columns[column + {{ i // per_quad }}u];
{% endif %}
        {% if i < 4 %}var sum{{ i }} ={% else %}sum{{ i % 4 }} +={% endif %} times(conj({{ part_of("quad" ~ i // per_quad, i) }}), x{{ i }});
{% endfor %}
        partials[thread] = (sum0 + sum1) + (sum2 + sum3);
{% endmacro %}

{# A later column loses a multiple of column k below the diagonal. From column `changed` on, row k gets a new entry. #}
{% macro subtract(multiple, changed, entry) %}
        let multiple = select(Scalar(), {{ multiple }}, col > k);
        let new_entry = {{ entry }};
        let new_row = select(~0u, k, col >= {{ changed }});
{% for i in range(held) %}
{% if i % per_quad == 0 %}
        let again{{ i // per_quad }} = columns[column + {{ i // per_quad }}u];
{% endif %}
        x{{ i }} -= times({{ part_of("again" ~ i // per_quad, i) }}, multiple);
{% if i < top %}
        x{{ i }} = select(x{{ i }}, new_entry, {{ row(i) }} == new_row);
{% endif %}
{% endfor %}
{% endmacro %}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let down = p.teams.x;
    let steps = min(p.rows, p.cols);
    // A thread that is left over follows the last team, and a team past the end of the batch the last matrix. Neither stores.
    let has_team = thread < p.teams.z * down * p.teams.y;
    let own_part = min(thread / p.teams.y, p.teams.z * down - 1u);
    let team = own_part / down;
    let part = own_part % down;
    let col = thread % p.teams.y;
    let first = team * down * p.teams.y;
    let is_real = has_team & (group * p.teams.z + team < p.teams.w);
    let matrix = min(group * p.teams.z + team, p.teams.w - 1u);

    let source = address(p.a, matrix, 0u, min(col, p.cols - 1u));
    var largest = 0u;
{% for i in range(held) %}
    var x{{ i }} = select(Scalar(), a[source + min({{ row(i) }}, p.rows - 1u) * p.a.z], {{ row(i) }} < p.rows);
{% endfor %}
{% for i in range(held) %}
    largest = max(largest, top_score(x{{ i }}));
{% endfor %}
    report_overflow(largest << 1u);
    partials[thread] = of_real(power_of_two(exponent_of_score(largest)));
    // R may take the place of the matrix.
    storageBarrier();
    workgroupBarrier();
    for (var other = 0u; other < down; other++) { largest = max(largest, top_score(partials[first + other * p.teams.y + col])); }
    let exponent = exponent_of_score(largest);
{% for i in range(held) %}
    x{{ i }} *= power_of_two(-exponent);
{% endfor %}

    var own = Reflection();
    var own_diagonal = Scalar();
    for (var remaining = steps; remaining > 0u; remaining--) {
        let k = steps - remaining;
{{ share_products() }}
        var entry = Scalar();
        var has_row = false;
{% for i in range(top) %}
        entry = select(entry, x{{ i }}, {{ row(i) }} == k);
        has_row |= {{ row(i) }} == k;
{% endfor %}
        if has_row & has_team { pivot_row[first + col] = entry; }
        workgroupBarrier();
        let made = reflection(pivot_row[first + k], real_part(whole_sum(first + k)));
        let leading = pivot_row[first + col];
        let change = times(conj(made.tau), leading + times(conj(made.factor), whole_sum(first + col)));
        if col == k {
            own = made;
            own_diagonal = leading;
        }
{{ subtract("times(made.factor, change)", "k", "select(leading - change, of_real(made.beta), col == k)") }}
    }

{% for i in range(top) %}
    if is_real & ({{ row(i) }} < steps) & (col < p.cols) {
        let value = select(x{{ i }} * power_of_two(exponent), Scalar(), {{ row(i) }} > col);
        r[address(p.r, matrix, {{ row(i) }}, col)] = value;
        report_entry(value);
    }
{% endfor %}

{% if factor != "none" %}
    let is_identity = is_negligible(own.tau);
{% endif %}
{% if factor == "reflectors" %}
    if is_real & (part == 0u) { scalars[address(p.scalars, matrix, col, 0u)] = select(reciprocal_of(own.tau), of_real(ONE), is_identity); }
{% for i in range(held) %}
    x{{ i }} = times(x{{ i }}, own.factor);
{% if i < top %}
    x{{ i }} = select(of_real(select(ZERO, ONE, ({{ row(i) }} == col) & !is_identity)), x{{ i }}, {{ row(i) }} > col);
{% endif %}
{% endfor %}
{% elif factor == "q" %}
    // A reflection takes its own column of the identity to its column of the matrix over β, and that division waits until the end.
    // The earlier reflections are applied from the last.
{% for i in range(held) %}
    x{{ i }} = select(select(Scalar(), x{{ i }}, ({{ row(i) }} > col) & !is_identity), select(own_diagonal, of_real(ONE), is_identity), {{ row(i) }} == col);
{% endfor %}
    workgroupBarrier();
    for (var remaining = steps; remaining > 0u; remaining--) {
        let k = remaining - 1u;
{{ share_products() }}
        if (col == k) & (part == 0u) & has_team { pivot_row[first] = times(own.tau, of_real(squared_size(own.factor))); }
        if (col == k) & (part == 0u) & has_team & (p.teams.y > 1u) { pivot_row[first + 1u] = times(own.tau, conj(own.factor)); }
        workgroupBarrier();
        let sum = whole_sum(first + col);
{{ subtract("times(pivot_row[first], sum)", "k + 1u", "-times(pivot_row[min(first + 1u, THREADS - 1u)], sum)") }}
    }
{% for i in range(held) %}
    x{{ i }} *= select(recip(own.beta), ONE, is_identity);
{% endfor %}
{% endif %}
{% if factor != "none" %}
    let result = address(p.q, matrix, part, col);
    let end = select(0u, p.rows, is_real & (col < {{ "p.width" if factor == "q" else "steps" }}));
{% for i in range(held) %}
    if {{ row(i) }} < end { q[result + {{ i }}u * down * p.q.z] = x{{ i }}; }
{% endfor %}
{% endif %}
}
