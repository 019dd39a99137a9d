//! A reconstruction's checks of itself. They fail where its tracks contradict what it was told of the setup.

mod check;
mod layers;
mod momenta;
mod truth;

use gainsmith_events::Hit;
use serde::{Deserialize, Serialize};

pub use self::check::SelfCheck;
use self::check::{EFFICIENCY_PT, LIKELY_MISREAD, share};
pub(super) use self::layers::LayerHits;
pub(super) use self::momenta::Momenta;
use super::sample::Sample;
use super::summary::TrackSummary;
use super::{Conditions, MeasuredMaterial};
use crate::{figure, percent};

/// So many hits must give tracks, and so many tracks have figures that chance does not decide.
const FEWEST_HITS: u64 = 500;
const FEWEST_TRACKS: u64 = 30;
/// The least share of the hits that lies on tracks above this pT in GeV. It falls with the cube of a higher least pT.
const HITS_ON_TRACKS: (f64, f64) = (0.01, 0.5);
/// The largest share of the events that may have next to no track, or come from elsewhere than the beam spot.
const ODD_EVENTS: f64 = 0.02;
/// The largest share of the tracks that may have no fit.
const UNFITTED: f64 = 0.05;
/// The range of the median χ²/ndf.
const CHI2: [f64; 2] = [0.25, 2.0];
/// Standard deviations that are read as variances leave no error under so many mm. Then χ²/ndf must reach this.
const COARSE: (f64, f64) = (0.05, 0.6);
/// Somebody else's tracks may be mostly fakes, so that only this share of them must fit.
const TRUE_CANDIDATES: f64 = 0.1;
/// The measured material may be so many times as thick or as thin as a description with passive material says.
const MATERIAL_RATIO: f64 = 2.0;
/// No layer of a tracker has so many radiation lengths.
const MAX_X0: f64 = 0.25;
/// A field is rough if tracks bend by this share more or less at an end of the detector than it makes them.
const ROUGH_FIELD: f64 = 0.05;
/// It is wrong if they do by this share.
const WRONG_FIELD: f64 = 0.55;
/// So many standard deviations of such a share are put down to chance.
const FIELD_SIGMAS: f64 = 4.0;
/// Fewer kinks than this do not show the material.
const FEWEST_KINKS: f64 = 100.0;

/// What the tracks say without truth.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Fits {
    events: u64,
    /// The number of events with many hits and next to no track.
    barren_events: u64,
    pub off_beam_events: u64,
    hits: u64,
    track_hits: u64,
    tracks: u64,
    unfitted: u64,
    chi2_per_ndf: Sample,
    /// Whether any hit has an error under that of [`COARSE`].
    has_fine_hits: bool,
}

impl Conditions {
    /// Whether most particles' tracks were sought, in a barrel and its discs.
    pub(super) fn seeks_most_tracks(&self) -> bool {
        self.min_pt.is_some_and(|min_pt| min_pt <= EFFICIENCY_PT)
    }

    /// The least share of the hits on tracks, or `None` if the tracks were given and need not hold the event's hits.
    fn least_hits_on_tracks(&self) -> Option<f64> {
        let (share, min_pt) = HITS_ON_TRACKS;
        let softer = self.min_pt.map_or(1.0, |sought| (min_pt / sought).min(1.0));
        self.candidates.is_none().then_some(share * softer.powi(3))
    }
}

impl Fits {
    pub fn add(&mut self, conditions: &Conditions, hits: &[Hit], tracks: &[TrackSummary]) {
        let is_fine = |variance: f64| variance > 0.0 && variance < COARSE.0 * COARSE.0;
        self.has_fine_hits |= hits.iter().flat_map(|hit| hit.variance).any(is_fine);
        let hits = hits.len() as u64;
        let on_tracks = tracks.iter().map(|track| track.hits.len() as u64).sum();
        let is_barren = |least| must_show_tracks(hits, least) && share(on_tracks, hits) < least;
        let least = conditions.least_hits_on_tracks();
        self.barren_events += u64::from(least.is_some_and(|least| is_barren(0.25 * least)));
        self.events += 1;
        self.hits += hits;
        self.track_hits += on_tracks;
        self.tracks += tracks.len() as u64;
        self.unfitted += tracks.iter().filter(|track| track.perigee.is_none()).count() as u64;
        let ratios = tracks.iter().map(|track| track.chi2_per_ndf);
        ratios.filter(|ratio| ratio.is_finite()).for_each(|ratio| self.chi2_per_ndf.add(ratio));
    }

    pub fn absorb(&mut self, other: Self) {
        self.events += other.events;
        self.barren_events += other.barren_events;
        self.off_beam_events += other.off_beam_events;
        self.hits += other.hits;
        self.track_hits += other.track_hits;
        self.tracks += other.tracks;
        self.unfitted += other.unfitted;
        self.has_fine_hits |= other.has_fine_hits;
        self.chi2_per_ndf.absorb(other.chi2_per_ndf);
    }

    /// The share of the hits that lie on tracks, or NaN without hits.
    pub fn hits_on_tracks(&self) -> f64 {
        share(self.track_hits, self.hits)
    }

    /// The share of the tracks that have no fit, or NaN without tracks.
    pub fn unfitted(&self) -> f64 {
        share(self.unfitted, self.tracks)
    }

    /// The median χ²/ndf, or NaN without fits.
    pub fn chi2_per_ndf(&self) -> f64 {
        self.chi2_per_ndf.quantile(0.5).unwrap_or(f64::NAN)
    }

    /// The checks for which there are enough hits and tracks.
    pub fn checks(&self, conditions: &Conditions) -> Vec<SelfCheck> {
        let (mut checks, is_given) = (Vec::new(), conditions.candidates.is_some());
        let least = conditions.least_hits_on_tracks();
        if let Some(least) = least.filter(|&least| must_show_tracks(self.hits, least)) {
            let found = self.hits_on_tracks();
            checks.push(SelfCheck::new("hits_on_tracks", found, [least, 1.0], || {
                format!(
                    "only {} of the hits lie on tracks. {LIKELY_MISREAD}, a beam that is far from the centre, or a least \
                     pT that no particle has",
                    percent(found)
                )
            }));
            if found >= least {
                let fault = "have many hits and next to no track";
                let causes = format!("{LIKELY_MISREAD}, or a beam that has moved");
                checks.push(self.odd_events("barren_events", self.barren_events, fault, &causes));
            }
        }
        if self.tracks >= FEWEST_TRACKS {
            let most = if is_given { 1.0 - TRUE_CANDIDATES } else { UNFITTED };
            checks.push(SelfCheck::new("unfitted", self.unfitted(), [0.0, most], || {
                format!(
                    "{} of the tracks could not be fitted. Likely causes are a field map that does not cover the detector, \
                     another field or detector, or tracks with too few hits",
                    percent(self.unfitted())
                )
            }));
        }
        if self.chi2_per_ndf.count() >= FEWEST_TRACKS {
            checks.push(self.check_chi2(is_given));
        }
        if conditions.beam_spot.is_some() && self.events > 0 {
            let advice = "The beam spot is measured once, from the first events, unless it is stated: give each place of the \
                          beam a folder of its own";
            let fault = "do not come from the beam spot";
            checks.push(self.odd_events("off_beam_events", self.off_beam_events, fault, advice));
        }
        checks
    }

    fn check_chi2(&self, is_given: bool) -> SelfCheck {
        let best = self.chi2_per_ndf.quantile(TRUE_CANDIDATES).filter(|_| is_given);
        let median = self.chi2_per_ndf();
        let are_fakes = median > CHI2[1] && best.is_some_and(|best| best < 0.5 * CHI2[1]);
        let least = if self.has_fine_hits { CHI2[0] } else { COARSE.1 };
        let range = [least, if are_fakes { f64::MAX } else { CHI2[1] }];
        SelfCheck::new("chi2_per_ndf", median, range, || {
            format!(
                "the median χ²/ndf is {}, where true errors give about 1. {LIKELY_MISREAD}, or a tuning with other material",
                figure(median)
            )
        })
    }

    fn odd_events(&self, name: &'static str, count: u64, fault: &str, causes: &str) -> SelfCheck {
        SelfCheck::new(name, share(count, self.events), [0.0, ODD_EVENTS], || {
            format!("{count} of the {} events {fault}. {causes}", self.events)
        })
    }
}

impl MeasuredMaterial {
    /// A wrong field looks like other material, so the two are compared unless the truth shows the field.
    pub(super) fn checks(&self, knows_momenta: bool) -> Vec<SelfCheck> {
        let Self { kinks, x0, over_described, .. } = *self;
        let thickness = SelfCheck::new("material_x0", x0, [0.0, MAX_X0], || {
            format!(
                "the tracks scatter as if a layer had {} radiation lengths. Likely causes are a field that is given too \
                 strong, as in kG for T, or modules that are not where the detector has them",
                figure(x0)
            )
        });
        let ratio = over_described.filter(|_| !knows_momenta).map(|ratio| {
            SelfCheck::new("material_over_described", ratio, [MATERIAL_RATIO.recip(), MATERIAL_RATIO], || {
                format!(
                    "the tracks scatter as in {} times the described material. Likely causes are a field that is given {} \
                     times as strong as it was, wrong variances, or a description with other material",
                    figure(ratio),
                    figure(ratio.sqrt())
                )
            })
        });
        let excess = self.sure_field_excess();
        let shape = SelfCheck::new("field_shape", excess, [-WRONG_FIELD, WRONG_FIELD], || {
            misshapen(excess)
        });
        [thickness]
            .into_iter()
            .chain(ratio)
            .chain([shape])
            .filter(|_| kinks >= FEWEST_KINKS)
            .collect()
    }

    /// What a user should know of a field whose shape is a little wrong, but passes its check.
    pub fn field_warning(&self) -> Option<String> {
        let excess = self.sure_field_excess();
        (ROUGH_FIELD..=WRONG_FIELD).contains(&excess.abs()).then(|| misshapen(excess))
    }

    /// The larger excess of both ends, less what its error could explain.
    fn sure_field_excess(&self) -> f64 {
        let sure = |end: usize| {
            let (excess, error) = (self.field_excess[end], self.field_excess_error[end]);
            (excess.abs() - FIELD_SIGMAS * error).max(0.0).copysign(excess)
        };
        if sure(0).abs() > sure(1).abs() { sure(0) } else { sure(1) }
    }
}

fn misshapen(excess: f64) -> String {
    format!(
        "at an end of the detector the tracks bend at least {:.0}% {} than the given field makes them, compared with its centre, \
         so forward momenta are biased. The likely cause is a field of another shape: give its map",
        100.0 * excess.abs(),
        if excess < 0.0 { "less" } else { "more" }
    )
}

/// Whether chance cannot leave less than this share of so many hits on tracks.
fn must_show_tracks(hits: u64, least: f64) -> bool {
    hits as f64 * least >= FEWEST_HITS as f64 * HITS_ON_TRACKS.0
}
