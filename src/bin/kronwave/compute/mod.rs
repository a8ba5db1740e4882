//! The commands that compute an array: files in, one pipeline, a result out.

mod broadcast;
mod flags;
mod inputs;
mod job;
mod operation;
mod pipeline;
mod remedies;
mod stats;

use std::mem::ManuallyDrop;

use kronwave::advice::FloatChoice;
use kronwave::{Error, F32, F64, Gpu, Result};

use crate::failure::Failure;
use crate::global::{Global, announce};
use crate::output::Output;
use inputs::{Operands, Typed};
use job::Job;
pub use operation::Operation;

pub fn run(global: &Global, operation: &Operation) -> std::result::Result<(), Failure> {
    let (paths, flags) = operation.parts();
    let output = Output::open(flags.output.as_deref())?;
    let mut options = global.options();
    options.force = flags.force;
    options.profile = flags.stats && global.verbose > 0;

    // A driver takes about as long to start as a large file takes to read.
    let (gpu, typed) = rayon::join(|| Gpu::with_options(&options), || Typed::read(&paths, flags));
    // The system frees a device faster than its driver does.
    let (typed, gpu) = (typed?, ManuallyDrop::new(gpu?));
    let adapter = gpu.adapter();
    announce(&gpu);

    let report = match typed {
        Typed::Mod(ring, operands) => Job::new(&gpu, ring, operation, operands).run(output),
        Typed::F32(operands) => Job::new(&gpu, F32, operation, operands).run(output),
        Typed::F64(floats, operands) if floats.on(adapter) == Some(floats.wanted()) => {
            if options.fast {
                log::warn!("--fast is for f32, and this runs in f64; add --dtype f32 to use it");
            }
            Job::new(&gpu, F64, operation, operands).run(output)
        }
        Typed::F64(floats, operands) => {
            Job::new(&gpu, F32, operation, without_f64(&gpu, floats, operands)?).run(output)
        }
    }?;
    stats::show(&report, adapter, flags.stats, options.profile);
    Ok(())
}

/// Falls back to f32, unless the user asked for f64.
fn without_f64(gpu: &Gpu, floats: FloatChoice, operands: Operands<f64>) -> Result<Operands<f32>> {
    let (who, remedy) = match gpu.options().portable {
        true => ("--portable", "leave out --portable"),
        false => (gpu.adapter().name.as_str(), "choose another adapter from 'kronwave devices'"),
    };
    if floats.on(gpu.adapter()).is_none() {
        return Err(Error::Unsupported(format!("{who} has no f64; use --dtype f32, or {remedy}")));
    }
    log::warn!("{who} has no f64, so this runs in f32");
    operands.into_iter().map(inputs::narrowed).collect()
}
