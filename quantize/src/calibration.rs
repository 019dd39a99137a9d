//! Gives each hidden neuron the whole range of a byte.

use crate::rounding::CEILING;
use crate::{FloatNetwork, Quantizer};

/// Gives the network rescaled, with its function unchanged, so that each neuron's largest activation on these rows of
/// codes is code 255, and a quantizer for it.
pub fn calibrate(network: &FloatNetwork, codes: &[u8]) -> (FloatNetwork, Quantizer) {
    let trace = network.trace(codes, f32::INFINITY);
    let mut scaled = network.clone();
    for (layer, activations) in trace[1..trace.len() - 1].iter().enumerate() {
        let peaks = activations.row_iter().map(|neuron| neuron.max());
        // A neuron that all but never fires keeps its scale: stretching it would only amplify it
        // on inputs that the sample lacks.
        let least = 1e-3 * activations.max();
        scaled.rescale(layer, peaks.map(|peak| if peak > least { CEILING / peak } else { 1.0 }));
    }
    let quantizer = Quantizer::new(&scaled, codes);
    (scaled, quantizer)
}

#[cfg(test)]
mod tests {
    use nalgebra::DMatrix;

    use super::*;

    #[test]
    fn rescaling_fills_the_range_and_keeps_the_function() {
        let hidden = DMatrix::from_vec(2, 3, vec![10.0, 1.0, -0.1, 0.15, 0.0, -1.0]);
        let network =
            FloatNetwork::new(vec![hidden, DMatrix::from_vec(4, 1, vec![0.1, 3.0, 5.0, 0.5])])
                .unwrap();
        let codes: Vec<u8> = (0..=255).collect();
        let (scaled, _) = calibrate(&network, &codes);
        let hidden = &scaled.trace(&codes, f32::INFINITY)[1];
        let peaks = Vec::from_iter(hidden.row_iter().map(|row| row.max()));
        assert!(peaks[..2].iter().all(|peak| (peak - CEILING).abs() < 1e-6) && peaks[2] == 0.0);
        let (before, after) = (network.infer(&codes), scaled.infer(&codes));
        assert!(before.iter().zip(after).all(|(a, b)| (a - b).abs() < 1e-5));
    }
}
