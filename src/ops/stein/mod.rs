//! X = A X B + C, as the series Σ Aᵏ C Bᵏ where that converges, and else as one linear system.

mod direct;
mod extended;
mod resident;
mod series;
mod verdict;

use crate::algorithms::batches::common_batch;
use crate::algorithms::estimate::report_residual;
use crate::algorithms::forced::Role;
use crate::graph::{Arguments, Domain, Function, Graph, Growth, Lowering, OnComplex, Operation, Parameter, Value};
use crate::ops::complex;
use crate::record::{Method, Recorder, Tensor};
use crate::{Error, Result};
use direct::{MAX_DIRECT_UNKNOWNS, obstacle, solved_directly};
use extended::{extended_series, is_within_reach};
use series::{Pair, measure_residual, refined_sum};
use verdict::{Series, warn_of_divergence};

pub(crate) const STEIN: Function = Function {
    name: "stein",
    parameters: &[Parameter::Array("A"), Parameter::Array("B"), Parameter::Array("C")],
    help: "X with X = A X B + C",
    domain: Domain::Numbers,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::stein),
    results: &[],
    body: |graph, arguments| add_equation(graph, arguments, "stein", arguments.arrays()),
};

pub(crate) const LYAPUNOV: Function = Function {
    name: "lyapunov",
    parameters: &[Parameter::Array("A"), Parameter::Array("Q")],
    help: "X with X = A X A^T + Q",
    domain: Domain::Numbers,
    growth: Growth::NoIntegers,
    complex: OnComplex::Rule(complex::lyapunov),
    results: &[],
    body: |graph, arguments| add_equation(graph, arguments, "lyapunov", [0, 0, 1].map(|at| arguments.arrays[at])),
};

fn add_equation(graph: &mut Graph, arguments: &Arguments, function: &str, [a, b, c]: [Value; 3]) -> Result<Value> {
    let (shape, (_, n, m)) = (graph.between(function, a, b, c)?, graph.matrices(function, c)?);
    if !arguments.dtype.rounds() && n * m > MAX_DIRECT_UNKNOWNS {
        return Err(Error::Limit(format!(
            "mod m, {function} solves a system of at most {MAX_DIRECT_UNKNOWNS} unknowns, and X is {n}×{m}"
        )));
    }
    graph.add(Equation { is_lyapunov: arguments.arrays.len() == 2 }, &arguments.arrays, shape)
}

/// Its operands are A, B and C, or for Lyapunov's equation A and Q.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Equation {
    is_lyapunov: bool,
}

impl Operation for Equation {
    fn name(&self) -> &'static str {
        if self.is_lyapunov { "Lyapunov solution" } else { "Stein solution" }
    }

    fn roles(&self) -> &'static [Role] {
        if self.is_lyapunov { &[Role::Matrix; 2] } else { &[Role::Matrix; 3] }
    }

    fn record(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Vec<Tensor>> {
        let (a, b, c) = self.parts(node);
        Ok(vec![stein(recorder, a, b, c, node.attempt.method)?])
    }

    /// The direct method gives NaN where it refuses a system. Past its reach, the series that diverge have no result.
    fn trial(&self, recorder: &mut Recorder, node: &Lowering) -> Result<Tensor> {
        let (a, b, c) = self.parts(node);
        let (pair, (_, n, m)) = (Pair::new(recorder, a, b)?, c.matrices());
        if obstacle(recorder, pair.count(), n, m, c.dtype).is_none() {
            return stein(recorder, a, b, c, Method::LastCareful);
        }
        let diverges = pair.diverges(recorder)?;
        recorder.computed(c.dtype, &common_batch(&Vec::from_iter(node.operands)), |f| {
            f.if_set(f.load(&diverges), f.constant(c.dtype.undefined_bits()), f.constant(0))
        })
    }
}

impl Equation {
    fn parts<'a>(&self, node: &Lowering<'a>) -> (&'a Tensor, Option<&'a Tensor>, &'a Tensor) {
        let operands = node.operands;
        (&operands[0], (!self.is_lyapunov).then(|| &operands[1]), &operands[operands.len() - 1])
    }
}

/// With no `b`, this is Lyapunov's equation: B is Aᵀ.
fn stein(recorder: &mut Recorder, a: &Tensor, b: Option<&Tensor>, c: &Tensor, method: Method) -> Result<Tensor> {
    let right = b.cloned().unwrap_or_else(|| a.transposed());
    let (dtype, (_, n, m)) = (c.dtype, c.matrices());
    let c = c.broadcast(&[common_batch(&[a, &right, c]), vec![n, m]].concat());
    if c.len() == 0 {
        return recorder.zeros(dtype, &c.shape);
    }
    let extended = (dtype.rounds() && is_within_reach(recorder, &c)).then_some(Method::Extended);
    if !dtype.rounds() || matches!(method, Method::Careful | Method::Patient | Method::LastCareful) {
        let x = solved_directly(recorder, a, &right, &c, method, extended.filter(|_| method != Method::LastCareful))?;
        if dtype.rounds() && b.is_none() {
            let diverges = recorder.watching(0, |recorder| Pair::new(recorder, a, None)?.diverges(recorder))?;
            warn_of_divergence(recorder, &diverges)?;
        }
        return Ok(x);
    }
    let pair = Pair::new(recorder, a, b)?;
    let direct = |method| obstacle(recorder, pair.count(), n, m, dtype).map_or(Ok(method), Err);
    let [direct, last_direct] = [Method::Careful, Method::LastCareful].map(direct);
    let (residual, bound) = (recorder.status(1)?, (64.0 + 8.0 * (n + m) as f64) * dtype.roundoff());
    // A diverging series overflows, which is for its own check to report.
    let x = recorder.exactly(|recorder| {
        recorder.watching(0, |recorder| -> Result<Tensor> {
            if matches!(method, Method::First | Method::AllRounds | Method::Replayed) {
                let (failed, error) = (recorder.status(1)?, recorder.status(1)?);
                let series = Series { dtype, failed, error, residual, bound, pairs: pair.count(), direct, extended };
                let x = refined_sum(recorder, &pair, &c, &series, method)?;
                recorder.check(series);
                return Ok(x);
            }
            let x = extended_series(recorder, [a, &right, &c], method, last_direct)?;
            measure_residual(recorder, &pair, &x, &c, residual).map(|()| x)
        })
    })?;
    report_residual(recorder, residual, bound);
    Ok(x)
}
