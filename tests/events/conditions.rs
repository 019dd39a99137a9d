//! Dead, noisy and shifted modules, and a field of another shape.

use serde_json::{Value, json};

use super::hot;
use crate::common::events::{MEASUREMENTS, SAMPLE, SILICON, on_sample, with_sample};
use crate::common::{Folder, assert_above, assert_below, number, read_text};

/// The second barrel of the built-in tracker.
const DEAD_LAYER: &str = "volume_id,layer_id,status\n2,4,dead\n";

/// The conditions of a layer in `metrics.json`.
fn layer<'a>(metrics: &'a Value, name: &str) -> &'a Value {
    let layers = metrics["modules"]["layers"].as_array().expect("layers");
    layers.iter().find(|row| row["layer"] == name).expect("a layer with conditions")
}

#[test]
fn a_worn_detector_is_measured_without_truth_and_keeps_its_tracks() {
    let folder = Folder::new();
    folder.write("bad.csv", DEAD_LAYER);
    let wear = "--bad-modules bad.csv --dead 0.05 --shift 0.06 --beam-centre 2,0,0";
    folder.succeeds(&format!("simulate {SILICON} --count 4 --pileup 100 {wear} --out events"));
    folder
        .shell("cp -r events blind && rm blind/*-hits.csv blind/*-particles.csv blind/*-map.csv")
        .exits(0);
    folder.succeeds(&format!("reconstruct --data blind {SILICON} --out tracks"));

    let metrics = folder.metrics("tracks");
    let (dead, worn) = (layer(&metrics, "2.4"), layer(&metrics, "2.6"));
    assert_eq!(dead["dead"], dead["modules"]);
    assert!((0.03..0.07).contains(&(number(worn, "/dead") / number(worn, "/modules"))), "{worn}");
    assert!((0.045..0.085).contains(&number(worn, "/misalignment/0")), "{worn}");
    assert!((0.8..1.3).contains(&number(&metrics, "/material/over_described")), "{metrics}");
    assert!(folder.text("tracks/report.html").contains("Conditions"));

    let score = folder.succeeds("score tracks/track_hits.csv --data events --json").json();
    assert_above(&score, "/efficiency", 0.97);
    assert_below(&score, "/fake_rate", 0.01);
}

#[test]
fn a_sound_detector_has_no_conditions_and_one_pass() {
    let folder = with_sample();
    folder.succeeds(&format!("reconstruct --data events {SAMPLE} --out tracks"));
    let metrics = folder.metrics("tracks");
    assert_eq!(
        [&metrics["modules"]["layers"], &metrics["passes"]],
        [&json!([]), &json!(["prompt"])]
    );
}

#[test]
fn a_module_whose_hits_are_on_no_tracks_is_noisy() {
    let folder = with_sample();
    let text = folder.text(MEASUREMENTS);
    let rows = crate::common::rows(&text);
    let module =
        rows.iter().map(|row| row[1]).find(|id| id.starts_with("576461")).expect("a pixel");
    folder.shell("rm events/*-hits.csv events/*-particles.csv events/*-map.csv").exits(0);
    folder.write(MEASUREMENTS, text.clone() + &hot(module, 1_000_000, 1500));
    folder.succeeds(&format!("reconstruct --data events {SAMPLE} --out tracks"));
    assert_eq!(folder.metrics("tracks")["modules"]["noisy"].to_string(), format!("[{module}]"));
}

#[test]
fn a_list_of_bad_modules_is_taken_in_both_forms_or_refused_with_its_line() {
    let (folder, find) =
        (with_sample(), on_sample("reconstruct --bad-modules bad.csv --out tracks"));
    let id = (8_u64 << 56) + (2 << 36) + (5 << 8);
    for text in [
        format!("geometry_id,status\n{id},dead\n"),
        "status;volume_id;layer_id;module_id\r\nDead;8;2;5\r\n".into(),
    ] {
        folder.write("bad.csv", text);
        folder.succeeds(&find);
        assert_eq!(folder.metrics("tracks")["modules"]["dead"], json!([id]));
    }
    for (row, cause) in [
        ("8,2,5,hot", "neither `dead` nor `noisy`"),
        ("8,3,5,dead", "has no layer 8.3"),
        ("8,2,9999,dead", "no such module"),
    ] {
        folder
            .write("bad.csv", format!("volume_id,layer_id,module_id,status\n8,2,4,dead\n{row}\n"));
        folder.refuses(&find, cause).says("bad.csv").says("3");
    }
}

#[test]
fn a_solenoid_that_is_taken_for_a_uniform_field_is_named() {
    let folder = Folder::new();
    folder.succeeds(
        "simulate --detector silicon --field solenoid --count 3 --pileup 100 --out events",
    );
    folder.shell("rm events/*-hits.csv events/*-particles.csv events/*-map.csv").exits(0);
    folder
        .gainsmith(&format!("reconstruct --data events {SILICON} --out wrong"))
        .says("a field of another shape");
    folder.succeeds("reconstruct --data events --detector silicon --field solenoid --out right");
    assert_eq!(folder.metrics("right")["warnings"], json!([]));
}

#[test]
fn a_detector_whose_short_modules_leave_gaps_keeps_its_tracks() {
    let folder = Folder::new();
    let whole = read_text("tracking/physics/detectors/silicon.toml");
    let cut = whole
        .replace("modules = 14\nhalf_size = [8.4, 36]", "modules = 140\nhalf_size = [8.4, 3.6]");
    folder.write("gaps.toml", cut.replace("overlap = 2\n", "overlap = 0.2\n"));
    let setup = "--detector gaps.toml --field 2T";
    folder.succeeds(&format!("simulate {setup} --count 2 --pileup 60 --out events"));
    folder.succeeds(&format!("reconstruct --data events {setup} --out tracks"));
    let metrics = folder.metrics("tracks");
    assert_eq!(metrics["passes"], json!(["prompt", "strips", "leftover"]));
    assert_above(&metrics, "/efficiency", 0.99);
}
