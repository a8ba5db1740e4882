//! What the examples share: random matrices, a clock and the report.

#![allow(dead_code, reason = "each example uses a part of this module")]

use std::time::Instant;

use kronwave::ndarray::{Array1, Array2, ArrayD};
use kronwave::{Error, F32, Gpu, Prepared, Result, Stats, Value};

/// Opens the best adapter, and picks the small size if that runs on the CPU.
pub fn open<Size>(small: Size, full: Size) -> Result<(Gpu, Size)> {
    let gpu = Gpu::new()?;
    let software = gpu.adapter().software;
    println!("{}{}", gpu.adapter().name, if software { ": a software adapter, so the sizes are small" } else { "" });
    if cfg!(debug_assertions) {
        println!("This is a debug build, which is unfair to the CPU; add --release.");
    }
    Ok((gpu, if software { small } else { full }))
}

/// Entries between 0.5 and 1.5.
pub fn random(rows: usize, cols: usize) -> Array2<f32> {
    Array2::from_shape_fn((rows, cols), |_| fastrand::f32() + 0.5)
}

/// A product of random reflections, whose powers neither grow nor shrink.
pub fn orthogonal(order: usize) -> Array2<f32> {
    let mut matrix = Array2::<f64>::eye(order);
    for _ in 0..order {
        let normal = Array1::from_shape_fn(order, |_| fastrand::f64() - 0.5);
        for mut row in matrix.rows_mut() {
            let along = row.dot(&normal) / normal.dot(&normal);
            row.scaled_add(-2.0 * along, &normal);
        }
    }
    matrix.mapv(|entry| entry as f32)
}

/// The result and statistics of a second run with all its transfers. The first one pays for fresh memory.
pub fn second_run(prepared: &mut Prepared<F32>, inputs: &[(Value, &Array2<f32>)]) -> Result<(ArrayD<f32>, Stats)> {
    let mut result = prepared.run()?.arrays.remove(0);
    for &(input, array) in inputs {
        prepared.set_input(input, array)?;
    }
    let report = prepared.run_into(&mut [result.as_slice_mut().expect("results are in standard layout")])?;
    Ok((result, report.stats))
}

/// The result of a second call, and its time in milliseconds.
pub fn second_call<T>(mut job: impl FnMut() -> T) -> (T, f64) {
    job();
    let start = Instant::now();
    (job(), start.elapsed().as_secs_f64() * 1e3)
}

/// The entries of an array in standard layout.
pub fn entries(array: &Array2<f32>) -> &[f32] {
    array.as_slice().expect("the array is in standard layout")
}

/// Prints the largest difference from the CPU's result, over that result's largest entry, and fails if it is large.
pub fn check<'a, E: Copy + Into<f64>>(got: impl IntoIterator<Item = &'a f32>, wanted: &[E]) -> Result<()> {
    let (mut difference, mut scale) = (0.0f64, 0.0f64);
    for (&got, &wanted) in got.into_iter().zip(wanted) {
        let gap = (f64::from(got) - wanted.into()).abs();
        difference = if gap.is_nan() { f64::INFINITY } else { difference.max(gap) };
        scale = scale.max(wanted.into().abs());
    }
    println!("  error      {:10.1e}", difference / scale);
    if difference <= 0.1 * scale { Ok(()) } else { Err(Error::Device("its result is not the CPU's".into())) }
}

pub fn report(stats: &Stats, baseline: &str, baseline_ms: f64) {
    let Stats { upload_ms, device_ms, download_ms, total_ms, submissions, dispatches, .. } = stats;
    println!("  upload     {upload_ms:10.3} ms");
    println!("  device     {device_ms:10.3} ms   submissions: {submissions}, dispatches: {dispatches}");
    println!("  download   {download_ms:10.3} ms");
    println!("  CPU        {baseline_ms:10.3} ms   {baseline}");
    println!("  speed-up   {:10.2}      {:.2} with the transfers", baseline_ms / device_ms, baseline_ms / total_ms);
}

pub fn report_naive(each: &str, naive_ms: f64, stats: &Stats) {
    println!("With a submission and a wait for each {each}:");
    println!("  in all     {naive_ms:10.3} ms   against {:.3} ms, transfers included", stats.total_ms);
}
