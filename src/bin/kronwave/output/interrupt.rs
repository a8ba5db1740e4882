//! Removes unfinished files when the process is told to stop.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once, PoisonError};

use kronwave::Result;
use kronwave::io::AtomicFile;

/// What a shell reports for a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Starts a file that leaves nothing behind on Ctrl-C, a hang-up or a scheduler's SIGTERM.
pub fn create(path: &Path) -> Result<AtomicFile> {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(install);
    // The lock is taken first, so that the handler cannot run while the file exists and is not listed.
    let mut unfinished = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
    let file = AtomicFile::create(path)?;
    unfinished.extend(file.temporary_path().map(Path::to_path_buf));
    Ok(file)
}

fn install() {
    // `nohup`, and a script's `&`, ask for these signals to be ignored, and `ctrlc` would undo that.
    // SAFETY: ignoring a signal installs no code.
    #[cfg(unix)]
    let ignore = |signal| unsafe { libc::signal(signal, libc::SIG_IGN) } == libc::SIG_IGN;
    #[cfg(unix)]
    let ignored: Vec<_> = [libc::SIGHUP, libc::SIGINT].into_iter().filter(|&signal| ignore(signal)).collect();
    if let Err(error) = ctrlc::set_handler(stop) {
        log::warn!("an interrupt would leave a temporary file behind: {error}");
    }
    #[cfg(unix)]
    for signal in ignored {
        ignore(signal);
    }
}

fn stop() {
    let unfinished = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
    for path in unfinished.iter() {
        // A file that was finished has another name by now.
        std::fs::remove_file(path).ok();
    }
    // SAFETY: it only ends the process. `exit` would first run the driver's destructors under its busy threads.
    unsafe { libc::_exit(INTERRUPTED) }
}
