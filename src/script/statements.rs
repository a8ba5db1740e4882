//! The grammar of statements, which are separated by `;` or by lines:
//!
//! ```text
//! statement = {targets "="} values | target operator "=" values | "if" comparison ":" "break"
//!           | "for" name "in" "range" "(" arguments ")" ":" block
//! target    = name ["[" index "]"]
//! ```
//!
//! No word is reserved, so an input may be named `in` or `lambda`.

use super::caret::{Located, Mistake};
use super::syntax::{Action, Expression, LEVELS, Operator, Parser, Step};
use super::token::Kind;
use crate::ops::loops::{MOST_DEPTH, too_deep};

/// Python's statements that a script does not have.
const MISSING: [&str; 17] = [
    "assert", "class", "continue", "def", "del", "elif", "else", "from", "global", "import", "nonlocal", "pass",
    "raise", "return", "try", "while", "with",
];

/// What an assignment sets.
pub(super) struct Target<'f> {
    pub name: &'f str,
    pub index: Option<Expression<'f>>,
    pub at: usize,
}

pub(super) enum Statement<'f> {
    Value(Expression<'f>),
    /// In `a = b, c = x` there are two patterns. One that `unpacks` takes the items of the value.
    Assign {
        patterns: Vec<Pattern<'f>>,
        value: Expression<'f>,
    },
    /// `target += value` and its like.
    Update {
        target: Target<'f>,
        operator: (Operator, usize),
        value: Expression<'f>,
    },
    For {
        counter: &'f str,
        range: Expression<'f>,
        body: Block<'f>,
    },
    BreakIf(Expression<'f>),
}

pub(super) struct Pattern<'f> {
    pub targets: Vec<Target<'f>>,
    pub unpacks: bool,
}

/// Statements, each with its first byte.
pub(super) type Block<'f> = Vec<(Statement<'f>, usize)>;

/// The statements of a script, and whether it is one formula. That may run over several lines with no brackets.
pub(super) fn parse(script: &str) -> Located<(Block<'_>, bool)> {
    let mut parser = Parser::new(script, false);
    let mistake = match parser.expression() {
        Ok(formula) if parser.next.kind == Kind::End => return Ok((vec![(Statement::Value(formula), 0)], true)),
        Ok(_) => parser.expected("an operator"),
        Err(mistake) => mistake,
    };
    let mut parser = Parser::new(script, true);
    if parser.next.kind == Kind::End {
        return Err(mistake);
    }
    let block = parser
        .block(0)
        .and_then(|block| if parser.next.kind == Kind::End { Ok(block) } else { Err(parser.misplaced()) });
    // The reading that got further is the one that was meant.
    block.map(|block| (block, false)).map_err(|own| if own.at > mistake.at || own.is_certain { own } else { mistake })
}

impl<'f> Parser<'f> {
    /// The spaces before the next token, which must start its line.
    fn indentation(&self) -> &'f str {
        let before = &self.script[..self.next.at];
        &before[before.rfind('\n').map_or(0, |end| end + 1)..]
    }

    fn misplaced(&self) -> Mistake {
        Mistake::input(self.next.at, "this line is indented like none of the lines that it could follow")
    }

    /// The lines that are indented as the next is, inside so many loops.
    fn block(&mut self, depth: usize) -> Located<Block<'f>> {
        let (indentation, mut block) = (self.indentation(), Block::new());
        while self.next.kind != Kind::End && self.indentation().starts_with(indentation) {
            if self.indentation() != indentation {
                return Err(self.misplaced());
            }
            let (at, following) = (self.next.at, self.following());
            match self.next.text {
                "for" if following.kind == Kind::Name => block.push((self.for_loop(depth)?, at)),
                "if" if !following.text.ends_with('=') && following.text != "," => {
                    block.push((self.break_if(depth)?, at))
                }
                _ => self.line(&mut block)?,
            }
        }
        Ok(block)
    }

    /// Statements with no block of their own, up to the start of the next line.
    fn line(&mut self, block: &mut Block<'f>) -> Located<()> {
        loop {
            let at = self.next.at;
            block.push((self.simple_statement()?, at));
            if self.take(";").is_none() || matches!(self.next.kind, Kind::Newline | Kind::End) {
                return self.end_of_line("an operator or the end of the line");
            }
        }
    }

    fn end_of_line(&mut self, wanted: &str) -> Located<()> {
        if !matches!(self.next.kind, Kind::Newline | Kind::End) {
            return Err(self.expected(wanted));
        }
        self.advance();
        Ok(())
    }

    /// Takes a colon. Returns whether the body is on the next line, which must be indented further than `outer`.
    fn colon(&mut self, outer: &str) -> Located<bool> {
        self.expect(":", "':'")?;
        if self.next.kind != Kind::Newline {
            return Ok(false);
        }
        self.advance();
        let own = self.indentation();
        if self.next.kind != Kind::End && own.len() > outer.len() && own.starts_with(outer) {
            Ok(true)
        } else {
            Err(self.expected("an indented line"))
        }
    }

    fn for_loop(&mut self, depth: usize) -> Located<Statement<'f>> {
        let (outer, at, counter) = (self.indentation(), self.advance().at, self.advance().text);
        if depth == MOST_DEPTH {
            return Err(Mistake::new(at, too_deep()));
        }
        self.expect("in", "'in'")?;
        let (at, mut range) = (self.next.at, self.expression()?);
        match range.last_mut() {
            Some((action @ Action::Call("range", 1..=3), _)) => *action = Action::Sequence(action.operand_count()),
            _ => {
                return Err(Mistake::input(
                    at,
                    "a loop runs over range(stop), range(start, stop) or range(start, stop, step)",
                ));
            }
        }
        let mut body = Block::new();
        if self.colon(outer)? {
            body = self.block(depth + 1)?
        } else {
            self.line(&mut body)?
        }
        Ok(Statement::For { counter, range, body })
    }

    fn break_if(&mut self, depth: usize) -> Located<Statement<'f>> {
        let (outer, at) = (self.indentation(), self.advance().at);
        let condition = self.expression()?;
        self.colon(outer)?;
        if self.take("break").is_none() {
            return Err(Mistake::input(
                self.next.at,
                "an if can only break; to choose between values, write where(condition, x, y)",
            ));
        } else if depth == 0 {
            return Err(Mistake::input(at, "this break is in no loop").certain());
        }
        self.take(";");
        self.end_of_line("the end of the line").map(|()| Statement::BreakIf(condition))
    }

    fn simple_statement(&mut self) -> Located<Statement<'f>> {
        let (first, following) = (self.next, self.following());
        let is_keyword =
            following.kind != Kind::Symbol || following.text == ":" || (first.text == "while" && following.text == "(");
        let refusal = match first.text {
            "break" if is_keyword => "a break needs a condition, as in: if error < 1e-9: break".into(),
            "for" | "if" if is_keyword => format!("{} must start its line", first.text),
            "while" if is_keyword => {
                "there is no while; write for t in range(10**9):, and in it if CONDITION: break".into()
            }
            word if is_keyword && MISSING.contains(&word) => {
                format!("a script has no {word}; it has assignments, for loops and if CONDITION: break")
            }
            _ => String::new(),
        };
        if !refusal.is_empty() {
            return Err(Mistake::input(first.at, refusal).certain());
        }

        let (mut patterns, mut value) = (Vec::new(), self.values()?);
        let operators = LEVELS[1..].iter().copied().flatten().chain(&[("**", Operator::Pow)]);
        if let Some(&(_, operator)) = { operators }.find(|(text, _)| self.next.text.strip_suffix('=') == Some(text)) {
            return Ok(Statement::Update {
                target: target(&value)?,
                operator: (operator, self.advance().at),
                value: self.values()?,
            });
        }
        while self.take("=").is_some() {
            patterns.push(pattern(&value)?);
            value = self.values()?;
        }
        Ok(if patterns.is_empty() { Statement::Value(value) } else { Statement::Assign { patterns, value } })
    }

    /// An expression, or a tuple with no brackets.
    fn values(&mut self) -> Located<Expression<'f>> {
        let (at, mut steps, mut count) = (self.next.at, self.expression()?, 1);
        if self.next.text != "," {
            return Ok(steps);
        }
        while self.take(",").is_some() && !matches!(self.next.kind, Kind::Newline | Kind::End) && self.next.text != "="
        {
            steps.extend(self.expression()?);
            count += 1;
        }
        steps.push((Action::Sequence(count), at));
        Ok(steps)
    }
}

/// The steps of each operand of the last step.
fn operands<'s, 'f>(steps: &'s [Step<'f>]) -> Vec<&'s [Step<'f>]> {
    let mut starts = Vec::new();
    for (position, (action, _)) in steps[..steps.len() - 1].iter().enumerate() {
        let start = starts.drain(starts.len() - action.operand_count()..).next().unwrap_or(position);
        starts.push(start);
    }
    starts.push(steps.len() - 1);
    starts.windows(2).map(|ends| &steps[ends[0]..ends[1]]).collect()
}

fn pattern<'f>(steps: &[Step<'f>]) -> Located<Pattern<'f>> {
    let unpacks = matches!(steps, [.., (Action::Sequence(1..), _)]);
    let targets = if unpacks { operands(steps) } else { vec![steps] };
    Ok(Pattern { targets: targets.into_iter().map(target).collect::<Located<_>>()?, unpacks })
}

fn target<'f>(steps: &[Step<'f>]) -> Located<Target<'f>> {
    match (steps, &operands(steps)[..]) {
        (&[(Action::Name(name), at)], _) => Ok(Target { name, index: None, at }),
        ([.., (Action::Subscript, _)], &[&[(Action::Name(name), at)], index]) => {
            Ok(Target { name, index: Some(index.to_vec()), at })
        }
        _ => {
            Err(Mistake::input(steps[0].1, "only a name, or a name with one index such as x[i, j], can be assigned to")
                .certain())
        }
    }
}
