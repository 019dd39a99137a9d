//! Simulates and filters tracks into a dataset file.

use std::path::PathBuf;

use gainsmith_files::{Validate, check_output};

use crate::outputs::is_dataset;
use crate::progress::Steps;
use crate::{Config, Progress, Result, Shard};

/// What [`generate`] needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// The config whose `generate` table says what to simulate.
    pub config: Config,
    /// The part of the config's tracks to make.
    pub shard: Shard,
    /// The file to write.
    pub out: PathBuf,
}

impl Options {
    /// With every other option at its default.
    pub fn new(out: impl Into<PathBuf>) -> Self {
        Self { config: Config::default(), shard: Shard::WHOLE, out: out.into() }
    }
}

/// Returns the number of tracks. After an interruption, the same call goes on from the folder
/// `OUT.partial`.
pub fn generate(Options { config, shard, out }: &Options, progress: &dyn Progress) -> Result<u64> {
    config.validate()?;
    let generator = config.generator(*shard, progress)?;
    check_output(out, config.files(), is_dataset)?;
    let (steps, mut begun) = (Steps::begin(progress, generator.tracks()), false);
    generator.write(out, |done| {
        if !std::mem::replace(&mut begun, true) && done > 0 {
            progress.note(&format!("resuming after {done} tracks"));
        }
        steps.reach(done);
    })?;
    Ok(generator.tracks())
}
