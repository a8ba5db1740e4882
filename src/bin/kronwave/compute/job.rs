//! Runs one command in one ring, and streams its result to the output.

use kronwave::advice::IntegerWatch;
use kronwave::ndarray::{ArrayD, Axis, Slice};
use kronwave::untyped::Graph;
use kronwave::{DType, Error, Gpu, Plan, Report, Result, Ring, Value};

use super::Operation;
use super::broadcast::warn_of_columns;
use super::inputs::{Operand, Operands};
use super::remedies::{Circumstances, EXACT_INTEGERS};
use super::script::ScriptArgs;
use crate::failure::Failure;
use crate::messages::{print, say, shown};
use crate::number::Number;
use crate::output::{Output, Push};
use crate::shards::{Checksum, Record};
use crate::verify::{Check, judge};

type Outcome = std::result::Result<Report, Failure>;

/// Makes a result, and hands over its parts.
type Produce<'a, E> = Box<dyn FnOnce(&mut Push<E>) -> Outcome + 'a>;

/// Takes the next entries of the result at an index.
type Sink<'a, E> = dyn FnMut(usize, &[E]) -> Result<()> + 'a;

/// Makes several results, and hands over their parts.
type Run<'a, E> = Box<dyn FnOnce(&mut Sink<E>) -> Outcome + 'a>;

/// What looks at a result while it is written.
struct Onlookers<'a> {
    graph: &'a Graph,
    result: Value,
    integers: IntegerWatch<'a>,
}

pub struct Job<'a, R: Ring> {
    gpu: &'a Gpu,
    ring: R,
    operation: &'a Operation,
    operands: Operands<R::Elem>,
}

impl<'a, R: Ring<Elem: Number>> Job<'a, R> {
    pub fn new(gpu: &'a Gpu, ring: R, operation: &'a Operation, mut operands: Operands<R::Elem>) -> Self {
        // Text has no vectors, so there one row or one column stands for one.
        if let (Operation::Iterate { .. }, [_, start]) = (operation, &mut operands[..])
            && let Some(axis) = start.array.shape().iter().position(|&extent| extent == 1 && start.is_text)
        {
            start.array.index_axis_inplace(Axis(axis), 0);
        }
        Self { gpu, ring, operation, operands }
    }

    /// `outputs` has one for each name that a script saves, and then the command's own.
    pub fn run(&self, mut outputs: Vec<Output>) -> Outcome {
        let (plan, results) = self.operation.plan(self.gpu, self.ring, &self.operands)?;
        let graph = plan.graph();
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
            dtype: self.ring.dtype(),
            has_f64: self.gpu.adapter().f64,
            expects_integers: first.integers.expects_integers(),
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
        let (plan, results) = self.operation.plan(self.gpu, self.ring, &self.operands)?;
        if script.explain {
            return Ok(print(format_args!("{}\n", plan.explain(&results)?)).map(|()| Report::default())?);
        } else if outputs.drain(results.len()..).any(|unused| !unused.is_standard_output()) {
            return Err(Error::Input("the script ends with no expression, so there is nothing for -o".into()).into());
        } else if outputs.iter().filter(|output| output.is_standard_output()).count() > 1 {
            return Err(Error::Input("standard output takes only one result".into()).into());
        }
        let mut run: Run<R::Elem> = Box::new(|sink| Ok(plan.prepare(&results)?.run_streaming(sink)?));
        // Each output is open around the run, takes its own result, and passes the others on.
        for (index, (output, onlookers)) in outputs.iter_mut().zip(onlookers).enumerate() {
            run = Box::new(move |others| {
                let shape = onlookers.graph.shape(onlookers.result)?;
                let produce = |push: &mut Push<R::Elem>| {
                    run(&mut |at, part| if at == index { push(part) } else { others(at, part) })
                };
                self.write(output, onlookers, &shape, Box::new(produce))
            });
        }
        let report = run(&mut |_, _| Ok(()))?;
        Ok(outputs.into_iter().try_for_each(Output::commit).map(|()| report)?)
    }

    fn dispatch(&self, mut output: Output, onlookers: Onlookers) -> Outcome {
        // A run uses up its plan, so the onlookers have the graph of another.
        let (plan, results) = self.operation.plan(self.gpu, self.ring, &self.operands)?;
        let shape = plan.shape(results[0])?;
        let report = match self.operation {
            Operation::Nullspace { .. } => {
                let (basis, report) = trimmed_basis(plan, &results)?;
                let entries: Vec<_> = basis.iter().copied().collect();
                self.write(
                    &mut output,
                    onlookers,
                    basis.shape(),
                    Box::new(|push| Ok(push(&entries).map(|()| report)?)),
                )?
            }
            Operation::KronSum { rows, shard, .. } if rows.is_some() || shard.is_some() => {
                return self.band(&shape, output, onlookers);
            }
            Operation::KronSum { apply: None, .. } | Operation::Iterate { .. } => {
                self.write(&mut output, onlookers, &shape, Box::new(|push| self.stream_bands(push)))?
            }
            _ => self.write(
                &mut output,
                onlookers,
                &shape,
                Box::new(|push| Ok(plan.prepare(&results)?.run_streaming(|_, part| push(part))?)),
            )?,
        };
        Ok(output.commit().map(|()| report)?)
    }

    /// Writes a result, and watches it on the way.
    fn write(&self, output: &mut Output, onlookers: Onlookers, shape: &[usize], produce: Produce<R::Elem>) -> Outcome {
        let (Onlookers { graph, result, mut integers }, flags) = (onlookers, self.operation.parts().1);
        let is_formula = matches!(self.operation, Operation::Eval { .. });
        let warn =
            |warning: Option<String>| warning.inspect(|warning| log::warn!("{warning}; {EXACT_INTEGERS}")).is_some();
        let has_rounded_input = warn(integers.of_inputs());
        let mut check = None;
        let report = output.write(shape, |push| {
            let inputs = self.operands.iter().map(|operand| &operand.array).collect();
            check = match (flags.verify, is_formula) {
                (false, _) => None,
                (true, false) => Some(Check::of_call(self.ring, &graph.calls()[0], inputs, shape)?),
                (true, true) => Some(Check::of_formula(self.gpu, self.ring, graph, result, inputs)?),
            };
            produce(&mut |part| {
                integers.see(part);
                check.iter_mut().for_each(|check| check.take(part));
                push(part)
            })
        })?;
        // The other commands may be far too large to compute twice more.
        let has_steps = is_formula || matches!(self.operation, Operation::Power { .. });
        if !has_rounded_input {
            warn(integers.of_result().or_else(|| has_steps.then(|| integers.of_steps(self.gpu))?));
        }
        if let Some(check) = check {
            judge::<R::Elem>(check.finish()?, is_formula, flags.force).announce(self.ring.dtype(), flags.force)?;
        }
        Ok(report)
    }

    /// A Kronecker sum or a recurrence, in as many submissions as the memory budget asks for.
    fn stream_bands(&self, push: &mut Push<R::Elem>) -> Outcome {
        let (a, b) = (&self.operands[0], &self.operands[1]);
        let bands = match self.operation {
            Operation::Iterate { steps, skip, .. } => {
                self.gpu.iterate_bands(self.ring, &a.array, &b.array, *steps, skip)
            }
            _ => self.gpu.kron_sum_bands(
                self.ring,
                &a.array,
                &b.array,
                self.operation.terms(&self.operands),
                Some(self.operation.rows(&self.operands)),
            ),
        };
        Ok(bands?.labelled(&a.name, &b.name).stream(push)?)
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
            [0, 1].map(|at| &self.operands[at].array),
            self.operation.rows(&self.operands),
            shard,
        );
        if !self.operation.parts().1.verify && record.is_finished(path, self.ring) {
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
                    checksum.add(part);
                    push(part)
                })
            }),
        )?;
        Ok(record.commit(&checksum, path, output).map(|()| report)?)
    }

    /// What decides a Kronecker sum besides A and B. Shards are matched by its hash, so it must never change.
    fn method(&self) -> String {
        let dtype = self.ring.dtype();
        let fast = if dtype == DType::F32 && self.gpu.options().fast { " fast" } else { "" };
        format!("{dtype}{fast} {}", self.operation.terms(&self.operands))
    }
}

/// Runs a null space and its rank, and drops the columns that the library left zero.
fn trimmed_basis<R: Ring>(plan: Plan<R>, results: &[Value]) -> Result<(ArrayD<R::Elem>, Report)> {
    let mut outcome = plan.prepare(results)?.run()?;
    let ranks: Vec<usize> = outcome.arrays[1].iter().map(|&rank| rank.into() as usize).collect();
    let mut basis = outcome.arrays.swap_remove(0);
    let columns = Axis(basis.ndim() - 1);
    let least = ranks.iter().copied().min().unwrap_or(0);
    let nullity = basis.len_of(columns).checked_sub(least).ok_or(Error::Device("it gave an impossible rank".into()))?;
    if ranks.iter().any(|&rank| rank != least) {
        log::warn!("the matrices have different ranks, so the smaller bases end in columns of zeros");
    } else if nullity == 0 {
        log::warn!("the null space holds only zero, so its basis has no columns");
    }
    basis.slice_axis_inplace(columns, Slice::from(..nullity));
    Ok((basis, outcome.report))
}
