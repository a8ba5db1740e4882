//! Moduli of two words and binary fields, and the systems of any rank that every finite field solves.

use fastrand::Rng;
use kronwave::ndarray::{Axis, array, linalg::kron};
use kronwave::{BinaryField, Cause, DType, Error, Gpu, Modular64};

use crate::exact_oracle::{Exact, Matrix, batch, some_columns};
use crate::support::{cramped, gpu, portable, sweep, tuned, with};

const GOLDILOCKS: u128 = (1 << 64) - (1 << 32) + 1;
const LARGEST_PRIME: u128 = (1 << 64) - 59;

/// The ends of the range, primes, powers of primes, and products of large and of small factors.
const MODULI: [u128; 12] = [
    (1 << 32) + 1,
    (1 << 32) + 15,
    1 << 33,
    (1 << 61) - 1,
    (1 << 63) + 1,
    GOLDILOCKS,
    LARGEST_PRIME,
    (1 << 64) - 1,
    1 << 64,
    3u128.pow(40),
    4294967291 * 4294967291,
    3 << 62,
];

fn rings() -> impl Iterator<Item = Exact> {
    MODULI.into_iter().map(Exact::modular).chain((1..=16).map(Exact::field))
}

/// One ring of each class that has shaders of its own.
fn classes() -> impl Iterator<Item = (Gpu, Exact)> {
    sweep(
        [(cramped(), Exact::modular(LARGEST_PRIME)), (gpu(), Exact::field(8))],
        [(portable(), Exact::modular(GOLDILOCKS)), (gpu(), Exact::modular(1 << 64)), (cramped(), Exact::field(16))],
    )
}

#[test]
fn entries_agree_with_wide_integers() {
    for (gpu, ring) in [gpu(), portable()].into_iter().flat_map(|gpu| rings().map(move |ring| (gpu.clone(), ring))) {
        let rng = &mut Rng::with_seed(ring.size() as u64);
        let (a, b) = (ring.random(rng, 2, 1001), ring.random(rng, 2, 1001));
        let [formula, product] = ring.run(&gpu, "A * B - A + -B + (A == B) | A @ B.T", &[&a, &b]);
        let entry = |(a, b)| ring.add(ring.add(ring.mul(a, b), ring.neg(ring.add(a, b))), u64::from(a == b));
        assert!(formula.iter().copied().eq(a.iter().copied().zip(b.iter().copied()).map(entry)), "{ring:?}");
        assert_eq!(product, ring.product(&a, &b.reversed_axes()), "{ring:?}");
    }
}

#[test]
fn inverses_and_determinants_hold_in_every_ring() {
    let few = [(1 << 64) - 1, 1 << 64, 3u128.pow(40)].map(Exact::modular).into_iter().chain([Exact::field(9)]);
    for ring in sweep(few, rings()) {
        let rng = &mut Rng::with_seed(2);
        for (gpu, order) in sweep([(cramped(), 14)], [(gpu(), 1), (gpu(), 7), (gpu(), 33), (portable(), 14)]) {
            let (a, mut scaled, diagonal) = (ring.regular(rng, order), Matrix::eye(order), ring.random(rng, 1, order));
            // Multiples of a small prime make the pivots of its powers no units.
            let diagonal = diagonal.mapv(|entry| ring.mul(entry.max(1), 1 + (entry % 3) % (ring.size() - 1) as u64));
            scaled.diag_mut().assign(&diagonal.row(0));
            let [inverse, det] =
                ring.run(&gpu, "inv(A) | det(B)", &[&a, &ring.product(&ring.product(&a, &scaled), &a)]);
            assert_eq!(ring.product(&a, &inverse), Matrix::eye(order), "{ring:?}");
            assert_eq!(det[[0, 0]], diagonal.fold(1, |product, &entry| ring.mul(product, entry)), "{ring:?}");
        }
    }
}

#[test]
fn the_built_in_loops_and_a_users_own_work_in_each_class() {
    for (gpu, ring) in classes() {
        let rng = &mut Rng::with_seed(3);
        let (a, b, tall) = (ring.random(rng, 5, 5), ring.random(rng, 4, 4), ring.random(rng, 301, 5));
        let powers = |m: &Matrix| {
            Vec::from_iter(
                std::iter::successors(Some(Matrix::eye(m.nrows())), |power| Some(ring.product(power, m))).take(41),
            )
        };
        let (left, right) = (powers(&a), powers(&b));
        let script = "kron_sum(A, B, 7) | iterate(A, A[:, 0], 40) | matrix_power(A, 40) | C @ A | \
                      x = A\nfor t in range(39):\n    x = x @ A\nx | cumsum(C[:, 0])[-1] - sum(C[:, 0]) + prod(B[0])";
        let [sum, states, power, product, looped, reduced] = ring.run(&gpu, script, &[&a, &b, &tall]);
        let entry = |(row, col): (usize, usize)| {
            (0..7).fold(0, |sum, k| ring.add(sum, ring.mul(left[k][[row / 4, col / 4]], right[k][[row % 4, col % 4]])))
        };
        assert_eq!(sum, Matrix::from_shape_fn((20, 20), entry), "{ring:?}");
        assert_eq!(states.row(38), left[40].column(0));
        assert_eq!((&power, &looped, product), (&left[40], &left[40], ring.product(&tall, &a)));
        assert_eq!(reduced[[0, 0]], b.row(0).fold(1, |product, &entry| ring.mul(product, entry)));
    }
}

#[test]
fn every_element_of_a_field_has_its_reciprocal() {
    for ring in sweep([Exact::field(8), Exact::field(16), Exact::modular(GOLDILOCKS)], (1..16).map(Exact::field)) {
        let a = Matrix::from_shape_fn((1, (ring.size() - 1).min(3000) as usize), |(_, at)| {
            (ring.size() - 1) as u64 - at as u64
        });
        assert_eq!(ring.run(&gpu(), "A ** -1", &[&a]), [a.mapv(|entry| ring.recip(entry))], "{ring:?}");
    }
}

#[test]
fn long_products_of_two_words_agree_on_the_matrix_units() {
    let [_, down, across] = gpu().tuning().get("units").unwrap().try_into().unwrap();
    let gpu = with(&tuned(&gpu(), "units", &[0, down, across]), |options| options.profile = true);
    for ring in sweep([(1 << 64) - 1], [(1 << 32) + 1, (1 << 61) - 1]).map(Exact::modular) {
        let rng = &mut Rng::with_seed(4);
        let (mut a, mut b) = (ring.random(rng, 65, 130), ring.random(rng, 130, 67));
        for (line, entry) in [0, (ring.size() - 1) as u64].into_iter().enumerate() {
            a.row_mut(line).fill(entry);
            b.column_mut(line).fill(entry);
        }
        let (results, report) = ring.attempt(&gpu, "A @ B", &[a.clone().into_dyn(), b.clone().into_dyn()]).unwrap();
        assert_eq!(results[0], ring.product(&a, &b).into_dyn());
        assert_eq!(
            report.stats.kernels.iter().any(|share| share.kernel == "unit_gemm"),
            gpu.adapter().has_matrix_units()
        );
    }
}

#[test]
fn row_reduction_finds_any_pivots() {
    for (gpu, ring) in classes().filter(|(_, ring)| ring.0.is_finite_field()).chain([(gpu(), Exact::modular(3))]) {
        let rng = &mut Rng::with_seed(5);
        for ([rows, cols], rank) in
            sweep([([9, 30], 7), ([0, 3], 0), ([3, 0], 0)], [([30, 9], 9), ([5, 5], 0), ([1, 1], 1), ([3, 400], 3)])
        {
            let pivots = some_columns(rng, cols, rank);
            ring.check_reduction(&gpu, rng, [rows, cols], &pivots);
        }
    }
}

#[test]
fn inconsistent_systems_are_named_and_spoil_only_themselves() {
    for (ring, order) in [(Exact::modular(7), 1), (Exact::modular(2), 40)] {
        let a = kron(&array![[1, 1], [1, 1]], &Matrix::eye(order));
        let [good, bad] =
            [1, 0].map(|last| Matrix::from_shape_fn((2 * order, 1), |(row, _)| if row == 0 { last } else { 1 }));
        let inputs = [a.into_dyn(), batch(&[&good, &bad, &good])];
        let Err(Error::Singular(refusal)) = ring.attempt(&gpu(), "solve_any(A, B)", &inputs) else { panic!() };
        assert_eq!((refusal.cause, &refusal.matrices[..]), (Cause::Inconsistent, &[1][..]));
        let (x, report) =
            ring.attempt(&with(&gpu(), |options| options.force = true), "solve_any(A, B)", &inputs).unwrap();
        assert_eq!(Vec::from_iter(x[0].axis_iter(Axis(0)).map(|member| member.sum())), [order as u64, 0, order as u64]);
        assert_eq!(report.singular, [refusal]);
    }
}

#[test]
fn a_typed_plan_gives_ranks_and_pivots_in_two_words() {
    let a = array![[0, 1 << 40, 1], [0, 1 << 41, 2]];
    let mut plan = gpu().plan(Modular64::new(GOLDILOCKS).unwrap());
    let a = plan.input(&a).unwrap();
    let results = [plan.rank(a).unwrap(), plan.pivots(a).unwrap()];
    let [rank, pivots] = plan.run(results).unwrap();
    assert_eq!((rank[[]], pivots), (1, array![1, u64::MAX].into_dyn()));
}

#[test]
fn what_is_no_field_or_no_element_is_refused() {
    assert!(
        DType::modular((1 << 64) + 1).is_err() && BinaryField::new(12).is_err() && BinaryField::new(1 << 17).is_err()
    );
    // Gauss's formula counts 30 irreducible polynomials of degree 8.
    assert_eq!((0..1024).filter(|&polynomial| BinaryField::with_polynomial(256, polynomial).is_ok()).count(), 30);
    for (formula, entry) in [("A", 16), ("A + 16", 1), ("A * arange(17)", 1)] {
        let error = Exact::field(4).attempt(&gpu(), formula, &[array![entry].into_dyn()]).unwrap_err();
        assert!(matches!(error, Error::Input(_)) && error.to_string().contains("element"), "{error}");
    }
}

/// Each entry then takes 39 divisions to compare, which must not pass a software adapter's cap on iterations.
#[test]
fn a_loop_takes_determinants_whose_entries_are_high_powers_of_the_prime() {
    let ring = Exact::modular(3u128.pow(40));
    let a = Matrix::from_shape_fn((28, 28), |(row, col)| if col == (row + 1) % 28 { 1 } else { 3u64.pow(39) });
    let [once, summed] = ring.run(&gpu(), "det(A) | c = 0\nfor t in range(30):\n    c = c + det(A + 0 * c)\nc", &[&a]);
    assert_eq!((once[[0, 0]], summed[[0, 0]]), (ring.neg(1), ring.neg(30)));
}
