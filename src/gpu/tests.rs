//! What plans and bands do after the device failed them.

use std::pin::pin;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Waker};

use futures_intrusive::sync::SharedSemaphore;
use ndarray::{Array2, array};

use super::Device;
use super::fault::{FREE_MEMORY, Fault, inject};
use crate::{Error, F32, Gpu, Modular, Options, Prepared, Result, Value};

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

#[test]
fn a_run_whose_timestamps_are_zero_is_timed_by_the_host() {
    let (mut prepared, _) = sum_after_one_run();
    inject(Fault::ZeroTicks, 0);
    assert!(prepared.run().unwrap().report.stats.device_ms > 0.0);
}

#[test]
fn plans_past_the_quota_of_query_sets_run_without_a_clock() {
    let (options, quota) = (Options::default(), SharedSemaphore::new(false, 2));
    let device = Device { query_sets: Some(quota.clone()), ..pollster::block_on(Device::open(&options)).unwrap() };
    let has_clock = device.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
    // Some drivers crash if a device is dropped while another thread opens one.
    let gpu = std::mem::ManuallyDrop::new(Gpu::on(Arc::new(device), &options).unwrap());
    let load = |_| {
        let mut plan = gpu.plan(F32);
        let identity = plan.eye(2).unwrap();
        plan.prepare(&[identity]).unwrap()
    };
    let mut plans: Vec<_> = (0..40).map(load).collect();
    assert_eq!(quota.permits(), if has_clock { 0 } else { 2 });
    for outcome in plans.iter_mut().map(|plan| plan.run().unwrap()) {
        assert_eq!(outcome.arrays[0], Array2::<f32>::eye(2).into_dyn());
    }
    assert!(plans[39].run().unwrap().report.stats.device_ms > 0.0);
    drop(plans);
    assert_eq!(quota.permits(), 2);
}

#[test]
fn a_shader_that_did_not_compile_is_not_blamed_on_a_watchdog() {
    let error = Device::not_compiled("gemm", super::failure("syntax error\n\0")).to_string();
    assert!(error.ends_with("did not compile the shader gemm: syntax error"), "{error}");
}

const MODULUS: u32 = 65521;

/// The first states of x ↦ 3x from 1.
fn powers_of_three(steps: usize) -> Vec<u32> {
    std::iter::successors(Some(3), |x| Some(3 * x % MODULUS)).take(steps).collect()
}

#[test]
fn bands_are_halved_until_they_find_memory() {
    let (ring, m, v) = (Modular::new(MODULUS.into()).unwrap(), array![[3]], array![1]);
    let bands = || GPU.iterate_bands(ring, &m, &v, 100_001, 0).unwrap();
    FREE_MEMORY.set(120_000);
    let mut streamed = Vec::new();
    let report = bands().stream(|part| {
        streamed.extend_from_slice(part);
        // Another program takes more memory meanwhile.
        FREE_MEMORY.set(60_000);
        Ok(())
    });
    assert!(report.unwrap().stats.submissions >= 4 && streamed == powers_of_three(100_001));

    let arrays: Vec<_> = bands().map(Result::unwrap).collect();
    assert!(arrays.len() >= 4 && arrays.into_iter().flatten().eq(powers_of_three(100_001)));
}

#[test]
fn bands_that_cannot_be_halved_report_the_lack_of_memory() {
    let (ring, m, batch, v) = (Modular::new(7).unwrap(), array![[3]], array![[[3]], [[2]]], array![1]);
    FREE_MEMORY.set(100_000);
    let outcome = GPU.iterate_bands(ring, &batch, &v, 70_000, 0).unwrap().stream(|_| Ok(()));
    assert!(matches!(outcome, Err(Error::OutOfMemory { .. })), "{outcome:?}");

    let wide = Array2::ones((1, 90_000));
    let mut bands = GPU.iterate_bands(ring, &m, &wide, 5, 0).unwrap();
    assert!(matches!([bands.next(), bands.next()], [Some(Err(Error::OutOfMemory { .. })), None]));
}

#[test]
fn a_band_that_was_partly_handed_over_is_not_made_again() {
    let (m, v, mut calls) = (array![[3]], array![1], 0);
    let outcome = GPU.iterate_bands(Modular::new(7).unwrap(), &m, &v, 8, 0).unwrap().stream(|_| {
        calls += 1;
        Err(Error::OutOfMemory { needed: 1 })
    });
    assert!(outcome.is_err() && calls == 1);
}
