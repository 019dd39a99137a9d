//! A value with its error, from a table whose distributions are known.

use std::sync::LazyLock;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::common::{Folder, column, csv, normal, number};

const BRIEFLY: &str = "--uncertainty --widths 16,16 --batch 256 --float-steps 3000 --qat-steps 600";
const BARELY: &str = "--uncertainty --widths 5 --float-steps 20 --qat-steps 20";

/// y is Gaussian around `mean`, with a `width` that spans a decade. `tailed` has a long tail upwards, `factor` is
/// log-normal, `steep` is nearly linear, and `fixed` is constant. `spoil` changes y's pull, given b.
fn table(seed: u64, rows: usize, spoil: fn(f64, f64) -> f64) -> String {
    let mut rng = StdRng::seed_from_u64(seed);
    let row = |_| {
        let [a, b]: [f64; 2] = [(); 2].map(|()| rng.random_range(-1.0..1.0));
        let (mean, width) = ((2.0 * a).sin(), 0.2 * 10_f64.powf(0.5 * b));
        let y = mean + width * spoil(normal(&mut rng), b);
        let loss = if rng.random_bool(0.3) { -rng.random::<f64>().ln() } else { 0.0 };
        let tailed = a * a + 0.1 * normal(&mut rng) + 2.0 * loss;
        let factor = (3.0 * a + 0.5 * normal(&mut rng)).exp();
        let steep = 1000.0 * b + normal(&mut rng);
        format!("{a},{b},{y},{tailed},{factor},{steep},0.1,{mean},{width}")
    };
    csv("a,b,y,tailed,factor,steep,fixed,mean,width", (0..rows).map(row))
}

fn trained() -> Folder {
    static MODEL: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let folder = Folder::new();
        folder.write("table.csv", table(1, 30_000, |pull, _| pull));
        let columns = "--inputs a,b --targets y,tailed,factor,steep,fixed --log factor";
        folder.without_tools(&format!("run --data table.csv {columns} {BRIEFLY}")).exits(0);
        assert_eq!(folder.metrics("out")["components"], serde_json::json!([1, 3, 1, 1, 1]));
        assert!(folder.text("out/report.html").contains("Coverage of tailed against sigma_tailed"));
        folder.read("out/model.safetensors")
    });
    let folder = Folder::new();
    folder.write("model.safetensors", &*MODEL);
    folder.write("fresh.csv", table(2, 20_000, |pull, _| pull));
    folder
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

#[test]
fn the_value_and_its_sigma_are_those_of_the_true_distribution() {
    let folder = trained();
    let found = folder.succeeds("predict model.safetensors --data fresh.csv").stdout;
    let right = folder.text("fresh.csv");
    let [y, sigma] = ["y", "sigma_y"].map(|name| column(&found, name));
    let [true_mean, width] = ["mean", "width"].map(|name| column(&right, name));
    let rms = |error: &dyn Fn(usize) -> f64| mean((0..y.len()).map(|k| error(k).powi(2))).sqrt();
    let errors = [rms(&|k| (y[k] - true_mean[k]) / width[k]), rms(&|k| sigma[k] / width[k] - 1.0)];
    assert!(errors[0] < 0.15 && errors[1] < 0.08, "{errors:?}");

    let gated = folder.succeeds("gate model.safetensors --data fresh.csv --json").json();
    for (at, name) in ["y", "tailed", "factor", "steep"].into_iter().enumerate() {
        let [value, sigma] = [name, &format!("sigma_{name}")].map(|name| column(&found, name));
        let targets = column(&right, name).into_iter().enumerate();
        let coverage = mean(targets.map(|(k, x)| f64::from((x - value[k]).abs() <= sigma[k])));
        assert!((coverage - 0.6827).abs() < 0.02, "{name}: {coverage}");
        assert!((number(&gated, &format!("/outputs/{at}/pulls/coverage")) - coverage).abs() < 2e-3);
    }
    // Without the bypass, eight bits would not resolve this σ.
    assert!((mean(column(&found, "sigma_steep").into_iter()) - 1.0).abs() < 0.05);
    assert!(column(&found, "fixed").iter().all(|&value| value == 0.1));
    assert!(column(&found, "sigma_fixed").iter().all(|&sigma| sigma == 0.0));
}

#[test]
fn the_mixture_is_in_the_targets_units() {
    let folder = trained();
    folder.write("point.csv", "a,b\n0.5,0\n");
    let found = folder.succeeds("predict model.safetensors --data point.csv --mixture").stdout;
    let cell = |name: &str| column(&found, name)[0];
    assert_eq!(["weight0_y", "mean0_y", "width0_y"].map(cell), [1.0, cell("y"), cell("sigma_y")]);
    assert!(
        (cell("mean0_factor") - 1.5).abs() < 0.08 && (cell("width0_factor") - 0.5).abs() < 0.04
    );
    let [weights, means] =
        ["weight", "mean"].map(|part| [0, 1, 2].map(|k| cell(&format!("{part}{k}_tailed"))));
    let mean: f64 = weights.iter().zip(means).map(|(weight, mean)| weight * mean).sum();
    assert!(
        (weights.iter().sum::<f64>() - 1.0).abs() < 1e-6 && (mean - 0.85).abs() < 0.1,
        "{mean}"
    );
    folder
        .succeeds("inspect model.safetensors --data fresh.csv")
        .says("sigma_tailed, from 3 Gaussians");
    folder.succeeds("export model.safetensors --format onnx --out model.onnx");
}

#[test]
fn the_gate_fails_a_wrong_sigma_or_value_even_in_one_bin() {
    let folder = trained();
    let gate = |flags: &str| folder.gainsmith(&format!("gate model.safetensors --json {flags}"));
    folder.write("wide.csv", table(3, 20_000, |pull, _| 1.1 * pull));
    gate("--data wide.csv").exits(1).fails_check("coverage_error:y");
    gate("--data wide.csv --max-coverage-error 0.1 --max-bin-coverage-error 0.1").exits(0);
    folder.write("edge.csv", table(4, 20_000, |pull, b| if b > 0.8 { 1.5 * pull } else { pull }));
    let failed = gate("--data edge.csv --max-coverage-error 0.1").exits(1).failed_checks();
    assert_eq!(failed, ["bin_coverage_error:y"]);
    folder
        .write("shifted.csv", table(5, 20_000, |pull, b| if b > 0.8 { pull + 0.4 } else { pull }));
    gate("--data shifted.csv").exits(1).fails_check("bias:y");

    // The limits widen for few rows, until those prove nothing.
    folder.write("few.csv", table(6, 150, |pull, _| 1.1 * pull));
    gate("--data few.csv").exits(0);
    folder.write("fewer.csv", table(6, 50, |pull, _| pull));
    gate("--data fewer.csv").exits(1).says("it needs 100 rows");

    assert_eq!(gate("--data fresh.csv --max-rms y=0.005").exits(1).failed_checks(), ["rms:y"]);
    gate("--data fresh.csv --max-rms 0.005").exits(1).fails_check("rms:tailed");
    gate("--data fresh.csv --baseline model.safetensors").exits(0);
}

#[test]
fn the_components_can_be_forced_and_what_cannot_work_is_refused() {
    let folder = Folder::new();
    folder.write("table.csv", table(1, 2000, |pull, _| pull).replacen("width", "sigma_y", 1));
    let data = "--data table.csv --inputs a,b";
    folder.succeeds(&format!("train {data} --targets y {BARELY} --components 2 --out two"));
    folder
        .succeeds("predict two/model.safetensors --data table.csv --mixture")
        .says("width1_y,status\n");
    for (flags, cause) in [
        ("--targets y --components 3", "is only for a model with `uncertainty`"),
        ("--targets y --max-bias 0.1", "is only for a model with `uncertainty`"),
        ("--targets y --uncertainty --components 9", "components"),
        ("--targets y --uncertainty --precision fp16", "always in INT8"),
        ("--targets y,sigma_y --uncertainty", "also the name of the σ of `y`"),
        ("--label y --uncertainty", "a classifier's score is a probability"),
    ] {
        folder.without_tools(&format!("run {data} {flags}")).exits(2).says(cause);
    }
    let plain = "formats:table_v3.safetensors --data formats:table_v1_rows.csv";
    folder.gainsmith(&format!("predict {plain} --mixture")).exits(2).says("has no mixtures");
    folder
        .gainsmith(&format!("gate {plain} --max-coverage-error 0.1"))
        .exits(2)
        .says("`uncertainty`");
}
