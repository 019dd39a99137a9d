//! Inputs that are easy to misread or to pass wrongly, each with the result that is right.

mod events;
mod gate;
mod geometry;
mod networks;
mod outputs;
mod reconstruction;
mod shapes;
mod tables;

use crate::common::{Finished, Folder, column_at, worst};

/// A folder with the files of `inputs/common` and of this case.
fn case(name: &str) -> Folder {
    let folder = Folder::new();
    for inputs in ["common", name] {
        folder.run("cp", &format!("-r repo:tests/faults/inputs/{inputs}/. .")).exits(0);
    }
    folder
}

/// Demands that a column of the CSV that a command printed is within `tolerance` of these numbers.
#[track_caller]
fn assert_column(finished: &Finished, position: usize, right: &[f64], tolerance: f64) {
    let found = column_at(&finished.stdout, position);
    let error = worst(found.iter().zip(right).map(|(found, right)| found - right));
    assert!(found.len() == right.len() && error <= tolerance, "{found:?}\n{}", finished.stderr);
}
