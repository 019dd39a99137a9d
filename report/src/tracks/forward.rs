//! A forward spectrometer's picture of an event.

use gainsmith_events::{Event, Geometry, Hit};

use super::picture::{MOST_HITS, MOST_TRACKS, event_chart, threads};
use super::summary::TrackSummary;
use crate::chart::Figure;

/// Draws an event as seen along the wires of its first hit, with only the planes of such wires.
pub(super) fn draw(
    geometry: &Geometry,
    event: &Event,
    tracks: &[TrackSummary],
    is_fake: &[bool],
) -> Vec<Figure> {
    let frame = |hit: &Hit| geometry.module(hit).surface.frame;
    let first = tracks.iter().flat_map(|track| track.hits).chain(&event.hits).next().map(frame);
    let place = |hit: &Hit| {
        let (first, wire) = (first?, frame(hit));
        (wire.w.cross(&first.w).norm() < 1e-3).then(|| (wire.origin.z, wire.origin.dot(&first.u)))
    };
    let threads = [false, true].map(|fakes| {
        let shown = (0..tracks.len()).filter(|&at| is_fake.get(at).is_some_and(|&is| is) == fakes);
        threads(shown.take(MOST_TRACKS).map(|at| tracks[at].hits.iter().filter_map(place)))
    });
    let hits = event.hits.iter().filter_map(place).take(MOST_HITS);
    let chart = event_chart(["z (mm)", "across the wires (mm)"], hits, threads);
    vec![chart.figure("Event, seen along the wires", "The first event, without its skewed planes.")]
}
