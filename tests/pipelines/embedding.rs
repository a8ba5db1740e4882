//! The caller's device, buffers and encoder.

use kronwave::ndarray::{Array2, array};
use kronwave::wgpu::{self, BufferUsages};
use kronwave::{DeviceArray, Error, F32, Modular};

use crate::own_device::{Own, prepared};

#[test]
fn a_plan_runs_between_the_callers_commands_in_one_submission() {
    let own = Own::new();
    let gpu = own.gpu();
    // None of these buffers ends on the alignment of a binding.
    for order in [1, 3, 66, 129] {
        let a = Array2::from_shape_fn((order, order), |(row, col)| ((3 * row + col) % 7) as f32);
        let source = own.buffer(a.as_slice().unwrap(), BufferUsages::COPY_SRC);
        let input = own.buffer(&vec![f32::NAN; a.len()], BufferUsages::STORAGE | BufferUsages::COPY_DST);
        let mut plan = gpu.plan(F32);
        let names = [("A", plan.input_device(&DeviceArray::from_wgpu(&gpu, F32, &input, a.shape()).unwrap()).unwrap())];
        let result = plan.eval("A @ A.T - A", &names).unwrap();
        let mut prepared = plan.prepare(&[result]).unwrap();

        let mut encoder = own.encoder();
        encoder.copy_buffer_to_buffer(&source, 0, &input, 0, source.size());
        let recorded = prepared.record(&mut encoder).unwrap();
        let got = own.submit_and_read(encoder, prepared.result(result).unwrap().wgpu_buffer().unwrap(), a.len());
        assert_eq!(got, (a.dot(&a.t()) - &a).into_iter().collect::<Vec<_>>());
        let stats = pollster::block_on(recorded.finish_async()).unwrap().stats;
        assert!(stats.submissions + stats.transfer_submissions == 0 && stats.dispatches > 0);
    }
}

#[test]
fn each_recording_has_its_own_verdict() {
    let own = Own::new();
    let (mut prepared, a, _) = prepared(&own.gpu(), "lyapunov(A, inv(A))", &array![[0.5]]);
    let verdicts = [0.5, 0.0, 2.0, -0.5].map(|entry| {
        prepared.set_input(a, &array![[entry]]).unwrap();
        let mut encoder = own.encoder();
        let recorded = prepared.record(&mut encoder).unwrap();
        own.queue.submit([encoder.finish()]);
        recorded
    });
    let verdicts = verdicts.map(|recorded| recorded.finish());
    assert!(matches!(verdicts, [Ok(_), Err(Error::Singular(_)), Err(Error::NoSolution(_)), Ok(_)]), "{verdicts:?}");
}

#[test]
fn the_verdict_on_the_latest_recording_decides_whether_results_can_be_read() {
    let own = Own::new();
    let (mut prepared, a, inverse) = prepared(&own.gpu(), "inv(A)", &array![[1.0]]);
    let [earlier, sound, singular] = [0.0, 4.0, 0.0].map(|entry| array![[entry]]);
    let submit = |prepared: &mut kronwave::Prepared<F32>, matrix: &Array2<f32>| {
        prepared.set_input(a, matrix).unwrap();
        let mut encoder = own.encoder();
        let recorded = prepared.record(&mut encoder).unwrap();
        own.queue.submit([encoder.finish()]);
        recorded
    };
    let (earlier, sound) = (submit(&mut prepared, &earlier), submit(&mut prepared, &sound));
    let resident = prepared.result(inverse).unwrap();
    assert!(sound.finish().is_ok() && earlier.finish().is_err());
    assert_eq!(resident.read().unwrap()[[0, 0]], 0.25);

    assert!(matches!(submit(&mut prepared, &singular).finish(), Err(Error::Singular(_))));
    assert!(matches!(resident.read(), Err(Error::Input(_))));
    assert!(matches!(prepared.result(inverse), Err(Error::Input(_))));
}

#[test]
fn an_encoder_that_is_not_submitted_is_an_error_and_loses_no_input() {
    let own = Own::new();
    let (mut prepared, a, _) = prepared(&own.gpu(), "2 * A", &array![[1.0]]);
    prepared.run().unwrap();
    prepared.set_input(a, &array![[3.0]]).unwrap();
    let recorded = prepared.record(&mut own.encoder()).unwrap();
    assert!(matches!(recorded.finish(), Err(Error::Device(message)) if message.contains("not submitted")));
    assert_eq!(prepared.run().unwrap().arrays[0][[0, 0]], 6.0);
}

#[test]
fn a_buffer_that_the_caller_holds_is_never_reused() {
    let own = Own::new();
    let gpu = own.gpu();
    let (mut first, _, result) = prepared(&gpu, "2 * A", &array![[1.0]]);
    first.run_on_device().unwrap();
    let held = first.result(result).unwrap().wgpu_buffer().unwrap().clone();
    let mut encoder = own.encoder();
    let recorded = prepared(&gpu, "2 * A", &array![[5.0]]).0.record(&mut encoder).unwrap();
    drop(first);

    let (mut later, _, result) = prepared(&gpu, "2 * A", &array![[7.0]]);
    later.run_on_device().unwrap();
    assert_eq!(own.submit_and_read(encoder, &held, 1), [2.0]);
    recorded.finish().unwrap();
    assert_eq!(later.result(result).unwrap().read().unwrap()[[0, 0]], 14.0);
    assert_eq!(later.run().unwrap().arrays[0][[0, 0]], 14.0);
}

#[test]
fn the_callers_words_are_reduced() {
    let own = Own::new();
    let (gpu, ring) = (own.gpu(), Modular::new(251).unwrap());
    let buffer = own.buffer(&[u32::MAX, 251], BufferUsages::STORAGE);
    let mut plan = gpu.plan(ring);
    let v = plan.input_device(&DeviceArray::from_wgpu(&gpu, ring, &buffer, &[2]).unwrap()).unwrap();
    let square = plan.matmul(v, v).unwrap();
    assert_eq!(plan.run([square]).unwrap()[0][[]], (u32::MAX % 251).pow(2) % 251);
}

#[test]
fn unsuitable_buffers_and_devices_are_refused() {
    let own = Own::new();
    let gpu = own.gpu_with(|options| options.max_buffer = Some(4096)).unwrap();
    let wrapped = |usage, shape: &[usize]| DeviceArray::from_wgpu(&gpu, F32, &own.buffer(&[0f32; 2000], usage), shape);
    assert!(matches!(wrapped(BufferUsages::COPY_SRC, &[2]), Err(Error::Input(_))));
    assert!(matches!(wrapped(BufferUsages::STORAGE, &[usize::MAX, 2]), Err(Error::Shape(_))));
    assert!(matches!(wrapped(BufferUsages::STORAGE, &[2000]), Err(Error::Limit(_))));
    assert!(matches!(wrapped(BufferUsages::STORAGE, &[2]).unwrap().read(), Err(Error::Device(_))));

    let (mut large, _, result) = prepared(&gpu, "A + 1", &Array2::eye(40));
    large.run_on_device().unwrap();
    assert!(matches!(large.result(result).unwrap().wgpu_buffer(), Err(Error::Limit(_))));

    let other = Own::open(wgpu::Limits::downlevel_defaults(), None);
    assert!(matches!(other.gpu_with(|_| ()), Err(Error::Unsupported(message)) if message.contains("max_storage")));
    let foreign = DeviceArray::from_wgpu(&gpu, F32, &other.buffer(&[1f32], BufferUsages::STORAGE), &[1]).unwrap();
    let mut plan = gpu.plan(F32);
    let x = plan.input_device(&foreign).unwrap();
    assert!(matches!(plan.run([x]), Err(Error::Device(_))));
}
