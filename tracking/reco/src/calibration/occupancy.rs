//! Finds dead and hot modules by their numbers of hits.
//!
//! Collisions are alike in φ, so a module should have about as many hits as the others of its **ring**: those at the
//! same place along its layer.

use gainsmith_events::{BadModules, Event, Geometry, Layer};
use gainsmith_physics::Vector3;

/// The middles of a ring's modules lie within this many mm of each other along their layer.
const RING_GAP: f64 = 2.0;
/// A smaller ring has no telling median.
const FEWEST_IN_RING: usize = 8;
/// Hits come in groups of about this many, from overlaps, loopers and δ rays.
const CLUMPING: f64 = 2.0;
/// The modules with less than this chance of being empty tell the share of the dead.
const TELLING: f64 = 0.02;
/// The share of dead modules that is assumed until the empty ones exceed chance by this many standard deviations.
const RARE: (f64, f64) = (1e-6, 5.0);
/// A module is hot in an event if it has more than this multiple of its ring's hits, and this many more.
const HOT: (f64, f64) = (5.0, 10.0);
/// An empty layer is dead if the lines from the origin to so many hits cross it, not far from those hits.
const FEWEST_CROSSINGS: usize = 300;

/// The modules whose numbers of hits stand out.
#[derive(Clone, Debug, Default)]
pub struct Occupancy {
    /// The dead modules, and none that is noisy.
    pub bad: BadModules,
    /// Those with far too many hits in most events. They are noisy, unless particles have been aimed at them.
    pub hot: Vec<u32>,
}

impl Occupancy {
    /// Counts the hits of these events.
    pub fn of(geometry: &Geometry, events: &[Event]) -> Self {
        let (layers, modules) = (geometry.modules_by_layer(), geometry.detector().modules().len());
        let mut counts = vec![0_u32; modules];
        events
            .iter()
            .flat_map(|event| &event.hits)
            .for_each(|hit| counts[hit.module as usize] += 1);

        let (mut expected, mut dead) = (vec![None; modules], Vec::new());
        for (layer, members) in geometry.layers().iter().zip(layers) {
            if members.iter().all(|&module| counts[module as usize] == 0) {
                dead.extend(
                    is_crossed(geometry, layer, events).then_some(members).into_iter().flatten(),
                );
                continue;
            }
            for mut ring in rings(geometry, layer, members) {
                ring.sort_by_key(|&module| counts[module as usize]);
                let median = f64::from(counts[ring[ring.len() / 2] as usize]);
                ring.iter().for_each(|&module| expected[module as usize] = Some(median));
            }
        }
        dead.extend(dead_modules(&counts, &expected));
        Self {
            bad: BadModules { dead, noisy: Vec::new() },
            hot: hot_modules(events, &counts, &expected),
        }
    }

    /// Whether any module stands out, so that more events would be worth reading.
    pub fn is_suspect(&self) -> bool {
        !self.bad.dead.is_empty() || !self.hot.is_empty()
    }
}

fn rings(geometry: &Geometry, layer: &Layer, modules: Vec<u32>) -> Vec<Vec<u32>> {
    let placed = |module| (layer.along(&geometry.module_at(module).middle()), module);
    let mut placed = Vec::from_iter(modules.into_iter().map(placed));
    placed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let rings =
        placed.chunk_by(|a, b| b.0 - a.0 < RING_GAP).filter(|ring| ring.len() >= FEWEST_IN_RING);
    rings.map(|ring| ring.iter().map(|&(_, module)| module).collect()).collect()
}

/// The empty modules that are more likely dead than unlucky.
fn dead_modules(counts: &[u32], expected: &[Option<f64>]) -> Vec<u32> {
    let chance = |module: usize| expected[module].map_or(1.0, |hits| (-hits / CLUMPING).exp());
    let telling = || (0..counts.len()).filter(|&module| chance(module) < TELLING);
    let by_chance = telling().map(chance).sum::<f64>();
    let excess = telling().filter(|&module| counts[module] == 0).count() as f64 - by_chance;
    let is_significant = excess > RARE.1 * (by_chance + 1.0).sqrt();
    let share = if is_significant { excess / telling().count() as f64 } else { RARE.0 };
    let dead = (0..counts.len()).filter(|&module| counts[module] == 0 && chance(module) < share);
    dead.map(|module| module as u32).collect()
}

fn hot_modules(events: &[Event], counts: &[u32], expected: &[Option<f64>]) -> Vec<u32> {
    let is_hot = |&module: &u32| {
        let Some(usual) = expected[module as usize] else { return false };
        let most = HOT.0 * usual / events.len() as f64 + HOT.1;
        let hits_in = |event: &Event| event.hits.iter().filter(|hit| hit.module == module).count();
        f64::from(counts[module as usize]) > 0.5 * most * events.len() as f64
            && 2 * events.iter().filter(|event| hits_in(event) as f64 > most).count() > events.len()
    };
    (0..counts.len() as u32).filter(is_hot).collect()
}

/// Whether the other layers' hits show that particles have crossed a layer.
fn is_crossed(geometry: &Geometry, layer: &Layer, events: &[Event]) -> bool {
    let crosses = |point: &Vector3<f64>| {
        let (depth, own) =
            if layer.is_barrel { (layer.r, point.xy().norm()) } else { (layer.z, point.z) };
        let (stretch, [low, high]) = (0.5 * (depth[0] + depth[1]) / own, layer.extent());
        (0.3..2.0).contains(&stretch) && (low..high).contains(&layer.along(&(point * stretch)))
    };
    let points = events.iter().flat_map(|event| &event.hits).map(|hit| geometry.position(hit));
    points.filter(crosses).nth(FEWEST_CROSSINGS).is_some()
}
