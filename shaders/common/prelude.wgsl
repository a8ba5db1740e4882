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
    // The modulus (0 for 2^32) and its constants; see ring/modular.wgsl.
    modulus: u32,
    barrett: u32,
    reciprocal: u32,
    prime: u32,
    inverting_exponent: u32,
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

{% include "ring/" ~ ring ~ ".wgsl" %}

// Name this type only through this alias: naga writes HLSL that does not compile if two aliases spell it out.
alias Elem4 = vec4<Elem>;
const ZERO = Elem(0);
const ONE = Elem(1);

fn add4(a: Elem4, b: Elem4) -> Elem4 {
    return Elem4(add(a.x, b.x), add(a.y, b.y), add(a.z, b.z), add(a.w, b.w));
}

fn neg4(a: Elem4) -> Elem4 {
    return Elem4(neg(a.x), neg(a.y), neg(a.z), neg(a.w));
}

fn non_finite_bits4(a: Elem4) -> u32 {
    return max(max(non_finite_bits(a.x), non_finite_bits(a.y)), max(non_finite_bits(a.z), non_finite_bits(a.w)));
}

// Takes the largest `non_finite_bits` of the results that a thread stored.
fn report_overflow(worst: u32) {
    let word = {{ watch_word | default("p.step.watch") }};
    if worst >= NON_FINITE && word != 0u {
        atomicStore(&status[word], 1u);
    }
}
