//! The figures of a finder in a forward spectrometer, whose particles have next to no pT.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Bin, Truth, Verdict};

const MOMENTUM_EDGES: [f64; 12] = [0.2, 0.5, 0.7, 1.0, 1.5, 2.0, 3.0, 5.0, 7.0, 10.0, 20.0, 100.0];
const CROWD_EDGES: [f64; 13] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 13.0, 17.0, 33.0, 1e3];

/// The part of a [`Score`](crate::Score) that only a forward spectrometer has. A particle is to be found if it has
/// a hit in every station.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ForwardScore {
    stations: usize,
    by_momentum: Vec<Bin>,
    by_crowd: Vec<Bin>,
    /// The share of the matched tracks' hits that are their particles'.
    purity: Bin,
    /// The share of the matched particles' hits that their tracks have.
    completeness: Bin,
    /// The share of the hits common to a track and its particle that are passed on the right side.
    sides: Bin,
}

impl ForwardScore {
    pub(crate) fn new(stations: usize) -> Self {
        Self {
            stations,
            by_momentum: Bin::between(&MOMENTUM_EDGES),
            by_crowd: Bin::between(&CROWD_EDGES),
            purity: Bin::EMPTY,
            completeness: Bin::EMPTY,
            sides: Bin::EMPTY,
        }
    }

    /// The efficiency against the momentum, and against the number of the event's particles that left a hit.
    pub fn efficiencies(&self) -> [&[Bin]; 2] {
        [&self.by_momentum, &self.by_crowd]
    }

    /// Of the hits that a track shares with its particle, the share that it passes on the right side.
    pub fn right_sides(&self) -> Option<f64> {
        self.sides.share()
    }

    /// The listed particles that have a hit in every station, and the number of all that have a hit.
    pub(crate) fn findable(&self, truth: &Truth) -> (Vec<u32>, usize) {
        let mut stations = HashMap::<u32, BTreeSet<u64>>::new();
        for link in &truth.links {
            if let Some(particle) = link.particle {
                stations.entry(particle).or_default().insert(link.layer[0]);
            }
        }
        let whole = stations.iter().filter(|(_, seen)| seen.len() == self.stations);
        let listed = whole
            .map(|(&particle, _)| particle)
            .filter(|&at| (at as usize) < truth.particles().len());
        (listed.collect(), stations.len())
    }

    /// Takes in an event's tracks. Returns the counts of its particles that are to be found, and that were.
    pub(crate) fn add(
        &mut self,
        truth: &Truth,
        tracks: &[SidedTrack],
        verdicts: &[Verdict],
    ) -> Bin {
        for (track, verdict) in tracks.iter().zip(verdicts) {
            if let Verdict::Found(particle) = *verdict {
                self.add_hits(truth, track, particle as usize);
            }
        }
        let ((findable, crowd), mut found) = (self.findable(truth), Bin::EMPTY);
        for particle in findable {
            let is_found = verdicts.contains(&Verdict::Found(particle));
            let momentum = truth.particles()[particle as usize].momentum.norm();
            found.add(is_found);
            Bin::add_among(&mut self.by_momentum, momentum, is_found);
            Bin::add_among(&mut self.by_crowd, crowd as f64, is_found);
        }
        found
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        Bin::absorb_all(&mut self.by_momentum, &other.by_momentum);
        Bin::absorb_all(&mut self.by_crowd, &other.by_crowd);
        self.purity.absorb(&other.purity);
        self.completeness.absorb(&other.completeness);
        self.sides.absorb(&other.sides);
    }

    pub(crate) fn figures(&self) -> [(&'static str, Value); 3] {
        [
            ("right_sides", json!(self.sides.share())),
            ("hit_purity", json!(self.purity.share())),
            ("hit_efficiency", json!(self.completeness.share())),
        ]
    }

    fn add_hits(&mut self, truth: &Truth, track: &SidedTrack, particle: usize) {
        self.completeness.all += truth.particles()[particle].hits;
        for &(hit, side) in track {
            let is_shared = truth.particles_of(hit).into_iter().flatten().any(|at| at == particle);
            self.purity.add(is_shared);
            self.completeness.counted += usize::from(is_shared);
            if is_shared && let Some((side, &true_side)) = side.zip(truth.sides.get(&hit)) {
                self.sides.add(side == true_side);
            }
        }
    }
}

/// The ids of a track's hits, each with whether its distance to the wire is positive, if that is known.
pub(crate) type SidedTrack = Vec<(u64, Option<bool>)>;
