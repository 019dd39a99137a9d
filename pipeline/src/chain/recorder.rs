//! Writes tracks as they come, and at the end puts all the files of a reconstruction in place.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::iter::zip;
use std::path::Path;

use gainsmith_events::Hit;
use gainsmith_files::OutputFolder;
use gainsmith_files::columnar::{Cell, Rows, TableDraft, TableFormat};
use gainsmith_reco::{HitFitter, PassKind, Reconstruction, Track};
use gainsmith_report::tracks::{TrackReport, TrackSummary};
use rayon::prelude::*;

use super::{EventData, Extras, LoadedSetup, TrackTable, rows};
use crate::outputs::{Inputs, METRICS_FILE, REPORT_FILE};
use crate::shard::{Job, Record, Work};
use crate::{Progress, Result, Shard, outputs};

/// Turns an event's tracks into rows and a report, on any thread.
#[derive(Clone)]
pub(crate) struct Renderer<'a> {
    setup: &'a LoadedSetup<'a>,
    /// The fitter that computes the rows of the table of states.
    pub fitter: HitFitter<'a>,
    format: TableFormat,
    extras: Extras,
    /// A report of no event.
    blank: TrackReport,
}

/// What an event adds to the tables and to the report.
pub(crate) struct Rendered {
    rows: Vec<(TrackTable, Rows)>,
    pub report: TrackReport,
    /// What is wrong with its truth.
    fault: Option<String>,
}

/// Adds one event after another to the tables and to the report.
pub(crate) struct Recorder<'a> {
    files: &'a mut TrackFiles,
    pub renderer: Renderer<'a>,
    pub report: TrackReport,
    progress: &'a dyn Progress,
}

/// The output folder of a reconstruction, with the tables that have been begun.
pub(crate) struct TrackFiles {
    format: TableFormat,
    extras: Extras,
    tables: BTreeMap<TrackTable, TableDraft>,
    /// The folder is declared after the tables, so that they are closed before it is cleared.
    folder: OutputFolder,
    has_warned_of_truth: bool,
}

impl Renderer<'_> {
    /// The tracks get `numbers` in turn. Unless others are asked for, only the first event of a report is drawn.
    pub fn render(
        &self,
        EventData { event, truth, clusters, .. }: &EventData,
        Reconstruction { tracks, counts, seconds, .. }: &Reconstruction,
        numbers: impl Iterator<Item = u64>,
        is_first: bool,
    ) -> Rendered {
        let Self { setup, fitter, extras, blank, .. } = self;
        let mut report = if is_first { blank.clone() } else { blank.clone().without_picture() };
        let hits = tracks.hits_in(event);
        let keys = Vec::from_iter(numbers.take(hits.len()).map(|number| [event.number, number]));
        let mut rows = vec![
            self.encode(
                TrackTable::TrackHits,
                zip(&keys, &hits).flat_map(|(&key, hits)| rows::hit_rows(key, hits, *extras)),
            ),
            self.encode(
                TrackTable::Tracks,
                zip(&keys, &tracks.rows).flat_map(|(&key, row)| rows::track_row(key, row, *extras)),
            ),
        ];
        if extras.vertices {
            rows.push(self.encode(
                TrackTable::Vertices,
                rows::vertex_rows(event.number, &tracks.vertices.all),
            ));
        }
        if extras.states {
            let states = (0..keys.len()).into_par_iter().map(|at| {
                let states = fitter.states(event, tracks, &tracks.rows[at]).unwrap_or_default();
                rows::state_rows(keys[at], &hits[at], &states)
            });
            rows.push(
                self.encode(
                    TrackTable::TrackStates,
                    states.collect::<Vec<_>>().into_iter().flatten(),
                ),
            );
        }
        if let Some((clusters, seconds)) = clusters {
            rows.push(self.encode(
                TrackTable::Clusters,
                rows::cluster_rows(&setup.geometry, event.number, clusters),
            ));
            let cells = clusters.iter().map(|cluster| u64::from(cluster.cells)).sum();
            report.count([("cells", cells), ("clusters", clusters.len() as u64)]);
            report.time([("clustering", *seconds)]);
        }

        report.count([("hits", event.hits.len() as u64)].into_iter().chain(counts.iter().copied()));
        if extras.electrons {
            report.count([(
                "plain_fits",
                tracks.rows.iter().filter(|row| !row.is_corrected()).count() as u64,
            )]);
        }
        report.time(seconds.iter().copied());
        let fault = truth.as_ref().and_then(|truth| Some(truth.as_ref().err()?.to_string()));
        let truth = truth.as_ref().and_then(|truth| truth.as_ref().ok());
        if extras.colliderml {
            let row = rows::colliderml_row(event.number, &keys, (&tracks.rows, &hits), truth);
            rows.push(self.encode(TrackTable::ColliderMl, row));
        }
        report.add((&setup.geometry, &setup.field), event, &summaries(&hits, &tracks.rows), truth);
        if let Some(truth) = truth.filter(|_| extras.vertices) {
            let places = tracks.vertices.all.iter().map(|vertex| vertex.fit.position[2].into());
            report.add_vertices(truth, &Vec::from_iter(places));
        }
        Rendered { rows, report, fault }
    }

    fn encode(
        &self,
        table: TrackTable,
        cells: impl IntoIterator<Item = Cell>,
    ) -> (TrackTable, Rows) {
        (table, Rows::new(table.format(self.format), &table.columns(self.extras), cells))
    }
}

impl<'a> Recorder<'a> {
    /// `report` has no event yet.
    pub fn new(
        files: &'a mut TrackFiles,
        (setup, fitter): (&'a LoadedSetup, HitFitter<'a>),
        report: TrackReport,
        progress: &'a dyn Progress,
    ) -> Self {
        let renderer = Renderer {
            setup,
            fitter,
            format: files.format,
            extras: files.extras,
            blank: report.clone(),
        };
        Self { files, renderer, report, progress }
    }

    /// Renders an event on this thread, and adds it.
    pub fn render_and_add(
        &mut self,
        read: &EventData,
        made: &Reconstruction,
        numbers: impl Iterator<Item = u64>,
    ) -> Result<()> {
        self.add(self.renderer.render(read, made, numbers, self.report.events() == 0))
    }

    pub fn add(&mut self, Rendered { rows, report, fault }: Rendered) -> Result<()> {
        self.files.append(rows)?;
        // The tracks do not depend on the truth, so that a fault in it costs only the scores.
        if let Some(fault) = fault
            && !std::mem::replace(&mut self.files.has_warned_of_truth, true)
        {
            let warning = format!("the tracks are not scored: {fault}");
            self.progress.warn(&warning);
            self.report.conditions.warnings.push(warning);
        }
        self.report.absorb(report);
        Ok(())
    }
}

impl TrackFiles {
    pub fn new(
        path: &Path,
        format: TableFormat,
        extras: Extras,
        inputs: impl Inputs,
    ) -> Result<Self> {
        let (folder, tables) = (outputs::tracks_folder(path, inputs)?, BTreeMap::new());
        folder.reserve([METRICS_FILE, REPORT_FILE])?;
        let mut files = Self { folder, format, extras, tables, has_warned_of_truth: false };
        let states = extras.states.then_some(TrackTable::TrackStates);
        let lists = extras.colliderml.then_some(TrackTable::ColliderMl);
        for table in
            [TrackTable::TrackHits, TrackTable::Tracks].into_iter().chain(states).chain(lists)
        {
            files.table(table)?;
        }
        Ok(files)
    }

    /// Fails unless the folder can take this shard, if the job is one.
    pub fn reserve_for(&self, shard: Option<Shard>) -> Result<()> {
        Ok(Record::reserve(&self.folder, shard)?)
    }

    /// Appends the tables in a shard's folder. `has_written` tells by a file's name whether the shard wrote it.
    pub fn copy(&mut self, shard: &Path, has_written: impl Fn(&str) -> bool) -> Result<()> {
        for table in TrackTable::ALL {
            let name = table.file_name(self.format);
            if has_written(&name) {
                self.table(table)?.append_table(&shard.join(name))?;
            }
        }
        Ok(())
    }

    /// Puts all the files in place, with the record of a shard if the job is one.
    pub fn finish(
        self,
        report: TrackReport,
        part: Option<(Shard, Job, Work)>,
        progress: &dyn Progress,
    ) -> Result<TrackReport> {
        let Self { folder, format, tables, .. } = self;
        tables
            .into_par_iter()
            .try_for_each(|(table, draft)| folder.add(&table.file_name(format), draft))?;
        if let Some((shard, job, work)) = part {
            Record::write(&folder, shard, job, folder.staged(), work)?;
        }
        folder.write(METRICS_FILE, format!("{:#}\n", report.json()))?;
        folder.write(REPORT_FILE, report.html())?;
        outputs::commit(folder, progress)?;
        Ok(report)
    }

    /// Appends to several tables at once.
    fn append(&mut self, rows: Vec<(TrackTable, Rows)>) -> Result<()> {
        let mut rows = BTreeMap::from_iter(rows);
        rows.keys().try_for_each(|&table| self.table(table).map(drop))?;
        let drafts = self.tables.iter_mut();
        let pairs =
            Vec::from_iter(drafts.filter_map(|(table, draft)| Some((draft, rows.remove(table)?))));
        Ok(pairs.into_par_iter().try_for_each(|(draft, rows)| draft.append_rows(rows))?)
    }

    /// Returns the draft of a table, and begins one if there is none.
    fn table(&mut self, table: TrackTable) -> Result<&mut TableDraft> {
        Ok(match self.tables.entry(table) {
            Entry::Occupied(draft) => draft.into_mut(),
            Entry::Vacant(place) => {
                let path = self.folder.staging_path(&table.file_name(self.format))?;
                place.insert(TableDraft::new(&path, &table.columns(self.extras))?)
            }
        })
    }
}

/// What a report needs of tracks with these hits.
pub(crate) fn summaries<'a>(hits: &'a [Vec<Hit>], tracks: &[Track]) -> Vec<TrackSummary<'a>> {
    let summary = |(hits, track): (&'a Vec<Hit>, &Track)| TrackSummary {
        hits,
        quality: gainsmith_reco::Quality::of(track).name(),
        pass: PassKind::of(track).name(),
        perigee: track.is_fitted().then(|| gainsmith_reco::perigee_state(track)),
        chi2_per_ndf: f64::from(track.chi2) / f64::from(track.ndf),
    };
    hits.iter().zip(tracks).map(summary).collect()
}
