//! Calls of functions: their arguments are promoted to one type, as in NumPy, and the graph remembers each call.

use super::function::{Arguments, Function, Parameter};
use super::{ArrayType, Graph, Node, Op, Value};
use crate::dtype::{DType, Literal};
use crate::{Error, Integer, Result};

/// An argument of a [`Function`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Argument {
    /// A value of the graph.
    Array(Value),
    /// A scalar, an exponent or a size.
    Literal(Literal),
}

impl From<Value> for Argument {
    fn from(value: Value) -> Self {
        Self::Array(value)
    }
}

impl From<Integer> for Argument {
    fn from(whole: Integer) -> Self {
        Self::Literal(Literal::Whole(whole))
    }
}

impl From<f64> for Argument {
    fn from(real: f64) -> Self {
        Self::Literal(Literal::Real(real))
    }
}

impl Argument {
    /// The value, if this is an array.
    pub fn array(&self) -> Option<Value> {
        if let Self::Array(value) = self { Some(*value) } else { None }
    }

    /// The integer, if this is a whole number.
    pub fn whole(&self) -> Option<&Integer> {
        if let Self::Literal(Literal::Whole(whole)) = self { Some(whole) } else { None }
    }

    fn integer(&self) -> Result<Integer> {
        let not_whole = || Error::Input("this must be a whole number in the formula, such as 9, 1e6 or 2**127".into());
        self.whole().cloned().ok_or_else(not_whole)
    }

    fn size(&self) -> Result<u64> {
        let whole = self.integer()?;
        if whole.is_negative() {
            return Err(Error::Input("a size must not be negative".into()));
        }
        whole.to_u64().ok_or_else(|| Error::Limit("this size is too large for an array".into()))
    }
}

/// One call that was made on a [`Graph`], as its caller wrote it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Call {
    /// The name of a [`Function`], or `constant` or `cast` for those methods of the graph.
    pub function: &'static str,
    /// Its arguments. An array among them is a placeholder or the result of an earlier call.
    pub arguments: Vec<Argument>,
    /// What it returned. Calls that come to the same thing return the same value.
    pub result: Value,
}

/// Why a call was refused, and the position of the argument that is to blame, if one is.
pub(crate) struct BadCall {
    pub error: Error,
    pub argument: Option<usize>,
}

impl From<Error> for BadCall {
    fn from(error: Error) -> Self {
        Self { error, argument: None }
    }
}

impl Graph {
    /// All calls that succeeded, in their order. A checker can carry them out again by other means.
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// A scalar of a type.
    ///
    /// # Errors
    /// [`Error::Input`] if the type has no such number.
    pub fn constant(&mut self, literal: Literal, dtype: DType) -> Result<Value> {
        let result = self.scalar(&literal, dtype)?;
        self.calls.push(Call { function: "constant", arguments: vec![Argument::Literal(literal)], result });
        Ok(result)
    }

    /// A value in another type, as NumPy's `astype`. A residue counts as the integer in `0..m`, so a smaller modulus
    /// reduces it. A float becomes an index by rounding towards zero, within the range of `i32`, and NaN becomes 0.
    ///
    /// # Errors
    /// [`Error::Unsupported`] from floats to residues, since exact arithmetic never takes a rounded number.
    pub fn cast(&mut self, value: Value, dtype: DType) -> Result<Value> {
        let (operand, from) = (self.output(value)?, self.dtype(value)?);
        if from.rounds() && dtype.modulus().is_some() {
            return Err(Error::Unsupported(format!("{from} is rounded, so it cannot become residues {dtype}")));
        }
        let results = vec![ArrayType { dtype, shape: self.extents(value)? }];
        let result =
            if from == dtype { value } else { self.intern(Node { op: Op::Cast, operands: vec![operand], results }, 0) };
        self.calls.push(Call { function: "cast", arguments: vec![value.into()], result });
        Ok(result)
    }

    pub(crate) fn apply(&mut self, function: &Function, given: &[Argument]) -> std::result::Result<Value, BadCall> {
        function.check_count(given.len())?;
        let parameters = || (0..).map_while(|position| function.parameter(position)).zip(given);
        let is_array = |(parameter, argument): &(Parameter, &Argument)| match parameter {
            Parameter::Array(_) => true,
            Parameter::Exponent(_) => argument.whole().is_none(),
            Parameter::Integer(_) | Parameter::OptionalInteger(_) | Parameter::Size(_) | Parameter::Sizes(_) => false,
        };
        let operands: Vec<&Argument> = parameters().filter(is_array).map(|(_, argument)| argument).collect();
        let dtype = self.promoted(function, &operands)?;

        let mut arguments = Arguments { dtype, arrays: Vec::new(), integers: Vec::new(), sizes: Vec::new(), given };
        for (position, (parameter, argument)) in parameters().enumerate() {
            let blame = |error| BadCall { error, argument: Some(position) };
            match argument {
                Argument::Array(value) if is_array(&(parameter, argument)) => {
                    arguments.arrays.push(self.converted(*value, dtype)?)
                }
                Argument::Literal(Literal::Real(real))
                    if is_array(&(parameter, argument)) && dtype.modulus().is_some() =>
                {
                    return Err(blame(Error::Input(format!(
                        "{real:?} is a float, so it cannot meet residues {dtype}"
                    ))));
                }
                Argument::Literal(literal) if is_array(&(parameter, argument)) => {
                    arguments.arrays.push(self.scalar(literal, dtype).map_err(blame)?)
                }
                _ if matches!(parameter, Parameter::Size(_) | Parameter::Sizes(_)) => {
                    arguments.sizes.push(argument.size().map_err(blame)?)
                }
                _ => arguments.integers.push(argument.integer().map_err(blame)?),
            }
        }
        let result = (function.body)(self, &arguments)?;
        self.calls.push(Call { function: function.name, arguments: given.to_vec(), result });
        Ok(result)
    }

    pub(crate) fn scalar(&mut self, literal: &Literal, dtype: DType) -> Result<Value> {
        self.add_node(Op::Constant(literal.bits(dtype)?), &[], ArrayType { dtype, shape: Vec::new() })
    }

    fn converted(&mut self, value: Value, dtype: DType) -> Result<Value> {
        if self.dtype(value)? == dtype {
            return Ok(value);
        }
        self.add_node(Op::Cast, &[value], ArrayType { dtype, shape: self.extents(value)? })
    }

    /// The type in which a function takes these operands.
    fn promoted(&self, function: &Function, operands: &[&Argument]) -> Result<DType> {
        let mut common: Option<DType> = None;
        for value in operands.iter().filter_map(|operand| operand.array()) {
            let dtype = self.dtype(value)?;
            let unmixable = |other| {
                Error::Unsupported(format!("{} cannot mix {other} with {dtype}; cast one of them", function.name))
            };
            common = Some(common.map_or(Ok(dtype), |other| other.promoted(dtype).ok_or_else(|| unmixable(other)))?);
        }
        let is_index = |operand: &&Argument| match operand {
            Argument::Array(_) => true,
            Argument::Literal(literal) => literal.to_i32().is_some(),
        };
        let stays =
            |dtype: &DType| dtype.is_number() || (function.domain.admits(*dtype) && operands.iter().all(is_index));
        let dtype = common.filter(stays).unwrap_or(self.number_type);
        if function.domain.admits(dtype) { Ok(dtype) } else { Err(function.domain.refusal(function.name, dtype)) }
    }
}
