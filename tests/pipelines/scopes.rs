//! A check speaks for its own operation and for what is computed from that, and for nothing else.

use kronwave::ndarray::{Array2, ArrayD, array};
use kronwave::{Error, F32, Reason};

use crate::support::{attempt, gpu, with};

/// x = −x + 1 has the solution 1/2, which its series does not reach.
fn diverging(scale: f64) -> ArrayD<f64> {
    array![[-scale]].into_dyn()
}

#[test]
fn the_fallbacks_of_independent_operations_are_taken_in_one_run() {
    let (a, b, c, one) = (diverging(1.0), diverging(3.0), diverging(7.0), array![[1.0]].into_dyn());
    let inputs = [("A", &a), ("B", &b), ("C", &c), ("I", &one)];
    let (sum, report) = attempt(&gpu(), F32, "stein(A, I, I) + stein(B, I, I) + stein(C, I, I)", &inputs).unwrap();
    assert_eq!((sum[[0, 0]], report.stats.submissions), (0.875, 2));
}

#[test]
fn an_operation_is_not_judged_on_an_operand_that_is_still_to_be_made_right() {
    let (a, one) = (diverging(3.0), array![[1.0]].into_dyn());
    // The first run hands the inverse the infinity of a diverged series.
    let (inverse, report) = attempt(&gpu(), F32, "inv(stein(A, I, I))", &[("A", &a), ("I", &one)]).unwrap();
    assert_eq!((inverse[[0, 0]], report.stats.submissions), (4.0, 2));
    assert_eq!(report.warnings, []);
}

#[test]
fn a_forced_refusal_does_not_excuse_an_overflow_beside_it() {
    let nearly = array![[0.1, 0.2, 0.3], [0.4, 0.5, 0.6], [0.7, 0.8, 0.9]].into_dyn();
    let huge = (Array2::eye(3) * 1e30).into_dyn();
    let gpu = with(|options| options.force = true);
    let error = attempt(&gpu, F32, "inv(N) + H @ H", &[("N", &nearly), ("H", &huge)]).unwrap_err();
    assert!(matches!(&error, Error::Overflow(message) if message.contains("matrix product")), "{error}");
}

#[test]
fn errors_of_one_variant_are_told_apart_by_their_reasons() {
    let (zero, huge) = (array![[0.0]].into_dyn(), array![[1e30]].into_dyn());
    let reason = |formula| attempt(&gpu(), F32, formula, &[("Z", &zero), ("H", &huge)]).unwrap_err().reason();
    assert_eq!(reason("(1 / Z) @ H"), Some(Reason::NotFiniteOperand));
    assert_eq!(reason("H @ H"), None);
    assert_eq!(reason("rank(H)"), Some(Reason::NeedsPrimeModulus));
}
