//! Turns a shader template and its compile-time choices into a validated naga module.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior, Value};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use super::index_checks::with_index_checks;
use crate::{Error, Reason, Result};

macro_rules! sources {
    ($($name:literal),* $(,)?) => {
        &[$((concat!($name, ".wgsl"), include_str!(concat!("../../shaders/", $name, ".wgsl")))),*]
    };
}

/// Every file under `shaders/`. Those at its top level are the kernels.
pub(crate) const SOURCES: &[(&str, &str)] = sources![
    "arrange",
    "bit_gather",
    "bit_gemm",
    "bit_pack",
    "bit_panel",
    "bit_transpose",
    "bit_update",
    "cholesky",
    "completion",
    "convergence",
    "determinant",
    "determinant_small",
    "determinant_value",
    "dot",
    "dot_tile",
    "doubt",
    "elementwise",
    "enter_pivots",
    "extended_convert",
    "extended_product",
    "extended_steps",
    "extract_leads",
    "final_verdict",
    "full_rank",
    "gather",
    "gemm",
    "householder",
    "householder_tall",
    "invert_small",
    "iota",
    "jacobi",
    "jacobi_update",
    "join",
    "jump",
    "lu",
    "lu_pivot",
    "lu_update",
    "max_abs",
    "next_round",
    "open_rows",
    "panel",
    "panel_tall",
    "panel_update",
    "parity",
    "prime_pivot",
    "prime_residues",
    "prime_update",
    "probe",
    "pseudorandom",
    "ratio",
    "rebalance",
    "reduce",
    "resident",
    "row_order",
    "seams",
    "set_status",
    "solve_small",
    "sort_spectrum",
    "spoil",
    "sum_shares",
    "swap_rows",
    "take",
    "tall",
    "term_sizes",
    "triangular",
    "triangular_tiny",
    "triangular_wide",
    "unit_gemm",
    "unit_pack",
    "common/bit_panel",
    "common/determinant",
    "common/elimination_scalar",
    "common/epilogue",
    "common/extended",
    "common/formula",
    "common/formula_functions",
    "common/log_size",
    "common/lu",
    "common/panel",
    "common/pivot_state",
    "common/pivot_steps",
    "common/prelude",
    "common/prime_step",
    "common/primes",
    "common/product",
    "common/quads",
    "common/raise",
    "common/reductions",
    "common/reflection",
    "common/register_inverse",
    "common/rotation",
    "common/round_robin",
    "common/scalar",
    "common/slices",
    "common/spectrum",
    "common/team",
    "common/team_loops",
    "common/verdict",
    "common/watch",
    "common/weakness",
    "math/angles",
    "math/division",
    "math/exponential",
    "math/functions",
    "math/integers",
    "math/logarithm",
    "math/pairs",
    "math/remainder",
    "math/residues",
    "math/trigonometry",
    "resident/access",
    "resident/eliminate",
    "resident/functions",
    "resident/map",
    "resident/product",
    "resident/reduce",
    "resident/take",
    "resident/transfer",
    "resident/vote",
    "ring/binary_field",
    "ring/exact",
    "ring/f32",
    "ring/f64",
    "ring/float",
    "ring/modular",
    "ring/modular64",
];

/// Changes whenever a shader does.
pub(crate) fn sources_hash() -> u64 {
    let mut hasher = DefaultHasher::new();
    SOURCES.hash(&mut hasher);
    hasher.finish()
}

static TEMPLATES: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
    environment.set_syntax(syntax.unwrap_or_default());
    environment
        .set_loader(|name: &str| Ok(SOURCES.iter().find(|(file, _)| *file == name).map(|(_, text)| text.to_string())));
    environment
});

/// A value that a template is given.
pub(crate) type Define = Value;

/// The names and byte offsets of a parameter struct's fields, after the leading `step`.
pub(crate) type Fields = &'static [(&'static str, usize)];

/// One compiled form of a kernel: the key of the pipeline cache.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub kernel: &'static str,
    pub defines: Vec<(&'static str, Define)>,
    pub fields: Fields,
    /// Whether an index that is out of range fails the run.
    pub check_indices: bool,
}

impl Variant {
    /// The WGSL.
    pub fn source(&self) -> Result<String> {
        let context = Value::from_pairs(self.defines.iter().cloned());
        TEMPLATES
            .get_template(&format!("{}.wgsl", self.kernel))
            .and_then(|template| template.render(context))
            .map_err(|error| self.invalid(format!("{error:#}")))
    }

    /// The parsed shader, valid and with `Params` laid out as the Rust struct is.
    pub fn module(&self) -> Result<(naga::Module, ModuleInfo)> {
        let source = self.source()?;
        log::trace!("{source}");
        let (mut module, mut info) = self.parse(&source)?;
        if self.check_indices {
            let checked = with_index_checks(&source, &module, &info);
            (module, info) = self.parse(&checked.ok_or_else(|| self.invalid("an index cannot be checked".into()))?)?;
        }

        let members = module.types.iter().find_map(|(_, ty)| match &ty.inner {
            naga::TypeInner::Struct { members, .. } if ty.name.as_deref() == Some("Params") => Some(members),
            _ => None,
        });
        let declared = members.and_then(|members| members.get(1..)).unwrap_or_default();
        let start = declared.first().map_or(0, |member| member.offset);
        let layout =
            declared.iter().map(|member| (member.name.as_deref().unwrap_or(""), (member.offset - start) as usize));
        if !layout.eq(self.fields.iter().copied()) {
            return Err(self.invalid(format!("its Params differ from {:?}", self.fields)));
        }
        Ok((module, info))
    }

    pub(super) fn parse(&self, source: &str) -> Result<(naga::Module, ModuleInfo)> {
        let module =
            naga::front::wgsl::parse_str(source).map_err(|error| self.invalid(error.emit_to_string(source)))?;
        let info = Validator::new(ValidationFlags::all(), Capabilities::all())
            .validate(&module)
            .map_err(|error| self.invalid(error.emit_to_string(source)))?;
        Ok((module, info))
    }

    fn invalid(&self, reason: String) -> Error {
        Error::Device(format!("the shader {} is not valid, {}: {reason}", self.kernel, Reason::Bug))
    }
}
