//! The script language, a small subset of Python. An expression is parsed to postfix steps, each of which calls a function
//! of the table.

mod caret;
mod evaluate;
mod interpret;
mod number;
mod statements;
mod syntax;
mod token;

use std::collections::BTreeMap;

use crate::graph::{Argument, Graph, Value};
use crate::text::excerpt;
use crate::{Error, Result};
use evaluate::{Names, Operand};
use interpret::Interpreter;

/// What a script has computed, from [`Plan::script`](crate::Plan::script).
#[derive(Clone, Debug)]
pub struct Script {
    result: Option<Value>,
    /// Each name's array, or why it has none.
    names: BTreeMap<String, std::result::Result<Value, String>>,
}

impl Script {
    /// The value of the last statement, if that is an expression.
    pub fn result(&self) -> Option<Value> {
        self.result
    }

    /// What a name stands for at the end of the script.
    ///
    /// # Errors
    /// [`Error::Input`] if that is no array, or there is no such name.
    pub fn get(&self, name: &str) -> Result<Value> {
        match self.names.get(name) {
            Some(known) => known
                .clone()
                .map_err(|reason| Error::Input(format!("{} has no value to give: {reason}", excerpt(name)))),
            None => Err(Error::Input(format!("the script sets nothing that is named {}", excerpt(name)))),
        }
    }
}

impl Graph {
    /// Adds the operations of a script that ends with an expression, and returns the value of that. Each of `names` stands
    /// for its value. [`Plan::eval`](crate::Plan::eval) describes the language.
    ///
    /// # Errors
    /// As for [`Plan::eval`](crate::Plan::eval).
    pub fn eval(&mut self, formula: &str, names: &[(&str, Value)]) -> Result<Value> {
        let names: Vec<(&str, Argument)> = names.iter().map(|&(name, value)| (name, value.into())).collect();
        let no_result = || Error::Input("the script has no result; end it with an expression, such as a name".into());
        self.script(formula, &names)?.result.ok_or_else(no_result)
    }

    /// As [`eval`](Self::eval), but a name may stand for a number too, and every name can be read afterwards.
    ///
    /// # Errors
    /// As for [`Plan::eval`](crate::Plan::eval).
    pub fn script(&mut self, script: &str, names: &[(&str, Argument)]) -> Result<Script> {
        let mut known = Names::new();
        for (name, argument) in names {
            argument
                .leaves()
                .into_iter()
                .filter_map(Argument::array)
                .try_for_each(|value| self.output(value).map(drop))?;
            if known.insert(name, Ok(Operand::new(argument.clone(), 0))).is_some() {
                return Err(Error::Input(format!("the name {} is given twice", excerpt(name))));
            }
        }
        let (block, is_formula) = statements::parse(script).map_err(|mistake| mistake.shown_in(script))?;
        let line_starts =
            [0].into_iter().chain(script.match_indices('\n').map(|(at, _)| at + 1)).filter(|_| !is_formula).collect();
        let mut interpreter = Interpreter { graph: self, names: known, line_starts, traced_steps: 0 };
        let result = interpreter.run(&block);
        interpreter.graph.line = None;
        let (result, mut names) = (result.map_err(|mistake| mistake.shown_in(script))?, BTreeMap::new());
        for (name, known) in std::mem::take(&mut interpreter.names) {
            let array = |operand| {
                interpreter.array(&operand).map_err(|error| error.to_string())?.ok_or("it is no array".into())
            };
            names.insert(name.to_owned(), known.and_then(array));
        }
        Ok(Script { result, names })
    }
}
