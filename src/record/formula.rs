//! Builds a fused elementwise formula, and writes the WGSL for it.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Write;

use super::log_magnitude::LogMagnitude;
use super::tensor::Tensor;
use crate::dtype::DType;

/// The long functions, in groups: the files of `math/` that they need, which are included only on demand, their names,
/// and about how many simple operations one of them takes.
const LIBRARIES: [(&[&str], &[&str], u64); 6] = [
    (&["division"], &["div", "square_root", "hypotenuse"], 4),
    (&["exponential"], &["exponential", "logarithm", "hyperbolic_tangent", "power", "even_power", "odd_power"], 32),
    (&["exponential"], &["exponential_minus_one", "logarithm_of_one_plus"], 64),
    (&["trigonometry"], &["sine", "cosine"], 32),
    (&["division", "angles"], &["angle", "arc_cosine"], 32),
    (&["division", "remainder"], &["floored_remainder", "floored_quotient"], 32),
];

/// A value in a [`Formula`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    line: usize,
    pub dtype: DType,
}

#[derive(Debug)]
enum Line {
    /// An entry of the operand at this position.
    Load(usize),
    /// The constant at this position.
    Constant(usize),
    Cast(Term),
    /// A function of the ring's prelude or of a file in `math/`.
    Call(&'static str, Vec<Term>),
}

/// A formula in the making. Its methods take `&self`, so that calls nest: `f.mul(f.read(a), f.read(b))`.
///
/// A shader has the arithmetic of one ring. So terms of other number types can be loaded and cast, and nothing else;
/// truth values and indices can be computed with in any ring.
#[derive(Debug)]
pub(crate) struct Formula {
    pub ring: DType,
    lines: RefCell<Vec<(Line, DType)>>,
    operands: RefCell<Vec<Tensor>>,
    constants: RefCell<Vec<u64>>,
}

/// Declares a method for each function of the shaders that gives an element of the ring.
macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*);)*) => {$(
        $(#[$doc])*
        pub fn $name(&self, $($argument: Term),*) -> Term {
            self.call(stringify!($name), &[$($argument),*], self.ring)
        }
    )*};
}

impl Formula {
    /// With the status and the result, the eight bindings that every adapter has.
    pub const MAX_OPERANDS: usize = 6;
    pub const MAX_CONSTANTS: usize = 16;

    pub fn new(ring: DType) -> Self {
        Self { ring, lines: RefCell::default(), operands: RefCell::default(), constants: RefCell::default() }
    }

    /// The simple operations in a long function, which is one from the files of `math/` that are included on demand.
    pub fn length_of(function: &str) -> Option<u64> {
        library_of(function).map(|(_, cost)| cost)
    }

    fn push(&self, line: Line, dtype: DType) -> Term {
        Term { line: append(&self.lines, (line, dtype)), dtype }
    }

    /// The entries of a tensor, in its own type.
    pub fn load(&self, tensor: &Tensor) -> Term {
        self.push(Line::Load(append(&self.operands, tensor.clone())), tensor.dtype)
    }

    /// The entries of a tensor, converted to the ring.
    pub fn read(&self, tensor: &Tensor) -> Term {
        self.cast(self.load(tensor), self.ring)
    }

    /// The entry of a type that has these bits.
    pub fn typed_constant(&self, bits: u64, dtype: DType) -> Term {
        self.push(Line::Constant(append(&self.constants, bits)), dtype)
    }

    /// The element of the ring that has these bits.
    pub fn constant(&self, bits: u64) -> Term {
        self.typed_constant(bits, self.ring)
    }

    /// The nearest element of a ring of floats.
    pub fn float(&self, value: f64) -> Term {
        self.constant(if self.ring.bytes() == 4 { (value as f32).to_bits().into() } else { value.to_bits() })
    }

    /// A log magnitude as a plain word.
    pub fn magnitude(&self, magnitude: LogMagnitude) -> Term {
        self.typed_constant(magnitude.0.into(), DType::WORDS)
    }

    /// A term in another type, which is the ring, truth values or indices.
    pub fn cast(&self, term: Term, dtype: DType) -> Term {
        if term.dtype == dtype { term } else { self.push(Line::Cast(term), dtype) }
    }

    /// Any function of the shaders, whose result has the type `dtype`.
    pub fn call(&self, function: &'static str, arguments: &[Term], dtype: DType) -> Term {
        self.push(Line::Call(function, arguments.to_vec()), dtype)
    }

    functions! {
        add(a, b);
        sub(a, b);
        mul(a, b);
        /// a·b + c.
        mul_add(a, b, c);
        /// The larger of two plain words.
        max(a, b);
        /// `a` if the word is not 0, and else `b`.
        if_set(word, a, b);
        /// `a` if the word `left` is below `right`, and else `b`.
        if_less(left, right, a, b);
        /// `x` over the power of two of a log magnitude.
        normalized(x, magnitude);
        /// `x` over the powers of two of two log magnitudes.
        equilibrated(x, line_magnitude, cross_magnitude);
        /// `x` over the power of two of one log magnitude, and times that of another.
        rescaled(x, over, times);
        /// `x`, moved by about one rounding.
        jittered(x);
        /// a − b, or zero if underflow explains that.
        normal_gap(a, b);
        /// `x`, or `substitute` if the log magnitude is that of something that is not finite.
        unless_spoiled(x, magnitude, substitute);
    }

    pub fn operands(&self) -> Vec<Tensor> {
        self.operands.borrow().clone()
    }

    pub fn constants(&self) -> Vec<u64> {
        self.constants.borrow().clone()
    }

    /// The files of `math/` that it needs.
    pub fn libraries(&self) -> BTreeSet<&'static str> {
        self.lines
            .borrow()
            .iter()
            .filter_map(|(line, _)| line.library())
            .flat_map(|(files, _)| files)
            .copied()
            .collect()
    }

    /// Whether it has truth values or indices.
    pub fn has_integers(&self) -> bool {
        self.lines.borrow().iter().any(|(_, dtype)| !dtype.is_number())
    }

    pub fn has_two_word_residues(&self) -> bool {
        self.lines.borrow().iter().any(|(_, dtype)| matches!(dtype, DType::Mod64(_)))
    }

    /// Whether it has floats or exact numbers.
    pub fn has_numbers(&self) -> bool {
        self.lines.borrow().iter().any(|(_, dtype)| dtype.is_number())
    }

    /// Whether it computes anything, and does more than copy and convert.
    pub fn has_calls(&self) -> bool {
        self.lines.borrow().iter().any(|(line, _)| matches!(line, Line::Call(..)))
    }

    /// Its length in simple operations.
    pub fn cost(&self) -> u64 {
        self.lines.borrow().iter().map(|(line, _)| line.library().map_or(1, |(_, cost)| cost)).sum()
    }

    /// At most how often the loops in its functions run.
    pub fn iterations(&self) -> u64 {
        let rounds = |(line, dtype): &(Line, DType)| match line {
            Line::Call(function, _) => Self::iterations_of(function, *dtype),
            _ => 0,
        };
        self.lines.borrow().iter().map(rounds).sum()
    }

    /// The same for one function. An inverse mod m takes a round for each bit of its exponent, and a remainder one for
    /// every 8 to 11 bits between the exponents of its operands.
    pub fn iterations_of(function: &str, dtype: DType) -> u64 {
        match function {
            "unit_inverse" => 8 * dtype.bytes() + 1,
            "floored_remainder" | "floored_quotient" => 24 * dtype.bytes(),
            _ => 0,
        }
    }

    /// The body of `fn formula`, which returns `result`. The constants are among the kernel's parameters.
    pub fn body(&self, result: Term) -> String {
        self.body_with(result, |position, _| format!("constant_words({position}u)"))
    }

    /// The same with the constants written out, in a way that keeps compilers from folding 0·x or x + 0.
    pub fn closed_body(&self, result: Term) -> String {
        self.body_with(result, |_, bits| format!("(vec2({}u, {}u) + opaque_zero())", bits as u32, bits >> 32))
    }

    /// `words` gives the two words of a constant from its position and its bits.
    fn body_with(&self, result: Term, words: impl Fn(usize, u64) -> String) -> String {
        let (mut body, words) = (String::new(), |position: usize| words(position, self.constants.borrow()[position]));
        for (index, (line, dtype)) in self.lines.borrow().iter().enumerate() {
            let value = match line {
                Line::Load(operand) => format!("x{operand}"),
                Line::Constant(position) if *dtype == self.ring => format!("constant({})", words(*position)),
                Line::Constant(position) => format!("bitcast<{}>({}.x)", dtype.wgsl(), words(*position)),
                Line::Cast(term) => cast(*term, *dtype),
                Line::Call(function, arguments) => {
                    let arguments: Vec<String> = arguments.iter().map(|term| format!("t{}", term.line)).collect();
                    let call = format!("{function}({})", arguments.join(", "));
                    // Each operation rounds on its own, as in NumPy, whatever the driver would fuse.
                    if dtype.rounds() { format!("rounded({call})") } else { call }
                }
            };
            let _ = writeln!(body, "    let t{index} = {value};");
        }
        body + &format!("    return t{};", result.line)
    }
}

impl Line {
    fn library(&self) -> Option<(&'static [&'static str], u64)> {
        if let Self::Call(function, _) = self { library_of(function) } else { None }
    }
}

fn library_of(function: &str) -> Option<(&'static [&'static str], u64)> {
    LIBRARIES.iter().find(|(_, functions, _)| functions.contains(&function)).map(|&(files, _, cost)| (files, cost))
}

/// Adds an item to a list, and returns its position.
fn append<T>(list: &RefCell<Vec<T>>, item: T) -> usize {
    let mut list = list.borrow_mut();
    list.push(item);
    list.len() - 1
}

/// The WGSL for a term in another type. The ring is whichever of the two is a number type, or `to` if both are.
fn cast(term: Term, to: DType) -> String {
    use DType::{Bool, C64, C128, F32, F64, Field, I32, Mod, Mod64};
    let (x, float) = (format!("t{}", term.line), to.wgsl());
    match (term.dtype, to) {
        (F32 | F64 | Mod(_) | Field(_) | Bool | I32, F32 | F64) => format!("{float}({x})"),
        (Mod64(_), F32 | F64) => format!("fma({float}({x}.y), 4294967296.0, {float}({x}.x))"),
        (Mod(from), Mod(to)) if from.modulus() > to.modulus() => format!("reduce_word({x})"),
        (Field(_), Mod(_)) => format!("reduce_word({x})"),
        (Mod(_) | Bool, Mod(_)) | (Bool, Field(_)) => x,
        (Mod64(_), Mod(_)) => format!("reduce_pair(reduce_word({x}.y), {x}.x)"),
        (Mod64(_), Mod64(_)) => format!("reduce_words({x})"),
        (Mod(_) | Field(_) | Bool, Mod64(_)) => format!("from_words({x}, 0u)"),
        (I32, Mod(_) | Mod64(_)) => format!("residue_of_i32({x})"),
        (Mod(_) | Field(_) | I32, Field(_)) => format!("element(bitcast<u32>({x}), 0u)"),
        (Mod64(_), Field(_)) => format!("element({x}.x, {x}.y)"),
        // The graph refuses this cast, and no shader has the function.
        (F32 | F64, Mod(_) | Mod64(_) | Field(_)) => format!("residue_of_a_rounded_number({x})"),
        // The graph takes complex values apart before any formula.
        (C64 | C128, _) | (_, C64 | C128) => format!("cast_of_a_complex_number({x})"),
        (F32 | F64, I32) => format!("truncated({x})"),
        (Mod(_) | Field(_) | Bool | I32, I32) => format!("bitcast<i32>({x})"),
        (Mod64(_), I32) => format!("bitcast<i32>({x}.x)"),
        (F32 | F64, Bool) => format!("u32(!is_zero({x}))"),
        (Mod(_) | Field(_) | Bool | I32, Bool) => format!("u32({x} != 0)"),
        (Mod64(_), Bool) => format!("u32(({x}.x | {x}.y) != 0u)"),
    }
}
