//! Factorisations, by LAPACK's measures and on its kinds of test matrix, with faer's values as the oracle.

use faer::linalg::solvers::Solve;
use fastrand::Rng;
use kronwave::ndarray::{Array1, Array2, ArrayD, Axis, array, s};
use kronwave::num_complex::Complex64;
use kronwave::{DType, Error, Gpu};

use crate::complex_support::*;
use crate::support::{both_lowerings, cramped, gpu, has_run, with};

/// Blocks so small that small matrices cross every blocked path.
pub fn blocked() -> Gpu {
    with(|options| options.tuning = options.tuning.clone().with("factor", &[60, 4, 4, 4]))
}

/// Small matrices have a thread each, as those of a large batch do.
fn crowded() -> Gpu {
    with(|options| options.tuning = options.tuning.clone().with("teams", &[128, 8, 256, 0]))
}

/// LAPACK's own tests allow 30 times the order in spacings.
fn tolerance(dtype: DType, a: &Matrix) -> f64 {
    (8 + 2 * a.nrows().max(a.ncols())) as f64 * ulp(dtype)
}

fn orthonormal(rng: &mut Rng, dtype: DType, rows: usize, cols: usize) -> Matrix {
    of_faer(to_faer(&members(&random(rng, dtype, &[1, rows, cols]))[0]).qr().compute_thin_Q().as_ref())
}

/// Spectra of this length: spread, graded, clustered at either end, of half the rank, and near overflow and underflow.
fn spectra(dtype: DType, length: usize) -> Vec<Array1<Complex64>> {
    let (small, far) = (ulp(dtype).sqrt(), if dtype.real() == DType::F32 { 1e28 } else { 1e280 });
    let kinds: [&dyn Fn(f64) -> f64; 7] = [
        &|at| 1.0 - 0.9 * at,
        &|at| ulp(dtype).powf(at),
        &|at| if at == 0.0 { 1.0 } else { small },
        &|at| if at > 0.9 { small } else { 1.0 },
        &|at| f64::from(at < 0.5),
        &|at| far * (1.0 - 0.9 * at),
        &|at| (1.0 - 0.9 * at) / far,
    ];
    kinds.iter().map(|kind| Array1::from_shape_fn(length, |at| kind(at as f64 / length as f64).into())).collect()
}

fn general(dtype: DType, rows: usize, cols: usize) -> Entries {
    let (rng, rank) = (&mut Rng::with_seed((rows * 1000 + cols) as u64), rows.min(cols));
    let mut all: Vec<Matrix> = spectra(dtype, rank)
        .iter()
        .map(|values| {
            (orthonormal(rng, dtype, rows, rank) * values).dot(&adjoint(&orthonormal(rng, dtype, cols, rank)))
        })
        .collect();
    let patterns: [&dyn Fn(usize, usize) -> f64; 6] = [
        &|_, _| 0.0,
        &|_, _| 1.0,
        &|row, col| f64::from(row == col),
        &|row, col| f64::from((row + 1) % cols == col),
        &|row, col| if row <= col { -1.0 } else { 0.0 },
        &|row, col| 0.1f64.powi((row % 20) as i32) * ((row * col + 1) as f64).sin(),
    ];
    all.extend(patterns.map(|entry| Array2::from_shape_fn((rows, cols), |(row, col)| entry(row, col).into())));
    batch_of(&all, dtype)
}

fn hermitian(dtype: DType, order: usize, change: impl Fn(usize, Complex64, Complex64) -> Complex64) -> Entries {
    let rng = &mut Rng::with_seed(order as u64);
    let of_spectrum = |values: &Array1<Complex64>| {
        let (q, changed) = (
            orthonormal(rng, dtype, order, order),
            Array1::from_shape_fn(order, |at| change(at, values[at], values[0])),
        );
        let a = (&q * &changed).dot(&adjoint(&q));
        (adjoint(&a) + a) * Complex64::from(0.5)
    };
    batch_of(&spectra(dtype, order).iter().map(of_spectrum).collect::<Vec<_>>(), dtype)
}

fn positive(dtype: DType, order: usize) -> Entries {
    hermitian(dtype, order, |_, value, top| value + top * 1e-3)
}

/// Something else above the diagonal, which must not be read.
fn with_other_upper(a: &Entries) -> Entries {
    ArrayD::from_shape_fn(a.shape(), |at| if at[1] < at[2] { 7.0.into() } else { a[at] })
}

#[track_caller]
fn assert_orthonormal(q: &Matrix, dtype: DType) {
    assert_near(&adjoint(q).dot(q), &Array2::eye(q.ncols()), tolerance(dtype, q), ("orthogonality", dtype, q.dim()));
}

fn is_upper(a: &Matrix) -> bool {
    a.indexed_iter().all(|((row, col), z)| row <= col || z.norm() == 0.0)
}

/// Each shape with the device for it. The first ones are small, and the last is past a workgroup's memory.
fn cases(small: &[[usize; 2]], large: [usize; 2]) -> Vec<(Gpu, DType, [usize; 2])> {
    let shapes = small.iter().map(|&shape| (if shape[0] * shape[1] < 30 { crowded() } else { gpu() }, shape));
    let all: Vec<_> = shapes
        .chain(small.iter().filter(|shape| shape[0] * shape[1] >= 30).map(|&shape| (blocked(), shape)))
        .chain([(gpu(), large)])
        .collect();
    float_types()
        .into_iter()
        .flat_map(|dtype| all.iter().map(move |(gpu, shape)| (gpu.clone(), dtype, *shape)))
        .collect()
}

#[test]
fn cholesky_factors_and_triangular_solutions() {
    for (gpu, dtype, [order, cols]) in cases(&[[1, 1], [3, 2], [17, 35]], [130, 1]) {
        let (a, b) = (positive(dtype, order), random(&mut Rng::with_seed(1), dtype, &[7, order, cols]));
        let script = "L = cholesky(A)\nT = L + triu(A, 1)\nX = solve_triangular(T, B, lower=True)\nY = solve_triangular(T.mT, B)";
        let results = run(&gpu, dtype, script, &[&with_other_upper(&a), &b], ["L", "X", "Y"]).map(|x| members(&x));
        for (at, (a, b)) in members(&a).iter().zip(members(&b)).enumerate() {
            let ([l, x, y], case) = (results.each_ref().map(|x| &x[at]), (dtype, order, at));
            assert!(is_upper(&adjoint(l)) && l.diag().iter().all(|z| z.re > 0.0 && z.im == 0.0), "{case:?}");
            assert_near(&l.dot(&adjoint(l)), a, tolerance(dtype, a), case);
            assert_near(&l.dot(x), &b, 30.0 * tolerance(dtype, a), case);
            assert_near(&l.t().dot(y), &b, 30.0 * tolerance(dtype, a), case);
        }
    }
}

#[test]
fn a_cholesky_factor_need_not_fit_one_binding() {
    let (a, gpu) = (
        positive(DType::F32, 70),
        with(|options| {
            (options.max_binding, options.tuning) = (Some(8 << 10), blocked().tuning());
        }),
    );
    let [l] =
        run(&gpu, DType::F32, "L = cholesky(A[0])", &[&a], ["L"]).map(|l| members(&l.insert_axis(Axis(0))).remove(0));
    assert_near(&l.dot(&adjoint(&l)), &members(&a)[0], tolerance(DType::F32, &l), "the first member");
}

#[test]
fn cholesky_keeps_the_small_rows_of_a_widely_graded_matrix() {
    let a = array![[1e36, 1e-3, 5e35], [1e-3, 1e-36, 0.0], [5e35, 0.0, 1e36]].mapv(Complex64::from).into_dyn();
    let [l] = run(&gpu(), DType::F32, "L = cholesky(A)", &[&a], ["L"]);
    assert!((l[[2, 1]].re / -5e14 - 1.0).abs() < 1e-5, "{l}");
}

#[test]
fn lu_has_the_pivots_of_lapack() {
    for (gpu, dtype, [rows, cols]) in cases(&[[1, 1], [4, 3], [17, 17], [9, 21], [40, 6]], [700, 20]) {
        let a = general(dtype, rows, cols);
        let results = run(&gpu, dtype, "P, L, U = lu(A)", &[&a], ["P", "L", "U"]).map(|x| members(&x));
        for (at, a) in members(&a).iter().enumerate() {
            let ([p, l, u], case) = (results.each_ref().map(|x| &x[at]), (dtype, rows, cols, at));
            assert!(is_upper(u) && is_upper(&adjoint(l)) && l.diag().iter().all(|&z| z == 1.0.into()), "{case:?}");
            assert!(largest(l) <= if dtype.is_complex() { 1.42 } else { 1.0 }, "{case:?}");
            assert_near(&p.dot(&l.dot(u)), a, tolerance(dtype, a), case);
        }
    }
    // Of equal candidates the first leads.
    let a = array![[0.0, 1.0, 2.0], [-3.0, 1.0, 0.0], [3.0, 5.0, 1.0]].mapv(Complex64::from).into_dyn();
    let [p] = run(&gpu(), DType::F32, "p = lu(A, p_indices=True)[0]", &[&a], ["p"]);
    assert_eq!(p.mapv(|z| z.re), array![2.0, 0.0, 1.0].into_dyn());
}

#[test]
fn qr_of_wide_square_and_tall_matrices() {
    for (gpu, dtype, [rows, cols]) in cases(&[[1, 1], [2, 5], [5, 2], [17, 17], [9, 21], [67, 2], [67, 4]], [1100, 9]) {
        let a = general(dtype, rows, cols);
        for script in ["Q, R = qr(A)", "Q, R = qr(A, full_matrices=True)"].iter().take(if rows > cols && rows < 99 {
            2
        } else {
            1
        }) {
            let results = run(&gpu, dtype, script, &[&a], ["Q", "R"]).map(|x| members(&x));
            for (at, a) in members(&a).iter().enumerate() {
                let ([q, r], case) = (results.each_ref().map(|x| &x[at]), (script, dtype, rows, cols, at));
                assert!(is_upper(r) && r.diag().iter().all(|z| z.im == 0.0), "{case:?}");
                assert_eq!(q.ncols(), if script.contains("full") { rows } else { rows.min(cols) });
                assert_orthonormal(q, dtype);
                assert_near(&q.dot(r), a, tolerance(dtype, a), case);
            }
        }
    }
    let a = array![[3.0, 1.0], [4.0, 3.0]].mapv(Complex64::from).into_dyn();
    let [r] = run(&gpu(), DType::F32, "R = qr(A)[1]", &[&a], ["R"]);
    assert_near(&r, &array![[-5.0, -3.0], [0.0, 1.0]].mapv(Complex64::from).into_dyn(), 1e-6, "LAPACK's signs");
}

#[test]
fn a_panel_that_is_too_tall_for_a_workgroup_stays_in_storage() {
    let (dtype, gpu) =
        (DType::F32, with(|options| options.tuning = options.tuning.clone().with("factor", &[60, 32, 16, 16])));
    let a = random(&mut Rng::with_seed(2), dtype, &[2, 301, 37]);
    let [q, r, p, l, u] =
        run(&gpu, dtype, "Q, R = qr(A)\nP, L, U = lu(A)", &[&a], ["Q", "R", "P", "L", "U"]).map(|x| members(&x));
    for (at, a) in members(&a).iter().enumerate() {
        assert_near(&q[at].dot(&r[at]), a, 30.0 * ulp(dtype), "QR");
        assert_near(&p[at].dot(&l[at].dot(&u[at])), a, 30.0 * ulp(dtype), "LU");
    }
}

#[test]
fn eigenvectors_stay_orthonormal_where_values_repeat() {
    for (gpu, dtype, [order, _]) in cases(&[[1, 1], [2, 2], [3, 3], [17, 17]], [66, 66]) {
        let a = hermitian(dtype, order, |at, value, _| if at % 3 == 1 { -value } else { value });
        let [w, v] = run(&gpu, dtype, "w, V = eigh(A)", &[&with_other_upper(&a)], ["w", "V"]);
        for (at, (a, v)) in members(&a).iter().zip(members(&v)).enumerate() {
            let (w, case) = (w.slice(s![at, ..]).to_owned(), (dtype, order, at));
            let size = largest(a);
            let wanted = to_faer(&a.mapv(|z| z / size)).self_adjoint_eigenvalues(faer::Side::Lower).unwrap();
            assert_near(
                &w,
                &wanted.into_iter().map(|value| (value * size).into()).collect(),
                tolerance(dtype, a),
                case,
            );
            assert_orthonormal(&v, dtype);
            assert_near(&(&v * &w).dot(&adjoint(&v)), a, 2.0 * tolerance(dtype, a), case);
        }
    }
}

#[test]
fn singular_vectors_stay_orthonormal_where_values_are_zero() {
    for (gpu, dtype, [rows, cols]) in cases(&[[1, 1], [3, 3], [2, 5], [17, 17], [21, 9]], [66, 66]) {
        let a = general(dtype, rows, cols);
        let [u, values, vh] = run(&gpu, dtype, "U, S, Vh = svd(A)", &[&a], ["U", "S", "Vh"]);
        for (at, ((a, u), vh)) in members(&a).iter().zip(members(&u)).zip(members(&vh)).enumerate() {
            let (values, rank, case) = (values.slice(s![at, ..]).to_owned(), rows.min(cols), (dtype, rows, cols, at));
            assert!(values.iter().map(|z| -z.re).chain([0.0]).is_sorted(), "{case:?}");
            assert_eq!([u.dim(), vh.dim()], [(rows, rows), (cols, cols)]);
            assert_orthonormal(&u, dtype);
            assert_orthonormal(&vh, dtype);
            assert_near(
                &(&u.slice(s![.., ..rank]) * &values).dot(&vh.slice(s![..rank, ..])),
                a,
                2.0 * tolerance(dtype, a),
                case,
            );
        }
    }
}

#[test]
fn least_squares_have_the_least_norm() {
    for dtype in float_types() {
        for [rows, cols, rank, sides] in [[30, 5, 5, 2], [30, 5, 2, 7], [4, 9, 4, 1], [6, 6, 3, 2]] {
            let rng = &mut Rng::with_seed(3);
            let [u, v] = [rows, cols].map(|side| orthonormal(rng, dtype, side, rank));
            let values = Array1::from_shape_fn(rank, |at| Complex64::from(1.0 + at as f64));
            let (a, inverse) = ((&u * &values).dot(&adjoint(&v)), (&v / &values).dot(&adjoint(&u)));
            let b = members(&random(rng, dtype, &[1, rows, sides])).remove(0);
            let script = "X, misfit, rank, S = lstsq(A, B)\nP = pinv(A)\ncount = matrix_rank(A)";
            let inputs = [&a.clone().into_dyn(), &b.clone().into_dyn()];
            let [x, misfit, own_rank, p, count] =
                run(&gpu(), dtype, script, &inputs, ["X", "misfit", "rank", "P", "count"]);
            let (case, left) = ((dtype, rows, cols, rank), &b - &a.dot(&inverse.dot(&b)));
            assert_near(&x, &inverse.dot(&b).into_dyn(), 100.0 * ulp(dtype), case);
            assert_near(&p, &inverse.into_dyn(), 100.0 * ulp(dtype), case);
            let wanted = left.mapv(|z| Complex64::from(z.norm_sqr() + 1.0 / rows as f64)).sum_axis(Axis(0));
            assert_near(&(misfit + Complex64::from(1.0)), &wanted.into_dyn(), 100.0 * ulp(dtype), case);
            assert_eq!([own_rank[[]].re, count[[]].re], [rank as f64; 2], "{case:?}");
        }
    }
}

#[test]
fn a_polynomial_of_degree_seven_is_fitted_in_single_precision() {
    let a = ArrayD::from_shape_fn(vec![50, 8], |at| Complex64::from((at[0] as f64 / 49.0).powi(at[1] as i32)));
    let [x, condition] = run(&gpu(), DType::F32, "x = lstsq(A, sum(A, axis=1))[0]\nc = cond(A)", &[&a], ["x", "c"]);
    assert_near(&x, &ArrayD::ones(vec![8]), 0.01, "the coefficients");
    let values = to_faer(&members(&a.insert_axis(Axis(0)))[0]).singular_values().unwrap();
    assert!((condition[[]].re * values[7] / values[0] - 1.0).abs() < 0.01, "{condition}");
}

#[test]
fn an_rcond_of_lstsq_that_is_not_between_zero_and_one_is_an_epsilon() {
    let a = ArrayD::from_shape_fn(vec![3, 3], |at| {
        Complex64::from(if at[0] == at[1] { [1.0, 1e-3, 1e-12][at[0]] } else { 0.0 })
    });
    for (rcond, wanted) in [(-1.0, 2.0), (0.0, 2.0), (1.0, 2.0), (0.01, 1.0)] {
        let [rank] = run(&gpu(), DType::F32, &format!("r = lstsq(A, A[0], {rcond})[2] * 1.0"), &[&a], ["r"]);
        assert_eq!(rank[[]].re, wanted, "{rcond}");
    }
}

#[test]
fn exponentials_are_scaled_for_each_member() {
    for (dtype, order) in float_types().into_iter().flat_map(|dtype| [(dtype, 3), (dtype, 70)]) {
        let rng = &mut Rng::with_seed(4);
        let (mut all, mut wanted) = (Vec::new(), Vec::new());
        for size in [0.0, 1e-5, 0.9, 20.0] {
            let basis = orthonormal(rng, dtype, order, order) + Matrix::eye(order) * Complex64::from(2.0);
            let inverse = of_faer(to_faer(&basis).partial_piv_lu().solve(faer::Mat::identity(order, order)).as_ref());
            let values = members(&random(rng, dtype, &[1, 1, order])).remove(0) * Complex64::from(size);
            all.push((&basis * &values).dot(&inverse));
            wanted.push((size, (&basis * &values.mapv(Complex64::exp)).dot(&inverse)));
        }
        let [got] = run(&gpu(), dtype, "E = expm(A)", &[&batch_of(&all, dtype)], ["E"]);
        for (got, (size, wanted)) in members(&got).iter().zip(wanted) {
            assert_near(got, &wanted, (30.0 + 10.0 * size) * ulp(dtype), (dtype, order, size));
        }
    }
    // Its norm is huge, and its square is the identity.
    let (a, e) = (array![[1.0, 1e8], [0.0, -1.0]].mapv(Complex64::from).into_dyn(), std::f64::consts::E);
    let [got] = run(&gpu(), DType::F32, "E = expm(A) * stack([eye(2)[0] + 1e-8 * eye(2)[1], ones(2)])", &[&a], ["E"]);
    assert_near(
        &got,
        &array![[e, (e - 1.0 / e) / 2.0], [0.0, 1.0 / e]].mapv(Complex64::from).into_dyn(),
        1e-6,
        "no overscaling",
    );
}

#[test]
fn empty_matrices_have_empty_factors() {
    let script = "Q, R = qr(A, full_matrices=True)\nU, S, Vh = svd(A)\nP = lu(A)[0]\nx = lstsq(A, ones(3))[0]\nE = expm(A[:0])\nL = cholesky(A[:0])\nr = matrix_rank(A)\nI = pinv(A)";
    for dtype in float_types() {
        let [q, u, p, r, empty @ ..] = run(
            &gpu(),
            dtype,
            script,
            &[&ArrayD::zeros(vec![3, 0])],
            ["Q", "U", "P", "r", "R", "S", "Vh", "x", "E", "L", "I"],
        );
        assert_eq!([q, u, p], [(); 3].map(|()| Array2::eye(3).into_dyn()));
        assert!(r[[]].re == 0.0 && empty.iter().all(|x| x.is_empty()));
    }
}

#[test]
fn a_batch_of_small_matrices_is_one_dispatch() {
    for (dtype, script) in float_types().into_iter().flat_map(|dtype| {
        ["x = cholesky(A)", "x = solve_triangular(A, A, True)", "x = qr(A)[0]", "x = eigh(A)[1]", "x = svd(A)[2]"]
            .into_iter()
            .chain(["x = solve(A, A)", "x = slogdet(A)"].into_iter().filter(move |_| !dtype.is_complex()))
            .map(move |script| (dtype, script))
    }) {
        let (_, report) =
            attempt(&with(|options| options.poison = false), dtype, script, &[&positive(dtype, 3)], ["x"]).unwrap();
        assert_eq!(report.stats.dispatches, 2, "{script} in {dtype}, and the end of the run");
    }
}

#[test]
fn factorisations_work_in_loops() {
    let (dtype, a) = (DType::F32, positive(DType::F32, 4).select(Axis(0), &[0, 2, 3]));
    let script = "X = A\nfor t in range(5):\n    L = cholesky(X)\n    X = A + solve_triangular(L.mT, solve_triangular(L, eye(4), True)) * 0.01\n";
    let mut wanted = members(&a);
    for (x, a) in wanted.iter_mut().zip(members(&a)) {
        for _ in 0..5 {
            *x = &a
                + of_faer(to_faer(x).partial_piv_lu().solve(faer::Mat::identity(4, 4)).as_ref())
                    * Complex64::from(0.01);
        }
    }
    for (gpu, is_resident) in both_lowerings().into_iter().zip([true, false]) {
        let ([x], report) = attempt(&gpu, dtype, script, &[&a], ["X"]).unwrap();
        assert_near(&x, &batch_of(&wanted, dtype), 1e-3, is_resident);
        assert!(has_run(&report, "resident") == is_resident && report.stats.submissions == 1, "{report:?}");
        let Err(Error::Singular(singular)) = attempt(
            &gpu,
            dtype,
            "X = A\nfor t in range(5):\n    X = cholesky(eye(4) * (2.5 - t) + 0 * X)",
            &[&a],
            ["X"],
        ) else {
            panic!()
        };
        assert_eq!(singular.place.unwrap().rounds, [3]);
    }
    // Each round has its own loop of sweeps.
    let a = positive(dtype, 9).select(Axis(0), &[0]);
    let script =
        "X = A\nfor t in range(2):\n    w, V = eigh(X)\n    X = V * sqrt(w)[:, None] @ V.mT\nX = X @ X @ X @ X";
    assert_near(&run(&blocked(), dtype, script, &[&a], ["X"])[0], &a, 1e-4, "the fourth root");
}

#[test]
fn batches_are_cut_to_fit_small_bindings() {
    let (dtype, rng) = (DType::F32, &mut Rng::with_seed(6));
    let script = "G = A.mT @ A + eye(5)\nL = cholesky(G)\nX = solve_triangular(L, G, True)\nP, M, U = lu(A)\nQ, R = qr(A)\nW, S, Vh = svd(A, False)\nw, V = eigh(G)\ngaps = concat([X - L.mT, P @ M @ U - A, Q @ R - A, W * S[:, None] @ Vh - A, V * w[:, None] @ V.mT - G], 1)";
    let mut options = cramped().options().clone();
    options.tuning = blocked().options().tuning.clone();
    for (gpu, batch) in [(cramped(), 301), (cramped().reconfigured(&options).unwrap(), 21)] {
        let ([gaps], _) = attempt(&gpu, dtype, script, &[&random(rng, dtype, &[batch, 9, 5])], ["gaps"]).unwrap();
        assert!(largest(&gaps) < 100.0 * ulp(dtype), "{:e}", largest(&gaps));
    }
}
