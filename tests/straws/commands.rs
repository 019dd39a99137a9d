//! The commands in a forward spectrometer, on the CPU.

use std::fmt::Write;

use super::description;
use crate::common::events::MEASUREMENTS;
use crate::common::{Folder, assert_above, assert_includes, number, read_text, rows};

pub const FORWARD: &str = "--detector forward --field dipole";

/// A folder whose `events` holds so many simulated events.
pub fn with_events(count: u32) -> Folder {
    let folder = Folder::new();
    let simulate = format!("simulate --count {count} --detector forward --out events");
    folder.succeeds(&simulate).says(FORWARD);
    folder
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
    folder.succeeds(&format!("find --data events {FORWARD} --out found")).says("right sides");
    let metrics = folder.metrics("found");
    assert_above(&metrics, "/efficiency", 0.95);
    assert_above(&metrics, "/right_sides", 0.95);
    assert!((0.7..1.3).contains(&number(&metrics, "/parameters/all/qop/pull_width")), "{metrics}");
    assert!(folder.text("found/report.html").contains("Efficiency against p"));

    let words = "score found/track_hits.csv --data events --detector forward --json";
    let score = || folder.succeeds(words).json();
    let (scored, found) = (score(), folder.tracks("found"));
    assert_includes(&metrics, &scored);
    folder.refuses("score found/track_hits.csv --data events", "give its `--detector`");
    let flip = |row: &mut Vec<String>| row[3] = if row[3] == "1" { "-1" } else { "1" }.into();
    edit(&folder, "found/track_hits.csv", flip);
    let sides = number(&score(), "/right_sides") + number(&scored, "/right_sides");
    assert!((sides - 1.0).abs() < 1e-9);

    folder.shell("rm events/*-hits.csv events/*-particles.csv events/*-map.csv").exits(0);
    edit(&folder, MEASUREMENTS, |row| row[3].insert(0, '-'));
    folder.succeeds(&format!("reconstruct --data events {FORWARD} --states --out blind"));
    assert!(folder.tracks("blind") == found);
    let states = folder.text("blind/track_states.csv");
    assert_eq!(states.lines().count(), found[0].lines().count());
    assert!(states.lines().all(|row| row.split(',').nth(3) != Some("")));
}

pub fn shards_merge_into_the_whole() {
    let folder = with_events(21);
    for words in ["0/2 --out first", "1/2 --out second", "1/2 --tracks 2 --out other"] {
        folder.succeeds(&format!("simulate --count 21 {FORWARD} --shard {words}"));
    }
    folder.refuses("merge first other --out joined", "tracks or momentum");
    folder.succeeds("merge first second --out joined");
    folder.shell("diff --recursive --exclude=.* events joined").exits(0);

    for (shard, out) in [("", "whole"), ("--shard 0/2", "a"), ("--shard 1/2", "b")] {
        folder.succeeds(&format!("reconstruct --data events {FORWARD} {shard} --out {out}"));
    }
    folder.succeeds("merge b a --out merged");
    assert!(folder.tracks("merged") == folder.tracks("whole"));
    let [merged, whole] = ["merged", "whole"].map(|out| {
        let mut metrics = folder.metrics(out);
        metrics.as_object_mut().expect("figures").retain(|key, _| !key.contains("ms"));
        metrics
    });
    assert!(number(&whole, "/right_sides") > 0.9);
    assert_eq!(merged, whole);
}

/// The spectrometer's wires are horizontal, and so is its field.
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
    folder.write("sideways.toml", description(common, &stations));
    let setup = "--detector sideways.toml --field map.txt";
    folder.succeeds(&format!("simulate --count 60 {setup} --out events"));
    folder.succeeds(&format!("find --data events {setup} --out found")).says("is taken as zero");
    let metrics = folder.metrics("found");
    assert_above(&metrics, "/efficiency", 0.95);
    assert_above(&metrics, "/right_sides", 0.95);
    assert!((0.8..1.2).contains(&number(&metrics, "/parameters/all/qop/pull_width")), "{metrics}");
}

pub fn what_is_not_its_job_is_refused() {
    let folder = with_events(1);
    let barrel = "its straws form a barrel, which is not the straw finder's job";
    folder.refuses("bench straws --detector straws --field 2T", barrel);
    let find = "find --data events --detector forward --field";
    for (words, cause) in [
        ("find --data events --detector straws --field dipole", barrel),
        (&format!("{find} 2T"), "2T: the field across the beam adds up to 0.000"),
        (&format!("{find} dipole:1,2000,7000"), "2 upright planes before the magnet"),
        (&format!("{find} dipole:1,3.6,5.6"), "must lie between"),
        (&format!("{find} dipole --min-pt 1"), "takes no least pT"),
        (&format!("reconstruct --data events {FORWARD} --gain MODEL"), "takes no network"),
        (&format!("tune --data events {FORWARD}"), "needs no tuning"),
        ("simulate --count 1 --detector forward --pileup 60", "no pile-up"),
        ("simulate --count 1 --detector forward --pileup 20", "no pile-up"),
        ("simulate --count 1 --detector forward --tracks 8,1", "must lie between 8 and"),
        ("simulate --count 1 --detector silicon --tracks 3", "no forward spectrometer"),
    ] {
        folder.refuses(&format!("{words} --out never"), cause);
    }
    assert!(!folder.has("never/tracks.csv"));
}

pub fn bad_descriptions_and_hits_are_refused() {
    let folder = with_events(1);
    let find = "find --data events --field dipole --out o --detector";
    let find = |detector| folder.gainsmith(&format!("{find} {detector}")).exits(2);
    let bundled = read_text("tracking/physics/detectors/forward.toml");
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
        folder.write("edited.toml", bundled.replace(old, new));
        find("edited.toml").says(cause);
    }
    let clean = folder.text(MEASUREMENTS);
    edit(&folder, MEASUREMENTS, |row| row[3] = "150".into());
    find("forward")
        .says("event 0 is refused: hit 0 has a drift radius of 150 mm in a tube of 5 mm");
    let straw = rows(&clean)[0][1].to_owned();
    folder.write(MEASUREMENTS, clean);
    edit(&folder, MEASUREMENTS, |row| row[1].clone_from(&straw));
    find("forward").says("more than the limit of 8 hits");
}
