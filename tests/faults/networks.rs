//! An imported network is the function that its library computes, or it is refused or fails its check.

use super::{assert_column, case};
use crate::common::{Finished, Folder, column, csv, number, range, worst};

/// What PyTorch gave for `five_rows.csv` with the plain network of the checkpoints.
const PLAIN: [f64; 5] = [0.404, 0.708, 1.395, 1.706, 1.841];

fn quantize(folder: &Folder, network: &str, inputs: &str) -> Finished {
    folder.without_tools(&format!("quantize {network} --data table.csv --inputs {inputs}"))
}

fn predict(folder: &Folder, data: &str) -> Finished {
    folder.gainsmith(&format!("predict out/model.safetensors --data {data}"))
}

/// Demands that a model which had no targets or label passes on its table, and fails this check far outside it.
fn assert_gated_against_its_source(folder: &Folder, check: &str) {
    let gate = |data| folder.gainsmith(&format!("gate out/model.safetensors --json --data {data}"));
    gate("table.csv").exits(0);
    // An INT8 network holds inputs to their trained range, and its source does not.
    let far = |k| format!("{},{},{}", k % 7 * 500 - 1500, k * 100 - 10_000, k % 11 * 400 - 2000);
    folder.write("far.csv", csv("a,b,c", (0..200).map(far)));
    gate("far.csv").fails_check(check);
}

#[test]
fn each_network_gives_the_column_that_pytorch_gave_and_is_gated_against_it() {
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
        let inputs = if is_recorded { "a,b,c" } else { "a,b,c --activations relu" };
        quantize(&folder, network, inputs).exits(0);
        let right = column(&folder.text("table.csv"), "y");
        // A score is held to 0.01 rms, and is steep at single rows.
        let largest = if name == "final-sigmoid" { 0.05 } else { 0.01 };
        assert_column(&predict(&folder, "table.csv"), 0, &right, largest * range(&right));
        let check = match name {
            "onnx-network" => "rms:y0",
            "final-sigmoid" => "score_rms",
            _ => continue,
        };
        quantize(&folder, network, &format!("{inputs} --precision int8")).exits(0);
        assert_gated_against_its_source(&folder, check);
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
        assert_column(&predict(&folder, "five_rows.csv"), 0, &right, 0.01);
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
    let wrong = quantize(&folder, "net.pt", "a,b,c --targets y --activations silu");
    wrong.exits(2).says("with `relu` by");
    let unused = quantize(&case("normalisation-passed-over"), "net.pt", "a,b,c --activations relu");
    unused.exits(2).says("was not used: a normalisation goes by");
}

#[test]
fn neither_labels_nor_targets_confirm_a_reading_without_its_skip_connection() {
    let folder = case("residual-state-dict");
    let job = "quantize net.pt --data rows.csv --inputs a,b,c --activations relu,relu,sigmoid";
    folder.refuses(job, "give `--targets` or `--label`");
    for evidence in ["--label real", "--targets real", "--targets torch_score"] {
        folder.refuses(&format!("{job} {evidence}"), "a skip connection around layer 2");
    }
    assert!(!folder.has("out"));
}

#[test]
fn an_import_that_misses_its_source_fails_and_so_does_its_gate() {
    let folder = case("import-miss-passes-gate");
    let job = "quantize net.onnx --data rows.csv --qat-steps 0";
    folder.without_tools(job).exits(1).says("misses your network's");
    assert_eq!(folder.metrics("out")["passed"], false);
    for file in ["out/metrics.json", "out/report.html"] {
        assert!(folder.text(file).contains("misses your"), "{file}");
    }
    let gated = folder.gainsmith("gate out/model.safetensors --data rows.csv --json");
    gated.fails_check("fidelity").fails_check("score_rms");

    folder.write("loose.toml", "[classifier_gate]\nmax_score_rms = 0.5\n");
    folder.without_tools(&format!("{job} --config loose.toml")).exits(0);
}

#[test]
fn a_graph_that_only_resembles_a_perceptron_gives_what_onnx_runtime_gave() {
    let folder = case("onnx-other-functions");
    let (reals, whole) = ([0.3, -1.2, 1.5, 2.7, 0.4, -0.6], [3.0, -1.0, 5.0, 2.0, 4.0, -6.0]);
    for (network, rows, right) in [
        ("cap.onnx", reals, &[96.94734, 100.00000][..]),
        ("castlike.onnx", reals, &[3.42575, 6.15033]),
        ("idiv.onnx", whole, &[3.30227, -1.24333]),
        ("soft11.onnx", reals, &[0.00000, 0.00021, 0.04773, 0.00038, 0.00041, 0.95127]),
    ] {
        let source = gainsmith_files::Source::open(folder.path().join(network)).unwrap();
        let found = gainsmith_import::read(source, None, None).unwrap().graph.reference(&rows);
        let error = worst(found.iter().zip(right).map(|(found, right)| found - right));
        assert!(found.len() == right.len() && error < 1e-4, "{network}: {found:?}");
    }
}

#[test]
fn each_output_keeps_the_class_that_the_graph_gives_it() {
    let folder = case("onnx-classes-unsorted");
    let classes = column(&folder.text("pdg.csv"), "pdg");
    let job = "quantize pdg.onnx --data pdg.csv --inputs a,b,c --qat-steps 0";
    for label in ["--label pdg", ""] {
        folder.without_tools(&format!("{job} {label}"));
        let predicted = column(&predict(&folder, "pdg.csv").exits(0).stdout, "class");
        let right = predicted.iter().zip(&classes).filter(|(found, class)| found == class);
        assert!(right.count() as f64 > 0.98 * predicted.len() as f64, "{label}");
    }
}

#[test]
fn a_graphs_inputs_are_found_in_any_case_and_never_in_each_others_place() {
    let folder = case("onnx-input-case");
    let job = "quantize net.onnx --qat-steps 0 --data";
    folder.without_tools(&format!("{job} table.csv")).exits(0);
    let right = column(&folder.text("expected.csv"), "onnxruntime");
    assert_column(&predict(&folder, "table.csv"), 0, &right, 0.05 * worst(&right));

    folder.write("renamed.csv", folder.text("table.csv").replacen("pt", "momentum", 1));
    for data in ["renamed.csv", "table.csv --inputs ETA,PHI,PT"] {
        folder.refuses(&format!("{job} {data}"), "it reads pT,eta,phi in that order");
    }
}

#[test]
fn targets_check_a_graph_and_a_classifiers_probabilities() {
    for (name, network) in [("onnx-network", "net.onnx"), ("final-sigmoid", "net.pt")] {
        let folder = case(name);
        quantize(&folder, network, "a,b,c --targets y").exits(0).says("converted exactly");
        assert!(number(&folder.metrics("out"), "/fidelity/rms") < 0.01);
        let swapped = quantize(&folder, network, "b,a,c --targets y");
        swapped.exits(2).says("the order of the columns may differ");
        quantize(&folder, network, "a,b,c --efficiency 0.9").exits(2).says("give `--label`");
    }
}
