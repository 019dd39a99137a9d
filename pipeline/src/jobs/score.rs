//! Scores anybody's tracks against the truth of their events.

use std::path::PathBuf;

use gainsmith_events::{Candidates, Folder, Matching, Score, UnknownHit};

use crate::progress::{Steps, warn_of};
use crate::{Progress, Result};

/// What [`score`] needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// A file of `event,track,measurement_id`.
    pub tracks: PathBuf,
    /// The folder of events. Each counts, with or without tracks.
    pub data: PathBuf,
    /// When a track is a particle's.
    pub matching: Matching,
}

impl Options {
    /// For whole tracks.
    pub fn new(tracks: impl Into<PathBuf>, data: impl Into<PathBuf>) -> Self {
        Self { tracks: tracks.into(), data: data.into(), matching: Matching::Tracks }
    }
}

/// Efficiency, fakes and duplicates.
pub fn score(
    Options { tracks, data, matching }: &Options,
    progress: &dyn Progress,
) -> Result<Score> {
    let folder = Folder::open(data)?;
    let (candidates, mut warnings) = Candidates::read(tracks, &folder)?;
    let (steps, mut score) =
        (Steps::begin(progress, folder.numbers().len() as u64), Score::new(*matching));
    for (number, done) in folder.numbers().zip(1..) {
        let (truth, tracks) = (folder.truth(number, &mut warnings)?, candidates.of(number));
        score
            .add(&truth, tracks.map(|(_, hits)| hits))
            .map_err(|UnknownHit(hit)| candidates.unknown(number, hit))?;
        warn_of(progress, &std::mem::take(&mut warnings));
        steps.reach(done);
    }
    Ok(score)
}
