//! A row of the table of functions: how one is called, which types it takes, and what it adds to a graph.

use std::fmt;

use super::argument::{Argument, Arguments};
use super::complex::OnComplex;
use super::{Graph, Value};
use crate::dtype::DType;
use crate::text::excerpt;
use crate::{Error, Reason, Result};

/// A function that scripts and [`Graph::call`] can call.
///
/// ```
/// let function = kronwave::untyped::Function::named("kron_sum")?;
/// assert_eq!(function.to_string(), "kron_sum(A, B[, terms])");
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Debug)]
pub struct Function {
    pub(crate) name: &'static str,
    pub(crate) parameters: &'static [Parameter],
    pub(crate) help: &'static str,
    pub(crate) domain: Domain,
    pub(crate) growth: Growth,
    pub(crate) complex: OnComplex,
    pub(crate) results: &'static [&'static str],
    /// Checks the shapes and adds the nodes.
    pub(crate) body: fn(&mut Graph, &Arguments) -> Result<Value>,
}

impl Function {
    /// Its name, which is NumPy's where NumPy has it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it gives, in one line.
    pub fn help(&self) -> &'static str {
        self.help
    }

    /// The names of its results, if it has several.
    pub fn results(&self) -> &'static [&'static str] {
        self.results
    }

    /// The parameter that takes the argument at a position.
    pub(crate) fn parameter(&self, position: usize) -> Option<Parameter> {
        let repeated = self.parameters.last().filter(|last| matches!(last, Parameter::Rest(_)));
        self.parameters.get(position).or(repeated).copied()
    }

    /// Whether a number at this position, or under this keyword, becomes an entry of an array.
    pub(crate) fn takes_entries(&self, position: usize, keyword: Option<&str>) -> bool {
        let named = |keyword| self.parameters.iter().copied().find(|parameter| parameter.name() == keyword);
        let parameter = keyword.map_or(self.parameter(position), named);
        matches!(parameter, Some(Parameter::Array(_) | Parameter::OptionalArray(_) | Parameter::Arrays(_)))
    }

    /// All arguments in the order of the parameters, with [`Argument::None`] for one that is left out before another.
    pub(crate) fn in_order(&self, positional: &[Argument], keywords: &[(&str, Argument)]) -> Result<Vec<Argument>> {
        let mut given: Vec<Option<Argument>> = positional.iter().cloned().map(Some).collect();
        for (keyword, argument) in keywords {
            let refused =
                |reason| Error::Input(format!("{} {reason} {}; it is written {self}", self.name, excerpt(keyword)));
            let position = self.parameters.iter().position(|parameter| parameter.name() == *keyword);
            let position = position.ok_or_else(|| refused("has no parameter"))?;
            given.resize(given.len().max(position + 1), None);
            if given[position].replace(argument.clone()).is_some() {
                return Err(refused("is given two values for"));
            }
        }
        let is_missing = |(position, parameter): (usize, &Parameter)| {
            !parameter.is_optional() && given.get(position).is_none_or(Option::is_none)
        };
        if self.parameters.iter().enumerate().any(is_missing)
            || (!given.is_empty() && self.parameter(given.len() - 1).is_none())
        {
            let count = positional.len() + keywords.len();
            let plural = if count == 1 { "" } else { "s" };
            return Err(Error::Input(format!(
                "{} is given {count} argument{plural}, but is written {self}",
                self.name
            )));
        }
        Ok(given.into_iter().map(|argument| argument.unwrap_or(Argument::None)).collect())
    }
}

/// How it is called, as in `kron_sum(A, B[, terms])`.
impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let written = |(position, parameter): (usize, &Parameter)| {
            let (comma, name) = (if position == 0 { "" } else { ", " }, parameter.name());
            match parameter {
                Parameter::Setting(_, default) => format!("{comma}{name}={default}"),
                Parameter::Rest(_) => format!("{comma}{name}, ..."),
                _ if parameter.is_optional() => format!("[{comma}{name}]"),
                _ => format!("{comma}{name}"),
            }
        };
        f.pad(&format!("{}({})", self.name, self.parameters.iter().enumerate().map(written).collect::<String>()))
    }
}

/// What a function takes at one position, with its name as a keyword and in the help.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Parameter {
    /// An array, or a literal as a scalar.
    Array(&'static str),
    OptionalArray(&'static str),
    /// A sequence of those, or of such sequences.
    Arrays(&'static str),
    /// An array that becomes truth values, and has no part in the promotion of the others.
    Condition(&'static str),
    /// A whole number as an integer, and anything else as an array.
    Exponent(&'static str),
    Integer(&'static str),
    OptionalInteger(&'static str),
    /// An integer that is an extent of an array.
    Size(&'static str),
    /// Anything that the function reads for itself, such as a shape.
    Other(&'static str),
    /// The same, with the default that the help shows.
    Setting(&'static str, &'static str),
    /// Any number of those.
    Rest(&'static str),
}

impl Parameter {
    fn name(self) -> &'static str {
        use Parameter::*;
        let (Array(name)
        | OptionalArray(name)
        | Arrays(name)
        | Condition(name)
        | Exponent(name)
        | Integer(name)
        | OptionalInteger(name)
        | Size(name)
        | Other(name)
        | Setting(name, _)
        | Rest(name)) = self;
        name
    }

    pub fn is_optional(self) -> bool {
        matches!(self, Self::OptionalArray(_) | Self::OptionalInteger(_) | Self::Setting(..) | Self::Rest(_))
    }
}

/// The types that a function computes in. Truth values and indices that it does not take become numbers first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Domain {
    /// Every type. The function only moves entries.
    Any,
    /// Numbers and indices.
    Arithmetic,
    Numbers,
    /// Floats and indices, which have an order.
    Ordered,
    Floats,
    /// Residues mod a prime and binary fields, among which every nonzero entry has an inverse.
    FiniteField,
    Truths,
}

impl Domain {
    pub fn admits(self, dtype: DType) -> bool {
        use Domain::*;
        match dtype {
            DType::F32 | DType::F64 | DType::C64 | DType::C128 => {
                matches!(self, Any | Arithmetic | Numbers | Ordered | Floats)
            }
            DType::Mod(_) | DType::Mod64(_) | DType::Field(_) => {
                matches!(self, Any | Arithmetic | Numbers) || (self == FiniteField && dtype.is_finite_field())
            }
            DType::I32 => matches!(self, Any | Arithmetic | Ordered),
            DType::Bool => matches!(self, Any | Truths),
        }
    }

    /// The error for a number type that it does not admit.
    pub fn refusal(self, function: &str, dtype: DType) -> Error {
        let needs_prime = Reason::NeedsPrimeModulus;
        Error::Unsupported(match (self, dtype.residues()) {
            (Self::FiniteField, Some(ring)) => {
                format!("{function} {needs_prime}, and {} is composite: {} divides it", ring.value(), ring.prime())
            }
            (Self::FiniteField, None) => {
                format!("{function} is exact, so it {needs_prime}; in floats it would depend on a tolerance")
            }
            (Self::Truths, _) => {
                format!("{function} takes truth values; a comparison beside it needs brackets, as in (x > 0) & (x < 1)")
            }
            (_, Some(_)) => format!("{function} needs floats; it has no meaning mod m"),
            (_, None) if dtype.is_exact() => format!("{function} needs floats; it has no meaning in {dtype}"),
            (_, None) => format!("{function} does not take {dtype}"),
        })
    }
}

/// What a function makes of floats that are all integers, from which users are warned when those were rounded.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Growth {
    /// Other numbers, or it takes no floats.
    NoIntegers,
    /// Integers, but by a method that rounds on the way.
    Rounded,
    /// Integers, by exact steps. This gives a bound on them and on their partial sums from the bounds on all
    /// arguments, or none if those arguments lead to fractions.
    Bounded(fn(&[IntegerBound]) -> Option<f64>),
    /// As `Bounded`, and large numbers may give way to smaller ones.
    Cancelling(fn(&[IntegerBound]) -> Option<f64>),
}

impl Growth {
    /// For a function whose entries are some of its first argument's, or zero.
    pub const MOVES: Self = Self::Bounded(|x| Some(x[0].most));
    /// For a function whose entries are some of all its arguments'.
    pub const JOINS: Self = Self::Bounded(|x| x.iter().map(|x| x.most).reduce(f64::max));
}

/// What is known of an argument whose entries are all integers.
#[derive(Clone, Debug)]
pub(crate) struct IntegerBound {
    /// No entry has a larger magnitude.
    pub most: f64,
    /// Whether it may have negative entries, or come from a difference.
    pub may_cancel: bool,
    pub shape: Vec<usize>,
}

impl IntegerBound {
    /// The number of its entries.
    pub fn count(&self) -> f64 {
        self.shape.iter().map(|&extent| extent as f64).product()
    }

    /// The length of its last axis.
    pub fn order(&self) -> f64 {
        self.shape.last().map_or(1.0, |&order| order as f64)
    }
}
