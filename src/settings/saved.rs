//! Tunings saved in the user's cache folder.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::PathBuf;

use super::{Adapter, Tuning};
use crate::program::sources_hash;
use crate::{Error, Result};

/// The file's name holds all that a tuning depends on, so a stale one is never found.
fn path_for(adapter: &Adapter) -> Option<PathBuf> {
    let folder =
        std::env::var_os("KRONWAVE_CACHE").map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("kronwave")))?;
    let mut hasher = DefaultHasher::new();
    (&adapter.name, &adapter.backend, &adapter.driver, adapter.workgroup_threads).hash(&mut hasher);
    (env!("CARGO_PKG_VERSION"), sources_hash()).hash(&mut hasher);
    Some(folder.join(format!("tuning-{:016x}.json", hasher.finish())))
}

/// The saved tuning, unless it is missing or damaged.
pub(crate) fn load_tuning(adapter: &Adapter) -> Option<Tuning> {
    serde_json::from_slice(&std::fs::read(path_for(adapter)?).ok()?).ok().map(Tuning)
}

pub(crate) fn save_tuning(adapter: &Adapter, tuning: &Tuning) -> Result<PathBuf> {
    let path =
        path_for(adapter).ok_or_else(|| Error::Input("there is no cache folder; name one in KRONWAVE_CACHE".into()))?;
    let write = || -> std::io::Result<()> {
        let folder = path.parent().unwrap_or(&path);
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&serde_json::to_vec(&tuning.0)?)?;
        file.persist(&path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|source| Error::Io { path: path.clone(), source })?;
    Ok(path)
}
