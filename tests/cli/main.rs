//! The `kronwave` command, driven as a user drives it.

mod adapters;
mod commands;
mod complex;
#[cfg(unix)]
mod cookbook;
mod fields;
mod formulas;
mod messages;
mod output;
mod refusals;
mod scripts;
mod shards;
#[cfg(target_os = "linux")]
mod system;
mod traps;
mod verify;

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use kronwave::io::{self, Source};
use kronwave::ndarray::{ArrayD, ArrayRef, Dimension};
use kronwave::{F64, Gpu, Scalar};
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_kronwave");

static HAS_F64: LazyLock<bool> = LazyLock::new(|| Gpu::new().unwrap().adapter().f64);

/// A folder to run the command in. A command line is split at spaces, except in single quotes.
struct Desk(TempDir);

/// What a run wrote to its two streams.
struct Said {
    out: String,
    err: String,
}

impl Desk {
    fn with(files: &[(&str, &str)]) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| desk.put(name, text));
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn save<E: Scalar, D: Dimension>(&self, name: &str, array: &ArrayRef<E, D>) {
        io::write(self.path(name), array).unwrap();
    }

    fn load(&self, name: &str) -> ArrayD<f64> {
        io::read(self.path(name), F64).unwrap()
    }

    fn dtype(&self, name: &str) -> &'static str {
        Source::open(self.path(name)).unwrap().dtype().unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.program(BINARY);
        for (index, part) in line.split('\'').enumerate() {
            command.args(if index % 2 == 0 { part.split_whitespace().collect() } else { vec![part] });
        }
        command
    }

    fn program(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.current_dir(self.0.path()).env("KRONWAVE_CACHE", self.path("cache")).env_remove("RUST_LOG");
        command
    }

    #[track_caller]
    fn ends(&self, status: i32, line: &str, input: &str) -> Said {
        let assert = assert_cmd::Command::from_std(self.command(line)).write_stdin(input).assert().code(status);
        let [out, err] = [&assert.get_output().stdout, &assert.get_output().stderr];
        Said { out: String::from_utf8_lossy(out).into(), err: String::from_utf8_lossy(err).into() }
    }

    #[track_caller]
    fn run(&self, line: &str) -> Said {
        self.ends(0, line, "")
    }

    /// Asserts the numbers on standard output, whose rows are separated by `;` here.
    #[track_caller]
    fn gives(&self, line: &str, rows: &str) -> Said {
        let said = self.run(line);
        assert!(agree(&said.out, &rows.replace(';', "\n")), "{line} gave\n{}", said.out);
        said
    }

    /// Asserts a failure whose message has these words, and which leaves the folder as it was.
    #[track_caller]
    fn refuses(&self, status: i32, line: &str, words: &[&str]) {
        let before = self.names();
        let said = self.ends(status, line, "");
        said.mentions(words);
        assert_eq!((said.out.as_str(), self.names()), ("", before), "{line}");
    }
}

impl Said {
    #[track_caller]
    fn mentions(&self, words: &[&str]) {
        for word in words {
            assert!(self.err.contains(word), "{word:?} is not in: {}", self.err);
        }
    }

    /// The relative error or residual that `--verify` found.
    #[track_caller]
    fn verified(&self) -> f64 {
        let found = self.err.lines().find_map(|line| line.strip_prefix("verified: relative ")).expect(&self.err);
        found.split([' ', ',']).nth(1).unwrap().parse().unwrap()
    }

    fn stats(&self) -> serde_json::Value {
        serde_json::from_str(self.err.lines().last().unwrap()).unwrap()
    }
}

/// Whether two texts have the same lines of words and numbers. Integers must be equal, and floats close.
fn agree(got: &str, wanted: &str) -> bool {
    fn words(text: &str) -> Vec<Vec<&str>> {
        text.lines().map(|line| line.split([',', ' ']).filter(|word| !word.is_empty()).collect()).collect()
    }
    let close = |(got, wanted): (&&str, &&str)| match (got.parse::<f64>(), wanted.parse::<f64>()) {
        (Ok(x), Ok(y)) if got.contains(['.', 'e']) => (x - y).abs() <= 1e-5 * y.abs().max(1.0),
        _ => got == wanted,
    };
    let (got, wanted) = (words(got), words(wanted));
    got.len() == wanted.len()
        && got.iter().zip(&wanted).all(|(got, wanted)| got.len() == wanted.len() && got.iter().zip(wanted).all(close))
}
