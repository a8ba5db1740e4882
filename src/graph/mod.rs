//! A pipeline as an owned graph of typed values, and its lowering to a program. Nothing here needs a device.

mod argument;
mod call;
mod complex;
mod explanation;
mod function;
mod fusion;
mod judge;
mod loops;
mod lower;
mod members;
mod operation;
mod packing;
mod readers;
mod replayed;
mod resident;
mod shapes;
mod shortcut;
mod spoiling;
mod watching;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::dtype::{DType, Modulus};
use crate::kernels::Reducer;
use crate::{Error, Result};

pub use argument::Argument;
pub(crate) use argument::{Arguments, axis_within};
pub(crate) use call::BadCall;
pub use call::Call;
pub(crate) use complex::OnComplex;
pub use explanation::{Explanation, Stage};
pub use function::Function;
pub(crate) use function::{Domain, Growth, IntegerBound, Parameter};
pub(crate) use judge::{Attempts, Checks, Judgement};
pub(crate) use loops::{Loop, Scope};
pub(crate) use lower::{Lowered, LoweredInput, lower};
pub(crate) use operation::{Lowering, NonFinite, Operation, StandIn, batch_axes};
pub(crate) use shapes::{BATCHES, shape_text, within_limits};

/// An array in a [`Plan`](crate::Plan) or a [`Graph`]: an input, or a result of an operation that has not run yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    graph: u64,
    output: Output,
}

/// One of the results of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Output {
    pub node: usize,
    pub result: usize,
}

/// All that is known of a value before it is computed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ArrayType {
    pub dtype: DType,
    pub shape: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// The placeholder at this position.
    Input(usize),
    /// The bits of an entry.
    Constant(u64),
    /// A function of single entries, by its name in the shaders. Its operands broadcast.
    Elementwise(&'static str),
    /// Its operand in another type.
    Cast,
    /// One value for the entries along these axes, which are in ascending order. Elementwise work fuses into it.
    Reduce(Reducer, Vec<usize>),
    /// Any other operation.
    Array(Arc<dyn Operation>),
    /// The number of rounds that this loop has finished.
    Counter(usize),
    /// What one slot of a loop's state holds when a round starts.
    Carried { of: usize, slot: usize },
    /// A whole loop. Its operands are the first value of each slot and then the next value of each, and its results are
    /// the last values.
    Loop(usize),
}

impl Op {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Input(_) => "input",
            Self::Constant(_) | Self::Elementwise(_) | Self::Cast => "formula",
            Self::Reduce(reducer, _) => reducer.name(),
            Self::Array(operation) => operation.name(),
            Self::Counter(_) => "counter",
            Self::Carried { .. } => "carried value",
            Self::Loop(_) => "loop",
        }
    }

    /// Whether it is the end of a fused formula when it is stored.
    fn has_formula(&self) -> bool {
        matches!(self, Self::Constant(_) | Self::Elementwise(_) | Self::Cast | Self::Reduce(..))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub op: Op,
    /// Results of earlier nodes.
    pub operands: Vec<Output>,
    pub results: Vec<ArrayType>,
}

/// A pipeline whose types are data and whose inputs are placeholders. It needs no device and borrows nothing.
///
/// Each call checks types and shapes and adds operations; one that is repeated is computed once. Every method that
/// takes a [`Value`] fails with [`Error::Input`] if it is another graph's.
/// The [`untyped`](crate::untyped) module has an example that runs one.
///
/// ```
/// use kronwave::DType;
/// use kronwave::untyped::Graph;
///
/// let mut graph = Graph::new(DType::F32)?;
/// let (mask, x) = (graph.placeholder(DType::Bool, &[3])?, graph.placeholder(DType::F64, &[2, 3])?);
/// let kept = graph.call("multiply", &[mask.into(), x.into()], &[])?;
/// assert_eq!((graph.dtype(kept)?, graph.shape(kept)?), (DType::F64, vec![2, 3]));
/// # Ok::<(), kronwave::Error>(())
/// ```
pub struct Graph {
    id: u64,
    number_type: DType,
    nodes: Vec<Node>,
    known: HashMap<Node, usize>,
    placeholders: Vec<Value>,
    labels: HashMap<Output, String>,
    /// The values that only a cast may read, each with the reason.
    results_only: HashMap<Output, &'static str>,
    /// The nodes whose indices stay indices as results, and are not reduced by a modulus: pivots, and those made of them.
    kept_indices: HashSet<usize>,
    /// The nodes whose indices come of the user's own arithmetic, which is not that of a binary field.
    computed_indices: HashSet<usize>,
    /// For indices that the graph makes itself, a bound on their magnitudes.
    index_bounds: HashMap<Output, f64>,
    /// Whether no such bounds are kept, so that all indices wrap.
    indices_wrap: bool,
    spares_non_finite: bool,
    /// For scalar indices that are made of counters and constants, the least and the greatest that they can be.
    index_ranges: HashMap<Output, [i64; 2]>,
    /// For each node, the line of a script that first asked for it.
    lines: Vec<Option<usize>>,
    scopes: Vec<Scope>,
    loops: Vec<Loop>,
    /// The loop whose body is being added.
    scope: Scope,
    /// The line that is being carried out.
    pub(crate) line: Option<usize>,
    calls: Vec<Call>,
}

impl Graph {
    /// An empty graph. Literals, truth values and indices become its `number_type` where a number is needed and no
    /// other operand is one.
    ///
    /// # Errors
    /// [`Error::Input`] if that is the type of truth values or of indices.
    pub fn new(number_type: DType) -> Result<Self> {
        if !number_type.is_number() {
            return Err(Error::Input(format!("a graph computes in floats or residues, not in {number_type}")));
        }
        Ok(Self::of_numbers(number_type))
    }

    pub(crate) fn of_numbers(number_type: DType) -> Self {
        static GRAPHS: AtomicU64 = AtomicU64::new(0);
        Self {
            id: GRAPHS.fetch_add(1, Ordering::Relaxed),
            number_type: number_type.real(),
            nodes: Vec::new(),
            known: HashMap::new(),
            placeholders: Vec::new(),
            labels: HashMap::new(),
            results_only: HashMap::new(),
            kept_indices: HashSet::new(),
            computed_indices: HashSet::new(),
            index_bounds: HashMap::new(),
            indices_wrap: false,
            spares_non_finite: false,
            index_ranges: HashMap::new(),
            lines: Vec::new(),
            scopes: Vec::new(),
            loops: Vec::new(),
            scope: None,
            line: None,
            calls: Vec::new(),
        }
    }

    /// A copy that can be lowered, and to which nothing must be added: it takes the same values for its own.
    pub(crate) fn snapshot(&self) -> Self {
        let (nodes, placeholders, labels) = (self.nodes.clone(), self.placeholders.clone(), self.labels.clone());
        let (lines, scopes, loops) = (self.lines.clone(), self.scopes.clone(), self.loops.clone());
        let Self { id, spares_non_finite, .. } = *self;
        Self {
            id,
            nodes,
            placeholders,
            labels,
            lines,
            scopes,
            loops,
            spares_non_finite,
            ..Self::of_numbers(self.number_type)
        }
    }

    /// The type that [`new`](Self::new) was given, or that of its parts if it is complex.
    pub fn number_type(&self) -> DType {
        self.number_type
    }

    /// From now on the indices that the graph makes, such as counters, stay indices in arithmetic and wrap as those of a
    /// placeholder do. [`unless_wrapped`](Self::unless_wrapped) can refuse the ones that have.
    pub fn let_indices_wrap(&mut self) {
        self.indices_wrap = true;
    }

    /// Under [`Options::force`](crate::Options::force), lets NaN and infinities from anywhere spoil only their own members of a
    /// matrix operation, and makes a member of a batch NaN if it overflows. Each such operation then takes several more passes.
    pub fn spare_non_finite(&mut self) {
        self.spares_non_finite = true;
    }

    /// Says on which line of the user's program the calls that follow stand. A run's errors and warnings name it.
    pub fn set_line(&mut self, line: Option<usize>) {
        self.line = line;
    }

    /// Adds an input. A run is given an array for each, in the order in which they were added.
    ///
    /// # Errors
    /// [`Error::Limit`] if it has more than 32 axes or 2⁵⁶ entries.
    pub fn placeholder(&mut self, dtype: DType, shape: &[usize]) -> Result<Value> {
        let shape: Vec<u64> = shape.iter().map(|&extent| extent as u64).collect();
        within_limits(&shape)?;
        let input = Op::Input(self.placeholders.len());
        let value = match dtype.packed_shape(&shape) {
            Some(words) => {
                let words = self.add_node(input, &[], ArrayType { dtype: DType::WORDS, shape: words })?;
                self.unpacked(words, shape[shape.len() - 1])?
            }
            None => self.add_node(input, &[], ArrayType { dtype, shape })?,
        };
        self.placeholders.push(value);
        Ok(value)
    }

    /// The inputs, in their order.
    pub fn placeholders(&self) -> &[Value] {
        &self.placeholders
    }

    /// The type of a value's entries.
    ///
    /// # Errors
    /// [`Error::Input`] if the value is another graph's.
    pub fn dtype(&self, value: Value) -> Result<DType> {
        Ok(self.type_of(self.output(value)?).dtype)
    }

    /// The shape of a value.
    ///
    /// # Errors
    /// [`Error::Input`] if the value is another graph's.
    pub fn shape(&self, value: Value) -> Result<Vec<usize>> {
        Ok(self.type_of(self.output(value)?).host_shape())
    }

    /// Names a value in error messages and explanations.
    ///
    /// # Errors
    /// [`Error::Input`] if the value is another graph's.
    pub fn label(&mut self, value: Value, name: &str) -> Result<()> {
        self.labels.insert(self.output(value)?, name.to_owned());
        Ok(())
    }

    pub(crate) fn output(&self, value: Value) -> Result<Output> {
        if value.graph == self.id {
            Ok(value.output)
        } else {
            Err(Error::Input("this value belongs to another plan".into()))
        }
    }

    pub(crate) fn outputs(&self, values: &[Value]) -> Result<Vec<Output>> {
        values.iter().map(|&value| self.output_in_scope(value)).collect()
    }

    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub(crate) fn type_of(&self, output: Output) -> &ArrayType {
        &self.nodes[output.node].results[output.result]
    }

    pub(crate) fn array_type(&self, value: Value) -> Result<ArrayType> {
        Ok(self.type_of(self.output(value)?).clone())
    }

    pub(crate) fn extents(&self, value: Value) -> Result<Vec<u64>> {
        Ok(self.type_of(self.output(value)?).shape.clone())
    }

    pub(crate) fn label_of(&self, value: Value) -> Option<&str> {
        self.labels.get(&value.output).map(String::as_str)
    }

    /// A value of this graph for a message: its shape, after its label if it has one.
    pub(crate) fn describe(&self, value: Value) -> String {
        let shape = shape_text(&self.type_of(value.output).shape);
        self.label_of(value).map_or_else(|| shape.clone(), |label| format!("{label} ({shape})"))
    }

    /// Adds an operation with one result, which has the type of its first operand, or else the number type.
    pub(crate) fn add(&mut self, operation: impl Operation, operands: &[Value], shape: Vec<u64>) -> Result<Value> {
        let dtype = operands.first().map_or(Ok(self.number_type), |&first| self.dtype(first))?;
        self.add_node(Op::Array(Arc::new(operation)), operands, ArrayType { dtype, shape })
    }

    pub(crate) fn add_node(&mut self, op: Op, operands: &[Value], result: ArrayType) -> Result<Value> {
        self.add_with_results(op, operands, vec![result], 0)
    }

    /// Adds a node, or finds the equal one, and returns the result at the position `wanted`. The others need not be
    /// within the limits, since a result that nothing reads is not computed.
    pub(crate) fn add_with_results(
        &mut self,
        op: Op,
        operands: &[Value],
        results: Vec<ArrayType>,
        wanted: usize,
    ) -> Result<Value> {
        let operands = self.outputs(operands)?;
        if let Some(&reason) = operands.iter().find_map(|operand| self.results_only.get(operand)) {
            return Err(Error::Unsupported(reason.into()));
        }
        within_limits(&results[wanted].shape)?;
        Ok(self.intern(Node { op, operands, results }, wanted))
    }

    pub(crate) fn intern(&mut self, node: Node, result: usize) -> Value {
        let index = *self.known.entry(node.clone()).or_insert(self.nodes.len());
        if index == self.nodes.len() {
            self.index_ranges.extend(self.range_of(&node).map(|range| (Output { node: index, result }, range)));
            let indices = node
                .operands
                .iter()
                .filter(|operand| self.nodes[operand.node].results[operand.result].dtype == DType::I32);
            for marked in [&mut self.kept_indices, &mut self.computed_indices] {
                if indices.clone().any(|operand| marked.contains(&operand.node)) {
                    marked.insert(index);
                }
            }
            self.scopes.push(self.scope_of(&node));
            self.lines.push(self.line);
            self.nodes.push(node);
        }
        self.value(Output { node: index, result })
    }

    pub(crate) fn value(&self, output: Output) -> Value {
        Value { graph: self.id, output }
    }

    pub(crate) fn line_of(&self, node: usize) -> Option<usize> {
        self.lines[node]
    }

    /// A value in the type that the typed face gives results in. Ranks and pivots are only widened to its size.
    pub(crate) fn as_number(&mut self, value: Value, dtype: DType) -> Result<Value> {
        if !(self.results_only.contains_key(&self.output(value)?) || self.is_kept_index(value)) || dtype.rounds() {
            self.converted(value, dtype)
        } else if dtype.bytes() == 4 {
            Ok(value)
        } else {
            self.cast(value, Modulus::DOUBLE_WORDS.dtype())
        }
    }

    /// Lets these indices, and any that are made of them, be results as they are.
    pub(crate) fn keep_as_indices(&mut self, value: Value) {
        self.kept_indices.insert(value.output.node);
    }

    pub(crate) fn is_kept_index(&self, value: Value) -> bool {
        self.kept_indices.contains(&value.output.node) && self.type_of(value.output).dtype == DType::I32
    }

    /// Adds work that is made of calls of other functions, and keeps those out of [`calls`](Self::calls).
    pub(crate) fn without_calls<T>(&mut self, add: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.calls.len();
        let added = add(self);
        self.calls.truncate(count);
        added
    }

    /// Says that no entry of these indices has a larger magnitude. Arithmetic on them then never wraps, but goes over to
    /// numbers where it might.
    pub(crate) fn bound_indices(&mut self, value: Value, most: f64) {
        if !self.indices_wrap {
            self.index_bounds.entry(value.output).or_insert(most);
        }
    }

    /// Makes every operation but an explicit cast refuse this value, for the reason given.
    pub(crate) fn keep_as_result(&mut self, value: Value, reason: &'static str) {
        self.results_only.insert(value.output, reason);
    }
}

impl ArrayType {
    pub fn host_shape(&self) -> Vec<usize> {
        self.shape.iter().map(|&extent| extent as usize).collect()
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph")
            .field("number_type", &self.number_type)
            .field("nodes", &self.nodes.len())
            .finish_non_exhaustive()
    }
}
