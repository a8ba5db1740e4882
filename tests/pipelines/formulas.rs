//! What formulas mean, and what they cost.

use fastrand::Rng;
use kronwave::ndarray::linalg::kron;
use kronwave::ndarray::{Array2, ArrayD, Axis, arr0, array};
use kronwave::{Error, F32, Modular, Warning};

use crate::support::{assert_close, attempt, cramped, eval, gpu, in_f64, matrix, portable, uniform, with};

#[test]
fn operators_have_pythons_precedence() {
    let (x, a) = (arr0(2.0).into_dyn(), array![[1.0, 2.0], [3.0, 4.0]].into_dyn());
    let cases = [
        ("-x ** 2", -4.0),
        ("x ** -1", 0.5),
        ("x ** 3 ** 2", 512.0),
        ("8 / x / 4 - 1 - x", -2.0),
        ("1 + x * -+3", -5.0),
        ("(1 + x) * .5e1", 15.0),
        ("2 ** 100 + 1 - 2 ** 100", 1.0),
        ("7 / 2", 3.5),
        ("sum(A * A @ A)", 170.0),
        ("\ttrace( A.T@A )\n", 30.0),
    ];
    for (formula, wanted) in cases {
        assert_eq!(eval(&gpu(), F32, formula, &[("x", &x), ("A", &a)]), arr0(wanted).into_dyn(), "{formula}");
    }
}

#[test]
fn a_chain_of_matrix_operations_is_one_submission() {
    let mut rng = Rng::with_seed(2);
    let (a, b, v) = (uniform(&mut rng, &[6, 6]) / 4.0, uniform(&mut rng, &[5, 5]) / 4.0, uniform(&mut rng, &[30, 2]));
    let step = kron(&matrix(&a), &matrix(&b));
    let gamma = (1..9).fold(Array2::eye(30), |sum, _| step.dot(&sum) + Array2::<f64>::eye(30));
    let inputs = [("A", &a), ("B", &b), ("v", &v)];
    let check = |result: ArrayD<f64>, tolerance| {
        assert_close(&gamma.dot(&matrix(&(result + 2.0 * &v))).into_dyn(), &v, tolerance);
    };
    let formula = "inv(kron_sum(A, B, 9)) @ v - 2 * v";
    check(eval(&gpu(), F32, formula, &inputs), 1e-5);
    check(eval(&portable(), F32, formula, &inputs), 1e-5);
    in_f64(|ring| check(eval(&gpu(), ring, formula, &inputs), 1e-13));
}

#[test]
fn formulas_are_exact_mod_m() {
    let key = array![[6.0, 24.0, 1.0], [13.0, 16.0, 10.0], [20.0, 17.0, 15.0]].into_dyn();
    let run = |formula| eval(&gpu(), Modular::new(26).unwrap(), formula, &[("K", &key)]);
    assert_eq!(run("inv(K).T @ K.T"), Array2::<f64>::eye(3).into_dyn());
    assert_eq!(run("matrix_power(K, -2) @ K @ K - solve(K, K)"), Array2::<f64>::zeros((3, 3)).into_dyn());
    assert_eq!(run("-K ** 5 + 2 ** 127"), key.mapv(|k| (-k.powi(5) + ((1u128 << 127) % 26) as f64).rem_euclid(26.0)));
    assert_eq!(run("det(K)")[[]], 441.0 % 26.0);
    assert_eq!(run("sum(kron(K, eye(2))) - trace(K)")[[]], (2.0 * key.sum() - 37.0) % 26.0);
}

#[test]
fn operands_broadcast() {
    let mut rng = Rng::with_seed(3);
    let (x, row, column) = (uniform(&mut rng, &[3, 33, 64]), uniform(&mut rng, &[64]), uniform(&mut rng, &[33, 1]));
    let wanted = -(&x * &x) + &row / (&column + 2.0);
    for gpu in [gpu(), cramped()] {
        let inputs = [("x", &x), ("r", &row), ("c", &column)];
        assert_close(&eval(&gpu, F32, "-x ** 2 + r / (c + 2)", &inputs), &wanted, 1e-6);
        assert_eq!(eval(&gpu, F32, "x.mT", &inputs), x.view().permuted_axes(vec![0, 2, 1]));
    }
}

#[test]
fn totals_hold_at_every_size() {
    let mut rng = Rng::with_seed(4);
    for shape in [&[0, 3][..], &[1, 1], &[5, 51], &[257, 1], &[2, 3, 37, 41]] {
        let x = uniform(&mut rng, shape).mapv(f64::abs);
        let order = shape[shape.len() - 2].min(shape[shape.len() - 1]);
        let mut traces = ArrayD::zeros(&shape[..shape.len() - 2]);
        for index in 0..order {
            traces += &x.index_axis(Axis(shape.len() - 1), index).index_axis(Axis(shape.len() - 2), index);
        }
        for gpu in [gpu(), cramped()] {
            let run = |formula| eval(&gpu, F32, formula, &[("x", &x)]);
            assert_close(&run("sum(x.mT)"), &arr0(x.sum()).into_dyn(), 1e-6);
            assert_close(&run("norm(x)"), &arr0(x.pow2().sum().sqrt()).into_dyn(), 1e-6);
            assert_close(&run("trace(x)"), &traces, 1e-6);
        }
    }
}

#[test]
fn a_long_sum_does_not_stall() {
    // A running f32 sum of tenths is 1% off by then.
    let x = ArrayD::from_elem(vec![1 << 21], f64::from(0.1f32));
    assert_close(&eval(&gpu(), F32, "sum(x)", &[("x", &x)]), &arr0(x.sum()).into_dyn(), 1e-5);
}

#[test]
fn a_norm_overflows_only_if_its_value_does() {
    let sides = |exponent| array![3.0, 0.0, -4.0].into_dyn() * 2f64.powi(exponent);
    for exponent in [-120, 120] {
        assert_eq!(eval(&gpu(), F32, "norm(x)", &[("x", &sides(exponent))])[[]], 5.0 * 2f64.powi(exponent));
        let x = sides(8 * exponent);
        in_f64(|ring| assert_eq!(eval(&gpu(), ring, "norm(x)", &[("x", &x)])[[]], 5.0 * 2f64.powi(8 * exponent)));
    }
    let x = array![3e38, 3e38].into_dyn();
    for formula in ["norm(x)", "sum(x)"] {
        assert!(matches!(attempt(&gpu(), F32, formula, &[("x", &x)]), Err(Error::Overflow(_))), "{formula}");
    }
}

#[test]
fn a_formula_warns_of_a_nan_that_it_makes_and_of_none_that_it_is_given() {
    let (nan, inf) = (f64::NAN, f64::INFINITY);
    // The longer arrays are read in vectors of four, with the NaN that was given next to the one that is made.
    for (length, at) in [(3, 1), (8192, 4101), (8192, 8190)] {
        let ones_but = |entries: [f64; 2]| {
            let mut array = ArrayD::ones(vec![length]);
            (array[at], array[at + 1]) = entries.into();
            array
        };
        let cases = [
            ("x / y", [0.0, 1.0], [0.0, 1.0], true),
            ("x / y", [nan, 0.0], [1.0, 0.0], true),
            ("x - y", [1.0, inf], [1.0, inf], true),
            ("sqrt(x) + log(y)", [-1.0, 1.0], [1.0, -1.0], true),
            ("x / y", [nan, 0.0], [0.0, nan], false),
            ("1 / x + 1 / y", [0.0, inf], [0.0, nan], false),
            ("sqrt(x) ** 0 * y", [-1.0, 1.0], [1.0, 1.0], false),
        ];
        for (formula, x, y, is_made) in cases {
            let inputs = [("x", &ones_but(x)), ("y", &ones_but(y))];
            let wanted = Vec::from_iter(is_made.then_some(Warning::InvalidOperation));
            for gpu in [gpu(), portable()] {
                assert_eq!(attempt(&gpu, F32, formula, &inputs).unwrap().1.warnings, wanted, "{formula} at {x:?}");
            }
            in_f64(|ring| assert_eq!(attempt(&gpu(), ring, formula, &inputs).unwrap().1.warnings, wanted, "{formula}"));
        }
    }
}

#[test]
fn elementwise_work_fuses_and_a_repeat_is_computed_once() {
    let a = Array2::eye(8);
    let dispatches = |formula| {
        let mut plan = with(|options| options.poison = false).plan(F32);
        let names = [("A", plan.input(&a).unwrap())];
        let result = plan.eval(formula, &names).unwrap();
        plan.explain(&[result]).unwrap().dispatches
    };
    assert_eq!(dispatches("exp(-A ** 2) / (2 * pi) ** 0.5 + max(A, 0)"), dispatches("A + 1"));
    assert_eq!(dispatches("inv(A @ A) * inv((A) @ A) + inv(A@A)"), dispatches("inv(A @ A) + 1"));
}

#[test]
fn a_formula_may_be_of_any_length() {
    let x = array![1.0, -2.0].into_dyn();
    assert_eq!(eval(&gpu(), F32, &vec!["x"; 20_000].join(" + "), &[("x", &x)]), &x * 20_000.0);
    assert_eq!(eval(&gpu(), F32, &format!("{}x{}", "(".repeat(100), ")".repeat(100)), &[("x", &x)]), x);
}
