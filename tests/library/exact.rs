use fastrand::Rng;
use kronwave::ndarray::{ArrayD, Axis, IxDyn, Slice, array};
use kronwave::{Error, F32, Integer};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::oracle::{Host, eye, part, stacked};
use crate::support::{TestRing, attempt, cramped, gpu, is_thorough, matrix, modular, portable, run, sweep};

/// Every boundary of the arithmetic, prime powers, and products of many primes.
pub const MODULI: [u64; 21] = [
    2,
    3,
    26,
    255,
    256,
    257,
    65535,
    65536,
    65537,
    (1 << 31) - 1,
    1 << 31,
    (1 << 31) + 1,
    (1 << 32) - 5,
    (1 << 32) - 1,
    1 << 32,
    3486784401,
    65521 * 65521,
    223092870,
    360360,
    49,
    16777259,
];

#[test]
fn the_largest_residues_at_great_depth() {
    for gpu in sweep([gpu()], [portable()]) {
        for modulus in MODULI {
            for (side, depth) in [(2, 100_003), (17, 4000)] {
                let [a, b] =
                    [[side, depth], [depth, side]].map(|shape| ArrayD::from_elem(IxDyn(&shape), (modulus - 1) as f64));
                let product = run(&gpu, modular(modulus), &[&a, &b], &|plan, x| plan.matmul(x[0], x[1]));
                assert!(product.iter().all(|&entry| entry == (depth as u64 % modulus) as f64), "mod {modulus}");
            }
        }
    }
}

/// The determinant by Euclid's algorithm on rows, which needs no division.
fn host_det(a: &ArrayD<f64>, modulus: u64) -> f64 {
    let modulus = i128::from(modulus);
    let mut rows: Vec<Vec<i128>> = a.outer_iter().map(|row| row.iter().map(|&entry| entry as i128).collect()).collect();
    let mut det = 1;
    for top in 0..rows.len() {
        for other in top + 1..rows.len() {
            while rows[other][top] != 0 {
                let quotient = rows[top][top] / rows[other][top];
                rows[top] =
                    rows[top].iter().zip(&rows[other]).map(|(x, y)| (x - quotient * y).rem_euclid(modulus)).collect();
                rows.swap(top, other);
                det = -det;
            }
        }
        det = (det * rows[top][top]).rem_euclid(modulus);
    }
    det as f64
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn check_modulus(modulus: u64, seed: u64) {
    let (ring, rng) = (modular(modulus), &mut Rng::with_seed(seed));
    let host = ring.host();
    for gpu in sweep([gpu()], [portable()]) {
        let (a, b) = (host.random(rng, &[3, 3]), host.random(rng, &[2, 2]));
        assert_eq!(run(&gpu, ring, &[&a, &b], &|plan, x| plan.kron_sum(x[0], x[1], 9)), host.kron_sum(&a, &b, 9));
        let cubes = run(&gpu, ring, &[&a], &|plan, x| plan.powi(x[0], 3).and_then(|cube| plan.sub(cube, x[0])));
        assert_eq!(cubes, a.mapv(|x| host.mul_add(host.mul_add(x, x, (modulus - 1) as f64), x, 0.0)));

        let regular = host.regular(rng, 4);
        assert_eq!(host.matmul(&regular, &run(&gpu, ring, &[&regular], &|plan, x| plan.inverse(x[0]))), eye(4));
        let batch = host.random(rng, &[40, 4, 4]);
        let dets: Vec<f64> = (0..40).map(|index| host_det(&part(&batch, index), modulus)).collect();
        assert_eq!(run(&gpu, ring, &[&batch], &|plan, x| plan.det(x[0])).as_slice().unwrap(), dets, "mod {modulus}");
        let refused = match attempt(&gpu, ring, &[&batch], &|plan, x| plan.inverse(x[0])) {
            Err(Error::Singular(singular)) => singular.matrices,
            other => other.map(|_| Vec::new()).unwrap(),
        };
        assert_eq!(
            refused,
            (0..40).filter(|&index| gcd(dets[index] as u64, modulus) != 1).collect::<Vec<_>>(),
            "mod {modulus}"
        );
    }
}

#[test]
fn every_boundary_agrees_with_wide_integers() {
    MODULI.into_iter().for_each(|modulus| check_modulus(modulus, modulus));
}

proptest! {
    #![proptest_config(Config {
        cases: if is_thorough() { 24 } else { 6 },
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_modulus_agrees_with_wide_integers(bits in 2..=32u32, offset: u64, seed: u64) {
        check_modulus((1 << bits) - offset % (1 << (bits - 1)), seed);
    }
}

#[test]
fn blocked_elimination_mod_composites() {
    for modulus in sweep([1 << 32, 3486784401], [26, 360360]) {
        let (ring, rng) = (modular(modulus), &mut Rng::with_seed(modulus));
        let host = ring.host();
        for (gpu, order) in sweep([(cramped(), 41)], [(gpu(), 131), (cramped(), 99)]) {
            let mut a = host.regular(rng, order);
            assert_eq!(host.matmul(&a, &run(&gpu, ring, &[&a], &|plan, x| plan.inverse(x[0]))), eye(order));
            for row in [3, 20] {
                a.index_axis_mut(Axis(0), row).mapv_inplace(|entry| host.mul_add(entry, 6.0, 0.0));
            }
            assert_eq!(run(&gpu, ring, &[&a], &|plan, x| plan.det(x[0]))[[]], host_det(&a, modulus), "mod {modulus}");
        }
    }
}

#[test]
fn a_column_needs_no_unit_and_a_refusal_names_the_factor() {
    let invert = |a: &ArrayD<f64>| attempt(&gpu(), modular(26), &[a], &|plan, x| plan.inverse(x[0]));
    assert_eq!(invert(&matrix(&[[2.0, 13.0], [13.0, 2.0]])).unwrap().arrays[0], array![[20, 13], [13, 20]].into_dyn());
    for (entry, factor) in [(2.0, 2), (13.0, 13), (0.0, 26)] {
        let error = invert(&matrix(&[[entry, 1.0], [0.0, 3.0]])).unwrap_err();
        assert!(error.to_string().contains(&format!("shares the factor {factor} ")), "{error}");
    }
}

/// A reduced echelon form with these pivot columns. Any invertible matrix times it has that form.
fn echelon_form(host: Host, rng: &mut Rng, shape: [usize; 2], pivots: &[usize]) -> ArrayD<f64> {
    let mut echelon = host.random(rng, &shape);
    for (at, entry) in echelon.indexed_iter_mut() {
        let lead = pivots.get(at[0]).copied().unwrap_or(shape[1]);
        *entry = if at[1] <= lead || pivots.contains(&at[1]) { f64::from(at[1] == lead) } else { *entry };
    }
    echelon
}

#[test]
fn ranks_echelon_forms_and_null_spaces() {
    for (gpu, prime) in sweep([(cramped(), 7)], [(gpu(), 2), (gpu(), 4294967291), (portable(), 4294967291)]) {
        let (ring, rng) = (modular(prime), &mut Rng::with_seed(prime));
        let host = ring.host();
        let shapes = [(0, 3, 0), (3, 0, 0), (1, 1, 0), (5, 5, 5), (9, 150, 6), (110, 37, 30), (70, 70, 33)];
        for (rows, cols, rank) in shapes.into_iter().chain([(9, 1201, 6), (2, 1500, 2)]) {
            let mut pivots = rng.choose_multiple(0..cols, rank);
            pivots.sort_unstable();
            let echelon = echelon_form(host, rng, [rows, cols], &pivots);
            let a = host.matmul(&host.regular(rng, rows), &echelon);
            let batch = stacked(&[a.clone() * 0.0, a.clone()]);
            assert_eq!(run(&gpu, ring, &[&batch], &|plan, x| plan.rank(x[0])), array![0.0, rank as f64].into_dyn());
            assert_eq!(part(&run(&gpu, ring, &[&batch], &|plan, x| plan.rref(x[0])), 1), echelon);
            if cols > 1000 {
                continue;
            }

            let basis = run(&gpu, ring, &[&a], &|plan, x| plan.nullspace(x[0]));
            assert!(host.matmul(&a, &basis).iter().all(|&entry| entry == 0.0));
            let free: Vec<usize> = (0..cols).filter(|col| !pivots.contains(col)).collect();
            assert_eq!(basis.select(Axis(0), &free), eye(cols).slice_axis(Axis(0), Slice::from(..cols - rank)));
        }
    }
}

/// The basis that an echelon form shows, padded with zero columns to a square.
fn null_space(echelon: &ArrayD<f64>, pivots: &[usize], prime: u64) -> ArrayD<f64> {
    let cols = echelon.shape()[1];
    let mut basis = ArrayD::zeros(IxDyn(&[cols, cols]));
    for (vector, free) in (0..cols).filter(|col| !pivots.contains(col)).enumerate() {
        basis[[free, vector]] = 1.0;
        for (row, &pivot) in pivots.iter().enumerate() {
            basis[[pivot, vector]] = (-echelon[[row, free]]).rem_euclid(prime as f64);
        }
    }
    basis
}

#[test]
fn wide_matrices_are_reduced_wherever_their_rank_becomes_full() {
    // The widest is thinned in groups first.
    let cases = sweep(
        [(cramped(), 7, 20, 135)],
        [(gpu(), 2, 8, 140), (gpu(), 4294967291, 40, 330), (portable(), 251, 40, 300)],
    );
    for (gpu, prime, rows, cols) in cases {
        let (ring, rng) = (modular(prime), &mut Rng::with_seed(prime));
        let host = ring.host();
        let [early, at_a_seam, past_a_seam, late] = [rows - 1, 127, 128, cols - 1].map(|last| {
            let pivots: Vec<usize> = (0..rows - 1).chain([last]).collect();
            (echelon_form(host, rng, [rows, cols], &pivots), pivots)
        });
        let never = (echelon_form(host, rng, [rows, cols], &[3, 130]), vec![3, 130]);
        for other in [&early, &at_a_seam, &past_a_seam, &late, &never] {
            let members = [&early, other];
            let a = stacked(&members.map(|(echelon, _)| host.matmul(&host.regular(rng, rows), echelon)));
            let forms = run(&gpu, ring, &[&a], &|plan, x| plan.rref(x[0]));
            let bases = run(&gpu, ring, &[&a], &|plan, x| plan.nullspace(x[0]));
            for (index, (echelon, pivots)) in members.into_iter().enumerate() {
                assert_eq!(&part(&forms, index), echelon, "mod {prime}, pivots {pivots:?}");
                assert!(part(&bases, index) == null_space(echelon, pivots, prime), "mod {prime}, pivots {pivots:?}");
            }
        }
    }
}

#[test]
fn row_reduction_needs_a_prime() {
    assert!(matches!(attempt(&gpu(), modular(26), &[&eye(2)], &|plan, x| plan.rank(x[0])), Err(Error::Unsupported(_))));
    assert!(matches!(attempt(&gpu(), F32, &[&eye(2)], &|plan, x| plan.rref(x[0])), Err(Error::Unsupported(_))));
}

#[test]
fn huge_exponents_and_skips() {
    let (ring, rng) = (modular(4294967087), &mut Rng::with_seed(1));
    let (host, exponent) = (ring.host(), "2^127".parse::<Integer>().unwrap());
    let (a, v) = (host.regular(rng, 3), host.random(rng, &[3, 1]));
    let jump = host.power(&a, 1 << 127);
    assert_eq!(run(&gpu(), ring, &[&a], &|plan, x| plan.power(x[0], &exponent)), jump);
    let state = run(&gpu(), ring, &[&a, &v], &|plan, x| plan.iterate(x[0], x[1], 1, u128::MAX));
    assert_eq!(part(&state, 0), host.matmul(&jump, &host.matmul(&jump, &v)));
}

#[test]
fn entries_past_the_modulus_are_reduced() {
    let a = matrix(&[[4294967295.0, 7.0]]);
    assert_eq!(run(&gpu(), modular(7), &[&a], &|_, x| Ok(x[0])), matrix(&[[3.0, 0.0]]));
}

#[test]
fn integers_parse_or_are_refused() {
    for (text, want) in
        [("0", 0i128), ("+7", 7), ("1e6", 1_000_000), ("2.50E1", 25), ("2**10", 1024), ("-2^3+1", -7), ("1^99999", 1)]
    {
        assert_eq!(text.parse::<Integer>().unwrap(), Integer::from(want), "{text}");
    }
    for text in ["", "-", "1.5", "1e-3", "2^", "^2", "2^-1", "--1", "0x", "1_000", "é", "2^32768", "9e99999999999"] {
        assert!(text.parse::<Integer>().is_err(), "{text}");
    }
}
