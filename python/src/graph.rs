//! A graph that a trace adds to.

use kronwave::Argument;
use kronwave::num_complex::Complex64;
use kronwave::untyped::{self, Literal, OpenLoop};
use kronwave::{Error, Integer, Result};
use parking_lot::{Mutex, MutexGuard};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyComplex, PyEllipsis, PyFloat, PyList, PySlice, PyTuple};

use crate::arrays::TypeCode;
use crate::failure::guarded;

/// Lists nest no deeper than an array has axes.
const MAX_DEPTH: usize = 33;

#[pyclass(frozen, from_py_object, module = "kronwave._native")]
#[derive(Clone, Copy)]
pub struct Value(kronwave::Value);

impl Value {
    pub fn unwrapped(values: &[Self]) -> Vec<kronwave::Value> {
        values.iter().map(|value| value.0).collect()
    }
}

/// A value with its type and its shape.
type Typed = (Value, TypeCode, Vec<usize>);

fn typed(graph: &untyped::Graph, value: kronwave::Value) -> Result<Typed> {
    Ok((Value(value), TypeCode::of(graph.dtype(value)?), graph.shape(value)?))
}

#[pyclass(frozen, module = "kronwave._native")]
pub struct Graph {
    graph: Mutex<untyped::Graph>,
    /// From the outermost.
    open_loops: Mutex<Vec<OpenLoop>>,
}

impl Graph {
    pub fn lock(&self) -> MutexGuard<'_, untyped::Graph> {
        self.graph.lock()
    }

    fn add(&self, add: impl FnOnce(&mut untyped::Graph) -> Result<kronwave::Value>) -> PyResult<Typed> {
        let graph = &mut *self.lock();
        guarded(|| add(graph).and_then(|value| typed(graph, value)))
    }
}

#[pymethods]
impl Graph {
    #[new]
    fn new(number_type: TypeCode) -> PyResult<Self> {
        let number_type = number_type.dtype()?;
        let mut graph = guarded(|| untyped::Graph::new(number_type))?;
        graph.let_indices_wrap();
        Ok(Self { graph: Mutex::new(graph), open_loops: Mutex::default() })
    }

    fn set_line(&self, line: Option<usize>) {
        self.lock().set_line(line);
    }

    fn spare_non_finite(&self) {
        self.lock().spare_non_finite();
    }

    fn placeholder(&self, dtype: TypeCode, shape: Vec<usize>, label: Option<&str>) -> PyResult<Typed> {
        let dtype = dtype.dtype()?;
        self.add(|graph| {
            let value = graph.placeholder(dtype, &shape)?;
            label.map_or(Ok(()), |label| graph.label(value, label)).map(|()| value)
        })
    }

    fn constant(&self, number: &Bound<PyAny>, dtype: TypeCode) -> PyResult<Typed> {
        let (literal, dtype) = (literal(number)?, dtype.dtype()?);
        self.add(|graph| graph.constant(literal, dtype))
    }

    fn cast(&self, value: Value, dtype: TypeCode) -> PyResult<Typed> {
        let dtype = dtype.dtype()?;
        self.add(|graph| graph.cast(value.0, dtype))
    }

    fn call(&self, function: &str, arguments: &Bound<PyAny>) -> PyResult<Typed> {
        let arguments = argument(arguments, 0)?;
        self.add(|graph| graph.call(function, arguments.items(), &[]))
    }

    fn call_for_results(&self, function: &str, arguments: &Bound<PyAny>) -> PyResult<Vec<Typed>> {
        let (arguments, graph) = (argument(arguments, 0)?, &mut *self.lock());
        guarded(|| {
            let results = graph.call_for_results(function, arguments.items(), &[])?;
            results.into_iter().map(|value| typed(graph, value)).collect()
        })
    }

    fn cannot_wrap(&self, index: Value) -> bool {
        self.lock().cannot_wrap(index.0)
    }

    fn unless_wrapped(&self, indices: Value, has_wrapped: Value) -> PyResult<Typed> {
        self.add(|graph| graph.unless_wrapped(indices.0, has_wrapped.0))
    }

    /// Returns the counter, and then the state that enters a round.
    fn begin_loop(&self, range: [i64; 3], first: Vec<Value>, running: Option<Value>) -> PyResult<Vec<Typed>> {
        let ([start, stop, step], graph) = (range, &mut *self.lock());
        guarded(|| {
            let open =
                graph.begin_loop(start, stop, step, &Value::unwrapped(&first), running.map(|running| running.0))?;
            let values = [vec![open.counter()], open.state()].concat();
            self.open_loops.lock().push(open);
            values.into_iter().map(|value| typed(graph, value)).collect()
        })
    }

    fn end_loop(&self, next: Vec<Value>, running: Option<Value>) -> PyResult<Vec<Typed>> {
        let graph = &mut *self.lock();
        guarded(|| {
            let open = self.open_loops.lock().pop().ok_or_else(|| Error::Input("no loop is open".into()))?;
            let last = graph.end_loop(open, &Value::unwrapped(&next), running.map(|running| running.0))?;
            last.into_iter().map(|value| typed(graph, value)).collect()
        })
    }

    fn abandon_loop(&self) {
        let open = self.open_loops.lock().pop();
        open.into_iter().for_each(|open| self.lock().abandon_loop(open));
    }
}

fn literal(number: &Bound<PyAny>) -> PyResult<Literal> {
    if let Ok(real) = number.cast::<PyFloat>() {
        return Ok(Literal::Real(real.value()));
    } else if let Ok(complex) = number.cast::<PyComplex>() {
        return Ok(Literal::Complex(Complex64::new(complex.real(), complex.imag())));
    } else if let Ok(small) = number.extract::<i64>() {
        return Ok(Literal::Whole(small.into()));
    } else if !number.hasattr("__index__")? {
        return Err(PyTypeError::new_err(format!("expected a number, not {}", number.get_type().name()?)));
    }
    let digits = number.call_method0("__index__")?.to_string();
    guarded(|| digits.parse::<Integer>()).map(Literal::Whole)
}

fn argument(given: &Bound<PyAny>, depth: usize) -> PyResult<Argument> {
    Ok(if let Ok(value) = given.cast::<Value>() {
        Argument::Array(value.get().0)
    } else if given.is_none() {
        Argument::None
    } else if given.is_instance_of::<PyEllipsis>() {
        Argument::Ellipsis
    } else if given.is_instance_of::<PyBool>() {
        Argument::Truth(given.is_truthy()?)
    } else if given.is_instance_of::<PySlice>() {
        let part = |name| given.getattr(name)?.extract();
        Argument::Slice { start: part("start")?, stop: part("stop")?, step: part("step")? }
    } else if !given.is_instance_of::<PyTuple>() && !given.is_instance_of::<PyList>() {
        Argument::Literal(literal(given)?)
    } else if depth < MAX_DEPTH {
        given.try_iter()?.map(|item| argument(&item?, depth + 1)).collect::<PyResult<_>>()?
    } else {
        return Err(PyValueError::new_err("these lists nest too deeply"));
    })
}
