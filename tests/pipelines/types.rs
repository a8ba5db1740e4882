//! Values of several types in one graph: casts, promotion, and what fuses with what.

use kronwave::Argument;
use kronwave::ndarray::{Array1, ArrayD, array};
use kronwave::untyped::{Graph, HostArray, Input, Literal};
use kronwave::{DType, Error, Gpu, Integer, Modular, Result, Value};

use crate::support::{cramped, gpu, portable};

fn residues(modulus: u64) -> DType {
    DType::Mod(Modular::new(modulus).unwrap())
}

/// The entries, which the type must hold exactly, as its host array.
fn typed(dtype: DType, entries: &[f64]) -> HostArray {
    let entries: ArrayD<f64> = Array1::from(entries.to_vec()).into_dyn();
    match dtype {
        DType::F32 => HostArray::F32(entries.mapv(|entry| entry as f32)),
        DType::F64 => HostArray::F64(entries),
        DType::Mod(_) => HostArray::U32(entries.mapv(|entry| entry as u32)),
        DType::I32 => HostArray::I32(entries.mapv(|entry| entry as i32)),
        DType::Bool => HostArray::Bool(entries.mapv(|entry| entry != 0.0)),
        other => panic!("this test does not know {other}"),
    }
}

/// Builds one value from vectors, in a graph of `numbers`, and returns its type and its entries.
fn computed(
    gpu: &Gpu,
    numbers: DType,
    inputs: &[(DType, &[f64])],
    build: impl FnOnce(&mut Graph, &[Value]) -> Result<Value>,
) -> Result<(DType, Vec<f64>)> {
    let mut graph = Graph::new(numbers)?;
    let values = inputs.iter().map(|(dtype, entries)| graph.placeholder(*dtype, &[entries.len()]));
    let values = values.collect::<Result<Vec<_>>>()?;
    let result = build(&mut graph, &values)?;
    let arrays: Vec<HostArray> = inputs.iter().map(|&(dtype, entries)| typed(dtype, entries)).collect();
    let inputs: Vec<Input> = arrays.iter().map(|array| Input::Host(array.view())).collect();
    let array = gpu.compile(&graph, &[result])?.call_to_host(&inputs)?.arrays.remove(0);
    Ok((graph.dtype(result)?, array.view().reals().collect()))
}

/// What NumPy's `astype` gives, with residues as the integers that they hold.
fn cast_on_host(entry: f64, to: DType) -> f64 {
    match to {
        DType::F32 => f64::from(entry as f32),
        DType::Mod(ring) => ring.reduce(entry as i64).into(),
        DType::I32 => (entry as i32).into(),
        DType::Bool => (entry != 0.0).into(),
        _ => entry,
    }
}

#[test]
fn every_cast_agrees_with_the_host() {
    let floats = [0.0, -0.0, 0.75, -2.5, 300.0, 3e9, -3e9, 16777216.0];
    let sources: [(DType, &[f64]); 6] = [
        (DType::F32, &floats),
        (DType::F64, &[0.1, -7.9, 2147483647.5, 1e30, 0.0]),
        (residues(2147483647), &[0.0, 1.0, 250.0, 251.0, 65536.0, 2147483646.0]),
        (residues(251), &[0.0, 2.0, 250.0]),
        (DType::I32, &[0.0, -1.0, 251.0, -502.0, 2147483647.0, -2147483648.0]),
        (DType::Bool, &[0.0, 1.0]),
    ];
    let gpu = gpu();
    let offered = |dtype: &DType| gpu.adapter().offers(*dtype);
    for &(from, entries) in sources.iter().filter(|(from, _)| offered(from)) {
        for to in sources.map(|(dtype, _)| dtype).into_iter().chain([residues(256)]).filter(offered) {
            let outcome = computed(&gpu, DType::F32, &[(from, entries)], |graph, x| graph.cast(x[0], to));
            if from.digits().is_some() && to.modulus().is_some() {
                assert!(matches!(outcome, Err(Error::Unsupported(_))), "{from} to {to}");
                continue;
            }
            let held = typed(from, entries);
            let wanted = held.view().reals().map(|entry| cast_on_host(entry, to)).collect();
            assert_eq!(outcome.unwrap(), (to, wanted), "{from} to {to}");
        }
    }
}

#[test]
fn each_part_of_a_formula_over_two_moduli_and_floats_keeps_its_own_arithmetic() {
    let (large, small) = (residues(65521), residues(251));
    for (gpu, length) in [(gpu(), 5), (gpu(), 4096), (portable(), 4097), (cramped(), 8192)] {
        let x: Vec<f64> = (0..length).map(|at| f64::from(at * 7919 % 65521)).collect();
        let y: Vec<f64> = (0..length).map(|at| f64::from(at % 13) / 4.0).collect();
        let (dtype, got) = computed(&gpu, large, &[(large, &x), (DType::F32, &y)], |graph, inputs| {
            let square = graph.eval("x * x + 7", &[("x", inputs[0])])?;
            let reduced = graph.cast(square, small)?;
            let triple = graph.eval("3 * r - 250", &[("r", reduced)])?;
            let float = graph.cast(triple, DType::F32)?;
            graph.eval("f * y - 2", &[("f", float), ("y", inputs[1])])
        })
        .unwrap();
        let wanted = x.iter().zip(&y).map(|(x, y)| ((x * x + 7.0) % 65521.0 % 251.0 * 3.0 + 1.0) % 251.0 * y - 2.0);
        assert_eq!((dtype, got), (DType::F32, wanted.collect()));
    }
}

#[test]
fn operands_are_promoted_as_in_numpy() {
    let (gpu, seven) = (gpu(), residues(7));
    let formula = |numbers, text: &str| {
        let inputs: [(DType, &[f64]); 3] =
            [(numbers, &[3.0, 4.0]), (DType::I32, &[-1.0, 2147483647.0]), (DType::Bool, &[1.0, 0.0])];
        computed(&gpu, numbers, &inputs, |graph, x| graph.eval(text, &[("x", x[0]), ("i", x[1]), ("b", x[2])])).unwrap()
    };
    assert_eq!(formula(DType::F32, "i + 1"), (DType::I32, vec![0.0, -2147483648.0]));
    assert_eq!(formula(DType::F32, "min(abs(i * b), 5) - -b * 0"), (DType::F32, vec![1.0, 0.0]));
    assert_eq!(formula(DType::F32, "i / 2"), (DType::F32, vec![-0.5, 1073741824.0]));
    assert_eq!(formula(DType::F32, "i + 2**31"), (DType::F32, vec![2147483648.0, 4294967296.0]));
    assert_eq!(formula(DType::F32, "b + b"), (DType::F32, vec![2.0, 0.0]));
    assert_eq!(formula(DType::F32, "reshape(b, 1, 2).T"), (DType::Bool, vec![1.0, 0.0]));
    assert_eq!(formula(DType::F32, "b @ x"), (DType::F32, vec![3.0]));
    assert_eq!(formula(seven, "x * i"), (seven, vec![4.0, 4.0]));
    assert_eq!(formula(seven, "sum(b)"), (seven, vec![1.0]));
}

#[test]
fn residues_do_not_mix_with_other_numbers_unless_they_are_cast() {
    let mut graph = Graph::new(residues(7)).unwrap();
    let [a, b, x] = [residues(7), residues(11), DType::F32].map(|dtype| graph.placeholder(dtype, &[2]).unwrap());
    for other in [b, x] {
        let error = graph.call("add", &[a.into(), other.into()], &[]).unwrap_err();
        assert!(matches!(error, Error::Unsupported(_)) && error.to_string().contains("cast"), "{error}");
    }
    for float in [0.5, 3f64.powi(40)] {
        assert!(matches!(graph.call("add", &[a.into(), float.into()], &[]), Err(Error::Input(_))));
    }
    assert!(matches!(Graph::new(DType::Bool), Err(Error::Input(_))));
}

#[test]
fn a_constant_is_cast_like_any_array() {
    let outcome = computed(&gpu(), DType::F32, &[(residues(7), &[1.0, 6.0])], |graph, x| {
        let large = graph.constant(Literal::Whole(100.into()), residues(251))?;
        let small = graph.cast(large, residues(7))?;
        graph.call("add", &[x[0].into(), small.into()], &[])
    });
    assert_eq!(outcome.unwrap(), (residues(7), vec![3.0, 1.0]));
}

#[test]
fn a_row_reduction_gives_its_three_results_at_once_and_its_rank_is_an_index() {
    let (dtype, a) = (residues(2), array![[1u32, 1, 0, 1], [0, 1, 1, 0], [1, 0, 1, 0]].into_dyn());
    let mut graph = Graph::new(dtype).unwrap();
    let input = Argument::from(graph.placeholder(dtype, a.shape()).unwrap());
    let mut results =
        ["rank", "rref", "nullspace"].map(|name| graph.call(name, std::slice::from_ref(&input), &[]).unwrap()).to_vec();
    assert!(matches!(
        graph.call("add", &[results[0].into(), Integer::from(1).into()], &[]),
        Err(Error::Unsupported(_))
    ));
    results.push(graph.cast(results[0], dtype).unwrap());
    let arrays = gpu().compile(&graph, &results).unwrap().call_to_host(&[Input::Host(a.view().into())]).unwrap().arrays;
    assert_eq!(arrays[0], HostArray::I32(kronwave::ndarray::arr0(3).into_dyn()));
    assert_eq!(arrays[1], HostArray::U32(array![[1, 0, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1]].into_dyn()));
    assert_eq!(arrays[2], HostArray::U32(array![[1, 0, 0, 0], [1, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]].into_dyn()));
    assert_eq!(arrays[3], HostArray::U32(kronwave::ndarray::arr0(1).into_dyn()));
}

#[test]
fn a_null_space_takes_no_memory_before_its_call() {
    let (dtype, order) = (residues(251), 512);
    let mut graph = Graph::new(dtype).unwrap();
    let inputs: Vec<Value> = (0..8).map(|_| graph.placeholder(dtype, &[2, order]).unwrap()).collect();
    let mut each = |formula| inputs.iter().map(|&a| graph.eval(formula, &[("A", a)]).unwrap()).collect::<Vec<_>>();
    let results = [each("rank(A)"), each("trace(nullspace(A))")].concat();
    let zeros = ArrayD::<u32>::zeros(vec![2, order]);
    let inputs = vec![Input::Host(zeros.view().into()); 8];
    let report = gpu().compile(&graph, &results).unwrap().call(&inputs).unwrap().report;
    assert!(report.stats.device_bytes < (6 * 4 * order * order) as u64, "{}", report.stats.device_bytes);
}

#[test]
fn a_nan_in_a_promoted_matrix_is_found_where_it_is() {
    let inputs = [(DType::F32, &[1.0, f64::NAN][..]), (DType::F64, &[1.0, 2.0])];
    let outcome =
        computed(&gpu(), DType::F32, &inputs, |graph, x| graph.call("matmul", &[x[0].into(), x[1].into()], &[]));
    let expected = |error: &Error| {
        if gpu().adapter().f64 { matches!(error, Error::Input(_)) } else { matches!(error, Error::Unsupported(_)) }
    };
    assert!(outcome.as_ref().is_err_and(expected), "{outcome:?}");
}
