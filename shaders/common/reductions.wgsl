// What each kind of reduction keeps of the entries that it has seen, as an element and a word. `combined` is
// commutative, and `identity` is the state for no entries. `finished` gives the result, and reports an overflow if
// that is not finite though all entries were.
// Each name ends in `tag`, so that a kernel can have several kinds. `State` is defined with the first.
{% if is_first_kind %}
struct State {
    value: Elem,
    word: u32,
}
{% endif %}

alias Outcome{{ tag }} = {{ "i32" if kind in ["argmax", "argmin"] else "u32" if kind in ["any", "all"] else "Elem" }};

{% if kind == "sum" %}
// The word is the largest `non_finite_bits` of an entry.
fn identity{{ tag }}() -> State { return State(ZERO, 0u); }
fn state_of{{ tag }}(x: Elem, index: u32) -> State { return State(x, non_finite_bits(x)); }
fn combined{{ tag }}(a: State, b: State) -> State { return State(add(a.value, b.value), max(a.word, b.word)); }

fn finished{{ tag }}(state: State) -> Outcome{{ tag }} {
    report_overflow(select(non_finite_bits(state.value), 0u, state.word >= NON_FINITE));
    return state.value;
}
{% elif kind == "prod" and ring == "exact" %}
fn identity{{ tag }}() -> State { return State(ONE, 0u); }
fn state_of{{ tag }}(x: Elem, index: u32) -> State { return State(x, 0u); }
fn combined{{ tag }}(a: State, b: State) -> State { return State(mul(a.value, b.value), 0u); }
fn finished{{ tag }}(state: State) -> Outcome{{ tag }} { return state.value; }
{% elif kind == "prod" %}
// The product is value·2^word, with the value in [1, 2) unless it is zero or not finite. So the order of the factors
// cannot make it overflow or underflow.
fn with_exponent{{ tag }}(x: Elem, exponent: i32) -> State {
    let parts = parts_of(x);
    if is_zero(x) || !is_finite(x) { return State(x, 0u); }
    return State(negated_if(parts.mantissa, is_negative(x)), bitcast<u32>(clamp(exponent + parts.exponent, -(1 << 29u), 1 << 29u)));
}

fn identity{{ tag }}() -> State { return State(ONE, 0u); }
fn state_of{{ tag }}(x: Elem, index: u32) -> State { return with_exponent{{ tag }}(x, 0); }
fn combined{{ tag }}(a: State, b: State) -> State { return with_exponent{{ tag }}(rounded(a.value * b.value), bitcast<i32>(a.word + b.word)); }

fn finished{{ tag }}(state: State) -> Outcome{{ tag }} {
    let product = scale(state.value, bitcast<i32>(state.word));
    report_overflow(select(0u, non_finite_bits(product), is_finite(state.value)));
    return product;
}
{% elif kind == "norm" %}
// The word is the largest exponent field of an entry, and the value is the sum of the squares of the entries over that
// power of two.
fn exponent_of{{ tag }}(field: u32) -> i32 { return clamp(i32(field), 1, TOP_FIELD - 2) - EXPONENT_BIAS; }

fn identity{{ tag }}() -> State { return State(ZERO, 0u); }

fn state_of{{ tag }}(x: Elem, index: u32) -> State {
    let field = u32(exponent_field(x));
    let scaled = rounded(x * power_of_two(-exponent_of{{ tag }}(field)));
    return State(scaled * scaled, field);
}

fn state_of_four{{ tag }}(x: Elem4) -> State {
    let field = non_finite_bits4(x) >> (MANTISSA_BITS + 1u);
    let factor = power_of_two(-exponent_of{{ tag }}(field));
    let scaled = Elem4({% for q in "xyzw" %}rounded(x.{{ q }} * factor), {% endfor %});
    return State(dot(scaled, scaled), field);
}

fn combined{{ tag }}(a: State, b: State) -> State {
    // A factor below the normal range is clamped to it, which still leaves the smaller sum below a rounding.
    let factor = power_of_two(-2 * abs(exponent_of{{ tag }}(a.word) - exponent_of{{ tag }}(b.word)));
    let a_leads = a.word >= b.word;
    return State(fma(select(a.value, b.value, a_leads), factor, select(b.value, a.value, a_leads)), max(a.word, b.word));
}

fn finished{{ tag }}(state: State) -> Outcome{{ tag }} {
    let norm = scale(square_root(state.value), exponent_of{{ tag }}(state.word));
    report_overflow(select(non_finite_bits(norm), 0u, state.word == u32(TOP_FIELD)));
    return norm;
}
{% elif kind in ["any", "all"] %}
fn identity{{ tag }}() -> State { return State(ZERO, {{ 0 if kind == "any" else 1 }}u); }
fn state_of{{ tag }}(x: u32, index: u32) -> State { return State(ZERO, x); }
fn combined{{ tag }}(a: State, b: State) -> State { return State(ZERO, a.word {{ "|" if kind == "any" else "&" }} b.word); }
fn finished{{ tag }}(state: State) -> Outcome{{ tag }} { return state.word; }
{% elif kind in ["max", "min"] and ring == "f32" %}
// The word is a rank, which is highest for the extreme entry. As in NumPy, NaN beats every number. Combining two states
// is then one instruction, which counts where a loop waits for each reduction.
{% set flipped = "" if kind == "max" else "~" %}
fn identity{{ tag }}() -> State { return State(ZERO, 0u); }
fn state_of{{ tag }}(x: Elem, index: u32) -> State { return State(ZERO, select({{ flipped }}ordinal(x), 0xffffffffu, is_nan(x))); }
fn combined{{ tag }}(a: State, b: State) -> State { return State(ZERO, max(a.word, b.word)); }
fn finished{{ tag }}(state: State) -> Outcome{{ tag }} {
    let place = {{ flipped }}state.word;
    return select(bitcast<f32>(select(~place, place ^ SIGN, place >= SIGN)), undefined(), state.word == 0xffffffffu);
}

{% else %}
// The word is the index of the extreme entry. As in NumPy, NaN beats every number, and the first of equals wins.
{% set largest = kind in ["max", "argmax"] %}
fn identity{{ tag }}() -> State { return State(negated_if(infinity(), {{ "true" if largest else "false" }}), 0xffffffffu); }
fn state_of{{ tag }}(x: Elem, index: u32) -> State { return State(x, index); }

// The extreme entry has the highest rank. The two zeros are equal, and so are all NaNs.
fn rank{{ tag }}(x: Elem) -> Bits {
    let place = select(ordinal(x), ordinal(ZERO), is_zero(x));
    return select({{ "" if largest else "~" }}place, ~Bits(0), is_nan(x));
}
fn combined{{ tag }}(a: State, b: State) -> State {
    let second = (rank{{ tag }}(b.value) > rank{{ tag }}(a.value)) | ((rank{{ tag }}(b.value) == rank{{ tag }}(a.value)) & (b.word < a.word));
    return State(select(a.value, b.value, second), select(a.word, b.word, second));
}
fn finished{{ tag }}(state: State) -> Outcome{{ tag }} { return {{ "state.value" if kind in ["max", "min"] else "i32(state.word)" }}; }
{% endif %}
