{# The inverse and the determinant of small matrices, by Gauss-Jordan with partial pivoting. In turn a thread owns a line,
   a matrix, or an entry. Floats are equilibrated first, and are in trouble unless a bound on their error is small.

   The matrix goes to and fro between two copies, and each eliminated column takes a column of the inverse. After those
   copies the scratch `numbers` hold the vectors that are named below, the reciprocal of the pivot, and the growth. The
   scratch `words` hold the original row at each position, the row of the pivot, and the parity of the exchanges. #}
{% from "resident/access.wgsl" import each, read, write %}
{% set float = ring != "exact" %}
{% set n = step.order %}
{% set matrices = step.count * members %}
{% set names %}
            const N = {{ n }}u;
            let copies = {{ step.numbers.at }};
            let row_factors = copies + 2u * N * N;
            let col_factors = row_factors + N;
            let pivots = col_factors + N;
            let row_sums = pivots + N;
            let col_sums = row_sums + N;
            let row_maxima = col_sums + N;
            let reciprocal = row_maxima + N;
            let growth = reciprocal + 1u;
            let origins = {{ step.words.at }};
            let lead = origins + N;
            let parity = lead + 1u;
{% endset %}
{% macro entry(a, row, col) %}{{ read(a, " + " ~ row ~ " * " ~ a.strides[0] ~ "u + " ~ col ~ " * " ~ a.strides[1] ~ "u") }}{% endmacro %}
{% if float %}
{% call each(step, threads, matrices * n, n) %}
{{ names }}
            var top = 0u;
            for (var col = 0u; col < N; col++) { top = max(top, score({{ entry(step.a, "part", "col") }})); }
            // Within these ranges no scaling overflows, and nothing that counts underflows.
            let exponent = EXPONENT_BIAS - i32(top >> MANTISSA_BITS);
            report_trouble(abs(exponent) > EXPONENT_BIAS / 2);
            numbers[row_factors + part] = power_of_two(exponent);
{% endcall %}
    workgroupBarrier();
{% endif %}
{% call each(step, threads, matrices * n, n) %}
{{ names }}
{% if float %}
            var top = 0u;
            for (var row = 0u; row < N; row++) { top = max(top, score({{ entry(step.a, "row", "part") }} * numbers[row_factors + row])); }
            let exponent = EXPONENT_BIAS - i32(top >> MANTISSA_BITS);
            report_trouble(exponent > EXPONENT_BIAS / 3);
            let factor = power_of_two(exponent);
            numbers[col_factors + part] = factor;
{% endif %}
            for (var row = 0u; row < N; row++) {
                numbers[copies + row * N + part] = {{ entry(step.a, "row", "part") }}{% if float %} * numbers[row_factors + row] * factor{% endif %};
            }
            words[origins + part] = part;
            if part == 0u {
                words[parity] = 0u;
                numbers[growth] = ONE;
            }
{% endcall %}
    workgroupBarrier();

    for (var remaining = {{ n }}u; remaining > 0u; remaining--) {
        // FXC refuses the barriers if a thread's own loop reads this loop's counter, or a plain copy of it.
        let column = {{ n }}u - remaining;
{% call each(step, threads, matrices) %}
{{ names }}
            let old = copies + column % 2u * N * N;
            var best = column;
            var pivot = numbers[old + column * N + column];
            for (var row = column + 1u; row < N; row++) {
                let candidate = numbers[old + row * N + column];
                if score(candidate) > score(pivot) {
                    best = row;
                    pivot = candidate;
                }
            }
{% if float %}
            var top = numbers[growth];
            for (var col = column; col < N; col++) { top = max(top, abs(numbers[old + best * N + col])); }
            numbers[growth] = top;
{% elif prime_power %}
            report_trouble(log_magnitude(pivot) == 0u);
{% endif %}
            numbers[pivots + column] = pivot;
            numbers[reciprocal] = recip(pivot);
            let origin = words[origins + best];
            words[origins + best] = words[origins + column];
            words[origins + column] = origin;
            words[lead] = best;
            words[parity] ^= u32(best != column);
{% endcall %}
        workgroupBarrier();
{% call each(step, threads, matrices * n * n, n * n) %}
{{ names }}
            let old = copies + column % 2u * N * N;
            let row = part / N;
            let col = part % N;
            let best = words[lead];
            let source = old + select(row, column, row == best) * N;
            let leading = mul(select(numbers[old + best * N + col], ONE, col == column), numbers[reciprocal]);
            let reduced = mul_add(neg(numbers[source + column]), leading, select(numbers[source + col], ZERO, col == column));
            numbers[copies + (column + 1u) % 2u * N * N + part] = select(reduced, leading, row == column);
{% endcall %}
        workgroupBarrier();
    }

{% call each(step, threads, matrices * n, n) %}
{{ names }}
            let last = copies + N % 2u * N * N;
            var sums = vec2(ZERO);
            var top = 0u;
            for (var k = 0u; k < N; k++) {
                let origin = words[origins + k];
                var value = numbers[last + part * N + k];
{% if float %}
                sums += abs(vec2(value, numbers[last + k * N + part]));
                value = value * numbers[col_factors + part] * numbers[row_factors + origin];
                top = max(top, score(value));
{% endif %}
                {{ write(step.inverse, "value", " + part * N + origin") }}
            }
{% if float %}
            numbers[row_sums + part] = sums.x;
            numbers[col_sums + part] = sums.y * numbers[row_factors + words[origins + part]];
            numbers[row_maxima + part] = with_head(ZERO, top);
{% endif %}
{% endcall %}
    workgroupBarrier();
{% call each(step, threads, matrices) %}
{{ names }}
            var mantissa = select(ONE, neg(ONE), words[parity] == 1u);
{% if float %}
            var exponent = 0;
            // As scores, which keep a NaN: the largest sum of a row of the equilibrated inverse, the same for rows and for
            // columns with their factors, and the largest entry of the inverse.
            var tops = vec4(0u);
{% endif %}
            for (var k = 0u; k < N; k++) {
                mantissa = mul(mantissa, numbers[pivots + k]);
{% if float %}
                let shift = EXPONENT_BIAS - exponent_field(mantissa);
                mantissa *= power_of_two(shift);
                exponent += 2 * EXPONENT_BIAS - shift - exponent_field(numbers[row_factors + k]) - exponent_field(numbers[col_factors + k]);
                let row_sum = numbers[row_sums + k];
                tops = max(tops, vec4(score(row_sum), score(row_sum * numbers[col_factors + k]), score(numbers[col_sums + k]), score(numbers[row_maxima + k])));
{% endif %}
            }
            {{ write(step.determinant, "mantissa") }}
{% if float %}
            {{ write(step.determinant, "Elem(exponent)", " + 1u") }}
            // Elimination errs by about `noise` in each entry of the equilibrated matrix. That moves an entry of the inverse
            // by at most this times the sums of its row and of its column, and a singular matrix has a sum near 1 / noise.
            let noise = ROUNDOFF * numbers[growth];
            let is_regular = score(noise * {{ n }}.0 * with_head(ZERO, tops.x)) < score(Elem(0.004 * sqrt({{ n }}.0)));
            let is_accurate = score(noise * with_head(ZERO, tops.y) * with_head(ZERO, tops.z)) < score(0.01 * with_head(ZERO, tops.w));
            report_trouble(!is_regular || !is_accurate || tops.w >= INFINITE || score(numbers[growth]) > score(Elem(4u * N)));
{% endif %}
{% endcall %}
