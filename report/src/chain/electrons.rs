//! How well a fit gives the momenta of electrons.

use gainsmith_events::Particle;
use gainsmith_physics::index::QOP;
use gainsmith_physics::{ParticleKind, State};
use serde::Serialize;

use crate::chart::Axis::{Linear, Logarithmic};
use crate::chart::Style::{Dots, Line};
use crate::chart::{BLUE, Chart, Figure, ORANGE};
use crate::tracks::Sample;

/// The electrons that count: the least pT in GeV, and the largest radius of birth in mm.
const MIN_PT: f64 = 1.0;
const MAX_RADIUS: f64 = 15.0;
/// The width of a bin of p_fit / p_true, and the number of bins from 0.
const BINS: (f64, usize) = (0.025, 60);

/// The found electrons of one reconstruction.
#[derive(Default)]
pub(super) struct Tally {
    /// The size of each relative error of the momentum.
    errors: Sample,
    within_10_percent: u64,
    within_1_sigma: u64,
    bins: Vec<u64>,
}

/// What they show.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Momenta {
    pub electrons: usize,
    pub momentum_error_68: f64,
    pub momentum_within_10_percent: f64,
    pub qop_within_1_sigma: f64,
    /// The middle of each bin of p_fit / p_true, and its percentage of the electrons.
    #[serde(skip)]
    histogram: Vec<(f64, f64)>,
}

impl Tally {
    pub fn add(&mut self, particle: &Particle, fitted: &State) {
        let is_prompt = particle.pt() > MIN_PT && particle.vertex.xy().norm() < MAX_RADIUS;
        if !(is_prompt && ParticleKind::of_mass(particle.mass).radiates()) {
            return;
        }
        let (truth, qop) = (particle.charge / particle.momentum.norm(), fitted.parameters[QOP]);
        let error = (truth / qop - 1.0).abs();
        self.errors.add(error);
        self.within_10_percent += u64::from(error < 0.1);
        self.within_1_sigma += u64::from((qop - truth).abs() < fitted.sigmas()[QOP]);
        self.bins.resize(BINS.1, 0);
        self.bins.get_mut((truth / qop / BINS.0) as usize).into_iter().for_each(|bin| *bin += 1);
    }

    pub fn finish(&self) -> Momenta {
        let share = |count: u64| count as f64 / self.errors.count() as f64;
        let point = |(k, &count): (usize, &u64)| ((k as f64 + 0.5) * BINS.0, 100.0 * share(count));
        Momenta {
            electrons: self.errors.count() as usize,
            momentum_error_68: self.errors.quantile(0.68).unwrap_or(f64::NAN),
            momentum_within_10_percent: share(self.within_10_percent),
            qop_within_1_sigma: share(self.within_1_sigma),
            histogram: self.bins.iter().enumerate().map(point).collect(),
        }
    }
}

/// The distribution of p_fit / p_true with the model and without it, on both kinds of axis.
pub(super) fn figures([model, baseline]: [&Momenta; 2]) -> [Figure; 2] {
    let axes = [
        (Linear("electrons (%)"), Line, "The momentum"),
        (Logarithmic("electrons (%)"), Dots, "Its tails"),
    ];
    axes.map(|(axis, style, title)| {
        Chart::new(Linear("p_fit / p_true"), axis)
            .plot("baseline", ORANGE, style, baseline.histogram.iter().copied())
            .plot("with the model", BLUE, style, model.histogram.iter().copied())
            .figure(title, "Of the found electrons above 1 GeV, in bins of 0.025.")
    })
}
