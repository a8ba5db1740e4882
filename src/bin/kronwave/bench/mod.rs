//! `kronwave bench`: named cases, timed and checked. `demo` and `tune` are made of the same cases.

mod case;
mod facts;
mod inputs;
mod loops;
mod problem;
pub mod table;
mod workload;

use kronwave::{Error, Gpu, KernelStats, Result};
use serde_json::json;

pub use case::{Case, Numbers};
pub use inputs::zeros;
pub use problem::{Effort, Measurement, pose};
pub use workload::Workload;

use crate::messages::{print, say};

const EFFORT: Effort = Effort { warm_up: 100.0, timed: 150.0 };

#[derive(Debug, clap::Args)]
#[command(after_help = format!("{}\n\nExample:\n  kronwave bench kron-sum inverse-1000-f64 --json", case::NAMES))]
pub struct Args {
    /// The cases; without any, the standard ones that the adapter can run
    #[arg(value_name = "CASE")]
    cases: Vec<Case>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    /// Add the time by kernel, from runs apart from the timed ones
    #[arg(long)]
    profile: bool,
    /// Replace a kernel parameter, such as elementwise=128,4; 'kronwave tune --help' lists them
    #[arg(long, value_name = "NAME=N,N", value_parser = setting)]
    set: Vec<(String, Vec<u32>)>,
}

fn setting(text: &str) -> std::result::Result<(String, Vec<u32>), &'static str> {
    let (name, values) = text.split_once('=').unwrap_or((text, ""));
    let values: Option<Vec<u32>> = values.split(',').map(|value| value.trim().parse().ok()).collect();
    Ok((name.into(), values.ok_or("write a name and whole numbers, such as elementwise=128,4")?))
}

pub fn run(gpu: &Gpu, args: &Args) -> Result<()> {
    let mut options = gpu.options().clone();
    options.tuning = args.set.iter().fold(options.tuning, |tuning, (name, values)| tuning.with(name, values));
    let gpu = &gpu.reconfigured(&options)?;
    let cases = if args.cases.is_empty() { named(&case::STANDARD)? } else { args.cases.clone() };
    let width = cases.iter().map(|case| case.name.len()).max().unwrap_or(0);
    if !args.json {
        say(format_args!("adapter: {}", gpu.adapter().name));
        print(format_args!("{:width$} {}\n", "case", table::TITLES))?;
    }

    let (mut wrong, mut failures) = (Vec::new(), Vec::new());
    for case in &cases {
        match time(gpu, case, args.profile || options.profile) {
            Ok((measured, kernels)) => {
                wrong.extend((!measured.is_right()).then_some(&case.name[..]));
                let (name, kernels) = (&case.name, kernels.as_deref());
                print(if args.json {
                    line(gpu, name, &measured, kernels)
                } else {
                    rows(name, width, &measured, kernels)
                })?;
            }
            Err(error) if cases.len() == 1 => return Err(error),
            Err(error) if args.cases.is_empty() && is_beyond_adapter(&error) => {
                say(format_args!("skipped {}: {error}", case.name));
            }
            // The other cases are still worth their figures.
            Err(error) => {
                say(format_args!("{} failed: {error}", case.name));
                failures.push(error);
            }
        }
    }
    all_right(&wrong)?;
    failures.into_iter().next().map_or(Ok(()), Err)
}

/// The cases with these names.
pub fn named(names: &[&str]) -> Result<Vec<Case>> {
    names.iter().map(|name| name.parse().map_err(Error::Input)).collect()
}

/// Whether the adapter lacks the features or the memory for what failed.
pub fn is_beyond_adapter(error: &Error) -> bool {
    matches!(error, Error::Unsupported(_) | Error::Limit(_) | Error::TooLarge { .. } | Error::OutOfMemory { .. })
}

/// Fails if any case is named as wrong.
pub fn all_right(wrong: &[&str]) -> Result<()> {
    if wrong.is_empty() { Ok(()) } else { Err(Error::Device(format!("it gave wrong results in {}", wrong.join(", ")))) }
}

fn time(gpu: &Gpu, case: &Case, profile: bool) -> Result<(Measurement, Option<Vec<KernelStats>>)> {
    let mut problem = pose(gpu, case)?;
    Ok((problem.measure(gpu, EFFORT)?, profile.then(|| problem.profile(gpu, EFFORT)).transpose()?))
}

fn line(gpu: &Gpu, name: &str, measured: &Measurement, kernels: Option<&[KernelStats]>) -> String {
    let mut object = json!({
        "case": name,
        "adapter": gpu.adapter().name,
        "device_ms": measured.device_ms,
        "wall_ms": measured.wall_ms,
        "first_ms": measured.first_ms,
        "submissions": measured.checked.submissions,
        "dispatches": measured.checked.dispatches,
        "device_bytes": measured.checked.device_bytes,
        "result_bytes": measured.result_bytes,
        "error": measured.error,
        "right": measured.is_right(),
    });
    if let Some(kernels) = kernels {
        let share = |share: &KernelStats| json!({"kernel": share.kernel, "dispatches": share.dispatches, "device_ms": share.device_ms});
        object["kernels"] = kernels.iter().map(share).collect();
    }
    format!("{object}\n")
}

fn rows(name: &str, width: usize, measured: &Measurement, kernels: Option<&[KernelStats]>) -> String {
    let mut rows = format!("{name:width$} {}\n", table::figures(measured));
    for KernelStats { kernel, dispatches, device_ms, .. } in kernels.unwrap_or_default() {
        let time = device_ms.map_or("-".into(), table::rounded);
        rows += &format!("{:width$} {time:>10}  {kernel}, dispatches: {dispatches}\n", "");
    }
    rows
}

/// One device for all unit tests, as some drivers crash when two are opened at once.
#[cfg(test)]
pub fn shared_gpu() -> &'static Gpu {
    static GPU: std::sync::LazyLock<Gpu> = std::sync::LazyLock::new(|| Gpu::new().unwrap());
    &GPU
}
