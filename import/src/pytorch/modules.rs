//! The linear layers and the batch norms among the tensors of a state dict.

use std::collections::BTreeMap;

use gainsmith_files::arrays::Array;
use gainsmith_quantize::DMatrix;

use crate::network::{Step, linear};

/// What training keeps beside a network, and no `forward` reads.
const BOOKKEEPING: [&str; 5] = ["loss", "criterion", "metric", "n_averaged", "pos_weight"];

/// PyTorch's default, which a state dict does not record.
const EPSILON: f64 = 1e-5;

/// Each kind in the file's order.
#[derive(Default)]
pub(super) struct Modules {
    pub linear: Vec<Linear>,
    pub norms: Vec<Norm>,
}

pub(super) struct Norm {
    pub name: String,
    pub width: usize,
    pub step: Step,
}

pub(super) struct Linear {
    pub name: String,
    /// A column for each neuron, with its bias last.
    pub matrix: DMatrix<f64>,
}

impl Linear {
    /// Inputs, then outputs.
    pub fn shape(&self) -> [usize; 2] {
        [self.matrix.nrows() - 1, self.matrix.ncols()]
    }

    pub fn step(&self) -> Step {
        Step::Linear(self.name.clone(), self.matrix.clone())
    }
}

/// The tensors of one module, by the last part of their names.
struct Module<'a> {
    name: &'a str,
    parts: BTreeMap<&'a str, &'a Array>,
}

/// Every tensor's name begins with `prefix`. The layers in `known` are sure to be no embeddings. `epsilons` are those
/// of the batch norms that record one, by what the names of their tensors begin with.
pub(super) fn all(
    tensors: &[&Array],
    prefix: &str,
    known: &[&str],
    epsilons: &BTreeMap<String, f64>,
) -> Result<Modules, String> {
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
    let mut found = Modules::default();
    for mut module in modules {
        let is_bookkeeping = |array: &Array| {
            let name = array.name[prefix.len()..].to_lowercase();
            array.shape.len() < 2 && BOOKKEEPING.iter().any(|word| name.contains(word))
        };
        if module.parts.values().all(|array| is_bookkeeping(array)) {
            continue;
        }
        if module.parts.contains_key("running_mean") {
            let epsilon = epsilons.get(&format!("{prefix}{}.", module.name));
            found.norms.push(module.norm(epsilon.copied().unwrap_or(EPSILON))?);
        } else {
            found.linear.push(module.linear(known.contains(&module.name))?);
        }
    }
    Ok(found)
}

impl Module<'_> {
    fn norm(&self, epsilon: f64) -> Result<Norm, String> {
        let width = self.parts["running_mean"].values.len();
        let (ones, zeros) = (vec![1.0; width], vec![0.0; width]);
        let vectors =
            [("weight", &ones[..]), ("bias", &zeros), ("running_mean", &[]), ("running_var", &[])]
                .map(|(part, otherwise)| {
                    self.parts.get(part).map_or(otherwise, |array| &array.values)
                });
        if vectors.iter().any(|vector| vector.len() != width) {
            return Err(format!(
                "layer `{}` is a batch norm whose vectors differ in length",
                self.name
            ));
        }
        Ok(Norm { name: self.name.to_owned(), width, step: Step::batch_norm(vectors, epsilon) })
    }

    fn linear(&mut self, is_known: bool) -> Result<Linear, String> {
        let name = self.name;
        let refuse = |part: &str, shape: &[usize], what: &str| {
            format!(
                "layer `{name}` cannot be expressed: with `{part}` of shape {shape:?} it is {what}. Only linear layers, batch norms and activations can"
            )
        };
        if let Some(array) = self.parts.get("weight_u") {
            let what =
                "under a spectral norm, which `torch.nn.utils.remove_spectral_norm` can fold away";
            return Err(refuse("weight_u", &array.shape, what));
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
        if let Some((shape, _)) = bias.as_ref().filter(|(shape, _)| *shape != [outputs]) {
            return Err(format!(
                "layer `{name}` has {outputs} outputs, but a bias of shape {shape:?}"
            ));
        }
        let weight = |input, neuron| weights[neuron * inputs + input];
        let bias = |neuron| bias.as_ref().map_or(0.0, |(_, biases)| biases[neuron]);
        let matrix = linear(name, [inputs, outputs], weight, bias)?;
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
