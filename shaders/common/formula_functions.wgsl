// All that a fused formula may call.
{% if ring != "exact" %}
{% include "math/functions.wgsl" %}
{% else %}
{% include "math/residues.wgsl" %}
{% endif %}
{% if integers %}
{% include "math/integers.wgsl" %}
{% endif %}

fn constant(words: vec2<u32>) -> Elem { return from_words(words.x, words.y); }

// `a`, in the shape that both broadcast to.
fn first(a: Elem, b: Elem) -> Elem { return a; }

fn if_set(word: u32, a: Elem, b: Elem) -> Elem { return select(b, a, word != 0u); }
fn if_less(left: u32, right: u32, a: Elem, b: Elem) -> Elem { return select(b, a, left < right); }

{% if ring != "exact" %}
// `x`, or `substitute` if `max_abs` is the log magnitude of something that is not finite.
fn unless_spoiled(x: Elem, max_abs: u32, substitute: Elem) -> Elem { return select(x, substitute, max_abs >= INFINITE_LOG_MAGNITUDE); }
{% endif %}
