//! A plan's operations as plain data.

use std::collections::HashMap;
use std::ops::Range;

use num_bigint::BigUint;

use super::Value;
use crate::ops::{Recurrence, Reduction};
use crate::ring::Arith;
use crate::{Error, Result};

const MAX_RANK: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Op {
    Input(usize),
    /// The bits of an element.
    Constant(u64),
    /// An elementwise function, by its name in the shaders.
    Call(&'static str),
    Transpose,
    Reshape,
    Identity,
    Matmul,
    Kron,
    KronSum(BigUint, Range<u64>),
    KronApply(BigUint),
    Power(BigUint),
    Iterate(Recurrence),
    Inverse,
    Solve,
    Determinant {
        logarithm: bool,
    },
    ReduceRows(Reduction),
    Sum,
    Trace,
    Norm,
    Stein,
    Lyapunov,
}

impl Op {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Input(_) => "input",
            Self::Constant(_) | Self::Call(_) => "formula",
            Self::Transpose => "transpose",
            Self::Reshape => "reshape",
            Self::Identity => "identity",
            Self::Matmul => "matrix product",
            Self::Kron => "Kronecker product",
            Self::KronSum(..) | Self::KronApply(_) => "Kronecker sum",
            Self::Power(_) => "matrix power",
            Self::Iterate(_) => "recurrence",
            Self::Inverse => "inverse",
            Self::Solve => "solution",
            Self::Determinant { .. } => "determinant",
            Self::ReduceRows(_) => "row reduction",
            Self::Sum => "sum",
            Self::Trace => "trace",
            Self::Norm => "norm",
            Self::Stein => "Stein solution",
            Self::Lyapunov => "Lyapunov solution",
        }
    }

    pub fn is_elementwise(&self) -> bool {
        matches!(self, Self::Constant(_) | Self::Call(_))
    }

    /// Whether it only shows its operand another way.
    pub fn is_view(&self) -> bool {
        matches!(self, Self::Transpose | Self::Reshape)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub op: Op,
    /// Earlier nodes.
    pub operands: Vec<usize>,
    pub shape: Vec<u64>,
}

pub(super) struct Graph {
    id: u64,
    pub arith: Arith,
    pub nodes: Vec<Node>,
    pub labels: HashMap<usize, String>,
    known: HashMap<Node, usize>,
}

impl Graph {
    pub fn new(id: u64, arith: Arith) -> Self {
        Self { id, arith, nodes: Vec::new(), labels: HashMap::new(), known: HashMap::new() }
    }

    pub fn index(&self, value: Value) -> Result<usize> {
        if value.plan == self.id {
            Ok(value.node)
        } else {
            Err(Error::Input("this value belongs to another plan".into()))
        }
    }

    pub fn results(&self, values: &[Value]) -> Result<Vec<usize>> {
        values.iter().map(|&value| self.index(value)).collect()
    }

    pub fn shape(&self, value: Value) -> Result<Vec<u64>> {
        Ok(self.nodes[self.index(value)?].shape.clone())
    }

    pub fn label(&mut self, value: Value, name: &str) -> Result<()> {
        self.labels.insert(self.index(value)?, name.to_owned());
        Ok(())
    }

    /// A value for a message: its shape, after its label if it has one.
    pub fn describe(&self, value: Value) -> String {
        let Some(node) = self.nodes.get(value.node) else { return String::new() };
        let label = self.labels.get(&value.node);
        label.map_or_else(|| shape_text(&node.shape), |label| format!("{label} ({})", shape_text(&node.shape)))
    }

    /// Adds a node, or finds the equal one.
    pub fn add(&mut self, op: Op, operands: &[Value], shape: Vec<u64>) -> Result<Value> {
        let operands = self.results(operands)?;
        if operands.iter().any(|&operand| self.nodes[operand].op == Op::ReduceRows(Reduction::Rank)) {
            return Err(Error::Unsupported("a rank is a count, not a residue, so it can only be a result".into()));
        }
        within_limits(&shape)?;
        let node = Node { op, operands, shape };
        let index = *self.known.entry(node.clone()).or_insert(self.nodes.len());
        if index == self.nodes.len() {
            self.nodes.push(node);
        }
        Ok(Value { plan: self.id, node: index })
    }
}

pub(super) fn within_limits(shape: &[u64]) -> Result<()> {
    if shape.len() > MAX_RANK {
        Err(Error::Limit(format!("an array has at most {MAX_RANK} axes, and this one has {}", shape.len())))
    } else if shape.iter().fold(1u64, |size, &extent| size.saturating_mul(extent.max(1))) > 1 << 56 {
        Err(Error::Limit(format!("an array has at most 2^56 entries, and this one would be {}", shape_text(shape))))
    } else {
        Ok(())
    }
}

pub(super) fn shape_text(shape: &[u64]) -> String {
    match shape {
        [] => "a scalar".into(),
        [length] => format!("a vector of {length}"),
        _ => shape.iter().map(u64::to_string).collect::<Vec<_>>().join("×"),
    }
}
