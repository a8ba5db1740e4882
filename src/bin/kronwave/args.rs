//! The commands, and the options that all of them take.

use std::path::PathBuf;

use clap::{ArgAction, Args, CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use kronwave::{Gpu, Integer, Options, Result};

use crate::compute::Operation;

const AFTER_HELP: &str = "\
Start with 'kronwave demo'. 'kronwave COMMAND --help' has an example of each command.

Exit status: 0 done; 1 the device or the system failed; 2 the call or an input is wrong, or past a limit; \
3 the problem has no answer.";

/// Dense matrix pipelines on any GPU, in floats or exactly mod m
#[derive(Debug, Parser)]
#[command(name = "kronwave", version, after_help = AFTER_HELP, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    #[command(flatten)]
    Compute(Box<Operation>),
    /// Join the shards of a Kronecker sum into one file
    #[command(after_help = "Example:\n  kronwave merge shards/*.npy -o gamma.npy")]
    Merge {
        /// The .npy files that 'kron-sum --shard' or '--rows' wrote, in any order
        #[arg(required = true, value_name = "SHARD")]
        shards: Vec<PathBuf>,
        /// The file to write: .npy, .csv, .tsv, .txt, .mtx or .png
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Run the reference workloads, each timed and checked
    Demo(crate::demo::Args),
    /// Time and check benchmark cases
    Bench(crate::bench::Args),
    /// Find the fastest kernel parameters for this adapter, and save them
    Tune(crate::tune::Args),
    /// List the adapters, with their features and limits
    #[command(after_help = "Example:\n  kronwave devices")]
    Devices,
    /// Print a script that completes commands and options in a shell
    #[command(after_help = "Example:\n  source <(kronwave completions bash)")]
    Completions {
        /// The shell
        shell: Shell,
    },
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Device")]
pub struct Global {
    /// Use the adapter with this in its name; WGPU_ADAPTER_NAME and WGPU_BACKEND work too
    #[arg(long, global = true, value_name = "NAME")]
    adapter: Option<String>,
    /// Keep to WebGPU's default limits, and use no optional feature
    #[arg(long, global = true)]
    portable: bool,
    /// Let f32 products use the matrix units, with a normwise error bound
    #[arg(long, global = true)]
    fast: bool,
    /// The device memory budget, such as 64MiB
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    max_memory: Option<u64>,
    /// Split submissions at about N multiply-adds, such as 1e11, to spare a display's watchdog
    #[arg(long, global = true, value_name = "N", value_parser = count::<u64>)]
    max_work: Option<u64>,
    /// Say more: -v what is done, and with --stats the time by kernel; -vv compiles; -vvv shader source
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub verbose: u8,
}

impl Global {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.adapter.clone_from(&self.adapter);
        options.portable = self.portable;
        options.fast = self.fast;
        options.max_memory = self.max_memory;
        options.max_submission_work = self.max_work;
        options
    }

    pub fn open(&self) -> Result<Gpu> {
        Gpu::with_options(&self.options())
    }
}

/// The completion script for a shell.
pub fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "kronwave", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// Reads a count, which may be written `1e6` or `2^20`.
pub fn count<T: TryFrom<u64>>(text: &str) -> std::result::Result<T, String> {
    let number: Integer = text.parse().map_err(|error: kronwave::Error| error.to_string())?;
    let problem = if number.is_negative() { "it must not be negative" } else { "it is too large" };
    number.to_u64().and_then(|number| number.try_into().ok()).ok_or_else(|| problem.into())
}

fn size(text: &str) -> std::result::Result<u64, &'static str> {
    parse_size::parse_size(text).map_err(|_| "write a size such as 64MiB, 1.5GiB or 2GB")
}
