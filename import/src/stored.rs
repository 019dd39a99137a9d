//! A network as JSON, in which a model keeps the one that it was imported from.

use gainsmith_quantize::DMatrix;
use serde::{Deserialize, Serialize};

use crate::network::{Step, linear};
use crate::{Activation, Network};

#[derive(Serialize, Deserialize)]
pub(crate) struct Stored {
    /// For each neuron of each layer, its weights and then its bias.
    layers: Vec<Vec<Vec<f64>>>,
    activations: Vec<String>,
    is_classifier: bool,
}

impl From<Network> for Stored {
    fn from(network: Network) -> Self {
        let neurons =
            |layer: &DMatrix<f64>| layer.as_slice().chunks(layer.nrows()).map(Vec::from).collect();
        Self {
            layers: network.layers.iter().map(neurons).collect(),
            activations: network.activations.iter().map(Activation::to_string).collect(),
            is_classifier: network.head.is_some(),
        }
    }
}

impl TryFrom<Stored> for Network {
    type Error = String;

    fn try_from(Stored { layers, activations, is_classifier }: Stored) -> Result<Self, String> {
        if layers.len() != activations.len() + 1 {
            return Err("it needs an activation between each two layers".into());
        }
        let mut steps = Vec::new();
        for (index, neurons) in layers.iter().enumerate() {
            let inputs = neurons.first().map_or(0, Vec::len).saturating_sub(1);
            if neurons.iter().any(|neuron| neuron.len() != inputs + 1) {
                return Err(format!("the neurons of layer {index} differ in length"));
            }
            let (name, weight) =
                (index.to_string(), |input: usize, neuron: usize| neurons[neuron][input]);
            let matrix =
                linear(&name, [inputs, neurons.len()], weight, |neuron| weight(inputs, neuron))?;
            steps.push(Step::Linear(name, matrix));
            if let Some(name) = activations.get(index) {
                let activation =
                    Activation::named(name).ok_or(format!("`{name}` is no activation"))?;
                steps.push(Step::Activate(activation));
            }
        }
        let network = Self::fold(&steps)?;
        Ok(if is_classifier { network.into_classifier() } else { network })
    }
}

impl Serialize for Network {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        Stored::from(self.clone()).serialize(out)
    }
}

impl<'de> Deserialize<'de> for Network {
    fn deserialize<D: serde::Deserializer<'de>>(text: D) -> Result<Self, D::Error> {
        Stored::deserialize(text)?.try_into().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_network_comes_back_as_it_was_and_a_damaged_one_is_refused() {
        let layer = |inputs: usize, outputs: usize| {
            Step::Linear(
                "layer".into(),
                DMatrix::from_fn(inputs + 1, outputs, |i, j| i as f64 - 0.3 * j as f64),
            )
        };
        let steps =
            [layer(2, 4), Step::Activate(Activation::LeakyRelu(0.25)), layer(4, 3), Step::Softmax];
        let network = Network::fold(&steps).unwrap();
        let stored = || Stored::from(network.clone());
        assert_eq!(Network::try_from(stored()).as_ref(), Ok(&network));
        let damages: [fn(&mut Stored); 4] = [
            |damaged| damaged.layers[0][1].clear(),
            |damaged| damaged.layers[0].truncate(3),
            |damaged| damaged.layers[1].clear(),
            |damaged| damaged.activations.clear(),
        ];
        for damage in damages {
            let mut damaged = stored();
            damage(&mut damaged);
            assert!(Network::try_from(damaged).is_err());
        }
    }
}
