//! A reconstruction's tracks against the truth.

use gainsmith_events::{Bin, Histograms, Hit, Score, Truth, Verdict};
use gainsmith_physics::Field;
use serde::{Deserialize, Serialize};

use super::checks::Momenta;
use super::efficiencies::{ETA, PT, efficiencies};
use super::residuals::Residuals;
use super::summary::TrackSummary;
use crate::chart::Axis::{self, Percent};
use crate::chart::{Chart, Figure, GREEN, ORANGE};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Scored {
    pub score: Score,
    pub fakes: Histograms,
    pub duplicates: Histograms,
    pub residuals: Residuals,
    #[serde(default)]
    pub momenta: Momenta,
}

impl Scored {
    pub fn new(score: Score, residuals: Residuals) -> Self {
        let (fakes, duplicates, momenta) = Default::default();
        Self { score, fakes, duplicates, residuals, momenta }
    }

    pub fn add(
        &mut self,
        field: &Field,
        truth: &Truth,
        tracks: &[TrackSummary],
    ) -> Option<Vec<Verdict>> {
        let sided = |hit: &Hit| (hit.id, Some(hit.local[0].is_sign_positive()));
        let hits =
            Vec::from_iter(tracks.iter().map(|track| track.hits.iter().map(sided).collect()));
        let verdicts = self.score.add_sided(truth, &hits).ok()?;
        let known = tracks.iter().zip(&verdicts).filter(|(_, is)| **is != Verdict::Unknown);
        for (track, &verdict) in known {
            let (eta, pt) = track.eta_and_pt();
            self.fakes.add(eta, pt, verdict == Verdict::Fake);
            self.duplicates.add(eta, pt, verdict == Verdict::Duplicate);
            if let (Verdict::Found(particle), Some(fitted)) = (verdict, &track.perigee) {
                let particle = &truth.particles()[particle as usize];
                self.residuals.add(field, particle, fitted);
                self.momenta.add(particle, fitted);
            }
        }
        Some(verdicts)
    }

    pub fn join(mut self, other: Self) -> Self {
        self.score.absorb(&other.score);
        self.fakes.absorb(&other.fakes);
        self.duplicates.absorb(&other.duplicates);
        self.residuals.absorb(other.residuals);
        self.momenta.absorb(other.momenta);
        self
    }

    pub fn plots(&self) -> Vec<Figure> {
        let mut plots = efficiencies(&[("efficiency", &self.score)]);
        let wrong = |title, axis: Axis, [fakes, duplicates]: [&[Bin]; 2]| {
            Chart::new(axis, Percent("tracks (%)"))
                .plot_shares("fakes", ORANGE, fakes, |range| axis.centre(range))
                .plot_shares("duplicates", GREEN, duplicates, |range| axis.centre(range))
                .figure(title, "Of all tracks, by their fitted parameters.")
        };
        let Self { fakes, duplicates, .. } = self;
        if self.score.forward().is_none() {
            plots.push(wrong(
                "Fakes and duplicates against η",
                ETA,
                [&fakes.by_eta, &duplicates.by_eta],
            ));
            plots.push(wrong(
                "Fakes and duplicates against pT",
                PT,
                [&fakes.by_pt, &duplicates.by_pt],
            ));
        }
        plots
    }
}
