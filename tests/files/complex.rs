//! Complex entries, in every format.

use fastrand::Rng;
use kronwave::io::{self, Format, Source, Writer};
use kronwave::ndarray::{Array, Array2, Dimension, array};
use kronwave::num_complex::{Complex32, Complex64, c32, c64};
use kronwave::untyped::HostArray;
use kronwave::{C64, C128, DType, F32, F64, Modular, NumberSystem};

use crate::packed::{gzip, npz};
use crate::{load, npy, npy_with, refused};

/// Asserts that `content` reads as the pairs of parts in `expected`, and gives the notes as one text.
#[track_caller]
fn reads_as<D: Dimension>(content: impl AsRef<[u8]>, expected: &Array<(f64, f64), D>) -> String {
    let shown = content.as_ref().escape_ascii().to_string();
    let loaded = load(content, C128).unwrap_or_else(|error| panic!("{shown}: {error}"));
    assert_eq!(loaded.array.mapv(|entry| (entry.re, entry.im)), expected.view().into_dyn(), "{shown}");
    loaded.notes.join("\n")
}

#[test]
fn every_spelling_of_a_number() {
    for (spellings, expected) in [
        ("1+2j|(1+2j)|1+2i|1+2J|1.+2.j|1 + 2i|1+ 2i|(1 + 2j)|1.0 + 2.0im|1 + 2*I|1D0+2D0i|1e+0+20e-1j", (1.0, 2.0)),
        ("1-2j|1+-2i|1 -   2i|1\u{2212}2i| (1.000e+00-2.000e+00j)|\"1 - 2i\"|(1-2j) # note", (1.0, -2.0)),
        ("-2i|(-2j)|-2.j|-0 - 2i", (0.0, -2.0)),
        ("1i|+i|0+i|0 + I", (0.0, 1.0)),
        ("1/2-3/4*I|.5-.75i", (0.5, -0.75)),
        ("inf-infj|Inf - Infi|Inf - Inf*im", (f64::INFINITY, f64::NEG_INFINITY)),
    ] {
        for text in spellings.split('|') {
            reads_as(format!("{text}\n"), &array![[expected]]);
        }
    }
    for text in ["nan+nanj", "(nan+nanj)", "NaN + NaNi", "[nan+nanj]"] {
        assert!(load(text, C64).unwrap().array.iter().all(|entry| entry.re.is_nan() && entry.im.is_nan()));
    }
}

#[test]
fn every_layout_of_a_matrix() {
    let expected = array![[(3.0, 0.0), (1.5, 2.0)], [(0.0, -0.5), (-4.0, -0.25)]];
    for text in [
        "3,1.5+2j\n-0.5j,(-4-0.25j)\n",
        " (3+0j)  (1.5+2j)\n (-0-5e-1j)  (-4-2.5e-1j)\n",
        "(3+0j)\t(1.5+2j)\r\n-0.5j\t(-4-0.25j)\r\n",
        "3;1,5+2i\n-0,5i;-4 - 0,25i\n",
        "(3,0+0j);(1,5+2j)\n-0,5j;(-4-0,25j)\n",
        "3,\"1,5+2i\"\n\"-0,5i\",\"-4-0,25i\"\n",
        "3, 1.5 +2i\n-0.5i, -4 -0.25i\n",
        "   3.0000 + 0.0000i   1.5000 + 2.0000i\n   0.0000 - 0.5000i  -4.0000 - 0.2500i\n",
        "[[ 3. +0.j    1.5+2.j  ]\n [-0. -0.5j  -4. -0.25j]]",
        "array([[ 3. +0.j  ,  1.5+2.j  ],\n       [-0. -0.5j , -4. -0.25j]], dtype=complex64)",
        "[[3, (1.5+2j)], [-0.5j, np.complex128(-4-0.25j)]]",
        "A = [3 1.5 + 2i; -0.5i -4-0.25i];",
        "Matrix([[3, 3/2 + 2*I], [-1/2*I, -4 - 1/4*I]])",
        "# name: A\n# type: complex matrix\n# rows: 2\n# columns: 2\n (3,0) (1.5,2)\n (-0,-0.5) (-4,-0.25)\n",
        "# name: A\n# type: sparse complex matrix\n# nnz: 4\n# rows: 2\n# columns: 2\n\
         1 1 (3,0)\n2 1 (0,-0.5)\n1 2 (1.5,2)\n2 2 (-4,-0.25)\n",
        "%%MatrixMarket matrix array complex general\n2 2\n3 0\n0 -.5\n1.5 2\n-4 -.25\n",
    ] {
        assert_eq!(reads_as(text, &expected), "", "{text}");
    }
    for text in ["i,j\n3,1.5+2j\n-0.5j,-4-0.25j\n", ",0,1\n0,(3+0j),(1.5+2j)\n1,-0.5j,(-4-0.25j)\n"] {
        let notes = reads_as(text, &expected);
        assert!(notes.contains("the header") && !notes.contains("dates"), "{notes}");
    }
    // With its three minuses, the first column is still no date.
    reads_as(
        "x,y\n-1e-1-2e-1j,1\n-1e-1-2e-1j,1\n",
        &Array2::from_shape_fn((2, 2), |(_, j)| [(-0.1, -0.2), (1.0, 0.0)][j]),
    );
    let diagonal = "# name: D\n# type: float complex diagonal matrix\n# rows: 2\n# columns: 2\n(1,2)\n(3,4)\n";
    reads_as(diagonal, &array![[(1.0, 2.0), (0.0, 0.0)], [(0.0, 0.0), (3.0, 4.0)]]);
}

#[test]
fn names_that_spell_imaginary_numbers_are_names_among_real_ones() {
    let real = array![[(1.0, 0.0), (2.0, 0.0)], [(3.0, 0.0), (4.0, 0.0)]];
    for header in ["+I,-I", "-i,+i", "Nani,Infi", "V,-I", "Ana,Nani"] {
        assert!(reads_as(format!("{header}\n1,2\n3,4\n"), &real).contains("the header"));
    }
    assert!(reads_as("name,x,y\nAna,1,2\nNani,3,4\n", &real).contains("labels"));
    assert_eq!(reads_as("-i,+i\n1,2i\n", &array![[(0.0, -1.0), (0.0, 1.0)], [(1.0, 0.0), (0.0, 2.0)]]), "");
    assert_eq!(reads_as("0,-i\n+i,0\n", &array![[(0.0, 0.0), (0.0, -1.0)], [(0.0, 1.0), (0.0, 0.0)]]), "");
}

#[test]
fn a_space_before_a_sign_is_never_read_silently_in_two_ways() {
    let two = array![[(1.0, 0.0), (0.0, -2.0)], [(0.0, 2.0), (5.0, 0.0)]];
    assert_eq!(reads_as("[1 -2i; 2i 5]", &two), "");
    assert_eq!(reads_as("1\t-2i\n2i\t5\n", &two), "");
    assert!(reads_as("1 -2i\n2i 5\n", &two).contains("'-2i' on line 1 as an entry"));
    assert!(reads_as("[1.5 -2.5j]", &array![(1.5, -2.5)]).contains("as one number"));
    assert!(reads_as("1,5+2i\n", &array![[(1.0, 0.0), (5.0, 2.0)]]).contains("as 2 columns"));
    for (text, words) in [
        ("1 -2i\n3 -4i\n", "line 1, column 2: '-2i' may be an entry, or the imaginary part"),
        ("1 -2i 0\n3 +4i 0\n", "line 2, column 2: '+4i' may be"),
        ("[1 +2i 3]", "'+2i' may be"),
        ("[1. -2.j 3.]", "'1. -2.j' may be one number or two"),
        ("[1.5 -2.5j; 1.5 -2.5j]", "one number or two"),
    ] {
        refused(text, C128, words);
    }
}

#[test]
fn malformed_numbers_are_refused_with_a_remedy() {
    for (text, words) in [
        ("0,-i\ni,0\n", "line 2, column 1: 'i' is not a number; write the imaginary unit as 1i"),
        ("1,5+2,5i\n", "semicolons"),
        ("(1,5+2,5j)\n", "semicolons"),
        ("2i+1,3\n", "real part first"),
        ("1+2Oj,3\n", "real part first"),
        ("3/4i,1\n", "3/4*i"),
        ("1.234+5i;2\n", "thousands separator"),
        ("1.5+2,5i;2\n", "one decimal mark"),
        ("0,1\n(1+2j),2j\n3j,(1+1j)\n", "pandas"),
    ] {
        refused(text, C128, words);
    }
    refused("1,1+1e39j\n", C64, "column 2: '1+1e39j' is too large for f32; correct it, or compute in c128");
}

#[test]
fn a_real_ring_refuses_complex_files_and_names_the_place() {
    for (content, place) in [
        (b"1,2\n3,4+0j\n".to_vec(), "line 2, column 2: '4+0j' is complex"),
        (b"[1, 2j]".to_vec(), "line 1, column 2: '2j' is complex"),
        (b"%%MatrixMarket matrix array complex general\n1 1\n1 0\n".to_vec(), "line 1: the entries are complex"),
        (b"# name: z\n# type: complex scalar\n(1,2)\n".to_vec(), "line 2: the entries are complex"),
        (npy("<c8", "(0,)", &[]), "the entries are complex"),
    ] {
        refused(&content, F32, &format!("{place}; compute in c64"));
        refused(&content, F64, &format!("{place}; compute in c128"));
        refused(&content, Modular::new(7).unwrap(), &format!("{place}; compute in floats"));
    }
}

#[test]
fn matrix_market_symmetries() {
    let market = |rest: &str| format!("%%MatrixMarket matrix {rest}");
    for (symmetry, diagonal, image) in
        [("symmetric", 5.0, (1.0, 2.0)), ("hermitian", 5.0, (1.0, -2.0)), ("skew-symmetric", 0.0, (-1.0, -2.0))]
    {
        let expected = array![[(diagonal, 0.0), image], [(1.0, 2.0), (0.0, 0.0)]];
        let listed = if diagonal == 0.0 { "1 2\n" } else { "5 0\n1 2\n0 0\n" };
        reads_as(market(&format!("array complex {symmetry}\n2 2\n{listed}")), &expected);
        reads_as(
            market(&format!("coordinate complex {symmetry}\n2 2 3\n1 1 {diagonal} 0\n2 1 0 3\n2 1 1 -1\n")),
            &expected,
        );
    }
    for (rest, words) in [
        ("coordinate complex hermitian\n1 1 1\n1 1 1 2\n", "line 3: a hermitian matrix has a real diagonal"),
        ("coordinate complex skew-symmetric\n1 1 1\n1 1 0 2\n", "zeros on its diagonal"),
        ("coordinate complex general\n1 1 1\n1 1 1\n", "an imaginary part"),
        ("array complex general\n1 1\n1 x\n", "line 3, column 2"),
        ("array real general\n1 1\n1+2j\n", "'1+2j' is not a number"),
    ] {
        refused(market(rest), C128, words);
    }
}

#[test]
fn npy_in_both_byte_orders_and_layouts() {
    let expected = array![[(0.0, 1.0), (2.0, 3.0), (4.0, 5.0)], [(6.0, 7.0), (8.0, 9.0), (10.0, 11.0)]];
    for (order, entries) in [("False", [0u8, 1, 2, 3, 4, 5]), ("True", [0, 3, 1, 4, 2, 5])] {
        let parts = || entries.into_iter().flat_map(|entry| [2 * entry, 2 * entry + 1]);
        for (descr, data) in [
            ("<c8", Vec::from_iter(parts().flat_map(|part| f32::from(part).to_le_bytes()))),
            (">c8", parts().flat_map(|part| f32::from(part).to_be_bytes()).collect()),
            ("<c16", parts().flat_map(|part| f64::from(part).to_le_bytes()).collect()),
            (">c16", parts().flat_map(|part| f64::from(part).to_be_bytes()).collect()),
        ] {
            let file =
                npy_with(1, &format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': (2, 3)}}"), &data);
            for content in [gzip(&file), npz(&[("z.npy", &file)]), file.clone()] {
                reads_as(content, &expected);
            }
            assert_eq!(load(&file, C64).unwrap().array[[1, 2]], c32(10.0, 11.0));
            refused(&file[..file.len() - 1], C128, "cut short");
        }
    }
    refused(npy("<c16", "(2,)", &[0.0, 0.0, 0.0, 1e39].map(f64::to_le_bytes).concat()), C64, "index [1]: 1e39");
    refused(npy("<c16", &format!("({},)", i64::MAX / 8), &[]), C128, "cut short");
    refused(npy("<c32", "()", &[0; 32]), C128, "complex128");
}

#[test]
fn a_file_decides_its_type_only_where_it_may() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a");
    let open = |content: &[u8]| std::fs::write(&path, content).map(|()| Source::open(&path).unwrap()).unwrap();
    let read = |content: &[u8], dtype| open(content).read_real_or_complex(dtype).unwrap().array;
    assert_eq!(read(b"1,2\n", DType::F64), HostArray::F64(array![[1.0, 2.0]].into_dyn()));
    assert_eq!(read(b"1,2\n", DType::C64), HostArray::C64(array![[c32(1.0, 0.0), c32(2.0, 0.0)]].into_dyn()));

    // The first complex entry comes long after the lines that decide the layout.
    let late = (0..500).map(|row| format!("{row}\n")).collect::<String>() + "1i\n";
    let expected = Array2::from_shape_fn((501, 1), |(i, _)| if i < 500 { c64(i as f64, 0.0) } else { Complex64::I });
    assert_eq!(read(late.as_bytes(), DType::F64), HostArray::C128(expected.into_dyn()));

    let mut streamed = Vec::new();
    let take = |part: &[Complex32]| {
        streamed.extend_from_slice(part);
        Ok(())
    };
    open(&npy("|i1", "(2,)", &[3, 4])).stream(C64, take).unwrap();
    assert_eq!(streamed, [c32(3.0, 0.0), c32(4.0, 0.0)]);
    let single = open(&npy("<c8", "()", &[0; 8]));
    assert!(single.is_single_precision() && single.dtype() == Some("complex64"));
}

#[test]
fn written_files_read_back_bit_for_bit() {
    fn check<R: NumberSystem>(system: R, matrix: &Array2<R::Scalar>) {
        let folder = tempfile::tempdir().unwrap();
        for name in ["z.npy", "z.csv", "z.tsv", "z.txt", "z.mtx"] {
            io::write(folder.path().join(name), matrix).unwrap();
            let back = io::read(folder.path().join(name), system).unwrap();
            let texts = |entry: &R::Scalar| format!("{entry:?}");
            assert_eq!(back.map(texts), matrix.map(texts).into_dyn(), "{name}");
        }
    }
    let mut rng = Rng::with_seed(1);
    let special = [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 1e16, 5e-324];
    let mut part = || if rng.bool() { special[rng.usize(..special.len())] } else { f64::from_bits(rng.u64(..)) };
    check(C128, &Array2::from_shape_simple_fn((20, 7), || c64(part(), part())));
    let mut part = || f32::from_bits(rng.u32(..));
    check(C64, &Array2::from_shape_simple_fn((20, 7), || c32(part(), part())));

    let mut text = Vec::new();
    let mut writer = Writer::new(&mut text, Format::Csv, &[1, 2]).unwrap();
    writer.push(&[c32(0.1, -2.0), c32(-0.0, -f32::NAN)]).unwrap();
    writer.finish().unwrap();
    assert_eq!(text, b"0.1-2.0j,-0.0+nanj\n");
}
