//! A bounding volume hierarchy in one flat array. Each node has four children, tested at once.

use nalgebra::Vector3;
use wide::f32x4;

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

const CHILDREN: usize = 4;
/// Marks a child that is an item, and not a node.
const ITEM: u32 = 1 << 31;
/// A margin in mm that covers the rounding of coordinates of some metres to f32.
const ROUNDING: f64 = 0.01;

type Item = (u32, Bounds);

/// A node of a detector's index, with the boxes of its children. An unused place has an empty box.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// The low corners by axis, then the high ones.
    pub corners: [[[f32; CHILDREN]; 3]; 2],
    /// The index of each child node, or that of a module with the highest bit set.
    pub children: [u32; CHILDREN],
}

/// Finds the items whose boxes a segment may touch.
#[derive(Clone, Debug)]
pub(crate) struct Hierarchy {
    /// The nodes, with the root first.
    pub nodes: Vec<Node>,
    /// How far the boxes reach from the origin along each axis.
    pub reach: Vector3<f64>,
}

/// A thick segment, by axis: which corner of a box it meets first, where it starts as seen from
/// that corner and from the other, and the inverse of its extent.
type Ray = [(usize, [f32x4; 3]); 3];

impl Hierarchy {
    pub fn new(boxes: impl Iterator<Item = Bounds>) -> Self {
        let mut items: Vec<Item> = (0..).zip(boxes).collect();
        let reach =
            around(&items).map_or(Vector3::zeros(), |all| all.low.abs().sup(&all.high.abs()));
        let mut hierarchy = Self { nodes: Vec::new(), reach };
        hierarchy.grow(&mut items);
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
        let ray = std::array::from_fn(|axis| {
            let inverse = (to[axis] - from[axis]).recip().clamp(-1e20, 1e20);
            let lead = (margin + ROUNDING).copysign(inverse);
            let numbers = [from[axis] + lead, from[axis] - lead, inverse];
            (usize::from(inverse < 0.0), numbers.map(|x| f32x4::splat(x as f32)))
        });
        self.search(0, &ray, &mut visit);
    }

    fn search(&self, node: u32, ray: &Ray, visit: &mut impl FnMut(usize)) {
        let node = &self.nodes[node as usize];
        let (mut enter, mut leave) = (f32x4::ZERO, f32x4::ONE);
        for (axis, &(first, [near, far, inverse])) in ray.iter().enumerate() {
            enter = enter.fast_max((f32x4::from(node.corners[first & 1][axis]) - near) * inverse);
            leave = leave.fast_min((f32x4::from(node.corners[!first & 1][axis]) - far) * inverse);
        }
        let mut met = enter.simd_le(leave).to_bitmask();
        while met != 0 {
            match node.children[met.trailing_zeros() as usize % CHILDREN] {
                child if child & ITEM == 0 => self.search(child, ray, visit),
                child => visit((child & !ITEM) as usize),
            }
            met &= met - 1;
        }
    }

    /// Adds a node over these items, and returns its index.
    fn grow(&mut self, items: &mut [Item]) -> u32 {
        let corners = [f32::INFINITY, f32::NEG_INFINITY].map(|corner| [[corner; CHILDREN]; 3]);
        let index = self.nodes.len();
        self.nodes.push(Node { corners, children: [ITEM; CHILDREN] });
        let groups: Vec<&mut [Item]> = if items.len() <= CHILDREN {
            items.chunks_mut(1).collect()
        } else {
            halves(items).into_iter().flat_map(halves).collect()
        };
        for (k, group) in groups.into_iter().enumerate() {
            let Some(bounds) = around(group) else { continue };
            self.nodes[index].children[k] =
                if let [(item, _)] = group { ITEM | *item } else { self.grow(group) };
            for axis in 0..3 {
                let [low, high] = &mut self.nodes[index].corners;
                (low[axis][k], high[axis][k]) = (bounds.low[axis] as f32, bounds.high[axis] as f32);
            }
        }
        index as u32
    }
}

fn around(items: &[Item]) -> Option<Bounds> {
    items.iter().map(|item| item.1).reduce(Bounds::union)
}

/// Cuts the items in two along an axis, by the surface area heuristic.
/// Each side keeps at least a sixteenth, which bounds the depth.
fn halves(items: &mut [Item]) -> [&mut [Item]; 2] {
    fn running_areas<'a>(items: impl Iterator<Item = &'a Item>) -> Vec<f64> {
        let grow = |all: &mut Option<Bounds>, (_, next): &Item| {
            Some(all.insert(all.map_or(*next, |all| all.union(*next))).half_area())
        };
        items.scan(None, grow).collect()
    }
    let sort = |items: &mut [Item], axis: usize| {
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
    items.split_at_mut(best.2).into()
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
