use kronwave::io::{self, Source};
use kronwave::ndarray::{Array2, ArrayD, array};
use kronwave::untyped::{BitArray, HostArray};
use kronwave::{F64, Modular};

use crate::{load, npy_with, reads_as, refused};

fn residues(text: &str, modulus: u64) -> (ArrayD<u32>, String) {
    let loaded = load(text, Modular::new(modulus).unwrap()).unwrap();
    (loaded.array, loaded.notes.join("\n"))
}

#[test]
fn runs_of_one_length_are_rows_of_bits_mod_2() {
    for text in ["101\n011\n", "Parity checks\r\n\r\n 101 \r\n# second\r\n\"011\"", ",row\nr,101\ns,011\n"] {
        let (bits, notes) = residues(text, 2);
        assert_eq!(bits, array![[1, 0, 1], [0, 1, 1]].into_dyn(), "{text:?}");
        assert!(notes.contains("row of 3 bits"), "{notes}");
    }
    let wide = Array2::from_shape_fn((100, 2000), |(i, j)| u32::from((i + j) % 3 == 0));
    let lines = wide.rows().into_iter().map(|row| row.map(u32::to_string).to_vec().concat() + "\n");
    let loaded = load(lines.collect::<String>(), Modular::new(2).unwrap()).unwrap();
    assert_eq!((loaded.array, loaded.integer_bound), (wide.into_dyn(), Some(1.0)));
}

#[test]
fn other_columns_stay_numbers() {
    for (text, modulus, column, note) in [
        ("1\n1\n", 2, [1, 1], ""),
        ("10\n13\n", 2, [0, 1], ""),
        ("10\n11\n", 7, [3, 4], ""),
        ("101\n10\n", 2, [1, 0], "one length"),
        ("10\n01\n", 7, [3, 1], "only mod 2"),
    ] {
        let (numbers, notes) = residues(text, modulus);
        assert_eq!(numbers, array![[column[0]], [column[1]]].into_dyn(), "{text:?}");
        assert!(notes.contains(note) && notes.is_empty() == note.is_empty(), "{text:?}: {notes}");
    }
}

#[test]
fn bitmaps_are_read_in_both_forms_and_in_any_ring() {
    let wanted = array![[1.0, 0.0, 1.0], [0.0, 1.0, 1.0]];
    for content in [&b"P1\n3 2\n1 0 1\n0 1 1\n"[..], b"P1 # made by hand\r\n3 2\r\n101011", b"P4\n#\n3 2\n\xbf\x60"] {
        assert_eq!(reads_as(content, &wanted), "");
    }
    assert!(reads_as("P1\n3\n2\n", &array![[3.0], [2.0]]).contains("P1"));
    let table = tempfile::Builder::new().suffix(".txt").tempfile().unwrap();
    std::fs::write(&table, "P1\n2 1\n1 0\n").unwrap();
    assert_eq!(io::read(&table, F64).unwrap(), array![[2.0, 1.0], [1.0, 0.0]].into_dyn());
    for (content, words) in
        [("P4\n9 99999999999\n", "ends before"), ("P1\n2 1\n1 2", "0 or 1"), ("P1\n1 1\n1 1\n", "more than")]
    {
        refused(content, F64, words);
    }
}

#[test]
fn every_format_gives_the_same_bits() {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    for cols in [63, 64, 65, 127, 128, 129] {
        let a = Array2::from_shape_simple_fn((5, cols), || rng.u32(..2));
        let wanted = if cols < 64 {
            HostArray::U32(a.clone().into_dyn())
        } else {
            HostArray::Bits(BitArray::pack(&a.view().into_dyn()).unwrap())
        };
        let lines = |separator: &str| {
            Vec::from_iter(a.rows().into_iter().map(|row| row.map(u32::to_string).to_vec().join(separator)))
        };
        let header = format!("{{'descr': '|i1', 'fortran_order': True, 'shape': (5, {cols}), }}");
        let listed = a
            .indexed_iter()
            .map(|((row, col), entry)| format!("{0} {1} 3\n{0} {1} {2}\n", row + 1, col + 1, 1 - entry));
        let contents = [
            lines("").join("\n").into(),
            format!("[[{}]]", lines(", ").join("],\n [")).into(),
            npy_with(1, &header, &Vec::from_iter(a.t().iter().map(|&entry| 254 + entry as u8))),
            format!(
                "%%MatrixMarket matrix coordinate integer general\n5 {cols} {}\n{}",
                10 * cols,
                String::from_iter(listed)
            )
            .into(),
        ];
        let mut paths = Vec::from_iter(["a.npy", "a.csv", "a.mtx", "a.PBM"].map(|name| folder.path().join(name)));
        paths.iter().for_each(|path| io::write(path, &a).unwrap());
        for (index, content) in contents.iter().enumerate() {
            paths.push(folder.path().join(index.to_string()));
            std::fs::write(&paths[paths.len() - 1], content).unwrap();
        }
        for path in paths {
            assert_eq!(Source::open(&path).unwrap().read_bits().unwrap().array, wanted, "{path:?}");
        }
    }
    assert!(
        io::write(folder.path().join("b.pbm"), &array![[0u32, 2]]).unwrap_err().to_string().contains("only 0 and 1")
    );
}
