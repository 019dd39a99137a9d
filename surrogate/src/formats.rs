//! Opens a model file of any kind.

use std::path::Path;

use gainsmith_files::tensors::{Format, TensorFile};
use gainsmith_files::{Result, Source};

use crate::ModelFile;
use crate::classifier::ClassifierFile;
use crate::kind::Kind;
use crate::table::TableFile;

const FORMATS: [(Format, Open); 3] = [
    (ModelFile::FORMAT, |file| Ok(Box::new(ModelFile::from_tensors(file)?))),
    (TableFile::FORMAT, |file| Ok(Box::new(TableFile::from_tensors(file)?))),
    (ClassifierFile::FORMAT, |file| Ok(Box::new(ClassifierFile::from_tensors(file)?))),
];

type Open = fn(&TensorFile) -> Result<Box<dyn Kind>>;

/// Reads and checks a model file of any kind.
pub fn read(path: impl AsRef<Path>) -> Result<Box<dyn Kind>> {
    from_source(Source::open(path)?)
}

/// The same for an open input.
pub fn from_source(source: Source) -> Result<Box<dyn Kind>> {
    let [(first, open), others @ ..] = FORMATS;
    let file = TensorFile::read_any(source, first, &others.map(|other| other.0))?;
    others.iter().find(|(format, _)| file.is(*format)).map_or(open, |other| other.1)(&file)
}
