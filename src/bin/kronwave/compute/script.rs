//! The arguments of `eval`: its text, what its names stand for, and which of them are saved.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use encoding_rs_io::DecodeReaderBytesBuilder;
use kronwave::num_complex::Complex64;
use kronwave::untyped::Graph;
use kronwave::{Argument, Error, Integer, Result, Value, printable};

use super::flags::{Named, named};
use crate::messages::shown;

/// The most bytes of a script's file.
const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug, Args)]
pub struct ScriptArgs {
    /// The formula or the script, in quotes; it may start with a minus
    #[arg(value_name = "EXPR", allow_hyphen_values = true, required_unless_present = "file")]
    text: Option<String>,
    /// The array that a name stands for, or a number, as in rate=0.1 or z=1+2j
    #[arg(value_name = "NAME=FILE", value_parser = named)]
    pub inputs: Vec<Named>,
    /// Read the script from a file, in place of EXPR
    #[arg(long, value_name = "SCRIPT")]
    file: Option<PathBuf>,
    /// Write what a name stands for at the end; any number of times
    #[arg(long, value_name = "NAME=FILE", value_parser = named)]
    pub save: Vec<Named>,
    /// Print the steps, dispatches and memory, and how each loop runs; run nothing
    #[arg(long, conflicts_with_all = ["output", "verify", "stats"])]
    pub explain: bool,
    #[arg(skip)]
    numbers: Vec<(String, Argument)>,
}

impl ScriptArgs {
    /// Reads the script's file, and leaves only arrays among the inputs.
    pub fn load(&mut self) -> Result<()> {
        if let Some(path) = &self.file {
            let both = |_| Error::Input("with --file, every other argument is an input, such as a=a.csv".into());
            if let Some(first) = self.text.replace(read(path)?) {
                self.inputs.insert(0, named(&first).map_err(both)?);
            }
        }
        for input in std::mem::take(&mut self.inputs) {
            match number(&input.path) {
                Some(number) => self.numbers.push((input.name, number)),
                None => self.inputs.push(input),
            }
        }
        Ok(())
    }

    /// Adds the script to a graph that has its `arrays`. The results are the saved names, and then the last expression if
    /// there is one.
    pub fn results(&self, graph: &mut Graph, arrays: &[Value]) -> Result<Vec<Value>> {
        let arrays = self.inputs.iter().zip(arrays).map(|(input, &array)| (input.name.as_str(), array.into()));
        let numbers = self.numbers.iter().map(|(name, number)| (name.as_str(), number.clone()));
        let script = graph.script(self.text.as_deref().unwrap_or_default(), &Vec::from_iter(arrays.chain(numbers)))?;
        if self.save.is_empty() && script.result().is_none() {
            return Err(Error::Input(
                "the script has no result; end it with an expression, or add --save NAME=FILE".into(),
            ));
        }
        self.save.iter().map(|saved| script.get(&saved.name)).chain(script.result().map(Ok)).collect()
    }
}

fn read(path: &Path) -> Result<String> {
    let mut text = String::new();
    File::open(path)
        .and_then(|file| {
            DecodeReaderBytesBuilder::new().strip_bom(true).build(file).take(MAX_BYTES + 1).read_to_string(&mut text)
        })
        .map_err(|error| Error::Input(format!("{}: {}", shown(path), printable(&error.to_string()))))?;
    if text.len() as u64 > MAX_BYTES {
        return Err(Error::Limit(format!("{}: a script has at most 1 MiB", shown(path))));
    }
    Ok(text)
}

/// The number that stands in the place of a file's name, unless there is such a file.
fn number(path: &Path) -> Option<Argument> {
    let text = path.to_str().filter(|_| !path.exists() || path.is_dir())?;
    let whole = text.parse::<Integer>().ok().filter(|whole| *whole != Integer::default() || !text.starts_with('-'));
    whole.map(Argument::from).or_else(|| text.parse::<f64>().ok().map(Argument::from)).or_else(|| complex(text))
}

/// A number like `1+2j` or `(1-2i)`. With no digit, `i` is more likely the name of a missing file.
fn complex(text: &str) -> Option<Argument> {
    let bare = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(text);
    let is_meant = bare.contains(['i', 'j']) && bare.contains(|digit: char| digit.is_ascii_digit());
    bare.parse::<Complex64>().ok().filter(|_| is_meant).map(Argument::from)
}
