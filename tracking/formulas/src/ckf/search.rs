//! The search. It follows an n-tuplet outward, and then comes back inward to choose the pixel hits again, now that it
//! knows the momentum.
//!
//! A branch takes the best hit of each layer. Where another hit or a hole is nearly as good, that is tried later.

use crate::capacities::{COMPARED_LAYERS, MAX_BRANCHES, MAX_CROSSINGS};
use crate::ckf::crossing::{Crossing, HitCandidate};
use crate::ckf::filter::{Filter, LEFT};
use crate::ckf::replay::{
    Seed, Trails, first_guess, join_ways, one_for_each_layer, outermost_hits, replay,
};
use crate::ckf::route::Route;
use crate::ckf::tables::{Layer, Tables};
use crate::lanes::{
    Column, Index, Lanewise, Mask, Operations, Real, Team, Trail, gather, select, splat,
};
use crate::math::{NONE, square, student};
use crate::track::Start;

/// A rival of a layer's best hit becomes a branch if its odds are at least this share of that one's.
const RIVAL: f32 = 0.02;
/// A branch ends when its score is this far below another's after as many layers.
const BEHIND: f32 = 1.0;
/// It also ends after so many holes in a row.
const MAX_GAP: f32 = 2.9;
/// What a branch loses by ending inside the detector.
const EARLY_END: f32 = 4.0;
/// The covariance grows so many times at the turn, so that the way back forgets the way out.
const FORGETTING: f32 = 30.0;
/// The factor by which a hard photon is taken to raise q/p.
const HARD_PHOTON: f32 = 8.0;
/// The relative error of that factor.
const HARD_PHOTON_ERROR: f32 = 0.4;
/// What a branch loses by assuming one.
const HARD_PHOTON_COST: f32 = 2.0;
/// The least score of a candidate.
const MIN_SCORE: f32 = 5.0;

/// What an n-tuplet has become.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C)]
pub struct Candidate<S: Real = f32> {
    /// The number of its hits, or 0 if no track goes through the n-tuplet.
    pub hits: S::Index,
    /// The logarithm of the odds that it is a track.
    pub score: S,
    /// The outermost hit of its n-tuplet, which is no other's.
    pub key: S::Index,
    /// The start of its fit.
    pub start: Start<S>,
    /// The modules that its search had no room for.
    pub pruned_modules: S::Index,
    /// The branches that its search did not follow.
    pub pruned_branches: S::Index,
}

/// A track on its way from the layer at which a search began.
#[derive(Clone, Copy, Lanewise)]
#[repr(C)]
struct Branch<S: Real> {
    filter: Filter<S>,
    route: Route<S>,
    /// The layer on which it stands.
    layer: S::Index,
    score: S,
    /// The layers that it has crossed.
    depth: S::Index,
    /// Those of them with a hit.
    layers: S::Index,
    hits: S::Index,
    /// The holes since its last hit.
    gap: S,
    /// What it takes on its layer, if it has waited there. Otherwise this has no odds.
    choice: HitCandidate<S>,
}

/// The best end of a branch so far.
#[derive(Clone, Copy, Lanewise)]
#[repr(C)]
struct End<S: Real> {
    filter: Filter<S>,
    score: S,
    layers: S::Index,
    hits: S::Index,
}

/// A search in one sense.
struct Search<'a, S: Real> {
    /// 1 outward and −1 inward.
    sense: f32,
    branch: Branch<S>,
    best: End<S>,
    /// Whether the best end lies on the current branch, whose hits have not been saved.
    is_unsaved: S::Mask,
    waiting: &'a mut Column<Branch<S>, MAX_BRANCHES>,
    waiting_count: S::Index,
    /// The best score after each number of layers.
    records: &'a mut Column<S, COMPARED_LAYERS>,
    record_count: S::Index,
    pruned: S::Index,
}

/// Follows the n-tuplet in each lane of the mask. `seed_hits` are those of all seeds.
#[inline(always)]
pub fn follow<S: Real>(
    team: &impl Team,
    crossing: &mut Crossing<S>,
    seed: &Seed<S>,
    seed_hits: &[u32],
    mut mask: S::Mask,
    trails: &mut Trails<S>,
) -> Candidate<S> {
    let (tables, index, zero) = (crossing.tables, crossing.index, S::Index::of(0));
    let mut filter = first_guess(tables, index, seed, seed_hits, mask, &mut trails.best[0]);
    let (mut lengths, mut scores, mut layers) = ([seed.hits, zero], [seed.score; 2], zero);
    let (mut pruned_branches, mut way) = (zero, 0);
    let mut waiting: Column<Branch<S>, MAX_BRANCHES> = Column::default();
    let mut records: Column<S, COMPARED_LAYERS> = Column::default();
    crossing.pruned = zero;
    while way < 2 {
        let sense = if way == 0 { 1.0 } else { -1.0 };
        let known = one_for_each_layer(team, tables, index, lengths[0], mask, trails);
        let edge = replay(team, crossing, &mut filter, &trails.current, known, sense, &mut mask);
        let mut search = Search::new(tables, &filter, edge, sense, &mut waiting, &mut records);
        if way == 0 && tables.settings.radiation > 0.0 {
            search.allow_hard_photon(mask);
        }
        search.run(team, crossing, mask, trails, way);
        filter = search.best.filter;
        lengths[way] = search.best.hits;
        scores[way] = search.best.score;
        pruned_branches += search.pruned;
        layers += search.best.layers;
        if way == 0 {
            // The way back begins with the hits of the way out or, if it has none, with the n-tuplet's outermost.
            let is_stuck = mask & lengths[0].equals(0);
            let outermost =
                outermost_hits(tables, index, seed, seed_hits, is_stuck, &mut trails.best[0]);
            lengths[0] = select(is_stuck, outermost, lengths[0]);
            layers = layers.max(1);
            filter.widen(S::of(FORGETTING));
        }
        way += 1;
    }

    let score = scores[0] + seed.score.min(scores[1]);
    mask &= layers.above(2) & score.above(MIN_SCORE);
    Candidate {
        hits: join_ways(trails, lengths, mask),
        score,
        key: gather(seed_hits, seed.first),
        start: filter.start_of_fit(tables),
        pruned_modules: crossing.pruned,
        pruned_branches,
    }
}

impl<'a, S: Real> Search<'a, S> {
    #[inline(always)]
    fn new(
        tables: &Tables,
        filter: &Filter<S>,
        layer: S::Index,
        sense: f32,
        waiting: &'a mut Column<Branch<S>, MAX_BRANCHES>,
        records: &'a mut Column<S, COMPARED_LAYERS>,
    ) -> Self {
        let (zero, route) = (S::Index::of(0), Route::new(tables, filter, layer, sense));
        let (score, choice) = (S::of(0.0), HitCandidate::none());
        Self {
            sense,
            branch: Branch {
                filter: *filter,
                route,
                layer,
                score,
                depth: zero,
                layers: zero,
                hits: zero,
                gap: score,
                choice,
            },
            best: End { filter: *filter, score: S::of(-EARLY_END), layers: zero, hits: zero },
            is_unsaved: S::Mask::of(false),
            waiting,
            waiting_count: zero,
            records,
            record_count: zero,
            pruned: zero,
        }
    }

    /// Adds a branch on which an electron has just lost most of its energy, which is too rare for the filter's noise.
    #[inline(always)]
    fn allow_hard_photon(&mut self, mask: S::Mask) {
        let mut radiated = self.branch;
        radiated.filter.qop *= HARD_PHOTON;
        radiated.filter.add_noise(S::of(0.0), square(radiated.filter.qop * HARD_PHOTON_ERROR));
        radiated.score -= HARD_PHOTON_COST;
        self.waiting.set(mask, self.waiting_count, radiated);
        self.waiting_count += mask.to_index();
    }

    /// Follows every branch, and leaves the best one's hits in the trail of this way.
    #[inline(always)]
    fn run(
        &mut self,
        team: &impl Team,
        crossing: &mut Crossing<S>,
        mut open: S::Mask,
        trails: &mut Trails<S>,
        way: usize,
    ) {
        let mut steps = 0;
        while open.any() {
            let on_layer = self.advance(crossing.tables, open);
            let mut goes_on = on_layer;
            if on_layer.any() {
                let layer: Layer<S> = gather(crossing.tables.layers, self.branch.layer);
                crossing.enter(team, &self.branch.filter, &layer, self.sense, on_layer);
                let crosses = on_layer & crossing.chance.above(0.0);
                if crosses.any() {
                    goes_on &= !crosses | self.cross(crossing, crosses, &mut trails.current);
                }
                self.branch.choice.odds = S::of(0.0);
            }
            steps += 1;
            let ends = open & !goes_on;
            if ends.any() {
                self.save_best(ends, trails, way);
                open = goes_on | self.resume(ends & S::Mask::of(steps < MAX_CROSSINGS));
            }
        }
        self.pruned += self.waiting_count;
    }

    /// Takes each branch to its next layer, unless it has waited on one. Returns whether it stands on a layer.
    #[inline(always)]
    fn advance(&mut self, tables: &Tables, open: S::Mask) -> S::Mask {
        let mut on_layer = open & self.branch.choice.odds.above(0.0);
        let leg = self.branch.route.next(tables, &self.branch.filter, self.sense, open & !on_layer);
        if leg.layer.below(NONE).any() {
            let (layer, mut moved): (Layer<S>, Filter<S>) =
                (gather(tables.layers, leg.layer), self.branch.filter);
            let arrives = leg.layer.below(NONE) & moved.propagate_to(tables, &layer, leg.arc);
            self.branch.filter = select(arrives, moved, self.branch.filter);
            self.branch.layer = select(arrives, leg.layer, self.branch.layer);
            on_layer |= arrives;
        }
        let leaves = open & !on_layer;
        if leaves.any() {
            let bonus =
                if self.sense < 0.0 { beam_score(tables, &self.branch.filter) } else { S::of(0.0) };
            self.consider_end(leaves, bonus);
        }
        on_layer
    }

    /// Takes hits or a hole on the layer that has been entered. Returns whether the branch is worth going on with.
    #[inline(always)]
    fn cross(&mut self, crossing: &Crossing<S>, mask: S::Mask, trail: &mut Trail<S>) -> S::Mask {
        let has_waited = self.branch.choice.odds.above(0.0);
        let choice = select(has_waited, self.branch.choice, crossing.best);
        let (has_hit, mut arrival) = (mask & choice.hit.below(NONE), self.branch);
        let taken =
            crossing.take(&mut self.branch.filter, choice, has_hit, trail, self.branch.hits);
        self.branch.score +=
            select(mask, select(has_hit, taken.odds, choice.odds).ln(), S::of(0.0));
        self.branch.gap = select(has_hit, S::of(0.0), self.branch.gap + crossing.chance);
        self.branch.layers += has_hit.to_index();
        self.branch.hits = taken.hits;
        self.consider_end(has_hit, S::of(-EARLY_END));

        let forks = has_hit & !has_waited & taken.rival.odds.above(RIVAL * choice.odds);
        let has_room = self.waiting_count.below(MAX_BRANCHES as u32);
        arrival.choice = taken.rival;
        self.waiting.set(forks & has_room, self.waiting_count, arrival);
        self.waiting_count += (forks & has_room).to_index();
        self.pruned += (forks & !has_room).to_index();

        let mut scattered = self.branch.filter;
        scattered.cross(&crossing.material, self.sense);
        self.branch.filter = select(mask, scattered, self.branch.filter);
        let keeps_up = self.keeps_up(mask);
        self.branch.depth += mask.to_index();
        (has_waited | keeps_up) & self.branch.gap.below(MAX_GAP)
    }

    /// Whether the branch is not too far behind the best that crossed as many layers.
    #[inline(always)]
    fn keeps_up(&mut self, mask: S::Mask) -> S::Mask {
        let (depth, mut record) = (self.branch.depth, self.branch.score);
        let is_compared = mask & depth.below(COMPARED_LAYERS as u32);
        let has_record = is_compared & depth.below(self.record_count);
        if has_record.any() {
            record = select(has_record, record.max(self.records.get(has_record, depth)), record);
        }
        self.records.set(is_compared, depth, record);
        self.record_count += (is_compared & !has_record).to_index();
        self.branch.score.above(record - BEHIND)
    }

    #[inline(always)]
    fn consider_end(&mut self, mask: S::Mask, bonus: S) {
        let Branch { filter, score, layers, hits, .. } = self.branch;
        let is_best = mask & (score + bonus).above(self.best.score);
        self.best = select(is_best, End { filter, score: score + bonus, layers, hits }, self.best);
        self.is_unsaved |= is_best;
    }

    /// Saves the hits of the best end, where it lies on a branch that has ended.
    #[inline(always)]
    fn save_best(&mut self, ends: S::Mask, trails: &mut Trails<S>, way: usize) {
        let (saves, mut k) = (ends & self.is_unsaved, 0);
        while (saves & self.best.hits.above(k)).any() {
            trails.best[way].put(saves, k, trails.current.at(k));
            k += 1;
        }
        self.is_unsaved &= !ends;
    }

    /// Takes up the last branch that waits, in the lanes of the mask. Returns where there was one.
    #[inline(always)]
    fn resume(&mut self, mask: S::Mask) -> S::Mask {
        let resumes = mask & self.waiting_count.above(0);
        if resumes.any() {
            self.waiting_count -= resumes.to_index();
            self.branch =
                select(resumes, self.waiting.get(resumes, self.waiting_count), self.branch);
        }
        resumes
    }
}

/// What a branch gains or loses by where it passes the beam.
#[inline(always)]
fn beam_score<S: Real>(tables: &Tables, filter: &Filter<S>) -> S {
    let (settings, mut there) = (&tables.settings, *filter);
    let d0 = there.approach(splat(&settings.beam));
    let weight = (there.row(LEFT)[LEFT] + settings.beam_variance).recip();
    let prompt = (1.0 + weight * settings.d0_variance).sqrt() * student(square(d0) * weight);
    (prompt * (1.0 - settings.displaced) + settings.displaced).ln()
}
