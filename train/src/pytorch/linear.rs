//! The linear layers among the tensors of a state dict.

use std::collections::BTreeMap;

use gainsmith_files::arrays::Array;
use gainsmith_quantize::{DMatrix, MAX_WIDTH};

/// What training keeps beside a network, and no `forward` reads.
const BOOKKEEPING: [&str; 5] = ["loss", "criterion", "metric", "n_averaged", "pos_weight"];

pub(super) struct Linear {
    pub name: String,
    /// A column for each neuron, with its bias last.
    pub matrix: DMatrix<f32>,
}

impl Linear {
    /// Inputs, then outputs.
    pub fn shape(&self) -> [usize; 2] {
        [self.matrix.nrows() - 1, self.matrix.ncols()]
    }
}

/// The tensors of one module, by the last part of their names.
struct Module<'a> {
    name: &'a str,
    parts: BTreeMap<&'a str, &'a Array>,
}

/// The layers in the file's order, and the names of what was passed over. Every tensor's name begins
/// with `prefix`. The layers in `known` are sure to be no embeddings.
pub(super) fn all(
    tensors: &[&Array],
    prefix: &str,
    known: &[&str],
) -> Result<(Vec<Linear>, Vec<String>), String> {
    let mut modules = Vec::<Module>::new();
    for &array in tensors {
        let full = &array.name[prefix.len()..];
        let split = full.split_once(".parametrizations.").or(full.rsplit_once('.'));
        let (name, part) = split.unwrap_or(("", full));
        match modules.iter_mut().find(|module| module.name == name) {
            Some(module) => drop(module.parts.insert(part, array)),
            None => modules.push(Module { name, parts: [(part, array)].into() }),
        }
    }
    let (mut layers, mut passed_over) = (Vec::new(), Vec::new());
    for mut module in modules {
        let is_bookkeeping = |array: &Array| {
            let name = array.name[prefix.len()..].to_lowercase();
            array.shape.len() < 2 && BOOKKEEPING.iter().any(|word| name.contains(word))
        };
        if module.parts.values().all(|array| is_bookkeeping(array)) {
            passed_over.extend(module.parts.values().map(|array| array.name.clone()));
        } else {
            layers.push(module.linear(known.contains(&module.name))?);
        }
    }
    Ok((layers, passed_over))
}

impl Module<'_> {
    fn linear(&mut self, is_known: bool) -> Result<Linear, String> {
        let name = self.name;
        let refuse = |part: &str, shape: &[usize], what: &str| {
            format!(
                "layer `{name}` cannot be expressed: with `{part}` of shape {shape:?} it is {what}. Only Linear and ReLU layers can"
            )
        };
        for (part, what) in [
            (
                "running_mean",
                "a batch norm, which `torch.nn.utils.fuse_linear_bn_eval` can fold away",
            ),
            (
                "weight_u",
                "under a spectral norm, which `torch.nn.utils.remove_spectral_norm` can fold away",
            ),
        ] {
            if let Some(array) = self.parts.get(part) {
                return Err(refuse(part, &array.shape, what));
            }
        }
        let (weight, bias) = (self.normed().or_else(|| self.masked("weight")), self.masked("bias"));
        if let Some((part, array)) = self.parts.pop_first() {
            return Err(refuse(
                part,
                &array.shape,
                "something that only its own `forward` knows how to use",
            ));
        }
        let (shape, weights) =
            weight.ok_or_else(|| format!("layer `{name}` has a bias and no weight"))?;
        let [outputs, inputs] = match shape[..] {
            [_, _] if name.contains("embed") && bias.is_none() && !is_known => {
                return Err(refuse("weight", &shape, "an embedding"));
            }
            [outputs, inputs] => [outputs, inputs],
            [] | [_] => return Err(refuse("weight", &shape, "a layer norm or a PReLU")),
            _ => return Err(refuse("weight", &shape, "a convolution")),
        };
        if ![inputs, outputs].iter().all(|width| (1..=MAX_WIDTH).contains(width)) {
            return Err(format!(
                "layer `{name}` is {inputs} → {outputs}, and the limit is 1 to {MAX_WIDTH}"
            ));
        }
        let (shape, biases) = bias.unwrap_or_else(|| (vec![outputs], vec![0.0; outputs]));
        if shape != [outputs] {
            return Err(format!(
                "layer `{name}` has {outputs} outputs, but a bias of shape {shape:?}"
            ));
        }
        let matrix = DMatrix::from_fn(inputs + 1, outputs, |input, neuron| {
            (if input < inputs { weights[neuron * inputs + input] } else { biases[neuron] }) as f32
        });
        if matrix.iter().any(|value| !value.is_finite()) {
            return Err(format!("layer `{name}` holds a number that is not finite"));
        }
        Ok(Linear { name: name.to_owned(), matrix })
    }

    /// Takes out two parts, if both are there and `belong` together.
    fn take(
        &mut self,
        parts: [&str; 2],
        belong: fn(&Array, &Array) -> bool,
    ) -> Option<[&Array; 2]> {
        let [first, second] = parts.map(|part| self.parts.get(part).copied());
        let both = [first?, second?];
        belong(both[0], both[1]).then(|| {
            self.parts.retain(|part, _| !parts.contains(part));
            both
        })
    }

    /// A parameter's shape and values, with the mask of `torch.nn.utils.prune` if it has one.
    fn masked(&mut self, part: &str) -> Option<(Vec<usize>, Vec<f64>)> {
        let pruned = [&format!("{part}_orig")[..], &format!("{part}_mask")];
        match self.take(pruned, |values, mask| values.shape == mask.shape) {
            Some([all, mask]) => Some((
                all.shape.clone(),
                all.values.iter().zip(&mask.values).map(|(a, b)| a * b).collect(),
            )),
            None => {
                self.parts.remove(part).map(|array| (array.shape.clone(), array.values.clone()))
            }
        }
    }

    /// The weight under either form of `weight_norm`: a length and a direction for each neuron.
    fn normed(&mut self) -> Option<(Vec<usize>, Vec<f64>)> {
        let is_old = self.parts.contains_key("weight_g");
        let parts = if is_old {
            ["weight_g", "weight_v"]
        } else {
            ["weight.original0", "weight.original1"]
        };
        let [lengths, directions] = self.take(
            parts,
            |g, v| matches!(v.shape[..], [rows, inputs] if inputs > 0 && g.shape == [rows, 1]),
        )?;
        let rows = directions.values.chunks(directions.shape[1]).zip(&lengths.values).flat_map(
            |(row, length)| {
                let factor = length / row.iter().map(|w| w * w).sum::<f64>().sqrt();
                row.iter().map(move |w| w * factor)
            },
        );
        Some((directions.shape.clone(), rows.collect()))
    }
}
