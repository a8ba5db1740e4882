//! The commands that compute an array: files in, one pipeline, a result out.

mod broadcast;
mod checking;
mod exact;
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

use kronwave::{DType, Error, Gpu, Result};

use crate::failure::Failure;
use crate::global::{Global, announce};
use crate::messages::shown;
use crate::output::Output;
use inputs::Inputs;
use job::Job;
use kronwave::io::Format;
pub use operation::Operation;

pub fn run(global: &Global, mut operation: Operation) -> std::result::Result<(), Failure> {
    if let Operation::Eval { script, .. } = &mut operation {
        script.load()?;
    }
    let operation = &operation;
    let flags = operation.parts().1;
    let mut output = open_outputs(operation)?;
    let mut options = global.options();
    options.force = flags.force;
    options.profile = flags.stats && global.verbose > 0;

    if operation.is_exact() {
        return exact::run(&options, operation, output.remove(0));
    }

    // A driver takes about as long to start as a large file takes to read.
    let (gpu, inputs) = rayon::join(|| Gpu::with_options(&options), || Inputs::read(operation));
    // The system frees a device faster than its driver does.
    let (inputs, gpu) = (inputs?, ManuallyDrop::new(gpu?));
    let adapter = gpu.adapter();
    announce(&gpu);

    let inputs = inputs.fitted_to(&gpu)?;
    if options.fast && inputs.number_type == DType::F64 {
        let dtype = inputs.widest_type();
        let single = if dtype.is_complex() { DType::C64 } else { DType::F32 };
        log::warn!("--fast is for {single}, and this runs in {dtype}; add --dtype {single} to use it");
    }
    let report = Job::new(&gpu, operation, inputs).run(output)?;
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
