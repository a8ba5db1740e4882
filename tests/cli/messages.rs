//! Help, warnings, statistics and the verbosity ladder.

use crate::Desk;

#[test]
fn every_command_has_an_example_and_a_place_in_the_manual() {
    let (desk, manual) = (Desk::with(&[]), include_str!("../../docs/cli.md"));
    let help = desk.run("--help").out;
    let listed = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let commands: Vec<&str> = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert!(commands.contains(&"kron-sum"));
    for command in commands.into_iter().filter(|command| !["", "help"].contains(command)) {
        let help = desk.run(&format!("{command} --help")).out;
        let example = help.split("Example").nth(1).unwrap_or_default();
        assert!(example.contains(&format!("kronwave {command}")), "{command} has no example");
        assert!(manual.contains(&format!("`{command}")), "{command} is not in the manual");
    }
}

#[test]
fn devices_and_completions() {
    let desk = Desk::with(&[]);
    let devices = desk.run("devices --portable --max-memory 64MiB").out;
    assert!(devices.contains("(in use)") && devices.contains("64.00 MiB budget"), "{devices}");
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = desk.run(&format!("completions {shell}")).out;
        assert!(script.contains("kron-sum") && script.contains("max-memory"), "{shell}");
    }
}

#[test]
fn verbosity_adds_to_standard_error_only() {
    let desk = Desk::with(&[("a.csv", "2,1\n1,1\n")]);
    let run = |flags: &str| desk.gives(&format!("inverse a.csv --dtype f32 {flags}"), "1,-1; -1,2");
    assert!(!run("").err.contains("adapter"));
    let said = run("--stats -v");
    said.mentions(&["adapter: ", "read a.csv", "kernel", "invert_small"]);
    let stats = said.stats();
    assert!(stats["adapter"].is_string() && stats["submissions"] == 1 && stats["transfer_submissions"] == 0);
    for key in ["dispatches", "upload_ms", "device_ms", "download_ms", "total_ms"] {
        assert!(stats[key].is_number(), "{key}");
    }
    assert!(!said.err.contains("compiled"));
    run("-vv").mentions(&["compiled"]);
    run("-vvv").mentions(&["@compute"]);
}

#[test]
fn what_was_skipped_is_said() {
    let desk = Desk::with(&[("a.csv", "x;y\n0,5;0\n0;4\n")]);
    desk.gives("inverse a.csv", "2,0; 0,0.25").mentions(&["warning: a.csv", "header"]);
}

#[test]
fn rounded_integers_point_to_mod() {
    let desk = Desk::with(&[
        ("past.csv", "16777217\n"),
        ("within.csv", "4095\n"),
        ("one.csv", "1\n"),
        ("fraction.csv", "4095.5\n"),
        ("row.csv", "4097 -4096\n"),
        ("column.csv", "4097\n4098\n"),
    ]);
    for (job, warns) in [
        ("matmul past.csv one.csv", true),
        ("power within.csv 3", true),
        ("matmul row.csv column.csv", true),
        ("matmul within.csv within.csv", false),
        ("power fraction.csv 3", false),
    ] {
        let said = desk.run(&format!("{job} --dtype f32"));
        assert_eq!(said.err.contains("2^24") && said.err.contains("--mod"), warns, "{job}: {}", said.err);
    }
    assert!(!desk.gives("matmul past.csv one.csv --mod 2^32", "16777217").err.contains("warning"));
}

/// cmd.exe removes a caret, so that `--mod 2^32` would silently mean 232.
#[test]
fn help_writes_no_number_with_a_caret() {
    let desk = Desk::with(&[]);
    for command in ["kron-sum", "power", "iterate", "eval", "bench"] {
        let help = desk.run(&format!("{command} --help")).out;
        assert!(help.contains("--adapter") && !help.contains("2^"), "{help}");
    }
}
