use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::{run, run_with};

const SWEEP: &str = "tune elementwise --quick --case recip-add-100";

type Row = HashMap<String, String>;

/// The rows of a sweep's CSV file: the host's, the one of the values in force, and the candidates'.
fn sweep(cache: &Path, words: &str) -> Vec<Row> {
    let table = run_with(cache, &format!("{words} --csv sweep.csv")).succeeded().stdout;
    let rows: Vec<Row> = csv::Reader::from_path(cache.join("sweep.csv")).unwrap().deserialize().flatten().collect();
    assert!(rows.iter().all(|row| table.contains(&format!("\n  {} ", row["values"]))), "{table}");
    rows
}

fn saved_file(cache: &Path) -> Option<PathBuf> {
    let mut paths = fs::read_dir(cache).unwrap().map(|entry| entry.unwrap().path());
    paths.find(|path| path.extension().is_some_and(|extension| extension == "json"))
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

#[test]
fn a_sweep_reports_each_variant_and_saves_the_chosen_one() {
    let cache = tempfile::tempdir().unwrap();
    let rows = sweep(cache.path(), SWEEP);
    assert_eq!((rows.len(), &rows[0]["values"][..]), (4, "host"));
    for row in &rows[1..] {
        assert_eq!(row["check"], "ok");
        let time = number(row, "kernel_ms");
        assert!((number(row, "gb_per_s") * time * 1e6 / (3.0 * 4.0 * 100.0 * 100.0) - 1.0).abs() < 1e-9);
        assert!((number(row, "speed_up") * time / number(&rows[0], "kernel_ms") - 1.0).abs() < 1e-9);
    }

    let [chosen] = rows.iter().filter(|row| row["chosen"] == "true").collect::<Vec<_>>()[..] else {
        panic!("{rows:?}")
    };
    let saved: serde_json::Value =
        serde_json::from_slice(&fs::read(saved_file(cache.path()).unwrap()).unwrap()).unwrap();
    assert_eq!(saved["elementwise"].to_string(), format!("[{}]", chosen["values"]));
}

#[test]
fn later_runs_use_the_saved_values_unless_they_are_damaged_or_reset() {
    let cache = tempfile::tempdir().unwrap();
    let in_force = || sweep(cache.path(), &format!("{SWEEP} --no-save"))[1]["values"].clone();
    let preset = in_force();
    assert_eq!(saved_file(cache.path()), None);

    run_with(cache.path(), "tune --reset").succeeded();
    let file = saved_file(cache.path()).unwrap();
    for damaged in [r#"{"elementwise":[9"#, r#"{"elementwise":[0,0]}"#] {
        fs::write(&file, damaged).unwrap();
        assert_eq!(in_force(), preset);
    }
    fs::write(&file, r#"{"elementwise":[96,3]}"#).unwrap();
    assert_eq!(in_force(), "96,3");
    run_with(cache.path(), "tune --reset").succeeded();
    assert_eq!(in_force(), preset);
}

#[test]
fn the_host_does_the_same_job() {
    for case in ["matmul-40x30x20", "inverse-batch-70x2", "iterate-500x3"] {
        let cache = tempfile::tempdir().unwrap();
        // No case here is large enough to use this parameter, so its variants compile nothing new.
        let rows = sweep(cache.path(), &format!("tune tile_f64 --quick --no-save --case {case}"));
        assert!(rows[0]["values"] == "host" && number(&rows[0], "error") < 1e-4, "{:?}", rows[0]);
    }
}

#[test]
fn the_manual_lists_every_parameter() {
    let manual = include_str!("../../docs/tuning.md");
    for (name, _) in kronwave::Gpu::new().unwrap().tuning().iter() {
        assert!(manual.contains(&format!("| `{name}` |")), "{name}");
    }
}

#[test]
fn wrong_calls_are_refused() {
    run("tune nonsense").refused("elementwise");
    run("tune --case inverse-8").refused("PARAMETER");
    run("tune tile_f64 --portable").refused("no f64");
    run("tune --max-memory 1KiB").refused("smaller --case");
    run("tune --csv missing/sweep.csv").refused("folder does not exist");
    run("tune --reset --quick").refused("cannot be used with");
}
