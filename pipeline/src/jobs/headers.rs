//! Writes the chain's C++ for a user's own program, with the tables of a detector.

use std::path::PathBuf;

use gainsmith_files::check_outputs;
use gainsmith_kernels::EXAMPLE;
use gainsmith_kernels::chain::selector_header;
use gainsmith_reco::Selector;

use crate::chain::{Events, tuning_file};
use crate::delivery::write_all;
use crate::{Apparatus, Progress, Result, Selection, Wanted};

/// What [`headers`] needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The folder for `include/`, `reconstruct.cu` and `tables.bin`.
    pub out: PathBuf,
    /// Without one, no tables are written.
    pub apparatus: Option<Apparatus>,
    /// A `tuning.toml` or its folder. Without one, a simulation of the apparatus is tuned on.
    pub tuning: Option<PathBuf>,
    /// A folder of events, which tell that simulation the resolutions of a `detectors.csv`.
    pub data: Option<PathBuf>,
    /// The networks that are written as `include/selector.cuh`.
    pub selector: Selection,
    /// The tracks to find.
    pub wanted: Wanted,
}

impl Options {
    /// For the headers and the example alone.
    pub fn new(out: impl Into<PathBuf>) -> Self {
        Self {
            out: out.into(),
            apparatus: None,
            tuning: None,
            data: None,
            selector: Selection::Tuned,
            wanted: Wanted::default(),
        }
    }
}

/// Writes all the files or none, and returns their paths.
pub fn headers(options: &Options, progress: &dyn Progress) -> Result<Vec<PathBuf>> {
    let Options { out, apparatus, tuning, data, selector, wanted } = options;
    let included =
        gainsmith_kernels::headers().map(|(name, text)| (out.join("include").join(name), text));
    let texts = included.chain([(out.join("reconstruct.cu"), EXAMPLE)]);
    let mut files = Vec::from_iter(texts.map(|(path, text)| (path, Vec::from(text))));
    let mut inputs = Vec::from_iter(tuning.as_deref().map(tuning_file));
    let mut selected = Selector::default();
    if let Some(apparatus) = apparatus {
        let setup = apparatus.load(progress)?;
        let events = data.as_deref().map(|path| Events::open(path, &setup)).transpose()?;
        let finding = setup.finding(
            (tuning.as_deref(), wanted, selector),
            events.as_ref(),
            &mut Default::default(),
            progress,
        )?;
        files.push((out.join("tables.bin"), finding.tables().file()));
        selected = finding.automaton.selector;
        inputs.extend(apparatus.files());
    }
    files.push((out.join("include/selector.cuh"), selector_header(&selected).into()));
    let paths = Vec::from_iter(files.iter().map(|(path, _)| path.clone()));
    check_outputs(&paths, &inputs)?;
    write_all(&files)?;
    Ok(paths)
}
