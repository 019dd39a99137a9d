//! Writes tracks as they come, and at the end puts all the files of a reconstruction in place.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::iter::zip;
use std::path::Path;

use gainsmith_events::Hit;
use gainsmith_files::OutputFolder;
use gainsmith_files::columnar::{TableDraft, TableFormat};
use gainsmith_reco::{HitFitter, Reconstruction, Track};
use gainsmith_report::tracks::{TrackReport, TrackSummary};
use rayon::prelude::*;

use super::{EventData, Extras, LoadedSetup, TrackTable, rows};
use crate::outputs::{Inputs, METRICS_FILE, REPORT_FILE};
use crate::shard::{Job, Record, Work};
use crate::{Progress, Result, Shard, outputs};

/// Adds each event's tracks to the tables and to the report.
pub(crate) struct Recorder<'a> {
    pub files: &'a mut TrackFiles,
    pub setup: &'a LoadedSetup<'a>,
    /// The fitter that computes the rows of the table of states.
    pub fitter: HitFitter<'a>,
    pub report: TrackReport,
    pub progress: &'a dyn Progress,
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

impl Recorder<'_> {
    /// Records one event. Its tracks get `numbers` in turn.
    pub fn add(
        &mut self,
        EventData { event, truth, clusters, .. }: &EventData,
        Reconstruction { tracks, counts, seconds, .. }: &Reconstruction,
        numbers: impl Iterator<Item = u64>,
    ) -> Result<()> {
        let Self { files, setup, fitter, report, progress } = self;
        let (hits, extras) = (tracks.hits_in(event), files.extras);
        let keys = Vec::from_iter(numbers.take(hits.len()).map(|number| [event.number, number]));
        let hit_rows = zip(&keys, &hits).flat_map(|(&key, hits)| rows::hit_rows(key, hits, extras));
        files.table(TrackTable::TrackHits)?.append(hit_rows.collect())?;
        let track_rows = zip(&keys, &tracks.rows).flat_map(|(&key, row)| rows::track_row(key, row));
        files.table(TrackTable::Tracks)?.append(track_rows.collect())?;
        if let Some(table) = files.tables.get_mut(&TrackTable::TrackStates) {
            let rows = (0..keys.len()).into_par_iter().flat_map_iter(|at| {
                let states = fitter.states(event, tracks, &tracks.rows[at]).unwrap_or_default();
                rows::state_rows(keys[at], &hits[at], &states)
            });
            table.append(rows.collect())?;
        }
        if let Some((clusters, seconds)) = clusters {
            let rows = rows::cluster_rows(&setup.geometry, event.number, clusters);
            files.table(TrackTable::Clusters)?.append(rows)?;
            let cells = clusters.iter().map(|cluster| u64::from(cluster.cells)).sum();
            report.count([("cells", cells), ("clusters", clusters.len() as u64)]);
            report.time([("clustering", *seconds)]);
        }

        // The tracks do not depend on the truth, so that a fault in it costs only the scores.
        if let Some(Err(error)) = truth
            && !std::mem::replace(&mut files.has_warned_of_truth, true)
        {
            let warning = format!("the tracks are not scored: {error}");
            progress.warn(&warning);
            report.conditions.warnings.push(warning);
        }
        report.count([("hits", event.hits.len() as u64)].into_iter().chain(counts.iter().copied()));
        report.time(seconds.iter().copied());
        let truth = truth.as_ref().and_then(|truth| truth.as_ref().ok());
        report.add((&setup.geometry, &setup.field), event, &summaries(&hits, &tracks.rows), truth);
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
        for table in [TrackTable::TrackHits, TrackTable::Tracks].into_iter().chain(states) {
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
        for (table, draft) in tables {
            draft.finish()?.commit()?;
            folder.add(&table.file_name(format))?;
        }
        if let Some((shard, job, work)) = part {
            Record::write(&folder, shard, job, folder.staged(), work)?;
        }
        folder.write(METRICS_FILE, format!("{:#}\n", report.json()))?;
        folder.write(REPORT_FILE, report.html())?;
        outputs::commit(folder, progress)?;
        Ok(report)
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
        quality: track.quality().name(),
        perigee: track.is_fitted().then(|| track.state()),
        chi2_per_ndf: f64::from(track.chi2) / f64::from(track.ndf),
    };
    hits.iter().zip(tracks).map(summary).collect()
}
