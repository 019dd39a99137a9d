//! An event and its tracks, seen along the beam and from the side.

use gainsmith_events::{Event, Geometry, Hit};

use super::summary::TrackSummary;
use crate::chart::Axis::Linear;
use crate::chart::{BLUE, Chart, Figure, GREY, ORANGE, Style};

/// A picture has at most so many hits, and tracks of each colour.
pub(super) const MOST_HITS: usize = 5000;
pub(super) const MOST_TRACKS: usize = 120;
/// With this height the plot is square.
const HEIGHT: u32 = 542;

/// Draws an event, with only the layers that its tracks have hits on.
pub(super) fn draw(
    geometry: &Geometry,
    event: &Event,
    tracks: &[TrackSummary],
    is_fake: &[bool],
) -> Vec<Figure> {
    let mut is_used = vec![tracks.is_empty(); geometry.layers().len()];
    for hit in tracks.iter().flat_map(|track| track.hits) {
        is_used[geometry.layer_of(hit)] = true;
    }
    let hits = Vec::from_iter(event.hits.iter().filter(|hit| is_used[geometry.layer_of(hit)]));
    let mut order = Vec::from_iter(0..tracks.len());
    order.sort_by(|&a, &b| tracks[b].eta_and_pt().1.total_cmp(&tracks[a].eta_and_pt().1));

    type Projection = fn(f64, f64, f64) -> (f64, f64);
    let views: [(_, _, Projection); 2] = [
        ("Event in x–y", ["x (mm)", "y (mm)"], |x, y, _| (x, y)),
        ("Event in r–z", ["z (mm)", "r (mm)"], |x, y, z| (z, x.hypot(y))),
    ];
    let caption = "The first event: up to 5,000 of its hits, and the 120 tracks and 20 fakes of the highest pT.";
    let figures = views.map(|(title, axes, project)| {
        let place = |hit: &Hit| {
            let point = geometry.position(hit);
            project(point.x, point.y, point.z)
        };
        let threads = [(false, MOST_TRACKS), (true, MOST_TRACKS / 6)].map(|(fakes, most)| {
            let shown = order.iter().filter(|&&at| is_fake.get(at).is_some_and(|&is| is) == fakes);
            threads(shown.take(most).map(|&at| tracks[at].hits.iter().map(place)))
        });
        let specks = hits.iter().copied().step_by(hits.len().div_ceil(MOST_HITS).max(1));
        event_chart(axes, specks.map(place), threads).with_height(HEIGHT).figure(title, caption)
    });
    figures.into()
}

/// Joins the points of tracks into one series of [`Style::Threads`].
pub(super) fn threads(tracks: impl Iterator<Item: Iterator<Item = (f64, f64)>>) -> Vec<(f64, f64)> {
    tracks.flat_map(|points| points.chain([(f64::NAN, f64::NAN)])).collect()
}

pub(super) fn event_chart(
    [x, y]: [&'static str; 2],
    hits: impl Iterator<Item = (f64, f64)>,
    [tracks, fakes]: [Vec<(f64, f64)>; 2],
) -> Chart<'static> {
    Chart::new(Linear(x), Linear(y))
        .plot("hits", GREY, Style::Specks, hits)
        .plot("tracks", BLUE, Style::Threads, tracks)
        .plot("fakes", ORANGE, Style::Threads, fakes)
        .without_empty_series()
}
