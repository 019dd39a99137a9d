//! An imported network is the function that its library computes, or it is refused or fails its check.

use super::{assert_column, case};
use crate::common::{Finished, Folder, NO_TOOLS, number};

const PLAIN: [f64; 5] = [0.404, 0.708, 1.395, 1.706, 1.841];

fn quantize(folder: &Folder, network: &str, inputs: &str) -> Finished {
    folder.gainsmith_with(
        &NO_TOOLS,
        &format!("quantize {network} --data table.csv --inputs {inputs}"),
    )
}

#[test]
fn each_network_gives_the_column_that_pytorch_gave() {
    for name in [
        "checkpoint-tuple",
        "final-sigmoid",
        "loss-buffer",
        "module-final-relu",
        "module-layer-twice",
        "module-missing-relu",
        "onnx-network",
        "pruned-layers",
        "scaler-minmax",
        "setting-taken-for-normalisation",
    ] {
        let folder = case(name);
        let network = if name == "onnx-network" { "net.onnx" } else { "net.pt" };
        let is_recorded = ["module-", "onnx-", "final-"].iter().any(|kind| name.starts_with(kind));
        quantize(&folder, network, if is_recorded { "a,b,c" } else { "a,b,c --activations relu" })
            .exits(0);
        let table = folder.text("table.csv");
        let right = Vec::from_iter(
            table.lines().skip(1).filter_map(|row| row.rsplit(',').next()?.parse::<f64>().ok()),
        );
        let range = right.iter().fold(f64::MIN, |a, &b| a.max(b))
            - right.iter().fold(f64::MAX, |a, &b| a.min(b));
        // A score is held to 0.01 rms, and is steep at single rows.
        let largest = if name == "final-sigmoid" { 0.05 } else { 0.01 };
        assert_column(
            &folder.gainsmith("predict out/model.safetensors --data table.csv"),
            0,
            &right,
            largest * range,
        );
    }
}

#[test]
fn each_checkpoint_gives_what_pytorch_gave_for_five_rows() {
    let valid =
        ["plain.pt", "linear_named_embed.pt", "deque.pt", "list.pt", "weight_norm.pt", "swa.pt"];
    let others = [
        ("torch-hyperparameter-as-normalisation", "net.pt", PLAIN),
        ("torch-minmax-scaler", "net.pt", [0.498, 0.728, 1.252, 1.704, 1.917]),
        ("torch-module-wrong-function", "final_relu.pt", [0.0, 0.0, 0.348, 0.736, 0.840]),
    ];
    for (name, network, right) in
        valid.map(|network| ("torch-valid-files-refused", network, PLAIN)).into_iter().chain(others)
    {
        let folder = case(name);
        let flags = match network {
            "final_relu.pt" => "a,b",
            "linear_named_embed.pt" => "a,b --targets y",
            _ => "a,b --activations relu",
        };
        quantize(&folder, network, flags).exits(0);
        assert_column(
            &folder.gainsmith("predict out/model.safetensors --data five_rows.csv"),
            0,
            &right,
            0.01,
        );
    }
}

#[test]
fn what_a_file_does_not_record_is_not_guessed() {
    let folder = case("torch-module-wrong-function");
    quantize(&folder, "no_relu_sequential.pt", "a,b").exits(2).says("no ReLU at layers `0`, `1`");
    for network in ["silu_in_forward.pt", "no_relu_in_forward.pt"] {
        for flags in ["a,b", "a,b --activations relu", "a,b --targets y"] {
            quantize(&folder, network, flags).exits(2).says("to ONNX, or give the live module");
        }
    }
    let folder = case("checkpoint-tuple");
    quantize(&folder, "net.pt", "a,b,c").exits(2).says("give `--activations`");
    quantize(&folder, "net.pt", "a,b,c --targets y").exits(0);
    quantize(&folder, "net.pt", "a,b,c --targets y --activations silu")
        .exits(2)
        .says("with `relu` by");
    quantize(&case("normalisation-passed-over"), "net.pt", "a,b,c --activations relu")
        .exits(2)
        .says("was not used: a normalisation goes by");
}

#[test]
fn neither_labels_nor_targets_confirm_a_reading_without_its_skip_connection() {
    let folder = case("residual-state-dict");
    let job = "quantize net.pt --data rows.csv --inputs a,b,c --activations relu,relu,sigmoid";
    folder.gainsmith(job).exits(2).says("give `--targets` or `--label`");
    for evidence in ["--label real", "--targets real", "--targets torch_score"] {
        folder
            .gainsmith(&format!("{job} {evidence}"))
            .exits(2)
            .says("a skip connection around layer 2");
    }
    assert!(!folder.path().join("out").exists());
}

#[test]
fn an_import_that_misses_its_source_fails_and_so_does_its_gate() {
    let folder = case("import-miss-passes-gate");
    let job = "quantize net.onnx --data rows.csv --qat-steps 0";
    folder.gainsmith_with(&NO_TOOLS, job).exits(1).says("misses your network's");
    assert_eq!(folder.json("out/metrics.json")["passed"], false);
    assert!(
        ["out/metrics.json", "out/report.html"]
            .iter()
            .all(|file| folder.text(file).contains("misses your"))
    );
    let gate = "gate out/model.safetensors --data rows.csv --json";
    let failed = folder.gainsmith(gate).exits(1).failed_checks();
    assert!(
        ["fidelity", "score_rms"].iter().all(|check| failed.iter().any(|own| own == check)),
        "{failed:?}"
    );

    folder.write("loose.toml", "[classifier_gate]\nmax_score_rms = 0.5\n");
    folder.gainsmith_with(&NO_TOOLS, &format!("{job} --config loose.toml")).exits(0);
}

#[test]
fn a_model_that_had_no_targets_or_label_is_gated_against_its_source() {
    for (name, network, check) in
        [("onnx-network", "net.onnx", "rms:y0"), ("final-sigmoid", "net.pt", "score_rms")]
    {
        let folder = case(name);
        quantize(&folder, network, "a,b,c").exits(0);
        let gate = |flags: &str| {
            folder.gainsmith(&format!("gate out/model.safetensors --json --data {flags}"))
        };
        gate("table.csv").exits(0);
        // The header holds inputs to their trained range, and the network does not.
        let far = (0..200).map(|k| {
            format!("{},{},{}\n", k % 7 * 500 - 1500, k * 100 - 10_000, k % 11 * 400 - 2000)
        });
        folder.write("far.csv", format!("a,b,c\n{}", String::from_iter(far)));
        assert!(gate("far.csv").exits(1).failed_checks().iter().any(|own| own == check), "{name}");
    }
}

#[test]
fn a_graph_that_only_resembles_a_perceptron_is_refused() {
    let folder = case("onnx-other-functions");
    for (network, cause) in [
        ("cap.onnx", "operator `Sub`"),
        ("idiv.onnx", "works on integers"),
        ("castlike.onnx", "rounds to whole numbers"),
        ("soft11.onnx", "does not run along each row"),
    ] {
        quantize(&folder, network, "a,b").exits(2).says(cause);
    }
}

#[test]
fn each_output_keeps_the_class_that_the_graph_gives_it() {
    let folder = case("onnx-classes-unsorted");
    let table = folder.text("pdg.csv");
    for label in ["--label pdg", ""] {
        folder.gainsmith_with(
            &NO_TOOLS,
            &format!("quantize pdg.onnx --data pdg.csv --inputs a,b,c --qat-steps 0 {label}"),
        );
        let predicted = folder.gainsmith("predict out/model.safetensors --data pdg.csv").exits(0);
        let place = predicted
            .stdout
            .lines()
            .next()
            .and_then(|names| names.split(',').position(|name| name == "class"));
        let rows = predicted.rows();
        let pairs = rows.iter().zip(table.lines().skip(1));
        let right = pairs.filter(|(own, row)| row.rsplit(',').next() == place.map(|at| own[at]));
        assert!(right.count() as f64 > 0.98 * rows.len() as f64, "{label}");
    }
}

#[test]
fn a_graphs_inputs_are_found_in_any_case_and_never_in_each_others_place() {
    let folder = case("onnx-input-case");
    let job = "quantize net.onnx --qat-steps 0 --data";
    folder.gainsmith_with(&NO_TOOLS, &format!("{job} table.csv")).exits(0);
    let right = Vec::from_iter(
        folder.text("expected.csv").lines().filter_map(|line| line.parse::<f64>().ok()),
    );
    let predicted = folder.gainsmith("predict out/model.safetensors --data table.csv");
    assert_column(&predicted, 0, &right, 0.05 * super::worst(&right));

    folder.write("renamed.csv", folder.text("table.csv").replacen("pt", "momentum", 1));
    for data in ["renamed.csv", "table.csv --inputs ETA,PHI,PT"] {
        folder
            .gainsmith(&format!("{job} {data}"))
            .exits(2)
            .says("it reads pT,eta,phi in that order");
    }
}

#[test]
fn targets_check_a_graph_and_a_classifiers_probabilities() {
    for (name, network) in [("onnx-network", "net.onnx"), ("final-sigmoid", "net.pt")] {
        let folder = case(name);
        quantize(&folder, network, "a,b,c --targets y").exits(0).says("converted exactly");
        assert!(number(&folder.json("out/metrics.json"), "/fidelity/rms") < 0.01);
        quantize(&folder, network, "b,a,c --targets y")
            .exits(2)
            .says("the order of the columns may differ");
        quantize(&folder, network, "a,b,c --efficiency 0.9").exits(2).says("give `--label`");
    }
}
