//! Wide moduli, binary fields, bitmaps, systems of any rank and `--exact`.

use crate::Desk;

fn desk() -> Desk {
    Desk::with(&[("a.csv", "1,2\n3,4\n"), ("s.csv", "0,2,4\n0,1,2\n"), ("v.csv", "2\n1\n"), ("z.csv", "2,4\n1,2\n")])
}

#[test]
fn every_command_is_verified_in_each_new_ring() {
    let desk = desk();
    let commands = "matmul a.csv s.csv|kron a.csv s.csv|kron-sum a.csv z.csv --terms 5 --rows 1..3|power a.csv -3|inverse a.csv|\
        kron-sum a.csv z.csv --apply a.csv --terms 6|iterate a.csv v.csv --steps 4 --skip 9|solve a.csv s.csv|det a.csv|rank s.csv|\
        rref s.csv|nullspace s.csv|pivots s.csv|solve s.csv v.csv --any|stein a.csv z.csv a.csv|lyapunov a.csv z.csv";
    for ring in ["--mod 2**64-59", "--field 2**8"] {
        for command in commands.split('|') {
            desk.run(&format!("{command} {ring} --verify")).mentions(&["verified: exact"]);
        }
        desk.refuses(2, &format!("eval 'a @ a' a=a.csv {ring} --verify"), &["leave out --verify"]);
    }
}

#[test]
fn wide_residues_are_stored_whole() {
    let desk = desk();
    desk.gives("inverse a.csv --mod 2**64-1", "18446744073709551613,1;9223372036854775809,9223372036854775807");
    for shard in 0..2 {
        desk.run(&format!("kron-sum a.csv a.csv --terms 99 --mod 2**64 --shard {shard}/2 -o {shard}.npy"));
    }
    desk.run("merge 0.npy 1.npy -o merged.npy");
    desk.run("kron-sum a.csv a.csv --terms 99 --mod 2**64 -o whole.npy");
    assert_eq!((desk.dtype("merged.npy"), desk.bytes("merged.npy")), ("uint64", desk.bytes("whole.npy")));
}

#[test]
fn pivots_are_never_reduced() {
    let desk = Desk::with(&[("a.csv", "0,0,0,1,1\n0,0,0,1,1\n")]);
    desk.gives("pivots a.csv --mod 2", "3;-1");
    desk.gives("eval 'pivots(a)[:1] + 1' a=a.csv --mod 2 --verify", "4");
    desk.gives("eval 'take(a, pivots(a)[:1], axis=1)' a=a.csv --mod 2 --verify", "1;1");
}

#[test]
fn bitmaps_go_in_and_out() {
    let desk = desk();
    desk.run("eval 'tril(ones((70, 70)))' --mod 2 -o l.pbm");
    desk.run("inverse l.pbm --mod 2 -o inverse.pbm");
    desk.gives("eval 'x[1:3, :4]' x=inverse.pbm", "1.0,1.0,0.0,0.0;0.0,1.0,1.0,0.0");
    assert_eq!(desk.bytes("l.pbm")[..10], *b"P4\n70 70\n\x80");
    desk.refuses(2, "matmul a.csv a.csv --mod 7 -o bad.pbm", &["only 0 and 1"]);
}

#[test]
fn exact_results_are_integers_and_fractions() {
    let desk = desk();
    desk.gives("inverse a.csv --exact --verify", "-2,1;3/2,-1/2").mentions(&["verified: exact"]);
    desk.gives("solve a.csv v.csv --exact --verify", "-3;5/2");
    desk.gives("det z.csv --exact --verify", "0");
    desk.refuses(3, "inverse z.csv --exact", &["z.csv", "singular"]);
    desk.refuses(2, "det a.csv --exact -o d.npy", &[".csv"]);
    desk.refuses(2, "det a.csv --exact --mod 7", &["--mod"]);
}

#[test]
fn refusals_point_to_the_right_kind_of_exactness() {
    let desk = desk();
    desk.refuses(3, "inverse a.csv --mod 2**8", &["not the field", "--field"]);
    desk.refuses(2, "rank a.csv --mod 2**8", &["--field"]);
    desk.refuses(3, "solve z.csv v.csv --mod 7", &["--any"]);
    desk.refuses(2, "solve s.csv v.csv --mod 7", &["--any"]);
    desk.refuses(3, "solve z.csv a.csv --mod 7 --any", &["inconsistent"]);
    desk.refuses(2, "inverse a.csv --field 2**2", &["a.csv", "from 0 to 3"]);
    desk.refuses(2, "inverse a.csv --field 2**8 --poly 0x101", &["reducible"]);
    desk.refuses(2, "inverse a.csv --mod 2**64+1", &["2**64"]);
    desk.put("big.csv", "100003,1\n1,100003\n");
    desk.run("det big.csv --dtype f32").mentions(&["--exact"]);
}

#[test]
fn integer_arithmetic_never_passes_for_that_of_a_field() {
    let desk = desk();
    let cauchy = "1 / (arange(2)[:, None] + arange(4, 6))";
    for formula in
        ["3 * 3 * v", "n + n", "c = [n * n]; c[0] * v", "n += 1; stack([n, 1])", "arange(4) * arange(4)", cauchy]
    {
        desk.refuses(2, &format!("eval '{formula}' v=v.csv n=3 --field 2**8"), &["in the integers"]);
    }
    desk.gives("eval 'v * 3 * 3 + (2**3 + 1)' v=v.csv --field 2**8", "3;12");
    desk.gives(
        "eval 'take(v, arange(2) * 0 + 1, axis=n - 3) * ones(n - 1) * 0x57 ** 1' v=v.csv n=3 --field 2**8",
        "87,87;87,87",
    );
    desk.gives("eval '1 / (arange(2)[:, None] * ones(1) + arange(4, 6))' --field 2**8", "71,167;167,71");
}

#[test]
fn no_modulus_is_advised_for_a_function_that_has_none() {
    desk().refuses(3, "eval 'expm(900 * a)' a=a.csv", &["scale the input"]);
}
