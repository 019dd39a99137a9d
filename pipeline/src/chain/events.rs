//! Reads a folder's events, a few at a time, and makes clusters of their cells.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, Once, OnceLock};
use std::time::Instant;

use gainsmith_events::{Cells, Event, Folder, Geometry, Truth};
use gainsmith_files::Validate;
use gainsmith_reco::{
    CellEvent, Cluster, Clustered, Clusterer, DeviceCluster, Pitches, Reconstruction, RoundedHit,
    Survey, Unclustered, rounded_hits,
};
use rayon::prelude::*;

use super::LoadedSetup;
use crate::progress::{Steps, warn_of};
use crate::{Progress, Result, Shard};

/// The number of events that are read in parallel by a job that takes them one by one.
pub(crate) const BATCH: usize = 4;
/// The number of a forward spectrometer's events that are read in parallel, and go to a GPU together.
const STRAW_BATCH: usize = 1024;
/// The most events that are read ahead for each thread.
const AHEAD: usize = 3;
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
    /// Lets one thread make the clusterer while the others wait.
    surveying: Mutex<()>,
    warning_of_grids: Once,
    /// The events that have been read ahead, by their number and whether they have truth, until they are asked for.
    ahead: Mutex<HashMap<(u64, bool), Read>>,
}

/// An event as its files have it, before its cells are clustered.
type Read = Result<(EventData, Cells)>;

pub(crate) struct EventData {
    pub event: Event,
    /// Its hits as the chain takes them.
    pub hits: Vec<RoundedHit>,
    /// The truth, if it was asked for.
    pub truth: Option<gainsmith_files::Result<Truth>>,
    /// The hits that were made of cells, and the seconds that clustering took.
    pub clusters: Option<(Vec<Cluster>, f64)>,
    pub warnings: Warnings,
}

/// What reading an event has let pass.
#[derive(Default)]
pub(crate) struct Warnings {
    all: Vec<String>,
    /// Only the first event that has this one gives it.
    of_grids: Option<String>,
}

impl From<Event> for EventData {
    fn from(event: Event) -> Self {
        Self {
            hits: rounded_hits(&event),
            event,
            truth: None,
            clusters: None,
            warnings: Warnings::default(),
        }
    }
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
            surveying: Mutex::new(()),
            warning_of_grids: Once::new(),
            ahead: Mutex::default(),
        })
    }

    /// Reads one event, without its truth.
    pub fn event(&self, number: u64, progress: &dyn Progress) -> Result<Event> {
        let read = self.load(number, false)?;
        self.warn_of(&read.warnings, progress);
        Ok(read.event)
    }

    /// The numbers of the shard's events.
    pub fn numbers(&self) -> Vec<u64> {
        let range = self.shard.range(self.folder.numbers().len() as u64);
        self.folder.numbers().take(range.end as usize).skip(range.start as usize).collect()
    }

    /// Reads the shard's first events on all threads: one for each, and a few more while the job `is_waiting` anyway.
    pub fn read_ahead(&mut self, is_waiting: impl Fn() -> bool + Sync) {
        let (threads, with_truth) = (rayon::current_num_threads(), self.folder.has_truth());
        let first = self.numbers().into_iter().take(AHEAD * threads).enumerate();
        let wanted = first.take_while(|&(at, _)| at < threads || is_waiting()).par_bridge();
        let read = |(_, number)| ((number, with_truth), self.read(number, with_truth));
        self.ahead = Mutex::new(wanted.map(read).collect());
    }

    /// Reads one event and clusters its cells. It keeps its warnings for [`Self::warn_of`].
    pub fn load(&self, number: u64, with_truth: bool) -> Result<EventData> {
        self.cluster(self.read(number, with_truth)?)
    }

    /// Like [`Self::load`], but offers the event's cells to a device, which returns its tracks and clusters. The tracks
    /// come with the event, unless it has no cells or the CPU has had to cluster it.
    pub fn load_on_device(
        &self,
        number: u64,
        with_truth: bool,
        reconstruct: impl FnOnce(&CellEvent) -> Result<(Reconstruction, Vec<DeviceCluster>)>,
    ) -> Result<(EventData, Option<Reconstruction>)> {
        let (read, cells) = self.read(number, with_truth)?;
        let Some(clusterer) = self.clusterer_for(&cells)? else { return Ok((read, None)) };
        let offered =
            clusterer.for_device(cells.all(), &read.event).map_err(|why| refusal(&cells, &why))?;
        let Some(event) = offered else { return Ok((self.cluster((read, cells))?, None)) };
        let (mut found, clusters) = reconstruct(&event)?;
        let start = Instant::now();
        let made = clusterer
            .adopt(&event, clusters, &mut found.tracks)
            .map_err(|why| refusal(&cells, &why))?;
        let found = (made.unplaced == 0).then_some(found);
        Ok((read.with_clusters(made, &cells, start), found))
    }

    pub fn warn_of(&self, warnings: &Warnings, progress: &dyn Progress) {
        warn_of(progress, &warnings.all);
        warnings
            .of_grids
            .iter()
            .for_each(|warning| self.warning_of_grids.call_once(|| progress.warn(warning)));
    }

    /// Reads the shard's events in batches. Each batch counts as progress once the next is asked for.
    pub fn batches(
        &self,
        with_truth: bool,
        progress: &dyn Progress,
    ) -> impl Iterator<Item = Result<Vec<EventData>>> {
        let numbers = self.numbers();
        let steps = Steps::begin(progress, numbers.len() as u64);
        let size = if self.is_forward { STRAW_BATCH } else { BATCH };
        (0..numbers.len()).step_by(size).map(move |first| {
            steps.reach(first as u64);
            let batch = numbers[first..].par_iter().take(size);
            let all: Vec<_> = batch.map(|&number| self.read(number, with_truth)).collect();
            all.into_iter()
                .map(|read| {
                    self.cluster(read?).inspect(|read| self.warn_of(&read.warnings, progress))
                })
                .collect()
        })
    }

    fn read(&self, number: u64, with_truth: bool) -> Read {
        let (Self { folder, geometry, .. }, mut warnings) = (self, Vec::new());
        if let Some(read) =
            self.ahead.lock().ok().and_then(|mut all| all.remove(&(number, with_truth)))
        {
            return read;
        }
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
        Ok((
            EventData {
                truth,
                warnings: Warnings { all: warnings, of_grids: None },
                ..event.into()
            },
            cells,
        ))
    }

    /// The clusterer, unless there are no cells to cluster.
    fn clusterer_for(&self, cells: &Cells) -> Result<Option<&Clusterer<'a>>> {
        self.pitches
            .filter(|_| !cells.all().is_empty())
            .map(|pitches| self.clusterer(pitches))
            .transpose()
    }

    fn clusterer(&self, pitches: &Pitches) -> Result<&Clusterer<'a>> {
        let _turn = self.surveying.lock();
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

    fn cluster(&self, (read, cells): (EventData, Cells)) -> Result<EventData> {
        let Some(clusterer) = self.clusterer_for(&cells)? else { return Ok(read) };
        let start = Instant::now();
        let made =
            clusterer.cluster(cells.all(), &read.event).map_err(|why| refusal(&cells, &why))?;
        Ok(read.with_clusters(made, &cells, start))
    }
}

fn refusal(cells: &Cells, why: &Unclustered) -> gainsmith_files::Error {
    cells.error(why.cell(), why.message())
}

impl EventData {
    /// The event as it is after a clustering that began at `start`.
    fn with_clusters(mut self, made: Clustered, cells: &Cells, start: Instant) -> Self {
        let seconds = start.elapsed().as_secs_f64();
        if let count @ 1.. = made.left_out {
            let cause = format!(
                "listed measurements that are left out, since they meet no cluster of their own: {count}"
            );
            self.warnings.all.push(cells.error(None, cause).to_string());
        }
        if let count @ 1.. = made.unplaced {
            let cause = format!(
                "modules that keep their listed measurements, since no known grid puts their cells on those: \
                 {count}. Later events may have such modules too"
            );
            self.warnings.of_grids = Some(cells.error(None, cause).to_string());
        }
        if let Some(Ok(truth)) = &mut self.truth {
            let unlisted = made.clusters.iter().filter(|cluster| !cluster.is_listed);
            truth.add_unlabelled(unlisted.map(|cluster| cluster.hit.id));
        }
        Self {
            hits: rounded_hits(&made.event),
            event: made.event,
            clusters: Some((made.clusters, seconds)),
            ..self
        }
    }
}
