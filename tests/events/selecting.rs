//! The learned selector, and the gate in the chain.

use crate::common::events::{SAMPLE, SELECTING, TUNING, with_sample};
use crate::common::{COMPACT, Folder, number};

const SELECTOR: &str = "repo:tests/formats/selector_v1/selector.safetensors";

#[test]
fn tune_trains_a_selector_that_takes_out_fakes_and_knows_its_events() {
    let (folder, apparatus) = (Folder::new(), "--detector silicon --field 2T");
    for (seed, out) in [(1, "taught"), (2, "unseen")] {
        folder
            .gainsmith(&format!(
                "simulate {apparatus} --pileup 150 --count 2 --seed {seed} --out {out}"
            ))
            .exits(0);
    }
    folder.gainsmith(&format!("tune --data taught {apparatus} --out tuning")).exits(0);
    assert_eq!(
        folder.names("tuning"),
        ["selector.safetensors", "triplets.safetensors", "tuning.toml"]
    );
    let [cuts, default, named] = ["--selector cuts", "", "--selector tuning/selector.safetensors"]
        .map(|flag| {
            folder
                .gainsmith(&format!(
                    "find --data unseen {apparatus} --tuning tuning {flag} --out found"
                ))
                .exits(0);
            folder.json("found/metrics.json")
        });
    assert_eq!(default["counts"], named["counts"]);
    assert!(
        cuts["counts"]["rejected_triplets"] == 0
            && number(&default, "/counts/rejected_triplets") > 1e4
    );
    let [fakes, efficiency] =
        ["/fake_rate", "/efficiency"].map(|key| [&cuts, &default].map(|own| number(own, key)));
    assert!(
        fakes[1] < 0.9 * fakes[0] && efficiency[1] > efficiency[0] - 0.004,
        "{fakes:?} {efficiency:?}"
    );

    let gate = |data: &str| {
        folder.gainsmith(&format!(
            "gate tuning/selector.safetensors --data {data} {apparatus} --tuning tuning --json"
        ))
    };
    let gated = gate("taught unseen").json();
    assert_eq!([&gated["events"], &gated["seen_events"]], [2, 2]);
    gate("taught").exits(1).says("it needs 100 particles, and has 0");
}

#[test]
fn the_gate_in_the_chain_passes_a_good_model_and_fails_a_poor_one() {
    let folder = with_sample();
    let gate = |model: &str, flags: &str| {
        folder.gainsmith(&format!("gate {model} --data events {SAMPLE} {flags} --json"))
    };
    folder.write(
        "gate.toml",
        "[chain_gate]\nmax_efficiency_loss = 0.02\nmax_low_pt_efficiency_loss = 0.02\n",
    );
    gate(SELECTOR, &format!("{SELECTING} --config gate.toml --markdown gate.md")).exits(0);
    assert!(folder.text("gate.md").contains("against the cuts alone"));
    assert!(number(&gate(COMPACT, TUNING).exits(0).json(), "/sigma_ratio/p99") < 1.002);
    let failed =
        gate("repo:tests/formats/residual_v1.safetensors", TUNING).exits(1).failed_checks();
    assert!(failed.contains(&"sigma_ratio".into()));

    // This classifier takes the n-tuplets with the worst scores for the signal.
    let names = "log_curvature,log_cot,z0,log_d0,log_inner_radius,log_density,score,layers,twins,shared,holes,log_outer_radius";
    let row =
        |k: u32| format!("0,0,0,0,0,0,{},0,0,0,0,0,{}\n", f64::from(k) / 100.0, u8::from(k < 1000));
    folder.write("rows.csv", format!("{names},label\n") + &String::from_iter((0..2000).map(row)));
    let train = format!(
        "train --data rows.csv --inputs {names} --label label --float-steps 300 --qat-steps 0 --out poor"
    );
    folder.gainsmith(&train).exits(0);
    assert!(
        gate("poor/model.safetensors", TUNING)
            .exits(1)
            .failed_checks()
            .contains(&"efficiency_loss".into())
    );

    gate(SELECTOR, "--max-sigma-ratio 1.1").exits(2).says("is for a gain");
    gate(COMPACT, "--max-mse 1").exits(2).says("[chain_gate]");
    gate("repo:tests/formats/classifier_v1.safetensors", TUNING).exits(2).says("it is no selector");
    folder
        .gainsmith(&format!("gate {SELECTOR} --data events"))
        .exits(2)
        .says("give `--detector` and `--field`");
}
