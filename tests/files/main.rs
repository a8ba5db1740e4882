//! Reading and writing files, through the library. No test here needs a device.

mod atomic;
mod bits;
mod brackets;
mod complex;
mod fractions;
mod fuzz;
mod integers;
mod market;
mod npy;
mod octave;
mod packed;
mod spellings;
mod text;
mod writing;

use std::io::Write;

use kronwave::io::{Loaded, Source};
use kronwave::ndarray::{Array, Dimension};
use kronwave::{ErrorKind, F64, NumberSystem, Result};

fn load<R: NumberSystem>(content: impl AsRef<[u8]>, ring: R) -> Result<Loaded<R::Scalar>> {
    let mut file = tempfile::Builder::new().prefix("sample").tempfile().unwrap();
    file.write_all(content.as_ref()).unwrap();
    Source::open(file.path())?.read(ring)
}

/// Asserts that `content` reads as `expected`, and gives the notes as one text.
#[track_caller]
fn reads_as<D: Dimension>(content: impl AsRef<[u8]>, expected: &Array<f64, D>) -> String {
    let shown = content.as_ref().escape_ascii().to_string();
    let loaded = load(content, F64).unwrap_or_else(|error| panic!("{shown}: {error}"));
    assert_eq!(loaded.array, expected.view().into_dyn(), "{shown}");
    assert!(loaded.array.is_standard_layout());
    loaded.notes.join("\n")
}

/// Asserts that `content` is refused as bad input, with the file's name and `words` in the message.
#[track_caller]
fn refused<R: NumberSystem>(content: impl AsRef<[u8]>, ring: R, words: &str) {
    let shown = content.as_ref().escape_ascii().to_string();
    let error = load(content, ring).expect_err(&shown);
    let message = error.to_string();
    assert_eq!(error.kind(), ErrorKind::Input, "{shown}: {message}");
    assert!(message.contains("sample") && message.contains(words), "{shown}: {message}");
}

/// An `.npy` file with this dictionary.
fn npy_with(version: u8, dictionary: &str, data: &[u8]) -> Vec<u8> {
    let length = (dictionary.len() as u32 + 1).to_le_bytes();
    let length = &length[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY".as_slice(), &[version, 0], length, dictionary.as_bytes(), b"\n", data].concat()
}

/// An `.npy` file in C order.
fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    npy_with(1, &format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}"), data)
}

#[test]
fn a_missing_file_or_a_folder_is_an_input_error() {
    let folder = tempfile::tempdir().unwrap();
    for (path, words) in [(folder.path().join("a.csv"), "a.csv: no such file"), (folder.path().into(), "a folder")] {
        let error = Source::open(path).unwrap_err();
        assert!(error.kind() == ErrorKind::Input && error.to_string().contains(words), "{error}");
    }
}
