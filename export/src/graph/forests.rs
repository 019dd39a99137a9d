//! The table of a forest's nodes, and the statements that walk it.
//!
//! Loads that differ between the lanes of a warp are what a walk costs. So the top of each tree is written out as
//! comparisons with constants, and only the rest is walked.

use std::collections::{BTreeSet, HashMap};

use gainsmith_graph::{Forest, Split, Tree, TreeNode};
use minijinja::{Value, context};

use super::{Style, float};

/// The levels of a tree that are written out, if there are at most so many trees. Further ones overflow a GPU's cache of
/// instructions.
const TOP_LEVELS: [(usize, usize); 3] = [(128, 4), (256, 3), (512, 2)];
/// A walk of at most so many steps takes them all, and needs no loop.
const MOST_FIXED_STEPS: usize = 4;
/// A compiler would keep a shorter array in registers, and search it for each index.
const FEWEST_COLUMNS: usize = 40;

pub(super) struct Layout<'a> {
    pub node: usize,
    forest: &'a Forest,
    style: Style,
    /// Each feature that is split on, with the side that its missing values take.
    columns: Vec<(u32, bool)>,
    nodes: Vec<String>,
    /// For each tree that is written out, its output and its leaf as C++.
    walks: Vec<(usize, String)>,
    /// For the other trees, the place of each root.
    roots: Vec<usize>,
}

/// The places of one tree's nodes, by their positions in the tree and the steps that are left.
type Places = HashMap<(u32, Option<usize>), usize>;

impl<'a> Layout<'a> {
    pub fn new(node: usize, forest: &'a Forest, style: Style) -> Self {
        let columns =
            BTreeSet::from_iter(forest.splits().map(|split| (split.feature, split.missing_above)));
        // No link may be zero, so the first pair stays empty.
        let nodes = vec!["{}".to_owned(); 2];
        let mut layout = Self {
            node,
            forest,
            style,
            columns: Vec::from_iter(columns),
            nodes,
            walks: Vec::new(),
            roots: Vec::new(),
        };
        let top = TOP_LEVELS
            .iter()
            .find(|(most, _)| forest.trees.len() <= *most)
            .map(|&(_, levels)| levels);
        for tree in layout.by_output().into_iter().flatten() {
            let (root, places) = (tree.root() as u32, &mut Places::new());
            match (style, top) {
                (Style::Plain, _) => layout.add_plain(tree),
                (_, None) => {
                    let root = layout.add(tree, [root], None, places);
                    layout.roots.push(root);
                }
                (_, Some(levels)) => {
                    let steps = Some(tree.depth().saturating_sub(levels))
                        .filter(|&steps| steps <= MOST_FIXED_STEPS);
                    let start = layout.top(tree, root, levels, steps, places);
                    let steps = steps.map_or(-1, |steps| steps as i32);
                    layout.walks.push((
                        tree.output,
                        format!("descend<{steps}>(trees{node}.nodes, c{node}, {start})"),
                    ));
                }
            }
        }
        layout
    }

    pub fn tables(&self) -> Value {
        context! { node => self.node, nodes => self.nodes.clone(), roots => self.roots.clone() }
    }

    /// Takes the C++ of each input, and leaves the sums in `results`.
    pub fn statements(&self, inputs: &[String], results: &str) -> Vec<String> {
        let (node, bases) =
            (self.node, Vec::from_iter(self.forest.bases.iter().copied().map(float)));
        let column = |&(feature, missing_above): &(u32, bool)| match &inputs[feature as usize] {
            input if missing_above => input.clone(),
            input => format!("or_lowest({input})"),
        };
        let (columns, walk) = match self.style {
            Style::Exact => (self.columns.iter().map(column).collect(), "descend<-1>"),
            Style::Plain => (inputs.to_vec(), "walk"),
        };
        let mut lines = vec![
            format!("static constexpr forest{node} trees{node}{{}};"),
            format!("float c{node}[{}];", columns.len().max(FEWEST_COLUMNS)),
        ];
        lines.extend(
            columns.iter().enumerate().map(|(at, column)| format!("c{node}[{at}] = {column};")),
        );
        lines.push(format!("float {results}[] = {{{}}};", bases.join(", ")));
        let add = |output: usize, leaf: &str| {
            format!("{results}[{output}] = math::add({results}[{output}], {leaf});")
        };
        lines.extend(self.walks.iter().map(|(output, leaf)| add(*output, leaf)));
        let mut first = 0;
        for (output, trees) in
            self.by_output().iter().enumerate().filter(|_| !self.roots.is_empty())
        {
            let sum =
                add(output, &format!("{walk}(trees{node}.nodes, c{node}, trees{node}.roots[k])"));
            lines.push(format!("for (int k = {first}; k < {}; ++k) {sum}", first + trees.len()));
            first += trees.len();
        }
        lines
    }

    fn by_output(&self) -> Vec<Vec<&'a Tree>> {
        let mut trees = vec![Vec::new(); self.forest.bases.len()];
        self.forest.trees.iter().for_each(|tree| trees[tree.output].push(tree));
        trees
    }

    fn column(&self, split: &Split) -> usize {
        self.columns.partition_point(|&column| column < (split.feature, split.missing_above))
    }

    /// The C++ for the place of the node that lies so many levels below this one.
    fn top(
        &mut self,
        tree: &Tree,
        at: u32,
        levels: usize,
        steps: Option<usize>,
        places: &mut Places,
    ) -> String {
        let (TreeNode::Split(split), 1..) = (tree.nodes[at as usize], levels) else {
            return self.add(tree, [at], steps, places).to_string();
        };
        let [below, above] =
            split.children.map(|child| self.top(tree, child, levels - 1, steps, places));
        format!(
            "pick(is_above(c{}[{}], {}), {above}, {below})",
            self.node,
            self.column(&split),
            float(split.threshold)
        )
    }

    /// Adds nodes side by side with all below them, and gives the place of the first. While `steps` are left, a leaf
    /// becomes a split between two copies of itself.
    fn add<const N: usize>(
        &mut self,
        tree: &Tree,
        nodes: [u32; N],
        steps: Option<usize>,
        places: &mut Places,
    ) -> usize {
        let texts = nodes.map(|at| {
            let (threshold, column, children) = match (tree.nodes[at as usize], steps) {
                (TreeNode::Split(split), _) => {
                    (split.threshold, self.column(&split), split.children)
                }
                (TreeNode::Leaf(_), Some(1..)) => (0.0, 0, [at; 2]),
                (TreeNode::Leaf(value), _) => return format!("{{{}, 0}}", float(value)),
            };
            let known = places.get(&(at, steps)).copied();
            let pair = known
                .unwrap_or_else(|| self.add(tree, children, steps.map(|steps| steps - 1), places));
            places.insert((at, steps), pair);
            format!("{{{}, {:#x}}}", float(threshold), (pair << 11) | (4 * column))
        });
        self.nodes.resize(self.nodes.len().next_multiple_of(N), "{}".into());
        self.nodes.extend(texts);
        self.nodes.len() - N
    }

    fn add_plain(&mut self, tree: &Tree) {
        let first = self.nodes.len() as u32;
        self.nodes.extend(tree.nodes.iter().map(|node| match *node {
            TreeNode::Leaf(value) => format!("{{{}, -1, 0, 0, 0}}", float(value)),
            TreeNode::Split(Split {
                feature,
                threshold,
                missing_above,
                children: [below, above],
            }) => {
                format!(
                    "{{{}, {feature}, {}, {}, {}}}",
                    float(threshold),
                    u8::from(missing_above),
                    first + below,
                    first + above
                )
            }
        }));
        self.roots.push(self.nodes.len() - 1);
    }
}
