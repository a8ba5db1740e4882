use kronwave::io::{self, Source};
use kronwave::ndarray::{Array1, Array2, Array3, arr0, array};
use kronwave::{F32, F64, Modular};

use crate::{npy, npy_with, reads_as, refused};

#[test]
fn every_type_in_both_byte_orders() {
    for (kind, little, value) in [
        ("b1", &[1u8][..], 1.0),
        ("i1", &(-2i8).to_le_bytes(), -2.0),
        ("i2", &(-300i16).to_le_bytes(), -300.0),
        ("i4", &(-70_000i32).to_le_bytes(), -70_000.0),
        ("i8", &(-5_000_000_000i64).to_le_bytes(), -5e9),
        ("u1", &[200], 200.0),
        ("u2", &60_000u16.to_le_bytes(), 6e4),
        ("u4", &4_000_000_000u32.to_le_bytes(), 4e9),
        ("u8", &10u64.pow(19).to_le_bytes(), 1e19),
        ("f2", &[0x00, 0xbe], -1.5),
        ("f4", &0.375f32.to_le_bytes(), 0.375),
        ("f8", &0.1f64.to_le_bytes(), 0.1),
    ] {
        let big: Vec<u8> = little.iter().rev().copied().collect();
        reads_as(npy(&format!("<{kind}"), "()", little), &arr0(value));
        reads_as(npy(&format!(">{kind}"), "(1,)", &big), &array![value]);
    }
}

#[test]
fn every_version_and_both_orders() {
    let data: Vec<u8> = (0..24).collect();
    let expected = Array3::from_shape_fn((2, 3, 4), |(i, j, k)| (i + 2 * j + 6 * k) as f64);
    for version in 1..=3 {
        let dictionary = "{\"shape\":(2L, 3L, 4L), 'descr': '|u1', 'fortran_order': True}";
        assert_eq!(reads_as(npy_with(version, dictionary, &data), &expected), "");
    }
    reads_as(npy("<f8", "(3, 0)", &[]), &Array2::zeros((3, 0)));
    assert!(reads_as(npy("|u1", "(1,)", &[7, 8]), &array![7.0]).contains("follow the array"));
}

#[test]
fn other_types_and_damage_are_refused() {
    for (file, words) in [
        (npy("<c16", "()", &[0; 16]), "complex"),
        (npy("<f16", "()", &[0; 16]), "astype"),
        (npy("|O", "()", &[0; 8]), "'|O'"),
        (npy("<U3", "()", &[0; 12]), "'<U3'"),
        (npy("|f4", "()", &[0; 4]), "'|f4'"),
        (npy("éf4", "()", &[0; 4]), "'éf4'"),
        (npy_with(1, "{'descr': [('a', '<i4')], 'fortran_order': False, 'shape': (), }", &[0; 4]), "structured"),
        (npy("<f8", "(2,)", &[0; 15]), "cut short"),
        (npy("<f8", "(1000000, 1000000)", &[0; 8]), "cut short"),
        (npy("<f8", "(4294967296, 4294967296)", &[]), "no array has the shape"),
        (npy("<f8", "(0, 18446744073709551615)", &[]), "no array has the shape"),
        (npy("<f8", "(-1,)", &[]), "damaged"),
        (npy("<f8", &"(".repeat(60_000), &[]), "damaged"),
        (npy_with(9, "{}", &[]), "version 9"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".into(), "damaged"),
        (b"\x93NUMPY".into(), "damaged"),
    ] {
        refused(file, F64, words);
    }
    let data = [0.0, 1e39, 0.0, 0.0].map(f64::to_le_bytes).concat();
    let file = npy_with(1, "{'descr': '<f8', 'fortran_order': True, 'shape': (2, 2)}", &data);
    refused(file, F32, "index [1, 0]: 1e39 is too large for f32");
}

#[test]
fn a_source_describes_itself_and_streams() {
    let folder = tempfile::tempdir().unwrap();
    let entries = Array1::from_iter((0..200_000u32).map(|i| i.wrapping_mul(0x9e37_79b9)));
    for (name, text) in [("a.npy", false), ("a.csv", true), ("a.mtx", true)] {
        let path = folder.path().join(name);
        io::write(&path, &entries).unwrap();
        let source = Source::open(&path).unwrap();
        assert_eq!((source.is_text(), source.is_single_precision()), (text, false));
        assert_eq!(source.shape().zip(source.dtype()), (!text).then_some((&[200_000][..], "uint32")));
        let mut chunks = Vec::new();
        let keep = |chunk: &[u32]| {
            chunks.push(chunk.to_vec());
            Ok(())
        };
        source.stream(Modular::new(1 << 32).unwrap(), keep).unwrap();
        assert!(text || chunks.len() > 1);
        assert_eq!(chunks.concat(), entries.to_vec());
    }
    let path = folder.path().join("single.npy");
    io::write(&path, &array![1f32]).unwrap();
    assert!(Source::open(&path).unwrap().is_single_precision());
}
