//! The figures and the page of a reconstruction, gathered one event at a time.

mod checks;
mod conditions;
mod forward;
mod judged;
mod names;
mod picture;
mod residuals;
mod sample;
mod summary;

use std::collections::BTreeMap;
use std::fmt::Write;

use gainsmith_events::{
    Event, Geometry, Histograms, Matching, Score, Spectrometer, Truth, Verdict,
};
use gainsmith_physics::Field;
use minijinja::value::Serde;
use minijinja::{Value, context};
use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

pub use self::checks::SelfCheck;
use self::checks::{Fits, LayerHits};
pub use self::conditions::{Conditions, MeasuredMaterial};
use self::judged::Judged;
use self::names::Name;
use self::residuals::Residuals;
pub use self::summary::TrackSummary;
use crate::figures::Figure;
use crate::page::render;

/// The events so far. It is serialised whole, so that the reports of shards can be joined.
#[derive(Clone, Serialize, Deserialize)]
pub struct TrackReport {
    /// They go into the page and the JSON as they are.
    pub conditions: Conditions,
    events: usize,
    tracks: usize,
    /// The sums of each, in the order in which they first came.
    #[serde(deserialize_with = "names::pairs")]
    counts: Vec<(Name, u64)>,
    #[serde(deserialize_with = "names::pairs")]
    seconds: Vec<(Name, f64)>,
    #[serde(deserialize_with = "names::keys")]
    qualities: BTreeMap<Name, u64>,
    #[serde(default)]
    fits: Fits,
    #[serde(default)]
    layer_hits: LayerHits,
    /// `None` once an event has had no truth.
    judged: Option<Judged>,
    matching: Matching,
    /// Whether the detector is a forward spectrometer.
    #[serde(default)]
    is_forward: bool,
    picture: Option<Vec<Figure>>,
}

impl TrackReport {
    /// Of no events.
    pub fn new(conditions: Conditions, matching: Matching) -> Self {
        let (counts, seconds, qualities) = Default::default();
        Self {
            conditions,
            events: 0,
            tracks: 0,
            counts,
            seconds,
            qualities,
            fits: Fits::default(),
            layer_hits: LayerHits::default(),
            judged: Some(Judged::new(Score::new(matching), Residuals::new(false))),
            matching,
            is_forward: false,
            picture: None,
        }
    }

    /// Of no events in a forward spectrometer. Each hit of its tracks must have the sign of its side.
    pub fn of_spectrometer(conditions: Conditions, spectrometer: &Spectrometer) -> Self {
        let judged = Some(Judged::new(Score::of_spectrometer(spectrometer), Residuals::new(true)));
        Self { is_forward: true, judged, ..Self::new(conditions, Matching::Tracks) }
    }

    /// Whether it is of a forward spectrometer.
    pub fn is_forward(&self) -> bool {
        self.is_forward
    }

    /// Adds to what the stages have counted.
    pub fn count(&mut self, counts: impl IntoIterator<Item = (&'static str, u64)>) {
        add_by_name(&mut self.counts, counts);
    }

    /// The sum of one of these counts.
    pub fn counted(&self, name: &str) -> u64 {
        self.counts.iter().find(|(own, _)| *own == name).map_or(0, |&(_, sum)| sum)
    }

    /// Adds to the seconds that they have taken.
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
        self.fits.add(&self.conditions, &event.hits, tracks);
        self.layer_hits.add(geometry, &event.hits, tracks);
        let verdicts = self
            .judged
            .as_mut()
            .zip(truth)
            .and_then(|(judged, truth)| judged.add(field, truth, tracks));
        self.judged = self.judged.take().filter(|_| verdicts.is_some());
        let is_fake =
            Vec::from_iter(verdicts.iter().flatten().map(|&verdict| verdict == Verdict::Fake));
        let draw = if self.is_forward { forward::draw } else { picture::draw };
        self.picture.get_or_insert_with(|| draw(geometry, event, tracks, &is_fake));
    }

    /// Takes in the report of later events, which may have been reconstructed elsewhere.
    pub fn absorb(&mut self, other: Self) {
        (self.events, self.tracks) = (self.events + other.events, self.tracks + other.tracks);
        self.count(other.counts);
        self.time(other.seconds);
        self.fits.absorb(other.fits);
        self.layer_hits.absorb(other.layer_hits);
        for (quality, tracks) in other.qualities {
            *self.qualities.entry(quality).or_default() += tracks;
        }
        self.judged = self.judged.take().zip(other.judged).map(|(own, more)| own.join(more));
        let (own, Conditions { device_name, mut warnings, .. }) =
            (&mut self.conditions, other.conditions);
        warnings.retain(|warning| !own.warnings.contains(warning));
        own.warnings.extend(warnings);
        if !own.device_name.split(" or ").any(|known| known == device_name) {
            own.device_name += &format!(" or {device_name}");
        }
    }

    /// How many it has.
    pub fn tracks(&self) -> usize {
        self.tracks
    }

    /// `None` without truth.
    pub fn score(&self) -> Option<&Score> {
        self.judged.as_ref().map(|judged| &judged.score)
    }

    /// Whether the tracks bear out the field, the units, the detector and the tuning.
    pub fn checks(&self) -> Vec<SelfCheck> {
        let mut checks = self.fits.checks(&self.conditions);
        // Where the whole event has next to no tracks, no layer stands out.
        let shows_layers =
            self.conditions.seeks_most_tracks() && checks.iter().all(|check| check.passed);
        checks.extend(self.layer_hits.check(self.matching).filter(|_| shows_layers));
        let knows_momenta = self.judged.as_ref().is_some_and(|judged| judged.momenta.are_known());
        checks.extend(self.conditions.material.iter().flat_map(|own| own.checks(knows_momenta)));
        checks.extend(self.judged.iter().flat_map(|judged| judged.checks(&self.conditions)));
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

    /// The sum of the stages, without reading, writing or tuning.
    pub(crate) fn ms_per_event(&self) -> f64 {
        self.stages().map(|(_, ms)| ms).sum()
    }

    /// As `metrics.json` has them.
    pub fn json(&self) -> serde_json::Value {
        let mut all = self.score().map(Score::json).unwrap_or_default();
        if let Some(Judged { fakes, duplicates, residuals, .. }) = &self.judged {
            all.insert("parameters".into(), residuals.json());
            all.insert(
                "matching".into(),
                json!(if self.matching == Matching::Seeds { "seeds" } else { "tracks" }),
            );
            let rates = [("fake_rate", fakes), ("duplicate_rate", duplicates)];
            for (name, Histograms { by_eta, by_pt, .. }) in
                rates.iter().filter(|_| !self.is_forward)
            {
                all.extend([
                    (format!("{name}_by_eta"), json!(by_eta)),
                    (format!("{name}_by_pt"), json!(by_pt)),
                ]);
            }
        }
        let own = json!({
            "events": self.events,
            "tracks": self.tracks,
            "ms_per_event": self.ms_per_event(),
            "stage_ms": Map::from_iter(self.stages().map(|(name, ms)| (name.to_owned(), json!(ms)))),
            "counts": BTreeMap::from_iter(self.counts.iter().copied()),
            "quality": self.qualities,
            "hits_on_tracks": self.fits.hits_on_tracks(),
            "unfitted": self.fits.unfitted(),
            "chi2_per_ndf": self.fits.chi2_per_ndf(),
            "checks": self.checks(),
            "passed": self.passed(),
        });
        all.extend(
            [json!(self.conditions), own]
                .iter()
                .filter_map(|part| part.as_object().cloned())
                .flatten(),
        );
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
        self.headlines()
            .iter()
            .for_each(|(name, share)| _ = write!(text, "\n{name:<24}{share:>8}"));
        let verdict = if self.passed() { "passed" } else { "FAILED" };
        _ = write!(text, "\n{:<24}{verdict:>8}", "self-check");
        text
    }

    /// A page that needs no other file.
    pub fn html(&self) -> String {
        let counts = self
            .counts
            .iter()
            .map(|&(name, sum)| (name.replace('_', " "), sum as f64 / self.events as f64));
        let residuals = self.judged.as_ref().map(|judged| &judged.residuals);
        render(
            include_str!("report.html"),
            context! {
                report => Value::from(Serde(self.json())),
                is_forward => self.is_forward,
                decimals => self.decimals(),
                headlines => Value::from(Serde(self.headlines())),
                counts => Value::from(Serde(Vec::from_iter(counts))),
                stages => Value::from(Serde(Vec::from_iter(self.stages()))),
                plots => Value::from(Serde(self.judged.as_ref().map(Judged::plots))),
                pulls => Value::from(Serde(residuals.map(Residuals::table))),
                pull_plots => Value::from(Serde(residuals.map(Residuals::plots))),
                picture => Value::from(Serde(&self.picture)),
            },
        )
    }

    /// Of a time in ms. An event in a forward spectrometer takes far less than one.
    fn decimals(&self) -> usize {
        if self.is_forward { 3 } else { 1 }
    }

    fn stages(&self) -> impl Iterator<Item = (&'static str, f64)> {
        self.seconds.iter().map(|&(name, seconds)| (name, 1e3 * seconds / self.events as f64))
    }

    fn headlines(&self) -> Vec<(&'static str, String)> {
        let shares = self.score().into_iter().flat_map(|score| {
            let [first, second] = match score.forward() {
                Some(own) => {
                    [("efficiency", score.efficiency()), ("right sides", own.right_sides())]
                }
                None => [
                    ("efficiency above 1 GeV", score.efficiency()),
                    ("efficiency at 0.5–1 GeV", score.efficiency_low_pt()),
                ],
            };
            [first, second, ("fakes", score.fake_rate()), ("duplicates", score.duplicate_rate())]
        });
        let text = |share: Option<f64>| {
            share.map_or("none".into(), |share| format!("{:.2}%", 100.0 * share))
        };
        let own = [
            ("hits on tracks", self.fits.hits_on_tracks()),
            ("unfitted tracks", self.fits.unfitted()),
        ];
        let shares =
            shares.chain(own.map(|(name, share)| (name, share.is_finite().then_some(share))));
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
