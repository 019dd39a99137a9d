//! Chooses the working points of the first pass's classifiers, by the n-tuplets that they leave.

use gainsmith_events::Score;
use gainsmith_reco::{Classifier, Site};

use super::{SelectorTrainer, Untuned};
use crate::Result;

/// The working points that are tried, as the share of the true candidates that passes.
const EFFICIENCIES: [f64; 9] = [0.9999, 0.9997, 0.9994, 0.999, 0.9985, 0.998, 0.997, 0.995, 0.99];
/// The most that the n-tuplets' efficiency may have fallen after each site: above 1 GeV, and below.
const MAX_LOSSES: [[f64; 2]; 2] = [[0.0002, 0.0004], [0.001, 0.003]];
/// No more tracks are given up once only this share of the fakes is left, since the CKF removes the rest.
const ENOUGH: f64 = 0.5;

impl SelectorTrainer<'_> {
    /// The classifier at the strictest working point that loses next to no track and is still needed, if there is one.
    pub(super) fn for_first_pass(
        &self,
        site: Site,
        mut untuned: Untuned,
        with_cuts: &Score,
    ) -> Result<Option<Classifier>> {
        let (mut trial, mut best) = (self.tables.seeding.clone(), None);
        // The lowest of a few validation rows can be too strict a cut already.
        let points = [false, true].map(|on_all| EFFICIENCIES.map(|share| (on_all, share)));
        for (on_all, efficiency) in points.into_iter().flatten() {
            if on_all && !untuned.classes.cuts_on_all && best.is_some() {
                break;
            }
            self.progress.tick();
            (untuned.classes.cuts_on_all, untuned.config.classifier.efficiency) =
                (on_all, efficiency);
            let classifier = untuned.classifier()?;
            trial.selector.insert(classifier.clone());
            let score = self.sample.score(&trial);
            let losses = [Score::efficiency, Score::efficiency_low_pt]
                .map(|share| share(with_cuts).unwrap_or(0.0) - share(&score).unwrap_or(0.0));
            if losses.iter().zip(MAX_LOSSES[site as usize]).all(|(&loss, most)| loss <= most) {
                best = Some(classifier);
                if score.fake_rate() <= with_cuts.fake_rate().map(|share| ENOUGH * share) {
                    break;
                }
            }
        }
        Ok(best.or_else(|| self.leave_out(site, "it would lose tracks that the cuts find")))
    }
}
