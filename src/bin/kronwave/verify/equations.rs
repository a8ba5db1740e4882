//! Checks of inverses and solutions.
//!
//! Mod m a residual of zero is proof. In floats a small one is not, since an ill-conditioned equation leaves it beside
//! a solution with no right digit, so there the host also solves the equation itself.

use kronwave::ndarray::{Array2, ArrayRefD, ArrayView2, ArrayViewD, Axis};
use kronwave::{Element, Integer, Ring};

use super::elimination::unless_singular;
use super::gap::Gap;
use super::probing::CLEAR;
use super::products::Chain;
use super::reference::{Arithmetic, Computation, Lu, Real, reference, series};
use super::residual::residual;
use super::stack::{Batch, Stack};
use super::{Array, Finding, Host, TWO_DIGITS};

/// The most entries of an X for which Stein's equation is solved as one linear system.
const MOST_UNKNOWNS: usize = 4096;

/// The finding for a solution in floats. Where the host has none of its own, a large residual still shows it wrong.
fn with_residual(finding: Finding, residual: f64) -> Finding {
    let finding = if finding.undecided > 0 && residual >= TWO_DIGITS { Finding::of(residual) } else { finding };
    Finding { residual: Some(residual), ..finding }
}

/// X·A or A·X against the identity: the distance of either bounds the relative error of X, in O(n²). A right inverse
/// of a badly scaled or ill-conditioned matrix can leave both far off, and is then compared with the host's own.
pub fn inverse<R: Ring>(ring: R, a: &Array<R>, inverse: &Array<R>) -> Finding {
    let (host, a) = (Host::of(ring), Stack::new(a));
    let batch = Batch::of(&[&a]);
    let probes = host.probes(if inverse.is_empty() { 0 } else { a.rows });
    let distance = |left: ArrayView2<R::Elem>, right: ArrayView2<R::Elem>| {
        let gaps = probes.iter().map(|x| Gap::between(host.apply(left, &host.apply(right, x)), x.iter().copied()));
        gaps.sum::<Gap>().error(host)
    };
    Finding::of_members(&batch, &Stack::new(inverse), |index, inverse| {
        let a = a.at(&batch, index);
        if host.modulus.is_some() {
            return unless_singular(host, || a.mapv(Into::into), distance(inverse, a));
        }
        let finding = match distance(inverse, a).min(distance(a, inverse)) {
            bound if bound <= CLEAR => Finding::of(bound),
            _ => Chain::new(host, &[(a, Integer::from(-1))]).check(inverse),
        };
        with_residual(finding, residual(host, &[&[a.view(), inverse.view()]], &[], a.ncols()))
    })
}

/// A·X against B, and in floats X against A⁻¹·B.
pub fn solve<R: Ring>(ring: R, a: &Array<R>, b: &Array<R>, x: &Array<R>) -> Finding {
    let (host, a, b) = (Host::of(ring), Stack::new(a), Stack::new(b));
    let batch = Batch::of(&[&a, &b]);
    Finding::of_members(&batch, &Stack::shaped(x, &batch.0, b.rows, b.cols), |index, x| {
        let [a, b] = [&a, &b].map(|stack| stack.at(&batch, index));
        let residual = residual(host, &[&[a.view(), x.view()]], &[b], b.ncols());
        match host.modulus {
            Some(_) => unless_singular(host, || a.mapv(Into::into), residual),
            None => with_residual(Chain::new(host, &[(a, Integer::from(-1)), (b, 1.into())]).check(x), residual),
        }
    })
}

/// A·X·B + C against X, and in floats X against the host's own solution.
pub fn stein<R: Ring>(ring: R, a: &Array<R>, b: &Array<R>, c: &Array<R>, x: &Array<R>) -> Finding {
    let host = Host::of(ring);
    each_stein_equation(host, [a, b, c, x], |operands, x, residual| {
        if host.modulus.is_some() {
            return Finding::of(residual);
        }
        let solution = reference(host, &SteinEquation(operands.map(|operand| operand.mapv(Into::into))));
        let gap = solution.map(|wanted| Gap::of_entries(host, x.iter().map(|&entry| entry.into()), wanted));
        with_residual(Finding::of_gap(host, gap), residual)
    })
}

/// [`stein`] with B = Aᵀ.
pub fn lyapunov<R: Ring>(ring: R, a: &Array<R>, q: &Array<R>, x: &Array<R>) -> Finding {
    stein(ring, a, &transposed::<R>(a), q, x)
}

/// The largest relative residual alone. It takes O(n²), and is enough where the equation is known to be
/// well-conditioned.
pub fn lyapunov_residual<R: Ring>(ring: R, a: &Array<R>, q: &Array<R>, x: &Array<R>) -> f64 {
    let transposed = transposed::<R>(a);
    each_stein_equation(Host::of(ring), [a, &transposed, q, x], |_, _, residual| Finding::of(residual)).overall_error()
}

fn transposed<R: Ring>(a: &Array<R>) -> ArrayViewD<'_, R::Elem> {
    let mut transposed = a.view();
    if let Some(rows) = a.ndim().checked_sub(2) {
        transposed.swap_axes(rows, rows + 1);
    }
    transposed
}

/// Gives `check` each member's A, B and C, its X, and its residual.
fn each_stein_equation<E: Element>(
    host: Host,
    [a, b, c, x]: [&ArrayRefD<E>; 4],
    check: impl Fn([ArrayView2<E>; 3], ArrayView2<E>, f64) -> Finding + Send + Sync,
) -> Finding {
    let [a, b, c] = [a, b, c].map(Stack::new);
    let batch = Batch::of(&[&a, &b, &c]);
    Finding::of_members(&batch, &Stack::shaped(x, &batch.0, c.rows, c.cols), |index, x| {
        let [a, b, c] = [&a, &b, &c].map(|stack| stack.at(&batch, index));
        check([a, b, c], x, residual(host, &[&[a.view(), x.view(), b.view()], &[c.view()]], &[x.view()], c.ncols()))
    })
}

/// X = A X B + C, given A, B and C.
struct SteinEquation([Array2<f64>; 3]);

impl Computation for SteinEquation {
    /// By the series Σ Aᵏ C Bᵏ where that converges, and else by solving (I − A ⊗ Bᵀ) x = c.
    fn run(&self, arithmetic: &impl Arithmetic) -> Array2<f64> {
        let [a, b, c] = &self.0;
        let partial = series(arithmetic, [a.view(), b.t()], &Integer::from(1u128 << 64), c.view());
        if partial.converged {
            return partial.sum.map(Real::nearest);
        } else if c.len() > MOST_UNKNOWNS {
            return Array2::from_elem(c.dim(), f64::NAN);
        }
        let (rows, cols) = c.dim();
        // A Kronecker product has the entries of the outer product of its flattened factors.
        let column = |matrix: Array2<f64>| Real::matrix(matrix.into_flat().insert_axis(Axis(1)).view());
        let mut outer = arithmetic.product(column(Array2::eye(rows)).view(), column(Array2::eye(cols)).t());
        arithmetic.add_product(outer.view_mut(), column(-a).view(), column(b.clone()).t());
        let system = Array2::from_shape_fn((c.len(), c.len()), |(equation, unknown)| {
            std::mem::take(
                &mut outer[[equation / cols * rows + unknown / cols, unknown % cols * cols + equation % cols]],
            )
        });
        let x = Lu::new(arithmetic, system).solve(column(c.clone()).view());
        Array2::from_shape_fn(c.dim(), |(row, col)| x[[row * cols + col, 0]].nearest())
    }
}
