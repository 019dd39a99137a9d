//! Which events a folder holds, and in which files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gainsmith_files::{Error, FolderState, Result, Source};

use super::cells::{self, Cells};
use super::colliderml::Dataset;
use super::listing::{Listing, PARTICLES, file_name};
use crate::Geometry;

/// The files `eventNNNNNNNNN-PART.csv` of a folder, gzipped or not, or the same in `.parquet`. Or else the
/// folder has ColliderML's tables.
#[derive(Clone, Debug)]
pub struct Folder {
    pub(super) path: PathBuf,
    pub(super) listing: Listing,
    /// The folder's state when it was opened. Each read ends by checking it, so that no job takes a mixture of old and
    /// new events.
    pub(super) state: FolderState,
    pub(super) layout: Layout,
}

#[derive(Clone, Debug)]
pub(super) enum Layout {
    Acts,
    TrackMl,
    /// The folder has no file of a single event.
    ColliderMl(Arc<Dataset>),
}

impl Folder {
    /// Lists a folder. One without events is an error, and so is an event whose hits are in no format that is read.
    pub fn open(path: &Path) -> Result<Self> {
        let state = FolderState::settle(path)?;
        let mut listing = Listing::of(path)?;
        let colliderml =
            if listing.numbers.is_empty() { Dataset::open(path)?.map(Arc::new) } else { None };
        listing.numbers.extend(colliderml.iter().flat_map(|dataset| dataset.numbers()));
        if listing.numbers.is_empty() {
            return Err(Error::new(
                path,
                "holds no events: no file is named like `event000000000-measurements.csv` or TrackML's `event000001000-hits.csv`, and it has no folder `tracker_hits`",
            ));
        }
        let with = |part| listing.first(part);
        let is_acts = with("measurements").or(with("measurement-simhit-map")).is_some()
            || with("cells").is_some_and(|file| with("hits").is_none() || cells::are_of_acts(file));
        let layout = colliderml
            .map_or(if is_acts { Layout::Acts } else { Layout::TrackMl }, Layout::ColliderMl);
        let folder = Self { path: path.to_owned(), listing, state, layout };
        for number in folder.numbers() {
            folder.listing.get(number, folder.part_with_hits()).transpose()?;
        }
        Ok(folder)
    }

    /// The path of the folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The numbers of the folder's events, in order.
    pub fn numbers(&self) -> impl ExactSizeIterator<Item = u64> + '_ {
        self.listing.numbers.iter().copied()
    }

    /// All the files that may be read.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let tables = if let Layout::ColliderMl(dataset) = &self.layout {
            Some(dataset.files())
        } else {
            None
        };
        self.listing.paths().chain(tables.into_iter().flatten())
    }

    /// Whether any event has the file that says which particles left its hits.
    pub fn has_truth(&self) -> bool {
        match &self.layout {
            Layout::Acts => self.listing.first("measurement-simhit-map").is_some(),
            Layout::TrackMl => self.listing.first("truth").is_some(),
            Layout::ColliderMl(dataset) => dataset.has_truth(),
        }
    }

    /// Whether an event has both cells and listed measurements.
    pub fn lists_clusters(&self, number: u64) -> bool {
        ["cells", "measurements"].iter().all(|part| self.listing.get(number, part).is_some())
    }

    /// Reads an event's cells. There are none without their file, or in TrackML's layout.
    pub fn cells(
        &self,
        number: u64,
        geometry: &Geometry,
        warnings: &mut Vec<String>,
    ) -> Result<Cells> {
        let Some(path) = self.listing.get(number, "cells").filter(|_| self.is_acts()) else {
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

    fn is_acts(&self) -> bool {
        matches!(self.layout, Layout::Acts)
    }

    pub(super) fn part_with_hits(&self) -> &'static str {
        if self.is_acts() { "measurements" } else { "hits" }
    }

    pub(super) fn has_only_cells(&self, number: u64) -> bool {
        let has = |part| self.listing.get(number, part).is_some();
        self.is_acts() && has("cells") && !has("measurements")
    }

    /// The file of an event's particles, under the best of its names.
    pub(super) fn particles(&self, number: u64) -> Result<&Path> {
        let best = PARTICLES.into_iter().find_map(|part| self.listing.get(number, part));
        best.unwrap_or_else(|| self.file(number, "particles"))
    }

    pub(super) fn source(&self, number: u64, part: &str) -> Result<Source> {
        Source::open(self.file(number, part)?)
    }

    pub(super) fn file(&self, number: u64, part: &str) -> Result<&Path> {
        self.listing.get(number, part).unwrap_or_else(|| {
            Err(Error::new(&self.path, format!("has no file `{}`", file_name(number, part))))
        })
    }
}
