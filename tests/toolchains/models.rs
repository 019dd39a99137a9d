//! Models of a table around networks that are made by hand or at random.

#[path = "../../quantize/tests/random/mod.rs"]
#[allow(dead_code, reason = "`verify` draws the codes here")]
mod random;

use gainsmith_quantize::{DMatrix, FloatNetwork, IntNetwork};
use gainsmith_surrogate::table::TableFile;
use gainsmith_surrogate::{ModelCard, Networks};
use serde_json::{Value, json};

/// A model around a random network of these widths.
pub fn random(seed: u64, widths: &[usize]) -> TableFile {
    around(&random::Random(seed).network(widths))
}

/// A model around a network. Its inputs are `x0`, `x1` and so on, from −128 to 127, and each one's
/// code is 128 more than its nearest integer. Its outputs are the network's, unscaled.
pub fn around(network: &IntNetwork) -> TableFile {
    let (inputs, outputs) = (network.inputs(), network.outputs());
    let column = |name: String| json!({"name": name, "logarithmic": false, "range": [-128, 127]});
    let ramp = |feature| json!({"feature": feature, "scale": 1, "offset": 128.5});
    let scaling = json!({
        "inputs": Value::from_iter((0..inputs).map(|k| column(format!("x{k}")))),
        "targets": Value::from_iter((0..outputs).map(|k| column(format!("y{k}")))),
        "ramps": Value::from_iter((0..inputs).map(ramp)),
        "outputs": vec![[1, 0]; outputs],
    });
    let layers = network.layers().iter().map(|l| DMatrix::zeros(l.inputs() + 1, l.outputs()));
    let float = &FloatNetwork::new(layers.collect()).expect("the same shape");
    let networks = Networks { float, calibrated: network, integer: network };
    let scaling = serde_json::from_value(scaling).expect("a scaling");
    TableFile::new(scaling, networks, ModelCard::default()).expect("a model")
}
