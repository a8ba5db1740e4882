//! A row of the table of functions: how one is called, which types it takes, and what it adds to a graph.

use std::fmt;

use super::call::Argument;
use super::{Graph, Value};
use crate::dtype::DType;
use crate::{Error, Integer, Reason, Result};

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

    /// The parameter that takes the argument at a position.
    pub(crate) fn parameter(&self, position: usize) -> Option<Parameter> {
        let repeated = self.parameters.last().filter(|last| matches!(last, Parameter::Sizes(_)));
        self.parameters.get(position).or(repeated).copied()
    }

    pub(crate) fn check_count(&self, count: usize) -> Result<()> {
        let is_optional =
            |parameter: &Parameter| matches!(parameter, Parameter::OptionalInteger(_) | Parameter::Sizes(_));
        let has_enough = self.parameters.iter().skip(count).all(is_optional);
        if has_enough && (count == 0 || self.parameter(count - 1).is_some()) {
            return Ok(());
        }
        let plural = if count == 1 { "" } else { "s" };
        Err(Error::Input(format!("{} is given {count} argument{plural}, but is written {self}", self.name)))
    }
}

/// How it is called, as in `kron_sum(A, B[, terms])`.
impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Parameter::*;
        let written = |(position, parameter): (usize, &Parameter)| {
            let comma = if position == 0 { "" } else { ", " };
            match parameter {
                Array(name) | Exponent(name) | Integer(name) | Size(name) => format!("{comma}{name}"),
                OptionalInteger(name) => format!("[{comma}{name}]"),
                Sizes(name) => format!("{comma}{name}, ..."),
            }
        };
        f.pad(&format!("{}({})", self.name, self.parameters.iter().enumerate().map(written).collect::<String>()))
    }
}

/// What a function takes at one position, with its name in the help.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Parameter {
    /// An array, or a literal as a scalar.
    Array(&'static str),
    /// A whole number as an integer, and anything else as an array.
    Exponent(&'static str),
    Integer(&'static str),
    OptionalInteger(&'static str),
    /// An integer that is an extent of an array.
    Size(&'static str),
    /// Any number of those.
    Sizes(&'static str),
}

/// The arguments of a call, sorted by the kinds of their parameters.
pub(crate) struct Arguments<'a> {
    /// The one type that all the arrays have been given.
    pub dtype: DType,
    pub arrays: Vec<Value>,
    pub integers: Vec<Integer>,
    pub sizes: Vec<u64>,
    /// As the caller wrote them.
    pub given: &'a [Argument],
}

impl Arguments<'_> {
    pub fn arrays<const N: usize>(&self) -> [Value; N] {
        std::array::from_fn(|position| self.arrays[position])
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
    /// Residues mod a prime, among which every nonzero entry has an inverse.
    PrimeField,
}

impl Domain {
    pub fn admits(self, dtype: DType) -> bool {
        use Domain::*;
        match dtype {
            DType::F32 | DType::F64 => matches!(self, Any | Arithmetic | Numbers | Ordered | Floats),
            DType::Mod(ring) => matches!(self, Any | Arithmetic | Numbers) || (self == PrimeField && ring.is_prime()),
            DType::I32 => matches!(self, Any | Arithmetic | Ordered),
            DType::Bool => self == Any,
        }
    }

    /// The error for a number type that it does not admit.
    pub fn refusal(self, function: &str, dtype: DType) -> Error {
        let needs_prime = Reason::NeedsPrimeModulus;
        Error::Unsupported(match (self, dtype.modulus()) {
            (Self::PrimeField, Some(ring)) => {
                format!("{function} {needs_prime}, and {} is composite: {} divides it", ring.modulus(), ring.prime())
            }
            (Self::PrimeField, None) => {
                format!("{function} is exact, so it {needs_prime}; in floats it would depend on a tolerance")
            }
            (_, Some(_)) => format!("{function} needs floats; it has no meaning mod m"),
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
    /// The length of its last axis.
    pub fn order(&self) -> f64 {
        self.shape.last().map_or(1.0, |&order| order as f64)
    }
}
