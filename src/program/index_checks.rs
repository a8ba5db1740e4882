//! Rewrites a shader so that an index out of range fails the run. The tests use this, because a driver or wgpu's own
//! checks would clamp such an index in silence.

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{ArraySize, Expression, Function, Handle, Module, TypeInner};

/// A thread notes a bad index with no branch, which keeps compiles short, and reports it as it leaves. It spoils the
/// count of finished submissions, so the host refuses the run whatever the pipeline is.
const CHECKS: &str = "
var<private> out_of_range: bool;

fn checked_index(index: u32, length: u32) -> u32 {
    out_of_range |= index >= length;
    return min(index, length - 1u);
}

fn report_bad_index() {
    if out_of_range { atomicOr(&status[0], 1u << 31u); }
}
";

/// `source`, which parses to `module` and ends with its entry point, with a check on each index that is not a
/// constant. It is `None` if there is an index whose bound is not known.
pub(super) fn with_index_checks(source: &str, module: &Module, info: &ModuleInfo) -> Option<String> {
    let helpers = module.functions.iter().map(|(handle, function)| (function, &info[handle]));
    let mut insertions = vec![(source.rfind('}')?, "report_bad_index();".to_owned())];
    insertions.extend(source.match_indices("return;").map(|(at, _)| (at, "report_bad_index();".to_owned())));
    for (function, types) in helpers.chain([(&module.entry_points.first()?.function, info.get_entry_point(0))]) {
        for (handle, expression) in function.expressions.iter() {
            if let Expression::Access { base, .. } = *expression {
                let close = function.expressions.get_span(handle).to_range()?.end - 1;
                let open = opening_bracket(source, close)?;
                insertions.push((open + 1, "checked_index(u32(".into()));
                insertions.push((close, format!("), {})", length(module, function, types, base)?)));
            }
        }
    }
    insertions.sort();
    let (mut checked, mut copied) = (String::new(), 0);
    for (at, text) in &insertions {
        checked.extend([&source[std::mem::replace(&mut copied, *at)..*at], text]);
    }
    Some(checked + &source[copied..] + CHECKS)
}

/// Where the bracket opens that closes at `close`.
fn opening_bracket(source: &str, close: usize) -> Option<usize> {
    let mut depth = 0;
    source.get(..=close).filter(|text| text.ends_with(']'))?.bytes().rposition(|byte| {
        depth += i32::from(byte == b']') - i32::from(byte == b'[');
        depth == 0
    })
}

/// The WGSL for the number of entries of an array or a vector.
fn length(module: &Module, function: &Function, types: &FunctionInfo, base: Handle<Expression>) -> Option<String> {
    let indexed = match types[base].ty.inner_with(&module.types) {
        TypeInner::Pointer { base, .. } => &module.types[*base].inner,
        value => value,
    };
    match (indexed, &function.expressions[base]) {
        (TypeInner::Vector { size, .. } | TypeInner::ValuePointer { size: Some(size), .. }, _) => {
            Some(format!("{}u", *size as u32))
        }
        (TypeInner::Array { size: ArraySize::Constant(count), .. }, _) => Some(format!("{count}u")),
        (TypeInner::Array { size: ArraySize::Dynamic, .. }, Expression::GlobalVariable(global)) => {
            Some(format!("arrayLength(&{})", module.global_variables[*global].name.as_ref()?))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::gpu::{Uploads, Wait};
    use crate::program::{Placement, Variant};
    use crate::record::Recorder;
    use crate::{DType, Error, Gpu, Options, Result};

    /// Fills 1024 floats through a binding of this many bytes.
    fn fill_through(gpu: &Gpu, bytes: u64) -> Result<()> {
        let mut recorder = Recorder::new(gpu.target());
        recorder.zeros(DType::F32, &[1024])?;
        let mut program = recorder.finish()?;
        program.steps[0].windows[0].bytes = bytes;
        let placement = Placement::of(&program);
        let mut loaded =
            gpu.device().load(program, &placement, Default::default(), placement.total_bytes, gpu.target())?;
        let (uploads, stats) = (&mut Uploads::default(), &mut Default::default());
        pollster::block_on(gpu.device().run(&mut loaded, uploads, &[], &|_| false, &Wait::Here, stats)).map(drop)
    }

    #[test]
    fn a_store_just_past_a_binding_fails_the_run() {
        let gpu = Gpu::with_options(&Options { check_indices: true, ..Options::default() }).unwrap();
        fill_through(&gpu, 4096).unwrap();
        assert!(matches!(fill_through(&gpu, 4080), Err(Error::Device(_))));
    }

    #[test]
    fn buffers_workgroup_arrays_and_vectors_are_all_checked() {
        let source = "
            @group(0) @binding(0) var<storage, read_write> status: array<atomic<u32>>;
            @group(0) @binding(2) var<storage, read_write> out: array<vec4<u32>>;
            var<workgroup> rows: array<u32, 7>;
            @compute @workgroup_size(1)
            fn main(@builtin(local_invocation_index) i: u32) {
                if i > 9u { return; }
                out[rows[i]][i + 1u] = rows[2];
            }";
        let variant = Variant { kernel: "made up", defines: Vec::new(), fields: &[], check_indices: true };
        let (module, info) = variant.parse(source).unwrap();
        let checked = super::with_index_checks(source, &module, &info).unwrap();
        let store = "out[checked_index(u32(rows[checked_index(u32(i), 7u)]), arrayLength(&out))]\
                     [checked_index(u32(i + 1u), 4u)] = rows[2];";
        assert!(checked.contains(store), "{checked}");
        assert_eq!(checked.matches("report_bad_index();").count(), 2);
        variant.parse(&checked).unwrap();
    }
}
