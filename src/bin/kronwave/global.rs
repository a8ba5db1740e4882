//! The options that every command takes, and the syntax of counts and sizes.

use std::io::IsTerminal;

use clap::{ArgAction, Args};
use kronwave::{Gpu, Integer, Options, Result};

use crate::messages::say;

#[derive(Debug, Args)]
#[command(next_help_heading = "Device")]
pub struct Global {
    /// The adapter: part of its name, its index or PCI address in 'kronwave devices', or a back end, as in vulkan or
    /// dx12:nvidia; WGPU_ADAPTER_NAME and WGPU_BACKEND work too
    #[arg(long, global = true, value_name = "WHICH")]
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
        options.max_work = self.max_work;
        options
    }

    pub fn open(&self) -> Result<Gpu> {
        Gpu::with_options(&self.options()).inspect(announce)
    }
}

/// Names the adapter that a command is about to run on, with `-v`, or on a terminal if it is no GPU.
pub fn announce(gpu: &Gpu) {
    let adapter = gpu.adapter();
    log::info!("adapter: {}, through {}", adapter.name, adapter.backend);
    if adapter.software && std::io::stderr().is_terminal() {
        say(format_args!("note: this runs in software on the CPU, with {}; see 'kronwave devices'", adapter.name));
    }
}

/// Reads a count, which may be written `1e6` or `2**20`.
pub fn count<T: TryFrom<u64>>(text: &str) -> std::result::Result<T, String> {
    let number: Integer = text.parse().map_err(|error: kronwave::Error| error.to_string())?;
    let problem = if number.is_negative() { "it must not be negative" } else { "it is too large" };
    number.to_u64().and_then(|number| number.try_into().ok()).ok_or_else(|| problem.into())
}

fn size(text: &str) -> std::result::Result<u64, &'static str> {
    parse_size::parse_size(text).map_err(|_| "write a size such as 64MiB, 1.5GiB or 2GB")
}
