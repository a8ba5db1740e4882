//! The checks, given results that are known to be right or wrong.

use kronwave::ndarray::{Array2, ArrayD, ArrayRef, Axis, Dimension, arr0, array, stack};
use kronwave::{F32, F64, Integer, Modular};

use super::verdict::Verdict;
use super::*;
use crate::bench::shared_gpu;

fn wide<D: Dimension>(array: &ArrayRef<f64, D>) -> ArrayD<f64> {
    array.to_owned().into_dyn()
}

fn narrow<D: Dimension>(array: &ArrayRef<f64, D>) -> ArrayD<f32> {
    array.mapv(|entry| entry as f32).into_dyn()
}

fn pair(first: &Array2<f64>, second: &Array2<f64>) -> ArrayD<f64> {
    stack![Axis(0), *first, *second].into_dyn()
}

/// The matrix of the recurrence with these coefficients.
fn companion(first_row: &[f64]) -> ArrayD<f64> {
    let entry = |(row, col): (usize, usize)| if row == 0 { first_row[col] } else { f64::from(row == col + 1) };
    Array2::from_shape_fn((first_row.len(), first_row.len()), entry).into_dyn()
}

/// These two give the result in parts that end in the middle of a row.
fn kron_sum(a: &ArrayD<f64>, b: &ArrayD<f64>, terms: u64, result: &ArrayD<f64>) -> Finding {
    let mut check = KronSumCheck::new(F64, a, b, &terms.into(), None);
    result.as_slice().unwrap().chunks(7).for_each(|part| check.take(part));
    check.finish()
}

fn iterate(m: &ArrayD<f64>, v: &ArrayD<f64>, steps: usize, skip: u64, result: &ArrayD<f64>) -> Finding {
    let mut check = IterateCheck::new(F64, m, v, steps, &skip.into());
    result.as_slice().unwrap().chunks(7).for_each(|part| check.take(part));
    check.finish()
}

#[track_caller]
fn assert_right(finding: Finding) {
    assert!(finding.members > 0 && finding.overall_error() < 1e-4, "{finding:?}");
}

#[track_caller]
fn assert_wrong(finding: Finding) {
    assert!(matches!(judge::<f64>(finding, false, false), Verdict::Wrong(_)), "{finding:?}");
}

/// The result of two members passes, and fails at the second once that one's sign is changed.
#[track_caller]
fn assert_second_member_counts(mut result: ArrayD<f64>, check: impl Fn(&ArrayD<f64>) -> Finding) {
    assert_right(check(&result));
    result.index_axis_mut(Axis(0), 1).mapv_inplace(|entry| -entry);
    let finding = check(&result);
    assert_eq!((finding.worst, finding.error.round()), (1, 2.0), "{finding:?}");
}

#[test]
fn a_large_member_hides_no_error_of_a_small_one() {
    let (a, eye, two) = (array![[2.0, 1.0], [1.0, 1.0]], Array2::eye(2), Integer::from(2));
    let (square, inverted) = (a.dot(&a), array![[1.0, -1.0], [-1.0, 2.0]]);
    let scaled = |matrix: &Array2<f64>, scale: f64| pair(&(matrix * scale), matrix);
    let (batch, one) = (scaled(&a, 1e20), wide(&a));

    assert_second_member_counts(scaled(&square, 1e20), |c| matmul(F64, &batch, &one, c));
    assert_second_member_counts(scaled(&square, 1e40), |p| power(F64, &batch, &two, p));
    assert_second_member_counts(&batch * 3.0, |product| kron(F64, &batch, &wide(&array![[3.0]]), product));
    assert_second_member_counts(scaled(&inverted, 1e20), |x| inverse(F64, &scaled(&a, 1e-20), x));
    assert_second_member_counts(scaled(&eye, 1e20), |x| solve(F64, &one, &batch, x));
    assert_second_member_counts(wide(&array![1e40, 1.0]), |got| det(F64, &batch, got));
    assert_second_member_counts(&batch + &eye, |sum| kron_sum(&batch, &wide(&array![[1.0]]), 2, sum));
    assert_second_member_counts(scaled(&square, 1e20), |states| iterate(&one, &batch, 1, 0, states));
    let half = wide(&(&eye / 2.0));
    assert_second_member_counts(&batch * 1.25, |y| kron_sum_apply(F64, &half, &half, &two, &batch, y));
    assert_second_member_counts(&batch / 0.75, |x| lyapunov(F64, &half, &batch, x));

    let formula = |text: &str, result: &ArrayD<f64>| {
        let mut graph = kronwave::untyped::Graph::new(kronwave::DType::F64).unwrap();
        let input = graph.placeholder(graph.number_type(), batch.shape()).unwrap();
        let value = graph.eval(text, &[("S", input)]).unwrap();
        let mut check = Check::of_formula(shared_gpu(), F64, &graph, value, vec![&batch]).unwrap();
        check.take(result.as_slice().unwrap());
        check.finish().unwrap()
    };
    assert_second_member_counts(&batch * 2.0, |y| formula("2 * S", y));
    assert_second_member_counts(wide(&array![3e20, 3.0]), |y| formula("trace(S)", y));
}

#[test]
fn one_wrong_entry_of_a_wide_matrix_is_measured_against_the_largest_entry() {
    let (a, b) = (wide(&Array2::ones((300, 1))), wide(&Array2::ones((1, 10_000))));
    let mut c = wide(&Array2::ones((300, 10_000)));
    c[[123, 4567]] = 0.95;
    assert!((matmul(F64, &a, &b, &c).error - 0.05).abs() < 1e-9);
}

#[test]
fn squaring_on_the_host_neither_fails_a_right_result_nor_passes_its_own() {
    // A − I has the square 0, so Aⁿ = I + n (A − I).
    let (a, n) = (array![[3.0, 4.0], [-1.0, -1.0]], 1e9);
    let (exponent, right) = (Integer::from(n as u64), Array2::eye(2) + n * (&a - Array2::<f64>::eye(2)));
    assert_right(power(F64, &wide(&a), &exponent, &wide(&right)));
    let squared = reference::advance(&Host::F64, a.view(), &exponent, Array2::eye(2));
    assert_wrong(power(F64, &wide(&a), &exponent, &wide(&squared)));

    let sum = n * Array2::<f64>::eye(2) + n * (n - 1.0) / 2.0 * (&a - Array2::<f64>::eye(2));
    assert_right(kron_sum(&wide(&a), &wide(&array![[1.0]]), n as u64, &wide(&sum)));

    let (counter, start) = (companion(&[4.0, -6.0, 4.0, -1.0]), wide(&array![4.0, 3.0, 2.0, 1.0]));
    for (steps, skip) in [(10_000, 0), (3, 1_000_000_000)] {
        let states = Array2::from_shape_fn((steps, 4), |(step, col)| (skip + step + 5 - col) as f64);
        assert_right(iterate(&counter, &start, steps, skip as u64, &wide(&states)));
        assert_wrong(iterate(&counter, &start, steps, skip as u64, &wide(&(states * 0.0))));
    }
}

#[test]
fn a_residual_of_zero_does_not_confirm_a_solution() {
    let entry = |(row, col): (usize, usize)| f64::from(row == col) - 1000.0 * f64::from(row + 1 == col);
    let a = Array2::from_shape_fn((10, 10), entry);
    let (b, ones) = (wide(&a.sum_axis(Axis(1))), ArrayD::ones(vec![10]));
    assert_right(solve(F64, &wide(&a), &b, &ones));
    let off = ArrayD::from_shape_fn(vec![10], |at| 1.0 + 2e8 / 1000f64.powi(at[0] as i32));
    let finding = solve(F64, &wide(&a), &b, &off);
    assert!(finding.residual.unwrap() < 1e-15 && (finding.error / 2e8 - 1.0).abs() < 1e-6, "{finding:?}");

    let (near_one, one) = (wide(&array![[1.0 - 2f64.powi(-40)]]), wide(&array![[1.0]]));
    assert_right(stein(F64, &near_one, &one, &one, &(&one * 2f64.powi(40))));
    let finding = stein(F64, &near_one, &one, &one, &(&one * 2f64.powi(41)));
    assert!(finding.residual.unwrap() < 1e-11 && (finding.error - 1.0).abs() < 1e-4, "{finding:?}");
}

#[test]
fn a_stein_equation_whose_series_diverges_is_checked() {
    let (a, b) = (array![[2.0, 1.0], [-1.0, 3.0]], array![[1.0, 2.0, 0.0], [0.0, 4.0, 1.0], [1.0, 0.0, -2.0]]);
    let x = array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    let c = wide(&(&x - a.dot(&x).dot(&b)));
    assert_right(stein(F64, &wide(&a), &wide(&b), &c, &wide(&x)));
    assert_wrong(stein(F64, &wide(&a), &wide(&b), &c, &wide(&-x)));
}

#[test]
fn determinants_that_f64_elimination_misses_are_judged() {
    let singular = wide(&array![[3.0, 7.0, 10.0], [11.0, 5.0, 16.0], [13.0, 9.0, 22.0]]);
    assert_right(det(F64, &singular, &wide(&arr0(0.0))));
    assert_right(log_det(F64, &singular, &wide(&array![0.0, f64::NEG_INFINITY])));
    assert_wrong(det(F64, &singular, &wide(&arr0(1e-14))));
    // Cassini's identity, for Fibonacci numbers near 2⁵⁰.
    let cassini = wide(&array![[1304969544928657.0, 806515533049393.0], [806515533049393.0, 498454011879264.0]]);
    assert_right(det(F64, &cassini, &wide(&arr0(-1.0))));
    assert_wrong(det(F64, &cassini, &wide(&arr0(0.0))));
    assert_wrong(log_det(F64, &cassini, &wide(&array![1.0, 0.0])));
}

#[test]
fn true_underflow_is_right_and_false_underflow_is_wrong() {
    let (tiny, zero) = (array![[1e-30, 2e-30], [3e-30, 4e-30]], Array2::zeros((2, 2)));
    assert_right(matmul(F32, &narrow(&tiny), &narrow(&tiny), &narrow(&zero)));
    assert_right(kron(F32, &narrow(&tiny), &narrow(&array![[1e-30]]), &narrow(&zero)));
    assert_right(power(F32, &narrow(&tiny), &5.into(), &narrow(&zero)));
    assert_right(solve(F32, &narrow(&(&tiny * 1e60)), &narrow(&tiny), &narrow(&zero)));
    assert_wrong(matmul(F64, &wide(&tiny), &wide(&tiny), &wide(&zero)));

    let (m, v) = (wide(&array![[0.5]]), wide(&array![2f64.powi(1000)]));
    assert_right(iterate(&m, &v, 1, 1499, &wide(&array![2f64.powi(-500)])));
    assert_wrong(iterate(&m, &v, 1, 1499, &wide(&array![0.0])));
}

#[test]
fn entries_near_the_largest_float_are_judged() {
    let (huge, eye) = (wide(&Array2::from_elem((40, 40), 1.7e308)), wide(&Array2::eye(40)));
    for (result, assert) in [(&huge, assert_right as fn(Finding)), (&-&huge, assert_wrong)] {
        assert(matmul(F64, &eye, &huge, result));
        assert(power(F64, &huge, &1.into(), result));
        assert(solve(F64, &eye, &huge, result));
        assert(stein(F64, &(&eye * 0.0), &eye, &huge, result));
        assert(kron_sum(&huge, &wide(&array![[1.0]]), 2, result));
    }
    assert!(solve(F64, &eye, &huge, &huge).residual < Some(1e-15));
}

#[test]
fn terms_that_cancel_are_no_failure_and_no_confirmation() {
    let (row, ones) = (narrow(&array![1e8, 1.0, -1e8]), narrow(&array![1.0, 1.0, 1.0]));
    let verdict = |got: f64| judge::<f32>(matmul(F32, &row, &ones, &narrow(&arr0(got))), false, false);
    assert!(matches!(verdict(1.0), Verdict::Verified(_)));
    assert_eq!(verdict(0.0), Verdict::Unconfirmed("terms that cancel leave fewer than two digits in it".into()));
    assert!(matches!(verdict(1e6), Verdict::Wrong(_)));
}

#[test]
fn a_member_with_no_value_is_excused_only_by_force_and_hides_no_other() {
    let (eye, nan) = (Array2::eye(2), Array2::from_elem((2, 2), f64::NAN));
    let a = pair(&(&eye * 0.0), &eye);
    let finding = inverse(F64, &a, &pair(&nan, &eye));
    assert!(matches!(judge::<f64>(finding, false, true), Verdict::Unconfirmed(said) if said.contains("1 of its 2")));
    assert_wrong(finding);
    let finding = inverse(F64, &a, &pair(&nan, &-&eye));
    assert!(matches!(judge::<f64>(finding, false, true), Verdict::Wrong(said) if said.contains("index 1")));

    let (ring, a) = (Modular::new(26).unwrap(), array![[[13]], [[3]]].into_dyn());
    let found = |second| inverse(ring, &a, &array![[[5]], [[second]]].into_dyn());
    assert_eq!([9, 8].map(found).map(|finding| (finding.undefined, finding.error > 0.0)), [(1, false), (1, true)]);
}

#[test]
fn verified_needs_two_digits() {
    let verdict = |error| judge::<f32>(Finding::of(error), false, false);
    assert_eq!(verdict(0.009), Verdict::Verified("relative error 9.0e-3".into()));
    assert!([0.01, 0.49].map(verdict).iter().all(|verdict| matches!(verdict, Verdict::Unconfirmed(_))));
    assert!([0.5, f64::NAN].map(verdict).iter().all(|verdict| matches!(verdict, Verdict::Wrong(_))));
}

#[test]
fn a_result_beyond_the_host_is_not_confirmed() {
    let (a, zero) = (wide(&(Array2::eye(200) * (1.0 - f64::EPSILON))), wide(&Array2::zeros((200, 200))));
    let finding = power(F64, &a, &(1u64 << 52).into(), &zero);
    assert!(matches!(judge::<f64>(finding, false, false), Verdict::Unconfirmed(said) if said.contains("too slow")));
}

#[test]
fn a_stream_of_the_wrong_length_is_wrong() {
    let one = wide(&array![[1.0]]);
    for length in [0, 2] {
        assert_wrong(kron_sum(&one, &one, 1, &ArrayD::ones(vec![length])));
        assert_wrong(iterate(&one, &one, 1, 0, &ArrayD::ones(vec![length])));
    }
}
