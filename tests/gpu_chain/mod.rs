//! The chain in C++, on the host and on a GPU, against that in Rust.

pub mod electrons;
pub mod headers;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

use gainsmith_events::{BeamSpot, Cell, Collisions, Event, Geometry, Hit, Simulation};
use gainsmith_files::Source;
use gainsmith_kernels::chain::{self, Chain, Job, compile_for};
use gainsmith_kernels::fit;
use gainsmith_physics::{Detector, ExactGain, Field, Solenoid};
use gainsmith_reco::seeding::Tables;
use gainsmith_reco::{
    Classifier, Clusterer, Finder, Found, HitFitter, LayerMaterial, Physics, Pitch, Pitches,
    Reconstruction, Selector, Site, Survey, Tracks, Tuner, Tuning, ckf, rounded_hits,
};
use rayon::prelude::*;

use self::electrons::electron_network;
use crate::common::events::{
    barrels, described, every_shape, on_sample, with_same_hits, with_sample,
};
use crate::common::forests::forest_of_every_feature;
use crate::common::tools::{
    assert_clean_cubin, assert_same_count, built, sanitize, target, trials,
};
use crate::common::{Folder, assert_above, number, repository, worst};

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

/// The least share of the tracks that C++ and Rust must agree on. A GPU rounds differently.
const AGREEMENT: f64 = 0.999;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials! {
        cxx_and_gpu: it_finds_the_tracks_that_rust_finds,
        cxx_and_gpu: a_selector_drops_what_it_drops_in_rust,
        cxx_and_gpu: all_passes_in_a_worn_detector_are_as_in_rust,
        cxx_and_gpu: forests_of_every_feature_drop_what_they_drop_in_rust,
        cxx_and_gpu: an_event_depends_on_no_other,
        cxx_and_gpu: cells_give_the_clusters_and_the_tracks_of_rust,
        cxx_and_gpu: crowds_are_taken_or_refused_as_by_rust,
        anywhere: long_tracks_keep_all_their_hits_in_rust,
        cxx_and_gpu: long_tracks_keep_all_their_hits,
        cxx_and_gpu: it_fits_given_hits_as_rust_does,
        cxx_and_gpu: it_finds_the_vertices_that_rust_finds,
        nvrtc: nvrtc_compiles_it_without_warnings,
        gpu: the_commands_run_on_cuda,
        sanitizer: the_sanitizer_finds_nothing_on_cuda("memcheck", "racecheck", "synccheck"),
    }
}

struct Setup {
    geometry: Geometry,
    field: Field,
    seeding: Tables,
    ckf: ckf::Tables,
    material: LayerMaterial,
}

static SILICON: LazyLock<Setup> =
    LazyLock::new(|| Setup::new(Detector::silicon(), Field::Solenoid(Solenoid::default())));

/// Lends the C++ chain of `SILICON`. The host's is compiled once for all jobs, since each call runs it as a new
/// process. A GPU's keeps its buffers between calls, so each test gets a new one.
fn with_silicon_chain<T>(device: &str, job: Job, test: impl FnOnce(&mut Chain) -> T) -> T {
    static HOST: LazyLock<Mutex<Chain>> =
        LazyLock::new(|| Mutex::new(SILICON.in_cxx("cpu", Job::Reconstruct)));
    match device {
        "cuda" => test(&mut SILICON.in_cxx(device, job)),
        _ => test(&mut HOST.lock().unwrap_or_else(PoisonError::into_inner)),
    }
}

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
        Self::of(geometry, field, &tuning)
    }

    fn of(geometry: Geometry, field: Field, tuning: &Tuning) -> Self {
        let seeding = tuning.tables(&geometry).expect("an automaton");
        let (ckf, material) = (tuning.ckf_tables(&geometry, &field), tuning.material(&geometry));
        Self { geometry, field, seeding, ckf, material }
    }

    fn event(&self, pileup: u32) -> Event {
        let collisions = Collisions { pileup, ..Collisions::default() };
        Simulation::new(&self.geometry, &self.field, collisions).event(0).event().clone()
    }

    fn fitter(&self) -> HitFitter<'_> {
        HitFitter::new(&self.geometry, &self.field, &self.material, HitFitter::PION_MASS)
    }

    fn seeds(&self, event: &Event) -> Found {
        Finder::new(&self.seeding).find(&rounded_hits(event)).expect("no overflow")
    }

    fn in_rust(&self, event: &Event) -> Reconstruction {
        let mut chain = gainsmith_reco::Chain::new(&self.seeding, &self.ckf, self.fitter());
        chain.reconstruct((event, &rounded_hits(event)), &ExactGain).expect("no overflow")
    }

    fn in_cxx(&self, device: &str, job: Job) -> Chain {
        let modules = 0..self.ckf.settings.modules;
        let ids = Vec::from_iter(modules.map(|module| self.geometry.id_of(module)));
        let tables = chain::Tables { ids: &ids, seeding: Some(&self.seeding), ckf: &self.ckf };
        let fit = fit::Options::new(&self.field, HitFitter::PION_MASS);
        built(Chain::new(&target(device), &tables, &fit, job, 3))
    }

    #[track_caller]
    fn assert_as_in_rust(&self, chain: &mut Chain, event: &Event) {
        let (hits, expected) = (rounded_hits(event), self.seeds(event));
        let found = chain.find(&[&hits]).expect("a run").remove(0).expect("no overflow");
        let [cxx, rust] = [&found, &expected]
            .map(|found| HashSet::<_>::from_iter(found.ntuplets.iter().map(|one| &one.hits)));
        let (both, either) = (cxx.intersection(&rust).count(), cxx.union(&rust).count());
        assert!(both > 300 && both as f64 >= AGREEMENT * either as f64, "{both} of {either}");

        let expected = self.in_rust(event);
        let made = chain.reconstruct(&[&hits]).expect("a run").remove(0).expect("no overflow");
        assert_same_tracks(&made.tracks, &expected.tracks);
        for ((name, cxx), (_, rust)) in made.counts.into_iter().zip(expected.counts) {
            assert_same_count(name, cxx, rust);
        }
    }
}

/// Demands that nearly all tracks have the same hits, and a fit that differs by a small part of its errors.
#[track_caller]
fn assert_same_tracks(cxx: &Tracks, rust: &Tracks) {
    assert_same_tracks_but(cxx, rust, 1.0 - AGREEMENT);
}

/// Lets this share of the tracks differ.
#[track_caller]
fn assert_same_tracks_but(cxx: &Tracks, rust: &Tracks, share: f64) {
    let same = with_same_hits(cxx, rust).into_iter().filter(|(track, other)| {
        let (sigmas, others) = (track.sigmas(), other.sigmas());
        let shifts = (0..5).flat_map(|k| {
            [track.perigee[k] - other.perigee[k], sigmas[k] - others[k]].map(|x| x / others[k])
        });
        track.ndf == other.ndf && worst(shifts.map(f64::from)) < 0.1
    });
    let (same, all) = (same.count(), cxx.rows.len().max(rust.rows.len()));
    assert!(same > 300 && same as f64 >= (1.0 - share) * all as f64, "{same} of {all}");
}

fn it_finds_the_tracks_that_rust_finds(device: &str) {
    with_silicon_chain(device, Job::Reconstruct, |chain| {
        SILICON.assert_as_in_rust(chain, &SILICON.event(100))
    });
    for (detector, tesla) in [(described(TUBES), -3.0), (every_shape(), 2.0)] {
        let setup = Setup::new(detector, Field::along_z(tesla));
        setup.assert_as_in_rust(&mut setup.in_cxx(device, Job::Reconstruct), &setup.event(40));
    }
}

/// The larger events come later, so that every buffer has to grow.
fn an_event_depends_on_no_other(device: &str) {
    let [small, large] = [0, 10].map(|pileup| rounded_hits(&SILICON.event(pileup)));
    let events = [&[], &small[..1], &small, &large].repeat(4);
    let (together, alone) = with_silicon_chain(device, Job::Reconstruct, |chain| {
        let mut run = |events: &[&[_]]| {
            let made = chain.reconstruct(events).expect("a run").into_iter();
            Vec::from_iter(made.map(|made| made.expect("no overflow")))
        };
        (run(&events), Vec::from_iter(events[..4].chunks(1).flat_map(run)))
    });
    let bits = |Reconstruction { tracks, .. }: &Reconstruction| {
        let bits = |track| (tracks.hits_of(track).to_vec(), track.perigee.map(f32::to_bits));
        Vec::from_iter(tracks.rows.iter().map(bits))
    };
    assert!(alone[1].tracks.rows.is_empty() && alone[2].tracks.rows.len() > 30);
    assert!(together.chunks(4).all(|four| four.iter().map(bits).eq(alone.iter().map(bits))));
    // The first event of a batch has the counts of all.
    for (k, (name, _)) in alone[0].counts.iter().enumerate() {
        let sum = |events: &[Reconstruction]| events.iter().map(|one| one.counts[k].1).sum::<u64>();
        assert_eq!(sum(&together), 4 * sum(&alone), "{name}");
    }
}

/// Each pixel hit becomes three cells that touch at their corners. No two of them stand side by side in the list.
fn cells_give_the_clusters_and_the_tracks_of_rust(device: &str) {
    let (geometry, pitch) =
        (&SILICON.geometry, Pitch { size: [0.05; 2], channels: Some([8001; 2]) });
    let (pixels, strips): (Vec<Hit>, _) =
        SILICON.event(30).hits.iter().partition(|hit| geometry.is_pixel(hit));
    let cells =
        Vec::from_iter([(1, 1.0), (0, 3.0), (-1, 1.5)].into_iter().flat_map(|(step, value)| {
            let channel = move |local: f64| ((local / 0.05).round() as i32 + 4000 + step) as u32;
            pixels.iter().map(move |hit| Cell::new(hit.module, hit.local.map(channel), value))
        }));
    let listed = Event::new(0, strips).expect("unique ids");
    let clusterer = Clusterer::new(
        &Survey::new(geometry),
        &Pitches { elsewhere: Some(pitch), ..Pitches::default() },
    );
    let expected = clusterer.cluster(&cells, &listed).expect("clusters");

    let event = clusterer
        .for_device(&cells, &listed)
        .expect("sound cells")
        .expect("one grid for each module");
    let made =
        with_silicon_chain(device, Job::Reconstruct, |chain| chain.reconstruct_cells(&event));
    let (Reconstruction { mut tracks, .. }, clusters) = made.expect("a run").expect("no overflow");
    assert!(clusterer.adopt(&event, clusters, &mut tracks).expect("clusters") == expected);
    assert_same_tracks(&tracks, &SILICON.in_rust(&expected.event).tracks);
}

fn it_fits_given_hits_as_rust_does(device: &str) {
    let (event, fitter) = (SILICON.event(30), SILICON.fitter());
    let found = SILICON.seeds(&event);
    let lists = found.ntuplets.par_iter().map(|ntuplet| (&ntuplet.hits[..], ntuplet.score));
    let rounded = rounded_hits(&event);
    let fitted = with_silicon_chain(device, Job::Fit, |chain| {
        fitter.fit_hits(&event, lists, |hits, rows| chain.fit(&rounded, hits, rows))
    });
    assert_same_tracks(&fitted.expect("a run"), &fitter.fit_ntuplets(&event, &found));
}

/// The events are one batch, whose tracks a GPU leaves in any order.
fn it_finds_the_vertices_that_rust_finds(device: &str) {
    let mut setup = Setup::new(Detector::silicon(), Field::along_z(2.0));
    setup.ckf.seek_vertices(&BeamSpot::default());
    let events = [100, 0, 30, 60].map(|pileup| setup.event(pileup));
    let hits = events.each_ref().map(rounded_hits);
    let made =
        setup.in_cxx(device, Job::Reconstruct).reconstruct(&hits.each_ref().map(|hits| &hits[..]));
    for (made, event) in made.expect("a run").into_iter().zip(&events) {
        let (cxx, rust) = (made.expect("no overflow").tracks, setup.in_rust(event).tracks);
        let place = |tracks: &Tracks, vertex: u32| {
            tracks.vertices.all.get(vertex as usize).map(|one| one.fit.position)
        };
        let both = with_same_hits(&cxx, &rust);
        let alike = both.iter().filter(|(track, other)| {
            match [place(&cxx, track.vertex), place(&rust, other.vertex)] {
                [Some(one), Some(other)] => (0..3).all(|k| (one[k] - other[k]).abs() < 0.005),
                [one, other] => one == other,
            }
        });
        assert!(alike.count() as f64 > 0.98 * both.len() as f64);
        assert!(cxx.vertices.all.len().abs_diff(rust.vertices.all.len()) <= 1);
        assert_eq!(cxx.vertices.all[0].tracks, rust.vertices.all[0].tracks);
    }
}

fn crowds_are_taken_or_refused_as_by_rust(device: &str) {
    let event = SILICON.event(20);
    let track = SILICON.seeds(&event);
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
    let dense = rounded_hits(&with_crowds(&hits, 30_000));
    let refusal = Finder::new(&SILICON.seeding).find(&dense).err();
    with_silicon_chain(device, Job::Reconstruct, |chain| {
        SILICON.assert_as_in_rust(chain, &with_crowds(&hits[1..2], 10_000));
        let outcomes = chain.reconstruct(&[&dense, &rounded_hits(&event)]).expect("a run");
        assert!(refusal.is_some() && outcomes[0].as_ref().err() == refusal.as_ref());
        assert!(outcomes[1].is_ok());
    });
}

/// Reconstructs pions in a gas chamber of 48 layers around four of pixels. A track's hits are more than the room that
/// the C++ begins with.
fn assert_long_tracks_are_whole(reconstruct: impl FnOnce(&Setup, &Event) -> Reconstruction) {
    let gas = "sensors.gas = { x0 = 0.0002, resolution = { loc0 = 0.1, loc1 = 1.0 } }\n";
    let layer = |k| {
        format!("[[cylinder]]\nsensor = \"gas\"\nradius = {}\nhalf_length = 1200\n", 200 + 12 * k)
    };
    let text =
        [gas, &barrels(&[30, 60, 100, 140], 4, 0.005), &String::from_iter((0..48).map(layer))]
            .concat();
    let setup = Setup::new(described(&text), Field::along_z(2.0));
    let collisions = Collisions { efficiency: 1.0, ..Collisions::default() };
    let simulated = Simulation::new(&setup.geometry, &setup.field, collisions).pions(0, 400, 1.0);

    let (event, tracks) = (simulated.event(), reconstruct(&setup, simulated.event()).tracks);
    let fitted = tracks.rows.iter().filter(|track| track.is_fitted()).map(|track| {
        BTreeSet::from_iter(tracks.hits_of(track).iter().map(|&hit| event.hits[hit as usize].id))
    });
    let (fitted, mut long) = (Vec::from_iter(fitted), simulated.truth(&setup.geometry).tracks());
    long.retain(|hits| hits.len() == 52);
    let whole = long.iter().filter(|hits| fitted.contains(&hits.iter().copied().collect())).count();
    assert!(whole > 80 && whole as f64 >= 0.98 * long.len() as f64, "{whole} of {}", long.len());
}

fn long_tracks_keep_all_their_hits_in_rust() {
    assert_long_tracks_are_whole(Setup::in_rust);
}

fn long_tracks_keep_all_their_hits(device: &str) {
    assert_long_tracks_are_whole(|setup, event| {
        let made = setup.in_cxx(device, Job::Reconstruct).reconstruct(&[&rounded_hits(event)]);
        made.expect("a run").remove(0).expect("no overflow")
    });
}

fn classifier(path: impl AsRef<Path>, site: Option<Site>) -> Classifier {
    Classifier::new(gainsmith_surrogate::read(path).expect("a model").into(), site)
        .expect("a classifier")
}

fn selector() -> Selector {
    let mut selector = Selector::default();
    for name in ["triplets", "selector"] {
        selector.insert(classifier(
            repository(&format!("tests/formats/selector_v1/{name}.safetensors")),
            None,
        ));
    }
    selector
}

fn a_selector_drops_what_it_drops_in_rust(device: &str) {
    let mut setup = Setup::new(Detector::silicon(), Field::along_z(2.0));
    setup.seeding.selector = selector();
    let event = setup.event(100);
    let counts = setup.seeds(&event).counts;
    assert!(counts.rejected_triplets > 1000 && counts.rejected_ntuplets > 10, "{counts:?}");
    setup.assert_as_in_rust(&mut setup.in_cxx(device, Job::Reconstruct), &event);
}

/// The tuning has bad modules, misalignment and a network at every site. The events are one batch.
fn all_passes_in_a_worn_detector_are_as_in_rust(device: &str) {
    let (geometry, field) =
        (Geometry::new(Detector::silicon()).expect("layers"), Field::along_z(2.0));
    let file = |name: &str| repository(&format!("tests/formats/passes_v3/{name}"));
    let tuning = Source::open(file("tuning.toml"))
        .and_then(|source| Tuning::read(source, &geometry, &field));
    let mut setup = Setup::of(geometry, field, &tuning.expect("a tuning"));
    for name in ["triplets", "selector", "later_ntuplets", "tracks"] {
        setup.seeding.selector.insert(classifier(file(&format!("{name}.safetensors")), None));
    }
    let events = [60, 20].map(|pileup| {
        let collisions = Collisions { pileup, secondaries: true, ..Collisions::default() };
        Simulation::new(&setup.geometry, &setup.field, collisions).event(0).event().clone()
    });
    let hits = events.each_ref().map(rounded_hits);
    let made = setup.in_cxx(device, Job::Reconstruct).reconstruct(&[&hits[0], &hits[1]]);
    for (made, event) in made.expect("a run").into_iter().zip(&events) {
        let (cxx, rust) = (made.expect("no overflow").tracks, setup.in_rust(event));
        assert_same_tracks_but(&cxx, &rust.tracks, 0.01);
        let both = with_same_hits(&cxx, &rust.tracks);
        assert!(
            both.iter().all(|(one, other)| (one.pass, one.looped) == (other.pass, other.looped))
        );
        for name in ["loopers", "rejected_ntuplets", "rejected_tracks"] {
            assert!(rust.counts.iter().any(|&(known, count)| known == name && count > 0), "{name}");
        }
    }
}

fn forests_of_every_feature_drop_what_they_drop_in_rust(device: &str) {
    let (folder, flags) = (Folder::new(), "--detector silicon --field 2T");
    folder.succeeds(&format!(
        "simulate {flags} --pileup 20 --secondaries --count 1 --seed 1 --out events"
    ));
    let flags = format!("{flags} --data events");
    folder.succeeds(&format!("tune {flags} --min-pt 0.2 --no-selector --out tuning"));
    let (geometry, field) =
        (Geometry::new(Detector::silicon()).expect("layers"), Field::along_z(2.0));
    let tuning = Source::open(folder.path().join("tuning/tuning.toml"))
        .and_then(|source| Tuning::read(source, &geometry, &field));
    let mut setup = Setup::of(geometry, field, &tuning.expect("a tuning"));
    for site in Site::ALL {
        forest_of_every_feature(&folder, site.name(), &format!("{flags} --tuning tuning"));
        setup.seeding.selector.insert(classifier(
            folder.path().join(format!("{site}/model.safetensors")),
            Some(site),
        ));
    }
    let event = setup.event(60);
    let made = setup.in_cxx(device, Job::Reconstruct).reconstruct(&[&rounded_hits(&event)]);
    let (cxx, rust) = (made.expect("a run").remove(0).expect("no overflow"), setup.in_rust(&event));
    assert_same_tracks_but(&cxx.tracks, &rust.tracks, 0.005);
    for ((name, cxx), (_, rust)) in cxx
        .counts
        .into_iter()
        .zip(rust.counts)
        .filter(|((name, _), _)| name.starts_with("rejected_"))
    {
        assert!(rust > 50, "{name}");
        assert_same_count(name, cxx, rust);
    }
}

fn nvrtc_compiles_it_without_warnings() {
    let fit = fit::Options::new(&SILICON.field, HitFitter::PION_MASS);
    assert_clean_cubin(compile_for(75, (&Selector::default(), None), &fit));
    assert_clean_cubin(compile_for(90, (&selector(), Some(&electron_network())), &fit));
}

/// The share of the tracks in either `track_hits.csv` that are in both.
fn agreement(files: [String; 2]) -> f64 {
    let [first, second] = files.each_ref().map(|text| {
        let rows = Vec::from_iter(text.lines().skip(1).filter_map(|row| row.rsplit_once(',')));
        let tracks = rows.chunk_by(|a, b| a.0 == b.0);
        HashSet::<Vec<_>>::from_iter(tracks.map(|hits| hits.iter().map(|row| row.1).collect()))
    });
    first.intersection(&second).count() as f64 / first.union(&second).count() as f64
}

fn the_commands_run_on_cuda() {
    let folder = with_sample();
    for command in [
        "find",
        "reconstruct --gain MODEL",
        "fit --candidates repo:samples/events/acts_tracks.csv.gz",
    ] {
        let words = on_sample(command);
        for device in ["cpu", "cuda"] {
            folder.succeeds(&format!("{words} --device {device} --out {device}"));
            assert_eq!(folder.metrics(device)["device"], device);
        }
        let outs = ["cpu", "cuda"];
        assert!(
            agreement(outs.map(|out| folder.text(&format!("{out}/track_hits.csv")))) >= AGREEMENT
        );
        let widths = outs.map(|out| number(&folder.metrics(out), "/parameters/all/qop/pull_width"));
        assert!((widths[0] - widths[1]).abs() < 0.05, "{command}: {widths:?}");
    }
    let bench =
        |job| folder.succeeds(&on_sample(&format!("bench {job} --device cuda --json"))).json();
    let (find, whole) =
        (bench("find"), bench("reconstruct --kernel covariance,phased --gain MODEL"));
    assert_above(&find, "/cuda/agreement", 0.995);
    assert_above(&find, "/cuda/alone/ms_per_event", 0.0);
    assert!(number(&whole, "/cuda/3/agreement") > 0.99 && number(&whole, "/ratio") > 0.0);
}

fn the_sanitizer_finds_nothing_on_cuda(tool: &str) {
    sanitize(tool, "gpu_chain::an_event_depends_on_no_other::cuda");
}
