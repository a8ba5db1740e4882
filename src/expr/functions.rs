//! The functions that a formula may call, and their arguments.

use super::caret::{Located, Mistake, excerpt};
use super::number::Number;
use crate::{Error, Integer, Plan, Ring, Value};

/// How each function is called.
const USAGES: &[&str] = &[
    "abs(x)",
    "cos(x)",
    "det(A)",
    "exp(x)",
    "eye(order)",
    "inv(A)",
    "iterate(M, v, steps[, skip])",
    "kron(A, B)",
    "kron_sum(A, B[, terms])",
    "kron_sum_apply(A, B, terms, X)",
    "log(x)",
    "lyapunov(A, Q)",
    "matrix_power(A, exponent)",
    "max(x, y)",
    "min(x, y)",
    "norm(x)",
    "nullspace(A)",
    "rank(A)",
    "reshape(x, size, ...)",
    "rref(A)",
    "sin(x)",
    "slogdet(A)",
    "solve(A, B)",
    "sqrt(x)",
    "stein(A, B, C)",
    "sum(x)",
    "tanh(x)",
    "trace(A)",
];

pub(super) enum Term {
    Number(Number),
    Array(Value),
}

/// What a part of the formula came to, and where that part starts.
pub(super) struct Operand {
    pub term: Term,
    pub at: usize,
}

impl Operand {
    pub fn value<R: Ring>(&self, plan: &mut Plan<R>) -> Located<Value> {
        match &self.term {
            Term::Array(value) => Ok(*value),
            Term::Number(number) => number.element(plan.ring()).and_then(|element| plan.constant(element)),
        }
        .map_err(|error| Mistake::new(self.at, error))
    }

    fn integer(&self) -> Located<Integer> {
        match &self.term {
            Term::Number(Number::Whole(whole)) => Ok(whole.clone()),
            _ => Err(Mistake::input(self.at, "this must be a whole number in the formula, such as 9, 1e6 or 2**127")),
        }
    }

    fn size(&self) -> Located<usize> {
        let whole = self.integer()?;
        if whole.is_negative() {
            return Err(Mistake::input(self.at, "a size must not be negative"));
        }
        let too_large = || Mistake::new(self.at, Error::Limit("this size is too large for an array".into()));
        usize::try_from(whole.0).map_err(|_| too_large())
    }
}

fn name_in(usage: &str) -> &str {
    usage.split('(').next().unwrap_or(usage)
}

pub(super) fn usage(name: &str) -> Option<&'static str> {
    USAGES.iter().copied().find(|usage| name_in(usage) == name)
}

pub(super) fn call<R: Ring>(plan: &mut Plan<R>, name: &str, arguments: &[Operand], at: usize) -> Located<Value> {
    let result = match (name, arguments) {
        ("eye", [order]) => plan.eye(order.size()?),
        ("reshape", [x, sizes @ ..]) => {
            let x = x.value(plan)?;
            plan.reshape(x, &sizes.iter().map(Operand::size).collect::<Located<Vec<_>>>()?)
        }
        ("matrix_power", [a, exponent]) => {
            let a = a.value(plan)?;
            plan.power(a, exponent.integer()?)
        }
        ("kron_sum", [a, b, terms @ ..]) if terms.len() <= 1 => {
            let (a, b) = (a.value(plan)?, b.value(plan)?);
            let order = plan.shape(a).ok().and_then(|shape| shape.last().copied()).unwrap_or(0);
            plan.kron_sum(a, b, terms.first().map_or(Ok(order.into()), Operand::integer)?)
        }
        ("kron_sum_apply", [a, b, terms, x]) => {
            let (a, b, x) = (a.value(plan)?, b.value(plan)?, x.value(plan)?);
            plan.kron_sum_apply(a, b, terms.integer()?, x)
        }
        ("iterate", [m, v, steps, skip @ ..]) if skip.len() <= 1 => {
            let (m, v) = (m.value(plan)?, v.value(plan)?);
            plan.iterate(m, v, steps.size()?, skip.first().map_or(Ok(0.into()), Operand::integer)?)
        }
        _ => {
            let values: Vec<Value> = arguments.iter().map(|operand| operand.value(plan)).collect::<Located<_>>()?;
            on_arrays(plan, name, &values)
        }
    };
    result.map_err(|error| Mistake::new(at, error))
}

fn on_arrays<R: Ring>(plan: &mut Plan<R>, name: &str, arguments: &[Value]) -> crate::Result<Value> {
    match (name, arguments) {
        ("abs", &[x]) => plan.abs(x),
        ("cos", &[x]) => plan.cos(x),
        ("det", &[a]) => plan.det(a),
        ("exp", &[x]) => plan.exp(x),
        ("inv", &[a]) => plan.inverse(a),
        ("kron", &[a, b]) => plan.kron(a, b),
        ("log", &[x]) => plan.log(x),
        ("lyapunov", &[a, q]) => plan.lyapunov(a, q),
        ("max", &[x, y]) => plan.max(x, y),
        ("min", &[x, y]) => plan.min(x, y),
        ("norm", &[x]) => plan.norm(x),
        ("nullspace", &[a]) => plan.nullspace(a),
        ("rank", &[a]) => plan.rank(a),
        ("rref", &[a]) => plan.rref(a),
        ("sin", &[x]) => plan.sin(x),
        ("slogdet", &[a]) => plan.log_det(a),
        ("solve", &[a, b]) => plan.solve(a, b),
        ("sqrt", &[x]) => plan.sqrt(x),
        ("stein", &[a, b, c]) => plan.stein(a, b, c),
        ("sum", &[x]) => plan.sum(x),
        ("tanh", &[x]) => plan.tanh(x),
        ("trace", &[a]) => plan.trace(a),
        _ => Err(Error::Input(match usage(name) {
            Some(usage) => {
                let plural = if arguments.len() == 1 { "" } else { "s" };
                format!("{name} is given {} argument{plural}, but is written {usage}", arguments.len())
            }
            None => {
                let names: Vec<&str> = USAGES.iter().map(|usage| name_in(usage)).collect();
                format!("no function is named {}; the functions are {}", excerpt(name), names.join(", "))
            }
        })),
    }
}
