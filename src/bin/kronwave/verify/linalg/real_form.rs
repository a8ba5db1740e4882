//! Checks that the code for real matrices carries out, on the [real forms](real_form) of complex ones.

use std::ops::Range;

use kronwave::ndarray::{Array2, ArrayView2, Axis, s};
use kronwave::num_complex::Complex64;
use kronwave::{DType, F32, F64, Integer, Result, Ring};

use super::matrix::{Matrix, real_form};
use super::{Member, first};
use crate::number::Number;
use crate::verify::check::terms_and_rows;
use crate::verify::determinants::Determinant;
use crate::verify::kron_sum::Band;
use crate::verify::probing::{Operator, Probing, unit_columns};
use crate::verify::products::Chain;
use crate::verify::{Check, Finding, Host};

/// For a function whose result has as its real form the same function of the real forms of its operands.
pub fn as_real_call(member: &Member) -> Finding {
    let finding = if member.call.dtype == DType::C64 { in_ring(F32, member) } else { in_ring(F64, member) };
    finding.unwrap_or(Finding::undecided())
}

fn in_ring<R: Ring<Elem: Number>>(ring: R, member: &Member) -> Result<Finding> {
    let mut operands = member.operands.clone();
    if member.call.function == "kron_sum_apply" {
        // It transposes B, and the transpose of a real form conjugates too.
        operands[1].mapv_inplace(|entry| entry.conj());
    }
    let (entries, cols) = (Vec::from_iter(&member.results[0]), operands[operands.len() - 1].ncols());
    let result = Matrix::from_shape_fn((entries.len() / cols, cols), |(row, col)| *entries[row * cols + col]);
    let form = |matrix: &Matrix| real_form(matrix).mapv(R::Elem::nearest).into_dyn();
    let (operands, result) = (Vec::from_iter(operands.iter().map(form)), form(&result));
    let mut check = Check::of_call(ring, member.call, operands.iter().collect(), result.shape())?;
    check.take(result.as_slice().unwrap_or_default());
    check.finish()
}

/// X against the host's own solution.
pub fn solve_triangular(member: &Member) -> Finding {
    let ([a, b], is_lower, has_unit_diagonal) = (first(&member.operands), member.flag(2), member.flag(3));
    // In reverse order a lower triangle is an upper one, which the host's elimination leaves as it is.
    let step = if is_lower { -1 } else { 1 };
    let a = a.slice(s![..;step, ..;step]);
    let triangle = Matrix::from_shape_fn(a.dim(), |(row, col)| match row == col && has_unit_diagonal {
        false if row <= col => a[[row, col]],
        is_one => f64::from(is_one).into(),
    });
    let [b, x] = [b, &member.results[0]].map(|columns| member.real_form(&columns.slice(s![..;step, ..]).to_owned()));
    let triangle = member.real_form(&triangle);
    Chain::new(member.host, &[(triangle.view(), Integer::from(-1)), (b.view(), 1.into())]).check(x.view())
}

pub fn determinant(member: &Member) -> Finding {
    let (wanted, got) = (Determinant { form: real_form(&member.operands[0]), is_complex: true }, &member.results[0]);
    let error = match member.call.function {
        "det" => wanted.error(member.host, got[[0, 0]]),
        _ => wanted.error_of_log(member.host, got[[0, 0]], got[[1, 0]].re),
    };
    error.map_or(Finding::undecided(), Finding::of)
}

/// Some rows of the real form of a complex Kronecker sum Γ. That is not the Kronecker sum of the real forms, but Γ·x is
/// Σ Aᵏ X (Bᵏ)ᵀ, whose real form the real forms of A and of the conjugate of B give.
struct ComplexBand<'a> {
    host: Host,
    factors: [ArrayView2<'a, f64>; 2],
    terms: &'a Integer,
    rows: Range<usize>,
}

impl ComplexBand<'_> {
    /// The images of columns that have the two parts of each entry in turn.
    fn images(&self, factors: [ArrayView2<f64>; 2], x: &Array2<f64>) -> Option<Array2<f64>> {
        let [rows, cols] = factors.map(|factor| factor.nrows() / 2);
        let mut forms = Array2::zeros((4 * rows * cols, x.ncols()));
        for (mut form, x) in forms.axis_iter_mut(Axis(1)).zip(x.columns()) {
            let entry = |at: usize| Complex64::new(x[2 * at], x[2 * at + 1]);
            let matrix = Matrix::from_shape_fn((rows, cols), |(row, col)| entry(row * cols + col));
            form.assign(&real_form(&matrix).flatten());
        }
        let factors = factors.each_ref().map(|factor| factor.view());
        let images = Band { host: self.host, factors, terms: self.terms, rows: 0..forms.nrows() }.times(forms)?;
        let place = |at: usize| (at / 2 / cols * 2 + at % 2) * 2 * cols + at / 2 % cols * 2;
        Some(Array2::from_shape_fn(x.dim(), |(at, col)| images[[place(at), col]]))
    }
}

impl Operator for ComplexBand<'_> {
    fn times(&self, x: Array2<f64>) -> Option<Array2<f64>> {
        Some(self.images(self.factors, &x)?.slice_move(s![self.rows.clone(), ..]))
    }

    fn rows(&self, indices: &[usize]) -> Option<Array2<f64>> {
        let order = self.factors[0].nrows() * self.factors[1].nrows() / 2;
        let x = unit_columns(order, &Vec::from_iter(indices.iter().map(|index| self.rows.start + index)));
        self.images(self.factors.map(ArrayView2::reversed_axes), &x).map(Array2::reversed_axes)
    }
}

pub fn kron_sum(member: &Member) -> Finding {
    let (host, [a, b], got) = (member.host, first(&member.operands), real_form(&member.results[0]));
    let (terms, rows) = terms_and_rows(member.call, a.nrows());
    let (a, b, start) = (real_form(a), real_form(&b.mapv(|entry| entry.conj())), rows.map_or(0, |rows| 2 * rows.start));
    let band = ComplexBand { host, factors: [a.view(), b.view()], terms: &terms, rows: start..start + got.nrows() };
    Finding::of_gap(host, Probing::whole(host, got.view(), &band))
}
