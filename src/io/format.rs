//! The formats that can be written.

use std::path::Path;

use super::npy_header::MAX_RANK;
use super::{entry_count, shown};
use crate::{Error, Result};

/// A format for output.
///
/// ```
/// use kronwave::io::Format;
/// let format = Format::of("GAMMA.CSV")?;
/// assert_eq!(format, Format::Csv);
/// assert!(format.check(&[200, 48, 48]).is_err());
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// NumPy's `.npy`, for any rank.
    Npy,
    /// `.csv`: text with commas between the entries.
    Csv,
    /// `.tsv`: text with tabs between the entries.
    Tsv,
    /// `.txt`: text with spaces between the entries.
    Txt,
    /// `.mtx`: a Matrix Market array, or a list of coordinates for a matrix of more than 2²⁴ entries.
    MatrixMarket,
    /// `.pbm`: a binary Netpbm bitmap, for a matrix of zeros and ones.
    Pbm,
}

impl Format {
    /// The format that the extension of `path` names, in any letter case.
    ///
    /// # Errors
    /// [`Error::Input`] for any other extension, or none.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("npy") => Ok(Self::Npy),
            Some("csv") => Ok(Self::Csv),
            Some("tsv") => Ok(Self::Tsv),
            Some("txt") => Ok(Self::Txt),
            Some("mtx") => Ok(Self::MatrixMarket),
            Some("pbm") => Ok(Self::Pbm),
            _ => Err(Error::Input(format!(
                "{}: the extension picks the format; end the name in .npy, .csv, .tsv, .txt, .mtx or .pbm",
                shown(path)
            ))),
        }
    }

    /// Checks that the format can hold an array of this shape, so that a caller can refuse before computing it.
    ///
    /// # Errors
    /// - [`Error::Shape`] for rank 3 or more in any format but [`Format::Npy`].
    /// - [`Error::Limit`] past rank 64, or for more entries than can be addressed.
    pub fn check(self, shape: &[usize]) -> Result<()> {
        if self != Self::Npy && shape.len() > 2 {
            let kind = if self == Self::Pbm { "a bitmap" } else { "text" };
            return Err(Error::Shape(format!("{kind} holds two axes, but the shape is {shape:?}; write an .npy file")));
        }
        if shape.len() > MAX_RANK || entry_count(shape).is_none() {
            return Err(Error::Limit(format!("the shape {shape:?} is too large for a file; ask for a part of it")));
        }
        Ok(())
    }
}
