//! Reads the text that LightGBM's `save_model` writes.

use std::collections::HashMap;
use std::str::FromStr;

use gainsmith_graph::{Forest, Tree};

use super::tree::{Node, Test, damaged, tree};
use super::{Link, Saved, check_outputs, unknown_objective};

// The bits of a split's `decision_type`.
const IS_CATEGORICAL: u8 = 1;
const DEFAULTS_LEFT: u8 = 2;
const ZERO_IS_MISSING: u8 = 4;
const NAN_IS_MISSING: u8 = 8;
/// LightGBM takes anything smaller for zero.
const ZERO: f64 = 1e-35_f32 as f64;

/// The lines of the file's head or of one tree, by their keys.
#[derive(Default)]
struct Section<'a>(HashMap<&'a str, &'a str>);

pub(super) fn read(text: &str) -> Result<Saved, String> {
    let (body, _) = text
        .split_once("end of trees")
        .ok_or("this LightGBM model is cut short: it lacks `end of trees`")?;
    let (mut head, mut trees) = (Section::default(), Vec::<Section>::new());
    for line in body.split(['\n', '\r']).map(str::trim) {
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        trees.extend((key == "Tree").then(Section::default));
        trees.last_mut().unwrap_or(&mut head).0.insert(key, value);
    }
    let count = |key: &str| {
        head.text(key).parse::<usize>().map_err(|_| format!("its `{key}` is missing or damaged"))
    };
    let (features, outputs) = (
        count("max_feature_idx")?.saturating_add(1),
        check_outputs(count("num_tree_per_iteration")?)?,
    );
    if trees.iter().any(|tree| tree.text("is_linear") == "1") {
        return Err("its leaves are linear functions: train it without `linear_tree`".into());
    }
    if head
        .list::<usize>("tree_sizes")
        .is_some_and(|sizes| ![0, trees.len()].contains(&sizes.len()))
    {
        return Err("this LightGBM model is damaged: it has not as many trees as it lists".into());
    }
    let weight = if head.0.contains_key("average_output") {
        outputs as f64 / trees.len() as f64
    } else {
        1.0
    };
    let read = |(number, section): (usize, &Section)| {
        section.tree(number % outputs, weight).ok_or_else(|| damaged(number))
    };
    let forest = Forest {
        bases: vec![0.0; outputs],
        trees: trees.iter().enumerate().map(read).collect::<Result<_, _>>()?,
    };
    let names =
        head.list("feature_names").filter(|_| !head.text("feature_names").starts_with("Column_0"));
    Ok(Saved {
        features,
        names: names.unwrap_or_default(),
        forest,
        link: link(head.text("objective"))?,
        notes: Vec::new(),
    })
}

fn link(objective: &str) -> Result<Link, String> {
    let words = Vec::from_iter(objective.split_whitespace());
    let factor = words.iter().find_map(|word| word.strip_prefix("sigmoid:")?.parse().ok());
    Ok(match words[..] {
        ["binary" | "multiclassova" | "cross_entropy", ..] => Link::Sigmoid(factor.unwrap_or(1.0)),
        ["multiclass", ..] => Link::Softmax,
        ["poisson" | "gamma" | "tweedie", ..] => Link::Exp,
        [.., "sqrt"] => Link::SignedSquare,
        ["regression" | "regression_l1" | "huber" | "fair" | "quantile" | "mape", ..] => {
            Link::Identity
        }
        [] | ["lambdarank" | "rank_xendcg" | "custom", ..] => Link::Identity,
        _ => return Err(unknown_objective(objective)),
    })
}

impl Section<'_> {
    fn text(&self, key: &str) -> &str {
        self.0.get(key).copied().unwrap_or_default()
    }

    fn list<T: FromStr>(&self, key: &str) -> Option<Vec<T>> {
        self.text(key).split_whitespace().map(|word| word.parse().ok()).collect()
    }

    /// Leaf n has the number −1 − n.
    fn tree(&self, output: usize, weight: f64) -> Option<Tree> {
        let (leaves, thresholds): (Vec<f64>, Vec<f64>) =
            (self.list("leaf_value")?, self.list("threshold")?);
        let (left, right): (Vec<i64>, Vec<i64>) =
            (self.list("left_child")?, self.list("right_child")?);
        let (features, kinds): (Vec<usize>, Vec<u8>) =
            (self.list("split_feature")?, self.list("decision_type")?);
        let (starts, words): (Vec<usize>, Vec<u32>) =
            (self.list("cat_boundaries")?, self.list("cat_threshold")?);
        tree(output, if leaves.len() == 1 { -1 } else { 0 }, |number| {
            let Ok(at) = usize::try_from(number) else {
                return Some(Node::Leaf(weight * leaves.get(!number as usize)?));
            };
            let (kind, threshold) = (*kinds.get(at)?, *thresholds.get(at)?);
            let test = if kind & IS_CATEGORICAL == 0 {
                by_threshold(kind, threshold)
            } else {
                let &[from, to, ..] = starts.get(threshold as usize..)? else { return None };
                by_category(words.get(from..to)?)
            };
            Some(Node::Split {
                feature: *features.get(at)?,
                test,
                yes: *left.get(at)?,
                no: *right.get(at)?,
            })
        })
    }
}

fn by_threshold(kind: u8, threshold: f64) -> Test {
    Test::new([threshold, -ZERO, ZERO], |x| {
        let is_zero = x.is_nan() || x.abs() <= ZERO;
        match () {
            () if kind & NAN_IS_MISSING != 0 && x.is_nan() => kind & DEFAULTS_LEFT != 0,
            () if kind & ZERO_IS_MISSING != 0 && is_zero => kind & DEFAULTS_LEFT != 0,
            () => (if is_zero { 0.0 } else { x }) <= threshold,
        }
    })
}

/// The categories that go left are the bits of some words.
fn by_category(words: &[u32]) -> Test {
    let has = |category: usize| {
        words.get(category / 32).is_some_and(|word| word >> (category % 32) & 1 == 1)
    };
    let changes = (0..32 * words.len())
        .filter(|&category| has(category))
        .flat_map(|category| [category, category + 1]);
    Test::new(changes.map(|change| change as f64).chain([-1.0]), |x| x > -1.0 && has(x as usize))
}
