// The entries of an elimination: those of the ring, or with `complex` pairs of its floats.
{% if ring == "exact" %}
alias Scalar = Elem;

fn times(a: Scalar, b: Scalar) -> Scalar { return mul(a, b); }
fn reciprocal_of(z: Scalar) -> Scalar { return recip(z); }
fn of_real(x: Elem) -> Scalar { return x; }
fn larger_part(z: Scalar) -> Elem { return z; }
{% else %}
{% include "common/scalar.wgsl" %}

// Its magnitude is that of z, or for a complex z at most √2 times less. It is NaN if a part is.
{% if complex is defined %}
fn larger_part(z: Scalar) -> Elem { return select(z.x, z.y, score(z.y) > score(z.x)); }
fn rescaled_by(z: Scalar, e: i32) -> Scalar { return Scalar(scale(z.x, e), scale(z.y, e)); }
{% else %}
fn larger_part(z: Scalar) -> Elem { return z; }
fn rescaled_by(z: Scalar, e: i32) -> Scalar { return scale(z, e); }
{% endif %}
{% endif %}

{% if complex is defined %}
// A matrix stays in registers, where an array may not. Name this type only through this alias, as for `Elem4`.
alias Scalar4 = mat4x2<Elem>;
alias Sums4 = Scalar4;
// The rounding errors of a complex matrix are those of a real one of so many times its order.
const PARTS = 2u;

fn pivot_score(z: Scalar) -> u32 { return score(rough_size(z)); }
fn scalar_sum(a: Scalar, b: Scalar) -> Scalar { return a + b; }
fn negated(z: Scalar) -> Scalar { return -z; }
fn times_plus(a: Scalar, b: Scalar, c: Scalar) -> Scalar { return fma(a.xx, b, fma(a.yy, Scalar(-b.y, b.x), c)); }
fn multiplier(x: Scalar, pivot: Scalar, reciprocal: Scalar) -> Scalar { return times(x, reciprocal); }
fn either4(a: Scalar4, b: Scalar4, second: bool) -> Scalar4 {
    return Scalar4({% for q in range(4) %}select(a[{{ q }}], b[{{ q }}], second), {% endfor %});
}
fn plus_multiple(sums: Sums4, a: Scalar, b: Scalar4) -> Sums4 {
    return Sums4({% for q in range(4) %}times_plus(a, b[{{ q }}], sums[{{ q }}]), {% endfor %});
}
fn plus_sums(a: Scalar4, sums: Sums4) -> Scalar4 { return Scalar4({% for q in range(4) %}a[{{ q }}] + sums[{{ q }}], {% endfor %}); }
{% else %}
alias Scalar4 = Elem4;
alias Sums4 = Acc4;
const PARTS = 1u;

fn pivot_score(z: Scalar) -> u32 { return score(z); }
fn scalar_sum(a: Scalar, b: Scalar) -> Scalar { return add(a, b); }
fn negated(z: Scalar) -> Scalar { return neg(z); }
fn times_plus(a: Scalar, b: Scalar, c: Scalar) -> Scalar { return mul_add(a, b, c); }
fn multiplier(x: Scalar, pivot: Scalar, reciprocal: Scalar) -> Scalar { return quotient(x, pivot, reciprocal); }
fn either4(a: Scalar4, b: Scalar4, second: bool) -> Scalar4 { return select4(a, b, second); }
fn plus_multiple(sums: Sums4, a: Scalar, b: Scalar4) -> Sums4 { return mac(sums, splat4(a), b); }
fn plus_sums(a: Scalar4, sums: Sums4) -> Scalar4 { return add4(a, reduce(sums)); }
{% endif %}

fn undefined_scalar() -> Scalar { return Scalar(undefined()); }
