//! A folder of events in CSV or Parquet, as ACTS writes them or as TrackML gave them.

mod acts;
mod candidates;
mod cells;
mod listing;
mod particles;
mod rows;
mod sides;
mod trackml;

use std::path::{Path, PathBuf};

use gainsmith_files::{Error, FolderState, Result, Row, Source};
use gainsmith_physics::Vector3;

pub use self::candidates::Candidates;
pub use self::cells::Cells;
pub(crate) use self::listing::file_name;
use self::listing::{Listing, PARTICLES};
use self::particles::{Particles, USUAL_MASS};
use self::rows::read_rows;
use crate::{Event, Geometry, Hit, MAX_HITS, Truth};

/// A hit that lies further than this from where its module puts it belongs to another detector, mm.
const MISPLACED: f64 = 2.0;

/// The files `eventNNNNNNNNN-PART.csv` of a folder, gzipped or not, or the same in `.parquet`.
#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
    listing: Listing,
    /// Each read ends by checking it, so that no job takes a mixture of old and new events.
    state: FolderState,
    is_acts: bool,
}

impl Folder {
    /// Lists a folder. One without events is an error, and so is an event whose hits are in no format that is read.
    pub fn open(path: &Path) -> Result<Self> {
        let state = FolderState::settle(path)?;
        let listing = Listing::of(path)?;
        if listing.numbers.is_empty() {
            return Err(Error::new(
                path,
                "holds no events: no file is named like `event000000000-measurements.csv` or TrackML's `event000001000-hits.csv`",
            ));
        }
        let with = |part| listing.first(part);
        let is_acts = with("measurements").or(with("measurement-simhit-map")).is_some()
            || with("cells").is_some_and(|file| with("hits").is_none() || cells::are_of_acts(file));
        let folder = Self { path: path.to_owned(), listing, state, is_acts };
        for number in folder.numbers() {
            folder.listing.get(number, folder.part_with_hits()).transpose()?;
        }
        Ok(folder)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Those of its events, in order.
    pub fn numbers(&self) -> impl ExactSizeIterator<Item = u64> + '_ {
        self.listing.numbers.iter().copied()
    }

    /// All the files that may be read.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.listing.paths()
    }

    /// Whether any event has the file that says which particles left its hits.
    pub fn has_truth(&self) -> bool {
        self.listing.first(if self.is_acts { "measurement-simhit-map" } else { "truth" }).is_some()
    }

    /// Whether an event has both cells and listed measurements.
    pub fn lists_clusters(&self, number: u64) -> bool {
        ["cells", "measurements"].iter().all(|part| self.listing.get(number, part).is_some())
    }

    /// Reads an event's hits, and opens no file of truth.
    pub fn event(
        &self,
        number: u64,
        geometry: &Geometry,
        warnings: &mut Vec<String>,
    ) -> Result<Event> {
        if self.has_only_cells(number) {
            let name = file_name(number, "measurements");
            let cause = format!("has no file `{name}`, and its cells are not used");
            return Err(Error::new(&self.path, cause));
        }
        let path = self.file(number, self.part_with_hits())?;
        let mut hits = Vec::new();
        let add = |row: &Row, hit: Hit| {
            hits.push(hit);
            if hits.len() > MAX_HITS {
                Err(row.error(format!("event {number} has more than the limit of {MAX_HITS} hits")))
            } else {
                Ok(())
            }
        };
        let read = if self.is_acts {
            acts::hits(path, geometry, add)
        } else {
            trackml::hits(path, geometry, add)
        };
        warnings.extend(self.state.check().and(read)?);
        Event::new(number, hits)
            .map_err(|id| Error::new(path, format!("two hits have the id {id}")))
    }

    /// The same, but an event that has cells need list no hits.
    pub fn listed(
        &self,
        number: u64,
        geometry: &Geometry,
        warnings: &mut Vec<String>,
    ) -> Result<Event> {
        if self.has_only_cells(number) {
            return Ok(Event { number, hits: Vec::new() });
        }
        self.event(number, geometry, warnings)
    }

    /// Reads an event's cells. It has none without their file, or in TrackML's layout.
    pub fn cells(
        &self,
        number: u64,
        geometry: &Geometry,
        warnings: &mut Vec<String>,
    ) -> Result<Cells> {
        let Some(path) = self.listing.get(number, "cells").filter(|_| self.is_acts) else {
            return Ok(Cells::default());
        };
        let source = Source::open(path?)?;
        if source.is_blank() && self.has_only_cells(number) {
            let cause = "is empty, without even a header, and its event has no measurements";
            return Err(Error::new(source.path(), cause));
        }
        let cells = Cells::read(source, geometry, warnings);
        self.state.check().and(cells)
    }

    /// Reads an event's truth where the detector is not known. Fails if its files do not go together.
    pub fn truth(&self, number: u64, warnings: &mut Vec<String>) -> Result<Truth> {
        self.truth_in(number, None, warnings)
    }

    /// Reads an event's truth. A detector tells better which measurements are pixels.
    pub fn truth_in(
        &self,
        number: u64,
        geometry: Option<&Geometry>,
        warnings: &mut Vec<String>,
    ) -> Result<Truth> {
        let truth = if self.is_acts {
            acts::truth(self, number, geometry, warnings)
        } else {
            trackml::truth(self, number, warnings)
        };
        self.state.check().and(truth)
    }

    fn part_with_hits(&self) -> &'static str {
        if self.is_acts { "measurements" } else { "hits" }
    }

    fn has_only_cells(&self, number: u64) -> bool {
        let has = |part| self.listing.get(number, part).is_some();
        self.is_acts && has("cells") && !has("measurements")
    }

    /// The file of an event's particles, under the best of its names.
    fn particles(&self, number: u64) -> Result<&Path> {
        let best = PARTICLES.into_iter().find_map(|part| self.listing.get(number, part));
        best.unwrap_or_else(|| self.file(number, "particles"))
    }

    fn file(&self, number: u64, part: &str) -> Result<&Path> {
        self.listing.get(number, part).unwrap_or_else(|| {
            Err(Error::new(&self.path, format!("has no file `{}`", file_name(number, part))))
        })
    }
}

fn unknown_module(row: &Row, column: usize, id: u64, module: impl std::fmt::Display) -> Error {
    row.error_in(column, format!("hit {id} lies on module {module}, which the detector has not"))
}

fn check_place(row: &Row, geometry: &Geometry, hit: &Hit, stated: Vector3<f64>) -> Result<()> {
    let distance = (geometry.position(hit) - stated).norm();
    if distance > MISPLACED {
        return Err(row.error(format!("hit {} lies {distance:.1} mm from where the detector has it: are these events of that detector?", hit.id)));
    }
    Ok(())
}
