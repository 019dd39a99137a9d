//! A gate that passes means a good model.

use crate::case;
use crate::common::{NO_TOOLS, number, smooth_table};

const SMALL: &str = "--widths 8 --float-steps 500 --qat-steps 100";

#[test]
fn a_baseline_reads_its_columns_by_name() {
    let folder = case("baseline-column-order");
    for baseline in ["old_b_a.safetensors", "table.safetensors"] {
        let gate = format!(
            "gate worse.safetensors --baseline {baseline} --data table.csv --max-rms 0.05 --json"
        );
        let finished = folder.gainsmith(&gate).exits(1);
        assert_eq!(finished.failed_checks(), ["rms_growth:y"]);
        assert!(
            (1.7..2.5).contains(&number(&finished.json(), "/checks/1/value")),
            "{}",
            finished.stdout
        );
    }
}

#[test]
fn no_threshold_is_dropped_in_silence() {
    for (name, arguments, key) in [
        (
            "config-of-other-kind",
            "table.safetensors --data table.csv --config gain_keys.toml",
            "`gate.max_mse`",
        ),
        (
            "config-of-other-kind",
            "gain.safetensors --data states.csv.gz --config table_keys.toml",
            "`table_gate.max_mse`",
        ),
        (
            "set-threshold-unchecked",
            "gain.safetensors --data updates.csv --max-sigma-ratio 0.5",
            "max_sigma_ratio",
        ),
        (
            "set-threshold-unchecked",
            "gain.safetensors --data states.csv.gz --config pulls.toml",
            "max_pull_change",
        ),
    ] {
        case(name).gainsmith(&format!("gate {arguments}")).exits(2).says(key);
    }
    let gate = "gate MODEL --data acts:states_material.csv.gz --config repo:examples/ci/gate.toml";
    case("common").gainsmith(gate).exits(0).says("not checked");
}

#[test]
fn too_few_tracks_and_absurd_ones_fail() {
    for (name, data, reason) in [
        ("one-track-passes", "one_track.csv.gz", "it needs 100 tracks, and has 1"),
        ("gate-passes-absurd-chi2", "wrong_axis.csv.gz", "does not reproduce a sound fit"),
    ] {
        case(name).gainsmith(&format!("gate gain.safetensors --data {data}")).exits(1).says(reason);
    }
}

#[test]
fn a_target_that_float_cannot_resolve_fails_with_its_true_error() {
    let folder = case("target-constant-in-float");
    let job = format!("run --data offset.csv --inputs a,b --targets t {SMALL}");
    folder.gainsmith_with(&NO_TOOLS, &job).exits(1).says("subtract its offset");
    assert!((0.15..0.3).contains(&number(&folder.json("out/metrics.json"), "/rms")));
}

#[test]
fn an_outlier_or_a_loose_limit_lets_no_bad_model_pass() {
    let folder = case("common");
    let noise = |row: u32| {
        format!(
            "{},{}\n",
            f64::from(row) / 3e3,
            row.wrapping_mul(row).wrapping_mul(2_654_435_761) >> 22
        )
    };
    folder.write("noise.csv", "a,y\n".to_owned() + &String::from_iter((0..3000).map(noise)));
    folder.write("outlier.csv", smooth_table(0..3000) + "1,2,3,900,5\n");
    for (arguments, reason) in [
        ("noise.csv --inputs a --max-rms 0.9", "no better than its target's mean"),
        ("outlier.csv --inputs a,b,c", "FAILED: "),
    ] {
        let job = format!("run --data {arguments} --targets y {SMALL}");
        folder.gainsmith_with(&NO_TOOLS, &job).exits(1).says(reason);
    }
}

#[test]
fn the_rows_that_taught_a_model_are_left_out_of_any_file() {
    let folder = case("trained-rows-called-unseen");
    let train = "train --data noisy.csv --inputs a,b --targets y --widths 24,24 --float-steps 2000 --qat-steps 300 --batch 128 --out out";
    folder.gainsmith(train).exits(0);
    let text = folder.text("noisy.csv");
    let (header, rows) = text.split_once('\n').expect("a header");
    folder.write(
        "reversed.csv",
        Vec::from_iter([header].into_iter().chain(rows.lines().rev())).join("\n") + "\n",
    );
    for file in ["noisy.csv", "less_one_row.csv", "resaved.csv", "reversed.csv"] {
        let gate = format!("gate out/model.safetensors --data {file} --max-rms 0.025 --json");
        assert_eq!(folder.gainsmith(&gate).exits(1).json()["rows"], 16, "{file}");
    }
    let released = folder.gainsmith("gate table.safetensors --data five_rows.csv");
    assert!(!released.says("may have trained").stdout.contains("unseen"));
}
