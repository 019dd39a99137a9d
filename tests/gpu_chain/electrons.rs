//! The electrons' fit in C++, within the chain and as a header of its own.

use gainsmith_events::{Collisions, Geometry, Simulation};
use gainsmith_files::Source;
use gainsmith_kernels::chain::Job;
use gainsmith_physics::{Detector, Field, ParticleKind};
use gainsmith_reco::electron::Network;
use gainsmith_reco::{Tracks, Tuning, fit_rows, rounded_hits};
use rayon::prelude::*;

use super::Setup;
use crate::common::events::with_same_hits;
use crate::common::tools::{STRICT_NVCC, trials};
use crate::common::{Folder, column, repository, worst};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials! {
        cxx_and_gpu: it_corrects_electrons_as_rust_does,
        cxx: the_header_for_electrons_needs_no_other("g++ -x c++ -Wall -Wextra -Werror"),
        nvcc: nvcc_compiles_the_header_for_electrons,
    }
}

pub(super) fn electron_network() -> Network {
    let model =
        gainsmith_surrogate::read(repository("tests/formats/electron_v2/electron.safetensors"));
    Network::of(&*model.expect("a model")).expect("a network for electrons")
}

/// An input that a device rounds otherwise may get the next code, which moves the answer by a small part of its error.
fn it_corrects_electrons_as_rust_does(device: &str) {
    let (geometry, field) =
        (Geometry::new(Detector::silicon()).expect("layers"), Field::along_z(2.0));
    let file = Source::open(repository("tests/formats/electron_v2/tuning.toml"));
    let tuning = file.and_then(|file| Tuning::read(file, &geometry, &field)).expect("a tuning");
    let mut setup = Setup::of(geometry, field, &tuning.for_particle(ParticleKind::Electron));
    setup.ckf.network = Some(electron_network());
    let collisions =
        Collisions { particle: ParticleKind::Electron, pileup: 50, ..Collisions::default() };
    let event = Simulation::new(&setup.geometry, &setup.field, collisions).event(0).event().clone();
    let (hits, expected) = (rounded_hits(&event), setup.in_rust(&event).tracks);
    let assert_alike = |cxx: &Tracks, rust: &Tracks| {
        let alike = with_same_hits(cxx, rust).into_iter().filter(|(track, other)| {
            let shifts = (0..5)
                .map(|k| f64::from((track.perigee[k] - other.perigee[k]) / other.sigmas()[k]));
            track.is_corrected()
                && (track.radiated - other.radiated).abs() < 0.05
                && worst(shifts) < 0.3
        });
        let (alike, corrected) =
            (alike.count(), rust.rows.iter().filter(|row| row.is_corrected()).count());
        assert!(alike > 800 && alike as f64 > 0.99 * corrected as f64, "{alike} of {corrected}");
    };
    let made = setup.in_cxx(device, Job::Reconstruct).reconstruct(&[&hits]).expect("a run");
    assert_alike(&made[0].as_ref().expect("no overflow").tracks, &expected);

    let lists = || expected.rows.par_iter().map(|row| (expected.hits_of(row), row.score));
    let (fitter, mut chain) =
        (setup.fitter().for_particle(ParticleKind::Electron), setup.in_cxx(device, Job::Fit));
    let in_cxx =
        fitter.fit_hits(&event, lists(), |track_hits, rows| chain.fit(&hits, track_hits, rows));
    let Ok(in_rust) = fitter.fit_hits(&event, lists(), |track_hits, rows| {
        fit_rows(&setup.ckf, &setup.field, &hits, track_hits, rows);
        Ok::<_, std::convert::Infallible>(())
    });
    assert_alike(&in_cxx.expect("a run"), &in_rust);
}

fn with_header_for_electrons() -> Folder {
    let folder = Folder::new();
    folder.succeeds("export formats:electron_v2/electron.safetensors --out electron.cuh");
    folder
}

fn the_header_for_electrons_needs_no_other(compiler: &str) {
    let folder = with_header_for_electrons();
    let build =
        format!("-std=c++17 -I . {} -o electron", repository("tests/consumer/electron.cpp"));
    folder.shell(&format!("{compiler} {build}")).exits(0);
    let printed = folder.shell("./electron").exits(0).stdout;
    let [clean, radiated, short] =
        [0, 1, 2].map(|row| ["corrected", "p", "radiated"].map(|name| column(&printed, name)[row]));
    assert!(clean[0] == 1.0 && (clean[1] / 5.0 - 1.0).abs() < 0.05 && clean[2] < 0.1, "{printed}");
    assert!(
        radiated[0] == 1.0 && (radiated[1] / 5.0 - 1.0).abs() < 0.1 && radiated[2] > 0.2,
        "{printed}"
    );
    assert!(short[..2] == [0.0, 5.0] && short[2].is_nan(), "{printed}");
}

fn nvcc_compiles_the_header_for_electrons() {
    let source = "-I . -x cu -c repo:tests/consumer/electron.cpp";
    with_header_for_electrons()
        .run("nvcc", &format!("{STRICT_NVCC} -arch=sm_75 {source}"))
        .exits(0);
}
