//! The `kronwave` command. It uses the library's public API only.

mod args;
mod arrays;
mod bench;
mod compute;
mod demo;
mod devices;
mod failure;
mod global;
mod messages;
mod number;
mod output;
mod shards;
mod tune;
mod verify;

use std::process::ExitCode;

use clap::Parser;
use kronwave::Gpu;

use args::{Cli, Command};
use failure::Failure;

fn main() -> ExitCode {
    // SAFETY: no other thread has started.
    unsafe { messages::quiet_mesa() };
    run(Cli::parse()).map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}

fn run(cli: Cli) -> Result<(), Failure> {
    messages::init(cli.global.verbose);
    match cli.command {
        Command::Compute(operation) => return compute::run(&cli.global, *operation),
        Command::Merge { shards, output } => shards::merge(&shards, &output),
        Command::Demo(args) => demo::run(&cli.global.open()?, &args),
        Command::Bench(args) => bench::run(&cli.global.open()?, &args),
        Command::Tune(args) => tune::run(&cli.global.open()?, &args),
        Command::Devices => devices::run(&Gpu::with_options(&cli.global.options())?),
        Command::Completions { shell } => messages::print(args::completions(shell)),
    }
    .map_err(Failure::from)
}
