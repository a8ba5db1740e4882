use serde_json::Value;

use crate::run;

fn objects(words: &str) -> Vec<Value> {
    run(words).succeeded().stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_workload_reports_its_figures() {
    let cases = [
        ("kron-sum-9x5", 81 * 81),
        ("kron-sum-6-mod-32bit", 36 * 36),
        ("iterate-3000x3-mod-26", 3000 * 3),
        ("matmul-33x20x7-fast", 33 * 20),
        ("matvec-2", 2 * 4096),
        ("inverse-40-mod", 40 * 40),
        ("inverse-batch-3x50", 50 * 3 * 3),
        ("recip-add-30-host", 30 * 30),
        ("lyapunov-12", 12 * 12),
        ("kalman-9x6", 9),
    ];
    let objects = objects(&format!("bench --json {}", cases.map(|(name, _)| name).join(" ")));
    assert_eq!(objects.len(), cases.len());
    for (object, (name, entries)) in objects.iter().zip(cases) {
        let mut fields: Vec<&str> = object.as_object().unwrap().keys().map(String::as_str).collect();
        fields.sort_unstable();
        let wanted =
            "adapter case device_bytes device_ms dispatches error first_ms result_bytes right submissions wall_ms";
        assert_eq!(fields.join(" "), wanted);
        assert_eq!(object["right"], true, "{name}");
        assert_eq!(object["case"], name);
        assert_eq!(object["submissions"], 1, "{name}");
        assert_eq!(object["result_bytes"], 4 * entries, "{name}");
        assert!(object["device_bytes"].as_u64().unwrap() >= 4 * entries, "{name}");
        let error = object["error"].as_f64().unwrap();
        assert!(if name.contains("mod") { error == 0.0 } else { error > 0.0 && error < 1e-5 }, "{name}: {error}");
    }
}

#[test]
fn a_profile_accounts_for_every_dispatch() {
    let object = &objects("bench --json --profile --set elementwise=64,3 recip-add-50")[0];
    let kernels = object["kernels"].as_array().unwrap();
    assert!(kernels.iter().any(|kernel| kernel["kernel"] == "elementwise"));
    assert_eq!(kernels.iter().map(|kernel| kernel["dispatches"].as_u64().unwrap()).sum::<u64>(), object["dispatches"]);
}

#[test]
fn wrong_calls_are_refused() {
    for name in ["nonsense", "inverse", "inverse-0", "matvec-2x2", "iterate-mod-0"] {
        run(&format!("bench {name}")).refused("no such case");
    }
    run("bench iterate-f64-mod").refused("one ring");
    run("bench iterate-mod-1").refused("modulus");
    run("bench inverse-8-f64 --portable").refused("no f64");
    run("bench inverse-3000000").refused("error: ");
    run("bench recip-add-99999999999").refused("more entries");
    run("bench recip-add-8 --set elementwise").refused("whole numbers");
    run("bench recip-add-8 --set elementwise=0,1").refused("elementwise");
}
