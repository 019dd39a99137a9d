//! A forest's sums for the rows of all lanes.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use crate::function::{LANES, Lanes};
use crate::{Forest, Tree, TreeNode};

/// A tree with at most so many nodes is quicker to decide at every node for all lanes, than to walk for each.
const MOST_SWEPT: usize = 256;
const WIDTH: usize = 16;

/// The lanes as SIMD vectors.
type Vectors<S> = [f32x16<S>; LANES / WIDTH];

impl Forest {
    /// Takes the lanes of each feature, and fills those of each output.
    pub(crate) fn sum_into(&self, features: &[Lanes], sums: &mut [Lanes]) {
        dispatch!(Level::new(), simd => self.sum_with(simd, features, sums));
    }

    #[inline(always)]
    fn sum_with<S: Simd>(&self, simd: S, features: &[Lanes], sums: &mut [Lanes]) {
        sums.iter_mut().zip(&self.bases).for_each(|(sums, &base)| *sums = [base; LANES]);
        let mut reached = [[f32x16::splat(simd, 0.0); LANES / WIDTH]; MOST_SWEPT];
        for tree in &self.trees {
            let leaves = match reached.get_mut(..tree.nodes.len()) {
                Some(reached) => sweep(simd, tree, features, reached),
                None => vectors(simd, &walk(tree, features)),
            };
            for (sums, leaves) in sums[tree.output].chunks_exact_mut(WIDTH).zip(leaves) {
                (f32x16::from_slice(simd, sums) + leaves).store_slice(sums);
            }
        }
    }
}

#[inline(always)]
fn vectors<S: Simd>(simd: S, lanes: &Lanes) -> Vectors<S> {
    [f32x16::from_slice(simd, &lanes[..WIDTH]), f32x16::from_slice(simd, &lanes[WIDTH..])]
}

/// From the leaves up, gives each node the leaf that a row would reach from there. Returns those of the root.
#[inline(always)]
fn sweep<S: Simd>(
    simd: S,
    tree: &Tree,
    features: &[Lanes],
    reached: &mut [Vectors<S>],
) -> Vectors<S> {
    for (at, node) in tree.nodes.iter().enumerate() {
        match *node {
            TreeNode::Leaf(value) => reached[at].fill(f32x16::splat(simd, value)),
            TreeNode::Split(split) => {
                let (xs, threshold) = (
                    vectors(simd, &features[split.feature as usize]),
                    f32x16::splat(simd, split.threshold),
                );
                let (below, above) =
                    (reached[split.children[0] as usize], reached[split.children[1] as usize]);
                for k in 0..LANES / WIDTH {
                    // No comparison holds for NaN.
                    reached[at][k] = match split.missing_above {
                        true => xs[k].simd_le(threshold).select(below[k], above[k]),
                        false => xs[k].simd_gt(threshold).select(above[k], below[k]),
                    };
                }
            }
        }
    }
    reached[tree.root()]
}

/// The lanes take their steps in turn, so that their loads overlap.
fn walk(tree: &Tree, features: &[Lanes]) -> Lanes {
    let (mut leaves, mut walking) = ([0.0; LANES], LANES);
    let mut places: [_; LANES] = std::array::from_fn(|lane| (lane, tree.root()));
    while walking > 0 {
        for k in 0..std::mem::take(&mut walking) {
            let (lane, at) = places[k];
            match &tree.nodes[at] {
                TreeNode::Leaf(value) => leaves[lane] = *value,
                TreeNode::Split(split) => {
                    places[walking] = (lane, split.child(features[split.feature as usize][lane]));
                    walking += 1;
                }
            }
        }
    }
    leaves
}
