//! Derives the finder's tables from a detector's geometry and its field. Nothing is tuned.

use gainsmith_events::{BeamSpot, Geometry, Spectrometer, StrawPlane};
use gainsmith_formulas::capacities::{MAX_PLANES, MAX_VIEW};
use gainsmith_formulas::math::NONE;
use gainsmith_formulas::straws::tables::{Plane, Settings, Straw, View};
use gainsmith_physics::{Field, Shape, Surface, Vector2, Vector3};

use super::Tables;
use super::nodes::{Course, scattering_in, turn, walls};
use crate::{LayerMaterial, ckf};

/// A plane is before or behind the magnet if no more than this share of the bend lies beyond it.
const OUTSIDE: f64 = 0.03;
/// A line has two parameters, and each hit two sides.
const FEWEST_PLANES: usize = 4;
/// Wires are upright if their sine is below the first, and skewed if it is above the second.
const SINES: [f32; 2] = [1e-4, 0.01];
/// The least integral of the field between the first plane and the last, T·m.
const MIN_BEND: f64 = 0.02;
/// A soft track is one that the magnet turns by this angle, or in a weak one has this momentum in GeV.
const SOFT: (f64, f64) = (0.5, 0.5);

/// Why the straw finder does not serve a detector or a field.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Unfit {
    /// Some of the detector's straws run along the beam.
    #[error(
        "its straws form a barrel, which is not the straw finder's job: that takes stations across the beam, around a dipole"
    )]
    Barrel,
    /// The detector has no straws.
    #[error(
        "it has no straws, and the straw finder takes stations of them across the beam, around a dipole"
    )]
    NoStraws,
    /// The detector has sensors of another kind too.
    #[error(
        "it has other sensors beside its stations of straws, which the straw finder does not take"
    )]
    OtherSensors,
    /// The planes at these two z in mm overlap.
    #[error("its planes of straws at z = {0:.1} and {1:.1} mm run into each other")]
    Overlap(f64, f64),
    /// A straw does not measure the distance to its wire.
    #[error("its straws must measure `loc0`, which is the drift radius")]
    NoRadius,
    /// The detector has this many planes, which is too many.
    #[error("it has {0} planes of straws, and the limit is {MAX_PLANES}")]
    TooManyPlanes(usize),
    /// The first plane, at this z in mm, is not downstream of the beam spot.
    #[error("its first plane, at z = {0:.0} mm, must lie downstream of the beam spot")]
    BehindTarget(f64),
    /// The integral of the field, given in T·m, is too small.
    #[error(
        "the field across the beam adds up to {0:.3} T·m between the first plane of straws and the last, and the straw finder needs a dipole of at least {MIN_BEND} T·m"
    )]
    NoDipole(f64),
    /// A view has too few planes. The fields are their number and the view's name.
    #[error("it has {0} {1} the magnet, and the straw finder needs {FEWEST_PLANES}")]
    TooFewPlanes(usize, &'static str),
}

impl Unfit {
    /// The reason why a detector is not a [`Spectrometer`].
    pub fn of(geometry: &Geometry) -> Self {
        let surfaces = geometry.detector().modules().iter().map(|module| &module.surface);
        let straws = surfaces.filter(|surface| matches!(surface.shape, Shape::Line { .. }));
        match straws.map(|straw| straw.frame.w.z.abs() > 0.5).max() {
            Some(true) => Self::Barrel,
            Some(false) => Self::OtherSensors,
            None => Self::NoStraws,
        }
    }
}

impl Tables {
    /// Derives the tables. The beam spot is where tracks are taken to come from if they left no line before the magnet.
    pub fn new(geometry: &Geometry, field: &Field, beam: &BeamSpot) -> Result<Self, Unfit> {
        let spectrometer = Spectrometer::of(geometry).ok_or_else(|| Unfit::of(geometry))?;
        let (given, target) = (spectrometer.planes(), Vector3::from(beam.centre));
        let roll = check(geometry, given, field, &target)?;
        let walls = walls(geometry, &spectrometer, &target);
        let course = Course::new(geometry, (given, &walls), field, (target.z, roll));

        let (mut straws, mut ids, mut planes, mut surfaces) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut straw_of_module = vec![NONE; geometry.detector().modules().len()];
        for straw_plane in given {
            let (mut plane, members) = lay_out(geometry, straw_plane, roll);
            plane.first_straw = straws.len() as u32;
            for (module, straw) in members {
                straw_of_module[module as usize] = straws.len() as u32;
                straws.push(straw);
                surfaces.push(crate::rounded_surface(
                    &geometry.detector().modules()[module as usize].surface,
                ));
                ids.push(geometry.id_of(module));
            }
            planes.push(plane);
        }
        let passive = walls.iter().map(|wall| wall.crossing().surface);
        surfaces.extend(
            [Surface::perigee()]
                .into_iter()
                .chain(passive)
                .map(|next| crate::rounded_surface(&next)),
        );

        let [front, rear, skewed] = views(&planes, &course, (given, roll), target.z)?;
        let kick = course.kick_within(target.z, f64::MAX);
        let settings = Settings {
            front,
            rear,
            skewed,
            roll: [roll.cos() as f32, roll.sin() as f32],
            target: turn(&target.xy(), -roll).cast().into(),
            target_variance: [beam.width, beam.length].map(|sigma| (sigma * sigma) as f32),
            kick: kick as f32,
            soft_qop: (SOFT.0 / kick.abs()).min(SOFT.1.recip()) as f32,
            fewest: (2 * planes.len()).div_ceil(5) as u32,
            planes: planes.len() as u32,
            nodes: course.nodes.len() as u32,
            straws: straws.len() as u32,
            walls: walls.len() as u32,
        };
        Ok(Self {
            settings,
            straws,
            ids,
            planes,
            nodes: course.nodes,
            field: bytemuck::pod_collect_to_vec(&course.field),
            straw_of_module,
            walls: walls.iter().map(|wall| [wall.z as f32, wall.x0 as f32]).collect(),
            material: LayerMaterial::with_walls(geometry, walls),
            surfaces,
            probes: ckf::FieldProbe::throughout(geometry.detector(), field),
        })
    }
}

/// Returns the angle that turns y onto those wires which are most nearly along the field.
fn check(
    geometry: &Geometry,
    planes: &[StrawPlane],
    field: &Field,
    target: &Vector3<f64>,
) -> Result<f64, Unfit> {
    let (detector, [first, last]) =
        (geometry.detector(), [0, planes.len() - 1].map(|at| planes[at].z));
    let measures = |plane: &StrawPlane| {
        detector.resolution(&detector.modules()[plane.straws[0] as usize]).loc0.is_some()
    };
    if !planes.iter().all(measures) {
        return Err(Unfit::NoRadius);
    }
    if planes.len() > MAX_PLANES {
        return Err(Unfit::TooManyPlanes(planes.len()));
    }
    let radius =
        |plane: &StrawPlane| match detector.modules()[plane.straws[0] as usize].surface.shape {
            Shape::Line { radius, .. } => radius,
            _ => 0.0,
        };
    if let Some([near, far]) =
        planes.array_windows().find(|[near, far]| far.z - near.z < radius(near).max(radius(far)))
    {
        return Err(Unfit::Overlap(near.z, far.z));
    }
    if first < target.z + 1.0 {
        return Err(Unfit::BehindTarget(first));
    }
    let on_axis = (0..1000)
        .filter_map(|k| field.at(&(Vector3::z() * (first + (last - first) * f64::from(k) / 1e3))));
    let integral = on_axis.sum::<Vector3<f64>>().xy() * (last - first) * 1e-6;
    if integral.norm() < MIN_BEND {
        return Err(Unfit::NoDipole(integral.norm()));
    }
    let alignment = |wire: &Vector2<f64>| wire.dot(&integral).abs();
    let wires = planes.iter().map(|plane| plane.along);
    let upright =
        wires.max_by(|a, b| alignment(a).total_cmp(&alignment(b))).unwrap_or(Vector2::y());
    Ok((-upright.x).atan2(upright.y))
}

/// A plane, and its modules as straws in their order.
fn lay_out(geometry: &Geometry, plane: &StrawPlane, roll: f64) -> (Plane, Vec<(u32, Straw)>) {
    let wire = turn(&plane.along, -roll);
    let along = if wire.y < 0.0 { -wire } else { wire };
    let (across, mut radius, mut height) = (Vector2::new(along.y, -along.x), 0.0, 0_f64);
    let mut members = Vec::new();
    for &module in &plane.straws {
        let surface = &geometry.detector().modules()[module as usize].surface;
        let Shape::Line { radius: tube, half_length } = surface.shape else { continue };
        let centre = turn(&surface.frame.origin.xy(), -roll);
        let ends = [-half_length, half_length].map(|end| (centre.dot(&along) + end) as f32);
        (radius, height) = (tube.max(radius), height.max(centre.y.abs() + half_length * along.y));
        members.push((module, Straw { place: centre.dot(&across) as f32, ends }));
    }
    members.sort_by(|(_, a), (_, b)| a.place.total_cmp(&b.place));
    let [z, cos, sin, radius, height] =
        [plane.z, across.x, across.y, radius, height].map(|x| x as f32);
    let [sign, x0] =
        [along.dot(&wire).signum(), geometry.layers()[plane.layer].x0].map(|x| x as f32);
    (Plane { z, cos, sin, radius, height, sign, x0, first_straw: 0 }, members)
}

/// The upright planes before the magnet, those behind it, and the skewed ones behind it.
fn views(
    planes: &[Plane],
    course: &Course,
    (given, roll): (&[StrawPlane], f64),
    target: f64,
) -> Result<[View; 3], Unfit> {
    let [first, last] = [0, given.len() - 1].map(|at| given[at].z);
    let bend = |from, to| (course.kick_within(from, to) / course.kick_within(first, last)).abs();
    let is_upright = |at: &usize| planes[*at].sin.abs() < SINES[0];
    let is_skewed = |at: &usize| planes[*at].sin.abs() > SINES[1];
    let front = (0..planes.len()).take_while(|&at| bend(first, given[at].z) <= OUTSIDE);
    let rear = (0..planes.len()).rev().take_while(|&at| bend(given[at].z, last) <= OUTSIDE);

    // Tracks may come from anywhere in a region as wide as the first plane, and must pass through that.
    let reach = turn(&given[0].reach, -roll).abs().sup(&turn(&given[0].reach, roll).abs());
    let middle = course.middle_of_bend();
    let spread = (2.0 * (middle - target) / (first - target) - 1.0).max(1.0);
    Ok([
        view(planes, course, front.filter(is_upright), (target, reach.x), "upright planes before")?,
        view(
            planes,
            course,
            rear.clone().filter(is_upright),
            (middle, spread * reach.x),
            "upright planes behind",
        )?,
        view(
            planes,
            course,
            rear.filter(is_skewed),
            (middle, spread * reach.y),
            "skewed planes behind",
        )?,
    ])
}

/// `members` come from the end of the spectrometer toward the magnet.
fn view(
    planes: &[Plane],
    course: &Course,
    members: impl Iterator<Item = usize>,
    (pivot, window): (f64, f64),
    name: &'static str,
) -> Result<View, Unfit> {
    let mut members = Vec::from_iter(members.take(MAX_VIEW));
    members.sort_unstable();
    let (count, z) =
        (members.len(), Vec::from_iter(members.iter().map(|&at| f64::from(planes[at].z))));
    // The longer the lever between the two parts, and the more planes in each, the better.
    let merit = |&split: &usize| (z[split] - z[split - 1]) * split.min(count - split) as f64;
    let split = (1..count).max_by(|a, b| merit(a).total_cmp(&merit(b)));
    let split = split.filter(|split| count >= FEWEST_PLANES && merit(split) > 0.0);
    let split = split.ok_or(Unfit::TooFewPlanes(count, name))?;

    // How far a kick of one radian at `at` takes a track off the line through the two parts, where z is `here`.
    let mean = |part: &[f64], of: &dyn Fn(f64) -> f64| {
        part.iter().map(|&z| of(z)).sum::<f64>() / part.len() as f64
    };
    let ends = |of: &dyn Fn(f64) -> f64| [mean(&z[..split], of), mean(&z[split..], of)];
    let [near, far] = ends(&|z| z);
    let lever = |here: f64, at: f64| {
        let moved = |z: f64| (z - at).max(0.0);
        let [from, to] = ends(&moved);
        moved(here) - from - (to - from) * (here - near) / (far - near)
    };
    let wander = |here: f64| {
        let scattered = course
            .nodes
            .iter()
            .map(|node| f64::from(node.scattering) * lever(here, node.z.into()).powi(2));
        let bent = course.kicks.iter().map(|&(at, kick)| kick * lever(here, at));
        (scattered.sum::<f64>() + bent.sum::<f64>().powi(2)) as f32
    };
    Ok(View {
        planes: std::array::from_fn(|k| members.get(k).map_or(NONE, |&at| at as u32)),
        wander: std::array::from_fn(|k| z.get(k).map_or(0.0, |&here| wander(here))),
        slope_wander: (scattering_in(&course.nodes, z[0], z[count - 1])
            + course.kick_within(z[0], z[count - 1]).powi(2)) as f32,
        count: count as u32,
        split: split as u32,
        fewest: count.div_ceil(2).max(3) as u32,
        pivot: pivot as f32,
        window: window as f32,
    })
}
