//! The kernels of blocked elimination: `panel.wgsl`, `panel_tall.wgsl`, `panel_update.wgsl` and
//! `extract_leads.wgsl`.

use super::book::Page;
use super::launch::{Launch, TRAFFIC, weight};
use super::pieces::Space;
use super::{Book, Recorder, Tensor, params};
use crate::Result;
use crate::ring::Arith;

params!(Factor { book: Page, first, steps, lines, lines_batch, pivots });
params!(Update { book: Page, first, steps, panel, count, before, before_batch, after, after_batch });
params!(Extract { book: Page, batch, count, first, steps, lines, lines_batch, leads, leads_batch });

/// The shape of the panels for one elimination.
pub(crate) struct Panels<'a> {
    book: &'a Book,
    pub width: u64,
    lanes: u64,
    /// The rows in each thread's registers, if they fit there.
    held: Option<u64>,
}

impl<'a> Panels<'a> {
    /// Panels of at most `most` columns, which is 4 or more.
    pub fn new(recorder: &Recorder, arith: Arith, book: &'a Book, most: u64) -> Self {
        let target = recorder.target;
        let [threads, capacity, widest] = target.knobs.panel.map(u64::from);
        let [update_lanes, update_teams, update_held] = target.knobs.update.map(u64::from);
        let update_room = u64::from(target.adapter.workgroup_memory - 16)
            / arith.bytes()
            / (4 * update_lanes + update_teams * update_held);
        let lanes = threads.min(book.rows().next_power_of_two().max(32));
        let held = book.rows().div_ceil(lanes);
        let room = capacity / (held * lanes * arith.bytes() / 4);
        // A residue's multiply-add is several instructions, which one workgroup should not have many of.
        let widest = if arith.is_float() { widest } else { widest.min(16) };
        let widest = widest.min(most).min(update_room).min(book.cols().next_power_of_two()).max(4);
        if room >= 4 {
            Self { book, width: 1 << widest.min(room).ilog2(), lanes, held: Some(held) }
        } else {
            Self { book, width: 1 << widest.min(8).ilog2(), lanes: target.adapter.workgroup_threads.into(), held: None }
        }
    }

    /// Eliminates `lines`, [batch, steps, pitch], which are the columns from `first` on.
    pub fn factor(&self, recorder: &mut Recorder, lines: &Tensor, first: u64) -> Result<()> {
        let (batch, steps, pitch) = lines.matrices();
        let work = pitch * steps * (steps * weight(lines.arith) + TRAFFIC);
        for piece in Space::new(batch, &[lines, &self.book.pivots, &self.book.words], work).pieces(recorder)? {
            let [bound, pivots, words] = [0, 1, 2].map(|index| &piece.operands[index]);
            let params = Factor {
                book: self.book.page(words),
                first: first as u32,
                steps: steps as u32,
                lines: bound.offset,
                lines_batch: bound.strides[0],
                pivots: pivots.offset,
            };
            let (kernel, rows) = self.held.map_or(("panel_tall", Book::MAX_ROWS), |held| ("panel", held * self.lanes));
            let launch = Launch::new(kernel, lines.arith)
                .pivoting()
                .define("width", self.width)
                .define("lanes", self.lanes)
                .define("held", self.held)
                .define("row_bits", rows.next_power_of_two().ilog2())
                .bind(&piece.operands, 3);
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
        for piece in Space::new(batch, &[before, before, &self.book.words, after], work).pieces(recorder)? {
            let [source, words, result] = [1, 2, 3].map(|index| &piece.operands[index]);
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
            };
            let launch = Launch::new("panel_update", before.arith)
                .depth(self.width)
                .define("width", self.width)
                .define("lanes", lanes)
                .define("teams", teams)
                .define("held", held)
                .bind(&piece.operands, 1);
            let tiles = pitch.div_ceil(4 * u64::from(lanes)) * count.div_ceil((teams * held).into());
            recorder.dispatch(launch, &params, piece.volume() * tiles, piece.work)?;
        }
        Ok(())
    }
}

/// Moves into `leads`, [batch, count, steps], the entries of `lines`, [batch, count, pitch], in the
/// pivot rows of the columns from `first` on.
pub(crate) fn extract_leads(
    recorder: &mut Recorder,
    book: &Book,
    lines: &Tensor,
    leads: &Tensor,
    first: u64,
) -> Result<()> {
    let steps = leads.shape[2];
    let words = book.words.repeat(1, lines.shape[1]);
    for piece in Space::new(&lines.shape[..2], &[&words, lines, leads], steps * TRAFFIC).pieces(recorder)? {
        let [words, source, result] = [0, 1, 2].map(|index| &piece.operands[index]);
        let params = Extract {
            book: book.page(words),
            batch: piece.extent[0],
            count: piece.extent[1],
            first: first as u32,
            steps: steps as u32,
            lines: source.offset,
            lines_batch: source.strides[0],
            leads: result.offset,
            leads_batch: result.strides[0],
        };
        let launch = Launch::new("extract_leads", lines.arith).bind(&piece.operands, 2);
        recorder.dispatch(launch, &params, (piece.volume() * steps).div_ceil(256), piece.work)?;
    }
    Ok(())
}
