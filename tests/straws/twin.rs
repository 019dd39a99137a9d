//! The finder in C++, on the host and on a GPU, against that in Rust.

use std::collections::HashMap;

use gainsmith_events::Event;
use gainsmith_kernels::fit;
use gainsmith_kernels::straws::{Finder, compile_for};
use gainsmith_physics::ExactGain;
use gainsmith_reco::straws::{Batch, find};
use gainsmith_reco::{HitFitter, Tracks};

use super::commands::{FORWARD, with_events};
use super::{Sample, Setup};
use crate::common::{number, tools, worst};

/// The first detector has passive material, and the second needs its skewed planes to choose its lines in x.
pub fn it_finds_the_tracks_that_rust_finds(target: &str) {
    for name in ["compact", "sparse"] {
        compare(target, &Setup::named(name));
    }
}

/// The batches grow, so that every buffer has to.
fn compare(target: &str, setup @ Setup { geometry, field, tables, .. }: &Setup) {
    let options = fit::Options::new(field, HitFitter::PION_MASS);
    let mut finder = Finder::new(&tools::target(target), tables, Some(&options), 2)
        .unwrap_or_else(|error| panic!("{error}"));
    let mut empty = Batch::default();
    empty.push(tables, &Event::default()).expect("no hits");
    let (events, batch) = setup.simulate(Sample { tracks: [0, 20], ..Sample::of(200) });
    let mut made = finder.find(&[&Batch::default(), &batch, &empty, &batch]).expect("a run");
    assert!(made[0].rows.is_empty() && made[2].rows.is_empty() && made[1].counts == made[3].counts);

    let (mut own, mut rusts) = (made.remove(3), find(tables, &batch));
    for ((name, own), (_, rusts)) in own.counts.named().into_iter().zip(rusts.counts.named()) {
        assert!(own.abs_diff(rusts) <= 3 + rusts / 500, "{name}: {own}, and {rusts} in Rust");
    }
    own.sort();
    rusts.sort();
    let (fitter, mut same) =
        (HitFitter::new(geometry, field, &tables.material, HitFitter::PION_MASS), 0);
    for (position, simulated) in events.iter().enumerate() {
        let mut event = simulated.event().clone();
        let made = tables.tracks((&batch, &own), position, &mut event);
        let mut expected = tables.tracks((&batch, &rusts), position, &mut event);
        fitter.fit(&event, &expected.hits, &mut expected.rows, &ExactGain);
        same += count_same(&made, &expected);
    }
    let all = own.rows.len().max(rusts.rows.len());
    assert!(same > 1000 && same as f64 >= 0.99 * all as f64, "{same} of {all}");
}

/// The tracks with the same hits, and a fit that differs by a small part of its errors.
fn count_same(own: &Tracks, rusts: &Tracks) -> usize {
    let by_hits =
        HashMap::<_, _>::from_iter(rusts.rows.iter().map(|track| (rusts.hits_of(track), track)));
    let pairs = own.rows.iter().filter_map(|track| Some((track, by_hits.get(own.hits_of(track))?)));
    let alike = pairs.filter(|(track, other)| {
        worst((0..5).map(|k| f64::from((track.perigee[k] - other.perigee[k]) / other.sigmas()[k])))
            < 0.1
    });
    alike.count()
}

pub fn the_standalone_program_agrees(layer: &str) {
    let folder = with_events(200);
    folder.gainsmith(&format!("headers {FORWARD} --events events --out chain")).exits(0);
    let compiler = if layer == "sycl" { "-DCMAKE_CXX_COMPILER=icpx" } else { "" };
    folder
        .run("cmake", &format!("-S chain/standalone -B build -DLAYERS={layer} {compiler}"))
        .exits(0);
    folder.run("cmake", "--build build").exits(0);
    let made = folder
        .shell(&format!("build/standalone_{layer} chain --seconds 0.01 --json"))
        .exits(0)
        .json();
    assert!(
        made["events"] == 200
            && number(&made, "/tracks") > 700.0
            && number(&made, "/same_fit") >= 0.99,
        "{made}"
    );
}

pub fn nvrtc_compiles_it_without_warnings() {
    let (cubin, log) = compile_for(75).unwrap_or_else(|error| panic!("{error}"));
    assert!(cubin.starts_with(b"\x7fELF") && log.is_empty(), "{log}");
}

pub fn the_commands_run_on_cuda() {
    let folder = with_events(100);
    let [cpu, others @ ..] =
        ["find --device cpu", "find --device cuda", "reconstruct --device cuda"].map(|words| {
            folder.gainsmith(&format!("{words} --data events {FORWARD} --out found")).exits(0);
            folder.json("found/metrics.json")
        });
    for own in others {
        assert_eq!(own["device"], "cuda");
        for key in ["/efficiency", "/right_sides", "/parameters/all/qop/pull_width"] {
            assert!((number(&own, key) - number(&cpu, key)).abs() < 0.02, "{key}: {own}");
        }
    }
    let speed = folder
        .gainsmith(&format!("bench straws {FORWARD} --events 100 --device cuda --json"))
        .exits(0)
        .json();
    assert!(number(&speed, "/cuda/agreement") > 0.99, "{speed}");
}

pub fn the_sanitizer_finds_nothing_on_cuda() {
    tools::sanitize("memcheck", "straws::it_finds_the_tracks_that_rust_finds::cuda");
}
