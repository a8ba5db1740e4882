//! Calls of functions: their arguments are promoted to one type, as in NumPy, and the graph remembers each call.

use num_complex::Complex64;

use super::argument::{Argument, Arguments};
use super::complex::{OnComplex, complex_type};
use super::function::{Function, Growth, IntegerBound, Parameter};
use super::{ArrayType, Graph, Node, Op, Value};
use crate::dtype::{DType, Literal};
use crate::ops::field_element::{cast_between, integers_in_field};
use crate::{Error, Result};

/// One call that was made on a [`Graph`], as its caller wrote it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Call {
    /// The name of a [`Function`], or `constant` or `cast` for those methods of the graph. Each result of a loop has a
    /// call named `loop` with no arguments, and the calls in its body are left out.
    pub function: &'static str,
    /// Its arguments, in the order of the parameters. An array among them is a placeholder or the result of an earlier call.
    pub arguments: Vec<Argument>,
    /// The type that its arrays were promoted to.
    pub dtype: DType,
    /// What it returned. Calls that come to the same thing return the same value.
    pub result: Value,
    /// Which of the function's [results](Function::results) that is. One that has several has a call for each.
    pub position: usize,
}

impl Call {
    /// The arrays among its arguments, and in the lists among those.
    pub fn arrays(&self) -> impl Iterator<Item = Value> {
        self.arguments.iter().flat_map(Argument::leaves).filter_map(Argument::array)
    }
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

    /// Whether an input is complex, or anything that is computed from the inputs.
    pub fn has_complex_values(&self) -> bool {
        let is_complex = |value: Value| self.dtype(value).is_ok_and(DType::is_complex);
        self.placeholders().iter().copied().any(is_complex)
            || self.calls.iter().any(|call| call.dtype.is_complex() || is_complex(call.result))
    }

    /// A scalar of a type.
    ///
    /// # Errors
    /// [`Error::Input`] if the type has no such number.
    pub fn constant(&mut self, literal: Literal, dtype: DType) -> Result<Value> {
        let result = self.scalar(&literal, dtype)?;
        self.calls.push(Call {
            function: "constant",
            arguments: vec![Argument::Literal(literal)],
            dtype,
            result,
            position: 0,
        });
        Ok(result)
    }

    /// A value in another type, as NumPy's `astype`. A residue counts as the integer in `0..m`, so a smaller modulus
    /// reduces it. A float becomes an index by rounding towards zero, within the range of `i32`, and NaN becomes 0.
    /// An element of a binary field counts as the integer that has its bits, and one outside the field fails the run.
    ///
    /// # Errors
    /// [`Error::Unsupported`] from floats to residues, since exact arithmetic never takes a rounded number, and from
    /// complex numbers to real ones.
    pub fn cast(&mut self, value: Value, dtype: DType) -> Result<Value> {
        let (operand, from) = (self.output_in_scope(value)?, self.dtype(value)?);
        if from.rounds() && dtype.is_exact() {
            return Err(Error::Unsupported(format!("{from} is rounded, so it cannot become {}", dtype.plural())));
        }
        let result = if from == dtype || from.is_complex() || dtype.is_complex() {
            self.converted(value, dtype)?
        } else {
            let results = vec![ArrayType { dtype, shape: self.extents(value)? }];
            self.intern(Node { op: cast_between(from, dtype), operands: vec![operand], results }, 0)
        };
        self.calls.push(Call { function: "cast", arguments: vec![value.into()], dtype, result, position: 0 });
        Ok(result)
    }

    /// Calls a function that has one result.
    pub(crate) fn apply(
        &mut self,
        function: &Function,
        positional: &[Argument],
        keywords: &[(&str, Argument)],
    ) -> std::result::Result<Value, BadCall> {
        if !function.results.is_empty() {
            let (name, results) = (function.name, function.results.join(", "));
            return Err(Error::Input(format!("{name} has the results {results}, which call_for_results gives")).into());
        }
        self.apply_for(function, 0, positional, keywords)
    }

    /// Calls any function, and returns all of its results.
    pub(crate) fn apply_for_all(
        &mut self,
        function: &Function,
        positional: &[Argument],
        keywords: &[(&str, Argument)],
    ) -> std::result::Result<Vec<Value>, BadCall> {
        (0..function.results.len().max(1))
            .map(|wanted| self.apply_for(function, wanted, positional, keywords))
            .collect()
    }

    /// The results of one call share their work, since a graph finds repeated nodes.
    pub(crate) fn apply_for(
        &mut self,
        function: &Function,
        wanted: usize,
        positional: &[Argument],
        keywords: &[(&str, Argument)],
    ) -> std::result::Result<Value, BadCall> {
        let given = function.in_order(positional, keywords)?;
        let parameters = (0..).map_while(|position| function.parameter(position)).zip(&given).enumerate();
        let parameters =
            parameters.filter(|(_, (parameter, argument))| !parameter.is_optional() || **argument != Argument::None);
        let operands: Vec<&Argument> =
            parameters.clone().flat_map(|(_, (parameter, argument))| operands_in(parameter, argument)).collect();
        let (dtype, index_bound) = self.promoted(function, &operands)?;

        let mut arguments = Arguments {
            dtype,
            arrays: Vec::new(),
            integers: Vec::new(),
            sizes: Vec::new(),
            given: &given,
            result: wanted,
        };
        for (position, (parameter, argument)) in parameters {
            let blame = |error| BadCall { error, argument: Some(position) };
            let operands = operands_in(parameter, argument);
            for operand in &operands {
                let is_literal = operand.array().is_none();
                let own = if self.is_complex(operand)? { dtype } else { dtype.real() };
                arguments.arrays.push(
                    self.operand(operand, own).map_err(|error| if is_literal { blame(error) } else { error.into() })?,
                );
            }
            match parameter {
                Parameter::Condition(_) => arguments.arrays.push(self.operand(argument, DType::Bool).map_err(blame)?),
                Parameter::Size(_) => arguments.sizes.push(argument.size().map_err(blame)?),
                Parameter::Exponent(_) | Parameter::Integer(_) | Parameter::OptionalInteger(_)
                    if operands.is_empty() =>
                {
                    arguments.integers.push(argument.integer().map_err(blame)?)
                }
                _ => {}
            }
        }
        let result = self.without_calls(|graph| match function.complex {
            OnComplex::Linear if dtype.is_complex() => graph.on_each_part(function.body, &arguments),
            OnComplex::Rule(rule) if dtype.is_complex() => rule(graph, &arguments),
            _ => (function.body)(graph, &arguments),
        })?;
        if let Some(most) = index_bound {
            self.bound_indices(result, most);
        }
        if dtype == DType::I32 && matches!(function.name, "add" | "subtract" | "multiply" | "power") {
            self.computed_indices.insert(result.output.node);
        }
        self.calls.push(Call { function: function.name, arguments: given, dtype, result, position: wanted });
        Ok(result)
    }

    /// An argument as an array of a type.
    pub(crate) fn operand(&mut self, argument: &Argument, dtype: DType) -> Result<Value> {
        match argument {
            Argument::Array(value) => self.converted(*value, dtype),
            Argument::Literal(Literal::Real(real)) if dtype.is_exact() => {
                Err(Error::Input(format!("{real:?} is a float, so it cannot meet {}", dtype.plural())))
            }
            Argument::Literal(literal) => self.scalar(literal, dtype),
            Argument::Truth(truth) => self.scalar(&Literal::Whole(u8::from(*truth).into()), dtype),
            Argument::Sequence(_) => {
                Err(Error::Input("this must be an array; stack([x, y]) makes one of a list".into()))
            }
            Argument::Slice { .. } | Argument::Ellipsis | Argument::None => {
                Err(Error::Input("this must be an array or a number".into()))
            }
        }
    }

    pub(crate) fn scalar(&mut self, literal: &Literal, dtype: DType) -> Result<Value> {
        if dtype.is_complex() {
            let Complex64 { re, im } = literal.to_complex();
            let real = if literal.is_complex() { &Literal::Real(re) } else { literal };
            let parts = [self.scalar(real, dtype.real())?, self.scalar(&Literal::Real(im), dtype.real())?];
            return self.complex(parts);
        }
        self.add_node(Op::Constant(literal.bits(dtype)?), &[], ArrayType { dtype, shape: Vec::new() })
    }

    pub(crate) fn converted(&mut self, value: Value, dtype: DType) -> Result<Value> {
        if self.dtype(value)? == dtype {
            return Ok(value);
        } else if self.dtype(value)?.is_complex() || dtype.is_complex() {
            return self.converted_by_parts(value, dtype);
        } else if matches!((self.dtype(value)?, dtype), (DType::I32, DType::Field(_)))
            && self.computed_indices.contains(&value.output.node)
        {
            return Err(integers_in_field(dtype));
        }
        self.add_node(
            cast_between(self.dtype(value)?, dtype),
            &[value],
            ArrayType { dtype, shape: self.extents(value)? },
        )
    }

    /// A literal as a scalar of the number type, or of its complex form if it is complex.
    pub(crate) fn number(&mut self, literal: Literal) -> Result<Value> {
        let dtype = if literal.is_complex() { complex_type(self.number_type)? } else { self.number_type };
        self.constant(literal, dtype)
    }

    fn is_complex(&self, operand: &Argument) -> Result<bool> {
        Ok(match operand {
            Argument::Array(value) => self.dtype(*value)?.is_complex(),
            Argument::Literal(literal) => literal.is_complex(),
            _ => false,
        })
    }

    /// The type in which a function takes these operands, and if that is indices, a bound on its result.
    fn promoted(&self, function: &Function, operands: &[&Argument]) -> Result<(DType, Option<f64>)> {
        let mut common: Option<DType> = None;
        for operand in operands {
            let dtype = match operand {
                Argument::Array(value) => self.dtype(*value)?,
                Argument::Truth(_) => DType::Bool,
                _ => continue,
            };
            let unmixable = |other| {
                Error::Unsupported(format!("{} cannot mix {other} with {dtype}; cast one of them", function.name))
            };
            common = Some(common.map_or(Ok(dtype), |other| other.promoted(dtype).ok_or_else(|| unmixable(other)))?);
        }
        let index_bound = (common == Some(DType::I32)).then(|| self.index_bound(function, operands)).flatten();
        let holds = |dtype: DType, operand: &Argument| match operand {
            Argument::Literal(literal) => dtype == DType::I32 && literal.to_i32().is_some(),
            _ => true,
        };
        let stays = |&dtype: &DType| {
            let may_wrap = index_bound.is_some_and(|most| most > i32::MAX.into());
            dtype.is_number()
                || (function.domain.admits(dtype) && !may_wrap && operands.iter().all(|operand| holds(dtype, operand)))
        };
        let dtype = common.filter(stays).unwrap_or(self.number_type);
        let has_complex_literal =
            operands.iter().any(|operand| matches!(operand, Argument::Literal(literal) if literal.is_complex()));
        match if has_complex_literal { complex_type(dtype)? } else { dtype } {
            dtype if dtype.is_complex() && matches!(function.complex, OnComplex::Refused) => Err(Error::Unsupported(
                format!("{} has no meaning for complex numbers; take real or abs of them", function.name),
            )),
            // A function of no arrays, or only of a condition, has nothing to refuse.
            dtype if !function.domain.admits(dtype) && !operands.is_empty() => {
                Err(function.domain.refusal(function.name, dtype))
            }
            dtype => Ok((dtype, index_bound.filter(|_| dtype == DType::I32))),
        }
    }

    /// A bound on the result of a function of indices, if there is one on each of them.
    fn index_bound(&self, function: &Function, operands: &[&Argument]) -> Option<f64> {
        let (Growth::Bounded(bound) | Growth::Cancelling(bound)) = function.growth else { return None };
        let of_operand = |operand: &&Argument| {
            let (most, shape) = match operand {
                Argument::Array(value) if self.dtype(*value).ok()? == DType::I32 => {
                    (*self.index_bounds.get(&value.output)?, self.shape(*value).ok()?)
                }
                Argument::Literal(literal) => (literal.to_f64().abs(), Vec::new()),
                _ => (1.0, Vec::new()),
            };
            Some(IntegerBound { most, may_cancel: false, shape })
        };
        function
            .domain
            .admits(DType::I32)
            .then(|| bound(&operands.iter().map(of_operand).collect::<Option<Vec<_>>>()?))?
    }
}

/// The parts of an argument that are promoted to the call's one type.
fn operands_in(parameter: Parameter, argument: &Argument) -> Vec<&Argument> {
    use Parameter::*;
    match parameter {
        Array(_) | OptionalArray(_) => vec![argument],
        Arrays(_) => argument.leaves(),
        Exponent(_) if argument.whole().is_none() => vec![argument],
        Exponent(_) | Condition(_) | Integer(_) | OptionalInteger(_) | Size(_) | Other(_) | Setting(..) | Rest(_) => {
            Vec::new()
        }
    }
}
