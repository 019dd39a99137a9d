//! The tree ensembles of `ai.onnx.ml`.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use gainsmith_graph::{Forest, Function, Tree};

use super::call::Call;
use super::elements::Element;
use super::moves::{join, lengths};
use super::reductions::softmaxes;
use super::stored::Store;
use super::tensor::{MISFIT, Result, Tensor, ensure, size_of_shape};
use crate::forests::check_outputs;
use crate::forests::tree::{Node, Test, damaged, tree};

/// The scores of an ensemble, and whether they are the probabilities of its classes.
pub(super) fn run(call: &Call, store: &mut Store) -> Result<(Tensor, bool)> {
    let is_classifier = call.operator() == "TreeEnsembleClassifier";
    let prefix = if is_classifier { "class" } else { "target" };
    let mut numbers = |name: &str| match call
        .attribute(&format!("{name}_as_tensor"))
        .and_then(|list| list.t.as_ref())
    {
        Some(tensor) => store.read(tensor)?.constants(),
        None => Ok(call.floats(name)),
    };
    let (thresholds, mut weights, mut bases) =
        (numbers("nodes_values")?, numbers(&format!("{prefix}_weights"))?, numbers("base_values")?);
    let mut targets = lengths(call.integers(&format!("{prefix}_ids")))?;
    let named = call.attribute("classlabels_strings").map_or(0, |names| names.strings.len());
    let classes = named.max(call.integers("classlabels_int64s").len());

    // Of two classes, the leaves may score only one. That is the second, whatever they call it.
    let is_binary = classes == 2 && BTreeSet::from_iter(&targets).len() == 1;
    let outputs = check_outputs(if is_classifier {
        classes - usize::from(is_binary)
    } else {
        call.integer("n_targets", 1) as usize
    })?;
    if is_binary {
        (targets, bases) = (vec![0; targets.len()], Vec::from_iter(bases.last().copied()));
    }
    let are_shares = weights.iter().all(|&weight| weight >= 0.0);
    match call.text("aggregate_function", "SUM") {
        "SUM" => {}
        "AVERAGE" => {
            let count = BTreeSet::from_iter(call.integers("nodes_treeids")).len() as f64;
            weights.iter_mut().for_each(|weight| *weight /= count);
        }
        other => {
            return Err(format!(
                "it joins its trees by `{other}`, and not by their sum or their average"
            ));
        }
    }
    bases.resize(outputs, 0.0);
    let trees = trees(call, prefix, &thresholds, (&targets, &weights))?;
    let forest = Forest { bases: bases.iter().map(|&base| base as f32).collect(), trees };

    let x = call.operand(0)?;
    let &[.., features] = x.shape() else { return Err(MISFIT.into()) };
    let rows = x.numbers.len() / features.max(1);
    let sums = call.runs(&x.flat(), [features, outputs], |row| row.forest(forest.clone()))?;
    ensure(sums.iter().flatten().count() <= outputs)?;
    let (sums, transform) =
        (Tensor::new(&[rows, outputs], Element::Real, sums)?, call.text("post_transform", "NONE"));
    let scores = match transform {
        "NONE" => sums,
        "LOGISTIC" => call.each([&sums], |[sum]| sum.map(Function::Sigmoid))?,
        "SOFTMAX" if !is_binary => call.along(&sums, &[1], true, softmaxes)?,
        other => return Err(format!("it transforms its scores by `{other}`")),
    };
    if !is_binary {
        return Ok((
            scores,
            is_classifier && (transform == "SOFTMAX" || transform == "NONE" && are_shares),
        ));
    }
    let is_probability = are_shares || transform == "LOGISTIC";
    let first =
        call.each([&scores], |[second]| second.constant(f64::from(is_probability)) - second)?;
    Ok((join(&[&first, &scores], 1)?, is_probability))
}

/// A tree for each of the ensemble's, and for each output that its leaves add to.
fn trees(
    call: &Call,
    prefix: &str,
    thresholds: &[f64],
    (targets, weights): (&[usize], &[f64]),
) -> Result<Vec<Tree>> {
    let [of_tree, numbers, features, yes, no, if_missing] = [
        "treeids",
        "nodeids",
        "featureids",
        "truenodeids",
        "falsenodeids",
        "missing_value_tracks_true",
    ]
    .map(|name| call.integers(&format!("nodes_{name}")));
    let modes = call.attribute("nodes_modes").map_or(&[][..], |modes| &modes.strings);
    let (mut places, mut roots) = (HashMap::new(), HashMap::new());
    for (at, (&tree, &number)) in of_tree.iter().zip(numbers).enumerate() {
        places.insert((tree, number), at);
        roots.entry(tree).or_insert(number);
    }
    let [leaf_trees, leaf_numbers] =
        ["treeids", "nodeids"].map(|name| call.integers(&format!("{prefix}_{name}")));
    let mut leaves = BTreeMap::<(i64, usize), HashMap<i64, f64>>::new();
    for ((&tree, &number), (&target, weight)) in
        leaf_trees.iter().zip(leaf_numbers).zip(targets.iter().zip(weights))
    {
        *leaves.entry((tree, target)).or_default().entry(number).or_default() += weight;
    }
    size_of_shape(&[leaves.len().div_ceil(roots.len().max(1)), places.len()])?;
    let read = |((id, target), leaves): ((i64, usize), HashMap<i64, f64>)| {
        let node = |number: i64| {
            let at = *places.get(&(id, number))?;
            let holds: fn(&f64, &f64) -> bool = match &modes.get(at)?[..] {
                b"LEAF" => return Some(Node::Leaf(leaves.get(&number).copied().unwrap_or(0.0))),
                b"BRANCH_LEQ" => f64::le,
                b"BRANCH_LT" => f64::lt,
                b"BRANCH_GTE" => f64::ge,
                b"BRANCH_GT" => f64::gt,
                b"BRANCH_EQ" => f64::eq,
                b"BRANCH_NEQ" => f64::ne,
                _ => return None,
            };
            let (threshold, takes_missing) = (*thresholds.get(at)?, if_missing.get(at) == Some(&1));
            let test =
                Test::new([threshold], |x| holds(&x, &threshold) || x.is_nan() && takes_missing);
            Some(Node::Split {
                feature: usize::try_from(*features.get(at)?).ok()?,
                test,
                yes: *yes.get(at)?,
                no: *no.get(at)?,
            })
        };
        roots
            .get(&id)
            .and_then(|&root| tree(target, root, node))
            .ok_or_else(|| damaged(id as usize))
    };
    leaves.into_iter().map(read).collect()
}
