//! Text has no vectors, so `x - v` is a matrix if x is a column of text and v is a vector.

use std::collections::HashMap;

use kronwave::FormulaPart;

use crate::compute::inputs::Operand;

const ELEMENTWISE: [&str; 7] = ["+", "-", "*", "/", "**", "min", "max"];

pub(super) fn is_text_column<E>(operand: &Operand<E>) -> bool {
    operand.is_text && is_column(operand.array.shape())
}

fn is_column(shape: &[usize]) -> bool {
    matches!(shape, [(2..), 1])
}

/// Warns of each column of text that meets a vector, by itself or through a column that is made from it.
pub(super) fn warn<E>(parts: &[FormulaPart], inputs: &HashMap<&str, &Operand<E>>) {
    // For each part that is a column, the input that made it one.
    let mut origins: Vec<Option<&str>> = Vec::new();
    for part in parts {
        let origin = part.operands.iter().find_map(|&operand| origins[operand]);
        let has_vector = part.operands.iter().any(|&operand| matches!(parts[operand].shape[..], [(2..)]));
        if let (Some(name), &[rows, columns]) = (origin, &part.shape[..])
            && has_vector
            && ELEMENTWISE.contains(&part.name)
        {
            let (file, length) = (&inputs[name].name, inputs[name].array.len());
            log::warn!(
                "{file} is a {length}×1 matrix, as text has no vectors, so '{}' with a vector broadcasts into a \
                 {rows}×{columns} matrix; write reshape({name}, {length}) to make it a vector",
                part.name
            );
        }
        origins.push(match part.name {
            name if part.is_input => is_text_column(inputs[name]).then_some(name),
            // Whoever writes a shape has chosen it.
            "reshape" => None,
            _ => origin.filter(|_| is_column(&part.shape)),
        });
    }
}
