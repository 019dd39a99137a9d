//! A second opinion: the saved float network is read and run without burn, and without gainsmith's reader.

use gainsmith_quantize::{CODES_PER_UNIT, DMatrix, FloatNetwork};
use safetensors::{Dtype, SafeTensors};

use crate::Error;
use crate::graph::Graph;

/// Two f32 libraries that sum in different orders agree far better than this share of the range.
const TOLERANCE: f32 = 1e-4;

/// Runs the tensors under `prefix` in the safetensors file `saved` as PyTorch would, and `network` through burn, on
/// rows of codes. Returns their largest difference as a share of the largest output, or an error if that is more than
/// rounding.
pub fn cross_check(
    saved: &[u8],
    prefix: &str,
    network: &FloatNetwork,
    codes: &[u8],
) -> Result<f32, Error> {
    let burn = Graph::float(network, codes).outputs();
    let second = run_saved(saved, prefix, network, codes).ok_or(Error::Unreadable)?;
    let range = burn.iter().fold(f32::MIN_POSITIVE, |range, output| range.max(output.abs()));
    let differences = burn.iter().zip(&second).map(|(a, b)| (a - b).abs() / range);
    // `total_cmp` ranks NaN above every number.
    let worst = differences.max_by(f32::total_cmp).unwrap_or(f32::NAN);
    let agrees = worst <= TOLERANCE && burn.len() == second.len();
    if agrees { Ok(worst) } else { Err(Error::Disagreement(worst)) }
}

/// Gives a column of outputs for each row of codes.
fn run_saved(
    saved: &[u8],
    prefix: &str,
    network: &FloatNetwork,
    codes: &[u8],
) -> Option<DMatrix<f32>> {
    let file = SafeTensors::deserialize(saved).ok()?;
    let inputs = codes.iter().map(|&code| f32::from(code) / CODES_PER_UNIT);
    let mut values =
        DMatrix::from_iterator(network.inputs(), codes.len() / network.inputs(), inputs);
    for layer in 0..network.layers().len() {
        let load = |part: &str, shape: &dyn Fn(usize) -> Vec<usize>| {
            let tensor = file.tensor(&format!("{prefix}.{layer}.{part}")).ok()?;
            let rows = *tensor.shape().first()?;
            let numbers: Vec<f32> = bytemuck::pod_collect_to_vec(tensor.data());
            (tensor.dtype() == Dtype::F32 && tensor.shape() == shape(rows))
                .then(|| DMatrix::from_row_slice(rows, numbers.len() / rows, &numbers))
        };
        let weights = load("weight", &|outputs| vec![outputs, values.nrows()])?;
        let biases = load("bias", &|_| vec![weights.nrows()])?;
        values = weights * if layer == 0 { values } else { values.map(|sum| sum.max(0.0)) };
        values.column_iter_mut().for_each(|mut sums| sums += biases.column(0));
    }
    Some(values)
}

#[cfg(test)]
mod tests {
    use gainsmith_files::tensors::{Format, TensorWriter};

    use super::*;

    #[test]
    fn the_saved_network_is_confirmed_and_no_other() {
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
        let check = |prefix, twist| cross_check(&saved, prefix, &network(twist), &codes);
        assert!(check("float", 0.0).unwrap() < 1e-6);
        assert!(matches!(check("float", 0.01), Err(Error::Disagreement(_))));
        assert!(matches!(check("other", 0.0), Err(Error::Unreadable)));
    }
}
