//! Watches a computation in floats on integers for magnitudes past those that the type holds exactly.

use super::growth::{gives_integers, suspects};
use super::origin::Origin;
use super::residues::agree_with_residues;
use crate::graph::Domain;
use crate::untyped::{Call, Function, Graph, HostView};
use crate::{Element, Gpu, Value};

/// Tells when integers were rounded: in an input, in the result, or on the way to it. Each method returns its warning,
/// and the first of them is the one to show. Mod m there never is one, nor for a graph with complex values, which have no
/// exact arithmetic to turn to.
///
/// ```
/// use kronwave::advice::IntegerWatch;
/// use kronwave::{DType, untyped::Graph};
///
/// let mut graph = Graph::new(DType::F32)?;
/// let power = graph.eval("matrix_power(3 * eye(1), 20)", &[])?;
/// let mut watch = IntegerWatch::of_formula(&graph, power, Vec::new());
/// watch.see(&[3486784401f32]);
/// assert!(watch.of_result().is_some_and(|warning| warning.contains("beyond 2^24")));
/// # Ok::<(), kronwave::Error>(())
/// ```
#[derive(Debug)]
pub struct IntegerWatch<'a> {
    graph: &'a Graph,
    result: Value,
    inputs: Vec<Origin<'a>>,
    /// Up to here the type holds every integer.
    limit: f64,
    /// Whether all inputs are integers, and no value is complex.
    has_only_integers: bool,
    expects_integers: bool,
    /// The largest magnitude so far, while everything has been an integer.
    largest: Option<f64>,
}

impl<'a> IntegerWatch<'a> {
    /// Watches any formula. `inputs` has one entry for each placeholder of the graph.
    pub fn of_formula(graph: &'a Graph, result: Value, inputs: Vec<Origin<'a>>) -> Self {
        let limit = graph.number_type().digits().map_or(f64::INFINITY, |digits| (1u64 << digits) as f64);
        let has_only_integers = inputs.iter().all(|input| input.integer_bound.is_some()) && !graph.has_complex_values();
        let largest = (has_only_integers && limit.is_finite()).then_some(0.0);
        let needs_floats = |call: &Call| match Function::named(call.function).map(|function| function.domain) {
            Ok(Domain::Floats) => true,
            Ok(Domain::Ordered) => call.dtype.rounds(),
            _ => false,
        };
        let expects_integers = has_only_integers && !graph.calls().iter().any(needs_floats);
        Self { graph, result, inputs, limit, has_only_integers, expects_integers, largest }
    }

    /// Watches one function of all the placeholders, which may be too large for [`of_steps`](Self::of_steps).
    pub fn of_function(graph: &'a Graph, result: Value, inputs: Vec<Origin<'a>>) -> Self {
        let watch = Self::of_formula(graph, result, inputs);
        let expects_integers = watch.expects_integers && gives_integers(graph, result);
        // The terms of a product can be rounded and then cancel, which the result does not show.
        let is_product = matches!(graph.calls(), [only] if only.function == crate::ops::matmul::MATMUL.name);
        let bounds = watch.inputs.iter().filter_map(|input| input.integer_bound);
        let start = if is_product { bounds.product() } else { 0.0 };
        let largest = watch.largest.filter(|_| expects_integers).map(|_| start);
        Self { expects_integers, largest, ..watch }
    }

    /// Whether all inputs are integers, and the result may well be.
    pub fn expects_integers(&self) -> bool {
        self.expects_integers
    }

    /// The warning about an input that was rounded on its way in.
    pub fn of_inputs(&self) -> Option<String> {
        let is_rounded =
            |input: &&Origin| !input.was_float && input.integer_bound.is_some_and(|bound| bound > self.limit);
        let rounded = self.inputs.iter().find(is_rounded).filter(|_| self.has_only_integers)?;
        self.beyond(&format!("{} has integers", rounded.name))
    }

    /// Looks at the next entries of the result.
    pub fn see<E: Element>(&mut self, entries: &[E]) {
        self.largest = self.largest.and_then(|largest| {
            let mut sizes = entries.iter().map(|&entry| entry.into().abs()).filter(|size| size.is_finite());
            sizes.try_fold(largest, |largest, size| {
                (size >= self.limit || size as i64 as f64 == size).then_some(largest.max(size))
            })
        });
    }

    /// The warning about the entries that were seen.
    pub fn of_result(&self) -> Option<String> {
        // The first integer past the limit rounds to the limit itself.
        self.largest.filter(|&largest| largest >= self.limit)?;
        self.beyond("the inputs are integers, and the computation reaches values")
    }

    /// The warning about integers that were rounded on the way to a result that does not show it.
    ///
    /// A bound on their size clears most graphs at no cost. It is far too high for a power whose terms cancel, so a
    /// value that it does not clear is computed again on `gpu`, in floats and mod a prime, and the two are compared.
    pub fn of_steps(&self, gpu: &Gpu) -> Option<String> {
        self.graph.number_type().digits().filter(|_| !self.graph.has_complex_values())?;
        let suspects = suspects(self.graph, self.result, &self.inputs, self.limit);
        if suspects.is_empty() {
            return None;
        }
        log::info!("checking mod a prime whether integers were rounded");
        let inputs: Vec<HostView> = self.inputs.iter().map(|input| input.entries.clone()).collect();
        match agree_with_residues(gpu, self.graph, &inputs, &suspects, self.limit) {
            Ok(true) => None,
            Ok(false) => self.beyond("on the way to this result, integers reach values"),
            // Some functions do not exist mod m, and the values may not fit in memory.
            Err(_) => self.beyond("on the way to this result, integers may reach values"),
        }
    }

    fn beyond(&self, subject: &str) -> Option<String> {
        let dtype = self.graph.number_type();
        Some(format!("{subject} beyond 2^{}, which {dtype} may round", dtype.digits()?))
    }
}
