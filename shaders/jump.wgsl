// out[t] = J^(first + t)·V with J = M^(2^shift), for small M. A workgroup owns `run` consecutive t:
// it squares its own way to the first, then steps by J. A thread owns one entry of each matrix.
// The ring may be wider than the type of the inputs and of the result, and so may `extended` numbers.
{% include "common/prelude.wgsl" %}

struct Sequence {
    starts: u32, shift: u32, first: u32, count: u32,
    // How far into a run the first t lies.
    phase: u32,
    // Nonzero for V = I.
    identity: u32,
    out: u32, out_batch: u32,
}

struct Params {
    step: Step,
    // With `paired`, the workgroups after the first `own_groups` make another sequence of the same M, in `other_out`.
    own: Sequence, other: Sequence, own_groups: u32,
    order: u32, run: u32, m: u32, m_batch: u32, v: u32, v_batch: u32,
}

const SIZE = {{ size }}u;
const AREA = SIZE * SIZE;

@group(0) @binding(2) var<storage, {{ read }}> m: array<{{ source }}>;
@group(0) @binding(3) var<storage, {{ read }}> v: array<{{ source }}>;
@group(0) @binding(4) var<storage, read_write> out: array<{{ result }}>;
{% if paired %}
@group(0) @binding(5) var<storage, read_write> other_out: array<{{ result }}>;
{% endif %}

{% if extended %}
{% include "common/extended.wgsl" %}

var<workgroup> left: array<Elem4, AREA>;
var<workgroup> right: array<Elem4, AREA>;

fn widened(x: Elem) -> Elem4 { return packed(extended(x)); }
fn value_of(x: Elem4) -> Elem { return narrowed(unpacked(x)); }

fn times(thread: u32, a: Elem4, b: Elem4) -> Elem4 {
    workgroupBarrier();
    left[thread] = a;
    right[thread] = b;
    workgroupBarrier();
    var sum = extended_zero();
    for (var k = 0u; k < p.order; k++) {
        sum = accumulated(sum, unpacked(left[thread / SIZE * SIZE + k]), unpacked(right[k * SIZE + thread % SIZE]));
    }
    return packed(renormalized(sum));
}
{% else %}
fn widened(x: Elem) -> Elem { return x; }
fn value_of(x: Elem) -> Elem { return x; }

// Two halves, so that one barrier a product is enough.
var<workgroup> left: array<Elem, 2u * AREA>;
var<workgroup> right: array<Elem, 2u * AREA>;
var<private> half: u32;

// This thread's entry of a product, from its entries of the factors.
fn times(thread: u32, a: Elem, b: Elem) -> Elem {
    half = AREA - half;
    left[half + thread] = a;
    right[half + thread] = b;
    workgroupBarrier();
    let row = half + thread / SIZE * SIZE;
    let col = half + thread % SIZE;
    var sum = Acc4();
{% for k in range(0, size, 4) %}
    sum = mac(
        sum,
        Elem4({% for q in range(4) %}left[row + {{ k + q }}u], {% endfor %}),
        Elem4({% for q in range(4) %}right[col + {{ k + q }}u * SIZE], {% endfor %}),
    );
{% endfor %}
    let parts = reduce(sum);
    return add(add(parts[0], parts[1]), add(parts[2], parts[3]));
}
{% endif %}

@compute @workgroup_size(AREA)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let is_other = group >= p.own_groups;
    let own = group - select(0u, p.own_groups, is_other);
    var sequence = p.own;
    if is_other { sequence = p.other; }
    let runs = ceil_div(sequence.count + sequence.phase, p.run);
    let matrix = own / runs;
    let start = max(own % runs * p.run, sequence.phase) - sequence.phase;
    let end = min((own % runs + 1u) * p.run - sequence.phase, sequence.count);
    let row = thread / SIZE;
    let col = thread % SIZE;
    let inside = row < p.order && col < sequence.starts;

    var jump = widened(ZERO);
    if row < p.order && col < p.order { jump = widened(Elem(m[p.m + matrix * p.m_batch + row * p.order + col])); }
    var state = widened(select(ZERO, ONE, inside && row == col));
    if inside && sequence.identity == 0u { state = widened(Elem(v[p.v + matrix * p.v_batch + row * sequence.starts + col])); }

    for (var round = 0u; round < sequence.shift; round++) {
        jump = times(thread, jump, jump);
    }
    var square = jump;
    for (var bits = sequence.first + start; bits != 0u; bits >>= 1u) {
        if (bits & 1u) == 1u { state = times(thread, square, state); }
        square = times(thread, square, square);
    }

    var overflowed = false;
    for (var t = start; t < end; t++) {
        if inside {
            let value = {{ result }}(value_of(state));
            let at = sequence.out + matrix * sequence.out_batch + (t * p.order + row) * sequence.starts + col;
            {% if paired %}if is_other { other_out[at] = value; } else {% endif %}{ out[at] = value; }
{% if result == "f32" %}
            overflowed |= (bitcast<u32>(value) << 1u) >= 0xff000000u;
{% else %}
            overflowed |= non_finite_bits(value) >= NON_FINITE;
{% endif %}
        }
        state = times(thread, jump, state);
    }
    report_overflow(select(0u, NON_FINITE, overflowed));
}
