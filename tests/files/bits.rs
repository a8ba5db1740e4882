use kronwave::Modular;
use kronwave::ndarray::{Array2, ArrayD, array};

use crate::load;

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
