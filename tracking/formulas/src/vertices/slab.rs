//! The vertices in one slab of the beam, and the vertex of a track.

use bytemuck::{Pod, Zeroable};

use crate::capacities::{MAX_SLAB_VERTICES, MAX_VERTEX_SEEDS};
use crate::ckf::tables::Settings;
use crate::lanes::{Index, List, Team};
use crate::math::{NONE, interval, square};
use crate::vertices::approach::Approach;
use crate::vertices::mixture::{Mixture, precedes, total};

/// The length of a slab in mm.
pub const SLAB_LENGTH: f32 = 3.0;
/// A slab also takes the tracks within this many mm of its ends. A track with a larger error in z finds no vertex.
const MARGIN: f32 = 0.8;
/// The tracks that a member sieves at once, with a bit for each.
const SIEVED: u32 = 16;
/// A vertex must explain more tracks than this.
const MIN_WEIGHT: f32 = 1.5;
/// A track may take a vertex within so many of its errors.
const REACH: f32 = 4.0;
/// The least variance in mm² that the beam is taken to have.
const MIN_BEAM_VARIANCE: f32 = 1e-8;

/// A primary vertex.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// Its x, y and z in mm.
    pub position: [f32; 3],
    /// Their standard deviations.
    pub sigmas: [f32; 3],
    /// The number of precise tracks that it explains.
    pub weight: f32,
}

/// What a slab has found.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Slab {
    /// The number of its vertices.
    pub count: u32,
    /// The tracks that it had no room for.
    pub pruned_tracks: u32,
    /// The vertices that it had no room for.
    pub pruned_vertices: u32,
    /// Its vertices, of which only the first `count` mean anything.
    pub vertices: [Vertex; MAX_SLAB_VERTICES],
}

impl Slab {
    /// Finds the vertices in the slab of this number, from an event's tracks among `count` of a batch.
    #[inline]
    pub fn find(
        &mut self,
        team: &impl Team,
        settings: &Settings,
        all: &[Approach],
        count: u32,
        event: u32,
        number: u32,
    ) {
        let start = settings.first_slab + SLAB_LENGTH * number as f32;
        let mut mixture = Mixture { all, tracks: List::new(), peaks: List::new() };
        self.pruned_tracks = collect(team, &mut mixture, count, event, start + 0.5 * SLAB_LENGTH);
        self.pruned_vertices = mixture.fit(team);
        self.count = 0;
        for k in 0..mixture.peaks.len() {
            let peak = mixture.peaks[k];
            if (peak.z >= start) & (peak.z < start + SLAB_LENGTH) & (peak.weight > MIN_WEIGHT) {
                if (self.count as usize) < MAX_SLAB_VERTICES {
                    self.vertices[self.count as usize] = in_space(team, settings, &mixture, k);
                    self.count += 1;
                } else {
                    self.pruned_vertices += 1;
                }
            }
        }
    }
}

/// The likeliest vertex of a track among its event's slabs, or `NONE`. It is the slab's number times the room of a slab,
/// and the vertex's position in that.
#[inline]
pub fn vertex_of(settings: &Settings, slabs: &[Slab], track: &Approach) -> u32 {
    let (mut best, mut most) = (NONE, 0.0);
    if track.precision > 0.0 {
        let (place, reach) = (track.z - settings.first_slab, REACH * track.precision.recip());
        let first = interval((place - reach) * (1.0 / SLAB_LENGTH), settings.slabs as f32);
        let last = interval((place + reach) * (1.0 / SLAB_LENGTH), settings.slabs as f32);
        for number in first..last + 1 {
            for k in 0..slabs[number as usize].count {
                let vertex = &slabs[number as usize].vertices[k as usize];
                let likelihood = track.likelihood(vertex.position[2]) * vertex.weight;
                if ((track.z - vertex.position[2]).abs() < reach) & (likelihood > most) {
                    best = number * MAX_SLAB_VERTICES as u32 + k;
                    most = likelihood;
                }
            }
        }
    }
    best
}

/// Shares out the precise tracks of an event that belong to the slab with this middle. Returns the number that had no room.
#[inline]
fn collect(team: &impl Team, mixture: &mut Mixture, count: u32, event: u32, middle: f32) -> u32 {
    let (all, mut first, mut pruned) = (mixture.all, 0, 0.0);
    while first < count {
        // Each member sieves some of the batch, and then all hear of what it has found.
        let mut near: u32 = 0;
        for k in 0..SIEVED {
            let index = first + k * team.size() + team.rank();
            let track = &all[index.min(count - 1) as usize];
            let is_near = (track.z - middle).abs() < 0.5 * SLAB_LENGTH + MARGIN;
            let is_usable =
                (index < count) & (track.event == event) & (track.precision * MARGIN > 1.0);
            near |= ((is_near & is_usable) as u32) << k;
        }
        for member in 0..team.size() {
            let mut found = team.share(near, member);
            while found > 0 {
                let index = first + found.lowest_bit() * team.size() + member;
                // The last bits of z share the tracks out evenly, and alike for any order of the batch.
                if all[index as usize].z.to_bits() % team.size() == team.rank() {
                    pruned += if mixture.tracks.is_full() { 1.0 } else { 0.0 };
                    insert(mixture, index);
                }
                found &= found - 1;
            }
        }
        first += SIEVED * team.size();
    }
    total(team, pruned) as u32
}

/// Lists a track in the order of precision. A full list loses its last.
#[inline]
fn insert(mixture: &mut Mixture, index: u32) {
    let (track, mut at) = (&mixture.all[index as usize], mixture.tracks.len());
    while at > 0 {
        let other = &mixture.all[mixture.tracks[at - 1] as usize];
        if !precedes([track.precision, track.z], [other.precision, other.z]) {
            break;
        }
        at -= 1;
    }
    if mixture.tracks.is_full() & (at < mixture.tracks.len()) {
        mixture.tracks.pop();
    }
    if !mixture.tracks.is_full() {
        mixture.tracks.insert(at, index);
    }
}

/// One of a mixture's vertices with its errors. Its x and y are fitted to the beam spot and to its tracks' d0.
#[inline]
fn in_space(team: &impl Team, settings: &Settings, mixture: &Mixture, k: usize) -> Vertex {
    let (peak, of_beam) = (mixture.peaks[k], settings.beam_variance.max(MIN_BEAM_VARIANCE).recip());
    let (mut xx, mut xy, mut yy, mut zz) = (0.0, 0.0, 0.0, 0.0);
    let (mut x, mut y, mut parts) = (0.0, 0.0, [0.0; MAX_VERTEX_SEEDS]);
    for at in 0..mixture.tracks.len() {
        let track = mixture.all[mixture.tracks[at] as usize];
        let scale = mixture.density(&track, &mut parts).recip();
        let share = parts[k] * scale;
        let weight = share * track.d0_weight;
        xx += weight * square(track.left.x);
        xy += weight * track.left.x * track.left.y;
        yy += weight * square(track.left.y);
        x += weight * track.left.x * track.d0;
        y += weight * track.left.y * track.d0;
        // A track that may be another vertex's tells less than its share.
        zz += square(share * track.precision) * track.nearness(peak.z);
    }
    let (xx, xy, yy) = (total(team, xx) + of_beam, total(team, xy), total(team, yy) + of_beam);
    let (x, y, zz) = (total(team, x), total(team, y), total(team, zz));
    let inverse = (xx * yy - xy * xy).recip();
    Vertex {
        position: [
            settings.beam.x + (yy * x - xy * y) * inverse,
            settings.beam.y + (xx * y - xy * x) * inverse,
            peak.z,
        ],
        sigmas: [(yy * inverse).sqrt(), (xx * inverse).sqrt(), zz.sqrt().recip()],
        weight: peak.weight,
    }
}
