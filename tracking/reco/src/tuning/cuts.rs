//! The seeding's three numbers that are not geometry: the χ² of a triplet, the rate of holes, and the least score.

use gainsmith_events::{Event, Matching, Score, Truth, Verdict};
use gainsmith_formulas::seeding::doublet::Doublet;
use gainsmith_formulas::seeding::kinks::Kinks;
use gainsmith_formulas::seeding::point::{Point, is_point};
use gainsmith_formulas::seeding::search::holes;

use super::graph::PointTrack;
use super::labels::match_seeds;
use crate::rounding::rounded_hit;
use crate::seeding::Tables;
use crate::statistics::quantile;
use crate::{Finder, rounded_hits};

/// The share of true triplets that the cut on χ² keeps, within these bounds.
const KEPT: f64 = 0.995;
const MAX_CHI2: [f64; 2] = [16.0, 36.0];
/// The least score is sought in this range.
pub(super) const MIN_SCORE: [f64; 2] = [-6.0, 4.0];
/// The number of fakes that one found particle is worth, as long as the fakes stay below the share `MAX_FAKES`.
const WORTH: f64 = 4.0;
const MAX_FAKES: f64 = 0.04;
/// Where fewer n-tuplets than this could show a better least score, the usual one is taken.
const FEWEST_NTUPLETS: usize = 500;
const USUAL_SCORE: f64 = -3.0;

/// The cut on χ², and the share of crossed layers that have no hit.
pub(super) fn triplets_and_holes(tables: &Tables, tracks: &[PointTrack]) -> (f64, f64) {
    let (mut chi2, mut missed, mut crossed) = (Vec::new(), 0, 0);
    let tables = &tables.first();
    for track in tracks {
        let hits = track.hits.iter().rev().map(|on_layer| rounded_hit(on_layer.hit));
        let points = Vec::from_iter(
            hits.filter(|hit| is_point(tables, hit)).map(|hit| Point::new(tables, &hit, 0)),
        );
        for [outer, middle, inner] in points.array_windows() {
            let kinks =
                Kinks::new(&tables.cuts, &tables.layers[middle.layer as usize], outer, middle);
            chi2.push(
                kinks
                    .chi2(
                        &tables.cuts,
                        &Doublet::new(&tables.cuts, &middle.at, &inner.at),
                        &inner.at,
                    )
                    .into(),
            );
        }
        if let [last, before, ..] = &points[..] {
            missed += holes(
                tables,
                last,
                last,
                Doublet::new(&tables.cuts, &last.at, &before.at).cot,
                points.len() as u32,
            );
            crossed += points.len() as u32;
        }
    }
    let max_chi2 = quantile(chi2, KEPT).unwrap_or(0.0).clamp(MAX_CHI2[0], MAX_CHI2[1]);
    (max_chi2, (f64::from(missed) / f64::from((missed + crossed).max(1))).clamp(0.01, 0.3))
}

/// The least score that is best on these events. The cut in `tables` must be the lower end of [`MIN_SCORE`].
pub(super) fn min_score(tables: &Tables, events: &[(Event, Truth)]) -> f64 {
    let (mut finder, mut scored) = (Finder::new(tables), Vec::new());
    for (event, truth) in events {
        let Ok(mut found) = finder.find(&rounded_hits(event)) else { continue };
        found.ntuplets.sort_by(|a, b| b.score.total_cmp(&a.score));
        let verdicts = match_seeds(&mut Score::new(Matching::Seeds), event, truth, &found);
        let scores = found.ntuplets.iter().map(|ntuplet| f64::from(ntuplet.score));
        scored.extend(scores.zip(verdicts).filter(|(_, verdict)| *verdict != Verdict::Unknown));
    }
    if scored.len() < FEWEST_NTUPLETS {
        return USUAL_SCORE;
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut found, mut others, mut best) = (0.0, 0.0, (0.0, MIN_SCORE[1]));
    for (score, verdict) in scored {
        match verdict {
            Verdict::Found(_) | Verdict::Unlisted => found += 1.0,
            _ => others += 1.0,
        }
        if WORTH * found - others > best.0 && others <= MAX_FAKES * (found + others) {
            best = (WORTH * found - others, score);
        }
    }
    best.1.clamp(MIN_SCORE[0], MIN_SCORE[1])
}
