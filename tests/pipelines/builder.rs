//! Loops and expressions that are written in Rust.

use kronwave::ndarray::{ArrayD, array};
use kronwave::{Argument, Error, F32};

use crate::support::gpu;

#[test]
fn methods_mean_what_a_script_does() {
    let a = array![[1.0f32, -2.0, 3.0], [4.0, 5.0, -6.0]];
    let mut plan = gpu().plan(F32);
    let a = plan.input(&a).unwrap();
    let built = plan.build([a], |builder, [a]| {
        let gram = a.matmul(a.t()) + builder.eye(2);
        [
            2.0 / a.at((.., Argument::None, -1)) - a.max_along(1),
            (a.greater(0) & !a.greater_equal(5)).select(-a, a.norm_along((0, 1))),
            builder.block([[gram.solve(a), gram.tril(0)]]).cumsum(1).take(builder.arange(1, 3), 1),
            builder.stack([a.argmin_along(0), a.set((0, 1..), 9).argmax_along(0)], 1),
        ]
    });
    let scripts = [
        "2 / a[:, None, -1] - max(a, axis=1)",
        "where((a > 0) & ~(a >= 5), -a, norm(a, axis=(0, 1)))",
        "G = a @ a.T + eye(2); take(cumsum(block([[solve(G, a), tril(G, 0)]]), 1), arange(1, 3), 1)",
        "b = a; b[0, 1:] = 9; stack([argmin(a, 0), argmax(b, 0)], 1)",
    ];
    // Equal operations are one value of the plan.
    assert_eq!(built.unwrap(), scripts.map(|script| plan.eval(script, &[("a", a)]).unwrap()));
    assert_eq!(plan.sum_along(a, -1).unwrap(), plan.eval("sum(a, axis=1)", &[("a", a)]).unwrap());
}

#[test]
fn loops_nest_and_a_number_grows_into_a_batch() {
    let limits = array![2.0f32, 7.0, 100.0];
    let mut plan = gpu().plan(F32);
    let (limits, zero) = (plan.input(&limits).unwrap(), plan.constant(0.0).unwrap());
    let total = plan.for_range(1..4, [zero], |outer, [total]| {
        let start = outer.builder.expr(limits).zeros_like();
        let [count] = outer.builder.for_range(0..4, [start], |inner, [count]| {
            inner.break_if(count.greater_equal(limits), [count]);
            [count + outer.counter]
        });
        [total + count]
    });
    assert_eq!(plan.run(total.unwrap()).unwrap()[0], array![7.0, 21.0, 24.0].into_dyn());
}

#[test]
fn the_first_mistake_is_returned_and_the_plan_goes_on() {
    let v = ArrayD::<f32>::ones(vec![3]);
    let mut plan = gpu().plan(F32);
    let v = plan.input(&v).unwrap();
    let past_the_end = plan.for_range(0..4, [v], |round, [v]| [(v + v.at(round.counter)).inverse()]);
    assert!(matches!(past_the_end, Err(Error::Shape(message)) if message.contains("reaches 3")));
    let growing = plan.for_range(0..4, [v], |round, [v]| [round.builder.concat([v, v], 0)]);
    assert!(matches!(growing, Err(Error::Shape(message)) if message.contains("keep its shape")));
    let escaped = plan.build([v], |builder, [v]| {
        let mut inner = v;
        builder.for_range(0..4, [v], |_, [x]| {
            inner = x * 2;
            [inner]
        });
        [inner]
    });
    assert!(matches!(escaped, Err(Error::Input(message)) if message.contains("only in the body")));

    let doubled = plan.for_range(0..4, [v], |_, [v]| [v * 2]).unwrap();
    assert_eq!(plan.run(doubled).unwrap()[0].sum(), 48.0);
}
