use fastrand::Rng;
use kronwave::ndarray::{ArrayD, Axis, IxDyn, array, s};
use kronwave::{Error, F32, F64, Gpu, Modular, Plan, Value};

use crate::everywhere;
use crate::oracle::{eye, part, stacked};
use crate::support::{TestRing, attempt, cramped, gpu, matrix, modular, portable, run, sweep, tuned, with};

fn check_product<R: TestRing>(gpu: &Gpu, ring: R, [rows, depth, cols]: [usize; 3]) {
    let (host, rng) = (ring.host(), &mut Rng::with_seed(1));
    let (a, b) = (host.random(rng, &[rows, depth]), host.random(rng, &[depth, cols]));
    host.assert_close(&run(gpu, ring, &[&a, &b], &|plan, x| plan.matmul(x[0], x[1])), &host.matmul(&a, &b), 30.0);
}

#[test]
fn products_of_every_shape() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let empty = [[0, 3, 4], [3, 0, 4], [3, 4, 0]];
        let thin = [[1, 1, 1], [300, 48, 1], [1, 301, 70], [2, 5003, 2], [7, 7, 7]];
        let tiled = [[31, 33, 65], [64, 32, 64], [129, 15, 127], [700, 48, 48]];
        for shape in empty.into_iter().chain(thin).chain(tiled) {
            check_product(gpu, ring, shape);
        }
    }
    everywhere!(check);
}

#[test]
fn every_tile_at_its_edges() {
    for tile in [[128, 128, 16, 8, 8], [64, 48, 8, 8, 4], [16, 80, 2, 4, 16]] {
        let gpu = ["tile_large", "tile_medium", "tile_small"].iter().fold(gpu(), |gpu, name| tuned(&gpu, name, &tile));
        let [rows, cols, depth] = [0, 1, 2].map(|index| tile[index] as usize);
        for shape in
            [[rows - 1, depth + 1, 2 * cols + 1], [rows + 1, 3 * depth - 1, 2 * cols - 1], [rows, 2 * depth, 2 * cols]]
        {
            check_product(&gpu, F32, shape);
        }
    }
}

#[test]
fn tall_products_stream_past_their_right_factor() {
    for gpu in sweep([gpu()], [portable()]) {
        let gpu = with(&tuned(&gpu, "product", &[1, 8192]), |options| options.profile = true);
        for (batch, [rows, depth, cols]) in [(1, [1025, 48, 48]), (3, [639, 4, 20]), (1, [2048, 36, 4])] {
            let (host, rng) = (modular(251).host(), &mut Rng::with_seed(1));
            let (a, b) = (host.random(rng, &[batch, rows, depth]), host.random(rng, &[batch, depth, cols]));
            let outcome = attempt(&gpu, modular(251), &[&a, &b], &|plan, x| plan.matmul(x[0], x[1])).unwrap();
            assert!(outcome.report.stats.kernels.iter().any(|share| share.kernel == "tall"), "{rows}×{depth}×{cols}");
            let want: Vec<_> = (0..batch).map(|index| host.matmul(&part(&a, index), &part(&b, index))).collect();
            assert_eq!(outcome.arrays[0].mapv(f64::from), stacked(&want));
        }
        check_product(&gpu, F32, [1023, 64, 60]);
    }
}

/// With each factor as it is and as a transpose, in sizes that are aligned and that are not.
#[test]
fn batches_of_small_products_and_long_thin_ones_in_every_layout() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(6));
        let gpu = tuned(gpu, "product", &[2, gpu.tuning().get("product").unwrap()[1]]);
        let always = [[40, 12, 8, 12], [40, 9, 11, 7], [1, 1, 2100, 36], [1, 8, 2500, 8], [2, 20, 300, 135]];
        for [batch, rows, depth, cols] in
            sweep(always, [[1, 35, 70, 2], [1, 70, 2101, 5], [1, 130, 600, 17], [3, 1, 9001, 1]])
        {
            let (a, b) = (host.random(rng, &[batch, rows, depth]), host.random(rng, &[batch, depth, cols]));
            let want =
                stacked(&Vec::from_iter((0..batch).map(|index| host.matmul(&part(&a, index), &part(&b, index)))));
            let [a_t, b_t] = [&a, &b].map(|x| x.view().permuted_axes(&[0, 2, 1][..]).as_standard_layout().into_owned());
            let always = [("A @ B", [&a, &b]), ("A.mT @ B.mT", [&a_t, &b_t])];
            for (formula, inputs) in sweep(always, [("A @ B.mT", [&a, &b_t]), ("A.mT @ B", [&a_t, &b])]) {
                let got = run(&gpu, ring, &inputs, &|plan, x| plan.eval(formula, &[("A", x[0]), ("B", x[1])]));
                host.assert_close(&got, &want, 30.0);
            }
        }
    }
    sweep([gpu()], [cramped()]).for_each(|gpu| check(&gpu, F32));
    sweep([], [gpu()]).for_each(|gpu| check(&gpu, modular(251)));
    sweep([], [gpu()]).filter(|gpu| gpu.adapter().f64).for_each(|gpu| check(&gpu, F64));
}

#[test]
fn a_gram_matrix_is_computed_above_its_diagonal_and_mirrored() {
    let (ring, rng) = (modular(251), &mut Rng::with_seed(7));
    let gpu = with(&tuned(&gpu(), "tile_large", &[32, 32, 4, 4, 4]), |options| options.profile = true);
    // The second has so few tiles that its sums are shared out.
    for (fill, [depth, order]) in [(1, [257, 131]), (8, [9000, 63])] {
        let a = ring.host().random(rng, &[depth, order]);
        let gram = |plan: &mut Plan<Modular>, x: &[Value]| plan.eval("A.T @ A", &[("A", x[0])]);
        let outcome = attempt(&tuned(&gpu, "product", &[fill, 8192]), ring, &[&a], &gram).unwrap();
        assert!(outcome.report.stats.kernels.iter().any(|share| share.kernel == "iota"));
        assert_eq!(outcome.arrays[0].mapv(f64::from), ring.host().matmul(&a.t().to_owned(), &a));
    }
    // The depth is cut into pieces, of which only the first has shares.
    let a = F32.host().random(rng, &[8512, 63]);
    let gram = run(&tuned(&gpu, "product", &[8, 128]), F32, &[&a], &|plan, x| plan.eval("A.T @ A", &[("A", x[0])]));
    F32.host().assert_close(&gram, &F32.host().matmul(&a.t().to_owned(), &a), 30.0);
}

#[test]
fn transposed_operands_need_no_copy() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(2));
        let (a, b) = (host.random(rng, &[21, 36]), host.random(rng, &[40, 21]));
        let got = run(gpu, ring, &[&a, &b], &|plan, x| {
            let (a, b) = (plan.transpose(x[0])?, plan.transpose(x[1])?);
            plan.matmul(a, b)
        });
        host.assert_close(&got, &host.matmul(&b, &a).reversed_axes(), 10.0);
    }
    everywhere!(check);
}

#[test]
fn batches_broadcast() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(3));
        let (a, b) = (host.random(rng, &[3, 1, 31, 9]), host.random(rng, &[4, 9, 33]));
        let want: Vec<_> =
            (0..3).map(|i| stacked(&[0, 1, 2, 3].map(|j| host.matmul(&part(&part(&a, i), 0), &part(&b, j))))).collect();
        host.assert_close(&run(gpu, ring, &[&a, &b], &|plan, x| plan.matmul(x[0], x[1])), &stacked(&want), 10.0);

        let v = host.random(rng, &[9]);
        let want = [0, 1, 2, 3].map(|j| part(&host.matmul(&v.clone().insert_axis(Axis(0)), &part(&b, j)), 0));
        host.assert_close(&run(gpu, ring, &[&v, &b], &|plan, x| plan.matmul(x[0], x[1])), &stacked(&want), 10.0);
    }
    everywhere!(check);
}

#[test]
fn inputs_may_have_any_strides() {
    let a = array![[1f32, 9.0, 2.0], [3.0, 9.0, 4.0]];
    let product = gpu().matmul(&a.slice(s![..;-1, ..;2]), &a.slice(s![.., ..;2]).t()).unwrap();
    assert_eq!(product, array![[11.0, 25.0], [5.0, 11.0]].into_dyn());
}

#[test]
fn f32_products_keep_every_bit() {
    let a = ArrayD::from_elem(IxDyn(&[64, 64]), 1.0 + 2f64.powi(-20));
    assert_eq!(run(&gpu(), F32, &[&a, &eye(64)], &|plan, x| plan.matmul(x[0], x[1])), a);
}

#[test]
fn powers() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(4));
        let a = host.regular(rng, 4);
        for exponent in [0, 1, 2, 13] {
            host.assert_close(
                &run(gpu, ring, &[&a], &|plan, x| plan.power(x[0], exponent)),
                &host.power(&a, exponent),
                50.0,
            );
        }
        let inverse_cube = run(gpu, ring, &[&a], &|plan, x| plan.power(x[0], -3));
        host.assert_close(&host.matmul(&inverse_cube, &host.power(&a, 3)), &eye(4), 50.0);
    }
    everywhere!(check);
}

#[test]
fn formulas_broadcast_and_fuse() {
    fn check<R: TestRing>(gpu: &Gpu, ring: R) {
        let (host, rng) = (ring.host(), &mut Rng::with_seed(5));
        let shapes: [[&[usize]; 3]; 4] = [
            [&[], &[], &[]],
            [&[0, 3], &[3], &[1]],
            [&[260, 132], &[132], &[260, 1]],
            [&[2, 1, 3, 1, 5, 2], &[4, 1, 2, 1, 2], &[5, 1]],
        ];
        for shapes in shapes {
            let [a, b, c] = shapes.map(|shape| host.random(rng, shape));
            let got = run(gpu, ring, &[&a, &b, &c], &|plan, x| {
                let (product, minus_c) = (plan.mul(x[0], x[1])?, plan.neg(x[2])?);
                plan.sub(product, minus_c)
            });
            let [a, b, c] = [&a, &b, &c].map(|operand| operand.broadcast(got.shape()).unwrap());
            host.assert_close(
                &got,
                &ArrayD::from_shape_fn(got.shape(), |at| host.mul_add(a[&at], b[&at], c[&at])),
                2.0,
            );
        }
    }
    everywhere!(check);
}

#[test]
fn a_formula_of_many_operands_is_split() {
    let inputs: Vec<_> = (1..=20).map(|value| matrix(&[[f64::from(value)]])).collect();
    let sum = run(&gpu(), F32, &inputs.iter().collect::<Vec<_>>(), &|plan, x| {
        (1..20).try_fold(x[0], |sum, index| {
            let weight = plan.constant(index as f32)?;
            let term = plan.mul(x[index], weight)?;
            plan.add(sum, term)
        })
    });
    assert_eq!(sum, matrix(&[[1.0 + (1..20).map(|index| f64::from(index * (index + 1))).sum::<f64>()]]));
}

#[test]
fn bad_operands_are_named() {
    let (wide, tall) = (ArrayD::zeros(IxDyn(&[2, 37])), ArrayD::zeros(IxDyn(&[41, 2])));
    let error = attempt(&gpu(), F32, &[&wide, &tall], &|plan, x| plan.matmul(x[0], x[1])).unwrap_err();
    assert!(matches!(&error, Error::Shape(text) if text.contains("2×37") && text.contains("41×2")), "{error}");

    let error = attempt(&gpu(), F32, &[&matrix(&[[1.0, f64::NAN], [2.0, 3.0]])], &|plan, x| plan.matmul(x[0], x[0]))
        .unwrap_err();
    assert!(matches!(&error, Error::Input(text) if text.contains("NaN at row 1, column 2")), "{error}");
}

#[test]
fn overflow_is_reported() {
    for order in [2, 40] {
        let huge = eye(order) * 1e30;
        let operations: [crate::support::Operation<F32>; 2] =
            [&|plan, x| plan.matmul(x[0], x[0]), &|plan, x| plan.kron(x[0], x[0])];
        for operation in operations {
            assert!(matches!(attempt(&gpu(), F32, &[&huge], operation), Err(Error::Overflow(_))));
        }
    }
    let largest = eye(40) * f64::from(f32::MAX);
    assert_eq!(run(&gpu(), F32, &[&largest, &eye(40)], &|plan, x| plan.matmul(x[0], x[1])), largest);
}
