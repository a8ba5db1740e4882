use kronwave::ndarray::{Array2, array};
use kronwave::{F32, F64};

use crate::{load, reads_as, refused};

#[test]
fn dialects_need_no_remark() {
    for text in [
        "1.5,2\n3,4\n",
        "\u{feff}1.5,2\r\n3,4\r\n",
        "1.5,2\r3,4\r",
        "1,5;2\n3;4\n",
        "1.5;2\n3;4\n",
        "1.5\t2\n3\t4",
        "1,5\t2\n3\t4",
        "\n  1.5   2\n  3  4\n\n \n",
        "1.5 2\t\n3 4\t\n",
        "1.5,\t2\n3,\t4\n",
        "\"1.5\",\"2\"\n\"3\", \"4\"\n",
        "\"1,5\",2\n3,4\n",
        "1.5E0,+2\n3.,.4D+01\n",
    ] {
        assert_eq!(reads_as(text, &array![[1.5, 2.0], [3.0, 4.0]]), "", "{text:?}");
    }
    assert_eq!(reads_as("0,1\n\u{2212}0.5,0.25\n", &array![[0.0, 1.0], [-0.5, 0.25]]), "");
    assert_eq!(reads_as("2,1\n0,3\n", &array![[2.0, 1.0], [0.0, 3.0]]), "");
    assert_eq!(reads_as("0\n1\n1\n", &array![[0.0], [1.0], [1.0]]), "");
    assert_eq!(reads_as("0,1,2", &array![[0.0, 1.0, 2.0]]), "");
    assert_eq!(reads_as("7", &array![[7.0]]), "");
}

#[test]
fn what_is_skipped_is_reported() {
    for (text, note) in [
        ("# weights\n1.5, 2\n3, 4 # last\n", "2 comments"),
        ("```\n1.5,2\n3,4\n```\n", "2 comments"),
        ("1.5,2\n\n3,4\n,\n", "2 empty lines"),
        ("x,y\n1.5,2\n3,4\n", "line 1, the header: 'x,y'"),
        ("Gain matrix\nx1,x2\n(m),(s)\n1.5,2\n3,4\n", "line 1, a title: 'Gain matrix'"),
        ("A 5\" disc; run 3\n1.5,2\n3,4\n", "line 1, a title"),
        ("2 by 2 gain matrix,\n1.5,2\n3,4\n", "line 1, a title"),
        ("Run 3 of 4\n1.5 2\n3 4\n", "line 1, a title"),
        ("sep=;\n1,5;2\n3;4\n", "line 1, a title"),
        (",x,y\nr,1.5,2\ns,3,4\n", "column 1"),
        (",x,y\n7,1.5,2\n9,3,4\n", "column 1"),
        (",0,1\n0,1.5,2\n1,3,4\n", "column 1"),
        ("\t0\t1\n0\t1.5\t2\n1\t3\t4\n", "column 1"),
        (",2020,2021\nr,1.5,2\ns,3,4\n", "column 1"),
        ("Unnamed: 0,x,y\n0,1.5,2\n1,3,4\n", "column 1"),
        ("day,x,y\n2024-01-01,1.5,2\n2024-01-02,3,4\n", "column 1"),
        ("\"\";\"V1\";\"V2\"\n\"1\";1,5;2\n\"2\";3;4\n", "column 1"),
        ("\"V1\" \"V2\"\n\"1\" 1.5 2\n\"2\" 3 4\n", "column 1"),
        (" x y\n0 1.5 2\n1 3 4\n", "column 1"),
        ("1.5,2,\n3,4,\n", "column 3, which is empty"),
        ("x y\nr 1.5 2\ns 3 4\n", "column 1"),
        ("x,y\n1,1.5,2\n2,3,4\n", "column 1"),
    ] {
        let notes = reads_as(text, &array![[1.5, 2.0], [3.0, 4.0]]);
        assert!(notes.contains(note), "{text:?}: {notes}");
    }
    assert!(reads_as(b"Gr\xf6\xdfe\n1\n", &array![[1.0]]).contains("line 1"));
}

#[test]
fn labels_that_r_quotes_are_no_numbers() {
    for (text, note) in [
        ("\"1\" 2.5 4\n\"2\" 1 3\n", "column 1"),
        ("\"a b\"\t2.5\t4\n\"c\"\t1\t3\n", "column 1"),
        ("\"1\",\"2\"\n2.5,4\n1,3\n", "line 1, the header"),
        ("\"x\",\"2\"\n\"2,5\",4\n1,3\n", "line 1, the header"),
        ("\"0.1\";\"0.2\"\n2,5;4\n1;3\n", "line 1, the header"),
        ("\"\",\"2001\",\"2005\"\n\"2001\",2.5,4\n\"2005\",1,3\n", "column 1"),
        ("\"7\" \"9\"\n\"7\" 2.5 4\n\"9\" 1 3\n", "line 1, the header"),
        ("Counts\n\"id\",\"x\",\"y\"\n\"17\",2.5,4\n\"40\",1,3\n", "column 1"),
    ] {
        let notes = reads_as(text, &array![[2.5, 4.0], [1.0, 3.0]]);
        assert!(notes.contains(note), "{text:?}: {notes}");
    }
    reads_as("\"5\"\n2\n3\n", &array![[2.0], [3.0]]);
    reads_as("\"5\"\n\"1\" 2\n\"2\" 3\n", &array![[2.0], [3.0]]);
}

#[test]
fn quotes_for_a_decimal_comma_or_around_every_cell_keep_the_data() {
    assert_eq!(reads_as("\"1,5\",2\n\"3,5\",4\n", &array![[1.5, 2.0], [3.5, 4.0]]), "");
    assert_eq!(reads_as("\"1,5\",\"2,5\"\n3,4\n", &array![[1.5, 2.5], [3.0, 4.0]]), "");
    assert_eq!(reads_as("\"1\",\"2\"\n\"3,5\",\"4,5\"\n", &array![[1.0, 2.0], [3.5, 4.5]]), "");
    assert_eq!(reads_as("\"1\",\"2,5\"\n\"3\",\"4,5\"\n", &array![[1.0, 2.5], [3.0, 4.5]]), "");
    assert_eq!(reads_as("\"1\"\n\"2\"\n", &array![[1.0], [2.0]]), "");
    refused("x,y\n\"1,5\",2,3\n\"4,5\",5,6\n", F64, "2 names for 3 columns");
}

#[test]
fn errors_name_line_and_column() {
    for (text, words) in [
        ("", "no numbers"),
        ("x,y\n", "no numbers"),
        ("1,2\n3\n", "line 2, column 2: the row is too short"),
        ("1,2\r\n\r\n3,4,5\r\n", "line 3, column 3: the row is too long"),
        ("1,2\n3,\n", "line 2, column 2: the cell is empty"),
        ("1\t\t2\n", "line 1, column 2: the cell is empty"),
        ("x,y,z\n1,2,\n3,4,\n", "line 2, column 3: the cell is empty"),
        ("# a\r1,2\r3,x\r", "line 3, column 2: 'x' is not a number"),
        ("1,2\n#N/A,4\n5,6\n", "line 2, column 1: '#N/A'"),
        ("1,2\n3,4\nTotal,6\n", "line 3, column 1"),
        (",x,y\nr,1\ns,3,4\nt,5,6\n", "line 2, column 3"),
        ("1+2j,3\n", "complex"),
        ("1\0,\x002\0", "UTF-8"),
        ("1e999\n", "too large for f64"),
    ] {
        refused(text, F64, words);
    }
    refused("1e39\n", F32, "compute in f64");
}

#[test]
fn a_typo_in_the_first_row_is_not_a_header() {
    for first in ["1,2O", "x,2", "1O,2O", ",2", ",1", "NA,NA", "$1,$2", "O.5,l.5", "#REF!,2"] {
        refused(format!("{first}\n3,4\n5,6\n"), F64, "line 1, column");
    }
    for first in ["1O", "l2", "n/a", "1.2.3"] {
        refused(format!("{first}\n3\n5\n"), F64, "line 1, column 1");
    }
}

#[test]
fn ambiguous_text_is_refused_with_the_cause() {
    for (text, words) in [
        ("1.234;5,6\n", "one decimal mark"),
        ("1.234;5\n", "thousands"),
        ("1,234\t5\n", "thousands"),
        ("\"1,234\",5\n", "thousands"),
        ("\"1,234.5\",6\n", "thousands"),
        ("1.234,5;6\n", "thousands"),
        ("1\u{a0}234,5;6\n", "thousands"),
        ("1,5 2,5\n", "semicolons"),
        ("0,1\n1.5,2.0\n3.0,4.0\n", "pandas"),
        ("x,y\n5,1.5,2\n9,3,4\n", "2 names for 3 columns"),
        (" x y\n5 1.5 2\n9 3 4\n", "2 names for 3 columns"),
        ("x y\n1 1.5 2\n2 3 4\n", "2 names for 3 columns"),
    ] {
        refused(text, F64, words);
    }
}

#[test]
fn valid_text_with_a_second_meaning_gets_a_note() {
    assert!(reads_as("1,234\n", &array![[1.0, 234.0]]).contains("2 columns"));
    assert!(reads_as("1,5\n2,25\n3,0\n", &array![[1.0, 5.0], [2.0, 25.0], [3.0, 0.0]]).contains("2 columns"));
    assert!(reads_as("1,234;5\n", &array![[1.234, 5.0]]).contains("decimal comma"));
    assert!(reads_as("0,1\n1,2\n3,4\n", &array![[0.0, 1.0], [1.0, 2.0], [3.0, 4.0]]).contains("pandas"));
    assert!(reads_as("1 2  7 8\n", &array![[1.0, 2.0, 7.0, 8.0]]).contains("FLINT"));
    assert!(reads_as("0\n35\n", &array![[0.0], [35.0]]).contains("pandas"));
    assert!(reads_as("id,x\n0,5\n1,6\n2,7\n", &array![[0.0, 5.0], [1.0, 6.0], [2.0, 7.0]]).contains("index"));
}

#[test]
fn long_and_wide_files_stream_past_the_first_lines() {
    for (rows, columns) in [(20_000, 2), (6, 9_000)] {
        let expected = Array2::from_shape_fn((rows, columns), |(i, j)| (i * columns + j) as f64 + 0.5);
        let lines = expected.rows().into_iter().map(|row| row.map(f64::to_string).to_vec().join(",") + "\r\n");
        let text: String = lines.collect();
        reads_as(&text, &expected);
        refused(text + "x\r\n", F64, &format!("line {}, column 1", rows + 1));
    }
}

#[test]
fn echoed_text_is_short_and_printable() {
    let message = load(format!("1\n2\x1b[2J{}\n", "é".repeat(999)), F64).unwrap_err().to_string();
    assert!(message.contains("'2\\u{1b}[2Jé") && message.len() < 400, "{message}");
}
