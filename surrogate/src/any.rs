//! A model file of either kind.

use std::path::Path;

use gainsmith_files::tensors::TensorFile;
use gainsmith_files::{Result, Source, sha256};

use crate::table::TableFile;
use crate::{Card, ModelFile, Networks};

/// The model of the Kalman gain, or of a table.
#[derive(Clone, Debug)]
pub enum AnyModel {
    /// Its header has `gain`.
    Gain(Box<ModelFile>),
    /// Its header has `infer`.
    Table(Box<TableFile>),
}

impl AnyModel {
    /// Reads and checks a model file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_source(Source::open(path)?)
    }

    /// Reads and checks an open input.
    pub fn from_source(source: Source) -> Result<Self> {
        let file = TensorFile::read_any(source, ModelFile::FORMAT, &[TableFile::FORMAT])?;
        Ok(if file.is(TableFile::FORMAT) {
            Self::Table(TableFile::from_tensors(&file)?.into())
        } else {
            Self::Gain(ModelFile::from_tensors(&file)?.into())
        })
    }

    /// Its network at each stage of training.
    pub fn networks(&self) -> Networks<'_> {
        match self {
            Self::Gain(file) => file.model().networks(),
            Self::Table(file) => file.networks(),
        }
    }

    /// `residual`, `raw` or `table`.
    pub fn encoding_name(&self) -> &'static str {
        match self {
            Self::Gain(file) => file.model().surrogate.encoding().name(),
            Self::Table(_) => "table",
        }
    }

    /// The numbers of its encoding, as its file holds them.
    pub fn encoding_json(&self) -> serde_json::Value {
        match self {
            Self::Gain(file) => serde_json::json!(file.model().surrogate.encoding()),
            Self::Table(file) => serde_json::json!(file.function().scaling()),
        }
    }

    /// How it was made.
    pub fn card(&self) -> &Card {
        match self {
            Self::Gain(file) => &file.model().card,
            Self::Table(file) => file.card(),
        }
    }

    /// The file.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Gain(file) => file.bytes(),
            Self::Table(file) => file.bytes(),
        }
    }

    /// What `sha256sum` prints for the file.
    pub fn sha256(&self) -> String {
        sha256(self.bytes())
    }
}
