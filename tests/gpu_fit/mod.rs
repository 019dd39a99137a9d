//! The fp32 fit, on the host and on a GPU, against the f64 fit.
//!
//! `FIT_TRACKS` sets the number of generated tracks in each sample, and `ACTS_FILES` names a folder
//! of larger files with the samples' names. Pass `--nocapture` to see the figures.

mod programs;
mod samples;

use std::f64::consts::{FRAC_PI_2, PI};
use std::num::NonZeroUsize;

use gainsmith_datasets::{FieldChoice, Recipe};
use gainsmith_export::Name;
use gainsmith_kernels::Header;
use gainsmith_kernels::fit::{self, Kernel, Options};
use gainsmith_physics::index::{LOC0, PHI, QOP, THETA, TIME};
use gainsmith_physics::units::MUON_MASS;
use gainsmith_physics::{
    ExactGain, Failure, Field, FieldMap, Fit, Fitter, Gain, Matrix2, Measurement, Solenoid, State,
    Vector2, Vector3,
};
use gainsmith_surrogate::ModelFile;
use programs::*;
use samples::*;

use crate::common::tools::{built, target, trials};
use crate::common::tracks::{acts_file, field_map};
use crate::common::{COMPACT, Folder, MODEL, worst};

const KERNELS: [Kernel; 3] = [Kernel::Baseline, Kernel::Phased, Kernel::Tuned];
const RAW_MODEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/raw_v1.safetensors");

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials! {
        cxx_and_gpu: each_kernel_agrees_with_the_f64_fit,
        cxx_and_gpu: the_covariance_form_agrees_with_the_f64_fit,
        cxx_and_gpu: each_field_agrees_with_the_f64_fit,
        cxx_and_gpu: a_network_gives_the_f64_fit_with_that_network,
        cxx_and_gpu: the_compact_network_stands_in_for_the_inverse,
        cxx_and_gpu: odd_tracks_get_the_status_of_the_f64_fit,
        cxx_and_gpu: a_track_depends_on_no_other,
        cxx: the_example_builds_without_warnings_and_fits,
        cxx_and_gpu: rows_warnings_and_errors_keep_their_order,
        cxx: bad_usage_and_a_missing_gpu_are_refused,
        cxx: a_layout_that_differs_from_rusts_does_not_compile("host"),
        nvrtc: a_layout_that_differs_from_rusts_does_not_compile("nvrtc"),
        nvcc: nvcc_builds_the_example_without_warnings,
        nvrtc: nvrtc_compiles_each_kernel_and_field_without_warnings,
        gpu: the_command_prints_the_same_rows_on_cuda,
        gpu: the_benchmark_times_six_kernels_on_cuda,
        sanitizer: the_example_fits_on_cuda,
        sanitizer: the_sanitizer_finds_nothing_on_cuda("memcheck", "racecheck", "synccheck"),
    }
}

type Fits = Vec<Result<Fit, Failure>>;

fn open(device: &str, options: &Options) -> fit::Fitter {
    built(fit::Fitter::new(&target(device), options))
}

fn with_kernel(field: &Field, kernel: Kernel) -> Options<'_> {
    let mut options = Options::new(field, MUON_MASS);
    options.kernel = kernel;
    options
}

fn fit_f32(fitter: &mut fit::Fitter, paths: &[Path]) -> Fits {
    let paths: Vec<_> = paths.iter().map(|(seed, crossings)| (seed, &crossings[..])).collect();
    fitter.fit(&paths).expect("a run")
}

fn fit_f64(options: &Options, paths: &[Path], gain: &impl Gain) -> Fits {
    let fitter = Fitter::new(options.field, options.mass).with_outlier_chi2(options.outlier_chi2);
    paths.iter().map(|(seed, crossings)| fitter.fit(seed, crossings, gain)).collect()
}

/// Demands the f64 fit's statuses and counts, this share of tracks within 0.05σ in all twelve
/// parameters, and in every track σ within 1% and correlations within 0.01. The covariance form
/// loses digits in a float, and gets five times that.
#[track_caller]
fn assert_agreement(name: &str, share: f64, paths: &[Path], found: &Fits, expected: &Fits) {
    let (mut shifts, mut worst_sigma, mut worst_correlation) = (Vec::new(), 0.0_f64, 0.0_f64);
    for (((_, crossings), found), expected) in paths.iter().zip(found).zip(expected) {
        assert_eq!(found.err(), expected.err(), "{name}");
        let (Ok(found), Ok(expected)) = (found, expected) else { continue };
        assert_eq!((found.ndf, found.outliers), (expected.ndf, expected.outliers), "{name}");
        assert!((found.chi2 - expected.chi2).abs() < 0.2 + 0.01 * expected.chi2, "{name}: χ²");
        let mut shift = 0.0_f64;
        for (found, expected, crossing) in [
            (found.smoothed_first, expected.smoothed_first, crossings[0]),
            (found.last, expected.last, crossings[crossings.len() - 1]),
        ] {
            assert!(found.covariance.diagonal().min() > 0.0, "{name}: a variance");
            let (sigmas, errors) = (expected.sigmas(), found.sigmas());
            let difference = crossing.surface.difference(&found.parameters, &expected.parameters);
            shift = worst(difference.component_div(&sigmas).iter().chain([&shift]));
            worst_sigma =
                worst((errors - sigmas).component_div(&sigmas).iter().chain([&worst_sigma]));
            let correlations = found.covariance.component_div(&(errors * errors.transpose()))
                - expected.covariance.component_div(&(sigmas * sigmas.transpose()));
            worst_correlation = worst(correlations.iter().chain([&worst_correlation]));
        }
        shifts.push(shift);
    }
    let within = shifts.iter().filter(|&&shift| shift < 0.05).count() as f64 / shifts.len() as f64;
    let figures = format!(
        "{name}: {} tracks, {:.3}% within 0.05σ, worst {:.3}σ, σ within {:.3}%, correlations {worst_correlation:.4}",
        shifts.len(),
        100.0 * within,
        worst(&shifts),
        100.0 * worst_sigma
    );
    println!("{figures}");
    let limit = if name.starts_with("covariance") { 0.05 } else { 0.01 };
    assert!(within >= share && worst_sigma < limit && worst_correlation < limit, "{figures}");
}

fn each_kernel_agrees_with_the_f64_fit(device: &str) {
    let vacuum = |recipe: &mut Recipe| recipe.gun.material_scale = [0.0; 2];
    let samples = [
        ("silicon", 0.999, silicon()),
        ("wide seeds", 0.999, generated(|recipe| recipe.gun.seed_width = [10.0; 2])),
        ("vacuum", 0.99, generated(vacuum)),
        ("vacuum, wide seeds", 0.99, ten_times_wider(generated(vacuum))),
        ("straws", 0.999, generated(|recipe| recipe.detector = "straws".into())),
        ("cylinders and discs", 0.999, round_detector()),
        ("odd projections", 0.999, with_odd_projections(silicon())),
        ("ACTS", 0.99, acts("states_vacuum.csv.gz")),
        ("ACTS, wide seeds", 0.99, ten_times_wider(acts("states_vacuum.csv.gz"))),
        ("ACTS that scattered", 0.99, acts("states_material.csv.gz")),
        ("ACTS that scattered, wide seeds", 0.99, ten_times_wider(acts("states_material.csv.gz"))),
    ];
    let field = Field::along_z(2.0);
    let options = Options::new(&field, MUON_MASS);
    let expected = samples.each_ref().map(|(_, _, paths)| fit_f64(&options, paths, &ExactGain));
    for kernel in KERNELS {
        let mut fitter = open(device, &with_kernel(&field, kernel));
        for ((name, share, paths), expected) in samples.iter().zip(&expected) {
            let found = fit_f32(&mut fitter, paths);
            assert_agreement(&format!("{kernel}, {name}"), *share, paths, &found, expected);
        }
    }
}

/// A full covariance in a float loses twice the digits that its square root does, so this form is
/// held to ordinary seeds.
fn the_covariance_form_agrees_with_the_f64_fit(device: &str) {
    let field = Field::along_z(2.0);
    let options = with_kernel(&field, Kernel::Covariance);
    let mut fitter = open(device, &options);
    for (name, paths) in [
        ("silicon", silicon()),
        ("odd projections", with_odd_projections(silicon())),
        ("straws", generated(|recipe| recipe.detector = "straws".into())),
        ("cylinders and discs", round_detector()),
        ("ACTS", acts("states_vacuum.csv.gz")),
    ] {
        let (found, expected) =
            (fit_f32(&mut fitter, &paths), fit_f64(&options, &paths, &ExactGain));
        assert_agreement(&format!("covariance, {name}"), 0.99, &paths, &found, &expected);
    }
}

fn each_field_agrees_with_the_f64_fit(device: &str) {
    let paths = generated(|recipe| recipe.field = FieldChoice::Solenoid);
    let acts_paths = acts("states_vacuum_solenoid.csv.gz");
    let narrow = Solenoid { radius: 600.0, ..Solenoid::default() };
    let crossing_paths =
        generated(|recipe| (recipe.field, recipe.solenoid) = (FieldChoice::Solenoid, narrow));
    for (name, field, paths) in [
        ("solenoid", Field::Solenoid(Solenoid::default()), &paths),
        ("r-z map", mapped_coil(2), &paths),
        ("x-y-z map", mapped_coil(3), &paths),
        ("even r-z map", evenly_mapped_coil(2), &paths),
        ("even x-y-z map", evenly_mapped_coil(3), &paths),
        ("through the winding", Field::Solenoid(narrow), &crossing_paths),
        ("tilted uniform field", Field::Uniform(Vector3::new(0.02, -0.01, 2.0)), &paths),
        ("ACTS in its map", field_map(acts_file("solenoid_rz.txt")), &acts_paths),
    ] {
        let expected = fit_f64(&Options::new(&field, MUON_MASS), paths, &ExactGain);
        for kernel in [Kernel::Baseline, Kernel::Tuned] {
            let found = fit_f32(&mut open(device, &with_kernel(&field, kernel)), paths);
            assert_agreement(&format!("{kernel}, {name}"), 0.999, paths, &found, &expected);
        }
    }
}

fn model_and_header(path: &str) -> (ModelFile, Header) {
    let file = ModelFile::read(path).expect("a model");
    let header = Header::new(&file, Some(&"fit".parse::<Name>().expect("a name")));
    (file, header)
}

/// An input that rounds to another code changes the gain, so the comparison is one of medians.
fn a_network_gives_the_f64_fit_with_that_network(device: &str) {
    let distance = |found: &Fits, expected: &Fits| {
        let apart = |(found, expected): (&Result<Fit, _>, &Result<Fit, _>)| {
            let (a, b) = (found.expect("a fit"), expected.expect("a fit"));
            let of =
                |a: State, b: State| worst(&(a.sigmas() - b.sigmas()).component_div(&b.sigmas()));
            worst([of(a.smoothed_first, b.smoothed_first), of(a.last, b.last)])
        };
        let mut distances: Vec<_> = found.iter().zip(expected).map(apart).collect();
        assert!(worst(&distances).is_finite());
        distances.sort_by(f64::total_cmp);
        distances[distances.len() / 2]
    };
    // The raw model is too poor to follow a track, so it gets one hit at a time.
    let raw = (RAW_MODEL, updates_inside(&model_and_header(RAW_MODEL).0));
    let field = Field::along_z(2.0);
    for (model, paths) in [(MODEL, with_odd_projections(silicon())), raw] {
        let (file, header) = model_and_header(model);
        for kernel in [Kernel::Baseline, Kernel::Tuned] {
            let mut options = with_kernel(&field, kernel);
            options.header = Some(&header);
            let found = fit_f32(&mut open(device, &options), &paths);
            let near = distance(&found, &fit_f64(&options, &paths, &file.model().surrogate));
            let far = distance(&found, &fit_f64(&options, &paths, &ExactGain));
            println!(
                "{kernel}: σ is {near:.1e} from the f64 fit's, {far:.1e} from the exact gain's"
            );
            assert!(near < 1e-3 && near < 0.25 * far);
        }
    }
}

fn the_compact_network_stands_in_for_the_inverse(device: &str) {
    let (field, (file, header)) = (Field::along_z(2.0), model_and_header(COMPACT));
    // The same network with its output halved, so that it is wrong by a tenth where ρ² is a third.
    let scale = format!("{:?}f", file.model().surrogate.network().scales()[0]);
    let folder = Folder::new();
    folder.write("wrong.cuh", header.text().replace(&scale, &format!("0.5f * {scale}")));
    let wrong = Header::read(&folder.path().join("wrong.cuh")).expect("a header");
    let paths = [with_odd_projections(silicon()), acts("states_vacuum.csv.gz")].concat();
    for kernel in [Kernel::Covariance, Kernel::Tuned] {
        let mut options = with_kernel(&field, kernel);
        let exact = fit_f64(&options, &paths, &ExactGain);
        options.header = Some(&header);
        let found = fit_f32(&mut open(device, &options), &paths);
        assert_agreement(&format!("{kernel}, compact"), 0.99, &paths, &found, &exact);

        // Joseph's form keeps the errors true, so those of a wrong gain are larger and never smaller.
        options.header = Some(&wrong);
        let found = fit_f32(&mut open(device, &options), &paths);
        let ratios = found.iter().zip(&exact).map(|(fit, exact)| {
            fit.expect("a fit").last.sigmas().component_div(&exact.expect("a fit").last.sigmas())
        });
        assert!(ratios.clone().all(|ratio| ratio.min() > 0.98), "{kernel}");
        assert!(ratios.filter(|ratio| ratio.max() > 1.02).count() > 20, "{kernel}");
    }
}

fn odd_tracks_get_the_status_of_the_f64_fit(device: &str) {
    let seeded = |index, value| between_walls(|seed, _| seed.parameters[index] = value);
    let variance = |index, value| between_walls(|seed, _| seed.covariance[(index, index)] = value);
    let hit = |position: usize, value: f64, variance: f64| {
        between_walls(|_, crossings| {
            let (hit, v) = (&mut crossings[position].measurement, Matrix2::identity() * variance);
            *hit = hit.map(|hit| Measurement::new(hit.projection(), Vector2::repeat(value), v));
        })
    };
    let past_the_pole = between_walls(|seed, _| {
        (seed.parameters[PHI], seed.parameters[THETA]) = (PI, -FRAC_PI_2);
        (seed.covariance[(THETA, LOC0)], seed.covariance[(LOC0, THETA)]) = (0.005, 0.005);
    });
    let parallel =
        between_walls(|seed, _| (seed.parameters[PHI], seed.parameters[QOP]) = (FRAC_PI_2, 0.0));
    let slow =
        between_walls(|seed, crossings| (seed.parameters[QOP], crossings[0].x0) = (20.0, 0.1));
    let heavy =
        between_walls(|seed, crossings| (seed.parameters[QOP], crossings[0].x0) = (0.5, 5.0));
    let cases = [
        (seeded(QOP, 0.0), None),
        (past_the_pole, None),
        (heavy, None),
        (hit(1, 900.0, 1.0), None),
        (between_walls(|_, crossings| crossings.truncate(1)), None),
        (between_walls(|_, crossings| crossings.reverse()), None),
        (seeded(QOP, 10.0), Some(Failure::Looping)),
        (parallel, Some(Failure::MissedSurface)),
        (seeded(THETA, 0.0), Some(Failure::AtPole)),
        (slow, Some(Failure::Stopped)),
        (seeded(TIME, f64::NAN), Some(Failure::InvalidCovariance)),
        (variance(QOP, -1e-9), Some(Failure::InvalidCovariance)),
        (variance(PHI, f64::INFINITY), Some(Failure::InvalidCovariance)),
        (hit(1, 0.0, -1e-9), Some(Failure::InvalidCovariance)),
        (hit(1, f64::NAN, 1.0), Some(Failure::InvalidCovariance)),
        (between_walls(|_, crossings| crossings.clear()), Some(Failure::NoMeasurements)),
    ];
    let (paths, statuses): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let field = Field::along_z(2.0);
    for kernel in [Kernel::Baseline, Kernel::Tuned] {
        let mut options = with_kernel(&field, kernel);
        (options.mass, options.outlier_chi2) = (0.938, 25.0);
        let mut fitter = open(device, &options);
        let found = fit_f32(&mut fitter, &paths);
        assert_eq!(found.iter().map(|fit| fit.err()).collect::<Vec<_>>(), statuses);
        assert_eq!(found[3].map(|fit| fit.outliers), Ok(1));
        assert_agreement("odd tracks", 1.0, &paths, &found, &fit_f64(&options, &paths, &ExactGain));

        // traccc's seeds have no variance of time, and a vertex constraint may have no error.
        let exact = fit_f32(&mut fitter, &[variance(TIME, 0.0), hit(0, 0.0, 0.0)]);
        let sigmas = |index: usize| exact[index].expect("a fit").smoothed_first.sigmas();
        assert!(sigmas(0)[TIME] < 1e-6 && sigmas(1)[LOC0] < 1e-6 && sigmas(1)[PHI] > 1e-3);
    }

    // The second wall lies at 500 mm. The maps are even and uneven.
    for (middle, edge) in [(200.0, 400.0), (100.0, 400.0), (250.5, 501.0), (100.0, 501.0)] {
        let axes = vec![vec![0.0, middle, edge], vec![-400.0, 400.0]];
        let field = Field::Map(FieldMap::new(axes, [0.0, 2.0].repeat(6)).expect("a map"));
        let found = fit_f32(&mut open(device, &with_kernel(&field, Kernel::Tuned)), &paths[..1]);
        assert_eq!(found[0].err(), (edge < 500.0).then_some(Failure::LeftFieldMap));
    }
}

/// A track's fit depends neither on the number of tracks, nor on its batch, the sort, or a NaN beside it.
fn a_track_depends_on_no_other(device: &str) {
    let (field, clean) = (Field::along_z(2.0), generated(|recipe| recipe.tracks = 33));
    let (_, header) = model_and_header(MODEL);
    let mut spoilt = clean.clone();
    let hit = &mut spoilt[5].1[0].measurement;
    let nan = Vector2::repeat(f64::NAN);
    *hit = hit.map(|hit| Measurement::new(hit.projection(), nan, *hit.covariance()));
    spoilt[20].0.parameters[QOP] = f64::NAN;

    let [baseline, phased, tuned] = KERNELS;
    for (kernel, header, batch) in
        [(baseline, None, 4), (phased, None, 33), (tuned, Some(&header), 7), (tuned, None, 40_001)]
    {
        let mut options = with_kernel(&field, kernel);
        (options.header, options.batch) = (header, NonZeroUsize::new(batch).expect("not zero"));
        let mut fitter = open(device, &options);
        let alone = |path| fit_f32(&mut fitter, std::slice::from_ref(path))[0];
        let mut expected: Fits = clean.iter().map(alone).collect();
        assert!(expected.iter().all(Result::is_ok));
        assert_eq!(fit_f32(&mut fitter, &[]), []);
        assert_eq!(fit_f32(&mut fitter, &clean), expected);

        [expected[5], expected[20]] = [Err(Failure::InvalidCovariance); 2];
        let many: Vec<_> = spoilt.iter().cycle().take(batch + 33).cloned().collect();
        let found = fit_f32(&mut fitter, &many);
        assert!(found.iter().eq(expected.iter().cycle().take(many.len())));

        // Parts that end inside a batch, and then fewer tracks in the same memory.
        for tracks in [&many[..], &many[3..9]] {
            let pack = |part: &[Path]| fit::Batch::of(part.iter().map(|(a, b)| (a, &b[..])));
            let parts = Vec::from_iter(tracks.chunks(5).map(|part| pack(part).expect("a part")));
            let whole = fit_f32(&mut fitter, tracks);
            let fits = fitter.fit_parts(&parts).expect("a run");
            assert!(fits.map(|fit| fit.expect("a result")).eq(whole));
        }
    }
}
