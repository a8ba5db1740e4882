//! `final_verdict.wgsl`: the verdict of careful elimination.

use super::verdict::Verdict;
use crate::Result;
use crate::dtype::DType;
use crate::record::{Launch, Recorder, Space, TRAFFIC, Tensor, params};

params!(Params { batch, order, findings, tolerated_error, strict, verdict, refused, first_bit });

/// Words for each matrix of a batch, as the shader describes them. Each accessor gives [batch].
#[derive(Clone)]
pub(crate) struct Findings(pub Tensor);

impl Findings {
    pub fn zeros(recorder: &mut Recorder, batch: u64) -> Result<Self> {
        recorder.zeros(DType::WORDS, &[batch, 5]).map(Self)
    }

    pub fn error(&self) -> Tensor {
        self.0.at(1, 0)
    }

    pub fn weighted_squares(&self) -> Tensor {
        self.0.at(1, 1)
    }

    pub fn largest_entry(&self) -> Tensor {
        self.0.at(1, 2)
    }

    pub fn largest_pivot(&self) -> Tensor {
        self.0.at(1, 3)
    }

    /// Before the verdict, whether the matrix is exactly singular; after it, whether the result means nothing.
    pub fn spoiled(&self) -> Tensor {
        self.0.at(1, 4)
    }
}

/// Judges the matrices `a`, which start at position `first` of the verdict `judged`.
///
/// An error whose log magnitude is below `tolerated_error` lifts the refusal of an ill-conditioned matrix. With
/// `strict`, the result of every refused matrix is spoiled.
pub(crate) fn final_verdict(
    recorder: &mut Recorder,
    a: &Tensor,
    findings: &Findings,
    tolerated_error: u32,
    strict: bool,
    (judged, first): (Verdict, u64),
) -> Result<()> {
    for piece in Space::new(&a.shape[..1], &[&findings.0], TRAFFIC).pieces(recorder.target)? {
        let (verdict, refused, first_bit) = judged.words(first + piece.start[0]);
        let (batch, order, findings) = (piece.extent[0], a.shape[1] as u32, piece.operands[0].offset);
        let params =
            Params { batch, order, findings, tolerated_error, strict: strict.into(), verdict, refused, first_bit };
        let launch = Launch::new("final_verdict", a.dtype).bind(&piece.operands, 1);
        recorder.dispatch(launch, &params, piece.volume().div_ceil(64), piece.work)?;
    }
    Ok(())
}
