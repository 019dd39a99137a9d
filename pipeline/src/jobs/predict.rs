//! What a model's header gives for some data, which stream through.

use std::path::{Path, PathBuf};

use gainsmith_files::columnar::{Cell, Type};
use gainsmith_quantize::IntNetwork;
use gainsmith_surrogate::Inputs;
use gainsmith_surrogate::table::TableFile;

use crate::data::{Needs, Sample};
use crate::precision::int8_network;
use crate::run_result::write_table;
use crate::{Data, Error, Kind, Progress, Result};

/// How much of a model is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// The header's whole function.
    Function,
    /// The function of a model with uncertainties, and the mixture of each target.
    Mixture,
    /// The network alone, as its ONNX graph. An update that takes the closed form has no row.
    Network,
}

/// A model that is ready for any amount of data.
pub struct Predictor {
    model: Box<dyn Kind>,
    path: PathBuf,
    /// The model's network, if it runs alone.
    network: Option<IntNetwork>,
    depth: Depth,
}

/// Some rows. Each has its codes, its values and its status, as far as those are not empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rows {
    /// The number of rows.
    pub count: usize,
    /// The network's inputs, row after row.
    pub codes: Vec<u8>,
    /// The outputs, row after row.
    pub values: Vec<f64>,
    /// Whether the values were computed in single precision, and so have no more digits than that.
    pub single: bool,
    /// The positions among a row's values of those that are whole numbers.
    pub whole: &'static [usize],
    /// The status of each row, as the header names it.
    pub statuses: Vec<&'static str>,
}

impl Rows {
    /// The cells of a table, row after row.
    pub fn cells(&self) -> Vec<Cell> {
        let [codes, values] =
            [self.codes.len(), self.values.len()].map(|all| all / self.count.max(1));
        let cell = |(at, &value): (usize, &f64)| {
            let is_whole = self.whole.contains(&at);
            if is_whole { Cell::Whole(value as i128) } else { Cell::real(value, self.single) }
        };
        let mut cells =
            Vec::with_capacity(self.codes.len() + self.values.len() + self.statuses.len());
        for row in 0..self.count {
            let codes = &self.codes[row * codes..][..codes];
            cells.extend(codes.iter().map(|&code| Cell::Whole(code.into())));
            cells.extend(self.values[row * values..][..values].iter().enumerate().map(cell));
            cells.extend(self.statuses.get(row).map(|&status| Cell::from(status)));
        }
        cells
    }
}

impl Predictor {
    /// Reads a `model.safetensors`.
    pub fn new(model: impl AsRef<Path>, depth: Depth) -> Result<Self> {
        let (path, model) = (model.as_ref().to_owned(), gainsmith_surrogate::read(model)?);
        let network =
            (depth == Depth::Network).then(|| int8_network(&*model, &path).cloned()).transpose()?;
        if depth == Depth::Mixture && model.components().is_empty() {
            let cause = "has no mixtures, since it was not trained with `uncertainty`";
            return Err(Error::unsuitable(path.display(), cause));
        }
        Ok(Self { model, path, network, depth })
    }

    /// The model, if its mixtures are wanted.
    fn with_mixtures(&self) -> Option<&TableFile> {
        self.model.downcast().filter(|_| self.depth == Depth::Mixture)
    }

    /// The name and the type of each column.
    pub fn typed_columns(&self) -> Vec<(String, Type)> {
        let model = &*self.model;
        if let Some(network) = &self.network {
            let codes = (0..network.inputs()).map(|at| (format!("code{at}"), Type::Integer));
            let outputs = (0..network.outputs()).map(|at| (format!("output{at}"), Type::Single));
            return codes.chain(outputs).collect();
        }
        let empty = Sample::default().with(model, |none| model.predict(none));
        let real = Type::real(empty.single);
        let kinds = (0..).map(|at| if empty.whole.contains(&at) { Type::Integer } else { real });
        let status = empty.statuses.is_some().then(|| ("status".into(), Type::Text));
        let names =
            self.with_mixtures().map_or_else(|| model.outputs(), TableFile::outputs_with_mixtures);
        names.into_iter().zip(kinds).chain(status).collect()
    }

    /// Writes the rows for all of these data as CSV or Parquet, by the file's name, or else nothing. Returns their
    /// number.
    pub fn write(&self, data: &Data, out: &Path, progress: &dyn Progress) -> Result<u64> {
        let rows = self.predict(data, progress)?.map(|rows| Ok(rows?.cells()));
        write_table(out, &self.typed_columns(), rows, data.files.iter().chain([&self.path]))
    }

    /// Gives the rows for these data, some at a time. The caller should stop at the first error.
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
        let Some(network) = &self.network else {
            let found = match self.with_mixtures() {
                Some(model) => model.predict_with_mixtures(inputs),
                None => self.model.predict(inputs),
            };
            return Rows {
                count: inputs.count(),
                codes: Vec::new(),
                values: found.values,
                single: found.single,
                whole: found.whole,
                statuses: found.statuses.unwrap_or_default(),
            };
        };
        let codes = self.model.encode(inputs);
        let count = codes.len() / network.inputs();
        let values = network.infer_rows(&codes).into_iter().map(f64::from).collect();
        Rows { count, codes, values, single: true, ..Rows::default() }
    }
}
