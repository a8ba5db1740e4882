//! Determinants, solutions and inverses over the integers and fractions.

use fastrand::Rng;
use kronwave::exact::num_bigint::BigInt;
use kronwave::exact::{self, Fraction, fractions};
use kronwave::ndarray::{Array2, Array3, Axis, array, stack};
use kronwave::{Error, Gpu};

use crate::support::{cramped, gpu, portable, sweep, with};

fn product(a: &Array2<Fraction>, b: &Array2<Fraction>) -> Array2<Fraction> {
    Array2::from_shape_fn((a.nrows(), b.ncols()), |(row, col)| {
        a.row(row).iter().zip(b.column(col)).map(|(a, b)| a * b).sum()
    })
}

/// A matrix made of triangles, with its rows reversed, whose determinant is known.
pub fn check_order(gpu: &Gpu, order: usize, bits: u32) -> kronwave::Report {
    let rng = &mut Rng::with_seed(order as u64);
    let mut entry = |(row, col): (usize, usize)| {
        let numerator = (BigInt::from(rng.i32(..)) << bits) + 1u8;
        if col > row { Fraction::default() } else { Fraction::new(numerator, rng.u8(1..4).into()) }
    };
    let [lower, upper] = [0, 1].map(|_| Array2::from_shape_fn((order, order), &mut entry));
    let x = Array2::from_shape_fn((order, 2), entry);
    let sign = Fraction::from_integer(if order % 4 < 2 { 1 } else { -1 }.into());
    let det = lower.diag().iter().chain(upper.diag()).product::<Fraction>() * sign;
    let mut a = product(&lower, &upper.reversed_axes());
    a.invert_axis(Axis(0));
    assert_eq!(exact::det(gpu, &a).unwrap().array[[]], det);
    let solved = exact::solve(gpu, &a, &product(&a, &x)).unwrap();
    // Equal fractions could still differ in their terms.
    assert_eq!(solved.array.map(Fraction::to_string), x.map(Fraction::to_string).into_dyn());
    solved.report
}

#[test]
fn results_are_exact_at_any_order_and_size() {
    for gpu in sweep([cramped()], [gpu(), portable()]) {
        for (order, bits) in [(0, 0), (1, 0), (2, 1), (3, 300), (7, 33), (9, 1)] {
            assert_eq!(check_order(&gpu, order, bits).stats.submissions, u64::from(order > 0));
        }
    }
    assert_eq!(check_order(&with(&gpu(), |options| options.max_memory = Some(40 << 10)), 12, 1).stats.submissions, 1);
}

#[test]
fn hadamards_bound_is_reached_with_either_sign() {
    let sylvester = Array2::from_shape_fn((16, 16), |(row, col)| 1 - 2 * i64::from((row & col).count_ones() % 2));
    for shift in 0..5u32 {
        let a = fractions(&sylvester.mapv(|entry: i64| entry << shift));
        let exchanged = a.select(Axis(0), &Vec::from_iter([1, 0].into_iter().chain(2..16)));
        let det: BigInt = BigInt::from(1) << (32 + 16 * shift);
        assert_eq!(
            exact::det(&gpu(), &stack![Axis(0), a, exchanged]).unwrap().array,
            fractions(&array![det.clone(), -det]).into_dyn()
        );
    }
}

#[test]
fn the_inverse_of_hilberts_matrix_is_whole() {
    let a = Array2::from_shape_fn((12, 12), |(row, col)| Fraction::new(1.into(), (row + col + 1).into()));
    let inverse: Array2<_> = exact::inverse(&gpu(), &a).unwrap().array.into_dimensionality().unwrap();
    assert!(inverse.iter().all(Fraction::is_integer));
    assert_eq!(product(&a, &inverse), fractions(&Array2::<u8>::eye(12)));
}

#[test]
fn primes_that_divide_the_determinant_are_replaced() {
    let a = fractions(&array![[4294967291i64, 1], [0, 4294967279]]);
    let solved = exact::inverse(&gpu(), &a).unwrap();
    assert_eq!(product(&a, &solved.array.into_dimensionality().unwrap()), fractions(&Array2::<u8>::eye(2)));
    assert_eq!(solved.report.stats.submissions, 2);
}

#[test]
fn singular_members_are_named_and_limits_are_refused() {
    let (a, b) = (fractions(&array![[[1, 2], [2, 4]], [[0, 2], [4, 0]]]), fractions(&array![1, 1]));
    assert!(matches!(exact::solve(&gpu(), &a, &b), Err(Error::Singular(refusal)) if refusal.matrices == [0]));
    let forced = exact::solve(&with(&gpu(), |options| options.force = true), &a, &b).unwrap();
    assert_eq!(forced.array.map(Fraction::to_string), array![["0", "0"], ["1/4", "1/2"]].into_dyn());
    assert!(matches!(exact::solve(&gpu(), &a, &fractions(&array![1, 1, 1])), Err(Error::Shape(_))));
    assert!(matches!(exact::det(&gpu(), &fractions(&array![[BigInt::from(1) << (1 << 19)]])), Err(Error::Limit(_))));
    assert_eq!(exact::inverse(&gpu(), &Array3::default((0, 2, 2))).unwrap().array.shape(), [0, 2, 2]);
}
