//! From layer to layer. A track from the beam meets the barrels in the order of r, and the discs in that of z.

use super::filter::Filter;
use super::tables::{Layer, Tables};

/// The most that a track may turn between two layers, rad.
const MAX_TURN: f32 = 2.5;
/// How far beside a layer a track may be predicted and still meet it: mm, and a share of the way there.
const MARGIN: (f32, f32) = (3.0, 0.01);

/// The next barrel and the next disc that a track may meet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Route {
    next: [i32; 2],
    steps: [i32; 2],
}

impl Route {
    /// For a track on this layer. `sense` is 1 outward and −1 inward.
    pub fn new(tables: &Tables, filter: &Filter, layer: u32, sense: f32) -> Self {
        let (barrels, discs) = tables.layers.split_at(tables.settings.barrels as usize);
        let below =
            |layers: &[Layer], depth| layers.partition_point(|own| own.depth < depth) as i32;
        let above = [
            below(barrels, filter.position.xy().norm()),
            below(discs, filter.position.z) + barrels.len() as i32,
        ];
        let steps = [sense, sense * filter.cot].map(|way| if way > 0.0 { 1 } else { -1 });
        let mut next = [0, 1].map(|kind| above[kind] + steps[kind].min(0));
        let kind = usize::from(layer >= tables.settings.barrels);
        next[kind] = layer as i32 + steps[kind];
        Self { next, steps }
    }

    /// Takes the filter to the next layer in its way.
    pub fn next(&mut self, tables: &Tables, filter: &mut Filter) -> Option<u32> {
        let (barrels, sense) = (tables.settings.barrels as i32, self.steps[0] as f32);
        let ranges = [0..barrels, barrels..tables.settings.layers as i32];
        let distance = |kind: usize, index: i32| match ranges[kind].contains(&index) {
            // This turns NaN into infinity.
            true => (sense * filter.arc_to(&tables.layers[index as usize])).min(f32::INFINITY),
            false => f32::INFINITY,
        };
        let mut distances = [0, 1].map(|kind| distance(kind, self.next[kind]));
        loop {
            let kind = usize::from(distances[1] < distances[0]);
            let (index, arc) = (self.next[kind], sense * distances[kind]);
            let (place, heading) = filter.after(arc);
            if !((filter.curvature() * arc).abs() < MAX_TURN && place.xy().dot(&heading) > 0.0) {
                return None;
            }
            self.next[kind] += self.steps[kind];
            let layer = &tables.layers[index as usize];
            let (along, slope) = match kind {
                0 => (place.z, filter.cot.abs()),
                _ => (place.xy().norm(), filter.cot.abs().recip()),
            };
            let margin = MARGIN.0 + MARGIN.1 * arc.abs() * (1.0 + slope) + layer.half_depth * slope;
            if along > layer.extent[0] - margin && along < layer.extent[1] + margin {
                return filter.reach(tables, layer, arc).then_some(index as u32);
            }
            distances[kind] = distance(kind, self.next[kind]);
        }
    }
}
