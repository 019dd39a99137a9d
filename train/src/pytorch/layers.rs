//! From the tensors of a state dict to a chain of linear layers.

use gainsmith_files::arrays::Array;
use gainsmith_quantize::{DMatrix, FloatNetwork, MAX_LAYERS, MAX_WIDTH};

struct Linear<'a> {
    name: &'a str,
    /// Inputs, then outputs.
    shape: [usize; 2],
    weight: &'a Array,
    bias: Option<&'a Array>,
}

/// The layers' names and their network. Every tensor's name begins with `prefix`.
pub(super) fn chain(
    tensors: &[&Array],
    prefix: &str,
) -> Result<(Vec<String>, FloatNetwork), String> {
    let parts = tensors.iter().map(|&array| {
        let name = &array.name[prefix.len()..];
        let (layer, part) = name.rsplit_once('.').unwrap_or(("", name));
        (layer, part, array)
    });
    let mut layers = Vec::new();
    for (name, part, array) in parts.clone() {
        let sibling = |wanted| {
            parts
                .clone()
                .find(|&(layer, part, _)| (layer, part) == (name, wanted))
                .map(|found| found.2)
        };
        let what = match (part, &array.shape[..]) {
            ("weight", &[outputs, inputs]) if !name.contains("embed") => {
                layers.push(Linear {
                    name,
                    shape: [inputs, outputs],
                    weight: array,
                    bias: sibling("bias"),
                });
                continue;
            }
            ("bias", _) if sibling("weight").is_some() => continue,
            _ if sibling("running_mean").is_some() => {
                "a batch norm, which `torch.nn.utils.fuse_linear_bn_eval` can fold away"
            }
            ("weight", [_, _]) => "an embedding",
            ("weight", [_]) => "a layer norm or a PReLU",
            ("weight", [_, _, ..]) => "a convolution",
            _ => "no linear layer",
        };
        return Err(format!(
            "layer `{name}` cannot be expressed: with `{}` of shape {:?} it is {what}. Only Linear and ReLU layers can",
            &array.name[prefix.len()..],
            array.shape
        ));
    }
    if !(2..=MAX_LAYERS).contains(&layers.len()) {
        return Err(format!(
            "a network has 2 to {MAX_LAYERS} linear layers, and this has {}",
            layers.len()
        ));
    }
    // safetensors sorts by name, which puts layer 10 before layer 2.
    if layers.is_sorted_by_key(|layer| &layer.weight.name) {
        layers.sort_by_key(|layer| natural(layer.name));
    }
    if !arrange(&mut layers, None) {
        let shapes: Vec<_> = layers
            .iter()
            .map(|Linear { name, shape: [from, to], .. }| format!("`{name}` {from} → {to}"))
            .collect();
        return Err(format!("the shapes of its layers form no chain: {}", shapes.join(", ")));
    }
    let matrices = layers.iter().map(Linear::matrix).collect::<Result<_, _>>()?;
    let network = FloatNetwork::new(matrices).map_err(|error| error.to_string())?;
    Ok((layers.iter().map(|layer| layer.name.to_owned()).collect(), network))
}

impl Linear<'_> {
    fn matrix(&self) -> Result<DMatrix<f32>, String> {
        let Self { name, shape: [inputs, outputs], weight, bias } = *self;
        if !self.shape.iter().all(|width| (1..=MAX_WIDTH).contains(width)) {
            return Err(format!(
                "layer `{name}` is {inputs} → {outputs}, and the limit is 1 to {MAX_WIDTH}"
            ));
        }
        if let Some(bias) = bias.filter(|bias| bias.shape != [outputs]) {
            return Err(format!(
                "layer `{name}` has {outputs} outputs, but a bias of shape {:?}",
                bias.shape
            ));
        }
        let matrix = DMatrix::from_fn(inputs + 1, outputs, |input, neuron| match bias {
            _ if input < inputs => weight.values[neuron * inputs + input] as f32,
            Some(bias) => bias.values[neuron] as f32,
            None => 0.0,
        });
        if matrix.iter().any(|value| !value.is_finite()) {
            return Err(format!("layer `{name}` holds a number that is not finite"));
        }
        Ok(matrix)
    }
}

/// Finds the order nearest to the given one in which each layer fits the one before.
fn arrange(layers: &mut [Linear], inputs: Option<usize>) -> bool {
    layers.is_empty()
        || (0..layers.len()).any(|index| {
            layers[..=index].rotate_right(1);
            let [from, to] = layers[0].shape;
            let fits =
                inputs.is_none_or(|inputs| inputs == from) && arrange(&mut layers[1..], Some(to));
            if !fits {
                layers[..=index].rotate_left(1);
            }
            fits
        })
}

/// Orders names with their numbers as numbers.
fn natural(name: &str) -> Vec<(usize, &[u8])> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run)).collect()
}
