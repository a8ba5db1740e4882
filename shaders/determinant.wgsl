// The signed product of an eliminated matrix's pivots. Floats keep the exponent apart, so nothing
// overflows, and the result is two floats: the mantissa and the exponent. A thread owns a matrix.
{% include "common/prelude.wgsl" %}
{% include "common/pivot_state.wgsl" %}

struct Params {
    step: Step,
    state: PivotLayout,
    batch: u32, pivots: u32, out: u32,
}

const THREADS = 64u;

@group(0) @binding(2) var<storage, {{ read }}> pivots: array<Elem>;
@group(0) @binding(3) var<storage, {{ read }}> pivot_state: array<u32>;
@group(0) @binding(4) var<storage, read_write> out: array<Elem>;

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let matrix = group * THREADS + thread;
    if matrix >= p.batch { return; }
    let state = state_of(matrix);
    let n = p.state.cols;
    let regular = pivot_state[state + p.state.ranks + n] == n;
    var product = select(ONE, neg(ONE), pivot_state[state + PARITY] == 1u);
    var exponent = 0;
    for (var first = 0u; first < n && regular; first += 4u) {
{% for ahead in range(4) %}
        if first + {{ ahead }}u < n {
            let column = first + {{ ahead }}u;
            let pivot = pivots[p.pivots + matrix * n + column];
{% if ring == "exact" %}
            product = mul(product, pivot);
{% else %}
            let pivot_shift = normalizing(log_magnitude(pivot));
            product *= scale(pivot, pivot_shift);
            let product_shift = normalizing(log_magnitude(product));
            product = scale(product, product_shift);
            exponent -= pivot_shift + product_shift;
            exponent -= normalizing(pivot_state[state + p.state.line_magnitudes + column]) + normalizing(pivot_state[state + p.state.cross_magnitudes + column]);
{% endif %}
        }
{% endfor %}
    }

{% if ring == "exact" %}
    out[p.out + matrix] = select(ZERO, product, regular);
{% else %}
    out[p.out + 2u * matrix] = select(ZERO, product, regular);
    out[p.out + 2u * matrix + 1u] = Elem(exponent);
{% endif %}
}
