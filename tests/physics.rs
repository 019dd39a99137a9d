//! Transport, navigation and the fit against ACTS, and the fit against the truth.
//!
//! Set `ACTS_FILES` to a folder of larger files with the samples' names to run on those, and pass
//! `--nocapture` to see the figures.

use std::f64::consts::PI;

use gainsmith_datasets::{Dataset, Track};
use gainsmith_files::Source;
use gainsmith_physics::index::{PHI, QOP, THETA, TIME};
use gainsmith_physics::units::{MUON_MASS, TESLA};
use gainsmith_physics::{
    Crossing, Detector, ExactGain, Failure, Field, Fitter, Frame, Gain, GainMatrix, Measurement,
    Navigator, Particle, Propagator, Shape, State, Step, Surface, Vector3, Vector6,
};

use crate::common::tracks::{acts_file, field_map, generate};
use crate::common::{Folder, worst};

fn acts_tracks(name: &str) -> Vec<(Vec<Crossing>, Vec<Step>)> {
    let dataset = Dataset::read(acts_file(name)).expect("a states file");
    let parts = |track: &Track| Some((track.path()?.1.to_vec(), track.recorded_steps()?.to_vec()));
    dataset.tracks.iter().map(|track| parts(track).expect("a fitted track")).collect()
}

/// The propagator's prediction less ACTS's, from each row's filtered state to the next row's plane.
fn transport_errors(name: &str, field: &Field) -> Vec<Vector6<f64>> {
    let mut errors = Vec::new();
    for (crossings, steps) in acts_tracks(name) {
        for (pair, steps) in crossings.windows(2).zip(steps.windows(2)) {
            let (start, [from, to]) = (&steps[0].filtered, [&pair[0].surface, &pair[1].surface]);
            let moved = Propagator::new(field, MUON_MASS).transport(&start.parameters, from, to);
            errors.push(
                to.difference(&moved.expect("a transport").0, &steps[1].predicted.parameters),
            );
        }
    }
    assert!(errors.len() > 100);
    errors
}

#[test]
fn transport_in_a_uniform_field_is_within_a_micron_of_acts() {
    let errors = transport_errors("states_vacuum.csv.gz", &Field::along_z(2.0));
    let position = worst(errors.iter().map(|error| error.xy().norm()));
    let time = worst(errors.iter().map(|error| error[TIME]));
    println!("uniform field: position within {position:.1e} mm, time within {time:.1e} mm");
    assert!(position < 1e-3 && time < 1e-3);
}

#[test]
fn transport_in_a_field_map_is_within_ten_microns_of_acts() {
    let field = field_map(acts_file("solenoid_rz.txt"));
    let errors = transport_errors("states_vacuum_solenoid.csv.gz", &field);
    let mut errors = Vec::from_iter(errors.iter().map(|error| error.xy().norm()));
    errors.sort_by(f64::total_cmp);
    let p99 = errors[errors.len() * 99 / 100];
    println!("field map: 99% within {p99:.1e} mm, all within {:.1e} mm", errors[errors.len() - 1]);
    assert!(p99 < 1e-2 && worst(errors) < 0.1);
}

/// The largest shift of a fit's last state from ACTS's in σ, and the largest relative change of a σ.
fn distance_from_acts(last: &State, crossings: &[Crossing], steps: &[Step]) -> [f64; 2] {
    let acts = &steps[steps.len() - 1].filtered;
    let offset = crossings[0].surface.difference(&last.parameters, &acts.parameters);
    let ratios = last.sigmas().component_div(&acts.sigmas());
    [worst(&offset.component_div(&acts.sigmas())), worst(&ratios.add_scalar(-1.0))]
}

#[test]
fn a_refit_ends_where_acts_did() {
    let (field, mut shifts) = (Field::along_z(2.0), Vec::new());
    for (crossings, steps) in acts_tracks("states_vacuum.csv.gz") {
        let fit = Fitter::new(&field, MUON_MASS).fit(&steps[0].predicted, &crossings, &ExactGain);
        let [shift, sigma_change] = distance_from_acts(&fit.unwrap().last, &crossings, &steps);
        shifts.push(shift);
        assert!(sigma_change < 1e-2);
    }
    println!("refit: last state within {:.4} σ", worst(&shifts));
    assert!(worst(shifts) < 0.03);
}

#[test]
fn a_replay_with_the_exact_gain_is_the_recorded_fit() {
    for (crossings, steps) in acts_tracks("states_material.csv.gz") {
        let fit = gainsmith_physics::replay(&steps, &crossings, &ExactGain).unwrap();
        assert!(worst(distance_from_acts(&fit.last, &crossings, &steps)) < 1e-4);
    }
}

/// Every module that an exact helix in 2 T crosses in half a turn, by trying them all.
fn helix_crossings(detector: &Detector, start: &Particle) -> Vec<(f64, u64)> {
    let rate = -start.qop * 2.0 * TESLA;
    let at = |path: f64| {
        let (d, (sin, cos)) = (start.direction, (rate * path).sin_cos());
        let (x, y) = (d.x * sin + d.y * (cos - 1.0), d.y * sin - d.x * (cos - 1.0));
        start.position + Vector3::new(x / rate, y / rate, d.z * path)
    };
    let length = (PI / rate.abs()).min(5000.0);
    let paths = (0..=500).map(|k| length * f64::from(k) / 500.0 - 1e-5);
    let points = Vec::from_iter(paths.map(|path| (path, at(path))));
    let mut found = Vec::new();
    for surface in detector.modules().iter().map(|module| module.surface) {
        let (frame, Shape::Trapezoid { half_u: [low, high], half_v }) =
            (surface.frame, surface.shape)
        else {
            panic!("not a plane")
        };
        let above = |point: Vector3<f64>| frame.w.dot(&(point - frame.origin)) > 0.0;
        for ends in points.windows(2).filter(|ends| above(ends[0].1) != above(ends[1].1)) {
            let halve = |(near, far): (f64, f64), _| {
                let middle = 0.5 * (near + far);
                if above(at(middle)) == above(ends[0].1) { (middle, far) } else { (near, middle) }
            };
            let (path, _) = (0..40).fold((ends[0].0, ends[1].0), halve);
            let (u, v) =
                (frame.u.dot(&(at(path) - frame.origin)), frame.v.dot(&(at(path) - frame.origin)));
            if v.abs() <= half_v && u.abs() <= low + (high - low) * (v + half_v) / (2.0 * half_v) {
                found.push((path, surface.id));
            }
        }
    }
    found.sort_by(|a, b| a.0.total_cmp(&b.0));
    found
}

#[test]
fn navigation_finds_what_acts_recorded_and_what_brute_force_finds() {
    let detector =
        Detector::from_acts_csv(Source::open(acts_file("detectors.csv.gz")).unwrap()).unwrap();
    let (field, mut totals) = (Field::along_z(2.0), (0, 0));
    for (crossings, steps) in acts_tracks("states_vacuum.csv.gz") {
        // From a little before the first module, so that it is found too.
        let mut particle = crossings[0].surface.to_global(&steps[0].predicted.parameters);
        particle.position -= particle.direction * 1e-3;
        let helix = helix_crossings(&detector, &particle);
        let mut navigator = Navigator::new(&detector, Propagator::new(&field, MUON_MASS));
        let found: Vec<u64> = std::iter::from_fn(|| navigator.next(&mut particle).ok()?)
            .map(|module| module.surface.id)
            .collect();

        // Modules that overlap in one plane are met at one point, and have no order.
        let path = |id: u64| {
            let crossing = helix.iter().find(|crossing| crossing.1 == id);
            crossing.unwrap_or_else(|| panic!("the helix misses {id}")).0
        };
        let in_order =
            |ids: &[u64]| ids.windows(2).all(|pair| path(pair[0]) <= path(pair[1]) + 1e-4);
        let recorded: Vec<u64> = crossings.iter().map(|crossing| crossing.surface.id).collect();
        assert!(found.len() == helix.len() && in_order(&found), "{found:?} {helix:?}");
        let has_all = recorded.iter().all(|id| found.contains(id));
        assert!(has_all && in_order(&recorded), "{found:?} {recorded:?}");
        totals = (totals.0 + recorded.len(), totals.1 + found.len());
    }
    println!("navigation: ACTS recorded {} modules, and the helix crosses {}", totals.0, totals.1);
}

#[test]
fn a_looping_particle_ends_with_that_status() {
    let (detector, field) = (Detector::silicon(), Field::along_z(2.0));
    let mut particle =
        Particle { position: Vector3::zeros(), direction: Vector3::x(), qop: 20.0, time: 0.0 };
    let mut navigator = Navigator::new(&detector, Propagator::new(&field, MUON_MASS));
    let ending = std::iter::repeat_with(|| navigator.next(&mut particle))
        .find(|step| !matches!(step, Ok(Some(_))));
    assert_eq!(ending, Some(Err(Failure::Looping)));
}

#[test]
fn a_fit_is_the_same_when_the_world_is_turned_so_that_phi_crosses_pi() {
    let (field, (crossings, steps)) =
        (Field::along_z(2.0), acts_tracks("states_material.csv.gz").swap_remove(0));
    let fit = |seed: &State, crossings: &[Crossing]| {
        Fitter::new(&field, MUON_MASS).fit(seed, crossings, &ExactGain).unwrap()
    };
    let plain = fit(&steps[0].predicted, &crossings);

    let angle = PI - 0.5 * (plain.smoothed_first.parameters[PHI] + plain.last.parameters[PHI]);
    let (sin, cos) = (angle.sin(), angle.cos());
    let turn = |v: Vector3<f64>| Vector3::new(v.x * cos - v.y * sin, v.x * sin + v.y * cos, v.z);
    let (mut seed, mut crossings) = (steps[0].predicted, crossings);
    seed.parameters[PHI] += angle;
    for Crossing { surface: Surface { frame, .. }, .. } in &mut crossings {
        *frame = Frame::new(turn(frame.origin), turn(frame.u), turn(frame.v)).unwrap();
    }
    let turned = fit(&seed, &crossings);
    let product = turned.smoothed_first.parameters[PHI] * turned.last.parameters[PHI];
    assert!(product < -9.0, "φ is near +π and near −π");
    assert!((turned.chi2 / plain.chi2 - 1.0).abs() < 1e-3);
    let shift = turned.last.parameters[QOP] - plain.last.parameters[QOP];
    assert!(shift.abs() < 1e-3 * plain.last.sigmas()[QOP]);
}

/// Demands that the pulls of the smoothed first and of the last filtered state have mean 0 and width 1.
fn assert_true_pulls(label: &str, dataset: &Dataset, gain: &impl Gain, tolerance: f64) {
    let tracks = &dataset.tracks;
    let (mut sums, mut chi2, mut ndf) = ([[Vector6::zeros(); 2]; 2], 0.0, 0);
    for track in tracks {
        let (fit, truth) =
            (track.refit(gain).expect("a track").expect("a fit"), track.truth().expect("a truth"));
        let crossings = track.path().expect("a path").1;
        let ends =
            [(fit.smoothed_first, &crossings[0]), (fit.last, &crossings[crossings.len() - 1])];
        for (end, (state, crossing)) in ends.iter().enumerate() {
            let error = crossing.surface.difference(&state.parameters, &truth[end]);
            let pull = error.component_div(&state.sigmas());
            sums[end][0] += pull / tracks.len() as f64;
            sums[end][1] += pull.component_mul(&pull) / tracks.len() as f64;
        }
        (chi2, ndf) = (chi2 + fit.chi2, ndf + fit.ndf);
    }
    println!("{label}: χ²/ndf {:.3}", chi2 / ndf as f64);
    // The five fitted parameters take their share of χ² only as far as the gain is the exact one.
    let most = ndf + if gain.is_exact() { 0 } else { 5 * tracks.len() };
    assert!(chi2 / ndf as f64 > 1.0 - tolerance, "{label}");
    assert!(chi2 / (most as f64) < 1.0 + tolerance, "{label}");
    for [mean, square] in sums {
        let width = (square - mean.component_mul(&mean)).map(f64::sqrt);
        println!("{label}: pull means {mean:.3?}, widths {width:.3?}");
        assert!(worst(&mean) < tolerance && worst(&width.add_scalar(-1.0)) < tolerance);
    }
}

#[test]
fn the_exact_fit_has_true_pulls_with_material() {
    assert_true_pulls("silicon", &generate(10_000, |_| {}), &ExactGain, 0.05);
}

#[test]
fn the_exact_fit_has_true_pulls_in_straws_and_for_protons() {
    let straws = generate(3000, |recipe| {
        (recipe.detector, recipe.gun.eta, recipe.gun.mass) = ("straws".into(), [-1.0, 1.0], 0.938)
    });
    assert_true_pulls("straws", &straws, &ExactGain, 0.08);
}

#[test]
fn the_exact_fit_has_true_pulls_on_cylinders_and_discs_with_strips_on_loc1() {
    let folder = Folder::new();
    let mut layout = "sensors.pad = { x0 = 0.01, resolution = { loc0 = 0.02, loc1 = 0.02 } }\n\
        sensors.fan = { x0 = 0.01, resolution = { loc1 = 1e-4 } }\n"
        .to_owned();
    for radius in [40, 80, 130, 200, 280] {
        layout += &format!("[[cylinder]]\nsensor = 'pad'\nradius = {radius}\nhalf_length = 600\n");
        layout +=
            &format!("[[disc]]\nsensor = 'fan'\nz = {}\ninner = 30\nouter = 700\n", 600 + radius);
    }
    folder.write("round.toml", layout);
    let round = generate(3000, |recipe| {
        (recipe.detector, recipe.gun.eta) = (folder.path().join("round.toml"), [0.8, 2.0])
    });
    assert_true_pulls("round", &round, &ExactGain, 0.08);
}

#[test]
fn pulls_stay_true_with_a_wrong_gain() {
    struct Timid;
    impl Gain for Timid {
        fn gain(&self, predicted: &State, measurement: &Measurement) -> Option<GainMatrix> {
            let mut gain = ExactGain.gain(predicted, measurement)?;
            gain.row_mut(THETA).scale_mut(0.99);
            gain.row_mut(QOP).scale_mut(0.7);
            Some(gain)
        }
    }
    // The seed must really be as far off as it claims, since this gain never quite forgets it.
    let honest_seeds = generate(3000, |recipe| {
        (recipe.gun.seed_width, recipe.gun.seed_error, recipe.gun.pt) = ([0.05; 2], 1.0, [0.5, 5.0])
    });
    assert_true_pulls("wrong gain", &honest_seeds, &Timid, 0.08);
}
