//! The commands.

use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use crate::compute::Operation;
use crate::global::Global;

const AFTER_HELP: &str = "\
Start with 'kronwave demo'. 'kronwave COMMAND --help' has an example of each command.

Exit status: 0 done; 1 the device or the system failed; 2 the call or an input is wrong, or past a limit; \
3 the problem has no answer.";

/// Dense matrix pipelines on any GPU, in floats or in exact arithmetic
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
        /// The .npy files that 'kron-sum --shard' or '--rows' wrote, in any order, or patterns with *
        #[arg(required = true, value_name = "SHARD")]
        shards: Vec<PathBuf>,
        /// The file to write: .npy, .csv, .tsv, .txt, .mtx, .pbm or .png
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

/// The completion script for a shell.
pub fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "kronwave", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}
