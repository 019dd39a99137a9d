//! A track's way through one layer: it takes a hit, and then an overlap hit on each other module that it crosses.

use crate::capacities::MAX_MODULES;
use crate::ckf::filter::{Filter, Material};
use crate::ckf::hits::{Entry, HitIndex, MODULE_STARTS, Occupancy, across_stripes, stripe_of};
use crate::ckf::intersection::Intersection;
use crate::ckf::route::list_neighbours;
use crate::ckf::tables::{Condition, Layer, Tables};
use crate::lanes::{
    Column, Index, LOADS_AT_ONCE, Lanewise, Mask, Operations, Real, Team, Trail, gather, select,
};
use crate::math::{LARGE, NONE};
use crate::track::Hit;

/// A hit beyond this χ² is not the track's.
pub const MAX_HIT_CHI2: f32 = 80.0;
/// The entries that are sieved at once, with a bit for each.
const SIEVED: u32 = 28;
/// A module without a hit nearby is passed over if the track crosses it with less than this chance.
const UNLIKELY_CROSSING: f32 = 0.2;

/// A hit or a hole, with the factor by which it would raise the odds of a track.
#[derive(Clone, Copy, Lanewise)]
#[repr(C)]
pub struct HitCandidate<S: Real> {
    /// The factor.
    pub odds: S,
    /// The hit, or `NONE` for a hole.
    pub hit: S::Index,
}

/// A module that the track may cross.
#[derive(Clone, Copy, Lanewise)]
#[repr(C)]
pub struct ModuleCandidate<S: Real> {
    module: S::Index,
    /// How far along the track it lies, in the sense of the search.
    distance: S,
    /// The chance that the track crosses it, or 0 if it is not near.
    chance: S,
    /// Its best two hits.
    hits: [HitCandidate<S>; 2],
}

/// What a track has taken from a layer.
pub struct Taken<S: Real> {
    /// The odds of all its hits and holes there.
    pub odds: S,
    /// The length of its trail with those hits.
    pub hits: S::Index,
    /// The best of a hole and the hits that it has left.
    pub rival: HitCandidate<S>,
}

/// The lists of a crossing. They stand apart, since a device keeps all of a struct in memory if it indexes any of it.
pub struct Columns<S: Real> {
    /// The footprints of the modules that the track may meet.
    pub neighbours: Column<S::Index, MAX_MODULES>,
    /// Those of them that matter.
    pub candidates: Column<ModuleCandidate<S>, MAX_MODULES>,
}

/// The tracks on their layers.
pub struct Crossing<'a, S: Real> {
    /// The detector.
    pub tables: &'a Tables<'a>,
    /// The event.
    pub index: &'a HitIndex<'a>,
    columns: &'a mut Columns<S>,
    count: S::Index,
    /// What the layer does to the track.
    pub material: Material<S>,
    /// The chance that the track crosses any module, or 0 if none is near.
    pub chance: S,
    /// The best of a hole and the hits.
    pub best: HitCandidate<S>,
    /// The modules that had no room, on all layers so far.
    pub pruned: S::Index,
}

impl<S: Real> HitCandidate<S> {
    /// What every candidate beats.
    #[inline(always)]
    pub fn none() -> Self {
        Self { odds: S::of(0.0), hit: S::Index::of(NONE) }
    }

    /// No hit, where a module is crossed with this chance.
    #[inline(always)]
    fn hole(tables: &Tables, chance: S) -> Self {
        Self { odds: 1.0 - chance * (1.0 - tables.settings.hole_rate), hit: S::Index::of(NONE) }
    }

    #[inline(always)]
    fn beats(self, other: Self) -> S::Mask {
        self.odds.above(other.odds) | (self.odds.equals(other.odds) & self.hit.below(other.hit))
    }

    #[inline(always)]
    fn or_better(self, other: Self) -> Self {
        select(other.beats(self), other, self)
    }
}

impl<S: Real> ModuleCandidate<S> {
    #[inline(always)]
    fn none() -> Self {
        Self {
            module: S::Index::of(0),
            distance: S::of(LARGE),
            chance: S::of(0.0),
            hits: [HitCandidate::none(); 2],
        }
    }
}

impl<'a, S: Real> Crossing<'a, S> {
    /// Of no layer yet.
    #[inline(always)]
    pub fn new(
        tables: &'a Tables<'a>,
        index: &'a HitIndex<'a>,
        columns: &'a mut Columns<S>,
    ) -> Self {
        Self {
            tables,
            index,
            columns,
            count: S::Index::of(0),
            material: Material { deflection: S::of(0.0), loss: S::of(0.0), drift: S::of(0.0) },
            chance: S::of(0.0),
            best: HitCandidate::none(),
            pruned: S::Index::of(0),
        }
    }

    /// Examines the modules near a track that stands on this layer. Each member of the team takes some of them.
    #[inline(always)]
    pub fn enter(
        &mut self,
        team: &impl Team,
        filter: &Filter<S>,
        layer: &Layer<S>,
        sense: f32,
        mask: S::Mask,
    ) {
        let found = list_neighbours(self.tables, layer, filter, mask, &mut self.columns.neighbours);
        let listed = found.min(MAX_MODULES as u32);
        self.pruned += found - listed;
        self.material = filter.material(self.tables, layer);
        self.count = S::Index::of(0);
        self.chance = S::of(0.0);
        self.best = HitCandidate::none();
        let mut first = 0;
        while listed.above(first).any() {
            let (slot, mut own) = (first + team.rank(), ModuleCandidate::none());
            if listed.above(slot).any() {
                let module =
                    gather(self.tables.footprint_modules, self.columns.neighbours.at(slot));
                own = self.examine(filter, module, sense, listed.above(slot));
            }
            let mut member = 0;
            while member < team.size() && listed.above(first + member).any() {
                self.add(&team.share(own, member));
                member += 1;
            }
            first += team.size();
        }
        self.best = HitCandidate::hole(self.tables, self.chance).or_better(self.best);
    }

    /// Updates the filter with one of the layer's hits, and then with the overlap hits. It adds them to a trail of so
    /// many hits, in the order of the search.
    #[inline(always)]
    pub fn take(
        &self,
        filter: &mut Filter<S>,
        first: HitCandidate<S>,
        mask: S::Mask,
        trail: &mut Trail<S>,
        hits: S::Index,
    ) -> Taken<S> {
        let mut taken =
            Taken { odds: S::of(1.0), hits, rival: HitCandidate::hole(self.tables, self.chance) };
        let (mut done, mut turn) = (S::Index::of(0), 0);
        let (mut first_distance, mut first_waits) = (S::of(0.0), mask);
        while (mask & self.count.above(turn)).any() {
            let open = mask & self.count.above(turn);
            let module = self.next_module(first.hit, &mut done);
            let intersection =
                Intersection::new(self.tables, filter, module.module, self.material.deflection);
            let mut chosen = first;
            if turn == 0 {
                first_distance = module.distance;
            } else {
                let is_near = open & intersection.is_near;
                let chance = self.chance_of_hit(&intersection, module.module, is_near);
                chosen = self.best_hits(&intersection, module.module, is_near)[0];
                chosen = chosen.or_better(HitCandidate::hole(self.tables, chance));
                let first_is_due = open & first_waits & module.distance.above(first_distance);
                append::<S>(trail, &mut taken.hits, first_is_due, first.hit);
                append::<S>(trail, &mut taken.hits, chosen.hit.below(NONE), chosen.hit);
                first_waits &= !first_is_due;
            }
            let left =
                select(module.hits[0].hit.equals(chosen.hit), module.hits[1], module.hits[0]);
            taken.rival = select(open, taken.rival.or_better(left), taken.rival);
            taken.odds = select(open, taken.odds * chosen.odds, taken.odds);

            let has_hit = open & chosen.hit.below(NONE);
            if has_hit.any() {
                let (hit, mut updated): (Hit<S>, Filter<S>) =
                    (gather(self.index.hits, chosen.hit), *filter);
                let chi2 = intersection.residual(hit.local, hit.variance).chi2;
                updated.update(&intersection.observations(hit.local, hit.variance), chi2);
                *filter = select(has_hit, updated, *filter);
            }
            turn += 1;
        }
        append::<S>(trail, &mut taken.hits, first_waits, first.hit);
        taken.odds = taken.odds.min(LARGE);
        taken
    }

    /// The best of the layer's hits that is worse than this one.
    #[inline(always)]
    pub fn next_best(&self, last: HitCandidate<S>) -> HitCandidate<S> {
        let (mut next, mut slot) = (HitCandidate::none(), 0);
        while self.count.above(slot).any() {
            for &hit in &self.columns.candidates.at(slot).hits {
                next = select(self.count.above(slot) & last.beats(hit), next.or_better(hit), next);
            }
            slot += 1;
        }
        next
    }

    #[inline(always)]
    fn examine(
        &self,
        filter: &Filter<S>,
        module: S::Index,
        sense: f32,
        mask: S::Mask,
    ) -> ModuleCandidate<S> {
        let intersection = Intersection::new(self.tables, filter, module, self.material.deflection);
        let is_near = mask & intersection.is_near;
        ModuleCandidate {
            module,
            distance: intersection.projection.arc * sense,
            chance: self.chance_of_hit(&intersection, module, is_near),
            hits: self.best_hits(&intersection, module, is_near),
        }
    }

    /// The chance that a track crosses a module, in the lanes of the mask. A dead module is next to never crossed, so
    /// that a hole there costs nothing.
    #[inline(always)]
    fn chance_of_hit(&self, intersection: &Intersection<S>, module: S::Index, mask: S::Mask) -> S {
        let mut chance = select(mask, intersection.chance(), S::of(0.0));
        if self.tables.settings.has_dead_modules != 0 {
            let condition: Condition<S> = gather(self.tables.conditions, module);
            chance *= condition.efficiency;
        }
        chance
    }

    #[inline(always)]
    fn add(&mut self, candidate: &ModuleCandidate<S>) {
        self.chance = (self.chance + candidate.chance).min(1.0);
        self.best = self.best.or_better(candidate.hits[0]);
        let matters = candidate.hits[0].hit.below(NONE) | candidate.chance.above(UNLIKELY_CROSSING);
        self.columns.candidates.set(matters, self.count, *candidate);
        self.count += matters.to_index();
    }

    /// Of the modules that have no bit in `done` yet: the one that has this hit, or else the nearest. It sets its bit.
    #[inline(always)]
    fn next_module(&self, hit: S::Index, done: &mut S::Index) -> ModuleCandidate<S> {
        let (mut next, mut least, mut bit) =
            (ModuleCandidate::none(), S::of(LARGE), S::Index::of(0));
        let mut slot = 0;
        while self.count.above(slot).any() {
            let (candidate, own_bit) = (self.columns.candidates.at(slot), S::Index::of(1 << slot));
            let has_hit = candidate.hits[0].hit.equals(hit) | candidate.hits[1].hit.equals(hit);
            let key = select(has_hit, S::of(-LARGE), candidate.distance);
            let is_next = self.count.above(slot) & (*done & own_bit).equals(0) & key.below(least);
            next = select(is_next, candidate, next);
            least = select(is_next, key, least);
            bit = select(is_next, own_bit, bit);
            slot += 1;
        }
        *done += bit;
        next
    }

    /// The best two of a module's hits, or none outside the mask.
    #[inline(always)]
    fn best_hits(
        &self,
        intersection: &Intersection<S>,
        module: S::Index,
        mask: S::Mask,
    ) -> [HitCandidate<S>; 2] {
        let mut best = [HitCandidate::none(); 2];
        if !mask.any() {
            return best;
        }
        let occupancy: Occupancy<S> = gather(self.index.occupancies, module);
        let (edges, starts) = (&intersection.edges, module * MODULE_STARTS);
        let spread = across_stripes(edges, [intersection.spread[0], intersection.spread[2]]);
        let reach = ((spread + S::from_bits(occupancy.variance_bits)) * MAX_HIT_CHI2).sqrt();
        let place = across_stripes(edges, intersection.projection.local);
        let mut at: S::Index = gather(self.index.starts, starts + stripe_of(edges, place - reach));
        let last_stripe = stripe_of(edges, place + reach);
        let end = select(mask, gather(self.index.starts, starts + last_stripe + 1), at);
        while at.below(end).any() {
            let mut near = self.near_entries(intersection, at, end);
            while near.above(0).any() {
                let position = at + near.lowest_bit();
                let (entry, hit): (Entry<S>, S::Index) =
                    (gather(self.index.entries, position), gather(self.index.entry_hits, position));
                let residual = intersection.residual(entry.local, entry.variance);
                let fits = near.above(0) & residual.chi2.below(MAX_HIT_CHI2);
                let odds = intersection.odds(entry.variance, &residual, occupancy.hits.to_real());
                let candidate = select(fits, HitCandidate { odds, hit }, HitCandidate::none());
                best = select(
                    candidate.beats(best[0]),
                    [candidate, best[0]],
                    [best[0], best[1].or_better(candidate)],
                );
                near = near & (near - 1);
            }
            at += SIEVED;
        }
        best
    }

    /// A bit for each of the next entries that lies within reach in both coordinates. Few do, and the lanes then weigh
    /// theirs together.
    #[inline(always)]
    fn near_entries(
        &self,
        intersection: &Intersection<S>,
        first: S::Index,
        end: S::Index,
    ) -> S::Index {
        let (mut near, mut group) = (S::Index::of(0), 0);
        while group < SIEVED && (first + group).below(end).any() {
            for k in 0..LOADS_AT_ONCE {
                let step = group + k as u32;
                let is_there = (first + step).below(end);
                let entry: Entry<S> =
                    gather(self.index.entries, select(is_there, first + step, first));
                let is_near =
                    is_there & intersection.may_fit(entry.local, entry.variance, MAX_HIT_CHI2);
                near += select(is_near, S::Index::of(1 << step), S::Index::of(0));
            }
            group += LOADS_AT_ONCE as u32;
        }
        near
    }
}

/// Adds a hit to the trail of each lane of the mask.
#[inline(always)]
pub fn append<S: Real>(trail: &mut Trail<S>, length: &mut S::Index, mask: S::Mask, hit: S::Index) {
    trail.set(mask, *length, hit);
    *length += mask.to_index();
}
