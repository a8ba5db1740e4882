//! Runs one command in one ring, and streams its result to the output.

use kronwave::ndarray::{ArrayD, Axis, Slice};
use kronwave::{Error, Gpu, Plan, Report, Result, Ring, Value};

use super::Operation;
use super::advice::{Exactness, with_remedy};
use super::check::Check;
use super::inputs::Operands;
use crate::messages::{print, say, shown};
use crate::number::{Kind, Number};
use crate::output::{Output, Push};
use crate::shards::{Checksum, Record};

pub struct Job<'a, R: Ring> {
    pub(super) gpu: &'a Gpu,
    pub(super) ring: R,
    pub(super) operation: &'a Operation,
    pub(super) operands: Operands<R::Elem>,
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

    pub fn run(&self, output: Output) -> Result<Report> {
        let has_f64 = self.gpu.adapter().f64;
        self.dispatch(output).map_err(|error| with_remedy(error, self.operation, &self.operands, has_f64))
    }

    fn dispatch(&self, mut output: Output) -> Result<Report> {
        let (plan, results) = self.plan()?;
        let shape = plan.shape(results[0])?;
        self.warn_of_broadcasts()?;
        let report = match self.operation {
            Operation::Eval { explain: true, .. } => {
                print(format_args!("{}\n", plan.explain(&results)?))?;
                Report::default()
            }
            Operation::Nullspace { .. } => {
                let (basis, report) = trimmed_basis(plan, &results)?;
                let entries: Vec<_> = basis.iter().copied().collect();
                self.write(&mut output, basis.shape(), |push| push(&entries).map(|()| report))?
            }
            Operation::KronSum { rows, shard, .. } if rows.is_some() || shard.is_some() => {
                return self.band(&shape, output);
            }
            Operation::KronSum { apply: None, .. } | Operation::Iterate { .. } => {
                self.write(&mut output, &shape, |push| self.stream_bands(push))?
            }
            _ => self.write(&mut output, &shape, |push| plan.prepare(&results)?.run_streaming(|_, part| push(part)))?,
        };
        output.commit().map(|()| report)
    }

    /// Writes a result, and watches it on the way.
    fn write(
        &self,
        output: &mut Output,
        shape: &[usize],
        produce: impl FnOnce(&mut Push<R::Elem>) -> Result<Report>,
    ) -> Result<Report> {
        let mut exactness = Exactness::new(self.operation, &self.operands);
        let (flags, mut check) = (self.operation.parts().1, None);
        let report = output.write(shape, |push| {
            check = flags.verify.then(|| Check::new(self, shape)).transpose()?;
            produce(&mut |part| {
                exactness.watch(part);
                check.iter_mut().for_each(|check| check.take(part));
                push(part)
            })
        })?;
        if !exactness.finish::<R::Elem>() {
            self.warn_of_rounded_steps()?;
        }
        check.map_or(Ok(()), |check| check.finish(self.operation))?;
        Ok(report)
    }

    /// A Kronecker sum or a recurrence, in as many submissions as the memory budget asks for.
    fn stream_bands(&self, push: &mut Push<R::Elem>) -> Result<Report> {
        let (a, b) = (&self.operands[0], &self.operands[1]);
        let bands = match self.operation {
            Operation::Iterate { steps, skip, .. } => {
                self.gpu.iterate_bands(self.ring, &a.array, &b.array, *steps, skip)
            }
            _ => self.gpu.kron_sum_bands(self.ring, &a.array, &b.array, self.terms(), Some(self.rows())),
        };
        bands?.labelled(&a.name, &b.name).stream(push)
    }

    /// Some rows of a Kronecker sum. As an `.npy` file they are a shard, with a record for `merge`.
    fn band(&self, shape: &[usize], mut output: Output) -> Result<Report> {
        let shard = if let Operation::KronSum { shard, .. } = self.operation { *shard } else { None };
        let Some(path) = output.npy_path().filter(|_| shape.len() == 2) else {
            if shard.is_some() {
                log::warn!("this cannot be merged: a shard is one matrix in an .npy file");
            }
            let report = self.write(&mut output, shape, |push| self.stream_bands(push))?;
            return output.commit().map(|()| report);
        };
        let record = Record::new(&self.method(), [0, 1].map(|at| &self.operands[at].array), self.rows(), shard);
        if !self.operation.parts().1.verify && record.is_finished(path, self.ring) {
            say(format_args!("{} is finished already", shown(path)));
            return Ok(Report::default());
        }
        let mut checksum = Checksum::default();
        let report = self.write(&mut output, shape, |push| {
            self.stream_bands(&mut |part| {
                checksum.add(part);
                push(part)
            })
        })?;
        record.commit(&checksum, path, output).map(|()| report)
    }

    /// What decides a Kronecker sum besides A and B. Shards are matched by its hash, so it must never change.
    fn method(&self) -> String {
        let ring = match self.operation.parts().1.modulus {
            Some(ring) => format!("mod {}", ring.modulus()),
            None if R::Elem::KIND == Kind::F32 && self.gpu.options().fast => "f32 fast".into(),
            None => R::Elem::NAME.into(),
        };
        format!("{ring} {}", self.terms())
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
