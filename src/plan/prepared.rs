//! A plan that is compiled and allocated, and can run any number of times.

use std::collections::HashMap;
use std::fmt;
use std::time::Instant;

use ndarray::{ArrayD, ArrayViewD, AsArray, Dimension};

use super::device_array::{FROM_A_FAILED_RUN, fill_next};
use super::graph::{Graph, Op};
use super::input::{Input, entries, host_array};
use super::last_run::LastRun;
use super::loaded::{Loaded, Origin, Slot};
use super::lower::{Fallback, Lowered, lower};
use super::verdict::{few_suspects, judge};
use super::{DeviceArray, Plan, Value};
use crate::gpu::{Span, Uploads, Wait};
use crate::kernels::{Attempt, Method, Tensor};
use crate::ops::Reduction;
use crate::report::elapsed_ms;
use crate::ring::Ring;
use crate::{Error, Gpu, Report, Result, Stats};

/// The results of [`Prepared::run`], on the host.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome<E> {
    /// In standard layout, in the order that [`Plan::prepare`] was given.
    pub arrays: Vec<ArrayD<E>>,
    /// The statistics and findings.
    pub report: Report,
}

/// A [`Plan`] on the device. A rerun compiles nothing and makes no buffer or bind group.
///
/// ```
/// use kronwave::ndarray::array;
/// use kronwave::{F32, Gpu};
///
/// let first = array![[2.0]];
/// let mut plan = Gpu::new()?.plan(F32);
/// let a = plan.input(&first)?;
/// let inverse = plan.inverse(a)?;
/// let mut prepared = plan.prepare(&[inverse])?;
/// assert_eq!(prepared.run()?.arrays[0][[0, 0]], 0.5);
///
/// prepared.set_input(a, &array![[8.0]])?;
/// let outcome = prepared.run()?;
/// assert_eq!((outcome.arrays[0][[0, 0]], outcome.report.stats.submissions), (0.125, 1));
/// # Ok::<(), kronwave::Error>(())
/// ```
pub struct Prepared<R: Ring> {
    pub(super) gpu: Gpu,
    ring: R,
    pub(super) graph: Graph,
    /// The input nodes that are needed.
    inputs: HashMap<usize, Slot>,
    result_nodes: Vec<usize>,
    results: Vec<Span>,
    /// The first methods, unless a fallback needed their memory.
    pub(super) first: Option<Loaded>,
    pub(super) uploads: Uploads,
    /// What was done since the last run, for the next one's report.
    pub(super) stats: Stats,
    pub(super) last_run: LastRun,
}

impl<R: Ring> Prepared<R> {
    pub(super) async fn new(plan: Plan<'_, R>, results: &[Value], wait: Wait) -> Result<Self> {
        let start = Instant::now();
        let Plan { gpu, ring, graph, inputs: sources } = plan;
        let result_nodes = graph.results(results)?;
        let lowered = lower(&graph, &result_nodes, gpu.target(), &[])?;
        let allocate = |tensor: &Tensor| {
            let sizes: Vec<u64> =
                lowered.program.buffers[tensor.buffers.clone()].iter().map(|buffer| buffer.bytes).collect();
            let blocks = gpu.device().allocate(&sizes, lowered.placement.total_bytes, gpu.adapter().max_memory)?;
            Ok(Span {
                blocks,
                segment: tensor.segment * tensor.arith.bytes(),
                bytes: tensor.len() * tensor.arith.bytes(),
            })
        };
        let (mut inputs, mut hosted) = (HashMap::new(), Vec::new());
        for (node, tensor, strict) in &lowered.inputs {
            let Op::Input(source) = graph.nodes[*node].op else { continue };
            let slot = match &sources[source] {
                Input::Device(array) => {
                    Slot { span: array.span.clone(), origin: Origin::Device(array.last_run.clone()) }
                }
                Input::Host(view) => {
                    hosted.push((*node, view));
                    Slot { span: allocate(tensor)?, origin: Origin::Host { strict: *strict } }
                }
            };
            inputs.insert(*node, slot);
        }
        let results: Vec<Span> = lowered.results.iter().map(allocate).collect::<Result<_>>()?;
        let first = Some(Loaded::new(&gpu, lowered, &inputs, &results, 0)?);
        let stats = Stats { total_ms: elapsed_ms(start), ..Stats::default() };
        let mut prepared = Self {
            gpu,
            ring,
            graph,
            inputs,
            result_nodes,
            results,
            first,
            uploads: Uploads::default(),
            stats,
            last_run: LastRun::default(),
        };
        for (node, view) in hosted {
            prepared.upload(node, view, wait).await?;
        }
        Ok(prepared)
    }

    /// Replaces a host input for the runs that follow. The array is copied before this returns.
    ///
    /// # Errors
    /// - [`Error::Shape`] if its shape is not the first one's; [`Error::Input`] if `input` is no host input of
    ///   this plan, or as for [`Plan::prepare`]. The input then keeps its value.
    /// - [`Error::OutOfMemory`] or [`Error::Device`] if the device fails. Runs then fail until it is set again.
    pub fn set_input<'a, D: Dimension>(&mut self, input: Value, array: impl AsArray<'a, R::Elem, D>) -> Result<()> {
        let (node, view) = (self.graph.index(input)?, array.into().into_dyn());
        if !matches!(self.graph.nodes[node].op, Op::Input(_))
            || self.inputs.get(&node).is_some_and(|slot| matches!(slot.origin, Origin::Device(_)))
        {
            return Err(Error::Input("only an input from the host can be replaced".into()));
        } else if view.shape() != self.shape_of(node) {
            return Err(Error::Shape(format!(
                "the plan was prepared for {}, not for {:?}",
                self.graph.describe(input),
                view.shape()
            )));
        }
        pollster::block_on(self.upload(node, &view, Wait::Here))
    }

    async fn upload(&mut self, node: usize, view: &ArrayViewD<'_, R::Elem>, wait: Wait) -> Result<()> {
        let start = Instant::now();
        let Some(slot) = self.inputs.get(&node) else { return Ok(()) };
        let strict = matches!(slot.origin, Origin::Host { strict: true });
        let entries = entries(self.ring, view, strict, self.name_of(node))?;
        self.gpu
            .device()
            .upload(node, bytemuck::cast_slice(&entries), &slot.span, &mut self.uploads, wait, &mut self.stats)
            .await?;
        self.stats.total_ms += elapsed_ms(start);
        Ok(())
    }

    /// Runs the plan and copies the results to new host arrays.
    ///
    /// # Errors
    /// - [`Error::Singular`], [`Error::Overflow`], [`Error::DeterminantRange`] or [`Error::NoSolution`] if
    ///   the problem has no answer. The plan can still run with other inputs.
    /// - [`Error::OutOfMemory`] or [`Error::Device`] if the host or the device fails. Inputs that were
    ///   to go with a submission that failed must be set again.
    /// - [`Error::Input`] if an input is the result of a plan whose last run failed.
    pub fn run(&mut self) -> Result<Outcome<R::Elem>> {
        pollster::block_on(self.run_to_host(Wait::Here))
    }

    /// [`run`](Self::run) for any executor. The future is pending while the device works.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub async fn run_async(&mut self) -> Result<Outcome<R::Elem>> {
        self.run_to_host(Wait::Elsewhere).await
    }

    pub(super) async fn run_to_host(&mut self, wait: Wait) -> Result<Outcome<R::Elem>> {
        let mut arrays: Vec<_> =
            self.result_nodes.iter().map(|&node| host_array(&self.shape_of(node))).collect::<Result<_>>()?;
        let mut slices: Vec<&mut [R::Elem]> =
            arrays.iter_mut().map(|array| array.as_slice_mut().unwrap_or_default()).collect();
        let report = self.run_to_slices(&mut slices, wait).await?;
        Ok(Outcome { arrays, report })
    }

    /// Runs the plan and copies each result, in row-major order, into the caller's own memory.
    ///
    /// ```
    /// # use kronwave::{F32, Gpu};
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let identity = plan.eye(2)?;
    /// let mut entries = [f32::NAN; 4];
    /// plan.prepare(&[identity])?.run_into(&mut [&mut entries])?;
    /// assert_eq!(entries, [1.0, 0.0, 0.0, 1.0]);
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`run`](Self::run), and [`Error::Shape`] unless there is a slice of the right length for each.
    pub fn run_into(&mut self, results: &mut [&mut [R::Elem]]) -> Result<Report> {
        let wanted: Vec<usize> = self.results.iter().map(|span| span.bytes as usize / size_of::<R::Elem>()).collect();
        let given: Vec<usize> = results.iter().map(|slice| slice.len()).collect();
        if given != wanted {
            return Err(Error::Shape(format!("the results have the lengths {wanted:?}, and the slices {given:?}")));
        }
        pollster::block_on(self.run_to_slices(results, Wait::Here))
    }

    async fn run_to_slices(&mut self, results: &mut [&mut [R::Elem]], wait: Wait) -> Result<Report> {
        let mut rests: Vec<&mut [u8]> = results.iter_mut().map(|slice| bytemuck::cast_slice_mut(slice)).collect();
        let sink = |index: usize, part: &[u8]| {
            fill_next(&mut rests[index], part);
            Ok(())
        };
        self.execute(true, wait, sink).await
    }

    /// Runs the plan and hands the results to `sink` in parts of at most 16 MiB, in row-major order, each
    /// with its result's index. Host memory stays bounded, and nothing is handed over from a failed run.
    ///
    /// ```
    /// # use kronwave::{F32, Gpu, io::{Format, Writer}};
    /// let mut plan = Gpu::new()?.plan(F32);
    /// let identity = plan.eye(2)?;
    /// let mut text = Vec::new();
    /// let mut writer = Writer::new(&mut text, Format::Csv, &[2, 2])?;
    /// plan.prepare(&[identity])?.run_streaming(|_, part| writer.push(part))?;
    /// writer.finish()?;
    /// assert_eq!(text, b"1.0,0.0\n0.0,1.0\n");
    /// # Ok::<(), kronwave::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`run`](Self::run), and the first error of `sink`.
    pub fn run_streaming(&mut self, mut sink: impl FnMut(usize, &[R::Elem]) -> Result<()>) -> Result<Report> {
        let unaligned = |_| Error::Device("it mapped a buffer at an unaligned address".into());
        pollster::block_on(
            self.execute(true, Wait::Here, |index, part| {
                sink(index, bytemuck::try_cast_slice(part).map_err(unaligned)?)
            }),
        )
    }

    /// Runs the plan and leaves the results on the device, for [`result`](Self::result).
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn run_on_device(&mut self) -> Result<Report> {
        pollster::block_on(self.execute(false, Wait::Here, |_, _| Ok(())))
    }

    /// One of the results, where it lies on the device.
    ///
    /// # Errors
    /// [`Error::Input`] if the value is not one of the results, or the last run did not succeed. A run
    /// that was only recorded counts, until its verdict says otherwise.
    pub fn result(&self, value: Value) -> Result<DeviceArray<R>> {
        let node = self.graph.index(value)?;
        let index = self.result_nodes.iter().position(|&result| result == node);
        let index =
            index.ok_or_else(|| Error::Input("the plan was not prepared with this value as a result".into()))?;
        if !self.last_run.succeeded() {
            return Err(Error::Input("the plan has no results until a run succeeds".into()));
        }
        Ok(DeviceArray {
            gpu: self.gpu.clone(),
            ring: self.ring,
            shape: self.shape_of(node),
            span: self.results[index].clone(),
            holds_counts: self.graph.nodes[node].op == Op::ReduceRows(Reduction::Rank),
            last_run: Some(self.last_run.clone()),
        })
    }

    fn shape_of(&self, node: usize) -> Vec<usize> {
        self.graph.nodes[node].shape.iter().map(|&extent| extent as usize).collect()
    }

    fn name_of(&self, input: usize) -> &str {
        self.graph.labels.get(&input).map_or("an input", String::as_str)
    }

    /// Fails if an input's buffers may not hold its value.
    pub(super) fn check_inputs(&self) -> Result<()> {
        let lost: Vec<&str> = self.uploads.lost().map(|node| self.name_of(node)).collect();
        if !lost.is_empty() {
            return Err(Error::Device(format!("it did not receive {}, which must be set again", lost.join(" and "))));
        }
        let has_failed = |slot: &Slot| matches!(&slot.origin, Origin::Device(Some(run)) if !run.succeeded());
        match self.inputs.iter().filter(|(_, slot)| has_failed(slot)).map(|(&node, _)| node).min() {
            Some(node) => Err(Error::Input(format!("{} {FROM_A_FAILED_RUN}", self.name_of(node)))),
            None => Ok(()),
        }
    }

    /// Takes the first methods out of the plan, or loads them again.
    pub(super) fn take_first(&mut self) -> Result<Loaded> {
        self.first.take().map_or_else(|| self.load(lower(&self.graph, &self.result_nodes, self.gpu.target(), &[])?), Ok)
    }

    /// Loads a lowering, and drops the first methods if the budget has no room for both.
    fn load(&mut self, lowered: Lowered) -> Result<Loaded> {
        let room = self.gpu.adapter().max_memory - lowered.placement.total_bytes;
        self.first.take_if(|first| first.own_bytes > room);
        let other_bytes = self.first.as_ref().map_or(0, |first| first.own_bytes);
        Loaded::new(&self.gpu, lowered, &self.inputs, &self.results, other_bytes)
    }

    async fn execute(
        &mut self,
        download: bool,
        wait: Wait,
        sink: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<Report> {
        let start = Instant::now();
        self.last_run.begin();
        self.check_inputs()?;
        let gpu = self.gpu.clone();
        let (device, target) = (gpu.device(), gpu.target());
        let wanted = if download { &self.results.clone()[..] } else { &[] };
        let mut report = Report { stats: std::mem::take(&mut self.stats), ..Report::default() };
        // A fallback serves this run only: other inputs may suit the first method again.
        let (mut fallbacks, mut fallback) = (Vec::new(), None);
        let first = self.take_first()?;
        let mut loaded = self.first.insert(first);
        let fetched = loop {
            report.stats.device_bytes = report.stats.device_bytes.max(loaded.device_bytes);
            let (status, fetched) =
                device.run(&mut loaded.executable, &mut self.uploads, wanted, wait, &mut report.stats).await?;
            let with = |attempt: Attempt| {
                let suspects = match fallbacks.iter().rfind(|earlier: &&Fallback| earlier.attempt.node == attempt.node)
                {
                    None => few_suspects(&loaded.checks, &status, attempt.node),
                    Some(earlier) if earlier.attempt.method == Method::Exact => earlier.suspects.clone(),
                    Some(_) => Vec::new(),
                };
                [&fallbacks[..], &[Fallback { attempt, suspects }]].concat()
            };
            let lowered = |next: Attempt| lower(&self.graph, &self.result_nodes, target, &with(next));
            let available = |next: Attempt| lowered(next).is_ok();
            let Some(next) =
                judge(&loaded.checks, &status, self.graph.arith, target.options.force, available, &mut report)?
            else {
                break fetched;
            };
            log::info!("the {} runs again, by the method {:?}", self.graph.nodes[next.node].op.name(), next.method);
            let lowered = lowered(next)?;
            fallbacks = with(next);
            drop(fallback.take());
            loaded = fallback.insert(self.load(lowered)?);
        };
        self.last_run.accept();
        device.deliver(wanted, fetched, wait, &mut report.stats, sink).await?;
        report.stats.total_ms += elapsed_ms(start);
        Ok(report)
    }
}

impl<R: Ring> fmt::Debug for Prepared<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prepared")
            .field("ring", &self.ring)
            .field("results", &self.results.len())
            .finish_non_exhaustive()
    }
}
