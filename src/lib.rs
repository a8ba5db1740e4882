//! Dense matrix pipelines on any GPU, in one submission.
//!
//! A matrix loop on a GPU is slow when each iteration is a launch, a wait or a copy. Here a [`Plan`]
//! records every iteration of every operation into one command encoder, in real or complex floats or in exact
//! arithmetic, and the host reads nothing until the end.
//!
//! ```
//! use kronwave::ndarray::array;
//! use kronwave::{F32, Gpu};
//!
//! let gpu = Gpu::new()?;
//! let (a, v) = (array![[2.0, 1.0], [1.0, 1.0]], array![1.0, 0.0]);
//! assert_eq!(gpu.solve(&a, &v)?, array![1.0, -1.0].into_dyn());
//!
//! let mut plan = gpu.plan(F32);
//! let (a, v) = (plan.input(&a)?, plan.input(&v)?);
//! let cube = plan.power(a, 3)?;
//! let image = plan.matmul(cube, v)?;
//! let [image] = plan.run([image])?;
//! assert_eq!(image, array![13.0, 8.0].into_dyn());
//! # Ok::<(), kronwave::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | run one operation on floats | the methods of [`Gpu`] |
//! | chain operations | [`Plan`] |
//! | compute mod m or in GF(2ᵏ) | [`Modular`], [`Modular64`], [`BinaryField`] |
//! | solve over the integers and fractions | [`exact`] |
//! | write your own loop, with operators and closures | [`Plan::build`], [`Plan::for_range`] |
//! | write a pipeline as a formula or a script | [`Plan::eval`], [`Plan::script`] |
//! | rerun with new inputs, read statistics, or keep results on the device | [`Prepared`], [`DeviceArray`] |
//! | make a result larger than memory | [`Bands`] |
//! | choose an adapter or set limits | [`Options`] |
//! | share your own wgpu device, buffers and encoder | `Gpu::from_wgpu`, with the feature `wgpu-31` |
//! | read and write files | [`io`] |
//! | bind the library to another language, or mix types | [`untyped`], [`advice`] |
//!
//! | Feature | Adds |
//! |---|---|
//! | `cli`, on by default | the `kronwave` command; a library turns it off with `default-features = false` |
//! | `wgpu-31` | the items that take or give wgpu's types, and `kronwave::wgpu` |
//! | `static-dxc` | Direct3D's faster shader compiler, linked in; only on x86-64 Windows with MSVC |
//!
//! Kronwave is a poor choice for one small operation, where opening the device costs more than a CPU needs
//! for all of it, and it has nothing for sparse matrices.

#![warn(missing_docs, missing_debug_implementations, unnameable_types, clippy::missing_errors_doc)]

pub mod advice;
mod algorithms;
mod context;
mod dtype;
mod error;
pub mod exact;
mod gpu;
mod graph;
mod integer;
pub mod io;
mod kernels;
mod ops;
mod plan;
mod program;
mod record;
mod report;
mod resident;
mod script;
mod settings;
mod text;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

pub use context::Gpu;
pub use dtype::{
    BinaryField, C64, C128, DType, Element, F32, F64, Float, Modular, Modular64, NumberSystem, Ring, Scalar,
};
pub use error::{Cause, Error, ErrorKind, Place, Reason, Result, Singular};
pub use graph::{Argument, Explanation, Stage, Value};
pub use integer::Integer;
/// The version of ndarray whose arrays go in and come out.
pub use ndarray;
/// The crate of the complex entries in host arrays.
pub use num_complex;
pub use ops::{Builder, Expr, Round};
#[cfg(feature = "wgpu-31")]
pub use plan::Recorded;
pub use plan::{Bands, DeviceArray, Outcome, Plan, Prepared, untyped};
pub use report::{KernelStats, Report, Stats, Warning};
pub use script::Script;
pub use settings::{Adapter, Options, Tuning};
pub use text::printable;
/// The version of wgpu that [`Gpu::from_wgpu`] takes. Needs the feature `wgpu-31`.
#[cfg(feature = "wgpu-31")]
pub use wgpu;
