use kronwave::ndarray::{Array1, Array2, array};
use kronwave::{Error, F64, Modular};

use crate::{load, reads_as, refused};

#[test]
fn each_program_has_its_own_brackets() {
    for text in [
        "[[ 2. -1.]\n [ 1.  3.]]\n",
        "array([[ 2., -1.],\n       [ 1.,  3.]], dtype=float32)\n",
        "array([[ 2, -1],\n       [ 1,  3]],\n      shape=(2, 2), dtype=int8)",
        "Out[3]: matrix([[2, -1], [1, 3]])",
        "a = np.array([\n    [2, -1],  # first\n    [1, 3],\n])\n",
        "tensor([[ 2., -1.],\n        [ 1.,  3.]], device='cuda:0', grad_fn=<MulBackward0>)",
        "[[np.float64(2.0), np.int64(-1)], [np.float64(1.0), 3]]",
        "[ 2 -1]\n[ 1  3]\n",
        "[ 2|-1]\n[--+--]\n[ 1| 3]\n",
        "[\n(2, -1),\n(1, 3)\n]",
        "[[2 -1]\n[1 3]\n]",
        "[2, -1]\r\n[1,  3]\r\n",
        "[2  -1]\n[     ]\n[1  3 ]\n",
        "[2 -1;1 3]",
        "A = [2, -1; % first\n     1, 3];\n",
        "[2 -1\n 1 3]",
        "[2 ...\n -1; ...\n 1 3;]",
        "[[2 -1]; [1 3]]",
        "Out[1]= {{2, -1},\n {1., 30*^-1}}",
        "[\n  [\n    2,\n    -1\n  ],\n  [\n    true,\n    \"3\"\n  ]\n]\n",
    ] {
        assert_eq!(reads_as(text, &array![[2.0, -1.0], [1.0, 3.0]]), "", "{text:?}");
    }
    for title in ["<2 x 2 integer matrix mod 7>", "A =", "shape: (2, 2)", "[Gain]"] {
        assert!(reads_as(format!("{title}\n[2 6]\n[1 3]\n"), &array![[2.0, 6.0], [1.0, 3.0]]).contains("a title"));
    }
    assert!(reads_as("[2 6]\n\n[1 3]\n", &array![[2.0, 6.0], [1.0, 3.0]]).contains("1 empty line"));
    let residues = load("{{1/2, 100000000000000000000001}}", Modular::new(7).unwrap()).unwrap().array;
    assert_eq!(residues, array![[4, 6]].into_dyn());
}

#[test]
fn the_nesting_gives_the_rank() {
    for text in ["[1. 2.]", "(1, 2)", "{1,\n2}", "array([1, 2])", "[\n 1,\n 2\n]"] {
        reads_as(text, &array![1.0, 2.0]);
    }
    reads_as("[1; 2]", &array![[1.0], [2.0]]);
    reads_as("[[ True False]]", &array![[1.0, 0.0]]);
    reads_as("[[[1 2]]\n\n [[3 4]]]\n", &array![[[1.0, 2.0]], [[3.0, 4.0]]]);
}

#[test]
fn numpy_wraps_only_full_lines() {
    let wrapped = |count: usize| {
        let words: Vec<String> = (100..100 + count).map(|entry| entry.to_string()).collect();
        format!("[{}]", words.chunks(18).map(|line| line.join(" ")).collect::<Vec<_>>().join("\n "))
    };
    let vector = |count| Array1::from_shape_fn(count, |at| 100.0 + at as f64);
    assert_eq!(reads_as(wrapped(40), &vector(40)), "");
    assert!(reads_as(wrapped(36), &vector(36)).contains("as a vector of 36"));
    let rows = Array2::from_shape_fn((2, 36), |(_, at)| 100.0 + at as f64);
    assert_eq!(reads_as(format!("[{0}\n {0}]", wrapped(36)), &rows), "");
}

#[test]
fn brackets_in_a_title_or_a_header_leave_a_table_as_it_is() {
    for first in ["[m],[s]", "runs (1) and (2)", "size = [2 2]", "[2 by 2 gain matrix]"] {
        reads_as(format!("{first}\n1,2\n3,4\n"), &array![[1.0, 2.0], [3.0, 4.0]]);
    }
}

#[test]
fn what_is_not_one_whole_array_is_refused() {
    for (text, words) in [
        ("[[1 2 ... 8 9]\n [1 2 ... 8 9]]", "'...'"),
        ("array([[1, 2],\n       ...,\n       [3, 4]], shape=(999, 2))", "'...'"),
        ("[0.1 0.2 0.3 ...\n 0.4 0.5 0.6]", "'...'"),
        ("{1, <<98>>, 100}", "leaves out entries"),
        ("[[1, 2],\n [3]]", "line 2: these brackets hold 1"),
        ("[1 2]\n[3]", "line 2: the row has 1"),
        ("[1 2;\n3]", "line 2: the row is not as long"),
        ("[1 2\n3]", "line 2: the row is not as long"),
        ("[1 2; 3 4;;; 5 6; 7 8]", "repeated semicolons"),
        ("[[1, 2], 3]", "equally deep"),
        ("[1, [2, 3]]", "equally deep"),
        ("[[1 2]\n [3 4]", "never closed"),
        ("array([1, 2]", "never closed"),
        ("[1 2}", "matches no opening"),
        ("[[1 2]]\n[[3 4]]", "a second array"),
        ("a = [1 2]\nb = [3 4]", "'b' follows"),
        ("[1 2; 3 4]'", "follows the array"),
        ("np.array([[1, 2]]).T", "'.T' follows"),
        ("diag([1, 2])", "line 1, column 1"),
        ("[[1; 2] [3; 4]]", "blocks"),
        ("[[1 2] [3 4]; [5 6] [7 8]]", "blocks"),
        ("[\n[1 0]  [0 1]\n[0 1], [1 0]\n]", "several matrices"),
        ("[1 0]  [0 1]\n[0 1]  [1 0]", "several matrices"),
        ("[1,5 2,5]", "both commas and spaces"),
        ("[1,,2]", "no entry before"),
        ("[1, null]", "missing value"),
        ("[1.+2.j 3.+0.j]", "complex"),
        ("[]", "no numbers"),
        ("(1.5)\n(2.5)", "negative amount"),
        ("{\"a\": [[1, 2]]}", "no object"),
        ("{\n  \"a\": [[1, 2]]\n}", "no object"),
        ("1, 2]\n[3, 4]", "line 1"),
        ("     [,1] [,2]\n[1,]    1    3\n[2,]    2    4\n", "write.csv"),
    ] {
        refused(text, F64, words);
    }
    assert!(matches!(load("[".repeat(1 << 20), F64), Err(Error::Limit(message)) if message.contains("64 deep")));
}
