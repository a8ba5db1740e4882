//! Some entries of an array, or its axes in another order, with nothing copied.

use crate::algorithms::forced::Role;
use crate::graph::{
    Arguments, Domain, Function, Graph, Growth, Lowering, NonFinite, OnComplex, Operation, Parameter, Value,
    axis_within, shape_text,
};
use crate::record::{Recorder, Tensor, broadcast};
use crate::resident::{Fit, Team};
use crate::{Error, Result};

pub(crate) const PERMUTE_DIMS: Function = Function {
    name: "permute_dims",
    parameters: &[Parameter::Array("x"), Parameter::Other("axes")],
    help: "the same entries, with axis i taken from axis axes[i]",
    domain: Domain::Any,
    growth: Growth::MOVES,
    complex: OnComplex::Linear,
    results: &[],
    body: add_permuted,
};

pub(crate) const BROADCAST_TO: Function = Function {
    name: "broadcast_to",
    parameters: &[Parameter::Array("x"), Parameter::Other("shape")],
    help: "x repeated to fill a shape",
    domain: Domain::Any,
    growth: Growth::MOVES,
    complex: OnComplex::Linear,
    results: &[],
    body: |graph, arguments| broadcast_to(graph, arguments.arrays[0], arguments.shape(1)?),
};

pub(crate) const DIAGONAL: Function = Function {
    name: "diagonal",
    parameters: &[
        Parameter::Array("x"),
        Parameter::Setting("offset", "0"),
        Parameter::Setting("axis1", "0"),
        Parameter::Setting("axis2", "1"),
    ],
    help: "the diagonal across two axes, as a new last axis",
    domain: Domain::Any,
    growth: Growth::MOVES,
    complex: OnComplex::Linear,
    results: &[],
    body: add_diagonal,
};

/// One axis of a view: its extent, and how far one step along it moves along each axis of the operand.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct ViewAxis {
    pub extent: u64,
    pub steps: Vec<(usize, u64)>,
}

impl ViewAxis {
    /// All of one axis of an operand of this shape.
    pub fn whole(shape: &[u64], axis: usize) -> Self {
        Self { extent: shape[axis], steps: vec![(axis, 1)] }
    }

    /// An axis along which nothing changes.
    pub fn repeated(extent: u64) -> Self {
        Self { extent, steps: Vec::new() }
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct View {
    /// The index in the operand of the view's first entry.
    pub first: Vec<u64>,
    pub axes: Vec<ViewAxis>,
    /// Whether every entry of the operand is in it.
    pub shows_all: bool,
}

impl Operation for View {
    fn name(&self) -> &'static str {
        "view"
    }

    fn roles(&self) -> &'static [Role] {
        &[]
    }

    fn non_finite(&self) -> NonFinite {
        if self.shows_all { NonFinite::Shown } else { NonFinite::Moved }
    }

    fn independent_axes(&self, operands: &[&[u64]], _: usize) -> usize {
        self.whole_axes(operands[0])
    }

    fn resident(&self, _: &mut Team, node: &Lowering) -> Fit<Tensor> {
        Ok(self.of(&node.operands[0]))
    }

    fn record(&self, _: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        Ok(vec![self.of(&node.operands[0])])
    }
}

impl View {
    /// A view of a whole operand of this rank.
    fn of_all(rank: usize, axes: Vec<ViewAxis>) -> Self {
        Self { first: vec![0; rank], shows_all: axes.iter().all(|axis| axis.extent > 0), axes }
    }

    /// How many of its leading axes are those of an operand of this shape.
    pub fn whole_axes(&self, shape: &[u64]) -> usize {
        self.axes
            .iter()
            .zip(0..shape.len())
            .take_while(|&(axis, position)| *axis == ViewAxis::whole(shape, position))
            .count()
    }

    pub fn shape(&self) -> Vec<u64> {
        self.axes.iter().map(|axis| axis.extent).collect()
    }

    pub fn of(&self, tensor: &Tensor) -> Tensor {
        let stride = |axis: &ViewAxis| axis.steps.iter().map(|&(along, step)| step * tensor.strides[along]).sum();
        let mut view = tensor.view(&self.shape(), &self.axes.iter().map(stride).collect::<Vec<_>>());
        view.offset += self.first.iter().zip(&tensor.strides).map(|(index, stride)| index * stride).sum::<u64>();
        view
    }

    /// Adds it to a graph, unless it would show `x` as it is.
    pub fn added(self, graph: &mut Graph, x: Value) -> Result<Value> {
        let (own, shape) = (graph.extents(x)?, self.shape());
        let is_same = self.axes.iter().cloned().eq((0..own.len()).map(|axis| ViewAxis::whole(&own, axis)));
        if is_same { Ok(x) } else { graph.add(self, &[x], shape) }
    }
}

fn add_permuted(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [x] = arguments.arrays();
    let shape = graph.extents(x)?;
    let axes = arguments.axes(1, shape.len())?.filter(|axes| axes.len() == shape.len());
    let axes =
        axes.ok_or_else(|| Error::Shape(format!("permute_dims needs each axis of {} once", graph.describe(x))))?;
    let rank = shape.len();
    if rank >= 2
        && axes.iter().copied().eq((0..rank - 2).chain([rank - 1, rank - 2]))
        && let Some(transposed) = super::bits::transposed(graph, x)?
    {
        return Ok(transposed);
    }
    View::of_all(shape.len(), axes.iter().map(|&axis| ViewAxis::whole(&shape, axis)).collect()).added(graph, x)
}

pub(crate) fn broadcast_to(graph: &mut Graph, x: Value, shape: Vec<u64>) -> Result<Value> {
    let own = graph.extents(x)?;
    if broadcast(&own, &shape).as_ref() != Some(&shape) {
        return Err(Error::Shape(format!("{} does not broadcast to {}", graph.describe(x), shape_text(&shape))));
    }
    let axis = |(axis, &extent): (usize, &u64)| match (axis + own.len()).checked_sub(shape.len()) {
        Some(axis) if own[axis] == extent => ViewAxis::whole(&own, axis),
        _ => ViewAxis::repeated(extent),
    };
    View::of_all(own.len(), shape.iter().enumerate().map(axis).collect()).added(graph, x)
}

/// `x` with a new axis of extent 1 at each of these positions of the result, which are in ascending order.
pub(super) fn with_new_axes(graph: &mut Graph, x: Value, positions: &[usize]) -> Result<Value> {
    let shape = graph.extents(x)?;
    let mut axes: Vec<ViewAxis> = (0..shape.len()).map(|axis| ViewAxis::whole(&shape, axis)).collect();
    positions.iter().for_each(|&position| axes.insert(position, ViewAxis::repeated(1)));
    View::of_all(shape.len(), axes).added(graph, x)
}

fn add_diagonal(graph: &mut Graph, arguments: &Arguments) -> Result<Value> {
    let [x] = arguments.arrays();
    let rank = graph.matrices("diagonal", x)?.0.len() + 2;
    let axes = [axis_within(arguments.index_or(2, 0)?, rank)?, axis_within(arguments.index_or(3, 1)?, rank)?];
    if axes[0] == axes[1] {
        return Err(Error::Shape("a diagonal needs two different axes".into()));
    }
    diagonal_view(&graph.extents(x)?, axes, arguments.index_or(1, 0)?).added(graph, x)
}

/// The other axes of an array of this shape, and then the diagonal that lies `offset` above the main one.
pub(super) fn diagonal_view(shape: &[u64], [rows, cols]: [usize; 2], offset: i64) -> View {
    let (mut first, moved) = (vec![0; shape.len()], if offset < 0 { rows } else { cols });
    first[moved] = offset.unsigned_abs().min(shape[moved]);
    let extent = (shape[rows] - first[rows]).min(shape[cols] - first[cols]);
    let others = (0..shape.len()).filter(|axis| ![rows, cols].contains(axis)).map(|axis| ViewAxis::whole(shape, axis));
    View {
        first,
        axes: others.chain([ViewAxis { extent, steps: vec![(rows, 1), (cols, 1)] }]).collect(),
        shows_all: false,
    }
}
