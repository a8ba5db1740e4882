//! The commands that compute an array: files in, one pipeline, a result out.

mod broadcast;
mod flags;
mod inputs;
mod job;
mod operation;
mod pipeline;
mod remedies;
mod script;
mod stats;

use std::collections::HashSet;
use std::mem::ManuallyDrop;
use std::path::Path;

use kronwave::advice::FloatChoice;
use kronwave::{Error, F32, F64, Gpu, Result};

use crate::failure::Failure;
use crate::global::{Global, announce};
use crate::messages::shown;
use crate::output::Output;
use inputs::{Operands, Typed};
use job::Job;
use kronwave::io::Format;
pub use operation::Operation;

pub fn run(global: &Global, mut operation: Operation) -> std::result::Result<(), Failure> {
    if let Operation::Eval { script, .. } = &mut operation {
        script.load()?;
    }
    let operation = &operation;
    let (paths, flags) = operation.parts();
    let output = open_outputs(operation)?;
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

/// One for each name that a script saves, and then the command's own.
fn open_outputs(operation: &Operation) -> Result<Vec<Output<'_>>> {
    let flags = operation.parts().1;
    let saved = if let Operation::Eval { script, .. } = operation { &script.save[..] } else { &[] };
    let paths: Vec<&Path> = saved.iter().map(|saved| saved.path.as_path()).chain(flags.output.as_deref()).collect();
    let mut seen = HashSet::new();
    if let Some(path) = paths.iter().find(|path| !seen.insert(std::path::absolute(path).unwrap_or(path.to_path_buf())))
    {
        return Err(Error::Input(format!("{} is given for two results", shown(path))));
    }
    let piped = if flags.npy { Format::Npy } else { Format::Csv };
    let saved = saved.iter().map(|saved| Some(saved.path.as_path()));
    saved.chain([flags.output.as_deref()]).map(|path| Output::open(path, piped)).collect()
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
