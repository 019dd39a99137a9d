//! Anybody's tracks, as a `track_hits.csv`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gainsmith_files::{Error, Result, Source};

use super::{Folder, read_rows};

/// The rows `event,track,measurement_id` of a file, in any order.
#[derive(Clone, Debug)]
pub struct Candidates {
    path: PathBuf,
    /// The tracks of each event, each with its hits in the order of the file.
    events: BTreeMap<u64, BTreeMap<u64, Vec<u64>>>,
}

impl Candidates {
    /// Reads the tracks of these events. Returns the file's warnings too.
    pub fn read(path: &Path, folder: &Folder) -> Result<(Self, Vec<String>)> {
        let mut events = BTreeMap::from_iter(
            folder.numbers().map(|number| (number, BTreeMap::<_, Vec<_>>::new())),
        );
        let names = (["event", "track", "measurement_id"], []);
        let warnings = read_rows(Source::open(path)?, names, |row, &[event, track, hit], []| {
            let (number, track, hit) =
                (row.integer(event)?, row.integer(track)?, row.integer(hit)?);
            let missing = || {
                row.error_in(event, format!("{} has no event {number}", folder.path().display()))
            };
            let hits = events.get_mut(&number).ok_or_else(missing)?.entry(track).or_default();
            if hits.len() == Self::MAX_HITS {
                return Err(row.error(format!(
                    "track {track} has more than the limit of {} hits",
                    Self::MAX_HITS
                )));
            }
            if hits.contains(&hit) {
                return Err(row.error(format!(
                    "track {track} of event {number} has measurement {hit} twice"
                )));
            }
            hits.push(hit);
            Ok(())
        })?;
        Ok((Self { path: path.to_owned(), events }, warnings))
    }

    const MAX_HITS: usize = 10_000;

    /// The number and the hits of each track of an event.
    pub fn of(&self, event: u64) -> impl Iterator<Item = (u64, &[u64])> {
        self.events.get(&event).into_iter().flatten().map(|(&track, hits)| (track, &hits[..]))
    }

    /// The error for a hit that its event has not.
    pub fn unknown(&self, event: u64, hit: u64) -> Error {
        let track =
            self.of(event).find(|(_, hits)| hits.contains(&hit)).map_or(0, |(track, _)| track);
        Error::new(
            &self.path,
            format!("track {track} has measurement {hit}, which event {event} has not"),
        )
    }
}
