//! A gate that passes means a good model.

use std::collections::HashSet;
use std::sync::LazyLock;

use rand::{RngExt, SeedableRng};

use super::case;
use crate::common::{Finished, Folder, Snapshot, csv, normal, number, reversed, smooth_table};

const SMALL: &str = "--widths 8 --float-steps 500 --qat-steps 100";

#[test]
fn a_baseline_reads_its_columns_by_name() {
    let folder = case("baseline-column-order");
    for baseline in ["old_b_a.safetensors", "table.safetensors"] {
        let gate = "gate worse.safetensors --data table.csv --max-rms 0.05 --json";
        let gated = folder.gainsmith(&format!("{gate} --baseline {baseline}")).exits(1);
        assert_eq!(gated.failed_checks(), ["rms_growth:y"]);
        assert!((1.7..2.5).contains(&number(&gated.json(), "/checks/1/value")), "{}", gated.stdout);
    }
}

#[test]
fn no_threshold_is_dropped_in_silence() {
    let (folder, gain) = (case("config-of-other-kind"), "gate gain.safetensors --data");
    folder.refuses(
        "gate table.safetensors --data table.csv --config gain_keys.toml",
        "`gate.max_mse`",
    );
    folder
        .refuses(&format!("{gain} states.csv.gz --config table_keys.toml"), "`table_gate.max_mse`");
    let folder = case("set-threshold-unchecked");
    folder.refuses(&format!("{gain} updates.csv --max-sigma-ratio 0.5"), "max_sigma_ratio");
    folder.refuses(&format!("{gain} states.csv.gz --config pulls.toml"), "max_pull_change");
    let gate = "gate MODEL --data acts:states_material.csv.gz --config repo:examples/ci/gate.toml";
    case("common").succeeds(gate).says("not checked");
}

#[test]
fn too_few_tracks_and_absurd_ones_fail() {
    for (name, data, reason) in [
        ("one-track-passes", "one_track.csv.gz", "it needs 100 tracks, and has 1"),
        ("gate-passes-absurd-chi2", "wrong_axis.csv.gz", "does not reproduce a sound fit"),
    ] {
        case(name).fails(&format!("gate gain.safetensors --data {data}"), reason);
    }
}

#[test]
fn a_target_that_float_cannot_resolve_fails_with_its_true_error() {
    let folder = case("target-constant-in-float");
    let job = format!("run --data offset.csv --inputs a,b --targets t {SMALL}");
    folder.without_tools(&job).exits(1).says("subtract its offset");
    assert!((0.15..0.3).contains(&number(&folder.metrics("out"), "/rms")));
}

#[test]
fn an_outlier_or_a_loose_limit_lets_no_bad_model_pass() {
    let folder = case("common");
    let noise = |k: u32| k.wrapping_mul(k).wrapping_mul(2_654_435_761) >> 22;
    let row = |k: u32| format!("{},{}", f64::from(k) / 3e3, noise(k));
    folder.write("noise.csv", csv("a,y", (0..3000).map(row)));
    folder.write("outlier.csv", smooth_table(0..3000) + "1,2,3,900,5\n");
    for (arguments, reason) in [
        ("noise.csv --inputs a --max-rms 0.9", "no better than its target's mean"),
        ("outlier.csv --inputs a,b,c", "FAILED: "),
    ] {
        let job = format!("run --data {arguments} --targets y {SMALL}");
        folder.without_tools(&job).exits(1).says(reason);
    }
}

#[test]
fn the_training_rows_of_a_model_are_left_out_of_any_file() {
    let folder = case("trained-rows-called-unseen");
    let train = "train --data noisy.csv --inputs a,b --targets y --widths 24,24 --float-steps 2000 --qat-steps 300 --batch 128 --out out";
    folder.succeeds(train);
    folder.write("reversed.csv", reversed(&folder.text("noisy.csv")));
    for file in ["noisy.csv", "less_one_row.csv", "resaved.csv", "reversed.csv"] {
        let gate = format!("gate out/model.safetensors --data {file} --max-rms 0.025 --json");
        assert_eq!(folder.gainsmith(&gate).exits(1).json()["rows"], 16, "{file}");
    }
    let released = folder.gainsmith("gate table.safetensors --data five_rows.csv");
    assert!(!released.says("may have trained").stdout.contains("unseen"));
}

#[test]
fn no_file_of_a_job_holds_the_numbers_of_its_rows() {
    let (folder, table) = (Folder::new(), classes(1, 1000, 1.0));
    folder.write("rows.csv", &table);
    let cells = table.lines().skip(1).flat_map(|row| row.split(',').take(3));
    let numbers = Vec::from_iter(cells.map(|cell| cell.parse::<f64>().unwrap()));
    let forms = |&x: &f64| {
        let text = |text: String| text.as_bytes().get(..8).map(<[u8]>::to_vec);
        let binary = [(x as f32).to_le_bytes().to_vec(), x.to_le_bytes().to_vec()];
        binary.into_iter().chain(text(x.to_string())).chain(text((x as f32).to_string()))
    };
    for flags in ["--inputs a,b --targets c", "--inputs a,b,c --label real"] {
        folder.without_tools(&format!("run --data rows.csv {flags} {SMALL}"));
        for name in folder.names("out") {
            let bytes = folder.read(&format!("out/{name}"));
            let held = HashSet::<&[u8]>::from_iter(bytes.windows(4).chain(bytes.windows(8)));
            let found = numbers.iter().filter(|x| forms(x).any(|form| held.contains(&form[..])));
            // The ends of a column's range and a few of its quantiles are values of the table.
            assert!(found.count() < 20, "{name}");
        }
    }
}

/// Two Gaussian inputs that tell the classes apart, and a third in this unit. Three rows in ten are signal.
fn classes(seed: u64, rows: usize, unit: f64) -> String {
    let mut rng = rand::rngs::StdRng::seed_from_u64(seed);
    let row = |k: usize| {
        let real = f64::from(k % 10 < 3);
        let [a, b] = [2.5, 1.5].map(|shift| normal(&mut rng) + shift * real);
        format!("{a},{b},{},{real}", (1.0 + real) * unit * rng.random::<f64>())
    };
    csv("a,b,c,real", (0..rows).map(row))
}

/// A folder with two tables of `classes`, and in `out` a classifier that was trained on `rows.csv`.
fn with_classifier() -> Folder {
    static TRAINED: LazyLock<Snapshot> = LazyLock::new(|| {
        Snapshot::of(|folder| {
            folder.write("rows.csv", classes(1, 8000, 1.0));
            folder.write("new.csv", classes(2, 5000, 1.0));
            train(folder, "rows.csv --inputs a,b,c --label real --out out")
        })
    });
    TRAINED.copy()
}

fn train(folder: &Folder, data_and_flags: &str) -> Finished {
    folder.succeeds(&format!("train {SMALL} --data {data_and_flags}"))
}

/// The header, and then the rows so many times over.
fn repeated(table: &str, times: usize) -> String {
    let (header, rows) = table.split_once('\n').expect("a header");
    format!("{header}\n{}", rows.repeat(times))
}

#[test]
fn a_model_fails_on_rows_that_lie_mostly_outside_its_range() {
    let folder = with_classifier();
    folder.write("mev.csv", classes(2, 5000, 1000.0));
    let gate = "gate out/model.safetensors --data";
    folder.succeeds(&format!("{gate} new.csv"));
    folder.fails(&format!("{gate} mev.csv"), "rows lie outside the trained range:");
    folder.write("gate.toml", "classifier_gate.max_outside = 0.9");
    let limited = folder.gainsmith(&format!("{gate} mev.csv --config gate.toml --json"));
    assert_eq!(limited.exits(1).failed_checks(), ["outside"]);

    // The target does not depend on `b`, so only the range shows that it is in another unit.
    let table = |rows: std::ops::Range<u32>, unit: f64| {
        let row = |k: u32| {
            let [a, b] =
                [0.618_033_988_7, 0.414_213_562_3].map(|step| (f64::from(k) * step).fract());
            format!("{a},{},{a}", b * unit)
        };
        csv("a,b,y", rows.map(row))
    };
    folder.write("table.csv", table(0..2000, 1.0));
    train(&folder, "table.csv --inputs a,b --targets y --out out");
    for (unit, code) in [(1.0, 0), (1000.0, 1)] {
        folder.write("other.csv", table(2000..3000, unit));
        folder.gainsmith(&format!("{gate} other.csv")).exits(code);
    }
}

#[test]
fn copies_of_a_few_rows_or_tracks_are_still_too_few() {
    let folder = with_classifier();
    let [once, often] = [1, 200].map(|times| {
        folder.write("few.csv", repeated(&classes(3, 30, 1.0), times));
        let gated = folder.gainsmith("gate out/model.safetensors --data few.csv --json");
        gated.exits(1).says("it needs 100 rows of signal, and has 9").json()
    });
    assert_eq!([&often["rows"], &often["repeated_rows"]], [6000, 5970]);
    for key in ["/efficiency_error", "/fake_rate_error"] {
        assert!((number(&often, key) - number(&once, key)).abs() < 1e-9);
    }

    let folder = case("one-track-passes");
    folder.write("few.csv", repeated(&smooth_table(9000..9004), 500));
    folder.write("rows.csv", smooth_table(0..500));
    train(&folder, "rows.csv --inputs a,b,c --targets y --out out");
    let gate = "gate out/model.safetensors --data few.csv --max-rms 1";
    folder.fails(gate, "it needs 10 rows, and has 4, since copies");
    let gate = format!("gate gain.safetensors --data {}", "one_track.csv.gz ".repeat(120));
    folder
        .fails(&gate, "it needs 100 tracks, and has 1, since copies")
        .says("it needs 100 updates");
}

#[test]
fn a_baseline_that_has_learned_nothing_is_no_measure() {
    let folder = with_classifier();
    // The classes of these rows have nothing to do with their inputs.
    let rows = classes(4, 4000, 1.0);
    let relabel = |(k, line): (usize, &str)| format!("{}{}", &line[..line.len() - 1], k / 10 % 2);
    folder.write("noise.csv", csv("a,b,c,real", rows.lines().skip(1).enumerate().map(relabel)));
    let flipped = rows.replace(",1\n", ",2\n").replace(",0\n", ",1\n").replace(",2\n", ",0\n");
    folder.write("flipped.csv", flipped);
    train(&folder, "flipped.csv --inputs a,b,c --label real --out wrong");
    train(&folder, "noise.csv --inputs a,b,c --targets real --out idle");
    train(&folder, "rows.csv --inputs a,b,c --targets real --out table");
    for (model, baseline, flags, failed) in [
        ("out", "wrong", "", &["efficiency_loss", "fake_rate_growth"][..]),
        ("table", "idle", "--max-rms 1", &["rms_growth:real"]),
    ] {
        let gate = format!("gate {model}/model.safetensors --data new.csv {flags} --json");
        folder.succeeds(&gate);
        let compared = folder.gainsmith(&format!("{gate} --baseline {baseline}/model.safetensors"));
        assert_eq!(compared.exits(1).says("so it is no measure").failed_checks(), failed);
    }
}

#[test]
fn a_setting_of_the_surrogate_is_no_threshold() {
    let folder = Folder::new();
    folder.write("job.toml", "[surrogate]\nmax_rho = 0.88\nencoding = 'compact'\ninputs = 16");
    let job = "run --config job.toml --tracks 100 --float-steps 3 --qat-steps 1";
    folder.without_tools(job).exits(1).says("gate FAILED");
    assert_eq!(folder.metrics("out")["shape"][0], 16);
}
