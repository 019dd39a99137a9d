//! How far the fitted parameters of matched tracks lie from the truth: pulls and resolutions.

use gainsmith_events::Particle;
use gainsmith_physics::index::QOP;
use gainsmith_physics::{Field, State, Surface};
use plotters::style::RGBColor;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::sample::Sample;
use crate::chart::Axis::{self, Linear, Logarithmic};
use crate::chart::{BLUE, Chart, Figure, GREEN, GREY, ORANGE, Style};
use crate::tally::{Binning, Bins};

/// The key of each parameter, its name in a plot, and that of its resolution.
const PARAMETERS: [(&str, &str, &str, RGBColor); 5] = [
    ("d0", "d0", "d0 (mm)", BLUE),
    ("z0", "z0", "z0 (mm)", ORANGE),
    ("phi", "φ", "φ (rad)", GREEN),
    ("theta", "θ", "θ (rad)", GREY),
    ("qop", "q/p", "q/p (relative)", RGBColor(163, 74, 196)),
];
/// The particles that count: the least pT in GeV, the largest |η|, and the largest radius of birth in mm.
const MIN_PT: f64 = 0.5;
const MAX_ETA: f64 = 3.0;
const MAX_RADIUS: f64 = 24.0;

/// The pulls of each parameter, and then its errors.
type Samples = [[Sample; 5]; 2];

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Residuals {
    all: Samples,
    by_eta: Bins<Samples>,
    by_pt: Bins<Samples>,
    /// In a forward spectrometer every particle counts, and its momentum takes the place of its pT.
    #[serde(default)]
    is_forward: bool,
}

impl Residuals {
    pub fn new(is_forward: bool) -> Self {
        let [by_eta, by_pt] = [Binning::Linear(0.5), Binning::Logarithmic(5.0)].map(Bins::new);
        Self { all: Samples::default(), by_eta, by_pt, is_forward }
    }

    pub fn add(&mut self, field: &Field, particle: &Particle, fitted: &State) {
        let pt = if self.is_forward { particle.momentum.norm() } else { particle.pt() };
        let eta = particle.eta();
        let counts = self.is_forward
            || pt >= MIN_PT && eta.abs() < MAX_ETA && particle.vertex.xy().norm() < MAX_RADIUS;
        let Some(truth) = counts.then(|| particle.perigee(field)).flatten() else { return };
        let mut errors = Surface::perigee().difference(&fitted.parameters, &truth);
        let pulls = errors.component_div(&fitted.sigmas());
        errors[4] /= truth[4];
        for samples in [&mut self.all, self.by_eta.at(eta), self.by_pt.at(pt)] {
            for (samples, values) in samples.iter_mut().zip([pulls, errors]) {
                samples.iter_mut().zip(&values).for_each(|(sample, &value)| sample.add(value));
            }
        }
    }

    pub fn absorb(&mut self, other: Self) {
        let add = |samples: &mut Samples, more: Samples| {
            let pairs = samples.iter_mut().flatten().zip(more.into_iter().flatten());
            pairs.for_each(|(sample, more)| sample.absorb(more));
        };
        add(&mut self.all, other.all);
        self.by_eta.absorb(other.by_eta, add);
        self.by_pt.absorb(other.by_pt, add);
    }

    /// For each parameter: its name, its pulls' median and width, and its resolution.
    pub fn table(&self) -> Vec<(&'static str, [f64; 3])> {
        let rows = PARAMETERS.iter().enumerate();
        rows.filter_map(|(k, &(_, _, name, _))| Some((name, figures(&self.all, k)?))).collect()
    }

    /// The name of the parameter with the widest pulls, q/p aside, then their width and the number of tracks.
    pub fn widest_pull(&self) -> Option<(&'static str, f64, u64)> {
        let widths = self.table().into_iter().take(QOP).map(|(name, [_, width, _])| (name, width));
        let (name, width) = widths.max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some((name, width, self.all[0][0].count()))
    }

    pub fn json(&self) -> Value {
        let entry = |range: Option<[f64; 2]>, samples: &Samples| {
            let mut all = Map::from_iter(range.map(|range| ("range".to_owned(), json!(range))));
            all.insert("tracks".into(), samples[0][0].count().into());
            all.extend(PARAMETERS.iter().zip(0..).filter_map(|(&(key, ..), k)| {
                let [median, width, resolution] = figures(samples, k)?;
                let entry =
                    json!({ "pull_median": median, "pull_width": width, "resolution": resolution });
                Some((key.into(), entry))
            }));
            all
        };
        let [by_eta, by_pt] = [&self.by_eta, &self.by_pt]
            .map(|bins| bins.clone().finish(|range, samples| entry(Some(range), &samples)));
        let momentum = if self.is_forward { "by_p" } else { "by_pt" };
        json!({ "all": entry(None, &self.all), "by_eta": by_eta, momentum: by_pt })
    }

    pub fn plots(&self) -> Vec<Figure> {
        let plots = |name: &str, axis: Axis, bins: &Bins<Samples>| {
            let bins = bins.clone().finish(|range, samples| (axis.centre(range), samples));
            let mut pulls = Chart::new(axis, Linear("width"));
            let units = ["width (mm)", "width (rad)", "relative width"];
            let mut resolutions = units.map(|unit| Chart::new(axis, Logarithmic(unit)));
            for (k, &(_, short, _, colour)) in PARAMETERS.iter().enumerate() {
                let points = |column: usize| {
                    bins.iter().filter_map(move |(x, bin)| Some((*x, figures(bin, k)?[column])))
                };
                pulls = pulls.plot(short, colour, Style::LineWithDots, points(1));
                // The parameters come in pairs of one unit.
                resolutions[k / 2] =
                    resolutions[k / 2].clone().plot(short, colour, Style::LineWithDots, points(2));
            }
            let subjects = ["d0 and z0", "the angles", "q/p"];
            let resolutions = subjects.iter().zip(resolutions).map(|(subject, chart)| {
                let title = format!("Resolution of {subject} against {name}");
                chart.figure(&title, "The width of the fitted value less the true.")
            });
            let pulls = pulls.figure(
                &format!("Pull widths against {name}"),
                "They are 1 where the errors are true.",
            );
            Vec::from_iter([pulls].into_iter().chain(resolutions))
        };
        let (momentum, label) = if self.is_forward { ("p", "p (GeV)") } else { ("pT", "pT (GeV)") };
        let both = std::iter::zip(
            plots("η", Linear("η"), &self.by_eta),
            plots(momentum, Logarithmic(label), &self.by_pt),
        );
        both.flat_map(<[Figure; 2]>::from).collect()
    }
}

/// The median and the width of a parameter's pulls, and its resolution.
fn figures([pulls, errors]: &Samples, k: usize) -> Option<[f64; 3]> {
    let ([median, width], [_, resolution]) = (pulls[k].core()?, errors[k].core()?);
    Some([median, width, resolution])
}
