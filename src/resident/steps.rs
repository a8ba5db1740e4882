//! Formulas, reductions, products and indexing, as steps of a resident loop.

use super::access::Use;
use super::obstacle::{Fit, Obstacle};
use super::team::{Place, Step, Team};
use crate::dtype::DType;
use crate::kernels::{Entries, Reducer};
use crate::record::{Formula, Tensor, Term, broadcast};

/// A longer sum is a loop in the shader, and may be shared among threads.
const MOST_UNROLLED: u64 = 16;

/// What a product does besides multiplying.
#[derive(Clone, Copy)]
pub(super) enum Form<'a> {
    Plain,
    /// It multiplies the absolute values.
    Absolute,
    AddedTo(&'a Tensor),
    SubtractedFrom(&'a Tensor),
}

impl Team {
    /// Sets `result` to the term `value` of a formula, whose operands broadcast to its shape.
    pub fn map(&mut self, formula: &Formula, value: Term, result: &Tensor) -> Fit<()> {
        if result.len() == 0 {
            return Ok(());
        }
        let (mut step, count) = (
            self.formula_step(formula, value, &result.shape, &Vec::from_iter(0..result.rank()), result.rank())?,
            self.entries(&result.shape),
        );
        let in_step = formula
            .operands()
            .into_iter()
            .filter(|operand| operand.shape == result.shape && self.is_alone(operand) && self.is_alone(result));
        step.reads_in_step = in_step.map(|operand| operand.buffers.start).collect();
        self.bind(&mut step, "result", result, result.rank(), Use::Write)?;
        self.add_step("map", count, count * formula.cost(), step);
        Ok(())
    }

    /// A step with a formula over a shape. Its operands have their axes in the order `axes`, of which `rank` are its box.
    fn formula_step(
        &mut self,
        formula: &Formula,
        value: Term,
        shape: &[u64],
        axes: &[usize],
        rank: usize,
    ) -> Fit<Step> {
        if formula.ring != DType::WORDS && *self.ring.get_or_insert(formula.ring) != formula.ring {
            return Err(Obstacle::MixedTypes);
        }
        self.libraries.extend(formula.libraries());
        let (mut step, mut operands) = (Step::default(), Vec::new());
        for operand in formula.operands() {
            operands.push(self.access(&mut step, &operand.broadcast(shape).permuted(axes), rank, Use::Read)?);
        }
        let is_watched = value.dtype.rounds() && formula.has_calls();
        step.inner_iterations = formula.iterations();
        step.fields.extend([
            ("formula", formula.closed_body(value).into()),
            ("operands", operands.into()),
            ("term", value.dtype.wgsl().into()),
            ("watched", is_watched.into()),
        ]);
        Ok(step)
    }

    pub fn assign(&mut self, result: &Tensor, build: impl FnOnce(&Formula) -> Term) -> Fit<()> {
        let formula = Formula::new(if result.dtype.is_number() { result.dtype } else { DType::WORDS });
        let value = build(&formula);
        self.map(&formula, value, result)
    }

    pub fn computed(&mut self, dtype: DType, shape: &[u64], build: impl FnOnce(&Formula) -> Term) -> Fit<Tensor> {
        let result = self.array(dtype, shape)?;
        self.assign(&result, build).map(|()| result)
    }

    /// Copies between tensors of one type.
    pub fn copy(&mut self, source: &Tensor, result: &Tensor) -> Fit<()> {
        self.assign(result, |f| f.load(source))
    }

    pub fn copied(&mut self, tensor: &Tensor) -> Fit<Tensor> {
        self.computed(tensor.dtype, &tensor.shape, |f| f.load(tensor))
    }

    pub fn dense(&mut self, tensor: &Tensor) -> Fit<Tensor> {
        if tensor.is_dense() { Ok(tensor.reshape(&tensor.shape)) } else { self.copied(tensor) }
    }

    /// Among how many threads a sum of this length is shared, for a member that has so many of them.
    fn parts(&self, sums: u64, length: u64) -> u64 {
        let idle = self.layout.threads / (self.layout.members * sums);
        if length <= MOST_UNROLLED { 1 } else { idle.clamp(1, length.isqrt()) }
    }

    pub fn reduce(&mut self, reducer: Reducer, entries: &Entries, axes: &[usize]) -> Fit<Tensor> {
        let Entries { formula, value, shape, .. } = *entries;
        let kept: Vec<usize> = (0..shape.len()).filter(|axis| !axes.contains(axis)).collect();
        let (own, length): (Vec<u64>, u64) =
            (kept.iter().map(|&axis| shape[axis]).collect(), axes.iter().map(|&axis| shape[axis]).product());
        if length == 0 {
            return Err(Obstacle::Empty);
        }
        let result = self.array(if reducer.gives_index() { DType::I32 } else { value.dtype }, &own)?;
        let count = self.entries(&own);
        let parts = self.parts(count, length);
        self.reducers.insert(reducer.name());
        self.libraries.extend(reducer.libraries(value.dtype));
        let fields = |length: u64, parts: u64| {
            [("reducer", reducer.name().into()), ("length", length.into()), ("parts", parts.into())]
        };

        let mut step = self.formula_step(formula, value, shape, &[&kept, axes].concat(), kept.len())?;
        step.fields.extend(fields(length, parts));
        (step.items, step.inner_iterations) =
            (count * parts, (1 + step.inner_iterations).saturating_mul(length.div_ceil(parts)));
        let mut work = count.saturating_mul(length).saturating_mul(formula.cost());
        if parts > 1 {
            // Truth values have their whole state in its word.
            let values = value.dtype.is_number().then(|| self.scratch(value.dtype, &own, parts)).transpose()?;
            let states = [("values", values), ("words", Some(self.scratch(DType::Bool, &own, parts)?))];
            let mut merging = Step { fields: fields(parts, 1).into(), inner_iterations: parts, ..Step::default() };
            for (name, tensor) in states.iter().filter_map(|(name, tensor)| Some((*name, tensor.as_ref()?))) {
                self.bind(&mut step, name, tensor, own.len(), Use::Write)?;
                self.bind(&mut merging, name, tensor, own.len(), Use::Read)?;
            }
            self.add_step("reduce", count, std::mem::take(&mut work), std::mem::replace(&mut step, merging));
        }
        self.bind(&mut step, "result", &result, own.len(), Use::Write)?;
        self.add_step("reduce", count, work, step);
        Ok(result)
    }

    /// So many entries for each index of a box.
    pub(super) fn scratch(&mut self, dtype: DType, indices: &[u64], entries: u64) -> Fit<Tensor> {
        let place = if indices.starts_with(&self.batch) { Place::Own } else { Place::Copied };
        self.declare(dtype, &[indices, &[entries]].concat(), place, false)
    }

    pub fn product(&mut self, a: &Tensor, b: &Tensor) -> Fit<Tensor> {
        self.product_as(a, b, Form::Plain)
    }

    /// C + A·B.
    pub fn add_product(&mut self, a: &Tensor, b: &Tensor, c: &Tensor) -> Fit<Tensor> {
        self.product_as(a, b, Form::AddedTo(c))
    }

    pub(super) fn product_as(&mut self, a: &Tensor, b: &Tensor, form: Form) -> Fit<Tensor> {
        let ((a_batch, rows, depth), (b_batch, _, cols)) = (a.matrices(), b.matrices());
        let batch = broadcast(a_batch, b_batch).ok_or(Obstacle::Coupled)?;
        let (rank, shape) = (batch.len(), [&batch[..], &[rows, cols]].concat());
        let (lead, count) = (self.member_axes(&shape), self.entries(&shape));
        if count == 0 || depth == 0 {
            return Err(Obstacle::Empty);
        }
        let parts = if matches!(form, Form::Plain) { self.parts(count, depth) } else { 1 };
        let result = if parts > 1 {
            self.scratch(a.dtype, &shape, parts)?
        } else {
            self.array(a.dtype, &shape)?.repeat(rank + 2, 1)
        };
        let [down, across] =
            self.tile([if lead > rank { 1 } else { rows }, if lead > rank + 1 { 1 } else { cols }], count);

        // Each operand has the axes of the tiles, then those of one tile, and then the depth or the parts.
        let tiled = |tensor: &Tensor| {
            tensor.split(rank + 1, cols / across, across).split(rank, rows / down, down).swap(rank + 1, rank + 2)
        };
        let a = a.broadcast(&[&batch[..], &[rows, depth]].concat()).repeat(rank + 1, cols);
        let b = b.broadcast(&[&batch[..], &[depth, cols]].concat()).transposed().repeat(rank, rows);
        let (name, addend) = match form {
            Form::Plain => ("plain", None),
            Form::Absolute => ("absolute", None),
            Form::AddedTo(addend) => ("added", Some(addend)),
            Form::SubtractedFrom(addend) => ("subtracted", Some(addend)),
        };
        let mut step = Step::default();
        let addend = addend.map(|addend| ("addend", addend.broadcast(&shape).repeat(rank + 2, 1), Use::Read));
        for (name, tensor, used) in
            [("a", a.clone(), Use::Read), ("b", b.clone(), Use::Read), ("result", result.clone(), Use::Write)]
                .into_iter()
                .chain(addend)
        {
            // Tiling must not make the box look as if it were for the members.
            let tiled = tiled(&tensor);
            if self.member_axes(&tiled.shape[..rank + 2]) != lead {
                return Err(Obstacle::Coupled);
            }
            self.bind(&mut step, name, &tiled, rank + 2, used)?;
        }
        // Neighbouring threads should read neighbouring entries of the larger factor.
        let along_depth = if rows >= cols { a.strides[rank + 2] == 1 } else { b.strides[rank + 2] == 1 };
        let sizes = [("down", down), ("across", across), ("depth", depth), ("parts", parts)];
        step.fields.extend(sizes.map(|(name, size)| (name, size.into())));
        step.fields.extend([
            ("form", name.into()),
            ("parts_first", along_depth.into()),
            ("unrolled", (depth <= MOST_UNROLLED).into()),
        ]);
        let tiles = count / (down * across);
        (step.items, step.inner_iterations) =
            (tiles * parts, if depth <= MOST_UNROLLED { 0 } else { depth.div_ceil(parts) });
        self.widest = self.widest.max(count);
        if rows == 1 || cols == 1 {
            self.thin_work = self.thin_work.saturating_add(count.saturating_mul(depth));
        }
        self.add_step("product", tiles, count.saturating_mul(depth), step);
        if parts == 1 {
            return Ok(result.at(rank + 2, 0));
        }
        let formula = Formula::new(result.dtype);
        self.reduce(
            Reducer::Sum,
            &Entries { formula: &formula, value: formula.load(&result), shape: &result.shape, new_nan: 0 },
            &[rank + 2],
        )
    }

    /// The rows and columns of a product that one thread owns. A larger tile takes fewer loads for each multiply-add, but
    /// leaves fewer threads at work.
    fn tile(&self, [rows, cols]: [u64; 2], count: u64) -> [u64; 2] {
        let divisors = |extent: u64| (1..=4).filter(move |side| extent.is_multiple_of(*side));
        let tiles = divisors(rows).flat_map(|down| divisors(cols).map(move |across| [down, across]));
        let loads = |&[down, across]: &[u64; 2]| {
            (self.layout.members * count / (down * across)).div_ceil(self.layout.threads) * (down + across)
        };
        tiles.filter(|[down, across]| down * across <= 8).min_by_key(loads).unwrap_or([1, 1])
    }

    /// Fills `picked` with the entries of `whole` at these indices along an axis.
    pub fn take(&mut self, whole: &Tensor, axis: usize, indices: &Tensor, picked: &Tensor) -> Fit<()> {
        self.at_indices(whole, axis, indices, picked, [Use::ReadAtIndex, Use::Write])
    }

    /// Writes `picked` into `whole` at one index of an axis.
    pub fn put(&mut self, whole: &Tensor, axis: usize, index: &Tensor, picked: &Tensor) -> Fit<()> {
        self.at_indices(whole, axis, index, picked, [Use::WriteAtIndex, Use::Read])
    }

    fn at_indices(
        &mut self,
        whole: &Tensor,
        axis: usize,
        indices: &Tensor,
        picked: &Tensor,
        uses: [Use; 2],
    ) -> Fit<()> {
        let (rank, length, count) = (picked.rank(), whole.shape[axis], self.entries(&picked.shape));
        let indexed_last: Vec<usize> = (0..whole.rank()).filter(|&other| other != axis).chain([axis]).collect();
        let whole =
            indices.shape.iter().rev().fold(whole.permuted(&indexed_last), |whole, &extent| whole.repeat(axis, extent));
        let indices = (axis + indices.rank()..rank)
            .fold(indices.clone(), |indices, _| indices.repeat(indices.rank(), 1))
            .broadcast(&picked.shape);
        let mut step = Step {
            fields: vec![("length", length.into()), ("puts", (uses[1] == Use::Read).into())],
            ..Step::default()
        };
        for (name, tensor, used) in
            [("whole", &whole, uses[0]), ("picked", picked, uses[1]), ("indices", &indices, Use::Read)]
        {
            self.bind(&mut step, name, tensor, rank, used)?;
        }
        self.add_step("take", count, count, step);
        Ok(())
    }
}
