//! Packed inputs: gzip files, and NumPy's `.npz` archives.

use std::fmt::Display;
use std::io::{self, Cursor, Read, Seek};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use zip::ZipArchive;

use super::input::{Name, Stream};
use super::quoted;
use crate::error::Bytes;
use crate::{Error, Result};

pub(super) const MAGIC_LENGTH: u64 = 4;
/// Any packed file may expand to this many bytes.
const MAX_UNPACKED: u64 = 1 << 29;
/// A large one may expand by this factor instead.
const MAX_RATIO: u64 = 64;

/// The size and the bytes of what a stream holds, which is the stream itself unless `magic` says that it is packed.
pub(super) fn unpack(
    magic: &[u8],
    size: Option<u64>,
    mut stream: Stream,
    name: &Name,
) -> Result<(Option<u64>, Stream)> {
    let is_zip = matches!(magic, b"PK\x03\x04" | b"PK\x05\x06");
    if !is_zip && !magic.starts_with(b"\x1f\x8b") {
        return Ok((size, stream));
    }
    let mut packed = Vec::new();
    stream.read_to_end(&mut packed).map_err(|error| name.system(error))?;
    if is_zip {
        let bytes = npz_array(Cursor::new(packed), None, name)?;
        return Ok((Some(bytes.len() as u64), Box::new(Cursor::new(bytes))));
    }
    // A first pass keeps nothing, so that damage or a huge expansion is refused before any entry takes memory.
    let allowed = allowed_size(packed.len() as u64);
    let size = io::copy(&mut MultiGzDecoder::new(&packed[..]).take(allowed + 1), &mut io::sink());
    match size.map_err(|error| damaged(name, "gzip file", error))? {
        size if size > allowed => Err(too_large(name, allowed)),
        size => Ok((Some(size), Box::new(MultiGzDecoder::new(Cursor::new(packed))))),
    }
}

/// The archive and the array's name in a path like `data.npz:gain`, unless a file has that whole name.
pub(super) fn named_array(path: &Path) -> Option<(&Path, &str)> {
    let text = path.to_str()?;
    let colon = text.to_ascii_lowercase().rfind(".npz:")? + ".npz".len();
    (!path.exists()).then(|| (Path::new(&text[..colon]), &text[colon + 1..]))
}

/// The `.npy` file of an archive that has this name, or else its only one.
pub(super) fn npz_array(archive: impl Read + Seek, wanted: Option<&str>, name: &Name) -> Result<Vec<u8>> {
    let unreadable = |error| damaged(name, "archive", error);
    let mut archive = ZipArchive::new(archive).map_err(unreadable)?;
    let files: Vec<_> = archive.file_names().collect::<std::result::Result<_, _>>().map_err(unreadable)?;
    let arrays: Vec<&str> = files.iter().filter_map(|file| file.strip_suffix(".npy")).collect();
    let file = format!("{}.npy", choose(&arrays, wanted).map_err(|problem| name.error(problem))?);
    let member = archive.by_name(&file).map_err(unreadable)?;
    let (size, allowed) = (member.size(), allowed_size(member.compressed_size()));
    if size > allowed {
        return Err(too_large(name, allowed));
    }
    let mut bytes = Vec::new();
    // The checksum is compared at the member's end, which a read of one more byte finds.
    match member.take(size + 1).read_to_end(&mut bytes) {
        Ok(length) if length as u64 == size => Ok(bytes),
        Ok(_) => Err(damaged(name, "archive", "an array is not as long as the archive says")),
        Err(error) => Err(damaged(name, "archive", error)),
    }
}

fn choose<'a>(arrays: &[&'a str], wanted: Option<&'a str>) -> std::result::Result<&'a str, String> {
    const LISTED: usize = 12;
    let listed: Vec<String> = arrays.iter().take(LISTED).map(|array| quoted(array)).collect();
    let list = format!("{}{}", listed.join(", "), if arrays.len() > LISTED { ", ..." } else { "" });
    match (arrays, wanted) {
        ([], _) => Err("this zip archive holds no .npy array; save a workbook as CSV, or unpack the file".into()),
        (_, Some(wanted)) if arrays.contains(&wanted) => Ok(wanted),
        (_, Some(wanted)) => Err(format!("the archive has no array named {}; it has {list}", quoted(wanted))),
        ([only], None) => Ok(only),
        _ if ["format", "shape", "data"].iter().all(|part| arrays.contains(part)) => {
            Err("these are the parts of a SciPy sparse matrix; save it with scipy.io.mmwrite".into())
        }
        _ => Err(format!("the archive holds {} arrays: {list}; choose one, as in FILE.npz:NAME", arrays.len())),
    }
}

fn allowed_size(packed: u64) -> u64 {
    packed.saturating_mul(MAX_RATIO).clamp(MAX_UNPACKED, i64::MAX as u64)
}

fn too_large(name: &Name, allowed: u64) -> Error {
    let allowed = Bytes(allowed.into());
    Error::Limit(name.note(format_args!(
        "it expands to more than {allowed}, which is the limit for a packed file of its size; unpack it first"
    )))
}

fn damaged(name: &Name, what: &str, cause: impl Display) -> Error {
    name.error(format_args!("the {what} is damaged or cannot be unpacked ({cause}); copy or save it again"))
}
