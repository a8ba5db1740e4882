// Python's % and //. The remainder is exact, by long division of the significands. It needs math/division.wgsl.
fn whole_significand(x: Elem) -> Bits {
    let leading = Bits(1) << FRACTION_BITS;
    return (magnitude(x) & (leading - Bits(1))) | select(Bits(0), leading, exponent_field(x) > 0);
}

// What is left of x after a whole number of y.
struct Leftover {
    // With the sign of x, and with that of y.
    truncated: Elem, floored: Elem,
    // Whether the second takes one y fewer.
    is_below: bool,
}

// Both come from the integers, since either may be normal where an adapter flushes the other to zero.
fn leftover(x: Elem, y: Elem) -> Leftover {
    const SPARE_BITS = i32(WIDTH - FRACTION_BITS) - 1;
    let field = max(exponent_field(y), 1);
    let divisor = max(whole_significand(y), Bits(1));
    var rest = whole_significand(x) % divisor;
    for (var gap = max(exponent_field(x), 1) - field; gap > 0; gap -= SPARE_BITS) {
        rest = (rest << u32(min(gap, SPARE_BITS))) % divisor;
    }
    let is_small = magnitude(x) < magnitude(y);
    let is_below = is_negative(x) != is_negative(y) && select(rest, magnitude(x), is_small) != Bits(0);
    let exponent = field - EXPONENT_BIAS - i32(FRACTION_BITS);
    let size = select(scale(Elem(rest), exponent), absolute(x), is_small);
    let complement = select(scale(Elem(divisor - rest), exponent), absolute(x + y), is_small);
    let is_undefined = !is_finite(x) || is_nan(y) || is_zero(y);
    return Leftover(
        select(negated_if(size, is_negative(x)), undefined(), is_undefined),
        select(negated_if(select(size, complement, is_below), is_negative(y)), undefined(), is_undefined),
        is_below,
    );
}

fn floored_remainder(x: Elem, y: Elem) -> Elem {
    return leftover(x, y).floored;
}

fn floored_quotient(x: Elem, y: Elem) -> Elem {
    let rest = leftover(x, y);
    // This is a whole number but for its roundings.
    let near = rounded(rounded(div(rounded(select(difference(x, rest.truncated), x, is_zero(y))), y)) - select(ZERO, ONE, rest.is_below));
    let whole = rounded_down(near);
    let value = select(whole, whole + ONE, less(0.5, difference(near, whole)) == 1u);
    return select(value, negated_if(absolute(near), is_negative(x) != is_negative(y)), is_zero(near));
}
