//! One thin wrapper a shader: its parameters, its tile and its grid. Wrappers record steps and never submit.

mod arrange;
mod book;
mod determinant;
mod dot;
mod doubt;
mod elementwise;
mod extended;
mod extended_convert;
mod final_verdict;
mod formula;
mod full_rank;
mod gemm;
mod invert_small;
mod irregular;
mod jump;
mod launch;
mod log_sizes;
mod lu;
mod panel;
mod peak;
mod pieces;
mod probe;
mod product;
mod rebalance;
mod recorder;
mod seams;
mod settle;
mod status;
mod tall;
mod tensor;
mod units;

pub(crate) use arrange::{Form, arrange};
pub(crate) use book::{Book, Eliminated};
pub(crate) use determinant::{determinant, determinant_value};
pub(crate) use doubt::doubt_above;
pub(crate) use elementwise::{Alarm, copy, elementwise, elementwise_with, fill};
pub(crate) use extended::{EXTENDED_WEIGHT, Extended, extended_product, extended_steps, steps_in_workgroup};
pub(crate) use extended_convert::Conversion;
pub(crate) use final_verdict::{Findings, final_verdict};
pub(crate) use formula::{Formula, Term};
pub(crate) use full_rank::detect_full_rank;
pub(crate) use invert_small::{fits_registers, invert_small};
pub(crate) use irregular::irregular;
pub(crate) use jump::{Jump, jump};
pub(crate) use log_sizes::{LogSizes, ratio, term_sizes};
pub(crate) use lu::{Lu, Pivoting};
pub(crate) use panel::{Panels, extract_leads};
pub(crate) use peak::{LEVEL_OF_ONE, Scales, level_of, level_value, peak, scaled_peak};
pub(crate) use probe::probe;
pub(crate) use product::{Mode, folded_product, product};
pub(crate) use rebalance::rebalance;
pub(crate) use recorder::Recorder;
pub(crate) use seams::{Rebalanced, seams};
pub(crate) use settle::{Ending, Series, settle};
pub(crate) use status::{Attempt, Check, Estimate, Method, Verdict};
pub(crate) use tensor::{Tensor, segment_length};

/// Declares a kernel's parameters: its shader's `Params` after the leading `step`. The names and
/// offsets are compared with the shader's whenever that is compiled.
macro_rules! params {
    ($name:ident { $($field:ident $(: $type:ty)?),* $(,)? }) => {
        #[repr(C)]
        #[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
        pub(super) struct $name {
            $(pub $field: params!(@type $($type)?),)*
        }

        impl $crate::kernels::launch::Parameters for $name {
            const FIELDS: $crate::program::Fields = &[$((stringify!($field), std::mem::offset_of!($name, $field))),*];
        }
    };
    (@type) => { u32 };
    (@type $type:ty) => { $type };
}
use params;
