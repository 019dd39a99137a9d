//! The encodings behind one interface.

use gainsmith_physics::{GainMatrix, Measurement, State};
use rand::Rng;
use serde::{Deserialize, Serialize};

use super::axes::Axes;
use super::case::Case;
use super::compact::{Compact, Innovation};
use super::limits::{MAX_INPUTS, OUTPUTS};
use super::raw::Raw;
use super::residual::{Domain, Normalised, Residual};
use super::{raw, residual};
use crate::ramp::Ramp;

/// How updates become codes and outputs become gains, and for which updates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Encoding(pub(crate) Scheme);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scheme {
    Residual(Residual),
    Raw(Box<Raw>),
    Compact(Compact),
}

/// An update as the network sees it.
#[derive(Clone, Copy, Debug)]
pub struct Encoded {
    codes: [u8; MAX_INPUTS],
    inputs: usize,
    axes: Axes,
    decoder: Decoder,
}

/// What turns the outputs into a gain.
#[derive(Clone, Copy, Debug)]
enum Decoder {
    Residual(Normalised, Domain),
    Raw,
    Compact(Innovation),
}

impl Encoding {
    /// `residual`, `raw` or `compact`.
    pub(crate) fn name(&self) -> &'static str {
        match self.0 {
            Scheme::Residual(_) => "residual",
            Scheme::Raw(_) => "raw",
            Scheme::Compact(_) => "compact",
        }
    }

    /// The number of real features that its inputs are made from.
    pub(crate) fn features(&self) -> usize {
        match self.0 {
            Scheme::Residual(_) => residual::FEATURES,
            Scheme::Raw(_) => raw::FEATURES,
            Scheme::Compact(_) => 1,
        }
    }

    /// The number of its network's outputs.
    pub(crate) fn outputs(&self) -> usize {
        if self.is_compact() { 1 } else { OUTPUTS }
    }

    pub(crate) fn is_compact(&self) -> bool {
        matches!(self.0, Scheme::Compact(_))
    }

    pub(crate) fn encode(&self, predicted: &State, measurement: &Measurement) -> Option<Encoded> {
        let axes = Axes::of(measurement)?;
        let v = axes.local_covariance(measurement);
        let encoded = |features: &[f32], decoder| {
            let mut codes = [0; MAX_INPUTS];
            codes.iter_mut().zip(self.ramps()).for_each(|(code, ramp)| *code = ramp.code(features));
            Encoded { codes, inputs: self.ramps().len(), axes, decoder }
        };
        match &self.0 {
            Scheme::Residual(Residual { domain, .. }) => Normalised::new(&predicted.covariance, v)
                .filter(|update| update.is_inside(domain))
                .map(|update| encoded(&update.features(), Decoder::Residual(update, *domain))),
            Scheme::Raw(raw) => Some(raw::features(predicted, v))
                .filter(|f| raw.contains(f))
                .map(|f| encoded(&f, Decoder::Raw)),
            Scheme::Compact(compact) => compact
                .innovation(&predicted.covariance, v)
                .map(|update| encoded(&[update.rho_squared], Decoder::Compact(update))),
        }
    }

    /// Whether the encoding holds only usable numbers, and feeds a network of this many inputs.
    pub(crate) fn is_valid_for(&self, inputs: usize) -> bool {
        let limits = match &self.0 {
            Scheme::Residual(Residual { domain: d, .. }) => {
                vec![d.max_rho, d.max_amplification, d.max_magnification]
            }
            Scheme::Raw(raw) => [raw.domain.as_flattened(), &raw.mean_x].concat(),
            Scheme::Compact(limits) => vec![limits.max_rho_squared, limits.max_magnification],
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
            Scheme::Compact(compact) => &compact.ramps,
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
        self.axes.measured_gain(&match &self.decoder {
            Decoder::Residual(update, _) => update.gain(outputs),
            Decoder::Raw => std::array::from_fn(|row| [outputs[2 * row], outputs[2 * row + 1]]),
            Decoder::Compact(update) => update.gain(outputs[0]),
        })
    }

    /// Whether the update meets the one limit of the domain that needs the outputs.
    pub(crate) fn is_benign(&self, outputs: &[f32; OUTPUTS]) -> bool {
        match &self.decoder {
            Decoder::Residual(update, domain) => update.is_benign(outputs, domain),
            Decoder::Raw => true,
            Decoder::Compact(update) => update.is_benign(outputs[0]),
        }
    }

    /// The stand-in for S⁻¹ of the compact encoding, on the axes loc0 and loc1.
    pub(super) fn weight(&self, outputs: &[f32; OUTPUTS]) -> Option<[f32; 3]> {
        if let Decoder::Compact(update) = &self.decoder { update.weight(outputs[0]) } else { None }
    }
}
