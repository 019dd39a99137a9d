//! What `find` finds, and that nothing but the hits decides it.

use std::collections::HashSet;

use super::{MEASUREMENTS, find, rows, tracks};
use crate::common::events::{SAMPLE, TUNING, sample_part, with_sample};
use crate::common::{Folder, number};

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
    folder.gainsmith(&words).exits(0).says("efficiency above 1 GeV");
    let metrics = folder.json("found/metrics.json");
    assert_good(&metrics, 0.985, 0.02);

    let scored = "score found/track_hits.csv --data repo:samples/events --seeds --json";
    for (key, value) in folder.gainsmith(scored).exits(0).json().as_object().expect("keys") {
        assert_eq!(&metrics[key], value, "{key}");
    }
    let count = |name| number(&metrics, &format!("/counts/{name}"));
    let fates = ["duplicates", "shared_hits", "undecided", "tracks"].map(count);
    assert_eq!(fates.iter().sum::<f64>(), count("ntuplets"));
    assert!(count("fishbone_early") > 0.0 && count("fishbone_late") > 0.0);
    let [hits, fits] = tracks(&folder, "found");
    let lengths =
        rows(&fits).iter().map(|row| row[3].parse::<usize>().expect("hits")).sum::<usize>();
    assert_eq!((rows(&hits).len(), rows(&fits).len() as f64), (lengths, count("tracks")));
    assert_eq!(folder.text("found/report.html").matches("<svg").count(), 10);
}

#[test]
fn other_detectors_and_fields_need_no_tuning() {
    let folder = Folder::new();
    let cylinder = |radius| {
        format!(
            "[[cylinder]]\nsensor = \"pixel\"\nradius = {radius}\nhalf_length = {}\n",
            11 * radius
        )
    };
    let sensor = "[sensors]\npixel = { x0 = 0.004, resolution = { loc0 = 0.005, loc1 = 0.005 } }\n";
    folder.write(
        "tubes.toml",
        sensor.to_owned() + &[23, 31, 39, 196, 245, 344].map(cylinder).concat(),
    );
    for setup in [
        "--detector silicon --field solenoid",
        "--detector silicon --field -4T --beam-centre 1,-2,30",
        "--detector tubes.toml --field 0.5T",
    ] {
        folder.gainsmith(&format!("simulate --count 1 {setup} --out events")).exits(0);
        folder.gainsmith(&format!("find --data events {setup} --out found")).exits(0);
        assert_good(&folder.json("found/metrics.json"), 0.95, 0.05);
    }
}

#[test]
fn the_tracks_depend_on_neither_threads_nor_truth_nor_the_order_of_rows() {
    let folder = with_sample();
    let words = format!("find --data events {SAMPLE} {TUNING} --out first");
    folder.gainsmith_with(&[("RAYON_NUM_THREADS", "5")], &words).exits(0);

    let text = sample_part("measurements");
    let mut lines = Vec::from_iter(text.split_inclusive('\n'));
    lines[1..].reverse();
    std::fs::remove_dir_all(folder.path().join("events")).unwrap();
    folder.write(MEASUREMENTS, lines.concat());
    let words = words.replace("first", "second");
    folder.gainsmith_with(&[("RAYON_NUM_THREADS", "1")], &words).exits(0);
    assert!(tracks(&folder, "first") == tracks(&folder, "second"));
    assert!(folder.json("second/metrics.json").get("efficiency").is_none());
}

#[test]
fn an_empty_event_and_one_hit_give_no_tracks() {
    let (folder, text) = (Folder::new(), sample_part("measurements"));
    for lines in 1..3 {
        folder.write(MEASUREMENTS, String::from_iter(text.split_inclusive('\n').take(lines)));
        find(&folder, "found").exits(0).says("0 tracks in 1 event");
        assert_eq!(tracks(&folder, "found").map(|text| text.lines().count()), [1, 1]);
        assert_eq!(folder.json("found/metrics.json")["counts"]["pixel_hits"], lines - 1);
    }
}

/// `count` hits all over a module, with ids from `first`.
pub fn hot(module: &str, first: u32, count: u32) -> String {
    String::from_iter((first..first + count).map(|id| {
        let [u, v] =
            [0.754_877_666, 0.569_840_291].map(|step| (f64::from(id) * step).fract() - 0.5);
        format!("{id},{module},6,{},{},0.000225,0.000225\n", 16.0 * u, 70.0 * v)
    }))
}

/// The modules of the hits of a central track, from the inside out.
fn modules_of_a_track(folder: &Folder, measurements: &str) -> Vec<String> {
    let [hits, fits] = tracks(folder, "clean");
    let is_central = |row: &&Vec<&str>| row[9].starts_with("1.") && row[3] == "4";
    let (fits, measurements) = (rows(&fits), rows(measurements));
    let track = fits.iter().find(is_central).expect("a central track")[1];
    let own = rows(&hits).into_iter().filter(|row| row[1] == track);
    own.map(|row| measurements[row[2].parse::<usize>().expect("an id")][1].to_owned()).collect()
}

#[test]
fn a_hot_module_costs_no_tracks_elsewhere_and_a_row_of_them_is_refused() {
    let (folder, text) = (with_sample(), sample_part("measurements"));
    find(&folder, "clean").exits(0);
    let modules = modules_of_a_track(&folder, &text);
    for module in &modules {
        folder.write(MEASUREMENTS, text.clone() + &hot(module, 100_000, 10_000));
        find(&folder, "found").exits(0);
        assert_good(&folder.json("found/metrics.json"), 0.97, 0.04);
    }

    let before = tracks(&folder, "found");
    let crowds = modules.iter().zip(1..).map(|(module, k)| hot(module, 100_000 * k, 50_000));
    folder.write(MEASUREMENTS, text + &String::from_iter(crowds));
    find(&folder, "found").exits(2).says("event 0 is refused").says("limit of");
    assert!(tracks(&folder, "found") == before);
}

#[test]
fn few_hits_are_shared_between_tracks() {
    let folder = with_sample();
    find(&folder, "found").exits(0);
    let [hits, _] = tracks(&folder, "found");
    let ids = Vec::from_iter(rows(&hits).iter().map(|row| row[2]));
    assert!(HashSet::<_>::from_iter(&ids).len() as f64 > 0.99 * ids.len() as f64);
}

#[test]
fn the_benchmark_times_one_core_and_claims_no_card() {
    let (folder, words) = (with_sample(), format!("bench find --data events {SAMPLE} {TUNING}"));
    let without_gpu = |words: &str| folder.gainsmith_with(&[("CUDA_VISIBLE_DEVICES", "")], words);
    let speed = without_gpu(&format!("{words} --json")).exits(0).json();
    find(&folder, "found").exits(0);
    assert_eq!(number(&speed, "/ntuplets"), number(&folder.json("found/metrics.json"), "/tracks"));
    let stages = speed["cpu"]["stage_ms"].as_object().expect("stages").values();
    let fastest: f64 = stages.filter_map(serde_json::Value::as_f64).sum();
    assert!(fastest > 0.0 && fastest <= number(&speed, "/cpu/ms_per_event"));
    assert!(speed["cuda"].is_null());
    without_gpu(&format!("{words} --device cuda")).exits(2).says("no GPU");
    without_gpu(&format!("{} --device cuda --out gpu", &words[6..])).exits(2).says("no GPU");
}
