use std::pin::pin;
use std::task::{Context, Waker};

use kronwave::ndarray::{Array2, array};
use kronwave::{Error, F32, Prepared, Value};

use crate::support::{gpu, modular, with};

fn prepared_inverse() -> (Prepared<F32>, Value, Value) {
    let first = array![[2.0, 0.0], [0.0, 4.0]];
    let mut plan = gpu().plan(F32);
    let a = plan.input(&first).unwrap();
    let inverse = plan.inverse(a).unwrap();
    (plan.prepare(&[inverse]).unwrap(), a, inverse)
}

#[test]
fn a_prepared_plan_reruns_with_new_inputs_and_survives_refusals() {
    let (mut prepared, a, inverse) = prepared_inverse();
    assert!(matches!(prepared.result(inverse), Err(Error::Input(_))));
    assert_eq!(prepared.run().unwrap().arrays[0], array![[0.5, 0.0], [0.0, 0.25]].into_dyn());

    prepared.set_input(a, &array![[1.0, 1.0], [1.0, 1.0]]).unwrap();
    assert!(matches!(prepared.run(), Err(Error::Singular(_))));
    assert!(matches!(prepared.result(inverse), Err(Error::Input(_))));
    assert!(matches!(prepared.set_input(a, &array![[1.0]]), Err(Error::Shape(_))));
    assert!(matches!(prepared.set_input(inverse, &Array2::eye(2)), Err(Error::Input(_))));
    assert!(matches!(prepared.run_into(&mut [&mut [0.0; 3]]), Err(Error::Shape(_))));

    prepared.set_input(a, &Array2::eye(2)).unwrap();
    prepared.set_input(a, &array![[0.0, 1.0], [8.0, 0.0]]).unwrap();
    let mut own = [0.0; 4];
    assert_eq!(prepared.run_into(&mut [&mut own]).unwrap().stats.submissions, 1);
    assert_eq!(own, [0.0, 0.125, 1.0, 0.0]);
}

#[test]
fn results_stay_on_the_device_and_outlive_their_plan() {
    let (mut prepared, _, inverse) = prepared_inverse();
    prepared.run_on_device().unwrap();
    let resident = prepared.result(inverse).unwrap();
    drop(prepared);
    prepared_inverse().0.run().unwrap();

    let mut plan = gpu().plan(F32);
    let x = plan.input_device(&resident).unwrap();
    let (sum, transposed) = (plan.add(x, x).unwrap(), plan.transpose(x).unwrap());
    let [sum, again, same, transposed] = plan.run([sum, sum, x, transposed]).unwrap();
    assert_eq!((&sum, &again), (&(&same * 2.0), &sum));
    assert_eq!((resident.read().unwrap(), transposed), (same.clone(), same));
    assert!(matches!(crate::support::portable().plan(F32).input_device(&resident), Err(Error::Input(_))));
}

#[test]
fn a_result_on_the_device_is_refused_while_its_plans_last_run_has_failed() {
    let (mut prepared, a, inverse) = prepared_inverse();
    prepared.run_on_device().unwrap();
    let resident = prepared.result(inverse).unwrap();
    let mut plan = gpu().plan(F32);
    let x = plan.input_device(&resident).unwrap();
    let doubled = plan.add(x, x).unwrap();
    let mut reader = plan.prepare(&[doubled]).unwrap();
    reader.run_on_device().unwrap();
    let derived = reader.result(doubled).unwrap();

    prepared.set_input(a, &Array2::ones((2, 2))).unwrap();
    assert!(matches!(prepared.run(), Err(Error::Singular(_))));
    assert!(matches!(resident.read(), Err(Error::Input(_))));
    assert_eq!(derived.read().unwrap()[[1, 1]], 0.5);
    assert!(matches!(reader.run(), Err(Error::Input(_))));
    assert!(matches!(derived.read(), Err(Error::Input(_))));

    prepared.set_input(a, &Array2::eye(2)).unwrap();
    prepared.run_on_device().unwrap();
    assert_eq!(resident.read().unwrap()[[1, 1]], 1.0);
    assert_eq!(reader.run().unwrap().arrays[0][[1, 1]], 2.0);
}

#[test]
fn a_rank_on_the_device_is_read_as_a_count_and_used_as_a_residue() {
    let ring = modular(3);
    let mut plan = gpu().plan(ring);
    let identity = plan.eye(8).unwrap();
    let rank = plan.rank(identity).unwrap();
    let mut prepared = plan.prepare(&[rank]).unwrap();
    prepared.run_on_device().unwrap();
    let rank = prepared.result(rank).unwrap();
    assert_eq!(rank.read().unwrap()[[]], 8);

    let mut plan = gpu().plan(ring);
    let rank = plan.input_device(&rank).unwrap();
    let results = [rank, plan.add(rank, rank).unwrap(), plan.neg(rank).unwrap()];
    assert_eq!(plan.run(results).unwrap().map(|result| result[[]]), [2, 1, 1]);
}

#[test]
fn a_value_of_another_plan_is_an_error() {
    let foreign = gpu().plan(F32).eye(2).unwrap();
    assert!(matches!(gpu().plan(F32).inverse(foreign), Err(Error::Input(_))));
}

#[test]
fn futures_can_move_between_threads_and_be_dropped() {
    let (mut prepared, ..) = prepared_inverse();
    let _ = pin!(prepared.run_async()).poll(&mut Context::from_waker(Waker::noop()));
    let future = prepared.run_async();
    let outcome = std::thread::scope(|scope| scope.spawn(|| pollster::block_on(future)).join().unwrap()).unwrap();
    assert_eq!(outcome.arrays[0][[1, 1]], 0.25);

    let mut plan = gpu().plan(F32);
    let a = plan.input_slice(&[1.0, 2.0], &[2]).unwrap();
    let square = plan.matmul(a, a).unwrap();
    let future = plan.run_async([square]);
    assert_eq!(std::thread::spawn(|| pollster::block_on(future)).join().unwrap().unwrap()[0][[]], 5.0);
}

#[test]
fn threads_share_one_gpu() {
    std::thread::scope(|scope| {
        for thread in 1..=6u8 {
            scope.spawn(move || {
                for round in 1..=30u8 {
                    let (a, b) = (Array2::eye(5) * f32::from(thread), Array2::from_elem((5, 3), f32::from(round)));
                    assert_eq!(gpu().matmul(&a, &b).unwrap(), (b * f32::from(thread)).into_dyn());
                }
            });
        }
    });
}

#[test]
fn temporaries_share_memory_and_repeats_are_computed_once() {
    // A product of this order is one dispatch on every adapter.
    let a = Array2::eye(120);
    let mut plan = with(&gpu(), |options| options.poison = false).plan(kronwave::Modular::new(1 << 32).unwrap());
    let a = plan.input(&a).unwrap();
    let (first, second) = (plan.power(a, 1u64 << 40).unwrap(), plan.power(a, 1u64 << 40).unwrap());
    let product = plan.mul(first, second).unwrap();
    let formula = plan.add(product, first).unwrap();
    let explanation = plan.explain(&[formula]).unwrap();
    assert_eq!(explanation.dispatches, 40 + 1 + 1);
    assert!(explanation.device_bytes < 5 * 120 * 120 * 4, "{explanation}");
}

#[test]
fn a_profile_accounts_for_every_dispatch() {
    let a = Array2::eye(200);
    let mut plan = with(&gpu(), |options| options.profile = true).plan(F32);
    let a = plan.input(&a).unwrap();
    let inverse = plan.inverse(a).unwrap();
    let stats = plan.prepare(&[inverse]).unwrap().run().unwrap().report.stats;
    assert!(stats.kernels.iter().any(|share| share.kernel == "panel"));
    assert_eq!(stats.kernels.iter().map(|share| share.dispatches).sum::<u64>(), stats.dispatches);
}
