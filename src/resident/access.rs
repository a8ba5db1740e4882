//! How a step reaches a tensor, as WGSL. This is also where it shows whether a member needs only its own entries.
//!
//! A step runs over a box of indices, which are a tensor's first axes. In the WGSL, `member` is a member's place in its
//! workgroup, `index` is the position within that member's part of the box, and `k` that along the tensor's further axes.

use std::ops::Range;

use super::obstacle::{Fit, Obstacle};
use super::team::{Array, Place, Step, Team};
use crate::program::Define;
use crate::record::{Tensor, collapse, dense_strides};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Read,
    Write,
    /// At an index that is known when it runs.
    ReadAtIndex,
    WriteAtIndex,
}

/// The terms of an address that come from a position among some axes.
pub(super) fn terms(position: &str, shape: &[u64], strides: &[u64]) -> String {
    let mut axes = [Tensor::shape_only(shape).view(shape, strides)];
    collapse(&mut axes, shape.len());
    let [Tensor { shape, strides, .. }] = &axes;
    let term = |(axis, step): (usize, u64)| {
        let within = if axis == 0 { String::new() } else { format!(" % {}u", shape[axis]) };
        (strides[axis] != 0).then(|| format!(" + {position} / {step}u{within} * {}u", strides[axis]))
    };
    dense_strides(shape).into_iter().enumerate().filter_map(term).collect()
}

/// Whether an entry's address alone tells its index along each of the first `lead` axes. Then two views with the same
/// strides along those axes give each member the same entries.
fn keeps_members_apart(tensor: &Tensor, lead: usize) -> bool {
    (0..lead).filter(|&axis| tensor.shape[axis] > 1).all(|axis| {
        let (stride, others) = (tensor.strides[axis], (0..tensor.rank()).filter(|&other| other != axis));
        let period = (stride * tensor.shape[axis]).max(1);
        let reach: u64 = others.map(|other| (tensor.shape[other] - 1) * (tensor.strides[other] % period)).sum();
        tensor.offset % period + reach < stride
    })
}

impl Team {
    /// Enters a tensor among a step's fields. Its first `rank` axes are the step's box.
    pub(super) fn bind(
        &mut self,
        step: &mut Step,
        name: &'static str,
        tensor: &Tensor,
        rank: usize,
        used: Use,
    ) -> Fit<()> {
        let access = self.access(step, tensor, rank, used)?;
        step.fields.push((name, access));
        Ok(())
    }

    pub(super) fn access(&mut self, step: &mut Step, tensor: &Tensor, rank: usize, used: Use) -> Fit<Define> {
        let (lead, is_written) =
            (self.member_axes(&tensor.shape[..rank]), matches!(used, Use::Write | Use::WriteAtIndex));
        let axes = |axes: Range<usize>| (&tensor.shape[axes.clone()], &tensor.strides[axes]);
        let member_strides: Vec<u64> =
            (0..lead).map(|axis| if tensor.shape[axis] > 1 { tensor.strides[axis] } else { 0 }).collect();
        let mut id = tensor.buffers.start;
        let (len, members) = (self.arrays[id].len, self.members());
        let last = tensor.offset
            + (lead..tensor.rank()).map(|axis| (tensor.shape[axis] - 1) * tensor.strides[axis]).sum::<u64>();
        let own_strides = dense_strides(&self.batch)
            .into_iter()
            .zip(&self.batch)
            .map(|(stride, &extent)| if extent > 1 { stride * (len / members) } else { 0 });
        let stays_own =
            len.is_multiple_of(members) && last < len / members && own_strides.eq(member_strides.iter().copied());
        let is_for_members = lead == self.batch.len();

        if matches!(self.arrays[id].place, Place::Stored(_)) && used == Use::Read {
            let is_common = member_strides.iter().all(|&stride| stride == 0);
            let cache = [(is_common, Place::Common, len), (stays_own, Place::Own, len / members)];
            if let Some(&(_, place, _)) =
                cache.iter().find(|&&(suits, _, size)| suits && size <= self.layout.most_cached)
            {
                id = self.cache(id, place)?;
            }
        }
        let (pitch, array) = (self.pitch(&self.arrays[id]), &mut self.arrays[id]);
        let is_sound = match array.place {
            Place::Own => stays_own,
            // Each member would write only its own part of its copy.
            Place::Copied => !(is_written && is_for_members),
            Place::Common | Place::Stored(_) | Place::Counter => !is_written,
            Place::Kept(_) => {
                let at_index = matches!(used, Use::ReadAtIndex | Use::WriteAtIndex);
                at_index
                    && is_for_members
                    && keeps_members_apart(tensor, lead)
                    && *array.member_strides.get_or_insert(member_strides.clone()) == member_strides
            }
        };
        if !is_sound {
            return Err(Obstacle::Coupled);
        }

        let of_member = terms("member_id(member)", &tensor.shape[..lead], &member_strides);
        let start = match array.place {
            Place::Own => format!("AT_{id} + member * {pitch}u"),
            Place::Copied => format!("AT_{id} + member * {pitch}u{of_member}"),
            Place::Common => format!("AT_{id}"),
            Place::Stored(offset) | Place::Kept(offset) => format!("{offset}u{of_member}"),
            Place::Counter => "0u".into(),
        };
        if is_written { &mut step.writes } else { &mut step.reads }.push(id);
        let ((shape, strides), (further, further_strides)) = (axes(lead..rank), axes(rank..tensor.rank()));
        Ok(Define::from_pairs([
            ("memory", Define::from(array.memory())),
            ("at", format!("{start} + {}u{}", tensor.offset, terms("index", shape, strides)).into()),
            ("along", terms("k", further, further_strides).into()),
            ("strides", further_strides.to_vec().into()),
            ("type", tensor.dtype.wgsl().into()),
        ]))
    }

    /// A copy of a stored array in workgroup memory, which is made before the first round.
    fn cache(&mut self, stored: usize, place: Place) -> Fit<usize> {
        let Array { dtype, len, ref caches, .. } = self.arrays[stored];
        if let Some(&cache) = caches.iter().find(|&&cache| self.arrays[cache].place == place) {
            return Ok(cache);
        }
        let cache = self.declare(dtype, &[len], place, true)?.buffers.start;
        self.arrays[stored].caches.push(cache);
        self.loads.push(self.transfer(stored, cache, true));
        Ok(cache)
    }

    /// The step that `loads` an array of workgroup memory from storage, or else stores it.
    pub(super) fn transfer(&self, stored: usize, local: usize, loads: bool) -> Step {
        let (array, size) = (&self.arrays[local], self.size(&self.arrays[local]));
        let (Place::Stored(offset) | Place::Kept(offset)) = self.arrays[stored].place else { return Step::default() };
        let side = |array: &Array, at: String| {
            Define::from_pairs([("memory", array.memory().to_owned()), ("at", at), ("type", "u32".into())])
        };
        let mut sides = [
            side(
                &self.arrays[stored],
                format!(
                    "{offset}u + member_id(member) * {}u + index",
                    if array.place == Place::Common { 0 } else { size }
                ),
            ),
            side(array, format!("AT_{local} + member * {}u + index", self.pitch(array))),
        ];
        if !loads {
            sides.reverse();
        }
        let [from, to] = sides;
        let items = if array.place == Place::Common { size } else { size * self.layout.members };
        Step {
            fields: vec![("kind", "transfer".into()), ("count", size.into()), ("from", from), ("to", to)],
            items,
            ..Step::default()
        }
    }
}

impl Array {
    /// The WGSL array that it is a part of.
    fn memory(&self) -> &'static str {
        match (self.place, self.dtype.is_number()) {
            (Place::Counter, _) => "counter",
            (Place::Own | Place::Copied | Place::Common, true) => "numbers",
            (Place::Own | Place::Copied | Place::Common, false) => "words",
            (Place::Stored(_) | Place::Kept(_), true) => "stored_numbers",
            (Place::Stored(_) | Place::Kept(_), false) => "stored_words",
        }
    }
}
