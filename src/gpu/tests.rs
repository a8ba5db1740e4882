//! What a prepared plan does after the device failed it.

use std::pin::pin;
use std::sync::LazyLock;
use std::task::{Context, Waker};

use ndarray::{Array2, array};

use super::fault::{Fault, inject};
use crate::{Error, F32, Gpu, Prepared, Result, Value};

static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::new().expect("the tests need an adapter"));

/// The plan x + y, after a run with x = 1 and y = 10, and its input x.
fn sum_after_one_run() -> (Prepared<F32>, Value) {
    let (x, y) = (array![1.0], array![10.0]);
    let mut plan = GPU.plan(F32);
    let (x, y) = (plan.input(&x).unwrap(), plan.input(&y).unwrap());
    plan.label(x, "the gain").unwrap();
    let sum = plan.add(x, y).unwrap();
    let mut prepared = plan.prepare(&[sum]).unwrap();
    assert_eq!(run(&mut prepared).unwrap(), 11.0);
    (prepared, x)
}

fn run(prepared: &mut Prepared<F32>) -> Result<f32> {
    prepared.run().map(|outcome| outcome.arrays[0][0])
}

fn abandon_a_run(prepared: &mut Prepared<F32>) {
    let _ = pin!(prepared.run_async()).poll(&mut Context::from_waker(Waker::noop()));
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: Result<T>, cause: &str) {
    assert!(matches!(&outcome, Err(Error::Device(message)) if message.contains(cause)), "{outcome:?}");
}

#[track_caller]
fn assert_needs_its_input_again(prepared: &mut Prepared<F32>, x: Value) {
    assert_fails(run(prepared), "the gain");
    assert_fails(run(prepared), "the gain");
    #[cfg(feature = "wgpu-31")]
    assert_fails(prepared.record(&mut GPU.device().encoder()), "the gain");
    prepared.set_input(x, &array![3.0]).unwrap();
    assert_eq!(run(prepared).unwrap(), 13.0);
}

#[test]
fn an_input_that_could_not_be_staged_must_be_set_again() {
    let (mut prepared, x) = sum_after_one_run();
    inject(Fault::NoStaging, 0);
    assert!(matches!(prepared.set_input(x, &array![2.0]), Err(Error::OutOfMemory { .. })));
    assert_needs_its_input_again(&mut prepared, x);
}

#[test]
fn an_input_that_went_with_a_failed_submission_must_be_set_again() {
    for fault in [Fault::Refused, Fault::LostCommands] {
        let (mut prepared, x) = sum_after_one_run();
        prepared.set_input(x, &array![2.0]).unwrap();
        inject(fault, 0);
        assert!(matches!(run(&mut prepared), Err(Error::Device(_))));
        assert_needs_its_input_again(&mut prepared, x);
    }
}

#[test]
fn an_input_that_was_lost_with_an_abandoned_run_must_be_set_again() {
    let (mut prepared, x) = sum_after_one_run();
    prepared.set_input(x, &array![2.0]).unwrap();
    inject(Fault::LostCommands, 0);
    abandon_a_run(&mut prepared);
    assert!(matches!(run(&mut prepared), Err(Error::Device(_))));
    assert_needs_its_input_again(&mut prepared, x);
}

#[test]
#[cfg(feature = "wgpu-31")]
fn an_input_that_could_not_go_ahead_of_a_recording_must_be_set_again() {
    let (mut prepared, x) = sum_after_one_run();
    prepared.set_input(x, &array![2.0]).unwrap();
    inject(Fault::Refused, 0);
    assert_fails(prepared.record(&mut GPU.device().encoder()), "refused");
    assert_needs_its_input_again(&mut prepared, x);
}

#[test]
fn a_run_that_is_cut_short_fails_after_an_abandoned_one() {
    let (mut prepared, _) = sum_after_one_run();
    for fault in [Fault::LostDispatches, Fault::LostCommands] {
        abandon_a_run(&mut prepared);
        inject(fault, 0);
        assert_fails(run(&mut prepared), "cut the run short");
        assert_eq!(run(&mut prepared).unwrap(), 11.0);
    }
}

#[test]
#[cfg(feature = "wgpu-31")]
fn a_run_that_is_cut_short_fails_after_a_recorded_one() {
    let (mut prepared, _) = sum_after_one_run();
    for fault in [Fault::LostDispatches, Fault::LostCommands] {
        let mut encoder = GPU.device().encoder();
        let recorded = prepared.record(&mut encoder).unwrap();
        GPU.device().queue.submit([encoder.finish()]);
        recorded.finish().unwrap();
        inject(fault, 0);
        assert_fails(run(&mut prepared), "cut the run short");
        assert_eq!(run(&mut prepared).unwrap(), 11.0);
    }
}

#[test]
fn a_run_in_several_submissions_fails_if_any_is_cut_short() {
    let mut options = GPU.options().clone();
    options.max_work = Some(1 << 16);
    let doubling = Array2::eye(40) * 2.0;
    let mut plan = GPU.reconfigured(&options).unwrap().plan(F32);
    let names = [("A", plan.input(&doubling).unwrap())];
    let power = plan.eval("A @ A @ A @ A", &names).unwrap();
    let mut prepared = plan.prepare(&[power]).unwrap();
    let submissions = prepared.run().unwrap().report.stats.submissions as u32;
    assert!(submissions >= 3);
    for (spared, fault) in (0..submissions).flat_map(|at| [(at, Fault::LostDispatches), (at, Fault::LostCommands)]) {
        inject(fault, spared);
        assert_fails(prepared.run().map(drop), "cut the run short");
        assert_eq!(prepared.run().unwrap().arrays[0], (&doubling * 8.0).into_dyn());
    }
}
