//! `kronwave demo`: the reference workloads, each timed and checked.

use kronwave::{Gpu, Result};

use crate::bench::{Case, Effort, all_right, is_beyond_adapter, named, pose, table};
use crate::messages::{print, say};

/// The benchmark cases, each small and full.
const CASES: [[&str; 2]; 8] = [
    ["kron-sum-32", "kron-sum"],
    ["kron-sum-32-mod-251", "kron-sum-mod-251"],
    ["iterate-10000", "iterate"],
    ["iterate-10000-mod", "iterate-mod"],
    ["matmul-tall-4", "matmul-tall"],
    ["inverse-24", "inverse-88"],
    ["inverse-200", "inverse-1000"],
    ["recip-add-640", "recip-add"],
];

const EFFORT: Effort = Effort { warm_up: 40.0, timed: 40.0 };

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  kronwave demo --small")]
pub struct Args {
    /// Use small sizes, which is the default on a software adapter
    #[arg(long, conflicts_with = "full")]
    small: bool,
    /// Use the full sizes, which need about 2 GiB of device memory
    #[arg(long)]
    full: bool,
}

pub fn run(gpu: &Gpu, args: &Args) -> Result<()> {
    let adapter = gpu.adapter();
    say(format_args!("adapter: {} ({})", adapter.name, adapter.backend));
    let full = args.full || !(args.small || adapter.software);
    if !full && !args.small {
        say("This adapter runs on the CPU, so the sizes are small; --full runs the full ones.");
    }
    let cases = named(&CASES.map(|names| names[usize::from(full)]))?;
    let titles: Vec<String> = cases.iter().map(Case::title).collect();
    let width = titles.iter().map(String::len).max().unwrap_or(0);
    print(format_args!("{:width$} {}\n", "workload", table::TITLES))?;

    let mut wrong = Vec::new();
    for (case, title) in cases.iter().zip(&titles) {
        let measured = pose(gpu, case).and_then(|mut problem| problem.measure(gpu, EFFORT)).inspect_err(|error| {
            if full && is_beyond_adapter(error) {
                say(format_args!("{} does not fit; --small runs smaller sizes", case.name));
            }
        })?;
        print(format_args!("{title:width$} {}\n", table::figures(&measured)))?;
        wrong.extend((!measured.is_right()).then_some(&case.name[..]));
    }
    say("device: the kernels alone. wall: a rerun, from call to completion. first: with compiles and uploads.");
    all_right(&wrong)
}
