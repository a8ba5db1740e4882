//! The kernels of blocked elimination: `panel.wgsl`, `panel_tall.wgsl`, `panel_update.wgsl` and
//! `extract_leads.wgsl`.

use super::iota::iota;
use super::pivot_state::PivotLayout;
use super::pivot_state::PivotState;
use super::registers::most_unrolled;
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params, weight};

params!(Factor { state: PivotLayout, first, steps, lines, lines_batch, pivots, step_log });
params!(TallStep { state: PivotLayout, first, steps, lines, lines_batch, pivots, keys, done });
params!(Update { state: PivotLayout, first, steps, panel, count, before, before_batch, after, after_batch, step_log });
params!(Extract { state: PivotLayout, batch, count, first, steps, lines, lines_batch, leads, leads_batch, leads_step });

const TALL_THREADS: u64 = 128;

/// Where the rows of a panel are while it is eliminated.
enum Rows {
    /// So many in the registers of each of so many threads.
    Held { held: u64, lanes: u64 },
    /// They stay in storage, and the pivots are sought in these words, [batch, cols].
    Stored { keys: Tensor },
}

/// The shape of the panels for one elimination.
pub(crate) struct Panels<'a> {
    state: &'a PivotState,
    pub width: u64,
    rows: Rows,
    /// [batch, width·(width + 4)], if updates repeat a panel's steps from these and it stores nothing.
    step_log: Option<Tensor>,
    /// [batch, modulus]: one table of the reciprocals of all residues, if they are few.
    reciprocals: Option<Tensor>,
}

impl<'a> Panels<'a> {
    /// Panels of at most `most` columns, which is 4 or more.
    pub fn new(recorder: &mut Recorder, dtype: DType, state: &'a PivotState, most: u64) -> Result<Self> {
        let target = recorder.target;
        let (panel, update) = (target.knobs.panel, target.knobs.update);
        let [threads, capacity, widest] = [panel.threads, panel.register_words, panel.max_cols].map(u64::from);
        let update_room = u64::from(target.adapter.workgroup_memory - 16)
            / dtype.bytes()
            / u64::from(4 * update.threads_along_lines + update.threads_across_lines * update.lines_per_thread);
        let held = state.rows().div_ceil(threads).next_power_of_two();
        // Steps of 64 threads keep the size classes few.
        let lanes_for = |held: u64| threads.min(state.rows().div_ceil(held).max(1).next_multiple_of(64));
        let room_for = |held: u64| capacity / (held * lanes_for(held) * dtype.bytes() / 4);
        // A narrow panel's step is mostly waiting at barriers, which fewer threads pass sooner. That must not make it narrower still.
        let is_as_wide = room_for(16).checked_ilog2() == room_for(8).checked_ilog2();
        let held = if held == 8 && threads >= 512 && is_as_wide { 16 } else { held };
        let (lanes, room) = (lanes_for(held), room_for(held));
        // A residue's multiply-add is several instructions, which one workgroup should not have many of.
        let widest = if dtype.rounds() { widest } else { widest.min(16).min(most_unrolled(dtype)) };
        let widest = widest.min(most).min(update_room).min(state.cols().next_power_of_two()).max(4);
        let batch = state.words.shape[0];
        if room < 4 {
            let rows = Rows::Stored { keys: recorder.zeros(DType::WORDS, &[batch, state.cols()])? };
            return Ok(Self { state, width: 1 << widest.min(16).ilog2(), rows, step_log: None, reciprocals: None });
        }
        let width: u64 = 1 << widest.min(room).ilog2();
        let replayed = width < widest && width <= 8 && update.threads_across_lines >= 4;
        let step_log = replayed.then(|| recorder.alloc(dtype, &[batch, width * (width + 4)])).transpose()?;
        let reciprocals = table_of_reciprocals(recorder, dtype, state)?.map(|table| table.repeat(0, batch));
        Ok(Self { state, width, rows: Rows::Held { held, lanes }, step_log, reciprocals })
    }

    /// Whether only [`update`](Self::update) makes a panel's transform, so that even a lone panel needs it.
    pub fn are_replayed(&self) -> bool {
        self.step_log.is_some()
    }

    /// Eliminates `lines`, [batch, steps, pitch], which are the columns from `first` on.
    pub fn factor(&self, recorder: &mut Recorder, lines: &Tensor, first: u64) -> Result<()> {
        let (held, lanes) = match &self.rows {
            &Rows::Held { held, lanes } => (held, lanes),
            Rows::Stored { keys } => return self.factor_in_storage(recorder, lines, first, keys),
        };
        let (batch, steps, pitch) = lines.matrices();
        let work = pitch * steps * (steps * weight(lines.dtype) + TRAFFIC);
        let tensors: Vec<&Tensor> = [lines, &self.state.pivots, &self.state.words]
            .into_iter()
            .chain(&self.step_log)
            .chain(&self.reciprocals)
            .collect();
        for piece in Space::new(batch, &tensors, work).pieces(recorder.target)? {
            let [bound, pivots, words] = [0, 1, 2].map(|index| &piece.operands[index]);
            let params = Factor {
                state: self.state.layout(words),
                first: first as u32,
                steps: steps as u32,
                lines: bound.offset,
                lines_batch: bound.strides[0],
                pivots: pivots.offset,
                step_log: piece.operands.get(3).map_or(0, |step_log| step_log.offset),
            };
            let launch = Launch::new("panel", lines.dtype)
                .pivoting()
                .define("tabled", self.reciprocals.is_some())
                .define("width", self.width)
                .define("lanes", lanes)
                .define("held", held)
                .define("row_bits", (held * lanes).next_power_of_two().ilog2())
                .define("replayed", self.are_replayed())
                .bind(&piece.operands, tensors.len());
            recorder.dispatch(launch, &params, piece.volume(), piece.work)?;
        }
        Ok(())
    }

    fn factor_in_storage(&self, recorder: &mut Recorder, lines: &Tensor, first: u64, keys: &Tensor) -> Result<()> {
        let (batch, steps, pitch) = lines.matrices();
        let launch = Launch::new("panel_tall", lines.dtype)
            .pivoting()
            .define("run", if lines.dtype.rounds() { self.width } else { 4 })
            .define("row_bits", PivotState::MAX_ROWS.ilog2());
        let tensors = [lines, &self.state.pivots, &self.state.words, keys];
        for piece in Space::new(batch, &tensors, pitch * steps * TRAFFIC).pieces(recorder.target)? {
            let [lines, pivots, words, keys] = [0, 1, 2, 3].map(|index| &piece.operands[index]);
            let params = TallStep {
                state: self.state.layout(words),
                first: first as u32,
                steps: steps as u32,
                lines: lines.offset,
                lines_batch: lines.strides[0],
                pivots: pivots.offset,
                keys: keys.offset,
                done: 0,
            };
            let (launch, groups) =
                (launch.clone().bind(&piece.operands, 4), piece.volume() * self.state.rows().div_ceil(TALL_THREADS));
            (0..steps as u32 + 2).try_for_each(|done| {
                recorder.dispatch(launch.clone(), &TallStep { done, ..params }, groups, piece.work)
            })?;
        }
        Ok(())
    }

    /// Applies the panel at line `panel` of a slab, which is column `first`, to the slab's other lines.
    pub fn update(
        &self,
        recorder: &mut Recorder,
        before: &Tensor,
        after: &Tensor,
        panel: u64,
        first: u64,
    ) -> Result<()> {
        let (batch, count, pitch) = before.matrices();
        let steps = self.width.min(count - panel);
        let knobs = recorder.target.knobs.update;
        let (lanes, teams, held) = (knobs.threads_along_lines, knobs.threads_across_lines, knobs.lines_per_thread);
        let work = pitch * count * (steps * weight(before.dtype) + TRAFFIC);
        let tensors: Vec<&Tensor> =
            [before, before, &self.state.words].into_iter().chain(&self.step_log).chain([after]).collect();
        for piece in Space::new(batch, &tensors, work).pieces(recorder.target)? {
            let [source, words, step_log, result] = [1, 2, 3, tensors.len() - 1].map(|index| &piece.operands[index]);
            let params = Update {
                state: self.state.layout(words),
                first: first as u32,
                steps: steps as u32,
                panel: panel as u32,
                count: count as u32,
                before: source.offset,
                before_batch: source.strides[0],
                after: result.offset,
                after_batch: result.strides[0],
                step_log: step_log.offset,
            };
            let launch = Launch::new("panel_update", before.dtype)
                .pivoting()
                .depth(self.width)
                .define("width", self.width)
                .define("lanes", lanes)
                .define("teams", teams)
                .define("held", held)
                .define("replayed", self.are_replayed())
                // FXC takes many seconds over the unrolled products of residues.
                .define("rolled", recorder.target.adapter.fxc && !before.dtype.rounds())
                .bind(&piece.operands, 1);
            let tiles = pitch.div_ceil(4 * u64::from(lanes)) * count.div_ceil((teams * held).into());
            recorder.dispatch(launch, &params, piece.volume() * tiles, piece.work)?;
        }
        Ok(())
    }
}

/// Every step waits for a reciprocal, and a load takes less than half as long as the power that gives one.
fn table_of_reciprocals(recorder: &mut Recorder, dtype: DType, state: &PivotState) -> Result<Option<Tensor>> {
    let (steps, target) = (state.rows().min(state.cols()), recorder.target);
    let repays = |&modulus: &u64| modulus <= (256 * steps).min(1 << 16) && 4 * modulus < target.adapter.max_binding;
    let modulus = if let DType::Mod(ring) = dtype { Some(ring.modulus()) } else { None };
    let Some(modulus) = modulus.filter(|modulus| dtype.is_finite_field() && steps >= 64 && repays(modulus)) else {
        return Ok(None);
    };
    let residues = iota(recorder, modulus, 0, 1)?.read_as(dtype);
    recorder.computed(dtype, &[modulus], |f| f.call("recip", &[f.read(&residues)], dtype)).map(Some)
}

/// Copies into `leads`, [batch, count, steps] and contiguous along `count`, the entries of `lines`,
/// [batch, count, pitch], in the pivot rows of the columns from `first` on.
pub(crate) fn extract_leads(
    recorder: &mut Recorder,
    state: &PivotState,
    lines: &Tensor,
    leads: &Tensor,
    first: u64,
) -> Result<()> {
    let (count, steps) = (leads.shape[1], leads.shape[2]);
    let (words, lines) = (state.words.repeat(1, count).repeat(2, steps), lines.repeat(2, steps));
    for piece in Space::new(&leads.shape, &[&words, &lines, leads], TRAFFIC).pieces(recorder.target)? {
        let [words, source, result] = [0, 1, 2].map(|index| &piece.operands[index]);
        let params = Extract {
            state: state.layout(words),
            batch: piece.extent[0],
            count: piece.extent[1],
            first: (first + piece.start[2]) as u32,
            steps: piece.extent[2],
            lines: source.offset,
            lines_batch: source.strides[0],
            leads: result.offset,
            leads_batch: result.strides[0],
            leads_step: result.strides[2],
        };
        let launch = Launch::new("extract_leads", lines.dtype).bind(&piece.operands, 1);
        let entries = u64::from(params.batch) * u64::from(params.count.next_multiple_of(8)) * u64::from(params.steps);
        recorder.dispatch(launch, &params, entries.div_ceil(256), piece.work)?;
    }
    Ok(())
}
