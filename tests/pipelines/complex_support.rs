//! Scripts over real and complex floats of any precision, whose entries the tests hold as `Complex64`.

use fastrand::Rng;
use kronwave::ndarray::{Array2, ArrayD, ArrayView2, Ix2};
use kronwave::num_complex::{Complex32, Complex64};
use kronwave::untyped::{Graph, HostArray, Input};
use kronwave::{DType, Gpu, Report, Result};

use crate::support::gpu;

pub type Entries = ArrayD<Complex64>;
pub type Matrix = Array2<Complex64>;

/// Those that the adapter has. A software adapter compiles slowly, and takes one real and one complex type.
pub fn float_types() -> Vec<DType> {
    let is_thorough = !gpu().adapter().software || std::env::var_os("KRONWAVE_TEST_THOROUGH").is_some();
    let all =
        [DType::F32, DType::C128, DType::C64, DType::F64].into_iter().filter(|&dtype| gpu().adapter().offers(dtype));
    all.take(if is_thorough { 4 } else { 2 }).collect()
}

/// The spacing of the type's numbers next to 1.
pub fn ulp(dtype: DType) -> f64 {
    0.5f64.powi(dtype.digits().unwrap() as i32 - 1)
}

fn on_host(entries: &Entries, dtype: DType) -> HostArray {
    match dtype {
        DType::F32 => HostArray::F32(entries.mapv(|z| z.re as f32)),
        DType::F64 => HostArray::F64(entries.mapv(|z| z.re)),
        DType::C64 => HostArray::C64(entries.mapv(|z| Complex32::new(z.re as f32, z.im as f32))),
        _ => HostArray::C128(entries.clone()),
    }
}

fn widened(array: &HostArray) -> Entries {
    let (view, is_complex) = (array.view(), matches!(array, HostArray::C64(_) | HostArray::C128(_)));
    let reals: Vec<f64> = view.reals().collect();
    let entry = |parts: &[f64]| Complex64::new(parts[0], parts.get(1).copied().unwrap_or(0.0));
    ArrayD::from_shape_vec(view.shape(), reals.chunks(1 + usize::from(is_complex)).map(entry).collect()).unwrap()
}

/// The entries as the type holds them.
pub fn rounded(entries: &Entries, dtype: DType) -> Entries {
    widened(&on_host(entries, dtype))
}

pub fn random(rng: &mut Rng, dtype: DType, shape: &[usize]) -> Entries {
    rounded(
        &ArrayD::from_shape_simple_fn(shape, || Complex64::new(2.0 * rng.f64() - 1.0, 2.0 * rng.f64() - 1.0)),
        dtype,
    )
}

/// Runs a script on inputs that are named A, B and C, and returns the values of some names.
pub fn attempt<const N: usize>(
    gpu: &Gpu,
    dtype: DType,
    script: &str,
    inputs: &[&Entries],
    names: [&str; N],
) -> Result<([Entries; N], Report)> {
    let mut graph = Graph::new(dtype)?;
    let given: Vec<_> = ["A", "B", "C"]
        .into_iter()
        .zip(inputs)
        .map(|(name, x)| (name, graph.placeholder(dtype, x.shape()).unwrap().into()))
        .collect();
    let script = graph.script(script, &given)?;
    let arrays: Vec<HostArray> = inputs.iter().map(|x| on_host(x, dtype)).collect();
    let inputs: Vec<Input> = arrays.iter().map(|array| Input::Host(array.view())).collect();
    let results = gpu.compile(&graph, &names.map(|name| script.get(name).unwrap()))?.call_to_host(&inputs)?;
    Ok((std::array::from_fn(|position| widened(&results.arrays[position])), results.report))
}

/// As `attempt`, for a script that must take one submission and raise no doubt.
#[track_caller]
pub fn run<const N: usize>(
    gpu: &Gpu,
    dtype: DType,
    script: &str,
    inputs: &[&Entries],
    names: [&str; N],
) -> [Entries; N] {
    let shapes: Vec<_> = inputs.iter().map(|x| x.shape()).collect();
    let (results, report) = attempt(gpu, dtype, script, inputs, names)
        .unwrap_or_else(|error| panic!("{script} {dtype} {shapes:?}: {error}"));
    assert!(report.stats.submissions == 1 && report.warnings.is_empty(), "{script} {dtype} {shapes:?}: {report:?}");
    results
}

/// The matrices of a batch with one axis.
pub fn members(batch: &Entries) -> Vec<Matrix> {
    batch.outer_iter().map(|member| member.into_dimensionality::<Ix2>().unwrap().to_owned()).collect()
}

pub fn batch_of(matrices: &[Matrix], dtype: DType) -> Entries {
    let views: Vec<ArrayView2<_>> = matrices.iter().map(|matrix| matrix.view()).collect();
    rounded(&kronwave::ndarray::stack(kronwave::ndarray::Axis(0), &views).unwrap().into_dyn(), dtype)
}

pub fn adjoint(a: &Matrix) -> Matrix {
    a.t().mapv(|z| z.conj())
}

pub fn largest<'a>(entries: impl IntoIterator<Item = &'a Complex64>) -> f64 {
    entries.into_iter().map(|z| if z.is_nan() { f64::INFINITY } else { z.norm() }).fold(0.0, f64::max)
}

/// Asserts that no entry is off by more than `tolerance` times the largest.
#[track_caller]
pub fn assert_near<D: kronwave::ndarray::Dimension>(
    got: &kronwave::ndarray::Array<Complex64, D>,
    wanted: &kronwave::ndarray::Array<Complex64, D>,
    tolerance: f64,
    what: impl std::fmt::Debug,
) {
    assert_eq!(got.shape(), wanted.shape(), "{what:?}");
    let (error, size) = (largest(&(got - wanted)), largest(wanted));
    assert!(error <= tolerance * size, "{what:?}: off by {error:e} of {size:e}, which is more than {tolerance:e}");
}

pub fn to_faer(a: &Matrix) -> faer::Mat<Complex64> {
    faer::Mat::from_fn(a.nrows(), a.ncols(), |row, col| a[[row, col]])
}

pub fn of_faer(a: faer::MatRef<Complex64>) -> Matrix {
    Array2::from_shape_fn((a.nrows(), a.ncols()), |(row, col)| a[(row, col)])
}
