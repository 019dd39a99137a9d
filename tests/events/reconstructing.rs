//! The whole chain: its tracks, their parameters and their states.

use std::collections::{HashMap, HashSet};

use super::finding::hot;
use super::{MEASUREMENTS, rows, tracks};
use crate::common::events::{SAMPLE, TUNING, sample_part, with_sample};
use crate::common::{Finished, Folder, number, worst};

const PERIGEE: [&str; 5] = ["d0", "z0", "phi", "theta", "qop"];

fn reconstruct(folder: &Folder, flags: &str) -> Finished {
    folder.gainsmith(&format!("reconstruct --data events {SAMPLE} {TUNING} {flags}"))
}

#[track_caller]
fn assert_good(metrics: &serde_json::Value, efficiency: f64, fakes: f64) {
    let [particles, found, fake, twice] =
        ["particles", "efficiency", "fake_rate", "duplicate_rate"]
            .map(|key| number(metrics, &format!("/{key}")));
    assert!(particles > 100.0 && found >= efficiency, "{found} of {particles}");
    assert!(fake <= fakes && twice < 0.002, "{fake}, {twice}");
}

#[track_caller]
fn assert_true_errors(metrics: &serde_json::Value) {
    let [medians, widths] = ["pull_median", "pull_width"].map(|figure| {
        PERIGEE.map(|name| number(metrics, &format!("/parameters/all/{name}/{figure}")))
    });
    assert!(
        worst(medians) < 0.25 && worst(widths.map(|width| width - 1.0)) < 0.25,
        "{medians:?} ± {widths:?}"
    );
}

/// The numbers of a column, with NaN for an empty cell.
fn column(text: &str, name: &str) -> Vec<f64> {
    let at = text
        .lines()
        .next()
        .and_then(|header| header.split(',').position(|own| own == name))
        .expect("the column");
    rows(text).iter().map(|row| row[at].parse().unwrap_or(f64::NAN)).collect()
}

#[test]
fn the_sample_gives_whole_tracks_that_share_no_hit_and_have_true_errors() {
    let folder = with_sample();
    reconstruct(&folder, "--out tracks").exits(0).says("efficiency above 1 GeV");
    let metrics = folder.json("tracks/metrics.json");
    assert_good(&metrics, 0.99, 0.004);
    assert_true_errors(&metrics);
    for (key, value) in folder
        .gainsmith("score tracks/track_hits.csv --data events --json")
        .exits(0)
        .json()
        .as_object()
        .expect("keys")
    {
        assert_eq!(&metrics[key], value, "{key}");
    }

    let [hits, fits] = tracks(&folder, "tracks");
    let ids = Vec::from_iter(rows(&hits).iter().map(|row| row[2]));
    assert_eq!(HashSet::<_>::from_iter(&ids).len(), ids.len());
    assert_eq!(number(&metrics, "/counts/track_hits"), ids.len() as f64);
    // A track that is turned about its hits moves the other way at the beam.
    let [covariances, d0, phi] =
        ["cov_d0_phi", "sigma_d0", "sigma_phi"].map(|name| column(&fits, name));
    assert!((0..d0.len()).all(|k| (-1.0..-0.3).contains(&(covariances[k] / (d0[k] * phi[k])))));
}

#[test]
fn strips_and_fields_that_nothing_was_tuned_on_are_followed() {
    let folder = Folder::new();
    for setup in [
        "--detector silicon --field solenoid",
        "--detector silicon --field -3T --beam-centre 1,-2,30",
    ] {
        folder.gainsmith(&format!("simulate --count 1 {setup} --out events")).exits(0);
        folder.gainsmith(&format!("reconstruct --data events {setup} --out tracks")).exits(0);
        let metrics = folder.json("tracks/metrics.json");
        assert_good(&metrics, 0.96, 0.01);
        assert_true_errors(&metrics);
    }
}

#[test]
fn the_tracks_depend_on_neither_threads_nor_truth_nor_the_order_of_rows() {
    let (folder, text) = (with_sample(), sample_part("measurements"));
    let words = |out| format!("reconstruct --data events {SAMPLE} {TUNING} --out {out}");
    folder.gainsmith_with(&[("RAYON_NUM_THREADS", "5")], &words("first")).exits(0);
    let mut lines = Vec::from_iter(text.split_inclusive('\n'));
    lines[1..].reverse();
    std::fs::remove_dir_all(folder.path().join("events")).unwrap();
    folder.write(MEASUREMENTS, lines.concat());
    folder.gainsmith_with(&[("RAYON_NUM_THREADS", "1")], &words("second")).exits(0);
    assert!(tracks(&folder, "first") == tracks(&folder, "second"));
}

#[test]
fn unbiased_residuals_are_as_wide_as_their_errors() {
    let folder = with_sample();
    reconstruct(&folder, "--states --out tracks").exits(0);
    let ([hits, _], states) = (tracks(&folder, "tracks"), folder.text("tracks/track_states.csv"));
    assert!(rows(&states).iter().map(|row| &row[..3]).eq(rows(&hits)));
    let measurements = sample_part("measurements");
    let measured = HashMap::<_, _>::from_iter(
        rows(&measurements).iter().map(|row| row[0]).zip(column(&measurements, "local0")),
    );
    let [smoothed, unbiased] = ["loc0", "residual0"].map(|name| column(&states, name));
    let is_nearer = |(k, row): &(usize, &Vec<&str>)| {
        (measured[row[2]] - smoothed[*k]).abs() <= unbiased[*k].abs() + 1e-4
    };
    assert!(
        rows(&states).iter().enumerate().filter(is_nearer).count() as f64
            > 0.95 * smoothed.len() as f64
    );

    for coordinate in 0..2 {
        let [residuals, sigmas] =
            ["", "sigma_"].map(|prefix| column(&states, &format!("{prefix}residual{coordinate}")));
        let pulls = Vec::from_iter(
            residuals.iter().zip(sigmas).map(|(r, sigma)| r / sigma).filter(|pull| !pull.is_nan()),
        );
        let within =
            pulls.iter().filter(|pull| pull.abs() < 1.0).count() as f64 / pulls.len() as f64;
        assert!(pulls.len() > 4000 && (within - 0.683).abs() < 0.05, "{within} of {}", pulls.len());
    }
}

#[test]
fn a_network_makes_the_last_fits_gains_and_changes_it_little() {
    let folder = with_sample();
    reconstruct(&folder, "--out exact").exits(0);
    reconstruct(&folder, "--gain MODEL --out network").exits(0);
    let ([hits, exact], [same_hits, network]) =
        (tracks(&folder, "exact"), tracks(&folder, "network"));
    assert!(hits == same_hits && exact != network);
    let metrics = folder.json("network/metrics.json");
    assert!(
        number(&metrics, "/counts/network_updates")
            > 4.0 * number(&metrics, "/counts/exact_updates")
    );
    assert_true_errors(&metrics);
    reconstruct(&folder, "--gain HEADER --out header").exits(2).says("a header runs on a GPU only");
    reconstruct(&folder, "--kernel phased --out phased").exits(2).says("--device cuda");
}

#[test]
fn empty_events_and_hot_modules_end_rightly() {
    let (folder, text) = (with_sample(), sample_part("measurements"));
    reconstruct(&folder, "--out tracks").exits(0);
    let ([hits, _], measurements) = (tracks(&folder, "tracks"), rows(&text));
    let first = Vec::from_iter(rows(&hits).into_iter().take_while(|row| row[1] == "0"));
    for hit in [&first[0], &first[first.len() / 2], &first[first.len() - 1]] {
        let module = measurements[hit[2].parse::<usize>().expect("an id")][1];
        folder.write(MEASUREMENTS, text.clone() + &hot(module, 100_000, 10_000));
        reconstruct(&folder, "--out tracks").exits(0);
        assert_good(&folder.json("tracks/metrics.json"), 0.97, 0.02);
    }

    let folder = Folder::new();
    for lines in 1..3 {
        folder.write(MEASUREMENTS, String::from_iter(text.split_inclusive('\n').take(lines)));
        reconstruct(&folder, "--states --out tracks").exits(0).says("0 tracks in 1 event");
        assert_eq!(folder.text("tracks/track_states.csv").lines().count(), 1);
    }
}

#[test]
fn the_benchmark_times_each_stage_and_claims_no_card() {
    let (folder, words) = (
        with_sample(),
        format!(
            "bench reconstruct --data events {SAMPLE} {TUNING} --gain MODEL --all-cores --json"
        ),
    );
    let speed = folder.gainsmith_with(&[("CUDA_VISIBLE_DEVICES", "")], &words).exits(0).json();
    reconstruct(&folder, "--out tracks").exits(0);
    assert_eq!(number(&speed, "/tracks"), number(&folder.json("tracks/metrics.json"), "/tracks"));
    assert!(
        number(&speed, "/cpu/stage_ms/following") > 0.0 && number(&speed, "/network_share") > 0.8
    );
    assert!(number(&speed, "/all_cores/events_per_second") > 0.0);
    assert!(speed["cuda"] == serde_json::json!([]) && speed["ratio"].is_null());
}
