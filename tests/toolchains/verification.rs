//! `verify` on the models of the gain.

use crate::common::{COMPACT, Folder, HEADER, assert_above, number, read_text};

const VERIFY: &str = "verify MODEL --data acts:updates.csv.gz";

pub fn the_shipped_header_equals_its_model(device: &str) {
    let (folder, flags) = (Folder::new(), format!("--header HEADER --device {device} --json"));
    let result = folder.succeeds(&format!("{VERIFY} {flags}")).json();
    assert_eq!(result["device"], device);
    assert_eq!(result["tensor_cores"], device == "cuda");
    let counts =
        ["/mismatches", "/gain_mismatches", "/random_inputs"].map(|key| number(&result, key));
    assert_eq!(counts, [0.0, 0.0, 1e6]);
    let gated = folder.succeeds("gate MODEL --data acts:updates.csv.gz --json").json();
    assert!((number(&result, "/mse") / number(&gated, "/mse") - 1.0).abs() < 1e-9);
}

/// Demands that `verify` fails this header of the shipped model, with a count above zero at `symptom`.
fn assert_caught(header: &[u8], device: &str, symptom: &str, fault: &str) {
    let folder = Folder::new();
    folder.write("changed.cuh", header);
    let verify = format!("{VERIFY} --header changed.cuh --device {device} --json");
    let result = folder.gainsmith(&verify).exits(1).json();
    assert!(number(&result, symptom) > 0.0, "{fault}: {result}");
}

pub fn any_changed_number_is_caught(device: &str) {
    let header = read_text(HEADER);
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
        assert_caught(&changed, device, symptom, marker);
    }
    let other = "verify formats:residual_v1.safetensors --data acts:updates.csv.gz --header HEADER";
    Folder::new().fails(&format!("{other} --device {device}"), "exported from another model");
}

pub fn odd_shapes_and_the_raw_encoding_verify(device: &str) {
    for model in ["residual_v1", "raw_v1"] {
        let data = "--data acts:updates.csv.gz formats:dataset_v1.safetensors";
        let verify = format!("verify formats:{model}.safetensors {data} --device {device} --json");
        assert_above(&Folder::new().succeeds(&verify).json(), "/data_inputs", 1000.0);
    }
}

pub fn auto_says_when_it_used_the_cpu() {
    let finished = Folder::new().without_gpu(VERIFY);
    finished.exits(0).says("falling back to the CPU").says("on the CPU, not on a GPU");
}

pub fn a_fault_in_the_cuda_tensor_core_code_is_caught() {
    let header = read_text(HEADER);
    for (code, fault, symptom) in [
        ("half = k % 4 / 2", "half = 1 - k % 4 / 2", "/mismatches"),
        ("output.scales[column + n]", "output.scales[n]", "/mismatches"),
        ("__any_sync(~0u, needed)", "__all_sync(~0u, needed)", "/gain_mismatches"),
    ] {
        assert_caught(header.replace(code, fault).as_bytes(), "cuda", symptom, fault);
    }
}

pub fn a_compact_gain_a_bypass_and_classifiers_verify(device: &str) {
    let folder = Folder::new();
    let names = Vec::from_iter(
        gainsmith_reco::Site::Triplets.usual_features().into_iter().map(|one| one.name),
    )
    .join(",");
    folder.write("triplets.csv", format!("{names}\n{}\n", ["1"; 12].join(",")));
    let header = "--header repo:models/kalman_gain_compact/kalman_gain.cuh";
    for words in [
        &format!("{COMPACT} --data acts:states_material.csv.gz {header}"),
        "formats:table_bypass_v2.safetensors --data formats:table_v1_rows.csv",
        "formats:classifier_v1.safetensors --data formats:classifier_v1_rows.csv",
        "formats:classifier_v1_softmax.safetensors --data formats:classifier_v1_softmax_rows.csv",
        "formats:selector_v1/triplets.safetensors --data triplets.csv",
    ] {
        folder.succeeds(&format!("verify {words} --device {device}")).says("header verified");
    }
}
