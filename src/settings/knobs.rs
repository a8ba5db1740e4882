//! Kernel parameters as the kernels name them: their presets, and the rules for what may replace those.

use super::{Adapter, Tuning};
use crate::{Error, Result};

/// Declares a struct for the numbers of each kind of parameter, in the order in which a [`Tuning`] lists them.
macro_rules! numbers {
    ($($(#[$doc:meta])* $name:ident { $($(#[$part_doc:meta])* $part:ident),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) struct $name {
            $($(#[$part_doc])* pub $part: u32,)*
        }

        impl $name {
            const PARTS: &[&str] = &[$(stringify!($part)),*];

            fn of([$($part),*]: [u32; Self::PARTS.len()]) -> Self {
                Self { $($part),* }
            }

            fn values(self) -> [u32; Self::PARTS.len()] {
                [$(self.$part),*]
            }
        }
    )*};
}

numbers! {
    /// The part of a product that a workgroup owns, the depth that it loads at a time, and the part that a thread owns.
    Tile { rows, cols, depth, thread_rows, thread_cols }
    Tall { tile_rows, tiles_per_workgroup, max_threads }
    Product { tiles_to_fill_device, max_depth_per_dispatch }
    MatrixUnits { log2_min_work, subgroups_down, subgroups_across }
    Elementwise {
        threads,
        /// An item is an entry or a vec4.
        items_per_thread,
    }
    Registers {
        max_order,
        /// This holds at the smallest orders.
        rows_per_thread,
    }
    Panel { threads, register_words, max_cols }
    Update { threads_along_lines, threads_across_lines, lines_per_thread }
    Slab {
        /// A matrix of at most so many columns is one slab.
        max_single_cols,
        cols,
        slabs_per_block,
    }
    Jump { max_order, states_per_block, states_per_workgroup }
    Teams {
        /// A matrix of a large batch has so many threads that each holds about this many words of it.
        words_per_thread,
        /// Of a workgroup that owns several matrices, and of one that owns one.
        batch_threads,
        max_threads,
        workgroups_to_fill_device,
    }
    Factor {
        /// A matrix of more words is factored in blocks.
        max_words,
        /// The order of a triangular block, the columns of a panel, and the order of a pair of blocks in Jacobi's method.
        triangle,
        panel,
        jacobi,
    }
    Resident {
        /// Of a workgroup that owns one member. With 0, every loop is replayed.
        max_threads,
        /// Of a workgroup that owns several.
        batch_threads,
        /// It owns so many that each thread has this many entries of the largest value.
        entries_per_thread,
        workgroups_to_fill_device,
    }
}

/// Declares each parameter with its presets for a GPU and for a software adapter, and its rule. In a rule, `$threads`
/// tells whether the adapter allows a workgroup of some size.
macro_rules! knobs {
    ($threads:ident; $($(#[$doc:meta])* $name:ident: $type:ident = $gpu:expr, $software:expr, |$value:ident| $valid:expr;)*) => {
        /// Every kernel parameter, with a value that suits the adapter.
        #[derive(Clone, Debug)]
        pub(crate) struct Knobs {
            $($(#[$doc])* pub $name: $type,)*
        }

        impl Knobs {
            pub fn preset(adapter: &Adapter) -> Self {
                Self { $($name: $type::of(if adapter.software { $software } else { $gpu }),)* }.narrowed(adapter)
            }

            pub fn with(&self, tuning: &Tuning, adapter: &Adapter) -> Result<Self> {
                let mut knobs = self.clone();
                let $threads = |count: u32| (1..=adapter.workgroup_threads).contains(&count);
                for (name, values) in tuning.iter() {
                    let is_small = values.iter().all(|&value| value < 1 << 16);
                    match name {
                        $(stringify!($name) => {
                            let given = values.try_into().ok().map($type::of).filter(|$value| is_small && $valid);
                            knobs.$name = given.ok_or_else(|| unsuited(name, $type::PARTS, values))?;
                        })*
                        _ => log::warn!("there is no tuning parameter {name:?}"),
                    }
                }
                Ok(knobs)
            }

            pub fn to_tuning(&self) -> Tuning {
                Tuning::default()$(.with(stringify!($name), &self.$name.values()))*
            }
        }
    };
}

knobs! { threads;
    /// Large products with one-word sums.
    tile_large: Tile = [128, 128, 8, 8, 8], [128, 128, 8, 8, 8], |tile| threads(tile.threads());
    /// Large products in f64.
    tile_f64: Tile = [128, 64, 8, 8, 8], [64, 64, 4, 8, 8], |tile| threads(tile.threads());
    /// The same with long sums.
    tile_f64_long: Tile = [128, 128, 8, 8, 8], [64, 64, 4, 8, 8], |tile| threads(tile.threads());
    /// Products with too few large tiles to fill the device, and residues with long sums.
    tile_medium: Tile = [64, 64, 16, 4, 4], [32, 32, 4, 4, 4], |tile| threads(tile.threads());
    /// Products with too few medium tiles.
    tile_small: Tile = [32, 32, 16, 4, 4], [32, 32, 4, 4, 4], |tile| threads(tile.threads());
    /// Products of at most `cols` columns, and long sums with as few rows; the tile narrows to them, in steps of 16.
    tile_tall: Tile = [128, 64, 8, 8, 4], [64, 64, 4, 8, 8], |tile| threads(tile.threads()) && tile.cols % 16 == 0;
    /// Long sums with at most `cols` columns, or as many rows; the tile narrows to them, in steps of 16.
    tile_thin: Tile = [128, 32, 32, 4, 4], [64, 32, 4, 4, 4], |tile| threads(tile.threads()) && tile.cols % 16 == 0;
    /// Aligned products of at most 64 columns and depths.
    tall: Tall = [64, 8, 256], [64, 4, 128], |tall| power_of_two(tall.tile_rows, 16, 256)
        && (1..=16).contains(&tall.tiles_per_workgroup) && threads(tall.max_threads) && tall.max_threads >= 64;
    /// All products.
    product: Product = [240, 16384], [4, 8192],
        |product| product.tiles_to_fill_device > 0 && (4..=16384).contains(&product.max_depth_per_dispatch);
    /// Products on the matrix units. Their work is counted in multiply-adds.
    units: MatrixUnits = [30, 2, 4], [26, 1, 1], |units| units.log2_min_work < 64
        && power_of_two(units.subgroups_down, 1, 4) && power_of_two(units.subgroups_across, 1, 4);
    /// Elementwise formulas.
    elementwise: Elementwise = [512, 1], [256, 1],
        |formula| threads(formula.threads) && (1..=8).contains(&formula.items_per_thread);
    /// Inverses in registers.
    registers: Registers = [128, 2], [32, 4],
        |registers| registers.max_order <= 128 && power_of_two(registers.rows_per_thread, 1, 4);
    /// The panels of an elimination.
    panel: Panel = [576, 40960, 32], [64, 8192, 16], |panel| threads(panel.threads) && panel.threads >= 32
        && panel.register_words <= panel.threads * 192 && power_of_two(panel.max_cols, 4, 32);
    /// The update that follows a panel.
    update: Update = [32, 8, 4], [8, 4, 8], |update| threads(update.threads_along_lines * update.threads_across_lines)
        && update.threads_along_lines <= 32 && power_of_two(update.lines_per_thread, 4, 16)
        && update.threads_across_lines * update.lines_per_thread <= 64;
    /// The slabs and blocks of an elimination.
    slab: Slab = [1536, 128, 8], [128, 128, 8],
        |slab| power_of_two(slab.cols, 4, 1024) && power_of_two(slab.slabs_per_block, 2, 64);
    /// Recurrences of small order.
    jump: Jump = [16, 1024, 8], [16, 1024, 64], |jump| jump.max_order <= 16
        && power_of_two(jump.states_per_block, 1, 4096) && (1..=256).contains(&jump.states_per_workgroup);
    /// The threads of a factorisation.
    teams: Teams = [48, 64, 256, 1024], [128, 16, 256, 4], |teams| teams.words_per_thread > 0 && threads(teams.max_threads)
        && power_of_two(teams.batch_threads, 4, 64) && power_of_two(teams.max_threads, 256, 1024);
    /// The blocks of a factorisation.
    factor: Factor = [16384, 64, 32, 32], [16384, 32, 16, 16], |factor| power_of_two(factor.triangle, 2, 64)
        && power_of_two(factor.panel, 1, 64) && power_of_two(factor.jacobi, 4, 32);
    /// Loops that run in one kernel.
    resident: Resident = [256, 256, 4, 512], [16, 16, 64, 4], |resident| (resident.max_threads == 0 || threads(resident.max_threads))
        && threads(resident.batch_threads) && resident.entries_per_thread > 0 && resident.workgroups_to_fill_device > 0;
}

impl Knobs {
    /// The presets within what the adapter allows, since some ask for more than WebGPU's default limits.
    fn narrowed(mut self, adapter: &Adapter) -> Self {
        self.elementwise.threads = self.elementwise.threads.min(adapter.workgroup_threads);
        self.resident.max_threads = self.resident.max_threads.min(adapter.workgroup_threads);
        self.panel.threads = self.panel.threads.min(adapter.workgroup_threads);
        self.panel.register_words = self.panel.register_words.min(128 * self.panel.threads);
        // FXC takes many seconds over larger inverses in registers, and about two over blocked elimination.
        if adapter.fxc {
            self.registers.max_order = self.registers.max_order.min(32);
        }
        self
    }
}

impl Tile {
    pub fn transposed(self) -> Self {
        Self { rows: self.cols, cols: self.rows, thread_rows: self.thread_cols, thread_cols: self.thread_rows, ..self }
    }

    /// The threads of its workgroup, or 0 if it is no valid tile.
    pub fn threads(&self) -> u32 {
        let side = |whole: u32, part: u32| power_of_two(part, 4, 16) && whole.is_multiple_of(part) && whole <= 256;
        let is_valid =
            side(self.rows, self.thread_rows) && side(self.cols, self.thread_cols) && power_of_two(self.depth, 2, 32);
        if is_valid { self.rows / self.thread_rows * (self.cols / self.thread_cols) } else { 0 }
    }
}

fn power_of_two(value: u32, least: u32, most: u32) -> bool {
    value.is_power_of_two() && (least..=most).contains(&value)
}

fn unsuited(name: &str, parts: &[&str], values: &[u32]) -> Error {
    Error::Unsupported(format!("{name} ({}) cannot be {values:?} on this adapter", parts.join(", ")))
}
