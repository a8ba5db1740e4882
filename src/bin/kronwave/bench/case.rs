//! The names of benchmark cases: a workload, its sizes, and suffixes.

use std::str::FromStr;

use super::workload::Workload;

/// The cases that run when none is named.
pub const STANDARD: [&str; 27] = [
    "kron-sum",
    "kron-sum-fast",
    "kron-sum-f64",
    "kron-sum-mod-251",
    "kron-sum-mod-32bit",
    "iterate",
    "iterate-mod",
    "matmul-tall",
    "matvec",
    "matmul-4096",
    "matmul-4096-fast",
    "inverse-88",
    "inverse-1000",
    "inverse-1000-f64",
    "inverse-1000-mod",
    "inverse-4096",
    "inverse-batch-7",
    "inverse-batch-32",
    "inverse-batch-88",
    "recip-add",
    "recip-add-host",
    "lyapunov-1000-f64",
    "kalman-500",
    "kalman-10000",
    "kalman-100000",
    "sinkhorn-100",
    "sinkhorn-1000",
];

/// The grammar, for the help.
pub const NAMES: &str = "\
A case is a workload, with sizes or without:
  kron-sum[-ORDER[xTERMS]]       the Kronecker sum; 128, with as many terms as the order
  iterate[-STEPS[xORDER]]        a key stream; 1000000 steps of order 7
  matmul-ROWS[xCOLS[xDEPTH]]     a product; square by default
  matmul-tall[-BATCH]            200 matrices of 4096x48 by one of 48x48
  matvec[-BATCH]                 2000 matrices of 4096x48 by one vector
  inverse-ORDER                  an inverse
  inverse-batch-ORDER[xCOUNT]    many inverses; about 6e7 entries in all
  recip-add[-ORDER]              1/A + 1/B; 6400
  lyapunov-ORDER                 X = A X A' + Q, with A 0.9 times an orthogonal matrix
  kalman-FILTERS[xSTEPS]         a script: Kalman filters of 10 states and 3 observations; 200 steps
  sinkhorn-ORDER                 a script: 500 rounds of Sinkhorn's iteration, each with a test
and then any of these:
  -f64                           in f64, not f32
  -mod, -mod-M, -mod-32bit       mod 65521, mod M, mod 4294967291
  -fast                          as with --fast
  -host                          each run goes from host arrays to a host array";

/// The ring of a case.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Numbers {
    F32,
    F64,
    Mod(u64),
}

#[derive(Clone, Debug)]
pub struct Case {
    pub name: String,
    pub workload: Workload,
    pub numbers: Numbers,
    /// Whether f32 products may use the matrix units.
    pub fast: bool,
    /// Whether each timed run includes the transfers.
    pub through_host: bool,
}

impl FromStr for Case {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let (mut numbers, mut fast, mut through_host) = (None, false, false);
        let mut words: Vec<&str> = name.split('-').collect();
        loop {
            let (ring, length) = match words[..] {
                [.., "mod", "32bit"] => (Some(Numbers::Mod(4_294_967_291)), 2),
                [.., "mod", modulus] if size(modulus).is_some() => (modulus.parse().ok().map(Numbers::Mod), 2),
                [.., "mod"] => (Some(Numbers::Mod(65521)), 1),
                [.., "f64"] => (Some(Numbers::F64), 1),
                [.., word @ ("fast" | "host")] => {
                    (fast, through_host) = (fast || word == "fast", through_host || word == "host");
                    (None, 1)
                }
                _ => break,
            };
            if numbers.is_some() && ring.is_some() {
                return Err("a case has one ring".into());
            }
            numbers = numbers.or(ring);
            words.truncate(words.len() - length);
        }
        let sizes: Option<Vec<usize>> = words.last().and_then(|word| word.split('x').map(size).collect());
        words.truncate(words.len() - usize::from(sizes.is_some()));
        let workload = workload(&words.join("-"), &sizes.unwrap_or_default())
            .ok_or("there is no such case; 'kronwave bench --help' lists them")?;
        Ok(Self { name: name.into(), workload, numbers: numbers.unwrap_or(Numbers::F32), fast, through_host })
    }
}

fn size(text: &str) -> Option<usize> {
    text.parse().ok().filter(|&size| size > 0)
}

fn workload(stem: &str, sizes: &[usize]) -> Option<Workload> {
    let or = |index: usize, default: usize| sizes.get(index).copied().unwrap_or(default);
    Some(match (stem, sizes) {
        ("kron-sum", [] | [_] | [_, _]) => Workload::KronSum { order: or(0, 128), terms: or(1, or(0, 128)) },
        ("iterate", [] | [_] | [_, _]) => Workload::Iterate { steps: or(0, 1_000_000), order: or(1, 7) },
        ("matmul", &[rows] | &[rows, _] | &[rows, _, _]) => {
            Workload::Matmul { batch: 1, rows, cols: or(1, rows), depth: or(2, rows) }
        }
        ("matmul-tall", [] | [_]) => Workload::Matmul { batch: or(0, 200), rows: 4096, cols: 48, depth: 48 },
        ("matvec", [] | [_]) => Workload::Matmul { batch: or(0, 2000), rows: 4096, cols: 1, depth: 48 },
        ("inverse", &[order]) => Workload::Inverse { batch: 1, order },
        ("inverse-batch", &[order] | &[order, _]) => Workload::Inverse { batch: or(1, batch_of(order)), order },
        ("recip-add", [] | [_]) => Workload::RecipAdd { order: or(0, 6400) },
        ("lyapunov", &[order]) => Workload::Lyapunov { order },
        ("kalman", &[filters] | &[filters, _]) => Workload::Kalman { filters, steps: or(1, 200) },
        ("sinkhorn", &[order]) => Workload::Sinkhorn { order },
        _ => return None,
    })
}

/// The matrices that make about 6·10⁷ entries, to one significant digit.
fn batch_of(order: usize) -> usize {
    match order {
        88 => 10_000,
        _ => {
            let count = (60_000_000 / order / order).max(1);
            let unit = 10usize.pow(count.ilog10());
            (count + unit / 2) / unit * unit
        }
    }
}
