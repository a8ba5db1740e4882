//! `elementwise.wgsl`: fused formulas.

use std::collections::BTreeSet;

use crate::Result;
use crate::dtype::DType;
use crate::program::Define;
use crate::record::{
    Formula, Launch, Piece, Recorder, SmallStep, Space, TRAFFIC, Tensor, Term, collapse, params, weight,
};
use crate::settings::Target;

params!(Params { extent: [u32; 4], offsets: [u32; 8], strides: [[u32; 4]; 7], constants: [[u32; 2]; 16] });

const TILE_ROWS: u32 = 32;

/// Which of the values that a formula stores set the status word that watches it.
#[derive(Clone, Copy)]
pub(crate) enum Watched<'a> {
    /// Infinities and NaN.
    NonFinite,
    /// Infinities and NaN, except at entries where an operand that is marked here is NaN.
    NonFiniteUnlessFrom(&'a [bool]),
    /// NaN at an entry where no operand is NaN.
    NewNan,
    /// Infinities and NaN at an entry where all operands are finite.
    NewNonFinite,
}

impl Watched<'_> {
    /// For each operand, whether its entry can excuse a value.
    fn excusing(self, operands: &[Tensor]) -> Vec<bool> {
        let is_excuse = |(position, operand): (usize, &Tensor)| match self {
            Self::NonFinite => false,
            Self::NonFiniteUnlessFrom(marked) => marked[position] && operand.dtype.rounds(),
            Self::NewNan | Self::NewNonFinite => operand.dtype.rounds(),
        };
        operands.iter().enumerate().map(is_excuse).collect()
    }

    /// What the macro in `common/watch.wgsl` needs in order to set the status word `watch` for a formula's `value`.
    pub(super) fn fields(self, operands: &[Tensor], value: Term, watch: u32) -> Vec<(&'static str, Define)> {
        let words = [("watch", watch.into()), ("checked", (watch != 0 && value.dtype.rounds()).into())];
        self.defines(operands).into_iter().chain(words).collect()
    }

    fn defines(self, operands: &[Tensor]) -> [(&'static str, Define); 3] {
        [
            ("excusing", self.excusing(operands).into()),
            ("nan_only", matches!(self, Self::NewNan).into()),
            ("excuse", if matches!(self, Self::NewNonFinite) { "is_finite" } else { "!is_nan" }.into()),
        ]
    }
}

/// Sets `result` to a formula in its own type, whose operands broadcast to its shape.
pub(crate) fn assign(recorder: &mut Recorder, result: &Tensor, build: impl FnOnce(&Formula) -> Term) -> Result<()> {
    let formula = Formula::new(result.dtype);
    let value = build(&formula);
    elementwise(recorder, &formula, value, result, Watched::NonFinite)
}

/// Sets `result` to the term `value` of a formula, which has its type.
pub(crate) fn elementwise(
    recorder: &mut Recorder,
    formula: &Formula,
    value: Term,
    result: &Tensor,
    watched: Watched,
) -> Result<()> {
    if result.len() == 0 {
        return Ok(());
    }
    let (ring, operands) = (formula.ring, formula.operands());
    let mut tensors: Vec<Tensor> =
        operands.iter().chain([result]).map(|tensor| tensor.broadcast(&result.shape)).collect();
    for _ in collapse(&mut tensors, result.rank())..4 {
        tensors.iter_mut().for_each(|tensor| *tensor = tensor.repeat(0, 1));
    }

    let shape = &tensors[0].shape;
    let work = TRAFFIC + 8 * weight(ring) * formula.cost();
    let mut space = Space::new(shape, &tensors.iter().collect::<Vec<_>>(), work);
    // The shader has four axes, so the shortest of any others are walked by dispatches.
    let mut axes: Vec<usize> = (0..shape.len()).collect();
    axes.sort_by_key(|&axis| std::cmp::Reverse(shape[axis]));
    space = axes[4..].iter().fold(space, |space, &axis| space.at_most(axis, 1));

    let mut launch = formula_launch(recorder.target, "elementwise", formula, value, &[]);
    launch.defines.extend(watched.defines(&operands));
    let is_selective = matches!(watched, Watched::NewNan) || watched.excusing(&operands).contains(&true);
    launch = launch.define("selective", result.dtype.rounds() && is_selective);
    for piece in space.pieces(recorder.target)? {
        dispatch(recorder, launch.clone(), formula, &piece)?;
        let describe = |watch: u32| {
            let vectors = piece.vectors(tensors.iter().map(|tensor| tensor.dtype))?;
            Some(SmallStep::new(formula, value, piece.volume(), vectors)?.with(watched.fields(&operands, value, watch)))
        };
        recorder.describe_small_step(describe, false);
    }
    Ok(())
}

/// What `common/formula.wgsl` needs to compute the term `value`. `libraries` are files of `math/` for the kernel itself.
pub(super) fn formula_launch(
    target: &Target,
    kernel: &'static str,
    formula: &Formula,
    value: Term,
    libraries: &[&'static str],
) -> Launch {
    let types: Vec<&str> = formula.operands().iter().map(|operand| operand.dtype.wgsl()).collect();
    let mut needed = formula.libraries();
    needed.extend(libraries);
    let launch = with_functions(Launch::new(kernel, formula.ring), target, needed, formula.has_integers())
        .define("formula", formula.body(value))
        .define("term", (!value.dtype.is_number()).then_some(value.dtype.wgsl()));
    if types.contains(&"f64") { launch.define("f64", true) } else { launch }.define("types", types)
}

/// What `common/formula_functions.wgsl` needs to offer these files of `math/`, and perhaps the functions of `integers`.
pub(crate) fn with_functions(
    mut launch: Launch,
    target: &Target,
    libraries: BTreeSet<&'static str>,
    integers: bool,
) -> Launch {
    launch.defines.extend(function_defines(target, launch.dtype, libraries, integers));
    launch
}

pub(super) fn function_defines(
    target: &Target,
    ring: DType,
    libraries: BTreeSet<&'static str>,
    integers: bool,
) -> [(&'static str, Define); 4] {
    // Lavapipe divides as the CPU does, and would run both branches of our own division, at four times the
    // cost. f64 and portable mode keep ours, so that it is tested there too.
    let lavapipe = target.adapter.backend == "vulkan" && target.adapter.name.starts_with("llvmpipe");
    let ieee_division = lavapipe && !target.options.portable && ring == DType::F32;
    let fused = target.adapter.fuses_multiply_adds() && !target.options.portable;
    [
        ("fused", fused.into()),
        ("ieee_division", ieee_division.into()),
        ("libraries", Vec::from_iter(libraries).into()),
        ("integers", integers.into()),
    ]
}

/// The `constants` among the parameters of such a kernel.
pub(super) fn constant_words(formula: &Formula) -> [[u32; 2]; Formula::MAX_CONSTANTS] {
    let constants = formula.constants();
    std::array::from_fn(|at| constants.get(at).map_or([0; 2], |&bits| [bits as u32, (bits >> 32) as u32]))
}

fn dispatch(recorder: &mut Recorder, launch: Launch, formula: &Formula, piece: &Piece) -> Result<()> {
    let mut axes: Vec<usize> = (0..piece.extent.len()).filter(|&axis| piece.extent[axis] > 1).collect();
    let (is_large, software) = (piece.volume() >= recorder.target.many_entries(), recorder.target.adapter.software);
    let crossing = crossing_axis(piece, &axes).filter(|_| is_large);
    if let (Some(position), Some(last_but_one)) = (crossing, axes.len().checked_sub(2)) {
        axes[position..=last_but_one].rotate_left(1);
    }
    let mut params = Params { extent: [1; 4], constants: constant_words(formula), ..Params::default() };
    for (slot, &axis) in (4 - axes.len()..).zip(&axes) {
        params.extent[slot] = piece.extent[axis];
        params
            .strides
            .iter_mut()
            .zip(&piece.operands)
            .for_each(|(strides, operand)| strides[slot] = operand.strides[axis]);
    }
    params.offsets.iter_mut().zip(&piece.operands).for_each(|(offset, operand)| *offset = operand.offset);

    // Small arrays gain nothing from vec4s, and share a shader without them. Nor do costly formulas.
    // WGSL has no vectors of two-word residues.
    let last = axes
        .last()
        .copied()
        .filter(|_| piece.volume() >= 1 << 12 && formula.cost() <= 64 && !formula.has_two_word_residues());
    let contiguous: Vec<bool> =
        piece.operands.iter().map(|o| last.is_some_and(|last| o.is_wide(last, piece.extent[last]))).collect();
    let operands = contiguous.len() - 1;
    let is_strided: Vec<bool> =
        (0..operands).map(|index| !contiguous[index] && params.strides[index][3] != 0).collect();
    let wide = contiguous[operands] && (is_large || !is_strided.contains(&true));
    let knobs = recorder.target.knobs.elementwise;
    // A thread needs several loads in flight to reach the memory's speed. But a long formula is not repeated for several items,
    // which would only slow its compile.
    let items = match formula.cost() {
        17.. => 1,
        _ if is_large && !wide && !software => 4,
        _ => knobs.items_per_thread,
    };
    let (threads, per_item) =
        (if crossing.is_some() { 8 * TILE_ROWS } else { knobs.threads }, if wide { 4 } else { 1 });
    let only_if_wide = |flags: &[bool]| flags.iter().map(|&flag| wide && flag).collect::<Vec<_>>();
    let launch = launch
        .define("wide", wide)
        .define("vectors", only_if_wide(&contiguous[..operands]))
        .define("gathered", only_if_wide(&is_strided))
        .define("tiled", crossing.is_some())
        .define("rank", if axes.len() <= 1 { 1 } else { 4 })
        .define("threads", threads)
        .define("items", items)
        .bind(&piece.operands, 1);
    let [first, second, rows, cols] = params.extent;
    let groups = match crossing {
        Some(_) => [first, second, rows.div_ceil(TILE_ROWS), cols.div_ceil(8 * items * per_item)]
            .map(u64::from)
            .iter()
            .product(),
        None => piece.volume().div_ceil((threads * items * per_item).into()),
    };
    recorder.dispatch(launch, &params, groups, piece.work)
}

/// The position among `axes` of one along which an operand is contiguous, though it takes long strides along the last.
fn crossing_axis(piece: &Piece, axes: &[usize]) -> Option<usize> {
    let (&last, others) = axes.split_last().filter(|&(&last, _)| piece.extent[last] >= TILE_ROWS)?;
    let crosses = |axis: usize, strides: &[u32]| (1..=2).contains(&strides[axis]) && strides[last] >= TILE_ROWS;
    others.iter().position(|&axis| {
        piece.extent[axis] >= TILE_ROWS && piece.operands.iter().any(|operand| crosses(axis, &operand.strides))
    })
}
