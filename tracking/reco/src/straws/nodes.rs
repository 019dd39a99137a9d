//! A track's course through a spectrometer: where the filter stops, and the field and the material on the way.

use gainsmith_events::{Geometry, Spectrometer, StrawPlane};
use gainsmith_formulas::math::NONE;
use gainsmith_formulas::straws::tables::{GRID, Node};
use gainsmith_physics::units::{MEV, TESLA};
use gainsmith_physics::{Field, Navigator, Particle, Propagator, Vector2, Vector3};

use crate::HitFitter;
use crate::material::Wall;

/// In one step a track of 1 GeV turns by no more than this angle, and the change of the field moves it by
/// no more than this many mm.
const STEP_LIMITS: (f64, f64) = (0.04, 0.03);
const SHORTEST_STEP: f64 = 20.0;
/// A step in which a track of 1 GeV turns by less than this angle has no field.
const NO_TURN: f64 = 1e-6;
/// The straight tracks that probe passive material along each of x and y, and the depth in mm that makes one wall.
const PROBES: (u32, f64) = (12, 50.0);

pub(super) struct Course {
    pub nodes: Vec<Node>,
    pub field: Vec<[f32; 4]>,
    /// The middle of each step, and the change of dx/dz in it on the axis, over q/p.
    pub kicks: Vec<(f64, f64)>,
}

impl Course {
    /// The course from the z of the target on, in the frame that is turned by `roll`.
    pub fn new(
        geometry: &Geometry,
        (planes, walls): (&[StrawPlane], &[Wall]),
        field: &Field,
        (target, roll): (f64, f64),
    ) -> Self {
        let at = |point: Vector2<f64>, z: f64| {
            let tesla = field.at(&turn(&point, roll).push(z)).unwrap_or_default();
            turn(&tesla.xy(), -roll).push(tesla.z) * TESLA
        };
        let straws = planes
            .iter()
            .zip(0..)
            .map(|(plane, index)| (plane.z, geometry.layers()[plane.layer].x0, index));
        let mut stops =
            Vec::from_iter(straws.chain(walls.iter().map(|wall| (wall.z, wall.x0, NONE))));
        stops.sort_by(|a, b| a.0.total_cmp(&b.0));

        let start =
            Node { z: target as f32, scattering: 0.0, plane: NONE, field: NONE, density: [0.0; 2] };
        let (mut course, mut from) =
            (Self { nodes: vec![start], field: Vec::new(), kicks: Vec::new() }, target);
        for (z, x0, plane) in stops {
            // Tracks that pass here are still inside the next plane, or came through the last.
            let next = planes.partition_point(|plane| plane.z < z).min(planes.len() - 1);
            let reach = planes[next].reach.sup(&planes[next.saturating_sub(1)].reach);
            let reach = turn(&reach, -roll).abs().sup(&turn(&reach, roll).abs());
            let mut ends = Vec::new();
            divide([from, z], &|z| at(Vector2::zeros(), z), &mut ends);
            for to in ends {
                course.step([from, to], reach, &at);
                from = to;
            }
            let node = course.nodes.last_mut().expect("it has its start");
            (node.plane, node.scattering) = (plane, ((13.6 * MEV).powi(2) * x0) as f32);
        }
        course
    }

    /// The change of dx/dz between two z, over q/p.
    pub fn kick_within(&self, from: f64, to: f64) -> f64 {
        self.kicks.iter().filter(|(z, _)| (from..=to).contains(z)).map(|(_, kick)| kick).sum()
    }

    /// The z at which a stiff track's lines before and behind the magnet meet.
    pub fn middle_of_bend(&self) -> f64 {
        self.kicks.iter().map(|(z, kick)| z * kick).sum::<f64>()
            / self.kick_within(f64::MIN, f64::MAX)
    }

    fn step(
        &mut self,
        [from, to]: [f64; 2],
        reach: Vector2<f64>,
        at: &dyn Fn(Vector2<f64>, f64) -> Vector3<f64>,
    ) {
        let (middle, half) = (0.5 * (from + to), (GRID / 2) as f64);
        let mean = |point| (at(point, from) + at(point, middle) * 4.0 + at(point, to)) / 6.0;
        let grid = Vec::from_iter((0..GRID * GRID).map(|k| {
            let share = Vector2::new(k % GRID, k / GRID).map(|index| index as f64 / half - 1.0);
            mean(share.component_mul(&reach))
        }));
        let has_field = grid.iter().any(|field| field.norm() * (to - from) > NO_TURN);
        let (field, density) = (
            if has_field { self.field.len() as u32 } else { NONE },
            reach.map(|reach| (half / reach) as f32),
        );
        self.nodes.push(Node {
            z: to as f32,
            scattering: 0.0,
            plane: NONE,
            field,
            density: density.into(),
        });
        self.kicks.push((middle, -mean(Vector2::zeros()).y * (to - from)));
        self.field.extend(
            grid.iter().filter(|_| has_field).map(|field| <[f32; 4]>::from(field.push(0.0).cast())),
        );
    }
}

/// Halves a stretch until each part is short enough for one step, and gives the parts' ends.
fn divide([from, to]: [f64; 2], on_axis: &dyn Fn(f64) -> Vector3<f64>, ends: &mut Vec<f64>) {
    let length = to - from;
    let fields = Vec::from_iter((0..=16).map(|k| on_axis(from + length * f64::from(k) / 16.0)));
    let most =
        |less: Vector3<f64>| fields.iter().map(|field| (field - less).norm()).fold(0.0, f64::max);
    let is_short = most(Vector3::zeros()) * length < STEP_LIMITS.0
        && most(fields[0]) * length * length / 12.0 < STEP_LIMITS.1;
    if is_short || length < SHORTEST_STEP {
        return ends.push(to);
    }
    divide([from, from + 0.5 * length], on_axis, ends);
    divide([from + 0.5 * length, to], on_axis, ends);
}

/// The variance of the scattering angle between two z, over (q/p)².
pub(super) fn scattering_in(nodes: &[Node], from: f64, to: f64) -> f64 {
    let between = nodes.iter().filter(|node| (from..=to).contains(&node.z.into()));
    between.map(|node| f64::from(node.scattering)).sum()
}

/// The passive material before the last plane, as straight tracks from the target meet it on average.
pub(super) fn walls(
    geometry: &Geometry,
    spectrometer: &Spectrometer,
    target: &Vector3<f64>,
) -> Vec<Wall> {
    let (detector, none, (side, depth)) = (geometry.detector(), Field::along_z(0.0), PROBES);
    let end = spectrometer.planes().last().map_or(0.0, |plane| plane.z);
    let mut met = Vec::new();
    for probe in 0..side * side {
        let share = Vector2::new(probe % side, probe / side)
            .map(|k| f64::from(2 * k + 1) / f64::from(side) - 1.0);
        let direction = share.component_mul(&spectrometer.aperture(target)).push(1.0).normalize();
        let mut particle = Particle { position: *target, direction, qop: 1.0, time: 0.0 };
        let mut navigator = Navigator::new(detector, Propagator::new(&none, HitFitter::PION_MASS));
        while let Ok(Some(module)) = navigator.next(&mut particle) {
            if detector.resolution(module).loc0.is_none()
                && particle.position.z < end
                && module.x0 > 0.0
            {
                let x0 = module.x0 * module.surface.obliquity(&particle) * direction.z;
                met.push((particle.position.z, x0 / f64::from(side * side)));
            }
        }
    }
    met.sort_by(|a, b| a.0.total_cmp(&b.0));
    let wall = |parts: &[(f64, f64)]| {
        let x0: f64 = parts.iter().map(|(_, x0)| x0).sum();
        Wall { z: parts.iter().map(|(z, x0)| z * x0).sum::<f64>() / x0, x0 }
    };
    met.chunk_by(|a, b| b.0 - a.0 < depth).map(wall).collect()
}

/// Turns a vector anticlockwise about z.
pub(super) fn turn(vector: &Vector2<f64>, angle: f64) -> Vector2<f64> {
    let (sin, cos) = angle.sin_cos();
    Vector2::new(cos * vector.x - sin * vector.y, sin * vector.x + cos * vector.y)
}
