//! A second opinion: candle reads the saved float network and runs it without burn.

use candle_core::safetensors::SliceSafetensors;
use candle_core::{Device, Tensor};
use gainsmith_quantize::{CODES_PER_UNIT, FloatNetwork};

use crate::Error;
use crate::graph::Graph;

/// Two f32 libraries that sum in different orders agree far better than this share of the range.
const TOLERANCE: f32 = 1e-4;

/// Runs the tensors under `prefix` in the safetensors file `saved` through candle, and `network`
/// through burn, on rows of codes. Returns their largest difference as a share of the largest
/// output, or an error if that is more than rounding.
pub fn cross_check(
    saved: &[u8],
    prefix: &str,
    network: &FloatNetwork,
    codes: &[u8],
) -> Result<f32, Error> {
    let burn = Graph::float(network, codes).outputs();
    let candle =
        run_in_candle(saved, prefix, network, codes).map_err(|e| Error::Candle(e.to_string()))?;
    let range = burn.iter().fold(f32::MIN_POSITIVE, |range, output| range.max(output.abs()));
    let differences = burn.iter().zip(&candle).map(|(a, b)| (a - b).abs() / range);
    // `total_cmp` ranks NaN above every number.
    let worst = differences.max_by(f32::total_cmp).unwrap_or(f32::NAN);
    if worst <= TOLERANCE && burn.len() == candle.len() {
        Ok(worst)
    } else {
        Err(Error::Disagreement(worst))
    }
}

fn run_in_candle(
    saved: &[u8],
    prefix: &str,
    network: &FloatNetwork,
    codes: &[u8],
) -> candle_core::Result<Vec<f32>> {
    let file = SliceSafetensors::new(saved)?;
    let inputs = codes.iter().map(|&code| f32::from(code) / CODES_PER_UNIT).collect();
    let mut values =
        Tensor::from_vec(inputs, (codes.len() / network.inputs(), network.inputs()), &Device::Cpu)?;
    for index in 0..network.layers().len() {
        let load = |part| file.load(&format!("{prefix}.{index}.{part}"), &Device::Cpu);
        let inputs = if index == 0 { values } else { values.relu()? };
        values = inputs.matmul(&load("weight")?.t()?)?.broadcast_add(&load("bias")?)?;
    }
    values.flatten_all()?.to_vec1()
}

#[cfg(test)]
mod tests {
    use gainsmith_files::tensors::{Format, TensorWriter};
    use gainsmith_quantize::DMatrix;

    use super::*;

    #[test]
    fn candle_confirms_the_saved_network_and_no_other() {
        let network = |twist: f32| {
            let layer = |rows, columns| {
                DMatrix::from_fn(rows, columns, |i, j| ((3 * i + 5 * j) as f32 + twist).sin())
            };
            FloatNetwork::new(vec![layer(4, 6), layer(7, 2)]).unwrap()
        };
        let mut file =
            TensorWriter::new(Format { name: "test", version: 1, max_bytes: 0 }, "unused");
        network(0.0).write("float", &mut file).unwrap();
        let (saved, codes) = (file.into_bytes(&()).unwrap(), Vec::from_iter(0..240));
        assert!(cross_check(&saved, "float", &network(0.0), &codes).unwrap() < 1e-6);
        assert!(matches!(
            cross_check(&saved, "float", &network(0.01), &codes),
            Err(Error::Disagreement(_))
        ));
        assert!(matches!(
            cross_check(&saved, "other", &network(0.0), &codes),
            Err(Error::Candle(_))
        ));
    }
}
