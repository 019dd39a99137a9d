//! A file of each released format version opens whole, and means what it meant when it was written.
//!
//! The files under `formats/` are never written again. A new version adds files beside them.

use gainsmith_datasets::{Dataset, Generator, Recipe, Shard};
use gainsmith_surrogate::ModelFile;

use crate::common::events::{on_sample, with_sample};
use crate::common::{Folder, MODEL, number, read_text, repository, sample};

/// Compares CSV with a recorded file, to all but the last digits, which depend on the maths library.
fn assert_as_recorded(command: &str, recording: &str) {
    let printed = Folder::new().succeeds(command).stdout;
    let recorded = read_text(&format!("tests/formats/{recording}"));
    assert_eq!(printed.lines().count(), recorded.lines().count());
    let lines = printed.lines().zip(recorded.lines());
    for (now, then) in lines.flat_map(|(now, then)| now.split(',').zip(then.split(','))) {
        match (now.parse::<f64>(), then.parse::<f64>()) {
            (Ok(now), Ok(then)) => {
                assert!((now - then).abs() <= 1e-6 * then.abs(), "{recording}: {now} was {then}")
            }
            _ => assert_eq!(now, then),
        }
    }
}

#[test]
fn each_model_gives_the_outputs_that_it_gave() {
    for (model, data, recording) in [
        ("residual_v1", "dataset_v1.safetensors", "residual_v1"),
        ("residual_v2", "raw_v1_updates.csv", "residual_v2"),
        ("residual_v3", "raw_v1_updates.csv", "residual_v2"),
        ("raw_v1", "dataset_v1.safetensors", "raw_v1"),
        ("raw_v1", "raw_v1_updates.csv", "raw_v1_taken"),
        ("compact_v2", "raw_v1_updates.csv", "compact_v2"),
        ("table_v1", "table_v1_rows.csv", "table_v1"),
        ("table_v2", "table_v1_rows.csv", "table_v2"),
        ("table_v3", "table_v1_rows.csv", "table_v2"),
        ("table_bypass_v2", "table_v1_rows.csv", "table_bypass_v2"),
        ("classifier_v1", "classifier_v1_rows.csv", "classifier_v1"),
        ("classifier_v2", "classifier_v1_rows.csv", "classifier_v1"),
        ("classifier_v1_softmax", "classifier_v1_softmax_rows.csv", "classifier_v1_softmax"),
        ("graph_v1", "graph_v1_rows.csv", "graph_v1"),
        ("graph_v1_forest", "graph_v1_rows.csv", "graph_v1_forest"),
    ] {
        let predict = format!("predict formats:{model}.safetensors --data formats:{data}");
        assert_as_recorded(&predict, &format!("{recording}.csv"));
    }
}

#[test]
fn a_model_with_uncertainties_gives_the_mixtures_that_it_gave() {
    let files =
        "formats:table_uncertainty_v3.safetensors --data formats:table_uncertainty_v3_rows.csv";
    assert_as_recorded(&format!("predict {files} --mixture"), "table_uncertainty_v3.csv");
}

#[test]
fn the_network_of_a_version_1_raw_model_takes_the_updates_that_it_took() {
    let predict = "predict formats:raw_v1.safetensors --data formats:raw_v1_updates.csv --network";
    assert_eq!(Folder::new().succeeds(predict).rows().len(), 23);
}

/// Each older file holds its training rows, and each newer one holds their fingerprints.
#[test]
fn a_model_knows_its_training_data_with_its_rows_and_without() {
    for (older, newer, data, key, seen) in [
        ("residual_v2", "residual_v3", "raw_v1_updates.csv", "seen_tracks", 23),
        ("table_v2", "table_v3", "table_v1_rows.csv", "seen_rows", 100),
        ("classifier_v1", "classifier_v2", "classifier_v1_rows.csv", "seen_rows", 52),
    ] {
        let (folder, recording) = (Folder::new(), format!("{older}.csv"));
        let [older, newer] =
            [older, newer].map(|name| repository(&format!("tests/formats/{name}.safetensors")));
        let exported = folder.path().join("exported").display().to_string();
        let export = format!("export {older} --format model --out exported");
        folder.succeeds(&export);
        folder.succeeds(&format!("{export} --check"));
        let has_rows = |bytes: Vec<u8>| bytes.windows(9).any(|text| text == b"\"taught\":");
        assert!(has_rows(std::fs::read(&older).unwrap()) && !has_rows(folder.read("exported")));
        assert_as_recorded(&format!("predict {exported} --data formats:{data}"), &recording);
        for model in [older, newer, exported] {
            let gated = folder.gainsmith(&format!("gate {model} --data formats:{data} --json"));
            assert_eq!(gated.json()[key], seen, "{model}");
        }
    }
}

#[test]
fn a_selector_of_version_2_knows_its_event() {
    let gate = on_sample("gate formats:selector_v2.safetensors --json");
    assert_eq!(with_sample().gainsmith(&gate).exits(1).json()["seen_events"], 1);
}

#[test]
fn a_version_1_model_keeps_its_card() {
    let file = ModelFile::read(repository("tests/formats/residual_v1.safetensors")).unwrap();
    let card = &file.model().card;
    assert_eq!((card.seed, &card.config["train"]["widths"]), (5, &serde_json::json!([7, 10, 5])));
    let updates = Dataset::read(sample("updates.csv.gz")).unwrap();
    assert_eq!(card.data[0]["sha256"], updates.origin.sha256);
    assert!(card.metrics["mse"].is_f64() && !card.history.is_empty());
}

#[test]
fn a_version_1_dataset_gives_the_fit_that_it_gave() {
    assert_as_recorded("fit --data formats:dataset_v1.safetensors", "dataset_v1.csv");
}

#[test]
fn a_version_1_table_model_knows_its_table() {
    let gate = "gate formats:table_v1.safetensors --data formats:table_v1_rows.csv --json";
    let gated = Folder::new().gainsmith(gate).json();
    assert_eq!([&gated["rows"], &gated["seen_rows"]], [20, 100]);
}

#[test]
fn version_1_shards_merge_into_what_they_gave() {
    let folder = Folder::new();
    folder.run("tar", "-xzf formats:shards_v1.tar.gz").exits(0);
    let merge = |shards| folder.succeeds(&format!("merge {shards} --out all"));
    merge("events0 events1").says("wrote 2 events with");
    merge("sweep0").says("the cheapest that passes is all/2-2-2_seed1/");
    merge("tracks0 tracks1").says("in 2 events");
    let [merged, recorded] = ["all/metrics.json", "metrics.json"].map(|file| folder.json(file));
    for key in ["counts", "efficiency", "fake_rate", "ms_per_event", "tracks"] {
        assert!(!recorded[key].is_null() && merged[key] == recorded[key], "{key}");
    }
    let pull = |all| number(all, "/parameters/all/d0/pull_width");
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
    let shipped = ModelFile::read(MODEL).unwrap();
    assert!(ModelFile::new(shipped.model().clone()).unwrap().bytes() == shipped.bytes());
}
