//! What a command writes, and under which name.

use gainsmith_files::{FolderLock, MANIFEST_FILE};

use super::case;
use crate::common::events::{
    MEASUREMENTS, SAMPLE, SELECTING, TUNING, on_sample, sample_part, with_sample,
};
use crate::common::{Folder, GAINSMITH, smooth_table};

const UNKNOWN: &str = "is not known to be an earlier output of this command";
const BRIEFLY: &str =
    "--data rows.csv --inputs a,b,c --targets y --float-steps 20 --qat-steps 5 --max-rms 9";

/// Makes a folder what a release without manifests would have left.
fn remove_manifest(folder: &Folder, out: &str) {
    std::fs::remove_file(folder.path().join(out).join(MANIFEST_FILE)).expect("a manifest");
}

#[test]
fn one_file_by_two_paths_is_refused_before_anything_is_written() {
    let folder = case("common");
    let (table, gate) =
        (folder.read("table.csv"), format!("{GAINSMITH} gate table.safetensors --data"));
    folder.shell("ln table.csv hard.csv && ln -s table.csv soft.csv").exits(0);
    for arguments in [
        "table.csv --junit gate.txt --markdown ./gate.txt",
        "- --junit table.csv < table.csv",
        "table.csv --junit hard.csv",
        "table.csv --markdown soft.csv",
    ] {
        folder.shell(&format!("{gate} {arguments}")).exits(2).says("choose another output");
    }
    assert!(folder.read("table.csv") == table && !folder.has("gate.txt"));
}

#[test]
fn export_keeps_the_name_of_a_header_and_refuses_one_that_is_taken() {
    let (folder, export) = (case("common"), "export table.safetensors --out mine.cuh");
    folder.succeeds(&format!("{export} --name mine"));
    folder.succeeds(&format!("{export} --check"));
    folder.succeeds(export);
    assert!(folder.text("mine.cuh").contains("namespace mine {"));
    for name in ["NAN", "INFINITY", "M_PI", "gamma", "float4"] {
        folder.refuses(&format!("{export} --name {name}"), "has taken");
    }
}

#[test]
fn a_header_from_another_template_is_stale_and_is_replaced_under_its_name() {
    let (folder, export) = (case("common"), "export MODEL --out header.cuh");
    folder.succeeds(&format!("{export} --name mine"));
    let fresh = folder.text("header.cuh");
    folder.write("header.cuh", fresh.replace("inline constexpr char offers", "// "));
    folder.fails(&format!("{export} --check"), "export it again");
    folder.succeeds(export);
    assert_eq!(folder.text("header.cuh"), fresh);
}

#[test]
fn a_single_file_replaces_only_its_like() {
    let folder = case("common");
    let gate = "gate MODEL --data acts:updates.csv.gz";
    for (command, file) in [
        ("export table.safetensors --out", "a.cuh"),
        ("export table.safetensors --format onnx --out", "a.onnx"),
        ("generate --tracks 5 --out", "a.safetensors"),
        ("predict table.safetensors --data five_rows.csv --out", "a.csv"),
        ("predict table.safetensors --data five_rows.csv --out", "a.parquet"),
        ("fit --data acts:states_vacuum.csv.gz --field 2T --out", "b.csv"),
        (&format!("{gate} --junit"), "a.xml"),
        (&format!("{gate} --markdown"), "a.md"),
    ] {
        let line = format!("{command} {file}");
        for mine in [b"y\n1\n".to_vec(), folder.read("table.safetensors")] {
            folder.write(file, &mine);
            folder.refuses(&line, file).says(UNKNOWN);
            assert!(folder.read(file) == mine);
        }
        folder.write(file, "");
        for _ in 0..2 {
            assert_ne!(folder.gainsmith(&line).code, Some(2), "{line}");
        }
        assert!(!folder.read(file).is_empty());
    }
    let saved_again = folder.text("a.csv").replacen("\n0.", "\n.", 1);
    folder.write("a.csv", saved_again);
    folder.refuses("predict table.safetensors --data five_rows.csv --out a.csv", UNKNOWN);
}

#[test]
fn no_job_replaces_a_users_file_in_its_folder() {
    let folder = with_sample();
    folder.write("rows.csv", smooth_table(0..500));
    let on_events = format!("--data events {SAMPLE}");
    for (command, file) in [
        (format!("run {BRIEFLY}"), "surrogate.cuh"),
        (format!("train {}", BRIEFLY.replace("--max-rms 9", "")), "model.safetensors"),
        (format!("sweep {BRIEFLY} --widths 4-4 --seeds 1"), "4-4_seed1/metrics.json"),
        ("report MODEL --data acts:updates.csv.gz".into(), "report.html"),
        (format!("tune {on_events}"), "tuning.toml"),
        (format!("find {on_events} {TUNING}"), "track_hits.csv"),
        (format!("reconstruct {on_events} {TUNING} --shard 0/1"), "shard.json"),
        ("headers".into(), "cmake/layers.cmake"),
        ("simulate --count 1".into(), "event000000000-hits.csv"),
    ] {
        let (out, mine) =
            (command.split(' ').next().unwrap(), "event,track,measurement_id\n0,0,1\n");
        folder.write(&format!("{out}/{file}"), mine);
        folder.refuses(&format!("{command} --out {out}"), file).says(UNKNOWN);
        assert!(folder.text(&format!("{out}/{file}")) == mine && folder.names(out).len() == 1);

        let _rival = FolderLock::new(&folder.path().join("busy")).unwrap();
        folder.refuses(&format!("{command} --out busy"), "another gainsmith is writing");
    }
}

#[test]
fn a_reconstruction_removes_its_stale_tables_and_no_others() {
    let folder = with_sample();
    let run = |flags| folder.gainsmith(&on_sample(&format!("reconstruct --out t {flags}")));
    folder.write("t/clusters.csv", "my,own,clusters\n");
    run("--states --shard 0/1").exits(0);
    run("--format parquet").exits(0);
    let documents = ["clusters.csv", "metrics.json", "report.html"];
    let with_documents = |tables: [&'static str; 2]| [&documents[..], &tables].concat();
    assert_eq!(folder.names("t"), with_documents(["track_hits.parquet", "tracks.parquet"]));
    remove_manifest(&folder, "t");
    run("").exits(0);
    assert_eq!(folder.names("t"), with_documents(["track_hits.csv", "tracks.csv"]));
    assert_eq!(folder.text("t/clusters.csv"), "my,own,clusters\n");

    folder.write("t/tracks.csv", folder.text("t/tracks.csv") + "# checked\n");
    run("").exits(2).says("t/tracks.csv: has been changed since gainsmith wrote it");
    let report = "report MODEL --data acts:updates.csv.gz --out t";
    folder.refuses(report, "t/metrics.json: belongs to the tracks");
}

#[test]
fn a_shard_does_not_replace_another() {
    let (folder, measurements) = (Folder::new(), sample_part("measurements"));
    folder.write(MEASUREMENTS, &measurements);
    folder.write("events/event000000001-measurements.csv", measurements);
    let find = |shard| folder.gainsmith(&on_sample(&format!("find --shard {shard} --out t")));
    find("0/2").exits(0);
    find("1/2").exits(2).says("t: holds shard 0/2");
    find("0/2").exits(0);
}

#[test]
fn a_new_model_takes_the_old_ones_header_and_report_with_it() {
    let folder = Folder::new();
    folder.write("rows.csv", smooth_table(0..500));
    let run = |flags| folder.without_tools(&format!("run {BRIEFLY} {flags}"));
    let files = |header| [header, "metrics.json", "model.safetensors", "report.html"];
    assert_ne!(run("--name first").code, Some(2));
    remove_manifest(&folder, "out");
    folder.succeeds("report out/model.safetensors --data rows.csv");
    folder.refuses("report MODEL --data acts:updates.csv.gz", "holds another model");
    assert_eq!(folder.names("out"), files("first.cuh"));
    assert_ne!(run("--name later").code, Some(2));
    assert_eq!(folder.names("out"), files("later.cuh"));

    folder.succeeds("export out/model.safetensors --out out/mine.cuh");
    let train =
        "train --data rows.csv --inputs a --targets y --float-steps 9 --qat-steps 5 --out out";
    folder.succeeds(train).says("out/mine.cuh is not the header of the new model");
    assert_eq!(folder.names("out"), ["mine.cuh", "model.safetensors"]);
}

#[test]
fn headers_keep_an_edited_example_and_no_stale_tables() {
    let folder = Folder::new();
    folder.succeeds(&format!("headers {SAMPLE} {SELECTING} --out chain"));
    let edited = folder.text("chain/reconstruct.cu") + "// mine\n";
    folder.write("chain/reconstruct.cu", &edited);
    folder.succeeds("headers --out chain").says("chain/reconstruct.cu differs");
    assert_eq!(folder.names("chain"), ["cmake", "include", "reconstruct.cu"]);

    folder.write("chain/include/layer/layer.cuh", "// mine too\n");
    folder.refuses("headers --out chain", "layer.cuh: has been changed");
    remove_manifest(&folder, "chain");
    folder.succeeds("headers --out chain").says("chain/replaced-1: holds the earlier");
    assert_eq!(folder.text("chain/replaced-1/include/layer/layer.cuh"), "// mine too\n");
    assert_eq!(folder.text("chain/reconstruct.cu"), edited);
}

#[test]
fn a_new_tuning_leaves_no_old_selector_and_loses_no_edit() {
    let folder = with_sample();
    folder.run("cp", "-r formats:selector_v1 tuning").exits(0);
    let old = folder.text("tuning/tuning.toml");
    let tune = format!("tune --data events {SAMPLE} --no-selector --out tuning");
    folder.succeeds(&tune);
    assert_eq!(folder.names("tuning"), ["replaced-1", "tuning.toml"]);
    assert_eq!(folder.text("tuning/replaced-1/tuning.toml"), old);
    folder.write("tuning/tuning.toml", old);
    folder.refuses(&tune, "tuning.toml: has been changed");
}
