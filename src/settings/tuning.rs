//! Kernel parameters as a caller names them.

use std::collections::BTreeMap;

/// Kernel parameters by name, each a short list of numbers. They change speed and rounding, never
/// meaning. The names follow the kernels and are listed in `docs/tuning.md`; a name that this release
/// does not know is ignored with a warning.
///
/// ```
/// use kronwave::{Gpu, Options, Tuning};
/// let mut options = Options::default();
/// options.tuning = Tuning::default().with("elementwise", &[128, 4]);
/// let gpu = Gpu::with_options(&options)?;
/// assert_eq!(gpu.tuning().get("elementwise"), Some(&[128, 4][..]));
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tuning(pub(super) BTreeMap<String, Vec<u32>>);

impl Tuning {
    /// This tuning with one parameter set.
    #[must_use]
    pub fn with(mut self, name: &str, values: &[u32]) -> Self {
        self.0.insert(name.to_owned(), values.to_vec());
        self
    }

    /// The values of a parameter, if it is set.
    pub fn get(&self, name: &str) -> Option<&[u32]> {
        self.0.get(name).map(Vec::as_slice)
    }

    /// The parameters that are set, in the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u32])> {
        self.0.iter().map(|(name, values)| (name.as_str(), values.as_slice()))
    }
}
