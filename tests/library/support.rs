//! Devices under several configurations, and a way to run one operation.

use std::sync::LazyLock;

use kronwave::ndarray::{ArrayD, IxDyn};
use kronwave::{F32, F64, Gpu, Modular, Options, Outcome, Plan, Result, Ring, Tuning, Value};

use crate::oracle::Host;

fn open(portable: bool) -> Gpu {
    let _ = env_logger::builder().is_test(true).try_init();
    let mut options = Options::default();
    (options.poison, options.portable) = (true, portable);
    options.check_indices = std::env::var_os("KRONWAVE_TEST_INDICES").is_some();
    Gpu::with_options(&options).expect("the tests need an adapter")
}

/// The adapter with all that it offers, or portable if `KRONWAVE_TEST_PORTABLE` is set. Buffers are poisoned in
/// every configuration.
pub fn gpu() -> Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| open(std::env::var_os("KRONWAVE_TEST_PORTABLE").is_some()));
    GPU.clone()
}

/// A device of its own, so that wgpu enforces the default limits.
pub fn portable() -> Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| open(true));
    GPU.clone()
}

pub fn with(gpu: &Gpu, change: impl FnOnce(&mut Options)) -> Gpu {
    let mut options = gpu.options().clone();
    change(&mut options);
    gpu.reconfigured(&options).unwrap()
}

pub fn tuned(gpu: &Gpu, name: &str, values: &[u32]) -> Gpu {
    with(gpu, |options| options.tuning = options.tuning.clone().with(name, values))
}

/// Tiny blocks, bindings, buffers and grids, so that small data crosses every boundary.
pub fn cramped() -> Gpu {
    with(&gpu(), |options| {
        (options.max_binding, options.max_buffer, options.max_workgroups) = (Some(16 << 10), Some(100_000), Some(16));
        options.tuning = Tuning::default()
            .with("product", &[1, 52])
            .with("registers", &[4, 1])
            .with("panel", &[32, 384, 8])
            .with("slab", &[12, 8, 2])
            .with("jump", &[4, 4, 3]);
    })
}

/// Whether sweeps run in full. A software adapter takes seconds to compile each variant of a shader, so there they do
/// only if `KRONWAVE_TEST_THOROUGH` is set.
pub fn is_thorough() -> bool {
    !gpu().adapter().software || std::env::var_os("KRONWAVE_TEST_THOROUGH").is_some()
}

/// The cases of a sweep: those that always run, then those of a thorough run.
pub fn sweep<T>(always: impl IntoIterator<Item = T>, thorough: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    always.into_iter().chain(thorough.into_iter().filter(|_| is_thorough()))
}

/// A ring whose elements the oracles can hold as f64, which has room for every residue.
pub trait TestRing: Ring {
    fn host(self) -> Host;
    fn element(value: f64) -> Self::Elem;
}

impl TestRing for F32 {
    fn host(self) -> Host {
        Host::Float(f32::EPSILON.into())
    }

    fn element(value: f64) -> f32 {
        value as f32
    }
}

impl TestRing for F64 {
    fn host(self) -> Host {
        Host::Float(f64::EPSILON)
    }

    fn element(value: f64) -> f64 {
        value
    }
}

impl TestRing for Modular {
    fn host(self) -> Host {
        Host::Residues(self.modulus())
    }

    fn element(value: f64) -> u32 {
        value as u32
    }
}

pub fn modular(modulus: u64) -> Modular {
    Modular::new(modulus).unwrap()
}

/// Calls a generic check in each configuration, with the rings that it has. A run that is not thorough takes three.
#[macro_export]
macro_rules! everywhere {
    ($check:ident) => {{
        use $crate::support::{cramped, gpu, modular, portable, sweep};
        sweep([gpu(), cramped()], [portable()]).for_each(|gpu| $check(&gpu, kronwave::F32));
        sweep([cramped()], [gpu(), portable()]).for_each(|gpu| $check(&gpu, modular(4294967291)));
        sweep([], [gpu()]).for_each(|gpu| $check(&gpu, modular(251)));
        sweep([], [gpu(), cramped()]).filter(|gpu| gpu.adapter().f64).for_each(|gpu| $check(&gpu, kronwave::F64));
    }};
}

/// Calls a generic check in f32. A thorough run adds f32 with no f64 to lean on, and f64 if there is any.
macro_rules! in_each_float {
    ($check:ident) => {{
        use $crate::support::{gpu, portable, sweep};
        sweep([gpu()], [portable()]).for_each(|gpu| $check(&gpu, kronwave::F32));
        sweep([], [gpu()]).filter(|gpu| gpu.adapter().f64).for_each(|gpu| $check(&gpu, kronwave::F64));
    }};
}
pub(crate) use in_each_float;

pub type Operation<'a, R> = &'a dyn Fn(&mut Plan<R>, &[Value]) -> Result<Value>;

pub fn attempt<R: TestRing>(
    gpu: &Gpu,
    ring: R,
    inputs: &[&ArrayD<f64>],
    operation: Operation<R>,
) -> Result<Outcome<R::Elem>> {
    let inputs: Vec<_> = inputs.iter().map(|input| input.mapv(R::element)).collect();
    let mut plan = gpu.plan(ring);
    let values: Vec<Value> = inputs.iter().map(|input| plan.input(input)).collect::<Result<_>>()?;
    let result = operation(&mut plan, &values)?;
    plan.prepare(&[result])?.run()
}

/// Runs an operation, which must take one submission.
#[track_caller]
pub fn run<R: TestRing>(gpu: &Gpu, ring: R, inputs: &[&ArrayD<f64>], operation: Operation<R>) -> ArrayD<f64> {
    let outcome = attempt(gpu, ring, inputs, operation).unwrap_or_else(|error| panic!("{ring:?}: {error}"));
    assert_eq!((outcome.report.stats.submissions, outcome.report.stats.transfer_submissions), (1, 0));
    outcome.arrays[0].mapv(Into::into)
}

pub fn matrix<const N: usize>(rows: &[[f64; N]]) -> ArrayD<f64> {
    ArrayD::from_shape_vec(IxDyn(&[rows.len(), N]), rows.concat()).unwrap()
}
