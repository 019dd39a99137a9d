//! Writes tracks as they come, and at the end puts all the files of a reconstruction in place.

use std::path::{Path, PathBuf};

use gainsmith_events::Hit;
use gainsmith_files::{Draft, check_outputs};
use gainsmith_reco::{HitFitter, Reconstruction, Track};
use gainsmith_report::tracks::{TrackReport, TrackSummary};
use rayon::prelude::*;

use super::{Read, Setup, rows};
use crate::{Progress, Result};

const FILES: [&str; 4] = ["track_hits.csv", "tracks.csv", "metrics.json", "report.html"];

pub(crate) struct Recorder {
    drafts: [Draft; 4],
    states: Extra,
    clusters: Extra,
    has_warned_of_truth: bool,
}

/// A file that not every run writes.
struct Extra {
    path: PathBuf,
    draft: Option<Draft>,
}

impl Extra {
    /// Begins it with this header, unless it has begun.
    fn begin(&mut self, header: &str) -> Result<&mut Draft> {
        Ok(match &mut self.draft {
            Some(draft) => draft,
            none => {
                let draft = none.insert(Draft::new(&self.path)?);
                draft.append(format!("{header}\n")).map(|()| draft)?
            }
        })
    }
}

impl Recorder {
    pub fn new<'a>(
        folder: &Path,
        with_states: bool,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Self> {
        let paths = FILES.map(|file| folder.join(file));
        let extras = ["track_states.csv", "clusters.csv"].map(|file| folder.join(file));
        check_outputs(&[&paths[..], &extras].concat(), inputs)?;
        let [hits, tracks, metrics, page] = paths.map(|path| Draft::new(&path));
        let mut drafts = [hits?, tracks?, metrics?, page?];
        drafts[0].append(format!("{}\n", rows::HIT_COLUMNS))?;
        drafts[1].append(rows::track_columns() + "\n")?;
        let [mut states, clusters] = extras.map(|path| Extra { path, draft: None });
        if with_states {
            states.begin(&rows::state_columns())?;
        }
        Ok(Self { drafts, states, clusters, has_warned_of_truth: false })
    }

    /// The tracks get these numbers in turn.
    pub fn add(
        &mut self,
        (setup, fitter): (&Setup, &HitFitter),
        Read { event, truth, clusters, .. }: &Read,
        (made, numbers): (&Reconstruction, impl Iterator<Item = u64>),
        (report, progress): (&mut TrackReport, &dyn Progress),
    ) -> Result<()> {
        let Reconstruction { tracks, counts, seconds, .. } = made;
        let named = Vec::from_iter(tracks.rows.iter().zip(numbers).map(|(track, number)| {
            let hits =
                Vec::from_iter(tracks.hits_of(track).iter().map(|&hit| event.hits[hit as usize]));
            (format!("{},{number}", event.number), hits, track)
        }));
        self.drafts[0].append(String::from_iter(
            named.iter().map(|(name, hits, _)| rows::hit_rows(name, hits)),
        ))?;
        self.drafts[1].append(String::from_iter(
            named.iter().map(|(name, _, track)| rows::track_row(name, track)),
        ))?;
        if let Some(draft) = &mut self.states.draft {
            let rows = |(name, hits, track): &(String, Vec<Hit>, &_)| {
                rows::state_rows(
                    name,
                    hits,
                    &fitter.states(event, tracks, track).unwrap_or_default(),
                )
            };
            draft.append(named.par_iter().map(rows).collect::<String>())?;
        }
        if let Some((clusters, seconds)) = clusters {
            let rows = rows::cluster_rows(&setup.geometry, event.number, clusters);
            self.clusters.begin(rows::CLUSTER_COLUMNS)?.append(rows)?;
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
        report.add((&setup.geometry, &setup.field), event, &summaries(&hits, &tracks.rows), truth);
        Ok(())
    }

    pub fn finish(mut self, report: &TrackReport) -> Result<()> {
        self.drafts[2].append(format!("{:#}\n", report.json()))?;
        self.drafts[3].append(report.html())?;
        let (mut drafts, mut stale) = (Vec::from(self.drafts), Vec::new());
        for Extra { path, draft } in [self.states, self.clusters] {
            draft.map_or_else(|| stale.push(path), |draft| drafts.push(draft));
        }
        let staged =
            drafts.into_iter().map(Draft::finish).collect::<gainsmith_files::Result<Vec<_>>>()?;
        // Those of an earlier run would be taken for this one's.
        stale.iter().for_each(|path| gainsmith_files::remove(path));
        Ok(staged.into_iter().try_for_each(|file| file.commit())?)
    }
}

/// What a report needs of tracks with these hits.
pub(crate) fn summaries<'a>(hits: &'a [Vec<Hit>], tracks: &[Track]) -> Vec<TrackSummary<'a>> {
    let summary = |(hits, track): (&'a Vec<Hit>, &Track)| TrackSummary {
        hits,
        quality: track.quality().name(),
        perigee: track.is_fitted().then(|| track.state()),
    };
    hits.iter().zip(tracks).map(summary).collect()
}
