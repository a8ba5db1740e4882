//! `det`, `solve` and `inverse` with `--exact`.

use std::mem::ManuallyDrop;

use kronwave::exact::{self, Fraction};
use kronwave::ndarray::ArrayD;
use kronwave::{DType, Error, Gpu, Options, Result};

use super::inputs::{name_of, open_all};
use super::{Operation, stats};
use crate::failure::Failure;
use crate::global::announce;
use crate::output::Output;
use crate::verify::{fractions_mod_a_prime, judge};

pub fn run(options: &Options, operation: &Operation, mut output: Output) -> std::result::Result<(), Failure> {
    let (paths, flags) = operation.parts();
    let read = || -> Result<Vec<ArrayD<Fraction>>> {
        let loaded = open_all(&paths)?.into_iter().map(|source| source.read_fractions()).collect::<Result<Vec<_>>>()?;
        loaded.iter().flat_map(|loaded| &loaded.notes).for_each(|note| log::warn!("{note}"));
        Ok(loaded.into_iter().map(|loaded| loaded.array).collect())
    };
    let (gpu, operands) = rayon::join(|| Gpu::with_options(options), read);
    let (operands, gpu) = (operands?, ManuallyDrop::new(gpu?));
    announce(&gpu);

    let (a, last) = (&operands[0], &operands[operands.len() - 1]);
    let is_det = matches!(operation, Operation::Det { .. });
    output.check_fractions(if is_det { &a.shape()[..a.ndim().saturating_sub(2)] } else { last.shape() })?;
    let (function, outcome) = match operation {
        Operation::Det { .. } => ("det", exact::det(&gpu, a)),
        Operation::Solve { .. } => ("solve", exact::solve(&gpu, a, last)),
        _ => ("inv", exact::inverse(&gpu, a)),
    };
    let result = outcome.map_err(|error| match &error {
        Error::Singular(_) => Failure::Error { error, file: Some(name_of(paths[0])), remedy: None },
        _ => error.into(),
    })?;
    if flags.verify {
        let finding = fractions_mod_a_prime(function, &operands, &result.array)?;
        judge::<u32>(finding, false, flags.force).announce(DType::I32, flags.force)?;
    }
    output.write_fractions(&result.array)?;
    output.commit()?;
    stats::show(&result.report, gpu.adapter(), flags.stats, options.profile);
    Ok(())
}
