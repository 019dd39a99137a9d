//! Precisions, `gate --against`, and a classifier's own cuts and signals.

use crate::common::{Folder, column, csv, number, smooth_table};

const MODELS: &str = "repo:tests/graphs/models";
const ROWS: &str = "--data repo:tests/graphs/models/rows.csv.gz";

fn import(folder: &Folder, model: &str) -> crate::common::Finished {
    folder.without_tools(&format!("quantize {MODELS}/{model} {ROWS}"))
}

#[test]
fn a_finer_precision_follows_the_source_more_closely_and_auto_is_within_the_limit() {
    let folder = Folder::new();
    let [int8, fp16, fp32, auto] = ["int8", "fp16", "fp32", "auto"].map(|precision| {
        import(&folder, &format!("gsort.onnx --precision {precision} --out {precision}"));
        number(&folder.metrics(precision), "/fidelity/rms")
    });
    assert!(int8 > 3.0 * fp16 && fp16 > 30.0 * fp32 && auto < 0.01, "{int8} {fp16} {fp32} {auto}");
}

#[test]
fn the_gate_tells_a_models_source_from_another_file() {
    let folder = Folder::new();
    import(&folder, "res.onnx").exits(0);
    let gate = |source| {
        folder.gainsmith(&format!(
            "gate out/model.safetensors {ROWS} --json --against {MODELS}/{source}"
        ))
    };
    gate("res.onnx").exits(0);
    gate("xgboost.json").fails_check("score_rms");
    gate("emb_ln.onnx").exits(2);
}

#[test]
fn a_table_of_cuts_decides_each_row_in_its_bin() {
    let folder = Folder::new();
    folder.write("cuts.csv", "ETA_MIN,ETA_MAX,CUT\n0.3,inf,0.8\n0,0.3,0.2\n");
    import(&folder, "xgboost.json --cuts cuts.csv").exits(0);
    let printed = folder.succeeds(&format!("predict out/model.safetensors {ROWS}")).stdout;
    let etas = column(&crate::common::read_text("tests/graphs/models/rows.csv.gz"), "eta");
    let (scores, passes) = (column(&printed, "score"), column(&printed, "pass"));
    assert!(scores.iter().any(|score| (0.2..0.8).contains(score)));
    for ((eta, score), pass) in etas.into_iter().zip(scores).zip(passes) {
        assert_eq!(pass == 1.0, score >= if eta < 0.3 { 0.2 } else { 0.8 }, "{eta} {score}");
    }

    folder.write("cuts.csv", "eta_min,eta_max,cut\n0.5,inf,0.8\n0,0.3,0.2\n");
    import(&folder, "xgboost.json --cuts cuts.csv").exits(2).says("cuts.csv").says("without gaps");
}

#[test]
fn a_signal_of_several_classes_passes_each_of_them() {
    let folder = Folder::new();
    folder.write("rows.csv", csv("x,class", (0..3000).map(|k| format!("{k},{}", k / 1000))));
    let job = "run --data rows.csv --inputs x --label class --signal 0,2 --widths 8 --float-steps 600 --qat-steps 100";
    folder.without_tools(job);
    let printed = folder.succeeds("predict out/model.safetensors --data rows.csv").stdout;
    let [score, first, last, pass] =
        ["score", "p0", "p2", "pass"].map(|name| column(&printed, name));
    assert!((0..3000).all(|row| (score[row] - first[row] - last[row]).abs() < 0.1));
    assert_eq!([pass[100], pass[1500], pass[2900]], [1.0, 0.0, 1.0]);
}

#[test]
fn run_takes_a_precision_for_a_table_but_not_for_a_gain() {
    let folder = Folder::new();
    folder.write("rows.csv", smooth_table(0..2000));
    let job =
        "run --data rows.csv --inputs 0,1 --targets 2 --widths 8 --float-steps 300 --qat-steps 50";
    folder.without_tools(&format!("{job} --precision fp16"));
    assert!(folder.text("out/surrogate.cuh").contains("8 in fp16"));
    folder.refuses("run --precision fp16 --out gain", "INT8");
}
