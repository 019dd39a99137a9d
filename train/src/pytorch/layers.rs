//! From linear layers to a network: in the order of a `Sequential`, or else in one that fits.

use gainsmith_quantize::{DMatrix, FloatNetwork, MAX_LAYERS};

use super::linear::Linear;

/// The names of some layers in the order in which they run, and their network.
pub(super) type Chain = (Vec<String>, FloatNetwork);

/// Runs the layers as a `Sequential` does: by their names, with `None` for each ReLU.
pub(super) fn follow(layers: &[Linear], steps: &[Option<&str>]) -> Result<Chain, String> {
    let identity = |width: usize| DMatrix::identity(width + 1, width);
    let (mut matrices, mut after_relu) = (Vec::<DMatrix<f32>>::new(), false);
    for step in steps {
        let Some(name) = step else {
            after_relu = true;
            continue;
        };
        let layer = layers
            .iter()
            .find(|layer| layer.name == *name)
            .ok_or_else(|| format!("layer `{name}` has no weight"))?;
        match matrices.pop() {
            Some(last) if last.ncols() != layer.shape()[0] => return Err(no_chain(layers)),
            Some(last) if after_relu => matrices.extend([last, layer.matrix.clone()]),
            // Two linear layers in a row are one.
            Some(last) => {
                let (bias, width) = (last.nrows() - 1, last.ncols());
                let mut carried = last.insert_column(width, 0.0);
                carried[(bias, width)] = 1.0;
                matrices.push(carried * &layer.matrix);
            }
            None => matrices.extend(
                after_relu
                    .then(|| identity(layer.shape()[0]))
                    .into_iter()
                    .chain([layer.matrix.clone()]),
            ),
        }
        after_relu = false;
    }
    // Our last layer has no ReLU, so one at the end gets a layer after it that changes nothing.
    matrices.extend(matrices.last().filter(|_| after_relu).map(|last| identity(last.ncols())));
    let names = Vec::from_iter(steps.iter().flatten().map(|&name| name.to_owned()));
    if matrices.len() == 1 {
        return Err(format!(
            "it has no ReLU at layers `{}`, so it is a linear function and needs no network",
            names.join("`, `")
        ));
    }
    network(names, matrices)
}

/// With a ReLU between each two layers, in the order nearest to theirs in which their shapes fit.
pub(super) fn assume(mut layers: Vec<Linear>) -> Result<Chain, String> {
    check_count(layers.len())?;
    // safetensors sorts by name, which puts layer 10 before layer 2.
    if layers.is_sorted_by_key(|layer| format!("{}.", layer.name)) {
        layers.sort_by(|a, b| natural(&a.name).cmp(&natural(&b.name)));
    }
    if !arrange(&mut layers, None) {
        return Err(no_chain(&layers));
    }
    let (names, matrices) = layers.into_iter().map(|layer| (layer.name, layer.matrix)).unzip();
    network(names, matrices)
}

fn network(names: Vec<String>, matrices: Vec<DMatrix<f32>>) -> Result<Chain, String> {
    check_count(matrices.len())?;
    Ok((names, FloatNetwork::new(matrices).map_err(|error| error.to_string())?))
}

fn check_count(layers: usize) -> Result<(), String> {
    if (2..=MAX_LAYERS).contains(&layers) {
        return Ok(());
    }
    Err(format!("a network has 2 to {MAX_LAYERS} linear layers, and this has {layers}"))
}

fn no_chain(layers: &[Linear]) -> String {
    let shape =
        |layer: &Linear| format!("`{}` {} → {}", layer.name, layer.shape()[0], layer.shape()[1]);
    format!(
        "the shapes of its layers form no chain: {}",
        Vec::from_iter(layers.iter().map(shape)).join(", ")
    )
}

/// Finds the order nearest to the given one in which each layer fits the one before.
fn arrange(layers: &mut [Linear], inputs: Option<usize>) -> bool {
    layers.is_empty()
        || (0..layers.len()).any(|index| {
            layers[..=index].rotate_right(1);
            let [from, to] = layers[0].shape();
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
