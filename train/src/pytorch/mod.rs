//! Reads a perceptron that PyTorch saved. No code of the file's ever runs: its pickle is read as
//! data, and only tensors, arrays and numbers are taken from it.

mod layers;
mod normalisation;
mod objects;
mod pickle;

use gainsmith_files::arrays::{Archive, Array, Arrays};
use gainsmith_files::{Error, Result, Source};
use gainsmith_quantize::{DMatrix, FloatNetwork};
pub use normalisation::Normalisation;

/// Joins the key of a dictionary to the names inside it. Modules are joined by dots.
const NESTING: char = '/';

/// A network of linear layers, taken to have a ReLU after each but the last.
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
    /// Vectors beside the state dict that are as long as the inputs or outputs, and were not used.
    pub unused: Vec<String>,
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
/// several. Anything that is no linear layer is refused by name.
pub fn import(source: Source, key: Option<&str>) -> Result<Imported> {
    let path = source.path().to_owned();
    let arrays = if Archive::is(&source) {
        objects::arrays(&Archive::read(source)?)
    } else if source.is_tensor_file() {
        Ok(Arrays::read(source)?)
    } else {
        Err("neither safetensors nor a file of `torch.save` from PyTorch 1.6 or later".to_owned())
    };
    arrays.and_then(|all| assemble(&all.arrays, key)).map_err(|cause| Error::new(path, cause))
}

fn assemble(arrays: &[Array], key: Option<&str>) -> std::result::Result<Imported, String> {
    let prefix = state_dict(arrays, key)?;
    let is_inside = |array: &Array| {
        array.name.strip_prefix(&prefix).is_some_and(|rest| !rest.contains(NESTING))
    };
    let (inside, beside): (Vec<_>, Vec<_>) = arrays
        .iter()
        .filter(|array| !normalisation::is_named_as_one(&array.name))
        .partition(|a| is_inside(a));
    let (layers, network) = layers::chain(&inside, &prefix)?;
    let [inputs, outputs] = normalisation::find(arrays, [network.inputs(), network.outputs()])?;

    let is_used =
        |array: &Array| inputs.names.contains(&array.name) || outputs.names.contains(&array.name);
    let passed_over = arrays
        .iter()
        .filter(|array| normalisation::is_named_as_one(&array.name) && !is_used(array));
    let is_suspect = |array: &&Array| {
        let is_parameter = array.name.ends_with("bias") || array.name.ends_with("weight");
        [network.inputs(), network.outputs()].contains(&array.values.len())
            && array.name.matches(NESTING).count() < 2
            && !is_parameter
    };
    let unused =
        beside.into_iter().chain(passed_over).filter(is_suspect).map(|a| a.name.clone()).collect();
    Ok(Imported { network, layers, inputs, outputs, unused })
}

/// What the names in the chosen state dict begin with.
fn state_dict(arrays: &[Array], key: Option<&str>) -> std::result::Result<String, String> {
    let matrices = arrays.iter().filter(|array| array.shape.len() > 1);
    let weights =
        || matrices.clone().map(|array| &array.name).filter(|name| name.contains("weight"));
    let mut found: Vec<&str> =
        weights().map(|name| name.rsplit_once(NESTING).map_or("", |(dict, _)| dict)).collect();
    found.dedup();
    match (key, &found[..]) {
        (_, []) => Err("holds no state dict: no matrix is named `weight`".to_owned()),
        (None, [""]) => Ok(String::new()),
        (None, [only]) => Ok(format!("{only}{NESTING}")),
        (None, _) => Err(format!("holds several state dicts, {found:?}: choose one with `--key`")),
        (Some(key), _) => [NESTING, '.']
            .map(|joint| format!("{key}{joint}"))
            .into_iter()
            .find(|prefix| weights().any(|name| name.starts_with(prefix)))
            .ok_or_else(|| format!("holds no state dict under `{key}`, but under {found:?}")),
    }
}
