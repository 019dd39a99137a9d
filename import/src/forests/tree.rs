//! Turns a library's tree into one of plain thresholds that makes the same decision for every float.

use std::collections::HashSet;

use gainsmith_graph::{MAX_DEPTH, Split, Tree, TreeNode};

/// A node of a library's tree, which calls its nodes by numbers of its own.
pub(crate) enum Node {
    Leaf(f64),
    Split { feature: usize, test: Test, yes: i64, no: i64 },
}

/// A library's test of a feature, as the intervals in which it holds.
pub(crate) struct Test {
    /// The upper end of each interval, and whether the test holds in it. The last reaches to infinity.
    intervals: Vec<(f32, bool)>,
    if_missing: bool,
}

impl Test {
    /// The test that `holds` makes of any float or NaN. Its answer may change only at these numbers.
    pub fn new(changes: impl IntoIterator<Item = f64>, holds: impl Fn(f64) -> bool) -> Self {
        let around = |change: f64| [(change as f32).next_down(), change as f32];
        let mut ends =
            Vec::from_iter(changes.into_iter().flat_map(around).filter(|end| end.abs() < f32::MAX));
        ends.sort_by(f32::total_cmp);
        let mut intervals = Vec::<(f32, bool)>::new();
        for end in ends.into_iter().chain([f32::MAX]) {
            let answer = holds(end.into());
            intervals.pop_if(|last| last.1 == answer);
            intervals.push((end, answer));
        }
        let if_missing = holds(f64::NAN);
        if intervals.iter().all(|interval| interval.1 != if_missing) {
            intervals.push((f32::INFINITY, if_missing));
        }
        Self { intervals, if_missing }
    }
}

/// The tree below `root`, for one of the forest's outputs. `node` gives `None` for what is no sound node.
pub(crate) fn tree(output: usize, root: i64, node: impl Fn(i64) -> Option<Node>) -> Option<Tree> {
    let mut growth = Growth { nodes: Vec::new(), visited: HashSet::new(), node: &node };
    let root = growth.add(root, 0)?;
    let mut nodes = growth.nodes;
    // A root whose test has only one answer is one of its children.
    nodes.truncate(root as usize + 1);
    Some(Tree { output, nodes })
}

pub(crate) fn damaged(number: usize) -> String {
    format!("tree {number} is damaged, or deeper than the limit of {MAX_DEPTH}")
}

struct Growth<'a> {
    nodes: Vec<TreeNode>,
    visited: HashSet<i64>,
    node: &'a dyn Fn(i64) -> Option<Node>,
}

impl Growth<'_> {
    fn add(&mut self, number: i64, depth: usize) -> Option<u32> {
        if depth > MAX_DEPTH || !self.visited.insert(number) {
            return None;
        }
        Some(match (self.node)(number)? {
            Node::Leaf(value) => self.push(TreeNode::Leaf(value as f32)),
            Node::Split { feature, test, yes, no } => {
                let children = [self.add(no, depth + 1)?, self.add(yes, depth + 1)?];
                self.bisect(feature.try_into().ok()?, &test.intervals, test.if_missing, children)
            }
        })
    }

    /// The splits that find a value's interval, and lead to its child.
    fn bisect(
        &mut self,
        feature: u32,
        intervals: &[(f32, bool)],
        if_missing: bool,
        children: [u32; 2],
    ) -> u32 {
        let (below, above) = intervals.split_at(intervals.len() / 2);
        let Some(&(threshold, _)) = below.last() else { return children[usize::from(above[0].1)] };
        let missing_above = below.iter().all(|interval| interval.1 != if_missing);
        let children = [below, above].map(|half| self.bisect(feature, half, if_missing, children));
        self.push(TreeNode::Split(Split { feature, threshold, missing_above, children }))
    }

    fn push(&mut self, node: TreeNode) -> u32 {
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }
}
