use std::fs;
use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use kronwave::io::{self, Source};
use kronwave::ndarray::array;
use kronwave::{Error, F64};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::{load, npy, reads_as, refused};

pub fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

pub fn npz(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn vector(entries: [u8; 2]) -> Vec<u8> {
    npy("|u1", "(2,)", &entries)
}

#[test]
fn utf_16_and_gzip_wrap_every_format() {
    let market = "%%MatrixMarket matrix array real general\n1 2\n-2\n1\n";
    for text in ["Größe\tx\r\n\u{2212}2\t1\r\n", "[[-2, 1]]", market] {
        let units = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
        let little: Vec<u8> = units().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = units().flat_map(u16::to_be_bytes).collect();
        for content in [gzip(text.as_bytes()), gzip(&little), little, big] {
            reads_as(content, &array![[-2.0, 1.0]]);
        }
    }
    reads_as(gzip(&vector([3, 4])), &array![3.0, 4.0]);
    reads_as([gzip(b"1 2\n"), gzip(b"3 4\n")].concat(), &array![[1.0, 2.0], [3.0, 4.0]]);
}

#[test]
fn an_archive_gives_its_only_array_or_the_one_that_is_named() {
    reads_as(npz(&[("gain.npy", &vector([3, 4]))]), &array![3.0, 4.0]);
    let both = npz(&[("gain.npy", &vector([3, 4])), ("bias.npy", &vector([5, 6]))]);
    refused(&both, F64, "2 arrays: 'gain', 'bias'; choose one");
    refused(npz(&[("xl/workbook.xml", b"")]), F64, "workbook");

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.npz"), both).unwrap();
    assert_eq!(io::read(folder.path().join("a.npz:bias"), F64).unwrap(), array![5.0, 6.0].into_dyn());
    assert_eq!(Source::open(folder.path().join("a.npz:gain")).unwrap().dtype(), Some("uint8"));
    let error = Source::open(folder.path().join("a.npz:x")).unwrap_err().to_string();
    assert!(error.contains("no array named 'x'; it has 'gain', 'bias'"), "{error}");
}

#[test]
fn damage_is_named_as_the_cause() {
    let (packed, archive) = (gzip(b"1,2\n3,4\n"), npz(&[("a.npy", &vector([3, 4]))]));
    let flipped = |bytes: &[u8], at: usize| [&bytes[..at], &[!bytes[at]], &bytes[at + 1..]].concat();
    for content in [&packed[..packed.len() - 9], &flipped(&packed, packed.len() - 6), &archive[..60]] {
        refused(content, F64, "is damaged");
    }
    refused(flipped(&archive, directory(&archive) + 16), F64, "is damaged");

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.mtx.gz"), gzip(b"2 2 1\n1 1 5\n")).unwrap();
    assert!(Source::open(folder.path().join("a.mtx.gz")).unwrap_err().to_string().contains("banner"));
}

/// The place of the first entry in an archive's directory, which has the checksum at 16 and the size at 24.
fn directory(archive: &[u8]) -> usize {
    archive.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap()
}

#[test]
fn a_huge_expansion_is_past_the_limit() {
    let mut archive = npz(&[("a.npy", &vector([3, 4]))]);
    let size = directory(&archive) + 24;
    archive[size..size + 4].copy_from_slice(&(1u32 << 31).to_le_bytes());
    for content in [gzip(&b"0\n".repeat(1 << 19)).repeat(600), archive] {
        assert!(matches!(load(content, F64), Err(Error::Limit(message)) if message.contains("512.0 MiB")));
    }
}
