//! Writes tracks as they come, and at the end puts all four files of a reconstruction in place.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use gainsmith_events::Geometry;
use gainsmith_files::{Draft, check_outputs};
use gainsmith_reco::Track;
use gainsmith_report::tracks::{TrackReport, TrackSummary};

use super::Read;
use crate::{Progress, Result};

const FILES: [&str; 4] = ["track_hits.csv", "tracks.csv", "metrics.json", "report.html"];
const HIT_COLUMNS: &str = "event,track,measurement_id\n";
const TRACK_COLUMNS: &str = "event,track,quality,hits,chi2,ndf,d0,z0,phi,theta,qop,sigma_d0,sigma_z0,sigma_phi,sigma_theta,sigma_qop\n";

pub(crate) struct Recorder {
    drafts: [Draft; 4],
    has_warned_of_truth: bool,
}

impl Recorder {
    pub fn new<'a>(folder: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self> {
        let paths = FILES.map(|file| folder.join(file));
        check_outputs(&paths, inputs)?;
        let [hits, tracks, metrics, page] = paths.map(|path| Draft::new(&path));
        let mut drafts = [hits?, tracks?, metrics?, page?];
        drafts[0].append(HIT_COLUMNS)?;
        drafts[1].append(TRACK_COLUMNS)?;
        Ok(Self { drafts, has_warned_of_truth: false })
    }

    /// Each track comes with its number.
    pub fn add(
        &mut self,
        (geometry, Read { event, truth }): (&Geometry, &Read),
        tracks: &[(u64, Track)],
        report: &mut TrackReport,
        progress: &dyn Progress,
    ) -> Result<()> {
        let (mut hit_rows, mut track_rows) = (String::new(), String::new());
        for (number, Track { hits, fit, quality, .. }) in tracks {
            hits.iter()
                .for_each(|hit| _ = writeln!(hit_rows, "{},{number},{}", event.number, hit.id));
            let _ =
                write!(track_rows, "{},{number},{},{}", event.number, quality.name(), hits.len());
            if let Some(fit) = fit {
                let _ = write!(track_rows, ",{},{}", fit.chi2 as f32, fit.ndf);
                let vectors = [fit.smoothed_first.parameters, fit.smoothed_first.sigmas()];
                let numbers = vectors.iter().flat_map(|vector| vector.iter().take(5));
                numbers.for_each(|&number| _ = write!(track_rows, ",{}", number as f32));
            }
            track_rows += if fit.is_some() { "\n" } else { ",,,,,,,,,,,,\n" };
        }
        self.drafts[0].append(hit_rows)?;
        self.drafts[1].append(track_rows)?;

        // The tracks do not depend on the truth, so that a fault in it costs only the scores.
        if let Some(Err(error)) = truth
            && !std::mem::replace(&mut self.has_warned_of_truth, true)
        {
            let warning = format!("the tracks are not scored: {error}");
            progress.warn(&warning);
            report.conditions.warnings.push(warning);
        }
        let summaries = Vec::from_iter(tracks.iter().map(|(_, track)| summary(track)));
        report.count([("hits", event.hits.len() as u64)]);
        report.add(
            geometry,
            event,
            &summaries,
            truth.as_ref().and_then(|truth| truth.as_ref().ok()),
        );
        Ok(())
    }

    pub fn finish(mut self, report: &TrackReport) -> Result<()> {
        self.drafts[2].append(format!("{:#}\n", report.json()))?;
        self.drafts[3].append(report.html())?;
        let staged = self
            .drafts
            .into_iter()
            .map(Draft::finish)
            .collect::<gainsmith_files::Result<Vec<_>>>()?;
        Ok(staged.into_iter().try_for_each(|file| file.commit())?)
    }
}

fn summary(track: &Track) -> TrackSummary<'_> {
    let state = track.fit.map(|fit| fit.smoothed_first);
    let (eta, pt) =
        state.map_or((f64::NAN, f64::NAN), |state| (state.eta(), state.transverse_momentum()));
    TrackSummary { hits: &track.hits, quality: track.quality.name(), eta, pt }
}
