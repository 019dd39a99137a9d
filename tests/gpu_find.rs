//! The automaton in C++, on the host and on a GPU, against that in Rust.

mod common;

use std::collections::HashSet;
use std::sync::LazyLock;

use common::events::{SAMPLE, TUNING, with_sample};
use common::{Folder, number};
use gainsmith_events::{Collisions, Event, Geometry, Hit, Simulation};
use gainsmith_files::Source;
use gainsmith_kernels::find::{Finder, compile_for};
use gainsmith_reco::tables::Tables;
use gainsmith_reco::{Found, Overflow, Physics, Tuner};
use gainsmith_tracking::{Detector, Field, Solenoid};

/// Cylinders and discs, which the bundled detector has not.
const TUBES: &str = r#"
sensors.pixel = { x0 = 0.01, resolution = { loc0 = 0.01, loc1 = 0.01 } }
sensors.wheel = { x0 = 0.01, resolution = { loc0 = 0.01, loc1 = 0.0001 } }
cylinder = [
  { sensor = "pixel", radius = 30, half_length = 300 },
  { sensor = "pixel", radius = 70, half_length = 300 },
  { sensor = "pixel", radius = 110, half_length = 300 },
  { sensor = "pixel", radius = 150, half_length = 300 },
]
disc = [
  { sensor = "wheel", z = 350, inner = 30, outer = 150 },
  { sensor = "wheel", z = 450, inner = 30, outer = 150 },
]
"#;

fn main() {
    common::tools::trials! {
        cxx: it_finds_the_ntuplets_that_rust_finds("host"),
        cxx: an_event_depends_on_no_other("host"),
        cxx: crowds_are_taken_or_refused_as_by_rust("host"),
        nvrtc: nvrtc_compiles_it_without_warnings,
        nvcc: nvcc_compiles_it_without_warnings,
        gpu: it_finds_the_ntuplets_that_rust_finds("cuda"),
        gpu: an_event_depends_on_no_other("cuda"),
        gpu: crowds_are_taken_or_refused_as_by_rust("cuda"),
        gpu: the_commands_run_on_cuda,
        sanitizer: the_sanitizer_finds_nothing_on_cuda("memcheck"),
        sanitizer: the_sanitizer_finds_nothing_on_cuda("racecheck"),
        sanitizer: the_sanitizer_finds_nothing_on_cuda("synccheck"),
    }
}

struct Apparatus {
    geometry: Geometry,
    field: Field,
    tables: Tables,
}

static SILICON: LazyLock<Apparatus> =
    LazyLock::new(|| Apparatus::new(Detector::silicon(), Field::Solenoid(Solenoid::default())));

impl Apparatus {
    fn new(detector: Detector, field: Field) -> Self {
        let geometry = Geometry::new(detector).expect("a detector");
        let tuner = Tuner::new(&geometry, &field).expect("a field");
        let tuning = tuner.from_description(Physics::default()).expect("pixels");
        Self { tables: tuning.tables(&geometry).expect("an automaton"), geometry, field }
    }

    fn event(&self, pileup: u32) -> Event {
        let mut collisions = Collisions::default();
        collisions.pileup = pileup;
        Simulation::new(&self.geometry, &self.field, collisions).event(0).event().clone()
    }

    fn in_cxx(&self, target: &str, events: &[&Event]) -> Vec<Result<Found, Overflow>> {
        let finder = Finder::new(&common::tools::target(target), &self.tables, 3);
        finder.and_then(|mut finder| finder.find(events)).unwrap_or_else(|error| panic!("{error}"))
    }

    #[track_caller]
    fn assert_as_in_rust(&self, target: &str, event: &Event) {
        let expected = gainsmith_reco::Finder::new(&self.tables).find(event).expect("no overflow");
        let found = self.in_cxx(target, &[event]).remove(0).expect("no overflow");
        let [own, rusts] = [&found, &expected]
            .map(|found| HashSet::<_>::from_iter(found.ntuplets.iter().map(|own| &own.hits)));
        let (both, either) = (own.intersection(&rusts).count(), own.union(&rusts).count());
        assert!(both > 300 && both as f64 >= 0.998 * either as f64, "{both} of {either}");
        for ((name, own), (_, rusts)) in found.counts.named().zip(expected.counts.named()) {
            assert!(own.abs_diff(rusts) <= 2 + rusts / 500, "{name}: {own}, and {rusts} in Rust");
        }
    }
}

fn it_finds_the_ntuplets_that_rust_finds(target: &str) {
    SILICON.assert_as_in_rust(target, &SILICON.event(100));
    let tubes = Detector::from_toml(Source::from_bytes("tubes", TUBES)).expect("a description");
    let tubes = Apparatus::new(tubes, Field::along_z(-3.0));
    tubes.assert_as_in_rust(target, &tubes.event(40));
}

/// The larger events come later, so that every buffer has to grow.
fn an_event_depends_on_no_other(target: &str) {
    let (small, large) = (SILICON.event(0), SILICON.event(10));
    let one_hit = Event::new(0, small.hits[..1].to_vec()).expect("one id");
    let empty = Event::default();
    let events = [&empty, &one_hit, &small, &large].repeat(4);
    let found =
        SILICON.in_cxx(target, &events).into_iter().map(|found| found.expect("no overflow"));
    let found = Vec::from_iter(found.map(|found| (found.ntuplets, found.counts)));
    assert!(found[1].0.is_empty() && found[2].0.len() > 30);
    assert!(found.chunks(4).all(|four| *four == found[..4]));
}

fn crowds_are_taken_or_refused_as_by_rust(target: &str) {
    let event = SILICON.event(20);
    let track = gainsmith_reco::Finder::new(&SILICON.tables).find(&event).expect("no overflow");
    let track = track.ntuplets.into_iter().max_by(|a, b| a.score.total_cmp(&b.score));
    let with_crowds = |centres: &[u32], count: u64| {
        let copies = centres.iter().flat_map(|&at| std::iter::repeat_n(at, count as usize));
        let crowds = copies.zip(1_000_000..).map(|(at, id): (u32, u64)| {
            let hit = event.hits[at as usize];
            let offset =
                [0.754_877_666, 0.569_840_291].map(|step| (id as f64 * step).fract() - 0.5);
            Hit { id, local: [0, 1].map(|k| hit.local[k] + 4.0 * offset[k]), ..hit }
        });
        Event::new(0, event.hits.iter().copied().chain(crowds).collect()).expect("new ids")
    };
    let hits = track.expect("a track").hits;
    SILICON.assert_as_in_rust(target, &with_crowds(&hits[1..2], 10_000));

    let dense = with_crowds(&hits, 30_000);
    let refusal = gainsmith_reco::Finder::new(&SILICON.tables).find(&dense).err();
    let outcomes = SILICON.in_cxx(target, &[&dense, &event]);
    assert!(
        refusal.is_some() && outcomes[0].as_ref().err() == refusal.as_ref() && outcomes[1].is_ok()
    );
}

fn nvrtc_compiles_it_without_warnings() {
    for capability in [75, 90] {
        let (cubin, log) = compile_for(capability).unwrap_or_else(|error| panic!("{error}"));
        assert!(cubin.starts_with(b"\x7fELF") && log.is_empty(), "{log}");
    }
}

fn nvcc_compiles_it_without_warnings() {
    let words =
        "-std=c++17 -arch=sm_75 -Werror all-warnings -c repo:kernels/cuda/find/launcher/device.cu";
    Folder::new().run("nvcc", words).exits(0);
}

fn the_commands_run_on_cuda() {
    let (folder, find) = (with_sample(), format!("find --data events {SAMPLE} {TUNING}"));
    for device in ["cpu", "cuda"] {
        folder.gainsmith(&format!("{find} --device {device} --out {device}")).exits(0);
        assert_eq!(folder.json(&format!("{device}/metrics.json"))["device"], device);
    }
    assert!(folder.read("cpu/tracks.csv") == folder.read("cuda/tracks.csv"));
    let speed = folder.gainsmith(&format!("bench {find} --device cuda --json")).exits(0).json();
    assert!(number(&speed, "/cuda/agreement") > 0.995 && number(&speed, "/cuda/latency_ms") > 0.0);
}

fn the_sanitizer_finds_nothing_on_cuda(tool: &str) {
    common::tools::sanitize(tool, "an_event_depends_on_no_other::cuda");
}
