//! The datasets of a command: read from `--data`, or generated.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_datasets::{Dataset, Generator, Track};
use gainsmith_kernels::Update;

use crate::terminal;

#[derive(Args)]
pub struct DataFlag {
    /// Datasets, `states` files or `updates` logs, gzipped or not; - is standard input
    #[arg(long, value_name = "FILE", num_args = 1.., required = true)]
    pub data: Vec<PathBuf>,
}

pub struct Data {
    pub sets: Vec<Dataset>,
    /// What a report calls each.
    pub names: Vec<String>,
}

impl Data {
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let sets = paths.iter().map(Dataset::read).collect::<Result<Vec<_>, _>>()?;
        sets.iter().flat_map(|set| &set.warnings).for_each(terminal::warn);
        Ok(Self { sets, names: paths.iter().map(|path| path.display().to_string()).collect() })
    }

    pub fn generate(generator: &Generator) -> Result<Self> {
        terminal::note(format!("generating {} tracks", generator.tracks()));
        let bar = terminal::progress_bar(generator.tracks());
        Ok(Self {
            sets: vec![generator.collect(|done| bar.set_position(done))?],
            names: vec!["generated tracks".into()],
        })
    }

    pub fn tracks(&self) -> impl Iterator<Item = &Track> {
        self.sets.iter().flat_map(|set| &set.tracks)
    }
}

/// The two-dimensional updates of these tracks, in order.
pub fn updates<'a>(tracks: impl IntoIterator<Item = &'a Track>) -> Vec<Update<'a>> {
    tracks.into_iter().flat_map(Track::problems).collect()
}
