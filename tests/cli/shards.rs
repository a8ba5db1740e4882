//! `kron-sum --shard` and `merge`.

use std::fs;

use crate::Desk;

const JOB: &str = "kron-sum a.csv b.csv --terms 5 --mod 251";
const MERGE: &str = "merge s2.npy s0.npy s3.npy s1.npy -o merged.npy";

fn desk() -> Desk {
    Desk::with(&[("a.csv", "1,2,3\n4,5,6\n7,8,10\n"), ("b.csv", "1,2\n0,3\n")])
}

fn shard(desk: &Desk, job: &str, index: usize) -> u64 {
    let said = desk.run(&format!("{job} --shard {index}/4 -o s{index}.npy --stats"));
    said.stats()["submissions"].as_u64().unwrap()
}

fn sharded(job: &str) -> Desk {
    let desk = desk();
    (0..4).for_each(|index| assert_eq!(shard(&desk, job, index), 1));
    desk
}

#[test]
fn merged_shards_are_the_single_run() {
    for job in [JOB, "kron-sum a.csv b.csv --dtype f32", "kron-sum a.csv b.csv"] {
        let desk = sharded(job);
        desk.run(MERGE);
        desk.run(&format!("{job} -o whole.npy"));
        assert!(desk.bytes("merged.npy") == desk.bytes("whole.npy"), "{job}");
    }
}

#[test]
fn merge_expands_a_pattern_that_the_shell_left_alone() {
    let desk = sharded(JOB);
    desk.run("merge s*.npy -o merged.csv");
    assert_eq!(desk.bytes("merged.csv"), desk.run(JOB).out.as_bytes());
    desk.refuses(2, "merge t*.npy -o none.csv", &["t*.npy"]);
    desk.refuses(2, "merge s?.npy -o s1.npy", &["would overwrite"]);
    // As a pattern, this name would stand for s0.npy.
    desk.run(&format!("{JOB} --shard 0/1 -o s[0].npy"));
    desk.run("merge s[0].npy -o whole.csv");
    assert_eq!(desk.bytes("whole.csv"), desk.bytes("merged.csv"));
}

#[test]
fn uneven_and_empty_bands_merge_into_any_format() {
    let desk = desk();
    for (name, band) in [("top", "--rows 0..1"), ("none", "--shard 0/9"), ("rest", "--rows 1..6")] {
        desk.run(&format!("{JOB} {band} -o {name}.npy"));
    }
    desk.run("merge rest.npy rest.npy.json none.npy top.npy -o merged.csv");
    assert_eq!(desk.bytes("merged.csv"), desk.run(JOB).out.as_bytes());
    desk.refuses(2, "merge rest.npy -o part.csv", &["rows 0..1 are missing"]);
}

#[test]
fn the_record_is_the_same_in_every_release() {
    let desk = desk();
    shard(&desk, JOB, 1);
    let record: serde_json::Value = serde_json::from_slice(&desk.bytes("s1.npy.json")).unwrap();
    let expected = serde_json::json!({
        "version": 1,
        "job": "8df641d97bd8ca07ee66cd9fc4bfbfa8",
        "order": 6,
        "rows": { "start": 1, "end": 3 },
        "shard": { "index": 1, "count": 4 },
        "dtype": "uint32",
        "checksum": "76adb802d11eada742977084490448ec",
    });
    assert_eq!(record, expected);
}

#[test]
fn only_a_finished_shard_is_skipped() {
    let desk = sharded(JOB);
    let good = desk.bytes("s1.npy");
    assert_eq!(shard(&desk, JOB, 1), 0);

    let mut flipped = good.clone();
    *flipped.last_mut().unwrap() ^= 1;
    for damaged in [&flipped[..], &good[..good.len() - 4]] {
        desk.put("s1.npy", damaged);
        desk.refuses(2, MERGE, &["s1.npy"]);
        assert_eq!((shard(&desk, JOB, 1), desk.bytes("s1.npy")), (1, good.clone()));
    }

    fs::remove_file(desk.path("s1.npy.json")).unwrap();
    desk.refuses(2, MERGE, &["s1.npy is no finished shard"]);
    assert_eq!(shard(&desk, JOB, 1), 1);
}

#[test]
fn merge_names_each_wrong_shard() {
    let desk = sharded(JOB);
    desk.refuses(2, "merge s0.npy s1.npy s3.npy -o x.npy", &["shard 2/4 is missing"]);
    desk.refuses(2, "merge s0.npy s0.npy s9.npy -o x.npy", &["doubled", "s9.npy does not exist", "1/4 to 3/4"]);
    for other in
        ["a.csv b.csv --terms 6 --mod 251", "a.csv b.csv --terms 5 --mod 257", "b.csv a.csv --terms 5 --mod 251"]
    {
        assert_eq!(shard(&desk, &format!("kron-sum {other}"), 2), 1);
        desk.refuses(2, MERGE, &["s2.npy is from another job"]);
    }
    desk.put("s2.npy.json", r#"{"version": 2}"#);
    desk.put("s3.npy.json", "{");
    desk.refuses(2, MERGE, &["s2.npy.json has version 2", "s3.npy.json is damaged"]);
}

/// Changes the type in a shard's header, and leaves the bytes of its entries.
fn relabel(desk: &Desk, index: usize, descr: &str) {
    let name = format!("s{index}.npy");
    let mut bytes = desk.bytes(&name);
    let at = bytes.iter().position(|&byte| byte == b'<').unwrap();
    bytes[at..at + 3].copy_from_slice(descr.as_bytes());
    desk.put(&name, bytes);
}

fn drop_dtype_from_record(desk: &Desk, index: usize) {
    let name = format!("s{index}.npy.json");
    let mut record: serde_json::Value = serde_json::from_slice(&desk.bytes(&name)).unwrap();
    record.as_object_mut().unwrap().remove("dtype").unwrap();
    desk.put(&name, record.to_string());
}

#[test]
fn a_shard_with_another_dtype_is_refused_and_redone() {
    let desk = sharded(JOB);
    (0..4).for_each(|index| relabel(&desk, index, "<f4"));
    desk.refuses(2, MERGE, &["s0.npy has the dtype float32, but its record says uint32", "s3.npy has"]);
    relabel(&desk, 1, "<i4");
    (0..4).for_each(|index| assert_eq!(shard(&desk, JOB, index), 1));
    desk.run(MERGE);
}

#[test]
fn records_without_a_dtype_merge_if_their_shards_agree() {
    let desk = sharded(JOB);
    desk.run(&format!("{JOB} -o whole.npy"));
    for index in 0..4 {
        drop_dtype_from_record(&desk, index);
        assert_eq!(shard(&desk, JOB, index), 0);
        desk.run(MERGE);
        assert!(desk.bytes("merged.npy") == desk.bytes("whole.npy"));
    }
    relabel(&desk, 0, "<f4");
    desk.refuses(2, MERGE, &["s0.npy has the dtype float32, but other shards hold uint32"]);
    (0..4).for_each(|index| relabel(&desk, index, "<i4"));
    desk.refuses(2, MERGE, &["s2.npy has the dtype int32"]);
}

#[test]
fn merge_does_not_overwrite_an_input() {
    let desk = sharded(JOB);
    let before = desk.bytes("s1.npy");
    let mut targets = vec!["s1.npy", "./s1.npy"];
    #[cfg(unix)]
    targets.push(std::os::unix::fs::symlink("s1.npy", desk.path("link.npy")).map(|()| "link.npy").unwrap());
    for target in targets {
        desk.refuses(2, &MERGE.replace("merged.npy", target), &["would overwrite the input s1.npy"]);
    }
    assert_eq!(desk.bytes("s1.npy"), before);
}
