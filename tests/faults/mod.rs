//! Inputs that are easy to misread or to pass wrongly, each with the result that is right.

mod events;
mod gate;
mod geometry;
mod networks;
mod outputs;
mod reconstruction;
mod shapes;
mod tables;

use crate::common::{Finished, Folder, repository, worst};

/// What `table.safetensors` gives for `five_rows.csv`.
const FIVE_ROWS: [f64; 5] = [0.407, 0.725, 1.340, 1.744, 1.852];

/// A folder with the files of `inputs/common` and of this case.
fn case(name: &str) -> Folder {
    let folder = Folder::new();
    for inputs in ["common", name] {
        for entry in std::fs::read_dir(repository(&format!("tests/faults/inputs/{inputs}")))
            .expect(inputs)
            .flatten()
        {
            std::fs::copy(entry.path(), folder.path().join(entry.file_name())).expect("a copy");
        }
    }
    folder
}

/// A column of the CSV that a command printed is within `tolerance` of these numbers.
#[track_caller]
fn assert_column(finished: &Finished, column: usize, right: &[f64], tolerance: f64) {
    let found =
        Vec::from_iter(finished.rows().iter().map(|row| row[column].parse().unwrap_or(f64::NAN)));
    let error = worst(found.iter().zip(right).map(|(found, right)| found - right));
    assert!(found.len() == right.len() && error <= tolerance, "{found:?}\n{}", finished.stderr);
}
