//! Gauss-Jordan inversion in one submission, beside faer and beside a submission for each pivot.
//!
//! `cargo run --release --example inverse`

mod support;

use faer::MatRef;
use faer::linalg::solvers::DenseSolveCore;
use kronwave::ndarray::{Array1, Array2, Axis, concatenate};
use kronwave::{DeviceArray, F32, Gpu, Result};

fn main() -> Result<()> {
    let (gpu, orders) = support::open([24, 200], [88, 1000])?;
    for order in orders {
        println!("The inverse of a {order}×{order} matrix:");
        // The large entries are off the diagonal, so elimination has to pivot.
        let mut a = support::random(order, order) - 1.0;
        (0..order).for_each(|row| a[[row, (row + 1) % order]] = order as f32);

        let mut plan = gpu.plan(F32);
        let a_in = plan.input(&a)?;
        let inverse = plan.inverse(a_in)?;
        let (inverse, stats) = support::second_run(&mut plan.prepare(&[inverse])?, &[(a_in, &a)])?;

        let matrix = MatRef::from_row_major_slice(support::entries(&a), order, order);
        let (wanted, cpu_ms) = support::second_call(|| matrix.partial_piv_lu().inverse());
        let wanted: Vec<f32> = (0..order * order).map(|index| wanted[(index / order, index % order)]).collect();
        support::report(&stats, "faer's LU", cpu_ms);
        support::check(&inverse, &wanted)?;

        let (inverse, naive_ms) = support::second_call(|| pivot_by_pivot(&gpu, &a));
        support::report_naive("pivot", naive_ms, &stats);
        support::check(&inverse?, &wanted)?;
    }
    Ok(())
}

/// The loop as it is first written: [A | I] stays on the device, and the host reads each column to choose its pivot.
fn pivot_by_pivot(gpu: &Gpu, a: &Array2<f32>) -> Result<Array2<f32>> {
    let order = a.nrows();
    let start = concatenate![Axis(1), a.view(), Array2::eye(order)];
    let unit = |length: usize, place: usize| Array1::from_shape_fn(length, |index| f32::from(index == place));
    let (mut column, mut pivots, mut on_device) = (a.column(0).to_vec(), Vec::new(), None::<DeviceArray<F32>>);
    let mut unused: Vec<usize> = (0..order).collect();
    while let Some(best) =
        (0..unused.len()).max_by(|&i, &j| column[unused[i]].abs().total_cmp(&column[unused[j]].abs()))
    {
        let pivot = unused.swap_remove(best);
        pivots.push(pivot);
        let factors =
            Array2::from_shape_fn((order, 1), |(row, _)| (column[row] - f32::from(row == pivot)) / column[pivot]);
        let (this_row, next_column) = (unit(order, pivot), unit(2 * order, pivots.len()));

        let mut plan = gpu.plan(F32);
        let table = match &on_device {
            Some(table) => plan.input_device(table)?,
            None => plan.input(&start)?,
        };
        let (factors, this_row, next_column) =
            (plan.input(&factors)?, plan.input(&this_row)?, plan.input(&next_column)?);
        let pivot_row = plan.matmul(this_row, table)?;
        let multiples = plan.mul(factors, pivot_row)?;
        let table = plan.sub(table, multiples)?;
        let next_column = plan.matmul(table, next_column)?;
        let mut prepared = plan.prepare(&[table, next_column])?;
        prepared.run_on_device()?;
        column = prepared.result(next_column)?.read()?.into_iter().collect();
        on_device = Some(prepared.result(table)?);
    }
    let table = on_device.map_or(Ok(start.into_dyn()), |table| table.read())?;
    Ok(Array2::from_shape_fn((order, order), |(row, col)| table[[pivots[row], order + col]]))
}
