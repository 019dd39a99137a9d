//! What a reconstruction measures from its events, and its checks of itself.

use std::collections::HashMap;

use serde_json::Value;

use crate::common::events::{SAMPLE, barrels, sample_part, track_hits, truth, with_sample};
use crate::common::{Finished, Folder, number, repository, worst};

const SILICON: &str = "--detector silicon --field 2T";
const MEASUREMENTS: &str = "event000000000-measurements.csv";

/// With one simulated event in `events`.
fn simulated(flags: &str) -> Folder {
    let folder = Folder::new();
    folder
        .gainsmith(&format!("simulate --count 1 --pileup 30 {SILICON} {flags} --out events"))
        .exits(0);
    folder
}

/// The same with a `tuning` from that event.
fn tuned() -> Folder {
    let folder = simulated("");
    folder.gainsmith(&format!("tune --data events {SILICON} --no-selector --out tuning")).exits(0);
    folder
}

fn reconstruct(folder: &Folder, flags: &str) -> Finished {
    folder.gainsmith(&format!("reconstruct {flags} --out tracks"))
}

fn failed_checks(folder: &Folder) -> Vec<String> {
    let metrics = folder.json("tracks/metrics.json");
    let failed = metrics["checks"]
        .as_array()
        .expect("checks")
        .iter()
        .filter(|check| check["passed"] == false);
    failed.map(|check| check["name"].as_str().expect("a name").to_owned()).collect()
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
        reconstruct(&folder, &format!("--data events {SAMPLE}")).exits(0).says("hits on tracks");
    assert!(!finished.stderr.contains("warning"), "{}", finished.stderr);
    assert_true_errors(&folder.json("tracks/metrics.json"));

    folder.write(&format!("bare/{MEASUREMENTS}"), sample_part("measurements"));
    folder.gainsmith(&format!("tune --data bare {SAMPLE} --out tuning")).exits(0);
    reconstruct(&folder, &format!("--data events {SAMPLE} --tuning tuning")).exits(0);
    assert_true_errors(&folder.json("tracks/metrics.json"));
}

#[test]
fn the_material_and_its_energy_loss_are_measured_without_truth() {
    let folder = Folder::new();
    let describe = |x0| barrels(&[30, 70, 120, 200, 300, 420, 560, 700], 4, x0);
    folder.write("real.toml", describe(0.05));
    folder.write("described.toml", describe(0.003));
    folder
        .gainsmith("simulate --detector real.toml --field 2T --pileup 60 --count 4 --out events")
        .exits(0);
    folder.shell("mkdir bare && cp events/*-measurements.csv bare").exits(0);
    folder.gainsmith("tune --data bare --detector described.toml --field 2T --out tuning").exits(0);

    let tuning =
        serde_json::json!(folder.text("tuning/tuning.toml").parse::<toml::Table>().unwrap());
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
    let tracks =
        truth(&folder.path().join("events")).tracks().into_iter().filter(|hits| hits.len() > 8);
    let triplets = Vec::from_iter(tracks.map(|hits| hits[..3].to_vec()));
    folder.write("triplets.csv", track_hits(&triplets));
    folder
        .gainsmith(&format!("fit --data events {SAMPLE} --candidates triplets.csv --out tracks"))
        .exits(0)
        .says("usual tracker");
}

#[test]
fn a_stated_energy_loss_moves_the_momenta() {
    let folder = with_sample();
    let stated = std::fs::read_to_string(repository("tests/formats/tuning_v1.toml")).unwrap();
    let [low, high] = [0.5, 2.0].map(|factor| {
        folder.write(
            "stated.toml",
            stated.replace("[material]\n", &format!("[material]\nenergy_loss = {factor}\n")),
        );
        reconstruct(&folder, &format!("--data events {SAMPLE} --tuning stated.toml"));
        let metrics = folder.json("tracks/metrics.json");
        let bias = metrics["checks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|check| check["name"] == "momentum_bias");
        number(bias.unwrap(), "/value")
    });
    assert!(low.abs() < 0.002 && high < -0.004, "{low}, {high}");
}

#[test]
fn a_beam_off_the_centre_is_found_with_or_without_a_tuning() {
    let folder = tuned();
    let moved = format!(
        "simulate --count 1 --pileup 30 --seed 2 --beam-centre 3,-2,120 {SILICON} --out moved"
    );
    folder.gainsmith(&moved).exits(0);
    for tuning in ["", "--tuning tuning"] {
        reconstruct(&folder, &format!("--data moved {SILICON} {tuning}")).exits(0);
        let metrics = folder.json("tracks/metrics.json");
        let [x, y, z] =
            [0, 1, 2].map(|axis| number(&metrics, &format!("/beam_spot/centre/{axis}")));
        assert!(worst([x - 3.0, y + 2.0]) < 0.03 && (z - 120.0).abs() < 50.0, "{x}, {y}, {z}");
        assert!(
            number(&metrics, "/efficiency") > 0.97 && number(&metrics, "/efficiency_low_pt") > 0.96
        );
    }
    reconstruct(&folder, &format!("--data moved {SILICON} --tuning tuning --beam-centre 0,0,120"))
        .exits(1)
        .says("do not come from the beam spot");
}

#[test]
fn shards_measure_what_one_machine_does() {
    let folder = Folder::new();
    folder
        .gainsmith(&format!(
            "simulate --count 2 --pileup 5 --beam-centre 2,0,0 {SILICON} --out events"
        ))
        .exits(0);
    for flags in ["--out whole", "--shard 0/2 --out a", "--shard 1/2 --out b"] {
        folder.gainsmith(&format!("reconstruct --data events {SILICON} {flags}")).exits(0);
    }
    folder.gainsmith("merge a b --out merged").exits(0);
    assert_eq!(folder.text("whole/tracks.csv"), folder.text("merged/tracks.csv"));
    assert_eq!(
        folder.json("whole/metrics.json")["checks"],
        folder.json("merged/metrics.json")["checks"]
    );
}

#[test]
fn hits_in_other_units_fail() {
    let folder = tuned();
    let right = folder.text(&format!("events/{MEASUREMENTS}"));
    for (measurements, check) in [
        (changed(&right, |mm| mm / 10.0, |variance| variance / 100.0), "hits_on_tracks"),
        (changed(&right, |mm| mm, f64::sqrt), "chi2_per_ndf"),
    ] {
        folder.write(&format!("wrong/{MEASUREMENTS}"), measurements);
        reconstruct(&folder, &format!("--data wrong {SILICON} --tuning tuning"))
            .exits(1)
            .says("standard deviations given for variances");
        assert_eq!(failed_checks(&folder), [check]);
    }
}

#[test]
fn a_field_that_the_truth_contradicts_fails() {
    let folder = simulated("");
    for (field, check) in
        [("-2T", "wrong_charges"), ("3.8T", "momentum_bias"), ("solenoid", "momentum_pulls")]
    {
        reconstruct(&folder, &format!("--data events --detector silicon --field {field}"))
            .exits(1)
            .says("field");
        assert_eq!(failed_checks(&folder), [check]);
    }
    folder
        .gainsmith("tune --data events --detector silicon --field 3.8T --out tuning")
        .exits(1)
        .says("times the true ones");

    folder.gainsmith("simulate --count 50 --detector forward --field dipole --out straws").exits(0);
    reconstruct(&folder, "--data straws --detector forward --field dipole").exits(0);
    reconstruct(&folder, "--data straws --detector forward --field dipole:-1,3680,5600")
        .exits(1)
        .says("wrong sign");
}

#[test]
fn a_field_that_the_described_material_contradicts_fails_without_truth() {
    let folder = simulated("");
    folder.shell("mkdir bare && cp events/*-measurements.csv bare").exits(0);
    reconstruct(&folder, "--data bare --detector silicon --field 3.8T")
        .exits(1)
        .says("times as strong");
    assert_eq!(failed_checks(&folder), ["material_over_described"]);
}

#[test]
fn another_detector_or_field_is_refused_by_a_tuning_and_fails_without_one() {
    let folder = tuned();
    let silicon =
        std::fs::read_to_string(repository("tracking/physics/detectors/silicon.toml")).unwrap();
    folder.write(
        "other.toml",
        silicon
            .replace("radius = 70\n", "radius = 72\n")
            .replace("radius = 116\n", "radius = 110\n"),
    );
    let path = format!("events/{MEASUREMENTS}");
    folder.write(&path, changed(&folder.text(&path), |mm| mm, |variance| variance));
    for setup in ["--detector silicon --field solenoid", "--detector other.toml --field 2T"] {
        reconstruct(&folder, &format!("--data events {setup} --tuning tuning"))
            .exits(2)
            .says("tune again");
    }
    reconstruct(&folder, "--data events --detector other.toml --field 2T")
        .exits(1)
        .says("modules that are not where");
    assert_eq!(failed_checks(&folder), ["idle_layers", "efficiency"]);
}

#[test]
fn a_selector_keeps_tracks_that_pass_the_beam_within_the_largest_d0() {
    let folder = Folder::new();
    folder
        .gainsmith(&format!("simulate --count 1 --pileup 200 --seed 3 {SILICON} --out taught"))
        .exits(0);
    folder
        .gainsmith(&format!("tune --data taught {SILICON} --out tuning"))
        .exits(0)
        .says("its selector takes");
    folder
        .gainsmith(&format!(
            "simulate --count 1 --pileup 60 --beam-centre 1,0,0 {SILICON} --out moved"
        ))
        .exits(0);
    let [selected, cut] = ["", "--selector cuts"].map(|selector| {
        reconstruct(
            &folder,
            &format!("--data moved {SILICON} --tuning tuning --beam-centre 0,0,0 {selector}"),
        )
        .exits(0);
        number(&folder.json("tracks/metrics.json"), "/efficiency")
    });
    assert!(cut > 0.95 && selected > cut - 0.01, "{selected} against {cut}");
}

#[test]
fn the_first_state_of_every_track_agrees_with_its_perigee() {
    let folder = simulated("--seed 3");
    reconstruct(&folder, &format!("--data events {SILICON} --states")).exits(0);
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
