// What every kernel starts with: the ring, the status words and the place of a workgroup in its grid.
// A kernel declares `Params`, whose first member is `step: Step`, and binds its windows from 2 up.
{% if ring == "f64" or f64 is defined %}
enable wgpu_f64;
{% endif %}
{% if unit is defined %}
enable f16;
enable wgpu_cooperative_matrix;
{% endif %}

struct Step {
    // The grid is folded into three dimensions and may have a few more workgroups than this.
    groups: u32,
    // The status word that reports a non-finite result, or 0.
    watch: u32,
    // The status word that, once set, makes this step do nothing, or 0.
    gate: u32,
    // The constants of an exact ring, which its file describes.
{% if arithmetic == "modular64" %}
    modulus_low: u32, modulus_high: u32, reciprocal: u32, prime: u32, prime_inverse: u32,
{% elif arithmetic == "binary_field" %}
    polynomial: u32, barrett: u32, degree: u32, spare0: u32, spare1: u32,
{% else %}
    modulus: u32, barrett: u32, reciprocal: u32, prime: u32, inverting_exponent: u32,
{% endif %}
}

@group(0) @binding(0) var<storage, read_write> status: array<atomic<u32>>;
{% if immediates %}
var<immediate> p: Params;
{% else %}
@group(0) @binding(1) var<uniform> p: Params;
{% endif %}

// Only `main` may take this: in HLSL from naga, `size` reads as `id` in any other function. The thread's index stays
// out of it, since WGSL holds a whole struct to differ between threads if one member does.
struct Grid {
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) size: vec3<u32>,
}

fn group_of(id: vec3<u32>, size: vec3<u32>) -> u32 {
    return id.x + size.x * (id.y + size.y * id.z);
}

{% if gated %}
var<workgroup> gate_word: u32;

// The gate passes through workgroup memory so that compilers can see that all threads leave together.
fn idle(group: u32, thread: u32) -> bool {
    if thread == 0u {
        gate_word = atomicLoad(&status[p.step.gate]);
    }
    return workgroupUniformLoad(&gate_word) != 0u || group >= p.step.groups;
}
{% else %}
fn idle(group: u32, thread: u32) -> bool {
    return group >= p.step.groups;
}
{% endif %}

// A zero that no compiler can fold away. A step has fewer than 2^31 workgroups.
fn opaque_zero() -> u32 {
    return p.step.groups >> 31u;
}

fn ceil_div(count: u32, size: u32) -> u32 {
    return (count + size - 1u) / size;
}

{% include "ring/" ~ arithmetic ~ ".wgsl" %}

const ZERO = Elem(0);
{% if arithmetic == "modular64" %}
// An entry is a vector itself, so kernels reach four of them only by index and through the functions below.
alias Elem4 = array<Elem, 4>;
const ONE = Elem(1u, 0u);

fn same(a: Elem, b: Elem) -> bool { return all(a == b); }
fn select4(a: Elem4, b: Elem4, second: bool) -> Elem4 { return select_each(a, b, vec4(second)); }
fn select_each(a: Elem4, b: Elem4, second: vec4<bool>) -> Elem4 {
    return Elem4({% for q in range(4) %}select(a[{{ q }}], b[{{ q }}], second[{{ q }}]), {% endfor %});
}
{% else %}
// Name this type only through this alias: naga writes HLSL that does not compile if two aliases spell it out.
alias Elem4 = vec4<Elem>;
const ONE = Elem(1);

fn same(a: Elem, b: Elem) -> bool { return a == b; }
fn select4(a: Elem4, b: Elem4, second: bool) -> Elem4 { return select(a, b, second); }
fn select_each(a: Elem4, b: Elem4, second: vec4<bool>) -> Elem4 { return select(a, b, second); }
{% endif %}

fn splat4(x: Elem) -> Elem4 { return Elem4({{ "x, x, x, x" if arithmetic == "modular64" else "x" }}); }

fn add4(a: Elem4, b: Elem4) -> Elem4 {
    return Elem4(add(a[0], b[0]), add(a[1], b[1]), add(a[2], b[2]), add(a[3], b[3]));
}

fn neg4(a: Elem4) -> Elem4 {
    return Elem4(neg(a[0]), neg(a[1]), neg(a[2]), neg(a[3]));
}

fn non_finite_bits4(a: Elem4) -> u32 {
    return max(max(non_finite_bits(a[0]), non_finite_bits(a[1])), max(non_finite_bits(a[2]), non_finite_bits(a[3])));
}

// Takes the largest `non_finite_bits` of the results that a thread stored.
fn report_overflow(worst: u32) {
    let word = {{ watch_word | default("p.step.watch") }};
    if worst >= NON_FINITE && word != 0u {
        atomicStore(&status[word], 1u);
    }
}
