{# The inverse of small matrices in registers: equilibration, Gauss-Jordan with partial pivoting, and the verdict. A team of
   LANES threads owns a matrix. With `by_rows` a thread owns `held` of its rows. Otherwise it owns columns, which makes loads
   and stores coalesced, and "row" below means a row of the transpose.

   Under Vulkan the workgroups on a core of an H100 share 48 KiB of workgroup memory, so each word that a team takes costs speed.

   The kernel declares the array `a`, and the parameters `order`, `batch`, `a` and those of common/verdict.wgsl. #}
{% from "common/pivot_steps.wgsl" import pivot_steps %}
{% set float = ring != "exact" %}
{# A team's first keys hold each column's largest magnitude, and then the pivot of each step. A spare one follows, two for the probe,
   and two for the sizes of the inverse. #}
{% set per_team = width + 5 %}
{# The probe needs the input again. A few entries stay in registers, and more are read anew in a loop. #}
{% set kept = width <= 16 or by_rows %}
{# What turns a column into its distance from the first. #}
{% macro apart(order) %}{% if not by_rows %} * {{ order }}{% endif %}{% endmacro %}

{# The constants and the workgroup memory. A kernel may have `more_keys` for each team, after the others. #}
{% macro declarations(more_keys=0) %}
{% include "common/elimination_scalar.wgsl" %}
{% include "common/weakness.wgsl" %}
{% include "common/verdict.wgsl" %}

const WIDTH = {{ width }}u;
const LANES = {{ lanes }}u;
const TEAMS = {{ teams }}u;
const KEYS = {{ per_team + more_keys }}u;
const ROW_MASK = 255u;
// The distance between the vectors of two teams: an odd number of vec4s, which spreads them over the banks.
const SPAN = WIDTH | 4u;

var<workgroup> pivot_keys: array<atomic<u32>, TEAMS * KEYS>;
var<workgroup> pivot_row: array<Scalar4, TEAMS * SPAN / 4u>;
var<workgroup> pivot_reciprocals: array<Scalar, TEAMS * SPAN / 4u>;
// For each register at the end: where its row of the result starts. For floats, the bits above those of a mantissa are the
// exponent of that row's factor.
var<workgroup> targets: array<u32, TEAMS * SPAN>;
const TARGET_MASK = 0xfffffu;
{% if float %}
var<workgroup> line_factors: array<Elem, TEAMS * SPAN>;
var<workgroup> vector: array<Scalar, TEAMS * SPAN>;
var<workgroup> second_vector: array<Scalar, TEAMS * SPAN>;

fn factor_for(max_score: u32) -> Elem {
    return power_of_two(EXPONENT_BIAS - i32(max_score >> MANTISSA_BITS));
}
{% endif %}

fn entry(source: u32, c: u32) -> Scalar {
    return select(Scalar(), a[source + min(c, p.order - 1u){{ apart("p.order") }}], c < p.order);
}
{% endmacro %}

{# Each phase is a macro, since only named variables stay in registers. Its arguments are the WGSL for what it reads of
   its team. What a phase declares for each row r, such as xr_c for the entry in column c, stays for the later ones. #}

{# Declares the registers of each row, and reads the matrix into them. #}
{% macro load(matrix, lane, steps) %}
{% for r in range(held) %}
    // Rows past the order repeat the last one, and never lead. Only the last columns of a size class
    // can lie outside the matrix.
    let row{{ r }} = {{ lane }} + {{ r }}u * LANES;
    let real{{ r }} = row{{ r }} < {{ steps }};
    let source{{ r }} = p.a + {{ matrix }} * {{ steps }} * {{ steps }} + min(row{{ r }}, {{ steps }} - 1u){% if by_rows %} * {{ steps }}{% endif %};
    var open{{ r }} = select(0u, ~ROW_MASK, real{{ r }});
    var step{{ r }} = row{{ r }};
    var pivot{{ r }} = of_real(select(ONE, ZERO, real{{ r }}));
{% for c in range(width) %}
    var x{{ r }}_{{ c }} = {% if c < min_order %}a[source{{ r }} + {{ c }}u{{ apart(steps) }}]{% else %}entry(source{{ r }}, {{ c }}u){% endif %};
{% endfor %}
{% endfor %}
{% endmacro %}

{# Shares the power of two for each column. `maxima` is the first of the keys for that, which it leaves zero. #}
{% macro find_column_factors(mine, maxima) %}
{% for c in range(width) %}
    {
        var max_abs = 0u;
{% for r in range(held) %}
        max_abs = max(max_abs, top_score(x{{ r }}_{{ c }}));
{% endfor %}
        atomicMax(&pivot_keys[{{ maxima }} + {{ c }}u], max_abs);
    }
{% endfor %}
    workgroupBarrier();
{% for r in range(held) %}
    if row{{ r }} < WIDTH {
        line_factors[{{ mine }} + row{{ r }}] = factor_for(atomicLoad(&pivot_keys[{{ maxima }} + row{{ r }}]));
        atomicStore(&pivot_keys[{{ maxima }} + row{{ r }}], 0u);
    }
{% endfor %}
    workgroupBarrier();
{% endmacro %}

{# Scales the columns and then the rows by powers of two. #}
{% macro equilibrate(matrix, steps, mine, maxima) %}
{{ find_column_factors(mine, maxima) }}
{% for r in range(held) %}
    var max_abs{{ r }} = ZERO;
{% for c in range(width) %}
    x{{ r }}_{{ c }} *= line_factors[{{ mine }} + {{ c }}u];
    max_abs{{ r }} = max(max_abs{{ r }}, abs(larger_part(x{{ r }}_{{ c }})));
{% endfor %}
    // A row this faint may have lost entries to underflow just now. The host then falls back on
    // careful elimination, which scales in exponents.
    for (var c = 0u; c < {{ steps }} && exponent_field(max_abs{{ r }}) < 54; c++) {
        if larger_part(entry(source{{ r }}, c)) != ZERO {
            atomicStore(&status[p.verdict + 2u], 1u);
            doubt({{ matrix }});
        }
    }
    let cross_factor{{ r }} = factor_for(score(max_abs{{ r }}));
{% for c in range(width) %}
    x{{ r }}_{{ c }} *= cross_factor{{ r }};
{% if kept %}
    let input{{ r }}_{{ c }} = x{{ r }}_{{ c }};
{% endif %}
{% endfor %}
{% endfor %}
{% endmacro %}

{# The same with the rows first, for a matrix that is `kept`. #}
{% macro equilibrate_rows_first(matrix, steps, mine, maxima) %}
{% for r in range(held) %}
    var max_abs{{ r }} = ZERO;
{% for c in range(width) %}
    max_abs{{ r }} = max(max_abs{{ r }}, abs(larger_part(x{{ r }}_{{ c }})));
{% endfor %}
    let cross_factor{{ r }} = factor_for(score(max_abs{{ r }}));
{% for c in range(width) %}
    x{{ r }}_{{ c }} *= cross_factor{{ r }};
{% endfor %}
{% endfor %}
{{ find_column_factors(mine, maxima) }}
{% for r in range(held) %}
    if real{{ r }} && exponent_field(line_factors[{{ mine }} + row{{ r }}]) > 2 * EXPONENT_BIAS - 54 { doubt({{ matrix }}); }
{% for c in range(width) %}
    x{{ r }}_{{ c }} *= line_factors[{{ mine }} + {{ c }}u];
    let input{{ r }}_{{ c }} = x{{ r }}_{{ c }};
{% endfor %}
{% endfor %}
{% endmacro %}

{% macro note_pivot(r, step) %}
                        step{{ r }} = {{ step }};
                        pivot{{ r }} = x{{ r }}_0;
{% endmacro %}
{% macro nothing(step, found, pivot, negated_reciprocal) %}{% endmacro %}

{# Refuses a matrix that is `missing` a pivot, finds the `weakest` pivot, and works out where each row goes. #}
{% macro place_rows(matrix, lane, steps, spare, mine, key) %}
    var weak = 0u;
{% for r in range(held) %}
    weak = max(weak, weakness(larger_part(pivot{{ r }}), row{{ r }}));
{% endfor %}
    atomicMax(&pivot_keys[{{ key }}], weak);
    workgroupBarrier();
    let weakest = atomicLoad(&pivot_keys[{{ key }}]);
    let missing = weakest >= NO_PIVOT;
    if missing && {{ lane }} == 0u { refuse({{ matrix }}); }
{% for r in range(held) %}
    // Row r of the transposed inverse is row `line`, and its right-hand side meets register `slot`.
    let line{{ r }} = select(step{{ r }}, row{{ r }}, missing);
    let slot{{ r }} = {{ mine }} + select(row{{ r }} - {{ steps }}, {{ spare }} + line{{ r }}, real{{ r }});
    let reciprocal{{ r }} = select(reciprocal_of(pivot{{ r }}), undefined_scalar(), missing);
    if row{{ r }} < WIDTH { targets[slot{{ r }}] = row{{ r }} * {{ steps }}{% if float %} + head(cross_factor{{ r }}){% endif %}; }
{% endfor %}
{% endmacro %}

{# Divides by the pivots, and applies the inverse Y to a probe w. It shares z = Y·w, scaled by `z_max`. #}
{% macro apply_to_probe(weakest, mine, key) %}
{% for r in range(held) %}
    let w{{ r }} = select(ZERO, probe_entry({{ weakest }}, row{{ r }}), real{{ r }});
    if row{{ r }} < WIDTH { vector[slot{{ r }}] = of_real(w{{ r }}); }
{% endfor %}
    workgroupBarrier();
    var z_magnitude = 0u;
{% for r in range(held) %}
    var z{{ r }} = Scalar();
{% for c in range(width) %}
    x{{ r }}_{{ c }} = times(x{{ r }}_{{ c }}, reciprocal{{ r }});
    z{{ r }} = fma(x{{ r }}_{{ c }}, Scalar(real_part(vector[{{ mine }} + {{ c }}u])), z{{ r }});
{% endfor %}
    z{{ r }} = select(Scalar(), z{{ r }}, real{{ r }});
    z_magnitude = max(z_magnitude, log_magnitude(larger_part(z{{ r }})));
{% endfor %}
    atomicMax(&pivot_keys[{{ key }}], z_magnitude);
    workgroupBarrier();
    let z_max = atomicLoad(&pivot_keys[{{ key }}]);
    let z_factor = power_of_two(normalizing(z_max));
{% for r in range(held) %}
    if row{{ r }} < WIDTH { second_vector[{{ mine }} + line{{ r }}] = z{{ r }} * z_factor; }
{% endfor %}
    workgroupBarrier();
{% endmacro %}

{# Shares the residual w − A·z, and the variance of its rounding errors. #}
{% macro probe_residual(steps, mine, z_factor) %}
{% for r in range(held) %}
    // Four partial sums keep the residual's own rounding small.
    var sums{{ r }} = Scalar4();
    var squares{{ r }} = ZERO;
    {% if kept %}{ let c = 0u;{% else %}for (var c = 0u; c < {{ steps }}; c += 8u) {{ "{" }}{% endif +%}
{% for q in range(width if kept else 8) %}
        let scaled{{ q }} = {% if kept %}input{{ r }}_{{ q }}{% else %}entry(source{{ r }}, c + {{ q }}u) * line_factors[{{ mine }} + c + {{ q }}u] * cross_factor{{ r }}{% endif %};
        let term{{ q }} = times(scaled{{ q }}, second_vector[{{ mine }} + c + {{ q }}u]);
        sums{{ r }}[{{ q % 4 }}] += term{{ q }};
        squares{{ r }} += squared_size(term{{ q }});
{% endfor %}
    }
{% endfor %}
    workgroupBarrier();
{% for r in range(held) %}
    if row{{ r }} < WIDTH {
        let residual = of_real(w{{ r }} * {{ z_factor }}) - ((sums{{ r }}[0] + sums{{ r }}[1]) + (sums{{ r }}[2] + sums{{ r }}[3]));
        vector[slot{{ r }}] = select(Scalar(), residual, real{{ r }});
        second_vector[slot{{ r }}] = of_real(select(ZERO, squares{{ r }}, real{{ r }}));
    }
{% endfor %}
    workgroupBarrier();
{% endmacro %}

{# One step of refinement gives the verdict. It declares whether the matrix is `doubted`, and two norms. #}
{% macro judge_probe(matrix, steps, mine, z_max, weight) %}
    // The worst of this thread's rows, as scores: these keep a NaN, which a float's maximum may drop.
    var row_scores = vec3(0u);
    var scaled_norm = 0u;
{% for r in range(held) %}
    var correction{{ r }} = Scalar();
    var variance{{ r }} = ZERO;
    var norm{{ r }} = ZERO;
{% for c in range(width) %}
    correction{{ r }} = times_plus(x{{ r }}_{{ c }}, vector[{{ mine }} + {{ c }}u], correction{{ r }});
    let square{{ r }}_{{ c }} = squared_size(x{{ r }}_{{ c }});
    variance{{ r }} = fma(square{{ r }}_{{ c }}, real_part(second_vector[{{ mine }} + {{ c }}u]), variance{{ r }});
    norm{{ r }} += square{{ r }}_{{ c }};
{% endfor %}
    let line_factor{{ r }} = line_factors[{{ mine }} + line{{ r }}];
    row_scores = max(row_scores, select(vec3(0u), vec3(top_score(correction{{ r }}), score(variance{{ r }}), score(norm{{ r }})), real{{ r }}));
    scaled_norm = max(scaled_norm, select(0u, rough_log(norm{{ r }}) / 2u + rough_log(line_factor{{ r }}), real{{ r }}));
{% endfor %}
    let norm = with_head(ZERO, row_scores.z);
    let misjudged = judge({{ matrix }}, PARTS * {{ steps }}, {{ z_max }}, with_head(ZERO, row_scores.x), with_head(ZERO, row_scores.y));
    // Growth is not measured here; this much is ample for any that the probe does not see.
    let doubted = misjudged | may_be_singular(norm, PARTS * {{ steps }}, 8.0, {{ weight }});
{% endmacro %}

{# Undoes the scaling, and writes the inverse if it is `stored`. It declares the `worst` entry, and raises `column_factor`. #}
{% macro unscale(matrix, wanted, steps, spare, mine, stored) %}
    var worst = 0u;
{% for r in range(held) %}
    if real{{ r }} && {{ wanted }} == {{ matrix }} {
        let first = p.out + {{ matrix }} * {{ steps }} * {{ steps }} + line{{ r }};
{% for c in range(width) %}
        {% if c < width - min_order %}if {{ c }}u >= {{ spare }} {% endif %}{
{% if float %}
            let factor = with_head(ZERO, targets[{{ mine }} + {{ c }}u] & ~TARGET_MASK);
            let value = x{{ r }}_{{ c }} * factor * line_factor{{ r }};
{% if r == 0 %}
            column_factor = max(column_factor, factor);
{% endif %}
{% else %}
            let value = mul(x{{ r }}_{{ c }}, reciprocal{{ r }});
{% endif %}
{% if stored %}
            out[first + (targets[{{ mine }} + {{ c }}u] & TARGET_MASK)] = value;
{% endif %}
            worst = max(worst, non_finite_bits(larger_part(value)));
        }
{% endfor %}
    }
{% endfor %}
{% endmacro %}

{# Adds the doubt that needs the size of the whole inverse. `sizes` is the first of two keys for that. #}
{% macro doubt_if_swamped(matrix, wanted, sizes, doubted, norm, scaled_norm, column_factor, worst) %}
    atomicMax(&pivot_keys[{{ sizes }}], rough_log({{ norm }}) / 2u);
    atomicMax(&pivot_keys[{{ sizes }} + 1u], rough_log(with_head(ZERO, {{ worst }} >> 1u)));
    workgroupBarrier();
    let swamped = may_be_swamped(InverseSizes(atomicLoad(&pivot_keys[{{ sizes }}]), {{ scaled_norm }}, rough_log({{ column_factor }}), atomicLoad(&pivot_keys[{{ sizes }} + 1u])));
    if ({{ doubted }} | swamped) & real0 & ({{ wanted }} == {{ matrix }}) { doubt({{ matrix }}); }
{% endmacro %}

{# The phases up to the verdict, in the kernel's `main`. `scaling` is one of the two macros that equilibrate, and `weight` is as for
   `may_be_singular`. For floats, xr_c is then the equilibrated inverse, in the row `liner` and the column that `slotr` stands for. #}
{% macro invert(scaling, weight="1.0") %}
    let team = {% if teams > 1 %}thread / LANES{% else %}0u{% endif %};
    let lane = thread - team * LANES;
    let wanted = group * TEAMS + team;
    let matrix = min(wanted, p.batch - 1u);
    let steps = p.order;
    let first_key = team * KEYS;
    let first_slot = team * SPAN / 4u;
    // Where the team's part of each workgroup vector starts.
    let mine = team * SPAN;
    let spare = WIDTH - steps;
    for (var key_index = lane; key_index < KEYS; key_index += LANES) { atomicStore(&pivot_keys[first_key + key_index], 0u); }

{{ load("matrix", "lane", "steps") }}
    workgroupBarrier();
{% if float %}
{{ scaling("matrix", "steps", "mine", "first_key") }}
{% endif %}
{{ pivot_steps(ring, width, held, "lane", "steps", "first_key", "first_slot", with_identity=true,
    on_lead=note_pivot, on_step=nothing) }}
{{ place_rows("matrix", "lane", "steps", "spare", "mine", key="first_key + WIDTH + 2u") }}
{% if float %}
{{ apply_to_probe("weakest", "mine", key="first_key + WIDTH + 1u") }}
{{ probe_residual("steps", "mine", "z_factor") }}
{{ judge_probe("matrix", "steps", "mine", "z_max", weight) }}
{% endif %}
{% endmacro %}
