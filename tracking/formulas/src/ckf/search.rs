//! The search. It follows an n-tuplet outward, and then comes back inward to choose the pixel hits again, now that it
//! knows the momentum.
//!
//! A branch takes the best hit of each layer. Where another hit or a hole is nearly as good, that is tried later.

use crate::capacities::{COMPARED_LAYERS, MAX_BRANCHES, MAX_CROSSINGS, MAX_LOOPER_CROSSINGS};
use crate::ckf::crossing::{Crossing, HitCandidate};
use crate::ckf::filter::{Filter, LEFT};
use crate::ckf::looper::{to_next_layer, without_repeats};
use crate::ckf::replay::{
    Seed, Trails, first_guess, join_ways, one_for_each_layer, outermost_hits, replay,
};
use crate::ckf::route::Route;
use crate::ckf::tables::{Layer, Tables};
use crate::lanes::{
    Column, Index, Lanewise, Mask, Operations, Real, Team, Trail, gather, select, splat,
};
use crate::math::{NONE, square, student};
use crate::track::{Start, Track};

/// A rival of a layer's best hit becomes a branch if its odds are at least this share of that one's.
const RIVAL: f32 = 0.02;
/// A branch ends when its score is this far below another's after as many layers.
const BEHIND: f32 = 1.0;
/// It also ends after so many holes in a row.
const MAX_GAP: f32 = 2.9;
/// The covariance grows so many times at the turn, so that the way back forgets the way out.
const FORGETTING: f32 = 30.0;
/// The factor by which a hard photon is taken to raise q/p.
const HARD_PHOTON: f32 = 8.0;
/// The relative error of that factor.
const HARD_PHOTON_ERROR: f32 = 0.4;
/// What a branch loses by assuming one.
const HARD_PHOTON_COST: f32 = 2.0;
/// A layer lies inside an n-tuplet's innermost hit if the track meets it this much nearer to the z axis.
const INSIDE: f32 = 0.9;

/// A looper's later turns are believed from this score on.
const MIN_LOOPER_SCORE: f32 = 3.0;
/// A looper's branch ends when its score is this far below that of the best end so far.
const MAX_LOOPER_FALL: f32 = 9.0;
/// A looper is vague on a layer whose best hit has less than these odds.
const VAGUE: f32 = 5.0;
/// It then tries each hit whose odds are at least this share of the best's.
const VAGUE_RIVAL: f32 = 0.2;

/// The way outward from an n-tuplet.
const OUT: usize = 0;
/// The way inward from the end of that.
const BACK: usize = 1;
/// The way of a looper, on from the end of its way out.
const ON: usize = 2;

/// What an n-tuplet has become.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C)]
pub struct Candidate<S: Real = f32> {
    /// The number of its hits, or 0 if no track goes through the n-tuplet.
    pub hits: S::Index,
    /// The logarithm of the odds that it is a track.
    pub score: S,
    /// The scores of its n-tuplet and of its way back.
    pub part_scores: [S; 2],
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
    /// The part of the score from the layers inside its n-tuplet.
    inner_score: S,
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
    inner_score: S,
    layers: S::Index,
    hits: S::Index,
}

/// A search in one sense.
struct Search<'a, S: Real> {
    way: usize,
    /// 1 along the track and −1 against it.
    sense: f32,
    /// The square of the radius inside which its n-tuplet has no hit.
    inner_edge: S,
    /// What a branch loses by ending inside the detector.
    early_end: f32,
    /// How far a branch may fall below the best end.
    max_fall: f32,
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
    let (mut pruned_branches, mut inner_score, mut way) = (zero, S::of(0.0), OUT);
    let inner_edge = square(filter.position.xy().norm() * INSIDE);
    let mut waiting: Column<Branch<S>, MAX_BRANCHES> = Column::default();
    let mut records: Column<S, COMPARED_LAYERS> = Column::default();
    crossing.pruned = zero;
    while way <= BACK {
        let known = one_for_each_layer(team, tables, index, lengths[0], mask, trails);
        let edge =
            replay(team, crossing, &mut filter, &trails.current, known, sense_of(way), &mut mask);
        let mut search = Search::new(tables, &filter, edge, way, &mut waiting, &mut records);
        search.inner_edge = inner_edge;
        if way == OUT && tables.settings.radiation > 0.0 {
            search.allow_hard_photon(mask);
        }
        search.run(team, crossing, mask, trails);
        filter = search.best.filter;
        lengths[way] = search.best.hits;
        scores[way] = search.best.score;
        inner_score = search.best.inner_score;
        pruned_branches += search.pruned;
        layers += search.best.layers;
        if way == OUT {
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

    // The way back knows the n-tuplet's hits already, so on their layers it counts for no more than the n-tuplet.
    let score = scores[0] + seed.score.min(scores[1] - inner_score) + inner_score;
    mask &= layers.above(2) & score.above(tables.settings.pass.min_score);
    Candidate {
        hits: join_ways(trails, lengths, mask),
        score,
        part_scores: [seed.score, scores[1]],
        key: gather(seed_hits, seed.first),
        start: filter.start_of_fit(tables),
        pruned_modules: crossing.pruned,
        pruned_branches,
    }
}

/// Follows the track in each lane of the mask on from its last hit. The candidate has only the hits that it gains.
#[inline(always)]
pub fn follow_looper<S: Real>(
    team: &impl Team,
    crossing: &mut Crossing<S>,
    track: &Track<S>,
    track_hits: &[u32],
    mut mask: S::Mask,
    trails: &mut Trails<S>,
) -> Candidate<S> {
    let (tables, start, mut k) = (crossing.tables, track.start(), 0);
    while (mask & track.hits.above(k)).any() {
        trails.current.put(mask, k, gather(track_hits, track.first + k));
        k += 1;
    }
    let mut filter = Filter::of_start(tables, &start);
    let edge = replay(team, crossing, &mut filter, &trails.current, track.hits, 1.0, &mut mask);

    let mut waiting: Column<Branch<S>, MAX_BRANCHES> = Column::default();
    let mut records: Column<S, COMPARED_LAYERS> = Column::default();
    let mut search = Search::new(tables, &filter, edge, ON, &mut waiting, &mut records);
    crossing.pruned = S::Index::of(0);
    search.run(team, crossing, mask, trails);
    let hits = join_ways(trails, [search.best.hits, S::Index::of(0)], mask);
    Candidate {
        hits: without_repeats::<S>(&trails.current, hits),
        score: search.best.score,
        part_scores: track.part_scores,
        key: gather(track_hits, track.first),
        start,
        pruned_modules: crossing.pruned,
        pruned_branches: search.pruned,
    }
}

/// 1 for a way along the track, and −1 for one against it.
#[inline(always)]
fn sense_of(way: usize) -> f32 {
    if way == BACK { -1.0 } else { 1.0 }
}

impl<'a, S: Real> Search<'a, S> {
    #[inline(always)]
    fn new(
        tables: &Tables,
        filter: &Filter<S>,
        layer: S::Index,
        way: usize,
        waiting: &'a mut Column<Branch<S>, MAX_BRANCHES>,
        records: &'a mut Column<S, COMPARED_LAYERS>,
    ) -> Self {
        let sense = sense_of(way);
        let (zero, route) = (S::Index::of(0), Route::new(tables, filter, layer, sense));
        let (score, choice) = (S::of(0.0), HitCandidate::none());
        let pass = &tables.settings.pass;
        let (mut early_end, mut max_fall) =
            (if way == BACK { pass.late_start } else { pass.early_end }, pass.max_fall);
        let mut least = -early_end;
        if way == ON {
            early_end = 0.0;
            max_fall = MAX_LOOPER_FALL;
            least = MIN_LOOPER_SCORE;
        }
        Self {
            way,
            sense,
            inner_edge: score,
            early_end,
            max_fall,
            branch: Branch {
                filter: *filter,
                route,
                layer,
                score,
                inner_score: score,
                depth: zero,
                layers: zero,
                hits: zero,
                gap: score,
                choice,
            },
            best: End {
                filter: *filter,
                score: S::of(least),
                inner_score: score,
                layers: zero,
                hits: zero,
            },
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

    /// Follows every branch, and leaves the best one's hits in the trail of its sense.
    #[inline(always)]
    fn run(
        &mut self,
        team: &impl Team,
        crossing: &mut Crossing<S>,
        mut open: S::Mask,
        trails: &mut Trails<S>,
    ) {
        let mut steps = 0;
        while open.any() {
            let may_go_on = S::Mask::of(self.way != ON || steps < MAX_LOOPER_CROSSINGS);
            let on_layer = self.advance(crossing.tables, open & may_go_on);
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
                self.save_best(ends, trails);
                open = goes_on | self.resume(ends & S::Mask::of(steps < MAX_CROSSINGS));
            }
        }
        self.pruned += self.waiting_count;
    }

    /// Takes each branch to its next layer, unless it has waited on one. Returns whether it stands on a layer.
    #[inline(always)]
    fn advance(&mut self, tables: &Tables, open: S::Mask) -> S::Mask {
        let mut on_layer = open & self.branch.choice.odds.above(0.0);
        if self.way == ON {
            let moves = open & !on_layer;
            let layer = to_next_layer(tables, &mut self.branch.filter, self.branch.layer, moves);
            self.branch.layer = select(layer.below(NONE), layer, self.branch.layer);
            return on_layer | layer.below(NONE);
        }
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
        let gain = select(mask, select(has_hit, taken.odds, choice.odds).ln(), S::of(0.0));
        let place = self.branch.filter.position.xy();
        self.branch.score += gain;
        self.branch.inner_score +=
            select(place.dot(place).below(self.inner_edge), gain, S::of(0.0));
        // Wherever a looper is vague, it finds hits by chance.
        let is_telling = has_hit & (S::Mask::of(self.way != ON) | gain.above(0.0));
        self.branch.gap = select(is_telling, S::of(0.0), self.branch.gap + crossing.chance);
        self.branch.layers += has_hit.to_index();
        self.branch.hits = taken.hits;
        self.consider_end(has_hit, S::of(-self.early_end));

        let mut forks = has_hit & !has_waited & taken.rival.odds.above(RIVAL * choice.odds);
        arrival.choice = taken.rival;
        if self.way == ON {
            // After half a turn a track is known to centimetres, and any of several hits may be its own.
            let is_vague = has_hit & crossing.best.odds.below(VAGUE);
            arrival.choice = select(is_vague, crossing.next_best(choice), arrival.choice);
            forks &= !is_vague;
            forks |= is_vague & arrival.choice.odds.above(VAGUE_RIVAL * crossing.best.odds);
        }
        let has_room = self.waiting_count.below(MAX_BRANCHES as u32);
        self.waiting.set(forks & has_room, self.waiting_count, arrival);
        self.waiting_count += (forks & has_room).to_index();
        self.pruned += (forks & !has_room).to_index();

        let mut scattered = self.branch.filter;
        scattered.cross(&crossing.material, self.sense);
        self.branch.filter = select(mask, scattered, self.branch.filter);
        let keeps_up = self.keeps_up(mask);
        self.branch.depth += mask.to_index();
        (has_waited | keeps_up)
            & self.branch.gap.below(MAX_GAP)
            & self.branch.score.above(self.best.score - self.max_fall)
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
        let Branch { filter, score, inner_score, layers, hits, .. } = self.branch;
        let is_best = mask & (score + bonus).above(self.best.score);
        self.best = select(
            is_best,
            End { filter, score: score + bonus, inner_score, layers, hits },
            self.best,
        );
        self.is_unsaved |= is_best;
    }

    /// Saves the hits of the best end, where it lies on a branch that has ended.
    #[inline(always)]
    fn save_best(&mut self, ends: S::Mask, trails: &mut Trails<S>) {
        let (saves, mut k) = (ends & self.is_unsaved, 0);
        while (saves & self.best.hits.above(k)).any() {
            trails.best[(self.way == BACK) as usize].put(saves, k, trails.current.at(k));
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
    let (pass, mut there) = (&tables.settings.pass, *filter);
    let d0 = there.approach(splat(&tables.settings.beam));
    let weight = (there.row(LEFT)[LEFT] + pass.prompt_variance).recip();
    let prompt = (1.0 + weight * pass.d0_variance).sqrt() * student(square(d0) * weight);
    (prompt * (1.0 - pass.displaced) + pass.displaced).ln()
}
