//! The automaton's three numbers that are not geometry: the χ² of a triplet, the rate of holes, and the least
//! score.

use gainsmith_events::{Event, Matching, Score, Truth, Verdict};

use super::graph::Way;
use crate::Finder;
use crate::seeding::doublets::Doublet;
use crate::seeding::kinks::{Kinks, Triplet};
use crate::seeding::point::Point;
use crate::seeding::search::holes;
use crate::statistics::quantile;
use crate::tables::Tables;

/// The share of true triplets that the cut on χ² keeps, within these bounds.
const KEPT: f64 = 0.995;
const MAX_CHI2: [f64; 2] = [16.0, 36.0];
/// The least score is sought in this range.
pub(super) const MIN_SCORE: [f64; 2] = [-6.0, 4.0];
/// A particle that is found is worth so many fakes, as long as the fakes stay below this share.
const WORTH: f64 = 4.0;
const MAX_FAKES: f64 = 0.04;
/// Where fewer n-tuplets than this could show a better least score, the usual one is taken.
const FEWEST_NTUPLETS: usize = 500;
const USUAL_SCORE: f64 = -3.0;

/// The cut on χ², and the share of crossed layers that have no hit.
pub(super) fn triplets_and_holes(tables: &Tables, ways: &[Way]) -> (f64, f64) {
    let (mut chi2, mut missed, mut crossed) = (Vec::new(), 0, 0);
    for Way { track, stops } in ways {
        let pixels = stops.iter().rev().filter_map(|stop| tables.pixel(&track.hits[stop.hit], 0));
        let points = Vec::from_iter(pixels.map(|pixel| Point::new(tables, &pixel)));
        for [outer, middle, inner] in points.array_windows() {
            let (first, second) = (Doublet::new(outer, middle, 0), Doublet::new(middle, inner, 0));
            let triplet = Triplet { points: [outer, middle, inner], doublets: [&first, &second] };
            chi2.push(Kinks::new(tables, outer, middle, &first).chi2(tables, &triplet).into());
        }
        if let [last, before, ..] = &points[..] {
            missed += holes(tables, last, Doublet::new(last, before, 0).cot, points.len() as u32);
            crossed += points.len() as u32;
        }
    }
    let max_chi2 = quantile(chi2, KEPT).unwrap_or(0.0).clamp(MAX_CHI2[0], MAX_CHI2[1]);
    (max_chi2, (f64::from(missed) / f64::from((missed + crossed).max(1))).clamp(0.01, 0.3))
}

/// The least score that is best on these events. That of `tables` must be the lowest of [`MIN_SCORE`].
pub(super) fn min_score(tables: &Tables, events: &[(Event, Truth)]) -> f64 {
    let (mut finder, mut judged) = (Finder::new(tables), Vec::new());
    for (event, truth) in events {
        let Ok(mut found) = finder.find(event) else { continue };
        found.ntuplets.sort_by(|a, b| b.score.total_cmp(&a.score));
        let ids =
            |hits: &[u32]| Vec::from_iter(hits.iter().map(|&hit| event.hits[hit as usize].id));
        let tracks = Vec::from_iter(found.ntuplets.iter().map(|ntuplet| ids(&ntuplet.hits)));
        let verdicts = Score::new(Matching::Seeds).add(truth, tracks.iter().map(Vec::as_slice));
        let scores = found.ntuplets.iter().map(|ntuplet| f64::from(ntuplet.score));
        judged.extend(
            scores.zip(verdicts.into_iter().flatten()).filter(|(_, is)| *is != Verdict::Unknown),
        );
    }
    if judged.len() < FEWEST_NTUPLETS {
        return USUAL_SCORE;
    }
    judged.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut found, mut others, mut best) = (0.0, 0.0, (0.0, MIN_SCORE[1]));
    for (score, verdict) in judged {
        *if matches!(verdict, Verdict::Found(_) | Verdict::Unlisted) {
            &mut found
        } else {
            &mut others
        } += 1.0;
        if WORTH * found - others > best.0 && others <= MAX_FAKES * (found + others) {
            best = (WORTH * found - others, score);
        }
    }
    best.1.clamp(MIN_SCORE[0], MIN_SCORE[1])
}
