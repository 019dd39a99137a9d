//! The main job and its parts, as a user runs them.

use gainsmith_datasets::Dataset;
use gainsmith_quantize::IntNetwork;
use gainsmith_surrogate::{ModelFile, Surrogate};

use crate::common::{Folder, MODEL, column, number, sample};

const BRIEFLY: &str = "--float-steps 1500 --qat-steps 2500";
/// So brief a training leaves the smoothed first state at 1.04 to 1.12, on either side of the default limit.
const ROUGHLY: &str = "--max-first-sigma-ratio 1.2";
const BARELY: &str = "--float-steps 20 --qat-steps 20";
const ONLY_STRIPS: &str = "[generate.resolutions]\npixel.loc0 = 0.1\nshort_strip.loc1 = 0.1";

#[test]
fn a_model_from_generated_tracks_passes_the_gate_on_acts_tracks() {
    let folder = Folder::new();
    folder.succeeds(&format!("run --tracks 3000 {BRIEFLY} {ROUGHLY}")).says("gate passed");
    folder.succeeds("export out/model.safetensors --out out/kalman_gain.cuh --check");

    let metrics = folder.metrics("out");
    assert_eq!([number(&metrics, "/tracks"), number(&metrics, "/seen_tracks")], [300.0, 2700.0]);
    assert!(number(&metrics, "/mse_by_stage/qat") < number(&metrics, "/mse_by_stage/ptq"));
    let page = folder.text("out/report.html");
    assert_eq!(page.matches("<svg").count(), 12);
    assert!(!page.contains("src=") && !page.contains("href="));

    let gate = "gate out/model.safetensors --data acts:states_material.csv.gz --json";
    let acts = folder.succeeds(&format!("{gate} {ROUGHLY}")).json();
    assert!(number(&acts, "/mse") < 8e-5 && number(&acts, "/mse_zeroed") > 0.1);
}

#[test]
fn a_model_from_a_short_log_fails_only_on_the_first_state_and_a_missing_compiler_is_reported() {
    let folder = Folder::new();
    let finished =
        folder.without_tools(&format!("run --data acts:updates.csv.gz --name mine {BRIEFLY}"));
    finished.exits(0).says("header not verified").says("not judged inside the filter");
    assert!(folder.text("out/report.html").contains("Header: not verified"));
    assert!(folder.text("out/mine.cuh").contains("namespace mine {"));
    let gated =
        folder.gainsmith("gate out/model.safetensors --data acts:states_material.csv.gz --json");
    assert_eq!(gated.exits(1).failed_checks(), ["first_sigma_ratio"]);
}

#[test]
fn the_raw_encoding_trains_and_fails_the_gate_with_its_outputs_written() {
    let folder = Folder::new();
    let job = format!("run --tracks 1000 --encoding raw {BRIEFLY}");
    folder.without_tools(&job).exits(1).says("gate FAILED");
    let metrics = folder.metrics("out");
    assert!(number(&metrics, "/mse") < 0.5 * number(&metrics, "/mse_zeroed"));
}

#[test]
fn a_seed_gives_the_same_bytes_on_any_number_of_threads() {
    let folder = Folder::new();
    let made = |threads, seed| {
        let generate = format!("generate --tracks 1500 --seed {seed} --out data");
        folder.on_threads(threads, &generate).exits(0);
        folder.on_threads(threads, &format!("train --data data --out . {BARELY}")).exits(0);
        [folder.read("data"), folder.read("model.safetensors")]
    };
    let first = made(1, 7);
    assert!(first == made(5, 7) && first[0] != made(5, 8)[0]);
}

#[test]
fn shards_are_the_parts_of_the_whole() {
    let folder = Folder::new();
    for (shard, file) in [("0/1", "whole"), ("0/3", "a"), ("1/3", "b"), ("2/3", "c")] {
        folder.succeeds(&format!("generate --tracks 50 --shard {shard} --out {file}"));
    }
    let whole = folder.succeeds("fit --data whole");
    assert_eq!(whole.rows().len(), 50);
    assert_eq!(whole.stdout, folder.succeeds("fit --data a b --data c").stdout);
}

#[test]
fn tracks_that_a_model_trained_on_are_never_judged() {
    let folder = Folder::new();
    folder.succeeds("generate --tracks 100 --seed 3 --out first");
    folder.succeeds(&format!("train --data first --out . {BARELY}"));
    for (recipe, unseen) in [
        ("--seed 3 --tracks 100", 10.0),
        ("--seed 3 --tracks 150", 60.0),
        ("--seed 4 --tracks 100", 100.0),
    ] {
        folder.succeeds(&format!("generate {recipe} --out other"));
        let gated = folder.gainsmith("gate model.safetensors --data other --json").json();
        assert_eq!(number(&gated, "/tracks"), unseen);
    }
}

#[test]
fn the_shipped_model_is_fresh_and_passes_its_thresholds() {
    let folder = Folder::new();
    folder.succeeds("export MODEL --out HEADER --check");
    folder.succeeds("generate --tracks 5000 --seed 99 --out data");
    folder.succeeds("gate MODEL --data data --config repo:models/kalman_gain/config.toml");
}

#[test]
fn a_stale_header_is_found_and_left_alone() {
    let folder = Folder::new();
    folder.succeeds("export MODEL --out gain.cuh");
    folder.write("gain.cuh", folder.text("gain.cuh").replace('\n', "\r\n"));
    folder.succeeds("export MODEL --out gain.cuh --check");
    let edited = folder.text("gain.cuh").replacen("1e-30f", "1e-31f", 1);
    folder.write("gain.cuh", &edited);
    folder.fails("export MODEL --out gain.cuh --check", "stale");
    assert_eq!(folder.text("gain.cuh"), edited);
}

#[test]
fn the_gate_reports_the_mse_of_what_predict_prints() {
    let folder = Folder::new();
    let predicted = folder.succeeds("predict MODEL --data acts:updates.csv.gz").says("k00,k01,k10");
    let dataset = Dataset::read(sample("updates.csv.gz")).unwrap();
    let updates = dataset.tracks.iter().flat_map(|track| track.updates());
    let exact = Vec::from_iter(updates.map(|update| update.gain.transpose()));
    assert_eq!(predicted.rows().len(), exact.len());
    let pairs = predicted.rows().into_iter().flatten().zip(exact.iter().flatten());
    let squares: f64 =
        pairs.map(|(cell, exact)| (cell.parse::<f64>().unwrap() - exact).powi(2)).sum();

    let gated = folder.succeeds("gate MODEL --data acts:updates.csv.gz --json").json();
    let counted = 12.0 * exact.len() as f64 * (1.0 - number(&gated, "/fallback"));
    assert!((squares / counted / number(&gated, "/mse") - 1.0).abs() < 1e-9);
}

#[test]
fn the_gate_fails_on_each_threshold_and_on_nothing_to_judge() {
    let folder = Folder::new();
    let failed_checks = |arguments: &str| {
        folder.gainsmith(&format!("gate MODEL --json {arguments}")).exits(1).failed_checks()
    };
    folder.succeeds("generate --tracks 500 --out data");
    for name in [
        "mse",
        "sigma_ratio",
        "worst_sigma_ratio",
        "first_sigma_ratio",
        "resolution_ratio",
        "chi2_change",
        "pull_change",
    ] {
        folder.write("gate.toml", format!("gate.max_{name} = 0"));
        assert_eq!(failed_checks("--data data --config gate.toml"), [name]);
    }
    assert_eq!(failed_checks("--data data --max-mse 1e-9"), ["mse"]);
    folder.succeeds("generate --tracks 500 --seed-width 10 --out wide");
    assert!(failed_checks("--data wide").contains(&"fallback".to_owned()));

    folder.write("strips.toml", ONLY_STRIPS);
    folder.succeeds("generate --tracks 20 --config strips.toml --out strips");
    assert_eq!(failed_checks("--data strips --max-mse 1e9 --max-fallback 1"), ["mse", "fallback"]);
}

#[test]
fn a_model_with_a_good_mse_that_spoils_the_filter_fails_the_gate() {
    // The φ row of K is small in native units, so the MSE hardly sees it go wrong.
    let mut model = ModelFile::read(MODEL).unwrap().model().clone();
    let network = model.surrogate.network();
    let (mut layers, scales) = (network.layers().to_vec(), network.scales().to_vec());
    layers[3].biases[4] += (0.1 / scales[4]) as i32;
    let spoiled = IntNetwork::new(layers, scales).unwrap();
    model.surrogate = Surrogate::new(model.surrogate.encoding().clone(), spoiled).unwrap();
    let folder = Folder::new();
    folder.write("spoiled", ModelFile::new(model).unwrap().bytes());

    let result =
        folder.gainsmith("gate spoiled --data acts:states_material.csv.gz --json").exits(1).json();
    assert!(number(&result, "/mse") < 1e-5 && number(&result, "/closure/sigma_ratio/p99") > 1.1);
}

#[test]
fn fit_scatters_the_tracks_of_a_states_file_as_their_recorded_fit_did() {
    let fitted = Folder::new().succeeds("fit --data acts:states_material.csv.gz --field 2T");
    let [chi2, ndf] = ["chi2", "ndf"].map(|name| column(&fitted.stdout, name).iter().sum::<f64>());
    assert!((0.8..1.25).contains(&(chi2 / ndf)), "{chi2} / {ndf}");
}

#[test]
fn fit_refits_a_states_file_with_either_gain_and_names_lost_tracks() {
    let folder = Folder::new();
    let fit =
        |options: &str| folder.succeeds(&format!("fit --data acts:states_vacuum.csv.gz {options}"));
    let exact = fit("--field 2T").says("track,status,chi2,ndf,x0,");
    let surrogate = fit("--field 2T --gain MODEL");
    assert_ne!(exact.stdout, surrogate.stdout);
    for (exact, surrogate) in exact.rows().iter().zip(surrogate.rows()) {
        let cell = |row: &[&str], column: usize| row[column].parse::<f64>().unwrap();
        assert!(exact[1] == "ok" && cell(exact, 2) < 4.0 * cell(exact, 3));
        let shift = cell(exact, 14) - cell(&surrogate, 14);
        assert!(shift.abs() < cell(exact, 26), "q/p moves by less than its σ");
    }
    assert!(fit("--field 2T --outlier-chi2 2").rows().iter().any(|row| row[28] != "0"));

    folder.write("small.txt", "0 -200 0 2\n200 -200 0 2\n0 200 0 2\n200 200 0 2\n");
    let lost = fit("--field small.txt");
    assert!(lost.rows().iter().all(|row| row[1] == "left_field_map" && row.len() == 29));
}

#[test]
fn tracks_keep_their_field_map_and_their_acts_detector() {
    let folder = Folder::new();
    folder.write("job/b.txt", "0 -4000 0 1\n2000 -4000 0 1\n0 4000 0 1\n2000 4000 0 1\n");
    folder.write("job/config.toml", "[generate]\nfield = 'b.txt'\ntracks = 30\ngun.min_hits = 4");
    folder
        .succeeds("generate --config job/config.toml --detector acts:detectors.csv.gz --out data");
    let chi2 = |options: &str| {
        let fitted = folder.succeeds(&format!("fit --data data {options}"));
        fitted.rows().iter().map(|row| row[2].parse::<f64>().unwrap_or(1e9)).sum::<f64>()
    };
    let [kept, same, none] = ["", "--field 1T", "--field 0T"].map(chi2);
    assert!((kept / same - 1.0).abs() < 1e-3 && none > 10.0 * kept);
}

#[test]
fn a_report_with_nothing_to_judge_says_so() {
    let folder = Folder::new();
    folder.write("strips.toml", ONLY_STRIPS);
    folder.succeeds("generate --tracks 20 --config strips.toml --out data");
    folder.succeeds("report MODEL --data data").says("gate FAILED");
    assert!(folder.text("out/report.html").contains("<b>none</b>"));
}

#[test]
fn a_file_name_stays_text_in_the_report() {
    let folder = Folder::new();
    folder.write("<script>.gz", std::fs::read(sample("updates.csv.gz")).unwrap());
    folder.succeeds("report MODEL --data <script>.gz");
    let page = folder.text("out/report.html");
    assert!(page.contains("&lt;script&gt;.gz") && !page.contains("<script>"));
}
