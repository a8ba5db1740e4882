use kronwave::io::Source;
use kronwave::ndarray::{Array2, array};
use kronwave::{Error, F64};

use crate::{load, reads_as, refused};

fn market(rest: &str) -> String {
    format!("%%MatrixMarket matrix {rest}")
}

#[test]
fn every_layout_and_symmetry() {
    for (rest, expected) in [
        ("array real general\n2 3\n1\n2\n3\n4\n5\n6\n", array![[1., 3., 5.], [2., 4., 6.]]),
        ("array integer symmetric\n2 2\n1\n2\n3\n", array![[1., 2.], [2., 3.]]),
        ("array real skew-symmetric\n3 3\n1\n2\n3\n", array![[0., -1., -2.], [1., 0., -3.], [2., 3., 0.]]),
        ("coordinate real general\n2 3 2\n2 3 -.5\n1 2 1D1", array![[0., 10., 0.], [0., 0., -0.5]]),
        ("coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n", array![[0., 1.], [1., 1.]]),
        ("coordinate integer skew-symmetric\n2 2 1\n1 2 7\n", array![[0., 7.], [-7., 0.]]),
        ("coordinate real general\n1 1 0\n", array![[0.]]),
        ("array real general\n0 9999999999\n", Array2::zeros((0, 9_999_999_999))),
    ] {
        assert_eq!(reads_as(market(rest), &expected), "");
    }
    let free =
        "\u{feff}%matrixmarket  MATRIX Coordinate Real General\r\n\r\n% a\r\n 1 2\t1\r\n\r\n 1  2  3. % b\r\n\r\n";
    reads_as(free, &array![[0., 3.]]);
}

#[test]
fn repeated_positions_are_added() {
    assert!(reads_as(market("coordinate real general\n1 1 2\n1 1 2\n1 1 3\n"), &array![[5.]]).contains("added up"));
}

#[test]
fn malformed_files_are_refused_with_the_place() {
    for (rest, words) in [
        ("coordinate complex general\n1 1 1\n1 1 1 0\n", "complex"),
        ("array pattern general\n1 1\n", "'pattern'"),
        ("array real\n1 1\n1\n", "line 1: the banner"),
        ("array real general\n", "size line"),
        ("array real general\n2 -2\n", "line 2, column 2"),
        ("array real general\n2 2\n1 2\n3 4\n", "line 3: '1 2' should be one value"),
        ("array real general\n2 1\n1\n", "after 1 of its 2 entries"),
        ("array real general\n1 1\n1\n2\n", "line 4: there are more entries"),
        ("array real symmetric\n2 3\n", "cannot be symmetric"),
        ("coordinate real general\n2 2 1\n0 1 1\n", "line 3, column 1: '0' is not an index from 1 to 2"),
        ("coordinate real general\n2 2 1\n1 3 1\n", "line 3, column 2"),
        ("coordinate real general\n2 2 1\n1 1 1,5\n", "line 3, column 3: '1,5'"),
        ("coordinate real symmetric\n2 2 2\n1 2 5\n2 1 5\n", "both triangles"),
        ("coordinate real skew-symmetric\n2 2 1\n1 1 5\n", "diagonal"),
    ] {
        refused(market(rest), F64, words);
    }
}

#[test]
fn a_huge_claim_is_past_the_limit() {
    for size in ["32768 32769", "4000000000 4000000000", "18446744073709551615 18446744073709551615"] {
        let result = load(market(&format!("coordinate real general\n{size} 1\n1 1 1\n")), F64);
        assert!(matches!(result, Err(Error::Limit(message)) if message.contains("2^30")), "{size}");
    }
}

#[test]
fn coordinates_with_no_banner_are_not_a_table() {
    let file = tempfile::Builder::new().suffix(".mtx").tempfile().unwrap();
    std::fs::write(&file, "2 2 2\n1 1 5\n2 2 6\n").unwrap();
    assert!(Source::open(&file).unwrap_err().to_string().contains("banner is missing"));
}
