use std::io::{ErrorKind, Write};

use kronwave::io::{self, Format, Writer};
use kronwave::ndarray::{Array2, Array3};
use kronwave::{Element, Error, F32, F64, Modular, Ring};

fn written<E: Element>(format: Format, shape: &[usize], entries: &[E], chunk: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, format, shape).unwrap();
    entries.chunks(chunk).for_each(|chunk| writer.push(chunk).unwrap());
    writer.finish().unwrap();
    bytes
}

fn round_trips<R: Ring>(ring: R, entries: Vec<R::Elem>) {
    let folder = tempfile::tempdir().unwrap();
    let array = Array2::from_shape_vec((entries.len() / 7, 7), entries).unwrap();
    for name in ["a.npy", "a.CSV", "a.tsv", "a.txt", "a.mtx"] {
        for view in [array.view(), array.t()] {
            let path = folder.path().join(name);
            io::write(&path, &view).unwrap();
            let back = io::read(&path, ring).unwrap();
            let bits = |&entry: &R::Elem| entry.into().to_bits();
            assert_eq!(back.map(bits), view.map(bits).into_dyn(), "{name}");
        }
    }
}

#[test]
fn every_format_reads_back_to_the_same_bits() {
    let mut rng = fastrand::Rng::with_seed(1);
    let edges = [0.0, -0.0, 5e-324, f64::MAX, f64::INFINITY, f64::NEG_INFINITY, 0.1 + 0.2];
    let doubles = std::iter::repeat_with(|| f64::from_bits(rng.u64(..))).filter(|x| !x.is_nan());
    round_trips(F64, edges.into_iter().chain(doubles.take(9_800)).collect());
    let singles = std::iter::repeat_with(|| f32::from_bits(rng.u32(..))).filter(|x| !x.is_nan());
    round_trips(F32, singles.take(9_800).collect());
    round_trips(Modular::new(1 << 32).unwrap(), (0..700).map(|_| rng.u32(..)).collect());
    // This first row must not pass for a header of column numbers.
    round_trips(F64, (0..21).map(|i| if i < 7 { i.into() } else { 0.5 }).collect());
}

#[test]
fn text_is_short_and_plain() {
    assert_eq!(written(Format::Csv, &[2, 2], &[0.1f32, 1e-30, f32::NAN, -2.0], 3), b"0.1,1e-30\nnan,-2.0\n");
    assert_eq!(written(Format::Tsv, &[1, 2], &[1e300, 0.5], 1), b"1e+300\t0.5\n");
    assert_eq!(written(Format::Txt, &[2], &[1u32, u32::MAX], 9), b"1\n4294967295\n");
    assert_eq!(written(Format::Csv, &[], &[7u32], 1), b"7\n");
    assert_eq!(written::<u32>(Format::Csv, &[3, 0], &[], 1), b"");
    let market = written(Format::MatrixMarket, &[2, 3], &[1u32, 2, 3, 4, 5, 6], 4);
    assert_eq!(market, b"%%MatrixMarket matrix array integer general\n2 3\n1\n4\n2\n5\n3\n6\n");
}

#[test]
fn another_reader_takes_our_npy() {
    for shape in [&[][..], &[3], &[2, 0], &[2, 3, 4]] {
        let entries: Vec<f32> = (0..shape.iter().product()).map(|i: usize| i as f32).collect();
        let bytes = written(Format::Npy, shape, &entries, 5);
        assert_eq!((bytes.len() - 4 * entries.len()) % 64, 0);
        let file = npyz::NpyFile::new(&bytes[..]).unwrap();
        assert!(file.shape().iter().map(|&length| length as usize).eq(shape.iter().copied()));
        assert_eq!(file.into_vec::<f32>().unwrap(), entries);
    }
}

#[test]
fn chunks_need_not_end_with_rows() {
    let entries: Vec<u32> = (0..7 * 160_001).collect();
    let line = |row: &[u32]| row.iter().map(u32::to_string).collect::<Vec<_>>().join(",") + "\n";
    let expected: String = entries.chunks(7).map(line).collect();
    for chunk in [1000, entries.len()] {
        assert!(written(Format::Csv, &[160_001, 7], &entries, chunk) == expected.as_bytes());
    }
}

#[test]
fn a_large_matrix_market_file_streams_as_coordinates() {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, Format::MatrixMarket, &[1 << 24, 2]).unwrap();
    writer.push(&(0..1 << 19).collect::<Vec<u32>>()).unwrap();
    drop(writer);
    let start = "%%MatrixMarket matrix coordinate integer general\n16777216 2 33554432\n1 1 0\n1 2 1\n2 1 2\n";
    assert!(bytes.starts_with(start.as_bytes()) && bytes.ends_with(b"\n262144 2 524287\n"));
}

#[test]
fn a_wrong_count_rank_or_extension_is_refused() {
    let mut writer = Writer::new(std::io::sink(), Format::Npy, &[2]).unwrap();
    assert!(matches!(writer.push(&[1u32; 3]), Err(Error::Shape(_))));
    writer.push(&[1]).unwrap();
    assert!(matches!(writer.finish(), Err(Error::Shape(_))));
    assert!(matches!(Format::Npy.check(&[usize::MAX, 2]), Err(Error::Limit(_))));

    let folder = tempfile::tempdir().unwrap();
    let batch = Array3::<f64>::zeros((2, 2, 2));
    assert!(matches!(io::write(folder.path().join("a.csv"), &batch), Err(Error::Shape(m)) if m.contains(".npy")));
    assert!(matches!(io::write(folder.path().join("a.xlsx"), &batch), Err(Error::Input(m)) if m.contains(".csv")));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_closed_pipe_and_a_full_disk_can_be_told_apart() {
    struct Failing(ErrorKind);
    impl Write for Failing {
        fn write(&mut self, _: &[u8]) -> std::io::Result<usize> {
            Err(self.0.into())
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    for kind in [ErrorKind::BrokenPipe, ErrorKind::StorageFull] {
        let mut writer = Writer::new(Failing(kind), Format::Csv, &[1]).unwrap().labelled("out.csv");
        let Err(Error::Io { path, source }) = writer.push(&[1.0]).and_then(|()| writer.finish()) else { panic!() };
        assert_eq!((path.to_str(), source.kind()), (Some("out.csv"), kind));
    }
}
