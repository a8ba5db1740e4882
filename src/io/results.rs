//! The results of a graph in pieces, as a [`Writer`](super::Writer) takes them.

use crate::dtype::{DType, HostView, mapped_view};
use crate::plan::Runner;
use crate::untyped::{Graph, Input};
use crate::{Gpu, Report, Result, Value};

/// The type in which [`stream_results`] gives a value: the graph's number type, or the complex type of that precision.
/// So truth values and indices come as numbers. Only pivots, and indices that are made of them, stay indices.
///
/// # Errors
/// [`Error::Input`](crate::Error::Input) if the value is another graph's.
pub fn result_type(graph: &Graph, value: Value) -> Result<DType> {
    let (real, is_complex) = (graph.number_type(), graph.dtype(value)?.is_complex());
    if graph.is_kept_index(value) {
        return Ok(DType::I32);
    }
    Ok(real.complex().filter(|_| is_complex).unwrap_or(real))
}

/// Runs a graph on an array for each placeholder, and hands the results to `sink` in row-major order, as vectors of at
/// most 16 MiB, each with its result's index. Unlike those of a typed plan, real and complex results may come from one run.
///
/// ```
/// use kronwave::untyped::{Graph, HostView};
/// use kronwave::{DType, Gpu, io};
///
/// let mut graph = Graph::new(DType::F32)?;
/// let script = graph.script("z = 3 * ones(2) + 4j; r = real(z)", &[])?;
/// io::stream_results(&Gpu::new()?, graph, &[], &[script.get("z")?, script.get("r")?], |index, part| {
///     assert!(matches!((index, part), (0, HostView::C64(_)) | (1, HostView::F32(_))));
///     Ok(())
/// })?;
/// # Ok::<(), kronwave::Error>(())
/// ```
///
/// # Errors
/// Those of [`Gpu::compile`] and [`Compiled::call`](crate::untyped::Compiled::call), and the first error of `sink`.
pub fn stream_results(
    gpu: &Gpu,
    mut graph: Graph,
    inputs: &[HostView],
    results: &[Value],
    mut sink: impl FnMut(usize, HostView) -> Result<()>,
) -> Result<Report> {
    let types = results.iter().map(|&result| result_type(&graph, result)).collect::<Result<Vec<_>>>()?;
    let numbers = results.iter().zip(&types).map(|(&result, &dtype)| graph.as_number(result, dtype));
    let numbers = numbers.collect::<Result<Vec<_>>>()?;
    let mut runner = Runner::new(gpu, graph, &numbers)?;
    pollster::block_on(runner.bind(&Vec::from_iter(inputs.iter().cloned().map(Input::Host)), &gpu.blocking()))?;
    runner.stream(&mut |index, bytes| sink(index, mapped_view(types[index], bytes)?))
}
