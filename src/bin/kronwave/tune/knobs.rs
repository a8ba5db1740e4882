//! What `tune` sweeps. `docs/tuning.md` says what the numbers of each parameter mean.

/// A kernel parameter of the library, and how to try it.
#[derive(Debug)]
pub struct Knob {
    pub name: &'static str,
    /// A benchmark case whose time depends on it: for a GPU, and for a software adapter.
    pub cases: [&'static str; 2],
    /// A quick sweep takes the first two.
    candidates: &'static [&'static [u32]],
}

/// In a candidate: the number in force. It stands for a threshold, which one case cannot judge.
const SAME: u32 = u32::MAX;

impl Knob {
    /// The values to try besides those in force.
    pub fn variants<'a>(&self, in_force: &'a [u32]) -> impl Iterator<Item = Vec<u32>> + use<'a> {
        let filled = move |candidate: &&[u32]| -> Vec<u32> {
            candidate.iter().zip(in_force).map(|(&value, &old)| if value == SAME { old } else { value }).collect()
        };
        self.candidates.iter().map(filled).filter(move |values| values != in_force)
    }
}

/// In the order of the sweep: products first, as elimination and recurrences are built on them.
#[rustfmt::skip]
pub const KNOBS: &[Knob] = &[
    Knob { name: "elementwise", cases: ["recip-add", "recip-add-2000"], candidates: &[
        &[128, 4], &[256, 1], &[32, 1], &[32, 4], &[64, 1], &[64, 2], &[64, 4], &[64, 8], &[128, 1], &[128, 2],
        &[128, 8], &[256, 2], &[256, 4], &[256, 8], &[512, 1], &[512, 2], &[512, 4], &[1024, 1], &[1024, 2],
    ] },
    Knob { name: "tile_large", cases: ["matmul-4096", "matmul-512"], candidates: &[
        &[128, 128, 8, 8, 8], &[64, 64, 8, 8, 8], &[128, 128, 16, 8, 8], &[128, 64, 16, 8, 8], &[128, 64, 8, 8, 4],
        &[256, 128, 8, 16, 8], &[64, 64, 16, 4, 4], &[64, 64, 4, 8, 8],
    ] },
    Knob { name: "tile_f64", cases: ["matmul-4096x4096x128-f64", "matmul-512x512x128-f64"], candidates: &[
        &[64, 64, 8, 4, 4], &[64, 64, 8, 8, 8], &[128, 64, 8, 8, 8], &[128, 64, 8, 8, 4], &[128, 128, 8, 8, 8],
        &[64, 64, 4, 8, 8],
    ] },
    Knob { name: "tile_f64_long", cases: ["matmul-2048-f64", "matmul-512-f64"], candidates: &[
        &[128, 64, 8, 8, 8], &[64, 64, 8, 8, 8], &[128, 128, 8, 8, 8], &[256, 64, 8, 8, 8], &[64, 64, 4, 8, 8],
    ] },
    Knob { name: "tile_thin", cases: ["matmul-8192x32x8192", "matmul-512x32x512"], candidates: &[
        &[64, 32, 32, 4, 4], &[128, 32, 16, 8, 4], &[128, 32, 32, 4, 4], &[128, 32, 8, 8, 8], &[64, 32, 4, 4, 4],
    ] },
    Knob { name: "tile_medium", cases: ["matmul-1024", "matmul-64x64x4000"], candidates: &[
        &[64, 64, 8, 4, 4], &[64, 64, 16, 8, 4], &[64, 64, 16, 4, 4], &[64, 64, 16, 8, 8], &[64, 32, 16, 4, 4],
        &[32, 32, 4, 4, 4],
    ] },
    Knob { name: "tile_small", cases: ["matmul-256", "matmul-32x32x4000"], candidates: &[
        &[32, 32, 16, 4, 4], &[16, 16, 16, 4, 4], &[32, 32, 32, 4, 4], &[32, 16, 32, 4, 4], &[32, 32, 4, 4, 4],
    ] },
    Knob { name: "tall", cases: ["matmul-tall", "matmul-tall-10"], candidates: &[
        &[64, 4, 256], &[128, 8, 256], &[64, 8, 256], &[128, 2, 256], &[64, 4, 128], &[128, 4, 512], &[32, 8, 64],
    ] },
    Knob { name: "tile_tall", cases: ["matmul-800000x47x47", "matmul-40000x47x47"], candidates: &[
        &[128, 64, 8, 8, 8], &[64, 64, 16, 4, 4], &[128, 64, 16, 8, 4], &[128, 64, 16, 8, 8], &[256, 64, 8, 8, 8],
        &[256, 64, 16, 16, 4], &[64, 64, 4, 8, 8],
    ] },
    Knob { name: "units", cases: ["matmul-4096-fast", "matmul-512-fast"], candidates: &[
        &[SAME, 2, 2], &[SAME, 1, 2], &[SAME, 1, 1], &[SAME, 1, 4], &[SAME, 2, 4], &[SAME, 4, 2],
    ] },
    Knob { name: "registers", cases: ["inverse-batch-7", "inverse-batch-7x5000"], candidates: &[
        &[SAME, 2], &[SAME, 4], &[SAME, 1],
    ] },
    Knob { name: "panel", cases: ["inverse-1000", "inverse-300"], candidates: &[
        &[256, 32768, 16], &[128, 16384, 16], &[320, 40960, 32], &[256, 32768, 8], &[576, 40960, 16],
        &[576, 40960, 32], &[1024, 32768, 16], &[64, 8192, 16], &[64, 8192, 8],
    ] },
    Knob { name: "update", cases: ["inverse-1000", "inverse-300"], candidates: &[
        &[32, 4, 8], &[16, 8, 4], &[32, 8, 4], &[32, 8, 8], &[32, 4, 4], &[16, 16, 4], &[8, 4, 8],
    ] },
    Knob { name: "slab", cases: ["inverse-4096", "inverse-600"], candidates: &[
        &[SAME, 128, 4], &[SAME, 256, 4], &[SAME, 128, 8], &[SAME, 256, 8], &[SAME, 64, 8],
    ] },
    Knob { name: "jump", cases: ["iterate", "iterate"], candidates: &[
        &[SAME, 1024, 4], &[SAME, 512, 16], &[SAME, 1024, 2], &[SAME, 1024, 8], &[SAME, 1024, 16],
        &[SAME, 1024, 64], &[SAME, 256, 8],
    ] },
    Knob { name: "resident", cases: ["kalman-10000", "kalman-100x20"], candidates: &[
        &[SAME, 128, 4, SAME], &[SAME, 32, 16, SAME], &[SAME, 256, 2, SAME], &[SAME, 256, 8, SAME],
        &[SAME, 128, 8, SAME], &[SAME, 64, 8, SAME], &[SAME, 512, 4, SAME],
    ] },
];

#[cfg(test)]
mod tests {
    use super::KNOBS;

    #[test]
    fn the_table_is_in_step_with_the_library() {
        let tuning = crate::bench::shared_gpu().tuning();
        for knob in KNOBS {
            let count = tuning.get(knob.name).map(<[u32]>::len);
            assert!(knob.candidates.iter().all(|values| Some(values.len()) == count), "{}", knob.name);
            crate::bench::named(&knob.cases).unwrap();
        }
    }
}
