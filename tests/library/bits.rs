//! Matrices mod 2 in bits, at widths around each size of a word, a vec4 and a slab.

use fastrand::Rng;
use kronwave::ndarray::{Array2, Axis, s};
use kronwave::untyped::{BitArray, Graph, HostArray, HostView, Input};
use kronwave::{Error, Gpu};

use crate::exact_oracle::{Exact, Matrix, batch, some_columns};
use crate::support::{cramped, gpu, modular, portable, sweep, with};

fn bits() -> Exact {
    Exact::modular(2)
}

fn gpus() -> impl Iterator<Item = Gpu> {
    sweep([cramped()], [gpu(), portable()])
}

#[test]
fn products_transposes_and_sums_hold_at_every_width() {
    let (ring, rng) = (bits(), &mut Rng::with_seed(1));
    for gpu in gpus() {
        let shapes = [
            [64, 64, 1],
            [1, 65, 127],
            [31, 200, 33],
            [129, 32, 128],
            [257, 129, 1025],
            [70, 2100, 63],
            [2000, 3, 1400],
        ];
        for [rows, depth, cols] in shapes {
            let (a, b, c) =
                (ring.random(rng, rows, depth), ring.random(rng, depth, cols), ring.random(rng, rows, cols));
            let product = ring.product(&a, &b);
            let script = "A @ B | (B.T @ A.T).T * C - C + 1 | A[::-1, 1:] @ B[1:, ::2]";
            let sliced = ring.product(&a.slice(s![..;-1, 1..]).to_owned(), &b.slice(s![1.., ..;2]).to_owned());
            let formula = (&product & &c) ^ &c ^ 1;
            assert_eq!(ring.run(&gpu, script, &[&a, &b, &c]), [product, formula, sliced], "{rows}×{depth}×{cols}");
        }
    }
}

#[test]
fn row_reduction_finds_any_pivots() {
    let (ring, rng) = (bits(), &mut Rng::with_seed(2));
    for gpu in gpus() {
        let cases =
            [([64, 64], 64), ([65, 95], 0), ([200, 127], 127), ([33, 129], 33), ([300, 545], 170), ([900, 128], 70)];
        for ([rows, cols], rank) in cases {
            let pivots = some_columns(rng, cols, rank);
            ring.check_reduction(&gpu, rng, [rows, cols], &pivots);
        }
        ring.check_reduction(&gpu, rng, [80, 600], &Vec::from_iter(530..600));
    }
}

#[test]
fn a_panel_finds_its_few_rows_among_many() {
    let (ring, rng) = (bits(), &mut Rng::with_seed(3));
    let mut rows = Vec::from_iter(0..3100);
    rng.shuffle(&mut rows);
    let a = Matrix::from_shape_fn((3100, 1100), |(row, col)| u64::from(col <= rows[row] && rows[row] < 1099));
    let [echelon] = ring.run(&gpu(), "rref(A)", &[&a]);
    assert!(echelon.indexed_iter().all(|((row, col), &entry)| entry == u64::from(row == col && row < 1099)));
}

#[test]
fn inverses_solutions_and_powers_hold_in_batches() {
    let (ring, rng) = (bits(), &mut Rng::with_seed(4));
    for (gpu, order) in gpus().flat_map(|gpu| [64, 97, 129].map(|order| (gpu.clone(), order))) {
        let (a, other, x) = (ring.regular(rng, order), ring.regular(rng, order), ring.random(rng, order, 33));
        let inputs = [batch(&[&a, &other]), batch(&[&x, &x]), a.clone().into_dyn()];
        let script = "solve(A, A @ B) | solve(C, C @ B) | A @ inv(A) | matrix_power(A, 0) | det(A) | matrix_power(C, -2) @ matrix_power(C, 5)";
        let (got, _) = ring.attempt(&gpu, script, &inputs).unwrap();
        let identities = batch(&[&Matrix::eye(order); 2]);
        assert_eq!(got[..4], [inputs[1].clone(), inputs[1].clone(), identities.clone(), identities]);
        assert_eq!((got[4].sum(), &got[5]), (2, &ring.product(&ring.product(&a, &a), &a).into_dyn()));

        let mut singular = a.clone();
        singular.row_mut(order - 1).assign(&(&a.row(0) ^ &a.row(40)));
        let inputs = [batch(&[&a, &singular, &other])];
        assert_eq!(ring.attempt(&gpu, "det(A)", &inputs).unwrap().0[0].as_slice().unwrap(), [1, 0, 1]);
        let Err(Error::Singular(refusal)) = ring.attempt(&gpu, "inv(A)", &inputs) else { panic!() };
        assert_eq!((refusal.matrices, refusal.factor), (vec![1], Some(2)));
    }
}

/// The second member stops at once, and would be singular in the next round.
#[test]
fn a_loop_that_stops_works_in_bits() {
    let (ring, rng) = (bits(), &mut Rng::with_seed(5));
    let (a, script) = (
        ring.regular(rng, 256),
        "x = A\nfor t in range(9):\n    x = inv(x) @ x @ B\n    if arange(2, 0, -1) * 2 - 2 == t: break\nx",
    );
    let inputs = [batch(&[&a, &a]), batch(&[&a, &Matrix::zeros((256, 256))])];
    for gpu in sweep([portable()], [gpu()]) {
        let (got, report) = ring.attempt(&with(&gpu, |options| options.profile = true), script, &inputs).unwrap();
        assert_eq!(got[0], inputs[1]);
        assert!(report.stats.kernels.iter().any(|share| share.kernel == "bit_panel"));
    }
}

#[test]
fn a_rank_never_unpacks_its_matrix() {
    let mut graph = Graph::new(bits().0).unwrap();
    let a = graph.placeholder(bits().0, &[16384, 16384]).unwrap();
    let rank = graph.eval("rank(A @ A.T + eye(16384))", &[("A", a)]).unwrap();
    let explanation = gpu().explain(&graph, &[rank]).unwrap();
    assert!(
        explanation.stages.iter().flat_map(|stage| &stage.kernels).all(|(kernel, _)| *kernel != "bit_pack"),
        "{explanation}"
    );
}

#[test]
fn arrays_on_the_device_keep_their_entries_in_either_face() {
    let (gpu, rng) = (cramped(), &mut Rng::with_seed(6));
    for cols in [1, 63, 64, 65, 1000] {
        let a: Array2<u32> = bits().random(rng, 900, cols).mapv(|entry| entry as u32);
        let packed = BitArray::pack(&a.view().into_dyn()).unwrap();
        assert_eq!(BitArray::from_packbits(&packed.packbits(), a.shape()).unwrap(), packed);
        let uploaded = gpu.upload(bits().0, &HostView::Bits(&packed)).unwrap();
        let mut graph = Graph::new(bits().0).unwrap();
        let input = graph.placeholder(bits().0, a.shape()).unwrap();
        let flipped = graph.eval("A + 1", &[("A", input)]).unwrap();
        let results = gpu.compile(&graph, &[input, flipped]).unwrap().call(&[Input::Device(uploaded)]).unwrap().arrays;
        assert_eq!(
            (results[0].read_bits().unwrap(), results[1].read().unwrap()),
            (packed, HostArray::U32((&a ^ 1).into_dyn()))
        );

        let (mut plan, zeros) = (gpu.plan(modular(2)), Array2::zeros(a.dim()));
        let input = plan.input(&zeros).unwrap();
        let mut prepared = plan.prepare(&[input]).unwrap();
        prepared.set_input(input, &(&a + 2)).unwrap();
        prepared.run_on_device().unwrap();
        let mut next = gpu.plan(modular(2));
        let input = next.input_device(&prepared.result(input).unwrap()).unwrap();
        let sums = next.sum_along(input, 0).unwrap();
        assert_eq!(next.run([sums]).unwrap()[0], (a.sum_axis(Axis(0)) % 2).into_dyn());
    }
}
