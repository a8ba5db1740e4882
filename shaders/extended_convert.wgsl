// Moves a box of four dimensions between floats and extended numbers. `source` and `result` are each a float type or
// "extended", and `result` may be "none". With `balanced`, each entry is scaled by the power of two that brings its own
// matrix and that matrix's partner to one size. With `measured`, the log sizes of the entries and of their errors are
// raised. A thread owns one entry.
{% include "common/prelude.wgsl" %}
{% include "common/extended.wgsl" %}
{% include "common/log_size.wgsl" %}
{% from "common/raise.wgsl" import raise %}

struct Params {
    step: Step,
    extent: vec4<u32>,
    // Of the bindings, in their order.
    offsets: vec4<u32>,
    strides0: vec4<u32>, strides1: vec4<u32>, strides2: vec4<u32>, strides3: vec4<u32>,
}

const THREADS = 256u;
{% set result_slot = 3 if balanced else 1 %}
{% set sizes_slot = result_slot + (0 if result == "none" else 1) %}

@group(0) @binding(2) var<storage, {{ read }}> source: array<{{ "Elem4" if source == "extended" else source }}>;
{% if balanced %}
@group(0) @binding(3) var<storage, {{ read }}> own: array<u32>;
@group(0) @binding(4) var<storage, {{ read }}> partner: array<u32>;
{% endif %}
{% if result != "none" %}
@group(0) @binding({{ result_slot + 2 }}) var<storage, read_write> result: array<{{ "Elem4" if result == "extended" else result }}>;
{% endif %}
{% if measured %}
@group(0) @binding({{ sizes_slot + 2 }}) var<storage, read_write> sizes: array<atomic<u32>>;
{% endif %}

{% macro address(slot) %}(p.offsets[{{ slot }}] + dot(at, p.strides{{ slot }})){% endmacro %}

@compute @workgroup_size(THREADS)
fn main(grid: Grid, @builtin(local_invocation_index) thread: u32) {
    let group = group_of(grid.id, grid.size);
    if idle(group, thread) { return; }
    let index = group * THREADS + thread;
    let line = index / p.extent.w;
    let plane = line / p.extent.z;
    let at = vec4(plane / p.extent.y, plane % p.extent.y, line % p.extent.z, index % p.extent.w);
    if at.x >= p.extent.x { return; }

{% if source == "extended" %}
    var x = unpacked(source[{{ address(0) }} / 4u]);
{% else %}
    var x = extended(Elem(source[{{ address(0) }}]));
{% endif %}
{% if balanced %}
    let own_size = max(own[{{ address(1) }}], own[{{ address(1) }} + 1u]);
    let partner_size = max(partner[{{ address(2) }}], partner[{{ address(2) }} + 1u]);
    // Division rounds towards zero, so the two sides get opposite exponents.
    x.exponent += (i32(partner_size >> 4u) - i32(own_size >> 4u)) / 2;
    if own_size == 0u || partner_size == 0u { x = extended_zero(); }
{% endif %}

{% if result == "extended" %}
    result[{{ address(result_slot) }} / 4u] = packed(x);
{% elif result != "none" %}
    let value = {{ result }}(narrowed(x));
    result[{{ address(result_slot) }}] = value;
    report_overflow({% if result == "f32" %}select(0u, NON_FINITE, (bitcast<u32>(value) << 1u) >= 0xff000000u){% else %}non_finite_bits(value){% endif %});
{% endif %}
{% if measured %}
    let size = log_size(log_magnitude(x.high), x.exponent);
    let error = select(log_size(log_magnitude(x.error * (4.0 * ROUNDOFF)), x.exponent), INFINITE_LOG_SIZE, size == INFINITE_LOG_SIZE);
{{ raise("sizes", address(sizes_slot), "size") }}
{{ raise("sizes", address(sizes_slot) ~ " + 1u", "error") }}
{% endif %}
}
