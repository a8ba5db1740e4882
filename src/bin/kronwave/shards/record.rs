//! The record beside a shard: which job, which rows, and a checksum.

use std::io::{ErrorKind, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use kronwave::io::Source;
use kronwave::untyped::HostView;
use kronwave::{DType, Error, Result};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::Shard;
use crate::arrays::{bytes, part, with_system};
use crate::messages::shown;
use crate::output::{self, Output, Push};

const VERSION: u64 = 1;
/// A longer file is no record.
const MOST_BYTES: u64 = 1 << 16;

/// XXH3-128, which is the same in every release and on every platform.
#[derive(Default)]
pub struct Checksum(Xxh3);

impl Checksum {
    pub fn add(&mut self, entries: &HostView) -> Result<()> {
        bytes(entries).map(|bytes| self.0.update(bytes))
    }

    pub fn hex(&self) -> String {
        format!("{:032x}", self.0.digest128())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    version: u64,
    /// A hash of all that decides the sum: the ring, the number of terms, and the entries of A and B.
    pub(super) job: String,
    /// The order of the whole sum.
    pub(super) order: usize,
    pub(super) rows: Range<usize>,
    pub(super) shard: Option<Shard>,
    /// NumPy's name for the type of the entries. A record of version 1 need not have it.
    pub(super) dtype: Option<String>,
    /// Of the shard's entries.
    pub(super) checksum: String,
}

impl Record {
    /// The record of a band that is not computed yet. `method` names the ring and the number of terms.
    pub fn new(
        method: &str,
        dtype: DType,
        factors: [HostView; 2],
        rows: Range<usize>,
        shard: Option<Shard>,
    ) -> Result<Self> {
        let orders = factors.each_ref().map(|factor| factor.shape()[0]);
        let mut job = Checksum::default();
        job.0.update(format!("kron-sum {}x{} {method}\n", orders[0], orders[1]).as_bytes());
        factors.iter().try_for_each(|factor| job.add(factor))?;
        let (order, dtype) = (orders[0] * orders[1], Some(dtype.numpy_name().into()));
        Ok(Self { version: VERSION, job: job.hex(), order, rows, shard, dtype, checksum: String::new() })
    }

    pub(super) fn beside(shard: &Path) -> PathBuf {
        let mut name = shard.as_os_str().to_owned();
        name.push(".json");
        name.into()
    }

    /// Reads the record of a shard. The error is a line for the user.
    pub(super) fn read(shard: &Path) -> std::result::Result<Self, String> {
        let path = Self::beside(shard);
        let (name, own_name) = (shown(shard), shown(&path));
        let mut text = Vec::new();
        std::fs::File::open(&path).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut text)).map_err(|error| {
            match error.kind() {
                ErrorKind::NotFound if !shard.exists() => format!("{name} does not exist"),
                ErrorKind::NotFound => format!("{name} is no finished shard: it has no {own_name} beside it"),
                _ => format!("{own_name}: {error}"),
            }
        })?;
        let damaged = || format!("the record {own_name} is damaged");
        let json: serde_json::Value = serde_json::from_slice(&text).map_err(|_| damaged())?;
        if let Some(version) = json["version"].as_u64().filter(|&version| version != VERSION) {
            return Err(format!("{own_name} has version {version}, and this kronwave reads version {VERSION}"));
        }
        serde_json::from_value(json).ok().filter(Self::is_consistent).ok_or_else(damaged)
    }

    fn is_consistent(&self) -> bool {
        let has_these_rows = |shard: Shard| shard.index < shard.count && shard.rows(self.order) == self.rows;
        self.rows.start <= self.rows.end && self.rows.end <= self.order && self.shard.is_none_or(has_these_rows)
    }

    /// Opens the shard that this describes.
    pub(super) fn open(&self, shard: &Path) -> Result<Source> {
        let source = Source::open(shard)?;
        if source.shape() != Some(&[self.rows.len(), self.order]) {
            return Err(Error::Input(format!("{} is damaged: its shape is not the one in its record", shown(shard))));
        }
        Ok(source)
    }

    /// Hands over the shard's entries, and tells whether they have the recorded checksum.
    pub(super) fn stream(&self, shard: &Path, dtype: DType, push: &mut Push) -> Result<bool> {
        let mut checksum = Checksum::default();
        let mut take = |part: HostView| checksum.add(&part).and_then(|()| push(&part));
        with_system!(dtype, |system| self.open(shard)?.stream(system, |entries| take(part(entries))))?;
        Ok(checksum.hex() == self.checksum)
    }

    /// Whether the file holds this band already, undamaged.
    pub fn is_finished(&self, shard: &Path, dtype: DType) -> bool {
        Self::read(shard).is_ok_and(|old| {
            (&old.job, &old.rows, old.shard) == (&self.job, &self.rows, self.shard)
                && old.open(shard).is_ok_and(|source| source.dtype() == Some(dtype.numpy_name()))
                && old.dtype.as_deref().is_none_or(|recorded| recorded == dtype.numpy_name())
                && old.stream(shard, dtype, &mut |_| Ok(())).unwrap_or(false)
        })
    }

    /// Puts the shard in its place and then the record, so that a run killed before the end has not finished.
    pub fn commit(self, checksum: &Checksum, shard: &Path, output: Output) -> Result<()> {
        let path = Self::beside(shard);
        let mut file = output::create(&path)?;
        serde_json::to_vec_pretty(&Self { checksum: checksum.hex(), ..self })
            .map_err(Into::into)
            .and_then(|json| file.write_all(&[&json[..], b"\n"].concat()))
            .map_err(|source| Error::Io { path, source })?;
        output.commit()?;
        file.commit()
    }
}
