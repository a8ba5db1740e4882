//! Every operation is lowered for made-up adapters, and every shader variant that results is validated,
//! compared with its Rust parameters, and translated for each back end. No device is needed.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::process::Command;
use std::sync::Arc;

use naga::back::{hlsl, msl, spv};
use rayon::prelude::*;

use super::many_primes::add_many_primes;
use crate::graph::{Attempts, Function, Graph, Lowered, lower};
use crate::program::{SOURCES, Variant};
use crate::record::{Attempt, Method};
use crate::settings::{Target, Units};
use crate::{Adapter, BinaryField, DType, Modular, Options};

fn card() -> Adapter {
    Adapter {
        name: "made up".into(),
        backend: "none".into(),
        index: None,
        pci_address: None,
        driver: String::new(),
        software: false,
        discrete: true,
        f64: true,
        int64: true,
        max_memory: 1 << 36,
        max_buffer: 1 << 32,
        max_binding: 1 << 31,
        max_workgroups: 65535,
        workgroup_threads: 1024,
        workgroup_memory: 48 << 10,
        immediate_bytes: 256,
        fxc: false,
        is_borrowed: false,
        units: Some(Units { order: 16, lanes: 32 }),
    }
}

fn targets() -> [Target; 3] {
    let card = card();
    let laptop =
        Adapter { f64: false, workgroup_memory: 32 << 10, units: Some(Units { order: 8, lanes: 32 }), ..card.clone() };
    [(&card, false, false), (&laptop, false, true), (&card, true, false)].map(|(adapter, portable, fast)| {
        Target::new(adapter, &Options { portable, fast, force: portable, ..Options::default() }).unwrap()
    })
}

/// A formula over inputs of many shapes, with its last operation done by `method`.
fn lowered(target: &Target, dtype: DType, formula: &str, method: Method) -> Lowered {
    // A matrix of the larger order does not fit a buffer of the default size.
    let large = if target.options.portable { 8000 / (dtype.bytes() as usize / 4) } else { 9000 };
    let orders = [("S", 7), ("A", 128), ("B", 1001), ("C", 2500), ("L", large)];
    let others = [
        ("s", [7, 1]),
        ("a", [128, 1]),
        ("b", [1001, 1]),
        ("R", [2, 128]),
        ("Q", [48, 48]),
        ("T", [200_000, 48]),
        ("W", [1000, large]),
    ];
    let mut graph = Graph::new(dtype).unwrap();
    let shapes = orders.map(|(name, order)| (name, [order; 2])).into_iter().chain(others);
    let mut names: Vec<_> = shapes.map(|(name, shape)| (name, graph.placeholder(dtype, &shape).unwrap())).collect();
    for (name, other) in [("mask", DType::Bool), ("index", DType::I32)] {
        names.push((name, graph.placeholder(other, &[128, 128]).unwrap()));
        names.push((if name == "mask" { "nonzero" } else { "whole" }, graph.cast(names[1].1, other).unwrap()));
    }
    let result = graph.eval(formula, &names).and_then(|value| graph.output(value)).expect(formula);
    let attempts = Attempts::from([(result.node, Attempt { method, ..Attempt::default() })]);
    lower(&graph, &[result], target, &attempts).expect(formula)
}

/// Formulas that reach every kernel between them.
fn everything(dtype: DType) -> Vec<(&'static str, Method)> {
    let mut formulas =
        vec!["solve(S, s)", "solve(A, a)", "solve(B, b)", "inv(L)", "det(A) + det(S)", "T @ Q", "kron(A, R)"];
    formulas.extend(["iterate(S, s, 10000)", "iterate(A, a, 10000)", "iterate(B, b, 10000)", "kron_sum(A, A)"]);
    // A binary field takes no sum of indices for an element.
    let mixed = if matches!(dtype, DType::Field(_)) {
        "A * mask - whole + nonzero"
    } else {
        "A * mask - abs(index * whole - 1) + nonzero"
    };
    formulas.extend([mixed, "max(-index, 3)"]);
    formulas.extend([
        "sum(A * A, axis=0) + prod(A[::-1]) + cumsum(a)",
        "where(any(A == 1), take(A, arange(3)), 1 / A[0, :3])",
    ]);
    // A resident loop with every kind of step, and replayed ones with each kind of epilogue.
    formulas.extend([
        "x = S\nkept = zeros((9, 7))\nfor t in range(9):\n    x = solve(S + x, x) * det(x) / sum(R * x[0, 0])\n    kept[t] = cumsum(x[t - t])\n    if all(x == 0): break\nkept + 1",
        "for t in range(99):\n    b = B.T @ (B @ b + t) * b\n    for u in range(3):\n        b = b + 1\n        if sum(b) == t: break\nb",
    ]);
    let mut later = Vec::new();
    if dtype.rounds() {
        formulas.extend(["stein(S, S, S)", "kron_sum(S, S, 2000)", "matrix_power(A, 5)", "norm(A)", "kron(inv(S), S)"]);
        formulas.extend([
            "concat([T, T[:, :1]], 1)",
            "lyapunov(reshape(T, (-1, 4, 4)), eye(4))",
            "C.T @ C",
            "qr(C)[1]",
        ]);
        // One call into each file of `math/`, which is then validated and translated whole.
        formulas.extend(["sqrt(A) ** sin(sqrt(A))", "arctan2(argmax(A, axis=1), max(A)) + norm(T)"]);
        formulas.push("floor_divide(A, remainder(argmax(A), 3))");
        formulas.push(
            "x = s\nfor t in range(9):\n    x = exp(x) / norm(x) + slogdet(S * max(x))[1] * argmin(x) * prod(x)\nx",
        );
        // Small and blocked factorisations, of real and of complex matrices.
        formulas.extend([
            "cholesky(S) + lu(S)[0] + qr(S)[0] + eigh(S)[1] + svd(S * 1j)[0] + solve_triangular(S, S) * svdvals(S) + expm(S)",
            "cholesky(B * 1j) + lu(B)[1] + qr(B)[0] + eigh(B * 1j)[1] + svd(B)[0] + solve_triangular(B, B) * eigvalsh(B)",
            "lstsq(T, T[:, 0] * 1j)[0] + lu(T * 1j)[2]",
            "x = S\nfor t in range(9):\n    x = solve_triangular(cholesky(x), S)\nx",
        ]);
        later.extend([Method::Careful, Method::Extended, Method::Stepped].map(|method| ("lyapunov(S, S)", method)));
        formulas.push("solve(C, C[:, :2]) * det(C)");
        later.push(("inv(C)", Method::Careful));
    } else if dtype.is_finite_field() {
        formulas.extend(["rref(A)", "nullspace(A)", "rref(W)", "rref(T.T)", "solve_any(R, R)"]);
    }
    formulas.into_iter().map(|formula| (formula, Method::First)).chain(later).collect()
}

fn check(variant: &Variant, adapter: &Adapter) {
    let (module, info) = variant.module().unwrap_or_else(|error| panic!("{error}"));
    let name = format!("{} {:?}", variant.kernel, variant.defines);
    let shared = module.global_variables.iter().filter(|(handle, global)| {
        global.space == naga::AddressSpace::WorkGroup && !info.get_entry_point(0)[*handle].is_empty()
    });
    let memory: u32 =
        shared.map(|(_, global)| module.types[global.ty].inner.size(module.to_ctx()).next_multiple_of(16)).sum();
    assert!(memory <= adapter.workgroup_memory, "{name}");
    assert!(module.entry_points[0].workgroup_size[0] <= adapter.workgroup_threads, "{name}");

    // In naga's HLSL, the size of the grid is right only in the entry point.
    let mut arguments = module.functions.iter().flat_map(|(_, function)| &function.arguments);
    assert!(arguments.all(|argument| module.types[argument.ty].name.as_deref() != Some("Grid")), "{name}");

    let options = spv::Options { lang_version: (1, 6), ..Default::default() };
    assert!(!spv::write_vec(&module, &info, &options, None).expect(&name).is_empty());
    // Metal and Direct3D have no f64, and Direct3D no matrix units.
    if !adapter.f64 {
        let options = msl::Options { lang_version: (3, 0), ..Default::default() };
        assert!(
            msl::write_string(&module, &info, &options, &Default::default()).expect(&name).0.contains("kernel void")
        );
    }
    if !adapter.f64 && !variant.kernel.starts_with("unit_") {
        let immediates_target = Some(hlsl::BindTarget::default());
        let options = hlsl::Options { shader_model: hlsl::ShaderModel::V6_2, immediates_target, ..Default::default() };
        let mut text = String::new();
        hlsl::Writer::new(&mut text, &options, &Default::default()).write(&module, &info, None).expect(&name);
        assert!(text.contains("numthreads"));
        let mut zero_values = text.lines().filter(|line| line.contains(" ZeroValue") && line.ends_with("() {"));
        let mut defined = HashSet::new();
        assert!(zero_values.all(|line| defined.insert(line)), "two aliases spell out one type in {name}");
    }
}

/// The variants of every operation in every class of ring.
fn variants(target: &Target) -> HashSet<Arc<Variant>> {
    let residues = [2, 251, 65521, 4294967291, 1 << 32, 3486784401, (1 << 61) - 1, 1 << 64, 3u128.pow(40)];
    let fields = [1 << 8, 1 << 16].map(|order| DType::Field(BinaryField::new(order).unwrap()));
    let residues = residues.map(|modulus| DType::modular(modulus).unwrap()).into_iter().chain(fields);

    let mut graph = Graph::new(DType::WORDS).unwrap();
    let operands = [&[9, 5][..], &[1, 7, 8, 2], &[99]].map(|shape| graph.placeholder(DType::WORDS, shape).unwrap());
    let results = add_many_primes(&mut graph, operands).and_then(|results| graph.outputs(&results)).unwrap();
    let steps = lower(&graph, &results, target, &Attempts::new()).unwrap().program.steps;
    let mut variants = HashSet::from_iter(steps.into_iter().map(|step| step.variant));
    for dtype in [DType::F32].into_iter().chain(target.adapter.f64.then_some(DType::F64)).chain(residues) {
        for (formula, method) in everything(dtype) {
            variants.extend(lowered(target, dtype, formula, method).program.steps.into_iter().map(|step| step.variant));
        }
    }
    variants
}

#[test]
fn every_variant_is_valid_and_translates() {
    let mut kernels = BTreeSet::new();
    for target in targets() {
        let variants = variants(&target);
        variants.par_iter().for_each(|variant| check(variant, &target.adapter));
        kernels.extend(variants.iter().map(|variant| format!("{}.wgsl", variant.kernel)));
    }
    assert_eq!(kernels, SOURCES.iter().map(|(name, _)| name.to_string()).filter(|name| !name.contains('/')).collect());
}

/// naga accepts WGSL that the standard forbids. The standard has no 64-bit types and no matrix units, so the adapters
/// here have none either.
#[test]
#[ignore = "needs Dawn's tint; scripts/test-wgsl runs it"]
fn every_variant_is_standard_wgsl() {
    let card = Adapter { f64: false, int64: false, units: None, ..card() };
    let (software, fxc) = (Adapter { software: true, ..card.clone() }, Adapter { fxc: true, ..card.clone() });
    let adapters = [(software, false), (card, false), (fxc, true)];
    let targets = adapters.map(|(adapter, portable)| {
        Target::new(&adapter, &Options { portable, force: portable, ..Options::default() }).unwrap()
    });
    let variants: HashSet<_> = targets.iter().flat_map(variants).collect();
    let complaint = |variant: &Arc<Variant>| {
        let file = tempfile::Builder::new().suffix(".wgsl").tempfile().unwrap();
        std::fs::write(&file, variant.source().unwrap()).unwrap();
        let output = Command::new("tint").args(["--format", "wgsl"]).arg(file.path()).output().expect("tint");
        let message = String::from_utf8_lossy(&output.stderr);
        (!output.status.success()).then(|| (variant.kernel, format!("{:?}\n{message}", variant.defines)))
    };
    let complaints: BTreeMap<_, _> = variants.par_iter().filter_map(complaint).collect();
    complaints.iter().for_each(|(kernel, message)| println!("{kernel} {message}"));
    assert!(complaints.is_empty(), "tint rejects {:?}", complaints.keys());
    println!("tint accepts all {} variants", variants.len());
}

#[test]
fn the_reference_kronecker_sum_needs_little_more_than_its_result() {
    let [target, ..] = targets();
    assert!(
        lowered(&target, DType::F32, "kron_sum(A, A)", Method::First).placement.total_bytes < (1 << 30) + (1 << 25)
    );
}

#[test]
fn a_graph_is_lowered_with_no_device() {
    let [target, ..] = targets();
    let Lowered { explanation, inputs, .. } = lowered(&target, DType::F32, "exp(inv(S) @ s * 2 + 1)", Method::First);
    let stages: Vec<&str> = explanation.stages.iter().map(|stage| stage.operation.as_str()).collect();
    assert_eq!(stages, ["input", "input", "inverse", "matrix product", "formula", "end of the run"]);
    assert_eq!(explanation.stages[4].kernels, [("elementwise", 1)]);
    assert!(inputs.iter().all(|input| input.strict));
}

#[test]
fn the_results_of_one_row_reduction_share_its_elimination() {
    let ([target, ..], dtype) = (targets(), DType::Mod(Modular::new(7).unwrap()));
    let mut graph = Graph::new(dtype).unwrap();
    let a = graph.placeholder(dtype, &[300, 300]).unwrap();
    let results = ["rref", "nullspace", "rank"].map(|function| graph.call(function, &[a.into()], &[]).unwrap());
    let panels = |results: &[_]| {
        let program = lower(&graph, &graph.outputs(results).unwrap(), &target, &Attempts::new()).unwrap().program;
        program.steps.iter().filter(|step| step.variant.kernel == "panel").count()
    };
    assert!(panels(&results) > 0);
    assert_eq!(panels(&results), panels(&results[..1]));
}

#[test]
fn the_manual_lists_the_table_of_functions() {
    let (_, section) = include_str!("../../docs/formulas.md").split_once("## Functions").unwrap();
    let rows = section.lines().skip_while(|line| !line.starts_with("| `")).take_while(|line| line.starts_with('|'));
    let listed: Vec<&str> = rows.map(|row| row.rsplit_once(" | ").unwrap().0).collect();
    let table: Vec<String> =
        Function::all().iter().map(|function| format!("| `{function}` | {}", function.help())).collect();
    assert_eq!(listed, table);
}
