//! The functions of a script that only move entries, on the host.

use kronwave::Argument;
use kronwave::Result;
use kronwave::ndarray::{ArrayD, ArrayViewD, Axis, Dimension, Slice, concatenate};
use kronwave::untyped::Call;

use super::entries::OnHost;
use super::parts::Known;
use crate::verify::check::cannot_follow;

impl OnHost<'_> {
    /// The result of a call, which has this shape; none if the call is of another kind.
    pub fn moved(&self, call: &Call, known: &Known, shape: &[usize]) -> Result<Option<ArrayD<f64>>> {
        let array = |argument: &Argument| Ok(self.array(argument, call.dtype, known)?.into_owned());
        let (x, lost) = (|| array(&call.arguments[0]), |_| cannot_follow(call.function));
        let parts = || call.arguments[0].items().iter().map(array).collect::<Result<Vec<_>>>();
        let setting = |position: usize, default: isize| whole(call.arguments.get(position)).unwrap_or(default);
        let from = |entry: &dyn Fn(&[usize]) -> f64| ArrayD::from_shape_fn(shape, |at| entry(at.slice()));
        let above = |at: &[usize]| at[at.len() - 1] as isize - at[at.len() - 2] as isize;
        Ok(Some(match call.function {
            "zeros" | "zeros_like" => ArrayD::zeros(shape),
            "ones" | "ones_like" => ArrayD::ones(shape),
            "eye" => from(&|at| f64::from(at[0] == at[1])),
            "arange" => {
                let first = whole(call.arguments.get(1)).map_or(0, |_| setting(0, 0));
                from(&|at| (first + at[0] as isize * setting(2, 1)) as f64)
            }
            "reshape" => x()?.into_shape_clone(shape).map_err(lost)?,
            "broadcast_to" => x()?.broadcast(shape).ok_or_else(|| cannot_follow(call.function))?.to_owned(),
            "matrix_transpose" if shape.len() < 2 => x()?,
            "matrix_transpose" => {
                x()?.permuted_axes(Vec::from_iter((0..shape.len() - 2).chain([shape.len() - 1, shape.len() - 2])))
            }
            "permute_dims" => x()?.permuted_axes(axes(call.arguments.get(1), shape.len()).unwrap_or_default()),
            "tril" | "triu" => {
                let (x, side) = (x()?, if call.function == "tril" { -1 } else { 1 });
                from(&|at| if above(at).saturating_sub(setting(1, 0)).signum() * side >= 0 { x[at] } else { 0.0 })
            }
            "diag" if shape.len() == 2 => {
                let x = x()?;
                from(&|at| if above(at) == setting(1, 0) { x[at[0].min(at[1])] } else { 0.0 })
            }
            "diag" | "diagonal" => {
                let (rank, offset) = (shape.len() + 1, setting(1, 0));
                let across = [axis(setting(2, 0), rank), axis(setting(3, 1), rank)];
                let x =
                    x()?.permuted_axes(Vec::from_iter((0..rank).filter(|axis| !across.contains(axis)).chain(across)));
                let shifts = [-offset, offset].map(|shift| shift.max(0) as usize);
                from(&|at| x[&[&at[..rank - 2], &shifts.map(|shift| at[rank - 2] + shift)].concat()[..]])
            }
            "concat" if call.arguments.get(1) == Some(&Argument::None) => {
                ArrayD::from_shape_vec(shape, parts()?.into_iter().flatten().collect()).map_err(lost)?
            }
            "concat" => joined(&parts()?, axis(setting(1, 0), shape.len()))?,
            "stack" => {
                let axis = axis(setting(1, 0), shape.len());
                joined(&Vec::from_iter(parts()?.into_iter().map(|part| part.insert_axis(Axis(axis)))), axis)?
            }
            "block" => block(&call.arguments[0], shape.len(), &array)?.0,
            "getitem" => indexed(x()?.view(), &call.arguments[1], known).to_owned(),
            "setitem" => {
                let (mut x, value) = (x()?.as_standard_layout().into_owned(), array(&call.arguments[2])?);
                let positions = ArrayD::from_shape_vec(shape, Vec::from_iter(0..x.len())).map_err(lost)?;
                let places = indexed(positions.view(), &call.arguments[1], known);
                let wide = [&vec![1; value.ndim().saturating_sub(places.ndim())], places.shape()].concat();
                let (entries, values) = (x.as_slice_mut().unwrap_or_default(), value.broadcast(wide));
                places.iter().zip(values.into_iter().flatten()).for_each(|(&place, &value)| entries[place] = value);
                x
            }
            "take" => {
                let (x, given) = (x()?, whole(call.arguments.get(2)));
                let x = if given.is_some() { x } else { x.flatten().into_owned().into_dyn() };
                let along = Axis(axis(given.unwrap_or(0), x.ndim()));
                let indices = call.arguments[1].items().iter().flat_map(|item| indices(item, known));
                let picks = Vec::from_iter(indices.map(|index| axis(index, x.len_of(along))));
                x.select(along, &picks).into_shape_clone(shape).map_err(lost)?
            }
            _ => return Ok(None),
        }))
    }
}

fn whole(argument: Option<&Argument>) -> Option<isize> {
    if let Some(Argument::Literal(literal)) = argument { Some(literal.to_f64() as isize) } else { None }
}

/// A position among so many, which counts from the end if it is negative.
fn axis(position: isize, count: usize) -> usize {
    position.rem_euclid(count.max(1) as isize) as usize
}

/// The axes that an argument names, unless it is left out.
pub(super) fn axes(argument: Option<&Argument>, rank: usize) -> Option<Vec<usize>> {
    argument?.items().iter().map(|item| Some(axis(whole(Some(item))?, rank))).collect()
}

fn indices(argument: &Argument, known: &Known) -> Vec<isize> {
    let array = argument.array().and_then(|value| known.get(&value)).map(|parts| &parts.real);
    array.into_iter().flatten().map(|&index| index as isize).chain(whole(Some(argument))).collect()
}

fn joined(parts: &[ArrayD<f64>], axis: usize) -> Result<ArrayD<f64>> {
    concatenate(Axis(axis), &Vec::from_iter(parts.iter().map(|part| part.view())))
        .map_err(|_| cannot_follow("this join"))
}

/// The array of this rank for some nested lists, and their depth.
fn block(
    list: &Argument,
    rank: usize,
    array: &dyn Fn(&Argument) -> Result<ArrayD<f64>>,
) -> Result<(ArrayD<f64>, usize)> {
    let Argument::Sequence(items) = list else {
        return array(list).map(|x| ((x.ndim()..rank).fold(x, |x, _| x.insert_axis(Axis(0))), 0));
    };
    let (parts, depths): (Vec<_>, Vec<_>) = items.iter().map(|item| block(item, rank, array)).collect::<Result<_>>()?;
    Ok((joined(&parts, rank - 1 - depths[0])?, depths[0] + 1))
}

fn indexed<'a, T>(mut x: ArrayViewD<'a, T>, index: &Argument, known: &Known) -> ArrayViewD<'a, T> {
    let named = index.items().iter().filter(|item| !matches!(item, Argument::None | Argument::Ellipsis)).count();
    let (mut next, left_out) = (0, x.ndim() - named);
    for item in index.items() {
        match *item {
            Argument::None => x.insert_axis_inplace(Axis(next)),
            Argument::Ellipsis => {
                next += left_out;
                continue;
            }
            Argument::Slice { start, stop, step } => {
                // Backwards, Python's bounds are the last index and the one before the first, and ndarray's are a range.
                let (length, step) = (x.len_of(Axis(next)) as i64, step.unwrap_or(1));
                let bound = |at: i64| {
                    (if at < 0 { at + length } else { at }.min(length) + i64::from(step < 0)).clamp(0, length)
                };
                let (low, high) = if step < 0 { (stop, start) } else { (start, stop) };
                let low = low.map_or(0, bound);
                let range = low as isize..high.map_or(length, bound).max(low) as isize;
                x.slice_axis_inplace(
                    Axis(next),
                    Slice::from(range).step_by(step.clamp(-length - 1, length + 1) as isize),
                );
            }
            _ => {
                x.index_axis_inplace(Axis(next), axis(indices(item, known)[0], x.len_of(Axis(next))));
                continue;
            }
        }
        next += 1;
    }
    x
}
