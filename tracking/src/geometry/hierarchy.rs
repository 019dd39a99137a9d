//! A bounding volume hierarchy in one flat array, searched without a stack.

use nalgebra::Vector3;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub low: Vector3<f64>,
    pub high: Vector3<f64>,
}

impl Bounds {
    fn union(self, other: Self) -> Self {
        Self { low: self.low.inf(&other.low), high: self.high.sup(&other.high) }
    }

    fn half_area(&self) -> f64 {
        let size = self.high - self.low;
        size.x * size.y + size.y * size.z + size.z * size.x
    }
}

/// Nodes lie in depth-first order: a node's first child follows it, and `skip` is the node after
/// its last descendant. A leaf is thus a node whose `skip` is its own successor.
#[derive(Clone, Copy, Debug)]
struct Node {
    low: [f32; 3],
    high: [f32; 3],
    skip: u32,
    item: u32,
}

/// Finds the items whose boxes a segment may touch.
#[derive(Clone, Debug)]
pub(crate) struct Hierarchy {
    nodes: Vec<Node>,
}

/// Covers the rounding of coordinates of some metres to f32, mm.
const ROUNDING: f64 = 0.01;

impl Hierarchy {
    pub fn new(boxes: impl Iterator<Item = Bounds>) -> Self {
        let mut hierarchy = Self { nodes: Vec::new() };
        hierarchy.grow(&mut (0..).zip(boxes).collect::<Vec<_>>());
        hierarchy
    }

    /// Visits each item whose box, grown by `margin`, meets the segment.
    pub fn along(
        &self,
        from: &Vector3<f64>,
        to: &Vector3<f64>,
        margin: f64,
        mut visit: impl FnMut(usize),
    ) {
        let margin = Vector3::repeat(margin + ROUNDING);
        let single = |vector: Vector3<f64>| <[f32; 3]>::from(vector.cast::<f32>());
        let (from_low, from_high) = (single(from + margin), single(from - margin));
        let inverse = single((to - from).map(|span| span.recip().clamp(-1e20, 1e20)));
        let mut index = 0;
        while let Some(node) = self.nodes.get(index) {
            // Plain comparisons: `f32::min` pays for a rule about NaN that is not needed here.
            let (mut enter, mut leave) = (0.0, 1.0);
            for axis in 0..3 {
                let a = (node.low[axis] - from_low[axis]) * inverse[axis];
                let b = (node.high[axis] - from_high[axis]) * inverse[axis];
                let (near, far) = (if a < b { a } else { b }, if a > b { a } else { b });
                enter = if near > enter { near } else { enter };
                leave = if far < leave { far } else { leave };
            }
            index += 1;
            if enter > leave {
                index = node.skip as usize;
            } else if node.skip as usize == index {
                visit(node.item as usize);
            }
        }
    }

    /// How far the boxes reach from the origin, or `None` if there are none.
    pub fn reach(&self) -> Option<Vector3<f64>> {
        let root = self.nodes.first()?;
        Some(Vector3::from(root.low).abs().sup(&Vector3::from(root.high).abs()).cast())
    }

    fn grow(&mut self, items: &mut [(u32, Bounds)]) {
        let Some(bounds) = items.iter().map(|item| item.1).reduce(Bounds::union) else { return };
        let (low, high) = (bounds.low.cast::<f32>().into(), bounds.high.cast::<f32>().into());
        let index = self.nodes.len();
        self.nodes.push(Node { low, high, skip: 0, item: items[0].0 });
        if items.len() > 1 {
            let middle = partition(items);
            let (left, right) = items.split_at_mut(middle);
            self.grow(left);
            self.grow(right);
        }
        self.nodes[index].skip = self.nodes.len() as u32;
    }
}

/// Orders the items along an axis and returns where to cut them, by the surface area heuristic.
/// Each side keeps at least a sixteenth, which bounds the depth.
fn partition(items: &mut [(u32, Bounds)]) -> usize {
    fn running_areas<'a>(items: impl Iterator<Item = &'a (u32, Bounds)>) -> Vec<f64> {
        let grow = |all: &mut Option<Bounds>, (_, next): &(u32, Bounds)| {
            Some(all.insert(all.map_or(*next, |all| all.union(*next))).half_area())
        };
        items.scan(None, grow).collect()
    }
    let sort = |items: &mut [(u32, Bounds)], axis: usize| {
        let centre = |bounds: &Bounds| bounds.low[axis] + bounds.high[axis];
        items.sort_unstable_by(|a, b| centre(&a.1).total_cmp(&centre(&b.1)).then(a.0.cmp(&b.0)));
    };
    let count = items.len();
    let least = count.div_ceil(16);
    let mut best = (f64::INFINITY, 0, count / 2);
    for axis in 0..3 {
        sort(items, axis);
        let (left, right) = (running_areas(items.iter()), running_areas(items.iter().rev()));
        for cut in least..=count - least {
            let cost = left[cut - 1] * cut as f64 + right[count - cut - 1] * (count - cut) as f64;
            if cost < best.0 {
                best = (cost, axis, cut);
            }
        }
    }
    sort(items, best.1);
    best.2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_segment_finds_the_boxes_on_it_and_within_its_margin() {
        let cell = |index: i32| {
            let low = Vector3::new(f64::from(index % 10), f64::from(index / 10), 0.0) * 10.0;
            Bounds { low, high: low + Vector3::new(5.0, 5.0, 0.0) }
        };
        let hierarchy = Hierarchy::new((0..100).map(cell));
        let found = |y: f64, margin| {
            let mut items = Vec::new();
            let (from, to) = (Vector3::new(12.0, y, 0.0), Vector3::new(38.0, y, 0.0));
            hierarchy.along(&from, &to, margin, |item| items.push(item));
            items.sort_unstable();
            items
        };
        assert_eq!(found(22.0, 0.0), [21, 22, 23]);
        assert!(found(26.0, 0.0).is_empty());
        assert_eq!(found(26.0, 1.5), [21, 22, 23]);
    }
}
