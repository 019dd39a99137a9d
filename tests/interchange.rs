//! Files that real PyTorch and NumPy wrote, and a graph that ONNX Runtime runs. Without a Python
//! that has them these tests are ignored.

use std::sync::LazyLock;

use crate::common::tools::trials;
use crate::common::{Finished, Folder, Snapshot, number, worst};

const COLUMNS: &str = "--inputs a,b,c --targets y,z";

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials! {
        python: every_way_of_saving_a_network_gives_its_function,
        python: what_cannot_be_expressed_is_refused_by_name,
        python: a_network_is_calibrated_without_targets_and_qat_improves_it,
        python: a_state_dict_is_distilled_with_the_activations_that_are_stated,
        python: qat_runs_by_itself_only_if_rounding_costs_too_much,
        python: arrays_give_the_result_of_the_text_table,
        python: onnx_runtime_gives_the_networks_outputs_bit_for_bit,
    }
}

/// Rounding alone costs the deep network of these tests up to 1% of its range.
const ROUNDED: &str = "--qat-steps 0 --config percent.toml";

fn folder() -> Folder {
    static FILES: LazyLock<Snapshot> = LazyLock::new(|| Snapshot::of_python("write_files.py"));
    let folder = FILES.copy();
    folder.write("percent.toml", "[table_gate]\nmax_rms = 0.01\n");
    folder
}

/// A folder with Python's files, and the rounded network of `numpy.pth` in `out`.
fn with_rounded() -> Folder {
    static ROUNDED_MODEL: LazyLock<Snapshot> = LazyLock::new(|| {
        let arguments = format!("numpy.pth --data table.csv {ROUNDED}");
        Snapshot::after(folder(), |folder| quantize(folder, &arguments))
    });
    ROUNDED_MODEL.copy()
}

fn quantize(folder: &Folder, arguments: &str) -> Finished {
    folder.without_tools(&format!("quantize {arguments}"))
}

/// The worst rms error of the last model at a stage of its making.
fn rms(folder: &Folder, stage: &str) -> f64 {
    let metrics = folder.metrics("out");
    worst([0, 1].map(|k| number(&metrics, &format!("/outputs/{k}/rms_by_stage/{stage}"))))
}

fn every_way_of_saving_a_network_gives_its_function() {
    let folder = folder();
    let bare = ["plain.pt", "module.pt", "half.pt", "strided.pt"];
    let normalised = [
        "checkpoint.pth",
        "numpy.pth",
        "lists.pth",
        "scalars.pth",
        "two.pth --key ema",
        "named.pt",
        "named.safetensors",
        "numbered.safetensors",
    ];
    for (files, table) in [(&bare[..], "normalised.csv"), (&normalised, "table.csv")] {
        for file in files {
            quantize(&folder, &format!("{file} --data {table} {COLUMNS} {ROUNDED}")).exits(0);
            let errors = ["float", "ptq"].map(|stage| rms(&folder, stage));
            assert!(errors[0] < 1e-3 && errors[1] < 1e-2, "{file}: {errors:?}");
        }
    }
    assert!(!folder.has("code_has_run"));
}

fn what_cannot_be_expressed_is_refused_by_name() {
    let folder = folder();
    folder.write("cut.pt", &folder.read("plain.pt")[..2000]);
    for (arguments, message) in [
        ("conv.pt", "conv.pt: layer `conv` cannot be expressed"),
        ("bn.pt", "is a batch norm, and the file does not record whether it stands before"),
        ("unplaced.pt", "or after it, as in `relu+bn`"),
        ("by_name.pth", "`x_mean` is no tensor, array or list"),
        ("ln.pt", "layer `ln` cannot be expressed"),
        ("tanh_module.pt --activations relu", "it records its own activations"),
        ("tanh.pt", "and with `tanh` by 0"),
        ("tanh.pt --activations tanh,tanh", "2 activations are stated, and it has 6 linear layers"),
        ("broken.pt", "form no chain: `0` 3 → 4, `1` 5 → 6"),
        ("two.pth", "several state dicts"),
        ("legacy.pt", "PyTorch 1.6 or later"),
        ("cut.pt", "cut.pt: cannot unzip"),
        ("plain.pt --inputs a,b", "it has 3 inputs, but 2 columns are named: check `--inputs`"),
    ] {
        quantize(&folder, &format!("{arguments} --data tanh.csv")).exits(2).says(message);
    }
    assert!(!folder.has("out"));
}

fn a_network_is_calibrated_without_targets_and_qat_improves_it() {
    let folder = folder();
    quantize(&folder, "numpy.pth --data matrices.npz --inputs X --activations relu --qat-steps 2000 --config percent.toml")
        .exits(0)
        .says("y1: rms error");
    assert!(rms(&folder, "qat") < 0.9 * rms(&folder, "ptq"));
    folder
        .succeeds(&format!("gate out/model.safetensors --data table.csv {COLUMNS} --max-rms 0.01"));
}

fn a_state_dict_is_distilled_with_the_activations_that_are_stated() {
    let folder = folder();
    quantize(&folder, "tanh.pt --data tanh.csv --activations tanh --widths 24,24 --float-steps 1500 --qat-steps 500 --config percent.toml")
        .exits(0)
        .says("13 tanh → 2, was distilled into ReLU layers");
    let against_network = number(&folder.metrics("out"), "/fidelity/rms");
    assert!(against_network < 0.03 && (rms(&folder, "qat") / against_network - 1.0).abs() < 0.01);
}

fn qat_runs_by_itself_only_if_rounding_costs_too_much() {
    let folder = with_rounded();
    let rounded = rms(&folder, "qat");
    for (limit, conversion) in [(3.0 * rounded, "rounded"), (1.6 * rounded, "trained")] {
        folder.write("gate.toml", format!("[table_gate]\nmax_rms = {limit}\n"));
        quantize(&folder, "numpy.pth --data table.csv --config gate.toml --precision int8")
            .exits(0);
        assert_eq!(folder.metrics("out")["fidelity"]["conversion"], conversion);
    }
}

fn arrays_give_the_result_of_the_text_table() {
    let folder = with_rounded();
    let gate = |data: &str| {
        folder.gainsmith(&format!("gate out/model.safetensors --max-rms 0.01 --data {data}"))
    };
    let expected = gate("table.csv").exits(0).stdout;
    for data in [
        "rows.npy --inputs 0,1,2 --targets 3,4",
        "fortran.npy --inputs 0,1,2 --targets 3,4",
        "records.npy",
        "vectors.npz",
        "matrices.npz --inputs X --targets Y",
        "table.safetensors --inputs x --targets Y[0],Y[1]",
    ] {
        assert_eq!(gate(data).exits(0).stdout, expected, "{data}");
    }
    for (data, cause) in [
        ("rows.npy", "has no column `a`; its columns are \"0\", \"1\""),
        ("uneven.npz --inputs X --targets Y", "`X` has the shape [4000, 3] and `Y` has [3999, 2]"),
        ("uneven.npz --inputs X --targets cube", "`cube` has the shape [4, 4, 4]"),
        ("matrices.npz --inputs Y --targets X", "the model has 3 inputs, but 2 columns are named"),
    ] {
        gate(data).exits(2).says(cause);
    }
    assert!(!folder.has("code_has_run"));
}

fn onnx_runtime_gives_the_networks_outputs_bit_for_bit() {
    let folder = with_rounded();
    for (model, data, shape) in [
        ("MODEL", "acts:updates.csv.gz", "True ['batch', 12]"),
        ("formats:raw_v1.safetensors", "acts:updates.csv.gz", "True ['batch', 12]"),
        ("out/model.safetensors", "table.csv", "True ['batch', 2]"),
    ] {
        let export = format!("export {model} --format onnx --out graph.onnx");
        folder.succeeds(&export);
        folder.succeeds(&format!("{export} --check"));
        let codes = folder.succeeds(&format!("predict {model} --data {data} --network"));
        folder.write("rows.csv", codes.stdout);
        let ran = folder.run("python3", "repo:tests/python/run_onnx.py graph.onnx rows.csv");
        ran.exits(0).says(shape);
    }
    folder.fails("export MODEL --format onnx --out graph.onnx --check", "stale");
}
