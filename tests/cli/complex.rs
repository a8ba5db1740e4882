//! Complex inputs and results.

use kronwave::ndarray::{Array2, ArrayD, array};
use kronwave::num_complex::{Complex64, c32};
use kronwave::{C128, io};

use crate::output::picture;
use crate::{Desk, HAS_F64};

fn desk() -> Desk {
    Desk::with(&[("z.csv", "1i,1\n0,2\n"), ("r.csv", "2,1\n1,2\n"), ("v.csv", "1\n1i\n"), ("h.csv", "0.5i\n")])
}

fn parsed(text: &str) -> Vec<Complex64> {
    text.split_terminator([',', ';', '\n']).map(|entry| entry.parse().unwrap()).collect()
}

fn load(desk: &Desk, name: &str) -> ArrayD<Complex64> {
    io::read(desk.path(name), C128).unwrap()
}

#[test]
fn every_command_takes_them() {
    let desk = desk();
    for (line, expected) in [
        ("matmul z.csv r.csv", "1+2j,2+1j;2,4"),
        ("inverse z.csv", "-1j,0.5j;0,0.5"),
        ("solve r.csv v.csv", "0.666667-0.333333j;-0.333333+0.666667j"),
        ("det z.csv", "2j"),
        ("det z.csv --log", "1j;0.693147"),
        ("power z.csv 2", "-1,2+1j;0,4"),
        ("kron h.csv r.csv", "1j,0.5j;0.5j,1j"),
        ("kron-sum r.csv h.csv", "1+1j,0.5j;0.5j,1+1j"),
        ("kron-sum r.csv h.csv --rows 1..2", "0.5j,1+1j"),
        ("kron-sum r.csv h.csv --apply v.csv", "0.5+1j;-1+1.5j"),
        ("iterate r.csv v.csv --steps 2", "2+1j,1+2j;5+4j,4+5j"),
        ("stein h.csv h.csv h.csv", "0.4j"),
        ("lyapunov h.csv h.csv", "0.666667j"),
        ("eval 'r * 1j' r=r.csv", "2j,1j;1j,2j"),
        ("eval 'c * h + d' c=1+2j h=h.csv d=(-1i)", "-1-0.5j"),
        ("power r.csv 1 --dtype c64", "2,1;1,2"),
    ] {
        let said = desk.run(&format!("{line} --verify"));
        said.mentions(&["verified: "]);
        let out = said.out;
        let (got, expected) = (parsed(&out), parsed(expected));
        let are_close = got.iter().zip(&expected).all(|(got, expected)| (got - expected).norm() < 1e-5);
        assert!(out.ends_with("j\n") && got.len() == expected.len() && are_close, "{line} gave\n{out}");
    }
    assert_eq!(desk.ends(0, "power - 1", "1,2\n3,4-5i\n").out, "1.0+0.0j,2.0+0.0j\n3.0+0.0j,4.0-5.0j\n");
    assert!(desk.run("eval 'inv(z)' z=z.csv --explain").out.contains("dispatch"));
}

#[test]
fn each_result_has_its_own_type() {
    let desk = desk();
    desk.save("z.npy", &array![[c32(3.0, 4.0)]]);
    desk.save("r.npy", &array![[2.0f32]]);
    let said = desk.run("eval 'w = z * r; m = abs(z); r > 1' z=z.npy r=r.npy --save w=w.npy --save m=m.npy --stats");
    assert_eq!((said.out.as_str(), said.stats()["submissions"].as_u64()), ("1.0\n", Some(1)));
    assert_eq!([desk.dtype("w.npy"), desk.dtype("m.npy")], ["complex64", "float32"]);
    desk.gives("eval 'eigvalsh(A + conj(A).T)' A=z.csv", "-0.236068;4.236068");

    desk.run("kron z.npy r.csv -o w.npy");
    assert_eq!(desk.dtype("w.npy"), if *HAS_F64 { "complex128" } else { "complex64" });
    desk.run("kron z.npy r.csv -o w.npy --portable").mentions(&["has no f64, so this runs in c64"]);
    assert_eq!(desk.dtype("w.npy"), "complex64");
}

#[test]
fn refusals_name_a_remedy() {
    let desk = desk();
    desk.put("singular.csv", "1,1i\n1i,-1\n");
    desk.put("indefinite.csv", "1,2\n2,1\n");
    desk.refuses(2, "inverse z.csv --mod 7", &["z.csv: line 1, column 1: '1i' is complex"]);
    desk.refuses(2, "inverse z.csv --dtype f32", &["is complex; compute in c64"]);
    desk.refuses(2, "inverse z.csv --dtype c128 --portable", &["use --dtype c64"]);
    desk.refuses(2, "rank z.csv", &["no meaning for complex numbers"]);
    desk.refuses(2, "eval a a=i", &["no such file"]);
    desk.refuses(3, "eval 'cholesky(A)' A=indefinite.csv", &["not positive definite", "lu or eigh"]);
    let remedy = if *HAS_F64 { "try --dtype c128, or use --force" } else { "use --force" };
    desk.refuses(3, "inverse singular.csv --dtype c64", &["singular.csv", remedy]);
    assert!(desk.run("inverse singular.csv --force").out.starts_with("nan+nanj"));
}

#[test]
fn integers_in_a_complex_computation_get_no_advice_about_residues() {
    let said = desk().run("eval 'abs(r * 2**30 * 1j)' r=r.csv --dtype f32");
    assert!(!said.err.contains("--mod"), "{}", said.err);
}

#[test]
fn bands_and_shards_make_the_single_run() {
    let desk = desk();
    desk.save("a.npy", &Array2::from_shape_fn((16, 16), |(i, j)| c32((i % 3) as f32, (j % 2) as f32)));
    let job = "kron-sum a.npy a.npy --terms 2";
    desk.run(&format!("{job} -o whole.npy"));
    let banded = desk.run(&format!("{job} --max-memory 1MiB -o banded.npy --stats"));
    assert!(banded.stats()["submissions"].as_u64() > Some(1));
    for index in 0..3 {
        desk.run(&format!("{job} --shard {index}/3 -o s{index}.npy"));
    }
    desk.run(&format!("{job} --shard 1/3 -o s1.npy")).mentions(&["finished already"]);
    desk.run("merge s2.npy s0.npy s1.npy -o merged.npy");
    assert_eq!(desk.dtype("merged.npy"), "complex64");
    assert!(["banded.npy", "merged.npy"].iter().all(|name| load(&desk, name) == load(&desk, "whole.npy")));
}

#[test]
fn a_heat_map_shows_magnitudes_and_says_so() {
    let desk = Desk::with(&[("a.csv", "3+4i,-5\n5i,0\n")]);
    desk.run("eval a a=a.csv -o a.png").mentions(&["a.png shows the magnitudes"]);
    let map = picture(&desk, "a.png");
    assert!(map[[100, 100]] == map[[100, 400]] && map[[100, 100]] == map[[400, 100]]);
    assert_ne!(map[[100, 100]], map[[400, 400]]);
}
