//! The check of a matrix exponential, against the host's own: a Padé approximant of A / 2ˢ, squared s times.

use kronwave::ndarray::Array2;

use super::Member;
use crate::verify::Finding;
use crate::verify::gap::Gap;
use crate::verify::reference::{Arithmetic, Computation, Lu, Real, reference};

/// The numerator of the approximant of degree 8, from its constant term. Integers are exact in every arithmetic.
const PADE: [f64; 9] =
    [518_918_400.0, 259_459_200.0, 60_540_480.0, 8_648_640.0, 831_600.0, 55_440.0, 2520.0, 72.0, 1.0];

struct Exponential(Array2<f64>);

impl Computation for Exponential {
    fn run(&self, arithmetic: &impl Arithmetic) -> Array2<f64> {
        // At the norm 2⁻ᵗ the approximant is the exponential of an argument that is off by 2^(−62 − 16t) of itself. The
        // result's relative error is ‖A‖ times that, and this t keeps it below 2⁻³⁰.
        let order = self.0.nrows();
        let log_norm = f64::log_max_abs(&self.0) + (order as f64).log2();
        let squarings = (log_norm + ((log_norm - 32.0) / 16.0).max(0.0)).ceil().max(0.0) as i64;
        let a = Real::matrix(self.0.view());
        let a = a.map(|entry| Real::scaled(entry, -squarings));
        let square = arithmetic.product(a.view(), a.view());

        let [even, odd] = [0, 1].map(|lowest| {
            let terms = PADE[lowest..].iter().step_by(2).rev().map(|&c| Real::matrix((Array2::eye(order) * c).view()));
            let horner = terms.reduce(|higher, mut sum| {
                arithmetic.add_product(sum.view_mut(), square.view(), higher.view());
                sum
            });
            horner.unwrap_or_default()
        });
        let [numerator, denominator] = [a.clone(), a.mapv(|entry| -entry)].map(|a| {
            let mut sum = even.clone();
            arithmetic.add_product(sum.view_mut(), a.view(), odd.view());
            sum
        });
        let root = Lu::new(arithmetic, denominator).solve(numerator.view());
        (0..squarings).fold(root, |power, _| arithmetic.product(power.view(), power.view())).map(Real::nearest)
    }
}

pub fn expm(member: &Member) -> Finding {
    let (host, [a, got]) = (member.host, [&member.operands[0], &member.results[0]].map(|x| member.real_form(x)));
    Finding::of_gap(host, reference(host, &Exponential(a)).map(|wanted| Gap::of_entries(host, got, wanted)))
}
