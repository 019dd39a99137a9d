//! The figures and the page of a reconstruction, gathered one event at a time.

mod checks;
mod comparison;
mod conditions;
mod efficiencies;
mod names;
mod picture;
mod residuals;
mod sample;
mod scored;
mod summary;

use std::collections::BTreeMap;
use std::fmt::Write;

use gainsmith_events::{Event, Geometry, Matching, Score, Spectrometer, Truth};
use gainsmith_physics::Field;
use minijinja::context;
use minijinja::value::Serde;
use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

pub use self::checks::SelfCheck;
use self::checks::{Fits, LayerHits};
pub use self::comparison::Comparison;
pub use self::conditions::{Conditions, LayerCondition, MeasuredMaterial, ModuleReport};
use self::names::Name;
use self::picture::Picture;
use self::residuals::Residuals;
pub(crate) use self::sample::Sample;
use self::scored::Scored;
pub use self::summary::TrackSummary;
use crate::chart::Figure;
use crate::page::render;

/// The report of the events so far. It is serialised whole, so that the reports of shards can be joined.
#[derive(Clone, Serialize, Deserialize)]
pub struct TrackReport {
    /// What the reconstruction ran on. It goes into the page and the JSON as it is.
    pub conditions: Conditions,
    events: usize,
    tracks: usize,
    /// The sum of each count of the stages, in the order in which they first came.
    #[serde(deserialize_with = "names::pairs")]
    counts: Vec<(Name, u64)>,
    #[serde(deserialize_with = "names::pairs")]
    seconds: Vec<(Name, f64)>,
    #[serde(deserialize_with = "names::keys")]
    qualities: BTreeMap<Name, u64>,
    #[serde(default, deserialize_with = "names::keys")]
    tracks_by_pass: BTreeMap<Name, u64>,
    #[serde(default)]
    fits: Fits,
    #[serde(default)]
    layer_hits: LayerHits,
    /// The comparison with the truth, or `None` once an event has had no truth.
    #[serde(rename = "judged")]
    scored: Option<Scored>,
    matching: Matching,
    /// Whether the detector is a forward spectrometer.
    #[serde(default)]
    is_forward: bool,
    picture: Option<Vec<Figure>>,
}

impl TrackReport {
    /// An empty report.
    pub fn new(conditions: Conditions, matching: Matching) -> Self {
        let (counts, seconds, qualities, tracks_by_pass) = Default::default();
        let score = Score::new(matching).within(conditions.acceptance);
        Self {
            conditions,
            events: 0,
            tracks: 0,
            counts,
            seconds,
            qualities,
            tracks_by_pass,
            fits: Fits::default(),
            layer_hits: LayerHits::default(),
            scored: Some(Scored::new(score, Residuals::new(false))),
            matching,
            is_forward: false,
            picture: None,
        }
    }

    /// An empty report for a forward spectrometer. Each hit of its tracks must have the sign of its side.
    pub fn of_spectrometer(conditions: Conditions, spectrometer: &Spectrometer) -> Self {
        let scored = Some(Scored::new(Score::of_spectrometer(spectrometer), Residuals::new(true)));
        Self { is_forward: true, scored, ..Self::new(conditions, Matching::Tracks) }
    }

    /// Whether the detector is a forward spectrometer.
    pub fn is_forward(&self) -> bool {
        self.is_forward
    }

    /// Adds to what the stages have counted.
    pub fn count(&mut self, counts: impl IntoIterator<Item = (&'static str, u64)>) {
        add_by_name(&mut self.counts, counts);
    }

    /// The sum of one of the stages' counts.
    pub fn counted(&self, name: &str) -> u64 {
        self.counts.iter().find(|(known, _)| *known == name).map_or(0, |&(_, sum)| sum)
    }

    /// Adds to the seconds that the stages have taken.
    pub fn time(&mut self, seconds: impl IntoIterator<Item = (&'static str, f64)>) {
        add_by_name(&mut self.seconds, seconds);
    }

    /// Counts an event whose tracks do not come from the beam spot.
    pub fn count_off_beam(&mut self) {
        self.fits.off_beam_events += 1;
    }

    /// Takes in an event's tracks. There are scores only if every event has its truth.
    pub fn add(
        &mut self,
        (geometry, field): (&Geometry, &Field),
        event: &Event,
        tracks: &[TrackSummary],
        truth: Option<&Truth>,
    ) {
        (self.events, self.tracks) = (self.events + 1, self.tracks + tracks.len());
        tracks.iter().for_each(|track| *self.qualities.entry(track.quality).or_default() += 1);
        for track in tracks.iter().filter(|_| !self.conditions.passes.is_empty()) {
            *self.tracks_by_pass.entry(track.pass).or_default() += 1;
        }
        let hits = self.conditions.modules.without_noise(geometry, &event.hits);
        self.fits.add(&self.conditions, &hits, tracks);
        self.layer_hits.add(geometry, &hits, tracks);
        let scored = self.scored.as_mut().zip(truth);
        let verdicts = scored.and_then(|(scored, truth)| scored.add(field, truth, tracks));
        self.scored = self.scored.take().filter(|_| verdicts.is_some());
        let shown = &self.conditions.shown_events;
        if shown.contains(&event.number) || shown.is_empty() && self.picture.is_none() {
            let mut picture = Picture::new(geometry, event, tracks, verdicts.as_deref());
            if let (Some(score), Some(truth), Some(verdicts)) = (self.score(), truth, &verdicts) {
                let is_sought = |&at: &usize| self.conditions.seeks(&truth.particles()[at]);
                picture.lose(
                    truth,
                    score.lost(truth, verdicts).into_iter().filter(is_sought).collect(),
                );
            }
            let figures =
                if self.is_forward { picture.along_the_wires() } else { picture.around_the_beam() };
            self.picture.get_or_insert_default().extend(figures);
        }
    }

    /// Scores the z of an event's primary vertices, the hardest first.
    pub fn add_vertices(&mut self, truth: &Truth, vertices: &[f64]) {
        self.scored.iter_mut().for_each(|scored| scored.score.add_vertices(truth, vertices));
    }

    /// Takes in the report of later events, which may have been reconstructed elsewhere.
    pub fn absorb(&mut self, other: Self) {
        (self.events, self.tracks) = (self.events + other.events, self.tracks + other.tracks);
        match &mut self.picture {
            None => self.picture = other.picture,
            Some(_) if self.conditions.shown_events.is_empty() => {}
            Some(figures) => figures.extend(other.picture.into_iter().flatten()),
        }
        self.count(other.counts);
        self.time(other.seconds);
        self.fits.absorb(other.fits);
        self.layer_hits.absorb(other.layer_hits);
        for (sums, more) in [
            (&mut self.qualities, other.qualities),
            (&mut self.tracks_by_pass, other.tracks_by_pass),
        ] {
            more.into_iter().for_each(|(name, tracks)| *sums.entry(name).or_default() += tracks);
        }
        self.scored = self.scored.take().zip(other.scored).map(|(all, more)| all.join(more));
        let Conditions { device_name, mut warnings, .. } = other.conditions;
        warnings.retain(|warning| !self.conditions.warnings.contains(warning));
        self.conditions.warnings.extend(warnings);
        if !self.conditions.device_name.split(" or ").any(|known| known == device_name) {
            self.conditions.device_name += &format!(" or {device_name}");
        }
    }

    /// A report that draws only events that are asked for, since it is to be absorbed by one that has drawn the first.
    pub fn without_picture(self) -> Self {
        Self { picture: Some(Default::default()), ..self }
    }

    /// The number of events.
    pub fn events(&self) -> usize {
        self.events
    }

    /// The number of tracks in all events.
    pub fn tracks(&self) -> usize {
        self.tracks
    }

    /// The score against the truth, if every event had one.
    pub fn score(&self) -> Option<&Score> {
        self.scored.as_ref().map(|scored| &scored.score)
    }

    /// Checks whether the tracks bear out the field, the units, the detector and the tuning.
    pub fn checks(&self) -> Vec<SelfCheck> {
        let mut checks = self.fits.checks(&self.conditions);
        // Where the whole event has next to no tracks, no layer stands out.
        let shows_layers =
            self.conditions.seeks_most_tracks() && checks.iter().all(|check| check.passed);
        checks.extend(self.layer_hits.check(self.matching).filter(|_| shows_layers));
        let knows_momenta = self.scored.as_ref().is_some_and(|scored| scored.momenta.are_known());
        checks.extend(
            self.conditions.material.iter().flat_map(|material| material.checks(knows_momenta)),
        );
        checks.extend(self.scored.iter().flat_map(|scored| scored.checks(&self.conditions)));
        checks
    }

    /// For each check that fails: what is wrong, and its likely causes.
    pub fn failures(&self) -> Vec<String> {
        self.checks().into_iter().filter_map(|check| check.reason).collect()
    }

    /// Whether no check fails.
    pub fn passed(&self) -> bool {
        self.failures().is_empty()
    }

    /// The time of all stages, without reading, writing or tuning.
    fn ms_per_event(&self) -> f64 {
        self.stages().map(|(_, ms)| ms).sum()
    }

    /// The contents of `metrics.json`.
    pub fn json(&self) -> serde_json::Value {
        let mut all = self.score().map(Score::json).unwrap_or_default();
        if let Some(Scored { fakes, duplicates, residuals, .. }) = &self.scored {
            all.insert("parameters".into(), residuals.json());
            let matching = if self.matching == Matching::Seeds { "seeds" } else { "tracks" };
            all.insert("matching".into(), matching.into());
            if !self.is_forward {
                for (name, rates) in [("fake_rate", fakes), ("duplicate_rate", duplicates)] {
                    all.insert(format!("{name}_by_eta"), json!(rates.by_eta));
                    all.insert(format!("{name}_by_pt"), json!(rates.by_pt));
                }
            }
        }
        let totals = json!({
            "events": self.events,
            "tracks": self.tracks,
            "ms_per_event": self.ms_per_event(),
            "stage_ms": Map::from_iter(self.stages().map(|(name, ms)| (name.to_owned(), json!(ms)))),
            "counts": BTreeMap::from_iter(self.counts.iter().copied()),
            "quality": self.qualities,
            "tracks_by_pass": self.tracks_by_pass,
            "hits_on_tracks": self.fits.hits_on_tracks(),
            "unfitted": self.fits.unfitted(),
            "chi2_per_ndf": self.fits.chi2_per_ndf(),
            "checks": self.checks(),
            "passed": self.passed(),
        });
        for part in [json!(self.conditions), totals] {
            all.extend(part.as_object().cloned().unwrap_or_default());
        }
        all.into()
    }

    /// A few lines for a terminal.
    pub fn summary(&self) -> String {
        let Self { events, tracks, conditions: Conditions { device_name, .. }, .. } = self;
        let mut text = format!(
            "{tracks} tracks in {events} event{}, {:.*} ms for each on {device_name}",
            if *events == 1 { "" } else { "s" },
            self.decimals(),
            self.ms_per_event()
        );
        for (name, share) in self.headlines() {
            _ = write!(text, "\n{name:<25}{share:>7}");
        }
        let verdict = if self.passed() { "passed" } else { "FAILED" };
        _ = write!(text, "\n{:<24}{verdict:>8}", "self-check");
        text
    }

    /// A page that needs no other file.
    pub fn html(&self) -> String {
        let events = self.events as f64;
        let counts =
            self.counts.iter().map(|&(name, sum)| (name.replace('_', " "), sum as f64 / events));
        let residuals = self.scored.as_ref().map(|scored| &scored.residuals);
        let values = context! {
            report => Serde(self.json()),
            is_forward => self.is_forward,
            decimals => self.decimals(),
            headlines => Serde(self.headlines()),
            counts => Serde(Vec::from_iter(counts)),
            stages => Serde(Vec::from_iter(self.stages())),
            plots => Serde(self.scored.as_ref().map(Scored::plots)),
            pulls => Serde(residuals.map(Residuals::table)),
            pull_plots => Serde(residuals.map(Residuals::plots)),
            picture => Serde(&self.picture),
        };
        render(include_str!("report.html"), values)
    }

    /// The decimals of a time in ms. An event in a forward spectrometer takes far less than one.
    fn decimals(&self) -> usize {
        if self.is_forward { 3 } else { 1 }
    }

    fn stages(&self) -> impl Iterator<Item = (&'static str, f64)> {
        self.seconds.iter().map(|&(name, seconds)| (name, 1e3 * seconds / self.events as f64))
    }

    fn headlines(&self) -> Vec<(&'static str, String)> {
        let shares = self.score().into_iter().flat_map(|score| {
            let [first, second] = match score.forward() {
                Some(forward) => {
                    [("efficiency", score.efficiency()), ("right sides", forward.right_sides())]
                }
                None => [
                    ("efficiency above 1 GeV", score.efficiency()),
                    ("efficiency at 0.5–1 GeV", score.efficiency_low_pt()),
                ],
            };
            let soft = self
                .conditions
                .has_pass("soft")
                .then(|| ("efficiency at 0.2–0.5 GeV", score.very_soft().share()));
            let displaced = self
                .conditions
                .has_pass("detached")
                .then(|| ("displaced efficiency", score.displaced().0.share()));
            let vertices = score.vertices().into_iter().flat_map(|vertices| {
                [
                    ("collisions found", vertices.efficiency()),
                    ("unmatched vertices", vertices.unmatched()),
                ]
            });
            let wrong = [("fakes", score.fake_rate()), ("duplicates", score.duplicate_rate())];
            [first, second].into_iter().chain(soft).chain(displaced).chain(wrong).chain(vertices)
        });
        let text = |share: Option<f64>| {
            share.map_or("none".into(), |share| format!("{:.2}%", 100.0 * share))
        };
        let of_fits = [
            ("hits on tracks", self.fits.hits_on_tracks()),
            ("unfitted tracks", self.fits.unfitted()),
        ];
        let shares =
            shares.chain(of_fits.map(|(name, share)| (name, share.is_finite().then_some(share))));
        let chi2 = self.fits.chi2_per_ndf();
        let chi2 =
            ("median χ²/ndf", if chi2.is_finite() { format!("{chi2:.2}") } else { text(None) });
        shares.map(|(name, share)| (name, text(share))).chain([chi2]).collect()
    }
}

fn add_by_name<T: std::ops::AddAssign>(
    sums: &mut Vec<(&'static str, T)>,
    more: impl IntoIterator<Item = (&'static str, T)>,
) {
    for (name, value) in more {
        match sums.iter_mut().find(|(known, _)| *known == name) {
            Some((_, sum)) => *sum += value,
            None => sums.push((name, value)),
        }
    }
}
