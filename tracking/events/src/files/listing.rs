//! Which files of a folder are the parts of which events, by their names.

use std::path::{Path, PathBuf};

use gainsmith_files::{Error, Result, Source};

/// The names of the particles, the best first. ACTS's `particles` are the generator's, without secondaries, and
/// those of its simulation were `particles_initial` up to version 37, as traccc's still are.
pub(super) const PARTICLES: [&str; 3] = ["particles_simulated", "particles_initial", "particles"];
/// The other files of an event that are read, by what follows its number.
const PARTS: [&str; 5] = ["measurements", "cells", "measurement-simhit-map", "hits", "truth"];
/// The extensions that are read. pandas's manual gives `.parquet.gzip` to a file that is compressed within.
const ENDINGS: [&str; 6] = ["csv", "csv.gz", "parquet", "pq", "parquet.gz", "parquet.gzip"];
/// The digits that ACTS, traccc and TrackML give an event's number.
const DIGITS: usize = 9;

/// The files of a folder's events.
#[derive(Clone, Debug)]
pub(super) struct Listing {
    /// The numbers of the events, in order.
    pub numbers: Vec<u64>,
    /// One file for each part, sorted by event and part.
    files: Vec<File>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct File {
    number: u64,
    /// The part that the file holds, which is empty if it is no known one.
    part: &'static str,
    has_other_ending: bool,
    path: PathBuf,
}

impl Listing {
    /// Lists a folder. Fails if a part has two files, or if none of an event's files is a known part.
    pub fn of(folder: &Path) -> Result<Self> {
        let unreadable =
            |error| Error::new(folder, format!("cannot read it as a folder of events: {error}"));
        let mut files = Vec::new();
        for entry in std::fs::read_dir(folder).map_err(unreadable)? {
            files.extend(File::named(entry.map_err(unreadable)?.path()));
        }
        files.sort_unstable();
        let is_same_part = |a: &File, b: &File| (a.number, a.part) == (b.number, b.part);
        for [first, second] in files.array_windows() {
            if is_same_part(first, second) && !first.part.is_empty() && !second.has_other_ending {
                let cause = format!("is of the same event as {}: remove one", first.path.display());
                return Err(Error::new(&second.path, cause));
            }
        }
        // A backup or a checksum beside a part's file is no part.
        files.dedup_by(|later, first| is_same_part(first, later));

        let mut numbers = Vec::new();
        for event in files.chunk_by(|a, b| a.number == b.number) {
            if let [File { number, part: "", path, .. }] = event {
                let cause = format!(
                    "is of event {number}, which has no file `{}`: add that, or move this away",
                    file_name(*number, "measurements")
                );
                return Err(Error::new(path, cause));
            }
            numbers.push(event[0].number);
        }
        files.retain(|file| !file.part.is_empty());
        Ok(Self { numbers, files })
    }

    /// The file of every part of every event.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().map(|file| &file.path)
    }

    /// The file of this part in the first event that has one.
    pub fn first(&self, part: &str) -> Option<&Path> {
        self.files.iter().find(|file| file.part == part).map(|file| file.path.as_path())
    }

    /// The file of an event's part. It is `None` if the event lacks the part, and an error if the extension is not
    /// read.
    pub fn get(&self, number: u64, part: &str) -> Option<Result<&Path>> {
        let at = self.files.binary_search_by_key(&(number, part), |file| (file.number, file.part));
        at.ok().map(|at| self.files[at].readable())
    }
}

impl File {
    /// Parses a file's name, or returns `None` if it is not that of an event's file.
    fn named(path: PathBuf) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let (stem, ending) = name.split_once('.').unwrap_or((&name, ""));
        let numbered = stem.strip_prefix("event")?;
        let (digits, rest) =
            numbered.split_at(numbered.bytes().take_while(u8::is_ascii_digit).count());
        let part =
            PARTS.into_iter().chain(PARTICLES).find(|&part| rest.strip_prefix('-') == Some(part));
        Some(Self {
            number: digits.parse().ok()?,
            part: part.or((digits.len() >= DIGITS).then_some(""))?,
            has_other_ending: !ENDINGS.contains(&ending),
            path,
        })
    }

    fn readable(&self) -> Result<&Path> {
        if !self.has_other_ending {
            return Ok(&self.path);
        }
        let foreign = Source::open(&self.path).ok().and_then(|source| source.foreign());
        let fault =
            foreign.map_or("has an ending that is not read".into(), |it| format!("is {it}"));
        let cause = format!("{fault}: an event's files must be `.csv`, `.csv.gz` or `.parquet`");
        Err(Error::new(&self.path, cause))
    }
}

pub(crate) fn file_name(number: u64, part: &str) -> String {
    format!("event{number:0DIGITS$}-{part}.csv")
}
