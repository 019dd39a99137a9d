//! A network from PyTorch is the function that PyTorch computes, or the output says that it may not be.

use crate::common::{Finished, Folder, NO_TOOLS, number};
use crate::{assert_column, case};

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
        quantize(&folder, network, "a,b,c").exits(0);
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
        quantize(&folder, network, "a,b").exits(0);
        assert_column(
            &folder.gainsmith("predict out/model.safetensors --data five_rows.csv"),
            0,
            &right,
            0.01,
        );
    }
}

#[test]
fn what_was_assumed_or_passed_over_is_said() {
    let folder = case("torch-module-wrong-function");
    quantize(&folder, "no_relu_sequential.pt", "a,b").exits(2).says("no ReLU at layers `0`, `1`");
    for network in ["silu_in_forward.pt", "no_relu_in_forward.pt"] {
        quantize(&folder, network, "a,b").exits(0).says("a ReLU was assumed");
        assert!(folder.text("out/report.html").contains("a ReLU was assumed"));
    }
    quantize(&case("normalisation-passed-over"), "net.pt", "a,b,c")
        .exits(0)
        .says("`x_min` was not used");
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
