//! What `find` finds, and that nothing but the hits decides it.

use std::collections::HashSet;

use super::{find, hot, modules_of, with_found};
use crate::common::events::{MEASUREMENTS, SAMPLE, barrels, on_sample, sample_part, with_sample};
use crate::common::{Folder, assert_includes, column_at, number, reversed, rows};

#[track_caller]
fn assert_good(metrics: &serde_json::Value, efficiency: f64, fakes: f64) {
    let [particles, found, soft, fake, twice] =
        ["particles", "efficiency", "efficiency_low_pt", "fake_rate", "duplicate_rate"]
            .map(|key| number(metrics, &format!("/{key}")));
    assert!(particles > 100.0 && found.min(soft) >= efficiency, "{found}, {soft} of {particles}");
    assert!(fake <= fakes && twice < 0.01, "{fake}, {twice}");
}

#[test]
fn the_readmes_example_finds_the_sample_without_a_tuning() {
    let folder = Folder::new();
    let words = format!("find --data repo:samples/events {SAMPLE} --selector cuts --out found");
    folder.succeeds(&words).says("efficiency above 1 GeV");
    let metrics = folder.metrics("found");
    assert_good(&metrics, 0.985, 0.02);

    let scored = "score found/track_hits.csv --data repo:samples/events --seeds --json";
    assert_includes(&metrics, &folder.succeeds(scored).json());
    let count = |name| number(&metrics, &format!("/counts/{name}"));
    let fates = ["duplicates", "shared_hits", "undecided", "tracks"].map(count);
    assert_eq!(fates.iter().sum::<f64>(), count("ntuplets"));
    assert!(count("fishbone_early") > 0.0 && count("fishbone_late") > 0.0);
    let [hits, fits] = folder.tracks("found");
    assert_eq!(rows(&hits).len() as f64, column_at(&fits, 3).iter().sum::<f64>());
    assert_eq!(rows(&fits).len() as f64, count("tracks"));
    assert_eq!(folder.text("found/report.html").matches("<svg").count(), 14);
}

#[test]
fn other_detectors_and_fields_need_no_tuning() {
    let folder = Folder::new();
    let tubes = barrels(&[23, 31, 39, 196, 245, 344], 11, 0.004);
    folder.write(
        "tubes.toml",
        tubes.replace("loc0 = 0.01, loc1 = 0.01", "loc0 = 0.005, loc1 = 0.005"),
    );
    for setup in [
        "--detector silicon --field solenoid",
        "--detector silicon --field -4T --beam-centre 1,-2,30",
        "--detector tubes.toml --field 0.5T",
    ] {
        folder.succeeds(&format!("simulate --count 1 {setup} --out events"));
        folder.succeeds(&format!("find --data events {setup} --out found"));
        assert_good(&folder.metrics("found"), 0.95, 0.05);
    }
}

#[test]
fn the_tracks_depend_on_neither_threads_nor_truth_nor_the_order_of_rows() {
    for command in ["find --out out", "reconstruct --out out"].map(on_sample) {
        let (first, second) = (with_sample(), Folder::new());
        first.on_threads(5, &command).exits(0);
        second.write(MEASUREMENTS, reversed(&sample_part("measurements")));
        second.on_threads(1, &command).exits(0);
        assert!(first.tracks("out") == second.tracks("out"), "{command}");
        assert!(second.metrics("out").get("efficiency").is_none());
    }
}

#[test]
fn an_empty_event_and_one_hit_give_no_tracks() {
    let (folder, text) = (Folder::new(), sample_part("measurements"));
    for lines in 1..3 {
        folder.write(MEASUREMENTS, String::from_iter(text.split_inclusive('\n').take(lines)));
        find(&folder, "found").exits(0).says("0 tracks in 1 event");
        assert_eq!(folder.tracks("found").map(|text| text.lines().count()), [1, 1]);
        assert_eq!(folder.metrics("found")["counts"]["pixel_hits"], lines - 1);
        folder.succeeds(&on_sample("reconstruct --states --out whole")).says("0 tracks in 1 event");
        assert_eq!(folder.text("whole/track_states.csv").lines().count(), 1);
    }
}

#[test]
fn hot_modules_cost_no_tracks_elsewhere_and_a_sudden_row_of_them_is_refused() {
    let (folder, text) = (with_found(), sample_part("measurements"));
    let [hits, fits] = folder.tracks("clean");
    let central = rows(&fits).into_iter().find(|row| row[9].starts_with("1.") && row[3] == "4");
    let modules = modules_of(central.expect("a central track")[1], &hits);
    for module in &modules {
        folder.write(MEASUREMENTS, text.clone() + &hot(module, 100_000, 10_000));
        find(&folder, "found").exits(0);
        assert_good(&folder.metrics("found"), 0.97, 0.04);
    }

    let crowds = modules.iter().zip(1..).map(|(module, k)| hot(module, 100_000 * k, 50_000));
    let crowded = text.clone() + &String::from_iter(crowds);
    folder.write(MEASUREMENTS, &crowded);
    find(&folder, "found").exits(0);
    assert_good(&folder.metrics("found"), 0.97, 0.04);

    // Modules that are hot in only one event of three are not known to be noisy.
    let before = folder.tracks("found");
    for (event, hits) in [&text, &text, &crowded].into_iter().enumerate() {
        folder.write(&MEASUREMENTS.replace("0-", &format!("{event}-")), hits);
    }
    folder.shell("rm events/*-hits.csv events/*-particles.csv events/*-map.csv").exits(0);
    find(&folder, "found").exits(2).says("event 2 is refused").says("limit of");
    assert!(folder.tracks("found") == before);
}

#[test]
fn few_hits_are_shared_between_tracks() {
    let [hits, _] = with_found().tracks("clean");
    let ids = Vec::from_iter(rows(&hits).iter().map(|row| row[2]));
    assert!(HashSet::<_>::from_iter(&ids).len() as f64 > 0.99 * ids.len() as f64);
}

#[test]
fn the_benchmark_times_one_core_and_claims_no_gpu() {
    let folder = with_found();
    let speed = folder.without_gpu(&on_sample("bench find --json")).exits(0).json();
    assert_eq!(number(&speed, "/ntuplets"), number(&folder.metrics("clean"), "/tracks"));
    let stages = speed["cpu"]["stage_ms"].as_object().expect("stages").values();
    let fastest: f64 = stages.filter_map(serde_json::Value::as_f64).sum();
    assert!(fastest > 0.0 && fastest <= number(&speed, "/cpu/ms_per_event"));
    assert!(speed["cuda"].is_null());
    for command in ["bench find --device cuda", "find --device cuda --out gpu"] {
        folder.without_gpu(&on_sample(command)).exits(2).says("no GPU");
    }
}
