//! A file of each released format version opens whole, and means what it meant when it was written.
//!
//! The files under `formats/` are never written again. A new version adds files beside them.

use crate::common::events::{SAMPLE, TUNING, with_sample};
use crate::common::{Folder, repository};
use gainsmith_datasets::{Dataset, Generator, Recipe, Shard};
use gainsmith_surrogate::ModelFile;

const DATASET: &str = "repo:tests/formats/dataset_v1.safetensors";

/// Compares CSV with a recorded file, to all but the last digits, which depend on the maths library.
fn assert_as_recorded(command: &str, recording: &str) {
    let printed = Folder::new().gainsmith(command).exits(0).stdout;
    let recorded = std::fs::read_to_string(repository(&format!("tests/formats/{recording}")))
        .expect("a recording");
    assert_eq!(printed.lines().count(), recorded.lines().count());
    for (now, then) in printed
        .lines()
        .zip(recorded.lines())
        .flat_map(|(now, then)| now.split(',').zip(then.split(',')))
    {
        match (now.parse::<f64>(), then.parse::<f64>()) {
            (Ok(now), Ok(then)) => {
                assert!((now - then).abs() <= 1e-6 * then.abs(), "{recording}: {now} was {then}")
            }
            _ => assert_eq!(now, then),
        }
    }
}

#[test]
fn version_1_models_give_the_gains_that_they_gave() {
    for model in ["residual_v1", "raw_v1"] {
        assert_as_recorded(
            &format!("predict repo:tests/formats/{model}.safetensors --data {DATASET}"),
            &format!("{model}.csv"),
        );
    }
}

#[test]
fn the_network_of_a_version_1_raw_model_gives_the_gains_that_it_gave() {
    let predict = "predict repo:tests/formats/raw_v1.safetensors --data repo:tests/formats/raw_v1_updates.csv";
    assert_as_recorded(predict, "raw_v1_taken.csv");
    assert_eq!(Folder::new().gainsmith(&format!("{predict} --network")).exits(0).rows().len(), 23);
}

#[test]
fn version_2_models_give_their_outputs_and_know_what_taught_them() {
    for (model, data, seen) in [
        ("residual_v2", "raw_v1_updates.csv", ("seen_tracks", 23)),
        ("table_v2", "table_v1_rows.csv", ("seen_rows", 100)),
    ] {
        let arguments =
            format!("repo:tests/formats/{model}.safetensors --data repo:tests/formats/{data}");
        assert_as_recorded(&format!("predict {arguments}"), &format!("{model}.csv"));
        assert_eq!(
            Folder::new().gainsmith(&format!("gate {arguments} --json")).json()[seen.0],
            seen.1
        );
    }
}

/// Older files that hold rows, the same models with fingerprints, their data, and how much of those taught them.
const WITH_ROWS: [(&str, &str, &str, (&str, usize)); 3] = [
    ("residual_v2", "residual_v3", "raw_v1_updates.csv", ("seen_tracks", 23)),
    ("table_v2", "table_v3", "table_v1_rows.csv", ("seen_rows", 100)),
    ("classifier_v1", "classifier_v2", "classifier_v1_rows.csv", ("seen_rows", 52)),
];

#[test]
fn models_with_fingerprints_give_their_outputs_and_know_what_taught_them() {
    for (old, new, data, (key, seen)) in WITH_ROWS {
        let arguments =
            format!("repo:tests/formats/{new}.safetensors --data repo:tests/formats/{data}");
        assert_as_recorded(&format!("predict {arguments}"), &format!("{old}.csv"));
        assert_eq!(Folder::new().gainsmith(&format!("gate {arguments} --json")).json()[key], seen);
    }
}

#[test]
fn an_older_model_is_rid_of_its_rows_and_still_knows_them() {
    for (old, _, data, (key, seen)) in WITH_ROWS {
        let (folder, path) =
            (Folder::new(), repository(&format!("tests/formats/{old}.safetensors")));
        let export = format!("export {path} --format model --out new");
        folder.gainsmith(&export).exits(0);
        folder.gainsmith(&format!("{export} --check")).exits(0);
        let has_rows = |bytes: Vec<u8>| bytes.windows(9).any(|text| text == b"\"taught\":");
        assert!(has_rows(std::fs::read(path).unwrap()) && !has_rows(folder.read("new")));
        let arguments =
            format!("{} --data repo:tests/formats/{data}", folder.path().join("new").display());
        assert_as_recorded(&format!("predict {arguments}"), &format!("{old}.csv"));
        assert_eq!(folder.gainsmith(&format!("gate {arguments} --json")).json()[key], seen);
    }
}

#[test]
fn a_selector_of_version_2_knows_its_event() {
    let gate = format!(
        "gate repo:tests/formats/selector_v2.safetensors --data events {SAMPLE} {TUNING} --json"
    );
    assert_eq!(with_sample().gainsmith(&gate).exits(1).json()["seen_events"], 1);
}

#[test]
fn a_compact_gain_a_bypass_and_a_classifier_give_the_outputs_that_they_gave() {
    for (model, data) in [
        ("compact_v2", "raw_v1_updates.csv"),
        ("table_bypass_v2", "table_v1_rows.csv"),
        ("classifier_v1", "classifier_v1_rows.csv"),
        ("classifier_v1_softmax", "classifier_v1_softmax_rows.csv"),
    ] {
        assert_as_recorded(
            &format!(
                "predict repo:tests/formats/{model}.safetensors --data repo:tests/formats/{data}"
            ),
            &format!("{model}.csv"),
        );
    }
}

#[test]
fn a_version_1_model_keeps_its_card() {
    let file = ModelFile::read(repository("tests/formats/residual_v1.safetensors")).unwrap();
    let card = &file.model().card;
    assert_eq!((card.seed, &card.config["train"]["widths"]), (5, &serde_json::json!([7, 10, 5])));
    assert_eq!(
        card.data[0]["sha256"],
        Dataset::read(crate::common::sample("updates.csv.gz")).unwrap().origin.sha256
    );
    assert!(card.metrics["mse"].is_f64() && !card.history.is_empty());
}

#[test]
fn a_version_1_dataset_gives_the_fit_that_it_gave() {
    assert_as_recorded(&format!("fit --data {DATASET}"), "dataset_v1.csv");
}

#[test]
fn a_version_1_table_model_gives_its_outputs_and_knows_its_table() {
    let model =
        "repo:tests/formats/table_v1.safetensors --data repo:tests/formats/table_v1_rows.csv";
    assert_as_recorded(&format!("predict {model}"), "table_v1.csv");
    let gated = Folder::new().gainsmith(&format!("gate {model} --json")).json();
    assert_eq!([&gated["rows"], &gated["seen_rows"]], [20, 100]);
}

#[test]
fn version_1_shards_merge_into_what_they_gave() {
    let folder = Folder::new();
    folder.run("tar", "-xzf repo:tests/formats/shards_v1.tar.gz").exits(0);
    let merge = |shards| folder.gainsmith(&format!("merge {shards} --out all")).exits(0);
    merge("events0 events1").says("wrote 2 events with");
    merge("sweep0").says("the cheapest that passes is all/2-2-2_seed1/");
    merge("tracks0 tracks1").says("in 2 events");
    let [merged, recorded] = ["all/metrics.json", "metrics.json"].map(|file| folder.json(file));
    for key in ["counts", "efficiency", "fake_rate", "ms_per_event", "tracks"] {
        assert!(!recorded[key].is_null() && merged[key] == recorded[key], "{key}");
    }
    let pull = |all| crate::common::number(all, "/parameters/all/d0/pull_width");
    assert!((pull(&merged) - pull(&recorded)).abs() < 1e-6);
}

#[test]
fn saving_and_loading_change_nothing() {
    let folder = Folder::new();
    for detector in ["silicon", "straws"] {
        let mut recipe = Recipe::default();
        (recipe.tracks, recipe.detector) = (40, detector.into());
        let (generator, path) =
            (Generator::new(&recipe, Shard::WHOLE).unwrap(), folder.path().join("data"));
        generator.write(&path, |_| {}).unwrap();
        assert!(Dataset::read(path).unwrap() == generator.collect(|_| {}).unwrap());
    }
    let shipped = ModelFile::read(crate::common::MODEL).unwrap();
    assert!(ModelFile::new(shipped.model().clone()).unwrap().bytes() == shipped.bytes());
}
