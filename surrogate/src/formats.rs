//! Opens a model file of any kind.

use std::path::Path;

use gainsmith_files::tensors::TensorFile;
use gainsmith_files::{Result, Source};

use crate::ModelFile;
use crate::classifier::ClassifierFile;
use crate::graph::GraphFile;
use crate::kind::Kind;
use crate::table::TableFile;

/// Reads and checks a model file of any kind.
pub fn read(path: impl AsRef<Path>) -> Result<Box<dyn Kind>> {
    from_source(Source::open(path)?)
}

/// Reads and checks a model of any kind from an open input.
pub fn from_source(source: Source) -> Result<Box<dyn Kind>> {
    let others = [TableFile::FORMAT, ClassifierFile::FORMAT, GraphFile::FORMAT];
    Ok(match TensorFile::read_any(source, ModelFile::FORMAT, &others)? {
        file if file.is(TableFile::FORMAT) => Box::new(TableFile::from_tensors(&file)?),
        file if file.is(ClassifierFile::FORMAT) => Box::new(ClassifierFile::from_tensors(&file)?),
        file if file.is(GraphFile::FORMAT) => Box::new(GraphFile::from_tensors(&file)?),
        file => Box::new(ModelFile::from_tensors(&file)?),
    })
}
