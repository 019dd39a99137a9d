//! What a model's header gives for some data, which stream through.

use std::path::{Path, PathBuf};

use gainsmith_files::columnar::{Cell, Type};
use gainsmith_surrogate::Inputs;

use crate::data::{Needs, Sample};
use crate::run_result::write_table;
use crate::{Data, Kind, Progress, Result};

/// How much of a model is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// The header's whole function.
    Function,
    /// The network alone, as its ONNX graph. An update that takes the closed form has no row.
    Network,
}

/// A model that is ready for any amount of data.
pub struct Predictor {
    model: Box<dyn Kind>,
    path: PathBuf,
    depth: Depth,
}

/// Some rows. Each has its codes, its values and its status, as far as those are not empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rows {
    /// How many.
    pub count: usize,
    /// The network's inputs, row after row.
    pub codes: Vec<u8>,
    /// The outputs, likewise.
    pub values: Vec<f64>,
    /// Whether those were computed as floats, and have no more digits.
    pub single: bool,
    /// The positions among a row's values of those that are whole numbers.
    pub whole: &'static [usize],
    /// As the header names them.
    pub statuses: Vec<&'static str>,
}

impl Rows {
    /// Row after row.
    pub fn cells(&self) -> Vec<Cell> {
        let [codes, values] =
            [self.codes.len(), self.values.len()].map(|all| all / self.count.max(1));
        let mut cells = Vec::new();
        for row in 0..self.count {
            cells.extend(
                self.codes[row * codes..][..codes].iter().map(|&code| Cell::Whole(code.into())),
            );
            cells.extend(self.values[row * values..][..values].iter().enumerate().map(
                |(at, &value)| {
                    if self.whole.contains(&at) {
                        Cell::Whole(value as i128)
                    } else {
                        Cell::real(value, self.single)
                    }
                },
            ));
            cells.extend(self.statuses.get(row).map(|&status| Cell::from(status)));
        }
        cells
    }
}

impl Predictor {
    /// Reads a `model.safetensors`.
    pub fn new(model: impl AsRef<Path>, depth: Depth) -> Result<Self> {
        Ok(Self { model: gainsmith_surrogate::read(&model)?, path: model.as_ref().into(), depth })
    }

    /// The names of a row's cells.
    pub(crate) fn columns(&self) -> Vec<String> {
        let (model, network) = (&*self.model, self.model.networks().integer);
        let numbered = |name, count| (0..count).map(move |index| format!("{name}{index}"));
        if self.depth == Depth::Network {
            return numbered("code", network.inputs())
                .chain(numbered("output", network.outputs()))
                .collect();
        }
        let status = Sample::default()
            .with(model, |none| model.predict(none))
            .statuses
            .map(|_| "status".into());
        model.outputs().into_iter().chain(status).collect()
    }

    /// The same with what each holds.
    pub fn typed_columns(&self) -> Vec<(String, Type)> {
        let (none, names) =
            (Sample::default().with(&*self.model, |none| self.rows(none)), self.columns());
        let (network, is_whole) = (self.model.networks().integer, self.depth == Depth::Function);
        let [codes, values] = if is_whole {
            [0, self.model.outputs().len()]
        } else {
            [network.inputs(), network.outputs()]
        };
        let kind = |at: usize| match at.checked_sub(codes) {
            Some(at) if at == values => Type::Text,
            Some(at) if !none.whole.contains(&at) => Type::real(none.single),
            _ => Type::Integer,
        };
        names.into_iter().enumerate().map(|(at, name)| (name, kind(at))).collect()
    }

    /// Writes the rows for all of these data as CSV or Parquet, by the file's name, or else nothing. Returns their
    /// number.
    pub fn write(&self, data: &Data, out: &Path, progress: &dyn Progress) -> Result<u64> {
        let rows = self.predict(data, progress)?.map(|rows| Ok(rows?.cells()));
        write_table(out, &self.typed_columns(), rows, data.files.iter().chain([&self.path]))
    }

    /// The rows for these data, some at a time. Stop at the first error.
    pub fn predict<'a>(
        &'a self,
        data: &'a Data,
        progress: &'a dyn Progress,
    ) -> Result<impl Iterator<Item = Result<Rows>> + 'a> {
        Ok(data.parts(&*self.model, Needs::Inputs, progress)?.map(|part| {
            let mut sample = Sample::default();
            sample.add(part?);
            Ok(sample.with(&*self.model, |inputs| self.rows(inputs)))
        }))
    }

    fn rows(&self, inputs: Inputs) -> Rows {
        if self.depth == Depth::Function {
            let found = self.model.predict(inputs);
            let statuses = found.statuses.unwrap_or_default();
            return Rows {
                count: inputs.count(),
                codes: Vec::new(),
                values: found.values,
                single: found.single,
                whole: found.whole,
                statuses,
            };
        }
        let (codes, network) = (self.model.encode(inputs), self.model.networks().integer);
        let count = codes.len() / network.inputs();
        let outputs = network.infer_rows(&codes);
        Rows {
            count,
            codes,
            values: outputs.into_iter().map(f64::from).collect(),
            single: true,
            whole: &[],
            statuses: Vec::new(),
        }
    }
}
