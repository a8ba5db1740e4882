//! What the command and bindings tell their users about floats: which type a job runs in, and when its integers were
//! rounded. Messages name no option, so that each caller can add its own remedy.

mod float_choice;
mod growth;
mod integers;
mod origin;
mod residues;

pub use float_choice::{FloatChoice, narrowed};
pub use integers::IntegerWatch;
pub use origin::Origin;
