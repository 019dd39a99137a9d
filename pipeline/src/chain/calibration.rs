//! What a job measures from the first events of its folder. Every shard reads the same ones.

use gainsmith_events::{BeamSpot, Event};
use gainsmith_files::Hint;
use gainsmith_physics::Vector2;
use gainsmith_reco::{BeamTracks, Calibrator, Physics, Thickness, Tracks, Tuner, Tuning};
use gainsmith_report::tracks::{Conditions, MeasuredMaterial};

use super::{Events, LoadedSetup, Wanted};
use crate::progress::warn_of;
use crate::{Progress, Result, Silent};

/// The first events are read until they have so many hits: to show the beam spot, and to show the material too.
pub(crate) const BEAM_HITS: usize = 30_000;
pub(crate) const MATERIAL_HITS: usize = 200_000;
const MOST_EVENTS: usize = 2000;
/// With fewer kinks than this the material is more assumed than measured.
const FEWEST_KINKS: f64 = 50.0;
/// An event is off the beam if its tracks come from this share of the largest d0 away, and so many mm.
const OFF_BEAM: (f64, f64) = (0.8, 0.3);

impl Events<'_> {
    /// The folder's first events, whatever the shard, until they have so many hits.
    pub fn first(&self, hits: usize) -> Result<Vec<Event>> {
        Self::first_of(std::slice::from_ref(self), hits)
    }

    /// The first events of some folders in turn, until they have so many hits.
    pub fn first_of(folders: &[Self], hits: usize) -> Result<Vec<Event>> {
        let (mut events, mut read) = (Vec::new(), 0);
        let all = folders
            .iter()
            .flat_map(|source| source.folder.numbers().map(move |number| (source, number)));
        for (source, number) in all.take(MOST_EVENTS) {
            let event = source.event(number, &Silent)?;
            read += event.hits.len();
            events.push(event);
            if read >= hits {
                break;
            }
        }
        Ok(events)
    }
}

impl LoadedSetup<'_> {
    pub fn calibrator(&self) -> Calibrator<'_> {
        Calibrator::new(&self.geometry, &self.field)
    }

    /// The beam spot that the events show, but for what the user has stated of it.
    pub fn beam_spot(
        &self,
        tuning: &Tuning,
        wanted: &Wanted,
        events: &[Event],
    ) -> Result<BeamSpot> {
        let mut physics = tuning.physics();
        if wanted.beam_centre.is_none() || wanted.beam_size.is_none() {
            physics.beam_spot = self.calibrator().beam_spot(tuning, events);
        }
        Ok(wanted.over(physics)?.beam_spot)
    }

    /// Whether these tracks of one event come from so far beside the beam spot that others are lost.
    pub fn is_off_beam(
        &self,
        Physics { max_d0, beam_spot, .. }: &Physics,
        tracks: &Tracks,
    ) -> bool {
        let centre = BeamTracks::new(&self.field, &tracks.rows).centre(beam_spot);
        let distance = (centre - Vector2::from_row_slice(&beam_spot.centre[..2])).norm();
        distance > (OFF_BEAM.0 * max_d0).max(OFF_BEAM.1 + 5.0 * beam_spot.width)
    }

    /// Notes what the events showed of the material. `None` stands for no events.
    pub fn note_material(
        &self,
        tuner: &Tuner,
        thickness: Option<Thickness>,
        conditions: &mut Conditions,
        progress: &dyn Progress,
    ) {
        let is_described = tuner.has_passive_material();
        conditions.material = thickness.map(|Thickness { kinks, x0, ratio, .. }| {
            MeasuredMaterial { kinks, x0, over_described: is_described.then_some(ratio) }
        });
        if !is_described && thickness.is_none_or(|measured| measured.kinks < FEWEST_KINKS) {
            let cause = if thickness.is_some() {
                "too few tracks scatter enough to measure it well"
            } else {
                "there are no events to measure it from"
            };
            let fault = format!(
                "{} has no material but its sensors, and {cause}, so the fit's errors lean on the \
                 material of a usual tracker",
                self.setup.detector.display()
            );
            warn_of(progress, [&Hint::GiveTuning.after(&fault)]);
            conditions.warnings.push(fault);
        }
    }
}
