//! The matrix operations of a formula: each runs alone on the device, and the host checks it.

use kronwave::Argument;
use kronwave::ndarray::ArrayD;
use kronwave::num_complex::Complex;
use kronwave::untyped::{Call, Graph, HostArray, HostView, Input};
use kronwave::{DType, Gpu, Result, Ring, Value};

use super::entries::OnHost;
use super::parts::{Known, Parts};
use crate::number::Number;
use crate::verify::check::cannot_follow;
use crate::verify::linalg::LinalgCheck;
use crate::verify::stack::{Batch, Stack};
use crate::verify::{Check, Finding};

/// Computes some values of a graph on the device.
pub(super) fn run(gpu: &Gpu, graph: &Graph, values: &[Value], inputs: &[HostView]) -> Result<Vec<Parts>> {
    let inputs = Vec::from_iter(inputs.iter().cloned().map(Input::Host));
    let results = gpu.compile(graph, values)?.call_to_host(&inputs)?;
    Ok(results.arrays.iter().map(|array| Parts::from(&array.view())).collect())
}

/// The operands, the results and the witness that a check takes. The call runs unless its results are `given`.
pub(super) fn linalg_arrays(
    gpu: &Gpu,
    (call, check): (&Call, &LinalgCheck),
    known: &Known,
    on_host: &OnHost,
    given: Option<Vec<Parts>>,
) -> Result<[Vec<Parts>; 3]> {
    let is_operand = |position: usize, argument: &Argument| {
        argument.array().is_some() || (check.bound_position() == Some(position) && *argument != Argument::None)
    };
    let positions = Vec::from_iter((0..call.arguments.len()).filter(|&at| is_operand(at, &call.arguments[at])));
    let operands: Vec<Parts> =
        positions.iter().map(|&at| on_host.parts(&call.arguments[at], known)).collect::<Result<_>>()?;
    let alone = |function: &str, mut arguments: Vec<Argument>, count: usize| {
        let (mut graph, operands) = (Graph::new(call.dtype)?, &operands[..count]);
        // The device decides what the NaN that `--force` has left makes of each result.
        if operands.iter().flat_map(Parts::entries).any(|entry| !entry.is_finite()) {
            graph.spare_non_finite();
        }
        let (dtypes, arrays): (Vec<_>, Vec<_>) =
            operands.iter().map(|operand| in_precision(call.dtype, operand)).unzip();
        for ((&position, dtype), operand) in positions.iter().zip(dtypes).zip(operands) {
            arguments[position] = graph.placeholder(dtype, operand.real.shape())?.into();
        }
        let values = graph.call_for_results(function, &arguments, &[])?;
        run(gpu, &graph, &values, &Vec::from_iter(arrays.iter().map(HostArray::view)))
    };
    let results = given.map_or_else(|| alone(call.function, call.arguments.clone(), operands.len()), Ok)?;
    let witness = check.witness().map(|(function, rest)| alone(function, [&call.arguments[..1], rest].concat(), 1));
    let witness = witness.transpose()?.unwrap_or_default();
    Ok([operands, results, witness])
}

/// An array in the real or the complex type that has the precision of `dtype`.
pub(super) fn in_precision(dtype: DType, array: &Parts) -> (DType, HostArray) {
    match (dtype.real(), &array.imaginary) {
        (DType::F32, None) => (DType::F32, HostArray::F32(array.real.mapv(f32::nearest))),
        (DType::F32, Some(_)) => {
            (DType::C64, HostArray::C64(array.joined().mapv(|z| Complex::new(z.re as f32, z.im as f32))))
        }
        (_, None) => (DType::F64, HostArray::F64(array.real.clone())),
        (_, Some(_)) => (DType::C128, HostArray::C128(array.joined())),
    }
}

/// The result of any other call, which is real, and what its check found.
pub(super) fn on_device<R: Ring<Elem: Number>>(
    gpu: &Gpu,
    ring: R,
    call: &Call,
    known: &Known,
    on_host: &OnHost,
) -> Result<(ArrayD<f64>, Finding)> {
    // Only a Kronecker product takes scalars, so any other literal is an exponent or a size.
    let is_array = |argument: &Argument| argument.array().is_some() || call.function == "kron";
    let arrays = call.arguments.iter().filter(|argument| is_array(argument));
    let mut arrays: Vec<_> =
        arrays.map(|argument| Ok(on_host.array(argument, call.dtype, known)?.into_owned())).collect::<Result<_>>()?;
    // `--force` lets NaN reach an operation, but the library takes none as an input.
    let has_nan = arrays.iter().flatten().any(|entry| !entry.is_finite());
    if let ("kron", true, [a, b]) = (call.function, has_nan, &arrays[..]) {
        return Ok((kron(on_host, a, b)?, Finding::default()));
    }
    let undefined = if has_nan { replace_undefined_members(call.function, &mut arrays) } else { Vec::new() };
    let arrays: Vec<_> = arrays.into_iter().map(|array| array.mapv(R::Elem::nearest)).collect();

    let (mut graph, mut arguments) = (Graph::new(ring.dtype())?, call.arguments.clone());
    for (argument, array) in arguments.iter_mut().filter(|argument| is_array(argument)).zip(&arrays) {
        *argument = graph.placeholder(ring.dtype(), array.shape())?.into();
    }
    let value = graph.call(call.function, &arguments, &[])?;
    let inputs = Vec::from_iter(arrays.iter().map(|array| array.view().into()));
    let entries = Vec::from_iter(run(gpu, &graph, &[value], &inputs)?.remove(0).real.into_iter().map(R::Elem::nearest));

    let shape = graph.shape(value)?;
    let mut check = Check::of_call(ring, call, arrays.iter().collect(), &shape)?;
    check.take(&entries);
    let length = entries.len().checked_div(undefined.len()).unwrap_or(1).max(1);
    let defined =
        |(at, entry): (usize, R::Elem)| if undefined.get(at / length) == Some(&true) { f64::NAN } else { entry.into() };
    let result = ArrayD::from_shape_vec(shape, entries.into_iter().enumerate().map(defined).collect());
    Ok((result.map_err(|_| cannot_follow(call.function))?, check.finish()?))
}

/// NumPy's `kron` on the host: the product of the factors with their axes interleaved.
pub(super) fn kron(on_host: &OnHost, a: &ArrayD<f64>, b: &ArrayD<f64>) -> Result<ArrayD<f64>> {
    let rank = a.ndim().max(b.ndim());
    let [a_shape, b_shape] = [a, b].map(|factor| [&vec![1; rank - factor.ndim()][..], factor.shape()].concat());
    let reshaped = |x: ArrayD<f64>, shape: Vec<usize>| x.into_shape_clone(shape).map_err(|_| cannot_follow("kron"));
    let a = reshaped(a.clone(), a_shape.iter().flat_map(|&extent| [extent, 1]).collect())?;
    let b = reshaped(b.clone(), b_shape.iter().flat_map(|&extent| [1, extent]).collect())?;
    let shape = a_shape.iter().zip(&b_shape).map(|(a, b)| a * b).collect();
    reshaped(on_host.zip(&a, &b, &|x, y| x * y)?, shape)
}

/// Puts a harmless matrix in the place of each one that is not finite, and tells for each member of the result whether
/// it depends on such a matrix.
fn replace_undefined_members(operation: &str, operands: &mut [ArrayD<f64>]) -> Vec<bool> {
    let stacks: Vec<_> = operands.iter().map(|operand| Stack::new(operand)).collect();
    let batch = Batch::of(&stacks.iter().collect::<Vec<_>>());
    let is_undefined =
        |index| stacks.iter().any(|stack| stack.at(&batch, index).iter().any(|entry| !entry.is_finite()));
    let members = if operands.iter().any(|operand| operand.is_empty()) { 0 } else { batch.count() };
    let undefined = (0..members).map(is_undefined).collect();

    let diagonal = f64::from(matches!(operation, "inv" | "solve" | "matrix_power"));
    for operand in operands {
        let Stack { rows, cols, .. } = Stack::new(operand);
        *operand = operand.as_standard_layout().into_owned();
        let members = operand.as_slice_mut().unwrap_or_default().chunks_mut((rows * cols).max(1));
        for member in members.filter(|member| member.iter().any(|entry| !entry.is_finite())) {
            member.fill(0.0);
            member.iter_mut().step_by(cols + 1).for_each(|entry| *entry = diagonal);
        }
    }
    undefined
}
