//! The whole chain: its tracks, their parameters and their states.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::{hot, modules_of};
use crate::common::events::{MEASUREMENTS, SILICON, on_sample, sample_part, with_sample};
use crate::common::{
    Finished, Folder, Snapshot, assert_above, assert_includes, column, number, rows, worst,
};

const PERIGEE: [&str; 5] = ["d0", "z0", "phi", "theta", "qop"];

fn reconstruct(folder: &Folder, flags: &str) -> Finished {
    folder.gainsmith(&on_sample(&format!("reconstruct {flags}")))
}

/// A folder with the bundled event in `events`, and what `reconstruct` makes of it in `tracks`.
fn with_tracks() -> Folder {
    static TRACKS: LazyLock<Snapshot> = LazyLock::new(|| {
        let run = |folder: &_| reconstruct(folder, "--out tracks").says("efficiency above 1 GeV");
        Snapshot::after(with_sample(), run)
    });
    TRACKS.copy()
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
    let excesses = widths.map(|width| width - 1.0);
    assert!(worst(medians) < 0.25 && worst(excesses) < 0.25, "{medians:?} ± {widths:?}");
}

#[test]
fn the_sample_gives_whole_tracks_that_share_no_hit_and_have_true_errors() {
    let folder = with_tracks();
    let metrics = folder.metrics("tracks");
    assert_good(&metrics, 0.99, 0.004);
    assert_true_errors(&metrics);
    let score = folder.succeeds("score tracks/track_hits.csv --data events --json").json();
    assert_includes(&metrics, &score);

    let [hits, fits] = folder.tracks("tracks");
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
        folder.succeeds(&format!("simulate --count 1 {setup} --out events"));
        folder.succeeds(&format!("reconstruct --data events {setup} --out tracks"));
        let metrics = folder.metrics("tracks");
        assert_good(&metrics, 0.96, 0.01);
        assert_true_errors(&metrics);
    }
}

#[test]
fn unbiased_residuals_are_as_wide_as_their_errors() {
    let folder = with_sample();
    reconstruct(&folder, "--states --out tracks").exits(0);
    let ([hits, _], states) = (folder.tracks("tracks"), folder.text("tracks/track_states.csv"));
    assert!(rows(&states).iter().map(|row| &row[..3]).eq(rows(&hits)));
    let measurements = sample_part("measurements");
    let ids = rows(&measurements).into_iter().map(|row| row[0]);
    let measured: HashMap<_, _> = ids.zip(column(&measurements, "local0")).collect();
    let [smoothed, unbiased] = ["loc0", "residual0"].map(|name| column(&states, name));
    let is_nearer = |(k, row): &(usize, &Vec<&str>)| {
        (measured[row[2]] - smoothed[*k]).abs() <= unbiased[*k].abs() + 1e-4
    };
    let nearer = rows(&states).iter().enumerate().filter(is_nearer).count();
    assert!(nearer as f64 > 0.95 * smoothed.len() as f64);

    for coordinate in 0..2 {
        let [residuals, sigmas] =
            ["", "sigma_"].map(|prefix| column(&states, &format!("{prefix}residual{coordinate}")));
        let pulls = residuals.iter().zip(sigmas).map(|(residual, sigma)| residual / sigma);
        let pulls = Vec::from_iter(pulls.filter(|pull| !pull.is_nan()));
        let within =
            pulls.iter().filter(|pull| pull.abs() < 1.0).count() as f64 / pulls.len() as f64;
        assert!(pulls.len() > 4000 && (within - 0.683).abs() < 0.05, "{within} of {}", pulls.len());
    }
}

#[test]
fn a_network_makes_the_last_fits_gains_and_changes_it_little() {
    let folder = with_tracks();
    reconstruct(&folder, "--gain MODEL --out network").exits(0);
    let ([hits, exact], [same_hits, network]) = (folder.tracks("tracks"), folder.tracks("network"));
    assert!(hits == same_hits && exact != network);
    let metrics = folder.metrics("network");
    let exact_updates = number(&metrics, "/counts/exact_updates");
    assert_above(&metrics, "/counts/network_updates", 4.0 * exact_updates);
    assert_true_errors(&metrics);
    reconstruct(&folder, "--gain HEADER --out header").exits(2).says("a header runs on a GPU only");
    reconstruct(&folder, "--kernel phased --out phased").exits(2).says("--device cuda");
}

#[test]
fn a_hot_module_costs_few_tracks() {
    let (folder, text) = (with_tracks(), sample_part("measurements"));
    let modules = modules_of("0", &folder.text("tracks/track_hits.csv"));
    for position in [0, modules.len() / 2, modules.len() - 1] {
        folder.write(MEASUREMENTS, text.clone() + &hot(&modules[position], 100_000, 10_000));
        reconstruct(&folder, "--out tracks").exits(0);
        assert_good(&folder.metrics("tracks"), 0.97, 0.02);
    }
}

#[test]
fn the_benchmark_times_each_stage_and_claims_no_gpu() {
    let folder = with_tracks();
    let bench = on_sample("bench reconstruct --gain MODEL --all-cores --json");
    let speed = folder.without_gpu(&bench).exits(0).json();
    assert_eq!(number(&speed, "/tracks"), number(&folder.metrics("tracks"), "/tracks"));
    assert_above(&speed, "/cpu/stage_ms/following", 0.0);
    assert_above(&speed, "/network_share", 0.8);
    assert!(number(&speed, "/all_cores/events_per_second") > 0.0);
    assert!(speed["cuda"] == serde_json::json!([]) && speed["ratio"].is_null());
}

#[test]
fn the_report_draws_the_events_that_are_asked_for_with_what_they_lose() {
    let folder = Folder::new();
    folder.succeeds(&format!("simulate {SILICON} --pileup 10 --count 3 --dead 0.1 --out events"));
    let draw = |flags| format!("reconstruct --data events {SILICON} --out out {flags}");
    folder.refuses(&draw("--show 1,3"), "has no event 3 to show");
    folder.succeeds(&draw("--show 2,1,0"));
    let (page, metrics) = (folder.text("out/report.html"), folder.metrics("out"));
    let sum = |label: &str| -> f64 {
        let counts = page.split(label).skip(1).map(|rest| rest.split([',', '.']).next().unwrap());
        counts.map(|count| count.parse::<f64>().unwrap()).sum::<f64>() / 2.0
    };
    let lost = ["", "_low_pt"].map(|of| {
        number(&metrics, &format!("/particles{of}"))
            * (1.0 - number(&metrics, &format!("/efficiency{of}")))
    });
    assert!(lost[0] + lost[1] > 1.0 && sum("lost particles: ") == (lost[0] + lost[1]).round());
    assert_eq!(sum("Tracks: ") + sum(", fakes: "), number(&metrics, "/tracks"));

    folder.succeeds(&draw("--show 1"));
    let page = folder.text("out/report.html");
    assert!(page.contains("Event 1 in r–z") && !page.contains("Event 0"));
}
