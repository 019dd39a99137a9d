//! The learned selector, and the gate in the chain.

use rand::{RngExt, SeedableRng};

use crate::common::events::{SAMPLE, SELECTING, SILICON, TUNING, on_sample, with_sample};
use crate::common::{COMPACT, Folder, assert_above, assert_below, csv, number};

const SELECTOR: &str = "formats:selector_v1/selector.safetensors";

/// Trains a classifier of `rows`, whose last cell is the label, into the folder `out`.
fn train(folder: &Folder, inputs: &str, rows: impl Iterator<Item = String>) {
    folder.write("rows.csv", csv(&format!("{inputs},label"), rows));
    let flags = "--label label --float-steps 300 --qat-steps 0 --out out";
    folder.succeeds(&format!("train --data rows.csv --inputs {inputs} {flags}"));
}

#[test]
fn tune_trains_a_selector_that_takes_out_fakes_and_knows_its_events() {
    let folder = Folder::new();
    for (seed, out) in [(1, "seen"), (2, "unseen")] {
        folder.succeeds(&format!(
            "simulate {SILICON} --pileup 150 --count 2 --seed {seed} --out {out}"
        ));
    }
    folder.succeeds(&format!("tune --data seen {SILICON} --out tuning"));
    assert_eq!(
        folder.names("tuning"),
        ["selector.safetensors", "triplets.safetensors", "tuning.toml"]
    );
    let find = format!("find --data unseen {SILICON} --tuning tuning --out found");
    let selectors = ["--selector cuts", "", "--selector tuning/selector.safetensors"];
    let [cuts, default, named] = selectors.map(|flag| {
        folder.succeeds(&format!("{find} {flag}"));
        folder.metrics("found")
    });
    assert_eq!(default["counts"], named["counts"]);
    assert_eq!(cuts["counts"]["rejected_triplets"], 0);
    assert_above(&default, "/counts/rejected_triplets", 1e4);
    assert_below(&default, "/fake_rate", 0.9 * number(&cuts, "/fake_rate"));
    assert_above(&default, "/efficiency", number(&cuts, "/efficiency") - 0.004);

    let gate = format!("gate tuning/selector.safetensors {SILICON} --tuning tuning --json");
    let gate = |data: &str| folder.gainsmith(&format!("{gate} --data {data}"));
    let gated = gate("seen unseen").json();
    assert_eq!([&gated["events"], &gated["seen_events"]], [2, 2]);
    gate("seen").exits(1).says("it needs 100 particles, and has 0");

    // A tenth of the hits are left, in reverse order and with fewer digits.
    for name in folder.names("seen").iter().filter(|name| name.starts_with("event")) {
        let mut text = folder.text(&format!("seen/{name}"));
        if name.ends_with("measurements.csv") {
            let shorter = |cell: &str| match cell.parse::<f64>() {
                Ok(value) if cell.contains('.') => format!("{value:.4e}"),
                _ => cell.to_owned(),
            };
            let (header, rows) = text.split_once('\n').expect("a header");
            let rows = rows.lines().rev().step_by(10);
            let rows = rows.map(|row| Vec::from_iter(row.split(',').map(shorter)).join(","));
            text = csv(header, rows);
        }
        folder.write(&format!("cut/{name}"), text);
    }
    let gated = gate("cut").exits(1).json();
    assert_eq!([&gated["events"], &gated["seen_events"]], [0, 2]);
    assert_eq!(gated["unseen"], true);
}

#[test]
fn the_gate_in_the_chain_passes_a_good_model_and_fails_a_poor_one() {
    let folder = with_sample();
    let gate = |model: &str, flags: &str| {
        folder.gainsmith(&format!("gate {model} --data events {SAMPLE} {flags} --json"))
    };
    let limits = "[chain_gate]\nmax_efficiency_loss = 0.02\nmax_low_pt_efficiency_loss = 0.02\n";
    folder.write("gate.toml", limits);
    gate(SELECTOR, &format!("{SELECTING} --config gate.toml --markdown gate.md")).exits(0);
    assert!(folder.text("gate.md").contains("against the cuts alone"));
    assert!(number(&gate(COMPACT, TUNING).exits(0).json(), "/sigma_ratio/p99") < 1.002);
    gate("formats:residual_v1.safetensors", TUNING).fails_check("sigma_ratio");

    // This classifier takes the n-tuplets with the worst scores for the signal.
    let names = "log_curvature,log_cot,z0,log_d0,log_inner_radius,log_density,score,layers,twins,shared,holes,log_outer_radius";
    let row = |k| format!("0,0,0,0,0,0,{},0,0,0,0,0,{}", f64::from(k) / 100.0, u8::from(k < 1000));
    train(&folder, names, (0..2000_u32).map(row));
    gate("out/model.safetensors", TUNING).fails_check("efficiency_loss");

    gate(SELECTOR, "--max-sigma-ratio 1.1").exits(2).says("is for a gain");
    gate(COMPACT, "--max-mse 1").exits(2).says("[chain_gate]");
    gate("formats:classifier_v1.safetensors", TUNING).exits(2).says("it is no selector");
    folder.refuses(&format!("gate {SELECTOR} --data events"), "give `--detector` and `--field`");
}

#[test]
fn the_gate_in_the_chain_fails_where_its_differences_prove_nothing() {
    let folder = Folder::new();
    let gate =
        |model, data| folder.gainsmith(&format!("gate {model} --data {data} {SILICON} --json"));
    folder.succeeds(&format!("simulate {SILICON} --pileup 40 --count 1 --seed 2 --out events"));
    let twice = gate(COMPACT, "events events").exits(0).json();
    assert_eq!([&twice["events"], &twice["repeated_events"]], [1, 1]);
    assert!(number(&twice, "/fallback") < 0.005);

    folder.write("narrow.toml", "generate.tracks = 600\nsurrogate.max_rho = 0.02");
    let train = "run --config narrow.toml --float-steps 3 --qat-steps 1 --out narrow";
    folder.without_tools(train).exits(1);
    assert_eq!(gate("narrow/model.safetensors", "events").exits(1).failed_checks(), ["fallback"]);

    // The chain assumes a field that is far too weak, and so looks for stiff tracks only.
    let weak = format!("gate {COMPACT} --data events --detector silicon --field 0.2T");
    folder.fails(&weak, "the baseline itself fails the self-check");
}

#[test]
fn a_selector_fails_in_the_chain_if_its_inputs_lie_outside_its_range_or_it_drops_nothing() {
    let folder = with_sample();
    let names = "log_curvature,log_cot,z0,log_d0,log_inner_radius,log_density,log_chi2_rz,log_chi2_bend,log_chance,\
                 log_outer_length,log_inner_length,neighbours";
    // Only a `z0` below zero marks the background, and no candidate has one.
    for (reach, reason) in
        [(0.001, "outside the trained range:"), (1000.0, "the cuts do all the work")]
    {
        let mut rng = rand::rngs::StdRng::seed_from_u64(1);
        let row = |k: u32| {
            let mut cells = [(); 12].map(|()| reach * rng.random_range(-1.0..1.0));
            cells[2] = if k % 2 == 1 { cells[2] } else { -reach * rng.random_range(3.0..4.0) };
            format!("{}{}", String::from_iter(cells.map(|cell| format!("{cell},"))), k % 2)
        };
        train(&folder, names, (0..2000).map(row));
        folder.fails(&on_sample("gate out/model.safetensors"), reason);
    }
}
