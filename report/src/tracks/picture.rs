//! An event with its tracks, its fakes and its lost particles.

use gainsmith_events::{Event, Geometry, Hit, Truth, Verdict};

use super::summary::TrackSummary;
use crate::chart::Axis::Linear;
use crate::chart::{BLACK, Chart, Figure, GREY, ORANGE, SKY, Style};

/// A picture has at most so many hits, so many tracks, and so many each of the fakes and of the lost particles.
const MOST_HITS: usize = 5000;
const MOST_TRACKS: usize = 120;
const MOST_WRONG: usize = 30;
/// With this height the plot is square.
const HEIGHT: u32 = 542;

/// What is drawn of an event.
pub(super) struct Picture<'a> {
    geometry: &'a Geometry,
    event: &'a Event,
    /// The hits of the tracks that are no fakes, of the fakes, and of the lost particles. Each has the hardest first.
    threads: [Vec<Vec<Hit>>; 3],
    has_truth: bool,
}

impl<'a> Picture<'a> {
    /// The picture of an event whose truth is unknown, unless there is a verdict on each track.
    pub fn new(
        geometry: &'a Geometry,
        event: &'a Event,
        tracks: &[TrackSummary],
        verdicts: Option<&[Verdict]>,
    ) -> Self {
        let (mut order, mut threads) = (Vec::from_iter(0..tracks.len()), <[Vec<_>; 3]>::default());
        // A track without a fit comes last.
        let pt = |at: usize| tracks[at].eta_and_pt().1.max(0.0);
        order.sort_by(|&a, &b| pt(b).total_cmp(&pt(a)));
        for at in order {
            let is_fake = verdicts.is_some_and(|all| all[at] == Verdict::Fake);
            threads[usize::from(is_fake)].push(tracks[at].hits.to_vec());
        }
        Self { geometry, event, threads, has_truth: verdicts.is_some() }
    }

    /// Marks the particles with these indices as lost.
    pub fn lose(&mut self, truth: &Truth, mut lost: Vec<usize>) {
        let (particles, ids) = (truth.particles(), truth.tracks());
        lost.sort_by(|&a, &b| particles[b].pt().total_cmp(&particles[a].pt()));
        self.threads[2].extend(lost.into_iter().map(|at| {
            let mut hits =
                Vec::from_iter(ids[at].iter().filter_map(|&id| self.event.hit(id)).copied());
            let distance = |hit: &Hit| (self.geometry.position(hit) - particles[at].vertex).norm();
            hits.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
            hits
        }));
    }

    /// The views along the beam and from the side, with only the layers that a track has a hit on.
    pub fn around_the_beam(&self) -> Vec<Figure> {
        let Self { geometry, threads, .. } = self;
        let mut is_used = vec![threads[0].is_empty(); geometry.layers().len()];
        threads.iter().flatten().flatten().for_each(|hit| is_used[geometry.layer_of(hit)] = true);
        let place = |hit: &Hit| is_used[geometry.layer_of(hit)].then(|| geometry.position(hit));
        vec![
            self.view("in x–y", ["x (mm)", "y (mm)"], |hit| place(hit).map(|at| (at.x, at.y))),
            self.view("in r–z", ["z (mm)", "r (mm)"], |hit| {
                place(hit).map(|at| (at.z, at.xy().norm()))
            }),
        ]
    }

    /// A forward spectrometer's view along the wires of the first hit, with only the planes of such wires.
    pub fn along_the_wires(&self) -> Vec<Figure> {
        let frame = |hit: &Hit| self.geometry.module(hit).surface.frame;
        let first =
            self.threads.iter().flatten().flatten().chain(&self.event.hits).next().map(frame);
        let place = |hit: &Hit| {
            let (first, wire) = (first?, frame(hit));
            (wire.w.cross(&first.w).norm() < 1e-3)
                .then(|| (wire.origin.z, wire.origin.dot(&first.u)))
        };
        vec![self.view(
            "along the wires, without its skewed planes",
            ["z (mm)", "across the wires (mm)"],
            place,
        )]
    }

    fn view(
        &self,
        name: &str,
        [x, y]: [&str; 2],
        place: impl Fn(&Hit) -> Option<(f64, f64)>,
    ) -> Figure {
        let hits = Vec::from_iter(self.event.hits.iter().filter_map(&place));
        let specks = hits.iter().copied().step_by(hits.len().div_ceil(MOST_HITS).max(1));
        let mut chart = Chart::new(Linear(x), Linear(y)).with_height(HEIGHT).plot(
            "hits",
            GREY,
            Style::Specks,
            specks,
        );
        let kinds = [
            ("tracks", SKY, Style::Threads),
            ("fakes", ORANGE, Style::Cords),
            ("lost", BLACK, Style::Cords),
        ];
        for (tracks, (label, colour, style)) in self.threads.iter().zip(kinds) {
            let lines = tracks
                .iter()
                .take(if style == Style::Cords { MOST_WRONG } else { MOST_TRACKS })
                .map(|hits| hits.iter().filter_map(&place));
            chart = chart.plot(
                label,
                colour,
                style,
                lines.flat_map(|points| points.chain([(f64::NAN, f64::NAN)])),
            );
        }
        chart
            .without_empty_series()
            .figure(&format!("Event {} {name}", self.event.number), &self.caption())
    }

    fn caption(&self) -> String {
        let [tracks, fakes, lost] = self.threads.each_ref().map(Vec::len);
        let wrong = format!(", fakes: {fakes}, lost particles: {lost}");
        format!(
            "Tracks: {tracks}{}. Those of the highest pT are drawn: up to {MOST_TRACKS} tracks and {MOST_WRONG} of each other kind, over a sample of the hits.",
            if self.has_truth { &wrong } else { "" }
        )
    }
}
