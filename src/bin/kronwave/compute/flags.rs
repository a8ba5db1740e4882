//! The options that every computing command takes, and the syntax of their values.

use std::ops::Range;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use kronwave::{BinaryField, DType, Integer};

use crate::global::count;

#[derive(Debug, Args)]
#[command(next_help_heading = "Result")]
pub struct Flags {
    /// Write a .npy, .csv, .tsv, .txt, .mtx or .pbm file, or a .png heat map [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Write .npy to standard output, for a pipe
    #[arg(long, conflicts_with = "output")]
    pub npy: bool,
    /// The float type; c64 and c128 are complex [default: single precision if every input is an .npy file in that or
    /// less, else double; complex for complex inputs]
    #[arg(long, value_name = "TYPE")]
    pub dtype: Option<Dtype>,
    /// Compute exactly, in the integers mod M, from 2 to "2**64"; M may be written "2**31-2**27+1" or 0x78000001. Mod
    /// "2**8" is not the field GF(2**8): that is --field
    #[arg(long = "mod", value_name = "M", value_parser = modulus, conflicts_with = "dtype", allow_negative_numbers = true)]
    modulus: Option<DType>,
    /// Compute in the field GF(2**K), for K up to 16, as in --field "2**8". The bits of an entry are its coefficients
    #[arg(long, value_name = "2**K", value_parser = count::<u64>, conflicts_with_all = ["dtype", "modulus"])]
    field: Option<u64>,
    /// The field's irreducible polynomial, such as AES's 0x11b [default: Conway's, which for "2**8" is 0x11d]
    #[arg(long, value_name = "P", value_parser = count::<u64>, requires = "field")]
    poly: Option<u64>,
    /// Check the result on the host by another method, and print its error or residual
    #[arg(long)]
    pub verify: bool,
    /// Write a result that would be refused, with NaN for the members that have none; --stats lists them all
    #[arg(long)]
    pub force: bool,
    /// End standard error with a line of JSON: submissions, dispatches and times
    #[arg(long)]
    pub stats: bool,
}

impl Flags {
    /// The residues or the field, if either was asked for.
    pub fn exact_ring(&self) -> kronwave::Result<Option<DType>> {
        let field =
            |order| self.poly.map_or_else(|| BinaryField::new(order), |poly| BinaryField::with_polynomial(order, poly));
        Ok(self.field.map(field).transpose()?.map(DType::Field).or(self.modulus))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Dtype {
    F32,
    F64,
    C64,
    C128,
}

impl From<Dtype> for DType {
    fn from(flag: Dtype) -> Self {
        match flag {
            Dtype::F32 => Self::F32,
            Dtype::F64 => Self::F64,
            Dtype::C64 => Self::C64,
            Dtype::C128 => Self::C128,
        }
    }
}

/// A formula's `NAME=FILE`.
#[derive(Clone, Debug)]
pub struct Named {
    pub name: String,
    pub path: PathBuf,
}

pub fn named(text: &str) -> Result<Named, &'static str> {
    match text.split_once('=') {
        Some((name, path)) if !name.is_empty() && !path.is_empty() => {
            Ok(Named { name: name.into(), path: path.into() })
        }
        _ => Err("write an input as a=a.csv, and put the formula in quotes"),
    }
}

pub fn rows(text: &str) -> Result<Range<usize>, String> {
    let ends = text.split_once("..").filter(|(from, to)| !from.is_empty() && !to.is_empty());
    let (from, to) = ends.ok_or("write both ends, as in 0..100")?;
    let rows = count(from)?..count(to)?;
    if rows.start <= rows.end { Ok(rows) } else { Err("FROM must not be after TO".into()) }
}

fn modulus(text: &str) -> Result<DType, &'static str> {
    let modulus = text.parse::<Integer>().ok().and_then(|modulus| modulus.to_string().parse().ok());
    let ring = modulus.and_then(|modulus| DType::modular(modulus).ok());
    ring.ok_or(r#"a modulus is an integer from 2 to "2**64", such as 251, "2**61-1", "15*2**27+1" or 0x78000001"#)
}
