//! The vertices of some tracks. It begins with too many, and takes away those that the likelihood does not need.

use crate::capacities::{MAX_SLAB_TRACKS, MAX_VERTEX_SEEDS};
use crate::lanes::{List, Real, Team};
use crate::math::{LARGE, square};
use crate::vertices::approach::Approach;

/// The likelihood of a track that belongs to no vertex, in 1/mm.
const BACKGROUND: f32 = 0.05;
/// A track begins a vertex if its error in z is under this many mm, and no vertex lies within `APART` of its errors.
const MAX_SEED_ERROR: f32 = 0.2;
/// See `MAX_SEED_ERROR`.
const APART: f32 = 2.0;
/// The tracks that a new vertex is taken to have.
const FIRST_WEIGHT: f32 = 3.0;
/// A vertex stays if it adds this much to the logarithm of the likelihood.
const PENALTY: f32 = 3.0;
/// The most rounds in which vertices are dropped or merged.
const ROUNDS: u32 = 8;
/// The least that a product of likelihoods may become.
const SMALL: f32 = 1e-30;

/// A vertex along the beam.
#[derive(Clone, Copy)]
pub struct Peak {
    /// Its place.
    pub z: f32,
    /// The number of tracks that it explains.
    pub weight: f32,
}

/// Some tracks and their vertices.
pub struct Mixture<'a> {
    /// The tracks of a batch.
    pub all: &'a [Approach],
    /// The positions of this member's own among them, the most precise first.
    pub tracks: List<u32, MAX_SLAB_TRACKS>,
    /// The vertices.
    pub peaks: List<Peak, MAX_VERTEX_SEEDS>,
}

impl Mixture<'_> {
    /// Finds the vertices. Returns the number of seeds that had no room.
    #[inline]
    pub fn fit(&mut self, team: &impl Team) -> u32 {
        let pruned = self.seed(team);
        self.refine(team, 4);
        let mut round = 0;
        while round < ROUNDS && self.simplify(team) {
            self.refine(team, 2);
            round += 1;
        }
        self.refine(team, 3);
        pruned
    }

    /// A track's likelihood under all vertices and the background. It notes that under each vertex.
    #[inline]
    pub fn density(&self, track: &Approach, parts: &mut [f32; MAX_VERTEX_SEEDS]) -> f32 {
        let mut sum = BACKGROUND;
        for k in 0..self.peaks.len() {
            parts[k] = track.likelihood(self.peaks[k].z) * self.peaks[k].weight;
            sum += parts[k];
        }
        sum
    }

    /// Goes through the team's tracks from the most precise down, and begins a vertex at each that is far from all.
    #[inline]
    fn seed(&mut self, team: &impl Team) -> u32 {
        let mut at = 0;
        loop {
            while at < self.tracks.len() && !self.is_seed(at) {
                at += 1;
            }
            if self.peaks.is_full() {
                break;
            }
            let (mut precision, mut z, mut step) = (0.0, 0.0, 1);
            if at < self.tracks.len() {
                precision = self.all[self.tracks[at] as usize].precision;
                z = self.all[self.tracks[at] as usize].z;
            }
            while step < team.size() {
                let (other_precision, other_z) =
                    (team.share(precision, team.rank() ^ step), team.share(z, team.rank() ^ step));
                if precedes([other_precision, other_z], [precision, z]) {
                    precision = other_precision;
                    z = other_z;
                }
                step *= 2;
            }
            if precision == 0.0 {
                break;
            }
            self.peaks.push(Peak { z, weight: FIRST_WEIGHT });
        }
        let mut pruned = 0.0;
        for rest in at..self.tracks.len() {
            pruned += if self.is_seed(rest) { 1.0 } else { 0.0 };
        }
        total(team, pruned) as u32
    }

    #[inline]
    fn is_seed(&self, at: usize) -> bool {
        let track = &self.all[self.tracks[at] as usize];
        let mut is_new = track.precision * MAX_SEED_ERROR > 1.0;
        for k in 0..self.peaks.len() {
            is_new &= (self.peaks[k].z - track.z).abs() * track.precision > APART;
        }
        is_new
    }

    /// Takes so many steps of expectation and maximisation.
    #[inline]
    fn refine(&mut self, team: &impl Team, mut steps: u32) {
        while steps > 0 {
            let mut parts = [0.0; MAX_VERTEX_SEEDS];
            let (mut weights, mut informations, mut gradients) = (parts, parts, parts);
            for at in 0..self.tracks.len() {
                let track = self.all[self.tracks[at] as usize];
                let scale = self.density(&track, &mut parts).recip();
                for k in 0..self.peaks.len() {
                    let (share, z) = (parts[k] * scale, self.peaks[k].z);
                    let information = share * track.nearness(z) * square(track.precision);
                    weights[k] += share;
                    informations[k] += information;
                    gradients[k] += information * (track.z - z);
                }
            }
            for k in 0..self.peaks.len() {
                self.peaks[k].z +=
                    total(team, gradients[k]) * (total(team, informations[k]) + SMALL).recip();
                self.peaks[k].weight = total(team, weights[k]);
            }
            steps -= 1;
        }
    }

    /// Drops each vertex, or merges it with the next, if that loses little and less than it would for its neighbours.
    /// Returns whether any has gone.
    #[inline]
    fn simplify(&mut self, team: &impl Team) -> bool {
        self.sort();
        let count = self.peaks.len();
        // These are the factors by which the likelihood would change.
        let mut parts = [1.0; MAX_VERTEX_SEEDS];
        let (mut if_dropped, mut if_merged) = (parts, parts);
        for at in 0..self.tracks.len() {
            let track = self.all[self.tracks[at] as usize];
            let scale = self.density(&track, &mut parts).recip();
            for k in 0..count {
                if_dropped[k] = (if_dropped[k] * (1.0 - parts[k] * scale)).max(SMALL);
                if k + 1 < count {
                    let both = self.merged(k);
                    let change = track.likelihood(both.z) * both.weight - parts[k] - parts[k + 1];
                    if_merged[k] = (if_merged[k] * (1.0 + change * scale)).clamp(SMALL, LARGE);
                }
            }
        }

        let (mut losses, mut merges) = (parts, [false; MAX_VERTEX_SEEDS]);
        for k in 0..count {
            // A product that has reached its floor is only known to be too small.
            let dropped = if if_dropped[k] > SMALL { -Real::ln(if_dropped[k]) } else { LARGE };
            let dropping = total(team, dropped) - self.peaks[k].weight;
            let merging = total(team, if k + 1 < count { -Real::ln(if_merged[k]) } else { LARGE });
            losses[k] = dropping.min(merging);
            merges[k] = merging < dropping;
        }
        let (mut k, mut kept) = (0, 0);
        while k < count {
            let is_least = (k == 0 || losses[k] < losses[k - 1])
                && (k + 1 == count || losses[k] <= losses[k + 1]);
            let goes = is_least & (losses[k] < PENALTY);
            let joins = goes & merges[k];
            self.peaks[kept] = if joins { self.merged(k) } else { self.peaks[k] };
            kept += (joins | !goes) as usize;
            k += 1 + joins as usize;
        }
        while self.peaks.len() > kept {
            self.peaks.pop();
        }
        kept < count
    }

    /// A vertex and the next as one.
    #[inline]
    fn merged(&self, k: usize) -> Peak {
        let (first, second) = (self.peaks[k], self.peaks[k + 1]);
        let weight = first.weight + second.weight + SMALL;
        Peak { z: first.z + (second.z - first.z) * second.weight * weight.recip(), weight }
    }

    /// Sorts the vertices by z.
    #[inline]
    fn sort(&mut self) {
        for k in 0..self.peaks.len() {
            let (peak, mut at) = (self.peaks[k], k);
            while at > 0 && self.peaks[at - 1].z > peak.z {
                self.peaks[at] = self.peaks[at - 1];
                at -= 1;
            }
            self.peaks[at] = peak;
        }
    }
}

/// Whether a track of this precision and z comes before another, in an order that does not depend on a batch's.
#[inline]
pub fn precedes(one: [f32; 2], other: [f32; 2]) -> bool {
    (one[0] > other[0]) | ((one[0] == other[0]) & (one[1] < other[1]))
}

/// The sum over a team's members, which has the same bits for each.
#[inline]
pub fn total(team: &impl Team, mut value: f32) -> f32 {
    let mut step = 1;
    while step < team.size() {
        value += team.share(value, team.rank() ^ step);
        step *= 2;
    }
    value
}
