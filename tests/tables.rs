//! A user's function, from a table to a gate.

use crate::common::{Folder, column, csv, number, smooth_table};

const COLUMNS: &str = "--inputs a,b,c --targets y,z";
const BRIEFLY: &str = "--widths 19,14 --batch 128 --float-steps 2500 --qat-steps 1500";
const BARELY: &str = "--widths 5 --float-steps 20 --qat-steps 20";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("table.csv", smooth_table(0..5000));
    folder.write("other.csv", smooth_table(5000..6000));
    folder
}

#[test]
fn a_table_becomes_a_header_whose_predictions_have_the_gates_error() {
    let folder = folder();
    let run = format!("run --data table.csv {COLUMNS} --log c,z --name response {BRIEFLY}");
    folder.without_tools(&run).exits(0).says("gate passed");
    assert_eq!(
        folder.names("out"),
        ["metrics.json", "model.safetensors", "report.html", "response.cuh"]
    );
    folder.succeeds("export out/model.safetensors --name response --out out/response.cuh --check");
    let metrics = folder.metrics("out");
    assert!((400.0..600.0).contains(&number(&metrics, "/rows")));
    let again = folder.gainsmith("gate out/model.safetensors --data table.csv --json").json();
    assert_eq!(again["outputs"], metrics["outputs"]);

    let gated = folder.succeeds("gate out/model.safetensors --data other.csv --json").json();
    let predicted = folder.succeeds("predict out/model.safetensors --data other.csv");
    let [found, right] = [predicted.says("y,z,status\n").stdout, folder.text("other.csv")];
    let squares =
        column(&found, "y").into_iter().zip(column(&right, "y")).map(|(a, b)| (a - b).powi(2));
    let rms = (squares.sum::<f64>() / 1000.0).sqrt() / number(&gated, "/outputs/0/range");
    assert!((rms / number(&gated, "/outputs/0/rms") - 1.0).abs() < 1e-4 && rms < 5e-3);

    folder.write("points.csv", "c,b,a\n1,1,0\n1,1,9\n-1,1,0\n");
    let points = folder.succeeds("predict out/model.safetensors --data points.csv");
    let statuses = Vec::from_iter(points.rows().iter().map(|row| row[2]));
    assert_eq!(statuses, ["inside", "outside", "outside"]);
}

#[test]
fn thresholds_hold_for_each_output_and_against_a_baseline() {
    let folder = folder();
    folder.succeeds(&format!("train --data table.csv {COLUMNS} --out good {BRIEFLY}"));
    folder.succeeds(&format!("train --data table.csv {COLUMNS} --out bad {BARELY}"));
    let gate =
        |arguments: &str| folder.gainsmith(&format!("gate --data other.csv --json {arguments}"));
    folder.write("gate.toml", "[table_gate]\nmax_rms = 1\noutputs.z.max_error = 1e-6\n");
    for (arguments, failed) in [
        ("bad/model.safetensors", &["rms:y", "rms:z"][..]),
        ("good/model.safetensors --max-rms 1,y=1e-6", &["rms:y"]),
        ("good/model.safetensors --config gate.toml", &["error:z"]),
        ("good/model.safetensors --max-rms 1 --max-mse 1e-12", &["mse"]),
        (
            "bad/model.safetensors --max-rms 1 --baseline good/model.safetensors",
            &["rms_growth:y", "rms_growth:z"],
        ),
    ] {
        assert_eq!(gate(arguments).exits(1).failed_checks(), failed, "{arguments}");
    }
    gate("good/model.safetensors --max-rms 1,z=0 --baseline bad/model.safetensors --junit ci/gate.xml --markdown ci/gate.md").exits(1);
    assert!(folder.text("ci/gate.xml").contains("tests=\"4\" failures=\"1\""));
    assert!(folder.text("ci/gate.md").contains("| check | value | baseline | limit |"));
    gate("good/model.safetensors --max-rms w=1")
        .exits(2)
        .says("`table_gate.outputs.w` is not among the targets");
    gate("good/model.safetensors --max-sigma-ratio 2").exits(2).says("no σ ratio");
    gate("good/model.safetensors --baseline MODEL").exits(2).says("the other of the gain");
}

#[test]
fn a_gain_that_is_worse_than_its_baseline_fails() {
    let (folder, worse) = (Folder::new(), "formats:residual_v1.safetensors");
    let gate = |models: &str| {
        folder.gainsmith(&format!("gate {models} --data acts:states_material.csv.gz --json"))
    };
    gate(&format!("{worse} --baseline MODEL")).fails_check("mse_growth");
    let better = gate(&format!("MODEL --baseline {worse}")).exits(0).json();
    assert!(number(&better, "/checks/0/baseline") > number(&better, "/checks/0/value"));
}

#[test]
fn what_is_wrong_with_a_table_is_named() {
    let folder = folder();
    folder.write("text.csv", smooth_table(0..300) + "1,2,n/a,4,5\n1,2,3,4,5\n");
    folder.write("few.csv", smooth_table(0..2));
    for (arguments, message) in [
        (
            "table.csv --inputs a,q --targets y",
            "table.csv: has no column `q`; its columns are \"a\", \"b\"",
        ),
        (
            "text.csv --inputs a,c --targets y",
            "text.csv: line 302, column 3: expected a finite number, found \"n/a\" (for `c`)",
        ),
        (
            "table.csv --inputs a,b --targets y --log a",
            "line 2, column 1: `a` is -2.0, which is not positive",
        ),
        (
            "table.csv --inputs a,b --targets y --log c",
            "`c`, which is neither an input nor a target",
        ),
        ("table.csv --inputs a,y --targets y", "`y` is named twice"),
        ("table.csv --inputs a", "both `--inputs` and `--targets`"),
        ("table.csv", "name its `--inputs` and `--targets`"),
        ("few.csv --inputs a --targets y", "few.csv: too few different rows"),
    ] {
        folder.refuses(&format!("run --data {arguments}"), message);
    }
    let skipping = format!("run --data text.csv {COLUMNS} --skip-invalid --max-rms 1 {BRIEFLY}");
    folder.without_tools(&skipping).exits(0).says("bad rows skipped: 1");
}

#[test]
fn constant_columns_and_large_offsets_lose_no_accuracy() {
    let folder = Folder::new();
    let rows = (0..2000).map(|k| {
        format!("{},7,{},0.1\n", 5000.0 + f64::from(k) / 100.0, 1e4 + (f64::from(k) / 500.0).sin())
    });
    folder.write("bare.csv", rows.collect::<String>());
    let run = format!("run --data bare.csv --inputs 0,1 --targets 2,3 {BRIEFLY}");
    folder.without_tools(&run).exits(0);
    assert!(number(&folder.metrics("out"), "/outputs/1/error") < 1e-7);
}

#[test]
fn a_column_name_stays_text_everywhere() {
    let (folder, name) = (Folder::new(), "=<b>*/|x\\");
    let table = smooth_table(0..300).replacen("a,b,c,y", &format!("{name}1,b,c,{name}"), 1);
    folder.write("table.csv", table);
    let job =
        format!("run --data table.csv --inputs {name}1 --targets {name} --max-rms 1 {BARELY}");
    folder.without_tools(&job).exits(0);
    let model = "out/model.safetensors --data table.csv";
    folder.gainsmith(&format!("gate {model} --junit out/gate.xml --markdown out/gate.md")).exits(1);
    for file in ["out/report.html", "out/gate.xml", "out/gate.md"] {
        assert!(!folder.text(file).contains("=<b>"), "{file}");
    }
    let header = folder.text("out/surrogate.cuh");
    assert!(header.contains("out[0]: \"=<b>_/|x_\"") && !header.contains("x\\"));
    folder.succeeds(&format!("predict {model}")).says(&format!("'{name},status"));
}

#[test]
fn a_sweep_names_the_cheapest_model_that_passes_and_keeps_what_it_has_trained() {
    let folder = folder();
    let job = "sweep --data table.csv --inputs a,b,c --targets y --json";
    let steps = "--batch 128 --float-steps 700 --qat-steps 100";
    let sweep = |options: &str| folder.gainsmith(&format!("{job} {steps} {options}"));
    let first = sweep("--widths 1,16-12,24 --seeds 4,5 --max-rms 0.03").exits(0).json();
    assert!(first["cheapest"].as_str().unwrap().starts_with("16-12_seed"));
    assert_eq!(first["trials"].as_array().unwrap().len(), 6);
    assert!(folder.text("sweep/sweep.html").contains("Pareto front"));

    let again = sweep("--widths 1,16-12,24 --seeds 4,5 --max-rms 0.03 --jobs 1").exits(0);
    assert!(again.json() == first && again.stderr.matches("trained already").count() == 6);
    assert!(sweep("--widths 24 --seeds 4 --max-rms 0").exits(1).json()["cheapest"].is_null());
    let changed = sweep("--widths 24 --seeds 4 --learning-rate 1000 --schedule constant").exits(1);
    assert!(!changed.says("diverged").stderr.contains("trained already"));
}

#[test]
fn inspect_tells_the_cost_the_origin_and_each_layers_error() {
    let folder = Folder::new();
    let printed = folder.succeeds("inspect MODEL --data acts:updates.csv.gz");
    printed.says("16 → 32 → 32 → 32 → 12").says("736 dp4a");
    let found = folder.succeeds("inspect MODEL --json").json();
    let layers = |key: &str| {
        Vec::from_iter((0..4).map(|layer| number(&found, &format!("/layers/{layer}/{key}"))))
    };
    assert_eq!(layers("dp4a"), [128.0, 256.0, 256.0, 96.0]);
    let errors = [&layers("activation_error")[..3], &layers("ptq_error")].concat();
    assert!(errors.iter().all(|error| (1e-4..0.1).contains(error)), "{errors:?}");
    assert!(found["card"]["data"][0]["sha256"].is_string());
}

#[test]
fn a_bypass_takes_the_linear_part_and_the_budget_tells_what_is_left() {
    let folder = Folder::new();
    let row = |k: u32| {
        let [a, b] = [0.618_033_988_7, 0.414_213_562_3]
            .map(|step| 2.0 * (f64::from(k) * step).fract() - 1.0);
        format!("{a},{b},{}", 300.0 * a - 100.0 * b + a * b)
    };
    folder.write("table.csv", csv("a,b,y", (0..5000).map(row)));
    let job = "run --data table.csv --inputs a,b --targets y --max-absolute-rms y=0.03";
    let run = |flags: &str| folder.without_tools(&format!("{job} {BRIEFLY} {flags}"));
    run("--bypass false --ramps 1 --out plain").exits(1).says("absolute_rms:y");
    run("").exits(0);
    let [plain, bypassed] = ["plain", "out"].map(|out| folder.metrics(out)["outputs"][0].clone());
    assert!(plain["budget"]["bypass_alone"].is_null());
    assert_eq!(plain["budget"]["advice"], "raise `ramps`");
    // The rms of a product of two uniform numbers from −1 to 1 is a third.
    assert!((number(&bypassed, "/budget/bypass_alone") - 1.0 / 3.0).abs() < 0.03);
    for output in [plain, bypassed] {
        let parts = ["input_rounding", "capacity", "weights", "activations"];
        let squares = parts.map(|part| number(&output["budget"], &format!("/{part}")).powi(2));
        let total = squares.iter().sum::<f64>().sqrt();
        assert!((total / number(&output, "/absolute_rms") - 1.0).abs() < 0.15);
    }
    folder.succeeds("inspect plain/model.safetensors").says("its test rows").says("raise `ramps`");
}
