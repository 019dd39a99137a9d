//! The chain in C++, on the host and on a GPU, against that in Rust.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use crate::common::events::{SAMPLE, SELECTING, TUNING, every_shape, with_sample};
use crate::common::{Folder, number, worst};
use gainsmith_events::{Collisions, Event, Geometry, Hit, Simulation};
use gainsmith_files::Source;
use gainsmith_kernels::chain::{self, Chain, compile_for};
use gainsmith_kernels::fit;
use gainsmith_physics::{Detector, ExactGain, Field, Solenoid};
use gainsmith_reco::tables::Tables;
use gainsmith_reco::{
    Finder, HitFitter, LayerMaterial, Physics, Reconstruction, Selector, Tracks, Tuner, Tuning, ckf,
};
use gainsmith_surrogate::classifier::ClassifierFile;
use rayon::prelude::*;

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

pub fn trials() -> Vec<libtest_mimic::Trial> {
    crate::common::tools::trials! {
        cxx: it_finds_the_tracks_that_rust_finds("host"),
        cxx: a_selector_drops_what_it_drops_in_rust("host"),
        cxx: an_event_depends_on_no_other("host"),
        cxx: crowds_are_taken_or_refused_as_by_rust("host"),
        cxx: it_fits_given_hits_as_rust_does("host"),
        cxx: the_example_reconstructs_with_the_written_headers("g++ -x c++ -Wall -Wextra -Werror"),
        cxx: another_field_and_bad_indices_are_refused,
        nvrtc: nvrtc_compiles_it_without_warnings,
        nvcc: nvcc_compiles_it_without_warnings,
        gpu: it_finds_the_tracks_that_rust_finds("cuda"),
        gpu: a_selector_drops_what_it_drops_in_rust("cuda"),
        gpu: an_event_depends_on_no_other("cuda"),
        gpu: crowds_are_taken_or_refused_as_by_rust("cuda"),
        gpu: it_fits_given_hits_as_rust_does("cuda"),
        gpu: the_commands_run_on_cuda,
        sanitizer: the_example_reconstructs_on_cuda,
        sanitizer: the_sanitizer_finds_nothing_on_cuda("memcheck"),
        sanitizer: the_sanitizer_finds_nothing_on_cuda("racecheck"),
        sanitizer: the_sanitizer_finds_nothing_on_cuda("synccheck"),
    }
}

struct Setup {
    geometry: Geometry,
    field: Field,
    automaton: Tables,
    following: ckf::Tables,
    material: LayerMaterial,
}

static SILICON: LazyLock<Setup> =
    LazyLock::new(|| Setup::new(Detector::silicon(), Field::Solenoid(Solenoid::default())));

impl Setup {
    fn new(detector: Detector, field: Field) -> Self {
        let geometry = Geometry::new(detector).expect("a detector");
        let tuner = Tuner::new(&geometry, &field).expect("a field");
        let tuning = tuner.from_description(Physics::default()).expect("pixels").to_string();
        // Both fits must take an energy loss that is not silicon's.
        let others = Vec::from_iter(tuning.lines().filter(|line| !line.starts_with("energy_loss")));
        let text = others.join("\n").replace("[material]", "[material]\nenergy_loss = 1.5");
        let tuning = Tuning::read(Source::from_bytes("tuning.toml", text), &geometry, &field)
            .expect("a tuning");
        let (automaton, material) =
            (tuning.tables(&geometry).expect("an automaton"), tuning.material(&geometry));
        Self {
            automaton,
            following: tuning.follow_tables(&geometry, &field),
            material,
            geometry,
            field,
        }
    }

    fn event(&self, pileup: u32) -> Event {
        let mut collisions = Collisions::default();
        collisions.pileup = pileup;
        Simulation::new(&self.geometry, &self.field, collisions).event(0).event().clone()
    }

    fn fitter(&self) -> HitFitter<'_> {
        HitFitter::new(&self.geometry, &self.field, &self.material, HitFitter::PION_MASS)
    }

    fn in_rust(&self, event: &Event) -> Reconstruction {
        let mut chain = gainsmith_reco::Chain::new(&self.automaton, &self.following, self.fitter());
        chain.reconstruct(event, &ExactGain).expect("no overflow")
    }

    fn in_cxx(&self, target: &str) -> Chain {
        let ids = Vec::from_iter(
            (0..self.following.settings.modules).map(|module| self.geometry.id_of(module)),
        );
        let tables = chain::Tables {
            ids: &ids,
            automaton: Some(&self.automaton),
            following: &self.following,
        };
        let fit = fit::Options::new(&self.field, HitFitter::PION_MASS);
        Chain::new(&crate::common::tools::target(target), &tables, &fit, 3)
            .unwrap_or_else(|error| panic!("{error}"))
    }

    #[track_caller]
    fn assert_as_in_rust(&self, chain: &mut Chain, event: &Event) {
        let expected = Finder::new(&self.automaton).find(event).expect("no overflow");
        let found = chain.find(&[event]).expect("a run").remove(0).expect("no overflow");
        let [own, rusts] = [&found, &expected]
            .map(|found| HashSet::<_>::from_iter(found.ntuplets.iter().map(|own| &own.hits)));
        let (both, either) = (own.intersection(&rusts).count(), own.union(&rusts).count());
        assert!(both > 300 && both as f64 >= 0.998 * either as f64, "{both} of {either}");

        let expected = self.in_rust(event);
        let made = chain.reconstruct(&[event]).expect("a run").remove(0).expect("no overflow");
        assert_same_tracks(&made.tracks, &expected.tracks);
        for ((name, own), (_, rusts)) in made.counts.iter().zip(expected.counts) {
            assert!(own.abs_diff(rusts) <= 3 + rusts / 500, "{name}: {own}, and {rusts} in Rust");
        }
    }
}

/// All but one in a hundred have the same hits, and a fit that differs by a small part of its errors.
#[track_caller]
fn assert_same_tracks(own: &Tracks, rusts: &Tracks) {
    let by_hits =
        HashMap::<_, _>::from_iter(rusts.rows.iter().map(|track| (rusts.hits_of(track), track)));
    let same = own.rows.iter().filter(|track| {
        by_hits.get(own.hits_of(track)).is_some_and(|other| {
            let (sigmas, others) = (track.sigmas(), other.sigmas());
            let shifts = (0..5).flat_map(|k| {
                [track.perigee[k] - other.perigee[k], sigmas[k] - others[k]].map(|x| x / others[k])
            });
            track.ndf == other.ndf && worst(shifts.map(f64::from)) < 0.1
        })
    });
    let (same, all) = (same.count(), own.rows.len().max(rusts.rows.len()));
    assert!(same > 300 && same as f64 >= 0.99 * all as f64, "{same} of {all}");
}

fn it_finds_the_tracks_that_rust_finds(target: &str) {
    SILICON.assert_as_in_rust(&mut SILICON.in_cxx(target), &SILICON.event(100));
    let tubes = Detector::from_toml(Source::from_bytes("tubes", TUBES)).expect("a description");
    let tubes = Setup::new(tubes, Field::along_z(-3.0));
    tubes.assert_as_in_rust(&mut tubes.in_cxx(target), &tubes.event(40));
    let shapes = Setup::new(every_shape(), Field::along_z(2.0));
    shapes.assert_as_in_rust(&mut shapes.in_cxx(target), &shapes.event(40));
}

/// The larger events come later, so that every buffer has to grow.
fn an_event_depends_on_no_other(target: &str) {
    let (small, large) = (SILICON.event(0), SILICON.event(10));
    let one_hit = Event::new(0, small.hits[..1].to_vec()).expect("one id");
    let empty = Event::default();
    let events = [&empty, &one_hit, &small, &large].repeat(4);
    let made =
        SILICON.in_cxx(target).reconstruct(&events).expect("a run").into_iter().map(|made| {
            let Reconstruction { tracks, counts, .. } = made.expect("no overflow");
            let rows = tracks
                .rows
                .iter()
                .map(|track| (tracks.hits_of(track).to_vec(), track.perigee.map(f32::to_bits)));
            (Vec::from_iter(rows), counts)
        });
    let made = Vec::from_iter(made);
    assert!(made[1].0.is_empty() && made[2].0.len() > 30);
    assert!(made.chunks(4).all(|four| *four == made[..4]));
}

fn it_fits_given_hits_as_rust_does(target: &str) {
    let (event, fitter, mut chain) = (SILICON.event(30), SILICON.fitter(), SILICON.in_cxx(target));
    let found = Finder::new(&SILICON.automaton).find(&event).expect("no overflow");
    let lists = found.ntuplets.par_iter().map(|own| (&own.hits[..], own.score));
    let fitted =
        fitter.fit_hits(&event, lists, |hits, rows| chain.fit(&event, hits, rows)).expect("a run");
    assert_same_tracks(&fitted, &fitter.fit_ntuplets(&event, &found));
}

fn crowds_are_taken_or_refused_as_by_rust(target: &str) {
    let event = SILICON.event(20);
    let track = Finder::new(&SILICON.automaton).find(&event).expect("no overflow");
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
    let mut chain = SILICON.in_cxx(target);
    SILICON.assert_as_in_rust(&mut chain, &with_crowds(&hits[1..2], 10_000));

    let dense = with_crowds(&hits, 30_000);
    let refusal = Finder::new(&SILICON.automaton).find(&dense).err();
    let outcomes = chain.reconstruct(&[&dense, &event]).expect("a run");
    assert!(
        refusal.is_some() && outcomes[0].as_ref().err() == refusal.as_ref() && outcomes[1].is_ok()
    );
}

fn selector() -> Selector {
    let mut selector = Selector::default();
    for name in ["triplets", "selector"] {
        let path =
            crate::common::repository(&format!("tests/formats/selector_v1/{name}.safetensors"));
        selector.insert(ClassifierFile::read(path).expect("a classifier"));
    }
    selector
}

fn a_selector_drops_what_it_drops_in_rust(target: &str) {
    let mut setup = Setup::new(Detector::silicon(), Field::along_z(2.0));
    setup.automaton.selector = selector();
    let event = setup.event(100);
    let counts = Finder::new(&setup.automaton).find(&event).expect("no overflow").counts;
    assert!(counts.rejected_triplets > 1000 && counts.rejected_ntuplets > 10, "{counts:?}");
    setup.assert_as_in_rust(&mut setup.in_cxx(target), &event);
}

fn nvrtc_compiles_it_without_warnings() {
    for (capability, selector) in [(75, Selector::default()), (90, selector())] {
        let (cubin, log) =
            compile_for(capability, &selector).unwrap_or_else(|error| panic!("{error}"));
        assert!(cubin.starts_with(b"\x7fELF") && log.is_empty(), "{log}");
    }
}

fn nvcc_compiles_it_without_warnings() {
    let folder = Folder::new();
    folder.gainsmith(&format!("headers {SAMPLE} {SELECTING} --out chain")).exits(0);
    folder
        .run(
            "nvcc",
            "-std=c++17 -arch=sm_75 -Werror all-warnings -I chain/include -c chain/reconstruct.cu",
        )
        .exits(0);
}

/// The share of the tracks in either `track_hits.csv` that are in both.
fn agreement(files: [&str; 2]) -> f64 {
    let [own, other] = files.map(|text| {
        let rows = Vec::from_iter(text.lines().skip(1).filter_map(|row| row.rsplit_once(',')));
        HashSet::<Vec<_>>::from_iter(
            rows.chunk_by(|a, b| a.0 == b.0).map(|own| own.iter().map(|row| row.1).collect()),
        )
    });
    own.intersection(&other).count() as f64 / own.union(&other).count() as f64
}

fn the_example_reconstructs_with_the_written_headers(compiler: &str) {
    let folder = with_sample();
    folder.gainsmith(&format!("headers {SAMPLE} {SELECTING} --out chain")).exits(0);
    folder
        .shell(&format!(
            "{compiler} -std=c++17 -O2 -I chain/include chain/reconstruct.cu -o example"
        ))
        .exits(0);
    let example = |tables| {
        folder.shell(&format!("./example {tables} 2 events/event000000000-measurements.csv"))
    };
    folder.gainsmith(&format!("reconstruct --data events {SAMPLE} {SELECTING} --out cpu")).exits(0);
    assert!(
        agreement([
            &example("chain/tables.bin").exits(0).stdout,
            &folder.text("cpu/track_hits.csv")
        ]) > 0.99
    );

    let other_field = "./example chain/tables.bin 3.8 events/event000000000-measurements.csv";
    folder.shell(other_field).exits(2).says("is (0, 0, 3.8) T").says("written for (0, 0, 2) T");

    let older = "tests/faults/inputs/ids-before-extra-byte";
    let flags = format!("--detector repo:{older}/detectors.csv.gz --field 2T");
    folder.gainsmith(&format!("headers {flags} --out older")).exits(0);
    let packed =
        crate::common::repository(&format!("{older}/events/event000000000-measurements.csv.gz"));
    let hits = Source::open(packed).and_then(Source::read_text).expect("an input");
    folder.write("older.csv", &hits);
    let on_tracks = folder.shell("./example older/tables.bin 2 older.csv").exits(0).rows().len();
    assert!(on_tracks as f64 > 0.98 * hits.lines().count() as f64, "{on_tracks}");

    folder.write("cut.bin", &folder.read("chain/tables.bin")[..200_000]);
    example("cut.bin").exits(2).says("the tables end early");

    let measurements = folder.text("events/event000000000-measurements.csv");
    let module = measurements.lines().nth(1).and_then(|row| row.split(',').nth(1)).expect("an id");
    for bad in ["nan,0,1e-4,1e-4", "0,0,-1e-4,1e-3", "0,0,0,0"] {
        let rows =
            ["0,0,1e-4,1e-4", bad, bad].map(|cells| format!("7,{module},{cells}\n")).concat();
        let names = "measurement_id,geometry_id,local0,local1,var_local0,var_local1";
        folder.write("bad.csv", format!("{names}\n{rows}"));
        folder.shell("./example chain/tables.bin 2 bad.csv").exits(2).says("hit 1 has");
    }
}

fn another_field_and_bad_indices_are_refused() {
    let folder = Folder::new();
    for flags in [
        "silicon --field 2T --out chain",
        "silicon --field solenoid --out coil",
        "forward --field dipole --out straws",
    ] {
        folder.gainsmith(&format!("headers --detector {flags}")).exits(0);
    }
    let flags = "-std=c++17 -Wall -Wextra -Werror -fsanitize=address -I chain/include";
    folder.run("g++", &format!("{flags} repo:tests/consumer/misuse.cpp -o misuse")).exits(0);
    let mut finished =
        folder.shell("./misuse chain/tables.bin coil/tables.bin straws/tables.bin").exits(0);
    for outcome in [
        "stronger: the field is (0, 0, 2.02) T",
        "reversed: the field is (0, 0, -2) T",
        "coil for uniform: the field is",
        "uniform for coil: the field is (0, 0, 2) T",
        "\ncoil: accepted",
        "no dipole: the field is (0, 0, 2) T",
        "shared range: accepted",
        "empty: track 0 has no hits",
        "long: track 0 reaches past the 4 hits",
        "wrapped: track 0 reaches past the 4 hits",
        "unknown hit: track 0 has hit 2, and the event has only 2",
    ] {
        finished = finished.says(outcome);
    }
}

fn the_example_reconstructs_on_cuda() {
    the_example_reconstructs_with_the_written_headers("nvcc -arch=native");
}

fn the_commands_run_on_cuda() {
    let folder = with_sample();
    for command in [
        "find",
        "reconstruct --gain MODEL",
        "fit --candidates repo:samples/events/acts_tracks.csv.gz",
    ] {
        let words = format!("{command} --data events {SAMPLE} {TUNING}");
        for device in ["cpu", "cuda"] {
            folder.gainsmith(&format!("{words} --device {device} --out {device}")).exits(0);
            assert_eq!(folder.json(&format!("{device}/metrics.json"))["device"], device);
        }
        assert!(
            agreement([&folder.text("cpu/track_hits.csv"), &folder.text("cuda/track_hits.csv")])
                > 0.99
        );
        let widths = ["cpu", "cuda"].map(|out| {
            number(&folder.json(&format!("{out}/metrics.json")), "/parameters/all/qop/pull_width")
        });
        assert!((widths[0] - widths[1]).abs() < 0.05, "{command}: {widths:?}");
    }
    let bench = |words| {
        folder
            .gainsmith(&format!(
                "bench {words} --data events {SAMPLE} {TUNING} --device cuda --json"
            ))
            .exits(0)
            .json()
    };
    let (find, whole) =
        (bench("find"), bench("reconstruct --kernel covariance,phased --gain MODEL"));
    assert!(
        number(&find, "/cuda/agreement") > 0.995 && number(&find, "/cuda/alone/ms_per_event") > 0.0
    );
    assert!(number(&whole, "/cuda/3/agreement") > 0.99 && number(&whole, "/ratio") > 0.0);
}

fn the_sanitizer_finds_nothing_on_cuda(tool: &str) {
    crate::common::tools::sanitize(tool, "gpu_chain::an_event_depends_on_no_other::cuda");
}
