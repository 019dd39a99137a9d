//! The two encodings behind one interface.

use gainsmith_tracking::{GainMatrix, Measurement, State};
use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::gain::axes::Axes;
use crate::gain::harness::Case;
use crate::gain::raw::{self, Raw};
use crate::gain::residual::{self, Domain, Normalised, Residual};
use crate::ramp::Ramp;

/// The outputs of a network for the gain.
pub const OUTPUTS: usize = 12;
pub(crate) const MAX_INPUTS: usize = 64;

/// How updates become codes and outputs become gains, and for which updates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Encoding(pub(crate) Scheme);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scheme {
    Residual(Residual),
    Raw(Box<Raw>),
}

/// An update as the network sees it.
#[derive(Clone, Copy, Debug)]
pub struct Encoded {
    codes: [u8; MAX_INPUTS],
    inputs: usize,
    axes: Axes,
    residual: Option<(Normalised, Domain)>,
}

impl Encoding {
    /// `residual` or `raw`.
    pub fn name(&self) -> &'static str {
        match self.0 {
            Scheme::Residual(_) => "residual",
            Scheme::Raw(_) => "raw",
        }
    }

    /// The number of real features that its inputs are made from.
    pub fn features(&self) -> usize {
        match self.0 {
            Scheme::Residual(_) => residual::FEATURES,
            Scheme::Raw(_) => raw::FEATURES,
        }
    }

    pub(crate) fn encode(&self, predicted: &State, measurement: &Measurement) -> Option<Encoded> {
        let axes = Axes::of(measurement)?;
        let v = axes.local_covariance(measurement);
        let encoded = |features: &[f32], residual| {
            let mut codes = [0; MAX_INPUTS];
            codes.iter_mut().zip(self.ramps()).for_each(|(code, ramp)| *code = ramp.code(features));
            Encoded { codes, inputs: self.ramps().len(), axes, residual }
        };
        match &self.0 {
            Scheme::Residual(Residual { domain, .. }) => Normalised::new(&predicted.covariance, v)
                .filter(|update| update.is_inside(domain))
                .map(|update| encoded(&update.features(), Some((update, *domain)))),
            Scheme::Raw(raw) => Some(raw::features(predicted, v))
                .filter(|f| raw.contains(f))
                .map(|f| encoded(&f, None)),
        }
    }

    /// Whether it holds only usable numbers, and feeds a network of this many inputs.
    pub(crate) fn is_valid_for(&self, inputs: usize) -> bool {
        let limits = match &self.0 {
            Scheme::Residual(Residual { domain: d, .. }) => {
                vec![d.max_rho, d.max_amplification, d.max_magnification]
            }
            Scheme::Raw(raw) => [raw.domain.as_flattened(), &raw.mean_x].concat(),
        };
        let ramps = self.ramps();
        limits.iter().all(|limit| limit.is_finite())
            && ramps.iter().all(|ramp| ramp.is_valid(self.features()))
            && ramps.len() == inputs
            && inputs <= MAX_INPUTS
    }

    /// Gives a case values within the limits that this encoding has on single numbers.
    pub(super) fn move_into_range(&self, case: &mut Case, rng: &mut impl Rng) {
        if let Scheme::Raw(raw) = &self.0 {
            raw.fill(case, rng);
        }
    }

    fn ramps(&self) -> &[Ramp] {
        match &self.0 {
            Scheme::Residual(residual) => &residual.ramps,
            Scheme::Raw(raw) => &raw.ramps,
        }
    }
}

impl Encoded {
    /// The network's inputs.
    pub fn codes(&self) -> &[u8] {
        &self.codes[..self.inputs]
    }

    /// The gain that these outputs of a network stand for. It is affine in them.
    pub fn gain(&self, outputs: &[f32; OUTPUTS]) -> GainMatrix {
        self.axes.measured_gain(&match &self.residual {
            Some((update, _)) => update.gain(outputs),
            None => std::array::from_fn(|row| [outputs[2 * row], outputs[2 * row + 1]]),
        })
    }

    /// The one limit of the domain that needs the outputs.
    pub(crate) fn is_benign(&self, outputs: &[f32; OUTPUTS]) -> bool {
        self.residual.is_none_or(|(update, domain)| update.is_benign(outputs, &domain))
    }
}
