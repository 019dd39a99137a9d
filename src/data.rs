//! The tracks of a command: read from `--data`, or generated.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use gainsmith_datasets::{BadRows, Dataset, Generator, Reader, Track};
use gainsmith_files::Source;
use gainsmith_kernels::Update;

use crate::terminal;

/// Some 160 GB.
const MAX_GENERATED_TRACKS: u64 = 10_000_000;

#[derive(Args)]
pub struct DataFlag {
    /// Datasets, `states` files, `updates` logs or tables, gzipped or not; - is standard input
    #[arg(long, value_name = "FILE", num_args = 1.., required = true)]
    pub data: Vec<PathBuf>,
    #[command(flatten)]
    pub skip: SkipFlag,
}

#[derive(Args, Clone, Copy)]
pub struct SkipFlag {
    /// Count bad rows and go on. In a `states` file a bad row takes its track with it
    #[arg(long)]
    skip_invalid: bool,
}

impl SkipFlag {
    pub fn bad_rows(self) -> BadRows {
        if self.skip_invalid { BadRows::Skip } else { BadRows::Refuse }
    }
}

impl DataFlag {
    /// Opens each file when its turn comes.
    pub fn readers(&self) -> impl Iterator<Item = Result<Reader>> {
        self.data.iter().map(|path| Ok(Reader::new(Source::open(path)?, self.skip.bad_rows())?))
    }
}

/// Hands over a file's tracks a chunk at a time, for as long as anyone reads the results.
pub fn for_each_chunk(
    mut reader: Reader,
    mut take: impl FnMut(&[Track]) -> Result<()>,
) -> Result<()> {
    while let Some(chunk) = reader.next_chunk()? {
        take(&chunk)?;
        if terminal::is_stdout_closed() {
            return Ok(());
        }
    }
    reader.finish()?.warnings.iter().for_each(terminal::warn);
    Ok(())
}

/// Tracks that are all in memory.
pub struct Data {
    pub sets: Vec<Dataset>,
    pub names: Vec<String>,
}

impl Data {
    pub fn read(paths: &[PathBuf], bad_rows: BadRows) -> Result<Self> {
        let read = |path| Reader::new(Source::open(path)?, bad_rows)?.finish();
        let sets = paths.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        sets.iter().flat_map(|set| &set.warnings).for_each(terminal::warn);
        Ok(Self { sets, names: names(paths) })
    }

    pub fn generate(generator: &Generator) -> Result<Self> {
        ensure!(
            generator.tracks() <= MAX_GENERATED_TRACKS,
            "`tracks` is more than the limit of {MAX_GENERATED_TRACKS} that are held in memory"
        );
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

/// What a report calls these files.
pub fn names(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.display().to_string()).collect()
}

/// The two-dimensional updates of these tracks, in order.
pub fn updates<'a>(tracks: impl IntoIterator<Item = &'a Track>) -> Vec<Update<'a>> {
    tracks.into_iter().flat_map(Track::problems).collect()
}
