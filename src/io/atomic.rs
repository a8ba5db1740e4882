//! An output file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::shown;
use crate::{Error, Result};

/// A file that is written under a temporary name beside its target, and takes the target's place on
/// [`commit`](Self::commit). Dropped before that, it leaves nothing, and an older file is untouched.
///
/// It keeps an older file's permissions, and follows a symbolic link. A device or a named pipe is written directly.
///
/// ```
/// use std::io::Write;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("out.csv");
/// let mut file = kronwave::io::AtomicFile::create(&path)?;
/// file.write_all(b"1,2\n")?;
/// assert!(!path.exists());
/// file.commit()?;
/// assert_eq!(std::fs::read(&path)?, b"1,2\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct AtomicFile {
    // Declared first, so that it is closed before it is removed.
    file: File,
    temporary: Option<TempPath>,
    path: PathBuf,
    /// Where `path` leads.
    target: PathBuf,
    replaces: bool,
}

impl AtomicFile {
    /// Starts a file for `path`. Call it before a long computation, to learn early that the path is wrong.
    ///
    /// # Errors
    /// - [`Error::Input`] if the folder is missing, `path` is a folder, or permissions forbid writing.
    /// - [`Error::Io`] if the system fails otherwise, as on a full disk.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::start(path).map_err(|source| {
            let problem = match source.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory => "the folder does not exist; create it first",
                ErrorKind::IsADirectory => "this is a folder; name a file in it",
                ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
                    "the file or its folder is not writable; change the permissions or write elsewhere"
                }
                ErrorKind::InvalidFilename | ErrorKind::InvalidInput => "no file can have this name; choose another",
                _ => return Error::Io { path: path.into(), source },
            };
            Error::Input(format!("{}: {problem}", shown(path)))
        })
    }

    fn start(path: &Path) -> io::Result<Self> {
        let old = match fs::metadata(path) {
            Ok(old) => Some(old),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        if let Some(old) = &old {
            if old.is_dir() {
                return Err(ErrorKind::IsADirectory.into());
            }
            // A rename would replace even a read-only file, so this also asks for permission.
            let file = File::options().write(true).open(path)?;
            if !old.is_file() {
                return Ok(Self { file, temporary: None, path: path.into(), target: path.into(), replaces: false });
            }
        }
        let target = follow_links(std::path::absolute(path)?);
        if target.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(ErrorKind::NotFound.into());
        }
        let folder = target.parent().ok_or(ErrorKind::InvalidFilename)?;
        // Opened here, as tempfile's own files are private to their owner.
        let open = |path: &Path| File::options().write(true).create_new(true).open(path);
        let named = tempfile::Builder::new().prefix(".kronwave-").suffix(".part").make_in(folder, open)?;
        let (file, temporary) = named.into_parts();
        if let Some(old) = &old {
            // A file system that has no permissions to set has none to lose.
            file.set_permissions(old.permissions()).ok();
        }
        Ok(Self { file, temporary: Some(temporary), path: path.into(), target, replaces: old.is_some() })
    }

    /// The file that is being written, for a signal handler to remove; none for a device or a named pipe.
    pub fn temporary_path(&self) -> Option<&Path> {
        self.temporary.as_deref()
    }

    /// Puts the file in its place.
    ///
    /// # Errors
    /// [`Error::Io`] if the system fails to store or rename it. An older file is then untouched.
    pub fn commit(self) -> Result<()> {
        let Self { file, temporary, path, target, replaces } = self;
        // Waiting for the disk is slow, so it is done only where a late failure would cost an older file.
        let stored = if replaces { file.sync_data() } else { Ok(()) };
        drop(file);
        stored
            .and_then(|()| temporary.map_or(Ok(()), |temporary| Ok(temporary.persist(target)?)))
            .map_err(|source| Error::Io { path, source })
    }
}

/// The end of a chain of symbolic links, which need not exist.
fn follow_links(mut path: PathBuf) -> PathBuf {
    const MAX_LINKS: usize = 64;
    for _ in 0..MAX_LINKS {
        let Ok(next) = fs::read_link(&path) else { break };
        path.pop();
        path.push(next);
    }
    path
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
