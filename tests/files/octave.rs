use kronwave::ndarray::{Array2, array};
use kronwave::{Error, F64};

use crate::{load, reads_as, refused};

fn saved(kind: &str, rest: &str) -> String {
    format!("# Created by Octave 10.3.0\n# name: A\n# type: {kind}\n{rest}\n\n")
}

#[test]
fn the_type_says_what_the_numbers_mean() {
    let expected = array![[2.0, 0.0, 0.0], [0.0, 0.5, 0.0]];
    for text in [
        saved("matrix", "# rows: 2\n# columns: 3\n 2 0 0\n 0 0.5 0\n"),
        saved("global float matrix", "# rows: 2\n# columns: 3\n 2 0 0\n 0 0.5 0\n"),
        saved("diagonal matrix", "# rows: 2\n# columns: 3\n2\n0.5\n"),
        saved("sparse matrix", "# nnz: 2\n# rows: 2\n# columns: 3\n1 1 2\n2 2 0.5\n"),
        "% name: D\r\n% type: diagonal matrix\r\n% rows: 2\r\n% columns: 3\r\n2\r\n0.5\r\n".into(),
    ] {
        assert_eq!(reads_as(text, &expected), "");
    }
    let sparse = saved("sparse matrix", "# nnz: 1\n# rows: 1\n# columns: 2\n1 2 5\n");
    assert!(reads_as(format!("Gain matrix\n```\n{sparse}```\n"), &array![[0.0, 5.0]]).contains("a title"));
    reads_as(saved("scalar", "2.5"), &array![[2.5]]);
    reads_as(saved("sparse matrix", "# nnz: 0\n# rows: 2\n# columns: 3\n"), &Array2::zeros((2, 3)));
    reads_as(saved("matrix", "# rows: 2\n# columns: 0\n"), &Array2::zeros((2, 0)));
    reads_as("# name: run 3\n# type: calibration\n1,2\n", &array![[1.0, 2.0]]);
}

#[test]
fn other_types_and_damaged_files_are_refused() {
    for (text, words) in [
        (saved("permutation matrix", "# size: 2\n# orient: c\n2\n1\n"), "'permutation matrix' is not read"),
        (saved("double_range", "# base, limit, increment\n1 5 1\n"), "'double_range' is not read"),
        (saved("int32 matrix", "# ndims: 2\n 1 2\n  1\n  2\n"), "'int32 matrix' is not read"),
        (saved("matrix", "# ndims: 3\n 1 1 2\n 1\n 2\n"), "ndims"),
        (saved("complex scalar", "(1,2)\n"), "complex"),
        (saved("scalar", "1\n\n# name: B\n# type: scalar\n2\n"), "several variables, 'A' and 'B'"),
        (saved("matrix", "# rows: 2\n# columns: 2\n 1 2\n"), "ends after 1 of its 2"),
        (saved("matrix", "# rows: 1\n# columns: 2\n 1 2\n 3 4\n"), "line 7: there are more"),
        (saved("matrix", "# rows: 1\n# columns: 2\n 1 2 3\n"), "should be 2 numbers"),
        (saved("sparse matrix", "# rows: 1\n# columns: 2\n1 1 1\n"), "nnz"),
        (saved("sparse matrix", "# nnz: 1\n# rows: 1\n# columns: 2\n2 1 1\n"), "not an index"),
    ] {
        refused(text, F64, words);
    }
    let huge = saved("sparse matrix", "# nnz: 1\n# rows: 4000000000\n# columns: 4000000000\n1 1 1\n");
    assert!(matches!(load(huge, F64), Err(Error::Limit(message)) if message.contains("2^30")));
}
