//! Elementwise functions against the host's, on bits at the edges and in units of the last place elsewhere.

use fastrand::Rng;
use kronwave::ndarray::{Array1, ArrayD};
use kronwave::{F32, Gpu};

use crate::support::{TestRing, eval, gpu, in_f64, portable};

/// A formula of x and y, its value on the host, and how many floats apart the two may be.
type Case = (&'static str, fn(f64, f64) -> f64, u64);

const CASES: &[Case] = &[
    ("x + y", |x, y| x + y, 0),
    ("x - y", |x, y| x - y, 0),
    ("x * y", |x, y| x * y, 0),
    ("x / y", |x, y| x / y, 1),
    ("-x", |x, _| -x, 0),
    ("abs(x)", |x, _| x.abs(), 0),
    ("min(x, y)", |x, y| if x.is_nan() || (!y.is_nan() && x.total_cmp(&y).is_lt()) { x } else { y }, 0),
    ("max(x, y)", |x, y| if x.is_nan() || (!y.is_nan() && x.total_cmp(&y).is_gt()) { x } else { y }, 0),
    ("sqrt(x)", |x, _| x.sqrt(), 1),
    ("exp(x)", |x, _| x.exp(), 1),
    ("log(x)", |x, _| x.ln(), 1),
    // MinGW's own sine and cosine are wrong for large angles.
    ("sin(x)", |x, _| libm::sin(x), 1),
    ("cos(x)", |x, _| libm::cos(x), 1),
    ("tanh(x)", |x, _| x.tanh(), 3),
    ("x ** y", f64::powf, 1),
    ("x ** 0", |_, _| 1.0, 0),
    ("x ** 3", |x, _| x.powf(3.0), 1),
    ("x ** -2", |x, _| x.powf(-2.0), 1),
    ("x ** 1001", |x, _| x.powf(1001.0), 1),
    ("remainder(x, y)", floored_remainder, 0),
];

fn floored_remainder(x: f64, y: f64) -> f64 {
    match libm::fmod(x, y) {
        0.0 => 0f64.copysign(y),
        rest if (rest < 0.0) != (y < 0.0) => rest + y,
        rest => rest,
    }
}

fn is_single<R: TestRing>(_: R) -> bool {
    size_of::<R::Elem>() == 4
}

/// The nearest float of the ring, which may be infinite.
fn narrowed<R: TestRing>(ring: R, value: f64) -> f64 {
    if is_single(ring) { f64::from(value as f32) } else { value }
}

/// Pairs of operands: every two edge values, then random ones of every size and of ordinary sizes.
fn operands<R: TestRing>(ring: R) -> [ArrayD<f64>; 2] {
    let (least, most, epsilon) = match is_single(ring) {
        true => (f32::MIN_POSITIVE.into(), f32::MAX.into(), f32::EPSILON.into()),
        false => (f64::MIN_POSITIVE, f64::MAX, f64::EPSILON),
    };
    let mut edges = vec![0.0, 0.5, 1.0, 2.0, 3.0, 44.0, 49.0, 100.0, 1e22, least, most, f64::INFINITY, f64::NAN];
    edges.extend([1.0 + epsilon, 1.0 - epsilon / 2.0, 1.0 / epsilon + 1.0, 2.0 / epsilon + 2.0, most.ln() - 0.01]);
    // The second is the f32 that comes closest to a multiple of π/2.
    edges.extend([std::f64::consts::PI, 16367173.0 * 2f64.powi(72)]);
    let edges: Vec<f64> = edges.iter().flat_map(|&edge| [edge, -edge]).collect();
    let mut pairs: Vec<(f64, f64)> = edges.iter().flat_map(|&x| edges.iter().map(move |&y| (x, y))).collect();

    let mut rng = Rng::with_seed(1);
    let mut signed = || 2.0 * rng.f64() - 1.0;
    for _ in 0..4000 {
        let mut within = |range: f64| range.powf(signed()).copysign(signed());
        pairs.extend([(within(most / 8.0), within(most / 8.0)), (within(most.ln()), within(10.0))]);
        pairs.push((within(4.0), (30.0 * signed()).round()));
        // Powers near the ends of the range, which magnify the error of the logarithm most.
        let base = 1.0 + 0.45 * signed();
        pairs.push((base, signed() * most.ln() / base.ln()));
    }
    let (x, y): (Vec<f64>, Vec<f64>) = pairs.into_iter().unzip();
    [x, y].map(|side| Array1::from(side).mapv(|entry| narrowed(ring, entry)).into_dyn())
}

fn agrees<R: TestRing>(ring: R, got: f64, wanted: f64, slack: u64) -> bool {
    let bits = |value: f64| if is_single(ring) { (value as f32).to_bits().into() } else { value.to_bits() };
    let least = if is_single(ring) { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
    match wanted.abs() {
        size if size.is_nan() => got.is_nan(),
        size if size == 0.0 || size == f64::INFINITY => bits(got) == bits(wanted),
        // An adapter may flush what is subnormal before it is rounded.
        size => bits(got).abs_diff(bits(wanted)) <= slack || (size <= least && got == 0.0),
    }
}

fn check_cases<R: TestRing>(gpu: &Gpu, ring: R) {
    let [x, y] = operands(ring);
    let mut faults = Vec::new();
    for &(formula, host, slack) in CASES {
        let result = eval(gpu, ring, formula, &[("x", &x), ("y", &y)]);
        let wrong = x.iter().zip(&y).zip(&result).filter_map(|((&x, &y), &got)| {
            let wanted = narrowed(ring, host(x, y));
            (!agrees(ring, got, wanted, slack)).then(|| format!("{formula} at {x:e}, {y:e}: {got:e}, not {wanted:e}"))
        });
        faults.extend(wrong.take(4));
    }
    assert!(faults.is_empty(), "{ring:?}\n{}", faults.join("\n"));
}

#[test]
fn single_precision_functions_match_the_host() {
    check_cases(&gpu(), F32);
    check_cases(&portable(), F32);
}

#[test]
fn double_precision_functions_match_the_host() {
    in_f64(|ring| check_cases(&gpu(), ring));
}

fn vector(entries: &[f64]) -> ArrayD<f64> {
    Array1::from(entries.to_vec()).into_dyn()
}

#[test]
fn quotients_and_roots_are_the_nearest_floats() {
    let mut rng = Rng::with_seed(9);
    let [x, y] = [(); 2].map(|()| ArrayD::from_shape_simple_fn(vec![8192], || f64::from(rng.u32(1..1 << 24))));
    let inputs = [("x", &x), ("y", &y)];
    for (formula, wanted) in [("x / y", &x / &y), ("x / x", &x / &x), ("sqrt(x)", x.sqrt())] {
        assert!(eval(&portable(), F32, formula, &inputs) == wanted.mapv(|entry| narrowed(F32, entry)), "{formula}");
        in_f64(|ring| assert!(eval(&gpu(), ring, formula, &inputs) == wanted, "{formula}"));
    }
}

#[test]
fn the_hardest_f64_angle_is_reduced_in_full() {
    // No other comes as close to a multiple of π/2, and the host's own cosine may lose a digit here.
    let x = vector(&[6381956970095103.0 * 2f64.powi(797)]);
    in_f64(|ring| assert!(agrees(ring, eval(&gpu(), ring, "cos(x)", &[("x", &x)])[0], -4.687165924254628e-19, 1)));
}

#[test]
fn moderate_angles_next_to_multiples_of_a_right_angle_keep_their_digits() {
    fn check<R: TestRing>(ring: R, most: u32) {
        let multiples = (1..700).chain((most - 700..most + 700).step_by(3));
        let x = vector(&Vec::from_iter(multiples.map(|k| narrowed(ring, f64::from(k) * std::f64::consts::FRAC_PI_2))));
        let got = eval(&gpu(), ring, "stack([sin(x), cos(x)])", &[("x", &x)]);
        for (at, &x) in x.iter().enumerate() {
            assert!(agrees(ring, got[[0, at]], libm::sin(x), 1) && agrees(ring, got[[1, at]], libm::cos(x), 1), "{x}");
        }
    }
    check(F32, 701);
    in_f64(|ring| check(ring, 667_544));
}

#[test]
fn powers_that_a_float_holds_are_exact() {
    let (x, y) = (vector(&[-3.0, 10.0, 2.0, 49.0, -1.0, 5.0]), vector(&[15.0, 10.0, -100.0, 1.5, 1e30, 0.0]));
    let wanted = vector(&[-14348907.0, 1e10, 2f64.powi(-100), 343.0, 1.0, 1.0]);
    assert_eq!(eval(&gpu(), F32, "x ** y", &[("x", &x), ("y", &y)]), wanted);
    let x = vector(&[-1.0, 0.5, -2.0]);
    assert_eq!(eval(&gpu(), F32, "x ** (2**200 + 1)", &[("x", &x)]), vector(&[-1.0, 0.0, f64::NEG_INFINITY]));
}

#[test]
fn no_operation_is_fused_regrouped_or_cancelled() {
    let near_one = 1.0 + 2f64.powi(-12);
    let (x, y) = (vector(&[near_one, 1.0, f64::INFINITY]), vector(&[1.0 + 2f64.powi(-11), 2f64.powi(30), 0.0]));
    let run = |formula| eval(&gpu(), F32, formula, &[("x", &x), ("y", &y)]);
    assert_eq!(run("x * x - y")[0], 0.0);
    assert_eq!(run("(x + y) - y")[1], 0.0);
    for formula in ["x - x", "x + -x", "x / x", "0 * x", "x * x - x * x"] {
        assert!(run(formula)[2].is_nan(), "{formula}");
    }
}

#[test]
fn subnormal_operands_of_functions_count() {
    let tiny = 3.0 * 2f64.powi(-140);
    let x = vector(&[tiny]);
    for (formula, wanted) in [("log(x)", tiny.ln()), ("sqrt(x)", tiny.sqrt()), ("1e-10 / x", 1e-10 / tiny)] {
        let got = eval(&portable(), F32, formula, &[("x", &x)])[0];
        assert!(agrees(F32, got, narrowed(F32, wanted), 1), "{formula}: {got:e}");
    }
}

#[test]
fn many_long_functions_give_the_sum_of_their_own_results() {
    let x = vector(&[0.3, 2.5, 1e9, 1e30]);
    let terms = (1..=5).flat_map(|k| ["sin({} * x)", "cos(x / {})", "log(x + {}) ** 0.3"].map(|term| (term, k)));
    let terms: Vec<String> = terms.map(|(term, k)| term.replace("{}", &k.to_string())).collect();
    let run = |formula: &str| eval(&gpu(), F32, formula, &[("x", &x)]).mapv(|entry| entry as f32);
    assert_eq!(Some(run(&terms.join(" + "))), terms.iter().map(|term| run(term)).reduce(|sum, term| sum + term));
}

#[test]
fn only_a_software_adapter_runs_many_long_functions_apart_and_only_on_small_arrays() {
    let dispatches = |calls: usize, entries: usize| {
        let (gpu, x) = (gpu(), Array1::<f32>::zeros(entries));
        let mut plan = gpu.plan(F32);
        let input = plan.input(&x).unwrap();
        let result = (0..calls).fold(input, |x, _| plan.sin(x).unwrap());
        plan.explain(&[result]).unwrap().dispatches
    };
    assert_eq!(dispatches(8, 10), dispatches(1, 10));
    assert!(dispatches(20, 1 << 21) < 20);
    assert_eq!(dispatches(20, 10) >= 20, gpu().adapter().software);
}
