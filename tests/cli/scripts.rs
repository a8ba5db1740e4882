//! `eval` with a script: its file, numbers, several results, and pipes.

use kronwave::ndarray::array;
use serde_json::json;

use crate::Desk;

const HALVING: &str = "x = a  # in the file\nfor t in range(n):\n\tx = x * rate\n\tif x < 1: break\nx\n";

fn desk() -> Desk {
    let desk = Desk::with(&[("halving.py", HALVING), ("a.csv", "2,1\n1,1\n")]);
    desk.save("v.npy", &array![3.0f32, 100.0]);
    desk.save("stack.npy", &array![[[2.0f32]], [[0.0]], [[4.0]]]);
    desk
}

#[test]
fn a_script_is_read_as_editors_save_it() {
    let (desk, windows) = (desk(), HALVING.replace('\n', "\r\n"));
    let wide: Vec<u8> = format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [HALVING.into(), format!("\u{feff}{windows}").into_bytes(), wide] {
        desk.put("saved.py", content);
        desk.gives("eval --file saved.py a=v.npy n=1e3 rate=0.5", "0.75; 0.78125");
    }
    desk.put("huge.py", "#".repeat(1 << 21));
    desk.refuses(2, "eval --file huge.py", &["1 MiB"]);
    desk.refuses(2, "eval --file missing.py", &["missing.py"]);
    desk.refuses(2, "eval 'a + 1' --file halving.py", &["--file"]);
}

#[test]
fn a_number_gives_way_to_a_file_of_its_name() {
    let desk = desk();
    desk.gives("eval 'x + 1' x=-2.5e1", "-24");
    desk.gives("eval '1 / x' x=-0.0", "-inf");
    desk.gives("eval 'x * x' x=2**40 --mod 7", "4");
    desk.put("0.5", "7\n");
    desk.gives("eval 'x + 1' x=0.5", "8");
}

#[test]
fn names_are_saved_all_or_none() {
    let desk = desk();
    let said = desk
        .gives("eval 'G = A @ A; big = G > 2; trace(G)' A=a.csv --save G=g.npy --save big=b.csv --verify --stats", "7");
    assert_eq!(said.stats()["submissions"], 1);
    assert_eq!(
        [desk.load("g.npy"), desk.load("b.csv")],
        [array![[5.0, 3.0], [3.0, 2.0]], array![[1.0, 1.0], [1.0, 0.0]]].map(|x| x.into_dyn())
    );
    desk.gives("eval 'G = A + 1' A=a.csv --save G=-", "3,2; 2,2");

    desk.refuses(3, "eval 'G = A + 1; H = inv(0 * A)' A=a.csv --save G=x.npy --save H=y.npy", &["singular"]);
    desk.refuses(2, "eval 'G = A + 1' A=a.csv --save G=x.npy --save H=y.npy", &["named H"]);
    desk.refuses(2, "eval 'G = A + 1' A=a.csv --save G=x.npy --save A=./x.npy", &["two results"]);
    desk.refuses(2, "eval 'G = A + 1' A=a.csv --save G=x.npy -o y.npy", &["nothing for -o"]);
    desk.refuses(2, "eval 'G = A + 1' A=a.csv", &["--save"]);
}

#[test]
fn a_batch_goes_down_a_pipe() {
    let desk = desk();
    desk.refuses(2, "eval 'S + 1' S=stack.npy", &["--npy"]);
    let piped = desk.command("eval 'S + 1' S=stack.npy --npy").output().unwrap().stdout;
    let mut next = assert_cmd::Command::from_std(desk.command("eval 'S[:, 0, 0]' S=-"));
    next.write_stdin(piped).assert().stdout("3.0\n1.0\n5.0\n");
}

#[test]
fn the_statistics_list_every_member_that_a_message_names() {
    let desk = desk();
    let said = desk.run("eval 'inv(S * (arange(30) < 0)[:, None, None, None])' S=stack.npy --force --stats -o x.npy");
    assert_eq!(said.stats()["forced"], json!([{"line": null, "members": Vec::from_iter(0..90)}]));
    let said = desk.run("eval --file halving.py a=v.npy n=4 rate=0.5 --stats");
    said.mentions(&["warning: the loop on line 2"]);
    assert_eq!(said.stats()["not_stopped"], json!([{"line": 2, "members": [1]}]));
}

#[test]
fn the_host_checks_indexing_and_refuses_a_loop() {
    let desk = desk();
    let script = "b = concat([A, 3 * A]); b[::-2, argmin(A[0] == 1)] = -arange(2); b[3:0:-1, None, ..., ::-1]";
    for script in [script.replace("argmin(A[0] == 1)", "0"), script.into()] {
        let ring = if script.contains("argmin") { "" } else { "--mod 7" };
        desk.run(&format!("eval '{script}' A=a.csv {ring} --verify -o x.npy")).mentions(&["verified: "]);
    }
    desk.refuses(2, "eval --file halving.py a=v.npy n=4 rate=0.5 --verify", &["a loop", "--verify"]);
}

#[test]
fn numbers_are_compared_before_they_enter_the_ring() {
    let desk = Desk::with(&[]);
    desk.gives("eval '(16777217 > 16777216) + 2 * (0.1 + 0.2 == 0.3)' --dtype f32", "1");
    desk.gives("eval '(3 == 10) + 2 * (n < 5)' n=3 --mod 7", "2");
}
