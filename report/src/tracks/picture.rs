//! An event and its tracks, seen along the beam and from the side.

use gainsmith_events::{Event, Geometry, Hit};

use super::summary::TrackSummary;
use crate::chart::Axis::Linear;
use crate::chart::{BLUE, Chart, GREY, ORANGE, Style};
use crate::figures::{Figure, series};

/// A picture has at most so many hits, and tracks of each colour.
pub(super) const MOST_HITS: usize = 5000;
pub(super) const MOST_TRACKS: usize = 120;
/// With this height the plot is square.
const HEIGHT: u32 = 542;

/// It shows the layers that the tracks have hits on.
pub(super) fn draw(
    geometry: &Geometry,
    event: &Event,
    tracks: &[TrackSummary],
    is_fake: &[bool],
) -> Vec<Figure> {
    let mut is_used = vec![tracks.is_empty(); geometry.layers().len()];
    tracks
        .iter()
        .flat_map(|track| track.hits)
        .for_each(|hit| is_used[geometry.layer_of(hit)] = true);
    let hits = Vec::from_iter(event.hits.iter().filter(|hit| is_used[geometry.layer_of(hit)]));
    let mut order = Vec::from_iter(0..tracks.len());
    order.sort_by(|&a, &b| tracks[b].eta_and_pt().1.total_cmp(&tracks[a].eta_and_pt().1));

    type Projection = fn(f64, f64, f64) -> (f64, f64);
    let views: [(_, _, Projection); 2] = [
        ("Event in x–y", ["x (mm)", "y (mm)"], |x, y, _| (x, y)),
        ("Event in r–z", ["z (mm)", "r (mm)"], |x, y, z| (z, x.hypot(y))),
    ];
    let figures = views.map(|(title, [x, y], project)| {
        let place = |hit: &Hit| {
            let point = geometry.position(hit);
            project(point.x, point.y, point.z)
        };
        let threads = |fakes: bool| {
            let own = order.iter().filter(move |&&at| is_fake.get(at).is_some_and(|&is| is) == fakes);
            let thread = |&at: &usize| tracks[at].hits.iter().map(place).chain([(f64::NAN, f64::NAN)]);
            Vec::from_iter(own.take(MOST_TRACKS / if fakes { 6 } else { 1 }).flat_map(thread))
        };
        let specks = hits.iter().step_by(hits.len().div_ceil(MOST_HITS).max(1)).map(|hit| place(hit));
        let mut series = vec![
            series("hits", GREY, Style::Specks, specks),
            series("tracks", BLUE, Style::Threads, threads(false)),
            series("fakes", ORANGE, Style::Threads, threads(true)),
        ];
        series.retain(|series| !series.points.is_empty());
        Figure {
            title: title.to_owned(),
            caption: "The first event: up to 5,000 of its hits, and the 120 tracks and 20 fakes of the highest pT.".into(),
            svg: Chart { x: Linear(x), y: Linear(y), series }.svg_of_height(HEIGHT),
        }
    });
    figures.into()
}
