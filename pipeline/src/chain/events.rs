//! Reads a folder's events, a few at a time, and makes clusters of their cells.

use std::path::Path;
use std::sync::{Once, OnceLock};
use std::time::Instant;

use gainsmith_events::{Cells, Event, Folder, Geometry, Truth};
use gainsmith_files::Validate;
use gainsmith_reco::{Cluster, Clusterer, Pitches, Survey};
use rayon::prelude::*;

use super::LoadedSetup;
use crate::progress::{Steps, warn_of};
use crate::{Progress, Result, Shard};

/// The number of events that are read in parallel, and are in flight on a GPU.
pub(crate) const BATCH: usize = 4;
/// The number of a forward spectrometer's events that are read in parallel, and go to a GPU together.
const STRAW_BATCH: usize = 1024;
/// The most events from which the grids of cells are learned.
const SURVEY_EVENTS: usize = 200;
/// The most cells and hits from which the grids are learned.
const SURVEY_ROWS: usize = 500_000;

pub(crate) struct Events<'a> {
    pub folder: Folder,
    /// The part that [`Self::batches`] gives. Calibrations read the folder's first events, whatever the shard.
    pub shard: Shard,
    geometry: &'a Geometry,
    /// Whether the events are a forward spectrometer's, which are small and have wire sides in their truth.
    is_forward: bool,
    /// The sizes of the cells, or `None` if cells are ignored.
    pitches: Option<&'a Pitches>,
    /// The clusterer, which is made for the first event that has cells.
    clusterer: OnceLock<Clusterer<'a>>,
    warning_of_grids: Once,
}

pub(crate) struct EventData {
    pub event: Event,
    /// The truth, if it was asked for.
    pub truth: Option<gainsmith_files::Result<Truth>>,
    /// The hits that were made of cells, and the seconds that clustering took.
    pub clusters: Option<(Vec<Cluster>, f64)>,
    warnings: Vec<String>,
}

impl<'a> Events<'a> {
    pub fn open(path: &Path, setup: &'a LoadedSetup) -> Result<Self> {
        let LoadedSetup { spec, geometry, spectrometer, .. } = setup;
        spec.pitches.validate()?;
        Ok(Self {
            folder: Folder::open(path)?,
            shard: Shard::WHOLE,
            geometry,
            is_forward: spectrometer.is_some(),
            pitches: (!spec.ignore_cells && spectrometer.is_none()).then_some(&spec.pitches),
            clusterer: OnceLock::new(),
            warning_of_grids: Once::new(),
        })
    }

    /// Reads one event, without its truth.
    pub fn event(&self, number: u64, progress: &dyn Progress) -> Result<Event> {
        Ok(self.cluster(self.read(number, false)?, progress)?.event)
    }

    /// Reads the shard's events in batches. Each batch counts as progress once the next is asked for.
    pub fn batches(
        &self,
        with_truth: bool,
        progress: &dyn Progress,
    ) -> impl Iterator<Item = Result<Vec<EventData>>> {
        let range = self.shard.range(self.folder.numbers().len() as u64);
        let numbers = self.folder.numbers().take(range.end as usize).skip(range.start as usize);
        let numbers = Vec::from_iter(numbers);
        let steps = Steps::begin(progress, numbers.len() as u64);
        let size = if self.is_forward { STRAW_BATCH } else { BATCH };
        (0..numbers.len()).step_by(size).map(move |first| {
            steps.reach(first as u64);
            let batch = numbers[first..].par_iter().take(size);
            let all: Vec<_> = batch.map(|&number| self.read(number, with_truth)).collect();
            all.into_iter().map(|read| self.cluster(read?, progress)).collect()
        })
    }

    fn read(&self, number: u64, with_truth: bool) -> Result<(EventData, Cells)> {
        let (Self { folder, geometry, .. }, mut warnings) = (self, Vec::new());
        let (event, cells) = match self.pitches {
            Some(_) => (
                folder.listed(number, geometry, &mut warnings)?,
                folder.cells(number, geometry, &mut warnings)?,
            ),
            None => (folder.event(number, geometry, &mut warnings)?, Cells::default()),
        };
        let truth = with_truth.then(|| {
            let mut truth = folder.truth(number, Some(geometry), &mut warnings)?;
            if self.is_forward {
                folder.read_sides(number, geometry, &mut truth)?;
            }
            Ok(truth)
        });
        Ok((EventData { event, truth, clusters: None, warnings }, cells))
    }

    fn clusterer(&self, pitches: &Pitches) -> Result<&Clusterer<'a>> {
        if let Some(clusterer) = self.clusterer.get() {
            return Ok(clusterer);
        }
        let (mut survey, mut rows) = (Survey::new(self.geometry), 0);
        let clustered = self.folder.numbers().filter(|&number| self.folder.lists_clusters(number));
        for number in clustered.take(SURVEY_EVENTS) {
            let (EventData { event, .. }, cells) = self.read(number, false)?;
            survey.add(cells.all(), &event);
            if !cells.all().is_empty() {
                rows += cells.all().len() + event.hits.len();
            }
            if rows >= SURVEY_ROWS {
                break;
            }
        }
        Ok(self.clusterer.get_or_init(|| Clusterer::new(&survey, pitches)))
    }

    fn cluster(
        &self,
        (mut read, cells): (EventData, Cells),
        progress: &dyn Progress,
    ) -> Result<EventData> {
        warn_of(progress, &read.warnings);
        let Some(pitches) = self.pitches.filter(|_| !cells.all().is_empty()) else {
            return Ok(read);
        };
        let clusterer = self.clusterer(pitches)?;

        let start = Instant::now();
        let made = clusterer
            .cluster(cells.all(), &read.event)
            .map_err(|why| cells.error(why.cell(), why.message()))?;
        let seconds = start.elapsed().as_secs_f64();
        if let count @ 1.. = made.left_out {
            let cause = format!(
                "listed measurements that are left out, since they meet no cluster of their own: {count}"
            );
            progress.warn(&cells.error(None, cause).to_string());
        }
        if let count @ 1.. = made.unplaced {
            let cause = format!(
                "modules that keep their listed measurements, since no known grid puts their cells on those: \
                 {count}. Later events may have such modules too"
            );
            self.warning_of_grids
                .call_once(|| progress.warn(&cells.error(None, cause).to_string()));
        }
        if let Some(Ok(truth)) = &mut read.truth {
            let unlisted = made.clusters.iter().filter(|cluster| !cluster.is_listed);
            truth.add_unlabelled(unlisted.map(|cluster| cluster.hit.id));
        }
        Ok(EventData { event: made.event, clusters: Some((made.clusters, seconds)), ..read })
    }
}
