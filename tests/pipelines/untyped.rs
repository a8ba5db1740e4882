//! The face for bindings: inputs that come with each call, results that stay as they are, and waits that can be given
//! up.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use kronwave::ndarray::{Array2, ArrayD, arr0, array, s};
use kronwave::untyped::{Array, Compiled, Graph, HostArray, HostView, Input};
use kronwave::{DType, Error, Gpu, Modular, Reason, Warning};

use crate::support::{both_lowerings, cramped, gpu, portable, with};

/// A formula of the f32 arrays `x` and `y`, which have this shape.
fn compiled(gpu: &Gpu, formula: &str, shape: &[usize]) -> Compiled {
    let mut graph = Graph::new(DType::F32).unwrap();
    let names = ["x", "y"].map(|name| (name, graph.placeholder(DType::F32, shape).unwrap()));
    let result = graph.eval(formula, &names).unwrap();
    gpu.compile(&graph, &[result]).unwrap()
}

fn host(array: &ArrayD<f32>) -> Input<'_> {
    Input::Host(array.view().into())
}

fn floats(array: &Array) -> ArrayD<f32> {
    let HostArray::F32(entries) = array.read().unwrap() else { panic!("{array:?}") };
    entries
}

#[test]
fn no_call_changes_an_earlier_result_even_if_it_is_fed_back() {
    // With cramped buffers, an array of this shape spans several.
    for gpu in [gpu(), portable(), cramped()] {
        let step = ArrayD::from_shape_fn(vec![70, 150], |at| (at[0] * 150 + at[1]) as f32);
        let mut add = compiled(&gpu, "x + y", step.shape());
        let uploaded = gpu.upload(DType::F32, &step.view().into()).unwrap();
        let mut multiples = vec![uploaded.clone()];
        for round in 0..5 {
            let other = if round % 2 == 0 { host(&step) } else { Input::Device(uploaded.clone()) };
            let mut results = add.call(&[Input::Device(multiples[round].clone()), other]).unwrap();
            assert_eq!(results.report.stats.submissions, 1);
            multiples.push(results.arrays.remove(0));
            // A result that nobody keeps leaves its buffers to the next call.
            add.call(&[host(&step), host(&step)]).unwrap();
        }
        drop(add);
        compiled(&gpu, "x - y", step.shape()).call(&[host(&step), host(&step)]).unwrap();
        for (times, multiple) in (1..).zip(&multiples) {
            assert_eq!(floats(multiple), &step * times as f32);
        }
    }
}

/// Such calls come back to the same buffers, and find their commands encoded. The long formula's are so in spite of transfers.
#[test]
fn repeated_calls_see_each_new_input_whichever_way_their_results_go() {
    let (gpu, one) = (gpu(), array![1.0f32].into_dyn());
    for (formula, added) in [("x + y", 1.0), ("for t in range(40):\n    for u in range(2): x = x + y\nx", 80.0)] {
        let mut add = compiled(&gpu, formula, &[1]);
        let [mut x, y] = [(); 2].map(|()| gpu.upload(DType::F32, &one.view().into()).unwrap());
        for round in 1..8 {
            x = add.call(&[Input::Device(x), Input::Device(y.clone())]).unwrap().arrays.remove(0);
            assert_eq!(floats(&x)[0], 1.0 + added * round as f32);
        }
        for round in 0..12 {
            let start = array![round as f32].into_dyn();
            let inputs = [host(&start), Input::Device(y.clone())];
            let sum = match round / 3 % 2 {
                0 => HostArray::F32(floats(&add.call(&inputs).unwrap().arrays[0])),
                _ => add.call_to_host(&inputs).unwrap().arrays.remove(0),
            };
            assert_eq!(sum, HostArray::F32(start + added));
        }
    }
}

#[test]
fn a_result_that_is_an_input_is_a_copy_of_it() {
    let (first, second) = (array![1.0f32, 2.0].into_dyn(), array![3.0f32, 4.0].into_dyn());
    let mut same = compiled(&gpu(), "x", &[2]);
    let kept = [&first, &second].map(|x| same.call(&[host(x), host(x)]).unwrap().arrays.remove(0));
    assert_eq!(kept.each_ref().map(floats), [first, second]);
}

#[test]
fn a_failed_call_spoils_neither_the_results_before_it_nor_the_call_after_it() {
    let gpu = gpu();
    let [regular, singular] = [array![[2.0f32, 0.0], [0.0, 4.0]], array![[1.0, 2.0], [2.0, 4.0]]].map(Array2::into_dyn);
    let (mut invert, wanted) = (compiled(&gpu, "inv(x)", &[2, 2]), array![[0.5, 0.0], [0.0, 0.25]].into_dyn());
    let before = invert.call(&[host(&regular), host(&regular)]).unwrap().arrays.remove(0);
    let on_device = Input::Device(gpu.upload(DType::F32, &singular.view().into()).unwrap());
    assert!(matches!(invert.call(&[on_device, host(&regular)]), Err(Error::Singular(_))));
    assert!(matches!(invert.call(&[host(&(&regular * f32::NAN)), host(&regular)]), Err(Error::Input(_))));
    assert_eq!(floats(&before), wanted);
    assert_eq!(
        invert.call_to_host(&[Input::Device(before), host(&regular)]).unwrap().arrays,
        [HostArray::F32(regular)]
    );
}

#[test]
fn inputs_of_the_wrong_number_shape_or_type_are_refused() {
    let (gpu, x, words) = (gpu(), array![1.0f32, 2.0].into_dyn(), array![1u32, 2].into_dyn());
    let mut add = compiled(&gpu, "x + y", &[2]);
    let residues = gpu.upload(DType::Mod(Modular::new(7).unwrap()), &words.view().into()).unwrap();
    assert!(matches!(add.call(&[host(&x)]), Err(Error::Input(_))));
    assert!(matches!(add.call(&[host(&x), host(&array![1.0].into_dyn())]), Err(Error::Shape(_))));
    assert!(matches!(add.call(&[host(&x), Input::Host(words.view().into())]), Err(Error::Input(_))));
    assert!(matches!(add.call(&[host(&x), Input::Device(residues)]), Err(Error::Input(_))));
    assert_eq!(add.call_to_host(&[host(&x), host(&x)]).unwrap().arrays, [HostArray::F32(&x * 2.0)]);
}

#[test]
fn uploads_take_any_strides_and_reduce_residues() {
    let (gpu, words) = (gpu(), array![[1u32, 7, 9], [14, 5, u32::MAX]]);
    let read = |dtype, array: HostArray| gpu.upload(dtype, &array.view()).unwrap().read().unwrap();
    let reversed = words.slice(s![..;-1, ..]).reversed_axes().into_dyn();
    let uploaded = gpu.upload(DType::Mod(Modular::new(7).unwrap()), &reversed.into()).unwrap();
    assert_eq!(uploaded.read().unwrap(), HostArray::U32(array![[0, 1], [5, 0], [3, 2]].into_dyn()));
    for (dtype, array) in [
        (DType::Bool, HostArray::Bool(array![true, false, true].into_dyn())),
        (DType::I32, HostArray::I32(array![i32::MIN, -1].into_dyn())),
        (DType::F32, HostArray::F32(ArrayD::zeros(vec![3, 0]))),
    ] {
        assert_eq!(read(dtype, array.clone()), array);
    }
    let small = with(|options| options.max_memory = Some(1 << 20));
    let large = ArrayD::<f32>::zeros(vec![1 << 19]);
    assert!(matches!(small.upload(DType::F32, &large.view().into()), Err(Error::TooLarge { .. })));
}

#[test]
fn an_interrupted_call_fails_and_the_next_one_is_right() {
    let stop = Arc::new(AtomicBool::new(true));
    let asked = Arc::clone(&stop);
    let gpu = gpu().interruptible(move || asked.load(Ordering::SeqCst));
    let identity = Array2::<f32>::eye(64).into_dyn();
    let mut chain = compiled(&gpu, &format!("x{}", " @ y".repeat(40)), identity.shape());
    assert!(matches!(chain.call(&[host(&identity), host(&identity)]), Err(Error::Interrupted)));
    stop.store(false, Ordering::SeqCst);
    let triple = &identity * 3.0;
    assert_eq!(chain.call_to_host(&[host(&triple), host(&identity)]).unwrap().arrays, [HostArray::F32(triple)]);
}

#[test]
fn short_waits_in_a_row_are_interrupted_too() {
    let questions = AtomicU32::new(0);
    let gpu = gpu().interruptible(move || questions.fetch_add(1, Ordering::SeqCst) == 3);
    let identity = Array2::<f32>::eye(2).into_dyn();
    let mut sum = compiled(&gpu, "x + y", identity.shape());
    let failure = (0..100_000).find_map(|_| sum.call(&[host(&identity), host(&identity)]).err());
    assert!(matches!(failure, Some(Error::Interrupted)));
}

#[test]
fn an_unloaded_graph_runs_again_and_leaves_its_results_alone() {
    let (gpu, x) = (gpu(), array![1.0f32, 2.0].into_dyn());
    let mut add = compiled(&gpu, "x + y", &[2]);
    let twice = add.call(&[host(&x), host(&x)]).unwrap().arrays.remove(0);
    add.unload();
    gpu.release_memory();
    let thrice = add.call(&[Input::Device(twice.clone()), host(&x)]).unwrap().arrays.remove(0);
    assert_eq!([floats(&twice), floats(&thrice)], [&x * 2.0, &x * 3.0]);
}

/// Multiplies each index by 1000 while it is above 0 and below `end`, and refuses those that pass 2³¹.
fn grown(gpu: &Gpu, first: ArrayD<i32>, end: i32) -> kronwave::Result<HostArray> {
    let mut graph = Graph::new(DType::F32)?;
    graph.let_indices_wrap();
    let x = graph.placeholder(DType::I32, first.shape())?;
    let test = |graph: &mut Graph, x| graph.eval(&format!("(x > 0) & (x < {end})"), &[("x", x)]);
    let starting = test(&mut graph, x)?;
    let open = graph.begin_loop(0, 9, 1, &[x], Some(starting))?;
    let names = [("x", open.state()[0])];
    let (product, has_wrapped) =
        (graph.eval("x * 1000", &names)?, graph.eval("floor_divide(x * 1000, 1000) != x", &names)?);
    let next = graph.unless_wrapped(product, has_wrapped)?;
    let running = test(&mut graph, next)?;
    let last = graph.end_loop(open, &[next], Some(running))?;
    Ok(gpu.compile(&graph, &last)?.call_to_host(&[Input::Host(HostView::I32(first.view()))])?.arrays.remove(0))
}

#[test]
fn an_open_loop_tests_before_its_first_round_and_refuses_only_running_members_that_wrap() {
    const END: i32 = 2_000_000;
    for gpu in both_lowerings() {
        let [first, last] =
            [array![-9_000_000, 3, 3000, 9_000_000], array![-9_000_000, 3_000_000, 3_000_000, 9_000_000]];
        assert_eq!(grown(&gpu, first.clone().into_dyn(), END).unwrap(), HostArray::I32(last.clone().into_dyn()));
        for (first, last) in first.into_iter().zip(last) {
            assert_eq!(grown(&gpu, arr0(first).into_dyn(), END).unwrap(), HostArray::I32(arr0(last).into_dyn()));
        }
        let error = grown(&gpu, array![0, 3].into_dyn(), i32::MAX).unwrap_err();
        assert!(error.reason() == Some(Reason::IntegerRange) && error.to_string().contains("round 2"), "{error}");
    }
}

#[test]
fn a_loop_whose_state_changes_its_type_is_refused_and_closed() {
    let mut graph = Graph::new(DType::F32).unwrap();
    let x = graph.placeholder(DType::I32, &[]).unwrap();
    let open = graph.begin_loop(0, 9, 1, &[x], None).unwrap();
    let half = graph.eval("x / 2", &[("x", open.state()[0])]).unwrap();
    assert!(matches!(graph.end_loop(open, &[half], None), Err(Error::Shape(_))));
    assert!(matches!(graph.call("abs", &[half.into()], &[]), Err(Error::Input(_))));
}

#[test]
fn each_warning_has_its_line() {
    let script = "z = log(-x)\nfor t in range(2):\n    y = y + 1\n    if y < 0: break\ny + z";
    let x = array![1.0f32].into_dyn();
    let report = compiled(&gpu(), script, &[1]).call(&[host(&x), host(&x)]).unwrap().report;
    assert!(matches!(report.warnings[..], [Warning::NotStopped { .. }, Warning::InvalidOperation]), "{report:?}");
    assert!(matches!(report.warning_lines[..], [Some(2), Some(5)]), "{report:?}");
}
