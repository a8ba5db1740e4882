//! The log sizes of `common/log_size.wgsl`, with `term_sizes.wgsl` and `ratio.wgsl`.

use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params};

const LOG_SIZE_OF_ONE: u32 = 1 << 30;

params!(Terms { pairs, terms, a, b, factor_batch, factor_term, out, out_batch, least });
params!(Ratio { above: [u32; 4], below: [u32; 4], out: [u32; 4], batch, matrices });

/// For each of some matrices, the log sizes of its largest entry and of its largest error: [batch, matrices, 2].
#[derive(Clone)]
pub(crate) struct LogSizes(pub Tensor);

impl LogSizes {
    pub fn zeros(recorder: &mut Recorder, batch: u64, matrices: u64) -> Result<Self> {
        recorder.zeros(DType::WORDS, &[batch, matrices, 2]).map(Self)
    }

    /// Broadcast over the rows and columns.
    pub(super) fn over_box(&self) -> Tensor {
        self.0.repeat(2, 1).repeat(2, 1)
    }

    /// [batch, matrices]
    pub fn entries(&self) -> Tensor {
        self.0.at(2, 0)
    }

    /// [batch, matrices]
    pub fn errors(&self) -> Tensor {
        self.0.at(2, 1)
    }

    /// A new status word with the log magnitude of the largest relative error in the batch.
    pub fn worst_error(&self, recorder: &mut Recorder) -> Result<u32> {
        let word = recorder.status(1)?;
        ratio(recorder, &self.errors(), &self.entries(), &recorder.status_tensor(word)).map(|()| word)
    }
}

/// Raises `out`, with one matrix for each pair, to the sizes of the Kronecker products of `a` and `b`, which have one
/// layout, and to that of the identity if it counts too.
pub(crate) fn term_sizes(
    recorder: &mut Recorder,
    [a, b]: [&LogSizes; 2],
    with_identity: bool,
    out: &LogSizes,
) -> Result<()> {
    for piece in
        Space::new(&a.0.shape[..2], &[&a.0, &b.0, &out.0.broadcast(&a.0.shape)], TRAFFIC).pieces(recorder.target)?
    {
        let [a, b, out] = [0, 1, 2].map(|index| &piece.operands[index]);
        let params = Terms {
            pairs: piece.extent[0],
            terms: piece.extent[1],
            a: a.offset,
            b: b.offset,
            factor_batch: a.strides[0],
            factor_term: a.strides[1],
            out: out.offset,
            out_batch: out.strides[0],
            least: if with_identity { LOG_SIZE_OF_ONE } else { 0 },
        };
        // Log sizes are the same for both types of float, so they share one shader.
        let launch = Launch::new("term_sizes", DType::F32).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(256), piece.work)?;
    }
    Ok(())
}

/// Raises `out`, which broadcasts to two matrices of log sizes, to the log magnitudes of their ratios.
pub(crate) fn ratio(recorder: &mut Recorder, above: &Tensor, below: &Tensor, out: &Tensor) -> Result<()> {
    for piece in
        Space::new(&above.shape, &[above, below, &out.broadcast(&above.shape)], TRAFFIC).pieces(recorder.target)?
    {
        let [above, below, out] =
            [0, 1, 2].map(|index| &piece.operands[index]).map(|at| [at.offset, at.strides[0], at.strides[1], 0]);
        let params = Ratio { above, below, out, batch: piece.extent[0], matrices: piece.extent[1] };
        let launch = Launch::new("ratio", DType::F32).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(256), piece.work)?;
    }
    Ok(())
}
