//! `verify` on the models of the gain.

use crate::common::{Folder, HEADER, number};

const VERIFY: &str = "verify MODEL --data acts:updates.csv.gz";

pub fn the_shipped_header_equals_its_model(device: &str) {
    let folder = Folder::new();
    let result = folder
        .gainsmith(&format!("{VERIFY} --header HEADER --device {device} --json"))
        .exits(0)
        .json();
    assert_eq!(result["device"], device);
    assert_eq!(result["tensor_cores"], device == "cuda");
    assert_eq!(
        ["/mismatches", "/gain_mismatches", "/random_inputs"].map(|key| number(&result, key)),
        [0.0, 0.0, 1e6]
    );
    let gated = folder.gainsmith("gate MODEL --data acts:updates.csv.gz --json").exits(0).json();
    assert!((number(&result, "/mse") / number(&gated, "/mse") - 1.0).abs() < 1e-9);
}

pub fn any_changed_number_is_caught(device: &str) {
    let (folder, header) =
        (Folder::new(), std::fs::read_to_string(HEADER).expect("the shipped header"));
    // Each marker, and what must differ once the whole number after it is changed by one.
    for (marker, symptom) in [
        ("weights[neurons][4 * words] =", "/mismatches"),
        ("biases[neurons] =", "/mismatches"),
        ("shifts[neurons] =", "/mismatches"),
        ("scales[outputs] =", "/gain_mismatches"),
        ("fused(feature[1],", "/gain_mismatches"),
        ("max_rho = 0.", "/gain_mismatches"),
    ] {
        let start = header.find(marker).expect(marker) + marker.len();
        let first = start + header[start..].find(|c: char| c.is_ascii_digit()).expect("a number");
        let last = first + header[first..].bytes().take_while(u8::is_ascii_digit).count() - 1;
        let mut changed = header.clone().into_bytes();
        changed[last] ^= 1;
        folder.write("changed.cuh", changed);
        let result = folder
            .gainsmith(&format!("{VERIFY} --header changed.cuh --device {device} --json"))
            .exits(1)
            .json();
        assert!(number(&result, symptom) > 0.0, "{marker}: {result}");
    }
    let other = "verify repo:tests/formats/residual_v1.safetensors --data acts:updates.csv.gz --header HEADER";
    folder
        .gainsmith(&format!("{other} --device {device}"))
        .exits(1)
        .says("exported from another model");
}

pub fn odd_shapes_and_the_raw_encoding_verify(device: &str) {
    for model in ["residual_v1", "raw_v1"] {
        let data = "--data acts:updates.csv.gz repo:tests/formats/dataset_v1.safetensors";
        let result = Folder::new().gainsmith(&format!(
            "verify repo:tests/formats/{model}.safetensors {data} --device {device} --json"
        ));
        assert!(number(&result.exits(0).json(), "/data_inputs") > 1000.0);
    }
}

pub fn auto_says_when_it_used_the_cpu() {
    let finished = Folder::new().gainsmith_with(&[("CUDA_VISIBLE_DEVICES", "")], VERIFY);
    finished.exits(0).says("falling back to the CPU").says("on the CPU, not on a GPU");
}

pub fn a_fault_in_the_cuda_tensor_core_code_is_caught() {
    let (folder, header) =
        (Folder::new(), std::fs::read_to_string(HEADER).expect("the shipped header"));
    for (code, fault, symptom) in [
        ("half = k % 4 / 2", "half = 1 - k % 4 / 2", "/mismatches"),
        ("output.scales[column + n]", "output.scales[n]", "/mismatches"),
        ("__any_sync(~0u, needed)", "__all_sync(~0u, needed)", "/gain_mismatches"),
    ] {
        folder.write("changed.cuh", header.replace(code, fault));
        let finished =
            folder.gainsmith(&format!("{VERIFY} --header changed.cuh --device cuda --json"));
        assert!(number(&finished.exits(1).json(), symptom) > 0.0, "{fault}");
    }
}

pub fn a_compact_gain_a_bypass_and_classifiers_verify(device: &str) {
    let folder = Folder::new();
    let names = Vec::from_iter(gainsmith_reco::Site::Triplets.features()).join(",");
    folder.write("triplets.csv", format!("{names}\n{}\n", ["1"; 12].join(",")));
    let header = "--header repo:models/kalman_gain_compact/kalman_gain.cuh";
    for words in [
        format!("{} --data acts:states_material.csv.gz {header}", crate::common::COMPACT),
        "@table_bypass_v2.safetensors --data @table_v1_rows.csv".into(),
        "@classifier_v1.safetensors --data @classifier_v1_rows.csv".into(),
        "@classifier_v1_softmax.safetensors --data @classifier_v1_softmax_rows.csv".into(),
        "@selector_v1/triplets.safetensors --data triplets.csv".into(),
    ] {
        let words = words.replace('@', "repo:tests/formats/");
        folder
            .gainsmith(&format!("verify {words} --device {device}"))
            .exits(0)
            .says("header verified");
    }
}
