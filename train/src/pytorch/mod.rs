//! Reads a perceptron that PyTorch saved. No code of the file's ever runs: its pickle is read as
//! data, and only tensors, arrays and numbers are taken from it.

mod layers;
mod linear;
mod normalisation;
mod objects;
mod pickle;
mod tensors;

use gainsmith_files::arrays::{Archive, Array, Arrays};
use gainsmith_files::{Error, Result, Source, advice};
use gainsmith_quantize::{DMatrix, FloatNetwork};
pub use normalisation::Normalisation;

use self::objects::{Contents, Step};

/// Joins the key of a dictionary to the names inside it. Modules are joined by dots.
const NESTING: char = '/';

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
/// several. Anything that is no linear layer is refused by name.
pub fn import(source: Source, key: Option<&str>) -> Result<Imported> {
    let path = source.path().to_owned();
    let contents = if Archive::is(&source) {
        objects::contents(&Archive::read(source)?)
    } else if source.is_tensor_file() {
        Ok(Contents { arrays: Arrays::read(source)?, sequences: Vec::new() })
    } else {
        Err("neither safetensors nor a file of `torch.save` from PyTorch 1.6 or later".to_owned())
    };
    contents.and_then(|contents| assemble(&contents, key)).map_err(|cause| Error::new(path, cause))
}

fn assemble(contents: &Contents, key: Option<&str>) -> std::result::Result<Imported, String> {
    let arrays = &contents.arrays.arrays;
    let prefix = state_dict(arrays, key)?;
    let is_layer = |array: &&Array| {
        let name = array.name.strip_prefix(&prefix).filter(|name| !name.contains(NESTING));
        name.is_some() && normalisation::role_of(&array.name).is_none()
    };
    let (inside, beside): (Vec<_>, Vec<_>) = arrays.iter().partition(is_layer);
    let (sequence, mut assumptions) = (sequence(contents, &prefix)?, Vec::new());
    let known = Vec::from_iter(sequence.iter().flat_map(|(steps, _)| steps).flatten().copied());
    let (linear, mut unused) = linear::all(&inside, &prefix, &known)?;
    let (layers, network) = match sequence
        .filter(|_| linear.iter().all(|layer| known.contains(&&layer.name[..])))
    {
        Some((steps, is_whole)) => {
            let assumption = "its own class does not record its `forward`, which was assumed to do no more than run its `Sequential`";
            assumptions.extend((!is_whole).then(|| assumption.to_owned()));
            layers::follow(&linear, &steps)?
        }
        None => {
            assumptions.push("the file does not record its activations, so a ReLU was assumed after each layer but the last".into());
            layers::assume(linear)?
        }
    };

    let widths = [network.inputs(), network.outputs()];
    let inputs = normalisation::find(arrays, 0, widths[0], &mut assumptions)?;
    let outputs = normalisation::find(arrays, 1, widths[1], &mut assumptions)?;
    let folder = |name: &str| name.rsplit_once(NESTING).map(|(folder, _)| folder.to_owned());
    let is_suspect = |array: &&Array| {
        let (name, length) = (&array.name, array.values.len());
        // A scaler keeps more than it applies.
        let mut used = inputs.names.iter().chain(&outputs.names);
        let is_used = used.any(|used| {
            used == name
                || (used.ends_with('_') && folder(used).is_some() && folder(used) == folder(name))
        });
        let is_named = normalisation::role_of(name).is_some();
        let is_loose = length > 1
            && name.matches(NESTING).count() < 2
            && !name.ends_with("bias")
            && !name.ends_with("weight");
        !is_used
            && ((is_named && length == 1) || (widths.contains(&length) && (is_named || is_loose)))
    };
    unused.extend(beside.into_iter().filter(is_suspect).map(|array| array.name.clone()));
    Ok(Imported { network, layers, inputs, outputs, unused, assumptions })
}

/// The names of a `Sequential`'s layers with `None` for each ReLU, and whether it is the whole module.
type Sequence<'a> = (Vec<Option<&'a str>>, bool);

/// The one `Sequential` under `prefix`, if there is just one and all its members are known.
fn sequence<'a>(
    contents: &'a Contents,
    prefix: &str,
) -> std::result::Result<Option<Sequence<'a>>, String> {
    let name = |full: &'a String| full.strip_prefix(prefix).unwrap_or(full).trim_end_matches('.');
    let found =
        Vec::from_iter(contents.sequences.iter().filter(|(own, _)| own.starts_with(prefix)));
    if let [(own, steps)] = found[..]
        && !steps.contains(&Step::Unknown)
    {
        let step =
            |step: &'a Step| if let Step::Linear(layer) = step { Some(name(layer)) } else { None };
        return Ok(Some((steps.iter().map(step).collect(), own == prefix)));
    }
    for pair in found.iter().flat_map(|(_, steps)| steps.windows(2)) {
        if let [Step::Linear(first), Step::Linear(second)] = pair {
            let [first, second] = [first, second].map(name);
            return Err(format!(
                "layers `{first}` and `{second}` have no ReLU between them, in a module that cannot be followed as a whole"
            ));
        }
    }
    Ok(None)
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
        (None, _) => {
            Err(format!("holds several state dicts, {found:?}: {}", advice::CHOOSE_STATE_DICT))
        }
        (Some(key), _) => [NESTING, '.']
            .map(|joint| format!("{key}{joint}"))
            .into_iter()
            .find(|prefix| weights().any(|name| name.starts_with(prefix)))
            .ok_or_else(|| format!("holds no state dict under `{key}`, but under {found:?}")),
    }
}
