//! The checks of single operations on numbers that an `f64` cannot stand for: residues of two words, the elements of a binary
//! field, and fractions.

mod arithmetic;

use kronwave::exact::Fraction;
use kronwave::ndarray::{ArrayD, ArrayView2, Axis, Dimension};
use kronwave::untyped::{Call, HostView};
use kronwave::{Integer, Result};

use super::Finding;
use super::check::{cannot_follow, size, terms_and_rows};
use super::stack::{Batch, Stack};
use arithmetic::{Arithmetic, Matrix};

/// The finding for the result of a call on these inputs.
pub fn wide_call(call: &Call, inputs: &[HostView], result: &HostView) -> Result<Finding> {
    let widened = |view: &HostView| match view {
        HostView::U32(view) => Ok(view.mapv(u64::from)),
        HostView::U64(view) => Ok(view.to_owned()),
        HostView::I32(view) => Ok(view.mapv(|index| i64::from(index).cast_unsigned())),
        _ => Err(cannot_follow("this type")),
    };
    let (ring, x, y) =
        (Arithmetic::of(call.dtype), inputs.iter().map(widened).collect::<Result<Vec<_>>>()?, widened(result)?);
    let is_count = matches!(call.function, "rank" | "pivots");
    if !is_count && y.iter().any(|&entry| u128::from(entry) >= ring.size) {
        return Ok(Finding::of(1.0));
    }
    let whole = |position: usize| {
        call.arguments.get(position).and_then(|argument| argument.whole().cloned()).unwrap_or_default()
    };
    Ok(match (call.function, &x[..]) {
        ("kron", [a, b]) => kron(ring, a, b, &y),
        ("matrix_power", _) => members(&x, &y, |x, y| power(ring, x[0], &whole(1), y)),
        ("kron_sum_apply", _) => members(&x, &y, |x, y| differing(&ring.series([x[0], x[2], x[1].t()], &whole(2)), y)),
        ("kron_sum_rows", _) => members(&x, &y, |x, y| kron_sum(ring, call, [x[0], x[1]], y)),
        ("iterate", _) => members(&x, &y, |x, y| {
            let mut state = ring.advanced(x[0], &whole(3), x[1].to_owned());
            let states = (0..size(call, 2).unwrap_or(0)).flat_map(|_| {
                state = ring.product(x[0], state.view());
                state.clone()
            });
            differing(&Vec::from_iter(states), y)
        }),
        (function, _) => of_matrices(ring, function, x, &y)?,
    })
}

/// The finding for an exact result, from its residues mod a prime of 64 bits.
pub fn fractions_mod_a_prime(
    function: &str,
    operands: &[ArrayD<Fraction>],
    result: &ArrayD<Fraction>,
) -> Result<Finding> {
    const PRIME: u64 = u64::MAX - 58;
    let ring = Arithmetic::modular(PRIME.into());
    let residue = |fraction: &Fraction| {
        let [above, below] =
            [fraction.numer(), fraction.denom()].map(|part| u64::try_from((part % PRIME + PRIME) % PRIME));
        Some(ring.mul_add(above.ok()?, ring.inverse(below.ok()?)?, 0))
    };
    let reduced = |array: &ArrayD<Fraction>| {
        let residues = array.iter().map(residue).collect::<Option<_>>();
        let residues = residues.and_then(|residues| ArrayD::from_shape_vec(array.shape(), residues).ok());
        residues.ok_or_else(|| cannot_follow("a denominator that 2**64 - 59 divides"))
    };
    of_matrices(ring, function, operands.iter().map(reduced).collect::<Result<_>>()?, &reduced(result)?)
}

/// The functions that take nothing but matrices.
fn of_matrices(ring: Arithmetic, function: &str, mut x: Vec<ArrayD<u64>>, y: &ArrayD<u64>) -> Result<Finding> {
    if function == "matmul" && x[0].ndim() == 1 {
        x[0].insert_axis_inplace(Axis(0));
    }
    // Whether A·B is C.
    let is_product = |a: ArrayView2<u64>, b: ArrayView2<u64>, c: ArrayView2<u64>| {
        let probes = ring.probes(b.ncols());
        differing(&ring.product(a, ring.product(b, probes.view()).view()), &ring.product(c, probes.view()))
    };
    let fixed_point = |[a, b, c]: [ArrayView2<u64>; 3], y: &[u64]| {
        differing(&ring.sum(ring.between(a, shaped(c.nrows(), y).view(), b).view(), c), y)
    };
    Ok(match function {
        "matmul" => members(&x, y, |x, y| is_product(x[0], x[1], shaped(x[0].nrows(), y).view())),
        "inv" => members(&x, y, |x, y| power(ring, x[0], &(-1).into(), y)),
        "solve" | "solve_any" => members(&x, y, |x, y| is_product(x[0], shaped(x[0].ncols(), y).view(), x[1])),
        "det" => members(&x, y, |x, y| differing(&[ring.echelon(x[0]).determinant], y)),
        "rank" => members(&x, y, |x, y| differing(&[ring.echelon(x[0]).pivots.len() as u64], y)),
        "pivots" => members(&x, y, |x, y| {
            let pivots = ring.echelon(x[0]).pivots.into_iter().map(|col| col as u64).chain(std::iter::repeat(u64::MAX));
            differing(&Vec::from_iter(pivots.take(y.len())), y)
        }),
        // The echelon form is the only matrix R with A = A[:, pivots]·R[..rank] and zeros below.
        "rref" => members(&x, y, |x, y| {
            let (pivots, reduced) = (ring.echelon(x[0]).pivots, shaped(x[0].nrows(), y));
            let (top, below) = reduced.view().split_at(Axis(0), pivots.len());
            is_product(x[0].select(Axis(1), &pivots).view(), top, x[0]).max(differing(below, &vec![0; below.len()]))
        }),
        "nullspace" => members(&x, y, |x, y| {
            let (basis, nullity) = (shaped(x[0].ncols(), y), x[0].ncols() - ring.echelon(x[0]).pivots.len());
            let spans = ring.echelon(basis.view()).pivots.into_iter().eq(0..nullity);
            is_product(x[0], basis.view(), Matrix::zeros((x[0].nrows(), basis.ncols())).view()).max(f64::from(!spans))
        }),
        "stein" => members(&x, y, |x, y| fixed_point([x[0], x[1], x[2]], y)),
        "lyapunov" => members(&x, y, |x, y| fixed_point([x[0], x[0].t(), x[1]], y)),
        _ => return Err(cannot_follow(function)),
    })
}

/// `error` takes one member's operands and the entries of its result, of which there are some.
fn members(
    operands: &[ArrayD<u64>],
    result: &ArrayD<u64>,
    error: impl Fn(&[ArrayView2<u64>], &[u64]) -> f64 + Send + Sync,
) -> Finding {
    let stacks = Vec::from_iter(operands.iter().map(|operand| Stack::new(operand)));
    let (batch, entries) = (Batch::of(&Vec::from_iter(&stacks)), Vec::from_iter(result.iter().copied()));
    Finding::over(if entries.is_empty() { 0 } else { batch.count() }, |index| {
        let (x, length) =
            (Vec::from_iter(stacks.iter().map(|stack| stack.at(&batch, index))), entries.len() / batch.count());
        Finding::of(error(&x, &entries[index * length..][..length]))
    })
}

/// The share of the entries that differ.
fn differing<'a>(first: impl IntoIterator<Item = &'a u64>, second: impl IntoIterator<Item = &'a u64>) -> f64 {
    let (count, wrong) =
        first.into_iter().zip(second).fold((0, 0), |(count, wrong), (a, b)| (count + 1, wrong + u64::from(a != b)));
    wrong as f64 / count.max(1u64) as f64
}

fn shaped(rows: usize, entries: &[u64]) -> Matrix {
    Matrix::from_shape_fn((rows, entries.len() / rows), |(row, col)| entries[row * (entries.len() / rows) + col])
}

fn power(ring: Arithmetic, a: ArrayView2<u64>, exponent: &Integer, result: &[u64]) -> f64 {
    let probes = ring.probes(a.nrows());
    let image = ring.product(shaped(a.nrows(), result).view(), probes.view());
    let (start, end) = if exponent.is_negative() { (image, probes) } else { (probes, image) };
    differing(&ring.advanced(a, exponent, start), &end)
}

/// Γ times X flattened by rows is Σ Aᵏ X (Bᵏ)ᵀ.
fn kron_sum(ring: Arithmetic, call: &Call, [a, b]: [ArrayView2<u64>; 2], result: &[u64]) -> f64 {
    let ((terms, rows), order) = (terms_and_rows(call, a.nrows()), a.nrows() * b.nrows());
    let (rows, probes) = (rows.unwrap_or(0..order), ring.probes(order));
    let images = ring.product(shaped(rows.len(), result).view(), probes.view());
    let errors = probes.columns().into_iter().zip(images.columns()).map(|(probe, image)| {
        let sum = ring.series([a, shaped(a.nrows(), &probe.to_vec()).view(), b.t()], &terms);
        differing(sum.iter().skip(rows.start), &image.to_vec())
    });
    errors.fold(0.0, f64::max)
}

fn kron(ring: Arithmetic, a: &ArrayD<u64>, b: &ArrayD<u64>, result: &ArrayD<u64>) -> Finding {
    let [a, b] =
        [a, b].map(|factor| (factor.ndim()..result.ndim()).fold(factor.view(), |view, _| view.insert_axis(Axis(0))));
    let wanted = result.indexed_iter().map(|(index, _)| {
        let (outer, inner): (Vec<_>, Vec<_>) =
            index.slice().iter().zip(b.shape()).map(|(at, extent)| (at / extent, at % extent)).unzip();
        ring.mul_add(a[&outer[..]], b[&inner[..]], 0)
    });
    Finding::of(differing(&Vec::from_iter(wanted), result))
}
