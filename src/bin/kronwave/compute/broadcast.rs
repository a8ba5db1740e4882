//! Text has no vectors, so `x - v` is a matrix if x is a column of text and v is a vector. That earns a warning.

use std::collections::HashMap;

use kronwave::untyped::Graph;
use kronwave::{Result, Value};

use super::flags::Named;
use super::inputs::Operand;

/// The functions whose two operands broadcast, each as a formula writes it.
const BROADCASTING: [(&str, &str); 19] = [
    ("add", "+"),
    ("subtract", "-"),
    ("multiply", "*"),
    ("divide", "/"),
    ("power", "**"),
    ("min", "min"),
    ("max", "max"),
    ("minimum", "minimum"),
    ("maximum", "maximum"),
    ("arctan2", "arctan2"),
    ("floor_divide", "floor_divide"),
    ("remainder", "remainder"),
    ("where", "where"),
    ("equal", "=="),
    ("not_equal", "!="),
    ("less", "<"),
    ("less_equal", "<="),
    ("greater", ">"),
    ("greater_equal", ">="),
];

fn is_column(shape: &[usize]) -> bool {
    matches!(shape, [(2..), 1])
}

/// Warns of each column of text that meets a vector, by itself or through a column that is made from it.
pub fn warn_of_columns(graph: &Graph, names: &[Named], inputs: &[Operand]) -> Result<()> {
    // For each value that is a column, the position of the input that made it one.
    let is_text_column =
        |&(_, position): &(Value, usize)| inputs[position].is_text && is_column(&inputs[position].shape);
    let mut origins: HashMap<Value, usize> =
        graph.placeholders().iter().copied().zip(0..).filter(is_text_column).collect();
    for call in graph.calls() {
        let operands = || call.arrays();
        let (origin, shape) =
            (operands().find_map(|operand| origins.get(&operand).copied()), graph.shape(call.result)?);
        if let (Some(position), &[rows, columns]) = (origin, &shape[..])
            && let Some((_, written)) = BROADCASTING.iter().find(|(function, _)| *function == call.function)
            && operands().any(|operand| matches!(graph.shape(operand).as_deref(), Ok([(2..)])))
        {
            let (name, file, length) = (&names[position].name, &inputs[position].name, inputs[position].shape[0]);
            log::warn!(
                "{file} is a {length}×1 matrix, as text has no vectors, so '{written}' with a vector broadcasts into a \
                 {rows}×{columns} matrix; write reshape({name}, {length}) to make it a vector"
            );
        }
        // Whoever writes a shape has chosen it.
        match origin.filter(|_| is_column(&shape) && call.function != "reshape") {
            Some(position) => origins.insert(call.result, position),
            None => origins.remove(&call.result),
        };
    }
    Ok(())
}
