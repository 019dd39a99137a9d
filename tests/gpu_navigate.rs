//! The navigator in C++, on the host and on a GPU, against that in Rust.

use std::f64::consts::{FRAC_PI_2, PI};

use gainsmith_kernels::navigate::{self, Comparison, FlatDetector, Trajectory, compile_for};
use gainsmith_physics::index::{LOC0, PHI, QOP, THETA, TIME};
use gainsmith_physics::units::MUON_MASS;
use gainsmith_physics::{
    Crossing, Detector, Failure, Field, FieldMap, Fitter, Gun, Matrix6, Navigator, Propagator,
    Shape, Simulator, Solenoid, State, Surface, Vector3, Vector6,
};
use rand::SeedableRng;
use serde_json::Value;

use crate::common::events::{described, every_shape};
use crate::common::tools::{STRICT_NVCC, assert_clean_cubin, built, sanitize, target, trials};
use crate::common::tracks::field_map;
use crate::common::{Folder, number, sample, worst};

/// A detector with all four shapes. The trapezoids of the end cap overlap in one plane.
const SHAPES: &str = r#"
sensors.thin = { x0 = 0.01 }
cylinder = [
  { sensor = "thin", radius = 25, half_length = 300 },
  { sensor = "thin", radius = 500, half_length = 700 },
]
barrel = [{ sensor = "thin", radius = 80, staves = 20, modules = 6, half_size = [15, 40], tilt = 0.2 }]
straws = [{ sensor = "thin", radius = 300, layers = 3, tubes = 150, tube_radius = 5, half_length = 600, stereo = 0.05 }]
endcap = [{ sensor = "thin", z = [800], radius = 300, modules = 24, half_widths = [30, 80], half_length = 200 }]
disc = [
  { sensor = "thin", z = -900, inner = 120, outer = 450 },
  { sensor = "thin", z = 900, inner = 120, outer = 450 },
]
"#;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials! {
        cxx_and_gpu: it_meets_every_shape_as_rust_does_in_every_field,
        cxx_and_gpu: it_agrees_with_rust_in_the_bundled_detectors,
        cxx_and_gpu: lost_tracks_end_as_in_rust,
        cxx_and_gpu: a_long_track_gets_more_room_and_depends_on_no_other,
        cxx: a_users_program_can_change_the_state_on_a_module,
        cxx: the_comparison_sees_another_detector_and_another_field,
        anywhere: rust_carries_a_covariance_as_the_fitter_does,
        anywhere: the_command_times_one_core_without_a_gpu,
        nvrtc: nvrtc_compiles_it_without_warnings,
        nvcc: nvcc_compiles_it_without_warnings,
        gpu: the_command_runs_on_cuda,
        sanitizer: the_sanitizer_finds_nothing_on_cuda("memcheck"),
    }
}

/// One field of each type in C++.
fn fields() -> [Field; 5] {
    let corners = (0..8)
        .flat_map(|k| [0.1 * f64::from(k % 3), -0.05 * f64::from(k), 2.0 + 0.1 * f64::from(k)]);
    [
        Field::along_z(2.0),
        Field::Uniform(Vector3::new(0.6, -0.3, -1.5)),
        Field::Solenoid(Solenoid { tesla: 3.0, radius: 900.0, length: 1200.0 }),
        field_map(sample("solenoid_rz.txt")),
        Field::Map(FieldMap::new(vec![vec![-2e3, 2e3]; 3], corners.collect()).expect("a map")),
    ]
}

/// Seeds on the perigee. The softest curl up in the detector. Their covariances are narrow, so that the
/// material's part shows.
fn seeds(count: usize) -> Vec<State> {
    let (detector, field, mut gun) = (described(SHAPES), Field::along_z(2.0), Gun::default());
    (gun.pt, gun.seed_width) = ([0.1, 100.0], [0.01, 0.1]);
    let (simulator, mut rng) =
        (Simulator::new(&detector, &field, gun), rand::rngs::SmallRng::seed_from_u64(1));
    (0..count).map(|_| simulator.shoot_seed(&mut rng)).collect()
}

fn seed(phi: f64, theta: f64, qop: f64) -> State {
    let covariance = (Matrix6::identity() + Matrix6::repeat(0.5)) * 1e-6;
    State { parameters: Vector6::new(0.5, 3.0, phi, theta, qop, 0.0), covariance }
}

fn in_cxx(device: &str, detector: &Detector, field: &Field, seeds: &[State]) -> Vec<Trajectory> {
    let mut navigator =
        built(navigate::Navigator::new(&target(device), detector, field, MUON_MASS));
    navigator.follow(&Surface::perigee(), seeds).expect("a run")
}

fn in_rust(
    detector: &Detector,
    field: &Field,
    from: &Surface,
    seed: &State,
) -> Vec<(usize, State)> {
    let (navigator, mut states) =
        (Navigator::new(detector, Propagator::new(field, MUON_MASS)), vec![]);
    navigator.follow(from, seed, |module, state| states.push((module, *state))).ok();
    states
}

fn agreement(detector: &Detector, field: &Field, seeds: &[State], cxx: &[Trajectory]) -> Value {
    let mut comparison = Comparison::new(detector, Propagator::new(field, MUON_MASS));
    comparison.add(&Surface::perigee(), seeds, cxx);
    serde_json::json!(comparison.agreement())
}

#[track_caller]
fn assert_agrees(agreement: &Value) {
    let at = |pointer| number(agreement, pointer);
    eprintln!("{agreement}");
    assert!(at("/same_modules") >= 0.999 && at("/same_end") >= 0.999, "{agreement}");
    assert!(at("/distance_um/median") < 1.0 && at("/distance_um/p99") < 10.0, "{agreement}");
    assert!(at("/covariance/median") < 1e-4 && at("/covariance/p99") < 1e-2, "{agreement}");
}

fn it_meets_every_shape_as_rust_does_in_every_field(device: &str) {
    let (detector, seeds) = (described(SHAPES), seeds(10_000));
    for field in fields() {
        let trajectories = in_cxx(device, &detector, &field, &seeds);
        assert_agrees(&agreement(&detector, &field, &seeds, &trajectories));

        let (mut shapes, mut in_one_plane) = ([0; 4], 0);
        for Trajectory { states, .. } in &trajectories {
            for (module, _) in states {
                shapes[match detector.modules()[*module].surface.shape {
                    Shape::Trapezoid { .. } => 0,
                    Shape::Disc { .. } => 1,
                    Shape::Cylinder { .. } => 2,
                    Shape::Line { .. } => 3,
                }] += 1;
            }
            for pair in states.windows(2) {
                let later_by = pair[1].1.parameters[TIME] - pair[0].1.parameters[TIME];
                assert!(later_by > -0.01, "modules out of order, by {later_by} mm");
                in_one_plane += usize::from(later_by < 1e-3);
            }
        }
        assert!(shapes.iter().all(|&count| count > 1000) && in_one_plane > 500, "{shapes:?}");

        // The comparison looks at positions alone, and these are the other parameters.
        let errors = seeds.iter().zip(&trajectories).take(500).filter_map(|(seed, trajectory)| {
            let (module, rust) = in_rust(&detector, &field, &Surface::perigee(), seed).pop()?;
            let (_, cxx) = trajectory.states.last().filter(|(last, _)| *last == module)?;
            let surface = detector.modules()[module].surface;
            let error = surface.difference(&cxx.parameters, &rust.parameters);
            let relative_qop = error[QOP] / rust.parameters[QOP];
            Some(worst([error[PHI], error[THETA], relative_qop, error[TIME] / 1e3]))
        });
        let small = errors.filter(|&error| error < 1e-5).count();
        assert!(small > 450, "{small} of 500");
    }
}

fn it_agrees_with_rust_in_the_bundled_detectors(device: &str) {
    let seeds = seeds(20_000);
    for (detector, field) in [
        (Detector::silicon(), field_map(sample("solenoid_rz.txt"))),
        (Detector::straws(), Field::along_z(2.0)),
        (every_shape(), Field::along_z(2.0)),
    ] {
        let trajectories = in_cxx(device, &detector, &field, &seeds);
        assert_agrees(&agreement(&detector, &field, &seeds, &trajectories));
    }
}

fn lost_tracks_end_as_in_rust(device: &str) {
    let map = FieldMap::new(vec![vec![0.0, 600.0], vec![-850.0, 850.0]], [0.0, 2.0].repeat(4));
    let (detector, field) = (described(SHAPES), Field::Map(map.expect("a map")));
    let negative = State { covariance: -Matrix6::identity(), ..seed(0.3, 1.0, 1.0) };
    let (seeds, ends): (Vec<_>, Vec<_>) = [
        (seed(0.1, 1.3, 0.5), Ok(())),
        (seed(0.1, 1.3, 0.0), Ok(())),
        (seed(0.1 + PI, -1.3, 0.5), Ok(())),
        (seed(0.3, FRAC_PI_2, 8.0), Err(Failure::Looping)),
        (seed(0.3, 0.3, 0.1), Err(Failure::LeftFieldMap)),
        (seed(0.3, 0.0, 1.0), Err(Failure::AtPole)),
        (seed(0.3, 1.0, 70.0), Err(Failure::Stopped)),
        (seed(f64::NAN, 1.0, 1.0), Err(Failure::InvalidCovariance)),
        (seed(0.3, 1.0, f64::INFINITY), Err(Failure::InvalidCovariance)),
        (negative, Err(Failure::InvalidCovariance)),
    ]
    .into_iter()
    .unzip();
    let trajectories = in_cxx(device, &detector, &field, &seeds);
    assert_eq!(Vec::from_iter(trajectories.iter().map(|trajectory| trajectory.end)), ends);
    assert_agrees(&agreement(&detector, &field, &seeds, &trajectories));
}

/// The hundred cylinders are more than a track has room for at first, and twelve of them coincide.
fn a_long_track_gets_more_room_and_depends_on_no_other(device: &str) {
    let cylinder = |k: u32| {
        format!("[[cylinder]]\nsensor = 'foil'\nradius = {}\nhalf_length = 200\n", 5 * k.max(12))
    };
    let text =
        "sensors.foil = { x0 = 1e-4 }\n".to_owned() + &String::from_iter((1..=100).map(cylinder));
    let (detector, field) = (described(&text), Field::along_z(2.0));
    let seeds = [seed(1.0, 0.6, 1.0), seed(2.0, 1.5, -1.0), seed(3.0, 0.1, 1.0)].repeat(500);
    let trajectories = in_cxx(device, &detector, &field, &seeds);
    assert_eq!([0, 1, 2].map(|k| trajectories[k].states.len()), [26, 100, 0]);
    assert!(trajectories.chunks(3).all(|three| *three == trajectories[..3]));
    assert_eq!(in_cxx(device, &detector, &field, &seeds[..1]), trajectories[..1]);
}

fn a_users_program_can_change_the_state_on_a_module() {
    let (folder, detector, field) = (Folder::new(), Detector::silicon(), Field::along_z(2.0));
    let flat = FlatDetector::new(&detector);
    folder.write("modules", &flat.modules);
    folder.write("nodes", &flat.nodes);
    let flags = "-std=c++17 -O1 -Wall -Wextra -Werror -I repo:kernels/cuda";
    folder.run("g++", &format!("{flags} repo:tests/consumer/navigate.cpp -o program")).exits(0);
    let [x, y, z] = flat.reach;
    let printed = folder.run(folder.path().join("program"), &format!("{x} {y} {z}")).exits(0);

    // The program turns the track on its first module, which is the beam pipe.
    let start = State { covariance: Matrix6::zeros(), ..seed(0.3, 1.0, 0.5) };
    let (pipe, mut turned) = in_rust(&detector, &field, &Surface::perigee(), &start)[0];
    turned.parameters[PHI] += 0.2;
    let expected = in_rust(&detector, &field, &detector.modules()[pipe].surface, &turned);
    assert!(expected.len() > 8 && printed.rows().len() == expected.len(), "{}", printed.stdout);
    for (row, (module, state)) in printed.rows().iter().zip(expected) {
        let [index, loc0, sigma] = [0, 1, 2].map(|k| row[k].parse::<f64>().expect("a number"));
        let errors = [loc0 - state.parameters[LOC0], sigma - state.sigmas()[LOC0]];
        assert!(index == module as f64 && worst(errors) < 1e-3, "{row:?}");
    }
}

fn the_comparison_sees_another_detector_and_another_field() {
    let (detector, field, seeds) = (described(SHAPES), Field::along_z(2.0), seeds(1000));
    let trajectories = in_cxx("cpu", &detector, &field, &seeds);
    let against = |detector: &Detector, tesla, pointer| {
        number(&agreement(detector, &Field::along_z(tesla), &seeds, &trajectories), pointer)
    };
    let changed = |from, to| described(&SHAPES.replace(from, to));
    assert!(against(&changed("tube_radius = 5", "tube_radius = 4.9"), 2.0, "/same_modules") < 0.99);
    assert!(against(&changed("x0 = 0.01", "x0 = 0.0101"), 2.0, "/covariance/median") > 1e-3);
    assert!(against(&detector, 2.002, "/distance_um/median") > 5.0);
    assert!(against(&detector, 0.0, "/same_end") < 0.99);
}

fn rust_carries_a_covariance_as_the_fitter_does() {
    let (detector, perigee) = (described(SHAPES), Surface::perigee());
    let stiff =
        Vec::from_iter(seeds(300).into_iter().filter(|seed| seed.transverse_momentum() > 0.5));
    // The two take different steps, which shows where the field changes fast.
    for (field, tolerance) in fields().into_iter().zip([1e-5, 1e-5, 5e-3, 5e-3, 1e-5]) {
        let errors = stiff.iter().flat_map(|seed| {
            let states = in_rust(&detector, &field, &perigee, seed);
            let modules = states.iter().map(|&(module, _)| detector.modules()[module]);
            let surfaces =
                [(perigee, 0.0)].into_iter().chain(modules.map(|on| (on.surface, on.x0)));
            let passive = |(surface, x0)| Crossing { surface, x0, measurement: None };
            let crossings = Vec::from_iter(surfaces.map(passive));
            let steps = Fitter::new(&field, MUON_MASS).trace(seed, &crossings).expect("a track");
            states.into_iter().zip(steps.into_iter().skip(1)).map(|((_, state), step)| {
                let (excess, sigmas) =
                    (state.covariance - step.predicted.covariance, state.sigmas());
                worst(&excess.component_div(&(sigmas * sigmas.transpose())))
            })
        });
        let error = worst(errors);
        assert!(error < tolerance, "{error}");
    }
}

fn the_command_times_one_core_without_a_gpu() {
    let (folder, bench) = (Folder::new(), "bench propagate --detector straws --field 2T");
    let speed = folder.succeeds(&format!("{bench} --tracks 200 --device cpu --json")).json();
    assert!(speed["cuda"].is_null() && speed["cpu"]["tracks"] == 200);
    assert!((5.0..15.0).contains(&number(&speed, "/cpu/modules_per_track")), "{speed}");
    let without = |flags| folder.without_tools(&format!("{bench} {flags}"));
    without("--tracks 200").exits(0).says("falling back to the CPU").says("one core, in f64");
    without("--device cuda").exits(2).says("no GPU");
    without("--tracks 0").exits(2).says("--tracks");
}

fn nvrtc_compiles_it_without_warnings() {
    for (field, capability) in fields().iter().zip([75, 90, 90, 75, 90]) {
        assert_clean_cubin(compile_for(capability, field));
    }
}

fn nvcc_compiles_it_without_warnings() {
    let source = "-DFIT_FIELD=field_map<2> -c repo:kernels/cuda/navigate/launcher/device.cu";
    Folder::new().run("nvcc", &format!("{STRICT_NVCC} -arch=sm_75 {source}")).exits(0);
}

/// The second run has more tracks than a GPU has threads.
fn the_command_runs_on_cuda() {
    let bench =
        "bench propagate --detector silicon --field acts:solenoid_rz.txt --device cuda --json";
    for (tracks, tolerance) in [(10_000, 0.001), (300_000, 0.1)] {
        let speed = Folder::new().succeeds(&format!("{bench} --tracks {tracks}")).json();
        assert_agrees(&speed["cuda"]["agreement"]);
        let [cpu, cuda] =
            ["/cpu/modules_per_track", "/cuda/modules_per_track"].map(|at| number(&speed, at));
        assert!(cpu > 10.0 && (cpu - cuda).abs() < tolerance, "{speed}");
    }
}

fn the_sanitizer_finds_nothing_on_cuda(tool: &str) {
    sanitize(tool, "a_long_track_gets_more_room_and_depends_on_no_other::cuda");
    sanitize(tool, "gpu_navigate::lost_tracks_end_as_in_rust::cuda");
}
