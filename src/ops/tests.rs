//! Every operation is lowered for made-up adapters, and every shader variant that results is validated,
//! compared with its Rust parameters, and translated for each back end. No device is needed.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::process::Command;
use std::sync::Arc;

use naga::back::{hlsl, msl, spv};
use num_bigint::BigUint;
use rayon::prelude::*;

use super::*;
use crate::kernels::{Alarm, Attempt, Formula, Method, Term, elementwise_with};
use crate::program::{SOURCES, Variant};
use crate::ring::Arith;
use crate::settings::{Target, Units};
use crate::{Adapter, Modular, Options};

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

/// One call into each file of `math/`, which is then validated and translated whole.
fn every_function() -> Formula {
    let mut formula = Formula::call("square_root", &[Term::Operand(0)]);
    formula.0.extend([Term::Call("sine", vec![1]), Term::Call("power", vec![1, 2])]);
    formula
}

fn record_everything(recorder: &mut Recorder, arith: Arith) -> Result<()> {
    let attempt = Attempt { node: 0, method: Method::First };
    for order in [7, 128, 1001] {
        let (a, v) = (recorder.input(arith, &[order, order])?, recorder.input(arith, &[order, 1])?);
        solve(recorder, &a, &v, attempt)?;
        iterate(recorder, &a, &v, &Recurrence { steps: 10_000, skip: BigUint::ZERO }, attempt)?;
    }
    let (a, tall) = (recorder.input(arith, &[128, 128])?, recorder.input(arith, &[200_000, 48])?);
    kron_sum(recorder, &a, &a, &128u32.into(), 0..16384, attempt)?;
    kron(recorder, &a, &a.slice(0, 0..2), &[256, 16384], Alarm::NotFinite)?;
    matmul(recorder, &tall, &a.slice(0, 0..48).slice(1, 0..48))?;
    recorder.gated(1, |recorder| determinant(recorder, &a, false, attempt))?;
    if arith.is_float() {
        let small = recorder.input(arith, &[7, 7])?;
        stein(recorder, &small, Some(&small), &small, attempt)?;
        for method in [Method::Careful, Method::Extended, Method::Stepped] {
            stein(recorder, &small, None, &small, attempt.by(method))?;
        }
        kron_sum(recorder, &small, &small, &2000u32.into(), 0..49, attempt)?;
        power(recorder, &a, &5u32.into(), attempt)?;
        let past_extended = recorder.input(arith, &[2500, 2500])?;
        inverse(recorder, &past_extended, attempt.by(Method::Careful))?;
        norm(recorder, &a)?;
        elementwise_with(recorder, &every_function(), &[&a], &a, Alarm::NewNan)?;
        kron(recorder, &small, &small, &[49, 49], Alarm::NotFiniteUnlessFrom(&[true, false]))?;
    }
    // A matrix of the larger order does not fit a buffer of the default size.
    let order = if recorder.target.options.portable { 8000 } else { 9000 };
    let large = recorder.input(arith, &[order, order])?;
    inverse(recorder, &large, attempt)?;
    if matches!(arith, Arith::Mod(ring) if ring.is_prime()) {
        reduce_rows(recorder, &a, Reduction::Echelon)?;
        reduce_rows(recorder, &a, Reduction::NullSpace)?;
        reduce_rows(recorder, &large.slice(0, 0..1000), Reduction::Echelon)?;
        reduce_rows(recorder, &tall.transposed(), Reduction::Echelon)?;
    }
    Ok(())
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
    let residues =
        [251, 65521, 4294967291, 1 << 32, 3486784401].map(|modulus| Arith::Mod(Modular::new(modulus).unwrap()));
    let mut variants = HashSet::new();
    for arith in [Arith::F32].into_iter().chain(target.adapter.f64.then_some(Arith::F64)).chain(residues) {
        let mut recorder = Recorder::new(target);
        record_everything(&mut recorder, arith).unwrap();
        variants.extend(recorder.finish().unwrap().0.steps.into_iter().map(|step| step.variant));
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
    let mut recorder = Recorder::new(&target);
    let a = recorder.input(Arith::F32, &[128, 128]).unwrap();
    let gamma =
        kron_sum(&mut recorder, &a, &a, &128u32.into(), 0..16384, Attempt { node: 0, method: Method::First }).unwrap();
    recorder.output(&gamma).unwrap();
    assert!(crate::program::Placement::of(&recorder.finish().unwrap().0).total_bytes < (1 << 30) + (1 << 25));
}
