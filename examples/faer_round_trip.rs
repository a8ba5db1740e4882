//! faer's matrices in and out: a controllability Gramian on the GPU, and its eigenvalues in faer.
//!
//!     cargo run --release --example faer_round_trip

use std::error::Error;

use faer::{Mat, MatRef, Side};
use kronwave::Gpu;
use kronwave::ndarray::Array2;

const ORDER: usize = 200;

/// faer pads its columns, so its entries are no slice that ndarray could borrow.
fn to_ndarray(matrix: &Mat<f32>) -> Array2<f32> {
    Array2::from_shape_fn(matrix.shape(), |index| matrix[index])
}

fn main() -> Result<(), Box<dyn Error>> {
    // Heat that drifts along a leaky rod, which is driven at one end.
    let a = Mat::from_fn(ORDER, ORDER, |row, col| match row as isize - col as isize {
        -1 => 0.2f32,
        0 => 0.45,
        1 => 0.3,
        _ => 0.0,
    });
    let b = Mat::from_fn(ORDER, 1, |row, _| f32::from(row == 0));
    let q = &b * b.transpose();

    let gramian = Gpu::new()?.lyapunov(&to_ndarray(&a), &to_ndarray(&q))?;
    // Results are in row-major order, which faer can look at where it lies.
    let gramian = MatRef::from_row_major_slice(gramian.as_slice().ok_or("the result has gaps")?, ORDER, ORDER);

    let residual = (&a * gramian * a.transpose() + &q - gramian).norm_max() / gramian.norm_max();
    let eigenvalues = gramian.self_adjoint_eigenvalues(Side::Lower).map_err(|error| format!("{error:?}"))?;
    println!("relative residual, by faer: {residual:.1e}");
    println!("largest eigenvalues: {:.4?}", &eigenvalues[ORDER - 4..]);
    Ok(())
}
