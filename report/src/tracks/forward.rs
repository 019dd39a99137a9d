//! The plots of a forward spectrometer, and its picture of an event.

use gainsmith_events::{Bin, Event, ForwardScore, Geometry, Hit};

use super::picture::{MOST_HITS, MOST_TRACKS};
use super::summary::TrackSummary;
use crate::chart::Axis::{Linear, Logarithmic};
use crate::chart::{Axis, BLUE, GREY, ORANGE, Style};
use crate::figures::{Figure, centre, figure, series};

pub(super) fn plots(score: &ForwardScore) -> Vec<Figure> {
    let plot = |title, axis: Axis, bins: &[Bin], place: &dyn Fn([f64; 2]) -> f64| {
        let points = bins.iter().filter_map(|bin| Some((place(bin.range), 100.0 * bin.share()?)));
        let curve = series("efficiency", BLUE, Style::LineWithDots, points);
        figure(
            title,
            "Of the particles with a hit in every station.",
            axis,
            Linear("found (%)"),
            vec![curve],
        )
    };
    let ([by_momentum, by_crowd], momentum) = (score.efficiencies(), Logarithmic("p (GeV)"));
    vec![
        plot("Efficiency against p", momentum, by_momentum, &|range| centre(momentum, range)),
        plot(
            "Efficiency against the crowd",
            Linear("particles in the event, at least"),
            by_crowd,
            &|[least, _]| least,
        ),
    ]
}

/// It looks along the wires of the first hit, and shows the planes of such wires.
pub(super) fn draw(
    geometry: &Geometry,
    event: &Event,
    tracks: &[TrackSummary],
    is_fake: &[bool],
) -> Vec<Figure> {
    let frame = |hit: &Hit| geometry.module(hit).surface.frame;
    let first = tracks.iter().flat_map(|track| track.hits).chain(&event.hits).next().map(frame);
    let place = |hit: &Hit| {
        let (first, own) = (first?, frame(hit));
        (own.w.cross(&first.w).norm() < 1e-3).then(|| (own.origin.z, own.origin.dot(&first.u)))
    };
    let threads = |fakes: bool| {
        let own = tracks
            .iter()
            .zip(0..)
            .filter(|&(_, at)| is_fake.get(at).is_some_and(|&is: &bool| is) == fakes);
        let own =
            own.take(MOST_TRACKS).map(|(track, _): (_, usize)| track.hits.iter().filter_map(place));
        Vec::from_iter(own.flat_map(|points| points.chain([(f64::NAN, f64::NAN)])))
    };
    let mut all = vec![
        series("hits", GREY, Style::Specks, event.hits.iter().filter_map(place).take(MOST_HITS)),
        series("tracks", BLUE, Style::Threads, threads(false)),
        series("fakes", ORANGE, Style::Threads, threads(true)),
    ];
    all.retain(|series| !series.points.is_empty());
    let caption = "The first event, without its skewed planes.";
    vec![figure(
        "Event, seen along the wires",
        caption,
        Linear("z (mm)"),
        Linear("across the wires (mm)"),
        all,
    )]
}
