//! Decision trees, whose leaves are summed.

use serde::{Deserialize, Serialize};

/// The most splits between a root and a leaf.
pub const MAX_DEPTH: usize = 256;
/// The most inputs that a forest's splits may read.
const MAX_FEATURES: usize = 512;

/// Each output is its base, plus a leaf of each of its trees in their order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forest {
    /// The base of each output.
    pub bases: Vec<f32>,
    /// The trees.
    pub trees: Vec<Tree>,
}

/// One tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tree {
    /// The output that it adds to.
    pub output: usize,
    /// Each node stands after its children, so the root is the last. Several splits may share a child.
    pub nodes: Vec<TreeNode>,
}

/// A node of a tree.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum TreeNode {
    /// A leaf, with its value.
    Leaf(f32),
    /// A split.
    Split(Split),
}

/// A row goes to the second child if its feature lies above the threshold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Split {
    /// The position of the feature among the forest's inputs.
    pub feature: u32,
    /// The largest value that goes to the first child.
    pub threshold: f32,
    /// Whether a missing value counts as above.
    pub missing_above: bool,
    /// The positions of the children in the tree.
    pub children: [u32; 2],
}

impl Split {
    #[inline(always)]
    pub(crate) fn child(&self, x: f32) -> usize {
        let is_above = (x > self.threshold) | (x.is_nan() & self.missing_above);
        self.children[usize::from(is_above)] as usize
    }
}

impl Tree {
    /// The position of the root.
    pub fn root(&self) -> usize {
        self.nodes.len() - 1
    }

    /// The leaf at which a row with these features ends.
    #[inline(always)]
    pub(crate) fn leaf(&self, feature: impl Fn(usize) -> f32) -> f32 {
        let mut at = self.root();
        loop {
            match self.nodes[at] {
                TreeNode::Leaf(value) => return value,
                TreeNode::Split(split) => at = split.child(feature(split.feature as usize)),
            }
        }
    }

    /// For each node, the most splits between it and a leaf.
    pub fn depths(&self) -> Vec<usize> {
        let mut depths = Vec::<usize>::with_capacity(self.nodes.len());
        for node in &self.nodes {
            depths.push(match node {
                TreeNode::Leaf(_) => 0,
                TreeNode::Split(Split { children: [low, high], .. }) => {
                    1 + depths[*low as usize].max(depths[*high as usize])
                }
            });
        }
        depths
    }

    /// The most splits between the root and a leaf.
    pub fn depth(&self) -> usize {
        self.depths()[self.root()]
    }
}

impl Forest {
    /// The splits of all trees.
    pub fn splits(&self) -> impl Iterator<Item = &Split> {
        let nodes = self.trees.iter().flat_map(|tree| &tree.nodes);
        nodes.filter_map(|node| if let TreeNode::Split(split) = node { Some(split) } else { None })
    }

    pub(crate) fn size(&self) -> usize {
        self.trees.iter().map(|tree| tree.nodes.len()).sum()
    }

    pub(crate) fn check(&self, inputs: usize) -> Result<(), String> {
        let is_sound = |(at, node): (usize, &TreeNode)| match *node {
            TreeNode::Leaf(value) => value.is_finite(),
            TreeNode::Split(Split { feature, threshold, children, .. }) => {
                (feature as usize) < inputs
                    && threshold.is_finite()
                    && children.iter().all(|&child| (child as usize) < at)
            }
        };
        for (number, tree @ Tree { output, nodes }) in self.trees.iter().enumerate() {
            if nodes.is_empty()
                || *output >= self.bases.len()
                || !nodes.iter().enumerate().all(is_sound)
            {
                return Err(format!(
                    "tree {number} is damaged, or reads a feature that there is not"
                ));
            }
            if tree.depth() > MAX_DEPTH {
                return Err(format!("tree {number} is deeper than the limit of {MAX_DEPTH}"));
            }
        }
        let features =
            std::collections::BTreeSet::from_iter(self.splits().map(|split| split.feature));
        if features.len() > MAX_FEATURES {
            return Err(format!("its trees read more than the limit of {MAX_FEATURES} features"));
        }
        if self.bases.iter().all(|base| base.is_finite()) {
            Ok(())
        } else {
            Err("its base is not finite".into())
        }
    }
}
