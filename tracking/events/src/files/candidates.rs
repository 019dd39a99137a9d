//! The tracks of any finder, read from a `track_hits.csv` or from ColliderML's `tracks`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gainsmith_files::{Error, Result, Row, Source};

use super::colliderml::Tracks;
use super::folder::{Folder, Layout};
use super::rows::read_rows;
use crate::SidedTrack;

const COLUMNS: [&str; 3] = ["event", "track", "measurement_id"];
const MAX_HITS: usize = 10_000;

/// The rows `event,track,measurement_id` of a file, in any order.
#[derive(Clone, Debug)]
pub struct Candidates {
    path: PathBuf,
    /// The tracks of each event that has any.
    events: BTreeMap<u64, BTreeMap<u64, Track>>,
}

/// A track's hits in the order of the file.
#[derive(Clone, Debug, Default)]
struct Track {
    hits: Vec<u64>,
    /// For each hit, whether its distance to the wire is positive. It is empty if the column `side` was not read.
    sides: Vec<bool>,
}

impl Candidates {
    /// Reads the tracks of these events. Returns the file's warnings too.
    pub fn read(path: &Path, folder: &Folder) -> Result<(Self, Vec<String>)> {
        let mut all = Self::empty(path);
        if let Some(tracks) = listed_tracks(path, folder)? {
            tracks.events().try_for_each(|event| all.add_listed(&tracks, event))?;
            return Ok((all.with_measurements_of(folder)?, Vec::new()));
        }
        let source = Source::open(path)?;
        let warnings = read_rows(source, (COLUMNS, []), |row, &[event, track, hit], []| {
            all.add(row, event_of(row, event, folder)?, [track, hit], None)
        })?;
        Ok((all.with_measurements_of(folder)?, warnings))
    }

    /// Gives `take` the tracks of each of the folder's events in turn, with their sides. Of a file
    /// that is in the order of events, only one event is held at a time. Returns the file's warnings.
    pub fn for_each_event(
        path: &Path,
        folder: &Folder,
        mut take: impl FnMut(Self) -> Result<()>,
    ) -> Result<Vec<String>> {
        let mut take = |held: Self| take(held.with_measurements_of(folder)?);
        if let Some(tracks) = listed_tracks(path, folder)? {
            for number in folder.numbers() {
                let mut held = Self::empty(path);
                held.add_listed(&tracks, number).and_then(|()| take(held))?;
            }
            return Ok(Vec::new());
        }
        // A pipe cannot be read twice.
        let is_ordered = path.is_file() && is_in_order(path, folder)?;
        let (mut held, mut waiting) = (Self::empty(path), folder.numbers().peekable());
        let (source, names) = (Source::open(path)?, (COLUMNS, ["side"]));
        let warnings = read_rows(source, names, |row, &[event, track, hit], &[side]| {
            let event = event_of(row, event, folder)?;
            while let Some(number) = waiting.next_if(|&number| is_ordered && number < event) {
                take(held.split_off(number))?;
            }
            held.add(row, event, [track, hit], side)
        })?;
        waiting.try_for_each(|number| take(held.split_off(number)))?;
        Ok(warnings)
    }

    /// The number and the hits of each track of an event.
    pub fn of(&self, event: u64) -> impl Iterator<Item = (u64, &[u64])> {
        self.tracks(event).map(|(&number, track)| (number, &track.hits[..]))
    }

    /// The hits of each track of an event, with their sides.
    pub fn sided(&self, event: u64) -> Vec<SidedTrack> {
        let sided = |Track { hits, sides }: &Track| {
            hits.iter().enumerate().map(|(at, &hit)| (hit, sides.get(at).copied())).collect()
        };
        self.tracks(event).map(|(_, track)| sided(track)).collect()
    }

    /// The error for a track with a hit that its event lacks.
    pub fn unknown(&self, event: u64, hit: u64) -> Error {
        let track =
            self.of(event).find(|(_, hits)| hits.contains(&hit)).map_or(0, |(track, _)| track);
        let cause = format!("track {track} has measurement {hit}, which event {event} has not");
        Error::new(&self.path, cause)
    }

    fn empty(path: &Path) -> Self {
        Self { path: path.to_owned(), events: BTreeMap::new() }
    }

    /// ColliderML's layout lists a merged cluster several times, and a track may name any or all of those places.
    fn with_measurements_of(mut self, folder: &Folder) -> Result<Self> {
        let Layout::ColliderMl(dataset) = &folder.layout else { return Ok(self) };
        for (&event, tracks) in &mut self.events {
            let repeats = dataset.repeats(event)?;
            for track in tracks.values_mut() {
                let Track { hits, sides } = std::mem::take(track);
                for (at, place) in hits.iter().enumerate() {
                    let hit = repeats.get(place).unwrap_or(place);
                    if !track.hits.contains(hit) {
                        track.hits.push(*hit);
                        track.sides.extend(sides.get(at));
                    }
                }
            }
        }
        Ok(self)
    }

    fn split_off(&mut self, event: u64) -> Self {
        Self {
            path: self.path.clone(),
            events: self.events.remove_entry(&event).into_iter().collect(),
        }
    }

    fn tracks(&self, event: u64) -> impl Iterator<Item = (&u64, &Track)> {
        self.events.get(&event).into_iter().flatten()
    }

    fn add_listed(&mut self, tracks: &Tracks, event: u64) -> Result<()> {
        tracks.for_each_hit(event, |row, columns| self.add(row, event, columns, None))
    }

    /// Takes in a row of this event, from the columns of its track, its hit and its side.
    fn add(
        &mut self,
        row: &Row,
        event: u64,
        [track, hit]: [usize; 2],
        side: Option<usize>,
    ) -> Result<()> {
        let (track, hit) = (row.integer(track)?, row.integer(hit)?);
        let Track { hits, sides } = self.events.entry(event).or_default().entry(track).or_default();
        if hits.len() == MAX_HITS {
            let cause = format!("track {track} has more than the limit of {MAX_HITS} hits");
            return Err(row.error(cause));
        }
        if hits.contains(&hit) {
            let cause = format!("track {track} of event {event} has measurement {hit} twice");
            return Err(row.error(cause));
        }
        hits.push(hit);
        if let Some(column) = side {
            let side = row.number(column)?;
            if side.abs() != 1.0 {
                return Err(row.error_in(column, format!("a side is 1 or -1, and not {side}")));
            }
            sides.push(side > 0.0);
        }
        Ok(())
    }
}

/// The tracks at a path, if they have ColliderML's layout. All must be of the folder's events.
fn listed_tracks(path: &Path, folder: &Folder) -> Result<Option<Tracks>> {
    let tracks = Tracks::open(path)?;
    let is_unknown = |event: &u64| folder.listing.numbers.binary_search(event).is_err();
    if let Some(event) = tracks.iter().flat_map(Tracks::events).find(is_unknown) {
        return Err(Error::new(path, format!("{} has no event {event}", folder.path().display())));
    }
    Ok(tracks)
}

fn event_of(row: &Row, column: usize, folder: &Folder) -> Result<u64> {
    let number = row.integer(column)?;
    let missing =
        || row.error_in(column, format!("{} has no event {number}", folder.path().display()));
    folder.listing.numbers.binary_search(&number).map(|_| number).map_err(|_| missing())
}

fn is_in_order(path: &Path, folder: &Folder) -> Result<bool> {
    let (mut last, mut is_ordered) = (0, true);
    read_rows(Source::open(path)?, (COLUMNS, []), |row, &[event, ..], []| {
        let number = event_of(row, event, folder)?;
        is_ordered &= std::mem::replace(&mut last, number) <= number;
        Ok(())
    })?;
    Ok(is_ordered)
}
