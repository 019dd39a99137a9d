//! Tracks: read from files, or generated.

use std::borrow::Cow;
use std::path::Path;

use gainsmith_datasets::{Dataset, Reader, Shard, Track};
use gainsmith_files::Invalid;
use gainsmith_report::Part;
use gainsmith_surrogate::Update;

use super::files::{Parts, in_turn};
use crate::progress::{Steps, warn_of};
use crate::{Config, Data, Progress, Result};

/// The most tracks that are generated in memory, where they take some 160 GB.
const MAX_GENERATED_TRACKS: u64 = 10_000_000;

impl Data {
    pub(crate) fn reader(&self, path: &Path) -> Result<Reader> {
        Ok(Reader::new(self.open(path)?, self.bad_rows)?)
    }

    pub(crate) fn parts_of(&self, path: &Path) -> Result<gainsmith_datasets::Parts> {
        Ok(gainsmith_datasets::Parts::new(self.open(path)?, self.bad_rows)?)
    }

    /// Reads every file into memory.
    pub(crate) fn datasets(&self, progress: &dyn Progress) -> Result<Vec<Dataset>> {
        let whole = |path: &std::path::PathBuf| {
            let (mut reader, mut tracks) = (self.reader(path)?, Vec::new());
            while let Some(chunk) = reader.next_chunk()? {
                tracks.extend(chunk);
                progress.tick();
            }
            let mut dataset = reader.finish()?;
            dataset.tracks = tracks;
            Ok(dataset)
        };
        let sets = self.files.iter().map(whole).collect::<Result<Vec<_>>>()?;
        warn_of(progress, sets.iter().flat_map(|set| &set.warnings));
        Ok(sets)
    }

    pub(super) fn tracks(&self) -> Parts<'_> {
        in_turn(self.files.iter().map(|path| self.reader(path).map(parts)))
    }
}

fn parts(reader: Reader) -> impl Iterator<Item = Result<Part<'static>>> {
    let mut open = Some(reader);
    std::iter::from_fn(move || {
        let mut reader = open.take()?;
        let part = reader.next_chunk().and_then(|chunk| match chunk {
            Some(tracks) => {
                Ok(Part::Tracks(tracks.into(), open.insert(reader).sequence().map(String::from)))
            }
            None => reader.finish().map(|dataset| Part::EndOfTracks(Cow::Owned(dataset))),
        });
        Some(part.map_err(Into::into))
    })
}

/// Generates the config's tracks in memory.
pub(crate) fn generate(config: &Config, progress: &dyn Progress) -> Result<Dataset> {
    let generator = config.generator(Shard::WHOLE, progress)?;
    if generator.tracks() > MAX_GENERATED_TRACKS {
        let cause =
            format!("is more than the limit of {MAX_GENERATED_TRACKS} that are held in memory");
        return Err(Invalid::new("tracks", cause).into());
    }
    progress.note(&format!("generating {} tracks", generator.tracks()));
    let steps = Steps::begin(progress, generator.tracks());
    Ok(generator.collect(|done| steps.reach(done))?)
}

/// The two-dimensional updates of these tracks, in order.
pub(crate) fn updates<'a>(tracks: impl IntoIterator<Item = &'a Track>) -> Vec<Update<'a>> {
    tracks.into_iter().flat_map(Track::problems).collect()
}
