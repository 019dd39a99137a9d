//! Writes the chain's C++ for a user's own program, with the tables of a detector.

use std::path::PathBuf;

use gainsmith_files::{Draft, check_outputs};
use gainsmith_kernels::EXAMPLE;

use crate::chain::{Events, tuning_file};
use crate::{Apparatus, Progress, Result, Wanted};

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
            wanted: Wanted::default(),
        }
    }
}

/// Writes all the files or none, and returns their paths.
pub fn headers(options: &Options, progress: &dyn Progress) -> Result<Vec<PathBuf>> {
    let Options { out, apparatus, tuning, data, wanted } = options;
    let included =
        gainsmith_kernels::headers().map(|(name, text)| (out.join("include").join(name), text));
    let texts = included.chain([(out.join("reconstruct.cu"), EXAMPLE)]);
    let mut files = Vec::from_iter(texts.map(|(path, text)| (path, Vec::from(text))));
    let mut inputs = Vec::from_iter(tuning.as_deref().map(tuning_file));
    if let Some(apparatus) = apparatus {
        let setup = apparatus.load(progress)?;
        let events = data.as_deref().map(|path| Events::open(path, &setup)).transpose()?;
        let finding = setup.finding(
            (tuning.as_deref(), wanted),
            events.as_ref(),
            &mut Default::default(),
            progress,
        )?;
        files.push((out.join("tables.bin"), finding.tables().file()));
        inputs.extend(apparatus.files());
    }
    let paths = Vec::from_iter(files.iter().map(|(path, _)| path.clone()));
    check_outputs(&paths, &inputs)?;
    let stage = |(path, bytes): &(PathBuf, Vec<u8>)| {
        let mut draft = Draft::new(path)?;
        draft.append(bytes).and_then(|()| draft.finish())
    };
    let staged = files.iter().map(stage).collect::<gainsmith_files::Result<Vec<_>>>()?;
    staged.into_iter().try_for_each(|file| file.commit())?;
    Ok(paths)
}
