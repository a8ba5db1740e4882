//! A lost device, a full one and a long life, which only a device of the test's own can show.

use std::process::Command;
use std::sync::{Arc, mpsc};

use kronwave::ndarray::{Array2, Array3, array};
use kronwave::wgpu::{self, BufferUsages};
use kronwave::{Error, F32};

use crate::own_device::{Own, prepared};
use crate::support::{gpu, replaying};

#[test]
fn a_lost_device_is_an_error_and_the_callers_handlers_stay() {
    let own = Own::new();
    let (lost, events) = mpsc::channel();
    let invalid = lost.clone();
    own.device.set_device_lost_callback(move |_, _| lost.send("lost").unwrap_or(()));
    own.device.on_uncaptured_error(Arc::new(move |_| invalid.send("invalid").unwrap_or(())));

    let (gpu, matrix) = (own.gpu(), array![[2.0]]);
    let (mut other, _, result) = prepared(&gpu, "inv(A)", &matrix);
    other.run().unwrap();
    let resident = other.result(result).unwrap();
    let (mut prepared, a, result) = prepared(&gpu, "inv(A)", &matrix);
    prepared.run().unwrap();
    let recorded = prepared.record(&mut own.encoder()).unwrap();
    let usage = BufferUsages::empty();
    drop(own.device.create_buffer(&wgpu::BufferDescriptor { label: None, size: 4, usage, mapped_at_creation: false }));
    own.device.destroy();

    let outcomes = [
        prepared.run().map(drop),
        pollster::block_on(prepared.run_async()).map(drop),
        prepared.set_input(a, &matrix),
        prepared.record(&mut own.encoder()).map(drop),
        recorded.finish().map(drop),
        resident.read().map(drop),
        gpu.inverse(&matrix).map(drop),
    ];
    assert!(outcomes.iter().all(|outcome| matches!(outcome, Err(Error::Device(_)))), "{outcomes:?}");
    assert!(prepared.result(result).is_err());
    let _ = own.device.poll(wgpu::PollType::wait_indefinitely());
    assert_eq!(events.try_iter().collect::<Vec<_>>(), ["invalid", "lost"]);
}

/// A card's allocations fail at a tenth of its memory, which leaves the other tests theirs. A software
/// driver's never do, so there the test runs itself again in an address space of 4 GiB.
#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "elsewhere an allocation may swap instead of failing")]
fn the_gpu_still_works_after_it_ran_out_of_memory() {
    const CONFINED: &str = "KRONWAVE_TEST_CONFINED";
    if gpu().adapter().software && std::env::var_os(CONFINED).is_none() {
        let mut shell = Command::new("sh");
        shell.args(["-c", "ulimit -v 4194304 && exec \"$0\" after_it_ran_out_of_memory --include-ignored"]);
        // Each thread takes address space, so their number must not depend on the host.
        shell.envs([(CONFINED, "1"), ("MALLOC_ARENA_MAX", "2"), ("RAYON_NUM_THREADS", "2"), ("LP_NUM_THREADS", "2")]);
        let output = shell.arg(std::env::current_exe().unwrap()).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
        return;
    }
    let gpu =
        Own::open(wgpu::Limits::defaults(), Some(10)).gpu_with(|options| options.max_memory = Some(1 << 42)).unwrap();
    let mut plan = gpu.plan(F32);
    let terabyte = plan.eye(1 << 19).unwrap();
    let outcome = plan.prepare(&[terabyte]).map(drop);
    assert!(matches!(outcome, Err(Error::OutOfMemory { .. })), "{outcome:?}");
    assert_eq!(gpu.inverse(&(Array2::<f32>::eye(300) * 2f32)).unwrap(), (Array2::<f32>::eye(300) * 0.5).into_dyn());
}

#[test]
fn a_fallback_keeps_to_the_memory_budget_and_reports_what_it_held() {
    // The series for x = 4 x + 3 diverges, and the direct method finds −1.
    const EQUATIONS: usize = 6000;
    let diagonal = |entry| Array3::from_shape_fn((EQUATIONS, 2, 2), |(_, row, col)| f32::from(row == col) * entry);
    let (diverging, q) = (diagonal(2.0), Array2::eye(2) * 3.0);
    let held_under = |max_memory: Option<u64>| {
        let own = Own::new();
        let gpu = replaying(&own.gpu_with(|options| options.max_memory = max_memory).unwrap());
        let mut plan = gpu.plan(F32);
        let (a, q) = (plan.input(&diverging).unwrap(), plan.input(&q).unwrap());
        let x = plan.lyapunov(a, q).unwrap();
        let mut prepared = plan.prepare(&[x]).unwrap();
        let stats = prepared.run_on_device().unwrap().stats;
        assert_eq!(stats.submissions, 2);

        // The pool still has the fallback's buffers. The margin is for staging, parameters and the status.
        own.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let allocated = own.device.generate_allocator_report().map_or(0, |report| report.total_allocated_bytes);
        assert!(allocated <= stats.device_bytes + (2 << 20), "{allocated} bytes for {}", stats.device_bytes);
        assert_eq!(prepared.result(x).unwrap().read().unwrap(), diagonal(-1.0).into_dyn());

        prepared.set_input(a, &diagonal(0.0)).unwrap();
        let outcome = prepared.run().unwrap();
        assert_eq!((outcome.report.stats.submissions, &outcome.arrays[0]), (1, &diagonal(3.0).into_dyn()));
        stats.device_bytes
    };
    let both_methods = held_under(None);
    let one_method = held_under(Some(both_methods - 1));
    assert!(one_method < both_methods);
    assert!(held_under(Some(one_method)) <= one_method);
}

#[test]
fn a_thousand_reruns_leak_nothing() {
    let own = Own::new();
    let gpu = own.gpu();
    let (mut prepared, a, _) = prepared(&gpu, "A @ A", &array![[0.0]]);
    let mut held_after = |rounds: u16| {
        for round in 0..rounds {
            let matrix = array![[f32::from(round)]];
            prepared.set_input(a, &matrix).unwrap();
            if round % 2 == 0 {
                let mut encoder = own.encoder();
                let recorded = prepared.record(&mut encoder).unwrap();
                own.queue.submit([encoder.finish()]);
                recorded.finish().unwrap();
            }
            assert_eq!(prepared.run().unwrap().arrays[0], gpu.matmul(&matrix, &matrix).unwrap());
        }
        own.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        own.device.generate_allocator_report().map(|report| (report.allocations.len(), report.total_allocated_bytes))
    };
    let warm = held_after(4);
    assert!(warm.is_some() || gpu.adapter().backend != "vulkan");
    assert_eq!(held_after(1000), warm);
}
