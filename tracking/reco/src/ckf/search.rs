//! The combinatorial Kalman filter. It follows an n-tuplet outward, and then comes back inward to choose
//! the pixel hits again, now that it knows the momentum.
//!
//! A way takes the best hit of each layer, and where another hit or a hole is nearly as good, that is tried later.

use gainsmith_events::Event;

use super::crossing::{Crossing, HOLE, Offer};
use super::filter::Filter;
use super::meeting::{MAX_CHI2, Meeting};
use super::occupancy::{Entry, Occupancy};
use super::route::Route;
use super::tables::{MAX_HITS, Tables};
use crate::Ntuplet;

/// The most branches that wait their turn, and the most layers that a search crosses on all its branches.
const MAX_BRANCHES: usize = 4;
const MAX_STEPS: usize = 64;
/// The most layers of one way.
const MAX_LAYERS: usize = 32;
/// The share of tracks that do not come straight from a collision.
const DISPLACED: f32 = 0.03;
/// A rival of a layer's best offer becomes a branch if its odds are at least this share of that one's.
const RIVAL: f32 = 0.02;
/// A way ends when its score is this far below another's after as many layers, or after so many holes in a row.
const BEHIND: f32 = 1.0;
const MAX_GAP: f32 = 2.9;
/// What a way loses by ending inside the detector.
const EARLY_END: f32 = 4.0;
/// The covariance grows so many times at the turn, so that the way back forgets the way out.
const FORGETTING: f32 = 30.0;
/// The least score of a candidate.
const MIN_SCORE: f32 = 5.0;

/// What an n-tuplet has become.
#[derive(Clone, Debug)]
pub(super) struct Candidate {
    /// From the inside out.
    pub hits: Vec<u32>,
    /// The logarithm of the odds that it is a track.
    pub score: f32,
    /// The outermost hit of its n-tuplet, which is no other's.
    pub key: u32,
    /// See [`Filter::seed`].
    pub seed: [[f32; 5]; 2],
}

/// A track on its way from the layer at which a search began.
#[derive(Clone, Copy)]
struct Way {
    filter: Filter,
    route: Route,
    /// Where it stands.
    layer: u32,
    score: f32,
    /// The layers that it has crossed, those of them with a hit, and its hits.
    depth: usize,
    layers: usize,
    hits: usize,
    /// The holes since its last hit.
    gap: f32,
}

pub(super) struct Search<'a> {
    pub tables: &'a Tables,
    pub occupancy: &'a Occupancy,
    pub event: &'a Event,
}

impl Way {
    /// To its next layer. False if there is none.
    fn go_on(&mut self, tables: &Tables) -> bool {
        self.route.next(tables, &mut self.filter).map(|layer| self.layer = layer).is_some()
    }
}

impl Search<'_> {
    /// `None` if no track goes through it.
    pub fn follow(&self, Ntuplet { hits: seed, score }: &Ntuplet) -> Option<Candidate> {
        let mut filter = self.start(seed);
        let edge = self.replay(&mut filter, seed.iter().rev().copied(), 1.0)?;
        let mut hits = Vec::with_capacity(24);
        let outward = self.extend(filter, (edge, 1.0), MAX_HITS / 2, &mut hits);

        // The way back begins with the hits of the way out or, if it has none, with the n-tuplet's outermost.
        filter = outward.filter;
        filter.widen(FORGETTING);
        hits.reverse();
        if hits.is_empty() {
            hits.extend(seed.iter().take_while(|&&hit| self.layer_of(hit) == edge));
        }
        let from = self.replay(&mut filter, hits.iter().copied(), -1.0)?;
        let inward = self.extend(filter, (from, -1.0), MAX_HITS - hits.len(), &mut hits);
        hits.reverse();

        let layers = outward.layers.max(1) + inward.layers;
        let (score, key) = (outward.score + score.min(inward.score), seed[0]);
        (layers >= 3 && score > MIN_SCORE).then(|| Candidate {
            hits,
            score,
            key,
            seed: inward.filter.seed(self.tables),
        })
    }

    fn layer_of(&self, hit: u32) -> u32 {
        self.tables.modules[self.event.hits[hit as usize].module as usize].layer
    }

    /// On the helix through an n-tuplet's innermost hit, its outermost, and the one most nearly between them.
    fn start(&self, seed: &[u32]) -> Filter {
        let place = |&hit: &u32| {
            let module = self.event.hits[hit as usize].module as usize;
            self.tables.surfaces[module].place(Entry::new(self.event, hit).local)
        };
        let innermost = seed[seed.len() - 1];
        let [first, last] = [&innermost, &seed[0]].map(place);
        let (mut middle, mut room) = (first, -1.0);
        for point in seed.iter().map(place) {
            let own = (point - first).xy().norm_squared().min((point - last).xy().norm_squared());
            (middle, room) = if own > room { (point, own) } else { (middle, room) };
        }
        Filter::through(
            self.tables,
            [first, middle, last],
            Entry::new(self.event, innermost).variance[0],
        )
    }

    /// Takes a filter through the first of these hits on each layer, and gives the layer of the last.
    fn replay(
        &self,
        filter: &mut Filter,
        hits: impl Iterator<Item = u32>,
        sense: f32,
    ) -> Option<u32> {
        let (tables, mut on) = (self.tables, None);
        for hit in hits {
            let number = self.layer_of(hit);
            if on.replace(number) == Some(number) {
                continue;
            }
            let layer = &tables.layers[number as usize];
            filter.reach(tables, layer, filter.arc_to(layer)).then_some(())?;
            let (module, entry) =
                (self.event.hits[hit as usize].module, Entry::new(self.event, hit));
            let material = filter.material(tables, layer);
            if let Some(meeting) = Meeting::new(tables, filter, module, material[0])
                && let chi2 @ ..MAX_CHI2 = meeting.chi2(&entry)
            {
                filter.update(meeting.observations(&entry), chi2);
            }
            filter.scatter(material, sense);
        }
        on
    }

    /// The best way on from a layer, in a sense. It adds that way's hits, of which it may have so many.
    fn extend(
        &self,
        filter: Filter,
        (layer, sense): (u32, f32),
        room: usize,
        kept: &mut Vec<u32>,
    ) -> Way {
        let (tables, before) = (self.tables, kept.len());
        let route = Route::new(tables, &filter, layer, sense);
        let mut way =
            Way { filter, route, layer, score: 0.0, depth: 0, layers: 0, hits: 0, gap: 0.0 };
        let mut best = Way { score: -EARLY_END, ..way };
        let (mut hits, mut records) = ([HOLE; MAX_HITS], [f32::MIN; MAX_LAYERS]);
        let mut consider = |way: &Way, bonus: f32, hits: &[u32]| {
            if way.score + bonus > best.score {
                best = Way { score: way.score + bonus, ..*way };
                kept.truncate(before);
                kept.extend(&hits[..way.hits]);
            }
        };

        let mut crossing = Crossing::new(tables, self.occupancy);
        let (mut branches, mut branch) = (Vec::new(), None::<Offer>);
        for _ in 0..MAX_STEPS {
            // A branch stands on its layer already.
            let is_on_layer = branch.is_some() || way.go_on(tables);
            let goes_on = if !is_on_layer {
                consider(&way, if sense < 0.0 { self.ending(way.filter) } else { 0.0 }, &hits);
                false
            } else if !crossing.enter(&way.filter, way.layer, sense) {
                true
            } else {
                let (arrival, offer) = (way, branch.unwrap_or_else(|| crossing.best_but(&[])));
                if offer.hit == HOLE {
                    (way.score, way.gap) = (way.score + offer.odds.ln(), way.gap + crossing.chance);
                } else {
                    let odds = crossing.take(&mut way.filter, offer, |hit| {
                        if way.hits < room {
                            hits[way.hits] = hit;
                            way.hits += 1;
                        }
                    });
                    (way.score, way.layers, way.gap) = (way.score + odds.ln(), way.layers + 1, 0.0);
                    consider(&way, -EARLY_END, &hits);
                    let rival = crossing.best_but(&hits[arrival.hits..way.hits]);
                    if branch.is_none()
                        && branches.len() < MAX_BRANCHES
                        && rival.odds > RIVAL * offer.odds
                    {
                        branches.push((arrival, rival));
                    }
                }
                way.filter.scatter(crossing.material, sense);
                let record = &mut records[way.depth];
                (*record, way.depth) = (record.max(way.score), way.depth + 1);
                (branch.is_some() || way.score > *record - BEHIND)
                    && way.gap < MAX_GAP
                    && way.depth < MAX_LAYERS
            };
            branch = None;
            if !goes_on {
                let Some((other, offer)) = branches.pop() else { break };
                (way, branch) = (other, Some(offer));
            }
        }
        best
    }

    /// What a way gains or loses by where it passes the beam.
    fn ending(&self, mut filter: Filter) -> f32 {
        let settings = &self.tables.settings;
        let [d0, variance] = filter.approach(settings.beam);
        let variance = variance + settings.beam_variance;
        let prompt = (1.0 + settings.d0_variance / variance).sqrt()
            / (1.0 + d0 * d0 / (6.0 * variance)).powi(4);
        (DISPLACED + (1.0 - DISPLACED) * prompt).ln()
    }
}
