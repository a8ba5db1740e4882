//! Indexing and building blocks. The expected entries are NumPy's.

use kronwave::ndarray::{ArrayD, IxDyn, s};
use kronwave::{Error, F32, Modular};

use crate::support::{attempt, cramped, eval, gpu};

fn counting(shape: &[usize]) -> ArrayD<f64> {
    ArrayD::from_shape_vec(IxDyn(shape), (0..shape.iter().product()).map(|at: usize| at as f64).collect()).unwrap()
}

#[test]
fn entries_go_where_numpy_puts_them() {
    let (a, v) = (counting(&[3, 4]), counting(&[3]) + 1.0);
    let cases: &[(&str, &[usize], &[u8])] = &[
        ("a[1]", &[4], &[4, 5, 6, 7]),
        ("a[-1, ::-2]", &[2], &[11, 9]),
        ("a[..., None, 2]", &[3, 1], &[2, 6, 10]),
        ("a[5:0:-1, 1:99:2]", &[2, 2], &[9, 11, 5, 7]),
        ("a[2:1]", &[0, 4], &[]),
        ("a.T[1:3][:, 1:]", &[2, 2], &[5, 9, 6, 10]),
        ("a[1:, 1:] @ v", &[2], &[38, 62]),
        ("a[::2, ::-3] = v[:2]; a", &[3, 4], &[2, 1, 2, 1, 4, 5, 6, 7, 2, 9, 10, 1]),
        ("b = v + 0; c = b; b[1:] = b[:-1]; concat([b, c])", &[6], &[1, 1, 2, 1, 2, 3]),
        ("v[0] += 4; v", &[3], &[5, 2, 3]),
        ("x, y, z = v; stack([z, x])", &[2], &[3, 1]),
        ("take(a, [3, -4], axis=1)", &[3, 2], &[3, 0, 7, 4, 11, 8]),
        ("take(a, 2 * arange(1, 4))", &[3], &[2, 4, 6]),
        ("block([[diag(v[:2]), ones((2, 1))], [zeros((1, 2)), 9]])", &[3, 3], &[1, 0, 1, 0, 2, 1, 0, 0, 9]),
        ("diagonal(a, 1)", &[3], &[1, 6, 11]),
        ("tril(a, -1) + triu(a, 3)", &[3, 4], &[0, 0, 0, 3, 4, 0, 0, 0, 8, 9, 0, 0]),
        ("outer(v, v[1:])", &[3, 2], &[2, 3, 4, 6, 6, 9]),
        ("permute_dims(reshape(a[0], (2, -1, 1)), (2, 1, 0))", &[1, 2, 2], &[0, 2, 1, 3]),
        ("where(v == 2, broadcast_to(7, (2, 1)), v)", &[2, 3], &[1, 7, 3, 1, 7, 3]),
    ];
    for &(script, shape, entries) in cases {
        let wanted = ArrayD::from_shape_vec(shape, entries.iter().map(|&entry| f64::from(entry)).collect()).unwrap();
        assert_eq!(eval(&gpu(), F32, script, &[("a", &a), ("v", &v)]), wanted, "{script}");
        assert_eq!(eval(&gpu(), Modular::new(251).unwrap(), script, &[("a", &a), ("v", &v)]), wanted, "{script}");
    }
}

#[test]
fn large_arrays_are_indexed_through_tiny_bindings() {
    let a = counting(&[7, 33, 65]);
    let mut written = a.clone();
    written.slice_mut(s![1.., ..;-4, 3]).assign(&a.slice(s![..6, 0, ..9]));
    assert_eq!(eval(&cramped(), F32, "a[::-2, 5:, ::-1]", &[("a", &a)]), a.slice(s![..;-2, 5.., ..;-1]).into_dyn());
    assert_eq!(eval(&cramped(), F32, "a[1:, ::-4, 3] = a[:6, 0, :9]; a", &[("a", &a)]), written);
}

#[test]
fn an_index_from_data_is_checked_as_the_plan_runs() {
    let v = counting(&[4]);
    assert_eq!(eval(&gpu(), F32, "v[argmax(v) - 1]", &[("v", &v)])[[]], 2.0);
    let error = attempt(&gpu(), F32, "take(v, argmax(v) + arange(2))", &[("v", &v)]).unwrap_err();
    assert!(matches!(&error, Error::Input(message) if message.contains("out of range")), "{error}");
}

#[test]
fn residues_divide_by_units_only() {
    let (v, ring) = (counting(&[3]) * 2.0 + 1.0, Modular::new(16).unwrap());
    assert_eq!(
        eval(&gpu(), ring, "concat([1 / v, v ** -2])", &[("v", &v)]).as_slice(),
        Some(&[1.0, 11.0, 13.0, 1.0, 9.0, 9.0][..])
    );
    assert!(matches!(attempt(&gpu(), ring, "1 / (v + 1)", &[("v", &v)]), Err(Error::NoSolution(_))));
}
