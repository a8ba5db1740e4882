//! Kernel parameters: the presets, and what may replace them.

use std::collections::BTreeMap;

use super::Adapter;
use crate::{Error, Result};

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

/// Declares each parameter with its presets for a GPU and for a software adapter, and its rule.
macro_rules! knobs {
    ($threads:ident; $($(#[$doc:meta])* $name:ident: [$($part:ident),*] = $gpu:expr, $software:expr, $valid:expr;)*) => {
        /// Every kernel parameter, with a value that suits the adapter.
        #[derive(Clone, Debug)]
        pub(crate) struct Knobs {
            $($(#[$doc])* pub $name: [u32; [$(stringify!($part)),*].len()],)*
        }

        impl Knobs {
            pub fn preset(adapter: &Adapter) -> Self {
                let mut knobs = Self { $($name: if adapter.software { $software } else { $gpu },)* };
                // These presets ask for more than WebGPU's default limits.
                knobs.elementwise[0] = knobs.elementwise[0].min(adapter.workgroup_threads);
                let [size, capacity, width] = knobs.panel;
                let allowed = size.min(adapter.workgroup_threads);
                knobs.panel = [allowed, capacity.min(128 * allowed), width];
                // FXC takes many seconds over larger inverses in registers, and about two over blocked elimination.
                if adapter.fxc {
                    knobs.registers[0] = knobs.registers[0].min(32);
                }
                knobs
            }

            pub fn with(&self, tuning: &Tuning, adapter: &Adapter) -> Result<Self> {
                let mut knobs = self.clone();
                let $threads = |count: u32| (1..=adapter.workgroup_threads).contains(&count);
                for (name, values) in tuning.iter() {
                    match (name, values) {
                        $((stringify!($name), &[$($part),*]) if values.iter().all(|&value| value < 1 << 16) && $valid => {
                            knobs.$name = [$($part),*];
                        }
                        (stringify!($name), _) => {
                            let parts = stringify!($($part),*);
                            return Err(Error::Unsupported(format!("{name} ({parts}) cannot be {values:?} on this adapter")));
                        })*
                        _ => log::warn!("there is no tuning parameter {name:?}"),
                    }
                }
                Ok(knobs)
            }

            pub fn to_tuning(&self) -> Tuning {
                Tuning::default()$(.with(stringify!($name), &self.$name))*
            }
        }
    };
}

fn power_of_two(value: u32, least: u32, most: u32) -> bool {
    value.is_power_of_two() && (least..=most).contains(&value)
}

/// The threads of a tile, or 0 if it is no tile.
fn tile([rows, cols, depth, thread_rows, thread_cols]: [u32; 5]) -> u32 {
    let side = |whole: u32, part: u32| power_of_two(part, 4, 16) && whole.is_multiple_of(part) && whole <= 256;
    let valid = side(rows, thread_rows) && side(cols, thread_cols) && power_of_two(depth, 2, 32);
    if valid { rows / thread_rows * (cols / thread_cols) } else { 0 }
}

knobs! { threads;
    /// Large products with one-word sums.
    tile_large: [rows, cols, depth, thread_rows, thread_cols] = [128, 128, 8, 8, 8], [128, 128, 8, 8, 8],
        threads(tile([rows, cols, depth, thread_rows, thread_cols]));
    /// Large products in f64.
    tile_f64: [rows, cols, depth, thread_rows, thread_cols] = [128, 64, 8, 8, 8], [64, 64, 4, 8, 8],
        threads(tile([rows, cols, depth, thread_rows, thread_cols]));
    /// Products with too few large tiles to fill the device, and residues with long sums.
    tile_medium: [rows, cols, depth, thread_rows, thread_cols] = [64, 64, 16, 4, 4], [32, 32, 4, 4, 4],
        threads(tile([rows, cols, depth, thread_rows, thread_cols]));
    /// Products with too few medium tiles.
    tile_small: [rows, cols, depth, thread_rows, thread_cols] = [32, 32, 16, 4, 4], [32, 32, 4, 4, 4],
        threads(tile([rows, cols, depth, thread_rows, thread_cols]));
    /// Products of at most `cols` columns; the tile narrows to them, in steps of 16.
    tile_tall: [rows, cols, depth, thread_rows, thread_cols] = [128, 64, 8, 8, 4], [64, 64, 4, 8, 8],
        threads(tile([rows, cols, depth, thread_rows, thread_cols])) && cols % 16 == 0;
    /// Aligned products of at most 64 columns and depths: a tile's rows, the tiles of a workgroup, and
    /// its most threads.
    tall: [rows, run, size] = [64, 8, 256], [64, 4, 128],
        power_of_two(rows, 16, 256) && (1..=16).contains(&run) && threads(size) && size >= 64;
    /// The tiles that fill the device, and the depth of a product in one dispatch.
    product: [fill, depth] = [240, 16384], [4, 8192], fill > 0 && (4..=16384).contains(&depth);
    /// The least multiply-adds (as a power of two) for the matrix units, and a workgroup's subgroups.
    units: [least, down, across] = [30, 2, 4], [26, 1, 1],
        least < 64 && power_of_two(down, 1, 4) && power_of_two(across, 1, 4);
    /// Elementwise formulas: a workgroup's threads, and the entries or vec4s of each.
    elementwise: [size, items] = [512, 1], [256, 1], threads(size) && (1..=8).contains(&items);
    /// Inverses in registers: the largest order, and the rows of a thread for the smallest orders.
    registers: [order, held] = [128, 2], [32, 4], order <= 128 && power_of_two(held, 1, 4);
    /// Panels: a workgroup's threads, the words that its registers hold, and the most columns.
    panel: [size, capacity, width] = [576, 40960, 32], [64, 8192, 16],
        threads(size) && size >= 32 && capacity <= size * 192 && power_of_two(width, 4, 32);
    /// A panel's update: threads along and across the lines, and the lines of a thread.
    update: [lanes, teams, held] = [32, 8, 4], [8, 4, 8],
        threads(lanes * teams) && lanes <= 32 && power_of_two(held, 4, 16) && teams * held <= 64;
    /// Elimination: the most columns that are one slab, a slab's columns beyond that, and the slabs of a
    /// wider block.
    slab: [whole, width, fan] = [1536, 128, 8], [128, 128, 8], power_of_two(width, 4, 1024) && power_of_two(fan, 2, 64);
    /// Recurrences: the largest order for the fused kernel, the states between block starts, and the
    /// states of a workgroup.
    jump: [order, block, run] = [16, 1024, 8], [16, 1024, 64],
        order <= 16 && power_of_two(block, 1, 4096) && (1..=256).contains(&run);
}
