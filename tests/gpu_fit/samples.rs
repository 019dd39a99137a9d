//! Tracks and fields to fit.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::LazyLock;

use gainsmith_datasets::{Dataset, FieldChoice, Recipe, Track, Update};
use gainsmith_physics::index::{LOC0, LOC1, PHI, TIME};
use gainsmith_physics::{
    Crossing, Field, FieldMap, Frame, Matrix2, Matrix6, Measurement, Projection, Shape, Solenoid,
    State, Surface, Vector2, Vector3, Vector6,
};
use gainsmith_surrogate::ModelFile;

use crate::common::tracks::{acts_file, generate};
use crate::common::{Folder, sample};

pub type Path = (State, Vec<Crossing>);

fn paths(dataset: &Dataset) -> Vec<Path> {
    let paths = dataset.tracks.iter().filter_map(Track::path);
    paths.map(|(seed, crossings)| (*seed, crossings.to_vec())).collect()
}

/// Generated tracks, which are in 2 T unless `change` says otherwise.
pub fn generated(change: impl FnOnce(&mut Recipe)) -> Vec<Path> {
    let count = std::env::var("FIT_TRACKS").map_or(1000, |n| n.parse().expect("a number"));
    paths(&generate(count, |recipe| {
        recipe.field = FieldChoice::Uniform(2.0);
        change(recipe);
    }))
}

/// The tracks of the default recipe in 2 T.
pub fn silicon() -> Vec<Path> {
    static PATHS: LazyLock<Vec<Path>> = LazyLock::new(|| generated(|_| {}));
    PATHS.clone()
}

pub fn acts(name: &str) -> Vec<Path> {
    paths(&Dataset::read(acts_file(name)).expect("a states file"))
}

/// The ACTS updates that this model's network takes, each as a track of one hit.
pub fn updates_inside(file: &ModelFile) -> Vec<Path> {
    let dataset = Dataset::read(sample("updates.csv.gz")).expect("an update log");
    let alone = |Update { predicted, measurement, .. }: Update| {
        file.model().surrogate.infer(predicted, measurement)?;
        let (surface, measurement) = (Surface::perigee(), Some(*measurement));
        Some((*predicted, vec![Crossing { surface, x0: 0.0, measurement }]))
    };
    dataset.tracks.iter().flat_map(Track::updates).filter_map(alone).collect()
}

fn changed(mut paths: Vec<Path>, change: impl Fn(&mut State, &mut [Crossing])) -> Vec<Path> {
    paths.iter_mut().for_each(|(seed, crossings)| change(seed, crossings));
    paths
}

pub fn ten_times_wider(paths: Vec<Path>) -> Vec<Path> {
    changed(paths, |seed, _| seed.covariance *= 100.0)
}

/// The tracks with hits in traccc's manner and beyond: swapped, negated and correlated, and some with a time.
pub fn with_odd_projections(paths: Vec<Path>) -> Vec<Path> {
    changed(paths, |seed, crossings| {
        for (position, crossing) in crossings.iter_mut().enumerate() {
            let Some(hit) = &mut crossing.measurement else { continue };
            let (z, v) = (*hit.value(), hit.covariance().diagonal());
            let shared = 0.4 * (v[0] * v[1]).sqrt();
            let (rows, value, covariance): (&[_], _, _) = match (position, hit.projection().dim()) {
                (0, _) => {
                    (&[(TIME, 1), (LOC0, 1)], [seed.parameters[TIME], z[0]], [25.0, 0.0, v[0]])
                }
                (1, _) => (&[(PHI, -1)], [2.0 * PI - seed.parameters[PHI], 0.0], [0.01, 0.0, 0.0]),
                (_, 1) => (&[(LOC0, -1)], [-z[0], 0.0], [v[0], 0.0, 0.0]),
                _ => (&[(LOC1, 1), (LOC0, -1)], [z[1], -z[0]], [v[1], shared, v[0]]),
            };
            let [v00, v10, v11] = covariance;
            let h = Projection::new(rows).expect("a projection");
            *hit = Measurement::new(h, value.into(), Matrix2::new(v00, v10, v10, v11));
        }
    })
}

/// Tracks through cylinders and discs that measure, where loc0 or loc1 is an angle.
pub fn round_detector() -> Vec<Path> {
    let cylinders = [40, 80, 140, 220, 320, 440, 580].map(|radius| {
        format!("[[cylinder]]\nsensor = 'barrel'\nradius = {radius}\nhalf_length = 700\n")
    });
    let discs = [750, 900, 1100, 1300, 1600, -750, -900, -1100, -1300, -1600]
        .map(|z| format!("[[disc]]\nsensor = 'wheel'\nz = {z}\ninner = 40\nouter = 600\n"));
    let sensors = "[sensors]\nbarrel = { x0 = 0.01, resolution = { loc0 = 0.02, loc1 = 0.05 } }\n\
        wheel = { x0 = 0.01, resolution = { loc0 = 0.05, loc1 = 1e-4 } }\n";
    let folder = Folder::new();
    folder.write("round.toml", [sensors, &cylinders.concat(), &discs.concat()].concat());
    generated(|recipe| recipe.detector = folder.path().join("round.toml"))
}

/// The default coil on an uneven grid of two or three axes.
pub fn mapped_coil(axes: usize) -> Field {
    coil_on_grid(axes, |x| x * (0.5 + 0.5 * x.abs()))
}

pub fn evenly_mapped_coil(axes: usize) -> Field {
    coil_on_grid(axes, |x| x)
}

/// The default coil as a map, where `spacing` moves nodes that lie evenly between -1 and 1.
fn coil_on_grid(axes: usize, spacing: fn(f64) -> f64) -> Field {
    let nodes = |low: i32, reach: f64| {
        let node = |step: i32| f64::from(step) / 12.0;
        (low..=12).map(node).map(|x| reach * spacing(x)).collect::<Vec<_>>()
    };
    let (r, xy, z, coil) =
        (nodes(0, 1150.0), nodes(-12, 1150.0), nodes(-12, 3100.0), Solenoid::default());
    let column = |x: f64, y: f64| {
        let r = x.hypot(y).max(1e-9);
        z.iter().map(move |&z| coil.at(r, z)).map(move |b| [b[0] * x / r, b[0] * y / r, b[1]])
    };
    let map = if axes == 2 {
        let values = r.iter().flat_map(|&r| column(r, 0.0)).flat_map(|b| [b[0], b[2]]).collect();
        FieldMap::new(vec![r, z.clone()], values)
    } else {
        let columns = xy.iter().flat_map(|&x| xy.iter().flat_map(move |&y| column(x, y)));
        FieldMap::new(vec![xy.clone(), xy.clone(), z.clone()], columns.flatten().collect())
    };
    Field::Map(map.expect("a map"))
}

/// A track from the plane x = 0 to the plane x = 500 mm, with a coarse hit on each.
pub fn between_walls(change: impl FnOnce(&mut State, &mut Vec<Crossing>)) -> Path {
    let wall = |x: f64| {
        let frame = Frame::new(Vector3::x() * x, Vector3::y(), Vector3::z()).expect("a frame");
        let shape = Shape::Trapezoid { half_u: [1.0; 2], half_v: 1.0 };
        let hit = Measurement::new(Projection::LOCAL, Vector2::zeros(), Matrix2::identity());
        Crossing { surface: Surface { id: 0, frame, shape }, x0: 0.0, measurement: Some(hit) }
    };
    let parameters = Vector6::new(0.0, 0.0, 0.0, FRAC_PI_2, 0.01, 0.0);
    let mut seed = State { parameters, covariance: Matrix6::identity() * 0.01 };
    let mut crossings = vec![wall(0.0), wall(500.0)];
    change(&mut seed, &mut crossings);
    (seed, crossings)
}
