// What the exact rings share. Nothing in them overflows.
const NON_FINITE = 1u;
const LOG_MAGNITUDE_OF_ONE = 4096u << 16u;

fn non_finite_bits(x: Elem) -> u32 { return 0u; }
fn undefined() -> Elem { return ZERO; }
fn neg(a: Elem) -> Elem { return sub(ZERO, a); }
fn mul(a: Elem, b: Elem) -> Elem { return mul_add(a, b, ZERO); }
{% if arithmetic != "binary_field" %}

// The low and the high word of a product.
fn mul_wide(a: u32, b: u32) -> vec2<u32> {
{% if int64 %}
    let product = u64(a) * u64(b);
    return vec2(u32(product), u32(product >> 32u));
{% else %}
    // Neither sum overflows: (2^16 - 1)^2 + 2^16 - 1 < 2^32.
    let lower = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let upper = (a & 0xffffu) * (b >> 16u) + (lower & 0xffffu);
    return vec2(a * b, (a >> 16u) * (b >> 16u) + (lower >> 16u) + (upper >> 16u));
{% endif %}
}
{% endif %}
