//! Bounds the integers in each part of a formula, from the largest in each input.

use std::collections::HashMap;

use kronwave::{Element, FormulaPart};

use crate::compute::inputs::Operand;

/// What is known of a part whose entries are all integers.
#[derive(Clone, Copy)]
struct Integers {
    /// No entry, and no partial sum on the way to one, has a larger magnitude.
    bound: f64,
    /// No number that was computed for this part or an earlier one that it needs has a larger magnitude.
    peak: f64,
    /// Whether a large number may have given way to a smaller one, as in a difference.
    may_shrink: bool,
}

/// The largest parts of a formula that are made of integers alone, and in which those may reach `limit` unseen.
pub(super) fn suspects<'p, 'f, E: Element>(
    parts: &'p [FormulaPart<'f>],
    inputs: &HashMap<&str, &Operand<E>>,
    limit: f64,
) -> Vec<&'p FormulaPart<'f>> {
    let inputs: HashMap<&str, Option<Integers>> =
        inputs.iter().map(|(&name, input)| (name, of_input(input, limit))).collect();
    let (mut known, mut suspects) = (Vec::<Option<Integers>>::new(), Vec::new());
    for part in parts {
        let integers = match part.number {
            Some(number) => (number.is_infinite() || number.fract() == 0.0).then(|| given(number.abs(), number < 0.0)),
            None if part.is_input => inputs[part.name],
            None => of_operation(part, parts, &known),
        };
        // These do not exist mod a prime, so it is their operands that are checked.
        let is_ordered = !part.is_input && matches!(part.name, "abs" | "min" | "max");
        if integers.is_none() || is_ordered {
            let large = part.operands.iter().filter(|&&at| known[at].is_some_and(|operand| operand.peak >= limit));
            suspects.extend(large.map(|&at| &parts[at]));
        }
        known.push(integers.map(|integers| if is_ordered { Integers { peak: 0.0, ..integers } } else { integers }));
    }
    // Where nothing shrinks, a rounded integer shows in the result, which is watched as it is written.
    if known.last().copied().flatten().is_some_and(|result| result.peak >= limit && result.may_shrink) {
        suspects.extend(parts.last());
    }
    suspects
}

fn given(bound: f64, has_negatives: bool) -> Integers {
    Integers { bound, peak: 0.0, may_shrink: has_negatives }
}

/// Every float past the limit is a whole number, so there that says nothing about the data.
fn of_input<E: Element>(input: &Operand<E>, limit: f64) -> Option<Integers> {
    let bound = input.integer_bound.filter(|&bound| bound <= limit)?;
    Some(given(bound, input.array.iter().any(|&entry| entry.into() < 0.0)))
}

fn of_operation(part: &FormulaPart, parts: &[FormulaPart], known: &[Option<Integers>]) -> Option<Integers> {
    let operands: Vec<Integers> = part.operands.iter().map(|&at| known[at]).collect::<Option<_>>()?;
    let bounds: Vec<f64> = operands.iter().map(|operand| operand.bound).collect();
    let first = &parts[*part.operands.first()?].shape;
    let (order, count) =
        (first.last().map_or(1.0, |&order| order as f64), first.iter().map(|&n| n as f64).product::<f64>());
    let is_whole_power = || parts[part.operands[1]].number.map_or(!operands[1].may_shrink, |exponent| exponent >= 0.0);
    let bound = match (part.name, &bounds[..]) {
        ("eye", _) => 1.0,
        ("neg" | "T" | "reshape" | "abs", &[x, ..]) => x,
        ("min" | "max", &[x, y]) => x.max(y),
        ("+" | "-", &[x, y]) => x + y,
        ("*" | "kron", &[x, y]) => x * y,
        ("@", &[x, y]) => order * x * y,
        ("sum", &[x]) => count * x,
        ("trace", &[x]) => order * x,
        ("**", &[x, exponent]) if is_whole_power() => x.powf(exponent).max(1.0),
        ("matrix_power", &[x, exponent]) if is_whole_power() => (order * x).powf(exponent).max(1.0),
        ("kron_sum" | "kron_sum_apply" | "iterate", _) => f64::INFINITY,
        _ => return None,
    };
    // Zero times an infinite bound is NaN, and the product is zero.
    let bound = if bound.is_nan() { 0.0 } else { bound };
    let peak = operands.iter().fold(bound, |peak, operand| peak.max(operand.peak));
    let may_shrink = matches!(part.name, "-" | "neg") || operands.iter().any(|operand| operand.may_shrink);
    Some(Integers { bound, peak, may_shrink })
}
