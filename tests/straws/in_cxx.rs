//! The finder in C++, on the host and on a GPU, against that in Rust.

use gainsmith_events::Event;
use gainsmith_kernels::fit;
use gainsmith_kernels::straws::{Finder, compile_for};
use gainsmith_physics::ExactGain;
use gainsmith_reco::straws::{Batch, find};
use gainsmith_reco::{Counts, HitFitter, Tracks};

use super::commands::{FORWARD, with_events};
use super::{Sample, Setup};
use crate::common::events::with_same_hits;
use crate::common::tools::{assert_clean_cubin, assert_same_count, built, sanitize, target};
use crate::common::{assert_above, number, worst};

/// The first detector has passive material, and the second needs its skewed planes to choose its lines in x.
pub fn it_finds_the_tracks_that_rust_finds(device: &str) {
    for name in ["compact", "sparse"] {
        compare(device, &Setup::named(name));
    }
}

/// The batches grow, so that every buffer has to.
fn compare(device: &str, setup @ Setup { geometry, field, tables, .. }: &Setup) {
    let options = fit::Options::new(field, HitFitter::PION_MASS);
    let mut finder = built(Finder::new(&target(device), tables, Some(&options), 2));
    let mut empty = Batch::default();
    empty.push(tables, &Event::default()).expect("no hits");
    let (events, batch) = setup.simulate(Sample { tracks: [0, 20], ..Sample::of(200) });
    let mut made = finder.find(&[&Batch::default(), &batch, &empty, &batch]).expect("a run");
    assert!(made[0].rows.is_empty() && made[2].rows.is_empty() && made[1].counts == made[3].counts);

    let (mut cxx, mut rust) = (made.remove(3), find(tables, &batch));
    for ((name, cxx), (_, rust)) in cxx.counts.named().into_iter().zip(rust.counts.named()) {
        assert_same_count(name, cxx, rust);
    }
    cxx.sort();
    rust.sort();
    let (fitter, mut same) =
        (HitFitter::new(geometry, field, &tables.material, HitFitter::PION_MASS), 0);
    for (position, simulated) in events.iter().enumerate() {
        let mut event = simulated.event().clone();
        let made = tables.tracks((&batch, &cxx), position, &mut event);
        let mut expected = tables.tracks((&batch, &rust), position, &mut event);
        fitter.fit(&event, &expected.hits, &mut expected.rows, &ExactGain);
        same += count_same(&made, &expected);
    }
    let all = cxx.rows.len().max(rust.rows.len());
    assert!(same > 1000 && same as f64 >= 0.99 * all as f64, "{same} of {all}");
}

/// The number of tracks with the same hits, and a fit that differs by a small part of its errors.
fn count_same(cxx: &Tracks, rust: &Tracks) -> usize {
    let alike = with_same_hits(cxx, rust).into_iter().filter(|(track, other)| {
        let shifts = (0..5).map(|k| (track.perigee[k] - other.perigee[k]) / other.sigmas()[k]);
        worst(shifts.map(f64::from)) < 0.1
    });
    alike.count()
}

pub fn the_standalone_program_agrees(layer: &str) {
    let folder = with_events(200);
    folder.succeeds(&format!("headers {FORWARD} --events events --out chain"));
    let compiler = if layer == "sycl" { "-DCMAKE_CXX_COMPILER=icpx" } else { "" };
    let configure = format!("-S chain/standalone -B build -DLAYERS={layer} {compiler}");
    folder.run("cmake", &configure).exits(0);
    folder.run("cmake", "--build build").exits(0);
    let program = format!("build/standalone_{layer} chain --seconds 0.01 --json");
    let made = folder.shell(&program).exits(0).json();
    assert!(made["events"] == 200 && number(&made, "/tracks") > 700.0, "{made}");
    assert!(number(&made, "/same_fit") >= 0.99, "{made}");
}

pub fn nvrtc_compiles_it_without_warnings() {
    assert_clean_cubin(compile_for(75));
}

pub fn the_commands_run_on_cuda() {
    let folder = with_events(100);
    let [cpu, others @ ..] =
        ["find --device cpu", "find --device cuda", "reconstruct --device cuda"].map(|words| {
            folder.succeeds(&format!("{words} --data events {FORWARD} --out found"));
            folder.metrics("found")
        });
    for cuda in others {
        assert_eq!(cuda["device"], "cuda");
        for key in ["/efficiency", "/right_sides", "/parameters/all/qop/pull_width"] {
            assert!((number(&cuda, key) - number(&cpu, key)).abs() < 0.02, "{key}: {cuda}");
        }
    }
    let bench = format!("bench straws {FORWARD} --events 100 --device cuda --json");
    assert_above(&folder.succeeds(&bench).json(), "/cuda/agreement", 0.99);
}

pub fn the_sanitizer_finds_nothing_on_cuda() {
    sanitize("memcheck", "straws::it_finds_the_tracks_that_rust_finds::cuda");
}
