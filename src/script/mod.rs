//! The formula language. A formula is parsed to postfix steps, each of which calls a function of the table.

mod caret;
mod evaluate;
mod number;
mod syntax;
mod token;

use crate::Result;
use crate::graph::{Graph, Value};

impl Graph {
    /// Adds the operations of a formula, in which each of `names` stands for its value.
    /// [`Plan::eval`](crate::Plan::eval) describes the language.
    ///
    /// # Errors
    /// As for [`Plan::eval`](crate::Plan::eval).
    pub fn eval(&mut self, formula: &str, names: &[(&str, Value)]) -> Result<Value> {
        let names = evaluate::by_name(self, names)?;
        syntax::parse(formula)
            .and_then(|steps| evaluate::evaluate(self, &steps, &names))
            .map_err(|mistake| mistake.shown_in(formula))
    }
}
