//! Copies and fills, which are the simplest uses of `elementwise.wgsl`, and the new arrays that are made with them.

use super::elementwise::assign;
use super::join::join;
use crate::Result;
use crate::dtype::DType;
use crate::record::{Formula, Recorder, Tensor, Term};

/// Copies a tensor, broadcast and converted as `result` needs. Residues are reduced by a smaller modulus.
pub(crate) fn copy(recorder: &mut Recorder, source: &Tensor, result: &Tensor) -> Result<()> {
    match (source.dtype.is_complex(), result.dtype.is_complex()) {
        (false, true) => copy(recorder, source, &result.part(0)).and_then(|()| fill(recorder, &result.part(1), 0)),
        _ => assign(recorder, &result.as_reals(), |f| f.read(&source.as_reals())),
    }
}

/// Sets every entry to these bits, or both parts of a complex one.
pub(crate) fn fill(recorder: &mut Recorder, result: &Tensor, bits: u64) -> Result<()> {
    let result = &result.as_reals();
    // All exact types of one word share a shader.
    let is_word = !result.dtype.rounds() && result.dtype.bytes() == 4;
    assign(recorder, &if is_word { result.read_as(DType::WORDS) } else { result.clone() }, |f| f.constant(bits))
}

impl Recorder<'_> {
    /// A dense tensor with undefined contents.
    pub fn alloc(&mut self, dtype: DType, shape: &[u64]) -> Result<Tensor> {
        let tensor = self.declare(dtype, shape)?;
        if self.target.options.poison {
            self.unconditionally(|recorder| fill(recorder, &tensor, u64::MAX))?;
        }
        Ok(tensor)
    }

    pub fn zeros(&mut self, dtype: DType, shape: &[u64]) -> Result<Tensor> {
        let tensor = self.declare(dtype, shape)?;
        self.unconditionally(|recorder| fill(recorder, &tensor, 0))?;
        Ok(tensor)
    }

    /// A dense tensor that holds a formula.
    pub fn computed(&mut self, dtype: DType, shape: &[u64], build: impl FnOnce(&Formula) -> Term) -> Result<Tensor> {
        let result = self.alloc(dtype, shape)?;
        assign(self, &result, build).map(|()| result)
    }

    /// A dense copy, converted to `dtype`.
    pub fn converted(&mut self, tensor: &Tensor, dtype: DType) -> Result<Tensor> {
        let result = self.alloc(dtype, &tensor.shape)?;
        copy(self, tensor, &result).map(|()| result)
    }

    /// The complex tensor that has these parts, which is a copy unless they lie side by side already.
    pub fn joined(&mut self, real: &Tensor, imaginary: &Tensor) -> Result<Tensor> {
        if let Some(whole) = Tensor::of_parts(real, imaginary) {
            return Ok(whole);
        }
        let result = self.alloc(real.dtype.complex().unwrap_or(real.dtype), &real.shape)?;
        let parts = [real, imaginary].map(|part| part.repeat(part.rank(), 1));
        join(self, parts.each_ref(), &result.as_reals()).map(|()| result)
    }

    /// The tensor itself if it has this type, and else a dense copy that has.
    pub fn as_type(&mut self, tensor: &Tensor, dtype: DType) -> Result<Tensor> {
        if tensor.dtype == dtype { Ok(tensor.clone()) } else { self.converted(tensor, dtype) }
    }

    /// The tensor itself if it is dense, and else a dense copy.
    pub fn dense(&mut self, tensor: &Tensor) -> Result<Tensor> {
        if tensor.is_dense() { Ok(tensor.reshape(&tensor.shape)) } else { self.converted(tensor, tensor.dtype) }
    }

    /// The tensor as a result: dense, and alone in buffers that outlive the run.
    pub fn output(&mut self, tensor: &Tensor) -> Result<Tensor> {
        let result = if self.is_alone(tensor) { tensor.clone() } else { self.converted(tensor, tensor.dtype)? };
        self.keep(&result);
        Ok(result)
    }
}
