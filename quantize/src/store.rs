//! Networks as tensors named `PREFIX.LAYER.weight` and so on, in PyTorch's `[outputs, inputs]`.

use gainsmith_files::Result;
use gainsmith_files::tensors::{TensorFile, TensorWriter};
use nalgebra::DMatrix;

use crate::{FloatNetwork, IntLayer, IntNetwork};

impl FloatNetwork {
    /// Adds this network's tensors to a file.
    pub fn write(&self, prefix: &str, file: &mut TensorWriter) -> Result<()> {
        for (index, layer) in self.layers().iter().enumerate() {
            let inputs = layer.nrows() - 1;
            for neuron in layer.as_slice().chunks(inputs + 1) {
                file.append(&format!("{prefix}.{index}.weight"), &[inputs], &neuron[..inputs])?;
                file.append(&format!("{prefix}.{index}.bias"), &[], &neuron[inputs..])?;
            }
        }
        Ok(())
    }

    /// Reads what [`Self::write`] wrote.
    pub fn read(prefix: &str, file: &TensorFile) -> Result<Self> {
        let layer = |name: String| {
            let [outputs, inputs] = file.shape(&format!("{name}.weight"))?;
            let weights = file.tensor::<f32>(&format!("{name}.weight"), &[outputs, inputs])?;
            let biases = file.tensor::<f32>(&format!("{name}.bias"), &[outputs])?;
            let parameter = |input, neuron| {
                if input < inputs { weights[neuron * inputs + input] } else { biases[neuron] }
            };
            Ok(DMatrix::from_fn(inputs.saturating_add(1), outputs, parameter))
        };
        let layers = layer_names(prefix, file).map(layer).collect::<Result<_>>()?;
        Self::new(layers).map_err(|error| file.error_in(&format!("{prefix}.*"), error))
    }
}

impl IntNetwork {
    /// Adds this network's tensors to a file.
    pub fn write(&self, prefix: &str, file: &mut TensorWriter) -> Result<()> {
        for (index, layer) in self.layers().iter().enumerate() {
            file.append(&format!("{prefix}.{index}.weight"), &[layer.inputs()], &layer.weights)?;
            file.append(&format!("{prefix}.{index}.bias"), &[], &layer.biases)?;
            if !layer.shifts.is_empty() {
                file.append(&format!("{prefix}.{index}.shift"), &[], &layer.shifts)?;
            }
        }
        file.append(&format!("{prefix}.scale"), &[], self.scales())
    }

    /// Reads what [`Self::write`] wrote.
    pub fn read(prefix: &str, file: &TensorFile) -> Result<Self> {
        let layer = |name: String| {
            let [outputs, inputs] = file.shape(&format!("{name}.weight"))?;
            let shift = format!("{name}.shift");
            let weights = file.tensor(&format!("{name}.weight"), &[outputs, inputs])?.into();
            let biases = file.tensor(&format!("{name}.bias"), &[outputs])?.into();
            let shifts = file.contains(&shift).then(|| file.tensor(&shift, &[outputs]));
            Ok(IntLayer { weights, biases, shifts: shifts.transpose()?.unwrap_or_default().into() })
        };
        let layers: Vec<IntLayer> = layer_names(prefix, file).map(layer).collect::<Result<_>>()?;
        let outputs = layers.last().map_or(0, IntLayer::outputs);
        let scales = file.tensor(&format!("{prefix}.scale"), &[outputs])?.into();
        Self::new(layers, scales).map_err(|error| file.error_in(&format!("{prefix}.*"), error))
    }
}

fn layer_names(prefix: &str, file: &TensorFile) -> impl Iterator<Item = String> {
    (0..)
        .map(move |index| format!("{prefix}.{index}"))
        .take_while(|name| file.contains(&format!("{name}.weight")))
}
