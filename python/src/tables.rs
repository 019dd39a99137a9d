//! The tables that Python reads for a job: arrays, frames, and the trees of ROOT files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use bytemuck::{Pod, pod_collect_to_vec};
use gainsmith_pipeline::columnar::{Batch, Cell, Columnar, Lender, Values};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyList, PyString};

/// The names that stand for tables in memory. Every file that a job opens is looked up here, without the GIL.
static LENT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Says whether a name stands for a table that `gainsmith._lending` holds.
#[pyfunction]
pub fn set_lent(name: PathBuf, is_lent: bool) {
    let mut lent = LENT.lock().unwrap_or_else(PoisonError::into_inner);
    _ = if is_lent { lent.insert(name) } else { lent.remove(&name) };
}

pub struct Interpreter;

impl Lender for Interpreter {
    fn knows(&self, name: &Path) -> bool {
        LENT.lock().is_ok_and(|lent| lent.contains(name))
    }

    fn open(&self, name: &Path) -> Result<Box<dyn Columnar>, String> {
        in_python(|py| {
            let table =
                py.import("gainsmith._lending")?.call_method1("open_table", (name.as_os_str(),))?;
            let names = table.getattr("names")?.extract()?;
            Ok(Box::new(Lent { table: table.unbind(), names }) as _)
        })
    }
}

struct Lent {
    table: Py<PyAny>,
    names: Vec<String>,
}

impl Columnar for Lent {
    fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn next_batch(&mut self, columns: &[usize]) -> Result<Option<Batch>, String> {
        in_python(|py| {
            let batch = self.table.bind(py).call_method1("next_batch", (columns.to_vec(),))?;
            if batch.is_none() {
                return Ok(None);
            }
            let columns = batch.cast::<PyList>()?.iter().map(|column| values(&column));
            columns.collect::<PyResult<_>>().map(Some)
        })
    }
}

/// Does some work under the GIL. The cause of a failure is the exception's message.
fn in_python<T>(work: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T, String> {
    Python::attach(|py| work(py).map_err(|error| error.value(py).to_string()))
}

/// The values of a column, which is a list of objects, or NumPy's letter for a type with the bytes of such numbers.
fn values(column: &Bound<'_, PyAny>) -> PyResult<Values> {
    fn all<T: Pod>(bytes: &[u8], cell: impl Fn(T) -> Cell) -> Values {
        Values::Cells(pod_collect_to_vec(bytes).into_iter().map(cell).collect())
    }
    if let Ok(objects) = column.cast::<PyList>() {
        return Ok(Values::Cells(objects.iter().map(|object| cell(&object)).collect()));
    }
    let (letter, bytes): (String, Bound<'_, PyBytes>) = column.extract()?;
    Ok(match (&letter[..], bytes.as_bytes()) {
        ("f", bytes) => Values::Singles(pod_collect_to_vec(bytes)),
        ("q", bytes) => all(bytes, |number: i64| Cell::Whole(number.into())),
        ("Q", bytes) => all::<u64>(bytes, Cell::from),
        (_, bytes) => Values::Doubles(pod_collect_to_vec(bytes)),
    })
}

fn cell(object: &Bound<'_, PyAny>) -> Cell {
    let cell = if object.is_none() {
        Some(Cell::Null)
    } else if object.is_instance_of::<PyInt>() {
        object.extract().ok().map(Cell::Whole)
    } else if object.is_instance_of::<PyFloat>() {
        object.extract().ok().map(Cell::Double)
    } else if object.is_instance_of::<PyString>() {
        Some(Cell::Text(object.to_string().into()))
    } else {
        None
    };
    cell.unwrap_or(Cell::Other("an object that is no number"))
}
