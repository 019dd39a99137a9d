//! What the header of a gain computes.

use gainsmith_physics::{Gain, GainMatrix, Measurement, State};
use gainsmith_quantize::IntNetwork;

use super::encoding::{Encoded, Encoding};
use super::limits::OUTPUTS;

/// Where a gain came from. The numbers are those of the header's `status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The gain is the network's.
    Network = 0,
    /// The gain is the closed form's: the update is one-dimensional, or outside the trained domain.
    Exact = 1,
    /// There is no gain: the covariances are not valid, and K is zero.
    Invalid = 2,
}

/// What the exported header computes.
#[derive(Clone, Debug, PartialEq)]
pub struct Surrogate {
    encoding: Encoding,
    network: IntNetwork,
}

impl Surrogate {
    /// Gives `None` unless the network has the inputs and outputs that the encoding needs.
    pub fn new(encoding: Encoding, network: IntNetwork) -> Option<Self> {
        (encoding.is_valid_for(network.inputs()) && network.outputs() == encoding.outputs())
            .then_some(Self { encoding, network })
    }

    /// The encoding, with its trained domain.
    pub fn encoding(&self) -> &Encoding {
        &self.encoding
    }

    /// The integer network.
    pub fn network(&self) -> &IntNetwork {
        &self.network
    }

    /// The gain of any update, as the header's `gain` gives it.
    pub fn evaluate(&self, predicted: &State, measurement: &Measurement) -> (Status, GainMatrix) {
        if let Some((encoded, outputs)) = self.infer(predicted, measurement) {
            return (Status::Network, encoded.gain(&outputs));
        }
        let exact = measurement.exact_gain(&predicted.covariance);
        exact.map_or((Status::Invalid, GainMatrix::zeros()), |gain| (Status::Exact, gain))
    }

    /// The encoded update and the network's outputs, or `None` where the closed form is used.
    pub fn infer(
        &self,
        predicted: &State,
        measurement: &Measurement,
    ) -> Option<(Encoded, [f32; OUTPUTS])> {
        self.run(predicted, measurement).filter(|(encoded, outputs)| encoded.is_benign(outputs))
    }

    pub(crate) fn run(
        &self,
        predicted: &State,
        measurement: &Measurement,
    ) -> Option<(Encoded, [f32; OUTPUTS])> {
        let encoded = self.encoding.encode(predicted, measurement)?;
        let mut outputs = [0.0; OUTPUTS];
        self.network.infer(encoded.codes(), &mut outputs[..self.network.outputs()]);
        Some((encoded, outputs))
    }
}

impl Gain for Surrogate {
    fn gain(&self, predicted: &State, measurement: &Measurement) -> Option<GainMatrix> {
        let (status, gain) = self.evaluate(predicted, measurement);
        (status != Status::Invalid).then_some(gain)
    }
}
