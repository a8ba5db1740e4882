//! `extended_convert.wgsl`: between floats and extended numbers.

use super::extended::four_strides;
use super::log_sizes::LogSizes;
use crate::Result;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params};

params!(Params {
    extent: [u32; 4],
    offsets: [u32; 4],
    strides0: [u32; 4],
    strides1: [u32; 4],
    strides2: [u32; 4],
    strides3: [u32; 4]
});

/// A pass over a box of four axes. A tensor with just those holds floats, and one with a fifth holds extended numbers.
/// The source or the result is of the second kind.
pub(crate) struct Conversion<'a> {
    source: &'a Tensor,
    balance: Option<[&'a LogSizes; 2]>,
}

impl<'a> Conversion<'a> {
    pub fn of(source: &'a Tensor) -> Self {
        Self { source, balance: None }
    }

    /// Scales each matrix so that its size, `own`, meets that of its partner in a Kronecker product.
    pub fn balanced(self, own: &'a LogSizes, partner: &'a LogSizes) -> Self {
        Self { balance: Some([own, partner]), ..self }
    }

    /// Stores the entries.
    pub fn store(&self, recorder: &mut Recorder, result: &Tensor) -> Result<()> {
        self.record(recorder, Some(result), None)
    }

    /// Raises `sizes` to those of the entries and of their errors, and stores the entries if there is a result.
    /// The conversion is not balanced.
    pub fn measure(&self, recorder: &mut Recorder, result: Option<&Tensor>, sizes: &LogSizes) -> Result<()> {
        self.record(recorder, result, Some(sizes))
    }

    fn record(&self, recorder: &mut Recorder, result: Option<&Tensor>, sizes: Option<&LogSizes>) -> Result<()> {
        let shape = &result.unwrap_or(self.source).shape[..4];
        let spread = |tensor: &Tensor| tensor.broadcast(&[shape, &tensor.shape[4..]].concat());
        let mut tensors = vec![spread(self.source)];
        tensors.extend(self.balance.iter().flatten().map(|sizes| spread(&sizes.over_box())));
        let read = tensors.len();
        tensors.extend(result.cloned().into_iter().chain(sizes.map(|sizes| spread(&sizes.over_box()))));

        let kind = |tensor: &Tensor| if tensor.rank() == 5 { "extended" } else { tensor.dtype.wgsl() };
        let base = result.filter(|result| result.rank() == 5).unwrap_or(self.source).dtype;
        let launch = Launch::new("extended_convert", base)
            .define("source", kind(self.source))
            .define("result", result.map_or("none", kind))
            .define("balanced", self.balance.is_some())
            .define("measured", sizes.is_some());
        for piece in Space::new(shape, &tensors.iter().collect::<Vec<_>>(), 4 * TRAFFIC).pieces(recorder.target)? {
            let operands = [0, 1, 2, 3].map(|slot| piece.operands.get(slot));
            let offsets = operands.map(|operand| operand.map_or(0, |operand| operand.offset));
            let [strides0, strides1, strides2, strides3] = operands.map(|operand| operand.map_or([0; 4], four_strides));
            let extent = [0, 1, 2, 3].map(|axis| piece.extent[axis]);
            let params = Params { extent, offsets, strides0, strides1, strides2, strides3 };
            let launch = launch.clone().bind(&piece.operands, tensors.len() - read);
            recorder.dispatch(launch, &params, piece.volume().div_ceil(256), piece.work)?;
        }
        Ok(())
    }
}
