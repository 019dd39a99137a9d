//! What a selector learns from, and how the seeding does with it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::iter::zip;

use gainsmith_events::{Acceptance, Event, Matching, Score, Truth, Verdict};

use super::Sample;
use super::physics::Physics;
use crate::seeding::Tables;
use crate::selector::Candidate;
use crate::{Chain, Finder, Found, Overflow, Site, rounded_hits};

/// The number of rows from which no further event is taken.
const ENOUGH_ROWS: usize = 400_000;
/// A particle is wanted if it starts this near the z axis, mm.
const MAX_VERTEX_RADIUS: f64 = 24.0;
/// The weight of a particle with over twice the least pT.
const HARD: f64 = 3.0;
/// In the later passes, that of a particle with too few hits to count toward any efficiency.
const SHORT: f64 = 0.25;
/// One event in this many is seen again from a beam that has moved by the largest d0. Its tracks then have every d0
/// that the physics asks for, and count this share as much.
const DISPLACED: (usize, f64) = (3, 0.3);

/// An event, and the tables through which the seeding sees it.
struct View<'a> {
    event: &'a Event,
    truth: &'a Truth,
    tables: Cow<'a, Tables>,
    /// Whether the tables have the beam elsewhere than the event has.
    is_displaced: bool,
}

/// A candidate whose truth is known.
pub struct Labelled {
    /// The features that were asked for.
    pub features: Vec<f32>,
    /// Whether it is a wanted particle's.
    pub is_true: bool,
    /// How much it counts in training. In the first pass, a particle's candidates share its weight.
    pub weight: f64,
}

impl Chain<'_> {
    /// The candidates at a site where the chain has no classifier, with the features at these positions. The first pass's
    /// candidates of particles that are not wanted are left out, since it is no fault to keep them or to drop them.
    pub fn labelled(
        &mut self,
        (event, truth): (&Event, &Truth),
        physics: &Physics,
        (site, positions): (Site, &[usize]),
    ) -> Result<Vec<Labelled>, Overflow> {
        let candidates = self.candidates(event, site, positions)?;
        let all = zip(owners(site, event, truth, &candidates), candidates);
        let known = Vec::from_iter(all.filter_map(|(owner, (_, features))| {
            features.iter().all(|x| x.is_finite()).then_some((owner?, features))
        }));
        let mut counts = HashMap::<_, f64>::new();
        known.iter().for_each(|&(owner, _)| *counts.entry(owner).or_default() += 1.0);
        let weight_of = |owner: usize| {
            let particle = truth.particles().get(owner);
            if !site.is_in_first_pass() {
                let fewest = Acceptance::default().displaced_hits;
                let is_long = particle.is_some_and(|particle| particle.hits >= fewest);
                return Some(if is_long { 1.0 } else { SHORT });
            }
            let particle = particle?;
            let is_wanted =
                particle.pt() >= physics.min_pt && particle.vertex.xy().norm() < MAX_VERTEX_RADIUS;
            let weight = if particle.pt() > 2.0 * physics.min_pt { HARD } else { 1.0 };
            is_wanted.then(|| weight / counts[&Some(owner)])
        };
        let labelled = known.into_iter().filter_map(|(owner, features)| {
            let weight = owner.map_or(Some(1.0), weight_of)?;
            Some(Labelled { features, is_true: owner.is_some(), weight })
        });
        Ok(labelled.collect())
    }
}

impl Sample {
    /// The events that the sample keeps whole.
    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.events.iter().map(|(event, _)| event)
    }

    /// The [labelled](Chain::labelled) candidates as rows of a site's usual features, a label and a weight. In the first
    /// pass, the true ones of the events that are seen again with displaced tracks are among them.
    pub fn rows(&self, chain: &Chain, physics: &Physics, site: Site) -> Vec<Vec<f64>> {
        let positions =
            Vec::from_iter(site.usual_features().iter().map(|feature| feature.position));
        let (views, mut rows) = (self.views(chain.seeding()), Vec::new());
        for View { event, truth, tables, is_displaced } in
            views.filter(|view| site.is_in_first_pass() || !view.is_displaced)
        {
            let share = if is_displaced { DISPLACED.1 } else { 1.0 };
            let all =
                chain.with_seeding(&tables).labelled((event, truth), physics, (site, &positions));
            let wanted = all.into_iter().flatten().filter(|one| one.is_true || !is_displaced);
            rows.extend(wanted.map(|Labelled { features, is_true, weight }| {
                features
                    .into_iter()
                    .map(f64::from)
                    .chain([is_true.into(), share * weight])
                    .collect()
            }));
            if rows.len() >= ENOUGH_ROWS {
                break;
            }
        }
        rows
    }

    /// The score of the seeding on the sample's events, including those that are seen again with displaced tracks.
    pub fn score(&self, tables: &Tables) -> Score {
        let mut score = Score::new(Matching::Seeds);
        for View { event, truth, tables, .. } in self.views(tables) {
            let Ok(found) = Finder::new(&tables).find(&rounded_hits(event)) else { continue };
            match_seeds(&mut score, event, truth, &found);
        }
        score
    }

    fn views<'a>(&'a self, tables: &'a Tables) -> impl Iterator<Item = View<'a>> {
        self.events.iter().enumerate().flat_map(move |(index, (event, truth))| {
            let view = |tables, is_displaced| View { event, truth, tables, is_displaced };
            let displaced =
                index.is_multiple_of(DISPLACED.0).then(|| displace(tables, index as f32));
            let displaced = displaced.map(|tables| view(Cow::Owned(tables), true));
            [view(Cow::Borrowed(tables), false)].into_iter().chain(displaced)
        })
    }
}

/// The tables for a beam that has moved by the largest d0, toward this φ.
fn displace(tables: &Tables, phi: f32) -> Tables {
    let (mut moved, distance) = (tables.clone(), tables.passes[0].seeding.max_d0);
    for surface in &mut moved.surfaces {
        surface.origin.x -= distance * phi.cos();
        surface.origin.y -= distance * phi.sin();
    }
    for layer in &mut moved.layers {
        let [low, high] = if layer.is_barrel != 0 { &mut layer.depth } else { &mut layer.extent };
        (*low, *high) = ((*low - distance).max(0.0), *high + distance);
    }
    moved
}

/// Adds an event's n-tuplets to a score, and returns their verdicts. An event whose truth lacks one of their hits
/// counts for nothing, and has no verdicts.
pub(super) fn match_seeds(
    score: &mut Score,
    event: &Event,
    truth: &Truth,
    found: &Found,
) -> Vec<Verdict> {
    let tracks = Vec::from_iter(found.ntuplets.iter().map(|ntuplet| ids(event, &ntuplet.hits)));
    score.add(truth, tracks.iter().map(Vec::as_slice)).unwrap_or_default()
}

fn ids(event: &Event, hits: &[u32]) -> Vec<u64> {
    hits.iter().map(|&hit| event.hits[hit as usize].id).collect()
}

/// For each candidate: `None` if its truth is unknown, and else its particle if it has one. A whole track has one if it
/// would be scored as found.
fn owners(
    site: Site,
    event: &Event,
    truth: &Truth,
    candidates: &[Candidate],
) -> Vec<Option<Option<usize>>> {
    let all = Vec::from_iter(candidates.iter().map(|(hits, _)| ids(event, hits)));
    if site != Site::Tracks {
        return all.iter().map(|hits| owner(truth, hits)).collect();
    }
    let verdicts = Score::new(Matching::Tracks).add(truth, all.iter().map(Vec::as_slice));
    let owner = |verdict| match verdict {
        Verdict::Found(particle) => Some(Some(particle as usize)),
        Verdict::Unlisted => Some(Some(usize::MAX)),
        Verdict::Duplicate | Verdict::Fake => Some(None),
        Verdict::Unknown => None,
    };
    verdicts.unwrap_or_default().into_iter().map(owner).collect()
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
