//! A classifier, from a table with a label to its gate.

use rand::{RngExt, SeedableRng};

use crate::common::{Folder, column, csv, normal, number, rows};

const TRAIN: &str = "--inputs a,b --label kind --widths 12,8 --float-steps 1500 --qat-steps 300";
/// The signal's `a` and `b` are those of the background, shifted by this much before their tails are stretched.
const SHIFT: f64 = 2.0;

/// One row in ten is of the class `signal`, and the others are of class 0 or, with `three`, also of class 7.
fn table(seed: u64, rows: usize, signal: i32, three: bool) -> String {
    let mut rng = rand::rngs::StdRng::seed_from_u64(seed);
    let row = |_| {
        let kind = [signal, if three { 7 } else { 0 }, 0]
            [[0, 1, 1, 1, 2, 2, 2, 2, 2, 2][rng.random_range(0..10)]];
        let [a, b] = [(); 2].map(|()| normal(&mut rng) + SHIFT * f64::from(kind == signal));
        let (b, eta) = (b - 5.0 * f64::from(kind == 7), rng.random_range(-3.0..3.0));
        let weight = if eta > 0.0 { 3 } else { 1 };
        format!("{:e},{:e},{eta},{kind},{weight}", (3.0 * a).exp(), (2.0 * b).sinh())
    };
    csv("a,b,eta,kind,w", (0..rows).map(row))
}

fn folder(signal: i32, three: bool) -> Folder {
    let folder = Folder::new();
    folder.write("rows.csv", table(1, 30_000, signal, three));
    folder.write("new.csv", table(2, 60_000, signal, three));
    folder
}

#[test]
fn heavy_tails_cost_nothing_and_the_efficiency_is_the_one_that_was_asked_for() {
    let folder = folder(1, false);
    folder.without_tools(&format!("run --data rows.csv {TRAIN} --efficiency 0.9")).exits(0);
    assert_eq!(
        folder.names("out"),
        ["classifier.cuh", "metrics.json", "model.safetensors", "report.html"]
    );
    let gated = folder.succeeds("gate out/model.safetensors --data new.csv --json").json();
    let [efficiency, fakes] = ["/efficiency", "/fake_rate"].map(|key| number(&gated, key));
    // Two Gaussians 2√2 apart: the best cut passes 6.1% at 90%, and an eighth more for each further point.
    let best = 0.061 * (12.0 * (efficiency - 0.9)).exp();
    assert!((efficiency - 0.9).abs() < 0.04 && fakes < 1.12 * best, "{efficiency} {fakes}");
    assert!(number(&gated, "/changed_decisions") < 0.01 && gated["unseen"] == true);

    let printed = folder.succeeds("predict out/model.safetensors --data new.csv");
    let printed = printed.says("score,pass,status\n").stdout;
    let kinds = column(&folder.text("new.csv"), "kind");
    let signal = rows(&printed).into_iter().zip(&kinds).filter(|(_, kind)| **kind == 1.0);
    let passed = signal.clone().filter(|(row, _)| row[1] == "1").count();
    assert!((passed as f64 / signal.count() as f64 - efficiency).abs() < 1e-12);
    let scores = column(&printed, "score");
    let mean = scores.iter().sum::<f64>() / scores.len() as f64;
    assert!((mean - 0.1).abs() < 0.01, "a score is a probability: {mean}");

    let held_out = folder.gainsmith("gate out/model.safetensors --data rows.csv --json").json();
    assert_eq!(held_out["rows"], folder.metrics("out")["rows"]);
}

#[test]
fn the_gate_holds_each_bin_the_fakes_and_a_baseline() {
    let folder = folder(1, false);
    let train = |flags: &str| folder.succeeds(&format!("train --data rows.csv {TRAIN} {flags}"));
    train("--efficiency 0.9 --bins eta=-3,0,3 --weight w --out binned");
    train("--efficiency 0.7 --out strict");
    train("--efficiency 0.99 --out loose");
    let gate = |words: &str| {
        folder.gainsmith(&format!("gate {words} --json").replace('@', "/model.safetensors"))
    };
    let passed = gate("binned@ --data new.csv --max-fake-rate 0.1").exits(0).json();
    assert_eq!([&passed["bins"][0]["name"], &passed["bins"][1]["name"]], ["eta<0", "eta>=0"]);
    for (words, failed) in [
        ("binned@ --data new.csv --max-fake-rate 0.03", "fake_rate"),
        ("strict@ --data new.csv --min-efficiency 0.8", "efficiency"),
        ("strict@ --data new.csv --baseline loose@", "efficiency_loss"),
        ("loose@ --data new.csv --baseline strict@", "fake_rate_growth"),
    ] {
        assert_eq!(gate(words).exits(1).failed_checks(), [failed], "{words}");
    }

    // A third of the signal on one side is really background.
    let rows = folder.text("new.csv");
    let spoil = |(k, line): (usize, &str)| {
        if k % 20 == 0 { line.replace(",0,1", ",1,1") + "\n" } else { format!("{line}\n") }
    };
    folder.write("spoilt.csv", String::from_iter(rows.lines().enumerate().map(spoil)));
    let failed = gate("binned@ --data spoilt.csv").fails_check("efficiency:eta<0").failed_checks();
    assert!(!failed.contains(&"efficiency:eta>=0".into()));

    folder.write("few.csv", table(3, 500, 1, false));
    gate("loose@ --data few.csv").exits(1).says("it needs 100 rows of signal");
    gate("loose@ --data new.csv --max-mse 1").exits(2).says("another kind of model");
    gate("loose@ --data new.csv --baseline binned@").exits(2).says("reads `eta`");
    gate("loose@ --data new.csv --weight w").exits(2).says("trained without one");
}

#[test]
fn several_classes_are_told_apart_and_any_can_be_the_signal() {
    let folder = folder(-11, true);
    folder
        .succeeds(&format!("train --data rows.csv {TRAIN} --signal -11 --efficiency 0.9 --out m"));
    let gated = folder.succeeds("gate m/model.safetensors --data new.csv --json").json();
    assert!(number(&gated, "/accuracy") > 0.94 && number(&gated, "/confusion/2/2") > 0.97);
    let printed = folder.succeeds("predict m/model.safetensors --data new.csv");
    for row in printed.says("score,pass,class,p-11,p0,p7,status\n").rows().iter().take(2000) {
        let shares = [3, 4, 5].map(|k| row[k].parse::<f64>().unwrap());
        let chosen = ["-11", "0", "7"].iter().position(|class| *class == row[2]).unwrap();
        assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-5);
        assert!(shares.iter().all(|&p| p <= shares[chosen] + 1e-5));
    }
}

#[test]
fn a_label_that_says_nothing_fails_the_gate() {
    let folder = folder(1, false);
    let run = "run --data rows.csv --inputs eta --label kind --float-steps 200 --qat-steps 0";
    folder.without_tools(run).exits(1).says("no better than chance");
}

#[test]
fn bad_labels_weights_and_settings_are_named() {
    let (folder, rows) = (Folder::new(), table(1, 3000, 1, false));
    let model = "formats:classifier_v1.safetensors";
    for (more, flags, cause) in [
        ("1,1,1,0.5,1\n", "", "line 3002, column 4: `kind` is 0.5, which is no whole number"),
        ("1,1,1,1,-2\n", "--weight w", "line 3002, column 5: `w` is -2.0, which is negative"),
        (
            "1,1,1,5,1\n",
            "--signal 2",
            "has the classes [0, 1, 5], and the signal 2 is not among them",
        ),
        ("", "--bins eta=4,5", "`bins.eta` has no edge with signal on both"),
        ("", "--bins eta=1,0", "rising edges"),
        ("", "--bins kind", "named twice"),
        ("", "--efficiency 99", "must lie between"),
        ("", "--bypass true", "give `--inputs` and `--label`"),
        ("", "--max-rms 0.1", "[classifier_gate]"),
    ] {
        folder.write("rows.csv", rows.clone() + more);
        folder.without_tools(&format!("run --data rows.csv {TRAIN} {flags}")).exits(2).says(cause);
    }
    folder.refuses("train --data rows.csv --inputs a --efficiency 0.9 --out m", "`--label`");
    folder.refuses(&format!("gate {model} --data rows.csv"), "the model's classes are [-11, 0, 7]");
    folder.write("rows.csv", rows.replace(",1,1\n", ",0,1\n").replace(",1,3\n", ",0,3\n"));
    folder.refuses(&format!("train --data rows.csv {TRAIN} --out m"), "needs two");
}

#[test]
fn a_sweep_ranks_classifiers_by_their_fakes() {
    let folder = folder(1, false);
    let flags = "--inputs a,b --label kind --efficiency 0.9 --float-steps 600 --qat-steps 100 --max-fake-rate 0.2";
    let found =
        folder.succeeds(&format!("sweep --data rows.csv {flags} --widths 4,8 --json")).json();
    assert_eq!([&found["error"], &found["cheapest"]], ["fake_rate", "4-4_seed1"]);
}
