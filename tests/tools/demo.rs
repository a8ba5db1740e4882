use crate::run;

/// Every workload must have a row that shows one submission and a right result.
fn assert_all_right(table: &str) {
    let rows: Vec<&str> = table.lines().skip(1).collect();
    let starts = ["Kronecker", "Kronecker", "key stream", "key stream", "4 of 4096x48", "inverse", "inverse", "1/A"];
    assert_eq!(rows.len(), starts.len(), "{table}");
    for (row, start) in rows.iter().zip(starts) {
        let [.., submissions, _, error, check] = row.split_whitespace().collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        assert!(row.starts_with(start) && submissions == "1" && check == "ok", "{row}");
        assert_eq!(error == "0", row.contains(" mod "), "{row}");
    }
}

#[test]
fn the_small_demo_is_right_and_says_when_it_chose_the_sizes() {
    let software = run("devices").succeeded().stdout.split("\n\n").next().unwrap().contains("software");
    let demo = run(if software { "demo" } else { "demo --small" }).succeeded();
    assert_all_right(&demo.stdout);
    assert_eq!(demo.stderr.contains("the sizes are small"), software, "{}", demo.stderr);
}

#[test]
fn it_needs_no_optional_feature() {
    assert_all_right(&run("demo --small --portable").succeeded().stdout);
}

#[test]
fn wrong_calls_are_refused() {
    run("demo --small --full").refused("cannot be used with");
    run("demo --full --max-memory 64MiB").refused("--small runs smaller sizes");
}
