//! Blocked Gauss-Jordan elimination with partial pivoting, for any ring and any shape.
//!
//! The columns are cut into slabs, and a slab into panels. One workgroup eliminates a panel and leaves
//! its transform in its place; a second dispatch applies that to the slab. A finished slab holds its
//! own transform, and one product applies it to the rest. A wide matrix has one more level, blocks of
//! slabs, which makes most products deep. Rows never move, and the host reads nothing.

use crate::error::Bytes;
use crate::kernels::{Book, Eliminated, Formula, Mode, Panels, Recorder, Tensor, Term};
use crate::kernels::{copy, elementwise, extract_leads, peak, product};
use crate::program::ALIGNMENT;
use crate::ring::Arith;
use crate::{Error, Result};

/// Eliminates, in `arith`, the matrices whose columns are the rows of `columns`, [batch, cols, rows].
/// Floats are equilibrated first; residues may be of a multiple of `arith`'s modulus.
pub(super) fn eliminate(recorder: &mut Recorder, columns: &Tensor, arith: Arith) -> Result<Eliminated> {
    let [batch, cols, rows] = [0, 1, 2].map(|axis| columns.shape[axis]);
    let adapter = &recorder.target.adapter;
    let line_bytes = rows.next_multiple_of(4) * arith.bytes();
    let lines_in_binding = (adapter.max_binding - ALIGNMENT) / line_bytes;
    let most_rows = most_rows(recorder, arith);
    if rows > most_rows || cols > Book::MAX_COLS {
        let limit = format!("{most_rows} rows and {} columns", Book::MAX_COLS);
        return Err(Error::Limit(format!("elimination takes at most {limit}, and this matrix is {rows}×{cols}")));
    } else if line_bytes * cols > adapter.max_buffer {
        let (needed, limit) = (Bytes((line_bytes * cols).into()), Bytes(adapter.max_buffer.into()));
        return Err(Error::Limit(format!(
            "elimination needs the matrix, {needed}, in one buffer; the adapter's limit is {limit}"
        )));
    }
    let [whole, width, fan] = recorder.target.knobs.slab.map(u64::from);
    let widest = 1 << lines_in_binding.ilog2();
    let slab_width = if cols <= whole.min(lines_in_binding) { cols } else { width.min(widest) };

    let book = Book::new(recorder, arith, batch, rows, cols)?;
    let lines = recorder.alloc(arith, &[batch, cols, book.pitch()])?;
    // The padding of a line may hold anything, and growth is for the verdict to judge.
    let lines = recorder.watching(0, |recorder| {
        load(recorder, columns, &book, &lines.slice(2, 0..rows))?;
        let panels = Panels::new(recorder, arith, &book, slab_width.next_power_of_two())?;
        Blocks { book: &book, panels, slab_width, fan, widest }.eliminate(recorder, &lines, 0)
    })?;
    Ok(Eliminated { book, lines })
}

/// The most rows of one elimination: a pivot's key must name them, and a panel of four lines fit one binding.
pub(super) fn most_rows(recorder: &Recorder, arith: Arith) -> u64 {
    Book::MAX_ROWS.min((recorder.target.adapter.max_binding - ALIGNMENT) / (16 * arith.bytes()) * 4)
}

fn load(recorder: &mut Recorder, columns: &Tensor, book: &Book, lines: &Tensor) -> Result<()> {
    if !lines.arith.is_float() {
        return elementwise(recorder, &Formula::call("reduce_word", &[Term::Word(0)]), &[columns], lines);
    }
    let (line_levels, cross_levels) = (book.line_levels(), book.cross_levels());
    peak(recorder, columns, &[], &line_levels)?;
    peak(recorder, &columns.transposed(), &[&line_levels.repeat(1, 1)], &cross_levels)?;
    let formula = Formula::call("equilibrated", &[Term::Operand(0), Term::Word(1), Term::Word(2)]);
    elementwise(recorder, &formula, &[columns, &line_levels.repeat(2, 1), &cross_levels.repeat(1, 1)], lines)
}

/// How one elimination is cut up.
struct Blocks<'a> {
    book: &'a Book,
    panels: Panels<'a>,
    slab_width: u64,
    /// The parts of a block that is wider than a slab.
    fan: u64,
    /// The most lines in a part.
    widest: u64,
}

impl Blocks<'_> {
    /// Eliminates `lines`, which are the columns from `first` on. Their transform is returned in `lines`
    /// itself or in a second buffer.
    fn eliminate(&self, recorder: &mut Recorder, lines: &Tensor, first: u64) -> Result<Tensor> {
        let count = lines.shape[1];
        if count <= self.slab_width {
            return self.eliminate_slab(recorder, lines, first);
        }
        let nested = count >= 2 * self.fan * self.slab_width;
        let width = if nested { (self.fan * self.slab_width).min(self.widest) } else { self.slab_width };
        for start in (0..count).step_by(width as usize) {
            let end = count.min(start + width);
            let part = lines.slice(1, start..end);
            let mut transform = self.eliminate(recorder, &part, first + start)?;
            // One product over all lines fills the device better than two around a narrow part. What it
            // makes of the part's own lines is then overwritten.
            let narrow = 6 * (end - start) <= count;
            if narrow && transform == part {
                transform = recorder.converted(&part, part.arith)?;
            }
            for others in if narrow { [0..count, 0..0] } else { [0..start, end..count] } {
                let others = lines.slice(1, others);
                let leads = recorder.alloc(lines.arith, &[lines.shape[0], end - start, others.shape[1]])?.transposed();
                extract_leads(recorder, self.book, &others, &leads, first + start)?;
                recorder.exactly(|recorder| product(recorder, &leads, &transform, &others, Mode::Add))?;
            }
            if transform != part {
                copy(recorder, &transform, &part)?;
            }
        }
        Ok(lines.clone())
    }

    fn eliminate_slab(&self, recorder: &mut Recorder, slab: &Tensor, first: u64) -> Result<Tensor> {
        let (count, width) = (slab.shape[1], self.panels.width);
        let (mut current, mut spare) = (slab.clone(), None);
        for panel in (0..count).step_by(width as usize) {
            self.panels.factor(recorder, &current.slice(1, panel..count.min(panel + width)), first + panel)?;
            if count > width || self.panels.are_replayed() {
                let next = spare.map_or_else(|| recorder.alloc(slab.arith, &slab.shape), Ok)?;
                self.panels.update(recorder, &current, &next, panel, first + panel)?;
                // A slab of a wider block is left free, as its transform is needed apart from it.
                spare = (current != *slab || count == self.book.cols()).then_some(current);
                current = next;
            }
        }
        Ok(current)
    }
}

/// A result mod m from its values mod each prime power of m, by the Chinese remainder theorem.
/// Floats and prime powers are their own only part.
pub(super) fn by_prime_powers(
    recorder: &mut Recorder,
    arith: Arith,
    mut compute: impl FnMut(&mut Recorder, Arith) -> Result<Tensor>,
) -> Result<Tensor> {
    let Arith::Mod(ring) = arith else { return compute(recorder, arith) };
    let parts = ring.prime_powers();
    let mut total = compute(recorder, Arith::Mod(parts[0]))?;
    let mut weight = ring.idempotent(parts[0]);
    for &part in &parts[1..] {
        let value = compute(recorder, Arith::Mod(part))?;
        let mut formula = Formula::call("mul", &[Term::Operand(0), Term::Constant(weight.into())]);
        let arguments =
            vec![formula.push(Term::Operand(1)), formula.push(Term::Constant(ring.idempotent(part).into())), 2];
        formula.push(Term::Call("mul_add", arguments));
        let sum = recorder.alloc(arith, &value.shape)?;
        elementwise(recorder, &formula, &[&total, &value], &sum)?;
        (total, weight) = (sum, 1);
    }
    Ok(total)
}
