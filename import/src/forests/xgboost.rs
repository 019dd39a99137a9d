//! Reads what XGBoost's `save_model` writes as JSON.

use std::collections::{BTreeMap, BTreeSet};

use gainsmith_graph::{Forest, Tree};
use serde::Deserialize;

use super::tree::{Node, Test, damaged, tree};
use super::{Link, Saved, check_outputs, unknown_objective};

/// XGBoost writes its settings as text, even the numbers.
type Settings = BTreeMap<String, String>;

#[derive(Deserialize)]
struct File {
    learner: Learner,
}

#[derive(Deserialize)]
struct Learner {
    #[serde(default)]
    attributes: Settings,
    #[serde(default)]
    feature_names: Vec<String>,
    gradient_booster: Booster,
    learner_model_param: Settings,
    objective: Objective,
}

#[derive(Deserialize)]
struct Objective {
    name: String,
}

/// A DART booster holds a plain one, and a weight for each of its trees.
#[derive(Deserialize)]
struct Booster {
    #[serde(default)]
    model: Trees,
    gbtree: Option<Box<Booster>>,
    #[serde(default)]
    weight_drop: Vec<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Trees {
    trees: Vec<StoredTree>,
    tree_info: Vec<usize>,
    weight_drop: Vec<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredTree {
    tree_param: Settings,
    left_children: Vec<i64>,
    right_children: Vec<i64>,
    split_indices: Vec<usize>,
    split_conditions: Vec<f32>,
    default_left: Vec<Flag>,
    categories: Vec<u32>,
    categories_nodes: Vec<usize>,
    categories_segments: Vec<usize>,
    categories_sizes: Vec<usize>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Flag {
    Number(u8),
    Truth(bool),
}

pub(super) fn read(text: &str) -> Result<Saved, String> {
    // Some releases write NaN, which is no JSON, as the threshold of a split by category.
    let text = text.replace("[NaN", "[0.0").replace(",NaN", ",0.0");
    let File { learner } = serde_json::from_str(&text)
        .map_err(|why| format!("this XGBoost model is damaged: {why}"))?;
    let Learner {
        attributes,
        feature_names,
        gradient_booster: booster,
        learner_model_param: settings,
        objective,
    } = learner;
    let count = |key: &str| settings.get(key).and_then(|text| text.parse().ok()).unwrap_or(0);
    let outputs = check_outputs(count("num_class").max(count("num_target")).max(1))?;
    let link = link(&objective.name)?;

    let Trees { trees, tree_info, weight_drop } =
        booster.gbtree.map_or(booster.model, |inner| inner.model);
    let weights = [booster.weight_drop, weight_drop].concat();
    if trees.is_empty() {
        return Err("it has no trees: only the boosters `gbtree` and `dart` make a forest".into());
    }
    let read = |(number, stored): (usize, &StoredTree)| {
        if stored
            .tree_param
            .get("size_leaf_vector")
            .is_some_and(|size| !["0", "1"].contains(&&size[..]))
        {
            return Err(
                "its leaves hold vectors: train it with `multi_strategy=\"one_output_per_tree\"`"
                    .into(),
            );
        }
        let weight = weights.get(number).copied().unwrap_or(1.0);
        tree_info
            .get(number)
            .and_then(|&output| stored.read(output, weight))
            .ok_or_else(|| damaged(number))
    };
    let trees = trees.iter().enumerate().map(read).collect::<Result<_, String>>()?;
    let best = attributes.get("best_iteration").map(|best| {
        format!("taking all of its trees, as `Booster.predict` does, and not only those up to its best iteration, {best}")
    });
    let forest = Forest {
        bases: bases(&settings, link, outputs).ok_or("its `base_score` is damaged")?,
        trees,
    };
    Ok(Saved {
        features: count("num_feature"),
        names: feature_names,
        forest,
        link,
        notes: Vec::from_iter(best),
    })
}

fn link(objective: &str) -> Result<Link, String> {
    Ok(match objective {
        "binary:logistic" | "reg:logistic" => Link::Sigmoid(1.0),
        "multi:softprob" | "multi:softmax" => Link::Softmax,
        "count:poisson" | "reg:gamma" | "reg:tweedie" | "survival:cox" | "survival:aft" => {
            Link::Exp
        }
        "binary:hinge" => Link::Step,
        "binary:logitraw"
        | "reg:linear"
        | "reg:squarederror"
        | "reg:squaredlogerror"
        | "reg:pseudohubererror" => Link::Identity,
        "reg:absoluteerror" | "reg:quantileerror" | "rank:pairwise" | "rank:ndcg" | "rank:map" => {
            Link::Identity
        }
        other => return Err(unknown_objective(other)),
    })
}

/// The file has one base or one for each output, as it is after the link.
fn bases(settings: &Settings, link: Link, outputs: usize) -> Option<Vec<f32>> {
    let scores = settings.get("base_score")?.trim_matches(['[', ']']).split(',');
    let scores: Vec<f64> = scores.map(|score| score.trim().parse().ok()).collect::<Option<_>>()?;
    let base = |&score: &f64| match link {
        Link::Sigmoid(_) => libm::log(score / (1.0 - score)) as f32,
        Link::Exp => libm::log(score) as f32,
        _ => score as f32,
    };
    [1, outputs]
        .contains(&scores.len())
        .then(|| scores.iter().cycle().take(outputs).map(base).collect())
}

impl StoredTree {
    fn read(&self, output: usize, weight: f64) -> Option<Tree> {
        tree(output, 0, |number| {
            let at = usize::try_from(number).ok()?;
            let (yes, condition) =
                (*self.left_children.get(at)?, f64::from(*self.split_conditions.get(at)?));
            if yes < 0 {
                return Some(Node::Leaf(weight * condition));
            }
            let if_missing =
                matches!(self.default_left.get(at)?, Flag::Number(1) | Flag::Truth(true));
            let test = match self.categories_nodes.binary_search(&at) {
                Err(_) => {
                    Test::new([condition], |x| if x.is_nan() { if_missing } else { x < condition })
                }
                Ok(set) => {
                    let listed = self.categories.get(*self.categories_segments.get(set)?..)?;
                    let right =
                        BTreeSet::from_iter(listed.get(..*self.categories_sizes.get(set)?)?);
                    let changes = right
                        .iter()
                        .flat_map(|&&category| [0.0, 1.0].map(|end| f64::from(category) + end));
                    Test::new(changes, |x| {
                        if x.is_nan() {
                            if_missing
                        } else {
                            x < 0.0 || !right.contains(&(x as u32))
                        }
                    })
                }
            };
            Some(Node::Split {
                feature: *self.split_indices.get(at)?,
                test,
                yes,
                no: *self.right_children.get(at)?,
            })
        })
    }
}
