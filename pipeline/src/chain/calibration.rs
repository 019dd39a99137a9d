//! What a job measures from the first events of its folder. Every shard reads the same ones.

use std::iter::repeat;

use gainsmith_events::{BeamSpot, Event};
use gainsmith_files::Hint;
use gainsmith_physics::Vector2;
use gainsmith_reco::{BeamTracks, Calibrator, Physics, Thickness, Tracks, Tuner, Tuning};
use gainsmith_report::tracks::{Conditions, MeasuredMaterial};

use super::{Events, LoadedSetup, Wanted};
use crate::progress::warn_of;
use crate::{Progress, Result, Silent};

/// The number of hits that it takes to measure the beam spot.
pub(super) const BEAM_HITS: usize = 30_000;
/// The number of hits that it takes to measure the material too.
pub(crate) const MATERIAL_HITS: usize = 200_000;
const MOST_EVENTS: usize = 2000;
/// With fewer kinks than this the material is more assumed than measured.
const FEWEST_KINKS: f64 = 50.0;
/// An event is off the beam if its tracks come from further away than both this share of the largest d0 and this
/// distance in mm, to which five beam widths are added.
const OFF_BEAM: (f64, f64) = (0.8, 0.3);

impl Events<'_> {
    /// Reads the folder's first events, whatever the shard, until they have this many hits.
    pub fn first(&self, hits: usize) -> Result<Vec<Event>> {
        Self::first_of(std::slice::from_ref(self), hits)
    }

    /// Reads the first events of several folders in turn, until they have this many hits.
    pub fn first_of(folders: &[Self], hits: usize) -> Result<Vec<Event>> {
        let (mut events, mut read) = (Vec::new(), 0);
        let all = folders.iter().flat_map(|source| repeat(source).zip(source.folder.numbers()));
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

    /// Measures the beam spot from the events. What the user has stated of it takes precedence.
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
    pub fn is_off_beam(&self, physics: &Physics, tracks: &Tracks) -> bool {
        let Physics { max_d0, beam_spot, .. } = physics;
        let centre = BeamTracks::new(&self.field, &tracks.rows).centre(beam_spot);
        let distance = (centre - Vector2::from_row_slice(&beam_spot.centre[..2])).norm();
        distance > (OFF_BEAM.0 * max_d0).max(OFF_BEAM.1 + 5.0 * beam_spot.width)
    }

    /// Records the measured material, and warns if it is mostly assumed. `thickness` is `None` without events.
    pub fn note_material(
        &self,
        tuner: &Tuner,
        thickness: Option<Thickness>,
        conditions: &mut Conditions,
        progress: &dyn Progress,
    ) {
        let is_described = tuner.has_passive_material();
        conditions.material =
            thickness.map(|Thickness { kinks, x0, ratio, field_excess }| MeasuredMaterial {
                kinks,
                x0,
                over_described: is_described.then_some(ratio),
                field_excess: field_excess.map(|end| end.share),
                field_excess_error: field_excess.map(|end| end.error),
            });
        if let Some(warning) = conditions.material.and_then(|material| material.field_warning()) {
            progress.warn(&warning);
            conditions.warnings.push(warning);
        }
        if !is_described && thickness.is_none_or(|measured| measured.kinks < FEWEST_KINKS) {
            let cause = if thickness.is_some() {
                "too few tracks scatter enough to measure it well"
            } else {
                "there are no events to measure it from"
            };
            let fault = format!(
                "{} has no material but its sensors, and {cause}, so the fit's errors lean on the \
                 material of a usual tracker",
                self.spec.detector.display()
            );
            warn_of(progress, [&Hint::GiveTuning.after(&fault)]);
            conditions.warnings.push(fault);
        }
    }
}
