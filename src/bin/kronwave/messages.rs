//! The two streams: results go to standard output, and all else to standard error.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;

use kronwave::{Error, Result, printable};
use log::{Level, LevelFilter};

/// The name of standard output in messages.
pub const STDOUT: &str = "standard output";

/// Shows this crate's log up to a verbosity. `RUST_LOG` can add wgpu's.
pub fn init(verbosity: u8) {
    let ladder = [LevelFilter::Warn, LevelFilter::Info, LevelFilter::Debug];
    let level = ladder.get(usize::from(verbosity)).copied().unwrap_or(LevelFilter::Trace);
    let warned = Mutex::new(HashSet::new());
    env_logger::Builder::new()
        .filter_module("kronwave", level)
        .parse_default_env()
        .format(move |out, record| {
            let text = record.args().to_string();
            match record.level() {
                Level::Error => writeln!(out, "error: {text}"),
                // Each band of a result would repeat the warnings of the first.
                Level::Warn if warned.lock().is_ok_and(|mut warned| !warned.insert(text.clone())) => Ok(()),
                Level::Warn => writeln!(out, "warning: {text}"),
                _ => writeln!(out, "{text}"),
            }
        })
        .init();
}

/// Turns off the Vulkan layer with which Mesa asks a desktop for its preferred card, where there is no desktop and no
/// preference. There, as on a server, all that it does is print two errors about `XDG_RUNTIME_DIR` in every run.
///
/// # Safety
/// It changes the environment, so no other thread may be running.
pub unsafe fn quiet_mesa() {
    let uses_the_layer = ["XDG_RUNTIME_DIR", "DISPLAY", "DRI_PRIME", "MESA_VK_DEVICE_SELECT"];
    if cfg!(target_os = "linux") && uses_the_layer.iter().all(|name| std::env::var_os(name).is_none()) {
        // SAFETY: the caller has promised it.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}

/// Writes a result to standard output. Unlike `print!`, it does not panic on a closed pipe.
pub fn print(text: impl Display) -> Result<()> {
    let mut out = io::stdout().lock();
    write!(out, "{text}").and_then(|()| out.flush()).map_err(|source| Error::Io { path: STDOUT.into(), source })
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn say(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}

/// A file's name for a message, with its control characters as escapes.
pub fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}
