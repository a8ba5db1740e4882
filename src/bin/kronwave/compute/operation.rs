//! The commands that compute an array, with their arguments and help.

use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::Subcommand;
use kronwave::Integer;
use kronwave::untyped::Function;

use super::flags::{Flags, rows};
use super::script::ScriptArgs;
use crate::global::count;
use crate::shards::Shard;

const EVAL_EXAMPLES: &str = "Examples:
  kronwave eval '1/a + 1/b' a=a.npy b=b.npy -o c.npy
  kronwave eval 'solve(kron_sum(A, B, 9), v)' A=a.csv B=b.csv v=v.csv --mod 251
  kronwave eval --file filter.py A=a.npy Y=y.csv noise=0.1 --save x=x.npy --save P=p.npy";

fn function_list() -> String {
    let lines = Function::all().iter().map(|function| format!("  {function}\n      {}\n", function.help()));
    format!("Functions:\n{}", lines.collect::<String>())
}

#[derive(Debug, Subcommand)]
pub enum Operation {
    /// The sum of A^k ⊗ B^k over k < K
    ///
    /// This is not the A ⊕ B that is also called a Kronecker sum. A result larger than the memory budget is made
    /// in bands and streamed to the file.
    #[command(after_help = "Examples:
  kronwave kron-sum a.npy b.npy --terms 128 -o gamma.npy
  kronwave kron-sum a.csv b.csv --terms \"2**60\" --apply x.csv --mod 65521
  kronwave kron-sum a.npy b.npy --shard 3/64 -o shard-3.npy")]
    KronSum {
        /// A square matrix
        a: PathBuf,
        /// A square matrix, of any order
        b: PathBuf,
        /// The number of terms, such as 128, 1e6 or "2**127" [default: A's order]
        #[arg(long, value_name = "K", allow_negative_numbers = true)]
        terms: Option<Integer>,
        /// Give the sum of A^k X (B^k)^T instead: the sum times X flattened by rows, without forming it
        #[arg(long, value_name = "X", group = "part")]
        apply: Option<PathBuf>,
        /// Give only these rows, counted from 0; TO is excluded
        #[arg(long, value_name = "FROM..TO", value_parser = rows, group = "part")]
        rows: Option<Range<usize>>,
        /// Give only band I of N, counted from 0, for 'kronwave merge'
        #[arg(long, value_name = "I/N", group = "part")]
        shard: Option<Shard>,
        #[command(flatten)]
        flags: Flags,
    },
    /// The Kronecker product A ⊗ B, as NumPy's kron
    #[command(after_help = "Example:\n  kronwave kron a.csv b.csv -o product.png")]
    Kron {
        /// An array
        a: PathBuf,
        /// An array
        b: PathBuf,
        #[command(flatten)]
        flags: Flags,
    },
    /// The product A B, as NumPy's matmul
    #[command(after_help = "Example:\n  kronwave matmul batch.npy weights.npy -o product.npy")]
    Matmul {
        /// A matrix, a batch of them, or a vector
        a: PathBuf,
        /// A matrix, a batch of them, or a vector
        b: PathBuf,
        #[command(flatten)]
        flags: Flags,
    },
    /// A to the power E, as NumPy's matrix_power
    #[command(after_help = "Example:\n  kronwave power a.csv \"2**127\" --mod 4294967087")]
    Power {
        /// A square matrix, or a batch of them
        a: PathBuf,
        /// An integer, such as 12, -1, 1e6 or "2**127"
        #[arg(allow_hyphen_values = true)]
        e: Integer,
        #[command(flatten)]
        flags: Flags,
    },
    /// Every state of v ← M v
    ///
    /// Row i, counted from 0, is M^(S+i+1) v. A vector of d gives N×d, and d×s starts give N×d×s.
    #[command(after_help = "Example:\n  kronwave iterate m.csv seed.csv --steps 1e6 --mod \"2**31-1\" -o keys.csv")]
    Iterate {
        /// A square matrix
        m: PathBuf,
        /// The start: a vector, which in text is one row or one column, or several as a matrix's columns
        v: PathBuf,
        /// The number of states
        #[arg(long, value_name = "N", value_parser = count::<usize>, allow_negative_numbers = true)]
        steps: usize,
        /// The number of states to pass over first, such as 1e6 or "2**127"
        #[arg(long, value_name = "S", default_value = "0", allow_negative_numbers = true)]
        skip: Integer,
        #[command(flatten)]
        flags: Flags,
    },
    /// The inverse of A
    #[command(after_help = "Example:\n  kronwave inverse a.csv --verify -o inverse.csv")]
    Inverse {
        /// A square matrix, or a batch of them
        a: PathBuf,
        /// Compute in integers and fractions of any size, which print like -3/7
        #[arg(long, conflicts_with_all = ["dtype", "modulus", "field"])]
        exact: bool,
        #[command(flatten)]
        flags: Flags,
    },
    /// X with A X = B
    #[command(
        after_help = "Examples:\n  kronwave solve a.mtx b.csv\n  kronwave solve a.mtx b.csv --mod 2 --any\n  kronwave solve a.csv b.csv --exact"
    )]
    Solve {
        /// A square matrix, or a batch of them
        a: PathBuf,
        /// A vector, or right-hand sides as a matrix's columns
        b: PathBuf,
        /// Mod a prime or in a field, take A of any shape and rank, and give the solution whose free unknowns are 0
        #[arg(long)]
        any: bool,
        /// Compute in integers and fractions of any size, which print like -3/7
        #[arg(long, conflicts_with_all = ["dtype", "modulus", "field", "any"])]
        exact: bool,
        #[command(flatten)]
        flags: Flags,
    },
    /// The determinant of A
    #[command(after_help = "Example:\n  kronwave det a.npy --log")]
    Det {
        /// A square matrix, or a batch of them
        a: PathBuf,
        /// Give the sign, which for complex A has magnitude 1, and then the natural logarithm of the absolute value
        #[arg(long, conflicts_with_all = ["modulus", "field"])]
        log: bool,
        /// Compute in integers and fractions of any size, which print like -3/7
        #[arg(long, conflicts_with_all = ["dtype", "modulus", "field", "log"])]
        exact: bool,
        #[command(flatten)]
        flags: Flags,
    },
    /// The rank of A, mod a prime or in a field
    #[command(after_help = "Example:\n  kronwave rank a.mtx --mod 2")]
    Rank {
        /// A matrix, or a batch of them
        a: PathBuf,
        #[command(flatten)]
        flags: Flags,
    },
    /// The reduced row echelon form of A, mod a prime or in a field
    #[command(after_help = "Example:\n  kronwave rref a.csv --mod 7")]
    Rref {
        /// A matrix, or a batch of them
        a: PathBuf,
        #[command(flatten)]
        flags: Flags,
    },
    /// A basis of A's null space, in columns, mod a prime or in a field
    #[command(after_help = "Example:\n  kronwave nullspace checks.mtx --mod 2 -o code.npy")]
    Nullspace {
        /// A matrix, or a batch of them
        a: PathBuf,
        #[command(flatten)]
        flags: Flags,
    },
    /// The pivot columns of A, counted from 0 and padded with -1, mod a prime or in a field
    #[command(after_help = "Example:\n  kronwave pivots a.csv --mod 7")]
    Pivots {
        /// A matrix, or a batch of them
        a: PathBuf,
        #[command(flatten)]
        flags: Flags,
    },
    /// X with X = A X B + C
    ///
    /// Neither A nor B is transposed. In floats, the relative residual goes to standard error.
    #[command(after_help = "Example:\n  kronwave stein a.csv b.csv c.csv")]
    Stein {
        /// An n×n matrix, or a batch of them
        a: PathBuf,
        /// An m×m matrix, or a batch of them
        b: PathBuf,
        /// An n×m matrix, or a batch of them
        c: PathBuf,
        #[command(flatten)]
        flags: Flags,
    },
    /// X with X = A X A^T + Q
    ///
    /// The transpose is on the right, as in SciPy's solve_discrete_lyapunov; for X = A^T X A + Q, pass A^T. For
    /// complex A it is the conjugate transpose. In floats, the relative residual goes to standard error.
    #[command(after_help = "Example:\n  kronwave lyapunov a.csv q.csv -o gramian.csv")]
    Lyapunov {
        /// A square matrix, or a batch of them
        a: PathBuf,
        /// A matrix of A's order, or a batch of them
        q: PathBuf,
        #[command(flatten)]
        flags: Flags,
    },
    /// A formula, or a script with your own loops, as one pipeline
    ///
    /// The language is a subset of Python with NumPy's meaning. + - * / ** and comparisons work on each entry and broadcast, @
    /// is the matrix product, and .T transposes. A script has assignments, indexing, 'for t in range(N):' and
    /// 'if CONDITION: break', and its last expression is the result.
    #[command(after_help = EVAL_EXAMPLES, after_long_help = format!("{}\n{EVAL_EXAMPLES}", function_list()))]
    Eval {
        #[command(flatten)]
        script: ScriptArgs,
        #[command(flatten)]
        flags: Flags,
    },
}

impl Operation {
    /// Whether it has `--exact`.
    pub fn is_exact(&self) -> bool {
        matches!(
            self,
            Self::Det { exact: true, .. } | Self::Solve { exact: true, .. } | Self::Inverse { exact: true, .. }
        )
    }

    pub fn runs_in_bands(&self) -> bool {
        matches!(self, Self::KronSum { apply: None, .. } | Self::Iterate { .. })
    }

    /// The input files, in the order of the operands, and the options that every operation has.
    pub fn parts(&self) -> (Vec<&Path>, &Flags) {
        match self {
            Self::Power { a, flags, .. }
            | Self::Inverse { a, flags, .. }
            | Self::Det { a, flags, .. }
            | Self::Rank { a, flags }
            | Self::Rref { a, flags }
            | Self::Pivots { a, flags }
            | Self::Nullspace { a, flags } => (vec![a], flags),
            Self::KronSum { a, b, apply: None, flags, .. }
            | Self::Kron { a, b, flags }
            | Self::Matmul { a, b, flags }
            | Self::Iterate { m: a, v: b, flags, .. }
            | Self::Solve { a, b, flags, .. }
            | Self::Lyapunov { a, q: b, flags } => (vec![a, b], flags),
            Self::KronSum { a, b, apply: Some(c), flags, .. } | Self::Stein { a, b, c, flags } => {
                (vec![a, b, c], flags)
            }
            Self::Eval { script, flags } => (script.inputs.iter().map(|input| input.path.as_path()).collect(), flags),
        }
    }
}
