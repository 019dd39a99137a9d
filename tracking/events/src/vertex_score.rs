//! Pairs found vertices with collisions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::bin::ratio;
use crate::{Acceptance, Truth};

/// A collision counts if it has so many charged primaries above this pT in GeV.
const COUNTS: (usize, f64) = (2, 0.5);
/// The distances of the pairs are kept in so many bins, up to the largest.
const DISTANCE_BINS: usize = 200;

/// The figures of the vertices of the events so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct VertexScore {
    events: usize,
    collisions: usize,
    found: usize,
    /// The events whose first vertex is their hardest collision.
    hardest_first: usize,
    /// The pairs in each bin of their distance.
    distances: BTreeMap<usize, usize>,
}

impl VertexScore {
    /// Takes in the z of an event's vertices, the hardest first.
    pub(crate) fn add(&mut self, acceptance: &Acceptance, truth: &Truth, vertices: &[f64]) {
        let (collisions, reach) = (collisions(acceptance, truth), acceptance.vertex_distance);
        self.events += 1;
        self.collisions += collisions.len();
        self.found += vertices.len();
        let hardest = collisions.first().zip(vertices.first());
        self.hardest_first += usize::from(hardest.is_some_and(|(a, b)| (a - b).abs() < reach));
        for distance in paired(collisions, vertices.to_vec(), reach) {
            *self
                .distances
                .entry((distance / reach * DISTANCE_BINS as f64) as usize)
                .or_default() += 1;
        }
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        self.events += other.events;
        self.collisions += other.collisions;
        self.found += other.found;
        self.hardest_first += other.hardest_first;
        other
            .distances
            .iter()
            .for_each(|(&bin, count)| *self.distances.entry(bin).or_default() += count);
    }

    /// The share of the collisions that have a vertex.
    pub fn efficiency(&self) -> Option<f64> {
        ratio(self.pairs(), self.collisions)
    }

    /// The share of the vertices that have no collision.
    pub fn unmatched(&self) -> Option<f64> {
        ratio(self.found - self.pairs(), self.found)
    }

    pub(crate) fn figures(&self, acceptance: &Acceptance) -> [(&'static str, Value); 6] {
        let mut below = 0;
        let bin = self.distances.iter().find_map(|(&bin, count)| {
            below += count;
            (below as f64 >= 0.68 * self.pairs() as f64).then_some(bin)
        });
        let micrometres =
            |bin| 1e3 * acceptance.vertex_distance * (bin as f64 + 0.5) / DISTANCE_BINS as f64;
        [
            ("collisions", json!(self.collisions)),
            ("vertices", json!(self.found)),
            ("vertex_efficiency", json!(self.efficiency())),
            ("vertices_unmatched", json!(self.unmatched())),
            ("hardest_first", json!(ratio(self.hardest_first, self.events))),
            ("vertex_z_error_68_um", json!(bin.map(micrometres))),
        ]
    }

    fn pairs(&self) -> usize {
        self.distances.values().sum()
    }
}

/// The z of each collision that is to be found, the hardest first.
fn collisions(acceptance: &Acceptance, truth: &Truth) -> Vec<f64> {
    let mut all = BTreeMap::<u32, (f64, Vec<f64>)>::new();
    for particle in
        truth.particles().iter().filter(|particle| particle.collision > 0 && particle.charge != 0.0)
    {
        if particle.pt() > COUNTS.1 && particle.eta().abs() < acceptance.max_eta {
            let (sum_pt2, places) = all.entry(particle.collision).or_default();
            *sum_pt2 += particle.pt().powi(2);
            places.push(particle.vertex.z);
        }
    }
    let mut counted =
        Vec::from_iter(all.into_values().filter(|(_, places)| places.len() >= COUNTS.0));
    counted.sort_by(|a, b| b.0.total_cmp(&a.0));
    // A generator lists the daughters of short-lived particles as primaries, so their places differ.
    let median = |(_, mut places): (f64, Vec<f64>)| {
        places.sort_by(f64::total_cmp);
        0.5 * (places[(places.len() - 1) / 2] + places[places.len() / 2])
    };
    counted.into_iter().map(median).collect()
}

/// The distances of the pairs, one to one, that fall short of `reach` by the most in all. On a line such pairs never
/// cross, so the best for the first few of each side follows from those for fewer.
fn paired(mut one: Vec<f64>, mut other: Vec<f64>, reach: f64) -> Vec<f64> {
    one.sort_by(f64::total_cmp);
    other.sort_by(f64::total_cmp);
    // For the last of `one` so far: the gain with each number of `other`, and its last pair among `pairs`.
    let (mut best, mut pairs) = (vec![(0.0, None); other.len() + 1], Vec::new());
    for a in one {
        let mut diagonal = best[0];
        for (k, b) in other.iter().enumerate() {
            let (distance, before) = ((a - b).abs(), best[k + 1]);
            best[k + 1] = if best[k].0 > before.0 { best[k] } else { before };
            if distance < reach && diagonal.0 + reach - distance > best[k + 1].0 {
                best[k + 1] = (diagonal.0 + reach - distance, Some(pairs.len()));
                pairs.push((distance, diagonal.1));
            }
            diagonal = before;
        }
    }
    let chain = std::iter::successors(best[other.len()].1, |&pair: &usize| pairs[pair].1);
    chain.map(|pair| pairs[pair].0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_vertex_is_paired_once_and_the_nearest_need_not_win() {
        // Taking the nearest pair, 1 with 1.375, would leave the other two without partners.
        let mut distances =
            paired(vec![9.0, 1.0, 1.8125], vec![1.375, 0.5625, 5.0, 9.0, 9.125], 1.0);
        distances.sort_by(f64::total_cmp);
        assert_eq!(distances, [0.0, 0.4375, 0.4375]);
        assert!(paired(Vec::new(), vec![1.0], 1.0).is_empty());
    }
}
