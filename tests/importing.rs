//! Classifiers and ONNX graphs as PyTorch and scikit-learn wrote them, against what those libraries compute. Without
//! a Python that has them these tests are ignored.

use std::sync::LazyLock;

use crate::common::tools::trials;
use crate::common::{Finished, Folder, Snapshot, number, range};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials! {
        exporters: a_classifiers_score_is_the_librarys_with_default_settings("tagger_dynamo.onnx", "tagger_traced.onnx"),
        exporters: a_classifiers_score_is_the_librarys_with_default_settings("softmax.onnx", "sklearn_classifier.onnx"),
        exporters: a_classifiers_score_is_the_librarys_with_default_settings("pickled.pt", "gelu.onnx"),
        exporters: the_printed_error_is_that_against_the_library,
        exporters: a_label_sets_the_working_point_and_names_the_classes,
        exporters: a_state_dict_with_its_head_stated_is_the_pickled_module,
        exporters: what_cannot_be_read_is_refused_with_its_cause,
    }
}

fn folder() -> Folder {
    static FILES: LazyLock<Snapshot> = LazyLock::new(|| Snapshot::of_python("write_networks.py"));
    FILES.copy()
}

fn quantize(folder: &Folder, arguments: &str) -> Finished {
    folder.without_tools(&format!("quantize {arguments} --data table.csv --inputs a,b,c"))
}

/// The rms error of the first column that `predict` prints for new rows of these statuses, and the range of the truth.
fn miss(folder: &Folder, network: &str, statuses: &[&str]) -> [f64; 2] {
    let truth = folder.text(&format!("{}.truth", network.split('.').next().unwrap_or_default()));
    let truth = Vec::from_iter(truth.lines().filter_map(|line| line.parse::<f64>().ok()));
    let printed = folder.succeeds("predict out/model.safetensors --data new.csv");
    let rows = printed.rows();
    assert_eq!(rows.len(), truth.len());
    let taken = rows.iter().zip(&truth).filter(|(row, _)| statuses.contains(&row[row.len() - 1]));
    let errors =
        Vec::from_iter(taken.map(|(row, truth)| row[0].parse().unwrap_or(f64::NAN) - truth));
    let squares: f64 = errors.iter().map(|error| error * error).sum();
    [(squares / errors.len() as f64).sqrt(), range(&truth)]
}

fn a_classifiers_score_is_the_librarys_with_default_settings(network: &str) {
    let folder = folder();
    quantize(&folder, network)
        .exits(0)
        .says("converted exactly")
        .says("its cut is at a score of 0.5");
    let [rms, _] = miss(&folder, network, &["inside", "outside"]);
    assert!(rms < 0.01, "{rms}");
}

fn the_printed_error_is_that_against_the_library() {
    let folder = folder();
    // Six neurons are too few to pass.
    let small = "--targets depth --widths 6 --float-steps 500 --qat-steps 100";
    for (network, flags, conversion, code) in [
        ("sklearn_regressor.onnx", "--qat-steps 0", "rounded", 0),
        ("silu.onnx", small, "distilled", 1),
    ] {
        quantize(&folder, &format!("{network} {flags}")).exits(code);
        let ([rms, range], metrics) = (miss(&folder, network, &["inside"]), folder.metrics("out"));
        let printed = number(&metrics, "/fidelity/rms");
        assert!((0.6..1.6).contains(&(printed * range / rms)), "{network}: {printed}, {rms}");
        assert_eq!(metrics["fidelity"]["conversion"], conversion);
    }
}

fn a_label_sets_the_working_point_and_names_the_classes() {
    let folder = folder();
    for flags in [
        "tagger_traced.onnx --label two --signal 0 --bins c",
        "softmax.onnx --label three --signal 1",
    ] {
        quantize(&folder, &format!("{flags} --efficiency 0.9 --qat-steps 0")).exits(0);
        let metrics = folder.succeeds("gate out/model.safetensors --data new.csv --json").json();
        assert!((number(&metrics, "/efficiency") - 0.9).abs() < 0.03, "{flags}");
        assert!(number(&metrics, "/auc") > 0.8, "{flags}");
        assert!(number(&metrics, "/fidelity/rms") < 0.05, "{flags}");
    }
    quantize(&folder, "tagger_traced.onnx --label three")
        .exits(2)
        .says("`three` has 3 different values");
    quantize(&folder, "sklearn_classifier.onnx --qat-steps 0").exits(0);
    assert_eq!(folder.metrics("out")["classes"], serde_json::json!([-1, 1]));
}

fn a_state_dict_with_its_head_stated_is_the_pickled_module() {
    let folder = folder();
    let scores = ["pickled.pt", "state.pt --activations relu,relu,softmax"].map(|network| {
        quantize(&folder, network).exits(0);
        folder.succeeds("predict out/model.safetensors --data new.csv").stdout
    });
    assert_eq!(scores[0], scores[1]);
}

fn what_cannot_be_read_is_refused_with_its_cause() {
    let folder = folder();
    folder.write("cut.onnx", &folder.read("softmax.onnx")[..3000]);
    folder.write("gelu.onnx.data", &folder.read("gelu.onnx.data")[..100]);
    std::fs::remove_file(folder.path().join("tagger_dynamo.onnx.data")).expect("external data");
    for (network, cause) in [
        ("recurrent.onnx", "a recurrent or a graph network"),
        ("cut.onnx", "cut short"),
        ("gelu.onnx", "gelu.onnx.data"),
        ("tagger_dynamo.onnx", "tagger_dynamo.onnx.data"),
        ("named.onnx", "it reads c,a,b in that order, but the inputs that are named are a,b,c"),
        ("new.csv", "neither ONNX"),
    ] {
        quantize(&folder, network).exits(2).says(cause);
    }
}
