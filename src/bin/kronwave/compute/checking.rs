//! Gives a result of any type to the host's check, for `--verify`.

use kronwave::ndarray::ArrayD;
use kronwave::untyped::{Graph, HostArray, HostView};
use kronwave::{DType, Error, F32, F64, Gpu, Result, Ring, Scalar, Value, io};

use super::inputs::Operand;
use crate::arrays::{entries, typed, unsupported};
use crate::failure::Failure;
use crate::number::Number;
use crate::verify::{Check, Finding, judge, whole_formula, wide_call};

/// A result that is to be checked.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub gpu: &'a Gpu,
    pub graph: &'a Graph,
    pub value: Value,
    pub shape: &'a [usize],
    pub operands: &'a [Operand],
    /// Whether the graph is a script's, and not one call.
    pub is_formula: bool,
}

/// Takes a result a part at a time.
pub trait Checker {
    fn take(&mut self, part: &HostView) -> Result<()>;

    fn finish(self: Box<Self>) -> Result<Finding>;
}

impl<'a> Subject<'a> {
    pub fn checker(self) -> Result<Box<dyn Checker + 'a>> {
        match io::result_type(self.graph, self.value)? {
            DType::F32 if self.graph.has_complex_values() => Held::boxed(self, HostArray::F32),
            DType::F64 if self.graph.has_complex_values() => Held::boxed(self, HostArray::F64),
            DType::C64 => Held::boxed(self, HostArray::C64),
            DType::C128 => Held::boxed(self, HostArray::C128),
            DType::F32 => self.real_checker(F32),
            DType::F64 => self.real_checker(F64),
            DType::Mod(ring) => self.real_checker(ring),
            wide @ (DType::Mod64(_) | DType::Field(_)) if self.is_formula => Err(Error::Unsupported(format!(
                "the host's check cannot follow a formula in this ring, {wide}; leave out --verify"
            ))),
            DType::Mod64(_) => Held::boxed(self, HostArray::U64),
            DType::Field(_) => Held::boxed(self, HostArray::U32),
            DType::I32 => Held::boxed(self, HostArray::I32),
            other => Err(unsupported(other)),
        }
    }

    /// Says what was found, and fails if the result is wrong, unless it is forced.
    pub fn announce(self, finding: Finding, force: bool) -> std::result::Result<(), Failure> {
        let dtype = self.graph.number_type();
        let judge = match dtype {
            DType::F32 => judge::<f32>,
            DType::F64 => judge::<f64>,
            _ => judge::<u32>,
        };
        judge(finding, self.is_formula, force).announce(dtype, force)
    }

    fn real_checker<R: Ring<Elem: Number>>(self, ring: R) -> Result<Box<dyn Checker + 'a>> {
        let inputs = self.operands.iter().map(|operand| typed(&operand.array)).collect::<Result<_>>()?;
        Ok(Box::new(match self.is_formula {
            true => Check::of_formula(self.gpu, ring, self.graph, self.value, inputs)?,
            false => Check::of_call(ring, &self.graph.calls()[0], inputs, self.shape)?,
        }))
    }
}

impl<E: Number> Checker for Check<'_, E> {
    fn take(&mut self, part: &HostView) -> Result<()> {
        entries(part).map(|entries| Check::take(self, entries))
    }

    fn finish(self: Box<Self>) -> Result<Finding> {
        Check::finish(*self)
    }
}

/// The whole result of a graph that has complex values or wide exact ones, or that gives indices.
struct Held<'a, E> {
    subject: Subject<'a>,
    entries: Vec<E>,
    untyped: fn(ArrayD<E>) -> HostArray,
}

impl<'a, E: Scalar> Held<'a, E> {
    fn boxed(subject: Subject<'a>, untyped: fn(ArrayD<E>) -> HostArray) -> Result<Box<dyn Checker + 'a>> {
        let mut entries = Vec::new();
        let no_room = |_| Error::Limit("the host has no room for the whole result; leave out --verify".into());
        entries.try_reserve_exact(subject.shape.iter().product()).map_err(no_room)?;
        Ok(Box::new(Self { subject, entries, untyped }))
    }
}

impl<E: Scalar> Checker for Held<'_, E> {
    fn take(&mut self, part: &HostView) -> Result<()> {
        entries(part).map(|entries| self.entries.extend_from_slice(entries))
    }

    fn finish(self: Box<Self>) -> Result<Finding> {
        let Subject { gpu, graph, value, shape, operands, is_formula } = self.subject;
        let incomplete = |_| Error::Device("it gave a result of the wrong length".into());
        let result = (self.untyped)(ArrayD::from_shape_vec(shape, self.entries).map_err(incomplete)?);
        let inputs: Vec<HostView> = operands.iter().map(|operand| operand.array.view()).collect();
        if graph.number_type().is_exact() && !is_formula {
            return wide_call(&graph.calls()[0], &inputs, &result.view());
        }
        whole_formula(gpu, graph, value, &inputs, &result)
    }
}
