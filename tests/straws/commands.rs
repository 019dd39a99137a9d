//! The commands in a forward spectrometer, on the CPU.

use std::fmt::Write;

use super::description;
use crate::common::{Folder, number, repository};

pub const FORWARD: &str = "--detector forward --field dipole";
const MEASUREMENTS: &str = "events/event000000000-measurements.csv";

/// A folder whose `events` holds so many.
pub fn with_events(count: u32) -> Folder {
    let folder = Folder::new();
    folder
        .gainsmith(&format!("simulate --count {count} --detector forward --out events"))
        .exits(0)
        .says(FORWARD);
    folder
}

fn tables(folder: &Folder, out: &str) -> [String; 2] {
    ["track_hits.csv", "tracks.csv"].map(|file| folder.text(&format!("{out}/{file}")))
}

/// Changes the cells of each row of a file but its header.
fn edit(folder: &Folder, file: &str, change: impl Fn(&mut Vec<String>)) {
    let text = folder.text(file);
    let mut rows =
        Vec::from_iter(text.lines().map(|row| Vec::from_iter(row.split(',').map(String::from))));
    rows[1..].iter_mut().for_each(change);
    folder.write(file, rows.iter().map(|row| row.join(",") + "\n").collect::<String>());
}

pub fn the_commands_find_and_score_tracks_without_reading_truth_or_signs() {
    let folder = with_events(40);
    folder
        .gainsmith(&format!("find --data events {FORWARD} --out found"))
        .exits(0)
        .says("right sides");
    let metrics = folder.json("found/metrics.json");
    assert!(
        number(&metrics, "/efficiency") > 0.95 && number(&metrics, "/right_sides") > 0.95,
        "{metrics}"
    );
    assert!((0.7..1.3).contains(&number(&metrics, "/parameters/all/qop/pull_width")), "{metrics}");
    assert!(folder.text("found/report.html").contains("Efficiency against p"));

    let score = || {
        folder
            .gainsmith("score found/track_hits.csv --data events --detector forward --json")
            .exits(0)
            .json()
    };
    let (scored, found) = (score(), tables(&folder, "found"));
    assert!(
        scored.as_object().expect("figures").iter().all(|(key, value)| metrics[key] == *value),
        "{scored}"
    );
    folder
        .gainsmith("score found/track_hits.csv --data events")
        .exits(2)
        .says("give its `--detector`");
    edit(&folder, "found/track_hits.csv", |row| {
        row[3] = if row[3] == "1" { "-1" } else { "1" }.into()
    });
    assert!(
        (number(&score(), "/right_sides") + number(&scored, "/right_sides") - 1.0).abs() < 1e-9
    );

    folder.shell("rm events/*-hits.csv events/*-particles.csv events/*-map.csv").exits(0);
    edit(&folder, MEASUREMENTS, |row| row[3].insert(0, '-'));
    folder.gainsmith(&format!("reconstruct --data events {FORWARD} --states --out blind")).exits(0);
    assert!(tables(&folder, "blind") == found);
    let states = folder.text("blind/track_states.csv");
    assert_eq!(states.lines().count(), found[0].lines().count());
    assert!(states.lines().all(|row| row.split(',').nth(3) != Some("")));
}

pub fn shards_merge_into_the_whole() {
    let folder = with_events(21);
    for words in ["0/2 --out first", "1/2 --out second", "1/2 --tracks 2 --out other"] {
        folder.gainsmith(&format!("simulate --count 21 {FORWARD} --shard {words}")).exits(0);
    }
    folder.gainsmith("merge first other --out joined").exits(2).says("tracks or momentum");
    folder.gainsmith("merge first second --out joined").exits(0);
    folder.shell("diff --recursive --exclude=.* events joined").exits(0);

    for (shard, out) in [("", "whole"), ("--shard 0/2", "a"), ("--shard 1/2", "b")] {
        folder
            .gainsmith(&format!("reconstruct --data events {FORWARD} {shard} --out {out}"))
            .exits(0);
    }
    folder.gainsmith("merge b a --out merged").exits(0);
    assert!(tables(&folder, "merged") == tables(&folder, "whole"));
    let [merged, whole] = ["merged", "whole"].map(|out| {
        let mut metrics = folder.json(&format!("{out}/metrics.json"));
        metrics.as_object_mut().expect("figures").retain(|key, _| !key.contains("ms"));
        metrics
    });
    assert!(number(&whole, "/right_sides") > 0.9);
    assert_eq!(merged, whole);
}

/// Its wires are horizontal, and so is its field.
pub fn a_map_of_the_magnet_alone_serves_a_spectrometer_on_its_side() {
    let (folder, mut map) = (Folder::new(), String::from("x y z Bx By Bz\n"));
    for z in (3000..=6000).step_by(100) {
        let tesla = 0.9 * (-(f64::from(z - 4500) / 700.0).powi(2)).exp();
        for [x, y] in [[-2000, -2000], [-2000, 2000], [2000, -2000], [2000, 2000]] {
            let _ = writeln!(map, "{x} {y} {z} {tesla} 0 0");
        }
    }
    folder.write("map.txt", map);
    let common = "angles = [1.5708, 1.45, 1.69, 1.5708]\nspacing = 50\ntube_radius = 5";
    let stations = [
        [2500, 100, 300],
        [3000, 120, 360],
        [4200, 200, 500],
        [4800, 240, 580],
        [6200, 400, 750],
        [7000, 480, 850],
    ];
    folder.write("own.toml", description(common, &stations));
    let own = "--detector own.toml --field map.txt";
    folder.gainsmith(&format!("simulate --count 60 {own} --out events")).exits(0);
    folder
        .gainsmith(&format!("find --data events {own} --out found"))
        .exits(0)
        .says("is taken as zero");
    let metrics = folder.json("found/metrics.json");
    assert!(
        number(&metrics, "/efficiency") > 0.95 && number(&metrics, "/right_sides") > 0.95,
        "{metrics}"
    );
    assert!((0.8..1.2).contains(&number(&metrics, "/parameters/all/qop/pull_width")), "{metrics}");
}

pub fn what_is_not_its_job_is_refused() {
    let folder = with_events(1);
    let refused =
        |words: &str, cause| folder.gainsmith(&format!("{words} --out never")).exits(2).says(cause);
    let barrel = "its straws form a barrel, which is not the straw finder's job";
    refused("find --data events --detector straws --field dipole", barrel);
    folder.gainsmith("bench straws --detector straws --field 2T").exits(2).says(barrel);
    refused(
        "find --data events --detector forward --field 2T",
        "2T: the field across the beam adds up to 0.000",
    );
    refused(
        "find --data events --detector forward --field dipole:1,2000,7000",
        "2 upright planes before the magnet",
    );
    refused("find --data events --detector forward --field dipole:1,3.6,5.6", "must lie between");
    refused(&format!("find --data events {FORWARD} --min-pt 1"), "takes no least pT");
    refused(&format!("reconstruct --data events {FORWARD} --gain MODEL"), "takes no network");
    refused(&format!("tune --data events {FORWARD}"), "needs no tuning");
    refused("simulate --count 1 --detector forward --pileup 60", "no pile-up");
    refused("simulate --count 1 --detector forward --pileup 20", "no pile-up");
    refused("simulate --count 1 --detector forward --tracks 8,1", "must lie between 8 and");
    refused("simulate --count 1 --detector silicon --tracks 3", "no forward spectrometer");
    assert!(!folder.path().join("never/tracks.csv").exists());
}

pub fn bad_descriptions_and_hits_are_refused() {
    let folder = with_events(1);
    let find = |detector| {
        folder
            .gainsmith(&format!("find --data events --detector {detector} --field dipole --out o"))
            .exits(2)
    };
    let bundled = std::fs::read_to_string(repository("tracking/physics/detectors/forward.toml"))
        .expect("the description");
    for (old, new, cause) in [
        ("0.08727", "5", "are in radians"),
        ("pitch = 10.1", "pitch = 9", "station.0.pitch"),
        ("spacing = 50", "spacing = 10", "station.0.spacing"),
        ("z = 3274", "z = 2955", "run into each other"),
        ("z = 2954", "z = -2954", "downstream of the beam spot"),
        ("0.08727", "0", "0 skewed planes behind the magnet"),
        ("loc0", "loc1", "must measure `loc0`"),
        ("tubes = 128", "tubes = 12", "which the detector has not"),
    ] {
        folder.write("own.toml", bundled.replace(old, new));
        find("own.toml").says(cause);
    }
    let clean = folder.text(MEASUREMENTS);
    edit(&folder, MEASUREMENTS, |row| row[3] = "150".into());
    find("forward")
        .says("event 0 is refused: hit 0 has a drift radius of 150 mm in a tube of 5 mm");
    let straw =
        clean.lines().nth(1).and_then(|row| row.split(',').nth(1)).expect("a hit").to_owned();
    folder.write(MEASUREMENTS, clean);
    edit(&folder, MEASUREMENTS, |row| row[1].clone_from(&straw));
    find("forward").says("more than the limit of 8 hits");
}
