//! The native module of the Python package, `gainsmith._native`. It turns keywords into the options of a job of
//! `gainsmith_pipeline`, and runs that beside the interpreter.

mod benchmarks;
mod fits;
mod jobs;
mod keywords;
mod records;
mod tables;
mod worker;

use std::ffi::OsString;

use gainsmith_pipeline::quantize::Live;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::keywords::Keywords;

/// Runs a job, and gives its result as JSON with the columns of any rows. `live` is a network's file, whether it is a
/// classifier, and its function from doubles to doubles.
#[pyfunction]
fn call<'py>(
    job: String,
    keywords: &Bound<'py, PyAny>,
    listener: &Bound<'py, PyAny>,
    live: Option<(Vec<Vec<u8>>, bool, Py<PyAny>)>,
) -> PyResult<(String, Vec<Bound<'py, PyBytes>>)> {
    let live = live.map(|(saved, is_classifier, forward)| {
        Live::new(saved, is_classifier, move |rows, inputs| {
            Python::attach(|py| {
                let rows = PyBytes::new(py, bytemuck::cast_slice(rows));
                let outputs = forward.bind(py).call1((rows, inputs))?;
                Ok(bytemuck::pod_collect_to_vec(outputs.cast::<PyBytes>()?.as_bytes()))
            })
            .map_err(|error: PyErr| format!("its `forward` failed: {error}"))
        })
    });
    let keywords = Keywords::new(keywords)?;
    let (result, columns) =
        worker::run(listener, move |progress| jobs::run(&job, keywords, live, progress))?;
    Ok((
        result.to_string(),
        columns.into_iter().map(|bytes| PyBytes::new(listener.py(), &bytes)).collect(),
    ))
}

/// Runs a command line, and gives its exit status.
#[pyfunction]
fn main(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| gainsmith::main(words))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    gainsmith_pipeline::columnar::borrow_from(&tables::Interpreter);
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(call, module)?)?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(tables::set_lent, module)?)
}
