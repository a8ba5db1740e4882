use fastrand::Rng;
use kronwave::ndarray::{ArrayD, Axis, IxDyn, array, concatenate};
use kronwave::{Error, F32, F64, Options, Tuning};

use crate::oracle::{eye, part};
use crate::support::{TestRing, attempt, cramped, gpu, matrix, modular, portable, run, with};

#[test]
fn past_the_loop_cap_and_65535_workgroups() {
    let [row, column] = [[2, 1_000_003], [1_000_003, 2]].map(|shape| ArrayD::from_elem(IxDyn(&shape), 1.0));
    assert!(
        run(&gpu(), F32, &[&row, &column], &|plan, x| plan.matmul(x[0], x[1])).iter().all(|&sum| sum == 1_000_003.0)
    );

    let tall = ArrayD::from_shape_fn(IxDyn(&[17_000_001, 1]), |at| (at[0] % 1000) as f32);
    let doubled = gpu().matmul(&tall, &array![[2.0]]).unwrap();
    assert!(doubled.iter().zip(&tall).all(|(twice, once)| *twice == 2.0 * once));
}

#[test]
fn batches_past_one_buffer() {
    let a = ArrayD::from_shape_fn(IxDyn(&[9001, 3, 3]), |at| if at[1] == (at[2] + at[0]) % 3 { 4.0 } else { 0.0 });
    let inverse = run(&cramped(), F32, &[&a], &|plan, x| plan.inverse(x[0]));
    assert_eq!(inverse, a.view().permuted_axes(IxDyn(&[0, 2, 1])).mapv(|entry| entry / 16.0));
    assert!(run(&cramped(), F32, &[&a], &|plan, x| plan.det(x[0])).iter().all(|&det| det == 64.0));
}

#[test]
fn a_very_tall_matrix_has_a_rank() {
    let mut a = ArrayD::zeros(IxDyn(&[200_000, 3]));
    (a[[199_999, 0]], a[[70_000, 2]], a[[70_000, 1]]) = (1.0, 2.0, 3.0);
    assert_eq!(run(&gpu(), modular(5), &[&a], &|plan, x| plan.rank(x[0]))[[]], 2.0);
}

#[test]
fn row_reduction_takes_more_rows_than_one_elimination() {
    let mut a = ArrayD::zeros(IxDyn(&[2001, 2]));
    (a[[700, 0]], a[[700, 1]], a[[2000, 0]], a[[2000, 1]]) = (2.0, 1.0, 4.0, 2.0);
    let mut plan = cramped().plan(modular(5));
    let residues = a.mapv(|entry: f64| entry as u32);
    let input = plan.input(&residues).unwrap();
    let results = [plan.rref(input).unwrap(), plan.nullspace(input).unwrap()];
    let [echelon, basis] = plan.run(results).unwrap();
    assert_eq!((echelon.shape(), echelon[[0, 0]], echelon[[0, 1]], echelon.sum()), (a.shape(), 1, 3, 4));
    assert_eq!(basis, array![[2, 0], [1, 0]].into_dyn());
}

#[test]
fn a_very_wide_or_tall_matrix_is_reduced_in_few_dispatches() {
    let mut plan = gpu().plan(modular(5));
    let wide = ArrayD::<u32>::zeros(IxDyn(&[2, 5_000_000]));
    let input = plan.input(&wide).unwrap();
    let tall = plan.transpose(input).unwrap();
    let results = [plan.rref(input).unwrap(), plan.rank(input).unwrap(), plan.rref(tall).unwrap()];
    let explanation = plan.explain(&results).unwrap();
    assert!(explanation.dispatches < 1000, "{explanation}");
}

#[test]
fn sums_and_streams_come_in_bands() {
    let (ring, rng) = (modular(65521), &mut Rng::with_seed(1));
    let host = ring.host();
    let (a, b) = (host.regular(rng, 19), host.regular(rng, 13));
    let [a_words, b_words] = [&a, &b].map(|array| array.mapv(|entry| entry as u32));
    let small = with(&gpu(), |options| options.max_memory = Some(80_000));

    let mut bands = small.kron_sum_bands(ring, &a_words, &b_words, 7, None).unwrap();
    assert_eq!(bands.shape(), [247, 247]);
    let parts: Vec<_> = bands.by_ref().map(|band| band.unwrap().mapv(f64::from)).collect();
    assert_eq!(
        concatenate(Axis(0), &parts.iter().map(|part| part.view()).collect::<Vec<_>>()).unwrap(),
        host.kron_sum(&a, &b, 7)
    );
    let stats = &bands.report().stats;
    assert!(stats.submissions == parts.len() as u64 && stats.submissions > 3 && stats.device_bytes <= 80_000);

    let (start, mut keys) = (part(&b_words.mapv(f64::from), 0).mapv(|entry| entry as u32), Vec::new());
    let sink = |part: &[u32]| {
        keys.extend(part.iter().map(|&key| f64::from(key)));
        Ok(())
    };
    assert!(small.iterate_bands(ring, &b_words, &start, 5000, 3).unwrap().stream(sink).unwrap().stats.submissions > 3);
    let keys = ArrayD::from_shape_vec(IxDyn(&[5000, 13]), keys).unwrap();
    assert_eq!(keys, run(&gpu(), ring, &[&b, &part(&b, 0)], &|plan, x| plan.iterate(x[0], x[1], 5000, 3)));
}

#[test]
fn what_can_never_fit_is_refused_with_both_sizes() {
    let small = with(&gpu(), |options| options.max_memory = Some(64 << 20));
    let error = attempt(&small, F32, &[&eye(512)], &|plan, x| plan.kron_sum(x[0], x[0], 2)).unwrap_err();
    assert!(matches!(error, Error::TooLarge { .. }));
    assert_eq!(error.to_string(), "this needs 256.0 GiB of device memory, and 64.0 MiB is available");

    let refusals = [
        attempt(&gpu(), F32, &[&eye(2), &eye(2)], &|plan, x| plan.iterate(x[0], x[1], usize::MAX, 0)).map(drop),
        attempt(&cramped(), F32, &[&eye(200)], &|plan, x| plan.inverse(x[0])).map(drop),
    ];
    assert!(refusals.iter().all(|refusal| matches!(refusal, Err(Error::Limit(_)))), "{refusals:?}");
}

#[test]
fn work_in_a_submission_can_be_bounded() {
    let (host, rng) = (F32.host(), &mut Rng::with_seed(2));
    let a = host.regular(rng, 100);
    let bounded = with(&gpu(), |options| options.max_work = Some(300_000));
    let outcome = attempt(&bounded, F32, &[&a], &|plan, x| plan.power(x[0], 3)).unwrap();
    assert!(outcome.report.stats.submissions >= 7, "{:?}", outcome.report);
    host.assert_close(&outcome.arrays[0].mapv(f64::from), &host.power(&a, 3), 30.0);
}

#[test]
fn large_transfers_stream_apart_from_the_one_submission() {
    let a = ArrayD::from_shape_fn(IxDyn(&[17 << 20]), |at| (at[0] % 9973) as f32);
    let mut plan = gpu().plan(F32);
    let input = plan.input(&a).unwrap();
    let negated = plan.neg(input).unwrap();
    let outcome = plan.prepare(&[negated]).unwrap().run().unwrap();
    assert_eq!((outcome.report.stats.submissions, outcome.report.stats.transfer_submissions), (1, 10));
    assert!(outcome.arrays[0].iter().zip(&a).all(|(minus, plus)| *minus == -plus));
}

#[test]
fn what_the_adapter_lacks_is_refused() {
    let refusal = attempt(&portable(), F64, &[&matrix(&[[1.0]])], &|plan, x| plan.neg(x[0]));
    assert!(matches!(refusal, Err(Error::Unsupported(text)) if text.contains("f32")));

    let mut options = Options::default();
    options.tuning = Tuning::default().with("elementwise", &[512, 1]);
    assert!(matches!(portable().reconfigured(&options), Err(Error::Unsupported(_))));
    options.adapter = Some("no such card".into());
    assert!(
        matches!(kronwave::Gpu::with_options(&options), Err(Error::NoAdapter(text)) if text.contains(&gpu().adapter().name))
    );
}
