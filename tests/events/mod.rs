//! The commands on whole events, on the CPU.

mod clusters;
mod files;
mod finding;
mod fitting;
mod reconstructing;
mod scoring;
mod selecting;
mod sharding;
mod tuning;

use crate::common::Folder;
use crate::common::events::{SAMPLE, TUNING};

const MEASUREMENTS: &str = "events/event000000000-measurements.csv";

/// Finds the tracks of `events`, in the sample's detector and with its stored tuning.
fn find(folder: &Folder, out: &str) -> crate::common::Finished {
    folder.gainsmith(&format!("find --data events {SAMPLE} {TUNING} --out {out}"))
}

/// Both files of tracks.
fn tracks(folder: &Folder, out: &str) -> [String; 2] {
    ["track_hits.csv", "tracks.csv"].map(|file| folder.text(&format!("{out}/{file}")))
}

/// The cells of each row below the header.
fn rows(text: &str) -> Vec<Vec<&str>> {
    text.lines().skip(1).map(|line| line.split(',').collect()).collect()
}
