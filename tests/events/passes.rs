//! Soft and displaced tracks, and the simulation that has them.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use crate::common::events::{PASSES, SILICON, event_file, truth};
use crate::common::{Folder, Snapshot, assert_above, assert_below, column, number, rows};

const ALL: &str = "--min-pt 0.1 --max-d0 200";

/// A folder whose `events` have secondaries.
fn with_secondaries() -> Folder {
    static EVENTS: LazyLock<Snapshot> = LazyLock::new(|| {
        let simulate = format!("simulate {SILICON} --secondaries --count 2 --pileup 60");
        Snapshot::of(|folder| folder.gainsmith(&format!("{simulate} --out events")))
    });
    EVENTS.copy()
}

#[test]
fn further_passes_find_the_soft_and_the_displaced_tracks() {
    let (folder, reconstruct) =
        (with_secondaries(), format!("reconstruct --data events {SILICON}"));
    folder.succeeds(&format!("{reconstruct} --out first"));
    folder.succeeds(&format!("{reconstruct} {ALL} --out all"));
    let [first, all] = ["first", "all"].map(|out| folder.metrics(out));
    for (figure, least) in [("/efficiency_very_low_pt", 0.96), ("/efficiency_displaced", 0.88)] {
        assert_below(&first, figure, 0.4);
        assert_above(&all, figure, least);
    }
    assert_above(&all, "/efficiency", 0.99);
    assert_below(&all, "/fake_rate", 0.025);
    assert_below(&all, "/duplicate_rate", 1e-3);

    let [hits, tracks] = folder.tracks("all").map(|text| {
        Vec::from_iter(rows(&text).iter().map(|row| [row[0], row[row.len() - 1]].map(String::from)))
    });
    let passes = BTreeSet::from_iter(tracks.iter().map(|[_, pass]| &pass[..]));
    assert_eq!(passes, ["detached", "displaced", "leftover", "prompt", "soft"].into());
    assert_eq!(HashSet::<_>::from_iter(&hits).len(), hits.len(), "a hit is on two tracks");

    folder.on_threads(1, &format!("{reconstruct} {ALL} --out alone")).exits(0);
    assert!(folder.tracks("alone") == folder.tracks("all"));
}

#[test]
fn a_looper_is_one_track() {
    let folder = with_secondaries();
    folder.succeeds(&format!("reconstruct --data events {SILICON} {ALL} --out all"));
    let text = folder.text("all/track_hits.csv");
    let hits = Vec::from_iter(rows(&text).into_iter().filter(|row| row[0] == "0"));
    let tracks = Vec::from_iter(hits.chunk_by(|a, b| a[1] == b[1]).map(|rows| {
        HashSet::<u64>::from_iter(rows.iter().map(|row| row[2].parse().expect("an id")))
    }));
    // A track that leaves the detector has at most 20 hits.
    let loopers =
        Vec::from_iter(truth(&folder).tracks().into_iter().filter(|hits| hits.len() > 24));
    let is_one = |hits: &&Vec<u64>| {
        tracks
            .iter()
            .any(|track| 2 * hits.iter().filter(|id| track.contains(id)).count() > hits.len())
    };
    let (whole, all) = (loopers.iter().filter(is_one).count(), loopers.len());
    assert!(all > 20 && whole as f64 > 0.7 * all as f64, "{whole} of {all}");
}

#[test]
fn the_simulation_has_decays_conversions_and_nuclear_interactions() {
    let folder = with_secondaries();
    let text = folder.text(&event_file("particles"));
    let [process, kind, x, y] =
        ["process", "particle_type", "vx", "vy"].map(|name| column(&text, name));
    let kinds = |wanted: f64| {
        let born = (0..kind.len()).filter(|&k| process[k] == wanted && x[k].hypot(y[k]) > 1.0);
        Vec::from_iter(BTreeSet::from_iter(born.map(|k| kind[k].abs() as u32)))
    };
    assert_eq!(
        [0.0, 1.0, 2.0, 4.0].map(kinds),
        [vec![], vec![211, 2212], vec![11], vec![211, 2212]]
    );
}

#[test]
fn a_tuning_of_version_3_drops_fakes_with_its_networks() {
    let (folder, reconstruct) =
        (with_secondaries(), format!("reconstruct --data events {SILICON}"));
    folder.succeeds(&format!("{reconstruct} {PASSES} --out networks"));
    folder.succeeds(&format!("{reconstruct} {PASSES} --selector cuts --out cuts"));
    let [networks, cuts] = ["networks", "cuts"].map(|out| folder.metrics(out));
    assert_below(&networks, "/fake_rate", 0.6 * number(&cuts, "/fake_rate"));
    assert_above(&networks, "/efficiency_very_low_pt", 0.94);
    assert_above(&networks, "/efficiency_displaced", 0.8);
    assert_eq!(networks["modules"]["noisy"], serde_json::json!([288_230_513_590_674_432_u64]));
}

#[test]
fn the_cuts_of_the_efficiencies_can_be_set() {
    let folder = with_secondaries();
    folder.succeeds(&format!("reconstruct --data events {SILICON} --min-hits 5 --out tracks"));
    let score = |flags: &str| {
        folder.succeeds(&format!("score tracks/track_hits.csv --data events --json {flags}")).json()
    };
    let (usual, short) = (score(""), score("--min-hits 5"));
    assert_eq!(short["particles"], folder.metrics("tracks")["particles"]);
    assert_above(&short, "/particles", number(&usual, "/particles"));
    let near = score("--displaced-radii 2,30");
    assert_below(&near, "/particles_displaced", number(&usual, "/particles_displaced"));
    folder.refuses("score tracks/track_hits.csv --data events --displaced-radii 30,2", "radii");
}

#[test]
fn find_leaves_the_strips_to_reconstruct() {
    with_secondaries()
        .refuses(&format!("find --data events {SILICON} {ALL} --out seeds"), "reconstruct");
}
