use std::fs;
use std::io::Write;
use std::path::Path;

use kronwave::Error;
use kronwave::io::AtomicFile;

fn started(path: &Path) -> AtomicFile {
    let mut file = AtomicFile::create(path).unwrap();
    file.write_all(b"new").unwrap();
    file
}

#[test]
fn the_old_file_stays_until_the_commit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.csv");
    fs::write(&path, "old").unwrap();
    let file = started(&path);
    assert_eq!(fs::read(file.temporary_path().unwrap()).unwrap(), b"new");
    drop(file);
    assert_eq!(fs::read(&path).unwrap(), b"old");
    started(&path).commit().unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"new");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_wrong_path_is_an_input_error() {
    let folder = tempfile::tempdir().unwrap();
    for (name, words) in [("absent/a.csv", "does not exist"), ("absent/", "does not exist"), ("", "is a folder")] {
        let result = AtomicFile::create(folder.path().join(name));
        assert!(matches!(&result, Err(Error::Input(message)) if message.contains(words)), "{result:?}");
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

    use super::*;

    #[test]
    fn permissions_are_ordinary_or_the_old_ones() {
        let folder = tempfile::tempdir().unwrap();
        let (plain, ours) = (folder.path().join("plain"), folder.path().join("ours"));
        let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        fs::write(&plain, "").unwrap();
        started(&ours).commit().unwrap();
        assert_eq!(mode(&ours), mode(&plain));
        fs::set_permissions(&ours, fs::Permissions::from_mode(0o640)).unwrap();
        started(&ours).commit().unwrap();
        assert_eq!(mode(&ours), 0o640);
    }

    #[test]
    fn a_link_is_followed_whether_or_not_its_target_exists() {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("link");
        symlink("target", &link).unwrap();
        for _ in 0..2 {
            started(&link).commit().unwrap();
            assert!(link.is_symlink());
            assert_eq!(fs::read(folder.path().join("target")).unwrap(), b"new");
        }
    }

    #[test]
    fn a_named_pipe_is_written_and_read_in_place() {
        let folder = tempfile::tempdir().unwrap();
        let (path, array) = (folder.path().join("pipe.npy"), kronwave::ndarray::array![1.0, 2.0]);
        assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
        std::thread::scope(|scope| {
            scope.spawn(|| kronwave::io::write(&path, &array).unwrap());
            assert_eq!(kronwave::io::read(&path, kronwave::F64).unwrap(), array.view().into_dyn());
        });
        assert!(fs::metadata(&path).unwrap().file_type().is_fifo());
    }
}
