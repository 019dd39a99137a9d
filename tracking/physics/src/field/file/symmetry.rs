//! What a map leaves out: a half, or the sign of Br.

use gainsmith_files::{Hint, Message};

use super::Axis;
use crate::FieldMap;

impl FieldMap {
    /// The map joined with its mirror image along an axis. On the plane of a magnet's symmetry the field is either
    /// normal to it or within it, and the nodes next to the plane tell which.
    pub(super) fn mirrored(&self, axis: Axis) -> Result<Self, String> {
        let (count, name) = (self.axes().len(), format!("{axis:?}").to_lowercase());
        let index = match (count, axis) {
            (3, _) => axis as usize,
            (_, Axis::Z) => 1,
            _ => return Err(format!("an r–z map cannot be mirrored in {name}")),
        };
        let nodes = &self.axes()[index];
        if nodes[0] < 0.0 && nodes[nodes.len() - 1] > 0.0 {
            return Err(format!("it has both sides of {name} = 0, so it cannot be mirrored"));
        }
        // Each node of the new axis, with the old one that it copies.
        let images =
            nodes.iter().enumerate().filter(|(_, x)| **x != 0.0).map(|(k, x)| (-x, k, true));
        let mut whole =
            Vec::from_iter(nodes.iter().enumerate().map(|(k, &x)| (x, k, false)).chain(images));
        whole.sort_by(|a, b| a.0.total_cmp(&b.0));

        let inner: usize = count * self.axes()[index + 1..].iter().map(Vec::len).product::<usize>();
        let slabs = self.values().chunks(inner * nodes.len());
        let nearest = if nodes[0] >= 0.0 { 0 } else { nodes.len() - 1 };
        let on_plane =
            slabs.clone().flat_map(|slab| slab[nearest * inner..][..inner].iter().enumerate());
        let is_normal =
            on_plane.map(|(k, b)| if k % count == index { b * b } else { -b * b }).sum::<f64>()
                > 0.0;
        let copy = |slab: &[f64], &(_, node, is_image): &(f64, usize, bool)| {
            let flips = move |k: usize| is_image && (k % count == index) != is_normal;
            let values = slab[node * inner..][..inner].iter().enumerate();
            Vec::from_iter(values.map(|(k, &b)| if flips(k) { -b } else { b }))
        };
        let values =
            slabs.flat_map(|slab| whole.iter().flat_map(move |node| copy(slab, node))).collect();
        let mut axes = self.axes().to_vec();
        axes[index] = whole.iter().map(|node| node.0).collect();
        Self::new(axes, values).ok_or_else(|| "its mirror image has no grid".to_owned())
    }

    /// A note on each axis that ends within half a step of zero.
    pub(super) fn missing_halves(&self) -> impl Iterator<Item = Message> {
        let axes = self.axes().iter().rev().zip(["z", "y", "x"]);
        axes.take(if self.axes().len() == 2 { 1 } else { 3 }).filter_map(|(nodes, name)| {
            let near = |end: f64, step: f64| (0.0..=0.51 * step).contains(&end);
            let last = nodes.len() - 1;
            let side = [
                near(nodes[0], nodes[1] - nodes[0]),
                near(-nodes[last], nodes[last] - nodes[last - 1]),
            ];
            let sign = ["≥", "≤"][side.iter().position(|&is_cut| is_cut)?];
            let cause = format!("the map covers only {name} {sign} 0, and tracks end at its edge");
            Some(Hint::MirrorMap.after(cause))
        })
    }

    /// ACTS's writer of r–z maps stores |Br|. The flux of Bz through the circle of each node says
    /// which way Br points there, so where that contradicts a Br that is nowhere negative, it decides.
    pub(super) fn restore_sign_of_br(&mut self) -> Option<String> {
        let [radii, heights] = self.axes() else { return None };
        let (mut values, last) = (self.values().to_vec(), heights.len() - 1);
        if last < 2 || values.iter().step_by(2).any(|&br| br < 0.0) {
            return None;
        }
        let at = |r: usize, z: usize| 2 * (r * heights.len() + z);
        // The weight of the nodes whose flux says outward, and inward.
        let mut votes = [0.0; 2];
        for z in 0..=last {
            let (mut growth, mut inner) = (0.0, 0.0);
            for (r, &radius) in radii.iter().enumerate() {
                let slope =
                    values[at(r, last.min(z + 1)) + 1] - values[at(r, z.saturating_sub(1)) + 1];
                growth += slope * (radius * radius - inner * inner);
                inner = radius;
                votes[usize::from(growth > 0.0)] += values[at(r, z)] * growth.abs();
                values[at(r, z)] *= if growth > 0.0 { -1.0 } else { 1.0 };
            }
        }
        if votes[1] <= 0.25 * (votes[0] + votes[1]) {
            return None;
        }
        *self = Self::new(self.axes().to_vec(), values)?;
        Some("Br is nowhere negative, although the change of Bz demands it, as when ACTS's writer stores |Br|. Its sign was restored from div B = 0".to_owned())
    }
}
