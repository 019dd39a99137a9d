//! Writes tracks as they come, and at the end puts all the files of a reconstruction in place.

use std::path::{Path, PathBuf};

use gainsmith_events::Hit;
use gainsmith_files::{Draft, check_outputs};
use gainsmith_reco::{HitFitter, Reconstruction};
use gainsmith_report::tracks::{TrackReport, TrackSummary};
use rayon::prelude::*;

use super::rows::{HIT_COLUMNS, hit_rows, state_columns, state_rows, track_columns, track_row};
use super::{Read, Setup};
use crate::{Progress, Result};

const FILES: [&str; 4] = ["track_hits.csv", "tracks.csv", "metrics.json", "report.html"];
const STATES: &str = "track_states.csv";

pub(crate) struct Recorder {
    drafts: [Draft; 4],
    states: Option<Draft>,
    has_warned_of_truth: bool,
}

impl Recorder {
    pub fn new<'a>(
        folder: &Path,
        with_states: bool,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Self> {
        let (paths, states) =
            (FILES.map(|file| folder.join(file)), with_states.then(|| folder.join(STATES)));
        check_outputs(&[&paths, states.as_slice()].concat(), inputs)?;
        let [hits, tracks, metrics, page] = paths.map(|path| Draft::new(&path));
        let (mut drafts, mut states) =
            ([hits?, tracks?, metrics?, page?], states.as_deref().map(Draft::new).transpose()?);
        drafts[0].append(format!("{HIT_COLUMNS}\n"))?;
        drafts[1].append(track_columns() + "\n")?;
        states.iter_mut().try_for_each(|draft| draft.append(state_columns() + "\n"))?;
        Ok(Self { drafts, states, has_warned_of_truth: false })
    }

    /// The tracks get these numbers in turn.
    pub fn add(
        &mut self,
        (setup, fitter): (&Setup, &HitFitter),
        Read { event, truth, .. }: &Read,
        (made, numbers): (&Reconstruction, impl Iterator<Item = u64>),
        (report, progress): (&mut TrackReport, &dyn Progress),
    ) -> Result<()> {
        let Reconstruction { tracks, counts, seconds, .. } = made;
        let named = Vec::from_iter(tracks.rows.iter().zip(numbers).map(|(track, number)| {
            let hits =
                Vec::from_iter(tracks.hits_of(track).iter().map(|&hit| event.hits[hit as usize]));
            (format!("{},{number}", event.number), hits, track)
        }));
        self.drafts[0]
            .append(String::from_iter(named.iter().map(|(name, hits, _)| hit_rows(name, hits))))?;
        self.drafts[1].append(String::from_iter(
            named.iter().map(|(name, _, track)| track_row(name, track)),
        ))?;
        if let Some(draft) = &mut self.states {
            let rows = |(name, hits, track): &(String, Vec<Hit>, _)| {
                state_rows(name, hits, &fitter.states(event, tracks, *track).unwrap_or_default())
            };
            draft.append(named.par_iter().map(rows).collect::<String>())?;
        }

        // The tracks do not depend on the truth, so that a fault in it costs only the scores.
        if let Some(Err(error)) = truth
            && !std::mem::replace(&mut self.has_warned_of_truth, true)
        {
            let warning = format!("the tracks are not scored: {error}");
            progress.warn(&warning);
            report.conditions.warnings.push(warning);
        }
        let summaries = Vec::from_iter(named.iter().map(|(_, hits, track)| TrackSummary {
            hits,
            quality: track.quality().name(),
            perigee: track.is_fitted().then(|| track.state()),
        }));
        report.count([("hits", event.hits.len() as u64)].into_iter().chain(counts.iter().copied()));
        report.time(seconds.iter().copied());
        let truth = truth.as_ref().and_then(|truth| truth.as_ref().ok());
        report.add((&setup.geometry, &setup.field), event, &summaries, truth);
        Ok(())
    }

    pub fn finish(mut self, report: &TrackReport) -> Result<()> {
        self.drafts[2].append(format!("{:#}\n", report.json()))?;
        self.drafts[3].append(report.html())?;
        let drafts = self.drafts.into_iter().chain(self.states);
        let staged = drafts.map(Draft::finish).collect::<gainsmith_files::Result<Vec<_>>>()?;
        Ok(staged.into_iter().try_for_each(|file| file.commit())?)
    }
}
