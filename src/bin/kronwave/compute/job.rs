//! Runs one command, and streams its result to the output.

use kronwave::advice::IntegerWatch;
use kronwave::ndarray::{ArrayD, Axis, Slice};
use kronwave::untyped::{Graph, HostView};
use kronwave::{DType, Error, Gpu, NumberSystem, Report, Result, Scalar, Value, io};

use super::Operation;
use super::broadcast::warn_of_columns;
use super::checking::Subject;
use super::inputs::{Inputs, Operand};
use super::remedies::{Circumstances, EXACT_FLAG, EXACT_INTEGERS, refused_graph};
use super::script::ScriptArgs;
use crate::arrays::{entries, part, typed, with_system};
use crate::failure::Failure;
use crate::messages::{print, say, shown};
use crate::output::{Output, Push};
use crate::shards::{Checksum, Record};

type Outcome = std::result::Result<Report, Failure>;

/// Makes a result, and hands over its parts.
type Produce<'a> = Box<dyn FnOnce(&mut Push) -> Outcome + 'a>;

/// Takes the next entries of the result at an index.
type Sink<'a> = dyn FnMut(usize, &HostView) -> Result<()> + 'a;

/// Makes several results, and hands over their parts.
type Run<'a> = Box<dyn FnOnce(&mut Sink) -> Outcome + 'a>;

/// What looks at a result while it is written.
struct Onlookers<'a> {
    graph: &'a Graph,
    result: Value,
    integers: IntegerWatch<'a>,
}

pub struct Job<'a> {
    gpu: &'a Gpu,
    /// The type of the real values.
    number_type: DType,
    /// That of the widest operand.
    dtype: DType,
    operation: &'a Operation,
    operands: Vec<Operand>,
}

impl<'a> Job<'a> {
    pub fn new(gpu: &'a Gpu, operation: &'a Operation, inputs: Inputs) -> Self {
        let (dtype, Inputs { mut operands, number_type, .. }) = (inputs.widest_type(), inputs);
        if let Operation::Iterate { .. } = operation {
            operands[1].make_vector();
        }
        // The two operands of bands have one type.
        if dtype.is_complex() && operation.runs_in_bands() {
            operands.iter_mut().for_each(Operand::make_complex);
        }
        Self { gpu, number_type, dtype, operation, operands }
    }

    /// A run uses up its graph, so the onlookers have another.
    fn graph(&self) -> Result<(Graph, Vec<Value>)> {
        self.operation.graph(self.number_type, &self.operands)
    }

    /// Runs the whole command as one graph.
    fn stream(&self, sink: &mut Sink) -> Outcome {
        let (graph, results) = self.graph()?;
        let inputs: Vec<HostView> = self.operands.iter().map(|operand| operand.array.view()).collect();
        Ok(io::stream_results(self.gpu, graph, &inputs, &results, |index, part| sink(index, &part))?)
    }

    fn is_integer_determinant(&self) -> bool {
        matches!(self.operation, Operation::Det { .. })
            && self.operands[0].integer_bound.is_some()
            && !self.dtype.is_complex()
    }

    /// `outputs` has one for each name that a script saves, and then the command's own.
    pub fn run(&self, mut outputs: Vec<Output>) -> Outcome {
        let (graph, results) = &self.graph().map_err(|error| refused_graph(error, self.dtype))?;
        let onlookers = |&result: &Value| {
            let origins = self.operands.iter().map(Operand::origin).collect();
            let is_script = matches!(self.operation, Operation::Eval { .. });
            let watch = if is_script { IntegerWatch::of_formula } else { IntegerWatch::of_function };
            Onlookers { graph, result, integers: watch(graph, result, origins) }
        };
        let first = onlookers(&results[0]);
        let inverts_a =
            matches!(self.operation, Operation::Inverse { .. } | Operation::Solve { .. } | Operation::Power { .. });
        let circumstances = Circumstances {
            dtype: self.dtype,
            has_f64: self.gpu.adapter().f64,
            expects_integers: first.integers.expects_integers(),
            is_solve: matches!(self.operation, Operation::Solve { .. }),
            has_exact_form: self.is_integer_determinant(),
            inverted: inverts_a.then(|| self.operands[0].name.as_str()),
        };
        let outcome = if let Operation::Eval { script, .. } = self.operation {
            warn_of_columns(graph, &script.inputs, &self.operands)?;
            self.run_script(script, outputs, results.iter().map(onlookers).collect())
        } else {
            self.dispatch(outputs.remove(0), first)
        };
        outcome.map_err(|failure| circumstances.with_remedy(failure))
    }

    /// No file appears until all results are written.
    fn run_script(&self, script: &ScriptArgs, mut outputs: Vec<Output>, onlookers: Vec<Onlookers>) -> Outcome {
        if script.explain {
            let (graph, results) = self.graph()?;
            return Ok(print(format_args!("{}\n", self.gpu.explain(&graph, &results)?)).map(|()| Report::default())?);
        } else if outputs.drain(onlookers.len()..).any(|unused| !unused.is_standard_output()) {
            return Err(Error::Input("the script ends with no expression, so there is nothing for -o".into()).into());
        } else if outputs.iter().filter(|output| output.is_standard_output()).count() > 1 {
            return Err(Error::Input("standard output takes only one result".into()).into());
        }
        let mut run: Run = Box::new(|sink| self.stream(sink));
        // Each output is open around the run, takes its own result, and passes the others on.
        for (index, (output, onlookers)) in outputs.iter_mut().zip(onlookers).enumerate() {
            run = Box::new(move |others| {
                let shape = onlookers.graph.shape(onlookers.result)?;
                let produce =
                    |push: &mut Push| run(&mut |at, part| if at == index { push(part) } else { others(at, part) });
                self.write(output, onlookers, &shape, Box::new(produce))
            });
        }
        let report = run(&mut |_, _| Ok(()))?;
        Ok(outputs.into_iter().try_for_each(Output::commit).map(|()| report)?)
    }

    fn dispatch(&self, mut output: Output, onlookers: Onlookers) -> Outcome {
        let shape = onlookers.graph.shape(onlookers.result)?;
        let report = match self.operation {
            Operation::Nullspace { .. } if matches!(self.dtype, DType::Mod64(_)) => {
                self.write_basis::<u64>(&mut output, onlookers, &shape)?
            }
            Operation::Nullspace { .. } => self.write_basis::<u32>(&mut output, onlookers, &shape)?,
            Operation::KronSum { rows, shard, .. } if rows.is_some() || shard.is_some() => {
                return self.band(&shape, output, onlookers);
            }
            _ if self.operation.runs_in_bands() => {
                self.write(&mut output, onlookers, &shape, Box::new(|push| self.stream_bands(push)))?
            }
            _ => self.write(&mut output, onlookers, &shape, Box::new(|push| self.stream(&mut |_, part| push(part))))?,
        };
        Ok(output.commit().map(|()| report)?)
    }

    /// Writes a result, and watches it on the way.
    fn write(&self, output: &mut Output, onlookers: Onlookers, shape: &[usize], produce: Produce) -> Outcome {
        let (Onlookers { graph, result, mut integers }, flags) = (onlookers, self.operation.parts().1);
        let is_formula = matches!(self.operation, Operation::Eval { .. });
        let takes_exact =
            matches!(self.operation, Operation::Det { .. } | Operation::Solve { .. } | Operation::Inverse { .. });
        let remedy = if takes_exact { EXACT_FLAG } else { EXACT_INTEGERS };
        let remedy = if is_formula && !integers.expects_integers() { String::new() } else { format!("; {remedy}") };
        let warn = |warning: Option<String>| warning.inspect(|warning| log::warn!("{warning}{remedy}")).is_some();
        let has_rounded_input = warn(integers.of_inputs());
        let subject = Subject { gpu: self.gpu, graph, value: result, shape, operands: &self.operands, is_formula };
        let mut checker = None;
        let report = output.write(io::result_type(graph, result)?, shape, |push| {
            checker = flags.verify.then(|| subject.checker()).transpose()?;
            produce(&mut |part| {
                match part {
                    HostView::F32(_) => integers.see::<f32>(entries(part)?),
                    HostView::F64(_) => integers.see::<f64>(entries(part)?),
                    _ => {}
                }
                checker.iter_mut().try_for_each(|checker| checker.take(part))?;
                push(part)
            })
        })?;
        // The other commands may be far too large to compute twice more.
        let has_steps = is_formula || matches!(self.operation, Operation::Power { .. });
        let has_warned =
            has_rounded_input || warn(integers.of_result().or_else(|| has_steps.then(|| integers.of_steps(self.gpu))?));
        if self.is_integer_determinant() && !has_warned && !report.warnings.is_empty() {
            log::warn!("the matrix has only integers; {EXACT_FLAG}");
        }
        if let Some(checker) = checker {
            subject.announce(checker.finish()?, flags.force)?;
        }
        Ok(report)
    }

    /// A Kronecker sum or a recurrence, in as many submissions as the memory budget asks for.
    fn stream_bands(&self, push: &mut Push) -> Outcome {
        with_system!(self.dtype, |system| self.stream_bands_in(system, push))
    }

    fn stream_bands_in<R: NumberSystem>(&self, system: R, push: &mut Push) -> Outcome {
        let (first, second) = (&self.operands[0], &self.operands[1]);
        let (a, b) = (typed::<R::Scalar>(&first.array)?, typed::<R::Scalar>(&second.array)?);
        let bands = match self.operation {
            Operation::Iterate { steps, skip, .. } => self.gpu.iterate_bands(system, a, b, *steps, skip),
            _ => {
                let (terms, rows) = (self.operation.terms(&self.operands), self.operation.rows(&self.operands));
                self.gpu.kron_sum_bands(system, a, b, terms, Some(rows))
            }
        };
        Ok(bands?.labelled(&first.name, &second.name).stream(|entries| push(&part(entries)))?)
    }

    /// Some rows of a Kronecker sum. As an `.npy` file they are a shard, with a record for `merge`.
    fn band(&self, shape: &[usize], mut output: Output, onlookers: Onlookers) -> Outcome {
        let shard = if let Operation::KronSum { shard, .. } = self.operation { *shard } else { None };
        let Some(path) = output.npy_path().filter(|_| shape.len() == 2) else {
            if shard.is_some() {
                log::warn!("this cannot be merged: a shard is one matrix in an .npy file");
            }
            let report = self.write(&mut output, onlookers, shape, Box::new(|push| self.stream_bands(push)))?;
            return Ok(output.commit().map(|()| report)?);
        };
        let record = Record::new(
            &self.method(),
            self.dtype,
            [0, 1].map(|at| self.operands[at].array.view()),
            self.operation.rows(&self.operands),
            shard,
        )?;
        if !self.operation.parts().1.verify && record.is_finished(path, self.dtype) {
            say(format_args!("{} is finished already", shown(path)));
            return Ok(Report::default());
        }
        let mut checksum = Checksum::default();
        let report = self.write(
            &mut output,
            onlookers,
            shape,
            Box::new(|push| {
                self.stream_bands(&mut |part| {
                    checksum.add(part)?;
                    push(part)
                })
            }),
        )?;
        Ok(record.commit(&checksum, path, output).map(|()| report)?)
    }

    /// What decides a Kronecker sum besides A and B. Shards are matched by its hash, so it must never change.
    fn method(&self) -> String {
        let dtype = self.dtype;
        let fast = if dtype.real() == DType::F32 && self.gpu.options().fast { " fast" } else { "" };
        format!("{dtype}{fast} {}", self.operation.terms(&self.operands))
    }

    /// Runs a null space of this shape and its rank, and writes it without the columns that the library left zero.
    fn write_basis<E: Scalar + Into<u64>>(
        &self,
        output: &mut Output,
        onlookers: Onlookers,
        shape: &[usize],
    ) -> Outcome {
        let mut results: [Vec<E>; 2] = Default::default();
        let report =
            self.stream(&mut |index, part| entries(part).map(|entries| results[index].extend_from_slice(entries)))?;
        let [basis, ranks] = results;
        let ranks: Vec<usize> = ranks.into_iter().map(|rank| rank.into() as usize).collect();
        let incomplete = |_| Error::Device("it gave a result of the wrong length".into());
        let mut basis = ArrayD::from_shape_vec(shape, basis).map_err(incomplete)?;
        let columns = Axis(basis.ndim() - 1);
        let least = ranks.iter().copied().min().unwrap_or(0);
        let nullity =
            basis.len_of(columns).checked_sub(least).ok_or(Error::Device("it gave an impossible rank".into()))?;
        if ranks.iter().any(|&rank| rank != least) {
            log::warn!("the matrices have different ranks, so the smaller bases end in columns of zeros");
        } else if nullity == 0 {
            log::warn!("the null space holds only zero, so its basis has no columns");
        }
        basis.slice_axis_inplace(columns, Slice::from(..nullity));
        let entries: Vec<_> = basis.iter().copied().collect();
        let produce = |push: &mut Push| Ok(push(&part(&entries)).map(|()| report)?);
        self.write(output, onlookers, basis.shape(), Box::new(produce))
    }
}
