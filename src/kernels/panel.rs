//! The kernels of blocked elimination: `panel.wgsl`, `panel_tall.wgsl`, `panel_update.wgsl` and
//! `extract_leads.wgsl`.

use super::book::Page;
use super::launch::{Launch, TRAFFIC, weight};
use super::pieces::Space;
use super::{Book, Recorder, Tensor, params};
use crate::Result;
use crate::ring::Arith;

params!(Factor { book: Page, first, steps, lines, lines_batch, pivots, trail });
params!(Update { book: Page, first, steps, panel, count, before, before_batch, after, after_batch, trail });
params!(Extract { book: Page, batch, count, first, steps, lines, lines_batch, leads, leads_batch, leads_step });

/// The shape of the panels for one elimination.
pub(crate) struct Panels<'a> {
    book: &'a Book,
    pub width: u64,
    lanes: u64,
    /// The rows in each thread's registers, if they fit there.
    held: Option<u64>,
    /// [batch, width·(width + 4)], if updates repeat a panel's steps from these and it stores nothing.
    trail: Option<Tensor>,
}

impl<'a> Panels<'a> {
    /// Panels of at most `most` columns, which is 4 or more.
    pub fn new(recorder: &mut Recorder, arith: Arith, book: &'a Book, most: u64) -> Result<Self> {
        let target = recorder.target;
        let [threads, capacity, widest] = target.knobs.panel.map(u64::from);
        let [update_lanes, update_teams, update_held] = target.knobs.update.map(u64::from);
        let update_room = u64::from(target.adapter.workgroup_memory - 16)
            / arith.bytes()
            / (4 * update_lanes + update_teams * update_held);
        let held = book.rows().div_ceil(threads).next_power_of_two();
        // A narrow panel's step is mostly waiting at barriers, which fewer threads pass sooner.
        let held = if held == 8 && threads >= 512 { 16 } else { held };
        // Steps of 64 threads keep the size classes few.
        let lanes = threads.min(book.rows().div_ceil(held).max(1).next_multiple_of(64));
        let room = capacity / (held * lanes * arith.bytes() / 4);
        // A residue's multiply-add is several instructions, which one workgroup should not have many of.
        let widest = if arith.is_float() { widest } else { widest.min(16) };
        let widest = widest.min(most).min(update_room).min(book.cols().next_power_of_two()).max(4);
        if room < 4 {
            let lanes = target.adapter.workgroup_threads.into();
            return Ok(Self { book, width: 1 << widest.min(8).ilog2(), lanes, held: None, trail: None });
        }
        let width: u64 = 1 << widest.min(room).ilog2();
        let batch = book.words.shape[0];
        let replayed = width < widest && width <= 8 && update_teams >= 4;
        let trail = replayed.then(|| recorder.alloc(arith, &[batch, width * (width + 4)])).transpose()?;
        Ok(Self { book, width, lanes, held: Some(held), trail })
    }

    /// Whether only [`update`](Self::update) makes a panel's transform, so that even a lone panel needs it.
    pub fn are_replayed(&self) -> bool {
        self.trail.is_some()
    }

    /// Eliminates `lines`, [batch, steps, pitch], which are the columns from `first` on.
    pub fn factor(&self, recorder: &mut Recorder, lines: &Tensor, first: u64) -> Result<()> {
        let (batch, steps, pitch) = lines.matrices();
        let work = pitch * steps * (steps * weight(lines.arith) + TRAFFIC);
        let tensors: Vec<&Tensor> =
            [lines, &self.book.pivots, &self.book.words].into_iter().chain(&self.trail).collect();
        for piece in Space::new(batch, &tensors, work).pieces(recorder)? {
            let [bound, pivots, words] = [0, 1, 2].map(|index| &piece.operands[index]);
            let params = Factor {
                book: self.book.page(words),
                first: first as u32,
                steps: steps as u32,
                lines: bound.offset,
                lines_batch: bound.strides[0],
                pivots: pivots.offset,
                trail: piece.operands[tensors.len() - 1].offset,
            };
            let (kernel, rows) = self.held.map_or(("panel_tall", Book::MAX_ROWS), |held| ("panel", held * self.lanes));
            let launch = Launch::new(kernel, lines.arith)
                .pivoting()
                .define("width", self.width)
                .define("lanes", self.lanes)
                .define("held", self.held)
                .define("row_bits", rows.next_power_of_two().ilog2())
                .define("replayed", self.are_replayed())
                .bind(&piece.operands, tensors.len());
            recorder.dispatch(launch, &params, piece.volume(), piece.work)?;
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
        let [lanes, teams, held] = recorder.target.knobs.update;
        let work = pitch * count * (steps * weight(before.arith) + TRAFFIC);
        let tensors: Vec<&Tensor> =
            [before, before, &self.book.words].into_iter().chain(&self.trail).chain([after]).collect();
        for piece in Space::new(batch, &tensors, work).pieces(recorder)? {
            let [source, words, trail, result] = [1, 2, 3, tensors.len() - 1].map(|index| &piece.operands[index]);
            let params = Update {
                book: self.book.page(words),
                first: first as u32,
                steps: steps as u32,
                panel: panel as u32,
                count: count as u32,
                before: source.offset,
                before_batch: source.strides[0],
                after: result.offset,
                after_batch: result.strides[0],
                trail: trail.offset,
            };
            let launch = Launch::new("panel_update", before.arith)
                .pivoting()
                .depth(self.width)
                .define("width", self.width)
                .define("lanes", lanes)
                .define("teams", teams)
                .define("held", held)
                .define("replayed", self.are_replayed())
                // FXC takes many seconds over the unrolled products of residues.
                .define("rolled", recorder.target.adapter.fxc && !before.arith.is_float())
                .bind(&piece.operands, 1);
            let tiles = pitch.div_ceil(4 * u64::from(lanes)) * count.div_ceil((teams * held).into());
            recorder.dispatch(launch, &params, piece.volume() * tiles, piece.work)?;
        }
        Ok(())
    }
}

/// Copies into `leads`, [batch, count, steps] and contiguous along `count`, the entries of `lines`,
/// [batch, count, pitch], in the pivot rows of the columns from `first` on.
pub(crate) fn extract_leads(
    recorder: &mut Recorder,
    book: &Book,
    lines: &Tensor,
    leads: &Tensor,
    first: u64,
) -> Result<()> {
    let (count, steps) = (leads.shape[1], leads.shape[2]);
    let (words, lines) = (book.words.repeat(1, count).repeat(2, steps), lines.repeat(2, steps));
    for piece in Space::new(&leads.shape, &[&words, &lines, leads], TRAFFIC).pieces(recorder)? {
        let [words, source, result] = [0, 1, 2].map(|index| &piece.operands[index]);
        let params = Extract {
            book: book.page(words),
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
        let launch = Launch::new("extract_leads", lines.arith).bind(&piece.operands, 1);
        let entries = u64::from(params.batch) * u64::from(params.count.next_multiple_of(8)) * u64::from(params.steps);
        recorder.dispatch(launch, &params, entries.div_ceil(256), piece.work)?;
    }
    Ok(())
}
