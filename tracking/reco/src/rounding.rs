//! From the double precision of events and detectors to the single precision of the chain.

use gainsmith_events::{Event, MAX_HITS};
use gainsmith_formulas::capacities::MAX_EVENT_HITS;
use gainsmith_formulas::math::NONE;
use gainsmith_formulas::surface::{CYLINDER, DISC, LINE, PLANE, Surface};
use gainsmith_formulas::track::Hit;
use gainsmith_formulas::vector::Vec3;
use gainsmith_physics::{Frame, Shape, Vector3};

// The chain takes every event that can be read.
const _: () = assert!(MAX_HITS == MAX_EVENT_HITS as usize);

/// An event's hits as the chain takes them, on the CPU and on a GPU.
pub fn rounded_hits(event: &Event) -> Vec<Hit> {
    event.hits.iter().map(rounded_hit).collect()
}

pub(crate) fn rounded_hit(hit: &gainsmith_events::Hit) -> Hit {
    Hit { module: hit.module, local: singles(hit.local), variance: singles(hit.variance) }
}

/// A surface on no layer.
pub fn rounded_surface(surface: &gainsmith_physics::Surface) -> Surface {
    let (kind, radius) = match surface.shape {
        Shape::Trapezoid { .. } => (PLANE, 0.0),
        Shape::Disc { .. } => (DISC, 0.0),
        Shape::Cylinder { radius, .. } => (CYLINDER, radius as f32),
        Shape::Line { .. } => (LINE, 0.0),
    };
    let Frame { origin, u, v, .. } = surface.frame;
    let [origin, u, v] = [origin, u, v].map(rounded_vector);
    Surface { origin, u, v, kind, radius, layer: NONE }
}

pub(crate) fn rounded_vector(vector: Vector3<f64>) -> Vec3 {
    bytemuck::cast(singles::<3>(vector.into()))
}

pub(crate) fn singles<const N: usize>(numbers: [f64; N]) -> [f32; N] {
    numbers.map(|number| number as f32)
}
