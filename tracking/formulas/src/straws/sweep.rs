//! Chooses a track's hits and their sides, with one sweep of the filter upstream and one downstream.
//!
//! A sweep decides nothing: it weighs the two sides of a hit, and the chance that the hit is another track's, by
//! their odds. The second sweep knows what the first predicted at each plane, and so sees the track from both ends.

use bytemuck::{Pod, Zeroable};

use crate::capacities::MAX_PLANES;
use crate::lanes::List;
use crate::math::{NONE, azimuth, square};
use crate::straws::filter::Filter;
use crate::straws::hits::Hits;
use crate::straws::tables::Tables;
use crate::track::Start;

/// A steep track can cross two straws of a plane.
const PER_PLANE: usize = 2;
/// The chance that a straw which a track crosses gives the radius of something else.
const CLUTTER: f32 = 0.02;
/// The second sweep begins with the first one's result, and this many times its covariance.
const FORGETTING: f32 = 30.0;
/// A hit is looked for within this many standard deviations, and the two sweeps must agree within as many.
const SIGMAS: f32 = 4.0;
/// Where a track's place is vague any hit fits it, and a wrong one would set its momentum. So to take a hit, the
/// variance of that place must be under the square of this share of the tube's radius, plus twice the hit's.
const SHARP: f32 = 0.1;
const ROOT_OF_TAU: f32 = 2.506_628_3;
/// The ratio of a fit's first variances to the finder's. With less, the fit would count the hits twice. With more, its
/// first hits throw it so far off the track that it is no longer linear, and its true errors outgrow those it states.
const WIDENING: f32 = 100.0;
/// A track with a smaller slope than this has no perigee to speak of.
const LEAST_SLOPE: f32 = 1e-4;

/// A track that may bid for its hits.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Candidate {
    /// The state at the target.
    state: [f32; 5],
    /// The variances of the place, the slope and q/p at the target. Of x and y, the worse counts.
    variances: [f32; 3],
    /// The logarithm of the odds that it is a track.
    pub score: f32,
    /// The number of its hits.
    pub count: u32,
    /// Each is twice the hit's index, plus one if the track passes at a larger place than the wire's.
    pub hits: [u16; PER_PLANE * MAX_PLANES],
}

/// A place across a plane.
#[derive(Clone, Copy)]
struct Prediction {
    place: f32,
    variance: f32,
}

impl Candidate {
    /// The start of its fit, from its state at the target.
    pub fn start_of_fit(&self, tables: &Tables) -> Start {
        let ([x, y, tx, ty, qop], [cos, sin]) = (self.state, tables.settings.roll);
        let slope = (square(tx) + square(ty)).sqrt().max(LEAST_SLOPE);
        let z0 = tables.nodes[0].z - (x * tx + y * ty) / square(slope);
        let (phi, theta) = (azimuth(cos * tx - sin * ty, sin * tx + cos * ty), azimuth(1.0, slope));
        let (place, angle) = (WIDENING * self.variances[0], WIDENING * self.variances[1]);
        Start {
            perigee: [(y * tx - x * ty) / slope, z0, phi, theta, qop],
            variances: [
                place,
                place / square(slope),
                angle / square(slope),
                angle,
                WIDENING * self.variances[2],
            ],
        }
    }
}

/// Makes a candidate with both sweeps, from a state at the last plane.
#[inline]
pub fn sweep(hits: &Hits, mut filter: Filter, candidate: &mut Candidate) {
    let (tables, mut node) = (&hits.tables, hits.tables.settings.nodes - 1);
    let mut guides: List<Prediction, MAX_PLANES> = List::new();
    loop {
        let plane = tables.nodes[node as usize].plane;
        if plane != NONE {
            guides.push(cross::<false>(
                hits,
                &mut filter,
                plane,
                Prediction { place: 0.0, variance: 0.0 },
                candidate,
            ));
        }
        if plane == 0 {
            break;
        }
        filter.step(tables, node, node - 1);
        node -= 1;
    }

    let mut upstream = filter;
    for k in 0..node {
        upstream.step(tables, node - k, node - k - 1);
    }
    let (place, slope) = (
        upstream.variance(0).max(upstream.variance(1)),
        upstream.variance(2).max(upstream.variance(3)),
    );
    candidate.state = upstream.state;
    candidate.variances = [place, slope, upstream.variance(4)];
    candidate.score = 0.0;
    candidate.count = 0;
    for k in 0..15 {
        filter.covariance[k] *= FORGETTING;
    }
    loop {
        let plane = tables.nodes[node as usize].plane;
        if plane != NONE {
            cross::<true>(
                hits,
                &mut filter,
                plane,
                guides[guides.len() - 1 - plane as usize],
                candidate,
            );
        }
        if node + 1 == tables.settings.nodes {
            return;
        }
        filter.step(tables, node, node + 1);
        node += 1;
    }
}

/// Updates with a plane's hits, and returns what it had predicted. With a guide from the other end, it gives the
/// candidate those hits that are more likely the track's than not, where it is sure of its place.
#[inline(always)]
fn cross<const IS_GUIDED: bool>(
    hits: &Hits,
    filter: &mut Filter,
    index: u32,
    guide: Prediction,
    candidate: &mut Candidate,
) -> Prediction {
    let (plane, [x, y, tx, ty, _]) = (&hits.tables.planes[index as usize], filter.state);
    let (along, slope) = (plane.cos * y - plane.sin * x, plane.cos * tx + plane.sin * ty);
    let (secant, slack) =
        ((1.0 + square(slope)).sqrt(), plane.radius + SIGMAS * filter.variance(1).sqrt());
    let predicted = filter.across(plane);
    let window = joined::<IS_GUIDED>(predicted.place, predicted.variance, guide);
    let [begin, end] =
        hits.near(index, window.place, plane.radius * secant + SIGMAS * window.variance.sqrt());

    let mut taken = 0;
    for step in 0..end - begin {
        let at = if slope < 0.0 { end - 1 - step } else { begin + step };
        let (hit, wire) = (hits.all[at as usize], hits.places[at as usize]);
        let [low, high] = hits.tables.straws[hit.straw as usize].ends;
        if along < low - slack || along > high + slack {
            continue;
        }
        let (here, error) = (filter.across(plane), hit.variance * square(secant));
        let best = joined::<IS_GUIDED>(here.place, here.variance, guide);
        let (left, right) = (wire - hit.radius * secant, wire + hit.radius * secant);
        let weight = (best.variance + error).recip();
        let peak = plane.radius * secant * weight.sqrt() * (1.0 / (CLUTTER * ROOT_OF_TAU));
        let left_odds = peak * (-0.5 * square(left - best.place) * weight).exp();
        let right_odds = peak * (-0.5 * square(right - best.place) * weight).exp();
        let odds = left_odds + right_odds;

        let (share, by_total) = ((1.0 + odds).recip(), (here.variance + error).recip());
        let mean = share * (left_odds * (left - here.place) + right_odds * (right - here.place));
        let doubt = share
            * (left_odds * square(left - here.place) + right_odds * square(right - here.place))
            - square(mean);
        filter.update(here.shared, mean * by_total, (share * odds - doubt * by_total) * by_total);
        let is_sure = square(guide.place - here.place)
            < square(SIGMAS) * (here.variance + guide.variance)
            && best.variance < square(SHARP * plane.radius) + 2.0 * error;
        if IS_GUIDED && is_sure && odds > 1.0 && taken < PER_PLANE {
            candidate.hits[candidate.count as usize] =
                (2 * at + (right_odds > left_odds) as u32) as u16;
            candidate.count += 1;
            candidate.score += odds.ln();
            taken += 1;
        }
    }
    Prediction { place: predicted.place, variance: predicted.variance }
}

/// What a prediction and the guide, if there is one, say together.
#[inline(always)]
fn joined<const IS_GUIDED: bool>(place: f32, variance: f32, guide: Prediction) -> Prediction {
    let share = if IS_GUIDED { variance * (variance + guide.variance).recip() } else { 0.0 };
    Prediction {
        place: place + (guide.place - place) * share,
        variance: if IS_GUIDED { guide.variance * share } else { variance },
    }
}
