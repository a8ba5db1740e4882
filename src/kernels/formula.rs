//! A fused elementwise formula, and the WGSL for it.

use std::fmt::Write;

use crate::ring::Arith;

/// One line of a formula. Arguments are indices of earlier terms.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Term {
    /// An operand, converted to the formula's ring.
    Operand(usize),
    /// An operand of plain words, as it is.
    Word(usize),
    /// The bits of an element.
    Constant(u64),
    /// A function of the ring's prelude or of `math/functions.wgsl`.
    Call(&'static str, Vec<usize>),
}

/// Terms in order of use; the last is the result.
#[derive(Clone, Debug, Default)]
pub(crate) struct Formula(pub Vec<Term>);

impl Formula {
    /// With the status and the result, the eight bindings that every adapter has.
    pub const MAX_OPERANDS: usize = 6;
    pub const MAX_CONSTANTS: usize = 16;

    /// One function of these terms.
    pub fn call(function: &'static str, arguments: &[Term]) -> Self {
        Self([arguments, &[Term::Call(function, (0..arguments.len()).collect())]].concat())
    }

    /// Adds a term, and returns its index.
    pub fn push(&mut self, term: Term) -> usize {
        self.0.push(term);
        self.0.len() - 1
    }

    pub(super) fn constants(&self) -> impl Iterator<Item = u64> {
        self.0.iter().filter_map(|term| if let Term::Constant(bits) = term { Some(*bits) } else { None })
    }

    /// The body of `fn formula`.
    pub(super) fn body(&self, arith: Arith) -> String {
        let mut body = String::new();
        let mut constants = 0..;
        for (index, term) in self.0.iter().enumerate() {
            let value = match term {
                Term::Operand(operand) => format!("{}(x{operand})", arith.name()),
                Term::Word(operand) => format!("x{operand}"),
                Term::Constant(_) => format!("constant({}u)", constants.next().unwrap_or(0)),
                Term::Call(function, arguments) => {
                    let arguments: Vec<String> = arguments.iter().map(|argument| format!("t{argument}")).collect();
                    format!("{function}({})", arguments.join(", "))
                }
            };
            let _ = writeln!(body, "    let t{index} = {value};");
        }
        body + &format!("    return t{};", self.0.len() - 1)
    }
}
