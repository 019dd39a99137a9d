//! A model file of either kind.

use std::path::Path;

use gainsmith_files::tensors::TensorFile;
use gainsmith_files::{Result, Source};

use crate::table::TableFile;
use crate::{Card, Kind, ModelFile, Networks};

/// The model of the Kalman gain, or of a table. It has these two cases for good:
/// [`read`](crate::read) opens a model of any kind.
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

    /// Whichever it is.
    pub fn kind(&self) -> &dyn Kind {
        match self {
            Self::Gain(file) => &**file,
            Self::Table(file) => &**file,
        }
    }

    /// Its network at each stage of training.
    pub fn networks(&self) -> Networks<'_> {
        self.kind().networks()
    }

    /// `residual`, `raw` or `table`.
    pub fn encoding_name(&self) -> &'static str {
        self.kind().encoding().0
    }

    /// The numbers of its encoding, as its file holds them.
    pub fn encoding_json(&self) -> serde_json::Value {
        self.kind().encoding().1
    }

    /// How it was made.
    pub fn card(&self) -> &Card {
        self.kind().card()
    }

    /// The file.
    pub fn bytes(&self) -> &[u8] {
        self.kind().bytes()
    }

    /// What `sha256sum` prints for the file.
    pub fn sha256(&self) -> String {
        self.kind().sha256()
    }
}
