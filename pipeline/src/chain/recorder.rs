//! Writes tracks as they come, and at the end puts all the files of a reconstruction in place.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use gainsmith_events::Hit;
use gainsmith_files::OutputFolder;
use gainsmith_files::columnar::{TableDraft, TableFormat};
use gainsmith_reco::{HitFitter, Reconstruction, Track};
use gainsmith_report::tracks::{TrackReport, TrackSummary};
use rayon::prelude::*;

use super::rows::{Extras, Listing, name_of};
use super::{LoadedSetup, Read, rows};
use crate::outputs::{METRICS_FILE, REPORT_FILE};
use crate::shard::{Job, Record, Work};
use crate::{Progress, Result, Shard, outputs};

pub(crate) struct Recorder {
    format: TableFormat,
    extras: Extras,
    /// Not every run writes all.
    tables: BTreeMap<Listing, TableDraft>,
    /// It stands after the tables, so that they are closed before their folder is cleared.
    folder: OutputFolder,
    has_warned_of_truth: bool,
}

impl Recorder {
    pub fn new<'a>(
        folder: &Path,
        (format, extras): (TableFormat, Extras),
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Self> {
        let (folder, tables) = (outputs::tracks_folder(folder, inputs)?, BTreeMap::new());
        folder.reserve([METRICS_FILE, REPORT_FILE])?;
        let mut own = Self { folder, format, extras, tables, has_warned_of_truth: false };
        let states = extras.states.then_some(Listing::TrackStates);
        for listing in [Listing::TrackHits, Listing::Tracks].into_iter().chain(states) {
            own.table(listing)?;
        }
        Ok(own)
    }

    /// Fails unless the folder can take this shard, if the job is one.
    pub fn reserve_for(&self, shard: Option<Shard>) -> Result<()> {
        Ok(Record::reserve(&self.folder, shard)?)
    }

    /// The tracks get these numbers in turn.
    pub fn add(
        &mut self,
        (loaded, fitter): (&LoadedSetup, &HitFitter),
        Read { event, truth, clusters, .. }: &Read,
        (made, numbers): (&Reconstruction, impl Iterator<Item = u64>),
        (report, progress): (&mut TrackReport, &dyn Progress),
    ) -> Result<()> {
        let Reconstruction { tracks, counts, seconds, .. } = made;
        let named = Vec::from_iter(tracks.rows.iter().zip(numbers).map(|(track, number)| {
            let hits =
                Vec::from_iter(tracks.hits_of(track).iter().map(|&hit| event.hits[hit as usize]));
            ([event.number, number], hits, track)
        }));
        let extras = self.extras;
        let hit_rows = named.iter().flat_map(|(name, hits, _)| rows::hit_rows(*name, hits, extras));
        self.table(Listing::TrackHits)?.append(hit_rows.collect())?;
        let track_rows = named.iter().flat_map(|(name, _, track)| rows::track_row(*name, track));
        self.table(Listing::Tracks)?.append(track_rows.collect())?;
        if let Some(table) = self.tables.get_mut(&Listing::TrackStates) {
            let rows = |(name, hits, track): &(_, Vec<Hit>, &_)| {
                rows::state_rows(
                    *name,
                    hits,
                    &fitter.states(event, tracks, track).unwrap_or_default(),
                )
            };
            table.append(named.par_iter().flat_map_iter(rows).collect())?;
        }
        if let Some((clusters, seconds)) = clusters {
            let rows = rows::cluster_rows(&loaded.geometry, event.number, clusters);
            self.table(Listing::Clusters)?.append(rows)?;
            let cells = clusters.iter().map(|cluster| u64::from(cluster.cells)).sum();
            report.count([("cells", cells), ("clusters", clusters.len() as u64)]);
            report.time([("clustering", *seconds)]);
        }

        // The tracks do not depend on the truth, so that a fault in it costs only the scores.
        if let Some(Err(error)) = truth
            && !std::mem::replace(&mut self.has_warned_of_truth, true)
        {
            let warning = format!("the tracks are not scored: {error}");
            progress.warn(&warning);
            report.conditions.warnings.push(warning);
        }
        let hits = Vec::from_iter(named.into_iter().map(|(_, hits, _)| hits));
        report.count([("hits", event.hits.len() as u64)].into_iter().chain(counts.iter().copied()));
        report.time(seconds.iter().copied());
        let truth = truth.as_ref().and_then(|truth| truth.as_ref().ok());
        report.add(
            (&loaded.geometry, &loaded.field),
            event,
            &summaries(&hits, &tracks.rows),
            truth,
        );
        Ok(())
    }

    /// Adds those tables in a shard's folder that it has written, which are known by their names.
    pub fn copy(&mut self, shard: &Path, has_written: impl Fn(&str) -> bool) -> Result<()> {
        for listing in Listing::ALL {
            let name = name_of(listing, self.format);
            if has_written(&name) {
                self.table(listing)?.append_table(&shard.join(name))?;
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
        for (listing, table) in tables {
            table.finish()?.commit()?;
            folder.add(&name_of(listing, format))?;
        }
        if let Some((shard, job, work)) = part {
            Record::write(&folder, (shard, job), folder.staged(), work)?;
        }
        folder.write(METRICS_FILE, format!("{:#}\n", report.json()))?;
        folder.write(REPORT_FILE, report.html())?;
        outputs::commit(folder, progress)?;
        Ok(report)
    }

    /// Begins it, unless it has begun.
    fn table(&mut self, listing: Listing) -> Result<&mut TableDraft> {
        Ok(match self.tables.entry(listing) {
            Entry::Occupied(table) => table.into_mut(),
            Entry::Vacant(place) => {
                let path = self.folder.staging_path(&name_of(listing, self.format))?;
                place.insert(TableDraft::new(&path, &listing.columns(self.extras))?)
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
