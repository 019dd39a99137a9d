//! Calibration: the beam spot and the material, measured from reconstructed tracks. It reads no truth.

mod beam;
pub(crate) mod material;

use gainsmith_events::{BeamSpot, Event, Geometry};
use gainsmith_files::Validate;
use gainsmith_physics::{ExactGain, Field, Surface};
use rayon::prelude::*;

pub use self::beam::BeamTracks;
pub use self::material::Thickness;
use self::material::{Origin, Trajectory};
use crate::fit::smoother::FLAT_PRIOR;
use crate::material::USUAL_X0;
use crate::tracks::gather;
use crate::{Chain, HitFitter, Track, Tracks, Tuning, perigee_state};

/// The numbers of tracks from which the beam spot and the material are measured.
const BEAM_TRACKS: usize = 1000;
const MATERIAL_TRACKS: usize = 4000;
/// The most rounds of finding tracks and measuring.
const ROUNDS: usize = 6;
/// Another round follows if the beam has moved by more than this many mm, or the material by more than this factor.
const SETTLED: (f64, f64) = (0.1, 2.0);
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

    /// The tuning with the material that the tracks of these events show, and how that compares with the assumed
    /// material.
    pub fn material(&self, assumed: &Tuning, events: &[Event]) -> (Tuning, Thickness) {
        let round = |finding: &Tuning| {
            let found = self.reconstruct(finding, events, MATERIAL_TRACKS);
            self.material_of(assumed, &found, assumed.mass())
        };
        let (mut best, mut ratio) = (round(assumed), 1.0);
        // In too little material the CKF loses the tracks that scatter most.
        for _ in 1..ROUNDS {
            if best.1.ratio < SETTLED.1 * ratio {
                break;
            }
            (ratio, best) = (best.1.ratio, round(&best.0));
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
            hits: gather(event, tracks.hits_of(track)),
        }));
        let prior = assumed.material(self.geometry);
        let (measured, thickness) =
            material::measure(self.geometry, self.field, &prior, &tracks, Origin::Beam(beam));
        (assumed.with_material(measured, thickness.x0.min(USUAL_X0)), thickness)
    }

    /// The first events' tracks, until there are `enough`. An event that is refused has none.
    fn reconstruct<'e>(
        &self,
        tuning: &Tuning,
        events: &'e [Event],
        enough: usize,
    ) -> Vec<(&'e Event, Tracks)> {
        let Self { geometry, field } = *self;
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
