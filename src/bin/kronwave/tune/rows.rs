//! The figures of a sweep, as rows of a table and as CSV.

use std::path::Path;

use kronwave::{Adapter, Error, Result};
use serde::Serialize;

use super::baseline::Baseline;
use super::trial::Trial;
use crate::bench::Case;
use crate::bench::table::{error_text, rounded};
use crate::output;

pub const TITLES: &str =
    "  values             upload ms  kernel ms  download ms       GB/s    GFLOP/s   speed-up    error  check";

/// One variant. Its fields are the columns of the CSV file.
#[derive(Debug, Default, Serialize)]
pub struct Row {
    adapter: String,
    driver: String,
    parameter: &'static str,
    case: String,
    pub values: String,
    upload_ms: Option<f64>,
    kernel_ms: Option<f64>,
    download_ms: Option<f64>,
    gb_per_s: Option<f64>,
    gflop_per_s: Option<f64>,
    speed_up: Option<f64>,
    error: Option<f64>,
    check: &'static str,
    pub chosen: bool,
}

/// What the rows of one parameter have in common.
pub struct Section<'a> {
    pub adapter: &'a Adapter,
    pub parameter: &'static str,
    pub case: &'a Case,
    pub host: Option<Baseline>,
}

impl Section<'_> {
    pub fn host_row(&self) -> Option<Row> {
        self.host.map(|host| Row { error: Some(host.error), ..self.row("host".into(), Some(host.time_ms)) })
    }

    pub fn trial_row(&self, trial: &Trial) -> Row {
        let measured = trial.outcome.as_ref().ok();
        let values: Vec<String> = trial.values.iter().map(u32::to_string).collect();
        Row {
            upload_ms: measured.map(|measured| measured.checked.upload_ms),
            download_ms: measured.map(|measured| measured.checked.download_ms),
            error: measured.map(|measured| measured.error),
            check: trial.verdict(),
            ..self.row(values.join(","), measured.map(|measured| measured.device_ms))
        }
    }

    fn row(&self, values: String, kernel_ms: Option<f64>) -> Row {
        let rate = |amount: Option<f64>| amount.zip(kernel_ms).map(|(amount, time)| amount / time);
        let cost = self.case.cost();
        Row {
            adapter: self.adapter.name.clone(),
            driver: self.adapter.driver.clone(),
            parameter: self.parameter,
            case: self.case.name.clone(),
            values,
            kernel_ms,
            gb_per_s: rate(Some(cost.bytes / 1e6)),
            gflop_per_s: rate(cost.operations.map(|operations| operations / 1e6)),
            speed_up: rate(self.host.map(|host| host.time_ms)),
            ..Row::default()
        }
    }
}

impl std::fmt::Display for Row {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { values, check, .. } = self;
        let [upload, kernel, download, bytes, operations, speed_up] =
            [self.upload_ms, self.kernel_ms, self.download_ms, self.gb_per_s, self.gflop_per_s, self.speed_up]
                .map(|figure| figure.map_or("-".into(), rounded));
        let error = self.error.map_or("-".into(), error_text);
        let times = format!("{upload:>10} {kernel:>10} {download:>12}");
        let line = format!("  {values:17} {times} {bytes:>10} {operations:>10} {speed_up:>10} {error:>8}  {check}");
        writeln!(f, "{}", line.trim_end())
    }
}

pub fn write_csv(path: &Path, rows: &[Row]) -> Result<()> {
    let mut file = output::create(path)?;
    let mut writer = csv::Writer::from_writer(&mut file);
    let written = rows.iter().try_for_each(|row| Ok(writer.serialize(row)?)).and_then(|()| writer.flush());
    written.map_err(|source| Error::Io { path: path.into(), source })?;
    drop(writer);
    file.commit()
}
