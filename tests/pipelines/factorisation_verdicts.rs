//! The warnings and refusals of the factorisations, and of what is built on them.

use kronwave::ndarray::{Array2, ArrayD, Axis, array, s};
use kronwave::num_complex::Complex64;
use kronwave::{Cause, DType, Error, Gpu, Warning};

use crate::complex_support::{attempt, float_types};
use crate::factorisations::blocked;
use crate::support::gpu;

#[test]
fn results_that_have_lost_their_digits_get_a_warning() {
    let rotation = array![[0.0, 3e6], [-3e6, 0.0]].mapv(Complex64::from).into_dyn();
    let steep = |order: usize| {
        ArrayD::from_shape_fn(vec![order; 2], |at| Complex64::from(if at[0] == at[1] { 0.9 } else { -1.1 }))
    };
    let hilbert = ArrayD::from_shape_fn(vec![9, 5], |at| Complex64::from(1.0 / (2 + at[0] + at[1]) as f64));
    for (script, a) in [
        ("x = expm(A)", &rotation),
        ("x = solve_triangular(A, triu(A) @ ones(30) / 3)", &steep(30)),
        ("x = solve_triangular(A, triu(A) @ ones(70) / 3)", &steep(70)),
        ("x = lstsq(A, A[:, 0] + A[:, 4])[0]", &hilbert),
        ("x = pinv(A)", &hilbert),
        ("x = cond(A)", &hilbert),
    ] {
        let (_, report) = attempt(&gpu(), DType::F32, script, &[a], ["x"]).unwrap();
        assert!(matches!(report.warnings[..], [Warning::Accuracy(_)]), "{script}: {report:?}");
    }
}

#[test]
fn a_member_that_has_no_factor_is_named_and_spoils_only_itself() {
    for (dtype, order) in float_types().into_iter().flat_map(|dtype| [(dtype, 3), (dtype, 17)]) {
        let mut a = ArrayD::from_shape_fn(vec![3, order, order], |at| Complex64::from(4.0 * f64::from(at[1] == at[2])));
        a[[1, order - 1, order - 1]] = 0.0.into();
        let mut options = blocked().options().clone();
        options.force = true;
        for (script, cause, factor) in [
            ("x = cholesky(A)", Cause::NotPositiveDefinite, 0.5),
            ("x = solve_triangular(A, A)", Cause::Singular, 0.25),
        ] {
            let Err(Error::Singular(singular)) = attempt(&blocked(), dtype, script, &[&a], ["x"]) else {
                panic!("{script}")
            };
            assert_eq!((singular.matrices, singular.cause), (vec![1], cause));
            let script = format!("{script}\nQ, R = qr(x)\nP, L, U = lu(R)\nw = svdvals(U)\nrank = matrix_rank(U)");
            let ([x, w, rank], report) =
                attempt(&gpu().reconfigured(&options).unwrap(), dtype, &script, &[&a], ["x", "w", "rank"]).unwrap();
            assert_eq!([rank[0].re, rank[1].re], [order as f64, -1.0]);
            assert!(
                x.index_axis(Axis(0), 1).iter().chain(&w.index_axis(Axis(0), 1)).all(|z| z.is_nan())
                    && report.singular[0].matrices == [1]
            );
            assert_eq!([x[[2, 0, 0]].re, w[[0, 1]].re], [4.0 * factor; 2], "{script}");
        }
    }
}

fn warnings(gpu: &Gpu, dtype: DType, script: &str, a: &Array2<f64>) -> usize {
    let a = a.mapv(Complex64::from).into_dyn();
    attempt(gpu, dtype, script, &[&a], ["x"]).unwrap_or_else(|error| panic!("{script}: {error}")).1.warnings.len()
}

#[test]
fn an_exponential_whose_copies_vanish_or_explode_is_warned_of() {
    for a in [array![[0.0, 1e10], [-1e10, 0.0]], array![[0.0, 3e9], [-3e9, 0.0]], array![[-1e10, 1e10], [1e10, -1e10]]]
    {
        assert_eq!(warnings(&gpu(), DType::F32, "x = expm(A)", &a), 1, "{a}");
    }
    assert_eq!(warnings(&gpu(), DType::F32, "x = expm(A)", &array![[-1e10, 1.0], [0.0, -2e10]]), 0);
    let batch = array![[[1.0]], [[2.0]], [[200.0]]].mapv(Complex64::from).into_dyn();
    let error = attempt(&gpu(), DType::F32, "x = expm(A)", &[&batch], ["x"]).unwrap_err().to_string();
    assert!(error.contains("1 of 3 matrices (index 2,"), "{error}");
}

#[test]
fn digits_that_cancellation_or_underflow_take_are_warned_of() {
    let padded = |corner: Array2<f64>, order: usize| {
        let mut a = Array2::eye(order);
        a.slice_mut(s![..2, ..2]).assign(&corner);
        a
    };
    for (gpu, order) in [(gpu(), 3), (blocked(), 17)] {
        for (script, corner, count) in [
            ("x = cholesky(A)", array![[3.0, 1.0], [1.0, 0.3333335]], 1),
            ("x = cholesky(A)", array![[3e-30, 1.0], [1.0, 0.34e30]], 0),
            ("x = solve_triangular(A, (A[1] == 1) * 1e-22)", array![[1e-25, 1e-25], [0.0, 1.0]], 1),
            ("x = solve_triangular(A, A[1] * 0)", array![[1e-25, 1e-25], [0.0, 1.0]], 0),
        ] {
            let a = padded(corner, order);
            assert_eq!(warnings(&gpu, DType::F32, script, &a), count, "{script} of {a}");
            let looped = format!("x = 0\nfor t in range(3):\n    A = A * 1\n    {script}");
            assert_eq!(warnings(&gpu, DType::F32, &looped, &a), count, "{looped} of {a}");
        }
    }
}

#[test]
fn a_complex_determinant_out_of_range_is_refused() {
    for size in [1e-25, 1e25] {
        let a = array![[Complex64::I * size, 0.0.into()], [0.0.into(), size.into()]].into_dyn();
        let error = attempt(&gpu(), DType::C64, "x = det(A)", &[&a], ["x"]).unwrap_err();
        assert!(error.to_string().contains("the determinant overflows or underflows"), "{error}");
    }
}
