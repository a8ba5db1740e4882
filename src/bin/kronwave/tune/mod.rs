//! `kronwave tune`: sweeps kernel parameters on the present adapter, and saves the fastest right ones.

mod baseline;
mod knobs;
mod rows;
mod trial;

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use kronwave::{Error, Gpu, Result, Tuning};

use crate::bench::{Case, Effort, all_right, is_beyond_adapter, pose};
use crate::messages::{print, say};
use crate::output;
use knobs::{KNOBS, Knob};
use rows::{Row, Section, TITLES, write_csv};
use trial::{Trial, winner};

const THOROUGH: Effort = Effort { warm_up: 60.0, timed: 120.0 };
const QUICK: Effort = Effort { warm_up: 10.0, timed: 20.0 };

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  kronwave tune --csv sweep.csv\n  kronwave tune tile_large --case kron-sum-96")]
pub struct Args {
    /// The parameters to sweep; without any, all of them
    #[arg(value_name = "PARAMETER", value_parser = PossibleValuesParser::new(KNOBS.iter().map(|knob| knob.name)))]
    parameters: Vec<String>,
    /// Time this case of 'kronwave bench', not each parameter's own
    #[arg(long, requires = "parameters")]
    case: Option<Case>,
    /// Write the table to this file too
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Try two variants of each parameter, and time them briefly
    #[arg(long)]
    quick: bool,
    /// Save nothing for later runs
    #[arg(long)]
    no_save: bool,
    /// Forget the saved parameters, and sweep nothing
    #[arg(long, conflicts_with_all = ["parameters", "csv", "quick", "no_save"])]
    reset: bool,
}

pub fn run(gpu: &Gpu, args: &Args) -> Result<()> {
    say(format_args!("adapter: {} ({})", gpu.adapter().name, gpu.adapter().backend));
    if args.reset {
        return gpu.save_tuning(&Tuning::default()).map(|path| say(format_args!("cleared {}", path.display())));
    }
    // A wrong path should not cost a whole sweep. A named pipe must be opened only once.
    args.csv
        .iter()
        .filter(|path| !path.exists() || path.is_dir())
        .try_for_each(|path| output::create(path).map(drop))?;
    let mut sweep = Sweep { gpu, args, tuning: gpu.tuning(), rows: Vec::new(), wrong: Vec::new() };
    let all = args.parameters.is_empty();
    for knob in KNOBS.iter().filter(|knob| all || args.parameters.iter().any(|name| name == knob.name)) {
        match sweep.settle(knob) {
            Err(error) if all && is_beyond_adapter(&error) => say(format_args!("skipped {}: {error}", knob.name)),
            other => other?,
        }
    }
    if sweep.rows.is_empty() {
        return Err(Error::Limit("no case of the sweep fits; name a parameter and a smaller --case".into()));
    }
    args.csv.as_ref().map_or(Ok(()), |path| write_csv(path, &sweep.rows))?;
    all_right(&sweep.wrong)?;
    if !args.no_save {
        say(format_args!("saved in {}", gpu.save_tuning(&sweep.tuning)?.display()));
    }
    Ok(())
}

struct Sweep<'a> {
    gpu: &'a Gpu,
    args: &'a Args,
    /// Every parameter, with the winners so far.
    tuning: Tuning,
    rows: Vec<Row>,
    /// The parameters with no right variant.
    wrong: Vec<&'static str>,
}

impl Sweep<'_> {
    /// Tries the values in force and then each candidate, and keeps the winner for the parameters that follow.
    fn settle(&mut self, knob: &Knob) -> Result<()> {
        let (gpu, name) = (self.gpu, knob.name);
        let own_case = || knob.cases[usize::from(gpu.adapter().software)].parse().map_err(Error::Input);
        let case: Case = self.args.case.clone().map_or_else(own_case, Ok)?;
        if case.fast && !gpu.adapter().has_matrix_units() {
            return Err(Error::Unsupported("the adapter has no matrix units".into()));
        }
        // A case that can never run is refused before the host spends time on it.
        pose(gpu, &case)?;
        let section = Section { adapter: gpu.adapter(), parameter: name, case: &case, host: baseline::measure(&case)? };
        print(format_args!("{name}, on {}\n{TITLES}\n", case.name))?;
        section.host_row().map_or(Ok(()), |row| self.add(row))?;

        let in_force = self.tuning.get(name).unwrap_or_default().to_vec();
        let (effort, count) = if self.args.quick { (QUICK, 2) } else { (THOROUGH, usize::MAX) };
        let others = knob.variants(&in_force).take(count);
        let (first_row, mut trials) = (self.rows.len(), Vec::new());
        for values in [in_force.clone()].into_iter().chain(others) {
            let trial = Trial::run(gpu, &self.tuning, name, values, &case, effort);
            self.add(section.trial_row(&trial))?;
            if let Some(error) = trial.outcome.as_ref().err().filter(|error| !matches!(error, Error::Unsupported(_))) {
                say(format_args!("  {error}"));
            }
            trials.push(trial);
        }

        if let Some(index) = winner(&trials) {
            self.tuning = std::mem::take(&mut self.tuning).with(name, &trials[index].values);
            let row = &mut self.rows[first_row + index];
            row.chosen = true;
            print(format_args!("  {} {name}={}\n\n", if index == 0 { "kept" } else { "chose" }, row.values))?;
        } else {
            self.wrong.push(name);
        }
        Ok(())
    }

    fn add(&mut self, row: Row) -> Result<()> {
        print(&row)?;
        self.rows.push(row);
        Ok(())
    }
}
