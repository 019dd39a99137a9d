//! Calibration: the beam spot, the material and the conditions, measured from hits and tracks. It reads no truth.

mod alignment;
mod beam;
mod field;
pub(crate) mod material;
mod occupancy;

use std::collections::BTreeMap;

use gainsmith_events::{BeamSpot, Event, Geometry};
use gainsmith_files::Validate;
use gainsmith_physics::{ExactGain, Field, Surface};
use rayon::prelude::*;

pub use self::beam::BeamTracks;
pub use self::field::FieldExcess;
pub use self::material::Thickness;
use self::material::{Measured, Origin, Trajectory};
pub use self::occupancy::Occupancy;
use crate::fit::smoother::FLAT_PRIOR;
use crate::material::USUAL_X0;
use crate::tracks::{gather, outgoing};
use crate::{Chain, HitFitter, Track, Tracks, Tuning, perigee_state};

/// The numbers of tracks from which the beam spot and the material are measured.
const BEAM_TRACKS: usize = 1000;
const MATERIAL_TRACKS: usize = 4000;
/// The most rounds of finding tracks and measuring.
const ROUNDS: usize = 6;
/// Another round follows if the beam has moved by more than this many mm, or the material or the misalignment has grown by
/// more than these factors.
const SETTLED: (f64, f64, f64) = (0.1, 2.0, 1.3);
/// A hot module is noisy if less than this share of its hits lie on tracks.
const NOISY: f64 = 0.2;
/// The least pT in GeV. Softer tracks loop or stop.
pub(crate) const MIN_PT: f64 = 0.3;
/// The fewest hits of another finder's track. Triplets are often fakes, and their one degree of freedom does not show
/// which.
const FEWEST_GIVEN_HITS: usize = 4;
/// A track's kinks say little unless its momentum is known to this share.
const MAX_MOMENTUM_ERROR: f32 = 0.3;

/// Measures the beam spot and the material in one detector and one field.
#[derive(Clone, Copy)]
pub struct Calibrator<'a> {
    geometry: &'a Geometry,
    field: &'a Field,
}

impl<'a> Calibrator<'a> {
    /// A calibrator for events in this detector and field.
    pub fn new(geometry: &'a Geometry, field: &'a Field) -> Self {
        Self { geometry, field }
    }

    /// Where the tracks of these events come from. A beam that is far from the tuning's shows a few of them at
    /// first, and these lead to the others.
    pub fn beam_spot(&self, tuning: &Tuning, events: &[Event]) -> BeamSpot {
        let mut spot = tuning.physics().beam_spot;
        for _ in 0..ROUNDS {
            let found =
                self.reconstruct(&tuning.with_beam_spot(spot, self.geometry), events, BEAM_TRACKS);
            let (before, measured) = (spot, self.beam_tracks(&found).measure(spot));
            spot = if measured.validate().is_ok() { measured } else { before };
            let moved = (0..2).map(|axis| (spot.centre[axis] - before.centre[axis]).abs());
            if moved.chain([spot.width - before.width]).all(|change| change < SETTLED.0) {
                break;
            }
        }
        spot
    }

    /// Those of some hot modules whose hits in these events are mostly no particle's.
    pub fn noisy(&self, tuning: &Tuning, events: &[Event], hot: &[u32]) -> Vec<u32> {
        let mut counts = BTreeMap::from_iter(hot.iter().map(|&module| (module, [0.0; 2])));
        let events = if hot.is_empty() { &[] } else { events };
        for (event, tracks) in self.reconstruct(tuning, events, BEAM_TRACKS) {
            let on_tracks = tracks.hits.iter().map(|&hit| (&event.hits[hit as usize], 1));
            for (hit, column) in event.hits.iter().map(|hit| (hit, 0)).chain(on_tracks) {
                counts.entry(hit.module).and_modify(|both| both[column] += 1.0);
            }
        }
        counts.retain(|_, [all, on_tracks]| *on_tracks < NOISY * *all);
        counts.into_keys().collect()
    }

    /// The tuning with the material and the misalignment that the tracks of these events show, and how that compares with the assumed
    /// material.
    pub fn material(&self, assumed: &Tuning, events: &[Event]) -> (Tuning, Thickness) {
        let round = |finding: &Tuning| {
            let found = self.reconstruct(finding, events, MATERIAL_TRACKS);
            self.material_of(assumed, &found, assumed.mass())
        };
        let misalignment =
            |tuning: &Tuning| tuning.conditions.misalignment.values().flatten().sum::<f64>();
        let (mut best, mut before) = (round(assumed), [1.0, misalignment(assumed)]);
        // With errors that are too small, the CKF loses the tracks that would show as much.
        for _ in 1..ROUNDS {
            let now = [best.1.ratio, misalignment(&best.0)];
            if now[0] < SETTLED.1 * before[0] && now[1] <= SETTLED.2 * before[1] {
                break;
            }
            (before, best) = (now, round(&best.0));
        }
        best
    }

    /// Measures the material from another finder's tracks. Each track is a list of indices among its event's hits.
    pub fn material_of_candidates(
        &self,
        assumed: &Tuning,
        candidates: &[(&Event, Vec<Vec<u32>>)],
        mass: f64,
    ) -> (Tuning, Thickness) {
        let material = assumed.material(self.geometry);
        let fitter = HitFitter::new(self.geometry, self.field, &material, mass);
        let count = candidates.iter().map(|(_, lists)| lists.len()).sum::<usize>();
        let fitted = Vec::from_iter(candidates.iter().map(|(event, lists)| {
            let long = lists.iter().filter(|hits| hits.len() >= FEWEST_GIVEN_HITS);
            let taken = Vec::from_iter(long.step_by((count / (4 * MATERIAL_TRACKS)).max(1)));
            (*event, fitter.fit_exactly(event, taken.par_iter().map(|hits| (&hits[..], f32::NAN))))
        }));
        self.material_of(assumed, &fitted, mass)
    }

    fn material_of(
        &self,
        assumed: &Tuning,
        found: &[(&Event, Tracks)],
        mass: f64,
    ) -> (Tuning, Thickness) {
        let beam = self.beam_tracks(found).measure(assumed.physics().beam_spot);
        let all = Vec::from_iter(found.iter().flat_map(|(event, tracks)| {
            let usable = tracks.rows.iter().filter(|track| shows_kinks(track));
            usable.map(move |track| (*event, tracks, track))
        }));
        let taken = all.iter().step_by((all.len() / MATERIAL_TRACKS).max(1));
        let tracks = Vec::from_iter(taken.map(|(event, tracks, track)| Trajectory {
            start: (Surface::perigee(), track.perigee[0].abs().into()),
            parameters: perigee_state(track).parameters,
            widths: FLAT_PRIOR * perigee_state(track).sigmas(),
            mass,
            hits: gather(event, outgoing(track, &tracks.hits)),
        }));
        let prior = assumed.material(self.geometry);
        let Measured { material, misalignment, thickness } =
            material::measure(self.geometry, self.field, &prior, &tracks, Origin::Beam(beam));
        let mut tuning = assumed.with_material(material, thickness.x0.min(USUAL_X0));
        let names = self.geometry.layers().iter().map(|layer| layer.name.clone());
        tuning.conditions.misalignment =
            names.zip(misalignment).filter(|&(_, sigmas)| sigmas != [0.0; 2]).collect();
        (tuning, thickness)
    }

    /// The first events' tracks, until there are `enough`. An event that is refused has none.
    fn reconstruct<'e>(
        &self,
        tuning: &Tuning,
        events: &'e [Event],
        enough: usize,
    ) -> Vec<(&'e Event, Tracks)> {
        let Self { geometry, field } = *self;
        let tuning = tuning.first_pass();
        let Some(seeding) = tuning.tables(geometry) else { return Vec::new() };
        let ckf = tuning.ckf_tables(geometry, field);
        let material = tuning.material(geometry);
        let fitter = HitFitter::new(geometry, field, &material, tuning.mass());
        let (mut chain, mut found) = (Chain::new(&seeding, &ckf, fitter), Vec::new());
        let mut count = 0;
        for event in events {
            let tracks = chain
                .reconstruct((event, &crate::rounded_hits(event)), &ExactGain)
                .unwrap_or_default()
                .tracks;
            count += tracks.rows.len();
            found.push((event, tracks));
            if count >= enough {
                break;
            }
        }
        found
    }

    fn beam_tracks(&self, found: &[(&Event, Tracks)]) -> BeamTracks {
        BeamTracks::new(self.field, found.iter().flat_map(|(_, tracks)| &tracks.rows))
    }
}

fn shows_kinks(track: &Track) -> bool {
    track.is_fitted()
        && track.ndf > 0
        && perigee_state(track).transverse_momentum() > MIN_PT
        && track.sigmas()[4] < MAX_MOMENTUM_ERROR * track.perigee[4].abs()
}
