//! The hits that a track is known to have: those of its n-tuplet, and those of its way out.

use crate::ckf::crossing::{Crossing, MAX_HIT_CHI2, append};
use crate::ckf::filter::Filter;
use crate::ckf::hits::HitIndex;
use crate::ckf::intersection::Intersection;
use crate::ckf::tables::{Layer, Tables};
use crate::lanes::{Index, Lanewise, Mask, Operations, Real, Team, Trail, gather, select};
use crate::math::{NONE, interval, rough_log};
use crate::surface::Surface;
use crate::track::Hit;
use crate::vector::Vec3;

/// The groups into which seeds are sorted.
pub const GROUPS: u32 = 64;
/// A seed with less than this score is often false, and then branches much.
const DOUBTFUL_SCORE: f32 = 4.0;

/// An n-tuplet.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C, align(16))]
pub struct Seed<S: Real = f32> {
    /// The position of its event in the batch.
    pub event: S::Index,
    /// Where its hits begin in the list of all seeds' hits. They run from the outside in.
    pub first: S::Index,
    /// The number of its hits.
    pub hits: S::Index,
    /// The logarithm of the odds that it is a track.
    pub score: S,
}

/// The lists of hits that a search works in. Only a team's first member reads and writes them.
pub struct Trails<S: Real> {
    /// The hits of the branch that is being followed. In the end they are the candidate's, from the inside out.
    pub current: Trail<S>,
    /// The best hits of the way out and of the way back, each in its own order.
    pub best: [Trail<S>; 2],
}

/// The group of a seed whose outermost hit lies at this z and r. Those of a group cross the same layers and take about as
/// long, which keeps lanes in step. The slow groups come first.
#[inline]
pub fn group_of(z: f32, r: f32, score: f32) -> u32 {
    let eta = rough_log(1.0 + (z * r.recip()).abs()).copysign(z);
    interval(3.0 * eta + (GROUPS / 4) as f32, (GROUPS / 2) as f32)
        + if score < DOUBTFUL_SCORE { 0 } else { GROUPS / 2 }
}

/// The helix through an n-tuplet's innermost hit, its outermost, and the one most nearly between them. It also copies
/// the n-tuplet's hits to a trail.
#[inline(always)]
pub fn first_guess<S: Real>(
    tables: &Tables,
    index: &HitIndex,
    seed: &Seed<S>,
    seed_hits: &[u32],
    mask: S::Mask,
    trail: &mut Trail<S>,
) -> Filter<S> {
    let innermost: Hit<S> = gather(index.hits, gather(seed_hits, seed.first + seed.hits - 1));
    let first = pixel_position(tables, &innermost);
    let (mut middle, mut last, mut room, mut k) = (first, first, S::of(0.0), 0);
    while (mask & seed.hits.above(k)).any() {
        let hit: S::Index = gather(seed_hits, seed.first + k);
        let point: Vec3<S> = pixel_position(tables, &gather(index.hits, hit));
        trail.put(mask, k, hit);
        if k == 0 {
            last = point;
        }
        let (inner, outer) = ((point - first).xy(), (point - last).xy());
        let nearer = inner.dot(inner).min(outer.dot(outer));
        let is_middle = seed.hits.above(k) & nearer.above(room);
        middle = select(is_middle, point, middle);
        room = select(is_middle, nearer, room);
        k += 1;
    }
    Filter::through(tables, [first, middle, last], innermost.variance)
}

/// Goes backward through so many hits of the way out, and puts the first of each layer on the current trail. Returns
/// their number.
#[inline(always)]
pub fn one_for_each_layer<S: Real>(
    team: &impl Team,
    tables: &Tables,
    index: &HitIndex,
    length: S::Index,
    mask: S::Mask,
    trails: &mut Trails<S>,
) -> S::Index {
    let (mut count, mut previous, mut k) = (S::Index::of(0), S::Index::of(NONE), 0);
    while (mask & length.above(k)).any() {
        let has_hit = mask & length.above(k);
        let hit = team.share(trails.best[0].get(has_hit, length - k - 1), 0);
        let layer = layer_of::<S>(tables, index, hit);
        append::<S>(&mut trails.current, &mut count, has_hit & !layer.equals(previous), hit);
        previous = layer;
        k += 1;
    }
    count
}

/// Takes a filter through so many hits of a trail, and returns the layer of the last. A lane whose track does not get
/// there leaves the mask.
#[inline(always)]
pub fn replay<S: Real>(
    team: &impl Team,
    crossing: &Crossing<S>,
    filter: &mut Filter<S>,
    trail: &Trail<S>,
    length: S::Index,
    sense: f32,
    mask: &mut S::Mask,
) -> S::Index {
    let (tables, mut last, mut k) = (crossing.tables, S::Index::of(NONE), 0);
    while (*mask & length.above(k)).any() {
        let hit: Hit<S> = gather(crossing.index.hits, team.share(trail.at(k), 0));
        let surface: Surface<S> = gather(tables.surfaces, hit.module);
        let (layer, mut moved): (Layer<S>, Filter<S>) =
            (gather(tables.layers, surface.layer), *filter);
        *mask &= !length.above(k) | moved.propagate_to(tables, &layer, filter.arc_to(&layer));
        let material = moved.material(tables, &layer);

        let intersection = Intersection::new(tables, &moved, hit.module, material.deflection);
        let (chi2, mut updated) = (intersection.residual(hit.local, hit.variance).chi2, moved);
        updated.update(&intersection.observations(hit.local, hit.variance), chi2);
        moved = select(intersection.is_near & chi2.below(MAX_HIT_CHI2), updated, moved);
        let mut scattered = moved;
        scattered.cross(&material, sense);
        moved = select(surface.layer.equals(last), moved, scattered);
        *filter = select(length.above(k), moved, *filter);
        last = select(length.above(k), surface.layer, last);
        k += 1;
    }
    last
}

/// Puts an n-tuplet's hits on its outermost layer on a trail, as if the way out had found them. Returns their number.
#[inline(always)]
pub fn outermost_hits<S: Real>(
    tables: &Tables,
    index: &HitIndex,
    seed: &Seed<S>,
    seed_hits: &[u32],
    mask: S::Mask,
    trail: &mut Trail<S>,
) -> S::Index {
    let (mut count, mut edge, mut open, mut k) = (S::Index::of(0), S::Index::of(0), mask, 0);
    while open.any() {
        let layer = layer_of::<S>(tables, index, gather(seed_hits, seed.first + k));
        if k == 0 {
            edge = layer;
        }
        open &= layer.equals(edge);
        count += open.to_index();
        k += 1;
        open &= seed.hits.above(k);
    }
    k = 0;
    while count.above(k).any() {
        trail.put(count.above(k), k, gather(seed_hits, seed.first + count - k - 1));
        k += 1;
    }
    count
}

/// Puts the hits of both ways on the current trail, from the inside out. Returns their number, or 0 outside the mask.
#[inline(always)]
pub fn join_ways<S: Real>(
    trails: &mut Trails<S>,
    lengths: [S::Index; 2],
    mask: S::Mask,
) -> S::Index {
    let ([outward, inward], mut k) = (lengths, 0);
    while (mask & inward.above(k)).any() {
        let has_hit = mask & inward.above(k);
        trails.current.put(has_hit, k, trails.best[1].get(has_hit, inward - k - 1));
        k += 1;
    }
    k = 0;
    while (mask & outward.above(k)).any() {
        trails.current.set(mask & outward.above(k), inward + k, trails.best[0].at(k));
        k += 1;
    }
    select(mask, inward + outward, S::Index::of(0))
}

#[inline(always)]
fn pixel_position<S: Real>(tables: &Tables, hit: &Hit<S>) -> Vec3<S> {
    let surface: Surface<S> = gather(tables.surfaces, hit.module);
    surface.place(hit.local).position
}

#[inline(always)]
fn layer_of<S: Real>(tables: &Tables, index: &HitIndex, number: S::Index) -> S::Index {
    let hit: Hit<S> = gather(index.hits, number);
    let surface: Surface<S> = gather(tables.surfaces, hit.module);
    surface.layer
}
