//! Mutates valid files. `KRONWAVE_FUZZ_ROUNDS` makes the run longer.

use fastrand::Rng;
use kronwave::io::{Format, Writer};
use kronwave::{C64, C128, ErrorKind, F32, F64, Modular, NumberSystem};

use crate::packed::{gzip, npz};
use crate::{load, npy, npy_with};

const TOKENS: &str = "0|1|-|+|.|,|;|\t| |\n|\r|\"|'|''|#| #|%|e|(|)|L|x|\0|é|\u{feff}|\u{2212}|nan|inf|1e400|1e-400|\
                      ,000|1e2147483647|4294967296|18446744073709551615|2024-01-01|True|skew-|[|]|{|}|...|/|0x|*^|`|=|np.|\
                      i|j|im|*I| + | - |+-|2j|(1+2j)|complex ";

fn seeds() -> Vec<Vec<u8>> {
    let texts = [
        "1.5,2\n3,4\n",
        "Title\r\n\"\";\"x\";\"y\"\r\n\"1\";1,5;2\r\n\"2\";3;4\r\n",
        ",0,1\n0,1,2\n1,3,4\n",
        "# note\nx y\nr 1 2e3\ns 3 4\n",
        "0\t1\n2.0\t3.0\n",
        "7\n",
        "101\n011\n",
        "1/2 0x1f\n0.25-100 1.5`3*^2\n",
        "array([[[1., 2.],\n        [3., 4.]]], dtype=float32)\n",
        "A = [1, 2; ...\n 3, 4];\n",
        "[1|2]\n[-+-]\n[3|4]\n",
        "{{1, 2}, {3, 4}}\n",
        "# name: S\n# type: sparse matrix\n# nnz: 2\n# rows: 2\n# columns: 3\n1 1 2\n2 3 5\n",
        "# name: D\n# type: diagonal matrix\n# rows: 2\n# columns: 3\n2\n3\n",
        "# name: A\n# type: matrix\n# rows: 2\n# columns: 2\n 1 2\n 3 4\n",
        "%%MatrixMarket matrix coordinate real symmetric\n% note\n3 3 3\n1 1 1\n3 1 2\n3 1 -4\n",
        "%%MatrixMarket matrix coordinate pattern general\n2 3 2\n1 3\n2 1\n",
        "%%MatrixMarket matrix array integer skew-symmetric\n3 3\n1\n2\n3\n",
        "%%MatrixMarket matrix array real general\n1 2\n1\n2\n",
        "(1+2j),-3i\n4,5.5e-1-nanj\n",
        "1,5+2,5i;3\n(4,5-1j);1/2*I\n",
        "  1.0 + 2.0i   3.0 - 4.0i\n  5 -6i\n",
        "[[ 1. +2.j  3.5-4.j]\n [nan+nanj -0. -1.j]]\n",
        "[(1+2j), 1 - 2*I, np.complex64(3j)]\n",
        "# name: Z\n# type: complex matrix\n# rows: 1\n# columns: 2\n (1,2) (3,-4)\n",
        "%%MatrixMarket matrix coordinate complex hermitian\n2 2 3\n1 1 1 0\n2 1 2 3\n2 1 1 1\n",
        "%%MatrixMarket matrix array complex skew-symmetric\n2 2\n1 2\n",
    ];
    let binaries = [
        npy_with(1, "{'descr': '>c8', 'fortran_order': True, 'shape': (2, 2), }", &[1; 32]),
        npy("<f8", "(2, 2)", &[0; 32]),
        gzip(b"1,2\n3,4\n"),
        npz(&[("a.npy", &npy("<f8", "(2,)", &[0; 16]))]),
        b"\xff\xfe1\0,\x002\0\n\0".to_vec(),
        npy("<f2", "()", &[0, 0x3c]),
        npy_with(2, "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 1, 3), }", &[1; 12]),
    ];
    texts.map(Vec::from).into_iter().chain(binaries).collect()
}

fn mutate(bytes: &mut Vec<u8>, tokens: &[&str], rng: &mut Rng) {
    let start = rng.usize(..=bytes.len());
    let end = bytes.len().min(start + rng.usize(..4));
    let insert = match rng.u8(..8) {
        0 => return bytes.truncate(start),
        1 => Vec::new(),
        2 => vec![rng.u8(..); end - start],
        3 => bytes[rng.usize(..=start)..end].to_vec(),
        _ => tokens[rng.usize(..tokens.len())].into(),
    };
    bytes.splice(start..end, insert);
}

/// A file is refused in one printable line, or gives an array that survives being written and read again.
fn check<R: NumberSystem>(bytes: &[u8], ring: R) {
    let is_printable = |message: &String| message.len() < 2000 && !message.contains(char::is_control);
    match load(bytes, ring) {
        Err(error) => assert!(error.kind() == ErrorKind::Input && is_printable(&error.to_string()), "{error}"),
        Ok(loaded) => {
            assert!(loaded.notes.iter().all(is_printable));
            let array = loaded.array;
            if array.ndim() == 2 && (1..1000).contains(&array.len()) {
                let mut text = Vec::new();
                let mut writer = Writer::new(&mut text, Format::Csv, array.shape()).unwrap();
                writer.push(array.as_slice().unwrap()).unwrap();
                writer.finish().unwrap();
                let back = load(text, ring).unwrap().array;
                let digits = |entry: &R::Scalar| format!("{entry:?}");
                assert_eq!(back.map(digits), array.map(digits));
            }
        }
    }
}

#[test]
fn mutated_files_never_panic() {
    let rounds = std::env::var("KRONWAVE_FUZZ_ROUNDS").map_or(10_000, |rounds| rounds.parse().unwrap());
    let (seeds, tokens, mut rng) = (seeds(), TOKENS.split('|').collect::<Vec<_>>(), Rng::with_seed(0));
    for round in 0..rounds {
        let mut bytes = seeds[rng.usize(..seeds.len())].clone();
        (0..rng.usize(1..5)).for_each(|_| mutate(&mut bytes, &tokens, &mut rng));
        let outcome = std::panic::catch_unwind(|| match round % 6 {
            0 => check(&bytes, F32),
            1 => check(&bytes, F64),
            2 => check(&bytes, Modular::new(2).unwrap()),
            3 => check(&bytes, C64),
            4 => check(&bytes, C128),
            _ => check(&bytes, Modular::new(26).unwrap()),
        });
        assert!(outcome.is_ok(), "b\"{}\"", bytes.escape_ascii());
    }
}
