//! Eigenvalues of Hermitian matrices and singular values of square ones, by Jacobi's method.
//!
//! A large matrix is cut into blocks, which meet in pairs as in a tournament. In each round one dispatch takes a sweep over every
//! pair's own rows and columns, and a second applies those rotations to the rest. The sweeps are a loop that the device stops.

use super::{check_steps, enforce};
use crate::Result;
use crate::algorithms::batches::as_lines;
use crate::algorithms::estimate::retry_if_set;
use crate::algorithms::products::indices;
use crate::dtype::DType;
use crate::kernels::{History, JacobiState, Spectrum, Verdict, assign, fill, max_abs, next_round};
use crate::program::LONGEST_UNCUT;
use crate::record::{Method, Recorder, Review, Ruling, Tensor};

/// A large matrix takes about 10 sweeps. If its values are graded or clustered, it takes up to one for each of its type's binary
/// digits. Those that are not needed still cost their dispatches.
const LEAST_FIRST_SWEEPS: u64 = 20;
/// After so many it is refused.
const MOST_SWEEPS: u64 = 200;

/// The values, and `with_vectors` their factors. Of Hermitian matrices only the lower triangles are read.
pub(crate) fn spectrum(
    recorder: &mut Recorder,
    a: &Tensor,
    is_hermitian: bool,
    with_vectors: bool,
    method: Method,
) -> Result<Spectrum> {
    check_steps(a)?;
    let (values, verdict) = (recorder.alloc(a.dtype.real(), &a.shape[..2])?, Verdict::new(recorder, a.shape[0])?);
    let mut spectrum = Spectrum { is_hermitian, values, factors: Vec::new(), verdict };
    for _ in 0..spectrum.sides() * u64::from(with_vectors) {
        spectrum.factors.push(recorder.alloc(a.dtype, &a.shape)?);
    }
    if method == Method::First && spectrum.is_small(recorder.target, a.dtype) {
        spectrum.of_small(recorder, a)?;
    } else {
        let state = starting_state(recorder, a, &spectrum)?;
        sweep_until_diagonal(recorder, &spectrum, &state, method)?;
        spectrum.sort(recorder, &state)?;
    }
    if method == Method::First {
        retry_if_set(recorder, verdict.cause_word(), Method::Patient);
    }
    enforce(recorder, verdict, &Vec::from_iter([&spectrum.values].into_iter().chain(&spectrum.factors)))?;
    Ok(spectrum)
}

fn starting_state(recorder: &mut Recorder, a: &Tensor, spectrum: &Spectrum) -> Result<JacobiState> {
    let (batch, order, side) = (a.shape[0], a.shape[1], spectrum.side(recorder.target, a.dtype));
    let (padded, layers) = (order.next_multiple_of(side), 1 + spectrum.factors.len() as u64);
    let work = recorder.zeros(a.dtype, &[batch, layers, padded, padded])?;
    fill(recorder, &work.parts()[0].slice(1, 1..layers).diagonal(), a.dtype.bits_of(1))?;

    let whole = if spectrum.is_hermitian { mirrored(recorder, a)? } else { recorder.dense(a)? }.as_reals();
    let scales = recorder.zeros(DType::WORDS, &[batch, 1])?;
    max_abs(recorder, &as_lines(&whole.reshape(&[batch, order, whole.len() / (batch * order)])), &[], &scales)?;
    let (own, scale) = (
        work.at(1, 0).slice(1, 0..order).slice(2, 0..order),
        (2..whole.rank()).fold(scales.clone(), |scale, _| scale.repeat(1, 1)),
    );
    assign(recorder, &own.as_reals(), |f| f.normalized(f.read(&whole), f.load(&scale)))?;

    let rotations = recorder.alloc(a.dtype, &[batch, spectrum.sides(), padded * side + padded / side])?;
    Ok(JacobiState { work, rotations, scales: scales.at(1, 0), changed: recorder.alloc(DType::Bool, &[batch])?, side })
}

/// The dense Hermitian matrices that have these lower triangles.
fn mirrored(recorder: &mut Recorder, a: &Tensor) -> Result<Tensor> {
    let (result, [rows, cols]) = (recorder.alloc(a.dtype, &a.shape)?, indices(recorder, a)?);
    for (index, (source, part)) in a.parts().iter().zip(result.parts()).enumerate() {
        assign(recorder, &part, |f| {
            let (row, col, own, mirror) = (f.load(&rows), f.load(&cols), f.read(source), f.read(&source.transposed()));
            match index {
                0 => f.if_less(row, col, mirror, own),
                _ => f.if_less(row, col, f.sub(f.constant(0), mirror), f.if_less(col, row, own, f.constant(0))),
            }
        })?;
    }
    Ok(result)
}

fn sweep_until_diagonal(
    recorder: &mut Recorder,
    spectrum: &Spectrum,
    state: &JacobiState,
    method: Method,
) -> Result<()> {
    // The first method is one submission. If that cannot be, nothing is gained by ending it early.
    let rounds = 2 * state.work.shape[2] / state.side - 1;
    let digits = -state.work.dtype.roundoff().log2() as u64;
    let uncut = (LONGEST_UNCUT / (2 * rounds + 4)).min(digits);
    let most = if method == Method::First && uncut >= LEAST_FIRST_SWEEPS.max(digits / 2) { uncut } else { MOST_SWEEPS };
    let (sweeps, gate) = (recorder.counter_word()?, recorder.gate_word()?);
    let repeat = recorder.begin_repeat(gate);
    fill(recorder, &state.changed, 0)?;
    for round in 0..rounds {
        spectrum.rotate_blocks(recorder, state, round)?;
    }
    let history = History::new(recorder, 0..0)?;
    next_round(recorder, sweeps, &history, Some(&state.changed))?;
    recorder.end_repeat(repeat, most, 0);
    recorder.check(move |review: &mut Review| {
        log::info!("Jacobi's method took {} sweeps", review.word(sweeps));
        Ok(Ruling::Accept)
    });
    Ok(())
}
