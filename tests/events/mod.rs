//! The commands on whole events, on the CPU.

mod clusters;
mod conditions;
mod electrons;
mod files;
mod finding;
mod fitting;
mod own_models;
mod passes;
mod reconstructing;
mod scoring;
mod selecting;
mod sharding;
mod tuning;
mod vertices;

use std::sync::LazyLock;

use crate::common::events::{on_sample, sample_part, with_sample};
use crate::common::{Finished, Folder, Snapshot, rows};

/// Finds the tracks of `events`, in the sample's detector and with its stored tuning.
fn find(folder: &Folder, out: &str) -> Finished {
    folder.gainsmith(&on_sample(&format!("find --out {out}")))
}

/// A folder with the bundled event in `events`, and what `find` makes of it in `clean`.
fn with_found() -> Folder {
    static FOUND: LazyLock<Snapshot> =
        LazyLock::new(|| Snapshot::after(with_sample(), |folder| find(folder, "clean")));
    FOUND.copy()
}

/// The rows of `count` hits all over a module, with ids from `first`.
fn hot(module: &str, first: u32, count: u32) -> String {
    String::from_iter((first..first + count).map(|id| {
        let [u, v] =
            [0.754_877_666, 0.569_840_291].map(|step| (f64::from(id) * step).fract() - 0.5);
        format!("{id},{module},6,{},{},0.000225,0.000225\n", 16.0 * u, 70.0 * v)
    }))
}

/// The modules of a track's hits from the inside out, given the bundled event's `track_hits.csv`.
fn modules_of(track: &str, track_hits: &str) -> Vec<String> {
    let text = sample_part("measurements");
    let (measurements, hits) = (rows(&text), rows(track_hits));
    let ids = hits.iter().filter(|row| row[1] == track).map(|row| row[2].parse::<usize>());
    ids.map(|id| measurements[id.expect("an id")][1].to_owned()).collect()
}
