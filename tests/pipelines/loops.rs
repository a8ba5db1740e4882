//! Loops in scripts, resident and replayed.

use fastrand::Rng;
use kronwave::ndarray::{Array1, Array2, ArrayD, Axis, arr0, arr1, array};
use kronwave::{Error, Explanation, F32, Gpu, Modular, Warning};

use crate::support::{
    TestRing, assert_close, attempt, both_lowerings, cramped, eval, gpu, has_run, in_f64, matrix, replaying, uniform,
    with,
};

fn explained(gpu: &Gpu, script: &str, shape: &[usize]) -> Explanation {
    let a = ArrayD::<f32>::zeros(shape);
    let mut plan = gpu.plan(F32);
    let names = [("A", plan.input(&a).unwrap())];
    let result = plan.eval(script, &names).unwrap();
    plan.explain(&[result]).unwrap()
}

#[test]
fn small_eliminations_pivot_and_agree_with_faer() {
    use faer::linalg::solvers::DenseSolveCore;

    let script = "total = 0 * A\nfor t in range(4):\n    M = A * (t + 1)\n    sign, size = slogdet(M)\n    \
                  total += inv(M) + solve(M, M @ M) + (det(M) * exp(-size) + sign)[:, None, None]\ntotal";
    for order in [1, 3, 8] {
        // Each is near a cyclic shift, so that its diagonal holds no pivot.
        let mut a = uniform(&mut Rng::with_seed(1), &[5, order, order]) / 8.0;
        a.indexed_iter_mut().filter(|(at, _)| (at[1] + 1) % order == at[2]).for_each(|(_, entry)| *entry = -2.0);
        let mut wanted = &a * 10.0;
        for (a, mut wanted) in a.outer_iter().zip(wanted.outer_iter_mut()) {
            let a = faer::Mat::from_fn(order, order, |row, col| a[[row, col]]);
            let (inverse, sign) = (a.partial_piv_lu().inverse(), a.determinant().signum());
            wanted
                .indexed_iter_mut()
                .for_each(|(at, entry)| *entry += inverse[(at[0], at[1])] * 25.0 / 12.0 + 8.0 * sign);
        }
        for (gpu, is_resident) in both_lowerings().iter().zip([true, false]) {
            let (got, report) = attempt(gpu, F32, script, &[("A", &a)]).unwrap();
            assert_close(&got, &wanted, 1e-5);
            assert_eq!((report.stats.submissions, has_run(&report, "resident")), (1, is_resident));
        }
    }
}

#[test]
fn a_generous_bound_costs_only_the_rounds_that_are_taken() {
    let script = "v = ones(ORDER)\nfor t in range(10**9):\n    u = 1 / (K @ v)\n    v = 1 / (K.T @ u)\n    \
                  if (t >= 69) & (max(abs(u)) > 0): break\nconcat([u * v[0], t[None]])";
    let [resident, replayed] = both_lowerings();
    for (gpu, order) in [(resident, 37), (replayed, 260), (replaying(&cramped()), 37)] {
        let k = uniform(&mut Rng::with_seed(2), &[order, order]).abs();
        let (mut u, mut v) = (Array1::zeros(order), Array1::ones(order));
        for _ in 0..70 {
            u = 1.0 / matrix(&k).dot(&v);
            v = 1.0 / matrix(&k).t().dot(&u);
        }
        let (got, report) = attempt(&gpu, F32, &script.replace("ORDER", &order.to_string()), &[("K", &k)]).unwrap();
        assert_close(&got.select(Axis(0), &Vec::from_iter(0..order)), &(u * v[0]).into_dyn(), 1e-5);
        assert!(got[order] == 69.0 && report.stats.dispatches < 4000 && report.warnings.is_empty(), "{report:?}");
    }
}

#[test]
fn a_formula_shares_the_dispatch_of_its_product_or_reduction() {
    let script = "x = A[0]\nfor t in range(99):\n    x = 1 / (A @ x)\n    if norm(x) < t: break\nx";
    let gpu = replaying(&with(|options| options.poison = false));
    let dispatches = |script: &str| explained(&gpu, script, &[50, 50]).dispatches;
    // The product, and the end of the round, which takes the norm and copies a small value into the state.
    assert_eq!(dispatches(&script.replace("99", "100")) - dispatches(script), 2);

    let a = array![[0.0, 0.0], [1.0, 1.0]].into_dyn();
    let (_, report) =
        attempt(&gpu, F32, "x = A[1]\nfor t in range(40):\n    y = sqrt(A @ (x * t) - 1)\ny", &[("A", &a)]).unwrap();
    assert_eq!(report.warnings, [Warning::InvalidOperation]);
    let error = attempt(&gpu, F32, script, &[("A", &(a * 0.0))]).unwrap_err();
    assert!(matches!(&error, Error::Overflow(message) if message.contains("line 3, round")), "{error}");
}

#[test]
fn each_member_stops_on_its_own_and_then_fails_nothing() {
    // A member that has stopped would go on to invert a zero.
    let script = "n = 0 * x\nfor t in range(ROUNDS):\n    x = x - 1\n    if x == 0: break\n    n += inv(x[:, None, None])[:, 0, 0]\nstack([n, t])";
    let x = arr1(&[1.0, 3.0, 5.0]).into_dyn();
    for gpu in both_lowerings() {
        let got = eval(&gpu, F32, &script.replace("ROUNDS", "9"), &[("x", &x)]);
        assert_close(&got, &array![[0.0, 1.5, 25.0 / 12.0], [0.0, 2.0, 4.0]].into_dyn(), 1e-6);
        let (_, report) = attempt(&gpu, F32, &script.replace("ROUNDS", "4"), &[("x", &x)]).unwrap();
        assert!(
            matches!(&report.warnings[..], [Warning::NotStopped { line: Some(2), rounds: 4, members, .. }] if *members == [2])
        );
    }
}

#[test]
fn a_long_loop_keeps_each_state() {
    const PRIME: u64 = (1 << 31) - 1;
    for (gpu, rounds) in both_lowerings().iter().zip([70_000, 300]) {
        let states = std::iter::successors(Some(10), |x| Some((x * x + 1) % PRIME)).take(rounds);
        let script =
            format!("out = zeros({rounds})\nfor t in range({rounds}):\n    x = x * x + 1\n    out[t] = x\nout");
        let got = eval(gpu, Modular::new(PRIME).unwrap(), &script, &[("x", &arr0(3.0).into_dyn())]);
        assert!(got.iter().map(|&x| x as u64).eq(states));
    }
}

#[test]
fn ranges_count_as_in_python() {
    for (range, wanted) in [("0", 0.0), ("2, 5", 234.0), ("9, 0, -2", 97531.0), ("-3, 9, 3", -2964.0), ("5, 2", 0.0)] {
        let script = format!("x = 0\nfor t in range({range}): x = 10 * x + t\nx");
        both_lowerings().iter().for_each(|gpu| assert_eq!(eval(gpu, F32, &script, &[])[[]], wanted, "{range}"));
    }
}

#[test]
fn an_explanation_says_how_a_loop_runs_and_its_memory_does_not_grow() {
    let script = |rounds: u32, body: &str| format!("x = A\nfor t in range({rounds}):\n    x = {body}\nx");
    for (body, order, words) in [
        ("x @ A", 5, "resident"),
        ("x @ A", 900, "replayed: a "),
        ("kron(x, eye(1))", 5, "replayed: the Kronecker product"),
        ("inv(x)", 33, "order above 32"),
        (&format!("stack([{}])[0]", ["x.T"; 300].join(", ")), 2, "too long"),
    ] {
        let [short, long] = [10, 1_000_000_000].map(|rounds| explained(&gpu(), &script(rounds, body), &[order; 2]));
        assert!(short.to_string().contains(words), "{short}");
        assert_eq!(short.device_bytes, long.device_bytes);
    }
}

#[test]
fn one_workgroup_is_not_left_to_read_a_large_matrix_in_each_round() {
    let script = "v = A[0]\nfor t in range(99):\n    v = 1 / (A.T @ (1 / (A @ v)))\nv";
    for (order, words) in [(100, "resident"), (300, "too much work")] {
        let explanation = explained(&gpu(), script, &[order; 2]).to_string();
        assert!(explanation.contains(words), "{explanation}");
    }
}

#[test]
fn fallbacks_work_inside_a_loop() {
    // Plain f32 gets few digits of this inverse.
    let a = Array2::from_shape_fn((5, 5), |(row, col)| 2520.0 / (row + col + 1) as f64).into_dyn();
    let wanted = attempt(&gpu(), F32, "inv(A)", &[("A", &a)]).unwrap().0;
    for gpu in both_lowerings() {
        let script = "for t in range(4):\n    x = inv(A + 1000 * (3 - t) * eye(5))\nx";
        assert_close(&attempt(&gpu, F32, script, &[("A", &a)]).unwrap().0, &wanted, 1e-5);
    }
}

#[test]
fn a_series_in_a_loop_starts_afresh_in_each_round() {
    let script = "x = eye(2)\nfor t in range(9):\n    x = lyapunov(A, x)\n    if t == 2: break\nx";
    let got = eval(&gpu(), F32, script, &[("A", &(Array2::eye(2) * 0.5).into_dyn())]);
    assert_close(&got, &(Array2::eye(2) * 64.0 / 27.0).into_dyn(), 1e-6);
}

#[test]
fn a_write_to_an_inverse_does_not_reach_a_solve_with_the_same_matrix() {
    let script = "x = b\nfor t in range(4):\n    M = A + t * eye(2)\n    W = inv(M)\n    W[0, 0] = 0\n    x = solve(M, x) + W @ b\nx";
    // The inverse of [[1 + t, 0], [0, 1 + t]] divides by 1 + t.
    let (a, b) = (Array2::eye(2).into_dyn(), arr1(&[24.0, 24.0]).into_dyn());
    for gpu in both_lowerings() {
        assert_eq!(
            eval(&gpu, Modular::new(251).unwrap(), script, &[("A", &a), ("b", &b)]),
            arr1(&[1.0, 11.0]).into_dyn()
        );
    }
}

#[test]
fn a_formula_of_one_state_of_a_recurrence_takes_that_state() {
    let shift = array![[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]].into_dyn();
    for (state, wanted) in [(0, [35.0, 36.0, 34.0]), (1, [36.0, 34.0, 35.0])] {
        let script = format!("x = arange(3) + 0 * P[0]\nfor t in range(34):\n    x = iterate(P, x, 2)[{state}] + 1\nx");
        let got = eval(&replaying(&gpu()), Modular::new(251).unwrap(), &script, &[("P", &shift)]);
        assert_eq!(got, arr1(&wanted).into_dyn());
    }
}

#[test]
fn a_shifted_view_of_kept_values_couples_the_members() {
    let script = "o = zeros((6, 64))\no[0] = arange(64)\nfor t in range(5):\n    \
                  x = reshape(reshape(o, 384)[1:321], (5, 64))[t] + 1\n    o[t + 1] = x\no";
    let mut wanted: Vec<f64> = (0..384).map(|at| if at < 64 { f64::from(at) } else { 0.0 }).collect();
    for round in 0..5 {
        let x: Vec<f64> = wanted[64 * round + 1..][..64].iter().map(|entry| entry + 1.0).collect();
        wanted[64 * (round + 1)..][..64].copy_from_slice(&x);
    }
    both_lowerings().iter().for_each(|gpu| assert!(eval(gpu, F32, script, &[]).iter().eq(&wanted)));
}

#[test]
fn a_break_before_a_name_is_set_makes_up_no_value() {
    let script = |first: &str| format!("{first}\nfor t in range(10):\n    if t == 0: break\n    y = t * one\ny");
    let (inputs, ring) = ([("one", &arr0(1.0).into_dyn())], Modular::new(251).unwrap());
    assert_eq!(eval(&gpu(), ring, &script("y = 7 * one"), &inputs)[[]], 7.0);
    assert!(eval(&gpu(), F32, &script(""), &inputs)[[]].is_nan());
    for first in ["", "y = 7 * ones(3)"] {
        let error = attempt(&gpu(), ring, &script(first), &inputs).unwrap_err();
        assert!(error.to_string().contains("may break before setting it"), "{error}");
    }
}

#[test]
fn the_small_steps_at_the_end_of_a_round_share_its_last_dispatch() {
    fn check(ring: impl TestRing) {
        // The poison of a new buffer would be a step among them.
        let gpu = replaying(&with(|options| options.poison = false));
        let k = uniform(&mut Rng::with_seed(5), &[300, 300]).mapv(|entry| entry.abs() + 0.5);
        let script = "v = K[0]\ncount = 0\nfor t in range(60):\n    u = 1 / (K @ v)\n    v = 1 / (K.T @ u)\n    count += 2\n    if (count + t > 130) | (norm(u) <= 0): break\nu * count + argmax(u)";
        let (got, report) = attempt(&gpu, ring, script, &[("K", &k)]).unwrap();
        let (k, mut u) = (matrix(&k), kronwave::ndarray::Array1::zeros(300));
        let mut v = k.row(0).to_owned();
        for _ in 0..44 {
            u = 1.0 / k.dot(&v);
            v = 1.0 / k.t().dot(&u);
        }
        let largest = (0..300).max_by(|&a, &b| u[a].total_cmp(&u[b])).unwrap();
        assert_close(&(got - largest as f64), &(u * 88.0).into_dyn(), 1e-3);
        assert!(report.stats.dispatches < 3 * 60 + 20, "{report:?}");

        let script = "x = ones(5)\nfor t in range(2000):\n    x = x * 2\n    if sum(x * x) < 0: break\nx";
        let round = if ring.dtype() == kronwave::DType::F32 { 62 } else { 510 };
        let message = attempt(&gpu, ring, script, &[]).unwrap_err().to_string();
        assert!(message.contains(&format!("line 4, round {round} (from 0), in the sum")), "{message}");
    }
    check(F32);
    in_f64(check);
}
