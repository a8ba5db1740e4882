use kronwave::io::Source;
use kronwave::{BinaryField, Modular64, Result};

use crate::{load, npy, refused};

/// The entries and then the notes.
fn exact(content: impl AsRef<[u8]>) -> Result<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    let loaded = Source::open(&file)?.read_fractions()?;
    Ok(Vec::from_iter(loaded.array.iter().map(ToString::to_string).chain(loaded.notes)).join(" "))
}

#[test]
fn text_is_taken_as_it_is_written() {
    assert_eq!(exact("0.1,-6/14,0x10\n-2.5e-3,1e15,-0.0\n").unwrap(), "1/10 -3/7 16 -1/400 1000000000000000 0");
    assert_eq!(
        exact("%%MatrixMarket matrix coordinate real skew-symmetric\n2 2 1\n2 1 0.5\n").unwrap(),
        "0 -1/2 1/2 0"
    );
    assert!(exact("0.3333333333333333\n").unwrap().contains("write them as fractions"));
    for (text, words) in [("1e999999", "100000 digits"), ("1/0", "by zero"), ("1+2j", "complex"), ("inf", "not finite")]
    {
        assert!(exact(format!("1\n{text}\n")).unwrap_err().to_string().contains(words), "{text}");
    }
}

#[test]
fn a_binary_float_must_be_what_was_typed() {
    let double = |value: f64| exact(npy("<f8", "(1,)", &value.to_le_bytes()));
    assert_eq!([-0.375, 9007199254740991.0].map(|value| double(value).unwrap()), ["-3/8", "9007199254740991"]);
    assert!([0.1, 1.0 / 3.0, 9007199254740992.0, f64::NAN].into_iter().all(|value| double(value).is_err()));
    assert!(exact(npy("<f4", "(1,)", &0.1f32.to_le_bytes())).unwrap_err().to_string().contains("what was typed"));
}

#[test]
fn wide_residues_and_field_elements_keep_all_their_bits() {
    let (ring, field) = (Modular64::new((1 << 64) - 59).unwrap(), BinaryField::with_polynomial(256, 0x11b).unwrap());
    let loaded = load("-1\n18446744073709551615\n1/2\n0x10000000000000000\n", ring).unwrap();
    assert_eq!(loaded.array.as_slice().unwrap(), [u64::MAX - 59, 58, (1 << 63) - 29, 59]);
    assert_eq!(load("0xff\n3.0\n1/83\n", field).unwrap().array.as_slice().unwrap(), [255, 3, 0xca]);
    for content in [b"1\n256\n".to_vec(), b"1\n-1\n".to_vec(), npy("<u4", "(1,)", &256u32.to_le_bytes())] {
        refused(content, field, "from 0 to 255");
    }
}
