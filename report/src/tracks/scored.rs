//! A reconstruction's tracks against the truth.

use gainsmith_events::{Bin, Histograms, Hit, Score, Truth, Verdict};
use gainsmith_physics::Field;
use serde::{Deserialize, Serialize};

use super::checks::Momenta;
use super::forward;
use super::residuals::Residuals;
use super::summary::TrackSummary;
use crate::chart::Axis::{self, Linear, Logarithmic};
use crate::chart::Style::LineWithDots;
use crate::chart::{BLUE, Chart, Figure, GREEN, ORANGE};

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
        if let Some(score) = self.score.forward() {
            return forward::plots(score);
        }
        let (eta, pt) = (Linear("η"), Logarithmic("pT (GeV)"));
        let points = |axis: Axis, bins: &[Bin]| {
            let point = |bin: &Bin| Some((axis.centre(bin.range), 100.0 * bin.share()?));
            Vec::from_iter(bins.iter().filter_map(point))
        };
        let found = |axis, bins| {
            let chart = Chart::new(axis, Linear("found (%)"));
            chart.plot("efficiency", BLUE, LineWithDots, points(axis, bins))
        };
        let wrong = |title, axis, [fakes, duplicates]: [&[Bin]; 2]| {
            Chart::new(axis, Linear("tracks (%)"))
                .plot("fakes", ORANGE, LineWithDots, points(axis, fakes))
                .plot("duplicates", GREEN, LineWithDots, points(axis, duplicates))
                .figure(title, "Of all tracks, by their fitted parameters.")
        };
        let (Histograms { by_eta, by_pt, .. }, Self { fakes, duplicates, .. }) =
            (self.score.efficiencies(), self);
        let displaced = found(Logarithmic("radius (mm)"), self.score.displaced().1);
        let displaced = displaced.figure(
            "Displaced efficiency",
            "By the distance from the beam at which a particle starts.",
        );
        let mut plots = vec![
            found(eta, by_eta).figure("Efficiency against η", "Of the particles above 1 GeV."),
            found(pt, by_pt).figure("Efficiency against pT", "Of the particles that count."),
            wrong("Fakes and duplicates against η", eta, [&fakes.by_eta, &duplicates.by_eta]),
            wrong("Fakes and duplicates against pT", pt, [&fakes.by_pt, &duplicates.by_pt]),
        ];
        plots.extend(self.score.displaced().0.share().map(|_| displaced));
        plots
    }
}
