//! Chooses a track's hits and their sides, with one sweep of the filter upstream and one downstream.
//!
//! A sweep decides nothing: it weighs the two sides of a hit, and the chance that the hit is another track's, by
//! their odds. The second sweep knows what the first predicted at each plane, and so sees the track from both ends.

use super::filter::Filter;
use super::hits::Hits;
use super::tables::{MAX_PLANES, NONE, square};

/// A steep track can cross two straws of a plane.
const PER_PLANE: usize = 2;
/// The chance that a straw which a track crosses gives the radius of something else.
const CLUTTER: f32 = 0.02;
/// The second sweep begins with the first one's result, and this many times its covariance.
const FORGETTING: f32 = 30.0;
/// A hit is looked for within this many standard deviations, and the two sweeps must agree within as many.
const SIGMAS: f32 = 4.0;
/// Where a track's place is vague any hit fits it, and a wrong one would set its momentum. So to take a hit, the
/// variance of that place must be under the square of this share of the tube's radius, plus this many times the hit's.
const SHARP: (f32, f32) = (0.1, 2.0);
const ROOT_OF_TAU: f32 = 2.506_628_3;

#[derive(Clone, Copy)]
pub(super) struct Candidate {
    /// The state at the target.
    pub state: [f32; 5],
    /// The variances of the place, the slope and q/p at the target. Of x and y, the worse counts.
    pub variances: [f32; 3],
    pub score: f32,
    pub count: u32,
    /// The hits, encoded as in [`Found::hits`](super::Found::hits).
    hits: [u16; PER_PLANE * MAX_PLANES],
}

/// A place across a plane, and its variance.
type Prediction = [f32; 2];

impl Candidate {
    pub fn hits(&self) -> &[u16] {
        &self.hits[..self.count as usize]
    }
}

impl Hits<'_> {
    /// Makes a candidate with both sweeps, from a state at the last plane.
    pub fn follow(&self, mut filter: Filter) -> Candidate {
        let (nodes, mut guides) = (&self.tables.nodes, [[0.0; 2]; MAX_PLANES]);
        let mut node = nodes.len() - 1;
        loop {
            let plane = nodes[node].plane;
            if plane != NONE {
                guides[plane as usize] = self.cross(&mut filter, plane, None);
            }
            if plane == 0 {
                break;
            }
            filter.step(self.tables, node, node - 1);
            node -= 1;
        }

        let mut upstream = filter;
        (0..node).rev().for_each(|to| _ = upstream.step(self.tables, to + 1, to));
        let [x, y, tx, ty, qop] = std::array::from_fn(|k| upstream.covariance[k][k]);
        let (state, variances) = (upstream.state, [x.max(y), tx.max(ty), qop]);
        let mut candidate = Candidate { state, variances, score: 0.0, count: 0, hits: [0; _] };
        filter.covariance = filter.covariance.map(|row| row.map(|element| FORGETTING * element));
        loop {
            let plane = nodes[node].plane;
            if plane != NONE {
                self.cross(&mut filter, plane, Some((guides[plane as usize], &mut candidate)));
            }
            if node + 1 == nodes.len() {
                return candidate;
            }
            filter.step(self.tables, node, node + 1);
            node += 1;
        }
    }

    /// Updates with a plane's hits, and returns what it had predicted. With a guide from the other end, it gives the
    /// candidate those hits that are more likely the track's than not, where it is sure of its place.
    #[inline(always)]
    fn cross(
        &self,
        filter: &mut Filter,
        index: u32,
        mut guided: Option<(Prediction, &mut Candidate)>,
    ) -> Prediction {
        let (plane, [x, y, tx, ty, _]) = (&self.tables.planes[index as usize], filter.state);
        let (along, slope) = (plane.cos * y - plane.sin * x, plane.cos * tx + plane.sin * ty);
        let (secant, slack) =
            ((1.0 + square(slope)).sqrt(), plane.radius + SIGMAS * filter.covariance[1][1].sqrt());
        let guide = guided.as_ref().map(|(guide, _)| *guide);
        let joined = |place: f32, variance: f32| match guide {
            Some([other, spread]) => [
                place + (other - place) * variance / (variance + spread),
                variance * spread / (variance + spread),
            ],
            None => [place, variance],
        };
        let (predicted, predicted_variance, _) = filter.across(plane.cos, plane.sin);
        let [centre, spread] = joined(predicted, predicted_variance);
        let near = self.near(index, centre, plane.radius * secant + SIGMAS * spread.sqrt());

        let mut taken = 0;
        for step in 0..near.len() {
            let at = if slope < 0.0 { near.end - 1 - step } else { near.start + step };
            let (hit, wire) = (&self.all[at], self.places[at]);
            let [low, high] = self.tables.straws[hit.straw as usize].ends;
            if along < low - slack || along > high + slack {
                continue;
            }
            let (here, variance, shared) = filter.across(plane.cos, plane.sin);
            let ([centre, spread], error) = (joined(here, variance), hit.variance * square(secant));
            let sides = [wire - hit.radius * secant, wire + hit.radius * secant];
            let peak = plane.radius * secant / (CLUTTER * ROOT_OF_TAU * (spread + error).sqrt());
            let odds =
                sides.map(|place| peak * (-0.5 * square(place - centre) / (spread + error)).exp());
            let sum = odds[0] + odds[1];

            let (total, [left, right]) =
                (variance + error, [0, 1].map(|k| (odds[k] / (1.0 + sum), sides[k] - here)));
            let mean = left.0 * left.1 + right.0 * right.1;
            let doubt = left.0 * square(left.1) + right.0 * square(right.1) - square(mean);
            filter.update(shared, mean / total, (left.0 + right.0 - doubt / total) / total);
            let Some(([other, other_variance], candidate)) = &mut guided else { continue };
            let is_sure = square(*other - here) < square(SIGMAS) * (variance + *other_variance)
                && spread < square(SHARP.0 * plane.radius) + SHARP.1 * error;
            if is_sure && sum > 1.0 && taken < PER_PLANE {
                candidate.hits[candidate.count as usize] =
                    (at as u16) << 1 | u16::from(odds[1] > odds[0]);
                (candidate.count, candidate.score, taken) =
                    (candidate.count + 1, candidate.score + sum.ln(), taken + 1);
            }
        }
        [predicted, predicted_variance]
    }
}
