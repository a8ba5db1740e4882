//! Devices, seeded arrays, and a way to run one formula.

use std::sync::{LazyLock, Mutex};

use fastrand::Rng;
use kronwave::ndarray::{Array2, ArrayD, Ix2};
use kronwave::{F32, F64, Gpu, Modular, Options, Report, Result, Ring, Warning};

/// Some drivers crash when two threads open devices at once.
pub static OPENING: Mutex<()> = Mutex::new(());

/// The adapter with all that it offers, or portable if `KRONWAVE_TEST_PORTABLE` is set. Buffers are poisoned.
pub fn gpu() -> Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| {
        let _alone = OPENING.lock();
        let mut options = Options::default();
        (options.poison, options.portable) = (true, std::env::var_os("KRONWAVE_TEST_PORTABLE").is_some());
        options.check_indices = std::env::var_os("KRONWAVE_TEST_INDICES").is_some();
        Gpu::with_options(&options).expect("the tests need an adapter")
    });
    GPU.clone()
}

pub fn with(change: impl FnOnce(&mut Options)) -> Gpu {
    let mut options = gpu().options().clone();
    change(&mut options);
    gpu().reconfigured(&options).unwrap()
}

pub fn portable() -> Gpu {
    with(|options| options.portable = true)
}

/// Tiny bindings, buffers and grids, so that small data crosses every boundary.
pub fn cramped() -> Gpu {
    with(|options| {
        (options.max_binding, options.max_buffer, options.max_workgroups) = (Some(4096), Some(20_000), Some(4));
    })
}

/// The same device, on which every loop is replayed.
pub fn replaying(gpu: &Gpu) -> Gpu {
    let mut options = gpu.options().clone();
    options.tuning = options.tuning.with("resident", &[0, 16, 1, 1]);
    gpu.reconfigured(&options).unwrap()
}

/// A device for each way to lower a loop. A workgroup of the first holds several members, even of a small batch.
pub fn both_lowerings() -> [Gpu; 2] {
    let resident = with(|options| {
        options.tuning = options.tuning.clone().with("resident", &[32, 32, 2, 2]);
        options.profile = true;
    });
    let replayed = replaying(&resident);
    [resident, replayed]
}

pub fn has_run(report: &Report, kernel: &str) -> bool {
    report.stats.kernels.iter().any(|share| share.kernel == kernel)
}

/// A ring whose elements the tests write as f64.
pub trait TestRing: Ring {
    fn element(self, value: f64) -> Self::Elem;
}

impl TestRing for F32 {
    fn element(self, value: f64) -> f32 {
        value as f32
    }
}

impl TestRing for F64 {
    fn element(self, value: f64) -> f64 {
        value
    }
}

impl TestRing for Modular {
    fn element(self, value: f64) -> u32 {
        self.reduce(value as i64)
    }
}

/// Runs a formula. The entries go in and come out as f64, which holds those of every ring.
pub fn attempt<R: TestRing>(
    gpu: &Gpu,
    ring: R,
    formula: &str,
    inputs: &[(&str, &ArrayD<f64>)],
) -> Result<(ArrayD<f64>, Report)> {
    let arrays: Vec<_> = inputs.iter().map(|(_, array)| array.mapv(|entry| ring.element(entry))).collect();
    let mut plan = gpu.plan(ring);
    let names: Vec<_> =
        inputs.iter().zip(&arrays).map(|((name, _), array)| (*name, plan.input(array).unwrap())).collect();
    let result = plan.eval(formula, &names)?;
    let outcome = plan.prepare(&[result])?.run()?;
    Ok((outcome.arrays[0].mapv(Into::into), outcome.report))
}

/// Runs a formula, which must take one submission and raise no doubt but about a NaN in its result.
#[track_caller]
pub fn eval<R: TestRing>(gpu: &Gpu, ring: R, formula: &str, inputs: &[(&str, &ArrayD<f64>)]) -> ArrayD<f64> {
    let (result, report) = attempt(gpu, ring, formula, inputs).unwrap_or_else(|error| panic!("{ring:?}: {error}"));
    let is_fair = |warning: &Warning| *warning == Warning::InvalidOperation && result.iter().any(|x| x.is_nan());
    assert!(report.stats.submissions == 1 && report.warnings.iter().all(is_fair), "{formula}: {report:?}");
    result
}

/// Calls a check with the ring of f64, if the adapter has it.
pub fn in_f64(check: impl FnOnce(F64)) {
    if gpu().adapter().f64 {
        check(F64);
    }
}

/// Entries in (-1, 1) that f32 holds exactly.
pub fn uniform(rng: &mut Rng, shape: &[usize]) -> ArrayD<f64> {
    ArrayD::from_shape_simple_fn(shape, || f64::from(2.0 * rng.f32() - 1.0))
}

pub fn matrix(array: &ArrayD<f64>) -> Array2<f64> {
    array.clone().into_dimensionality::<Ix2>().unwrap()
}

#[track_caller]
pub fn assert_close(got: &ArrayD<f64>, wanted: &ArrayD<f64>, tolerance: f64) {
    assert_eq!(got.shape(), wanted.shape());
    let bound = tolerance * wanted.fold(0.0, |largest: f64, entry| largest.max(entry.abs()));
    for (got, wanted) in got.iter().zip(wanted) {
        assert!((got - wanted).abs() <= bound, "{got:e} is not within {bound:e} of {wanted:e}");
    }
}
