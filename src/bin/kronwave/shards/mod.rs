//! Bands of a Kronecker sum that separate runs compute, and that `merge` joins.

mod merge;
mod record;

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub use merge::merge;
pub use record::{Checksum, Record};

/// Band `index` of `count` nearly equal ones.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// Its share of `total` rows.
    pub fn rows(self, total: usize) -> Range<usize> {
        let start = |index: usize| (index as u128 * total as u128 / self.count as u128) as usize;
        start(self.index)..start(self.index + 1)
    }

    /// The shard of `count` that holds a row.
    fn holding(row: usize, total: usize, count: usize) -> Self {
        Self { index: (((row as u128 + 1) * count as u128 - 1) / total as u128) as usize, count }
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('/').map(|(index, count)| (index.parse(), count.parse())) {
            Some((Ok(index), Ok(count))) if index < count => Ok(Self { index, count }),
            Some((Ok(_), Ok(_))) => Err("I counts from 0, so it must be less than N"),
            _ => Err("write the shard's number and the number of shards, as in 0/4"),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
