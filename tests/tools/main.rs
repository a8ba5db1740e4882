//! `bench`, `demo` and `tune`, through the real executable.

mod bench;
mod demo;
mod tune;

use std::path::Path;

use assert_cmd::Command;

/// What a run of the command gave.
struct Run {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

/// Runs the command with these words, and with its saved tunings in `cache`.
fn run_with(cache: &Path, words: &str) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kronwave"));
    let output = command.env("KRONWAVE_CACHE", cache).current_dir(cache).args(words.split(' ')).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { status: output.status.code(), stdout, stderr }
}

fn run(words: &str) -> Run {
    run_with(tempfile::tempdir().unwrap().path(), words)
}

impl Run {
    #[track_caller]
    fn succeeded(self) -> Self {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    fn refused(self, message: &str) {
        assert_eq!(self.status, Some(2), "{}", self.stderr);
        assert!(self.stderr.contains(message), "{}", self.stderr);
    }
}
