//! What a reconstruction measures from its events, and its checks of itself.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::Value;

use crate::common::events::{
    MEASUREMENTS, SAMPLE, SILICON, barrels, sample_part, track_hits, truth, with_sample,
};
use crate::common::{
    Finished, Folder, Snapshot, assert_above, failed_checks, number, read_text, worst,
};

/// Simulates one event in the silicon tracker.
fn simulate(folder: &Folder, flags: &str) -> Finished {
    folder.succeeds(&format!("simulate --count 1 {SILICON} {flags}"))
}

/// A folder with one simulated event in `events`.
fn simulated() -> Folder {
    static EVENT: LazyLock<Snapshot> =
        LazyLock::new(|| Snapshot::of(|folder| simulate(folder, "--pileup 30 --out events")));
    EVENT.copy()
}

/// A folder with one simulated event in `events`, and a `tuning` from that event.
fn tuned() -> Folder {
    static TUNED: LazyLock<Snapshot> = LazyLock::new(|| {
        let tune = format!("tune --data events {SILICON} --no-selector --out tuning");
        Snapshot::after(simulated(), |folder| folder.gainsmith(&tune))
    });
    TUNED.copy()
}

/// The command that reconstructs into `tracks`.
fn reconstruct(data_and_flags: &str) -> String {
    format!("reconstruct --out tracks --data {data_and_flags}")
}

/// Each row's cells by the names of their columns.
fn records(text: &str) -> Vec<HashMap<&str, &str>> {
    let names = text.lines().next().expect("a header").split(',');
    text.lines().skip(1).map(|row| names.clone().zip(row.split(',')).collect()).collect()
}

/// These measurements without their global positions, and with other numbers for (local0, local1) and their variances.
fn changed(measurements: &str, local: fn(f64) -> f64, variance: fn(f64) -> f64) -> String {
    let mut text = String::from("measurement_id,geometry_id,local0,local1,var_local0,var_local1\n");
    for hit in records(measurements) {
        let cell = |name: &str| hit[name].parse::<f64>().expect("a number");
        let [u, v] = ["local0", "local1"].map(|name| local(cell(name)));
        let [uu, vv] = ["var_local0", "var_local1"].map(|name| variance(cell(name)));
        text += &format!("{},{},{u},{v},{uu},{vv}\n", hit["measurement_id"], hit["geometry_id"]);
    }
    text
}

#[track_caller]
fn assert_true_errors(metrics: &Value) {
    let widths = ["d0", "z0", "phi", "theta", "qop"]
        .map(|name| number(metrics, &format!("/parameters/all/{name}/pull_width")));
    assert!(widths.iter().all(|width| (0.87..1.15).contains(width)), "{widths:?}");
}

#[test]
fn actss_event_has_true_errors_without_a_tuning_and_with_one_that_saw_no_truth() {
    let folder = with_sample();
    let finished =
        folder.succeeds(&reconstruct(&format!("events {SAMPLE}"))).says("hits on tracks");
    assert!(!finished.stderr.contains("warning"), "{}", finished.stderr);
    assert_true_errors(&folder.metrics("tracks"));

    folder.write(&MEASUREMENTS.replace("events", "bare"), sample_part("measurements"));
    folder.succeeds(&format!("tune --data bare {SAMPLE} --out tuning"));
    folder.succeeds(&reconstruct(&format!("events {SAMPLE} --tuning tuning")));
    assert_true_errors(&folder.metrics("tracks"));
}

#[test]
fn the_material_and_its_energy_loss_are_measured_without_truth() {
    let folder = Folder::new();
    let describe = |x0| barrels(&[30, 70, 120, 200, 300, 420, 560, 700], 4, x0);
    folder.write("real.toml", describe(0.05));
    folder.write("described.toml", describe(0.003));
    folder.succeeds("simulate --detector real.toml --field 2T --pileup 60 --count 4 --out events");
    folder.shell("mkdir bare && cp events/*-measurements.csv bare").exits(0);
    folder.succeeds("tune --data bare --detector described.toml --field 2T --out tuning");

    let tuning = folder.toml("tuning/tuning.toml");
    for layer in ["2.4", "2.6", "2.8", "2.10"] {
        let x0 = number(&tuning, &format!("/material/layers/{layer}/3"));
        assert!((0.04..0.075).contains(&x0), "{layer}: {x0}");
    }
    let loss = number(&tuning, "/material/energy_loss");
    assert!((0.6..1.3).contains(&loss), "{loss}");
}

#[test]
fn triplets_are_fitted_with_the_usual_material_and_pass() {
    let folder = with_sample();
    let tracks = truth(&folder).tracks().into_iter().filter(|hits| hits.len() > 8);
    let triplets = Vec::from_iter(tracks.map(|hits| hits[..3].to_vec()));
    folder.write("triplets.csv", track_hits(&triplets));
    let fit = format!("fit --data events {SAMPLE} --candidates triplets.csv --out tracks");
    folder.succeeds(&fit).says("usual tracker");
}

#[test]
fn a_stated_energy_loss_moves_the_momenta() {
    let folder = with_sample();
    let stated = read_text("tests/formats/tuning_v1.toml");
    let [low, high] = [0.5, 2.0].map(|factor| {
        let material = format!("[material]\nenergy_loss = {factor}\n");
        folder.write("stated.toml", stated.replace("[material]\n", &material));
        folder.gainsmith(&reconstruct(&format!("events {SAMPLE} --tuning stated.toml")));
        let metrics = folder.metrics("tracks");
        let mut checks = metrics["checks"].as_array().unwrap().iter();
        number(checks.find(|check| check["name"] == "momentum_bias").unwrap(), "/value")
    });
    assert!(low.abs() < 0.002 && high < -0.004, "{low}, {high}");
}

#[test]
fn a_beam_off_the_centre_is_found_with_or_without_a_tuning() {
    let folder = tuned();
    simulate(&folder, "--pileup 30 --seed 2 --beam-centre 3,-2,120 --out moved");
    for tuning in ["", "--tuning tuning"] {
        folder.succeeds(&reconstruct(&format!("moved {SILICON} {tuning}")));
        let metrics = folder.metrics("tracks");
        let [x, y, z] =
            [0, 1, 2].map(|axis| number(&metrics, &format!("/beam_spot/centre/{axis}")));
        assert!(worst([x - 3.0, y + 2.0]) < 0.03 && (z - 120.0).abs() < 50.0, "{x}, {y}, {z}");
        assert_above(&metrics, "/efficiency", 0.97);
        assert_above(&metrics, "/efficiency_low_pt", 0.96);
    }
    let stated = reconstruct(&format!("moved {SILICON} --tuning tuning --beam-centre 0,0,120"));
    folder.fails(&stated, "do not come from the beam spot");
}

#[test]
fn shards_measure_what_one_machine_does() {
    let folder = Folder::new();
    let collisions = "--count 2 --pileup 5 --beam-centre 2,0,0";
    folder.succeeds(&format!("simulate {collisions} {SILICON} --out events"));
    for flags in ["--out whole", "--shard 0/2 --out a", "--shard 1/2 --out b"] {
        folder.succeeds(&format!("reconstruct --data events {SILICON} {flags}"));
    }
    folder.succeeds("merge a b --out merged");
    assert_eq!(folder.text("whole/tracks.csv"), folder.text("merged/tracks.csv"));
    assert_eq!(folder.metrics("whole")["checks"], folder.metrics("merged")["checks"]);
}

#[test]
fn hits_in_other_units_fail() {
    let folder = tuned();
    let right = folder.text(MEASUREMENTS);
    for (measurements, check) in [
        (changed(&right, |mm| mm / 10.0, |variance| variance / 100.0), "hits_on_tracks"),
        (changed(&right, |mm| mm, f64::sqrt), "chi2_per_ndf"),
    ] {
        folder.write(&MEASUREMENTS.replace("events", "wrong"), measurements);
        let words = reconstruct(&format!("wrong {SILICON} --tuning tuning"));
        folder.fails(&words, "standard deviations given for variances");
        assert_eq!(failed_checks(&folder.metrics("tracks")), [check]);
    }
}

#[test]
fn a_field_that_the_truth_contradicts_fails() {
    let folder = simulated();
    for (field, check) in
        [("-2T", "wrong_charges"), ("3.8T", "momentum_bias"), ("solenoid", "momentum_pulls")]
    {
        folder.fails(&reconstruct(&format!("events --detector silicon --field {field}")), "field");
        assert_eq!(failed_checks(&folder.metrics("tracks")), [check]);
    }
    let tune = "tune --data events --detector silicon --field 3.8T --out tuning";
    folder.fails(tune, "times the true ones");

    folder.succeeds("simulate --count 50 --detector forward --field dipole --out straws");
    folder.succeeds(&reconstruct("straws --detector forward --field dipole"));
    let wrong_polarity = reconstruct("straws --detector forward --field dipole:-1,3680,5600");
    folder.fails(&wrong_polarity, "wrong sign");
}

#[test]
fn a_field_that_the_described_material_contradicts_fails_without_truth() {
    let folder = simulated();
    folder.shell("mkdir bare && cp events/*-measurements.csv bare").exits(0);
    folder.fails(&reconstruct("bare --detector silicon --field 3.8T"), "times as strong");
    assert_eq!(failed_checks(&folder.metrics("tracks")), ["material_over_described"]);
}

#[test]
fn another_detector_or_field_is_refused_by_a_tuning_and_fails_without_one() {
    let folder = tuned();
    let silicon = read_text("tracking/physics/detectors/silicon.toml");
    let other = silicon.replace("radius = 70\n", "radius = 72\n");
    folder.write("other.toml", other.replace("radius = 116\n", "radius = 110\n"));
    folder.write(MEASUREMENTS, changed(&folder.text(MEASUREMENTS), |mm| mm, |variance| variance));
    for setup in ["--detector silicon --field solenoid", "--detector other.toml --field 2T"] {
        folder.refuses(&reconstruct(&format!("events {setup} --tuning tuning")), "tune again");
    }
    let untuned = reconstruct("events --detector other.toml --field 2T");
    folder.fails(&untuned, "modules that are not where");
    assert_eq!(failed_checks(&folder.metrics("tracks")), ["idle_layers", "efficiency"]);
}

#[test]
fn a_selector_keeps_tracks_that_pass_the_beam_within_the_largest_d0() {
    let folder = Folder::new();
    simulate(&folder, "--pileup 200 --seed 3 --out seen");
    folder.succeeds(&format!("tune --data seen {SILICON} --out tuning")).says("its selector takes");
    simulate(&folder, "--pileup 60 --beam-centre 1,0,0 --out moved");
    let words = reconstruct(&format!("moved {SILICON} --tuning tuning --beam-centre 0,0,0"));
    let [selected, cut] = ["", "--selector cuts"].map(|selector| {
        folder.succeeds(&format!("{words} {selector}"));
        number(&folder.metrics("tracks"), "/efficiency")
    });
    assert!(cut > 0.95 && selected > cut - 0.01, "{selected} against {cut}");
}

#[test]
fn the_first_state_of_every_track_agrees_with_its_perigee() {
    let folder = Folder::new();
    simulate(&folder, "--pileup 30 --seed 3 --out events");
    folder.succeeds(&reconstruct(&format!("events {SILICON} --states")));
    let [tracks, states] =
        ["tracks", "track_states"].map(|name| folder.text(&format!("tracks/{name}.csv")));
    let (tracks, mut firsts) = (records(&tracks), records(&states));
    firsts.dedup_by_key(|state| state["track"]);
    assert!(tracks.len() == firsts.len() && tracks.len() > 500);
    for (track, first) in tracks.iter().zip(&firsts).filter(|(track, _)| track["quality"] != "bad")
    {
        let [[qop, sigma], [first_qop, first_sigma]] = [track, first]
            .map(|row| ["qop", "sigma_qop"].map(|name| row[name].parse::<f64>().unwrap()));
        assert!((first_qop - qop).abs() < 0.2 * sigma + 0.01 * qop.abs(), "{track:?}\n{first:?}");
        assert!((first_sigma / sigma - 1.0).abs() < 0.05, "{track:?}\n{first:?}");
    }
}
