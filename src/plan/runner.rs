//! Runs a graph on a device, with its fallbacks. The typed and the untyped face are both thin layers on this.

use std::time::Instant;

use super::array::{Array, FROM_A_FAILED_RUN, Input, allocate_array, fill_next};
use super::input::device_entries;
use super::last_run::LastRun;
use super::loaded::{Bindings, Bound, Interface, Loaded, Origin};
use crate::dtype::{HostView, Unpacking, mapped_entries};
use crate::gpu::{Fetched, Span, Uploads, Wait};
use crate::graph::{ArrayType, Attempts, Checks, Graph, Judgement, Lowered, LoweredInput, Output, Value, lower};
use crate::record::{Remarks, Tensor};
use crate::report::elapsed_ms;
use crate::settings::Target;
use crate::{Error, ErrorKind, Gpu, Report, Result, Stats, Warning};

pub(crate) struct Runner {
    pub(super) gpu: Gpu,
    pub(super) graph: Graph,
    /// As they are stored, which for residues mod 2 may be packed.
    pub(super) results: Vec<Output>,
    /// As they are delivered.
    result_types: Vec<ArrayType>,
    interface: Interface,
    /// The memory of the first methods, with the inputs and the results.
    first_bytes: u64,
    pub(super) bindings: Bindings,
    /// The first methods until they are loaded, which needs every input to be bound.
    lowered: Option<Lowered>,
    /// The first methods on the device, unless a fallback needed their memory.
    pub(super) first: Option<Loaded>,
    pub(super) uploads: Uploads,
    /// What was done since the last run, for the next one's report.
    pub(super) stats: Stats,
    pub(super) last_run: LastRun,
}

/// A run that was accepted, and whose results may still have to be delivered.
struct Accepted {
    report: Report,
    /// None if the results stay on the device.
    fetched: Option<Fetched>,
}

type Sink<'a> = dyn FnMut(usize, &[u8]) -> Result<()> + 'a;

enum Next {
    Accept(Remarks),
    Rerun(Attempts, Box<Lowered>),
}

impl Runner {
    /// Lowers the graph. Nothing is compiled or allocated yet.
    pub fn new(gpu: &Gpu, mut graph: Graph, results: &[Value]) -> Result<Self> {
        let stored = graph.as_stored(results)?;
        Self::storing(gpu, graph, results, stored)
    }

    /// As [`new`](Self::new), with a word or more for each entry of a result, since its buffer may be lent to the caller.
    pub fn unpacked(gpu: &Gpu, graph: Graph, results: &[Value]) -> Result<Self> {
        let stored = graph.outputs(results)?;
        Self::storing(gpu, graph, results, stored)
    }

    fn storing(gpu: &Gpu, graph: Graph, values: &[Value], results: Vec<Output>) -> Result<Self> {
        let start = Instant::now();
        let result_types = values.iter().map(|&value| graph.array_type(value)).collect::<Result<_>>()?;
        let lowered = lower(&graph, &results, gpu.target(), &Attempts::new())?;
        Ok(Self {
            gpu: gpu.clone(),
            graph,
            results,
            result_types,
            interface: Interface { inputs: lowered.inputs.clone(), results: lowered.results.clone() },
            first_bytes: lowered.placement.total_bytes,
            bindings: Bindings::default(),
            lowered: Some(lowered),
            first: None,
            uploads: Uploads::default(),
            stats: Stats { total_ms: elapsed_ms(start), ..Stats::default() },
            last_run: LastRun::default(),
        })
    }

    pub fn precompile(&self) -> Result<()> {
        self.lowered.as_ref().map_or(Ok(()), |lowered| self.gpu.device().precompile(&lowered.program))
    }

    /// Gives every placeholder its array, and makes all ready for a run. Results that were handed out keep their
    /// buffers, and the run gets new ones.
    pub async fn bind(&mut self, inputs: &[Input<'_>], wait: &Wait) -> Result<()> {
        let start = Instant::now();
        let placeholders = self.graph.placeholders();
        if inputs.len() != placeholders.len() {
            return Err(Error::Input(format!(
                "the graph has {} inputs, and {} are given",
                placeholders.len(),
                inputs.len()
            )));
        }
        inputs.iter().enumerate().try_for_each(|(position, input)| self.check_fits(position, input))?;

        for LoweredInput { position, tensor, .. } in &self.interface.inputs {
            let bound = match (&inputs[*position], self.bindings.inputs.remove(position)) {
                (Input::Host(_), Some(own @ Bound { origin: Origin::Host, .. })) => own,
                (Input::Host(_), _) => Bound { span: self.allocate(tensor)?, origin: Origin::Host },
                (Input::Device(array), _) => {
                    self.uploads.forget(*position);
                    Bound { span: array.span.clone(), origin: Origin::Device(array.last_run.clone()) }
                }
            };
            self.bindings.inputs.insert(*position, bound);
        }
        if self.last_run.is_shared() || self.bindings.results.len() != self.results.len() {
            self.bindings.results =
                self.interface.results.iter().map(|tensor| self.allocate(tensor)).collect::<Result<_>>()?;
            self.last_run = LastRun::default();
        }
        self.first = self.first.take().map(|first| first.rebound(&self.gpu, &self.bindings)).transpose()?;
        self.first = Some(self.take_first()?);
        self.stats.total_ms += elapsed_ms(start);

        for (position, input) in inputs.iter().enumerate() {
            if let Input::Host(view) = input {
                self.upload(position, view, wait).await?;
            }
        }
        Ok(())
    }

    /// Passes the outcome of a run on, unless NaN or an infinity in an input from the device explains its trouble. Only then
    /// are those searched, so a run that goes well pays nothing.
    pub fn blaming_inputs(&self, inputs: &[Input], outcome: Result<Report>) -> Result<Report> {
        let is_of_matrices =
            |warning: &Warning| !matches!(warning, Warning::InvalidOperation | Warning::NotStopped { .. });
        let has_trouble = match &outcome {
            Ok(report) => !report.singular.is_empty() || report.warnings.iter().any(is_of_matrices),
            Err(error) => error.kind() == ErrorKind::NoAnswer,
        };
        for LoweredInput { position, tensor, strict } in &self.interface.inputs {
            if let (Input::Device(array), true) = (&inputs[*position], has_trouble && *strict && tensor.dtype.rounds())
            {
                device_entries(tensor.dtype, &array.read()?.view(), true, self.name_of(*position))?;
            }
        }
        outcome
    }

    /// Lets go of every buffer. The next [`bind`](Self::bind) loads the first methods again.
    pub fn unload(&mut self) {
        (self.first, self.bindings) = (None, Bindings::default());
        (self.uploads, self.last_run) = (Uploads::default(), LastRun::default());
    }

    /// Replaces one input from the host, and leaves all else as it is bound.
    pub(super) fn replace_input(&mut self, input: Value, view: HostView) -> Result<()> {
        let is_on_device =
            |position| matches!(self.bindings.inputs.get(&position), Some(Bound { origin: Origin::Device(_), .. }));
        self.graph.output(input)?;
        match self.graph.placeholders().iter().position(|&placeholder| placeholder == input) {
            Some(position) if !is_on_device(position) => {
                self.check_fits(position, &Input::Host(view.clone()))?;
                pollster::block_on(self.upload(position, &view, &self.gpu.blocking()))
            }
            _ => Err(Error::Input("only an input from the host can be replaced".into())),
        }
    }

    /// Fails unless the array has the placeholder's shape, and on the device also its type.
    fn check_fits(&self, position: usize, input: &Input) -> Result<()> {
        let placeholder = self.graph.placeholders()[position];
        let shape = match input {
            Input::Host(view) => view.shape(),
            Input::Device(array) => array.shape(),
        };
        if shape != self.graph.shape(placeholder)? {
            let prepared = self.graph.describe(placeholder);
            return Err(Error::Shape(format!("the plan was prepared for {prepared}, not for {shape:?}")));
        }
        let (Input::Device(array), dtype) = (input, self.graph.dtype(placeholder)?) else { return Ok(()) };
        if array.dtype != dtype {
            return Err(Error::Input(format!(
                "{} is an array of {}, not of {dtype}",
                self.name_of(position),
                array.dtype
            )));
        }
        array.check_usable(&self.gpu)
    }

    fn allocate(&self, tensor: &Tensor) -> Result<Span> {
        allocate_array(&self.gpu, tensor.dtype, &tensor.shape, self.first_bytes)
    }

    /// Copies new entries to the buffers of a placeholder that is bound to the host.
    async fn upload(&mut self, position: usize, view: &HostView<'_>, wait: &Wait) -> Result<()> {
        let start = Instant::now();
        let needed = &self.interface.inputs;
        let Ok(index) = needed.binary_search_by_key(&position, |input| input.position) else { return Ok(()) };
        let dtype = self.graph.dtype(self.graph.placeholders()[position])?;
        let entries = device_entries(dtype, view, needed[index].strict, self.name_of(position))?;
        let (bytes, span) = ((*entries).as_ref(), &self.bindings.inputs[&position].span);
        self.gpu.device().upload(position, bytes, span, &mut self.uploads, wait, &mut self.stats).await?;
        self.stats.total_ms += elapsed_ms(start);
        Ok(())
    }

    fn name_of(&self, position: usize) -> &str {
        self.graph.label_of(self.graph.placeholders()[position]).unwrap_or("an input")
    }

    /// Fails if an input's buffers may not hold its value.
    pub(super) fn check_inputs(&self) -> Result<()> {
        let lost: Vec<&str> = self.uploads.lost().map(|position| self.name_of(position)).collect();
        if !lost.is_empty() {
            return Err(Error::Device(format!("it did not receive {}, which must be set again", lost.join(" and "))));
        }
        let has_failed = |bound: &Bound| matches!(&bound.origin, Origin::Device(Some(run)) if !run.succeeded());
        match self.bindings.inputs.iter().find(|(_, bound)| has_failed(bound)) {
            Some((&position, _)) => Err(Error::Input(format!("{} {FROM_A_FAILED_RUN}", self.name_of(position)))),
            None => Ok(()),
        }
    }

    /// Takes the first methods out, and loads them if they are not loaded.
    pub(super) fn take_first(&mut self) -> Result<Loaded> {
        if let Some(first) = self.first.take() {
            return Ok(first);
        }
        let lowered = self.lowered.take().map_or_else(|| self.lower(&Attempts::new()), Ok)?;
        self.load(lowered)
    }

    fn lower(&self, attempts: &Attempts) -> Result<Lowered> {
        lower(&self.graph, &self.results, self.gpu.target(), attempts)
    }

    /// Loads a lowering, and drops the first methods if the budget has no room for both.
    fn load(&mut self, lowered: Lowered) -> Result<Loaded> {
        let room = self.gpu.adapter().max_memory - lowered.placement.total_bytes;
        self.first.take_if(|first| first.own_bytes > room);
        let other_bytes = self.first.as_ref().map_or(0, |first| first.own_bytes);
        Loaded::new(&self.gpu, lowered, &self.bindings, other_bytes)
    }

    /// Runs until the checks accept or refuse. With `fetch`, small results come back with the run.
    async fn run(&mut self, fetch: bool, wait: &Wait) -> Result<Accepted> {
        let start = Instant::now();
        self.last_run.begin();
        self.check_inputs()?;
        let mut report = Report { stats: std::mem::take(&mut self.stats), ..Report::default() };
        // A fallback serves this run only: other inputs may suit the first methods again.
        let (mut attempts, mut fallback) = (Attempts::new(), None);
        let first = self.take_first()?;
        let mut loaded = self.first.insert(first);
        loop {
            report.stats.device_bytes = report.stats.device_bytes.max(loaded.device_bytes);
            let (device, wanted) = (self.gpu.device(), if fetch { &self.bindings.results[..] } else { &[] });
            let (checks, lowering) = (loaded.checks.clone(), (&self.graph, &self.results[..], self.gpu.target()));
            let has_failed =
                |status: &[u32]| !matches!(judge(lowering, &checks, status, &attempts), Ok(Next::Accept(_)));
            let (status, fetched) = device
                .run(&mut loaded.executable, &mut self.uploads, wanted, &has_failed, wait, &mut report.stats)
                .await?;
            match judge(lowering, &checks, &status, &attempts)? {
                Next::Accept(remarks) => {
                    self.last_run.accept();
                    report.take_remarks(remarks);
                    report.stats.total_ms += elapsed_ms(start);
                    return Ok(Accepted { report, fetched: fetch.then_some(fetched) });
                }
                Next::Rerun(next, lowered) => {
                    for (&node, attempt) in next.iter().filter(|&(node, attempt)| attempts.get(node) != Some(attempt)) {
                        log::info!(
                            "the {} runs again, by the method {:?}",
                            self.graph.nodes()[node].op.name(),
                            attempt.method
                        );
                    }
                    attempts = next;
                    drop(fallback.take());
                    loaded = fallback.insert(self.load(*lowered)?);
                }
            }
        }
    }

    /// Hands each result of a run with `fetch` to `sink`, in order and in parts, with its index.
    async fn deliver(
        &self,
        run: Accepted,
        wait: &Wait,
        mut sink: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<Report> {
        let mut unpackings = Vec::from_iter((0..self.results.len()).map(|index| self.unpacking(index)));
        let sink = |index: usize, part: &[u8]| match &mut unpackings[index] {
            Some(unpacking) => unpacking.push(mapped_entries(part)?, |entries| sink(index, entries)),
            None => sink(index, part),
        };
        let (start, Accepted { mut report, fetched }) = (Instant::now(), run);
        if let Some(fetched) = fetched {
            self.gpu.device().deliver(&self.bindings.results, fetched, wait, &mut report.stats, sink).await?;
        }
        report.stats.total_ms += elapsed_ms(start);
        Ok(report)
    }

    /// Runs, and leaves the results on the device.
    pub async fn run_on_device(&mut self, wait: &Wait) -> Result<Report> {
        Ok(self.run(false, wait).await?.report)
    }

    /// Runs, and copies each result into bytes of its length.
    pub async fn run_into(&mut self, mut results: Vec<&mut [u8]>, wait: &Wait) -> Result<Report> {
        let run = self.run(true, wait).await?;
        let sink = |index: usize, part: &[u8]| {
            fill_next(&mut results[index], part);
            Ok(())
        };
        self.deliver(run, wait, sink).await
    }

    /// Runs, and hands each result to `sink` in parts, with its index.
    pub fn stream(&mut self, sink: &mut Sink) -> Result<Report> {
        let wait = self.gpu.blocking();
        let run = pollster::block_on(self.run(true, &wait))?;
        pollster::block_on(self.deliver(run, &wait, sink))
    }

    pub(super) fn result_types(&self) -> impl Iterator<Item = &ArrayType> {
        self.result_types.iter()
    }

    /// For a result that is stored packed.
    fn unpacking(&self, index: usize) -> Option<Unpacking> {
        let array = &self.result_types[index];
        array
            .shape
            .last()
            .filter(|_| array != self.graph.type_of(self.results[index]))
            .map(|&cols| Unpacking::new(cols))
    }

    /// The result at an index, where it lies.
    pub(super) fn result(&self, index: usize) -> Array {
        let array = &self.result_types[index];
        let seems_packed = array.dtype.packed_shape(&array.shape).is_some() && self.unpacking(index).is_none();
        Array {
            gpu: self.gpu.clone(),
            dtype: if seems_packed { array.dtype.unpacked() } else { array.dtype },
            shape: array.host_shape(),
            span: self.bindings.results[index].clone(),
            last_run: Some(self.last_run.clone()),
        }
    }
}

/// Nearly always all the methods that the checks ask for fit the limits together, which one lowering shows. Only if they
/// do not is each one tried on its own.
fn judge(
    (graph, results, target): (&Graph, &[Output], &Target),
    checks: &Checks,
    status: &[u32],
    attempts: &Attempts,
) -> Result<Next> {
    let lowered = |attempts: &Attempts| lower(graph, results, target, attempts);
    let next = |judgement| match judgement {
        Judgement::Accepted(remarks) => Ok(Next::Accept(remarks)),
        Judgement::Retry(attempts) => lowered(&attempts).map(|lowered| Next::Rerun(attempts, Box::new(lowered))),
    };
    let force = target.options.force;
    next(checks.judge(status, force, attempts, &|_| true)?)
        .or_else(|_| next(checks.judge(status, force, attempts, &|attempts| lowered(attempts).is_ok())?))
}

impl Report {
    /// Enters and logs what the checks of the accepted run have found.
    pub(super) fn take_remarks(&mut self, Remarks { warnings, warning_lines, overridden, residual }: Remarks) {
        warnings.iter().for_each(|warning| log::warn!("{warning}"));
        overridden.iter().for_each(|singular| log::warn!("{singular}"));
        (self.warnings, self.warning_lines) = (warnings, warning_lines);
        (self.singular, self.residual) = (overridden, residual);
    }
}
