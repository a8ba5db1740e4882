// C += A·B for matrices of bits, by the method of the Four Russians: a table in workgroup memory holds all 16 sums of four
// rows of B, and four bits of A pick one. A workgroup owns a tile of C and a share of the depth, and a thread one vec4 in each
// of `own` rows. Neighbouring threads read one entry of a table, so they meet no conflict of memory banks.
// Whole rows of A are bound, and of B the `depth` rows from `first` on.
{% include "common/prelude.wgsl" %}

struct Params {
    step: Step,
    // Each is an offset and then the strides between matrices and between rows, in words.
    a: vec4<u32>, b: vec4<u32>, c: vec4<u32>,
    rows: u32, vectors: u32, first: u32, depth: u32, shares: u32,
}

const THREADS = 256u;
const LANES = {{ lanes }}u;
const TABLES = {{ tables }}u;
const BITS = 4u * TABLES;
const ROW_STEP = THREADS / LANES;

@group(0) @binding(2) var<storage, {{ read }}> a: array<u32>;
@group(0) @binding(3) var<storage, {{ read }}> b: array<Elem4>;
@group(0) @binding(4) var<storage, read_write> c: array<atomic<u32>>;

var<workgroup> tables: array<Elem4, TABLES * 16u * LANES>;

fn row_of_b(start: u32, row: u32) -> Elem4 {
    return select(Elem4(), b[start + min(row - p.first, p.depth - 1u) * (p.b.z / 4u)], row - p.first < p.depth);
}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let across = ceil_div(p.vectors, LANES);
    let down = ceil_div(p.rows, {{ own }}u * ROW_STEP);
    let matrix = group / across / down / p.shares;
    let lane = thread % LANES;
    let vector = group % across * LANES + lane;
    let first_row = group / across % down * {{ own }}u * ROW_STEP + thread / LANES;
    let all_rounds = ceil_div(p.first % BITS + p.depth, BITS);
    let rounds = ceil_div(all_rounds, p.shares);
    let first_round = group / across / down % p.shares * rounds;
    let end_round = min(first_round + rounds, all_rounds);

    let start_b = (p.b.x + matrix * p.b.y) / 4u + min(vector, p.vectors - 1u);
{% for i in range(own) %}
    let start_a{{ i }} = p.a.x + matrix * p.a.y + min(first_row + {{ i }}u * ROW_STEP, p.rows - 1u) * p.a.z;
    var sum{{ i }} = Elem4();
{% endfor %}
    // A thread makes the four entries of a table that have the same two high bits.
    let quarter = thread / LANES;
    for (var turn = first_round; turn < end_round; turn++) {
        let first_bit = (p.first / BITS + turn) * BITS;
{% for k in range(4) %}
        let b{{ k }} = row_of_b(start_b, first_bit + quarter / 4u % TABLES * 4u + {{ k }}u);
{% endfor %}
{% for i in range(own) %}
        let a{{ i }} = a[start_a{{ i }} + first_bit / 32u] >> (first_bit % 32u);
{% endfor %}
        workgroupBarrier();
        if quarter < 4u * TABLES {
            let high = select(Elem4(), b2, (quarter & 1u) != 0u) ^ select(Elem4(), b3, (quarter & 2u) != 0u);
            let at = 4u * quarter * LANES + lane;
            tables[at] = high;
            tables[at + LANES] = high ^ b0;
            tables[at + 2u * LANES] = high ^ b1;
            tables[at + 3u * LANES] = high ^ b0 ^ b1;
        }
        workgroupBarrier();
{% for i in range(own) %}
{% for table in range(tables) %}
        sum{{ i }} ^= tables[({{ 16 * table }}u + ((a{{ i }} >> {{ 4 * table }}u) & 15u)) * LANES + lane];
{% endfor %}
{% endfor %}
    }

{% for i in range(own) %}
    if (first_row + {{ i }}u * ROW_STEP < p.rows) & (vector < p.vectors) {
        let at = p.c.x + matrix * p.c.y + (first_row + {{ i }}u * ROW_STEP) * p.c.z + 4u * vector;
       {% for q in range(4) %} atomicXor(&c[at + {{ q }}u], sum{{ i }}[{{ q }}]);{% endfor +%}
    }
{% endfor %}
}
