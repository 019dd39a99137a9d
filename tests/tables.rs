//! A user's own function, from a table to a gate.

use crate::common::{Folder, NO_TOOLS, number, smooth_table};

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
    folder.gainsmith_with(&NO_TOOLS, &run).exits(0).says("gate passed");
    assert_eq!(
        folder.names("out"),
        ["metrics.json", "model.safetensors", "report.html", "response.cuh"]
    );
    folder
        .gainsmith("export out/model.safetensors --name response --out out/response.cuh --check")
        .exits(0);
    let metrics = folder.json("out/metrics.json");
    assert!((400.0..600.0).contains(&number(&metrics, "/rows")));
    assert_eq!(
        folder.gainsmith("gate out/model.safetensors --data table.csv --json").json()["outputs"],
        metrics["outputs"]
    );

    let gated =
        folder.gainsmith("gate out/model.safetensors --data other.csv --json").exits(0).json();
    let predicted = folder
        .gainsmith("predict out/model.safetensors --data other.csv")
        .exits(0)
        .says("y,z,status\n");
    let (rows, table) = (predicted.rows(), folder.text("other.csv"));
    let cell = |cell: Option<&str>| cell.unwrap().parse::<f64>().unwrap();
    let squares = rows
        .iter()
        .zip(table.lines().skip(1))
        .map(|(row, line)| (cell(Some(row[0])) - cell(line.split(',').nth(3))).powi(2));
    let rms = (squares.sum::<f64>() / 1000.0).sqrt() / number(&gated, "/outputs/0/range");
    assert!((rms / number(&gated, "/outputs/0/rms") - 1.0).abs() < 1e-4 && rms < 5e-3);

    folder.write("points.csv", "c,b,a\n1,1,0\n1,1,9\n-1,1,0\n");
    let points = folder.gainsmith("predict out/model.safetensors --data points.csv").exits(0);
    assert_eq!(
        Vec::from_iter(points.rows().iter().map(|row| row[2])),
        ["inside", "outside", "outside"]
    );
}

#[test]
fn thresholds_hold_for_each_output_and_against_a_baseline() {
    let folder = folder();
    folder.gainsmith(&format!("train --data table.csv {COLUMNS} --out good {BRIEFLY}")).exits(0);
    folder.gainsmith(&format!("train --data table.csv {COLUMNS} --out bad {BARELY}")).exits(0);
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
    let (folder, worse) = (Folder::new(), "repo:tests/formats/residual_v1.safetensors");
    let gate = |models: &str| {
        folder.gainsmith(&format!("gate {models} --data acts:states_material.csv.gz --json"))
    };
    assert!(
        gate(&format!("{worse} --baseline MODEL"))
            .exits(1)
            .failed_checks()
            .contains(&"mse_growth".into())
    );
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
        folder.gainsmith(&format!("run --data {arguments}")).exits(2).says(message);
    }
    let skipping = format!("run --data text.csv {COLUMNS} --skip-invalid --max-rms 1 {BRIEFLY}");
    folder.gainsmith_with(&NO_TOOLS, &skipping).exits(0).says("bad rows skipped: 1");
}

#[test]
fn constant_columns_and_large_offsets_lose_no_accuracy() {
    let folder = Folder::new();
    let rows = (0..2000).map(|k| {
        format!("{},7,{},0.1\n", 5000.0 + f64::from(k) / 100.0, 1e4 + (f64::from(k) / 500.0).sin())
    });
    folder.write("bare.csv", rows.collect::<String>());
    let run = format!("run --data bare.csv --inputs 0,1 --targets 2,3 {BRIEFLY}");
    folder.gainsmith_with(&NO_TOOLS, &run).exits(0);
    assert!(number(&folder.json("out/metrics.json"), "/outputs/1/error") < 1e-7);
}

#[test]
fn a_column_name_stays_text_everywhere() {
    let (folder, name) = (Folder::new(), "=<b>*/|x\\");
    folder.write(
        "table.csv",
        smooth_table(0..300).replacen(['a', 'y'], "", 2).replacen(
            ",b,c,",
            &format!("{name}1,b,c,{name}"),
            1,
        ),
    );
    folder
        .gainsmith_with(
            &NO_TOOLS,
            &format!("run --data table.csv --inputs {name}1 --targets {name} --max-rms 1 {BARELY}"),
        )
        .exits(0);
    folder.gainsmith("gate out/model.safetensors --data table.csv --junit out/gate.xml --markdown out/gate.md").exits(1);
    assert!(
        ["report.html", "gate.xml", "gate.md"]
            .iter()
            .all(|file| !folder.text(&format!("out/{file}")).contains("=<b>"))
    );
    let header = folder.text("out/surrogate.cuh");
    assert!(header.contains("out[0]: \"=<b>_/|x_\"") && !header.contains("x\\"));
    folder
        .gainsmith("predict out/model.safetensors --data table.csv")
        .exits(0)
        .says(&format!("'{name},status"));
}

#[test]
fn a_sweep_names_the_cheapest_model_that_passes_and_keeps_what_it_has_trained() {
    let folder = folder();
    let sweep = |options: &str| {
        let steps = "--batch 128 --float-steps 700 --qat-steps 100";
        folder.gainsmith(&format!(
            "sweep --data table.csv --inputs a,b,c --targets y {steps} --json {options}"
        ))
    };
    let first = sweep("--widths 1,16-12,24 --seeds 4,5 --max-rms 0.03").exits(0).json();
    assert!(
        first["cheapest"].as_str().unwrap().starts_with("16-12_seed")
            && first["trials"].as_array().unwrap().len() == 6
    );
    assert!(folder.text("sweep/sweep.html").contains("Pareto front"));

    let again = sweep("--widths 1,16-12,24 --seeds 4,5 --max-rms 0.03 --jobs 1").exits(0);
    assert!(again.json() == first && again.stderr.matches("trained already").count() == 6);
    assert!(sweep("--widths 24 --seeds 4 --max-rms 0").exits(1).json()["cheapest"].is_null());
    let changed = sweep("--widths 24 --seeds 4 --learning-rate 1000 --schedule constant")
        .exits(1)
        .says("diverged");
    assert!(!changed.stderr.contains("trained already"));
}

#[test]
fn inspect_tells_the_cost_the_origin_and_each_layers_error() {
    let folder = Folder::new();
    folder
        .gainsmith("inspect MODEL --data acts:updates.csv.gz")
        .exits(0)
        .says("16 → 32 → 32 → 32 → 12")
        .says("736 dp4a");
    let found = folder.gainsmith("inspect MODEL --json").exits(0).json();
    let layers = |key: &str| {
        Vec::from_iter((0..4).map(|layer| number(&found, &format!("/layers/{layer}/{key}"))))
    };
    assert_eq!(layers("dp4a"), [128.0, 256.0, 256.0, 96.0]);
    assert!(
        layers("activation_error")[..3]
            .iter()
            .chain(&layers("ptq_error"))
            .all(|error| (1e-4..0.1).contains(error))
    );
    assert!(found["card"]["data"][0]["sha256"].is_string());
}

#[test]
fn a_bypass_takes_the_linear_part_and_the_budget_tells_what_is_left() {
    let folder = Folder::new();
    let row = |k: u32| {
        let [a, b] = [0.618_033_988_7, 0.414_213_562_3]
            .map(|step| 2.0 * (f64::from(k) * step).fract() - 1.0);
        format!("{a},{b},{}\n", 300.0 * a - 100.0 * b + a * b)
    };
    folder.write("table.csv", "a,b,y\n".to_owned() + &String::from_iter((0..5000).map(row)));
    let run = |flags: &str| {
        let words = format!(
            "run --data table.csv --inputs a,b --targets y {BRIEFLY} --max-absolute-rms y=0.03 {flags}"
        );
        folder.gainsmith_with(&NO_TOOLS, &words)
    };
    run("--bypass false --ramps 1 --out plain").exits(1).says("absolute_rms:y");
    run("").exits(0);
    let [plain, bypassed] = ["plain", "out"]
        .map(|out| folder.json(&format!("{out}/metrics.json"))["outputs"][0].clone());
    assert!(
        plain["budget"]["bypass_alone"].is_null() && plain["budget"]["advice"] == "raise `ramps`"
    );
    // The rms of a product of two even numbers from −1 to 1 is a third.
    assert!((number(&bypassed, "/budget/bypass_alone") - 1.0 / 3.0).abs() < 0.03);
    for output in [plain, bypassed] {
        let parts = ["input_rounding", "capacity", "weights", "activations"];
        let squares = parts.map(|part| number(&output["budget"], &format!("/{part}")).powi(2));
        assert!(
            (squares.iter().sum::<f64>().sqrt() / number(&output, "/absolute_rms") - 1.0).abs()
                < 0.15
        );
    }
    folder
        .gainsmith("inspect plain/model.safetensors")
        .exits(0)
        .says("its test rows")
        .says("raise `ramps`");
}
