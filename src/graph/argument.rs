//! The arguments of functions, and how a function reads its axes, shapes and flags from them.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

use num_complex::Complex64;

use super::Value;
use crate::dtype::{DType, Literal};
use crate::{Error, Integer, Result};

/// An argument of a [`Function`](crate::untyped::Function). Values, numbers and ranges convert to one, and so do tuples and
/// arrays of those: `(.., 1..3, -1)` is the index `[:, 1:3, -1]`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Argument {
    /// A value of the graph.
    Array(Value),
    /// A scalar, an exponent or a size.
    Literal(Literal),
    /// `True` or `False`.
    Truth(bool),
    /// A tuple or a list: a shape, some axes, arrays to join, or the parts of an index.
    Sequence(Vec<Argument>),
    /// `start:stop:step` in an index, with Python's meaning.
    #[expect(missing_docs, reason = "they are Python's")]
    Slice { start: Option<i64>, stop: Option<i64>, step: Option<i64> },
    /// `...` in an index.
    Ellipsis,
    /// `None`: a new axis in an index, and elsewhere an argument that is left out.
    None,
}

impl From<Value> for Argument {
    fn from(value: Value) -> Self {
        Self::Array(value)
    }
}

impl From<Integer> for Argument {
    fn from(whole: Integer) -> Self {
        Self::Literal(Literal::Whole(whole))
    }
}

impl From<f64> for Argument {
    fn from(real: f64) -> Self {
        Self::Literal(Literal::Real(real))
    }
}

impl From<Complex64> for Argument {
    fn from(complex: Complex64) -> Self {
        Self::Literal(Literal::Complex(complex))
    }
}

macro_rules! wholes {
    ($($type:ty),*) => {$(
        impl From<$type> for Argument {
            fn from(whole: $type) -> Self {
                Integer::from(whole).into()
            }
        }
    )*};
}

wholes!(i32, i64, usize);

macro_rules! tuples {
    ($(($($item:ident: $type:ident),*))*) => {$(
        impl<$($type: Into<Argument>),*> From<($($type,)*)> for Argument {
            fn from(($($item,)*): ($($type,)*)) -> Self {
                Self::Sequence(vec![$($item.into()),*])
            }
        }
    )*};
}

tuples!((a: A, b: B) (a: A, b: B, c: C) (a: A, b: B, c: C, d: D) (a: A, b: B, c: C, d: D, e: E));

impl<T: Into<Argument>, const N: usize> From<[T; N]> for Argument {
    fn from(items: [T; N]) -> Self {
        items.into_iter().collect()
    }
}

impl From<bool> for Argument {
    fn from(truth: bool) -> Self {
        Self::Truth(truth)
    }
}

impl<T: Into<Argument>> FromIterator<T> for Argument {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::Sequence(items.into_iter().map(Into::into).collect())
    }
}

macro_rules! slices {
    ($($range:ident: $type:ty => $start:expr, $stop:expr;)*) => {$(
        impl From<$type> for Argument {
            fn from($range: $type) -> Self {
                Self::Slice { start: $start, stop: $stop, step: None }
            }
        }
    )*};
}

slices! {
    range: Range<i64> => Some(range.start), Some(range.end);
    range: RangeFrom<i64> => Some(range.start), None;
    range: RangeTo<i64> => None, Some(range.end);
    _all: RangeFull => None, None;
}

impl Argument {
    /// The value, if this is an array.
    pub fn array(&self) -> Option<Value> {
        if let Self::Array(value) = self { Some(*value) } else { None }
    }

    /// The integer, if this is a whole number.
    pub fn whole(&self) -> Option<&Integer> {
        if let Self::Literal(Literal::Whole(whole)) = self { Some(whole) } else { None }
    }

    pub(super) fn integer(&self) -> Result<Integer> {
        let not_whole = || Error::Input("this must be a whole number in the formula, such as 9, 1e6 or 2**127".into());
        self.whole().cloned().ok_or_else(not_whole)
    }

    /// Itself, or all that is in its sequences at any depth.
    pub(crate) fn leaves(&self) -> Vec<&Self> {
        if let Self::Sequence(items) = self { items.iter().flat_map(Self::leaves).collect() } else { vec![self] }
    }

    /// Itself, or the items of its sequence.
    pub fn items(&self) -> &[Self] {
        if let Self::Sequence(items) = self { items } else { std::slice::from_ref(self) }
    }

    /// The integer that an index, an axis or an extent is. One past the range of `i64` is as good as its end.
    pub(crate) fn index(&self) -> Result<i64> {
        let whole = self.integer()?;
        Ok(i64::try_from(&whole.0).unwrap_or(if whole.is_negative() { -i64::MAX } else { i64::MAX }).max(-i64::MAX))
    }

    pub(crate) fn size(&self) -> Result<u64> {
        let whole = self.integer()?;
        if whole.is_negative() {
            return Err(Error::Input("a size must not be negative".into()));
        }
        whole.to_u64().ok_or_else(|| Error::Limit("this size is too large for an array".into()))
    }
}

/// The arguments of a call, sorted by the kinds of their parameters.
#[derive(Clone)]
pub(crate) struct Arguments<'a> {
    /// The one type that all the arrays but a condition have been given.
    pub dtype: DType,
    pub arrays: Vec<Value>,
    pub integers: Vec<Integer>,
    pub sizes: Vec<u64>,
    /// As the caller wrote them, in the order of the parameters.
    pub given: &'a [Argument],
    /// The position of the result that is wanted, if the function has several.
    pub result: usize,
}

impl Arguments<'_> {
    pub fn arrays<const N: usize>(&self) -> [Value; N] {
        std::array::from_fn(|position| self.arrays[position])
    }

    /// The argument at a position, unless it is left out.
    pub fn setting(&self, position: usize) -> Option<&Argument> {
        self.given.get(position).filter(|&argument| *argument != Argument::None)
    }

    pub fn index_or(&self, position: usize, default: i64) -> Result<i64> {
        self.setting(position).map_or(Ok(default), Argument::index)
    }

    pub fn flag(&self, position: usize, name: &str, default: bool) -> Result<bool> {
        match self.setting(position) {
            None => Ok(default),
            Some(Argument::Truth(truth)) => Ok(*truth),
            Some(_) => Err(Error::Input(format!("{name} is True or False"))),
        }
    }

    /// One axis or a sequence of different ones, of an array of this rank, in the order given; none if it is left out.
    pub fn axes(&self, position: usize, rank: usize) -> Result<Option<Vec<usize>>> {
        let Some(given) = self.setting(position) else { return Ok(None) };
        let mut axes = Vec::new();
        for item in given.items() {
            let axis = axis_within(item.index()?, rank)?;
            if axes.contains(&axis) {
                return Err(Error::Shape(format!("axis {axis} is given twice")));
            }
            axes.push(axis);
        }
        Ok(Some(axes))
    }

    /// One extent, or a sequence of them.
    pub fn shape(&self, position: usize) -> Result<Vec<u64>> {
        self.given[position].items().iter().map(Argument::size).collect()
    }
}

/// An axis of an array of this rank. A negative one counts from the end.
pub(crate) fn axis_within(axis: i64, rank: usize) -> Result<usize> {
    let from_start = usize::try_from(if axis < 0 { axis + rank as i64 } else { axis }).ok();
    let noun = if rank == 1 { "axis" } else { "axes" };
    from_start
        .filter(|&axis| axis < rank)
        .ok_or_else(|| Error::Shape(format!("there is no axis {axis} in an array of {rank} {noun}")))
}
