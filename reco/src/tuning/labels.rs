//! What a selector learns from, and how the automaton does with it.

use gainsmith_events::{Event, Matching, Score, Truth};

use super::{Physics, Sample};
use crate::tables::Tables;
use crate::{Finder, Ntuplet, Site};

/// No further event is taken once there are so many rows.
const ENOUGH_ROWS: usize = 400_000;
/// A particle is wanted if it starts this near the z axis, mm.
const MAX_VERTEX_RADIUS: f64 = 24.0;
/// One with over twice the least pT counts so many times as much.
const HARD: f64 = 3.0;

impl Sample {
    /// The events that it keeps whole.
    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.events.iter().map(|(event, _)| event)
    }

    /// Rows of a site's features, a label and a weight. The label is 1 for the candidates of a wanted particle, which
    /// share its weight. Those of other particles are left out, since it is no fault to keep them or to drop them.
    pub fn rows(&self, tables: &Tables, physics: &Physics, site: Site) -> Vec<Vec<f64>> {
        let (mut finder, mut rows) = (Finder::new(tables), Vec::new());
        for (event, truth) in &self.events {
            let candidates = finder.candidates(event, site).into_iter().flatten();
            let known = Vec::from_iter(candidates.filter_map(|(hits, features)| {
                let owner = owner(truth, &ids(event, &hits))?;
                features.iter().all(|x| x.is_finite()).then_some((owner, features))
            }));
            let mut counts = vec![0.0; truth.particles().len()];
            known.iter().filter_map(|(owner, _)| *owner).for_each(|owner| counts[owner] += 1.0);
            let label = |owner: usize| {
                let particle = &truth.particles()[owner];
                let is_wanted = particle.pt() >= physics.min_pt
                    && particle.vertex.xy().norm() < MAX_VERTEX_RADIUS;
                let weight = if particle.pt() > 2.0 * physics.min_pt { HARD } else { 1.0 };
                is_wanted.then_some([1.0, weight / counts[owner]])
            };
            rows.extend(known.iter().filter_map(|(owner, features)| {
                Some(
                    [&features.map(f64::from)[..], &owner.map_or(Some([0.0, 1.0]), label)?]
                        .concat(),
                )
            }));
            if rows.len() >= ENOUGH_ROWS {
                break;
            }
        }
        rows
    }

    /// That of the automaton on those events.
    pub fn score(&self, tables: &Tables) -> Score {
        let (mut finder, mut score) = (Finder::new(tables), Score::new(Matching::Seeds));
        for (event, truth) in &self.events {
            let Ok(found) = finder.find(event) else { continue };
            let tracks =
                Vec::from_iter(found.ntuplets.iter().map(|Ntuplet { hits, .. }| ids(event, hits)));
            // An event whose truth lacks one of its hits counts for nothing.
            let _ = score.add(truth, tracks.iter().map(Vec::as_slice));
        }
        score
    }
}

fn ids(event: &Event, hits: &[u32]) -> Vec<u64> {
    hits.iter().map(|&hit| event.hits[hit as usize].id).collect()
}

/// The particle that left three quarters of these hits, if there is one. `None` if the truth of one is unknown.
fn owner(truth: &Truth, hits: &[u64]) -> Option<Option<usize>> {
    let mut all = Vec::new();
    for &hit in hits {
        all.extend(truth.particles_of(hit)?);
    }
    let has_enough = |particle: &&usize| {
        4 * all.iter().filter(|other| other == particle).count() >= 3 * hits.len()
    };
    Some(all.iter().find(has_enough).copied())
}
