//! A regression of ReLUs, with its normalisation kept apart.

use gainsmith_files::{Error, Result, Source};
use gainsmith_quantize::{DMatrix, FloatNetwork};

use super::{Normalisation, Saved};
use crate::Network;

/// A network of linear layers, with a ReLU after each but the last.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Imported {
    /// It reads and writes the user's own numbers, and not codes.
    pub network: FloatNetwork,
    /// The name of each layer, in the order taken.
    pub layers: Vec<String>,
    /// Of what it reads.
    pub inputs: Normalisation,
    /// Of what it writes.
    pub outputs: Normalisation,
    /// What was passed over although the network might use it: vectors that are as long as its
    /// inputs or outputs, numbers that are named like a normalisation, and the buffers of a loss.
    pub unused: Vec<String>,
    /// What the file does not record, and had to be assumed.
    pub assumptions: Vec<String>,
}

impl Imported {
    /// The outputs for one row, both in the units of the user's table.
    pub fn infer(&self, row: &[f64]) -> Vec<f64> {
        let normalised = row
            .iter()
            .zip(self.inputs.pairs())
            .map(|(x, (mean, deviation))| (x - mean) / deviation);
        let mut values: Vec<f64> = normalised.collect();
        for (index, layer) in self.network.layers().iter().enumerate() {
            let floor = if index == 0 { f64::NEG_INFINITY } else { 0.0 };
            let inputs = || values.iter().map(|value| value.max(floor)).chain([1.0]);
            let sum =
                |neuron: &[f32]| neuron.iter().zip(inputs()).map(|(&w, x)| f64::from(w) * x).sum();
            values = layer.as_slice().chunks(layer.nrows()).map(sum).collect();
        }
        values
            .iter()
            .zip(self.outputs.pairs())
            .map(|(y, (mean, deviation))| y * deviation + mean)
            .collect()
    }

    /// On rows of the inputs and then the targets: the squared error over the variance, averaged
    /// over the targets that vary.
    pub fn unexplained_variance(&self, rows: &[f64]) -> f64 {
        let (inputs, outputs) = (self.network.inputs(), self.network.outputs());
        let rows = rows.chunks_exact(inputs + outputs);
        let targets = DMatrix::from_iterator(
            outputs,
            rows.len(),
            rows.clone().flat_map(|row| &row[inputs..]).copied(),
        );
        let errors = DMatrix::from_iterator(
            outputs,
            rows.len(),
            rows.flat_map(|row| self.infer(&row[..inputs])),
        ) - &targets;
        let varying = errors
            .row_iter()
            .zip(targets.row_iter())
            .filter(|(_, target)| target.min() < target.max());
        let shares =
            Vec::from_iter(varying.map(|(error, target)| {
                error.norm_squared() / target.len() as f64 / target.variance()
            }));
        shares.iter().sum::<f64>() / shares.len().max(1) as f64
    }
}

/// Reads a state dict, alone or nested in a checkpoint, or a whole module. `key` chooses among
/// several. A classifier, and any activation but ReLU, is refused: [`read`](crate::read) takes those.
pub fn import(source: Source, key: Option<&str>) -> Result<Imported> {
    let path = source.path().to_owned();
    let Saved { steps, inputs, outputs, unused, assumptions, .. } = Saved::read(source, key, None)?;
    let whole = Network::fold(&steps).map_err(|cause| Error::new(&path, cause))?;
    let network = whole.as_relu([&[]; 2]).filter(|_| whole.head().is_none()).ok_or_else(|| {
        Error::new(&path, format!("it is {}, and no plain regression of ReLUs", whole.describe()))
    })?;
    let layers = crate::network::layer_names(&steps);
    Ok(Imported { network, layers, inputs, outputs, unused, assumptions })
}
