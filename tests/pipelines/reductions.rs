//! Reductions along axes, against ndarray's.

use fastrand::Rng;
use kronwave::ndarray::{ArrayD, ArrayView1, Axis, arr1};
use kronwave::{Error, F32, Modular};

use crate::support::{assert_close, attempt, cramped, eval, gpu, in_f64, uniform, with};

#[test]
fn each_axis_is_reduced_at_awkward_sizes() {
    let first_largest = |x: ArrayView1<f64>| (0..x.len()).rev().max_by(|&a, &b| x[a].total_cmp(&x[b])).unwrap() as f64;
    type OfLane<'a> = &'a dyn Fn(ArrayView1<f64>) -> f64;
    let cases: [(&str, OfLane); 5] = [
        ("sum(a * a", &|x| x.dot(&x)),
        ("norm(a", &|x| x.dot(&x).sqrt()),
        ("min(a", &|x| x.fold(f64::INFINITY, |least, &x| least.min(x))),
        ("argmax(floor(4 * a)", &|x| first_largest((&x * 4.0).floor().view())),
        ("any(a > 0.99", &|x| x.iter().any(|&x| x > f64::from(0.99f32)).into()),
    ];
    // So few entries fill this device that they are read in vec4s.
    let roomy = with(|options| options.tuning = options.tuning.clone().with("product", &[1, 8192]));
    for (gpu, shape) in
        [(gpu(), [1, 257, 3]), (gpu(), [2, 40_001, 1]), (cramped(), [33, 5, 255]), (roomy, [3, 2, 8204])]
    {
        let a = uniform(&mut Rng::with_seed(1), &shape);
        for (axis, (call, of_lane)) in (0..3).flat_map(|axis| cases.map(|case| (axis, case))) {
            assert_close(
                &eval(&gpu, F32, &format!("{call}, axis={axis})"), &[("a", &a)]),
                &a.map_axis(Axis(axis), of_lane),
                1e-6,
            );
        }
    }
}

#[test]
fn sums_products_and_running_sums_of_residues_are_exact() {
    const PRIME: u64 = 4_294_967_291;
    let (ring, rng) = (Modular::new(PRIME).unwrap(), &mut Rng::with_seed(2));
    let a = ArrayD::from_shape_simple_fn(vec![3, 1025], || rng.u64(1..PRIME));
    let run = |script| eval(&cramped(), ring, script, &[("a", &a.mapv(|x| x as f64))]).mapv(|x| x as u64);
    let mut sums = a.clone();
    sums.accumulate_axis_inplace(Axis(1), |before, own| *own = (*own + before) % PRIME);
    assert_eq!(run("cumsum(a, axis=1)"), sums);
    assert_eq!(run("mean(a.T, axis=0) * 1025"), sums.index_axis(Axis(1), 1024));
    assert_eq!(run("prod(a, axis=(0, 1), keepdims=True)")[[0, 0]], a.fold(1, |product, x| product * x % PRIME));
}

#[test]
fn a_long_sum_is_blocked() {
    let sum = eval(&gpu(), F32, "sum(broadcast_to(0.1, 3000001))", &[]);
    assert!((sum[[]] / 300_000.1 - 1.0).abs() < 1e-6, "{sum}");
}

#[test]
fn the_loops_of_remainders_do_not_add_up_within_a_sum() {
    let rng = &mut Rng::with_seed(3);
    let x = ArrayD::from_shape_simple_fn(vec![512, 32], || (1.0 + rng.f64()) * 1e305);
    let divisors = [3e-300, 5e-300, 7e-300, 11e-300, 13e-300, 17e-300];
    let terms = divisors.map(|divisor| format!("remainder(x, {divisor:e})")).join(" + ");
    let wanted = x.mapv(|x| divisors.iter().map(|divisor| x % divisor).sum::<f64>()).sum_axis(Axis(0));
    in_f64(|ring| {
        let got = eval(&gpu(), ring, &format!("sum({terms}, axis=0)"), &[("x", &x)]);
        assert!((&got / &wanted).iter().all(|ratio| (ratio - 1.0).abs() < 1e-12), "{got}");
    });
}

#[test]
fn special_values_pass_and_an_overflow_does_not() {
    let run = |script: &str, x: &[f64]| attempt(&gpu(), F32, script, &[("x", &arr1(x).into_dyn())]).map(|(y, _)| y[[]]);
    assert_eq!(run("sum(x)", &[1.0, f64::NEG_INFINITY]).unwrap(), f64::NEG_INFINITY);
    assert!(run("max(x)", &[1.0, f64::NAN, 3.0]).unwrap().is_nan());
    assert_eq!(run("argmin(x)", &[1.0, f64::NAN, -3.0, f64::NAN]).unwrap(), 1.0);
    assert!((run("prod(x)", &[1e30, 1e30, 1e-30, 1e-30]).unwrap() - 1.0).abs() < 1e-6);
    assert_eq!(run("sum(x) + prod(x) + all(x)", &[]).unwrap(), 2.0);
    for script in ["sum(x)", "prod(x)", "cumsum(x)[1]"] {
        assert!(matches!(run(script, &[3e38, 3e38]), Err(Error::Overflow(_))), "{script}");
    }
    assert!(matches!(run("max(x)", &[]), Err(Error::Shape(_))));
}

#[test]
fn the_further_functions_are_accurate_to_a_few_roundings() {
    let tiny = (1..60).map(|power| 0.7f32.powi(power));
    let points = tiny.flat_map(|x| [x, -x, 1.0 - x, x - 1.0]).chain([0.0, 1.0]);
    let x = ArrayD::from_shape_vec(vec![238], points.filter(|&x| x > -1.0).map(f64::from).cycle().take(238).collect())
        .unwrap();
    type Function = fn(f64) -> f64;
    let cases: [(&str, Function); 7] = [
        ("log1p(x)", f64::ln_1p),
        ("expm1(8 * x)", |x| (8.0 * x).exp_m1()),
        ("arccos(x)", f64::acos),
        ("arctan2(x, -0.25)", |x| x.atan2(-0.25)),
        ("arctan2(0.5, x)", |x| 0.5f64.atan2(x)),
        ("floor(4 * x) + sign(x)", |x| (4.0 * x).floor() + if x == 0.0 { 0.0 } else { x.signum() }),
        ("clip(x, -0.5, 0.25)", |x| x.clamp(-0.5, 0.25)),
    ];
    for (script, function) in cases {
        let check = |got: ArrayD<f64>, epsilon: f64| {
            for (got, wanted) in got.iter().zip(x.mapv(function)) {
                assert!((got - wanted).abs() <= 4.0 * epsilon * wanted.abs(), "{script}: {got:e}, not {wanted:e}");
            }
        };
        check(eval(&gpu(), F32, script, &[("x", &x)]), f32::EPSILON.into());
        in_f64(|ring| check(eval(&gpu(), ring, script, &[("x", &x)]), f64::EPSILON));
    }
}
