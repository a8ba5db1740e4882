//! A fused elementwise formula, and the WGSL for it.

use std::collections::BTreeSet;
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
    /// A function of the ring's prelude or of a file in `math/`.
    Call(&'static str, Vec<usize>),
}

/// The files of `math/` that are included only on demand: each with its functions, and about how many
/// simple operations one of them takes.
const LIBRARIES: [(&str, &[&str], u64); 3] = [
    ("division", &["div", "square_root"], 4),
    ("exponential", &["exponential", "logarithm", "hyperbolic_tangent", "power", "even_power", "odd_power"], 32),
    ("trigonometry", &["sine", "cosine"], 32),
];

/// Terms in order of use; the last is the result.
#[derive(Clone, Debug, Default)]
pub(crate) struct Formula(pub Vec<Term>);

impl Term {
    fn library(&self) -> Option<(&'static str, u64)> {
        let Self::Call(function, _) = self else { return None };
        LIBRARIES.iter().find(|(_, functions, _)| functions.contains(function)).map(|&(file, _, cost)| (file, cost))
    }
}

impl Formula {
    /// With the status and the result, the eight bindings that every adapter has.
    pub const MAX_OPERANDS: usize = 6;
    pub const MAX_CONSTANTS: usize = 16;

    /// The simple operations in a long function, which is one from the files of `math/` that are included on demand.
    pub fn length_of(function: &'static str) -> Option<u64> {
        Term::Call(function, Vec::new()).library().map(|(_, cost)| cost)
    }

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

    /// The files of `math/` that it needs.
    pub(super) fn libraries(&self) -> Vec<&'static str> {
        self.0.iter().filter_map(Term::library).map(|(file, _)| file).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Its length in simple operations.
    pub(super) fn cost(&self) -> u64 {
        self.0.iter().map(|term| term.library().map_or(1, |(_, cost)| cost)).sum()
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
                    let call = format!("{function}({})", arguments.join(", "));
                    // Each operation rounds on its own, as in NumPy, whatever the driver would fuse.
                    if arith.is_float() { format!("rounded({call})") } else { call }
                }
            };
            let _ = writeln!(body, "    let t{index} = {value};");
        }
        body + &format!("    return t{};", self.0.len() - 1)
    }
}
