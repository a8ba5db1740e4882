//! Times and checks a case.

use std::time::Instant;

use kronwave::ndarray::{ArrayD, aview0};
use kronwave::{Error, F32, F64, Gpu, KernelStats, Modular, Prepared, Result, Ring, Stats, Value};
use rayon::prelude::*;

use super::case::{Case, Numbers};
use super::inputs::zeros;
use crate::number::Number;
use crate::verify::Host;

/// A larger result is checked in parts where that is possible, and then never held on the host.
const MOST_HELD: usize = 1 << 29;
/// What the matrix units may add to the error of an f32 product.
const FAST_ALLOWANCE: f64 = 8.0;

/// How long a prepared plan is rerun, in milliseconds.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// Untimed, while the device's clocks rise.
    pub warm_up: f64,
    /// Timed. There are three runs at least, unless that would take ten times as long.
    pub timed: f64,
}

/// What one case took. Times are in milliseconds, and those of reruns are medians.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// From the first dispatch to the last.
    pub device_ms: f64,
    /// The distance between the quartiles of the device's times.
    pub spread_ms: f64,
    /// A rerun, from the call to its completion.
    pub wall_ms: f64,
    /// Planning, compiling, uploading and the first run.
    pub first_ms: f64,
    /// The counts and transfer times of the run that was checked.
    pub checked: Stats,
    pub result_bytes: usize,
    pub error: f64,
    /// The largest error of a right result.
    pub tolerance: f64,
}

impl Measurement {
    pub fn is_right(&self) -> bool {
        self.error <= self.tolerance
    }
}

/// A case with its operands, in any ring.
pub trait Problem {
    /// Prepares the plan, times its reruns, and checks one more.
    fn measure(&mut self, gpu: &Gpu, effort: Effort) -> Result<Measurement>;

    /// The share of each kernel in a warm run.
    fn profile(&mut self, gpu: &Gpu, effort: Effort) -> Result<Vec<KernelStats>>;
}

/// Draws the operands of a case, unless the adapter could never run it.
pub fn pose(gpu: &Gpu, case: &Case) -> Result<Box<dyn Problem>> {
    match case.numbers {
        Numbers::F32 => Posed::boxed(gpu, case, F32),
        Numbers::F64 if !gpu.adapter().f64 => Err(Error::Unsupported("the adapter has no f64".into())),
        Numbers::F64 => Posed::boxed(gpu, case, F64),
        Numbers::Mod(modulus) => Posed::boxed(gpu, case, Modular::new(modulus)?),
    }
}

struct Posed<R: Ring> {
    case: Case,
    ring: R,
    operands: Vec<ArrayD<R::Elem>>,
    result_shape: Vec<usize>,
    /// The host's copy of the result, once one was needed.
    result: ArrayD<R::Elem>,
}

/// A prepared plan, and the handles of its operands.
type Loaded<R> = (Prepared<R>, Vec<Value>);

impl<R: Ring<Elem: Number>> Posed<R> {
    fn boxed(gpu: &Gpu, case: &Case, ring: R) -> Result<Box<dyn Problem>> {
        // Broadcast zeros stand in for the operands, so that a refusal costs no memory.
        let (draws, zero) = (case.workload.operands(), Number::nearest(0.0));
        let zero = aview0(&zero);
        let mut plan = gpu.plan(ring);
        let too_large = || Error::Limit("an operand has more entries than the host can count".into());
        let stand_ins = draws.iter().map(|(_, shape)| plan.input(zero.broadcast(&shape[..]).ok_or_else(too_large)?));
        let stand_ins: Vec<Value> = stand_ins.collect::<Result<_>>()?;
        let result = case.workload.build(&mut plan, &stand_ins)?;
        plan.explain(&[result])?;

        let operands = case.workload.draw(Host::of(ring))?;
        let (result_shape, result) = (plan.shape(result)?, zeros(&[0])?);
        Ok(Box::new(Self { case: case.clone(), ring, operands, result_shape, result }))
    }

    fn load(&self, gpu: &Gpu, profile: bool) -> Result<Loaded<R>> {
        let mut options = gpu.options().clone();
        (options.fast, options.profile) = (options.fast || self.case.fast, profile);
        let mut plan = gpu.reconfigured(&options)?.plan(self.ring);
        let inputs: Vec<Value> = self.operands.iter().map(|operand| plan.input(operand)).collect::<Result<_>>()?;
        let result = self.case.workload.build(&mut plan, &inputs)?;
        Ok((plan.prepare(&[result])?, inputs))
    }

    /// Makes room for the result, and spoils what it holds so that no earlier run can pass for a later one.
    fn clear_result(&mut self) -> Result<()> {
        if self.result.shape() != self.result_shape {
            self.result = zeros(&self.result_shape)?;
        }
        let entries = self.result.as_slice_mut().unwrap_or_default();
        entries.par_chunks_mut(1 << 16).for_each(|part| part.fill(Number::nearest(f64::INFINITY)));
        Ok(())
    }

    fn round_trip(&mut self, (prepared, inputs): &mut Loaded<R>) -> Result<Stats> {
        inputs.iter().zip(&self.operands).try_for_each(|(&input, operand)| prepared.set_input(input, operand))?;
        Ok(prepared.run_into(&mut [self.result.as_slice_mut().unwrap_or_default()])?.stats)
    }

    fn rerun(&mut self, loaded: &mut Loaded<R>) -> Result<Stats> {
        if self.case.through_host { self.round_trip(loaded) } else { Ok(loaded.0.run_on_device()?.stats) }
    }

    fn warm_up(&mut self, loaded: &mut Loaded<R>, effort: Effort) -> Result<()> {
        let start = Instant::now();
        while elapsed_ms(start) < effort.warm_up {
            self.rerun(loaded)?;
        }
        Ok(())
    }

    /// The statistics and the error of one more run.
    fn check(&mut self, loaded: &mut Loaded<R>, result_bytes: usize) -> Result<(Stats, f64)> {
        let workload = self.case.workload;
        let streamed = result_bytes > MOST_HELD && !self.case.through_host;
        if let Some(mut check) = streamed.then(|| workload.stream(self.ring, &self.operands)).flatten() {
            let report = loaded.0.run_streaming(|_, part| {
                check.take(part);
                Ok(())
            })?;
            return Ok((report.stats, check.error()));
        }
        self.clear_result()?;
        Ok((self.round_trip(loaded)?, workload.error(self.ring, &self.operands, &self.result)))
    }
}

impl<R: Ring<Elem: Number>> Problem for Posed<R> {
    fn measure(&mut self, gpu: &Gpu, effort: Effort) -> Result<Measurement> {
        if self.case.through_host {
            self.clear_result()?;
        }
        let start = Instant::now();
        let mut loaded = self.load(gpu, false)?;
        let first = self.rerun(&mut loaded)?;
        let first_ms = elapsed_ms(start);

        if first.device_ms < effort.warm_up {
            self.warm_up(&mut loaded, effort)?;
        }
        let (mut device, mut wall, mut spent) = (Vec::new(), Vec::new(), 0.0);
        while wall.is_empty() || spent < effort.timed * if wall.len() < 3 { 10.0 } else { 1.0 } {
            let start = Instant::now();
            device.push(self.rerun(&mut loaded)?.device_ms);
            wall.push(elapsed_ms(start));
            spent += elapsed_ms(start);
        }

        let result_bytes = self.result_shape.iter().product::<usize>() * size_of::<R::Elem>();
        let (checked, error) = self.check(&mut loaded, result_bytes)?;
        let single = self.case.numbers == Numbers::F32;
        let fast = if single && (self.case.fast || gpu.options().fast) { FAST_ALLOWANCE } else { 1.0 };
        let tolerance = R::Elem::EPSILON * fast * self.case.workload.allowance(single && gpu.adapter().f64);
        let ([lower, device_ms, upper], [_, wall_ms, _]) = (quartiles(device), quartiles(wall));
        let spread_ms = upper - lower;
        Ok(Measurement { device_ms, spread_ms, wall_ms, first_ms, checked, result_bytes, error, tolerance })
    }

    fn profile(&mut self, gpu: &Gpu, effort: Effort) -> Result<Vec<KernelStats>> {
        let (mut prepared, _) = self.load(gpu, true)?;
        let start = Instant::now();
        loop {
            let kernels = prepared.run_on_device()?.stats.kernels;
            if elapsed_ms(start) >= effort.warm_up {
                return Ok(kernels);
            }
        }
    }
}

fn quartiles(mut times: Vec<f64>) -> [f64; 3] {
    times.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| times[times.len() * quarter / 4])
}

fn elapsed_ms(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}
