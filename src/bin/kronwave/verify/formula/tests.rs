//! Formulas with complex values, whose results come from the device.

use kronwave::ndarray::array;
use kronwave::num_complex::{Complex64, c64};

use super::matrices::{in_precision, linalg_arrays};
use super::*;
use crate::bench::shared_gpu;
use crate::verify::whole_formula;

/// The operands, the results and the witness of a call on the placeholders of its graph.
pub fn arrays_for_check(
    gpu: &Gpu,
    graph: &Graph,
    call: &Call,
    inputs: &[&ArrayD<Complex64>],
) -> [Vec<ArrayD<Complex64>>; 3] {
    let parts = |z: &&ArrayD<Complex64>| Parts {
        real: z.mapv(|z| z.re),
        imaginary: call.dtype.is_complex().then(|| z.mapv(|z| z.im)),
    };
    let known = graph.placeholders().iter().copied().zip(inputs.iter().map(parts)).collect();
    let on_host = OnHost { graph, host: Host::of(F32), rounded: |x| x, has_cancelled: false, is_imaginary: false };
    let arrays = linalg_arrays(gpu, (call, &LinalgCheck::of(call).unwrap()), &known, &on_host, None).unwrap();
    arrays.map(|arrays| arrays.iter().map(Parts::joined).collect())
}

/// The findings for the device's result, and for a damaged one.
fn findings(dtype: DType, text: &str, z: &ArrayD<Complex64>) -> Result<[Finding; 2]> {
    let (gpu, mut graph) = (shared_gpu(), Graph::new(dtype)?);
    let input = graph.placeholder(dtype, z.shape())?;
    let value = graph.eval(text, &[("Z", input)])?;
    let input = in_precision(dtype, &Parts::complex(z.mapv(|z| z.re), z.mapv(|z| z.im))).1;
    let mut result = matrices::run(gpu, &graph, &[value], &[input.view()])?.remove(0);
    let check = |result: &Parts| whole_formula(gpu, &graph, value, &[input.view()], &in_precision(dtype, result).1);
    let right = check(&result)?;
    result.imaginary.as_mut().unwrap_or(&mut result.real).mapv_inplace(|entry| entry + 1e30);
    Ok([right, check(&result)?])
}

#[track_caller]
fn assert_followed(dtype: DType, texts: &str, z: &ArrayD<Complex64>) {
    for text in texts.split(" | ") {
        let [right, damaged] = findings(dtype, text.trim(), z).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert!(right.members > 0 && right.overall_error() < 1e-4, "{text}: {right:?}");
        assert!(damaged.overall_error() > 0.5, "{text}: {damaged:?}");
    }
}

fn matrix() -> ArrayD<Complex64> {
    array![[c64(0.5, 0.25), c64(-0.125, 0.375)], [c64(0.25, -0.125), c64(0.625, -0.5)]].into_dyn()
}

#[test]
fn every_function_that_takes_complex_numbers_is_followed() {
    for function in Function::all() {
        let usage = function.to_string().replace(['[', ']'], "").replace(", ...", "");
        let (name, parameters) = usage.trim_end_matches(')').split_once('(').unwrap();
        let argument = |parameter| match (name, parameter) {
            ("reshape", "shape" | "size") => "4",
            (_, "shape") => "(3, 2, 2)",
            (_, "axes" | "index" | "indices") => "(1, 0)",
            (_, "arrays") => "[Z, 2 * real(Z)]",
            (_, "terms" | "first" | "exponent" | "order" | "skip" | "start" | "step") => "2",
            (_, "end" | "steps" | "stop") => "3",
            (_, "value") => "2j",
            (_, "rcond" | "tol") => "0.01",
            (_, "y") => "Z.mT",
            (_, "axis=None" | "axis=0" | "k=0" | "offset=0") => "-1",
            _ => parameter.split_once('=').map_or("Z", |(_, default)| default),
        };
        let call = format!("{name}({})", parameters.split(", ").map(argument).collect::<Vec<_>>().join(","));
        let mut graph = Graph::new(DType::C64).unwrap();
        let z = graph.placeholder(DType::C64, &[2, 2]).unwrap();
        let text = match function.results() {
            [] if name == "power" => "Z ** Z.mT".into(),
            [] => call,
            names => format!("{} = {call}; {}", names.join(","), names.join(" + ")),
        };
        match graph.eval(&text, &[("Z", z)]) {
            Err(error) if error.to_string().contains("no meaning for complex") || name.starts_with("logical") => {}
            _ => assert_followed(DType::C64, &text, &matrix()),
        }
    }
}

#[test]
fn real_and_complex_operands_mix() {
    let texts = "Z @ real(Z) | imag(Z)[0] @ Z | Z[0] @ Z[1] | solve(real(Z), Z[0]) | kron(2j, abs(Z)) | 1j / imag(Z) \
        | where(Z - Z[0], 1j, real(Z)) | complex(1, imag(Z)) ** Z | Z ** -3 | 2 ** Z | iterate(Z, Z[0], 3) \
        | arange(2) * Z | lstsq(real(Z), Z[0], abs(Z[0, 0]) / 99)[0] | Z";
    assert_followed(DType::C64, texts, &matrix());
    if shared_gpu().adapter().f64 {
        assert_followed(
            DType::C128,
            "det(Z * 1e100) / (Z * 1e200) | expm(inv(Z)) | pinv(Z * 1e-200) * 1e-200",
            &matrix(),
        );
    }
}

#[test]
fn branch_cuts_and_extreme_sizes_are_followed() {
    let z = array![c64(-4.0, 0.0), c64(-4.0, -0.0), c64(3.0, 0.0), c64(3.0, -0.0), c64(0.5, -2.0)].into_dyn();
    let texts = "sqrt(Z) | log(Z) | arccos(Z) | angle(-2 * Z) | Z ** 0.5 | log1p(Z) | tanh(Z * 200) | log1p(Z * 1e-12) \
        | expm1(Z * 1e-12) | arccos(Z * 1e9)";
    assert_followed(DType::C64, texts, &z);
}

#[test]
fn a_complex_determinant_needs_exchanges_and_may_be_zero() {
    let mut rng = fastrand::Rng::with_seed(1);
    let z = ArrayD::from_shape_simple_fn(vec![2, 7, 7], || c64(rng.i8(-4..4), rng.i8(-4..4)));
    assert_followed(DType::C64, "det(Z) | slogdet(Z * 1e20) | det(Z * 0)", &z);
}

#[test]
fn one_operation_has_its_residual_and_a_loop_is_refused() {
    assert!(findings(DType::C64, "inv(Z)", &matrix()).unwrap()[0].residual.is_some());
    let refused = findings(DType::C64, "for k in range(99):\n    Z = Z * 1j\nZ", &matrix()).unwrap_err();
    assert!(refused.to_string().contains("cannot follow a loop"), "{refused}");
}
