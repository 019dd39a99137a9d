//! Jobs in shards, and their merging.

use serde_json::Value;

use crate::common::events::{SAMPLE, TUNING, on_sample};
use crate::common::{Folder, repository};

const SWEEP: &str = "sweep --data formats:table_v1_rows.csv --inputs a,b,c --targets y \
                     --float-steps 200 --qat-steps 20 --widths 2,8 --seeds 1,2 --max-rms 0.5";

/// Runs a command whole into `NAME`, and in shards that are merged, out of order, into `NAME_merged`.
/// Both end with this status and say this. Returns what they printed.
fn whole_and_merged(
    folder: &Folder,
    command: &str,
    (name, shards): (&str, u32),
    (status, words): (i32, &str),
) -> [String; 2] {
    let mut all = String::new();
    for index in (0..shards).rev() {
        let out = format!(" {name}{index}");
        folder.succeeds(&format!("{command} --shard {index}/{shards} --out{out}"));
        all += &out;
    }
    [format!("{command} --out {name}"), format!("merge{all} --out {name}_merged")]
        .map(|line| folder.gainsmith(&line).exits(status).says(words).stdout)
}

fn simulate(flags: &str) -> String {
    format!("simulate {SAMPLE} --pileup 2 --count 5 {flags}")
}

/// The metrics of an output folder, without its times.
fn figures(folder: &Folder, out: &str) -> Value {
    let mut all = folder.metrics(out);
    (all["ms_per_event"], all["stage_ms"]) = Default::default();
    all
}

#[test]
fn merged_events_and_tracks_are_those_of_one_machine() {
    let folder = Folder::new();
    let [whole, merged] = whole_and_merged(&folder, &simulate(""), ("events", 3), (0, "5 events"));
    assert_eq!(whole.split(" to ").next(), merged.split(" to ").next());
    folder.run("diff", "-r events events_merged").exits(0);

    for (command, name) in
        [("reconstruct --states --colliderml --show 3", "text"), ("find --format parquet", "seeds")]
    {
        whole_and_merged(&folder, &on_sample(command), (name, 3), (0, "in 5 events"));
        let merged = format!("{name}_merged");
        let ignored = "-x .gainsmith.json -x metrics.json -x report.html";
        folder.run("diff", &format!("-r {ignored} {name} {merged}")).exits(0);
        assert!(figures(&folder, name)["parameters"]["all"]["d0"].is_object());
        assert_eq!(figures(&folder, name), figures(&folder, &merged));
        let [whole, merged] = [name, &merged].map(|out| {
            let page = folder.text(&format!("{out}/report.html"));
            let plots = page.split("<svg").skip(1).map(|rest| rest.split("</svg>").next().unwrap());
            Vec::from_iter(plots.map(String::from))
        });
        assert!(whole.len() == 14 && whole == merged);
    }
}

#[test]
fn a_shard_without_cells_or_truth_changes_what_it_would_change_on_one_machine() {
    let folder = Folder::new();
    let cells = repository("tests/events/cells");
    let copy = "cp event000000000-measurements.csv.gz event000000001-measurements.csv.gz";
    folder.shell(&format!("mkdir events && cd events && cp '{cells}'/*.gz . && {copy}")).exits(0);
    whole_and_merged(&folder, &on_sample("reconstruct"), ("tracks", 2), (0, "in 2 events"));
    assert_eq!(folder.text("tracks/clusters.csv"), folder.text("tracks_merged/clusters.csv"));
    assert!(figures(&folder, "tracks_merged")["efficiency"].is_null());
    assert_eq!(figures(&folder, "tracks"), figures(&folder, "tracks_merged"));
}

#[test]
fn a_merged_sweep_is_that_of_one_machine_and_only_the_merge_gives_a_verdict() {
    let folder = Folder::new();
    whole_and_merged(&folder, SWEEP, ("easy", 3), (0, "the cheapest"));
    folder.run("diff", "-r easy easy_merged").exits(0);
    let strict = SWEEP.replace("0.5", "0");
    whole_and_merged(&folder, &strict, ("hard", 3), (1, "no model passes"));
    folder.refuses("merge easy0 easy1 hard2 --out mixed", "differ in: thresholds");
    folder.refuses(&format!("{SWEEP} --shard 0/5"), "fewer than the shards");
}

#[test]
fn missing_doubled_damaged_and_mismatched_shards_are_refused() {
    let folder = Folder::new();
    let find = |flags: &str| format!("find --data events {SAMPLE} {TUNING} {flags}");
    folder.run("cp", "repo:samples/events/detectors.csv.gz copy.csv.gz").exits(0);
    let respelled = format!("--data ./events --detector copy.csv.gz --field 2T {TUNING}");
    for command in [
        simulate("--out events"),
        simulate("--out others --seed 1"),
        simulate("--shard 0/2 --out a"),
        simulate("--shard 1/2 --out b"),
        simulate("--shard 1/2 --out seeded --seed 1"),
        simulate("--shard 1/3 --out third"),
        find("--shard 0/2 --out first"),
        format!("find {respelled} --shard 1/2 --out second"),
        find("--shard 1/2 --out columns --format parquet"),
        find("--shard 1/2 --out elsewhere").replace("--data events", "--data others"),
    ] {
        folder.succeeds(&command);
    }
    let refuses = |shards: &str, message: &str| {
        folder.refuses(&format!("merge {shards} --out merged"), message);
        assert!(!folder.has("merged"));
    };
    refuses("a", "shard 1/2 is missing");
    refuses("a b ./b", "./b: is shard 1/2, and so is b");
    refuses("a seeded", "seeded: is a shard of another job than a. They differ in: seed");
    refuses("a third", "cut in two ways");
    refuses("a second", "differ in: command\n");
    refuses("a events", "events: has no shard.json");
    refuses("first columns", "differ in: tables to write\n");
    refuses("first elsewhere", "differ in: events\n");
    folder.refuses("merge a b --out b", "is a shard");
    folder.refuses(&simulate("--shard 1/2 --out a"), "holds other events");
    folder.write("old/event000000009-measurements.csv", "");
    folder.refuses("merge a b --out old", "holds other events");
    folder.refuses(&find("--shard 0/6 --out none"), "fewer events than the 6");
    folder.succeeds("merge first second --out both");

    let (tracks, record) = (folder.read("second/tracks.csv"), folder.text("second/shard.json"));
    folder.write("second/tracks.csv", &tracks[..tracks.len() - 3]);
    refuses("first second", "second/tracks.csv: is not as shard 1/2 wrote it");
    for (edited, message) in [
        (&record[..record.len() / 2], "second/shard.json: is damaged"),
        (&record.replacen("\"version\":1", "\"version\":2", 1), "of version 2"),
        (&record.replacen("track_hits.csv", "../copy.csv.gz", 1), "no file within its folder"),
    ] {
        folder.write("second/shard.json", edited);
        refuses("first second", message);
    }
}
