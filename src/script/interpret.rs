//! Carries out statements on a graph.

use std::collections::BTreeSet;

use super::caret::{Located, Mistake};
use super::evaluate::{Names, Operand, call, evaluate, step};
use super::statements::{Block, Pattern, Statement, Target};
use super::syntax::{Action, Expression, Step};
use crate::dtype::{DType, Literal};
use crate::graph::{Argument, Graph, Value};
use crate::ops::index::{GETITEM, SETITEM};
use crate::ops::loops::{Rounds, State, Trace, Tracer};
use crate::text::excerpt;
use crate::{Error, Result};

/// The most steps that are carried out in loops. A body is traced again if its values grow, and so are the loops in it.
const MAX_TRACED_STEPS: usize = 1 << 18;

pub(super) struct Interpreter<'g, 'f> {
    pub graph: &'g mut Graph,
    pub names: Names<'f>,
    /// The bytes at which lines start. A single formula has none, so that its errors name no line.
    pub line_starts: Vec<usize>,
    pub traced_steps: usize,
}

/// The body of a loop, while it is traced.
struct Round<'r, 'f> {
    trace: &'r mut Trace,
    variables: &'r [&'f str],
}

impl<'f> Interpreter<'_, 'f> {
    /// Returns the last statement's value, if that is an expression.
    pub fn run(&mut self, script: &Block<'f>) -> Located<Option<Value>> {
        let Some(((Statement::Value(last), at), others)) = script.split_last() else {
            return self.block(script, None).map(|()| None);
        };
        self.block(others, None)?;
        self.go_to(*at);
        let last = self.evaluate(last)?;
        let several = || {
            Error::Input("the result must be one array; pick one as in qr(A)[0], join several with stack([x, y]), or give each a name".into())
        };
        self.array(&last)
            .and_then(|result| result.ok_or_else(several))
            .map(Some)
            .map_err(|error| Mistake::new(last.at, error))
    }

    /// An array, a number or a truth value as an array.
    pub fn array(&mut self, operand: &Operand) -> Result<Option<Value>> {
        match &operand.argument {
            Argument::Array(value) => Ok(Some(*value)),
            Argument::Literal(literal) => {
                operand.check_meaning(self.graph.number_type())?;
                self.graph.number(literal.clone()).map(Some)
            }
            Argument::Truth(truth) => {
                self.graph.constant(Literal::Whole(u8::from(*truth).into()), DType::Bool).map(Some)
            }
            Argument::Sequence(_) | Argument::Slice { .. } | Argument::Ellipsis | Argument::None => Ok(None),
        }
    }

    fn go_to(&mut self, at: usize) {
        self.graph.line = Some(self.line_starts.partition_point(|&start| start <= at)).filter(|&line| line > 0);
    }

    fn evaluate(&mut self, steps: &[Step<'f>]) -> Located<Operand<'f>> {
        self.count_traced(steps.len(), steps[0].1)?;
        evaluate(self.graph, steps, &self.names)
    }

    fn count_traced(&mut self, steps: usize, at: usize) -> Located<()> {
        self.traced_steps += if self.graph.loop_depth() > 0 { steps } else { 0 };
        let too_long = || {
            Mistake::new(
                at,
                Error::Limit(format!("the loops of a script have at most {MAX_TRACED_STEPS} operations in all")),
            )
        };
        if self.traced_steps > MAX_TRACED_STEPS { Err(too_long()) } else { Ok(()) }
    }

    fn block(&mut self, block: &[(Statement<'f>, usize)], mut round: Option<Round<'_, 'f>>) -> Located<()> {
        for &(ref statement, at) in block {
            self.go_to(at);
            match statement {
                Statement::Value(_) => {
                    return Err(Mistake::input(
                        at,
                        "this value is not used; only the last statement, outside any loop, can be an expression",
                    ));
                }
                Statement::Assign { patterns, value } => {
                    // NumPy's slogdet is a pair, and ours has that along its last axis.
                    let is_pair = matches!(value[..], [.., (Action::Call("slogdet", _), _)]);
                    let value = self.evaluate(value)?;
                    for Pattern { targets, unpacks } in patterns {
                        let items = if *unpacks {
                            self.unpacked(&value, targets.len(), is_pair)?
                        } else {
                            vec![value.argument.clone()]
                        };
                        targets
                            .iter()
                            .zip(items)
                            .try_for_each(|(target, item)| self.assign(target, value.part(item)))?;
                    }
                }
                Statement::Update { target, operator: (operator, operator_at), value } => {
                    let mut read = vec![(Action::Name(target.name), target.at)];
                    read.extend(
                        target
                            .index
                            .iter()
                            .flat_map(|index| index.iter().copied().chain([(Action::Subscript, index[0].1)])),
                    );
                    let operands = [self.evaluate(&read)?, self.evaluate(value)?];
                    let mut updated =
                        step(self.graph, (Action::Binary(*operator), *operator_at), &operands, &self.names)?;
                    updated.at = operands[1].at;
                    self.assign(target, updated)?;
                }
                Statement::For { counter, range, body } => self.for_loop(counter, range, body, at)?,
                Statement::BreakIf(condition) => {
                    let (condition, Some(round)) = (self.evaluate(condition)?, &mut round) else { continue };
                    let state = self.state(round.variables, at)?;
                    round
                        .trace
                        .break_if(self.graph, &condition.argument, state)
                        .map_err(|error| Mistake::new(condition.at, error))?;
                }
            }
        }
        Ok(())
    }

    /// The items of a list, or the parts of an array along its first axis or its last.
    fn unpacked(&mut self, value: &Operand, count: usize, along_last: bool) -> Located<Vec<Argument>> {
        let shape = value.argument.array().and_then(|array| self.graph.shape(array).ok()).unwrap_or_default();
        match &value.argument {
            Argument::Sequence(items) if items.len() == count => Ok(items.clone()),
            _ if if along_last { shape.last() } else { shape.first() } == Some(&count) => (0..count as i64)
                .map(|position| {
                    let index = along_last.then_some(Argument::Ellipsis).into_iter().chain([position.into()]).collect();
                    call(self.graph, &GETITEM, &[value.clone(), Operand::new(index, value.at)], value.at)
                })
                .collect(),
            _ => Err(Mistake::input(value.at, format!("this does not have {count} parts, one for each name"))),
        }
    }

    fn assign(&mut self, target: &Target<'f>, value: Operand<'f>) -> Located<()> {
        let mut argument = value.argument.clone();
        if let Some(index) = &target.index {
            let operands =
                [self.evaluate(&[(Action::Name(target.name), target.at)])?, self.evaluate(index)?, value.clone()];
            argument = call(self.graph, &SETITEM, &operands, operands[1].at)?;
        }
        if let Some(array) = argument.array().filter(|&array| self.graph.label_of(array).is_none()) {
            self.graph.label(array, &excerpt(target.name)).map_err(|error| Mistake::new(target.at, error))?;
        }
        self.names.insert(target.name, Ok(value.part(argument)));
        Ok(())
    }

    /// The arrays that these names stand for.
    fn state(&mut self, variables: &[&'f str], at: usize) -> Located<State> {
        self.count_traced(variables.len(), at)?;
        let mut state = State::new();
        for name in variables {
            let known =
                self.names.get(name).and_then(|known| known.clone().ok()).unwrap_or(Operand::new(Argument::None, at));
            state.push(self.array(&known).map_err(|error| Mistake::new(at, error))?);
        }
        Ok(state)
    }

    fn for_loop(&mut self, counter: &'f str, range: &Expression<'f>, body: &Block<'f>, at: usize) -> Located<()> {
        let here = |error| Mistake::new(at, error);
        let (range, array) = (self.evaluate(range)?, |value: Value| Operand::new(value.into(), at));
        let rounds = rounds(range.argument.items()).map_err(|error| Mistake::new(range.at, error))?;
        let mut variables = BTreeSet::from([counter]);
        assigned_in(body, &mut variables);
        let variables = Vec::from_iter(variables);
        let first = variables.iter().map(|name| excerpt(name)).zip(self.state(&variables, at)?).collect();
        let mut tracer = Tracer::new(self.graph, rounds, first).map_err(here)?;
        loop {
            let mut trace = tracer.begin(self.graph).map_err(here)?;
            for (name, entering) in variables.iter().zip(&trace.state) {
                self.names.insert(
                    name,
                    entering
                        .map(array)
                        .ok_or("the loop sets it, so it needs to be an array or a number before the loop".into()),
                );
            }
            self.names.insert(counter, Ok(array(trace.counter)));
            let next = match self
                .block(body, Some(Round { trace: &mut trace, variables: &variables }))
                .and_then(|()| self.state(&variables, at))
            {
                Ok(next) => next,
                Err(mistake) => {
                    trace.abandon(self.graph);
                    return Err(mistake);
                }
            };
            if let Some(last) = tracer.end(self.graph, trace, &next).map_err(here)? {
                for (name, last) in variables.into_iter().zip(last) {
                    last.iter().try_for_each(|&value| self.graph.label(value, &excerpt(name))).map_err(here)?;
                    self.names.insert(name, last.map(array));
                }
                return Ok(());
            }
        }
    }
}

fn rounds(arguments: &[Argument]) -> Result<Rounds> {
    if arguments.iter().any(|argument| argument.whole().is_none()) {
        return Err(Error::Input(
            "the bounds of a range are whole numbers that are known before the script runs".into(),
        ));
    }
    let bounds = arguments.iter().map(Argument::index).collect::<Result<Vec<_>>>()?;
    if let [stop] = bounds[..] {
        Rounds::new(0, stop, 1)
    } else {
        Rounds::new(bounds[0], bounds[1], bounds.get(2).copied().unwrap_or(1))
    }
}

fn assigned_in<'f>(block: &Block<'f>, names: &mut BTreeSet<&'f str>) {
    for (statement, _) in block {
        match statement {
            Statement::Assign { patterns, .. } => {
                names.extend(patterns.iter().flat_map(|pattern| &pattern.targets).map(|target| target.name))
            }
            Statement::Update { target, .. } => names.extend([target.name]),
            Statement::For { counter, body, .. } => {
                names.insert(counter);
                assigned_in(body, names);
            }
            Statement::Value(_) | Statement::BreakIf(_) => {}
        }
    }
}
