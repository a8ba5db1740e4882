//! Complex numbers in every operation, against num-complex and faer.

use faer::linalg::solvers::DenseSolveCore;
use fastrand::Rng;
use kronwave::ndarray::linalg::kron;
use kronwave::ndarray::{Array2, ArrayD, Axis, arr0, arr1, array, s};
use kronwave::num_complex::{Complex64, c32, c64};
use kronwave::{C64, Cause, DType, Error, F32, Modular};

use crate::complex_support::*;
use crate::support::{both_lowerings, gpu};

fn complex_types() -> impl Iterator<Item = DType> {
    float_types().into_iter().filter(|dtype| dtype.is_complex())
}

#[test]
fn elementwise_functions() {
    type Function = fn(Complex64, Complex64) -> Complex64;
    let functions: [(&str, Function); 19] = [
        ("A * B - conj(A) + 2j", |a, b| a * b - a.conj() + c64(0.0, 2.0)),
        ("A / B", |a, b| a / b),
        ("real(A) / B + A / imag(B)", |a, b| a.re / b + a / b.im),
        ("complex(abs(A), angle(B))", |a, b| c64(a.norm(), b.arg())),
        ("sign(A)", |a, _| a / a.norm()),
        ("sqrt(A)", |a, _| a.sqrt()),
        ("exp(A)", |a, _| a.exp()),
        ("log(A)", |a, _| a.ln()),
        ("expm1(A * 1e-20) * 1e20", |a, _| a),
        ("log1p(A * 1e-20) * 1e20", |a, _| a),
        ("log1p(A)", |a, _| (a + 1.0).ln()),
        ("sin(A) + 2 * cos(B)", |a, b| a.sin() + 2.0 * b.cos()),
        ("tanh(A)", |a, _| a.tanh()),
        ("arccos(A)", |a, _| a.acos()),
        ("A ** -3", |a, _| a.powi(-3)),
        ("A ** B", |a, b| a.powc(b)),
        ("2 ** A", |a, _| a.expf(2.0)),
        ("where((A == A) & (A != B) & isfinite(A) & ~isnan(B) & (real(A) > 0), A, 1j ** 2)", |a, _| {
            if a.re > 0.0 { a } else { c64(-1.0, 0.0) }
        }),
        ("abs(A * 1e30) / 1e30 + ones_like(A) + zeros_like(A)", |a, _| (a.norm() + 1.0).into()),
    ];
    for dtype in complex_types() {
        let [a, b] =
            [1, 2].map(|seed| rounded(&(random(&mut Rng::with_seed(seed), dtype, &[50]) * c64(2.0, 0.0)), dtype));
        for (formula, function) in functions {
            let [got] = run(&gpu(), dtype, &format!("x = {formula}"), &[&a, &b], ["x"]);
            let wanted = a.iter().zip(&b).map(|(&a, &b)| function(a, b)).collect::<Vec<_>>();
            assert_near(&got, &arr1(&wanted).into_dyn(), 20.0 * ulp(dtype), (formula, dtype));
        }
    }
    let a = arr1(&[c64(-4.0, 0.0), c64(-4.0, -0.0), c64(0.0, 0.0)]).into_dyn();
    let [roots, powers] = run(&gpu(), DType::C64, "r = sqrt(A)\np = A ** (A * 0 + 2)", &[&a], ["r", "p"]);
    assert_eq!((roots, powers[2]), (arr1(&[c64(0.0, 2.0), c64(0.0, -2.0), c64(0.0, 0.0)]).into_dyn(), c64(0.0, 0.0)));
}

#[test]
fn functions_keep_their_digits_at_the_edges() {
    type Function = fn(Complex64) -> Complex64;
    let cases: [(&str, Complex64, Function); 6] = [
        ("exp(A)", c64(89.0, 0.75), Complex64::exp),
        ("sin(A)", c64(0.75, -89.0), Complex64::sin),
        ("cos(A)", c64(0.75, 89.0), Complex64::cos),
        ("log(A)", c64(3e38, 3e38), Complex64::ln),
        ("log1p(A)", c64(-3e38, 3e38), Complex64::ln),
        ("real(log(A))", c64(1.0, 3e-4), |z| z.ln().re.into()),
    ];
    for (formula, z, function) in cases {
        let [got] = run(&gpu(), DType::C64, &format!("x = {formula}"), &[&arr0(z).into_dyn()], ["x"]);
        assert_near(&got, &arr0(function(z)).into_dyn(), 4.0 * ulp(DType::C64), formula);
    }
}

#[test]
fn reductions_and_indexing() {
    for dtype in complex_types() {
        let a = random(&mut Rng::with_seed(3), dtype, &[3, 7]);
        let script = "s = sum(A, axis=0)\np = prod(A, axis=1)\nn = norm(A)\nx = A.T[::-1]\nx[0] = 1\nc = cumsum(x, axis=1)[:, -1]\nany_set = any(A * 1j * imag(A))";
        let [sum, product, norm, last, any] = run(&gpu(), dtype, script, &[&a], ["s", "p", "n", "c", "any_set"]);
        let (tolerance, mut reversed) = (20.0 * ulp(dtype), a.sum_axis(Axis(0)).slice(s![..;-1]).to_owned());
        reversed[0] = 3.0.into();
        assert_near(&sum, &a.sum_axis(Axis(0)), tolerance, "sum");
        assert_near(&product, &a.product_axis(Axis(1)), tolerance, "prod");
        assert_near(&norm, &arr0(a.mapv(|z| z.norm_sqr()).sum().sqrt().into()).into_dyn(), tolerance, "norm");
        assert_near(&last, &reversed.into_dyn(), tolerance, "cumsum");
        assert_eq!(any[[]].re, 1.0);
    }
}

#[test]
fn matrix_operations() {
    for dtype in complex_types() {
        let rng = &mut Rng::with_seed(4);
        let [a, b, c] =
            [[3, 3], [2, 2], [3, 2]].map(|shape| rounded(&(random(rng, dtype, &shape) * c64(0.4, 0.0)), dtype));
        let [left, right, side] = [&a, &b, &c].map(|x| members(&x.clone().insert_axis(Axis(0))).remove(0));
        let (inverse, square) = (of_faer(to_faer(&left).partial_piv_lu().inverse().as_ref()), left.dot(&left));
        let sum = Matrix::eye(6) + kron(&left, &right) + kron(&square, &right.dot(&right));
        let determinant = Array2::from_elem((1, 1), to_faer(&left).determinant());
        for (formula, wanted) in [
            ("A @ C + real(A) @ C", (&left + &left.mapv(|z| c64(z.re, 0.0))).dot(&side)),
            ("inv(A)", inverse.clone()),
            ("solve(A, C)", inverse.dot(&side)),
            ("solve(A, C[:, 0])[:, None]", inverse.dot(&side.slice(s![.., ..1]))),
            ("matrix_power(A, 2)", square.clone()),
            ("iterate(A, C, 2)[1]", square.dot(&side)),
            ("kron(A, C)", kron(&left, &side)),
            ("kron_sum(A, B, 3)", sum.clone()),
            ("kron_sum_rows(A, B, 3, 3, 5)", sum.slice(s![3..5, ..]).to_owned()),
            ("kron_sum_apply(A, B, 2, C)", &side + left.dot(&side).dot(&right.t())),
            ("stein(A, B, C - A @ C @ B)", side.clone()),
            ("lyapunov(A, A - A @ A @ conj(A).T)", left.clone()),
            ("det(A[None, None])", determinant.clone()),
            ("s, size = slogdet(A[None, None]); x = s * exp(size); y = 0", determinant),
        ] {
            let script = if formula.contains(';') { formula.into() } else { format!("x = {formula}") };
            assert_near(
                &run(&gpu(), dtype, &script, &[&a, &b, &c], ["x"])[0],
                &wanted.into_dyn(),
                100.0 * ulp(dtype),
                (formula, dtype),
            );
        }
    }
}

#[test]
fn a_singular_complex_matrix_is_refused_and_has_no_determinant() {
    let a = array![[c64(1.0, 1.0), c64(0.0, 2.0)], [c64(3.0, 0.0), c64(3.0, 3.0)]].into_dyn();
    let Err(Error::Singular(singular)) = attempt(&gpu(), DType::C64, "x = inv(A)", &[&a], ["x"]) else {
        panic!("(1 + i)(3 + 3i) = 6i")
    };
    assert_eq!(singular.cause, Cause::Singular);
    let ([x, pair], report) =
        attempt(&gpu(), DType::C64, "x = det(A)\npair = slogdet(A)", &[&a], ["x", "pair"]).unwrap();
    assert_eq!((x[[]].norm(), pair[0].norm(), pair[1].re, report.warnings.len()), (0.0, 0.0, f64::NEG_INFINITY, 1));
}

#[test]
fn a_value_of_a_loop_may_become_complex() {
    let a = arr1(&[c64(0.0, 1.0), c64(1.0, 1.0), c64(-1.0, 0.0)]).into_dyn();
    let script = "z = 0\nkept = zeros((3, 6))\nfor t in range(6):\n    z = z * z + A\n    kept[:, t] = z\n    if abs(z) > 2: break\n";
    let mut wanted = ArrayD::zeros(vec![3, 6]);
    for member in 0..3 {
        let states = std::iter::successors(Some(a[member]), |z| (z.norm() <= 2.0).then(|| z * z + a[member]));
        states.take(6).enumerate().for_each(|(round, z)| wanted[[member, round]] = z);
    }
    for gpu in both_lowerings() {
        assert_eq!(attempt(&gpu, DType::C64, script, &[&a], ["kept"]).unwrap().0[0], wanted);
    }
}

#[test]
fn a_typed_plan_gives_all_results_in_its_own_type_or_refuses() {
    let (a, infinite) = (array![c32(3.0, 4.0)], array![[c32(1.0, f32::INFINITY)]]);
    let mut plan = gpu().plan(C64);
    let a = plan.input(&a).unwrap();
    let (size, constant) = (plan.abs(a).unwrap(), plan.constant(c32(1.0, 2.0)).unwrap());
    assert!(plan.max_entry(a).unwrap_err().to_string().contains("no meaning for complex"));
    assert_eq!(plan.run([a, size, constant]).unwrap().map(|x| x.sum()), [c32(3.0, 4.0), c32(5.0, 0.0), c32(1.0, 2.0)]);

    let mut plan = gpu().plan(C64);
    let a = plan.input(&infinite).unwrap();
    let inverse = plan.inverse(a).unwrap();
    assert!(plan.run([inverse]).unwrap_err().to_string().contains("1+infi at row 1, column 1"));

    let mut plan = gpu().plan(C64);
    let inverse = plan.eval("(1e-200j) ** -1 * 1e-200 * ones(1)", &[]).unwrap();
    assert_eq!(plan.run([inverse]).unwrap()[0].sum(), c32(0.0, -1.0));

    let mut plan = gpu().plan(F32);
    let [size, turned] = ["abs(ones(1) * 2j)", "ones(1) * 2j"].map(|formula| plan.eval(formula, &[]).unwrap());
    assert_eq!(plan.graph().dtype(size).unwrap(), DType::F32);
    assert!(plan.run([turned]).unwrap_err().to_string().contains("would lose its imaginary part"));
    assert!(gpu().plan(Modular::new(7).unwrap()).eval("1j", &[]).unwrap_err().to_string().contains("is complex"));
}
