//! Random scripts against a plain interpreter, which runs one member at a time and really leaves a loop at a break.
//!
//! All arithmetic is mod 7. In floats a script reduces each value that it keeps, so that it is exact there too.

use std::collections::HashMap;

use fastrand::Rng;
use kronwave::ndarray::{Array1, Array2, ArrayD, Axis, IxDyn, concatenate, stack};
use kronwave::{F32, Gpu, Modular, Warning};

use crate::support::{TestRing, attempt, both_lowerings, has_run};

const MODULUS: i64 = 7;
const ORDER: usize = 4;
/// Two scalars, two vectors and two matrices for each member.
const NAMES: [[&str; 2]; 3] = [["r", "s"], ["u", "v"], ["A", "B"]];
const COUNTERS: [&str; 2] = ["i", "j"];

type Array = ArrayD<i64>;
type Names = HashMap<&'static str, Array>;

/// Some text, and what it does for one member.
struct Code<T> {
    text: String,
    run: Box<dyn Fn(&mut Names) -> T>,
}

fn code<T>(text: impl Into<String>, run: impl Fn(&mut Names) -> T + 'static) -> Code<T> {
    Code { text: text.into(), run: Box::new(run) }
}

fn scalar(value: i64) -> Array {
    ArrayD::from_elem(IxDyn(&[]), value)
}

fn as_matrix(array: Array) -> Array2<i64> {
    array.into_shape_clone((ORDER, ORDER)).unwrap()
}

fn determinant(a: &Array2<i64>) -> i64 {
    let minor = |col: usize| {
        a.select(Axis(0), &Vec::from_iter(1..a.nrows()))
            .select(Axis(1), &Vec::from_iter((0..a.ncols()).filter(|&other| other != col)))
    };
    if a.is_empty() {
        1
    } else {
        (0..a.ncols()).map(|col| (-1i64).pow(col as u32) * a[[0, col]] * determinant(&minor(col))).sum()
    }
}

struct Writer {
    rng: Rng,
    in_floats: bool,
    /// How many loops are open.
    depth: usize,
}

impl Writer {
    /// An index below `ORDER`.
    fn index(&mut self) -> Code<usize> {
        let (constant, counter) = (self.rng.usize(..ORDER), self.rng.choice(&COUNTERS[..self.depth]).copied());
        match (counter, self.rng.u8(..3)) {
            (Some(counter), 0) => code(counter, move |names| names[counter][[]] as usize),
            (Some(counter), 1) => code(format!("-1 - {counter}"), move |names| ORDER - 1 - names[counter][[]] as usize),
            _ => code(constant.to_string(), move |_| constant),
        }
    }

    /// An expression with so many axes after that of the members.
    fn expression(&mut self, rank: usize, levels: u32) -> Code<Array> {
        if levels == 0 {
            let name = NAMES[rank][self.rng.usize(..2)];
            return code(name, move |names| names[name].clone());
        }
        let unary = |writer: &mut Self, rank: usize, pattern: &str, function: fn(Array) -> Array| {
            let x = writer.expression(rank, levels - 1);
            code(pattern.replace('X', &x.text), move |names| function((x.run)(names)))
        };
        let binary = |writer: &mut Self, ranks: [usize; 2], pattern: &str, function: fn(Array, Array) -> Array| {
            let [x, y] = ranks.map(|rank| writer.expression(rank, levels - 1));
            code(pattern.replace('X', &x.text).replace('Y', &y.text), move |names| {
                function((x.run)(names), (y.run)(names))
            })
        };
        match (rank, self.rng.u8(..10)) {
            (_, 0) => binary(self, [rank; 2], "(X - Y)", |x, y| x - y),
            (_, 1) => binary(self, [rank; 2], "(X * Y + 1)", |x, y| x * y + 1),
            (_, 2) => {
                let (x, index) = (self.expression(rank, levels - 1), self.index());
                code(format!("({} + ({}))", x.text, index.text), move |names| {
                    let position = (index.run)(names) as i64;
                    (x.run)(names) + if index.text.starts_with('-') { position - ORDER as i64 } else { position }
                })
            }
            (0 | 1, 3 | 4) => {
                let (x, index) = (self.expression(rank + 1, levels - 1), self.index());
                code(format!("{}[:, {}]", x.text, index.text), move |names| {
                    (x.run)(names).index_axis_move(Axis(0), (index.run)(names))
                })
            }
            (0 | 1, 5) => unary(self, rank + 1, "sum(X, axis=1)", |x| x.sum_axis(Axis(0))),
            (0, 6) if !self.in_floats => unary(self, 2, "det(X)", |x| scalar(determinant(&as_matrix(x)))),
            (0, 7) => unary(self, 2, "trace(X)", |x| scalar(as_matrix(x).diag().sum())),
            (0, _) => self.expression(0, 0),
            (1, 6) => binary(self, [2, 1], "(X @ Y[..., None])[..., 0]", |a, v| (a * v).sum_axis(Axis(1))),
            (1, 7) => binary(self, [1, 0], "concat([X[:, 1:], Y[:, None]], axis=1)", |v, s| {
                v.iter().skip(1).chain(&s).copied().collect::<Array1<_>>().into_dyn()
            }),
            (1, 8) => unary(self, 1, "X[:, ::-1]", |v| v.select(Axis(0), &[3, 2, 1, 0])),
            (1, _) => unary(self, 1, "cumsum(X, axis=1)", |mut v| {
                v.accumulate_axis_inplace(Axis(0), |before, own| *own += before);
                v
            }),
            (_, 3 | 4) => binary(self, [2, 2], "(X @ Y)", |a, b| as_matrix(a).dot(&as_matrix(b)).into_dyn()),
            (_, 5) => unary(self, 2, "X.mT", |a| a.reversed_axes()),
            (_, 6) => binary(self, [1, 1], "(X[..., None] * Y[:, None])", |u, v| &u.insert_axis(Axis(1)) * &v),
            (_, 7) if !self.in_floats => binary(self, [2, 2], "solve(tril(X, -1) + eye(4), Y)", |a, mut b| {
                for (row, earlier) in (0..ORDER).flat_map(|row| (0..row).map(move |earlier| (row, earlier))) {
                    let known = &b.index_axis(Axis(0), earlier) * a[[row, earlier]];
                    b.index_axis_mut(Axis(0), row).zip_mut_with(&known, |own, known| *own = (*own - known) % MODULUS);
                }
                b
            }),
            (_, 8) => unary(self, 2, "triu(X)", |a| {
                ArrayD::from_shape_fn(a.shape(), |at| if at[1] >= at[0] { a[at] } else { 0 })
            }),
            _ => self.expression(2, 0),
        }
    }

    fn reduced(&mut self, rank: usize) -> Code<Array> {
        let levels = self.rng.u32(..3);
        let x = self.expression(rank, levels);
        let text = if self.in_floats && levels > 0 { format!("({0} - 7 * floor({0} / 7))", x.text) } else { x.text };
        code(text, move |names| (x.run)(names).mapv(|entry| entry.rem_euclid(MODULUS)))
    }

    /// A statement, which tells whether it breaks.
    fn statement(&mut self) -> Code<bool> {
        let (rank, which) = (self.rng.usize(..3), self.rng.usize(..2));
        let (name, other) = (NAMES[rank][which], NAMES[rank][1 - which]);
        match self.rng.u8(..12) {
            0 | 1 if self.depth > 0 => {
                let (x, wanted) = (self.reduced(0), self.rng.i64(0..MODULUS));
                code(format!("if {} == {wanted}: break", x.text), move |names| (x.run)(names)[[]] == wanted)
            }
            2 if self.depth > 0 => {
                let (counter, wanted) = (COUNTERS[self.depth - 1], self.rng.i64(0..5));
                code(format!("if {counter} == {wanted}: break"), move |names| names[counter][[]] == wanted)
            }
            3 if self.depth < COUNTERS.len() => self.for_loop(),
            4 | 5 if rank > 0 => {
                let (index, x) = (self.index(), self.reduced(rank - 1));
                code(format!("{name}[:, {}] = {}", index.text, x.text), move |names| {
                    let (index, x) = ((index.run)(names), (x.run)(names));
                    names.get_mut(name).unwrap().index_axis_mut(Axis(0), index).assign(&x);
                    false
                })
            }
            6 => code(format!("{name}, {other} = {other}, {name}"), move |names| {
                names.extend([(name, names[other].clone()), (other, names[name].clone())]);
                false
            }),
            _ => {
                let x = self.reduced(rank);
                code(format!("{name} = {}", x.text), move |names| {
                    let value = (x.run)(names);
                    names.insert(name, value);
                    false
                })
            }
        }
    }

    fn for_loop(&mut self) -> Code<bool> {
        let (counter, rounds) =
            (COUNTERS[self.depth], if self.rng.u8(..5) == 0 { self.rng.usize(..ORDER) } else { ORDER });
        self.depth += 1;
        let body: Vec<_> = (0..self.rng.usize(1..6)).map(|_| self.statement()).collect();
        self.depth -= 1;
        let lines: String =
            body.iter().flat_map(|statement| statement.text.lines()).map(|line| format!("\n    {line}")).collect();
        code(format!("for {counter} in range({rounds}):{lines}"), move |names| {
            for round in 0..rounds {
                names.insert(counter, scalar(round as i64));
                if body.iter().any(|statement| (statement.run)(names)) {
                    break;
                }
            }
            false
        })
    }
}

/// Returns how many runs were resident.
fn check<R: TestRing>(gpus: &[Gpu], ring: R, seed: u64) -> usize {
    let mut writer = Writer { rng: Rng::with_seed(seed), in_floats: ring.dtype().modulus().is_none(), depth: 0 };
    let (script, members) = (writer.for_loop(), [2, 5, ORDER][seed as usize % 3]);
    let names = || NAMES.iter().enumerate().flat_map(|(rank, names)| names.map(|name| (name, rank)));
    let mut draw = |rank| ArrayD::from_shape_simple_fn(vec![ORDER; rank], || writer.rng.i64(0..MODULUS));
    let mut states: Vec<Names> =
        (0..members).map(|_| names().map(|(name, rank)| (name, draw(rank))).collect()).collect();
    let gathered = |states: &[Names], name| {
        stack(Axis(0), &Vec::from_iter(states.iter().map(|state| state[name].view()))).unwrap().mapv(|x| x as f64)
    };
    let inputs: Vec<_> = names().map(|(name, _)| (name, gathered(&states, name))).collect();
    let inputs: Vec<_> = inputs.iter().map(|(name, array)| (*name, array)).collect();

    states.iter_mut().for_each(|state| assert!(!(script.run)(state)));
    // Some names are left out, so that parts of the state are not needed.
    let shown: Vec<_> = names().map(|(name, _)| name).filter(|&name| name == "u" || writer.rng.u8(..4) > 0).collect();
    let wanted: Vec<_> = shown.iter().map(|name| gathered(&states, name).flatten().into_owned()).collect();
    let wanted = concatenate(Axis(0), &Vec::from_iter(wanted.iter().map(|part| part.view()))).unwrap().into_dyn();
    let text = format!("{}\nconcat([{}], axis=None)", script.text, shown.join(", "));
    let is_resident = |gpu: &&Gpu| {
        let (got, report) =
            attempt(gpu, ring, &text, &inputs).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
        assert_eq!(got, wanted, "seed {seed}\n{text}");
        assert!(
            report.stats.submissions == 1
                && report.warnings.iter().all(|warning| matches!(warning, Warning::NotStopped { .. })),
            "seed {seed}: {report:?}"
        );
        has_run(&report, "resident")
    };
    gpus.iter().filter(is_resident).count()
}

/// `KRONWAVE_TEST_SCRIPTS` asks for another number of them.
fn seeds() -> std::ops::Range<u64> {
    let usual = if both_lowerings()[0].adapter().software { 15 } else { 30 };
    0..std::env::var("KRONWAVE_TEST_SCRIPTS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn residues_agree_with_an_interpreter() {
    let ring = Modular::new(MODULUS as u64).unwrap();
    assert!(seeds().map(|seed| check(&both_lowerings(), ring, seed)).sum::<usize>() > seeds().count() / 3);
}

#[test]
fn floats_agree_with_an_interpreter() {
    assert!(seeds().map(|seed| check(&both_lowerings(), F32, 1_000_000 + seed)).sum::<usize>() > seeds().count() / 3);
}
